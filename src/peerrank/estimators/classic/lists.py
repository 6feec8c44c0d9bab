"""Prepare rankings for the classic methods: merge repeated lists, and break lists into pairs.

The merged lists are sorted by a hash of their content, so that no result depends on the order of the file's rows.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from peerrank.errors import FitError
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.compiled import kernel

Codes = NDArray[np.uint32]
"""Indices that need half the memory traffic of int64, and for which Numba skips its check for negative values."""

MAX_PAIRS = 40_000_000
"""The most pairs that are held in memory. One list of about 8,900 items has this many."""


@dataclass(frozen=True)
class Lists:
    """Rankings, laid end to end: list j is `item[start[j]:start[j + 1]]`, best first. A pair is a list of two."""

    start: Ints
    """Shape (n_lists + 1,)."""
    item: Ints
    """Shape (n_places,)."""
    tier: Ints
    """Shape (n_places,): the place's tie group within its list, from 0."""
    rater: Ints
    """Shape (n_lists,)."""
    count: Floats
    """Shape (n_lists,): how often the list was given, or its weight."""
    item_task: Ints
    """Shape (n_items,): each item's task, in rising order. A list holds items of one task."""
    n_raters: int

    @property
    def n_items(self) -> int:
        return len(self.item_task)

    @property
    def lengths(self) -> Ints:
        return self.start[1:] - self.start[:-1]

    @property
    def tier_start(self) -> Ints:
        """Shape (n_places,): the first place of each place's tie group."""
        starts_tier = np.append(True, np.diff(self.tier) != 0)
        starts_tier[self.start[:-1]] = True
        return np.maximum.accumulate(np.where(starts_tier, np.arange(len(self.item)), 0))


class Pairs(NamedTuple):
    """Item `first` was placed above item `second`, or level with it where `tied`. Each array has shape (n_pairs,)."""

    first: Codes
    second: Codes
    source_list: Codes
    tied: Bools

    @classmethod
    def empty(cls, n_pairs: int) -> "Pairs":
        """Return arrays for a kernel to fill."""
        first, second, source_list = np.empty((3, n_pairs), dtype=np.uint32)
        return cls(first, second, source_list, np.empty(n_pairs, dtype=np.bool_))

    def without_ties(self) -> "Pairs":
        """Return the pairs that have a winner."""
        if not self.tied.any():
            return self
        keep = ~self.tied
        return Pairs(self.first[keep], self.second[keep], self.source_list[keep], self.tied[keep])


def merge_lists(lists: Lists, *, by_rater: bool) -> Lists:
    """Return each distinct list once, with its total count. Without `by_rater`, all lists count as rater 0's."""
    rater = lists.rater if by_rater else np.zeros(len(lists.rater), dtype=np.int64)
    n_raters = lists.n_raters if by_rater else 1
    item = _sort_tie_groups(lists)
    n_lists = len(rater)
    table = np.zeros(1 << (2 * n_lists).bit_length(), dtype=np.uint32)
    example = np.empty(n_lists, dtype=np.int64)
    total = np.empty(n_lists)
    hashes = np.empty(n_lists, dtype=np.uint64)
    n_distinct, n_places = _count_distinct(
        lists.start, item, lists.tier, rater, lists.count, table, example, total, hashes
    )

    order = np.argsort(hashes[:n_distinct])
    chosen = example[order]
    new_start = np.zeros(n_distinct + 1, dtype=np.int64)
    new_item = np.empty(n_places, dtype=np.int64)
    new_tier = np.empty(n_places, dtype=np.int64)
    _copy_lists(chosen, lists.start, item, lists.tier, new_start, new_item, new_tier)
    return Lists(new_start, new_item, new_tier, rater[chosen], total[order], lists.item_task, n_raters)


def _sort_tie_groups(lists: Lists) -> Ints:
    """Return the item of each place with every tie group in order of code, so that equal lists have one form."""
    starts_group = np.ones(len(lists.tier), dtype=np.bool_)
    starts_group[1:] = lists.tier[1:] != lists.tier[:-1]
    if starts_group.all():
        return lists.item
    starts_group[lists.start[:-1]] = True
    return np.sort(np.cumsum(starts_group) * lists.n_items + lists.item) % lists.n_items


def break_into_pairs(lists: Lists, *, adjacent: bool = False) -> Pairs:
    """Return the pairs of each list in turn, in the order (0, 1), (0, 2), ..., (1, 2), ...

    If `adjacent`, pairs that skip a tie group are left out.
    """
    max_tiers_apart = 1 if adjacent else len(lists.item)
    n_pairs = _write_pairs(lists.start, lists.item, lists.tier, max_tiers_apart, *Pairs.empty(0))
    if n_pairs > MAX_PAIRS:
        raise FitError(
            f"These lists hold {n_pairs:,} pairs of items, and this method takes up to {MAX_PAIRS:,}. "
            "The default method of `peerrank grade` has no such limit."
        )
    pairs = Pairs.empty(n_pairs)
    _write_pairs(lists.start, lists.item, lists.tier, max_tiers_apart, *pairs)
    return pairs


def pair_starts(lists: Lists) -> Ints:
    """Return where each list's pairs begin among all pairs, with shape (n_lists + 1,)."""
    return np.append(0, np.cumsum(lists.lengths * (lists.lengths - 1) // 2))


@kernel
def _count_distinct(
    start: Ints,
    item: Ints,
    tier: Ints,
    rater: Ints,
    count: Floats,
    table: Codes,
    example: Ints,
    total: Floats,
    hashes: NDArray[np.uint64],
) -> tuple[int, int]:
    """Count equal lists through a hash table, and return the number of distinct lists and of their places.

    For each distinct list, `example`, `total` and `hashes` get its first occurrence, its total count and its hash. A
    slot of `table` holds 1 + the number of a distinct list, or 0 if it is free.
    """
    multiplier = np.uint64(0x9E3779B97F4A7C15)
    slot_mask = len(table) - 1
    n_distinct = 0
    n_places = 0
    for current in range(len(rater)):
        begin = start[current]
        end = start[current + 1]
        list_hash = np.uint64(rater[current] + 1) * multiplier
        for place in range(begin, end):
            entry = np.uint64(item[place] + (tier[place] << 32))
            list_hash = (list_hash ^ (list_hash >> np.uint64(29)) ^ entry) * multiplier

        # Linear probing ends at an equal list, or at a free slot.
        slot = np.int64(list_hash >> np.uint64(32)) & slot_mask
        while table[slot]:
            distinct = np.int64(table[slot]) - 1
            earlier = example[distinct]
            is_equal = hashes[distinct] == list_hash and rater[earlier] == rater[current]
            is_equal = is_equal and start[earlier + 1] - start[earlier] == end - begin
            shift = start[earlier] - begin
            for place in range(begin, end):
                is_equal = is_equal and item[place] == item[place + shift] and tier[place] == tier[place + shift]
            if is_equal:
                total[distinct] += count[current]
                break
            slot = (slot + 1) & slot_mask
        if not table[slot]:
            example[n_distinct] = current
            total[n_distinct] = count[current]
            hashes[n_distinct] = list_hash
            n_distinct += 1
            n_places += end - begin
            table[slot] = n_distinct
    return n_distinct, n_places


@kernel
def _copy_lists(
    chosen: Ints, start: Ints, item: Ints, tier: Ints, new_start: Ints, new_item: Ints, new_tier: Ints
) -> None:
    """Copy the `chosen` lists, in that order, into the three new arrays."""
    new_place = 0
    for number in range(len(chosen)):
        for place in range(start[chosen[number]], start[chosen[number] + 1]):
            new_item[new_place] = item[place]
            new_tier[new_place] = tier[place]
            new_place += 1
        new_start[number + 1] = new_place


@kernel
def _write_pairs(
    start: Ints,
    item: Ints,
    tier: Ints,
    max_tiers_apart: int,
    first: Codes,
    second: Codes,
    source_list: Codes,
    tied: Bools,
) -> int:
    """Return the number of pairs, and write them into the last four arrays unless those are empty."""
    n_pairs = 0
    for current in range(len(start) - 1):
        partners_end = start[current] + 1
        for upper in range(start[current], start[current + 1]):
            while partners_end < start[current + 1] and tier[partners_end] - tier[upper] <= max_tiers_apart:
                partners_end += 1
            if len(first):
                for lower in range(upper + 1, partners_end):
                    pair = n_pairs + lower - upper - 1
                    first[pair] = item[upper]
                    second[pair] = item[lower]
                    source_list[pair] = current
                    tied[pair] = tier[upper] == tier[lower]
            n_pairs += partners_end - upper - 1
    return n_pairs
