"""Stopping at overrides and staff grades that seem to be in other units than they would be read in."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from peerrank.courses.appeals import Override
from peerrank.courses.columns import find_column
from peerrank.courses.course_file import errors_under_key
from peerrank.courses.notices import change_out_of_100
from peerrank.courses.reviews import Reviews
from peerrank.courses.sheet import MarkSheet
from peerrank.courses.staff_marks import find_stated_scale, read_staff_marks
from peerrank.courses.units import (
    ODDS_OF_OWN_POINTS,
    find_likelier_maximum,
    find_rival_maximum_of_change,
    list_own_points,
)
from peerrank.data.questions import Scores
from peerrank.errors import InputError
from peerrank.io.gold_and_weights import read_gold, read_gold_full_marks
from peerrank.notices import Notice
from peerrank.wording import quoted


def check_override_units(
    sheet: MarkSheet,
    reviews: Reviews | None,
    marks: pd.DataFrame,
    release: pd.DataFrame | None,
    overrides: Sequence[Override],
) -> list[Notice]:
    """Stop at the bare overrides that may well be in the assignment's own points, and warn of other bare changes.

    `marks` are those of the assignment's ledger.
    """
    # An override that gives the grade which was released has been seen by staff and student, and so is not in doubt.
    settled_rows = pd.Index([])
    if release is not None:
        settled_rows = marks.index[release["overridden"].eq(True) & (release["grade"] == marks["grade"])]
    bare_overrides = [override for override in overrides if override.is_bare and override.row not in settled_rows]
    if not bare_overrides:
        return []
    assignment = sheet.assignment
    column = find_column(assignment, sheet.roster, reviews)
    marks_scale = find_stated_scale(read_staff_marks(assignment), assignment) if assignment.marks else None
    marked_out_of = [marks_scale.high] if marks_scale else []
    points_of_grades = list_own_points(assignment, column, reviews) + marked_out_of
    # Staff see a grade in the gradebook's points or in their own, so nobody changes one in the points of a review.
    points_of_changes = list_own_points(assignment, column) + marked_out_of
    grades_before = marks["released"].fillna(marks["now"])
    class_median = grades_before[~marks["zeroed"]].median()

    doubts = []
    notices = []
    for override in bare_overrides:
        if np.isnan(override.change):
            number = override.grade
            expected = [grades_before[override.row], class_median]
            own_points = points_of_grades
            maximum = find_likelier_maximum(number, own_points, expected=expected, odds=ODDS_OF_OWN_POINTS)
        else:
            number = override.change
            # A change of 0 is the same under every maximum.
            own_points = [points for points in points_of_changes if points != 100 and 0 < abs(number) <= points]
            maximum = find_rival_maximum_of_change(number, own_points)
            if own_points:
                notices.append(change_out_of_100(place=override.place, change=number, points=own_points[0]))
        if maximum is not None:
            # The likeliest maximum need not be the one that was meant, so every one that fits is offered.
            # A bonus is offered as full marks, since no grade may pass them.
            maxima = sorted({maximum, 100, *(points for points in own_points if points >= number)})
            spellings = " or ".join(f"{min(number, points):g}/{points:g}" for points in maxima)
            doubts.append(
                f"{override.place}: {number:g} may be in the points of {quoted(assignment.name)}, and not out of 100. "
                f"Write it as {spellings}."
            )
    if doubts:
        with errors_under_key("overrides"):
            raise InputError("\n".join(doubts), code="ambiguous_units")
    return notices


def check_gold_units(sheet: MarkSheet, reviews: Reviews) -> None:
    """Stop if the staff grades in `gold` are not on the scale of the reviews, or are likelier to be on another."""
    assignment = sheet.assignment
    question = reviews.question
    # Staff grades set the scale of rankings, and grades in words have no units.
    if assignment.gold is None or reviews.gold is None or not isinstance(question, Scores) or question.words:
        return
    # The fit's scale is that of the curve, if there is one, but staff grades are still on that of the reviews.
    is_curved = reviews.graded.fitted.units == "curve"
    scale = question.scale if is_curved else reviews.scale
    if scale is None or scale[0] < 0:
        return
    high = scale[1]
    own_points = list_own_points(assignment, find_column(assignment, sheet.roster, reviews), reviews)

    with errors_under_key("gold", assignment):
        stated_maxima = read_gold_full_marks(reviews.gold, question)
        if stated_maxima == {high}:
            return
        rule = f"Staff grades must be on the scale of the reviews, which is out of {high:g}."
        if stated_maxima:
            stated = min(stated_maxima - {high})
            cause = f"its grades are out of {stated:g}. {rule} Convert them."
            raise InputError(f"{assignment.gold.name}: {cause}", code="ambiguous_units")

        gold, _ = read_gold(reviews.gold, question)
        staff_grades = pd.Series([gold.get(key) for key in question.item_keys()], dtype=float).dropna()
        peer_means = 100 * pd.Series(question.score).groupby(question.item).mean() / high
        expected = pd.DataFrame({"item": peer_means, "class": peer_means.median()}).reindex(staff_grades.index)
        maximum = find_likelier_maximum(staff_grades, [*own_points, 100], expected=expected, assumed=high)
        if maximum is not None:
            first = staff_grades[staff_grades != 0].iloc[0]
            raise InputError(
                f"{assignment.gold.name}: its grades may be out of {maximum:g}. {rule} Convert them, so that {first:g} "
                f"becomes {first * high / maximum:.4g}, or if they are right write them as {first:g}/{high:g}.",
                code="ambiguous_units",
            )
