"""Adding up the criteria of each review into one score.

A review that lacks a criterion of its task has no total, since a blank is never a zero.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from peerrank.data.build import build_scores, with_dropped
from peerrank.data.context import Context
from peerrank.data.names import folded
from peerrank.data.questions import Scores
from peerrank.data.vocabulary import is_total
from peerrank.errors import InputError
from peerrank.grading.notices import about_input
from peerrank.notices import Notice
from peerrank.stats.arrays import Bools
from peerrank.wording import listed

_MOST_OF_A_SCALE = 0.75
"""If no criterion reaches this share of `--scale`, the user may have meant it as the scale of the total."""


class PlainSum(NamedTuple):
    """Each review's unweighted total, and the criteria that it holds."""

    total: Scores
    criteria: list[Scores]


def sum_criteria(
    criteria: Sequence[Scores], context_columns: Sequence[str], *, scale_given: bool
) -> tuple[PlainSum, list[Notice]]:
    """Add up each review's criteria, other than any that is already a total.

    With `scale_given`, the criteria's scale comes from `--scale`, by which the user may have meant that of the total.
    """
    points = tabulate_criteria(criteria)
    existing_totals = _find_existing_totals(criteria, points)
    notices = [about_input.total_not_added(column=criteria[column].name) for column in existing_totals]
    added_columns = [column for column in range(len(criteria)) if column not in existing_totals]
    points = points.iloc[:, added_columns]
    added = [criteria[column] for column in added_columns]

    # A task is taken to ask for each criterion that any of its reviews answers.
    is_asked = points.notna().groupby(level="task").transform("any").to_numpy()
    name = " + ".join(criterion.name for criterion in added)
    total, total_notices = total_complete_reviews(name, added, points, is_asked, context_columns)
    scale, scale_notices = _choose_scale(total, added, points, is_asked, scale_given=scale_given)

    for criterion in added:
        for reason, count in criterion.dropped.items():
            total = with_dropped(total, reason, count)
    fully_staff_graded = set.intersection(*(set(criterion.gold) for criterion in added))
    gold = {key: sum(criterion.gold[key] for criterion in added) for key in fully_staff_graded}
    total = replace(total, scale=scale, lower_is_better=added[0].lower_is_better, gold=gold)
    return PlainSum(total, added), notices + total_notices + scale_notices


def total_complete_reviews(
    name: str, criteria: Sequence[Scores], points: pd.DataFrame, is_asked: Bools, context_columns: Sequence[str]
) -> tuple[Scores, list[Notice]]:
    """Return a question that holds the total of each review that answers every criterion asked of it.

    `points` and `is_asked` have shape (n_reviews, n_criteria). The question keeps the criteria's `context_columns`.
    """
    is_complete = (points.notna() | ~is_asked).all(axis=1)
    if not is_complete.any():
        names = listed(criterion.name for criterion in criteria)
        raise InputError(f"No review answers all of {names}. Choose criteria with --value.", code="incomplete_reviews")
    totals = points[is_complete].sum(axis=1)
    reviews = totals.index
    context = {column: _collect_context(criteria, column, reviews) for column in context_columns}
    total, _ = build_scores(
        name,
        score=totals.to_numpy(dtype=np.float64, copy=True),
        task=reviews.get_level_values("task"),
        item=reviews.get_level_values("item"),
        rater=reviews.get_level_values("rater"),
        anonymous=any(criterion.anonymous for criterion in criteria),
        context=Context(context, decimal=criteria[0].context.decimal),
    )
    total = with_dropped(total, "review lacks a criterion", int((~is_complete).sum()))
    return total, _warn_of_incomplete_reviews(is_complete)


def review_keys(scores: Scores) -> pd.MultiIndex:
    """Return the ids of each review's task, item and rater."""
    # Only the short tables of ids are coded, and not an id for each review.
    task_code, tasks = pd.factorize(scores.tasks, sort=True)
    item_code, items = pd.factorize(scores.items, sort=True)
    rater_code, raters = pd.factorize(scores.raters, sort=True)
    codes = [task_code[scores.item_task[scores.item]], item_code[scores.item], rater_code[scores.rater]]
    return pd.MultiIndex([tasks, items, raters], codes, names=["task", "item", "rater"])


def tabulate_criteria(criteria: Sequence[Scores]) -> pd.DataFrame:
    """Return the scores with shape (n_reviews, n_criteria), under the `review_keys`, with NaN for a blank."""
    return pd.concat([pd.Series(criterion.score, review_keys(criterion)) for criterion in criteria], axis=1)


def _collect_context(criteria: Sequence[Scores], column: str, reviews: pd.Index) -> np.ndarray:
    """Return each review's cell of a context column, from the first criterion that the review answers."""
    cells = pd.concat([pd.Series(criterion.context[column], review_keys(criterion)) for criterion in criteria])
    return np.asarray(cells[~cells.index.duplicated()].reindex(reviews))


def _warn_of_incomplete_reviews(is_complete: pd.Series) -> list[Notice]:
    """Name the items, and then the raters, that have no complete review."""
    notices = []
    for role, levels in (("item", ["task", "item"]), ("rater", ["rater"])):
        is_kept = is_complete.groupby(level=levels).any()
        lost = is_kept.index[~is_kept].get_level_values(role)
        if len(lost):
            notices.append(about_input.incomplete_reviews(role=role, names=lost.tolist()))
    return notices


def _find_existing_totals(criteria: Sequence[Scores], points: pd.DataFrame) -> list[int]:
    """Return the columns that are named as totals or means, or else one that is the sum of two or more others."""
    named = [column for column, criterion in enumerate(criteria) if is_total(folded(criterion.name).split())]
    if named:
        return named if len(named) < len(criteria) else []
    if len(criteria) <= 2:
        return []
    row_sums = points.sum(axis=1)
    for column in range(len(criteria)):
        scores = points.iloc[:, column].dropna()
        # A column that is the sum of the others is half of the sum of all.
        if np.allclose(2 * scores, row_sums[scores.index]):
            return [column]
    return []


def _choose_scale(
    total: Scores, criteria: Sequence[Scores], points: pd.DataFrame, is_asked: Bools, *, scale_given: bool
) -> tuple[tuple[float, float] | None, list[Notice]]:
    """Return the scale of a plain sum: `--scale` if the totals fit on it, or else the sum of the criteria's scales."""
    scales = [criterion.scale for criterion in criteria if criterion.scale]
    notices = []
    if scale_given and scales:
        low, high = scales[0]
        lowest_total = float(total.score.min())
        highest_total = float(total.score.max())
        if low <= lowest_total and highest_total <= high:
            return (low, high), []
        if points.max(axis=None) < low + _MOST_OF_A_SCALE * (high - low):
            notices.append(
                about_input.scale_of_criteria(
                    low=low, high=high, lowest_total=lowest_total, highest_total=highest_total
                )
            )
    if len(scales) < len(criteria) or not is_asked.all():
        return None, notices
    summed_low, summed_high = np.sum(scales, axis=0).tolist()
    return (summed_low, summed_high), notices
