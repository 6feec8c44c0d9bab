"""Plackett (1975) and Luce (1959): each item is chosen from itself and those below it, in proportion to exp(score).

Tied items are left out of each other's choice. With ties modelled they are in it (Breslow, 1974), which draws them
together.
"""

import math

import numpy as np

from peerrank.arrays import Floats, Ints
from peerrank.compiled import kernel
from peerrank.grading.classic.lists import Lists, pair_starts
from peerrank.grading.classic.solver import Likelihood
from peerrank.grading.classic.threads import terms_by


def likelihood(lists: Lists, *, model_ties: bool) -> Likelihood:
    """Over all the pairs of each list."""
    data = (lists.start, lists.tier, lists.count, pair_starts(lists), model_ties)
    longest = int(lists.lengths.max())
    return lambda gap: terms_by(_list_terms, len(lists.count), gap, *data, longest)


@kernel
def _list_terms(
    begin: int,
    end: int,
    gap: Floats,
    slope: Floats,
    curve: Floats,
    start: Ints,
    tiers: Ints,
    count: Floats,
    pair_start: Ints,
    model_ties: bool,
    longest: int,
) -> float:
    strength, inverse_total = np.empty(longest), np.empty(longest)
    value = 0.0
    for this in range(begin, end):
        tier, length, pair = tiers[start[this] :], start[this + 1] - start[this], pair_start[this]
        # The list's first pairs give every score against the first. Taking off the largest keeps exp from overflowing.
        largest = 0.0
        for place in range(1, length):
            largest = -gap[pair + place - 1] if -gap[pair + place - 1] > largest else largest
        for place in range(length):
            strength[place] = math.exp((-gap[pair + place - 1] if place else 0.0) - largest)

        below, group_end, chance = 0.0, length, 1.0
        while group_end > 0:
            group_start, together = group_end, 0.0
            while group_start > 0 and tier[group_start - 1] == tier[group_end - 1]:
                group_start -= 1
                together += strength[group_start]
            for place in range(group_start, group_end):
                inverse_total[place] = 1.0 / (below + (together if model_ties else strength[place]))
                chance *= strength[place] * inverse_total[place]
                if chance < 1e-100:  # One logarithm a list, unless the product is about to underflow.
                    value, chance = value - count[this] * math.log(chance), 1.0
            below, group_end = below + together, group_start
        value -= count[this] * math.log(chance)

        # A pair's curvature is the product of its strengths, times 1 / total² summed over the choices that hold both.
        above, group_start = 0.0, 0
        while group_start < length:
            group_end, within = group_start, 0.0
            while group_end < length and tier[group_end] == tier[group_start]:
                within += inverse_total[group_end] ** 2
                group_end += 1
            for upper in range(group_start, group_end):
                squares = above + (within if model_ties else inverse_total[upper] ** 2)
                for lower in range(upper + 1, length):
                    level = lower < group_end
                    pull = 0.0 if level and not model_ties else -strength[lower] * inverse_total[upper]
                    if level and model_ties:
                        pull += strength[upper] * inverse_total[lower]
                    shared = above if level and not model_ties else squares
                    slope[pair] = count[this] * pull
                    curve[pair] = count[this] * strength[upper] * shared * strength[lower]
                    pair += 1
            above, group_start = above + within, group_end
    return value
