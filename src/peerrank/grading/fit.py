"""What every grading method takes and returns, in the codes of its question, and moving that to another scale."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from peerrank.grading.weighted_mean import WeightedMean
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.numeric import mean_by, z_of

Caveats = dict[str, dict[str, Any]]
"""What the user should be warned of: the facts of each, by its code. `report.notices` words them."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    iterations: int | None = None
    """One fit of the scores, then this many less one rounds of reliabilities and scores. None runs to convergence."""
    level: float | None = None
    """Of the intervals; None for none."""
    prior_weights: Floats | None = None
    """By rater: the prior mean of the reliability, NaN for the usual 1."""
    anchors: Floats | None = None
    """By item: the staff grade, NaN for none. For rankings, higher is better."""
    confidence: Floats | None = None
    """By score: what its rater said, NaN for nothing."""
    advantage: Floats | None = None
    """By pair: the log odds that its left item gains by standing there."""
    model_ties: bool = False
    adjacent_pairs: bool = False
    borda: bool = False
    kemen: bool = False
    exact: bool = False
    time_limit: float = 60.0
    max_iter: int | None = None
    tol: float | None = None
    """These two stop the method's solver. None leaves its own."""

    @property
    def stopping(self) -> dict[str, Any]:
        return {name: value for name in ("max_iter", "tol") if (value := getattr(self, name)) is not None}

    @property
    def fits_reliability(self) -> bool:
        return self.iterations != 1

    @property
    def tells_raters_apart(self) -> bool:
        return self.fits_reliability or self.prior_weights is not None


class Bounds(NamedTuple):
    low: Floats
    high: Floats


class Camps(NamedTuple):
    """Raters who divide by taste."""

    camp: Ints
    """By rater: 1 for the larger camp, or 2."""
    score: Floats
    """By camp and item, from that camp's judgements alone; NaN where it gave none."""
    correlation: float
    """Between the two rows of `score`, within tasks."""
    leader: int | None = None
    """The camp that the fit's own scores follow, if either."""
    staff_side: int | None = None
    """The camp that the staff grades agree with, if they tell."""


@dataclass(frozen=True, kw_only=True)
class Fit:
    score: Floats
    """By item. From scores it is on their scale and in their direction; from rankings, higher is better."""
    se: Floats | None = None
    """Each score's standard error, from which rank intervals follow. None without intervals."""
    bounds: Bounds | None = None
    """Each score's interval, where the method knows better than the score plus or minus a multiple of `se`."""
    staff_bounds: Bounds | None = None
    """Where a teacher's own grade would probably fall. Only the default model for scores gives it."""
    terms: WeightedMean | None = None
    """The sum behind each score, before any curve. Only the default model for scores gives it."""

    reliability: Floats | None = None
    """By rater, higher for better ones. None where it was not estimated."""
    reliability_bounds: Bounds | None = None
    measure: str = ""
    """What `reliability` is: slope, precision."""
    weight: Floats | None = None
    """Reliability as a vote: 0 for a rater who adds nothing, 1 for a typical one."""
    bias: Floats | None = None
    """What each rater adds to a score, on its scale."""
    bias_se: Floats | None = None
    p_careless: Floats | None = None
    """The probability that a rater's judgements have nothing to do with the items."""
    p_reversed: Floats | None = None
    """The probability that a rater read the scale the wrong way round."""
    score_weight: Floats | None = None
    """By score: a factor on its weight, for its rater's confidence."""
    camps: Camps | None = None

    converged: bool = True
    learnt: dict[str, Any] | None = None
    """Figures of the model as a whole, for the summary: the share of careless raters, whether an optimum was proved."""
    caveats: Caveats = field(default_factory=dict)


def with_bounds(fit: Fit, level: float | None) -> Fit:
    """Normal intervals, where the method gave a standard error and none of its own."""
    if fit.bounds is not None or fit.se is None or level is None:
        return fit
    return replace(fit, bounds=Bounds(fit.score - z_of(level) * fit.se, fit.score + z_of(level) * fit.se))


def stretched(fit: Fit, slope: Floats | float, offset: Floats | float = 0.0) -> Fit:
    """Return the fit with every score multiplied by `slope` and then moved by `offset`."""
    se = None if fit.se is None else np.abs(slope) * fit.se
    return replace(_mapped(fit, lambda score: slope * score + offset), se=se)


def curved(fit: Fit, item_task: Ints, mean: float, deviation: float) -> Fit:
    """Each task's scores with this mean and standard deviation. A task whose items are all level gets the mean."""
    centre = mean_by(item_task, fit.score)[item_task]
    width = np.sqrt(mean_by(item_task, (fit.score - centre) ** 2))[item_task]
    slope = deviation / np.where(width > 1e-7 * (1 + np.abs(centre)), width, 1.0)
    return stretched(fit, slope, mean - slope * centre)


def pinned(fit: Fit, anchors: Floats) -> Fit:
    """Return the fit with anchored items at their staff grades, and no doubt left about them."""
    free = np.isnan(anchors)
    se = None if fit.se is None else fit.se * free
    return replace(_mapped(fit, lambda score: np.where(free, score, anchors)), se=se)


def clipped(fit: Fit, scale: tuple[float, float] | tuple[Floats, Floats]) -> Fit:
    """Return the fit with its scores and intervals inside the `scale`, whose ends may differ by item."""
    return _mapped(fit, lambda score: np.clip(score, *scale))


def _mapped(fit: Fit, function: Callable[[Floats], Floats]) -> Fit:
    """Apply a `function` to the scores and to the ends of both intervals."""

    def interval(bounds: Bounds | None) -> Bounds | None:
        return bounds and Bounds(*np.sort([function(end) for end in bounds], axis=0))

    return replace(fit, score=function(fit.score), bounds=interval(fit.bounds), staff_bounds=interval(fit.staff_bounds))
