"""Thurstone (1927), case V: the upper item of a pair wins with probability Φ(gap). A reliability is a precision.

With ties (Glenn and David, 1960) a win must clear a margin, Φ(gap - margin), and what is left over is a tie.
"""

import math

import numpy as np

from peerrank.grading.classic.solver import Terms, terms_by
from peerrank.stats.arrays import Bools, Floats
from peerrank.stats.compiled import kernel

POWER = 0.5
_LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)


def terms(gap: Floats, count: Floats, tied: Bools, margin: float) -> Terms:
    return terms_by(_pair_terms, len(gap), gap, count, tied, margin, np.empty(0))


def margin_gradient(gap: Floats, count: Floats, tied: Bools, margin: float) -> float:
    """The derivative of the value in the margin."""
    in_margin = np.empty(len(gap))
    terms_by(_pair_terms, len(gap), gap, count, tied, margin, in_margin)
    return float(in_margin.sum())


@kernel
def _log_phi(x: float) -> float:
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
    in_margin: Floats,
) -> float:
    value = 0.0
    for edge in range(begin, end):
        # The outcome has probability Φ(top) - Φ(bottom). A tie is mirrored into the lower tail, where Φ is precise.
        sign = -1.0 if tied[edge] and gap[edge] > 0 else 1.0
        top = sign * gap[edge] + (margin if tied[edge] else -margin)
        bottom, at_bottom = top - 2 * margin, 0.0
        log_chance = _log_phi(top)
        if tied[edge]:
            log_chance += math.log(-math.expm1(_log_phi(bottom) - log_chance))
            at_bottom = math.exp(-bottom * bottom / 2 - _LOG_ROOT_TWO_PI - log_chance)
        at_top = math.exp(-top * top / 2 - _LOG_ROOT_TWO_PI - log_chance)
        value -= count[edge] * log_chance
        gradient[edge] = -count[edge] * sign * (at_top - at_bottom)
        hessian[edge] = count[edge] * ((at_top - at_bottom) ** 2 + top * at_top - bottom * at_bottom)
        if len(in_margin):
            in_margin[edge] = count[edge] * (-at_top - at_bottom if tied[edge] else at_top)
    return value
