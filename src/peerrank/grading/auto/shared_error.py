"""Errors held in common, which messages between neighbours cannot see.

If the same three raters score everything, nothing shows how harsh the three are together; and rankings within small
separate groups do not show how the groups compare. A rater who meets an item again brings the same taste to it.
"""

from typing import NamedTuple

import numpy as np

from peerrank.grading.groups import components
from peerrank.stats.arrays import Bools, Floats, Ints

POOLING = 30
"""The number of raters who must repeat an item before its own evidence counts as much as all items'."""


class SharedError(NamedTuple):
    variance: Floats
    """By item."""
    group: Ints
    """By item."""
    affects_rank: Bools
    """By item: its task has other groups too."""


def of_scores(
    item: Ints, start: Ints, task: Ints, bias_variance: Floats, bias: float, quality: Floats, between: float
) -> SharedError:
    """Rater r scored `item[start[r]:start[r + 1]]`.

    The last four arguments are variances: of the belief in each rater's bias, and of biases, quality and task means.
    """
    group = np.unique(components(len(task), start, item), return_inverse=True)[1]
    rater_group = group[item[start[:-1]]]
    together, others = _sizes(group, task)
    raters, outside = np.bincount(rater_group), 1 - np.bincount(group)[group] / len(task)
    # A group's level is known from its raters being typical raters, and from its items being typical of their tasks.
    centre_variance = 1 / (others / quality + outside / between + 1e-12)
    precision = raters / bias + np.bincount(group, 1 / (quality + together * centre_variance))
    counted = np.bincount(rater_group, bias_variance) / raters**2
    # With few raters the variance of biases is itself a guess: widen about as Student's t would.
    return SharedError(np.maximum((1 + 4 / len(bias_variance)) / precision - counted, 0)[group], group, others > 0)


def of_rankings(item: Ints, start: Ints, task: Ints, variance: Floats) -> SharedError:
    """`variance` is the variance of each item's quality, whose prior variance is 1."""
    group = components(len(task), start, item)
    together, others = _sizes(group, task)
    counted = np.bincount(group, variance)[group] / together**2
    return SharedError(np.maximum(1 / together - 1 / (together + others) - counted, 0), group, others > 0)


def of_repeats(item: Ints, rater: Ints, gradient: Floats) -> Floats:
    """By item: what clustering by rater adds to the variance of its summed `gradient`; 0 if no rater meets it twice."""
    cells, cell, count = np.unique(item * (rater.max() + 1) + rater, return_inverse=True, return_counts=True)
    owner, squares = cells // (rater.max() + 1), np.bincount(cell, gradient**2)
    # An item's gradients sum to about zero, which hides the part of the error that its few raters have in common.
    leverage = np.minimum(count / np.bincount(item)[owner], 0.5)
    seen = np.bincount(owner, (np.bincount(cell, gradient) ** 2 / (1 - leverage) - squares) * (count > 1))
    possible = np.bincount(owner, squares * (count - 1))
    expected = np.clip(seen.sum() / (possible.sum() + 1e-12), 0, 1) * possible
    repeaters = np.bincount(owner, count > 1)
    return np.maximum(expected + (seen - expected) * repeaters / (repeaters + POOLING), 0)


def _sizes(group: Ints, task: Ints) -> tuple[Ints, Ints]:
    """For each item, how many items of its task are in its group, and how many are not."""
    _, cell, sizes = np.unique(group * (task.max() + 1) + task, return_inverse=True, return_counts=True)
    return sizes[cell], np.bincount(task)[task] - sizes[cell]
