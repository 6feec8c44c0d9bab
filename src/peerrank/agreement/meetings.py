"""The items that pairs of raters share, found in blocks so that memory stays bounded."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from peerrank.data.ratings import Ratings, sums
from peerrank.progress import report
from peerrank.stats.arrays import Ints
from peerrank.stats.compiled import kernel

# Pairs grow as the square of the pool, so past these limits only those that share the most items are compared.
MOST_PAIRS = 200_000
_MOST_MEETINGS = 30_000_000
_MOST_COUNTED = 300_000_000
_BLOCK = 100_000


@dataclass(frozen=True, eq=False)
class Meetings:
    """A row for each item that a pair shares: the pair, and each rater's judgement."""

    pair: Ints
    one: Ints
    other: Ints
    shared: Ints


def meetings_of(ratings: Ratings) -> tuple[Iterator[Meetings], int, bool]:
    """Blocks of whole pairs, the most items that any pair shares, and whether every pair is among the blocks."""
    load = ratings.pairable.rater_reviews
    busiest = np.argsort(-load, kind="stable")[: np.count_nonzero(load > 1)]
    complete = True
    while True:
        rows = np.flatnonzero(np.isin(ratings.rater, busiest, kind="table"))
        kept = ratings.where(rows)
        if kept.item_reviews @ kept.item_reviews <= 2 * _MOST_COUNTED:
            break
        busiest, complete = busiest[: len(busiest) * 3 // 4], False

    by_rater = np.argsort(kept.rater, kind="stable")
    index = (kept.rater, kept.start[kept.item + 1], by_rater, np.append(0, np.cumsum(kept.rater_reviews)))
    sizes = np.zeros(int(load.max()) + 2, dtype=np.int64)
    nothing = np.empty((2, 0), dtype=np.int64)
    _walk(*index, 0, ratings.raters, len(sizes), sizes, nothing)
    sizes[:2] = 0
    pairs_from, meetings_from = (np.cumsum(part[::-1])[::-1] for part in (sizes, sizes * np.arange(len(sizes))))
    most_shared = int(np.flatnonzero(sizes).max(initial=0))
    within_limits = (pairs_from <= MOST_PAIRS) & (meetings_from <= _MOST_MEETINGS)
    least = max(2, min(int(np.argmax(within_limits)), most_shared))
    later = sums(kept.rater, index[1] - np.arange(len(kept)) - 1, ratings.raters).astype(np.int64)

    def blocks() -> Iterator[Meetings]:
        edges = np.append(np.flatnonzero(np.diff(np.cumsum(later) // _BLOCK, prepend=-1)), ratings.raters)
        pairs = meetings = 0
        for low, high in zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True):
            report("Comparing pairs of raters", low, ratings.raters)
            found = np.empty((2, later[low:high].sum()), dtype=np.int64)
            one, other = rows[found[:, : _walk(*index, low, high, least, sizes, found)]]
            opens = np.diff(ratings.rater[one] * ratings.raters + ratings.rater[other], prepend=-1) != 0
            pair = np.cumsum(opens) - 1
            yield Meetings(pair, one, other, np.bincount(pair))
            pairs, meetings = pairs + int(opens.sum()), meetings + len(pair)
            if pairs > MOST_PAIRS or meetings > _MOST_MEETINGS:
                return

    return blocks(), most_shared, complete and bool(within_limits[2])


@kernel
def _walk(
    rater: Ints,
    item_end: Ints,
    by_rater: Ints,
    rater_start: Ints,
    low: int,
    high: int,
    least: int,
    sizes: Ints,
    found: Ints,
) -> int:
    """Pair raters `low` to `high` with later ones, and tally in `sizes` how many items each pair shares.

    Pairs that share at least `least` have their judgements written to `found`, pair by pair. Returns how many.
    """
    shared = np.zeros(len(rater_start), dtype=np.int64)
    place, partners = np.empty_like(shared), np.empty_like(shared)
    written = 0
    for first in range(low, high):
        own = by_rater[rater_start[first] : rater_start[first + 1]]
        met = 0
        for one in own:
            for other in range(one + 1, item_end[one]):
                partners[met] = rater[other]
                met += shared[rater[other]] == 0
                shared[rater[other]] += 1
        before = written
        for second in partners[:met]:
            sizes[shared[second]] += 1
            place[second] = written
            written += shared[second] if shared[second] >= least else 0
        for one in own[: len(own) * (written > before)]:
            for other in range(one + 1, item_end[one]):
                if shared[rater[other]] >= least:
                    found[0, place[rater[other]]], found[1, place[rater[other]]] = one, other
                    place[rater[other]] += 1
        for second in partners[:met]:
            shared[second] = 0
    return written
