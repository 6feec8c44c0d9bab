"""Writing the audit's sheet, and reading a person's marks back.

Each row has an id, in the column `case`, that encodes how its pair was drawn. Reading the sheet back therefore needs
only the same judgements, and not the measure or the seed that drew it.
"""

import base64
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from peerrank.agreement.soft.audit import Draw, Mark
from peerrank.data.questions import Answers
from peerrank.io.handouts import refuse_to_replace
from peerrank.io.sheets import YES_NO, case_id, read_sheet, sheet_text
from peerrank.io.table import TableInput
from peerrank.notices import Notice
from peerrank.stats.arrays import Ids

AUDIT_FILE = "audit.csv"
PRINTED_COLUMNS = ("case", "question", "first", "second")
_PACKED_DRAW = struct.Struct("<?HIIff")
"""The fields of a `Draw`, in order. Sheets that are already written depend on this."""
_VERDICTS = {"same": True, "different": False} | YES_NO


class AuditSample(NamedTuple):
    """The pairs that were drawn for one question, and the texts that their codes refer to."""

    texts: Ids
    draws: list[Draw]


class _CaseIds:
    """Every id that an audit of these questions could have. An id is a checksum, a dash, and the packed draw.

    The checksum ties the draw to a question's answers, and not to its name or the file's format, which may change.
    """

    def __init__(self, questions: Sequence[Answers]) -> None:
        digests = [case_id(question.values, question.item.tolist(), question.code.tolist()) for question in questions]
        # Questions with the very same answers are told apart by their order.
        self._fingerprints = [f"{digest} {digests[:place].count(digest)}" for place, digest in enumerate(digests)]

    def __contains__(self, case: object) -> bool:
        return self.decode(str(case)) is not None

    def encode(self, question_place: int, draw: Draw) -> str:
        packed = base64.b32encode(_PACKED_DRAW.pack(*draw)).decode().lower().rstrip("=")
        return f"{case_id(self._fingerprints[question_place], packed)}-{packed}"

    def decode(self, case: str) -> tuple[int, Draw] | None:
        """Return the question's place and the draw, or None if the id is not of these questions."""
        checksum, _, packed = case.partition("-")
        for question_place, fingerprint in enumerate(self._fingerprints):
            if case_id(fingerprint, packed) == checksum:
                padded = packed + "=" * (-len(packed) % 8)
                return question_place, Draw(*_PACKED_DRAW.unpack(base64.b32decode(padded, casefold=True)))
        return None


def write_sheet(questions: Sequence[Answers], samples: Sequence[AuditSample]) -> str:
    """Return the text of the sheet. Its rows are sorted by checksum, so that their order tells the marker nothing."""
    case_ids = _CaseIds(questions)
    rows = []
    for place, (texts, draws) in enumerate(samples):
        for draw in draws:
            rows.append((case_ids.encode(place, draw), texts[draw.first], texts[draw.second], questions[place].name))
    frame = pd.DataFrame(sorted(rows), columns=["case", "first", "second", "question"])
    shown = list(PRINTED_COLUMNS) if len(questions) > 1 else ["case", "first", "second"]
    return sheet_text(frame[shown], ["same"])


def protect_marks(folder: Path) -> None:
    """Stop if a new sheet in `folder` would replace one that has marks on it."""
    refuse_to_replace(folder / AUDIT_FILE, PRINTED_COLUMNS)


def read_marks(questions: Sequence[Answers], sheet: TableInput) -> tuple[list[list[Mark]], list[Notice]]:
    """Return each question's marks from a sheet that was filled in."""
    case_ids = _CaseIds(questions)
    filled = read_sheet(sheet, case_ids, {"same": _VERDICTS})
    marks_by_pair: list[dict[tuple[bool, int, int], Mark]] = [{} for _ in questions]
    for case, answer in sorted(filled.answers.items()):
        decoded = case_ids.decode(case)
        assert decoded is not None
        question_place, draw = decoded
        pair = (draw.across_items, draw.first, draw.second)
        first_mark = marks_by_pair[question_place].setdefault(pair, Mark(draw, answer["same"]))
        if first_mark.draw != draw:
            raise filled.error(case, "this pair was drawn twice, so the sheet joins two audits. Use one of them.")
    return [list(marks.values()) for marks in marks_by_pair], [*filled.warnings]
