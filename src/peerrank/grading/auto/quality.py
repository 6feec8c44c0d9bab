"""The prior on quality, for scores: each task has its own mean and spread, and an item may lie far from the rest."""

from typing import NamedTuple

import numpy as np

from peerrank.grading.auto.propagation import Gaussians, gathered
from peerrank.grading.auto.ruler import Ruler
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.numeric import mean_by

USUAL_VARIANCE = 0.6
"""Of quality within a task, before any evidence."""
POOLING = 10
"""A task's variance is blended with this many items at the variance of all tasks."""
EXCEPTIONAL = 2.5
"""In standard deviations from the task's mean."""


class Quality(NamedTuple):
    """On the model's scale."""

    centre: Floats
    """By task."""
    log_variance: Floats
    """By task."""
    log_between: Floats
    """One number: the log variance between the tasks' centres."""


def first_quality(ruler: Ruler) -> Quality:
    tasks, between = len(ruler.centre), np.var(ruler.centre) / np.mean(ruler.unit**2) + 0.1
    return Quality(np.zeros(tasks), np.full(tasks, np.log(USUAL_VARIANCE)), np.log([between]))


def widths_of(score: Floats, item: Ints) -> Floats:
    """By item, a multiplier of its prior variance: 1, but for an item whose mean score is exceptional.

    Without it a blank submission would be drawn towards the class, or its raters be blamed for their zeros.
    """
    count = np.bincount(item)
    mean = mean_by(item, score)
    chance = np.sum((score - mean[item]) ** 2) / max(len(score) - len(count), 1) / count
    widths = np.ones(len(count))
    for _ in range(10):
        variance = max(float(np.mean(mean**2 / widths - chance)), 0.01)
        widths = np.maximum(mean**2 / (variance + chance) / EXCEPTIONAL**2, 1)
    return widths


def item_priors(
    quality: Quality, said: Gaussians, widths: Floats, task: Ints, ruler: Ruler
) -> tuple[Gaussians, Quality]:
    """Each item's prior, given what is `said` of every item; and `quality`, learnt a step further."""
    variance = widths * np.exp(quality.log_variance)[task]
    weight = 1 / (variance + said.variance)
    to_task = Gaussians(weight, weight * said.mean)
    centres, between = _centres(gathered(to_task, task, len(ruler.unit)), quality, ruler)
    # The item's own part in its task's centre is taken out, or a tiny task would confirm itself.
    doubt = 1 / (centres.precision[task] - to_task.precision)
    centre = (centres.pull[task] - to_task.pull) * doubt
    prior = Gaussians(1 / (variance + doubt), centre / (variance + doubt))

    # MacKay's update: the squared deviations over the number of them that the data determines.
    squares = np.bincount(task, (variance * weight * (said.mean - centres.mean[task])) ** 2 / widths)
    determined = np.bincount(task, variance * weight * (1 - weight * centres.variance[task]))
    pooled = (squares.sum() + USUAL_VARIANCE) / (determined.sum() + 1)
    return prior, Quality(
        centres.mean, np.log((squares + POOLING * pooled) / (determined + POOLING)), np.log([between])
    )


def _centres(said: Gaussians, quality: Quality, ruler: Ruler) -> tuple[Gaussians, float]:
    """The belief about each task's centre, and a new variance between centres. They are compared as grades."""
    if len(ruler.unit) == 1:
        return said.times(Gaussians(np.array([0.1]), np.zeros(1))), 1.0
    size = ruler.unit / np.sqrt(np.mean(ruler.unit**2))
    origin, between = ruler.centre / ruler.unit * size, np.exp(quality.log_between[0])
    seen, weight = origin + size * said.mean, 1 / (between + size**2 * said.variance)
    middle = np.average(seen, weights=weight)
    precision = size**2 / (between + 1 / weight.sum())
    centres = said.times(Gaussians(precision, precision * (middle - origin) / size))
    return centres, (np.sum((between * weight * (seen - middle)) ** 2) + 0.3) / (between * weight.sum() + 1)
