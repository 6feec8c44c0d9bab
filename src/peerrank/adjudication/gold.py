"""Known answers: they stand in for people in a replay, and score its result. Nothing else ever sees them."""

import random
import string
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from peerrank.adjudication.align import attach
from peerrank.adjudication.ballots import Ballots
from peerrank.adjudication.headers import Row
from peerrank.adjudication.job import Job
from peerrank.adjudication.outcome import Outcome
from peerrank.adjudication.record import SKIP, Showing
from peerrank.adjudication.rounds import Judge
from peerrank.adjudication.text import flattened
from peerrank.adjudication.workspace import Verdict


class GoldTable(NamedTuple):
    rows: Sequence[Row]
    """Each has a cell for every column; None where the answer is not known."""
    items: Sequence[str] | None = None
    """Each row's item, for a job made from an export."""


class Scores(NamedTuple):
    field_error: float
    wer: float
    cer: float


class Gold:
    """Gold rows are attached to the finished alignment, which they never change."""

    def __init__(self, job: Job, tables: Mapping[str, GoldTable]) -> None:
        self._job, ballots = job, job.ballots
        self.truth: dict[int, str | None] = {}
        """By field, for those that the gold covers. None: there is no such row."""
        self.fields = sum(cell is not None for table in tables.values() for row in table.rows for cell in row)
        self._texts = {name: flattened(cell for row in table.rows for cell in row) for name, table in tables.items()}
        self._covered: dict[str, list[int]] = {name: [] for name in tables}
        for number, document in enumerate(ballots.documents):
            if (table := tables.get(document.name)) is None:
                continue
            rows = range(*ballots.document_start[number : number + 2])
            for row, cells in _paired(ballots, rows, table).items():
                for column, field in enumerate(ballots.fields_of(row)):
                    if cells is None or cells[column] is not None:
                        self.truth[field] = None if cells is None else cells[column]
                        self._covered[document.name].append(field)
        self._missed = self.fields - sum(text is not None for text in self.truth.values())
        self._keys = {field: self._key(field, text) for field, text in self.truth.items()}
        self._right = np.array(
            [
                field in self._keys and self._key(field, text) == self._keys[field]
                for field, text in zip(ballots.candidate_field.tolist(), ballots.texts, strict=True)
            ]
        )
        self._scored = np.isin(np.arange(ballots.fields), list(self.truth))
        self._absent = np.isin(np.arange(ballots.fields), [field for field, text in self.truth.items() if text is None])

    def field_error(self, outcome: Outcome) -> float:
        """Wrong fields over gold fields. A missed or invented row is wrong in every field."""
        right = np.where(outcome.choice < 0, self._absent, self._right.take(outcome.choice, mode="clip"))
        for field, text in outcome.spelling.items():
            right[field] = field in self._keys and self._key(field, text) == self._keys[field]
        return (int((self._scored & ~right).sum()) + self._missed) / self.fields

    def scores(self, outcome: Outcome) -> Scores:
        """WER and CER are edit distances between whole documents, normalised and flattened."""
        edits, lengths = np.zeros(2), np.zeros(2)
        for name, wanted in self._texts.items():
            found = flattened(outcome.text(self._job, field) for field in self._covered[name])
            # The hint lets rapidfuzz search a narrow band first, which keeps a long document quick.
            edits += [
                Levenshtein.distance(a, b, score_hint=32) for a, b in [(found.split(), wanted.split()), (found, wanted)]
            ]
            lengths += len(wanted.split()), len(wanted)
        wer, cer = (edits / np.maximum(lengths, 1)).tolist()
        return Scores(self.field_error(outcome), wer, cer)

    def judge(self, error: float, seed: str) -> Judge:
        """A person who answers with the gold or, with probability `error`, with a wrong candidate or else a typo."""
        draw = random.Random(seed)

        def answer(showing: Showing) -> Verdict:
            if showing.field not in self.truth:
                return Verdict(showing.id, SKIP)
            truth = self.truth[showing.field]
            wrong = [text for text in showing.candidates if self._key(showing.field, text) != self._keys[showing.field]]
            if draw.random() < error:
                return Verdict.on(
                    showing, draw.choice(wrong) if wrong else (truth or "") + draw.choice(string.ascii_lowercase)
                )
            return Verdict.on(showing, next((text for text in showing.candidates if text not in wrong), truth))

        return answer

    def _key(self, field: int, text: str | None) -> str | None:
        document, _, column = self._job.ballots.place(field)
        return None if text is None else document.key(column, text)


def _paired(ballots: Ballots, rows: range, table: GoldTable) -> dict[int, Row | None]:
    """The gold row of each row of a document, or None for one that the gold does not have."""
    if table.items is not None:
        known = dict(zip(table.items, table.rows, strict=True))
        return {row: known[item] for row in rows if (item := ballots.row_item[row]) in known}
    pairs = attach([_versions(ballots, row) for row in rows], [flattened(row) for row in table.rows])
    return {rows[slot]: None if row is None else table.rows[row] for slot, row in pairs if slot is not None}


def _versions(ballots: Ballots, row: int) -> list[str]:
    """The row as each annotator has it, flattened."""
    cells: dict[int, list[str]] = {who: [] for who in ballots.groups[ballots.row_having[row]]}
    for candidate in range(ballots.start[ballots.row_start[row]], ballots.start[ballots.row_start[row + 1]]):
        for who in ballots.groups[ballots.backers[candidate]]:
            cells[who].append(ballots.texts[candidate])
    return list(dict.fromkeys(map(flattened, cells.values())))
