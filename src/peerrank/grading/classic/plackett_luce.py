"""Plackett (1975) and Luce (1959): each item is chosen from itself and those below it, in proportion to exp(score).

Tied items are left out of each other's choice. With ties modelled they are in it (Breslow, 1974), which draws them
together.
"""

import math

import numpy as np

from peerrank.arrays import Floats, Ints
from peerrank.compiled import kernel
from peerrank.grading.classic.lists import Lists, pair_starts
from peerrank.grading.classic.solver import Likelihood, Terms
from peerrank.grading.classic.threads import terms_by


def likelihood(lists: Lists, *, model_ties: bool) -> Likelihood:
    """Over all the pairs of each list."""
    data = (lists.start, lists.tier, lists.count, pair_starts(lists), model_ties)

    def terms(gap: Floats) -> Terms:
        strength, inverse_total = np.empty((2, len(lists.item)))
        _log_strengths(gap, lists.start, strength)
        np.exp(strength, out=strength)  # NumPy takes several exponentials at a time; a compiled loop would not.
        return terms_by(_list_terms, len(lists.count), gap, strength, inverse_total, *data)

    return terms


@kernel
def _log_strengths(gap: Floats, start: Ints, strength: Floats) -> None:
    """A list's first pairs give every score against its first. Taking off the largest keeps exp from overflowing."""
    pair = 0
    for this in range(len(start) - 1):
        first, length = start[this], start[this + 1] - start[this]
        least = 0.0
        for at in range(pair, pair + length - 1):
            least = gap[at] if gap[at] < least else least
        strength[first] = least
        for place in range(1, length):
            strength[first + place] = least - gap[pair + place - 1]
        pair += length * (length - 1) // 2


@kernel
def _list_terms(
    begin: int,
    end: int,
    gap: Floats,
    slope: Floats,
    curve: Floats,
    strength: Floats,
    inverse_total: Floats,
    start: Ints,
    tier: Ints,
    count: Floats,
    pair_start: Ints,
    model_ties: bool,
) -> float:
    value = 0.0
    for this in range(begin, end):
        first, last, pair, times = start[this], start[this + 1], pair_start[this], count[this]
        below, group_end, chance = 0.0, last, 1.0
        while group_end > first:
            group_start, together = group_end - 1, strength[group_end - 1]
            while group_start > first and tier[group_start - 1] == tier[group_start]:
                group_start -= 1
                together += strength[group_start]
            for place in range(group_start, group_end):
                inverse_total[place] = 1.0 / (below + (together if model_ties else strength[place]))
                chance *= strength[place] * inverse_total[place]
                if chance < 1e-100:  # One logarithm a list, unless the product is about to underflow.
                    value, chance = value - times * math.log(chance), 1.0
            below, group_end = below + together, group_start
        value -= times * math.log(chance)

        # A pair's curvature is the product of its strengths, times 1 / total² summed over the choices that hold both.
        above, group_start = 0.0, first
        while group_start < last:
            group_end, within = group_start + 1, inverse_total[group_start] ** 2
            while group_end < last and tier[group_end] == tier[group_start]:
                within += inverse_total[group_end] ** 2
                group_end += 1
            for upper in range(group_start, group_end):
                pull, bend = times * inverse_total[upper], times * strength[upper]
                for lower in range(upper + 1, group_end):
                    slope[pair] = pull * (strength[upper] - strength[lower]) if model_ties else 0.0
                    curve[pair] = bend * (above + within if model_ties else above) * strength[lower]
                    pair += 1
                bend *= above + (within if model_ties else inverse_total[upper] ** 2)
                for lower in range(group_end, last):
                    slope[pair], curve[pair] = -pull * strength[lower], bend * strength[lower]
                    pair += 1
            above, group_start = above + within, group_end
    return value
