"""Score-weighted Mallows (Raman and Joachims, 2014): an order's probability falls with the score gaps that it inverts.

An order's weight is exp(-the sum of those gaps), and the normaliser is the total weight of all orders. The inverted
gaps sum to a constant plus the sum of score x position. So the normaliser is a dynamic programme over subsets, and its
derivatives are the mean and covariance of the items' positions. A list with ties stands for every order that fits it,
which divides out one such normaliser for each tie group.

A list too long for that gets the sum over its pairs of log(1 + exp(-c |gap|)) / c as its log normaliser, up to a
constant. With c = (length + 1) / 3 this has the true curvature at equal scores and the true limit at distant ones.
"""

import math

import numpy as np

from peerrank.estimators.classic.bradley_terry import win_terms
from peerrank.estimators.classic.lists import Lists, Pairs, pair_starts
from peerrank.estimators.classic.solver import Likelihood, Terms, run_likelihood_kernel
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.compiled import kernel

MAX_EXACT_LENGTH = 10
"""The longest list whose normaliser is exact. A list of k items has 2**k subsets."""


def make_likelihood(lists: Lists, pairs: Pairs, max_exact_length: int = MAX_EXACT_LENGTH) -> Likelihood:
    """Return the likelihood as a function of the gaps of all the pairs of each list, tied ones included."""
    lengths = lists.lengths
    longest_exact = int(lengths[lengths <= max_exact_length].max(initial=1))
    pair_start = pair_starts(lists)
    is_approximated = (lengths > max_exact_length)[pairs.source_list] & ~pairs.tied
    sharpness = ((lengths + 1) / 3)[pairs.source_list[is_approximated]]
    weight = lists.count[pairs.source_list[is_approximated]] / sharpness

    def terms(gap: Floats) -> Terms:
        exact = run_likelihood_kernel(
            _list_terms, len(lengths), gap, lists.start, lists.tier, lists.count, pair_start, longest_exact
        )
        if not len(weight):
            return exact
        approximate = win_terms(sharpness * gap[is_approximated], weight)
        exact.gradient[is_approximated] = sharpness * approximate.gradient
        exact.hessian[is_approximated] = sharpness**2 * approximate.hessian
        return exact._replace(value=exact.value + approximate.value)

    return terms


@kernel
def _list_terms(
    begin: int,
    end: int,
    gap: Floats,
    gradient: Floats,
    hessian: Floats,
    start: Ints,
    place_tier: Ints,
    count: Floats,
    pair_start: Ints,
    max_length: int,
) -> float:
    """Return the value of the lists from `begin` up to `end`, and fill in their pairs' `gradient` and `hessian`.

    A list longer than `max_length` adds nothing.
    """
    score = np.empty(max_length)
    mean = np.empty(max_length)
    covariance = np.empty((max_length, max_length))
    work = np.empty((1 << max_length, 2 * max_length + 2))
    value = 0.0
    for current in range(begin, end):
        tier = place_tier[start[current] :]
        length = start[current + 1] - start[current]
        pair = pair_start[current]
        if length > max_length:
            for skipped in range(pair, pair_start[current + 1]):
                gradient[skipped] = 0.0
                hessian[skipped] = 0.0
            continue

        # Scores are measured from the first item's, so the list's first pairs give them all.
        for place in range(length):
            score[place] = -gap[pair + place - 1] if place else 0.0
            mean[place] = 0.0
            for column in range(length):
                covariance[place, column] = 0.0

        # The cost is the log normaliser of the whole list, less that of each tie group, plus the inverted gaps.
        # `mean` likewise becomes each item's mean position in all orders, less that in the orders that fit the list.
        tier_start = length - length  # Numba would compile `_add_position_moments` a second time for a literal 0.
        cost = _add_position_moments(score, tier_start, length, 1.0, mean, covariance, work)
        for place in range(1, length + 1):
            if place == length or tier[place] != tier[tier_start]:
                if place - tier_start > 1:
                    cost -= _add_position_moments(score, tier_start, place - tier_start, -1.0, mean, covariance, work)
                else:
                    mean[tier_start] -= tier_start  # An item that ties with none has just this one position.
                tier_start = place
        for upper in range(length):
            for lower in range(upper + 1, length):
                if tier[upper] != tier[lower] and gap[pair] < 0:
                    cost -= gap[pair]
                # A score's derivative is its given position less its expected one, which is spread over its pairs.
                gradient[pair] = count[current] * (mean[lower] - mean[upper]) / length
                hessian[pair] = -count[current] * (covariance[upper, lower] + covariance[lower, upper])
                pair += 1
        value += count[current] * cost
    return value


@kernel
def _add_position_moments(
    score: Floats, first: int, size: int, sign: float, mean: Floats, covariance: Floats, work: Floats
) -> float:
    """Return the log normaliser over all orders of the `size` items from `first`.

    It also adds `sign` times the mean and the covariance of their positions to `mean` and `covariance`. This is the
    forward-backward algorithm. A subset of the items is a bit mask, and has one row of `work`.
    """
    max_length = len(mean)
    all_items = (1 << size) - 1
    step_weight = work[:, :max_length]
    weighted_position = work[:, max_length : 2 * max_length]
    forward = work[:, 2 * max_length]
    backward = work[:, 2 * max_length + 1]

    # step_weight[rest, i] is the weight of putting i above all of `rest`. None exceeds 1 and the best order weighs
    # exactly 1, so the normaliser lies between 1 and size!, however far apart the scores are.
    for i in range(size):
        step_weight[0, i] = 1.0
        weighted_position[0, i] = 0.0
        for j in range(size):
            inverted_gap = score[first + j] - score[first + i]
            factor = math.exp(-inverted_gap) if inverted_gap > 0 else 1.0
            for rest in range(1 << j):
                step_weight[rest | (1 << j), i] = step_weight[rest, i] * factor

    # backward[rest] is the total weight of the orders of `rest`.
    backward[0] = 1.0
    for rest in range(1, all_items + 1):
        backward[rest] = 0.0
        forward[rest] = 0.0
        for i in range(size):
            weighted_position[rest, i] = 0.0
            if (rest >> i) & 1:
                backward[rest] += step_weight[rest, i] * backward[rest ^ (1 << i)]

    # forward[top] is the weight of putting the items of `top` first, over the normaliser.
    # weighted_position[top, i] is the same sum with each order's weight multiplied by the position of i.
    forward[0] = 1.0 / backward[all_items]
    for top in range(all_items):
        rest = all_items ^ top
        position = 0
        for i in range(size):
            position += (top >> i) & 1
        for j in range(size):
            if (rest >> j) & 1:
                # Item j takes the next position.
                weight = step_weight[rest, j]
                extended = top | (1 << j)
                completion = sign * position * weight * backward[rest ^ (1 << j)]
                forward[extended] += forward[top] * weight
                for i in range(size):
                    weighted_position[extended, i] += weighted_position[top, i] * weight
                    covariance[first + j, first + i] += weighted_position[top, i] * completion
                weighted_position[extended, j] += forward[top] * weight * position

    # covariance[j, i] so far holds the orders with i above j. The caller adds the two triangles.
    expected_position = weighted_position[all_items]
    for j in range(size):
        mean[first + j] += sign * (first + expected_position[j])
        for i in range(j):
            covariance[first + j, first + i] -= sign * expected_position[i] * expected_position[j]
    return math.log(backward[all_items])
