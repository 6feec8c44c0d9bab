"""The result of `peerrank.assign`."""

from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from peerrank.assignment.options import AssignOptions, Nouns
from peerrank.assignment.report import overview
from peerrank.io.handouts import refuse_to_replace
from peerrank.io.sheets import sheet_text
from peerrank.report.content import Block
from peerrank.report.files import Content, bytes_of
from peerrank.report.result import OptionalTable, Result, is_among, refuse_inputs

_PLAN_FILE = "assignments.csv"
_PRINTED_COLUMNS = ("rater", "item", "task", "left", "right")
# The names items.csv, raters.csv and changes.csv would replace the results of other commands in the same folder.
_FILE_STEMS = {"items": "submissions", "raters": "loads", "changes": "plan_changes"}


@dataclass(eq=False, repr=False, kw_only=True)
class AssignResult(Result):
    """Who reviews what. It is saved as assignments.csv, submissions.csv, loads.csv and lists.csv."""

    assignments: pd.DataFrame
    """`rater,item`, or for pairs `rater,left,right,winner`. With scores or winners it is input for `grade`."""
    items: pd.DataFrame
    """Each submission with its `authors`, its `reviews`, and the connected `part` of the design that it lies in."""
    raters: pd.DataFrame
    """Everyone on the roster, with the number of `reviews` that they are to do."""
    lists: pd.DataFrame
    """Everyone's `name`, `email`, any `login`, and `items` to review, for a mail merge. It names no authors."""
    changes: OptionalTable = None
    """With `keep`, each review that was added or removed, and why. It is saved as plan_changes.csv."""
    withdrawn: OptionalTable = None
    """With `keep`, the removed reviews that had answers, with those answers. It is None if there are none."""
    connected: bool
    """Whether any two submissions are linked by a chain of shared reviewers, or of pairs."""
    _nouns: Nouns
    _kept: tuple[Path, ...] = ()
    """The file of the earlier plan, if there is one."""
    _sometimes_saved = ("plan_changes.csv", "withdrawn.csv")
    _why_no_chart = "A plan of reviews has no chart. The table `raters` has each reviewer's load."
    _option_classes = (AssignOptions,)

    def _tables(self) -> dict[str, pd.DataFrame]:
        return {_FILE_STEMS.get(name, name): table for name, table in self._tables_by_attribute().items()}

    def _tables_by_attribute(self) -> dict[str, pd.DataFrame]:
        names = ("assignments", "items", "raters", "lists", "changes", "withdrawn")
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    def _files(self) -> dict[str, Content]:
        # Word and Excel open this file, and would garble the names in plain UTF-8.
        return super()._files() | {"lists.csv": partial(sheet_text, self.lists, ())}

    def _arrange(self, folder: Path) -> dict[Path, Content]:
        """Return the files by their paths. A plan with answers is replaced only if it is the one that is being kept.

        A plan is never given a number as other sheets are, since the tables beside it would then describe another.
        """
        files = super()._arrange(folder)
        path = folder / _PLAN_FILE
        refuse_inputs(files.keys() - {path}, self._kept)
        if not path.is_file():
            return files
        earlier_text = path.read_bytes()
        if earlier_text == bytes_of(files[path]):
            return files
        if is_among(path, self._kept):
            copies = (folder / f"earlier/assignments-{number}.csv" for number in count(1))
            return files | {next(copy for copy in copies if not copy.exists()): earlier_text}
        advice = "To update it and carry its answers over, give it as --keep. Or move it, or give another --out."
        refuse_to_replace(path, _PRINTED_COLUMNS, advice)
        return files

    def _extras(self) -> dict[str, Any]:
        return {"connected": self.connected}

    def _overview(self) -> list[Block]:
        return overview(
            self.assignments, self.items, self.raters, self.counts, self.settings, self._nouns, self.changes
        )
