"""What `triples` returns."""

import json
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from peerrank.io.sheets import refuse_to_replace, sheet_text
from peerrank.knowledge import report
from peerrank.knowledge.audit import ANSWER_COLUMNS
from peerrank.knowledge.graph import karma_text
from peerrank.report.content import Block, Page
from peerrank.report.files import Content
from peerrank.report.result import Result

_SHEET = "audit.csv"
_OPTIONAL = ("precision", "agreement", "reference", "missed", "verification")


@dataclass(eq=False, repr=False, kw_only=True)
class TriplesResult(Result):
    triples: pd.DataFrame
    """Each merged triple of the batch, with its `score`, `support`, `status` and `reason`."""
    raters: pd.DataFrame
    conflicts: pd.DataFrame
    conflict_rate: float
    """The share of the batch's merged triples that an opposed triple contradicts."""
    correlations: pd.DataFrame
    names: pd.DataFrame
    """Each spelling of an entity or relation that is now written differently."""
    audit: pd.DataFrame | None = None
    """The sample for the experts, with `audit`."""
    precision: pd.DataFrame | None = None
    """By domain and criterion, with `audited`."""
    agreement: pd.DataFrame | None = None
    """The experts' Cohen's kappa by criterion, with `audited`."""
    reference: pd.DataFrame | None = None
    """Precision, recall and F1 of the accepted triples, of all, and of each extractor's, with `reference`."""
    missed: pd.DataFrame | None = None
    """The reference's triples that were not accepted, and what became of each."""
    verification: pd.DataFrame | None = None
    """The share of the accepted triples that the `verifier` upholds."""
    usage: dict[str, int] | None = None
    """The requests and tokens, if a server was called."""
    _graph_text: str
    _sometimes_saved = tuple(f"{name}.csv" for name in _OPTIONAL)

    @property
    def graph(self) -> Any:
        """The existing graph and the accepted triples, as the JSON values of `graph.json`.

        Examples
        --------
        >>> peerrank.triples([("Tavrine", "treats", "Harlow fever")], threshold=0.5).graph[0]["tail"]
        'Harlow fever'
        """
        return json.loads(self._graph_text)

    def save(self, folder: str | PathLike[str]) -> list[Path]:
        """Write the results into `folder`, unless one would replace an input or an audit sheet with answers on it.

        Parameters
        ----------
        folder : a path

        Examples
        --------
        >>> "karma.json" in [path.name for path in peerrank.triples("examples/triples/alpha.json").save("vetted")]
        True
        """
        if self.audit is not None:
            refuse_to_replace(Path(folder, _SHEET), ANSWER_COLUMNS)
        return super().save(folder)

    def _tables(self) -> dict[str, pd.DataFrame]:
        names = ("triples", "raters", "conflicts", "correlations", "names", *_OPTIONAL)
        return {name: table for name in names if (table := getattr(self, name)) is not None}

    def _extras(self) -> dict[str, Any]:
        return {"conflict_rate": self.conflict_rate} | ({"usage": self.usage} if self.usage else {})

    def _files(self) -> dict[str, Content]:
        sheet = {} if self.audit is None else {_SHEET: sheet_text(self.audit, ANSWER_COLUMNS)}
        return {
            **super()._files(),
            "graph.json": self._graph_text,
            "karma.json": lambda: karma_text(self.graph),
            **sheet,
        }

    def _overview(self) -> list[Block]:
        return report.overview(self)

    def _page(self) -> Page:
        return report.page(self)
