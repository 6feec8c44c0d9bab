"""The default grading method. docs/methods has a page each for its scores, its rankings and its camps."""
