"""What every grading method takes and returns, and the ways of moving a fit to another scale.

Arrays are indexed by the codes of the question's items, raters and judgements.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from peerrank.estimators.classic.fit import Bounds, ClassicFit, ClassicSettings
from peerrank.grading.weighted_mean import WeightedMean
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.numeric import mean_by, normal_half_width

Units = Literal["grades", "curve", "elo", "relative"]
"""What the final scores are: grades on the raters' or staff's scale, curved grades, Elo points, or only relative."""


@dataclass(frozen=True, kw_only=True)
class Settings(ClassicSettings):
    """What a method is told besides its question: the classic methods' settings, and these for the default model."""

    anchors: Floats | None = None
    """Shape (n_items,): the staff grades, with NaN for none. For rankings, higher is better."""
    confidence: Floats | None = None
    """Shape (n_scores,): the confidence that the rater stated, with NaN for none."""
    advantage: Floats | None = None
    """Shape (n_pairs,): the log odds that the left item gains by standing there."""


class Camps(NamedTuple):
    """Two groups of raters, each of which agrees within itself and not with the other."""

    camp: Ints
    """Shape (n_raters,): 1 for a member of the larger camp, or else 2."""
    score: Floats
    """Shape (2, n_items): the scores from each camp's judgements alone, with NaN where it gave none."""
    correlation: float
    """The correlation between the two rows of `score`, within tasks."""
    leader: int | None = None
    """The camp that the fit's own scores follow, if either."""
    staff_side: int | None = None
    """The camp that the staff grades agree with, if either."""


@dataclass(frozen=True, kw_only=True)
class Fit(ClassicFit):
    """What a method found: all that a classic method gives, and these further findings of the default model."""

    # These have shape (n_items,).
    staff_bounds: Bounds | None = None
    """Where the organiser's own grade would probably fall. Only the default model for scores gives it."""
    terms: WeightedMean | None = None
    """The corrected reviews and weights that make each score, before any curve. Only the default for scores has it."""

    # These have shape (n_raters,).
    p_careless: Floats | None = None
    """The probability that a rater's judgements have nothing to do with the items."""
    p_reversed: Floats | None = None
    """The probability that a rater read the scale the wrong way round."""

    score_weight: Floats | None = None
    """Shape (n_scores,): a factor on each score's weight, for its rater's confidence."""
    corrected_by_peers: Floats | None = None
    """Shape (n_scores,): the corrected reviews before staff grades moved them to the staff's scale, if they did."""
    camps: Camps | None = None


def with_bounds(fit: Fit, level: float | None) -> Fit:
    """Return the fit with normal intervals, if the method gave standard errors and no intervals of its own."""
    if fit.bounds is not None or fit.se is None or level is None:
        return fit
    half_width = normal_half_width(level) * fit.se
    return replace(fit, bounds=Bounds(fit.score - half_width, fit.score + half_width))


def rescale_fit(fit: Fit, slope: Floats | float, offset: Floats | float = 0.0) -> Fit:
    """Return the fit with every score multiplied by `slope` and then moved by `offset`."""
    se = None if fit.se is None else np.abs(slope) * fit.se
    return replace(_transform(fit, lambda score: slope * score + offset), se=se)


def apply_curve(fit: Fit, item_task: Ints, mean: float, sd: float) -> Fit:
    """Give each task's scores this mean and standard deviation. A task whose scores are all equal gets the mean."""
    task_mean = mean_by(item_task, fit.score)[item_task]
    task_sd = np.sqrt(mean_by(item_task, (fit.score - task_mean) ** 2))[item_task]
    scores_differ = task_sd > 1e-7 * (1 + np.abs(task_mean))
    slope = sd / np.where(scores_differ, task_sd, 1.0)
    return rescale_fit(fit, slope, mean - slope * task_mean)


def pin_staff_grades(fit: Fit, anchors: Floats) -> Fit:
    """Return the fit with anchored items at their staff grades, and no uncertainty left about them."""
    is_free = np.isnan(anchors)
    se = None if fit.se is None else fit.se * is_free
    return replace(_transform(fit, lambda score: np.where(is_free, score, anchors)), se=se)


def clip_to_scale(fit: Fit, scale: tuple[float, float] | tuple[Floats, Floats]) -> Fit:
    """Return the fit with its scores and intervals inside the `scale`, whose ends may differ by item."""
    return _transform(fit, lambda score: np.clip(score, *scale))


def _transform(fit: Fit, function: Callable[[Floats], Floats]) -> Fit:
    """Apply a `function` to the scores and to the ends of both intervals."""

    def transform_bounds(bounds: Bounds | None) -> Bounds | None:
        if bounds is None:
            return None
        # A function that reverses the scale swaps the two ends.
        low, high = np.sort([function(bounds.low), function(bounds.high)], axis=0)
        return Bounds(low, high)

    return replace(
        fit,
        score=function(fit.score),
        bounds=transform_bounds(fit.bounds),
        staff_bounds=transform_bounds(fit.staff_bounds),
    )
