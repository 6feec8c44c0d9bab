"""Answers that are collections (sets of labels, or spans): distances between them, and a vote on each member."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from peerrank.aggregation.posterior import TIE_MARGIN
from peerrank.data.ratings import Cells, Ratings, cells_of, runs, sums
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.compiled import kernel

JACCARD, MASI, DICE = range(3)
MAX_EXACT = 3_000
"""Past this many distinct answers, chance agreement rests on an evenly spaced sample of them."""


@dataclass(frozen=True, eq=False)
class Members:
    """The members of distinct answer v are `member[start[v]:start[v + 1]]`, as rising places in `names`."""

    names: list[Any]
    start: Ints
    member: Ints

    def of(self, code: Ints) -> tuple[Ints, Ints]:
        """A row for each member of each of these answers: the answer's place in `code`, and the member."""
        owner, place = runs(self.start[code], np.diff(self.start)[code])
        return owner, self.member[place]


def members_of(values: Sequence[tuple[Any, ...]]) -> Members:
    names = sorted({name for value in values for name in value})
    place = {name: number for number, name in enumerate(names)}
    member = np.array([place[name] for value in values for name in value], dtype=np.int64)
    return Members(names, np.cumsum([0, *map(len, values)]), member)


def member_votes(ratings: Ratings, members: Members, weight: Floats | None = None) -> Cells:
    """The vote for each member that some rater gave an item."""
    judgement, member = members.of(ratings.code)
    votes = None if weight is None else weight[judgement]
    return cells_of(ratings.item[judgement], ratings.items, member, max(len(members.names), 1), votes)


def member_consensus(ratings: Ratings, members: Members, weight: Floats) -> tuple[Cells, Ints, Floats]:
    """The votes; whether each won (1), tied (0) or lost (-1); and each item's winning share on its closest vote."""
    votes = member_votes(ratings, members, weight)
    lead = votes.weight / sums(ratings.item, weight, ratings.items)[votes.group] - 0.5
    confidence = np.ones(ratings.items)
    np.minimum.at(confidence, votes.group, 0.5 + np.abs(lead))
    return votes, np.where(np.abs(lead) < TIE_MARGIN, 0, np.sign(lead)).astype(np.int64), confidence


@dataclass(frozen=True, eq=False)
class SetDistance:
    """One minus the Jaccard, MASI (Passonneau 2006, with exact thirds) or Dice similarity. Two empty sets agree."""

    members: Members
    measure: int

    def between(self, first: Ints, second: Ints) -> Floats:
        return _between(self.members.start, self.members.member, self.measure, first, second)

    def total(self, cells: Cells, weight: Floats) -> Floats:
        edges = np.append(np.flatnonzero(np.diff(cells.group, prepend=-1)), len(weight))
        most = max(100, MAX_EXACT**2 // max(len(weight), 1))
        return _total(self.members.start, self.members.member, self.measure, edges, cells.code, weight, most)


@kernel
def _distance(start: Ints, member: Ints, measure: int, first: int, second: int) -> float:
    if first == second:
        return 0.0
    one, other, common = start[first], start[second], 0
    while one < start[first + 1] and other < start[second + 1]:
        a, b = member[one], member[other]
        common, one, other = common + (a == b), one + (a <= b), other + (b <= a)
    size, other_size = start[first + 1] - start[first], start[second + 1] - start[second]
    if measure == DICE:
        return 1 - 2 * common / (size + other_size)
    nesting = 1.0 if measure == JACCARD else 2 / 3 if common == min(size, other_size) else 1 / 3
    return 1 - nesting * common / (size + other_size - common)


@kernel
def _between(start: Ints, member: Ints, measure: int, first: Ints, second: Ints) -> Floats:
    apart = np.empty(len(first))
    for row in range(len(first)):
        apart[row] = _distance(start, member, measure, first[row], second[row])
    return apart


@kernel
def _total(start: Ints, member: Ints, measure: int, edges: Ints, code: Ints, weight: Floats, most: int) -> Floats:
    """A group of more than `most` cells is stood in for by `most` of them, spaced evenly by weight."""
    total = np.zeros(len(code))
    for group in range(len(edges) - 1):
        low, high = edges[group], edges[group + 1]
        step, reached = weight[low:high].sum() / most, 0.0
        for other in range(low, high):
            stands_for = weight[other]
            if high - low > most:
                stands_for = step * (np.floor((reached + stands_for) / step + 0.5) - np.floor(reached / step + 0.5))
                reached += weight[other]
            if stands_for > 0:
                for cell in range(low, high):
                    total[cell] += stands_for * _distance(start, member, measure, code[cell], code[other])
    return total
