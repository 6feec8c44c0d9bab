"""Judgements in long form, with their ids coded to integers once."""
