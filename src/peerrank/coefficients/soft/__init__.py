"""Coefficients for which a measure of similarity stands in for "the two answers are equal".

`comparer` scores one answer against another, `panel` scores all the answers to each item, and `chance` scores answers
across items. `answers` makes a comparer from the arguments of `soft_kappa`.
"""
