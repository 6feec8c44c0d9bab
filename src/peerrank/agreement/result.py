"""The result of `peerrank.agree`: the findings of every question, joined into tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from peerrank.agreement.question import QuestionResult
from peerrank.agreement.report.part import Part
from peerrank.data.judgements import Judgements
from peerrank.report.content import Block, Page
from peerrank.report.files import Content
from peerrank.report.result import Result, stacked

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
    _found: Sequence[QuestionResult]
    _judgements: Judgements
    _audit_sheet: str | None = None
    _sometimes_saved = ("pairs.csv", "labels.csv", "confusions.csv", "rater_confusions.csv", "matches.csv")

    def save(self, folder: str | PathLike[str]) -> list[Path]:
        """Write the results into `folder`, unless one would replace an input or an audit sheet with marks on it."""
        if self._audit_sheet:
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
        return super()._files() | ({"audit.csv": self._audit_sheet} if self._audit_sheet else {})

    def _parts(self) -> list[Part]:
        return [Part(found, self._judgements, self.settings) for found in self._found]


def joined_tables(findings: Sequence[QuestionResult]) -> dict[str, Any]:
    """The table fields of an AgreeResult."""
    parts: dict[str, list[pd.DataFrame]] = {name: [] for name in _COLUMNS}
    for found in findings:
        own = {"agreement": found.agreement(), "items": found.items, "raters": found.raters, **found.tables}
        for name, table in own.items():
            if table is not None and (len(table) or name not in _COLUMNS):
                parts.setdefault(name, []).append(table.assign(question=found.question.name))
    tables = {name: _stacked(frames, _COLUMNS.get(name, [])) for name, frames in parts.items()}
    return {name: tables.pop(name) for name in _COLUMNS} | {"details": tables}


def _stacked(frames: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    if not frames:
        return pd.DataFrame(np.empty((0, len(columns) + 1), dtype=object), columns=[*columns, "question"], dtype=object)
    return stacked(frames).reset_index(drop=True)
