"""Between the grade scale and the model's own, on which each task's scores have mean 0 and a deviation near 1.

A score at a crowded end of the scale is censored, as in Tobin's (1958) model. Outliers (850 for 8.5) are winsorized.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import digamma, ndtr, polygamma

from peerrank.data.questions import Scores
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.numeric import mean_by

MIN_CENSORED = 5
"""An end of the range is a censoring bound, which may hide better or worse work, once this many scores lie on it."""
LARGE_TASK = 30
"""With this many scores, a task shows its own range; with a third as many, it can show that its scale is another."""
OUTLIER_RANGES = 3
"""An outlier lies beyond the middle 90% of its task's scores by this many times their range."""
MIN_SCORES = 21


@dataclass(frozen=True)
class Scaler:
    """All by task, on the grade scale."""

    centre: Floats
    unit: Floats
    step: Floats
    """The usual distance between neighbouring scores."""
    low: Floats
    high: Floats
    """The ends of the scale."""
    floor: Floats
    """The lower censoring bound, or minus infinity."""
    ceiling: Floats

    def standard(self, grade: Floats, task: Ints) -> Floats:
        """On the model's scale, as if nothing were censored."""
        return (grade - self.centre[task]) / self.unit[task]

    def grade_of(self, standard: Floats, task: Ints) -> Floats:
        return self.centre[task] + self.unit[task] * standard

    def standardised(self, score: Floats, task: Ints) -> tuple[Floats, Ints]:
        """The scores on the model's scale, and their sides: 1 for "this or more", -1 for "this or less", else 0."""
        side = (score >= self.ceiling[task]).astype(np.int64) - (score <= self.floor[task])
        return (score - side * self.step[task] / 2 - self.centre[task]) / self.unit[task], side

    def grade(self, mean: Floats, sd: Floats | float, task: Ints) -> Floats:
        """The expected score when the perceived quality is Gaussian and is censored."""
        mean, sd = self.centre[task] + self.unit[task] * mean, self.unit[task] * sd
        grade = mean.copy()
        for bound, side in ((self.floor[task], -1), (self.ceiling[task], 1)):
            at = np.isfinite(bound)
            half = self.step[task][at] / 2
            z = (side * (mean - bound)[at] + half) / sd[at]
            grade[at] -= side * ((z * sd[at] - half) * ndtr(z) + sd[at] * np.exp(-z * z / 2) / np.sqrt(2 * np.pi))
        return grade

    def quality(self, grade: Floats, noise: Floats, task: Ints) -> tuple[Floats, Floats]:
        """The quality whose expected score is `grade`, and its variance: on a bound, it could lie well beyond."""
        standard = self.standard(grade, task)
        low, high = standard - 1.5 * noise, standard + 1.5 * noise
        for _ in range(40):
            middle = (low + high) / 2
            short = self.grade(middle, noise, task) < grade
            low, high = np.where(short, middle, low), np.where(short, high, middle)
        return middle, (middle - standard) ** 2


def scaler_of(scores: Scores) -> Scaler:
    """For scores that are not all equal."""
    score, task = scores.score, scores.item_task[scores.item]
    count = np.bincount(task)
    centre = mean_by(task, score)
    unit = _units(count * mean_by(task, (score - centre[task]) ** 2), count - 1, float(score.std()))
    first = np.cumsum(count) - count
    step = np.full(len(count), _step(score))
    low, high, own = task_ranges(scores)
    for large in np.flatnonzero(own):
        step[large] = _step(score[first[large] : first[large] + count[large]]) or step[large]
    floor, ceiling = (side * _ceilings(side * score, task, own, side * end) for side, end in ((-1, low), (1, high)))
    return Scaler(centre, unit, step, low, high, floor, ceiling)


def task_ranges(scores: Scores) -> tuple[Floats, Floats, Bools]:
    """By task: the ends of its scale, and whether it has enough scores to show a range of its own."""
    count = np.bincount(scores.item_task[scores.item])
    first = np.cumsum(count) - count
    low, high = np.minimum.reduceat(scores.score, first), np.maximum.reduceat(scores.score, first)
    own = (count >= LARGE_TASK) | ((3 * count >= LARGE_TASK) & (3 * (high - low) < np.ptp(scores.score)))
    if scores.scale:
        return np.full(len(count), float(scores.scale[0])), np.full(len(count), float(scores.scale[1])), own
    return np.where(own, low, low.min()), np.where(own, high, high.max()), own


def _units(squares: Floats, freedom: Ints, overall: float) -> Floats:
    """Each task's standard deviation, drawn towards the others' as far as chance explains their differences."""
    varied = squares > 1e-20 * overall**2 * freedom + (freedom == 0)
    if not varied.any():
        return np.full(len(squares), overall)
    half = freedom[varied] / 2
    observed, chance = np.log(squares[varied] / 2) - digamma(half), 2 * polygamma(1, half)
    usual = np.average(observed, weights=1 / chance)
    between = max(np.average((observed - usual) ** 2 - chance, weights=1 / chance), 0)
    log_variance = np.full(len(squares), usual)
    log_variance[varied] += (observed - usual) * between / (between + chance)
    return np.exp(log_variance / 2)


def _step(score: Floats) -> float:
    gaps = np.diff(np.unique(score))
    return float(np.quantile(gaps, 0.5, method="lower")) if len(gaps) else 0.0


def _ceilings(score: Floats, task: Ints, shows_range: Bools, high: Floats) -> Floats:
    count = np.bincount(task)
    own = np.maximum.reduceat(score, np.cumsum(count) - count)
    on_it = np.bincount(task, score == own[task])
    crowded = shows_range & (on_it >= np.maximum(MIN_CENSORED, 0.05 * count)) & (on_it < count)
    shared = (high == high.max()) & (np.count_nonzero(score == high.max()) >= MIN_CENSORED)
    return np.select([crowded, shared], [own, high], np.inf)


def winsorize(scores: Scores) -> tuple[Scores, Ints]:
    """With outliers drawn in, and their rows. An item's only score stands, as do two that agree."""
    task = scores.item_task[scores.item]
    ordered, first, count = _sorted_within(scores.score, task)
    low, high = ordered[first + count // 20], ordered[first + count - 1 - count // 20]
    reach = np.where((count >= MIN_SCORES) & (high > low), OUTLIER_RANGES * (high - low), np.inf)
    if np.all((scores.score >= (low - reach)[task]) & (scores.score <= (high + reach)[task])):
        return scores, np.zeros(0, np.int64)

    ordered, first, count = _sorted_within(scores.score, scores.item)
    second_lowest, second_highest = ordered[first + (count > 1)], ordered[first + count - 1 - (count > 1)]
    floor = np.minimum((low - reach)[task], (second_lowest - reach[scores.item_task] / OUTLIER_RANGES)[scores.item])
    ceiling = np.maximum((high + reach)[task], (second_highest + reach[scores.item_task] / OUTLIER_RANGES)[scores.item])
    score = np.clip(scores.score, floor, ceiling)
    return replace(scores, score=score), np.flatnonzero(score != scores.score)


def _sorted_within(values: Floats, group: Ints) -> tuple[Floats, Ints, Ints]:
    """The values in order within each group, and each group's first place and size."""
    count = np.bincount(group)
    return values[np.lexsort((values, group))], np.cumsum(count) - count, count
