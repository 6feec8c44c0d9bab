"""Close calls in Triangle workspaces, where people decide them.

Each call is a document of one row. Two annotators, one for each side, differ only in the field that says what to keep.
"""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from peerrank.adjudication.api import Triangle
from peerrank.adjudication.workspace import store
from peerrank.data.names import folded
from peerrank.errors import InputError
from peerrank.io.sheets import case_id
from peerrank.knowledge.conflicts import Decision
from peerrank.knowledge.extractions import PARTS
from peerrank.knowledge.merge import lasting_names
from peerrank.wording import counted, listed

_COLUMNS = ("A", "B", "keep (or type: both, neither)")
_KEEPS = {"a": (True, False), "b": (False, True), "both": (True, True), "neither": (False, False)}
_MOST_SOURCES = 5


class Workspaces:
    """A workspace never grows, so calls that arise later go to a further one."""

    def __init__(self, folders: Sequence[Path], triples: pd.DataFrame, conflicts: pd.DataFrame) -> None:
        self.decisions: dict[int, Decision] = {}
        self.warnings: list[str] = []
        self._triples, self._conflicts = triples, conflicts
        self._unused = [folder for folder in folders if not (folder / store.FILE_NAME).exists()]
        keys = ["\n".join(parts) for parts in lasting_names(triples)]
        pairs = conflicts[["first", "second"]].to_numpy().tolist()
        self._sides = [sorted(pair, key=keys.__getitem__) for pair in pairs]
        self._cases = [case_id("conflict", keys[a], keys[b]) for a, b in self._sides]
        self._sent: set[str] = set()
        for folder in sorted(set(folders) - set(self._unused)):
            self._take(folder, _answers(folder))

    def send(self, calls: Sequence[int]) -> None:
        """Put the calls that no workspace holds into the first folder that is not yet one."""
        unsent = [call for call in calls if self._cases[call] not in self._sent]
        if unsent and not self._unused:
            number = counted(len(unsent), "new close call")
            self.warnings.append(f"No workspace holds {number}. Add a further --workspace, with a new folder.")
        elif unsent:
            sides = {side: {self._cases[call]: [self._row(call, side)] for call in unsent} for side in "AB"}
            Triangle.init(self._unused[0], system=[sides]).close()
            self.warnings.append(
                f"{counted(len(unsent), 'close call')} went to {self._unused[0]}. Decide with `peerrank triangle "
                "serve` or `queue`, then run this again."
            )

    def _row(self, call: int, side: str) -> dict[str, str]:
        row = {}
        for name, triple in zip("AB", self._sides[call], strict=True):
            *parts, contexts, sources = (self._triples.at[triple, key] for key in (*PARTS, "contexts", "sources"))
            details = {"context": contexts, "sources": sources[:_MOST_SOURCES]}
            notes = [f"({key}: {', '.join(values)})" for key, values in details.items() if values]
            row[name] = " ".join([*parts, *notes])
            if name == side:
                keep = f"{name}: {' '.join(parts)}"
        return row | {_COLUMNS[-1]: keep}

    def _take(self, folder: Path, answers: dict[str, str | None]) -> None:
        self._sent |= answers.keys()
        conflict = {case: number for number, case in enumerate(self._cases)}
        decided = {case: text for case, text in answers.items() if text is not None}
        unclear = []
        for case in decided.keys() & conflict.keys():
            number, keeps = conflict[case], _KEEPS.get(folded(decided[case].partition(":")[0]))
            if keeps is None:
                unclear.append(decided[case])
                continue
            in_order = self._sides[number][0] == self._conflicts.at[number, "first"]
            decision = Decision(*(keeps if in_order else (keeps[1], keeps[0])), "a reviewer")
            if self.decisions.setdefault(number, decision) != decision:
                raise InputError(f"{folder} decides {case} differently from another --workspace. Give only one.")
        if unclear:
            self.warnings.append(f"{folder}: left out {listed(sorted(unclear))}, as not A, B, both or neither.")
        if stale := len(decided.keys() - conflict.keys()):
            self.warnings.append(f"{folder}: left out {counted(stale, 'decision')} on conflicts that this run lacks.")


def _answers(folder: Path) -> dict[str, str | None]:
    """By case, what a person chose or typed; None while it is undecided."""
    with Triangle(folder) as triangle:
        fields = triangle.result().fields
    if set(fields["column"]) != set(_COLUMNS):
        raise InputError(f"{folder} is a workspace of another job. Give --workspace a new folder.")
    calls = fields[fields["column"] == _COLUMNS[-1]]
    # A row that is not in the final data is one that the reviewer said does not exist.
    texts = calls["value"].where(calls["final_row"].notna(), "neither").fillna("")
    return {
        case: None if source == "undecided" else text
        for case, source, text in zip(calls["document"], calls["source"], texts, strict=True)
    }
