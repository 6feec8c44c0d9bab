"""Score-weighted Mallows (Raman and Joachims, 2014): an order's probability falls with the score gaps that it inverts.

The inverted gaps sum to a constant plus the sum of score x position, so the normaliser is a dynamic programme over
subsets. A list with ties stands for every order that fits it, which divides out one such normaliser a tie group.

A list too long for that gets the sum over its pairs of log(1 + exp(-c |gap|)) / c as its log normaliser, up to a
constant. With c = (length + 1) / 3 this has the true curvature at equal scores and the true limit at distant ones.
"""

import math

import numpy as np
from numpy.typing import NDArray

from peerrank.grading.classic.bradley_terry import win_terms
from peerrank.grading.classic.lists import Lists, Pairs, pair_starts
from peerrank.grading.classic.solver import Likelihood, Terms, terms_by
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.compiled import kernel

MAX_EXACT = 10
Matrix = NDArray[np.float64]


def likelihood(lists: Lists, pairs: Pairs, max_exact: int = MAX_EXACT) -> Likelihood:
    """Over all the pairs of each list."""
    lengths = lists.lengths
    room = int(lengths[lengths <= max_exact].max(initial=1))
    data = (lists.start, lists.tier, lists.count, pair_starts(lists), room)
    long = (lengths > max_exact)[pairs.owner] & ~pairs.tied
    sharpness = ((lengths + 1) / 3)[pairs.owner[long]]
    weight = lists.count[pairs.owner[long]] / sharpness

    def terms(gap: Floats) -> Terms:
        exact = terms_by(_list_terms, len(lengths), gap, *data)
        if not len(weight):
            return exact
        approximate = win_terms(sharpness * gap[long], weight)
        exact.gradient[long] = sharpness * approximate.gradient
        exact.hessian[long] = sharpness**2 * approximate.hessian
        return exact._replace(value=exact.value + approximate.value)

    return terms


@kernel
def _add_moments(
    score: Floats, first: int, size: int, sign: float, mean: Floats, covariance: Matrix, work: Matrix
) -> float:
    """The log normaliser of `size` places from `first`. Adds `sign` times their positions' mean and covariance."""
    everything, room = (1 << size) - 1, len(mean)
    # step[rest, i]: the weight of putting i above all of `rest`. None exceeds 1 and the best order weighs exactly 1,
    # so the normaliser lies between 1 and size!, however far apart the scores are.
    step, placed, forward, backward = work[:, :room], work[:, room : 2 * room], work[:, 2 * room], work[:, 2 * room + 1]
    for i in range(size):
        step[0, i], placed[0, i] = 1.0, 0.0
        for j in range(size):
            inverted = score[first + j] - score[first + i]
            factor = math.exp(-inverted) if inverted > 0 else 1.0
            for rest in range(1 << j):
                step[rest | 1 << j, i] = step[rest, i] * factor
    # backward[rest]: the total weight of the orders of `rest`.
    backward[0] = 1.0
    for rest in range(1, everything + 1):
        backward[rest], forward[rest] = 0.0, 0.0
        for i in range(size):
            placed[rest, i] = 0.0
            if rest >> i & 1:
                backward[rest] += step[rest, i] * backward[rest ^ 1 << i]
    # forward[top]: the weight of putting `top` first, over the normaliser; placed[top, i]: that times i's position.
    forward[0] = 1.0 / backward[everything]
    for top in range(everything):
        rest, position = everything ^ top, 0
        for i in range(size):
            position += top >> i & 1
        for j in range(size):
            if rest >> j & 1:
                weight, after = step[rest, j], top | 1 << j
                onward = sign * position * weight * backward[rest ^ 1 << j]
                forward[after] += forward[top] * weight
                for i in range(size):
                    placed[after, i] += placed[top, i] * weight
                    covariance[first + j, first + i] += placed[top, i] * onward
                placed[after, j] += forward[top] * weight * position
    # covariance[j, i] so far holds the orders with i above j; the two triangles are added when it is read.
    for j in range(size):
        mean[first + j] += sign * (first + placed[everything, j])
        for i in range(j):
            covariance[first + j, first + i] -= sign * placed[everything, i] * placed[everything, j]
    return math.log(backward[everything])


@kernel
def _list_terms(
    begin: int,
    end: int,
    gap: Floats,
    gradient: Floats,
    hessian: Floats,
    start: Ints,
    tiers: Ints,
    count: Floats,
    pair_start: Ints,
    room: int,
) -> float:
    score, mean = np.empty(room), np.empty(room)
    covariance, work = np.empty((room, room)), np.empty((1 << room, 2 * room + 2))
    value = 0.0
    for this in range(begin, end):
        tier, length, pair = tiers[start[this] :], start[this + 1] - start[this], pair_start[this]
        if length > room:
            for at in range(pair, pair_start[this + 1]):
                gradient[at], hessian[at] = 0.0, 0.0
            continue
        for place in range(length):
            score[place], mean[place] = -gap[pair + place - 1] if place else 0.0, 0.0
            for other in range(length):
                covariance[place, other] = 0.0
        group = length - length  # Numba would compile `_add_moments` a second time for a literal 0.
        cost = _add_moments(score, group, length, 1.0, mean, covariance, work)
        for place in range(1, length + 1):
            if place == length or tier[place] != tier[group]:
                if place - group > 1:
                    cost -= _add_moments(score, group, place - group, -1.0, mean, covariance, work)
                else:
                    mean[group] -= group
                group = place
        for upper in range(length):
            for lower in range(upper + 1, length):
                if tier[upper] != tier[lower] and gap[pair] < 0:
                    cost -= gap[pair]
                # A score's derivative is its given position less its expected one; spread that over its pairs.
                gradient[pair] = count[this] * (mean[lower] - mean[upper]) / length
                hessian[pair] = -count[this] * (covariance[upper, lower] + covariance[lower, upper])
                pair += 1
        value += count[this] * cost
    return value
