"""The simple model for scores: an item's mean, once each score is corrected for its rater's bias.

A score is quality + bias + noise. Biases are random effects, estimated in one pass by the method of moments, so the fit
has a closed form and cannot fail. Items are not shrunk: where raters show no bias, the result is the plain mean.
"""

from typing import NamedTuple

import numpy as np

from peerrank.grading.groups import components
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.numeric import mean_by, sum_by

PRIOR_NOISE_VARIANCE, PRIOR_DF = 0.5, 2
"""Of standardised scores, before any evidence."""
POOLING = 4
"""An item's own variance is blended with this many reviews at the variance of all items."""
HUBER = 3.0
"""A residual counts towards its rater's bias up to this many standard deviations."""


class AdditiveFit(NamedTuple):
    mean: Floats
    variance: Floats
    shared_variance: Floats
    """These three are by item. The last is that of the mean bias of a connected group's raters."""
    held_out: Floats
    """By score: its item's result without it, NaN for an item's only score."""
    bias: Floats
    bias_variance: Floats
    noise_variance: Floats
    noise_df: Floats
    """These four are by rater."""


def fit_additive(
    score: Floats,
    item: Ints,
    rater: Ints,
    *,
    biased: bool,
    rater_weight: Floats,
    known: Floats | None = None,
    precision: Floats | float = 1.0,
) -> AdditiveFit:
    """`score` is standardised. `known` is by item: its quality where that is known, else NaN.

    `precision` is by score: a factor on the inverse of its noise variance.
    """
    count, raters = np.bincount(item), int(rater.max()) + 1
    known = np.full(len(count), np.nan) if known is None else known
    compared = ((count > 1) | ~np.isnan(known))[item]
    residual = score - np.where(np.isnan(known), mean_by(item, score), known)[item]
    limit = HUBER * np.sqrt(np.sum(residual**2) / max(compared.sum(), 1))
    residual = np.clip(residual, -limit, limit)
    total, reviews = sum_by(rater, residual), sum_by(rater, compared)
    between, ridge = _variance_components(residual, compared, total, reviews) if biased else (0.0, np.inf)
    # A score is corrected by what its rater did on other items, so that no score confirms itself.
    corrected = score - (total[rater] - residual) / (reviews[rater] - compared + ridge)

    weight = rater_weight[rater] * precision
    weights, sums = np.bincount(item, weight), np.bincount(item, weight * corrected)
    mean = sums / weights
    squares = precision * (corrected - mean[item]) ** 2
    noise = (squares.sum() + PRIOR_DF * PRIOR_NOISE_VARIANCE) / (len(score) - len(count) + PRIOR_DF)
    own = (np.bincount(item, squares) + POOLING * noise) / (count - 1 + POOLING)
    others = np.where(count[item] > 1, weights[item] - weight, np.nan)
    freedom = sum_by(rater, 1 - 1 / count[item])
    return AdditiveFit(
        mean=mean,
        variance=own
        * np.bincount(item, weight**2 / precision)
        / weights**2
        * (1 + 2 / (count + POOLING - 1)),  # As Student's t.
        shared_variance=between / _panel_sizes(item, rater, raters),
        held_out=(sums[item] - weight * corrected) / others,
        bias=total / (reviews + ridge),
        bias_variance=between / (1 + reviews / ridge),
        noise_variance=(np.bincount(rater, squares) + POOLING * noise) / (freedom + POOLING),
        noise_df=freedom + POOLING,
    )


def _variance_components(residual: Floats, compared: Bools, total: Floats, reviews: Floats) -> tuple[float, float]:
    """The variance of biases less its standard error, and the ratio of the noise variance to that."""
    pairs, squares = np.sum(reviews * (reviews - 1)), np.sum(residual**2)
    if not pairs:
        return 0.0, np.inf
    variance = squares / compared.sum()
    between = (np.sum(total**2) - squares) / pairs - variance * np.sqrt(2 / pairs)
    return (float(between), max(variance / between - 1, 0.5)) if between > 1e-12 else (0.0, np.inf)


def _panel_sizes(item: Ints, rater: Ints, raters: int) -> Ints:
    """By item: how many raters its connected group has."""
    panel = components(raters, np.append(0, np.cumsum(np.bincount(item))), rater)
    return np.bincount(panel)[panel[rater[np.searchsorted(item, np.arange(item[-1] + 1))]]]
