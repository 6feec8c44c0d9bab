"""Plackett (1975) and Luce (1959): each item is chosen from itself and those below it, in proportion to exp(score).

Tied items are left out of each other's choice. With ties modelled they are in it (Breslow, 1974), which draws them
together.
"""

import math

import numpy as np

from peerrank.grading.classic.lists import Lists, pair_starts
from peerrank.grading.classic.solver import Likelihood, Terms, terms_by
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.compiled import kernel

# A list takes one logarithm, of the product of its choices, unless that gets this small. A strength this small is
# taken as 0, since arithmetic on still smaller numbers is very slow.
_NEAR_UNDERFLOW = 1e-100


def likelihood(lists: Lists, *, model_ties: bool) -> Likelihood:
    """Over all the pairs of each list."""
    data = (lists.start, lists.tier, lists.count, pair_starts(lists), model_ties)
    # Among all the pairs, that of each place with the one before it. A list's first place has none, and takes any.
    later = np.repeat(lists.start[1:], lists.lengths) - np.arange(len(lists.item)) - 1
    with_previous = np.append(0, np.cumsum(later) - later)[:-1].clip(max=later.sum() - 1)

    def terms(gap: Floats) -> Terms:
        # NumPy takes several exponentials at a time; a compiled loop would not.
        ratio = np.exp(-gap[with_previous]) if len(gap) else np.ones(len(later))
        return terms_by(_list_terms, len(lists.count), gap, ratio, np.ones(len(later)), np.zeros(len(later)), *data)

    return terms


@kernel
def _list_terms(
    begin: int,
    end: int,
    gap: Floats,
    gradient: Floats,
    hessian: Floats,
    ratio: Floats,
    totals: Floats,
    earlier: Floats,
    start: Ints,
    tier: Ints,
    count: Floats,
    pair_start: Ints,
    model_ties: bool,
) -> float:
    """Strengths are taken against the item being chosen, so a list may span more than a float's range of exp.

    A pair's curvature is its ratio of strengths, times the upper item's squared chance in every choice that holds both.
    `earlier` gathers those squares from the choices of higher tiers. Unsigned indices need no check of their sign.
    """
    value, one = 0.0, np.uint64(1)
    for this in range(begin, end):
        first, last, pair = np.uint64(start[this]), np.uint64(start[this + 1]), np.uint64(pair_start[this])
        product, times, group_end, choices = 1.0, count[this], first, 1.0
        for upper in range(first, last):
            if upper == group_end:
                while group_end < last and tier[group_end] == tier[upper]:
                    group_end += one
                choices = float(group_end - upper) if model_ties else 1.0
            strength, total = 1.0, totals[upper]
            for lower in range(upper + one, last):
                strength = strength * ratio[lower] if strength > _NEAR_UNDERFLOW else 0.0
                total += strength if model_ties or lower >= group_end else 0.0
            chance = 1.0 / total
            product *= chance
            if product < _NEAR_UNDERFLOW or upper + one == last:
                value, product = value - times * math.log(product), 1.0
            strength, squares = 1.0, earlier[upper] + choices * chance * chance
            for lower in range(upper + one, last):
                strength = strength * ratio[lower] if strength > _NEAR_UNDERFLOW else 0.0
                if lower >= group_end:
                    gradient[pair], hessian[pair] = -times * strength * chance, times * strength * squares
                    earlier[lower] += (strength * chance) ** 2
                elif model_ties:
                    gradient[pair], hessian[pair] = times * (1 - strength) * chance, times * strength * squares
                    totals[lower] += 1 / strength
                else:
                    gradient[pair], hessian[pair] = 0.0, times * strength * earlier[upper]
                pair += one
    return value
