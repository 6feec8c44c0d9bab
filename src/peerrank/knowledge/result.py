"""What `triples` returns."""

import json
from dataclasses import dataclass
from typing import Any

import pandas as pd

from peerrank.io.handouts import ResultWithSheets
from peerrank.io.sheets import sheet_text
from peerrank.knowledge import report
from peerrank.knowledge.audit import ANSWER_COLUMNS
from peerrank.knowledge.findings import TriplesFindings
from peerrank.knowledge.graph import karma_text
from peerrank.knowledge.options import TriplesOptions
from peerrank.report.content import Block, Page, Table
from peerrank.report.files import Content

_AUDIT_SHEET = "audit.csv"
_OPTIONAL_TABLES = ("precision", "agreement", "reference", "missed", "verification")


@dataclass(eq=False, repr=False, kw_only=True)
class TriplesResult(TriplesFindings, ResultWithSheets):
    """The vetted triples, their conflicts, the extractors' reliability, and the merged graph."""

    _graph_text: str
    _sometimes_saved = tuple(f"{name}.csv" for name in _OPTIONAL_TABLES)
    _option_classes = (TriplesOptions,)

    @property
    def graph(self) -> Any:
        """The existing graph and the accepted triples, as the JSON values of `graph.json`.

        Examples
        --------
        >>> peerrank.triples([("Tavrine", "treats", "Harlow fever")], threshold=0.5).graph[0]["tail"]
        'Harlow fever'
        """
        return json.loads(self._graph_text)

    def _sheets(self) -> dict[str, list[str]]:
        # An earlier sheet may have had quotes, although this one has none.
        return {} if self.audit is None else {_AUDIT_SHEET: [*self.audit.columns, "quote"]}

    def _tables(self) -> dict[str, pd.DataFrame]:
        names = ("triples", "raters", "conflicts", "correlations", "names", *_OPTIONAL_TABLES)
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    def _extras(self) -> dict[str, Any]:
        extras: dict[str, Any] = {"conflict_rate": self.conflict_rate}
        if self.usage:
            extras["usage"] = self.usage
        return extras

    def _files(self) -> dict[str, Content]:
        files = super()._files()
        files["graph.json"] = self._graph_text
        files["karma.json"] = lambda: karma_text(self.graph)
        if self.audit is not None:
            files[_AUDIT_SHEET] = sheet_text(self.audit, ANSWER_COLUMNS)
        return files

    def _overview(self) -> list[Block]:
        return report.overview(self)

    def _notebook_blocks(self) -> list[Block]:
        triples = self.triples[["head", "relation", "tail", "score", "support", "status"]]
        return [*self._overview(), Table(triples, title="Triples", most=5)]

    def _page(self) -> Page:
        return report.page(self)
