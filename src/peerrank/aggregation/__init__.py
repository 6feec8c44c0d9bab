"""Models of the consensus on each item, from its labels or its scores."""
