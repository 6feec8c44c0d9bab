"""The result of `peerrank.course`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from peerrank.courses.report.staff import build_overview, build_page
from peerrank.courses.report.steps import describe_steps
from peerrank.courses.report.students import student_pages
from peerrank.courses.term import Term
from peerrank.grading.review_file import REVIEWS_FILE, SPARE_REVIEWS_FILE, place_reviews
from peerrank.io.handouts import ResultWithSheets
from peerrank.io.reruns import has_changes_file, list_changed_grades, read_saved_grades, with_rerun_warning
from peerrank.report.content import Block, Page, Table
from peerrank.report.files import Content
from peerrank.report.result import OptionalTable


@dataclass(eq=False, repr=False, kw_only=True)
class CourseResult(ResultWithSheets):
    """What `course` returns. Each table is saved as the CSV file of its name. Marks are out of 100."""

    upload: pd.DataFrame
    """The roster's id columns, and the `column` of each assignment that names one, in its own points."""
    friends: OptionalTable
    """Pairs who seem to mark each other up over the term, or None if there are none. No grade is changed for it."""
    _term: Term
    _changed_grades: pd.DataFrame | None = None
    _sometimes_saved = (
        REVIEWS_FILE,
        SPARE_REVIEWS_FILE,
        "owed.csv",
        "held_back.csv",
        "teams.csv",
        "changes.csv",
        "friends.csv",
        "students",
    )
    _why_no_chart = "Too few students have a total for a chart. The `note` in `totals` says which grades are missing."

    @cached_property
    def grades(self) -> pd.DataFrame:
        """`student,assignment,work,reviewing,factor,grade,note`, for every student and assignment."""
        columns = ["student", "assignment", "work", "reviewing", "factor", "grade", "note"]
        return self._term.marks[columns].reset_index(drop=True)

    @property
    def totals(self) -> pd.DataFrame:
        """`student,total,so_far,note`. The weighted `total` is blank while a grade is missing."""
        return self._term.totals

    @cached_property
    def steps(self) -> pd.DataFrame:
        """`student,assignment,step,points`. The points add up to the grade."""
        return self._steps[["student", "assignment", "step", "points"]]

    @cached_property
    def reviews(self) -> OptionalTable:
        """`assignment,task,item,rater,score,bias,share,question`, out of 100. It is None without peer reviews."""
        return self._term.reviews

    @cached_property
    def raters(self) -> pd.DataFrame:
        """Each student's reviewing over the term, with the `weight` that `reliability_from` takes."""
        return self._term.raters

    @cached_property
    def teams(self) -> OptionalTable:
        """Each member's `factor`, and the `gap` between what they gave themselves and what their `peers` gave them."""
        return self._term.teams

    @cached_property
    def owed(self) -> OptionalTable:
        """`assignment,student,item`, for each planned review that is not done. It is None without a plan."""
        return self._term.owed

    @cached_property
    def held_back(self) -> OptionalTable:
        """`assignment,rater,item,score,reason`, for each review that does not count. It is None if there is none."""
        return self._term.held_back

    @property
    def changes(self) -> OptionalTable:
        """The frozen grades that would otherwise move, and the grades that the last `save` changed in its folder.

        The column `status` tells them apart. A frozen grade is given before any override. It is None if nothing is
        frozen and nothing was changed.
        """
        by_status = {"changed": self._changed_grades, "frozen": self._term.changes}
        tables = [table.assign(status=status) for status, table in by_status.items() if table is not None]
        return pd.concat(tables, ignore_index=True) if tables else None

    @cached_property
    def _steps(self) -> pd.DataFrame:
        return describe_steps(self._term)

    def _compare_with_earlier_run(self, folder: Path) -> None:
        keys = ["student", "assignment"]
        saved = read_saved_grades(folder / "grades.csv", keys, "grade")
        self._changed_grades = None
        if saved is not None:
            # The earlier run may have named the students by another column of the roster.
            saved["student"] = saved["student"].map(self._term.current_id)
            changed = list_changed_grades(saved, self.grades[keys].assign(now=self.grades["grade"]), decimals=2)
            if len(changed) or has_changes_file(folder, changed.columns):
                self._changed_grades = changed
        self.warnings = with_rerun_warning(self.warnings, self._changed_grades, "student")

    def _tables(self) -> dict[str, pd.DataFrame]:
        names = (
            "grades",
            "totals",
            "upload",
            "steps",
            "reviews",
            "raters",
            "owed",
            "held_back",
            "teams",
            "changes",
            "friends",
        )
        tables = {name: getattr(self, name) for name in names}
        return {name: table for name, table in tables.items() if table is not None}

    def _sheets(self) -> dict[str, Sequence[str]]:
        return {} if self.owed is None else {"owed.csv": list(self.owed.columns)}

    def _place(self, folder: Path, name: str) -> Path:
        if name == REVIEWS_FILE:
            return place_reviews(folder, self.reviews.columns, self._inputs)
        return super()._place(folder, name)

    def _overview(self) -> list[Block]:
        return build_overview(self._term)

    def _notebook_blocks(self) -> list[Block]:
        return [*self._overview(), Table(self.totals, title="Totals", most=5)]

    def _page(self) -> Page:
        return build_page(self._term, self._steps, self.friends, self.warnings)

    def _files(self) -> dict[str, Content]:
        pages = student_pages(self._term, self._steps) if self.settings["pages"] else {}
        return super()._files() | {f"students/{name}": content for name, content in pages.items()}
