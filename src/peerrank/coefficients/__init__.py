"""Coefficients of agreement as functions on lists and arrays. `agree` computes its own with the same code.

`cohen_kappa` and `soft_kappa` take two raters' answers. The others take a table with a row for each item and a column
for each rater. NaN, None and `pd.NA` mark a gap. Answers are compared exactly, so "a" and "A" differ, as do 1 and "1".
Each function returns an `Estimate`, and raises `peerrank.InputError` for input that it cannot use.

The names in `__all__` are public, and the modules are internal. `api` has the functions, and `inputs` codes their
arguments. Nearly every coefficient is 1 - observed disagreement / expected disagreement. `distances` says how far apart
two answers are, `scale` chooses the distance, and `estimates` turns the two disagreements into a value with an
interval. `pool` measures all the raters together, and `pairs` two at a time, on the shared items that `overlaps` finds.
`intraclass` has the ICCs, from the mean squares of `anova`, and `concordance` has Kendall's W. `soft/` is for free
text, and `members` codes the answers that are sets.

The pool is all the raters of a question, and a `RatingPool` is their ratings together with one distance. A meeting is
two judgements of one item, and a miss is a meeting whose answers differ. A cell, as in `data.ratings.Cells`, is one
distinct answer within a group, such as an item, with the number of judgements that gave it.
"""

from peerrank.coefficients.api import cohen_kappa, fleiss_kappa, gwet_ac, icc, kendall_w, krippendorff_alpha, soft_kappa
from peerrank.coefficients.estimates import Estimate

__all__ = [
    "Estimate",
    "cohen_kappa",
    "fleiss_kappa",
    "gwet_ac",
    "icc",
    "kendall_w",
    "krippendorff_alpha",
    "soft_kappa",
]
