"""Judgements as the text of a file that the readers take back."""
