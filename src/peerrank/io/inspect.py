"""`peerrank inspect`, which tells what was read, question by question, and what was left out."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from peerrank.data.ids import clean_id, factorize_column
from peerrank.data.judgements import Judgements
from peerrank.data.numbers import number_text
from peerrank.data.questions import Answers, Question, Rankings, Scores
from peerrank.data.reading import NOT_USED, Use
from peerrank.io.api import Input, as_judgements, read_sources
from peerrank.io.inputs import sources_of
from peerrank.io.options import ReadOptions
from peerrank.io.source import Source
from peerrank.io.table.model import take_cells
from peerrank.options import takes
from peerrank.report.content import Block, Facts, Table
from peerrank.report.reading import reading_facts
from peerrank.report.result import Result
from peerrank.wording import counted, listed

_PRINTED_COLUMNS = ("question", "kind", "judgements", "items", "raters")
_MOST_QUESTIONS_WITH_VALUES = 5
"""The terminal describes the values of the questions only if there are no more than this."""
_MOST_PRINTED = 12
"""The most questions, or unused columns, that the terminal lists."""
_SAMPLE_SIZE = 5
"""The number of rows in the sample, and of distinct values in the sample of each column."""
_SAMPLE_SEARCH_ROWS = 100
"""Those distinct values are sought in this many rows."""
_SAMPLE_CELL_CHARACTERS = 200


@dataclass(eq=False, repr=False, kw_only=True)
class Inspection(Result):
    """The result of `inspect`."""

    questions: pd.DataFrame
    """A row for each question, with its kind, its counts, and a description of its values."""
    columns: list[dict[str, Any]]
    """Each `column` with its `role`, the `reason` if it is not used, and a `sample` of its distinct values."""
    sample: list[dict[str, str]]
    """The first rows, as text."""
    _option_classes = (ReadOptions,)

    def _tables(self) -> dict[str, pd.DataFrame]:
        return {"questions": self.questions}

    def _extras(self) -> dict[str, Any]:
        return {"columns": self.columns, "sample": self.sample}

    def _overview(self) -> list[Block]:
        facts = reading_facts(self.counts, self.settings)
        unused = [f"{use['column']} ({use['reason']})" for use in self.columns if use["role"] == NOT_USED]
        if "Not used" in facts and 0 < len(unused) <= _MOST_PRINTED:
            facts["Not used"] = ", ".join(unused)
        if self.counts["tasks"] > 1:
            facts["Used"] += f", {counted(self.counts['tasks'], 'task')}"
        table = Table(self.questions, {name: name.capitalize() for name in _PRINTED_COLUMNS}, most=_MOST_PRINTED)
        if len(self.questions) > _MOST_QUESTIONS_WITH_VALUES:
            return [Facts(facts), table, "--json gives every question with its values, and --value shows one."]
        values = dict(zip(self.questions["question"], self.questions["values"], strict=True))
        return [Facts(facts), table, Facts(values)]


@takes(ReadOptions)
def inspect(data: Input, options: ReadOptions) -> Inspection:
    """Tell what is read from the input, what each column is taken for, and what is left out.

    Parameters
    ----------
    data : Judgements, or anything that `read` takes
    {options}
    """
    if isinstance(data, Judgements):
        judgements = as_judgements(data, options)
        cells = {}
    else:
        sources = sources_of(data, options)
        judgements = read_sources(sources, options)
        cells = _first_cells(sources[0], judgements.reading.get("sheet", ""))
    return Inspection(
        counts=judgements.counts,
        warnings=list(judgements.warnings),
        settings={"source": judgements.source, "format": judgements.format, "reading": dict(judgements.reading)},
        questions=pd.DataFrame(map(describe_question, judgements.questions)),
        columns=_describe_columns(judgements.columns, cells),
        sample=_sample_rows(cells),
    )


def _first_cells(source: Source, sheet: str) -> dict[str, list[str]]:
    """Return the first cells of each column of this sheet, or else of the source's first table, as short text."""
    if source.unsupported_format or not source.tables:  # Such as a web page, which only its platform can read.
        return {}
    table = next((table for table in source.tables if table.sheet == sheet), source.tables[0])
    cells = {}
    for name, column in zip(table.names(), table.data, strict=True):
        codes, values = factorize_column(take_cells(column, slice(_SAMPLE_SEARCH_ROWS)))
        cells[name] = [clean_id(values[code])[:_SAMPLE_CELL_CHARACTERS] if code >= 0 else "" for code in codes]
    return cells


def _describe_columns(uses: Sequence[Use], cells: dict[str, list[str]]) -> list[dict[str, Any]]:
    columns = []
    for use in uses:
        distinct = list(dict.fromkeys(filter(None, cells.get(use.column, []))))
        columns.append({**use._asdict(), "sample": distinct[:_SAMPLE_SIZE]})
    return columns


def _sample_rows(cells: dict[str, list[str]]) -> list[dict[str, str]]:
    rows = islice(zip(*cells.values(), strict=True), _SAMPLE_SIZE)
    return [dict(zip(cells, row, strict=True)) for row in rows]


def describe_question(question: Question) -> dict[str, Any]:
    """Return the question's row in the table of questions."""
    item_judgements = np.bincount(question.item)
    remarks = [
        _describe_values(question),
        f"judgements an item: {_describe_range(item_judgements.min(), item_judgements.max())}",
        counted(len(question.gold), "known answer") if question.gold else "",
        "anonymous raters" if question.anonymous else "",
        "graded only if named by --value" if question.aside else "",
    ]
    return {
        "question": question.name,
        "kind": question.kind,
        "judgements": len(question),
        "items": len(question.items),
        "raters": len(question.raters),
        "tasks": len(question.tasks),
        "gold": len(question.gold),
        "anonymous": question.anonymous,
        "values": "; ".join(filter(None, remarks)),
    }


def _describe_values(question: Question) -> str:
    if isinstance(question, Scores):
        return _describe_scores(question, question.score)
    if isinstance(question, Rankings):
        return _describe_rankings(question)
    assert isinstance(question, Answers)
    if question.kind == "text":
        return counted(len(question.values), "different answer")
    if question.kind == "labels":
        return listed(question.values, 10)
    members = {member for answer in question.values for member in answer}
    labels = {member.label for member in members} if question.kind in ("spans", "regions") else members
    return listed(sorted(labels), 10)


def _describe_rankings(rankings: Rankings) -> str:
    lengths = rankings.lengths
    lists = "pairs" if (lengths == 2).all() else f"lists of {_describe_range(lengths.min(), lengths.max())}"
    last_tier = rankings.tier[rankings.start[1:] - 1]
    n_with_ties = np.count_nonzero(last_tier < lengths - 1)
    description = f"{lists}, {n_with_ties:,} with ties"
    scores = np.empty(0) if rankings.score is None else rankings.score[~np.isnan(rankings.score)]
    if len(scores):
        description += f"; {_describe_scores(rankings, scores)}"
    return description


def _describe_scores(question: Scores | Rankings, scores: np.ndarray) -> str:
    if isinstance(question, Scores) and question.words:
        return " < ".join(question.words)
    scale = f" on a scale of {_describe_range(*question.scale)}" if question.scale else ""
    direction = "lower" if question.lower_is_better else "higher"
    return f"scores {_describe_range(scores.min(), scores.max())}{scale}, {direction} is better"


def _describe_range(low: float, high: float) -> str:
    """Return a text such as "2 to 5", or the one number if both ends are the same."""
    return " to ".join(dict.fromkeys(number_text(round(float(end), 6)) for end in (low, high)))
