"""Where an adjudication job stands, and its export."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from peerrank.api.result import Result
from peerrank.api.triangle import tables
from peerrank.report.content import Block, Page
from peerrank.report.files import Content, csv_text
from peerrank.report.triangle import page
from peerrank.report.triangle.final import safe_names, tsv_text


@dataclass(eq=False, repr=False, kw_only=True)
class TriangleResult(Result):
    raters: pd.DataFrame
    """Annotators and reviewers, with their accuracy."""
    layers: pd.DataFrame
    """The showings, effort and open cases of each layer."""
    accepted: float
    """The share of the final fields that were accepted without a person."""
    effort: float
    """Showings over fields."""
    estimated_error: dict[str, Any]
    """`value`, `low`, `high`; the fields `audited` and the errors `found`; and `optimistic`, if there was no audit."""
    scores: dict[str, float]
    """Of a replay: `field_error`, `wer` and `cer`."""
    _snapshot: tables.Snapshot

    @cached_property
    def final(self) -> dict[str, pd.DataFrame]:
        """The data by document. An undecided field starts with "[undecided]"."""
        return tables.final_tables(self._snapshot)

    @cached_property
    def fields(self) -> pd.DataFrame:
        """Every field's value, and where it came from."""
        return tables.field_table(self._snapshot)

    @cached_property
    def decisions(self) -> pd.DataFrame:
        """A row for each showing."""
        return tables.decision_table(self._snapshot)

    @cached_property
    def curve(self) -> pd.DataFrame:
        """Error against effort."""
        return tables.curve_table(self._snapshot)

    def _tables(self) -> dict[str, pd.DataFrame]:
        return {"raters": self.raters, "layers": self.layers}

    def _extras(self) -> dict[str, Any]:
        return {
            "accepted": self.accepted,
            "effort": self.effort,
            "estimated_error": self.estimated_error,
            **self.scores,
        }

    def _files(self) -> dict[str, Content]:
        names = safe_names(list(self.final))
        files: dict[str, Content] = {
            f"final/{name}.tsv": tsv_text(table) for name, table in zip(names, self.final.values(), strict=True)
        }
        files |= {f"{name}.csv": csv_text(getattr(self, name)) for name in ("fields", "decisions", "curve")}
        return files | super()._files()

    def _overview(self) -> list[Block]:
        return page.overview(self._standing)

    def _page(self) -> Page:
        return page.page(self._standing, self.curve, self.fields, self.warnings)

    @property
    def _standing(self) -> page.Standing:
        figures = (self.accepted, self.effort, self.estimated_error, self.scores)
        return page.Standing(self.counts, self.settings, self.raters, self.layers, *figures)
