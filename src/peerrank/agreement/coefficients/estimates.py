"""One interval for every coefficient of the form 1 - observed / expected disagreement.

It is a score interval: like Wilson's for a proportion, it lets the variance change along the way to each limit, by
the skewness of the items' influences. Half a pseudo-item of disagreement and half of agreement join the variance
(never the estimate), so that the interval keeps a width when the sample happens to hold none of one kind.
"""

from dataclasses import dataclass
from math import nan

import numpy as np

from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.numeric import z_of

_PSEUDO_ITEMS = 0.5


@dataclass(frozen=True)
class Estimate:
    """A coefficient. Where the value or its interval is NaN, the note says why."""

    value: float = nan
    low: float = nan
    high: float = nan
    note: str = ""
    cautious_low: float = nan
    cautious_high: float = nan
    """A wider interval, where `low` and `high` are the conventional one and that can fall short."""
    se: float = nan


@dataclass(frozen=True)
class Estimates:
    """A coefficient for each group: each rater, label or pair of raters."""

    value: Floats
    low: Floats
    high: Floats
    se: Floats
    """The plain standard error, with items taken as sampled."""

    def only(self) -> Estimate:
        value, low, high = float(self.value[0]), float(self.low[0]), float(self.high[0])
        note = "no interval: it rests on one item" if value == value and low != low else ""
        return Estimate(value, low, high, note, se=float(self.se[0]))


def agreement_estimates(
    observed: Floats,
    expected: Floats,
    interval: float | None,
    *,
    group: Ints | None = None,
    groups: int = 1,
    count: Floats | None = None,
    slip: Floats | float = 1.0,
    rare: Floats | float = 1.0,
    floor: float = -1.0,
) -> Estimates:
    """1 - sum(observed) / sum(expected) in each group, from one row an item (or `count` items alike).

    Where chance is estimated from the same items, `expected` is an item's linearised share of it: for kappa,
    chance(first answer) + chance(second answer) - overall chance. `slip` is `observed` for an item with a typical
    disagreement, and `rare` is `expected` for an item on which all give the rarest answer.
    """

    def total(values: Floats) -> Floats:
        weighted = values if count is None else values * count
        return np.array([weighted.sum()]) if group is None else np.bincount(group, weighted, groups).astype(float)

    def by_row(values: Floats) -> Floats:
        return values if group is None else values[group]

    with np.errstate(divide="ignore", invalid="ignore"):
        apart, chance = total(observed), total(expected)
        chance[chance <= 1e-12 * total(np.abs(expected))] = nan
        ratio = apart / chance
        if interval is None:
            return Estimates(1 - ratio, *np.full((3, groups), nan))

        items = total(np.ones(len(observed)))
        influence = (by_row(ratio) * expected - observed) / by_row(chance)
        square = influence * influence
        variance = total(square) * items / np.where(items > 1, items - 1, nan)
        down = ratio / items - (apart + slip) / (total((observed > 0).astype(np.float64)) + 1) / chance
        up = ratio * rare / chance
        second = variance + _PSEUDO_ITEMS * (down**2 + up**2)
        third = total(square * influence) + _PSEUDO_ITEMS * (down**3 + up**3)
        # With few items the variance is itself uncertain (Student's t, to first order), and the skewness more so.
        student = (1 + (z_of(interval) ** 2 + 1) / (4 * (items - 1))) ** 2
        slope = third / second * items / (items + z_of(interval) ** 2)
        below, above = score_margins(second + variance * (student - 1), slope, interval)
    value = 1 - ratio
    low = np.maximum(value - below, np.minimum(value, floor))
    return Estimates(value, low, np.minimum(value + above, 1.0), np.sqrt(variance))


def score_margins(variance: Floats, slope: Floats, interval: float) -> tuple[Floats, Floats]:
    """How far the limits lie below and above an estimate whose variance grows by `slope` for each unit upwards."""
    square = z_of(interval) ** 2
    shift = square * slope / 2
    reach = np.sqrt(shift * shift + square * variance)
    return reach - shift, reach + shift


def wilson_limits(share: Floats, trials: Floats, interval: float) -> tuple[Floats, Floats]:
    """Wilson's interval for many proportions at once. `trials` may be fractional."""
    damped = trials + z_of(interval) ** 2
    below, above = score_margins(share * (1 - share) / damped, (1 - 2 * share) / damped, interval)
    return np.clip(share - below, 0.0, share), np.clip(share + above, share, 1.0)
