"""The prior on quality, for scores: each task has its own mean and spread, and a few items lie far from the rest."""

from typing import NamedTuple

import numpy as np

from peerrank.arrays import Floats, Ints
from peerrank.grading.auto.propagation import Gaussians
from peerrank.grading.auto.ruler import Ruler

WIDTHS = np.array([1.0, 6.0, 60.0])
"""The variances of ordinary, unusual and exceptional items (a blank submission), as multiples of the task's."""
USUAL_SHARES = np.array([0.97, 0.025, 0.005])
USUAL_VARIANCE = 0.6
POOLING = 10
"""A task's variance is blended with this many items at the variance of all tasks."""


class Quality(NamedTuple):
    """On the model's scale."""

    centre: Floats
    """By task."""
    log_variance: Floats
    """By task."""
    overall: Floats
    """The log variance between the tasks' centres, then the log share of each width."""


def first_quality(ruler: Ruler) -> Quality:
    tasks, between = len(ruler.centre), np.var(ruler.centre) / np.mean(ruler.unit**2) + 0.1
    return Quality(np.zeros(tasks), np.full(tasks, np.log(USUAL_VARIANCE)), np.log([between, *USUAL_SHARES]))


def item_priors(quality: Quality, said: Gaussians, task: Ints, ruler: Ruler) -> tuple[Gaussians, Quality]:
    """Each item's prior as a Gaussian message, given what is `said` of every item; and `quality` learnt a step further."""
    variances = WIDTHS[:, None] * np.exp(quality.log_variance)[task]
    weights = 1 / (variances + said.variance)
    chances = quality.overall[1:, None] + 0.5 * (np.log(weights) - weights * (said.mean - quality.centre[task]) ** 2)
    chances = np.exp(chances - chances.max(axis=0))
    chances /= chances.sum(axis=0)
    weight = (chances * weights).sum(axis=0)
    to_task = Gaussians(weight, weight * said.mean)
    centres, between = _centres(Gaussians(*(np.bincount(task, part) for part in to_task)), quality.overall[0], ruler)

    # The item's own share of its task's centre is taken out, or a tiny task would confirm itself.
    doubt = 1 / np.maximum(centres.precision[task] - to_task.precision, 1e-9)
    centre = (centres.pull[task] - to_task.pull) * doubt
    kept = (chances / (1 + said.precision * (variances + doubt))).sum(axis=0)
    precision = said.precision * kept / (chances * said.precision * (variances + doubt) / (1 + said.precision * (variances + doubt))).sum(axis=0)

    # MacKay's update: the squared deviations over the number of them that the data determines.
    squares = np.bincount(task, (chances * variances**2 / WIDTHS[:, None] * weights**2).sum(axis=0) * (said.mean - centres.mean[task]) ** 2)
    determined = np.bincount(task, (chances * variances * weights * (1 - weights * centres.variance[task]).clip(0)).sum(axis=0))
    pooled = (squares.sum() + 2 * USUAL_VARIANCE) / (determined.sum() + 2)
    variance = (squares + POOLING * pooled) / (determined + POOLING)
    shares = (chances.sum(axis=1) + 20 * USUAL_SHARES) / (len(task) + 20)
    return Gaussians(precision, precision * centre), Quality(centres.mean, np.log(variance), np.log([between, *shares]))


def _centres(said: Gaussians, log_between: float, ruler: Ruler) -> tuple[Gaussians, float]:
    """The belief about each task's centre, and a new variance between centres. They are compared as grades."""
    if len(ruler.unit) == 1:
        return said.times(Gaussians(np.array([0.1]), np.zeros(1))), 1.0
    size = ruler.unit / np.sqrt(np.mean(ruler.unit**2))
    origin, between = ruler.centre / ruler.unit * size, np.exp(log_between)
    seen, weight = origin + size * said.mean, 1 / (between + size**2 * said.variance)
    middle = np.average(seen, weights=weight)
    precision = size**2 / (between + 1 / weight.sum())
    centres = said.times(Gaussians(precision, precision * (middle - origin) / size))
    return centres, (np.sum((between * weight * (seen - middle)) ** 2) + 0.3) / (between * weight.sum() + 1)
