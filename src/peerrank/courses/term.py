"""A graded term, and the tables that span its assignments. Both the public result and the reports build on it."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from peerrank.courses.ledger import differs_from_release
from peerrank.courses.policy import Assignment
from peerrank.courses.reviews import Reviews
from peerrank.courses.tracing import trace_reviews
from peerrank.data.build import build_scores
from peerrank.data.questions import ItemKey
from peerrank.grading.friends import find_friends
from peerrank.io.roster import Roster
from peerrank.report.rounding import round_half_up


class GradedAssignment(NamedTuple):
    """One assignment's results. `marks` and `steps` are described in `Ledger`."""

    policy: Assignment
    """The assignment's block of the course file."""
    marks: pd.DataFrame
    steps: pd.DataFrame
    notes: list[list[str]]
    """The remarks on each student's grade."""
    owed: list[tuple[int, str]]
    """The student's row and the work's name, for each planned review that is not done."""
    reviews: Reviews | None
    teams: pd.DataFrame | None

    def find_marked_items(self) -> dict[int, int]:
        """Return, for each student whose mark today is that of one item, the item's row in the fit's table."""
        if self.reviews is None:
            return {}
        is_marked = (self.marks["reviews"].notna() & self.marks["fitted"].notna()).tolist()
        item_of_student = {}
        for item_row, item in enumerate(self.reviews.graded.order.tolist()):
            for student in self.reviews.owners[item]:
                if is_marked[student]:
                    item_of_student[student] = item_row
        return item_of_student


@dataclass(eq=False, kw_only=True)
class Term:
    """Every assignment's results, for the students on the `roster`."""

    title: str
    roster: Roster
    names: list[str]
    """What to call each student on a page."""
    assignments: list[GradedAssignment]
    reviewer_weights: dict[int, float]
    """The weight, at the end of the term, of each student who has reviewed."""

    @cached_property
    def marks(self) -> pd.DataFrame:
        """Every ledger's marks, by student and then assignment. The index is the student's row of the roster."""
        tables = []
        for graded in self.assignments:
            notes = ["; ".join(remarks) for remarks in graded.notes]
            tables.append(graded.marks.assign(student=self.roster.students, assignment=graded.policy.name, note=notes))
        return pd.concat(tables).sort_index(kind="stable")

    def current_id(self, name: str) -> str:
        """Return the id under which the results show the one student with this name, or else the name itself."""
        rows = self.roster.rows_named(name)
        return self.roster.students[rows[0]] if len(rows) == 1 else name

    def by_assignment(self, column: str) -> pd.DataFrame:
        """Return one column of every ledger's marks, with shape (n_students, n_assignments)."""
        return pd.DataFrame({graded.policy.name: graded.marks[column] for graded in self.assignments})

    @cached_property
    def totals(self) -> pd.DataFrame:
        """Each student's weighted mean. `total` waits for every grade that counts, and `so_far` does not."""
        weights = np.array([graded.policy.weight for graded in self.assignments])
        grades = self.by_assignment("grade")
        is_excused = self.by_assignment("excused")
        is_awaited = grades.isna() & ~is_excused & (weights > 0)
        with np.errstate(invalid="ignore"):
            # A student with no grade that counts gets 0 / 0, which is NaN.
            so_far = round_half_up(grades.fillna(0).to_numpy() @ weights / (grades.notna().to_numpy() @ weights))
        remarks = {
            "no grade for": is_awaited.to_numpy(),
            "excused from": is_excused.to_numpy(),
            "missing work counted as 0 in": self.by_assignment("zeroed").to_numpy(),
        }
        names = grades.columns.to_numpy()
        notes = []
        for row in range(len(grades)):
            clauses = [
                f"{remark} {', '.join(names[applies[row]])}"
                for remark, applies in remarks.items()
                if applies[row].any()
            ]
            notes.append("; ".join(clauses))
        total = np.where(is_awaited.any(axis=1), np.nan, so_far)
        return pd.DataFrame({"student": self.roster.students, "total": total, "so_far": so_far, "note": notes})

    @property
    def raters(self) -> pd.DataFrame:
        """Each student's reviewing over the term: their weight, the sums of their counts, and their mean marks."""
        by_student = self.marks.groupby(level=0)
        table = by_student[["due", "done", "late"]].sum().astype(int)
        table.insert(0, "rater", self.roster.students)
        table.insert(1, "weight", pd.Series(self.reviewer_weights, dtype=float).round(4))
        return table.join(round_half_up(by_student[["agreement", "reviewing"]].mean()))

    @cached_property
    def traced_reviews(self) -> dict[str, pd.DataFrame]:
        """The table that `trace_reviews` gives for each assignment with peer reviews, by its name."""
        tables = {}
        for graded in self.assignments:
            if graded.reviews is not None:
                tables[graded.policy.name] = trace_reviews(graded.reviews)
        return tables

    @property
    def reviews(self) -> pd.DataFrame | None:
        """The rows of `reviews.csv`, or None if no assignment has peer reviews."""
        tables = []
        for graded in self.assignments:
            if graded.reviews is None:
                continue
            question = graded.reviews.question
            traced = self.traced_reviews[graded.policy.name]
            columns = {
                "assignment": graded.policy.name,
                "task": question.tasks[question.item_task[traced["item"]]],
                "item": question.items[traced["item"]],
                "rater": "" if question.anonymous else question.raters[traced["rater"]],
                **traced[["score", "bias", "share"]],
                "question": question.name,
            }
            tables.append(pd.DataFrame(columns))
        return pd.concat(tables, ignore_index=True) if tables else None

    @property
    def teams(self) -> pd.DataFrame | None:
        """A row for each member of each team, or None if no assignment has contributions."""
        tables = [graded.teams for graded in self.assignments if graded.teams is not None]
        return pd.concat(tables, ignore_index=True) if tables else None

    @property
    def owed(self) -> pd.DataFrame | None:
        """A row for each planned review that is not done, or None if no assignment has a plan."""
        if not any(graded.reviews and graded.reviews.plan for graded in self.assignments):
            return None
        students = self.roster.students
        rows = [(graded.policy.name, students[row], item) for graded in self.assignments for row, item in graded.owed]
        return pd.DataFrame(rows, columns=["assignment", "student", "item"])

    @property
    def held_back(self) -> pd.DataFrame | None:
        """A row for each review that was held back, or None if there is none."""
        tables = [
            graded.reviews.held_back.assign(assignment=graded.policy.name)
            for graded in self.assignments
            if graded.reviews is not None and len(graded.reviews.held_back)
        ]
        columns = ["assignment", "rater", "item", "score", "reason"]
        return pd.concat(tables, ignore_index=True)[columns] if tables else None

    @property
    def changes(self) -> pd.DataFrame | None:
        """The frozen grades that today's files would change, the largest change first, or None if none is frozen."""
        if not any(graded.policy.frozen for graded in self.assignments):
            return None
        table = self.marks.loc[differs_from_release(self.marks), ["student", "assignment", "released", "now"]]
        table = table.assign(change=round_half_up(table["now"] - table["released"]))
        return table.sort_values(
            "change", key=abs, ascending=False, na_position="first", kind="stable", ignore_index=True
        )

    @property
    def counts(self) -> dict[str, Any]:
        """What was graded and what was left out, summed over the assignments."""
        all_reviews = [graded.reviews for graded in self.assignments if graded.reviews is not None]
        dropped = Counter(self.roster.dropped)
        for reviews in all_reviews:
            dropped += Counter(reviews.counts["dropped"])
        return {
            "judgements": sum(len(reviews.table) for reviews in all_reviews),
            "items": sum(len(reviews.owners) for reviews in all_reviews),
            "raters": len(self.reviewer_weights),
            "students": len(self.names),
            "assignments": len(self.assignments),
            "dropped": dict(dropped),
        }


def find_friends_in_term(term: Term) -> pd.DataFrame:
    """Search the whole term's reviews for pairs who mark each other up, since one assignment seldom shows any."""
    students = term.roster.students
    tables = []
    authors: dict[ItemKey, frozenset[str]] = {}
    for graded in term.assignments:
        reviews = graded.reviews
        if reviews is None or reviews.question.anonymous:
            continue
        task = graded.policy.name
        # A rater who is not one student gets a name that is used in this assignment alone.
        rater_ids = [
            students[rows[0]] if len(rows) == 1 else f"{task}: {rater}"
            for rater, rows in zip(reviews.question.raters, reviews.writers, strict=True)
        ]
        table = reviews.table.dropna(subset="score")
        raters = np.array(rater_ids, dtype=object)[table["rater"]]
        tables.append(table.assign(task=task, item=table["item"].astype(str), rater=raters))
        for item, rows in enumerate(reviews.owners):
            authors[task, str(item)] = frozenset(students[row] for row in rows)
    if all(table.empty for table in tables):
        return pd.DataFrame()
    table = pd.concat(tables)
    scores, _ = build_scores(
        "term",
        task=table["task"],
        item=table["item"],
        rater=table["rater"],
        score=table["score"].to_numpy(),
        scale=(0, 100),
    )
    return find_friends(scores, authors)
