"""Answers that are sets of labels or of spans: the distances between them, and a vote on each member."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from peerrank.aggregation.posterior import TIE_MARGIN
from peerrank.coefficients.members import Members
from peerrank.data.ratings import Cells, Ratings, count_cells, group_sums
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.compiled import kernel

# The similarities of two sets are named by numbers, which a kernel can take.
JACCARD = 0
MASI = 1
DICE = 2

MAX_EXACT = 3_000
"""Past this many distinct answers, chance agreement rests on an evenly spaced sample of them."""
_MIN_SAMPLED = 100
"""Such a sample has at least this many answers."""


class MemberVote(NamedTuple):
    """The outcome of a vote on each member that some rater gave an item."""

    votes: Cells
    """A cell for each item and member. `won` and `tied` have an entry for each cell."""
    won: Bools
    tied: Bools
    confidence: Floats
    """Shape (n_items,): the winning side's share in the item's closest vote."""


def count_member_votes(ratings: Ratings, members: Members, weight: Floats | None = None) -> Cells:
    """Return the vote for each member that some rater gave an item. `weight` has an entry for each judgement."""
    judgement, member = members.expand(ratings.code)
    votes = None if weight is None else weight[judgement]
    return count_cells(ratings.item[judgement], ratings.items, member, max(len(members.names), 1), votes)


def vote_on_members(ratings: Ratings, members: Members, weight: Floats) -> MemberVote:
    """Decide each member by itself: it wins with more than half of its item's weight, and ties with half."""
    votes = count_member_votes(ratings, members, weight)
    past_half = votes.weight / group_sums(ratings.item, weight, ratings.items)[votes.group] - 0.5
    confidence = np.ones(ratings.items)
    np.minimum.at(confidence, votes.group, 0.5 + np.abs(past_half))
    return MemberVote(votes, won=past_half >= TIE_MARGIN, tied=np.abs(past_half) < TIE_MARGIN, confidence=confidence)


@dataclass(frozen=True, eq=False)
class SetDistance:
    """One minus the Jaccard, MASI (Passonneau 2006, with exact thirds) or Dice similarity. Two empty sets agree."""

    members: Members
    similarity: int

    def between(self, first: Ints, second: Ints) -> Floats:
        return _distances(self.members.start, self.members.member, self.similarity, first, second)

    def total(self, cells: Cells, weight: Floats) -> Floats:
        edges = np.append(np.flatnonzero(np.diff(cells.group, prepend=-1)), len(weight))
        max_cells = max(_MIN_SAMPLED, MAX_EXACT**2 // max(len(weight), 1))
        return _totals(self.members.start, self.members.member, self.similarity, edges, cells.code, weight, max_cells)


@kernel
def _distance(start: Ints, member: Ints, similarity: int, first: int, second: int) -> float:
    """Return the distance between the answers with codes `first` and `second`."""
    if first == second:
        return 0.0
    # Merge the two sorted lists. Adding the comparisons saves branches that cannot be predicted.
    in_first = start[first]
    in_second = start[second]
    n_common = 0
    while in_first < start[first + 1] and in_second < start[second + 1]:
        first_member = member[in_first]
        second_member = member[in_second]
        n_common += first_member == second_member
        in_first += first_member <= second_member
        in_second += second_member <= first_member

    first_size = start[first + 1] - start[first]
    second_size = start[second + 1] - start[second]
    if similarity == DICE:
        return 1 - 2 * n_common / (first_size + second_size)
    if similarity == JACCARD:
        monotonicity = 1.0
    elif n_common == min(first_size, second_size):  # One set holds the other.
        monotonicity = 2 / 3
    else:
        monotonicity = 1 / 3
    return 1 - monotonicity * n_common / (first_size + second_size - n_common)


@kernel
def _distances(start: Ints, member: Ints, similarity: int, first: Ints, second: Ints) -> Floats:
    distances = np.empty(len(first))
    for row in range(len(first)):
        distances[row] = _distance(start, member, similarity, first[row], second[row])
    return distances


@kernel
def _totals(
    start: Ints, member: Ints, similarity: int, edges: Ints, code: Ints, weight: Floats, max_cells: int
) -> Floats:
    """Return each cell's weighted distance to its group, whose cells run from one of `edges` to the next.

    In a group of more than `max_cells`, that many cells, spaced evenly by weight, stand for all.
    """
    total = np.zeros(len(code))
    for group in range(len(edges) - 1):
        low = edges[group]
        high = edges[group + 1]
        step = weight[low:high].sum() / max_cells
        reached = 0.0
        for target in range(low, high):
            stands_for = weight[target]
            if high - low > max_cells:
                # With the weights laid end to end, a point is sampled in the middle of each step. The cell stands for
                # one step for each point that falls within it, and most cells get none.
                stands_for = step * (np.floor((reached + stands_for) / step + 0.5) - np.floor(reached / step + 0.5))
                reached += weight[target]
            if stands_for > 0:
                for cell in range(low, high):
                    total[cell] += stands_for * _distance(start, member, similarity, code[cell], code[target])
    return total
