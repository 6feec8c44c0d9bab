"""Thurstone (1927), case V: the upper item of a pair wins with probability Φ(gap).

With ties (Glenn and David, 1960) a win must clear a margin, Φ(gap - margin), and what is left over is a tie.
Every array has shape (n_pairs,), and `count` is how often the pair was given.
"""

import math

import numpy as np

from peerrank.estimators.classic.solver import Terms, run_likelihood_kernel
from peerrank.stats.arrays import Bools, Floats
from peerrank.stats.compiled import kernel

RELIABILITY_POWER = 0.5
"""A gap is the difference of two scores times the rater's reliability to this power, so that is a precision."""
_LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)


def terms(gap: Floats, count: Floats, tied: Bools, margin: float) -> Terms:
    """Return the negative log likelihood and its derivatives. A `margin` of 0 means that there are no ties."""
    return run_likelihood_kernel(_pair_terms, len(gap), gap, count, tied, margin, np.empty(0))


def margin_gradient(gap: Floats, count: Floats, tied: Bools, margin: float) -> float:
    """Return the derivative of the negative log likelihood in the margin."""
    by_pair = np.empty(len(gap))
    run_likelihood_kernel(_pair_terms, len(gap), gap, count, tied, margin, by_pair)
    return float(by_pair.sum())


@kernel
def _log_normal_cdf(x: float) -> float:
    """Return log Φ(x), without underflow."""
    if x > -35.0:
        return math.log(0.5 * math.erfc(-x / math.sqrt(2.0)))
    # erfc is about to underflow, and the asymptotic series is already good to 1e-10.
    inverse = 1.0 / (x * x)
    return -x * x / 2 - _LOG_ROOT_TWO_PI - math.log(-x) + math.log1p(inverse * (-1 + inverse * (3 - 15 * inverse)))


@kernel
def _pair_terms(
    begin: int,
    end: int,
    gap: Floats,
    gradient: Floats,
    hessian: Floats,
    count: Floats,
    tied: Bools,
    margin: float,
    gradient_in_margin: Floats,
) -> float:
    """Return the value of the pairs from `begin` up to `end`, and fill in their `gradient` and `hessian`.

    `gradient_in_margin` is filled too, unless it is empty.
    """
    value = 0.0
    for edge in range(begin, end):
        # A win has probability Φ(upper), and a tie Φ(upper) - Φ(lower).
        # A tie is mirrored into the lower tail, where Φ is precise.
        sign = -1.0 if tied[edge] and gap[edge] > 0 else 1.0
        upper = sign * gap[edge] + (margin if tied[edge] else -margin)
        lower = upper - 2 * margin
        log_probability = _log_normal_cdf(upper)
        # Each ratio is the normal density at that bound over the outcome's probability.
        lower_ratio = 0.0
        if tied[edge]:
            log_probability += math.log(-math.expm1(_log_normal_cdf(lower) - log_probability))
            lower_ratio = math.exp(-lower * lower / 2 - _LOG_ROOT_TWO_PI - log_probability)
        upper_ratio = math.exp(-upper * upper / 2 - _LOG_ROOT_TWO_PI - log_probability)
        value -= count[edge] * log_probability
        gradient[edge] = -count[edge] * sign * (upper_ratio - lower_ratio)
        hessian[edge] = count[edge] * ((upper_ratio - lower_ratio) ** 2 + upper * upper_ratio - lower * lower_ratio)
        if len(gradient_in_margin):
            gradient_in_margin[edge] = count[edge] * (-upper_ratio - lower_ratio if tied[edge] else upper_ratio)
    return value
