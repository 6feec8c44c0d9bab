"""Variance components by Henderson's (1953) method I, which Brennan (2001, chapter 7) calls analogous ANOVA.

Each effect's sum of squares is set equal to its expectation under the model in which all effects are random, and the
equations are solved together. The estimates are unbiased with or without gaps. Without gaps they are those of the
expected mean squares.
"""

from functools import cache

import numpy as np

from peerrank.agreement.generalizability.design import ITEM, Design, Effect, union
from peerrank.stats.arrays import Floats

_ROUNDING = 1e-10
"""An estimate under this share of the scores' variance is rounding error."""


def estimate_components(design: Design, score: Floats) -> dict[Effect, float] | None:
    """Return the variance of each effect, which may be negative, or None if the scores cannot separate the effects."""
    effects = design.effects()
    centred = score - score.mean()

    @cache
    def multiplier(grouping: Effect, joint: Effect) -> float:
        """Return how often an effect's variance counts in the sum of squares of `grouping`. `joint` is their union."""
        groups = design.cells(grouping)
        cells = design.cells(joint)
        return float(np.sum(cells.size**2 / groups.size[groups.of_score[cells.example]]))

    sums_of_squares = []
    expectations = []
    for grouping in effects:
        groups = design.cells(grouping)
        sums_of_squares.append(np.sum(np.bincount(groups.of_score, centred) ** 2 / groups.size))
        # The second term allows for the grand mean having been taken off.
        expectations.append(
            [multiplier(grouping, union(grouping, effect)) - multiplier((), effect) for effect in effects]
        )
    if np.linalg.matrix_rank(expectations, tol=_ROUNDING * len(score)) < len(effects):
        return None
    variances = np.linalg.solve(expectations, sums_of_squares)
    variances[np.abs(variances) <= _ROUNDING * centred.var()] = 0.0
    return dict(zip(effects, variances.tolist(), strict=True))


def errors_as_scored(design: Design, variances: dict[Effect, float]) -> tuple[float, float]:
    """Return the relative and the absolute error variance of the plain mean of the scores that each item has.

    Where items met different raters, the raters' harshness does not cancel, and so it adds to the relative error too.
    """
    items = design.cells((ITEM,))
    n_items = len(items.size)
    weight = 1 / items.size[items.of_score]
    relative = 0.0
    absolute = 0.0
    for effect, variance in variances.items():
        if effect == (ITEM,):
            continue
        # An item's mean holds each cell's effect in proportion to the weights of its scores in that cell.
        within_items = np.sum(np.bincount(design.cells(union(effect, (ITEM,))).of_score, weight) ** 2)
        absolute += variance * within_items / n_items
        if ITEM in effect:
            relative += variance * within_items / n_items
        else:
            shared_by_all = np.sum(np.bincount(design.cells(effect).of_score, weight) ** 2) / n_items
            relative += variance * max(within_items - shared_by_all, 0.0) / (n_items - 1)
    return float(relative), float(absolute)
