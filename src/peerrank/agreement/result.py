"""The result of `peerrank.agree`: the findings of every question, joined into tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from peerrank.agreement.answers import answer_table
from peerrank.agreement.coding import ratings_of
from peerrank.agreement.distances import Nominal
from peerrank.agreement.explaining import about_lead, about_tables
from peerrank.agreement.findings import Findings
from peerrank.agreement.names import ICC_FORMS, meaning_of
from peerrank.agreement.pool import Pool
from peerrank.agreement.report.part import Part
from peerrank.data.judgements import Judgements
from peerrank.data.questions import Answers, Question, Scores
from peerrank.data.ratings import rated_twice
from peerrank.report.content import Block, Page
from peerrank.report.files import Content
from peerrank.report.result import Result, stacked
from peerrank.stats.arrays import Floats

_COLUMNS = {
    "agreement": ["coefficient", "value", "low", "high", "note"],
    "items": ["item", "label", "confidence", "reviews"],
    "raters": ["rater", "reliability", "low", "high", "measure", "weight", "reviews", "flag"],
}


@dataclass(eq=False, repr=False, kw_only=True)
class AgreeResult(Result):
    """Every table has a `question` column, and is saved as the CSV file of its name."""

    agreement: pd.DataFrame
    """A row a coefficient; each question's first row is the one that suits its design."""
    items: pd.DataFrame
    raters: pd.DataFrame
    details: dict[str, pd.DataFrame]
    """`pairs`, `labels`, `confusions` and `rater_confusions`, where the questions have them."""
    failures: list[str]
    """Why questions missed `fail_under`; empty if none did."""
    _found: Sequence[Findings]
    _judgements: Judgements
    _more_files: Mapping[str, Content] = field(default_factory=dict)
    _sometimes_saved = ("pairs.csv", "labels.csv", "confusions.csv", "rater_confusions.csv", "matches.csv")

    def save(self, folder: str | PathLike[str]) -> list[Path]:
        """Write the results into `folder`, unless one would replace an input or an audit sheet with marks on it."""
        if self._more_files:
            from peerrank.agreement.soft.sheet import protect_marks

            protect_marks(Path(folder))
        return super().save(folder)

    def _tables(self) -> dict[str, pd.DataFrame]:
        return {"agreement": self.agreement, "items": self.items, "raters": self.raters, **self.details}

    def _extras(self) -> dict[str, Any]:
        questions = [
            {
                "question": part.name,
                "level": part.level,
                "lead": found.lead,
                "counts": part.counts,
                "summary": part.sentences,
                **found.settings,
            }
            for found, part in zip(self._found, self._parts(), strict=True)
        ]
        return {"questions": questions, "failures": self.failures}

    def _overview(self) -> list[Block]:
        from peerrank.agreement.report.overview import overview

        return overview(self._parts(), self.counts, self.settings)

    def _page(self) -> Page:
        from peerrank.agreement.report.page import page

        return page(self._parts(), self.counts, self.settings, self.warnings)

    def _files(self) -> dict[str, Content]:
        return super()._files() | dict(self._more_files)

    def _parts(self) -> list[Part]:
        return [_part(found, self._judgements, self.settings["interval"]) for found in self._found]


def joined_tables(findings: Sequence[Findings]) -> dict[str, Any]:
    """The table fields of an AgreeResult."""
    parts: dict[str, list[pd.DataFrame]] = {name: [] for name in _COLUMNS}
    for found in findings:
        own = {"agreement": _coefficient_table(found), "items": found.items, "raters": found.raters, **found.tables}
        for name, table in own.items():
            if table is not None and (len(table) or name not in _COLUMNS):
                parts.setdefault(name, []).append(table.assign(question=found.question.name))
    tables = {name: _stacked(frames, _COLUMNS.get(name, [])) for name, frames in parts.items()}
    return {name: tables.pop(name) for name in _COLUMNS} | {"details": tables}


def _stacked(frames: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    if not frames:
        return pd.DataFrame(np.empty((0, len(columns) + 1), dtype=object), columns=[*columns, "question"], dtype=object)
    return stacked(frames).reset_index(drop=True)


def _coefficient_table(found: Findings) -> pd.DataFrame | None:
    if not found.coefficients:
        return None
    ordered = sorted(found.coefficients.items(), key=lambda entry: entry[0] != found.lead)
    rows = [(name, row.value, row.low, row.high, row.note or meaning_of(name), found.level) for name, row in ordered]
    table = pd.DataFrame(rows, columns=[*_COLUMNS["agreement"], "level"])
    if any(name in ICC_FORMS for name in found.coefficients):
        table[["cautious_low", "cautious_high"]] = [(row.cautious_low, row.cautious_high) for _, row in ordered]
    return table


def _part(found: Findings, judgements: Judgements, interval: float) -> Part:
    question, items = found.question, found.items
    counts = {
        "judgements": len(question),
        "items": len(question.items),
        "items_rated_twice": rated_twice(question.item),
        "raters": len(question.raters),
    }
    if items is not None and not {"agreement", "range"} & set(items):
        items = items.assign(agreement=_item_agreement(question))
    if "labels" in found.tables:
        counts["categories"] = len(found.tables["labels"])
    return Part(
        name=question.name,
        level=found.level,
        level_reason=found.settings.get("level_reason", ""),
        consensus=found.settings.get("consensus", ""),
        counts=counts,
        sentences=[*about_lead(found, interval), *found.sentences, *about_tables(found)],
        agreement=_coefficient_table(found),
        items=items,
        raters=found.raters,
        tables=found.tables,
        sections=found.sections,
        titles=judgements.titles,
        answers=lambda places: answer_table(question, places),
    )


def _item_agreement(question: Question) -> Floats:
    """A bare fit skips this, but its report must still know on which items the raters differ."""
    assert isinstance(question, Scores | Answers)
    code, values = pd.factorize(question.score if isinstance(question, Scores) else question.code)
    return 1 - Pool(ratings_of(question, code, len(values)), Nominal()).item_disagreement
