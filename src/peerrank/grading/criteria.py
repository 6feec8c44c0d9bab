"""Making the grades of a rubric's criteria add up to the grade of its total.

Each criterion is first fitted on its own, which gives its raters' figures, its intervals and a first correction of
each review. Its grade is then made again with the total's weights, so that the parts add up exactly.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from peerrank.data.questions import Scores
from peerrank.grading.fit import Bounds, clipped
from peerrank.grading.fitting import Fitted
from peerrank.grading.rubric import Marks, review_keys
from peerrank.grading.weighted_mean import WeightedMean, ratio
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.numeric import max_by, min_by


class _Criterion(NamedTuple):
    """One criterion, laid out along the total's reviews and items. It has zeros where it is not part of the total."""

    review: Ints
    """The criterion's own number for each review of the total, or -1."""
    item: Ints
    """Likewise for each item."""
    worth: Floats
    """By item: the points of the total that one point of the criterion gives."""
    corrected: Floats
    floor: Floats
    ceiling: Floats
    """By review, in points of the total: its corrected score, and how far that may move."""
    is_unanimous: Bools
    """By review: whether all of its item's reviews gave this criterion the same end of its scale."""


def make_criteria_add_up(total: Fitted, criteria: Sequence[Fitted], marks: Marks) -> list[Fitted]:
    """Return the total and then the criteria, with grades that add up. Results of other methods stay as they are."""
    if any(fitted.fit.terms is None for fitted in (total, *criteria)):
        return [total, *criteria]
    parts = [_laid_along(total, criterion, marks) for criterion in criteria]
    if total.units == "grades" and any(criterion.anchors is not None for criterion in criteria):
        total = _follow_staff_graded_criteria(total, parts)
    terms = replace(_terms(total), corrected=_pinned_reviews(total, _terms(total).corrected))
    corrected = _distribute_correction(terms.corrected, parts)
    pull = _distribute_pull(terms, corrected)
    regraded = [
        _with_terms(criterion, part, replace(terms, corrected=own_corrected, pull=pull), marks)
        for criterion, part, own_corrected in zip(criteria, parts, corrected, strict=True)
    ]
    differs = ~np.isclose(corrected.sum(axis=0), terms.corrected, rtol=0, atol=1e-6)
    if differs.any():
        caveat = {"staff_total_differs": {"items": total.question.items[np.unique(terms.item[differs])]}}
        total = replace(total, fit=replace(total.fit, caveats=total.fit.caveats | caveat))
    follows_staff = any(fitted.anchors is not None for fitted in (total, *criteria))
    return [replace(fitted, follows_staff=follows_staff) for fitted in (total, *regraded)]


def _follow_staff_graded_criteria(total: Fitted, parts: Sequence[_Criterion]) -> Fitted:
    """Make the total's reviews the sums of their criteria, whose staff grades say more than those of the total."""
    terms = _terms(total)
    sums = np.sum([part.corrected for part in parts], axis=0)
    return _regraded(total, replace(terms, corrected=sums).pulled_by(terms.grade - terms.unpulled))


def _distribute_correction(total: Floats, parts: Sequence[_Criterion]) -> Floats:
    """Return corrected criteria, of shape (n_criteria, n_reviews), that add up to each review's corrected `total`.

    They share the difference in proportion to the room that each has on its scale. A criterion on which all the
    reviews gave the same end of the scale moves only if the others have too little room.
    """
    corrected = np.array([part.corrected for part in parts])
    is_unanimous = np.array([part.is_unanimous for part in parts])
    for may_move in (~is_unanimous, is_unanimous):
        difference = total - corrected.sum(axis=0)
        ends = np.array([np.where(difference > 0, part.ceiling, part.floor) for part in parts])
        room = may_move * (ends - corrected)
        corrected += room * np.clip(ratio(difference, room.sum(axis=0)), 0, 1)
    return corrected


def _distribute_pull(total: WeightedMean, corrected: Floats) -> Floats:
    """Return the one pull, by item, with which the criteria together move as far towards the class as the total."""
    move = total.grade - total.unpulled
    room = np.sum([replace(total, corrected=criterion).room(move > 0) for criterion in corrected], axis=0)
    return ratio(move, room)


def _terms(fitted: Fitted) -> WeightedMean:
    assert fitted.fit.terms is not None
    return fitted.fit.terms


def _pinned_reviews(fitted: Fitted, corrected: Floats) -> Floats:
    """Return the corrected reviews, with those of a staff-graded item all set to its staff grade."""
    if fitted.anchors is None:
        return corrected
    staff_grade = fitted.anchors[fitted.question.item]
    return np.where(np.isnan(staff_grade), corrected, staff_grade)


def _laid_along(total: Fitted, criterion: Fitted, marks: Marks) -> _Criterion:
    totals = total.question
    scores = criterion.question
    assert isinstance(totals, Scores) and isinstance(scores, Scores)
    tasks = totals.tasks[totals.item_task]
    minimum = scores.scale[0] if scores.scale else 0.0
    maximum = marks.maximum.loc[tasks, scores.name].fillna(0).to_numpy()
    worth = ratio(100 * marks.share.loc[tasks, scores.name].fillna(0).to_numpy(), maximum)
    review = np.where(worth[totals.item] > 0, review_keys(scores).get_indexer(review_keys(totals)), -1)
    item = np.where(worth > 0, _item_keys(scores).get_indexer(_item_keys(totals)), -1)

    corrected = _pinned_reviews(criterion, _terms(criterion).corrected)[review] * worth[totals.item]
    is_pinned = False if criterion.anchors is None else ~np.isnan(criterion.anchors[item])[totals.item]
    given = scores.score[review]
    is_unanimous = (min_by(totals.item, given) == maximum) | (max_by(totals.item, given) == minimum)
    return _Criterion(
        review=review,
        item=item,
        worth=worth,
        corrected=corrected,
        floor=np.where(is_pinned, corrected, (minimum * worth)[totals.item]),
        ceiling=np.where(is_pinned, corrected, (maximum * worth)[totals.item]),
        is_unanimous=is_unanimous[totals.item],
    )


def _item_keys(scores: Scores) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays([scores.tasks[scores.item_task], scores.items])


def _with_terms(criterion: Fitted, part: _Criterion, terms: WeightedMean, marks: Marks) -> Fitted:
    """Return the criterion with these `terms`, which are in the total's order and points.

    A review that lacks another criterion has no total, so it gets no weight here. An item without any total keeps the
    criterion's own result.
    """
    own = _terms(criterion)
    has_review = part.review >= 0
    has_item = part.item >= 0
    corrected = own.corrected.copy()
    corrected[part.review[has_review]] = ratio(terms.corrected, part.worth[terms.item])[has_review]
    weight = np.where(np.isin(own.item, part.item), 0.0, own.weight)
    weight[part.review[has_review]] = terms.weight[has_review]
    pull = own.pull.copy()
    pull[part.item[has_item]] = terms.pull[has_item]

    regraded = _regraded(criterion, WeightedMean(own.item, corrected, weight, pull))
    question = criterion.question
    maximum = marks.maximum.loc[question.tasks[question.item_task], question.name].to_numpy()
    return replace(regraded, fit=clipped(regraded.fit, (np.zeros_like(maximum), maximum)))


def _regraded(fitted: Fitted, terms: WeightedMean) -> Fitted:
    """Return the result with the grades of these `terms`, and its intervals moved along. Staff grades stay pinned."""
    fit = fitted.fit
    score = terms.grade if fitted.anchors is None else np.where(np.isnan(fitted.anchors), terms.grade, fitted.anchors)

    def moved(bounds: Bounds | None) -> Bounds | None:
        return bounds and Bounds(bounds.low + score - fit.score, bounds.high + score - fit.score)

    fit = replace(fit, score=score, terms=terms, bounds=moved(fit.bounds), staff_bounds=moved(fit.staff_bounds))
    scale = fitted.question.scale
    return replace(fitted, fit=clipped(fit, scale) if scale else fit)
