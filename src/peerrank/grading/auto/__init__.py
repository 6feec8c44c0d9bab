"""The default grading model: posterior means by expectation propagation, as docs/methods/auto.md sets out."""
