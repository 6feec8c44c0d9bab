"""Rankings made ready to fit: repeated lists merged, in an order that owes nothing to the file's, and their pairs."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from peerrank.data.questions import Rankings
from peerrank.errors import FitError
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.compiled import kernel

Codes = NDArray[np.uint32]
"""Half the memory traffic of int64, and Numba skips its check for negative indices."""

MAX_PAIRS = 40_000_000


@dataclass(frozen=True)
class Lists:
    """As in Rankings, with how often each list was given."""

    start: Ints
    item: Ints
    tier: Ints
    rater: Ints
    count: Floats

    @property
    def lengths(self) -> Ints:
        return np.diff(self.start)


class Pairs(NamedTuple):
    """`first` was placed above `second`, or level with it where `tied`, in the list `owner`."""

    first: Codes
    second: Codes
    owner: Codes
    tied: Bools

    def where(self, keep: Bools) -> "Pairs":
        return self if keep.all() else Pairs(self.first[keep], self.second[keep], self.owner[keep], self.tied[keep])


def merged_lists(rankings: Rankings, *, by_rater: bool) -> Lists:
    """Each distinct list once. Without `by_rater`, all lists count as rater 0's."""
    rater = rankings.rater if by_rater else np.zeros(len(rankings), dtype=np.int64)
    item = rankings.item.copy()
    # Pairs among few items can take only so many forms, and a table that small stays in the processor's cache.
    forms = 2 * (int(rater.max()) + 1) * len(rankings.items) ** 2 if rankings.lengths.max() <= 2 else len(rankings)
    most = min(forms, len(rankings))
    slots = np.zeros(1 << (2 * most).bit_length(), dtype=np.uint32)
    example, count, digest = np.empty(most, dtype=np.int64), np.empty(most), np.empty(most, dtype=np.uint64)
    distinct, places = _find_distinct(rankings.start, item, rankings.tier, rater, slots, example, count, digest)
    order = np.argsort(digest[:distinct])
    chosen = example[order]
    start, (items, tiers) = np.zeros(distinct + 1, dtype=np.int64), np.empty((2, places), dtype=np.int64)
    _copy_lists(chosen, rankings.start, item, rankings.tier, start, items, tiers)
    return Lists(start, items, tiers, rater[chosen], count[order])


def pairs_of(lists: Lists, *, adjacent: bool = False) -> Pairs:
    """The pairs of each list in turn: (0, 1), (0, 2), ..., (1, 2), ... If `adjacent`, none skips a tie group."""
    reach = 1 if adjacent else len(lists.item)
    total = _walk_pairs(lists.start, lists.item, lists.tier, reach, *_room_for(0))
    if total > MAX_PAIRS:
        raise FitError(
            f"These lists hold {total:,} pairs of items, and this method takes up to {MAX_PAIRS:,}. "
            "The default method of `peerrank grade` has no such limit."
        )
    pairs = _room_for(total)
    _walk_pairs(lists.start, lists.item, lists.tier, reach, *pairs)
    return pairs


def pair_starts(lists: Lists) -> Ints:
    """Where each list's pairs begin among all pairs."""
    return np.append(0, np.cumsum(lists.lengths * (lists.lengths - 1) // 2))


def _room_for(total: int) -> Pairs:
    first, second, owner = np.empty((3, total), dtype=np.uint32)
    return Pairs(first, second, owner, np.empty(total, dtype=np.bool_))


@kernel
def _find_distinct(
    start: Ints,
    item: Ints,
    tier: Ints,
    rater: Ints,
    slots: Codes,
    example: Ints,
    count: Floats,
    digest: NDArray[np.uint64],
) -> tuple[int, int]:
    """Sort each tie group in place, then count equal lists through an open-addressed hash table."""
    mix = np.uint64(0x9E3779B97F4A7C15)
    distinct = places = 0
    for this in range(len(rater)):
        begin, end = start[this], start[this + 1]
        for place in range(begin + 1, end):
            at = place
            while at > begin and tier[at] == tier[at - 1] and item[at] < item[at - 1]:
                item[at], item[at - 1] = item[at - 1], item[at]
                at -= 1
        code = np.uint64(rater[this] + 1) * mix
        for place in range(begin, end):
            code = (code ^ (code >> np.uint64(29)) ^ np.uint64(item[place] + (tier[place] << 32))) * mix
        slot = np.int64(code >> np.uint64(32)) & (len(slots) - 1)
        while slots[slot]:
            known = np.int64(slots[slot]) - 1
            other = example[known]
            same = digest[known] == code and rater[other] == rater[this]
            same = same and start[other + 1] - start[other] == end - begin
            shift = start[other] - begin
            for place in range(begin, end):
                same = same and item[place] == item[place + shift] and tier[place] == tier[place + shift]
            if same:
                count[known] += 1.0
                break
            slot = (slot + 1) & (len(slots) - 1)
        if not slots[slot]:
            example[distinct], count[distinct], digest[distinct] = this, 1.0, code
            distinct, places = distinct + 1, places + end - begin
            slots[slot] = distinct
    return distinct, places


@kernel
def _copy_lists(chosen: Ints, start: Ints, item: Ints, tier: Ints, new_start: Ints, items: Ints, tiers: Ints) -> None:
    at = 0
    for number in range(len(chosen)):
        for place in range(start[chosen[number]], start[chosen[number] + 1]):
            items[at], tiers[at] = item[place], tier[place]
            at += 1
        new_start[number + 1] = at


@kernel
def _walk_pairs(
    start: Ints, item: Ints, tier: Ints, reach: int, first: Codes, second: Codes, owner: Codes, tied: Bools
) -> int:
    """Fill the arrays, or only count the pairs if they are empty."""
    pair = 0
    for this in range(len(start) - 1):
        end = start[this] + 1
        for upper in range(start[this], start[this + 1]):
            while end < start[this + 1] and tier[end] - tier[upper] <= reach:
                end += 1
            if len(first):
                for lower in range(upper + 1, end):
                    at = pair + lower - upper - 1
                    first[at], second[at], owner[at] = item[upper], item[lower], this
                    tied[at] = tier[upper] == tier[lower]
            pair += end - upper - 1
    return pair
