"""Scores so far from all others (850 for 8.5) that they would set the scale for the whole class."""

from dataclasses import replace

import numpy as np

from peerrank.arrays import Floats, Ints
from peerrank.data.questions import Scores
from peerrank.wording import counted, quoted

REACH = 3
"""A wild score lies beyond the middle 90% of its task's scores by this many times their range."""
ENOUGH_SCORES = 21


def tamed(scores: Scores) -> tuple[Scores, tuple[str, ...]]:
    """With wild scores drawn in, and a warning if there were any. An item's only score stands, as do two that agree."""
    task = scores.item_task[scores.item]
    ordered, first, count = _sorted_within(scores.score, task)
    low, high = ordered[first + count // 20], ordered[first + count - 1 - count // 20]
    reach = np.where((count >= ENOUGH_SCORES) & (high > low), REACH * (high - low), np.inf)
    if np.all((scores.score >= (low - reach)[task]) & (scores.score <= (high + reach)[task])):
        return scores, ()

    ordered, first, count = _sorted_within(scores.score, scores.item)
    second_lowest, second_highest = ordered[first + (count > 1)], ordered[first + count - 1 - (count > 1)]
    floor = np.minimum((low - reach)[task], (second_lowest - reach[scores.item_task] / REACH)[scores.item])
    ceiling = np.maximum((high + reach)[task], (second_highest + reach[scores.item_task] / REACH)[scores.item])
    score = np.clip(scores.score, floor, ceiling)
    wild = np.flatnonzero(score != scores.score)
    if not len(wild):
        return scores, ()
    row = wild[0]
    return replace(scores, score=score), (
        f"{counted(len(wild), 'score')} lay far outside the rest, such as {scores.score[row]:g} from rater "
        f"{quoted(scores.raters[scores.rater[row]])} for item {quoted(scores.items[scores.item[row]])}, which counts "
        f"as {score[row]:g}. Check for typing errors.",
    )


def _sorted_within(values: Floats, group: Ints) -> tuple[Floats, Ints, Ints]:
    """The values in order within each group, and each group's first place and size."""
    count = np.bincount(group)
    return values[np.lexsort((values, group))], np.cumsum(count) - count, count
