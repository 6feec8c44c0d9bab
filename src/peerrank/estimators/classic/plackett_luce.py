"""Plackett (1975) and Luce (1959): each item is chosen from itself and those below it, in proportion to exp(score).

That exponential is the item's strength. Tied items are left out of each other's choice. With ties modelled they are in
it (Breslow, 1974), which draws them together.
"""

import math

import numpy as np

from peerrank.estimators.classic.lists import Lists, pair_starts
from peerrank.estimators.classic.solver import Likelihood, Terms, run_likelihood_kernel
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.compiled import kernel

_NEAR_UNDERFLOW = 1e-100
"""A list takes one logarithm, of the product of its choices, unless that product gets this small.

A strength this small is taken as 0, since arithmetic on still smaller numbers is very slow.
"""


def make_likelihood(lists: Lists, *, model_ties: bool) -> Likelihood:
    """Return the likelihood as a function of the gaps of all the pairs of each list, tied ones included."""
    n_places = len(lists.item)
    pair_start = pair_starts(lists)
    # A place has a pair with each place below it, and the first of those joins it to the next place. So each place
    # takes the first pair of the place before it. A list's first place gets an arbitrary pair, which is never read.
    n_below = np.repeat(lists.start[1:], lists.lengths) - np.arange(n_places) - 1
    pair_with_previous = np.append(0, np.cumsum(n_below) - n_below)[:-1].clip(max=n_below.sum() - 1)

    def terms(gap: Floats) -> Terms:
        # NumPy takes several exponentials at a time; a compiled loop would not.
        ratio_to_previous = np.exp(-gap[pair_with_previous]) if len(gap) else np.ones(n_places)
        return run_likelihood_kernel(
            _list_terms,
            len(lists.count),
            gap,
            ratio_to_previous,
            np.ones(n_places),
            np.zeros(n_places),
            lists.start,
            lists.tier,
            lists.count,
            pair_start,
            model_ties,
        )

    return terms


@kernel
def _list_terms(
    begin: int,
    end: int,
    gap: Floats,
    gradient: Floats,
    hessian: Floats,
    ratio_to_previous: Floats,
    strength_so_far: Floats,
    squares_above: Floats,
    start: Ints,
    tier: Ints,
    count: Floats,
    pair_start: Ints,
    model_ties: bool,
) -> float:
    """Return the value of the lists from `begin` up to `end`, and fill in their pairs' `gradient` and `hessian`.

    Strengths are relative to the item being chosen, so a list may span more than a float's range of exp. A pair's
    curvature is its ratio of strengths, times the upper item's squared probability in every choice that holds both.

    Three arrays have shape (n_places,). `ratio_to_previous` is each place's strength over that of the place before it.
    `strength_so_far` starts at 1, for the place itself, and gathers the strength of tied places before it.
    `squares_above` starts at 0, and gathers the place's squared probabilities in the choices of higher tiers.
    """
    # Indices are unsigned, which spares the check of their sign. Adding a plain 1 would change their type.
    unsigned_1 = np.uint64(1)
    value = 0.0
    for current in range(begin, end):
        list_start = np.uint64(start[current])
        list_end = np.uint64(start[current + 1])
        pair = np.uint64(pair_start[current])
        weight = count[current]
        product = 1.0
        tier_end = list_start
        n_choices = 1.0
        for upper in range(list_start, list_end):
            if upper == tier_end:
                while tier_end < list_end and tier[tier_end] == tier[upper]:
                    tier_end += unsigned_1
                # With ties modelled, every item of a tier is chosen from the same set.
                n_choices = float(tier_end - upper) if model_ties else 1.0

            # The first pass finds the probability that the upper item is chosen.
            strength = 1.0
            total_strength = strength_so_far[upper]
            for lower in range(upper + unsigned_1, list_end):
                strength = strength * ratio_to_previous[lower] if strength > _NEAR_UNDERFLOW else 0.0
                total_strength += strength if model_ties or lower >= tier_end else 0.0
            probability = 1.0 / total_strength
            product *= probability
            if product < _NEAR_UNDERFLOW or upper + unsigned_1 == list_end:
                value -= weight * math.log(product)
                product = 1.0

            # The second pass finds the derivatives of its pairs.
            strength = 1.0
            squares = squares_above[upper] + n_choices * probability * probability
            for lower in range(upper + unsigned_1, list_end):
                strength = strength * ratio_to_previous[lower] if strength > _NEAR_UNDERFLOW else 0.0
                if lower >= tier_end:
                    gradient[pair] = -weight * strength * probability
                    hessian[pair] = weight * strength * squares
                    squares_above[lower] += (strength * probability) ** 2
                elif model_ties:
                    gradient[pair] = weight * (1 - strength) * probability
                    hessian[pair] = weight * strength * squares
                    strength_so_far[lower] += 1 / strength
                else:
                    gradient[pair] = 0.0
                    hessian[pair] = weight * strength * squares_above[upper]
                pair += unsigned_1
    return value
