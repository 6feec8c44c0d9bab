"""Bradley and Terry (1952): the upper item of a pair wins with probability logistic(gap).

With ties (Rao and Kupper, 1967) a win must clear a margin, logistic(gap - margin), and what is left over is a tie.
"""

import math

import numpy as np

from peerrank.grading.classic.solver import Terms
from peerrank.stats.arrays import Bools, Floats
from peerrank.stats.compiled import kernel

POWER = 1.0


def terms(gap: Floats, count: Floats, tied: Bools, margin: float) -> Terms:
    result = win_terms(gap - margin if margin else gap, count)
    if not margin:
        return result
    # P(tie) = (exp(2 margin) - 1) * P(one wins) * P(the other wins), so a tie is a win each way and a constant.
    back = win_terms(-gap[tied] - margin, count[tied])
    result.gradient[tied] -= back.gradient
    result.hessian[tied] += back.hessian
    return result._replace(value=result.value + back.value - count[tied].sum() * math.log(math.expm1(2 * margin)))


def margin_gradient(gap: Floats, count: Floats, tied: Bools, margin: float) -> float:
    """The derivative of the value in the margin."""
    wins = win_terms(gap - margin, count).gradient.sum() + win_terms(-gap[tied] - margin, count[tied]).gradient.sum()
    return float(2 * count[tied].sum() / math.expm1(-2 * margin) - wins)


def win_terms(gap: Floats, count: Floats) -> Terms:
    """-count * log logistic(gap)"""
    # exp(-|gap|) cannot overflow. NumPy takes exponentials and logarithms several at a time; a compiled loop would not.
    odds = np.abs(gap)
    np.exp(np.negative(odds, out=odds), out=odds)
    softened = np.log1p(odds)
    return Terms(_finish_wins(gap, count, odds, softened), odds, softened)


@kernel
def _finish_wins(gap: Floats, count: Floats, odds: Floats, softened: Floats) -> float:
    """Turns `odds` into the gradients and `softened` into the curvatures."""
    value = 0.0
    for edge in range(len(gap)):
        likelier = 1.0 / (1.0 + odds[edge])
        rarer = odds[edge] * likelier
        value += count[edge] * (softened[edge] + (-gap[edge] if gap[edge] < 0 else 0.0))
        odds[edge] = -count[edge] * (likelier if gap[edge] < 0 else rarer)
        softened[edge] = count[edge] * likelier * rarer
    return value
