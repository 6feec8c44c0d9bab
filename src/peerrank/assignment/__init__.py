"""Decide who reviews what.

`inputs/` reads the user's lists into `constraints`, and a plan to keep into `earlier`. `design` chooses the reviewers,
with `keeping`, `bids`, `weights` and `connect` as its steps, and `pairs` or `refit_pairs` chooses the pairs for
comparative judgement. `plans` turns either into tables, `changes` compares them with the earlier plan, and `lists`
makes the mail merge. `refusals` explains a request that cannot be met.

A design is held as the `panels`: an array of raters with shape (n_items, n_reviews). A row is one item's panel, and an
entry is a seat. A rater's load is their number of seats, and their cap is the most that they may be given. A part is a
set of items that chains of shared raters link; a design with one part is connected.
"""
