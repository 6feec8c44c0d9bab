"""Calling models, and keeping what they answered."""
