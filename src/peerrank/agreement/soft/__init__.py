"""Agreement on free text, where a measure of equivalence stands in for "the two answers are equal"."""
