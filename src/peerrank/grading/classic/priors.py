"""The priors that the classic methods share: scores Normal(0, variance 9), reliabilities Gamma(shape 10, scale 0.1)."""

import numpy as np

from peerrank.grading.settings import Settings
from peerrank.stats.arrays import Floats

SCORE_VARIANCE = 9.0
RELIABILITY_SHAPE = 10.0
_LEAST_WEIGHT = 0.01  # A Gamma prior cannot have a mean of zero.


def prior_means(settings: Settings, raters: int) -> Floats:
    """Of the reliabilities: 1, or a rater's weight in an earlier result."""
    if settings.prior_weights is None:
        return np.ones(raters)
    return np.maximum(np.nan_to_num(settings.prior_weights, nan=1.0), _LEAST_WEIGHT)
