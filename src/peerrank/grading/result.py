"""The result of `peerrank.grade`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from peerrank.grading.findings import Findings, QuestionResult
from peerrank.grading.options import GradeOptions
from peerrank.grading.report.feedback import Feedback, render_feedback_pages
from peerrank.grading.report.sentences import describe_grading, describe_results, describe_scale
from peerrank.grading.review_file import REVIEWS_FILE, SPARE_REVIEWS_FILE, place_reviews
from peerrank.io.read_result import ResultWithReading
from peerrank.io.reruns import (
    CHANGES_FILE,
    has_changes_file,
    list_changed_grades,
    read_saved_grades,
    with_rerun_warning,
)
from peerrank.report.charts import tick_label
from peerrank.report.content import Block, Page
from peerrank.report.files import Content, csv_text
from peerrank.report.result import OptionalTable, combine_questions, position_to_plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TITLE_CHARACTERS = 48
"""The question and the task share this much of a chart's title."""


@dataclass(eq=False, repr=False, kw_only=True)
class GradeResult(ResultWithReading):
    """What `grade` returns. Each table is saved as the CSV file of its name.

    Examples
    --------
    >>> result = peerrank.grade("examples/class/reviews.csv")
    >>> list(result.items.columns[:5])
    ['task', 'item', 'score', 'low', 'high']
    """

    items: pd.DataFrame
    """The items, best first within each question and task."""
    regrade: OptionalTable
    """The items for staff to grade next, if `regrade` was asked for."""
    gradebook: OptionalTable
    """A row for every student, if there was a `roster`."""
    friends: OptionalTable
    """The pairs of raters who mark each other up, if there are any."""
    next_pairs: OptionalTable
    """Who should judge which pairs next, if `next_pairs` was asked for."""
    _graded: Sequence[QuestionResult]
    _feedback: Feedback | None
    """None unless feedback pages were asked for."""
    _changed_grades: pd.DataFrame | None = None
    """The grades that the last `save` changed in its folder."""
    _sometimes_saved = (
        REVIEWS_FILE,
        SPARE_REVIEWS_FILE,
        "gradebook.csv",
        "regrade.csv",
        "camps.csv",
        "friends.csv",
        "effects.csv",
        "next_pairs.csv",
        "feedback",
    )
    _option_classes = (GradeOptions,)

    @cached_property
    def raters(self) -> pd.DataFrame:
        """The raters, most reliable first within each question. It is empty where raters have no identity."""
        return combine_questions([graded.raters for graded in self._graded])

    @cached_property
    def reviews(self) -> OptionalTable:
        """Each review's bias and its share in its item's grade. It is None unless the default method graded scores."""
        return _combine_existing([graded.review_shares for graded in self._graded])

    @cached_property
    def camps(self) -> OptionalTable:
        """Each camp's own ranking, for the questions whose raters divide into camps. It is None if none do."""
        return _combine_existing([graded.camps for graded in self._graded])

    @cached_property
    def effects(self) -> OptionalTable:
        """For pairs, the effect of position and of each covariate, in log odds. It is None where there is neither."""
        effects = _combine_existing([graded.effects for graded in self._graded])
        if effects is not None and len(self._graded) == 1:
            return effects.drop(columns="question")
        return effects

    @property
    def questions(self) -> list[dict[str, Any]]:
        """For each question: what was fitted, on what scale, whether the fit converged, and what the model learnt.

        Pairs add `ssr`, `split_half`, `adaptive`, and `more_needed` for the `target_reliability`.
        """
        return [
            {
                "question": graded.name,
                "evidence": graded.evidence,
                "units": graded.fitted.units,
                "scale": describe_scale(graded),
                "converged": graded.fit.converged,
                **graded.learnt,
            }
            for graded in self._graded
        ]

    def plot(self, *, question: str | None = None, task: str | int | None = None) -> "Figure":
        """Return the report's chart of the items' scores, with their intervals, as a matplotlib figure.

        Parameters
        ----------
        question : text
            The question to draw. By default it is the first, which for a rubric is the total.
        task : text
            The task to draw. By default it is the one with the most items.

        Examples
        --------
        >>> peerrank.grade("examples/class/reviews.csv").plot().savefig("scores.png")
        """
        from peerrank.grading.report.page import task_chart

        names = [graded.name for graded in self._graded]
        graded = self._graded[0 if question is None else position_to_plot(question, names, "question")]
        tasks = graded.items["task"].value_counts(sort=False).sort_values(ascending=False, kind="stable").index.tolist()
        chosen_task = tasks[0 if task is None else position_to_plot(task, tasks, "task")]
        # The figure has no page around it, so its title says which of several it shows.
        shown = [name for name, among in ((graded.name, names), (chosen_task, tasks)) if len(among) > 1]
        title = ", ".join(tick_label(name, _TITLE_CHARACTERS // len(shown)) for name in shown)
        return self._draw(task_chart(graded, self.settings, chosen_task, title))

    def _tables(self) -> dict[str, pd.DataFrame]:
        names = ("items", "raters", "reviews", "regrade", "gradebook", "camps", "friends", "effects", "next_pairs")
        tables = {name: getattr(self, name) for name in names}
        return {name: table for name, table in tables.items() if table is not None}

    def _sheets(self) -> dict[str, list[str]]:
        sheets = {"regrade.csv": self.regrade, "next_pairs.csv": self.next_pairs}
        return {name: list(table.columns) for name, table in sheets.items() if table is not None}

    def _place(self, folder: Path, name: str) -> Path:
        if name == REVIEWS_FILE:
            return place_reviews(folder, self.reviews.columns, self._inputs)
        return super()._place(folder, name)

    def _compare_with_earlier_run(self, folder: Path) -> None:
        keys = ["task", "item", "question"]
        # A relative score is nobody's grade, and moves with every new judgement.
        has_grades = all(graded.fitted.units in ("grades", "curve") for graded in self._graded)
        saved = read_saved_grades(folder / "items.csv", keys, "score") if has_grades else None
        self._changed_grades = None
        if saved is not None:
            current = self.items[keys].assign(now=self.items["score"])
            changed = list_changed_grades(saved, current, max(graded.decimals for graded in self._graded))
            if len(changed) or has_changes_file(folder, changed.columns):
                self._changed_grades = changed
        self.warnings = with_rerun_warning(self.warnings, self._changed_grades, "item")

    def _extras(self) -> dict[str, Any]:
        return {"questions": self.questions}

    def _findings(self) -> Findings:
        return Findings(
            questions=self._graded,
            counts=self.counts,
            settings=self.settings,
            warnings=self.warnings,
            regrade=self.regrade,
            gradebook=self.gradebook,
            friends=self.friends,
            next_pairs=self.next_pairs,
        )

    def _overview(self) -> list[Block]:
        from peerrank.grading.report.overview import build_overview

        return build_overview(self._findings())

    def _page(self) -> Page:
        from peerrank.grading.report.page import build_page

        return build_page(self._findings())

    def _files(self) -> dict[str, Content]:
        from peerrank.report.workbook import workbook_bytes

        sheets = {**self._tables(), "about": self._about_sheet()}
        # The reviews would be most of the workbook, and would take longer to write than the grades take to fit.
        sheets.pop("reviews", None)
        files = super()._files()
        files["results.xlsx"] = lambda: workbook_bytes(sheets)
        if self._changed_grades is not None:
            files[CHANGES_FILE] = csv_text(self._changed_grades)
        if self._feedback is not None:
            pages = render_feedback_pages(self._graded, self._feedback, self.settings)
            files |= {f"feedback/{name}": text for name, text in pages.items()}
        return files

    def _about_sheet(self) -> pd.DataFrame:
        """Return the workbook's last sheet, which says in words what was read and found."""
        from peerrank.report.reading import reading_summary

        lines = reading_summary(self.counts, self.settings).split("\n")
        for graded in self._graded:
            lines.append(f"{graded.name}: {describe_grading(graded, self.settings)}")
            lines += describe_results(graded, self.settings)
        return pd.DataFrame({"About these results": [*lines, *self.warnings]})


def _combine_existing(tables: Sequence[pd.DataFrame | None]) -> pd.DataFrame | None:
    """Join the tables of the questions that have one, or return None if none has."""
    existing = [table for table in tables if table is not None]
    return combine_questions(existing) if existing else None
