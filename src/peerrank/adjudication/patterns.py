"""The ways in which annotators split. Fields that split alike are equally certain, so they are reasoned about as one.

A question is a field's text or, numbered after all fields, a row's existence. Its pattern is the sequence of groups
behind its candidates. A pattern has a cell for each, and a last one for "none of these" or, of a row, "no such row".
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse

from peerrank.adjudication.ballots import NOBODY, Ballots, Group
from peerrank.stats.arrays import Bools, Floats, Ints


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
