"""A flag in plain words for each rater. A flag can cost a student, so each needs clear evidence."""

import numpy as np

from peerrank.data.questions import Rankings, Scores
from peerrank.grading.fit import Fit
from peerrank.stats.arrays import Bools, Floats, Ids, Ints
from peerrank.stats.numeric import mean_by

CARELESS, SAME, REVERSED = "careless", "same score for everyone", "reversed"
HARSH, LENIENT, TOO_FEW = "harsh", "lenient", "too few reviews to tell"
ONE_SIDED = "favours one side"
DOUBTED = (CARELESS, SAME, REVERSED, ONE_SIDED)
"""The flags of raters whose reviews say little about the work."""

SURE = 0.9
MIN_REVIEWS = 3
_MIN_SAME_SCORES = 4
_MIN_TIES = 10
_NOTABLE_BIAS = 0.5  # In standard deviations of all scores within a task.
_CLEAR_BIAS = 2.0  # In standard errors.


def rater_flags(question: Scores | Rankings, fit: Fit) -> Ids:
    """The first flag that holds for each rater, or an empty text. `fit` is the default model's."""
    nobody = np.zeros(len(question.raters), dtype=np.bool_)
    harsh = lenient = nobody
    if isinstance(question, Scores):
        # A review that nobody else's can be set beside says nothing about its rater.
        checkable = (np.bincount(question.item) > 1) | (fit.se == 0)
        few = np.bincount(question.rater, checkable[question.item]) < MIN_REVIEWS
        same = _same_score(question, fit.score)
        harsh, lenient = _biased(question, fit) if fit.bias is not None else (nobody, nobody)
    else:
        steps = np.bincount(question.rater, question.lengths - 1)
        few = steps < MIN_REVIEWS
        never_chooses = np.bincount(question.rater, question.tier[question.start[1:] - 1]) == 0
        longest = np.zeros(len(steps), dtype=np.int64)
        np.maximum.at(longest, question.rater, question.lengths)
        same = never_chooses & ((steps >= _MIN_TIES) | (longest > _MIN_SAME_SCORES))
        same &= _items_differ(question.place_rater, fit.score[question.item])
    careless, backwards = (nobody if chance is None else chance > SURE for chance in (fit.p_careless, fit.p_reversed))
    if isinstance(question, Scores):
        same |= careless & _constant(question)
    holds = {TOO_FEW: few, SAME: same, REVERSED: backwards, CARELESS: careless, HARSH: harsh, LENIENT: lenient}
    return np.array([*holds, ""], dtype=object)[np.argmax([*holds.values(), ~nobody], axis=0)]


def _same_score(scores: Scores, result: Floats) -> Bools:
    enough = np.bincount(scores.rater) >= _MIN_SAME_SCORES
    return enough & _constant(scores) & _items_differ(scores.rater, result[scores.item])


def _constant(scores: Scores) -> Bools:
    return _variance(scores.rater, scores.score) <= 1e-18 * scores.score.var()


def _items_differ(rater: Ints, result: Floats) -> Bools:
    """Whether each rater's items differ about as much as the typical rater's; alike items may deserve one score."""
    variance = _variance(rater, result)
    rounding_error = 1e-18 * np.mean(result**2)
    return variance > np.median(variance) / 2 + rounding_error


def _variance(rater: Ints, values: Floats) -> Floats:
    return mean_by(rater, (values - mean_by(rater, values)[rater]) ** 2)


def _biased(scores: Scores, fit: Fit) -> tuple[Bools, Bools]:
    assert fit.bias is not None
    task = scores.item_task[scores.item]
    least = _NOTABLE_BIAS * np.std(scores.score - mean_by(task, scores.score)[task])
    if fit.bias_se is not None:
        least = np.maximum(least, _CLEAR_BIAS * fit.bias_se)
    generosity = -fit.bias if scores.lower_is_better else fit.bias
    return generosity < -least, generosity > least
