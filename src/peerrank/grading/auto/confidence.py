"""How much more a review counts when its rater says that they are sure.

A score's noise has the precision exp(slope x standardised confidence): Harvey's (1976) multiplicative
heteroscedasticity. The slope is its posterior mean under the restricted likelihood, so where confident raters agree
no better than the rest, and there are enough of them to tell, every review counts alike.
"""

import numpy as np
from scipy.special import softmax

from peerrank.stats.arrays import Floats, Ints

SLOPES = np.linspace(0, 2, 41)
PRIOR_MEAN, PRIOR_SD = 0.3, 0.4
LEVELS = 4
"""Confidence is rounded to this many levels a standard deviation, since the full model has a row of noises for each."""


def confidence_weights(score: Floats, item: Ints, confidence: Floats) -> Floats:
    """By score: its precision, with a geometric mean of 1. `score` is free of bias; a NaN confidence is average."""
    given = confidence[~np.isnan(confidence)]
    if not len(given) or np.ptp(given) == 0:
        return np.ones(len(score))
    standard = np.round(np.clip(np.nan_to_num((confidence - given.mean()) / given.std()), -2.5, 2.5) * LEVELS) / LEVELS
    standard -= standard.mean()
    freedom = len(score) - item.max() - 1

    def log_likelihood(slope: float) -> float:
        weight = np.exp(slope * standard)
        total = np.bincount(item, weight)
        squares = weight @ (score - (np.bincount(item, weight * score) / total)[item]) ** 2
        return float(-np.log(total).sum() - freedom * np.log(squares + 1e-9)) / 2

    log_posterior = np.array([log_likelihood(slope) for slope in SLOPES]) - ((SLOPES - PRIOR_MEAN) / PRIOR_SD) ** 2 / 2
    return np.exp(SLOPES @ softmax(log_posterior) * standard)
