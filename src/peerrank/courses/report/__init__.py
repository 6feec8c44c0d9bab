"""A graded term in plain words, for its staff and for each student."""
