"""What opens under a student in the staff's report: all that is needed to hear an appeal, assignment by assignment."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from peerrank.courses.reviews import Reviews
from peerrank.courses.scale import Scale
from peerrank.courses.term import GradedAssignment, Term
from peerrank.courses.tracing import find_carried_weights, marks_by_item, marks_without_earlier_weights
from peerrank.report.content import Details
from peerrank.report.rounding import format_fixed, round_half_up
from peerrank.stats.arrays import Floats

HOW_TO_READ = (
    "Open a student for the steps to each grade, the reviews of their work, and the reviews that they wrote. Scores "
    "and biases are out of 100. A review's bias is taken off its score, and the mark for the work is the sum of the "
    "corrected scores times their shares. A share is the review's weight after the pull towards the class. A writer's "
    "earlier weight comes from the assignments before, and 1 is typical."
)

_STEP_HEADINGS = {"step": "Step", "points": "Points", "total": "Grade so far"}
_TERM_HEADINGS = {"given": "Gave", "score": "Score", "bias": "Bias", "staff_bias": "Bias from staff grades"}
_RECEIVED_HEADINGS = {
    "writer": "Writer",
    "item_id": "Item",
    **_TERM_HEADINGS,
    "corrected": "Corrected",
    "share": "Share, %",
    "weight": "Weight, %",
    "earlier_weight": "Earlier weight",
}
_WRITTEN_HEADINGS = {
    "author": "Work of",
    **_TERM_HEADINGS,
    "share": "Share, %",
    "mark": "Work's mark",
    "is_late": "Late",
}


def build_details(term: Term, steps: pd.DataFrame) -> list[Details]:
    """Return each assignment's steps, reviews received and reviews written. Their owners are rows of the roster."""
    labels = []
    for name, student_id in zip(term.names, term.roster.students, strict=True):
        labels.append(name if name == student_id else f"{name} ({student_id})")
    details = []
    earlier_weights: dict[int, float] = {}
    for graded in term.assignments:
        name = graded.policy.name
        own_steps = steps[steps["assignment"] == name]
        details.append(Details(own_steps, own_steps["row"].tolist(), _STEP_HEADINGS, title=f"{name}: steps"))
        reviews = graded.reviews
        if reviews is None:
            continue
        carried_weights = find_carried_weights(reviews, earlier_weights)
        table = _describe_reviews(reviews, term.traced_reviews[name], labels, carried_weights)
        received = _repeat_for_students(table, "item", reviews.owners)
        if received.groupby("student")["item"].nunique().max() == 1:
            # The item's id is of use only where a student has several.
            received = received.drop(columns="item_id")
        notes = _note_marks(graded, reviews, has_carried_weights=not np.isnan(carried_weights).all())
        details.append(_build_table(received, _RECEIVED_HEADINGS, f"{name}: reviews of their work", notes))
        written = _repeat_for_students(table, "rater", reviews.writers)
        if len(written):
            details.append(_build_table(written, _WRITTEN_HEADINGS, f"{name}: reviews that they wrote"))
        earlier_weights |= reviews.reviewer_weights
    return details


def _describe_reviews(
    reviews: Reviews, traced: pd.DataFrame, labels: Sequence[str], carried_weights: Floats
) -> pd.DataFrame:
    """Return the traced reviews with the columns that staff see. `labels` says what to call each student."""
    question = reviews.question

    def label_each(ids: Sequence[str], rows_by_code: Sequence[list[int]]) -> np.ndarray:
        """Call each item or rater after its student. A group's or a stranger's keeps the id that the export gives."""
        names = [labels[rows[0]] if len(rows) == 1 else name for name, rows in zip(ids, rows_by_code, strict=True)]
        return np.array(names, dtype=object)

    item = traced["item"].to_numpy()
    rater = traced["rater"].to_numpy()
    table = traced.assign(
        item_id=question.items[item],
        author=label_each(question.items.tolist(), reviews.owners)[item],
        writer="not known" if question.anonymous else label_each(question.raters.tolist(), reviews.writers)[rater],
        corrected=traced["score"] - traced["bias"],
        share=100 * traced["share"],
        weight=100 * traced["weight"],
        earlier_weight=carried_weights[rater],
        mark=marks_by_item(reviews)[item],
    )
    if reviews.table["late"].notna().any():
        lateness = reviews.table[["item", "rater"]].assign(is_late=reviews.table["late"] > 0)
        table = table.merge(lateness, on=["item", "rater"], how="left")
    if traced["score"].notna().all() and reviews.scale == Scale(0, 100):
        table = table.drop(columns="given")  # It would repeat the score.
    return table


def _repeat_for_students(table: pd.DataFrame, column: str, rows_by_code: Sequence[list[int]]) -> pd.DataFrame:
    """Return each review once for each `student` behind its item or its rater, as `column` says."""
    pairs = [(code, student) for code, rows in enumerate(rows_by_code) for student in rows]
    return pd.DataFrame(pairs, columns=[column, "student"], dtype=int).merge(table, on=column)


def _build_table(table: pd.DataFrame, headings: Mapping[str, str], title: str, notes: Sequence[str] = ()) -> Details:
    filled = {name: heading for name, heading in headings.items() if name in table and table[name].notna().any()}
    return Details(table, table["student"].tolist(), filled, notes, title)


def _note_marks(graded: GradedAssignment, reviews: Reviews, *, has_carried_weights: bool) -> list[str]:
    """Return a note for each student whose mark is from staff, or was moved by the weights of earlier assignments."""
    notes = [""] * len(graded.marks)
    marks_alone = marks_without_earlier_weights(reviews) if has_carried_weights else None
    marks = graded.marks["fitted"].tolist()
    is_by_staff = graded.marks["by_staff"].tolist()
    for student, item_row in graded.find_marked_items().items():
        if is_by_staff[student]:
            notes[student] = "Staff marked this work, so its reviews have no share in the mark."
        elif marks_alone is not None:
            mark_alone = round_half_up(marks_alone[reviews.graded.order[item_row]])
            if mark_alone != marks[student]:
                notes[student] = (
                    f"The reviews give {format_fixed(marks[student])}. Without the weights that reviewers earned in "
                    f"earlier assignments, as in peerrank grade, they would give {format_fixed(mark_alone)}."
                )
    return notes
