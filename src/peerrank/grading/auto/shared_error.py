"""Errors that items or judgements share. Messages cannot see them, so they are added to the intervals afterwards.

There are two. Rankings within small separate groups do not show how the groups compare. And a rater who meets an item
again brings the same personal taste to it, so the two judgements are not independent.
"""

from typing import NamedTuple

import numpy as np

from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.components import find_components

REPEATER_POOLING = 30
"""The number of raters who must repeat an item before its own evidence counts as much as that of all items."""


class GroupError(NamedTuple):
    """The error shared by a group of items that lists connect. Both arrays have shape (n_items,)."""

    variance: Floats
    group: Ints


def estimate_group_error(item: Ints, start: Ints, item_task: Ints, posterior_variance: Floats) -> GroupError:
    """Return the variance of the mean quality of each item's group, measured from the mean of its task.

    Quality has a prior variance of 1, so n of a task's N items have a mean with the variance 1/n - 1/N, and no list
    reduces that. The part that `posterior_variance` already holds is taken off. `item` and `start` are as in Rankings.
    """
    group = find_components(len(item_task), start, item)
    _, cell, cell_size = np.unique(group * (item_task.max() + 1) + item_task, return_inverse=True, return_counts=True)
    group_size = cell_size[cell]
    task_size = np.bincount(item_task)[item_task]
    already_counted = np.bincount(group, posterior_variance)[group] / group_size**2
    return GroupError(np.maximum(1 / group_size - 1 / task_size - already_counted, 0), group)


def excess_variance_from_repeats(item: Ints, rater: Ints, gradient: Floats) -> Floats:
    """Return what clustering by rater adds to the variance of each item's summed `gradient`.

    This is the middle term of the sandwich formula. The arguments have shape (n_places,), and the result has shape
    (n_items,). It is 0 for an item that no rater meets twice.
    """
    # A cluster is all the judgements of one item by one rater.
    n_raters = rater.max() + 1
    cluster_keys, cluster, cluster_size = np.unique(item * n_raters + rater, return_inverse=True, return_counts=True)
    cluster_item = cluster_keys // n_raters
    is_repeat = cluster_size > 1
    sum_of_squares = np.bincount(cluster, gradient**2)
    # An item's gradients sum to about zero, which hides the part of the error that its few raters have in common.
    leverage = np.minimum(cluster_size / np.bincount(item)[cluster_item], 0.5)
    cross_products = np.bincount(cluster, gradient) ** 2 / (1 - leverage) - sum_of_squares
    observed = np.bincount(cluster_item, cross_products * is_repeat)

    # An item's own figure is noisy, so it is drawn towards what the correlation over all items predicts for it.
    if_fully_correlated = np.bincount(cluster_item, sum_of_squares * (cluster_size - 1))
    correlation = np.clip(observed.sum() / (if_fully_correlated.sum() + 1e-12), 0, 1)
    expected = correlation * if_fully_correlated
    n_repeaters = np.bincount(cluster_item, is_repeat)
    return np.maximum(expected + (observed - expected) * n_repeaters / (n_repeaters + REPEATER_POOLING), 0)
