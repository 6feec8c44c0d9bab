"""Finding the items that each pair of raters share.

Pairs grow as the square of the pool. They are therefore found in blocks, so that memory stays bounded, and past the
limits below only the pairs who share the most items are kept. A meeting is two judgements of one item.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from peerrank.data.ratings import Ratings, group_sums
from peerrank.progress import report_progress
from peerrank.stats.arrays import Ints
from peerrank.stats.compiled import kernel

MAX_PAIRS = 200_000
"""The most pairs of raters that are compared."""
_MAX_MEETINGS = 30_000_000
"""The most meetings that are compared."""
_MAX_COUNTED = 300_000_000
"""The most meetings that are counted in order to choose the pairs. Past it, the least busy raters are left out."""
_BLOCK_MEETINGS = 100_000
"""A block holds about this many meetings."""


@dataclass(frozen=True, eq=False)
class OverlapBlock:
    """The meetings of some whole pairs of raters, sorted by pair."""

    pair: Ints
    """Shape (n_meetings,): the pair, counted from 0 within the block."""
    first_row: Ints
    second_row: Ints
    """Shape (n_meetings,): the rows of the two judgements in the ratings."""
    n_shared: Ints
    """Shape (n_pairs,): the items that each pair shares."""


class Overlaps(NamedTuple):
    """The pairs of raters who share at least two items."""

    blocks: Iterator[OverlapBlock]
    most_shared: int
    """The most items that any pair shares."""
    complete: bool
    """Whether every such pair is among the blocks."""


class _Index(NamedTuple):
    """The ratings as `_walk_pairs` reads them. The fields are its first arguments."""

    rater: Ints
    item_end: Ints
    """For each row, the end of its item's rows."""
    rows_by_rater: Ints
    rater_start: Ints
    """Rater r's rows are `rows_by_rater[rater_start[r]:rater_start[r + 1]]`."""


def find_overlaps(ratings: Ratings) -> Overlaps:
    """Count what each pair of raters shares, choose the pairs that fit the limits, and return their meetings.

    A pair's size is the number of items that it shares.
    """
    rows, kept, all_raters_kept = _keep_busiest_raters(ratings)
    index = _Index(
        rater=kept.rater,
        item_end=kept.start[kept.item + 1],
        rows_by_rater=np.argsort(kept.rater, kind="stable"),
        rater_start=np.append(0, np.cumsum(kept.rater_reviews)),
    )

    # The first walk only counts: it asks for more shared items than any pair has, so it writes no meeting.
    pairs_by_size = np.zeros(int(ratings.pairable.rater_reviews.max()) + 2, dtype=np.int64)
    _walk_pairs(*index, 0, ratings.raters, len(pairs_by_size), pairs_by_size, np.empty((2, 0), dtype=np.int64))
    pairs_by_size[:2] = 0
    most_shared = int(np.flatnonzero(pairs_by_size).max(initial=0))

    # Entry s of these is about the pairs that share s items or more.
    n_pairs = np.cumsum(pairs_by_size[::-1])[::-1]
    n_meetings = np.cumsum((pairs_by_size * np.arange(len(pairs_by_size)))[::-1])[::-1]
    within_limits = (n_pairs <= MAX_PAIRS) & (n_meetings <= _MAX_MEETINGS)
    min_shared = max(2, min(int(np.argmax(within_limits)), most_shared))

    blocks = _iterate_blocks(ratings, rows, index, min_shared, pairs_by_size)
    return Overlaps(blocks, most_shared, all_raters_kept and bool(within_limits[2]))


def _keep_busiest_raters(ratings: Ratings) -> tuple[Ints, Ratings, bool]:
    """Drop the least busy raters until the meetings of the rest are within `_MAX_COUNTED`.

    Return the rows that are kept, their ratings, and whether every rater with two shared items is among them.
    """
    load = ratings.pairable.rater_reviews
    busiest = np.argsort(-load, kind="stable")[: np.count_nonzero(load > 1)]
    all_kept = True
    while True:
        rows = np.flatnonzero(np.isin(ratings.rater, busiest, kind="table"))
        kept = ratings.where(rows)
        if kept.item_reviews @ kept.item_reviews <= 2 * _MAX_COUNTED:
            return rows, kept, all_kept
        busiest = busiest[: len(busiest) * 3 // 4]
        all_kept = False


def _iterate_blocks(
    ratings: Ratings, rows: Ints, index: _Index, min_shared: int, pairs_by_size: Ints
) -> Iterator[OverlapBlock]:
    """Yield the meetings of a run of raters at a time. `rows` gives the place in `ratings` of each row of `index`."""
    later_on_item = index.item_end - np.arange(len(rows)) - 1
    rater_meetings = group_sums(index.rater, later_on_item, ratings.raters).astype(np.int64)
    rater_block = np.cumsum(rater_meetings) // _BLOCK_MEETINGS
    edges = np.append(np.flatnonzero(np.diff(rater_block, prepend=-1)), ratings.raters)
    n_pairs = 0
    n_meetings = 0
    for low, high in zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True):
        report_progress("Comparing pairs of raters", low, ratings.raters)
        meetings = np.empty((2, rater_meetings[low:high].sum()), dtype=np.int64)
        n_written = _walk_pairs(*index, low, high, min_shared, pairs_by_size, meetings)
        first_row, second_row = rows[meetings[:, :n_written]]
        starts_pair = np.diff(ratings.rater[first_row] * ratings.raters + ratings.rater[second_row], prepend=-1) != 0
        pair = np.cumsum(starts_pair) - 1
        yield OverlapBlock(pair, first_row, second_row, np.bincount(pair))
        n_pairs += int(starts_pair.sum())
        n_meetings += len(pair)
        if n_pairs > MAX_PAIRS or n_meetings > _MAX_MEETINGS:
            return


@kernel
def _walk_pairs(
    rater: Ints,
    item_end: Ints,
    rows_by_rater: Ints,
    rater_start: Ints,
    low: int,
    high: int,
    min_shared: int,
    pairs_by_size: Ints,
    meetings: Ints,
) -> int:
    """Pair the raters from `low` up to `high` with later raters, and return how many meetings were written.

    `pairs_by_size[s]` is raised for each pair that shares s items. Pairs that share at least `min_shared` have the rows
    of their judgements written to `meetings`, of shape (2, enough), pair by pair.
    """
    n_shared = np.zeros(len(rater_start), dtype=np.int64)
    next_slot = np.empty_like(n_shared)
    partners = np.empty_like(n_shared)
    n_written = 0
    for first in range(low, high):
        rows = rows_by_rater[rater_start[first] : rater_start[first + 1]]

        # Count the items shared with each partner, and list each partner once. The partner is always written at the end
        # of the list, but the list grows only at the first meeting. That saves a branch in the hottest loop.
        n_partners = 0
        for row in rows:
            for later_row in range(row + 1, item_end[row]):
                partner = rater[later_row]
                partners[n_partners] = partner
                n_partners += n_shared[partner] == 0
                n_shared[partner] += 1

        # Reserve a run of slots for each partner who shares enough.
        written_before = n_written
        for partner in partners[:n_partners]:
            pairs_by_size[n_shared[partner]] += 1
            next_slot[partner] = n_written
            if n_shared[partner] >= min_shared:
                n_written += n_shared[partner]

        if n_written > written_before:
            for row in rows:
                for later_row in range(row + 1, item_end[row]):
                    partner = rater[later_row]
                    if n_shared[partner] >= min_shared:
                        meetings[0, next_slot[partner]] = row
                        meetings[1, next_slot[partner]] = later_row
                        next_slot[partner] += 1

        for partner in partners[:n_partners]:
            n_shared[partner] = 0
    return n_written
