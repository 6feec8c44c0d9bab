"""Models as raters: whether one can stand in for the people, and what its labels show once they are corrected."""
