"""Scores so far from all others (850 for 8.5) that they would set the scale for the whole class."""

from dataclasses import replace

import numpy as np

from peerrank.data.questions import Scores
from peerrank.stats.arrays import Floats, Ints

REACH = 3
"""A wild score lies beyond the middle 90% of its task's scores by this many times their range."""
ENOUGH_SCORES = 21


def winsorize(scores: Scores) -> tuple[Scores, Ints]:
    """With wild scores drawn in, and their rows. An item's only score stands, as do two that agree."""
    task = scores.item_task[scores.item]
    ordered, first, count = _sorted_within(scores.score, task)
    low, high = ordered[first + count // 20], ordered[first + count - 1 - count // 20]
    reach = np.where((count >= ENOUGH_SCORES) & (high > low), REACH * (high - low), np.inf)
    if np.all((scores.score >= (low - reach)[task]) & (scores.score <= (high + reach)[task])):
        return scores, np.zeros(0, np.int64)

    ordered, first, count = _sorted_within(scores.score, scores.item)
    second_lowest, second_highest = ordered[first + (count > 1)], ordered[first + count - 1 - (count > 1)]
    floor = np.minimum((low - reach)[task], (second_lowest - reach[scores.item_task] / REACH)[scores.item])
    ceiling = np.maximum((high + reach)[task], (second_highest + reach[scores.item_task] / REACH)[scores.item])
    score = np.clip(scores.score, floor, ceiling)
    return replace(scores, score=score), np.flatnonzero(score != scores.score)


def _sorted_within(values: Floats, group: Ints) -> tuple[Floats, Ints, Ints]:
    """The values in order within each group, and each group's first place and size."""
    count = np.bincount(group)
    return values[np.lexsort((values, group))], np.cumsum(count) - count, count
