"""The term's report for its staff: first what needs a decision, and then every grade and how it came about."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from peerrank.courses.report.appeal import HOW_TO_READ, build_details
from peerrank.courses.term import Term
from peerrank.grading.report.tables import friends_blocks
from peerrank.report.charts import ACCENT
from peerrank.report.content import Block, Chart, Details, Facts, Page, Section, Table
from peerrank.report.reading import reading_summary
from peerrank.report.rounding import format_fixed
from peerrank.wording import counted, quoted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MIN_TOTALS_TO_CHART = 5


def build_overview(term: Term) -> list[Block]:
    """Return the short result that `peerrank course` prints."""
    return [" ".join(_summarise(term)), _assignments_table(term)]


def build_page(term: Term, steps: pd.DataFrame, friends: pd.DataFrame | None, warnings: Sequence[str]) -> Page:
    """Return the content of `report.html`. A section with nothing to show is left out."""
    blocks_by_title = {
        "To decide": _undecided_blocks(term),
        "Assignments": _assignment_blocks(term),
        "Grades": _grade_blocks(term, steps),
        "Overrides": _override_blocks(term, steps),
        "Frozen grades": _frozen_blocks(term),
        "Reviewing": _reviewing_blocks(term),
        "Reviews still owed": _owed_blocks(term),
        "Reviews held back": _held_back_blocks(term),
        "Teams": _team_blocks(term),
        "Friends": [] if friends is None else friends_blocks(friends),
        "What was read": _reading_blocks(term),
    }
    return Page(
        title="The term's grades",
        subtitle=f"Graded according to {term.title}. This page is for staff only, since it names reviewers.",
        summary=_summarise(term),
        sections=[Section(title, blocks) for title, blocks in blocks_by_title.items() if blocks],
        figures=_headline_figures(term),
        warnings=warnings,
    )


def _summarise(term: Term) -> list[str]:
    size = f"{counted(len(term.names), 'student')} and {counted(len(term.assignments), 'assignment')}"
    n_waiting = int(term.totals["total"].isna().sum())
    totals = f"There is no total yet for {counted(n_waiting, 'student')}." if n_waiting else "Everyone has a total."
    n_columns = sum(graded.policy.column is not None for graded in term.assignments)
    if n_columns:
        upload = f"upload.csv has {counted(n_columns, 'column')} of grades."
    else:
        upload = "upload.csv has no grades, since no assignment has the key 'column'."
    return [f"The term has {size}, marked out of 100. {totals}", upload]


def _headline_figures(term: Term) -> dict[str, str]:
    figures = {
        "Students": f"{len(term.totals):,}",
        "Assignments": f"{len(term.assignments):,}",
        "Grades to decide": f"{_is_undecided(term.marks).sum():,}",
    }
    if term.totals["total"].count():
        figures["Median total"] = format_fixed(term.totals["total"].median())
    return figures


def _is_undecided(marks: pd.DataFrame) -> pd.Series:
    return marks["grade"].isna() & ~marks["excused"]


def _student_table(
    term: Term, rows: pd.DataFrame, headings: Mapping[str, str], details: Sequence[Details] | None = None
) -> Table:
    """Return a table whose rows begin with the student's name, and end with their id if that differs."""
    name_of_id = dict(zip(term.roster.students, term.names, strict=True))
    has_names = term.names != term.roster.students
    columns = {"name": "Student", **headings, "student": "Id"} if has_names else {"student": "Student", **headings}
    return Table(rows.assign(name=rows["student"].map(name_of_id)), columns, details=details)


def _undecided_blocks(term: Term) -> list[Block]:
    undecided = term.marks[_is_undecided(term.marks)]
    if undecided.empty:
        return []
    return [
        'These grades are missing, so their students have no total. Give each an override (a grade, or "excused"), '
        "correct the files, or have the work reviewed. For work that was never handed in, set the assignment's key "
        "'missing'.",
        _student_table(term, undecided, {"assignment": "Assignment", "note": "Why"}),
    ]


def _assignment_blocks(term: Term) -> list[Block]:
    blocks: list[Block] = [_assignments_table(term)]
    totals = term.totals["total"].dropna()
    if len(totals) >= _MIN_TOTALS_TO_CHART:
        blocks.append(_histogram(totals))
    return blocks


def _grade_blocks(term: Term, steps: pd.DataFrame) -> list[Block]:
    grades = term.by_assignment("grade")
    # The columns are numbered, since an assignment may be named like another column, such as "total".
    grade_headings = {f"grade {number}": name for number, name in enumerate(grades)}
    rows = term.totals.join(grades.set_axis(list(grade_headings), axis=1))
    headings = {"total": "Total", **grade_headings, "note": "Note"}
    introduction = HOW_TO_READ if term.traced_reviews else "Open a student for the steps to each grade."
    return [introduction, _student_table(term, rows, headings, build_details(term, steps))]


def _override_blocks(term: Term, steps: pd.DataFrame) -> list[Block]:
    overrides = steps[steps["reason"] != ""]
    if overrides.empty:
        return []
    overrides = overrides.assign(points=overrides["points"].mask(overrides["kind"] == "excused"))
    headings = {"assignment": "Assignment", "points": "Change", "total": "Grade", "reason": "Reason"}
    return [
        "An override changes no other student's grade, and its student sees the reason. An override with no grade "
        "excuses the student.",
        _student_table(term, overrides, headings),
    ]


def _frozen_blocks(term: Term) -> list[Block]:
    changes = term.changes
    if changes is None:
        return []
    if changes.empty:
        return ["Today's files give the same grades as were released."]
    headings = {"assignment": "Assignment", "released": "Released", "now": "Would be", "change": "Change"}
    return [
        "These grades stay as they were released. Beside each is the grade that today's files would give, before any "
        "override.",
        _student_table(term, changes, headings),
    ]


def _reviewing_blocks(term: Term) -> list[Block]:
    if not term.reviewer_weights:
        return []
    raters = term.raters.rename(columns={"rater": "student"}).sort_values("reviewing", kind="stable")
    headings = {
        "reviewing": "Mean mark",
        "due": "Due",
        "done": "Done",
        "late": "Late",
        "agreement": "Agreement",
        "weight": "Weight",
    }
    return [
        "This is each student's reviewing over the term, with the lowest mark first. Agreement is the chance, out of "
        "100, that a student's scores follow the work as the other reviews show it. Weight is how much their reviews "
        "now count, and 1 is typical.",
        _student_table(term, raters, headings),
    ]


def _owed_blocks(term: Term) -> list[Block]:
    owed = term.owed
    if owed is None or owed.empty:
        return []
    return [
        "These reviews are in the plan, and are not done. If the work was never handed in, name it under the "
        "assignment's key 'not_submitted'.",
        _student_table(term, owed, {"assignment": "Assignment", "item": "Work to review"}),
    ]


def _held_back_blocks(term: Term) -> list[Block]:
    held_back = term.held_back
    if held_back is None:
        return []
    headings = {"rater": "Writer", "assignment": "Assignment", "item": "Work", "score": "Score given", "reason": "Why"}
    return [
        "These reviews count for nothing. For one to count, add it to the plan. If its writer is not on the roster, "
        "also list them under the key 'outsiders'.",
        Table(held_back, headings),
    ]


def _team_blocks(term: Term) -> list[Block]:
    teams = term.teams
    if teams is None:
        return []
    headings = {
        "factor": "Factor",
        "gap": "Gap",
        "self": "Own view",
        "peers": "Teammates' view",
        "assignment": "Assignment",
        "group": "Team",
        "answered": "Answered",
    }
    return [
        "An equal part of the work is 1. The widest gaps between what members claim and what their teammates give "
        "them come first.",
        _student_table(term, teams.sort_values("gap", key=abs, ascending=False, kind="stable"), headings),
    ]


def _reading_blocks(term: Term) -> list[Block]:
    facts = {"Roster": f"Students are identified by the column {quoted(term.roster.student_column)}."}
    for graded in term.assignments:
        if graded.reviews is not None:
            facts[graded.policy.name] = reading_summary(graded.reviews.counts, graded.reviews.settings)
    return [Facts(facts)]


def _assignments_table(term: Term) -> Table:
    total_weight = sum(graded.policy.weight for graded in term.assignments)
    rows = []
    for graded in term.assignments:
        policy = graded.policy
        marks = graded.marks
        rows.append(
            {
                "Assignment": policy.name if policy.frozen is None else f"{policy.name} (frozen)",
                "% of total": 100 * policy.weight / total_weight,
                "Graded": marks["grade"].count(),
                "No grade": int(_is_undecided(marks).sum()),
                "Overrides": int((graded.steps["reason"] != "").sum()),
                "Mean work": marks["work"].mean(),
                "Mean reviewing": marks["reviewing"].mean() if policy.review_share else np.nan,
                "Mean grade": marks["grade"].mean(),
            }
        )
    return Table(pd.DataFrame(rows), decimals=1, most=50)


def _histogram(totals: pd.Series) -> Chart:
    """Chart the totals in bins of 2.5 marks, from 50 or from the ten below the lowest total."""
    first_edge = min(totals.min() // 10 * 10, 50)

    def draw(axes: "Axes") -> None:
        axes.hist(totals, np.arange(first_edge, 101, 2.5).tolist(), color=ACCENT, rwidth=0.9)
        axes.set(xlabel="Total", ylabel="Students")
        axes.locator_params(axis="y", integer=True)

    return Chart(draw, f"The totals of the {counted(len(totals), 'student')} who have one.", height=2.4)
