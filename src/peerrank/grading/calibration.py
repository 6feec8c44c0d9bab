"""The calibration to staff grades: a Bayesian regression of those grades on the peers' uncertain results.

    staff grade = intercept of the task + slope x (quality + disagreement)

The intercepts are integrated out exactly. The spread of the grades, the size of the disagreement and the differences
between tasks are averaged over a grid. The default model for scores uses this regression, as does every
method for rankings and pairs. Only the prior differs.

The spread is how much the grades vary for one unit of quality and disagreement together, and the stretch is its ratio
to the spread that was expected. The level is the mean about which the tasks' intercepts vary.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from peerrank.estimators.classic.fit import Caveats
from peerrank.stats.arrays import Floats, Ints

DISAGREEMENTS = np.array([0.02, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2])
"""How far staff may differ, item by item, from what unlimited peers would agree on, in standard deviations."""
DISAGREEMENT_PRIOR = np.log([0.45, 0.25, 0.14, 0.08, 0.05, 0.02, 0.01])
"""The log prior probability of each of those disagreements."""
TASK_DIFFERENCES = np.array([0.1, 0.3, 1.0])
"""Equally likely standard deviations of the tasks' intercepts, as multiples of that of one task's grades."""
MIN_ANCHORS = 5
"""Fewer staff grades than this give only a rough line."""
BUNCHED = 0.75
"""Items bunch at one end if they vary by less than this, and their mean lies further than this from the class's.

It is in standard deviations of the class.
"""
LOG_STRETCHES = np.linspace(-2.5, 2.5, 41)
"""The coarse grid for the spread of the grades, as the logarithm of its ratio to the expected spread."""


class LinePrior(NamedTuple):
    """What is known of the line before any staff grade is seen."""

    spread: float
    """The expected spread of the grades, for one unit of quality."""
    log_density: Callable[[Floats], Floats]
    """The log prior of the logarithm of the real spread over the expected one."""
    level_variance: float
    """The variance, about 0, of the intercept that all tasks share. It is infinite if nothing is known."""


class GradeLine(NamedTuple):
    """The posterior of the line. Arrays have shape (n_tasks,)."""

    intercept: Floats
    slope: float
    disagreement: float
    """The standard deviation of the staff's disagreement, in units of quality. Times `slope`, it is in grades."""
    intercept_variance: Floats
    covariance: Floats
    """The covariance of each intercept with the slope."""
    slope_variance: float
    caveats: Caveats

    def variance(self, quality: Floats, task: Ints) -> Floats:
        """Return what the uncertainty of the line adds to the variance of each grade."""
        return self.intercept_variance[task] + 2 * quality * self.covariance[task] + quality**2 * self.slope_variance

    def implied_quality(self, grade: Floats, task: Ints) -> tuple[Floats, Floats]:
        """Return the quality that each staff `grade` implies, and its precision. Both are 0 for a grade of NaN."""
        quality = np.nan_to_num((grade - self.intercept[task]) / self.slope)
        variance = self.disagreement**2 + self.variance(quality, task) / self.slope**2
        return quality, ~np.isnan(grade) / variance

    def rescaled(self, origin: float, unit: float) -> "GradeLine":
        """Return the line that gives `origin + unit x grade`."""
        return self._replace(
            intercept=origin + unit * self.intercept,
            slope=unit * self.slope,
            intercept_variance=unit**2 * self.intercept_variance,
            covariance=unit**2 * self.covariance,
            slope_variance=unit**2 * self.slope_variance,
        )


class _Grid(NamedTuple):
    """The posterior on the grid. The axes are spread, disagreement, task difference and, last, task."""

    probability: Floats
    slope: Floats
    intercept: Floats
    intercept_variance: Floats

    def expected(self, values: Floats) -> Floats:
        """Return the posterior mean of `values` on the grid, for each task."""
        return (self.probability * values).sum(axis=(0, 1, 2))


def fit_grade_line(quality: Floats, variance: Floats, grade: Floats, item_task: Ints, prior: LinePrior) -> GradeLine:
    """Fit the line. The arrays have shape (n_items,), and `grade` is NaN where staff gave none."""
    known = ~np.isnan(grade)
    n_tasks = item_task.max() + 1
    # Tasks without staff grades are all alike here, so they share one column: the last.
    graded_tasks, grade_column = np.unique(item_task[known], return_inverse=True)
    column = np.full(n_tasks, len(graded_tasks))
    column[graded_tasks] = np.arange(len(graded_tasks))
    # A lone task with a flat prior on its level has no difference left to describe.
    tasks_may_differ = n_tasks > 1 or np.isfinite(prior.level_variance)
    differences = TASK_DIFFERENCES if tasks_may_differ else np.zeros_like(TASK_DIFFERENCES)

    def posterior(log_stretches: Floats) -> _Grid:
        return _posterior_on_grid(
            quality[known], variance[known], grade[known], grade_column, prior, log_stretches, differences
        )

    # The coarse grid finds the likely spreads, and a fine grid then covers only those.
    likely = LOG_STRETCHES[posterior(LOG_STRETCHES).probability.sum(axis=(1, 2, 3)) > 1e-6]
    margin = LOG_STRETCHES[1] - LOG_STRETCHES[0]
    grid = posterior(np.linspace(likely[0] - margin, likely[-1] + margin, len(LOG_STRETCHES)))

    slope = grid.expected(grid.slope)
    intercept = grid.expected(grid.intercept)
    return GradeLine(
        intercept=intercept[column],
        slope=slope.item(),
        disagreement=float(np.exp(grid.probability.sum(axis=(0, 2, 3)) @ np.log(DISAGREEMENTS))),
        intercept_variance=grid.expected(grid.intercept_variance + (grid.intercept - intercept) ** 2)[column],
        covariance=grid.expected((grid.intercept - intercept) * (grid.slope - slope))[column],
        slope_variance=grid.expected((grid.slope - slope) ** 2).item(),
        caveats={},
    )


def check_staff_coverage(quality: Floats, class_sd: float) -> Caveats:
    """Warn if the staff-graded items, whose centred `quality` this is, bunch at one end of the class."""
    if len(quality) >= MIN_ANCHORS and quality.std() < BUNCHED * class_sd < abs(quality.mean()):
        return {"staff_one_end": {"upper": bool(quality.mean() > 0)}}
    return {}


def _posterior_on_grid(
    quality: Floats,
    variance: Floats,
    grade: Floats,
    column: Ints,
    prior: LinePrior,
    log_stretches: Floats,
    differences: Floats,
) -> _Grid:
    """Return the posterior at these spreads. The first four arrays have an entry for each staff grade."""
    from scipy.special import softmax

    log_stretch = log_stretches[:, None, None, None]
    spread = prior.spread * np.exp(log_stretch)
    # The spread is of quality and disagreement together, so the more staff disagree, the flatter the line.
    slope = spread / np.hypot(1, DISAGREEMENTS)[:, None, None]
    between_variance = (spread * differences[:, None]) ** 2

    # What each task's own staff grades say of its intercept. A last, empty column stands for the tasks without any.
    n_columns = column.max() + 2
    shape = (len(log_stretches), len(DISAGREEMENTS), 1, n_columns)
    precision = np.zeros(shape)
    natural_mean = np.zeros(shape)
    misfit = np.zeros(shape)  # Minus twice the log likelihood of an intercept of 0.
    for cell in np.ndindex(shape[:3]):
        weight = 1 / (slope[cell] ** 2 * (variance + DISAGREEMENTS[cell[1]] ** 2))
        residual = grade - slope[cell] * quality
        precision[cell][:-1] = np.bincount(column, weight)
        natural_mean[cell][:-1] = np.bincount(column, weight * residual)
        misfit[cell][:-1] = np.bincount(column, weight * residual**2 - np.log(weight))

    # Each intercept is drawn towards the level that the tasks share, by the fraction `pooled`.
    pooled = 1 / (1 + between_variance * precision)
    level_variance = 1 / ((pooled * precision).sum(axis=-1, keepdims=True) + 1 / prior.level_variance)
    level = (pooled * natural_mean).sum(axis=-1, keepdims=True) * level_variance
    # The deviance is minus twice the log likelihood, with first the intercepts and then the level integrated out.
    deviance = (misfit - pooled * between_variance * natural_mean**2 - np.log(pooled)).sum(axis=-1, keepdims=True)
    deviance -= level**2 / level_variance + np.log(level_variance)
    return _Grid(
        probability=softmax(DISAGREEMENT_PRIOR[:, None, None] + prior.log_density(log_stretch) - deviance / 2),
        slope=slope,
        intercept=pooled * (level + between_variance * natural_mean),
        intercept_variance=pooled * (between_variance + pooled * level_variance),
    )
