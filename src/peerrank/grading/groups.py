"""Finding the groups of items that are linked by comparisons, or by shared raters."""

import numpy as np

from peerrank.data.questions import Rankings, Scores
from peerrank.stats.arrays import Ints
from peerrank.stats.components import find_components
from peerrank.stats.numeric import ranks_within


def comparison_groups(rankings: Rankings, *, ties_count: bool) -> Ints:
    """Return each item's group in its task, from 1 for the largest. No chain of comparisons joins two groups.

    Unless `ties_count`, a list in which all items tie links nothing.
    """
    last_tier = rankings.tier[rankings.start[1:] - 1]
    is_link = np.ones(len(rankings), dtype=np.bool_) if ties_count else last_tier > 0
    root = find_components(len(rankings.items), rankings.start, rankings.item, is_link)
    return _number_by_size(root, rankings.item_task)


def panel_groups(scores: Scores) -> Ints:
    """Return each item's panel in its task, from 1 for the largest. A panel is the items that shared raters link."""
    rater_start = np.append(0, np.cumsum(np.bincount(scores.rater)))
    items_by_rater = scores.item[np.argsort(scores.rater)]
    root = find_components(len(scores.items), rater_start, items_by_rater)
    return _number_by_size(root, scores.item_task)


def _number_by_size(root: Ints, item_task: Ints) -> Ints:
    """Number each task's components from 1 for the largest. Of equal ones, that with the lower root comes first."""
    n_items = len(root)
    if not root.any():
        return np.ones(n_items, dtype=np.int64)
    # Each (task, root) pair is coded as one number.
    keys, item_group, size = np.unique(item_task * n_items + root, return_inverse=True, return_counts=True)
    tie_break = np.arange(len(keys)) / len(keys)
    group_task = keys // n_items
    return ranks_within(size - tie_break, group_task)[item_group]
