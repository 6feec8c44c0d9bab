"""Holding back the reviews that must not count: those outside the plan or the roster, and those of missing work.

Otherwise friends, or anybody with the form's link, could raise a grade by adding reviews that nobody asked for.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from peerrank.courses import notices as catalogue
from peerrank.courses.course_file import errors_under_key
from peerrank.courses.plan import Plan, Work
from peerrank.courses.sheet import MarkSheet
from peerrank.courses.unmatched import are_many
from peerrank.data.build import take_reviews, with_dropped
from peerrank.data.names import folded
from peerrank.data.questions import ItemKey, Scores
from peerrank.errors import InputError
from peerrank.grading.questions import Gradable, rater_of_each_review
from peerrank.notices import Notice
from peerrank.wording import listed

NOT_ON_ROSTER = "not on the roster"
NOT_IN_PLAN = "not in the plan"
NOT_SUBMITTED = "work not submitted"


class Admitted(NamedTuple):
    """An assignment's reviews, divided into those that count and those that are held back."""

    question: Gradable
    """The reviews that count."""
    held_back: pd.DataFrame
    """A row for each other review, with its `rater`, `item`, `score` and `reason`. A ranking has no score."""


def hold_back_reviews(
    question: Gradable,
    writers: Mapping[str, Sequence[int]],
    plan: Plan | None,
    missing_work: Sequence[Work],
    sheet: MarkSheet,
) -> tuple[Admitted, list[Notice]]:
    """Divide the reviews into those that count and those that are held back. `writers` has the rows of each rater."""
    keys = question.item_keys()
    raters = question.raters[rater_of_each_review(question)]
    missing_items = frozenset().union(*(work.items for work in missing_work))
    allowed_items = None
    if plan is not None and not plan.is_from_platform and not question.anonymous:
        allowed_items = {rater: _find_allowed_items(rater, rows, plan, sheet) for rater, rows in writers.items()}

    def find_reason(rater: str, key: ItemKey) -> str:
        if key in missing_items:
            return NOT_SUBMITTED
        if allowed_items is None:
            return ""
        allowed = allowed_items[rater]
        if allowed is None:
            return NOT_ON_ROSTER
        return "" if key in allowed else NOT_IN_PLAN

    reasons = np.array([find_reason(rater, keys[item]) for rater, item in zip(raters, question.item, strict=True)])
    is_counted = reasons == ""
    scores = question.score if isinstance(question, Scores) else np.nan
    reviews = pd.DataFrame({"rater": raters, "item": question.items[question.item], "score": scores, "reason": reasons})
    held_back = reviews[~is_counted].drop_duplicates(["rater", "item"], ignore_index=True)
    if is_counted.all():
        return Admitted(question, held_back), []

    if plan is not None:
        with errors_under_key("plan", sheet.assignment):
            _refuse_other_plan(plan, reviews.drop_duplicates(["rater", "item"]))
    if not is_counted.any():
        with errors_under_key("not_submitted", sheet.assignment):
            raise InputError("it names all the work that was reviewed, so there is nothing to grade.")
    kept = with_dropped(take_reviews(question, is_counted), "held back", int((~is_counted).sum()))
    notices = [
        catalogue.reviews_held_back(count=len(group), reason=reason, raters=sorted(set(group["rater"])))
        for reason, group in held_back.groupby("reason")
    ]
    return Admitted(kept, held_back), notices


def _find_allowed_items(rater: str, rows: Sequence[int], plan: Plan, sheet: MarkSheet) -> set[ItemKey] | None:
    """Return the items that this rater was to review, or None if the rater is no student or listed outsider."""
    # Where students share the name, a review counts for the work if any of them was to write it.
    possible_rows = rows or sheet.roster.rows_named(rater)
    if not possible_rows and not sheet.cohort.is_outsider(rater):
        return None
    duties = [work.items for row in possible_rows for work in plan.duties.get(row, ())]
    earlier_duties = [plan.earlier_items.get(row, ()) for row in possible_rows]
    return plan.items_of_rater.get(folded(rater), set()).union(*duties, *earlier_duties)


def _refuse_other_plan(plan: Plan, reviews: pd.DataFrame) -> None:
    """Stop if the plan seems to be another assignment's: many reviews are outside it, and many in it are undone."""
    n_counted = int((reviews["reason"] == "").sum())
    unplanned = reviews[reviews["reason"] == NOT_IN_PLAN]
    n_undone = sum(map(len, plan.duties.values())) - n_counted
    if are_many(min(len(unplanned), n_undone), len(reviews)) or (len(unplanned) and not n_counted):
        rater, item = unplanned.iloc[0][["rater", "item"]]
        raise InputError(
            f"it does not fit the reviews. {len(unplanned):,} of the {len(reviews):,} are not in it, such as that of "
            f"{listed([item])} by {listed([rater])}. Give this assignment's plan, or add those reviews to it.",
            code="plan_mismatch",
        )
