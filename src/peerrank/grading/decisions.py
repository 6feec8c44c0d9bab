"""How sure it is that an item reaches a cutoff, or lies in its band between cutoffs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from peerrank.estimators.classic.fit import Bounds
from peerrank.grading.options import Cutoff
from peerrank.stats.arrays import Floats
from peerrank.stats.numeric import normal_half_width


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


def probability_of_crossing(items: pd.DataFrame) -> pd.Series:
    """Return the probability that each item is on the wrong side of a cutoff or, without any, of the top K's line."""
    if "p_cutoff" in items:
        return _smaller_side(items["p_cutoff"])
    if "p_band" in items:
        return 1 - items["p_band"]
    if "p_top" in items:
        return _smaller_side(items["p_top"])
    return pd.Series(0.0, items.index)


def _smaller_side(p_above: pd.Series) -> pd.Series:
    """Return the probability of the less likely side of a line."""
    p_below = 1 - p_above
    return np.minimum(p_below, 1 - p_below)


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
