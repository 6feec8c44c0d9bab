"""How sure a decision about an item is: its rank, its place in the top K, and its band between cutoffs."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from peerrank.progress import report
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.numeric import ranks_within

_CELLS = 10_000_000
_MIN_DRAWS, _MAX_DRAWS = 200, 4000


class RankDraws(NamedTuple):
    """`rank[draw, item]`. Items that share `twin` have the same score and spread in the same group."""

    rank: NDArray[np.int32]
    twin: Ints

    def interval(self, level: float) -> tuple[Ints, Ints]:
        outside = int((1 - level) / 2 * len(self.rank))
        ordered = np.sort(self.rank, axis=0)
        low, high = ordered[outside], ordered[-1 - outside]
        return np.round(self._shared(low)).astype(np.int64), np.round(self._shared(high)).astype(np.int64)

    def chance_of_top(self, top: int) -> Floats:
        return self._shared((self.rank <= top).mean(axis=0))

    def _shared(self, values: NDArray[np.number]) -> Floats:
        """Twins differ only by the luck of the draw, so they get their average."""
        return (np.bincount(self.twin, values) / np.bincount(self.twin))[self.twin]


def rank_draws(score: Floats, se: Floats, group: Ints, seed: int) -> RankDraws:
    """Ranks within each group, higher scores first.

    Every item goes through the same evenly spaced quantiles, in an order of its own. Its own luck then adds no
    noise, and among many items the others' luck averages out, so a large class needs few draws.
    """
    from scipy.special import ndtri

    draws = int(np.clip(_CELLS // len(score), _MIN_DRAWS, _MAX_DRAWS))
    quantiles = ndtri((np.arange(draws) + 0.5) / draws)
    table = np.repeat(np.arange(draws, dtype=np.int32)[:, None], len(score), axis=1)
    np.random.default_rng(seed).permuted(table, axis=0, out=table)
    for number, row in enumerate(table):
        if number % 20 == 0:
            report("Measuring how sure the ranks are", number, draws)
        row[:] = ranks_within(score + se * quantiles[row], group)
    twin = np.unique(np.column_stack((group, score, se)), axis=0, return_inverse=True)[1].ravel()
    return RankDraws(table, twin)
