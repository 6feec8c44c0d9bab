"""Staff grades as anchors: the line that takes results without a scale to the grade scale."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from peerrank.errors import InputError
from peerrank.grading.fit import Bounds, Caveats, Fit
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.numeric import mean_by, z_of
from peerrank.wording import counted

DISAGREEMENTS = np.array([0.02, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2])
"""How far staff may differ, item by item, from what unlimited peers would agree on: standard deviations."""
DISAGREEMENT_PRIOR = np.log([0.45, 0.25, 0.14, 0.08, 0.05, 0.02, 0.01])
TASK_DIFFERENCES = np.array([0.1, 0.3, 1.0])
"""Equally likely standard deviations between the mean grades of tasks, in those of a task's grades."""
MIN_ANCHORS = 5
ASSUMED_VARIANCE = 0.1
"""The variance of a classic method's standardised score, fixed so that asking for intervals changes no grade."""


class GradeLine(NamedTuple):
    """grade = intercept of the task + slope x (quality + disagreement)."""

    intercept: Floats
    slope: float
    disagreement: float
    intercept_variance: Floats
    covariance: Floats
    slope_variance: float
    caveats: Caveats

    def variance(self, quality: Floats, task: Ints) -> Floats:
        """What doubt about the line adds to the variance of each grade."""
        return self.intercept_variance[task] + 2 * quality * self.covariance[task] + quality**2 * self.slope_variance


def on_grade_scale(fit: Fit, anchors: Floats, item_task: Ints, level: float | None) -> Fit:
    """Any method's scores (higher is better) as grades, with the anchored items pinned. `anchors` is NaN for none."""
    require_two_grades(anchors)
    centred = fit.score - mean_by(item_task, fit.score)[item_task]
    unit = np.sqrt(mean_by(item_task, centred**2))[item_task]
    unit[unit <= 1e-9 * np.abs(fit.score).max()] = np.inf
    line = grade_line(centred / unit, np.full(len(unit), ASSUMED_VARIANCE), anchors, item_task)
    own = np.where(np.isinf(unit), 1.0, 0.0 if fit.se is None else np.minimum(fit.se / unit, 1) ** 2)
    unexplained = max(ASSUMED_VARIANCE + line.disagreement**2 - own.mean(), 0)
    level = None if fit.se is None else level
    return along_line(fit, line, centred / unit, own + unexplained, anchors, item_task, level)


def along_line(
    fit: Fit,
    line: GradeLine,
    quality: Floats,
    quality_variance: Floats,
    anchors: Floats,
    item_task: Ints,
    level: float | None,
) -> Fit:
    """`fit` with the grades for standardised `quality`, whose variance is `quality_variance`."""
    free = np.isnan(anchors)
    score = np.where(free, line.intercept[item_task] + line.slope * quality, anchors)
    learnt = {"grade_per_sd": line.slope, "staff_disagreement": line.slope * line.disagreement, **(fit.learnt or {})}
    fit = replace(fit, score=score, se=None, bounds=None, learnt=learnt, caveats=fit.caveats | line.caveats)
    if level is None:
        return fit
    variance = (line.slope**2 + line.slope_variance) * quality_variance + line.variance(quality, item_task)
    reach = z_of(level) * np.sqrt(variance) * free
    return replace(fit, se=line.slope * np.sqrt(quality_variance) * free, bounds=Bounds(score - reach, score + reach))


def require_two_grades(anchors: Floats) -> None:
    known = anchors[~np.isnan(anchors)]
    if len(np.unique(known)) < 2:
        raise InputError(
            f"To put rankings on the grade scale, --gold needs at least two different grades for ranked items, and it "
            f"has {counted(len(known), 'grade')}{', all the same' * (len(known) > 1)}. Add some, or use --curve.",
            code="too_few_staff_grades",
        )


def grade_line(mean: Floats, variance: Floats, anchors: Floats, item_task: Ints) -> GradeLine:
    """Bayesian regression of the staff's grades on uncertain quality: intercepts exactly, all else on a grid."""
    from scipy.special import softmax

    known, tasks = ~np.isnan(anchors), item_task.max() + 1
    origin, unit = anchors[known].mean(), anchors[known].std(ddof=1)
    grade, quality, quality_variance = (anchors[known] - origin) / unit, mean[known], variance[known]
    # Anchors from one part of the ranking vary less than the grades of the whole class.
    coverage = np.sqrt(quality.var(ddof=1) + quality_variance.mean())
    # Tasks without anchors are all alike here, so they share one column: the last.
    anchored, task = np.unique(item_task[known], return_inverse=True)
    column = np.full(tasks, len(anchored))
    column[anchored] = np.arange(len(anchored))

    def on_grid(log_sds: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Chance, slope, intercepts and their variances, by the grades' spread, disagreement and task difference."""
        sd = np.exp(log_sds)[:, None, None, None]
        slope = sd / np.hypot(1, DISAGREEMENTS)[:, None, None]
        between = (sd * TASK_DIFFERENCES[:, None] * (tasks > 1)) ** 2
        sums = np.full((3, len(sd), len(DISAGREEMENTS), 1, len(anchored) + 1), 1e-12)
        for s, d in np.ndindex(slope.shape[:2]):
            weight, miss = (
                1 / (slope[s, d, 0] ** 2 * (quality_variance + DISAGREEMENTS[d] ** 2)),
                grade - slope[s, d, 0] * quality,
            )
            for total, terms in zip(sums, (weight, weight * miss, weight * miss**2 - np.log(weight)), strict=True):
                total[s, d, 0, :-1] = np.bincount(task, terms)
        precision, natural_mean, misfit = sums
        kept = 1 / (1 + between * precision)
        middle_variance = 1 / (kept * precision).sum(axis=-1, keepdims=True)
        middle = (kept * natural_mean).sum(axis=-1, keepdims=True) * middle_variance
        misfit = (misfit - kept * between * natural_mean**2 - np.log(kept)).sum(axis=-1, keepdims=True)
        # The prior on the spread is wide, or two or three anchors would seem to settle the scale.
        misfit += np.log(sd * coverage) ** 2 / 2 - middle**2 / middle_variance - np.log(middle_variance)
        chances = softmax(DISAGREEMENT_PRIOR[:, None, None] - misfit / 2)
        return chances, slope, kept * (middle + between * natural_mean), kept * (between + kept * middle_variance)

    coarse = np.linspace(-2.5, 2.5, 41) - np.log(coverage)
    likely = coarse[on_grid(coarse)[0].sum(axis=(1, 2, 3)) > 1e-6]
    chances, slopes, intercepts, variances = on_grid(np.linspace(likely[0] - 0.125, likely[-1] + 0.125, 41))

    def expected(values: Floats) -> Floats:
        return (chances * values).sum(axis=(0, 1, 2))

    slope, intercept = expected(slopes), expected(intercepts)
    return GradeLine(
        intercept=origin + unit * intercept[column],
        slope=unit * slope.item(),
        disagreement=typical_disagreement(chances.sum(axis=(0, 2, 3))),
        intercept_variance=unit**2 * expected(variances + (intercepts - intercept) ** 2)[column],
        covariance=unit**2 * expected((intercepts - intercept) * (slopes - slope))[column],
        slope_variance=unit**2 * expected((slopes - slope) ** 2).item(),
        caveats=_caveats(quality, grade - intercept[task], float(mean.std())),
    )


def _caveats(quality: Floats, grade: Floats, typical: float) -> Caveats:
    """`typical` is the standard deviation of all items' estimated quality."""
    caveats: Caveats = {}
    if len(grade) < MIN_ANCHORS:
        caveats["rough_scale"] = {"count": len(grade)}
    elif quality.std() < 0.75 * typical and abs(quality.mean()) > 0.75 * typical:
        caveats["staff_one_end"] = {"upper": bool(quality.mean() > 0)}
    if (quality - quality.mean()) @ grade < -1e-9:
        caveats["staff_against_peers"] = {}
    return caveats


def typical_disagreement(chances: Floats) -> float:
    return float(np.exp(chances @ np.log(DISAGREEMENTS)))
