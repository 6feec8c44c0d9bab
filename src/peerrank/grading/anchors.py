"""Converting results that have no scale of their own, those from rankings and pairs, to grades by the staff grades.

The regression is that of `calibration.fit_grade_line`, which `auto/scores/staff.py` uses too. The two differ in what
they know beforehand, and in what they do with the line:

- An order has no scale. So here the prior is wide and is centred on the staff grades, at least two different grades are
  needed, and the line gives each item's grade directly.
- Scores already have the peers' scale. So there the prior favours no change, penalties are set aside, a line from few
  grades is applied only in part, and the line moves each review, so that a grade stays a weighted mean of its reviews.
"""

from dataclasses import replace

import numpy as np

from peerrank.errors import InputError
from peerrank.estimators.classic.fit import Bounds, Caveats
from peerrank.grading.calibration import MIN_ANCHORS, GradeLine, LinePrior, check_staff_coverage, fit_grade_line
from peerrank.grading.fit import Fit
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.numeric import mean_by, normal_half_width
from peerrank.wording import counted

ASSUMED_VARIANCE = 0.1
"""The variance of a classic method's standardised score, fixed so that asking for intervals changes no grade."""


def convert_to_grades(fit: Fit, anchors: Floats, item_task: Ints, level: float | None) -> Fit:
    """Convert scores, of which higher is better, to grades by regression on the `anchors`, which are NaN for none."""
    require_two_grades(anchors)
    centred = fit.score - mean_by(item_task, fit.score)[item_task]
    task_sd = np.sqrt(mean_by(item_task, centred**2))[item_task]
    # Where a task's scores are all equal, an infinite divisor gives each item a quality of 0.
    is_flat = task_sd <= 1e-9 * np.abs(fit.score).max()
    task_sd[is_flat] = np.inf
    quality = centred / task_sd
    line = fit_line_for_order(quality, np.full(len(quality), ASSUMED_VARIANCE), anchors, item_task)

    if fit.se is None:
        sampling_variance = np.where(is_flat, 1.0, 0.0)
        level = None
    else:
        sampling_variance = np.where(is_flat, 1.0, np.minimum(fit.se / task_sd, 1) ** 2)
    # The staff grades may scatter about the line by more than the method's own errors explain.
    unexplained = max(ASSUMED_VARIANCE + line.disagreement**2 - sampling_variance.mean(), 0)
    return along_line(fit, line, quality, sampling_variance + unexplained, anchors, item_task, level)


def along_line(
    fit: Fit,
    line: GradeLine,
    quality: Floats,
    quality_variance: Floats,
    anchors: Floats,
    item_task: Ints,
    level: float | None,
) -> Fit:
    """Return `fit` with the grades that the line gives for each item's standardised `quality`.

    The arrays have shape (n_items,). The intervals include the uncertainty of the line, but the standard errors do not.
    """
    is_free = np.isnan(anchors)
    score = np.where(is_free, line.intercept[item_task] + line.slope * quality, anchors)
    learnt = {"grade_per_sd": line.slope, "staff_disagreement": line.slope * line.disagreement, **(fit.learnt or {})}
    fit = replace(fit, score=score, se=None, bounds=None, learnt=learnt, caveats=fit.caveats | line.caveats)
    if level is None:
        return fit
    variance = (line.slope**2 + line.slope_variance) * quality_variance + line.variance(quality, item_task)
    half_width = normal_half_width(level) * np.sqrt(variance) * is_free
    se = line.slope * np.sqrt(quality_variance) * is_free
    return replace(fit, se=se, bounds=Bounds(score - half_width, score + half_width))


def require_two_grades(anchors: Floats) -> None:
    """Stop unless there are two different staff grades, which is the least that a line needs."""
    staff_grades = anchors[~np.isnan(anchors)]
    if len(np.unique(staff_grades)) < 2:
        remark = ", all the same" if len(staff_grades) > 1 else ""
        raise InputError(
            "To put rankings on the grade scale, --gold needs at least two different grades for ranked items, and it "
            f"has {counted(len(staff_grades), 'grade')}{remark}. Add some, or use --curve.",
            code="too_few_staff_grades",
        )


def fit_line_for_order(mean: Floats, variance: Floats, anchors: Floats, item_task: Ints) -> GradeLine:
    """Return the line from standardised quality to grades, where only the `anchors` say what the scale is.

    `mean` and `variance` describe each item's quality. The arrays have shape (n_items,).
    """
    is_graded = ~np.isnan(anchors)
    origin = anchors[is_graded].mean()
    sd = anchors[is_graded].std(ddof=1)
    # Anchors from one part of the ranking vary less than the grades of the whole class.
    coverage = np.sqrt(mean[is_graded].var(ddof=1) + variance[is_graded].mean())
    prior = LinePrior(
        spread=1 / coverage,
        # The prior on the spread is wide, or two or three anchors would seem to settle the scale.
        log_density=lambda log_stretch: -(log_stretch**2) / 4,
        level_variance=np.inf,
    )
    line = fit_grade_line(mean, variance, (anchors - origin) / sd, item_task, prior).rescaled(origin, sd)
    residual = anchors[is_graded] - line.intercept[item_task[is_graded]]
    return line._replace(caveats=_check_staff_grades(mean[is_graded], residual / sd, float(mean.std())))


def _check_staff_grades(quality: Floats, grade: Floats, class_sd: float) -> Caveats:
    """Return the caveats about the staff grades. `class_sd` is the standard deviation of all items' quality."""
    caveats: Caveats = {}
    if len(grade) < MIN_ANCHORS:
        caveats["rough_scale"] = {"count": len(grade)}
    caveats |= check_staff_coverage(quality, class_sd)
    if (quality - quality.mean()) @ grade < -1e-9:
        caveats["staff_against_peers"] = {}
    return caveats
