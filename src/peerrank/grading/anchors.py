"""Staff grades for results that have no scale of their own: those from rankings and pairs, by any method."""

from dataclasses import replace

import numpy as np

from peerrank.errors import InputError
from peerrank.grading.calibration import MIN_ANCHORS, GradeLine, LinePrior, from_one_end, grade_line
from peerrank.grading.fit import Bounds, Caveats, Fit
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.numeric import mean_by, z_of
from peerrank.wording import counted

ASSUMED_VARIANCE = 0.1
"""The variance of a classic method's standardised score, fixed so that asking for intervals changes no grade."""


def on_grade_scale(fit: Fit, anchors: Floats, item_task: Ints, level: float | None) -> Fit:
    """Convert scores, of which higher is better, to grades by regression on the `anchors`, which are NaN for none."""
    require_two_grades(anchors)
    centred = fit.score - mean_by(item_task, fit.score)[item_task]
    unit = np.sqrt(mean_by(item_task, centred**2))[item_task]
    unit[unit <= 1e-9 * np.abs(fit.score).max()] = np.inf
    line = line_for_order(centred / unit, np.full(len(unit), ASSUMED_VARIANCE), anchors, item_task)
    sampling_variance = np.where(np.isinf(unit), 1.0, 0.0 if fit.se is None else np.minimum(fit.se / unit, 1) ** 2)
    unexplained = max(ASSUMED_VARIANCE + line.disagreement**2 - sampling_variance.mean(), 0)
    level = None if fit.se is None else level
    return along_line(fit, line, centred / unit, sampling_variance + unexplained, anchors, item_task, level)


def along_line(
    fit: Fit,
    line: GradeLine,
    quality: Floats,
    quality_variance: Floats,
    anchors: Floats,
    item_task: Ints,
    level: float | None,
) -> Fit:
    """Return `fit` with the grades for standardised `quality`, whose variance is `quality_variance`."""
    free = np.isnan(anchors)
    score = np.where(free, line.intercept[item_task] + line.slope * quality, anchors)
    learnt = {"grade_per_sd": line.slope, "staff_disagreement": line.slope * line.disagreement, **(fit.learnt or {})}
    fit = replace(fit, score=score, se=None, bounds=None, learnt=learnt, caveats=fit.caveats | line.caveats)
    if level is None:
        return fit
    variance = (line.slope**2 + line.slope_variance) * quality_variance + line.variance(quality, item_task)
    half_width = z_of(level) * np.sqrt(variance) * free
    return replace(
        fit, se=line.slope * np.sqrt(quality_variance) * free, bounds=Bounds(score - half_width, score + half_width)
    )


def require_two_grades(anchors: Floats) -> None:
    known = anchors[~np.isnan(anchors)]
    if len(np.unique(known)) < 2:
        remark = ", all the same" if len(known) > 1 else ""
        raise InputError(
            f"To put rankings on the grade scale, --gold needs at least two different grades for ranked items, and it "
            f"has {counted(len(known), 'grade')}{remark}. Add some, or use --curve.",
            code="too_few_staff_grades",
        )


def line_for_order(mean: Floats, variance: Floats, anchors: Floats, item_task: Ints) -> GradeLine:
    """Return the line from standardised quality to grades, where only the `anchors` say what the scale is."""
    known = ~np.isnan(anchors)
    origin = anchors[known].mean()
    unit = anchors[known].std(ddof=1)
    # Anchors from one part of the ranking vary less than the grades of the whole class.
    coverage = np.sqrt(mean[known].var(ddof=1) + variance[known].mean())
    prior = LinePrior(
        spread=1 / coverage,
        # The prior on the spread is wide, or two or three anchors would seem to settle the scale.
        log_density=lambda log_stretch: -(log_stretch**2) / 4,
        level_variance=np.inf,
    )
    line = grade_line(mean, variance, (anchors - origin) / unit, item_task, prior).rescaled(origin, unit)
    residual = anchors[known] - line.intercept[item_task[known]]
    return line._replace(caveats=_caveats(mean[known], residual / unit, float(mean.std())))


def _caveats(quality: Floats, grade: Floats, class_sd: float) -> Caveats:
    """Return the doubts about the staff grades. `class_sd` is the standard deviation of all items' quality."""
    caveats: Caveats = {}
    if len(grade) < MIN_ANCHORS:
        caveats["rough_scale"] = {"count": len(grade)}
    caveats |= from_one_end(quality, class_sd)
    if (quality - quality.mean()) @ grade < -1e-9:
        caveats["staff_against_peers"] = {}
    return caveats
