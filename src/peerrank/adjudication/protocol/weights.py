"""How much each annotator's vote is worth, estimated without gold.

An annotator's accuracy is their agreement with the weighted vote, and their weight is its log-odds: the best weight
for independent voters (Nitzan and Paroush, 1982). The two are found by expectation-maximisation. Where two annotators
share more errors than chance explains, the second adds only what their agreement still tells.

A question is a field's text or, numbered after all fields, a row's existence. Its pattern is the sequence of groups
behind its candidates, and questions of one pattern are reasoned about as one. A pattern has a cell for each candidate,
and a last one for "none of these" or, of a row, "no such row".
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import logit, pdtrc

from peerrank.adjudication.align.ballots import NOBODY, Ballots, Group
from peerrank.stats.arrays import Bools, Floats, Ints

_MIN_WEIGHT = 0.05
# Shared errors are taken seriously from this many times the number expected, and this unlikely by chance.
_EXCESS, _CHANCE = 2.0, 0.001


@dataclass(frozen=True, eq=False)
class Patterns:
    of: Ints
    """The pattern of each question."""
    start: Ints
    """The cells of pattern p are `start[p]:start[p + 1]`."""
    group: Ints
    """Of each cell."""
    of_rows: Bools

    @cached_property
    def cell_pattern(self) -> Ints:
        return np.repeat(np.arange(len(self.start) - 1), np.diff(self.start))

    @cached_property
    def sides(self) -> Ints:
        """How many of each pattern's cells have backers."""
        return self.total((self.group != NOBODY).astype(np.int64))

    def total(self, cells: np.ndarray) -> np.ndarray:
        return np.add.reduceat(cells, self.start[:-1])


def find_patterns(ballots: Ballots) -> Patterns:
    numbers: dict[tuple[bool, tuple[int, ...]], int] = {}
    backers = ballots.backers.tolist()
    of = [
        numbers.setdefault((False, (*backers[a:b], NOBODY)), len(numbers)) for a, b in pairwise(ballots.start.tolist())
    ]
    sides = zip(ballots.row_having.tolist(), ballots.row_lacking.tolist(), strict=True)
    of += [numbers.setdefault((True, pair), len(numbers)) for pair in sides]
    return Patterns(
        of=np.array(of),
        start=np.cumsum([0, *(len(groups) for _, groups in numbers)]),
        group=np.array([group for _, groups in numbers for group in groups]),
        of_rows=np.array([is_row for is_row, _ in numbers]),
    )


def membership(groups: list[Group], annotators: int) -> sparse.csr_array:
    """Groups by annotators, 1 for a member."""
    members = [who for group in groups for who in group]
    start = np.cumsum([0, *map(len, groups)])
    return sparse.csr_array((np.ones(len(members)), members, start), shape=(len(groups), annotators))


def softmax(scores: Floats, start: Ints) -> Floats:
    """Within each of the runs that `start` marks."""
    sizes = np.diff(start)
    odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, start[:-1]), sizes))
    return odds / np.repeat(np.add.reduceat(odds, start[:-1]), sizes)


def leaders(scores: Floats, start: Ints) -> Ints:
    """The position of the first highest score in each run."""
    top = np.flatnonzero(scores == np.repeat(np.maximum.reduceat(scores, start[:-1]), np.diff(start)))
    return top[np.searchsorted(top, start[:-1])]


class Shared(NamedTuple):
    """Two annotators who gave the same wrong answer more often than independent ones would."""

    first: int
    second: int
    errors: float
    expected: float


class Errors(NamedTuple):
    votes: Floats
    wrong: Floats
    """For each annotator."""
    shared: list[Shared]


def count_errors(members: sparse.csr_array, votes: np.ndarray, wrong: np.ndarray, together: sparse.csr_array) -> Errors:
    """From each group's votes and wrong votes. `together` counts the questions on which two annotators both voted."""
    own_votes, own_wrong = members.T @ votes, members.T @ wrong
    rate = own_wrong / np.maximum(own_votes, 1)
    both = sparse.triu(members.T @ members.multiply(wrong[:, None]), k=1).tocoo()
    if not both.nnz:
        return Errors(own_votes, own_wrong, [])
    expected = np.ravel(together[both.row, both.col]) * rate[both.row] * rate[both.col]
    by_chance = pdtrc(np.maximum(np.floor(both.data) - 1, 0), expected)
    found = (both.data >= np.maximum(3, _EXCESS * expected)) & (by_chance < _CHANCE)
    columns = (both.row, both.col, both.data, expected)
    return Errors(own_votes, own_wrong, sorted(map(Shared, *(column[found].tolist() for column in columns))))


def votes_together(patterns: Patterns, members: sparse.csr_array, counts: np.ndarray) -> sparse.csr_array:
    """Annotators by annotators, where each pattern occurs `counts` times."""
    cells = sparse.csr_array(
        (np.ones(len(patterns.group)), (patterns.cell_pattern, patterns.group)), shape=(len(counts), members.shape[0])
    )
    voters = cells @ members
    return sparse.csr_array(voters.T @ voters.multiply(counts[:, None]))


def estimate(
    patterns: Patterns, groups: list[Group], given: Mapping[int, float], annotators: int, max_iter: int = 10
) -> tuple[Floats, Floats]:
    """The log-odds that each annotator, and each group, lends to a candidate.

    `given` replaces some annotators' weights by these multiples of the typical one.
    """
    members = membership(groups, annotators)
    sizes = np.array([len(group) for group in groups])
    # A lone vote says nothing about the voter, and nor does having the rows that everybody has.
    telling = (patterns.total(sizes[patterns.group]) > 1) & ~(patterns.of_rows & (patterns.sides == 1))
    counts = np.bincount(patterns.of) * telling.astype(float)
    cell_counts = counts[patterns.cell_pattern]
    votes = np.bincount(patterns.group, cell_counts, len(groups))
    own_votes = members.T @ votes
    weights = np.full(annotators, 2.0)
    for _ in range(max_iter):
        scores = np.where(patterns.group == NOBODY, -1e9, (members @ weights)[patterns.group])
        wrong = np.bincount(patterns.group, cell_counts * (1 - softmax(scores, patterns.start)), len(groups))
        weights = np.maximum(logit(1 - (members.T @ wrong + 1) / (own_votes + 2)), _MIN_WEIGHT)
    errors = count_errors(members, votes, wrong, votes_together(patterns, members, counts))
    # The share of its weight that a vote keeps beside a partner's: the log-odds against its repeating their error.
    keeps: dict[int, dict[int, float]] = {}
    for first, second, shared, _ in errors.shared:
        for leader, follower in (first, second), (second, first):
            repeats = (shared + 0.5) / (errors.wrong[leader] + 1)
            keeps.setdefault(follower, {})[leader] = float(np.clip(-np.log(repeats) / weights[follower], 0, 1))
    typical = max(1.0, float(np.median(weights)))
    for who, weight in given.items():
        weights[who] = weight * typical
    return weights, np.array([_worth(group, weights, keeps) for group in groups])


def _worth(group: Group, weights: Floats, keeps: Mapping[int, Mapping[int, float]]) -> float:
    total, counted = 0.0, set()
    for who in sorted(group, key=lambda member: -weights[member]):
        total += weights[who] * min((kept for other, kept in keeps.get(who, {}).items() if other in counted), default=1)
        counted.add(who)
    return total
