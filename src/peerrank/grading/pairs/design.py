"""Choose the most informative pairs among the items of one task, and deal them to raters.

It is a greedy A-optimal design (Glickman and Jensen, 2005, pair chess players in much the same way). A pair's value is
the posterior variance that one vote on it would remove, weighted by how much each item's place matters. Pairs are
chosen in passes in which no item appears twice, among near neighbours in score, so no items-by-items matrix is made.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from peerrank.grading.pairs.votes import Votes
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.balanced_assignment import assign_pairs
from peerrank.stats.eligibility import Eligibility

NEIGHBOURS = 12
"""An item may be paired with this many of its neighbours in score, on each side."""
JITTER = 0.7
"""Neighbours are sought among scores moved at random by this many standard errors."""
MIN_RELATIVE_VALUE = 0.4
"""A pass ends at the pair whose value is this share of the best pair's."""
MAX_ATTEMPTS = 6
"""How often new pairs are chosen in place of those that no rater may judge."""


class Standings(NamedTuple):
    """What is known of every item of the question. Each array has shape (n_items,)."""

    score: Floats
    """In log odds, where higher is better."""
    variance: Floats
    importance: Floats
    """How much the item's place matters."""
    group: Ints
    """The item's group within its task, from 1 for the largest. No comparison joins two groups."""


class AssignedPairs(NamedTuple):
    """The pairs to judge next. Each array has shape (n_pairs,)."""

    rater: Ints
    """It is -1 if raters are anonymous."""
    left: Ints
    right: Ints


def choose_pairs(
    votes: Votes,
    standings: Standings,
    items: Ints,
    n_wanted: int,
    eligible: Eligibility | None,
    rng: np.random.Generator,
) -> AssignedPairs:
    """Choose up to `n_wanted` pairs among the `items` of one task, and give each to an `eligible` rater, if known."""
    times_asked: Counter[int] = Counter()
    matchup_keys = _pair_keys(votes.matchup_left, votes.matchup_right, votes.n_items)
    for key, n_votes in zip(matchup_keys.tolist(), np.bincount(votes.matchup).tolist(), strict=True):
        times_asked[key] += n_votes
    # The variances will shrink as pairs are chosen, which the caller must not see.
    standings = standings._replace(variance=standings.variance.copy())
    barred: set[int] = set()
    pairs = np.zeros((0, 2), dtype=np.int64)
    for _ in range(MAX_ATTEMPTS):
        bridges = _bridge_groups(standings.group, items, pairs, rng)[: n_wanted - len(pairs)]
        informative = _choose_greedily(standings, items, n_wanted - len(pairs) - len(bridges), times_asked, barred, rng)
        pairs = np.concatenate([pairs, bridges, informative])
        rater = np.full(len(pairs), -1)
        if eligible is None or not len(pairs):
            break
        rater = assign_pairs(pairs[:, 0], pairs[:, 1], eligible, rng, seen=(votes.rater, votes.left, votes.right))
        # A pair that nobody may judge gives way to another.
        is_dealt = rater >= 0
        barred.update(_pair_keys(pairs[:, 0], pairs[:, 1], votes.n_items)[~is_dealt].tolist())
        pairs = pairs[is_dealt]
        rater = rater[is_dealt]
        if len(pairs) == n_wanted:
            break
    left, right = rng.permuted(pairs, axis=1).T
    return AssignedPairs(rater, left, right)


def _pair_keys(first: Ints, second: Ints, n_items: int) -> Ints:
    """Return a number for each pair of items that does not depend on their sides."""
    return np.minimum(first, second) * n_items + np.maximum(first, second)


def _bridge_groups(group: Ints, items: Ints, chosen: Ints, rng: np.random.Generator) -> Ints:
    """Return a random pair that joins each smaller group to the largest, unless a `chosen` pair already does.

    `chosen` and the result have shape (n_pairs, 2).
    """
    already_joined = group[chosen][(group[chosen] == 1).any(axis=1)]
    shuffled = rng.permutation(items)
    groups, first_member = np.unique(group[shuffled], return_index=True)
    outsiders = shuffled[first_member[(groups > 1) & ~np.isin(groups, already_joined)]]
    insiders = np.resize(shuffled[group[shuffled] == 1], len(outsiders))
    return np.column_stack((outsiders, insiders))


def _choose_greedily(
    standings: Standings,
    items: Ints,
    n_wanted: int,
    times_asked: Counter[int],
    barred: set[int],
    rng: np.random.Generator,
) -> Ints:
    """Return up to `n_wanted` of the most valuable pairs, with shape (n_pairs, 2).

    `standings.variance` and `times_asked` are updated in place, as if each chosen pair had been judged.
    """
    variance = standings.variance
    chosen: list[tuple[int, int]] = []
    while len(chosen) < n_wanted:
        first, second = _pair_neighbours(standings, items, rng)
        keys = _pair_keys(first, second, len(variance)).tolist()
        # A barred pair counts as asked without end, which leaves it no value.
        n_earlier = np.array([np.inf if key in barred else times_asked[key] for key in keys])
        value, information = value_pairs(standings, first, second, n_earlier)
        if not value.max() > 0:
            break
        n_good_enough = np.count_nonzero(value >= MIN_RELATIVE_VALUE * value.max())
        used_items: set[int] = set()
        for candidate in np.argsort(-value)[:n_good_enough].tolist():
            pair = (int(first[candidate]), int(second[candidate]))
            if used_items.isdisjoint(pair) and len(chosen) < n_wanted:
                used_items.update(pair)
                chosen.append(pair)
                times_asked[keys[candidate]] += 1
                for item in pair:
                    variance[item] /= 1 + variance[item] * information[candidate]
    return np.array(chosen, dtype=np.int64).reshape(-1, 2)


def _pair_neighbours(standings: Standings, items: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Return the two items of every pair that lies within `NEIGHBOURS` places, in a randomly jittered order."""
    jittered = standings.score[items] + JITTER * np.sqrt(standings.variance[items]) * rng.normal(size=len(items))
    order = items[np.argsort(jittered)]
    distances = range(1, min(NEIGHBOURS, len(items) - 1) + 1)
    first = np.concatenate([order[:-distance] for distance in distances])
    second = np.concatenate([order[distance:] for distance in distances])
    return first, second


def value_pairs(standings: Standings, first: Ints, second: Ints, n_earlier: Floats) -> tuple[Floats, Floats]:
    """Return each pair's value, and the Fisher information of one vote on it. `n_earlier` counts its votes so far."""
    score, variance, importance, group = standings
    gap_variance = variance[first] + variance[second]
    # Doubt about the gap draws the probability of a win towards a half.
    p_first_wins = expit((score[first] - score[second]) / np.sqrt(1 + np.pi * gap_variance / 8))
    information = p_first_wins * (1 - p_first_wins)
    # A vote removes variance² x information / (1 + information x gap_variance) from each of its two items.
    weighted_squares = importance[first] * variance[first] ** 2 + importance[second] * variance[second] ** 2 + 1e-12
    value = information * weighted_squares
    bridge_bonus = np.where(group[first] != group[second], 2, 1)
    # A pair that was met before ties its items to each other again, and not to the rest.
    repeat_penalty = 1 + n_earlier * information * gap_variance
    value *= bridge_bonus / (1 + information * gap_variance) / repeat_penalty
    return value, information
