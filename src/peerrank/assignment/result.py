"""The result of `peerrank.assign`."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from peerrank.assignment.options import Nouns
from peerrank.assignment.report import overview
from peerrank.report.content import Block
from peerrank.report.result import Result


@dataclass(eq=False, repr=False, kw_only=True)
class AssignResult(Result):
    """Who reviews what. It is saved as assignments.csv, submissions.csv and loads.csv."""

    assignments: pd.DataFrame
    """`rater,item`, or for pairs `rater,left,right,winner`. With scores or winners it is input for `grade`."""
    items: pd.DataFrame
    """Each submission with its `authors`, its `reviews`, and the connected `part` of the design that it lies in."""
    raters: pd.DataFrame
    """Everyone on the roster, with the number of `reviews` that they are to do."""
    connected: bool
    """Whether any two submissions are linked by a chain of shared reviewers, or of pairs."""
    _nouns: Nouns
    _why_no_chart = "A plan of reviews has no chart. The table `raters` has each reviewer's load."

    def _tables(self) -> dict[str, pd.DataFrame]:
        # The names items.csv and raters.csv would replace the result of `grade` in the same folder.
        return {"assignments": self.assignments, "submissions": self.items, "loads": self.raters}

    def _tables_by_attribute(self) -> dict[str, pd.DataFrame]:
        return {"assignments": self.assignments, "items": self.items, "raters": self.raters}

    def _extras(self) -> dict[str, Any]:
        return {"connected": self.connected}

    def _overview(self) -> list[Block]:
        return overview(self.assignments, self.items, self.raters, self.counts, self.settings, self._nouns)
