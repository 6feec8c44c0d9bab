"""The value and the interval of any coefficient of the form 1 - observed / expected disagreement.

The interval is a score interval. Like Wilson's for a proportion, it lets the variance change on the way to each limit,
here by the skewness of the items' influences. An item's influence is how far it moves the coefficient, to first order.

A sample may happen to hold no disagreement, or no agreement on a rare answer, and its variance is then too small. Two
imagined items, the pseudo-items, therefore count towards the variance but never towards the value. On one the raters
disagree, and on the other they agree on the rarest answer.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from functools import lru_cache
from math import isnan, nan

import numpy as np

from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.numeric import normal_half_width
from peerrank.wording import counted

NO_INTERVAL = "no interval: it rests on one item"
_PSEUDO_ITEMS = 0.5
"""The weight, in items, of each of the two pseudo-items."""


@dataclass(frozen=True)
class Estimate:
    """A coefficient with its interval. `float(estimate)` gives the value.

    Attributes
    ----------
    value : float
        The coefficient. It is NaN if the data leave it undefined.
    low, high : float
        The limits of its interval. They are NaN, without a note, if no interval was asked for.
    note : str
        Why the value or a limit is NaN, or what else is needed to read them. It is usually empty.
    se : float
        The standard error. The interval allows for skewness, and so is not the value plus or minus a multiple of it.
    cautious_low, cautious_high : float
        For an ICC, a wider interval that does not assume normal scores. They are NaN for other coefficients.

    Examples
    --------
    >>> from peerrank.coefficients import cohen_kappa
    >>> float(cohen_kappa(["yes", "no", "no", "yes"], ["yes", "no", "yes", "yes"]))
    0.5
    >>> cohen_kappa(["yes", "yes"], ["yes", "yes"])
    Estimate(value=nan, low=nan, high=nan, note='undefined: each pair of raters used one category')
    """

    value: float = nan
    low: float = nan
    high: float = nan
    note: str = ""
    _: KW_ONLY
    se: float = field(default=nan, repr=False)
    cautious_low: float = field(default=nan, repr=False)
    cautious_high: float = field(default=nan, repr=False)
    _n_items: int | None = field(default=None, repr=False, compare=False)
    """The number of items that it rests on, or None for all those that were rated twice."""

    def __float__(self) -> float:
        return self.value


@dataclass(frozen=True)
class Estimates:
    """A coefficient for each group, which is a rater, a label or a pair of raters.

    Arrays have shape (n_groups,), or () if the items were not grouped.
    """

    value: Floats
    low: Floats
    high: Floats
    se: Floats
    """The plain standard error, with items taken as sampled."""

    def single(self, interval: float | None) -> Estimate:
        """Return the estimate of the only group. `interval` is the coverage that was asked for, if any."""
        value = self.value.item()
        low = self.low.item()
        note = NO_INTERVAL if interval is not None and isnan(low) and not isnan(value) else ""
        return Estimate(value, low, self.high.item(), note, se=self.se.item())


def estimate_or_explain(
    compute: Callable[[], Estimate],
    *,
    n_items: int,
    n_raters: int,
    n_rated_twice: int,
    corrects_for_chance: bool = True,
) -> Estimate:
    """Compute a coefficient, or return an estimate of NaN whose note says why it is undefined."""
    if n_rated_twice == 0:
        cause = "there is only one rater, so " if n_raters == 1 else ""
        return Estimate(note=f"undefined: {cause}0 of {counted(n_items, 'item')} were rated twice")
    if n_rated_twice == 1 and corrects_for_chance:
        return Estimate(note="undefined: only 1 item was rated twice, which shows nothing of chance")
    estimate = compute()
    if isnan(estimate.value) and not estimate.note.startswith(("undefined", "withheld")):
        return Estimate(note="undefined: only one category was used")
    return estimate


def estimate_agreement(
    observed: Floats,
    expected: Floats,
    interval: float | None,
    *,
    group: Ints | None = None,
    n_groups: int = 1,
    count: Floats | None = None,
    typical_miss: Floats | float = 1.0,
    rarest_expected: Floats | float = 1.0,
    floor: float = -1.0,
) -> Estimates:
    """Estimate 1 - sum(observed) / sum(expected) in each group, from arrays with a row for each item.

    Parameters
    ----------
    observed, expected : shape (n_rows,)
        The item's disagreement, and what chance would give. Where chance is estimated from the same items, `expected`
        is the item's linearised share of it: for kappa, chance(first answer) + chance(second answer) - overall chance.
        Those shares add up to the plain total, and their spread brings the error of that estimate into the interval.
    interval
        The coverage, such as 0.95, or None for values alone.
    group, count : shape (n_rows,)
        The group of each row, and how many alike items the row stands for.
    typical_miss
        `observed` for an item with a typical disagreement. It sizes the pseudo-item of disagreement.
    rarest_expected
        `expected` for an item on which all raters give the rarest answer. It sizes the pseudo-item of agreement.
    floor
        The lower limit goes no further than this, unless the value does.
    """

    def total(values: Floats) -> Floats:
        weighted = values if count is None else values * count
        if group is None:
            return np.add.reduce(weighted)  # Arithmetic on a scalar is many times quicker than on an array of one.
        return np.bincount(group, weighted, n_groups).astype(float)

    def by_row(values: Floats) -> Floats:
        return values if group is None else values[group]

    with np.errstate(divide="ignore", invalid="ignore"):
        total_observed = total(observed)
        total_expected = total(expected)
        # The coefficient is undefined where chance gives no disagreement, to within rounding error.
        total_expected = _nan_unless(total_expected > 1e-12 * total(np.abs(expected)), total_expected)
        ratio = total_observed / total_expected
        if interval is None:
            unknown = ratio * nan
            return Estimates(1 - ratio, unknown, unknown, unknown)

        n_items = total(np.ones(len(observed)))
        influence = (by_row(ratio) * expected - observed) / by_row(total_expected)
        squared_influence = influence * influence
        variance = total(squared_influence) * n_items / _nan_unless(n_items > 1, n_items - 1)

        # These are the influences of the two pseudo-items. The first has an average `expected`, and the mean `observed`
        # of the items that disagree, with one typical miss added to them. The second has an `observed` of 0.
        n_disagreeing = total((observed > 0).astype(np.float64))
        of_disagreement = ratio / n_items - (total_observed + typical_miss) / (n_disagreeing + 1) / total_expected
        of_agreement = ratio * rarest_expected / total_expected
        second_moment = variance + _PSEUDO_ITEMS * (of_disagreement**2 + of_agreement**2)
        third_moment = total(squared_influence * influence) + _PSEUDO_ITEMS * (of_disagreement**3 + of_agreement**3)

        # With few items the variance is itself uncertain (Student's t, to first order), and the skewness more so.
        z_squared = _z_squared(interval)
        student_factor = (1 + (z_squared + 1) / (4 * (n_items - 1))) ** 2
        slope = third_moment / second_moment * n_items / (n_items + z_squared)
        below, above = score_margins(second_moment + variance * (student_factor - 1), slope, interval)
    value = 1 - ratio
    low = np.maximum(value - below, np.minimum(value, floor))
    return Estimates(value, low, np.minimum(value + above, 1.0), np.sqrt(variance))


def score_margins(variance: Floats, slope: Floats, interval: float) -> tuple[Floats, Floats]:
    """Return how far the limits lie below and above an estimate whose variance grows by `slope` for each unit up.

    The limits are the estimate plus each of the two roots d of d² = z² (variance + slope d).
    """
    z_squared = _z_squared(interval)
    shift = z_squared * slope / 2
    half_width = np.sqrt(shift * shift + z_squared * variance)
    return half_width - shift, half_width + shift


def wilson_limits(share: Floats, trials: Floats, interval: float) -> tuple[Floats, Floats]:
    """Return the lower and upper limits of Wilson's interval for many proportions. `trials` may be fractional."""
    padded_trials = trials + _z_squared(interval)
    below, above = score_margins(share * (1 - share) / padded_trials, (1 - 2 * share) / padded_trials, interval)
    return np.clip(share - below, 0.0, share), np.clip(share + above, share, 1.0)


@lru_cache
def _z_squared(interval: float) -> float:
    return normal_half_width(interval) ** 2


def _nan_unless(keep: Bools, values: Floats) -> Floats:
    """Return the values, with NaN wherever `keep` is false. A scalar stays a scalar."""
    if isinstance(keep, np.ndarray):
        return np.where(keep, values, nan)
    return values if keep else values * nan
