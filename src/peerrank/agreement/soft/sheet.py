"""The audit's sheet. Each case's id holds how it was drawn, so reading it back needs the same data and nothing else."""

import base64
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from peerrank.agreement.soft.audit import Draw
from peerrank.data.questions import Answers
from peerrank.io.sheets import YES_NO, case_id, read_sheet, refuse_to_replace, sheet_text
from peerrank.io.table import TableInput
from peerrank.stats.arrays import Ids

AUDIT_FILE = "audit.csv"

Marks = list[tuple[Draw, bool]]

_DRAW = struct.Struct("<?HIIff")
_ANSWERS = {"same": True, "different": False} | YES_NO


@dataclass(frozen=True)
class _Cases:
    """Every id that an audit of these questions could have."""

    fingerprints: Sequence[str]

    def __contains__(self, case: object) -> bool:
        return self.decoded(str(case)) is not None

    def encoded(self, question: int, draw: Draw) -> str:
        design = base64.b32encode(_DRAW.pack(*draw)).decode().lower().rstrip("=")
        return f"{case_id(self.fingerprints[question], design)}-{design}"

    def decoded(self, case: str) -> tuple[int, Draw] | None:
        check, _, design = case.partition("-")
        for question, fingerprint in enumerate(self.fingerprints):
            if case_id(fingerprint, design) == check:
                return question, Draw(*_DRAW.unpack(base64.b32decode(design + "=" * (-len(design) % 8), True)))
        return None


def audit_sheet(questions: Sequence[Answers], drawn: Sequence[tuple[Ids, list[Draw]]]) -> str:
    """For each question, its texts and the draws. The order of the rows tells the marker nothing."""
    cases = _cases(questions)
    rows = [
        (cases.encoded(place, draw), texts[draw.first], texts[draw.second], questions[place].name)
        for place, (texts, draws) in enumerate(drawn)
        for draw in draws
    ]
    frame = pd.DataFrame(sorted(rows), columns=["case", "first", "second", "question"])
    shown = ["case", "question", "first", "second"] if len(questions) > 1 else ["case", "first", "second"]
    return sheet_text(frame[shown], ["same"])


def protect_marks(folder: Path) -> None:
    """Stop if a new sheet in `folder` would replace one that has marks on it."""
    refuse_to_replace(folder / AUDIT_FILE, ["same"])


def read_marks(questions: Sequence[Answers], sheet: TableInput) -> tuple[list[Marks], list[str]]:
    """Each question's marks, and any warnings."""
    cases = _cases(questions)
    filled = read_sheet(sheet, cases, {"same": _ANSWERS})
    marks: list[dict[tuple[bool, int, int], tuple[Draw, bool]]] = [{} for _ in questions]
    for case, answer in sorted(filled.answers.items()):
        found = cases.decoded(case)
        assert found is not None
        question, draw = found
        if marks[question].setdefault((draw.by_chance, draw.first, draw.second), (draw, answer["same"]))[0] != draw:
            raise filled.error(case, "this pair was drawn twice, so the sheet joins two audits. Use one of them.")
    return [list(own.values()) for own in marks], [*filled.warnings]


def _cases(questions: Sequence[Answers]) -> _Cases:
    """A question is known by its answers, so that its name and the file's format may change."""
    prints = [case_id(question.values, question.item.tolist(), question.code.tolist()) for question in questions]
    return _Cases([f"{own} {prints[:place].count(own)}" for place, own in enumerate(prints)])
