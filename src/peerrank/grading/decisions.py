"""How sure a decision about an item is: its rank, its place in the top K, and its band between cutoffs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from peerrank.estimators.classic.fit import Bounds
from peerrank.grading.options import Cutoff
from peerrank.progress import report_progress
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.numeric import normal_half_width, ranks_within

_TOTAL_RANKS = 2_000_000
"""The budget of draws x items, which sets the number of draws between the two limits below."""
_MIN_DRAWS = 100
_MAX_DRAWS = 4000
_RANKS_IN_A_BATCH = 4000
"""Draws are ranked in batches of about this many draws x items."""


class RankDraws(NamedTuple):
    """The items' ranks in many simulated draws of their scores."""

    rank: NDArray[np.int32]
    """Shape (n_draws, n_items)."""
    twin: Ints
    """Shape (n_items,): a code shared by the items of one group that have the same score and standard error."""

    def interval(self, level: float) -> tuple[Ints, Ints]:
        """Return each item's best and worst rank within the central share `level` of the draws."""
        n_in_tail = int((1 - level) / 2 * len(self.rank))
        sorted_ranks = np.sort(self.rank, axis=0)
        best = self._average_over_twins(sorted_ranks[n_in_tail])
        worst = self._average_over_twins(sorted_ranks[-1 - n_in_tail])
        return np.round(best).astype(np.int64), np.round(worst).astype(np.int64)

    def probability_of_top(self, top: int) -> Floats:
        """Return the share of the draws in which each item ranks among the first `top`."""
        return self._average_over_twins((self.rank <= top).mean(axis=0))

    def _average_over_twins(self, values: NDArray[np.number]) -> Floats:
        """Give twins their average, since they differ only by the luck of the draw."""
        return (np.bincount(self.twin, values) / np.bincount(self.twin))[self.twin]


def draw_ranks(score: Floats, se: Floats, group: Ints, seed: int) -> RankDraws:
    """Draw normal scores many times, and rank each draw within each group, with higher scores first.

    Every item goes through the same evenly spaced quantiles, in an order of its own. Its own luck then adds no
    noise, and among many items the others' luck averages out, so a large class needs few draws.
    """
    n_items = len(score)
    n_draws = int(np.clip(_TOTAL_RANKS // n_items, _MIN_DRAWS, _MAX_DRAWS))
    quantiles = ndtri((np.arange(n_draws) + 0.5) / n_draws)
    # To save memory, each cell first says which quantile is drawn there, and is then overwritten with the rank.
    cells = np.repeat(np.arange(n_draws, dtype=np.int32)[:, None], n_items, axis=1)
    np.random.default_rng(seed).permuted(cells, axis=0, out=cells)

    batch_size = max(_RANKS_IN_A_BATCH // n_items, 1)
    # Each draw of a batch gets its own codes for the groups, so that one call ranks them all.
    batch_group = (np.arange(batch_size)[:, None] * (group.max() + 1) + group).ravel()
    for first_draw in range(0, n_draws, batch_size):
        report_progress("Measuring how sure the ranks are", first_draw, n_draws)
        batch = cells[first_draw : first_draw + batch_size]
        drawn_scores = score + se * quantiles[batch]
        batch[:] = ranks_within(drawn_scores.ravel(), batch_group[: batch.size]).reshape(batch.shape)

    _, twin = np.unique(np.column_stack((group, score, se)), axis=0, return_inverse=True)
    return RankDraws(cells, twin.ravel())


class _Threshold(NamedTuple):
    """A cutoff that has a score."""

    score: float
    name: str


def band_columns(
    score: Floats,
    se: Floats,
    bounds: Bounds,
    cutoffs: Sequence[Cutoff],
    *,
    sign: float,
    level: float,
    worst_score: float,
) -> dict[str, Any]:
    """Return `p_cutoff` for one cutoff. For named cutoffs or several, return each item's `band` and its `p_band`.

    `sign` is -1 where lower is better, and otherwise 1. `worst_score` is the worse end of the scale.
    """
    thresholds = [_Threshold(cutoff.score, cutoff.name) for cutoff in cutoffs if cutoff.score is not None]
    thresholds.sort(reverse=sign > 0)  # The best band comes first.
    p_reaching = [
        _probability_of_reaching(threshold.score, score, se, bounds, sign=sign, level=level, worst_score=worst_score)
        for threshold in thresholds
    ]
    # Row k is the probability of being in one of the best k bands, which must not fall as k grows.
    cumulative = np.maximum.accumulate([0 * score, *p_reaching, np.ones(len(score))])

    columns: dict[str, Any] = {}
    if len(thresholds) == 1:
        columns["p_cutoff"] = cumulative[1].round(4)
    if len(cutoffs) > 1 or cutoffs[0].name:
        is_missed = [sign * (score - threshold.score) < 0 for threshold in thresholds]
        band = np.count_nonzero(is_missed, axis=0)
        p_each_band = np.diff(cumulative, axis=0)
        columns["band"] = np.array(_name_bands(thresholds, cutoffs, sign), dtype=object)[band]
        columns["p_band"] = p_each_band[band, np.arange(len(score))].round(4)
    return columns


def _probability_of_reaching(
    cutoff: float, score: Floats, se: Floats, bounds: Bounds, *, sign: float, level: float, worst_score: float
) -> Floats:
    """Return the normal probability that each item's true score reaches the `cutoff`."""
    lead = sign * (score - cutoff)
    # The interval also holds the error that all items share, which moves no rank but can cross a cutoff.
    half_width_towards_cutoff = np.where(score > cutoff, score - bounds.low, bounds.high - score)
    sd = np.maximum(se, half_width_towards_cutoff / normal_half_width(level))
    # No item can fall short of a cutoff at the worst end of the scale, or beyond it.
    can_be_missed = sign * (cutoff - worst_score) > 0
    is_uncertain = (se > 0) & ((lead < 0) | can_be_missed)
    return np.where(is_uncertain, ndtr(lead / np.maximum(sd, 1e-300)), lead >= 0)


def _name_bands(thresholds: Sequence[_Threshold], cutoffs: Sequence[Cutoff], sign: float) -> list[str]:
    """Return the name of each band, from the best to that of the items that reach no cutoff."""
    direction = "more" if sign > 0 else "less"
    names = [threshold.name or f"{threshold.score:g} or {direction}" for threshold in thresholds]
    for cutoff in cutoffs:
        if cutoff.score is None:
            return [*names, cutoff.name]
    last = thresholds[-1]
    if last.name:
        return [*names, f"below {last.name}"]
    side = "below" if sign > 0 else "above"
    return [*names, f"{side} {last.score:g}"]
