"""Errors held in common, which messages between neighbours cannot see.

Rankings within small separate groups do not show how the groups compare, and a rater who meets an item again brings
the same taste to it.
"""

from typing import NamedTuple

import numpy as np

from peerrank.grading.groups import components
from peerrank.stats.arrays import Floats, Ints

POOLING = 30
"""The number of raters who must repeat an item before its own evidence counts as much as all items'."""


class SharedError(NamedTuple):
    variance: Floats
    """By item."""
    group: Ints
    """By item."""


def of_rankings(item: Ints, start: Ints, task: Ints, variance: Floats) -> SharedError:
    """`variance` is the variance of each item's quality, whose prior variance is 1."""
    group = components(len(task), start, item)
    together, others = _sizes(group, task)
    counted = np.bincount(group, variance)[group] / together**2
    return SharedError(np.maximum(1 / together - 1 / (together + others) - counted, 0), group)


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
