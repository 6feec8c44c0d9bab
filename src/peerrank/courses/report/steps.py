"""The steps from reviews to grade, in words that staff and students both see. `ledger` lists the kinds of step."""

from typing import Any

import numpy as np
import pandas as pd

from peerrank.courses.term import GradedAssignment, Term
from peerrank.grading.report.explanations import tabulate_steps

DECIMALS = 2
"""The ledger rounds every running total to this many places."""


def describe_steps(term: Term) -> pd.DataFrame:
    """Return every ledger's steps, by student and then assignment, with the words for each in the column `step`."""
    tables = []
    for graded in term.assignments:
        steps = graded.steps
        reviewed_rows = steps.loc[steps["kind"] == "mean", "row"]
        other_steps = steps[~(steps["kind"].isin(["mean", "fitted"]) & steps["row"].isin(reviewed_rows))]
        marks_by_row = list(graded.marks.itertuples())
        words = []
        for row, kind, reason in zip(*(other_steps[name].tolist() for name in ("row", "kind", "reason")), strict=True):
            words.append(_describe_step(kind, reason, marks_by_row[row], graded))
        if len(reviewed_rows):
            tables.append(_steps_from_reviews(graded, reviewed_rows).assign(assignment=graded.policy.name))
        tables.append(other_steps.assign(assignment=graded.policy.name, step=np.array(words, dtype=object)))
    table = pd.concat(tables).sort_values("row", kind="stable", ignore_index=True)
    return table.assign(student=np.array(term.roster.students, dtype=object)[table["row"]])


def _steps_from_reviews(graded: GradedAssignment, rows: pd.Series) -> pd.DataFrame:
    """Return these students' steps from the mean of the reviews to the mark for the work, with one for each cause."""
    reviews = graded.reviews
    assert reviews is not None
    steps = tabulate_steps(reviews.graded, reviews.settings["method"], reviews.scale.to_percent, DECIMALS)
    steps["kind"] = np.where(steps["item"].duplicated(), "fitted", "mean")
    students = pd.DataFrame({"row": rows, "item": rows.map(graded.find_marked_items())})
    return steps.merge(students, on="item").drop(columns="item").assign(reason="")


def _describe_step(kind: str, reason: str, marks: Any, graded: GradedAssignment) -> str:
    """Return the words for a step that does not start from the reviews' mean. `marks` is the student's row."""
    policy = graded.policy
    match kind:
        case "fitted" if marks.by_staff or graded.reviews is None:
            return "Mark from staff"
        case "fitted" if graded.reviews is not None and graded.reviews.graded.fitted.units == "curve":
            return "Mark for the work, from its reviews, on the class's curve"
        case "fitted":
            return "Mark for the work, from its places in the reviews, on the scale of the staff's grades"
        case "work":
            return "No work was found, which counts as 0" if marks.zeroed else "The work keeps its released mark"
        case "factor":
            share = policy.contribution_share * 100
            return f"Part in the team's work: a factor of {marks.factor:g} on {share:g}% of the mark"
        case "cap":
            return "The mark is limited to 100"
        case "share":
            return f"The work counts for {100 - policy.review_share * 100:g}%"
        case "reviewing":
            return f"Reviewing, marked {marks.reviewing:g}, counts for {policy.review_share * 100:g}%"
        case "released":
            return "Kept as it was released"
        case "excused":
            return f"Excused by staff: {reason}"
        case _:
            return f"Changed by staff: {reason}"
