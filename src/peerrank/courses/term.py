"""A graded term, as the tables that users get."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from peerrank.courses.ledger import totals_of
from peerrank.courses.policy import Assignment
from peerrank.courses.reviews import Reviews
from peerrank.io.roster import Roster


class Marked(NamedTuple):
    """One assignment. `marks` and `steps` are its ledger."""

    policy: Assignment
    marks: pd.DataFrame
    steps: pd.DataFrame
    notes: list[list[str]]
    reviews: Reviews | None
    teams: pd.DataFrame | None


@dataclass(eq=False, kw_only=True)
class Term:
    title: str
    roster: Roster
    names: list[str]
    assignments: list[Marked]
    weights: dict[int, float]
    """Of each student who has reviewed, at the end of the term."""

    @cached_property
    def marks(self) -> pd.DataFrame:
        """Every ledger, by student and then assignment. The index is the student's row of the roster."""
        frames = [
            one.marks.assign(
                student=self.roster.students, assignment=one.policy.name, note=list(map("; ".join, one.notes))
            )
            for one in self.assignments
        ]
        return pd.concat(frames).sort_index(kind="stable")

    def by_assignment(self, column: str) -> pd.DataFrame:
        return pd.DataFrame({one.policy.name: one.marks[column] for one in self.assignments})

    @cached_property
    def totals(self) -> pd.DataFrame:
        weights = np.array([one.policy.weight for one in self.assignments])
        grades, excused, zeroed = map(self.by_assignment, ("grade", "excused", "zeroed"))
        totals = totals_of(grades, excused, zeroed, weights)
        totals.insert(0, "student", self.roster.students)
        return totals

    @property
    def raters(self) -> pd.DataFrame:
        by_student = self.marks.groupby(level=0)
        table = by_student[["due", "done", "late"]].sum().astype(int)
        table.insert(0, "rater", self.roster.students)
        table.insert(1, "weight", pd.Series(self.weights, dtype=float).round(4))
        return table.join(by_student[["agreement", "reviewing"]].mean().round(2))

    @property
    def teams(self) -> pd.DataFrame | None:
        tables = [one.teams for one in self.assignments if one.teams is not None]
        return pd.concat(tables, ignore_index=True) if tables else None

    @property
    def changes(self) -> pd.DataFrame | None:
        if not any(one.policy.frozen for one in self.assignments):
            return None
        marks = self.marks
        moved = marks.loc[marks["released"].notna() & (marks["released"] != marks["now"])]
        table = moved[["student", "assignment", "released", "now"]].assign(
            change=(moved["now"] - moved["released"]).round(2)
        )
        return table.sort_values(
            "change", key=abs, ascending=False, na_position="first", kind="stable", ignore_index=True
        )

    @property
    def counts(self) -> dict[str, Any]:
        reviews = [one.reviews for one in self.assignments if one.reviews is not None]
        dropped = sum((Counter(one.counts["dropped"]) for one in reviews), Counter(self.roster.dropped))
        return {
            "judgements": sum(len(one.table) for one in reviews),
            "items": sum(len(one.owners) for one in reviews),
            "raters": len(self.weights),
            "students": len(self.names),
            "assignments": len(self.assignments),
            "dropped": dict(dropped),
        }
