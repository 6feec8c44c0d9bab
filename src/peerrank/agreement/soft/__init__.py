"""Agreement on free text, where a measure of equivalence stands in for "the two answers are equal".

`run` takes the questions through `kinds/free_text.py`. `peerrank.coefficients.soft` scores the answers and has the
coefficients. `raters` sets each rater against the rest, and `tables` lists the outcome.

A measure makes mistakes, and two further estimates of kappa allow for them. Both start from `open_pairs`. `correction`
uses a classifier from `calibration`, and `audit` uses a person's marks on the sheet that `sheet` writes and reads.
"""
