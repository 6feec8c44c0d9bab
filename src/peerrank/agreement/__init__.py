"""Agreement coefficients, consensus labels, rater reliability and text equivalence."""
