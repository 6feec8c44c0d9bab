"""Making the grades of a rubric's criteria add up to the grade of its total.

Each criterion is first fitted on its own, which gives its raters' figures, its intervals and a first correction of
each review. Its grade is then made again with the total's weights, so that the parts add up exactly.

A grade is a `WeightedMean` of corrected reviews. So the criteria's grades add up to the total's if they all use its
weights, if each review's corrected criteria add up to its corrected total, and if their pulls together move the grade
as far as its pull does.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from peerrank.data.questions import Scores
from peerrank.estimators.classic.fit import Bounds
from peerrank.grading.fit import clip_to_scale
from peerrank.grading.fitting import Fitted
from peerrank.grading.rubric import RubricScores
from peerrank.grading.totals import review_keys
from peerrank.grading.weighted_mean import WeightedMean, ratio
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.numeric import max_by, min_by


class _AlignedCriterion(NamedTuple):
    """One criterion, laid out along the total's reviews and items. It has zeros where it is not part of the total."""

    review: Ints
    """Shape (n_reviews,): the criterion's own code for each review of the total, or -1."""
    item: Ints
    """Shape (n_items,): the criterion's own code for each item of the total, or -1."""
    worth: Floats
    """Shape (n_items,): the points of the total that one point of the criterion gives."""
    corrected: Floats
    """Shape (n_reviews,): the corrected score, in points of the total."""
    floor: Floats
    """Shape (n_reviews,): the lowest value to which the corrected score may move."""
    ceiling: Floats
    """Shape (n_reviews,): the highest value to which it may move."""
    is_unanimous: Bools
    """Shape (n_reviews,): whether all of its item's reviews gave this criterion the same end of its scale."""


def make_criteria_add_up(total: Fitted, criteria: Sequence[Fitted], rubric_scores: RubricScores) -> list[Fitted]:
    """Return the total and then the criteria, with grades that add up. Results of other methods stay as they are."""
    if any(fitted.fit.terms is None for fitted in (total, *criteria)):
        return [total, *criteria]
    aligned_criteria = [_align_with_total(total, criterion, rubric_scores) for criterion in criteria]
    if total.units == "grades" and any(criterion.anchors is not None for criterion in criteria):
        total = _follow_staff_graded_criteria(total, aligned_criteria)

    # Each criterion takes over the total's weights, a part of each review's correction, and a common pull.
    terms = replace(_terms(total), corrected=_pin_reviews(total, _terms(total).corrected))
    corrected = _distribute_correction(terms.corrected, aligned_criteria)
    pull = _distribute_pull(terms, corrected)
    regraded = [
        _with_terms(criterion, aligned, replace(terms, corrected=criterion_reviews, pull=pull), rubric_scores)
        for criterion, aligned, criterion_reviews in zip(criteria, aligned_criteria, corrected, strict=True)
    ]

    # The criteria fail to add up only where staff gave a total that contradicts their grades of its criteria.
    differs = ~np.isclose(corrected.sum(axis=0), terms.corrected, rtol=0, atol=1e-6)
    if differs.any():
        caveat = {"staff_total_differs": {"items": total.question.items[np.unique(terms.item[differs])]}}
        total = replace(total, fit=replace(total.fit, caveats=total.fit.caveats | caveat))
    follows_staff = any(fitted.anchors is not None for fitted in (total, *criteria))
    return [replace(fitted, follows_staff=follows_staff) for fitted in (total, *regraded)]


def _follow_staff_graded_criteria(total: Fitted, aligned_criteria: Sequence[_AlignedCriterion]) -> Fitted:
    """Make the total's reviews the sums of their criteria, whose staff grades say more than those of the total."""
    terms = _terms(total)
    sums = np.sum([aligned.corrected for aligned in aligned_criteria], axis=0)
    return _regrade(total, replace(terms, corrected=sums).pulled_by(terms.grade - terms.unpulled))


def _distribute_correction(corrected_total: Floats, aligned_criteria: Sequence[_AlignedCriterion]) -> Floats:
    """Return corrected criteria, of shape (n_criteria, n_reviews), that add up to each review's `corrected_total`.

    They share the difference in proportion to the room that each has on its scale. A criterion on which all the
    reviews gave the same end of the scale moves only if the others have too little room.
    """
    corrected = np.array([aligned.corrected for aligned in aligned_criteria])
    is_unanimous = np.array([aligned.is_unanimous for aligned in aligned_criteria])
    for may_move in (~is_unanimous, is_unanimous):
        difference = corrected_total - corrected.sum(axis=0)
        ends = np.array([np.where(difference > 0, aligned.ceiling, aligned.floor) for aligned in aligned_criteria])
        room = np.where(may_move, ends - corrected, 0.0)
        corrected += room * np.clip(ratio(difference, room.sum(axis=0)), 0, 1)
    return corrected


def _distribute_pull(total_terms: WeightedMean, corrected: Floats) -> Floats:
    """Return the one pull, by item, with which the criteria together move as far towards the class as the total."""
    move = total_terms.grade - total_terms.unpulled
    room = np.sum([replace(total_terms, corrected=criterion).room(move > 0) for criterion in corrected], axis=0)
    return ratio(move, room)


def _terms(fitted: Fitted) -> WeightedMean:
    assert fitted.fit.terms is not None
    return fitted.fit.terms


def _pin_reviews(fitted: Fitted, corrected: Floats) -> Floats:
    """Return the corrected reviews, with those of a staff-graded item all set to its staff grade."""
    if fitted.anchors is None:
        return corrected
    staff_grade = fitted.anchors[fitted.question.item]
    return np.where(np.isnan(staff_grade), corrected, staff_grade)


def _align_with_total(total: Fitted, criterion: Fitted, rubric_scores: RubricScores) -> _AlignedCriterion:
    """Return a criterion's corrected reviews in the order and in the points of the total."""
    totals = total.question
    scores = criterion.question
    assert isinstance(totals, Scores) and isinstance(scores, Scores)
    tasks = totals.tasks[totals.item_task]
    minimum = scores.scale[0] if scores.scale else 0.0
    maximum = rubric_scores.maximum.loc[tasks, scores.name].fillna(0).to_numpy()
    worth = ratio(100 * rubric_scores.share.loc[tasks, scores.name].fillna(0).to_numpy(), maximum)
    review = np.where(worth[totals.item] > 0, review_keys(scores).get_indexer(review_keys(totals)), -1)
    item = np.where(worth > 0, _item_keys(scores).get_indexer(_item_keys(totals)), -1)

    # A code of -1 picks an arbitrary review, which its worth of 0 then cancels.
    corrected = _pin_reviews(criterion, _terms(criterion).corrected)[review] * worth[totals.item]
    is_pinned = np.zeros(len(totals), dtype=np.bool_)
    if criterion.anchors is not None:
        is_pinned = ~np.isnan(criterion.anchors[item])[totals.item]
    given = scores.score[review]
    is_unanimous = (min_by(totals.item, given) == maximum) | (max_by(totals.item, given) == minimum)
    return _AlignedCriterion(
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


def _with_terms(
    criterion: Fitted, aligned: _AlignedCriterion, terms: WeightedMean, rubric_scores: RubricScores
) -> Fitted:
    """Return the criterion with these `terms`, which are in the total's order and points.

    A review that lacks another criterion has no total, so it gets no weight here. An item without any total keeps the
    criterion's own result.
    """
    separate = _terms(criterion)
    has_review = aligned.review >= 0
    has_item = aligned.item >= 0
    corrected = separate.corrected.copy()
    corrected[aligned.review[has_review]] = ratio(terms.corrected, aligned.worth[terms.item])[has_review]
    weight = np.where(np.isin(separate.item, aligned.item), 0.0, separate.weight)
    weight[aligned.review[has_review]] = terms.weight[has_review]
    pull = separate.pull.copy()
    pull[aligned.item[has_item]] = terms.pull[has_item]

    regraded = _regrade(criterion, WeightedMean(separate.item, corrected, weight, pull))
    question = criterion.question
    maximum = rubric_scores.maximum.loc[question.tasks[question.item_task], question.name].to_numpy()
    return replace(regraded, fit=clip_to_scale(regraded.fit, (np.zeros_like(maximum), maximum)))


def _regrade(fitted: Fitted, terms: WeightedMean) -> Fitted:
    """Return the result with the grades of these `terms`, and its intervals moved along. Staff grades stay pinned."""
    fit = fitted.fit
    score = terms.grade if fitted.anchors is None else np.where(np.isnan(fitted.anchors), terms.grade, fitted.anchors)

    def move_bounds(bounds: Bounds | None) -> Bounds | None:
        if bounds is None:
            return None
        return Bounds(bounds.low + score - fit.score, bounds.high + score - fit.score)

    fit = replace(
        fit, score=score, terms=terms, bounds=move_bounds(fit.bounds), staff_bounds=move_bounds(fit.staff_bounds)
    )
    scale = fitted.question.scale
    return replace(fitted, fit=clip_to_scale(fit, scale) if scale else fit)
