"""The term for its staff: what needs a decision first, then every grade and how it came about."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from peerrank.courses.term import Term
from peerrank.grading.report.friends import friends_blocks
from peerrank.report.charts import ACCENT
from peerrank.report.content import Block, Chart, Details, Facts, Page, Section, Table
from peerrank.report.reading import reading_summary
from peerrank.wording import counted, quoted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WHO = {"name": "Student", "student": "Id"}


def overview(term: Term) -> list[Block]:
    return [" ".join(_summary(term)), _assignments(term)]


def page(term: Term, steps: pd.DataFrame, friends: pd.DataFrame | None, warnings: Sequence[str]) -> Page:
    names = dict(zip(term.roster.students, term.names, strict=True))
    who = _WHO if term.names != term.roster.students else {"student": "Student"}

    def table(frame: pd.DataFrame, columns: dict[str, str], details: Details | None = None) -> Table:
        return Table(frame.assign(name=frame["student"].map(names)), who | columns, details=details)

    marks, totals = term.marks, term.totals
    grades = term.by_assignment("grade")
    numbered = {f"grade {at}": name for at, name in enumerate(grades)}
    everyone = totals.join(grades.set_axis(list(numbered), axis=1))
    opened = Details(
        steps,
        steps["row"].tolist(),
        {"assignment": "Assignment", "step": "Step", "points": "Points", "total": "Grade so far"},
    )
    lacking = marks[marks["grade"].isna() & ~marks["excused"]]
    overrides = steps.assign(points=steps["points"].mask(steps["kind"] == "excused"))[steps["reason"] != ""]
    raters = term.raters.rename(columns={"rater": "student"}).sort_values("reviewing", kind="stable")
    teams, changes = term.teams, term.changes

    sections: dict[str, list[Block]] = {}
    if len(lacking):
        sections["To decide"] = [
            'These have no grade, so their students have no total. Give each an override (a grade, or "excused"), '
            "correct the files, or set the assignment's key 'missing'.",
            table(lacking, {"assignment": "Assignment", "note": "Why"}),
        ]
    sections["Assignments"] = [
        _assignments(term),
        *([_histogram(totals["total"].dropna())] if totals["total"].count() > 4 else []),
    ]
    sections["Grades"] = [
        "Open a row for the steps from the reviews to each grade.",
        table(everyone, numbered | {"total": "Total", "note": "Note"}, opened),
    ]
    if len(overrides):
        sections["Overrides"] = [
            "Each changed nobody else, and its student sees the reason. One with no grade excuses them.",
            table(overrides, {"assignment": "Assignment", "points": "Change", "total": "Grade", "reason": "Reason"}),
        ]
    if changes is not None:
        sections["Frozen grades"] = (
            ["Today's files give the same grades as were released."]
            if changes.empty
            else [
                "These stay as released. Today's files would give the grade beside each, before any override.",
                table(
                    changes, {"assignment": "Assignment", "released": "Released", "now": "Would be", "change": "Change"}
                ),
            ]
        )
    if term.weights:
        sections["Reviewing"] = [
            "Over the term, lowest mark first. Agreement is the chance, out of 100, that a student's scores follow the "
            "work as the other reviews show it. Weight is how much their reviews now count; 1 is typical.",
            table(
                raters,
                {
                    "due": "Due",
                    "done": "Done",
                    "late": "Late",
                    "agreement": "Agreement",
                    "reviewing": "Mean mark",
                    "weight": "Weight",
                },
            ),
        ]
    if teams is not None:
        sections["Teams"] = [
            "An equal part of the work is 1. The widest gaps between what members claim and what their teammates give "
            "them come first.",
            table(
                teams.sort_values("gap", key=abs, ascending=False, kind="stable"),
                {
                    "assignment": "Assignment",
                    "group": "Team",
                    "factor": "Factor",
                    "self": "Own view",
                    "peers": "Teammates' view",
                    "gap": "Gap",
                    "answered": "Answered",
                },
            ),
        ]
    if friends is not None:
        sections["Friends"] = friends_blocks(friends)
    read = {
        one.policy.name: reading_summary(one.reviews.counts, one.reviews.settings)
        for one in term.assignments
        if one.reviews
    }
    sections["What was read"] = [Facts({"Roster": f"Students go by {quoted(term.roster.student_column)}.", **read})]
    figures = {
        "Students": f"{len(totals):,}",
        "Assignments": f"{len(term.assignments):,}",
        "Grades to decide": f"{len(lacking):,}",
    }
    if totals["total"].count():
        figures["Median total"] = f"{totals['total'].median():.1f}"
    return Page(
        title="The term's grades",
        subtitle=f"By {term.title}. For staff only: it names reviewers.",
        summary=_summary(term),
        sections=[Section(title, blocks) for title, blocks in sections.items()],
        figures=figures,
        warnings=warnings,
    )


def _summary(term: Term) -> list[str]:
    waiting = int(term.totals["total"].isna().sum())
    columns = sum(one.policy.column is not None for one in term.assignments)
    return [
        f"{counted(len(term.names), 'student')} and {counted(len(term.assignments), 'assignment')}, marked out of 100. "
        + (f"There is no total yet for {counted(waiting, 'student')}." if waiting else "Everyone has a total."),
        f"upload.csv has {counted(columns, 'column')} of grades."
        if columns
        else "upload.csv has no grades, as no assignment has the key 'column'.",
    ]


def _assignments(term: Term) -> Table:
    weight = sum(one.policy.weight for one in term.assignments)
    rows = [
        {
            "Assignment": one.policy.name + " (frozen)" * (one.policy.frozen is not None),
            "% of total": 100 * one.policy.weight / weight,
            "Graded": one.marks["grade"].count(),
            "No grade": int((one.marks["grade"].isna() & ~one.marks["excused"]).sum()),
            "Overrides": int((one.steps["reason"] != "").sum()),
            "Mean work": one.marks["work"].mean(),
            "Mean reviewing": one.marks["reviewing"].mean() if one.policy.review_share else np.nan,
            "Mean grade": one.marks["grade"].mean(),
        }
        for one in term.assignments
    ]
    return Table(pd.DataFrame(rows), decimals=1, most=50)


def _histogram(totals: pd.Series) -> Chart:
    def draw(axes: "Axes") -> None:
        axes.hist(totals, np.arange(min(totals.min() // 10 * 10, 50), 101, 2.5).tolist(), color=ACCENT, rwidth=0.9)
        axes.set(xlabel="Total", ylabel="Students")
        axes.locator_params(axis="y", integer=True)

    return Chart(draw, f"The totals of the {counted(len(totals), 'student')} who have one.", height=2.4)
