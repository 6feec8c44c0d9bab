"""The result of `peerrank.agree`: the results of all the questions, joined into tables.

It builds on `report/`, which knows only `QuestionResult` and never imports this module.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from peerrank.agreement.coding import quote_spans
from peerrank.agreement.options import AgreeOptions
from peerrank.agreement.question import EVERYONE, QuestionResult
from peerrank.agreement.report.methods import write_methods
from peerrank.agreement.report.view import QuestionView
from peerrank.data.judgements import Judgements, with_index
from peerrank.io.read_result import ResultWithReading
from peerrank.report.content import Block, Page
from peerrank.report.files import Content
from peerrank.report.result import OptionalTable, combine_questions, position_to_plot
from peerrank.wording import quoted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAIN_COLUMNS = {
    "agreement": ["coefficient", "value", "low", "high", "note"],
    "items": ["item", "label", "confidence", "reviews"],
    "raters": ["rater", "reliability", "low", "high", "measure", "weight", "reviews", "flag"],
}
"""The tables that every result has, with the columns that they have even when they are empty."""


@dataclass(eq=False, repr=False, kw_only=True)
class _Details:
    """The tables that only some runs have. Each is None in a run without it."""

    pairs: OptionalTable = None
    """Each pair of raters, with their kappa."""
    labels: OptionalTable = None
    """Each label, with its own alpha or F1."""
    confusions: OptionalTable = None
    """How often two labels were given to the same item."""
    rater_confusions: OptionalTable = None
    """What each rater answered for each consensus label."""
    rater_labels: OptionalTable = None
    """Each rater's precision and recall on each label."""
    matches: OptionalTable = None
    """The texts that were matched with each other, with `soft`."""
    regions: OptionalTable = None
    """The consensus regions: the boxes or segments that most of an item's raters marked."""
    both_orders: OptionalTable = None
    """The two verdicts on each pair of answers that a judge saw in both orders."""
    retest: OptionalTable = None
    """Each rater's agreement with themselves, if they met items twice."""
    relabel: OptionalTable = None
    """The labels to get next, with `relabel`."""
    models: OptionalTable = None
    """Each model's test against the people, with `model_raters`."""
    model_labels: OptionalTable = None
    """Each model's precision and recall on each label."""
    model_confusions: OptionalTable = None
    """What each model gave in place of the people's label."""
    model_items: OptionalTable = None
    """The risk that a model's label is wrong, for each item."""
    rates: OptionalTable = None
    """Each label's rate by a model, corrected by the people's sample."""
    routing: OptionalTable = None
    """A model's accuracy as more of its riskiest items go to people."""
    differences: OptionalTable = None
    """The difference in agreement between two groups, with `by`."""
    rater_groups: OptionalTable = None
    """Each rater in each group."""
    drift: OptionalTable = None
    """The raters who drift."""
    cross_table: OptionalTable = None
    """How often two raters gave each combination of labels."""
    bland_altman: OptionalTable = None
    """Two raters' mean difference and limits of agreement."""
    measurement: OptionalTable = None
    """The standard error of measurement."""
    variance: OptionalTable = None
    """The variance of the scores that is due to the items, the raters, each `facet`, and their interactions."""
    design: OptionalTable = None
    """G and Phi for other numbers of raters, and of the levels of each `facet`."""


@dataclass(eq=False, repr=False, kw_only=True)
class AgreeResult(_Details, ResultWithReading):
    """Every table has a `question` column, and is saved as the CSV file of its name."""

    agreement: pd.DataFrame
    """A row for each coefficient. A question's first row is the one that suits its design."""
    items: pd.DataFrame
    raters: pd.DataFrame
    details: dict[str, pd.DataFrame]
    """The tables that only some runs have, such as `pairs`, `models`, `rates` and `relabel`. Each is an attribute of
    the result too, which is None in a run without it."""
    failures: list[str]
    """Why questions missed `fail_under`; empty if none did."""
    _results: Sequence[QuestionResult]
    _judgements: Judgements
    _audit_sheet: str | None = None
    _sometimes_saved = (*(f"{table.name}.csv" for table in fields(_Details)), "relabel.json")
    _why_no_chart = (
        "This question has no chart. A chart needs three or more raters who were assessed, two raters' scores, or "
        "labels that raters can confuse. Naming `coefficients` leaves out most of the tables that the charts need."
    )
    _option_classes = (AgreeOptions,)

    @property
    def methods(self) -> str:
        """A paragraph for each question that names each coefficient's variant, and then the references."""
        return "\n\n".join(write_methods(self._results, self.settings))

    def plot(self, *, question: str | None = None) -> "Figure":
        """Return the report's main chart of a question as a matplotlib figure. Mostly it shows the raters.

        With `facet` it shows the decision study, with `model_raters` the routing, and with `by` the groups. Two raters
        get their Bland-Altman plot, or their confusions.

        Parameters
        ----------
        question : text
            The question to draw. By default it is the first.

        Examples
        --------
        >>> peerrank.agree("examples/tickets/labels.csv").plot().savefig("raters.png")
        """
        from peerrank.agreement.report.page import main_chart

        views = self._views()
        names = [view.name for view in views]
        view = views[0 if question is None else position_to_plot(question, names, "question")]
        chart = main_chart(view)
        if chart is not None and len(views) > 1:
            chart = replace(chart, caption=f"The question is {quoted(view.name)}. {chart.caption}")
        return self._draw(chart)

    def _tables(self) -> dict[str, pd.DataFrame]:
        return {"agreement": self.agreement, "items": self.items, "raters": self.raters, **self.details}

    def _extras(self) -> dict[str, Any]:
        margin = self.settings.get("margin")
        questions = []
        for view in self._views():
            entry = {
                "question": view.name,
                "level": view.result.level,
                "lead": view.result.lead,
                "counts": view.counts,
                "summary": view.sentences,
                **view.result.settings,
            }
            if margin:
                entry["items_needed"] = view.result.items_needed(margin)
            questions.append(entry)
        extras: dict[str, Any] = {"questions": questions, "failures": self.failures}
        if self.settings.get("methods"):
            extras["methods"] = self.methods
        return extras

    def _overview(self) -> list[Block]:
        from peerrank.agreement.report.overview import build_overview

        return build_overview(self._views(), self.counts, self.settings, self.relabel)

    def _page(self) -> Page:
        from peerrank.agreement.report.page import build_page

        return build_page(self._views(), self.counts, self.settings, self.warnings, self.relabel)

    def _files(self) -> dict[str, Content]:
        files = super()._files()
        if self._audit_sheet:
            files["audit.csv"] = self._audit_sheet
        if self.relabel is not None:
            from peerrank.agreement.relabel import label_studio_tasks

            files["relabel.json"] = partial(label_studio_tasks, self.relabel, self._judgements)
        return files

    def _sheets(self) -> dict[str, Sequence[str]]:
        sheets: dict[str, Sequence[str]] = {}
        if self._audit_sheet:
            from peerrank.agreement.soft.sheet import AUDIT_FILE, PRINTED_COLUMNS

            sheets[AUDIT_FILE] = PRINTED_COLUMNS
        if self.relabel is not None:
            sheets["relabel.csv"] = list(self.relabel.columns)
        return sheets

    def _views(self) -> list[QuestionView]:
        return [QuestionView(result, self._judgements, self.settings) for result in self._results]


def join_tables(
    results: Sequence[QuestionResult], judgements: Judgements, queue: pd.DataFrame | None
) -> dict[str, Any]:
    """Stack the questions' tables by name, and return them as the fields of an `AgreeResult`."""
    frames: dict[str, list[pd.DataFrame]] = {name: [] for name in _MAIN_COLUMNS}
    if queue is not None:
        frames["relabel"] = [queue]
    for result in results:
        main = {"agreement": _all_coefficients(result), "items": _items(result, judgements), "raters": result.raters}
        for name, table in main.items():
            if table is not None and len(table):
                frames[name].append(table.assign(question=result.question.name))
        for name, table in result.tables.items():
            frames.setdefault(name, []).append(table.assign(question=result.question.name))

    tables = {name: _stack(name, question_frames) for name, question_frames in frames.items()}
    details = {name: table for name, table in tables.items() if name not in _MAIN_COLUMNS}
    return {
        "agreement": tables["agreement"],
        "items": with_index(tables["items"], judgements),
        "raters": tables["raters"],
        "details": details,
        **details,
    }


def _all_coefficients(result: QuestionResult) -> pd.DataFrame | None:
    """Return the question's coefficients, followed by those under each other measure and those in each group.

    The columns `measure` and `group` are added only where there are several.
    """
    if not result.coefficients:
        return None
    first_measure = {"measure": result.text_facts.measure} if result.other_measures and result.text_facts else {}
    all_groups = {"group": EVERYONE} if result.groups else {}
    sources = [(result, first_measure | all_groups)]
    for name, measure_result in result.other_measures.items():
        sources.append((measure_result, {"measure": name} | all_groups))
    for name, group_result in result.groups.items():
        sources.append((group_result, first_measure | {"group": name}))

    tables = []
    for source, key_columns in sources:
        table = source.coefficient_table()
        if table is not None:
            tables.append(table.assign(**key_columns))
    return pd.concat(tables, ignore_index=True)


def _items(result: QuestionResult, judgements: Judgements) -> pd.DataFrame | None:
    """Return the table of items. Spans get a column with the words that they mark."""
    if result.items is None or result.level != "spans":
        return result.items
    consensus_by_key = zip(result.question.item_keys(), result.consensus, strict=True)
    words = [quote_spans(consensus.won, judgements.texts.get(key)) for key, consensus in consensus_by_key]
    return result.items.assign(words=words)


def _stack(name: str, frames: list[pd.DataFrame]) -> pd.DataFrame:
    """Join the questions' tables of one name. If no question has a main table, it is empty but has its columns."""
    if frames:
        return combine_questions(frames).reset_index(drop=True)
    columns = [*_MAIN_COLUMNS[name], "question"]
    return pd.DataFrame(np.empty((0, len(columns)), dtype=object), columns=columns, dtype=object)
