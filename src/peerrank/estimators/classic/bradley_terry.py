"""Bradley and Terry (1952): the upper item of a pair wins with probability logistic(gap).

With ties (Rao and Kupper, 1967) a win must clear a margin, logistic(gap - margin), and what is left over is a tie.
Every array has shape (n_pairs,), and `count` is how often the pair was given.
"""

import math

import numpy as np

from peerrank.estimators.classic.solver import Terms
from peerrank.stats.arrays import Bools, Floats
from peerrank.stats.compiled import kernel

RELIABILITY_POWER = 1.0
"""A gap is the difference of two scores times the rater's reliability to this power, so a reliability is a slope."""


def terms(gap: Floats, count: Floats, tied: Bools, margin: float) -> Terms:
    """Return the negative log likelihood and its derivatives. A `margin` of 0 means that there are no ties."""
    if not margin:
        return win_terms(gap, count)
    # P(tie) = (exp(2 margin) - 1) * P(first wins) * P(second wins), so a tie is a win each way and a constant.
    wins = win_terms(gap - margin, count)
    reverse_wins = win_terms(-gap[tied] - margin, count[tied])
    wins.gradient[tied] -= reverse_wins.gradient
    wins.hessian[tied] += reverse_wins.hessian
    tie_constant = count[tied].sum() * math.log(math.expm1(2 * margin))
    return wins._replace(value=wins.value + reverse_wins.value - tie_constant)


def margin_gradient(gap: Floats, count: Floats, tied: Bools, margin: float) -> float:
    """Return the derivative of the negative log likelihood in the margin."""
    of_wins = win_terms(gap - margin, count).gradient.sum()
    of_reverse_wins = win_terms(-gap[tied] - margin, count[tied]).gradient.sum()
    of_tie_constant = 2 * count[tied].sum() / math.expm1(-2 * margin)
    return float(of_tie_constant - (of_wins + of_reverse_wins))


def win_terms(gap: Floats, count: Floats) -> Terms:
    """Return the sum of -count * log(logistic(gap)), with its derivatives in each gap."""
    # exp(-|gap|) cannot overflow. NumPy takes exponentials and logarithms several at a time; a compiled loop would not.
    upset_odds = np.abs(gap)
    np.exp(np.negative(upset_odds, out=upset_odds), out=upset_odds)
    log_normaliser = np.log1p(upset_odds)
    value = _finish_win_terms(gap, count, upset_odds, log_normaliser)
    return Terms(value, gradient=upset_odds, hessian=log_normaliser)


@kernel
def _finish_win_terms(gap: Floats, count: Floats, upset_odds: Floats, log_normaliser: Floats) -> float:
    """Return the value. To save memory, `upset_odds` becomes the gradient and `log_normaliser` the curvature."""
    value = 0.0
    for edge in range(len(gap)):
        p_favourite = 1.0 / (1.0 + upset_odds[edge])
        p_upset = upset_odds[edge] * p_favourite
        is_upset = gap[edge] < 0
        value += count[edge] * (log_normaliser[edge] + (-gap[edge] if is_upset else 0.0))
        upset_odds[edge] = -count[edge] * (p_favourite if is_upset else p_upset)
        log_normaliser[edge] = count[edge] * p_favourite * p_upset
    return value
