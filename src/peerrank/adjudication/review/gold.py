"""Known answers: they stand in for people in a replay, and score its result. Nothing else ever sees them."""

import random
import string
from collections import Counter
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from peerrank.adjudication.align.annotations import Annotation, as_annotation, read_folder
from peerrank.adjudication.align.ballots import Ballots, Document, Row
from peerrank.adjudication.align.sequences import attach
from peerrank.adjudication.align.tables import Headers
from peerrank.adjudication.align.text import flattened
from peerrank.adjudication.protocol.job import JURY, Job
from peerrank.adjudication.protocol.outcome import Outcome
from peerrank.adjudication.protocol.record import SKIP, Reviewer, Showing
from peerrank.adjudication.review.juries import Judge
from peerrank.adjudication.workspace.dealing import Verdict
from peerrank.data.ids import clean_id
from peerrank.data.names import header_key
from peerrank.errors import InputError, Notice
from peerrank.io.options import ReadOptions
from peerrank.io.table import read_table
from peerrank.wording import counted, listed, quoted

_SIMULATED_JURORS = 3


class GoldTable(NamedTuple):
    rows: Sequence[Row]
    """Each has a cell for every column; None where the answer is not known."""
    items: Sequence[str] | None = None
    """Each row's item, for a job made from an export."""


class ErrorRates(NamedTuple):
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

    def scores(self, outcome: Outcome) -> ErrorRates:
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
        return ErrorRates(self.field_error(outcome), wer, cer)

    def judges(self, error: float) -> dict[Reviewer, Judge]:
        """Somebody for each role or, in a pool, enough people for second and third opinions."""
        people = [Reviewer(f"simulated {role}", role) for role in self._job.roles]
        if not self._job.systems:
            people = [Reviewer(f"simulated juror {n + 1}", JURY) for n in range(_SIMULATED_JURORS)]
        return {one: self._judge(error, f"{self._job.seed} {one.name}") for one in people}

    def _judge(self, error: float, seed: str) -> Judge:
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


def read_gold(gold: Any, job: Job, warnings: list[str]) -> Gold:
    """From a folder or a dict of tables by document; for a job made from an export, also from one table of items."""
    ballots = job.ballots
    documents = {document.name: document for document in ballots.documents}
    has_items = ballots.row_item[0] is not None
    if isinstance(gold, Mapping):
        annotations = {
            clean_id(name): as_annotation(table, f"The gold of {quoted(name)}") for name, table in gold.items()
        }
    elif isinstance(gold, str | PathLike) and Path(gold).is_dir():
        annotations = read_folder(Path(gold), ReadOptions(), Counter(), warnings)
    elif has_items:
        annotations = _by_task(gold, list(documents))
    else:
        raise InputError(f"--gold {gold} is not a folder. It should hold one table for each document.")
    if not annotations.keys() & documents.keys():
        raise InputError(
            f"The gold has none of the job's documents: it has {listed(annotations)}, not {listed(documents)}."
        )
    if lacking := [name for name in documents if name not in annotations]:
        warnings.append(
            Notice(
                "gold_missing",
                f"There is no gold for {counted(len(lacking), 'document')}, not scored: {listed(lacking)}.",
            )
        )
    if extra := [name for name in annotations if name not in documents]:
        warnings.append(
            Notice("gold_unused", f"The job lacks {counted(len(extra), 'gold document')}, not scored: {listed(extra)}.")
        )
    headers = Headers([annotations])
    tables = {}
    for name in annotations.keys() & documents.keys():
        columns = documents[name].columns
        if has_items:
            tables[name] = _keyed(annotations[name], documents[name])
        else:
            tables[name] = GoldTable(
                [_fitted(row, len(columns)) for row in headers.body(annotations[name], columns, Counter())]
            )
    if not any(cell is not None for table in tables.values() for row in table.rows for cell in row):
        raise InputError("The gold has no rows for the job's documents.")
    return Gold(job, tables)


def _fitted(row: Row, width: int) -> Row:
    """Padded on the right, or with the surplus joined into the last cell."""
    if len(row) <= width:
        return [*row, *[""] * (width - len(row))]
    return [*row[: width - 1], " ".join(filter(None, row[width - 1 :]))]


def _by_task(gold: Any, tasks: Sequence[str]) -> dict[str, Annotation]:
    table = read_table(gold)
    task = table.find("task") if table.has("task", "item") else None
    if task is None and len(tasks) > 1:
        raise table.error("the job has several tasks, so the gold needs the columns 'task' and 'item'.")
    others = [column for column in range(len(table.columns)) if column != task]
    rows: dict[str, list[list[str]]] = {}
    owners = [tasks[0]] * len(table) if task is None else table.texts(task)
    for owner, *row in zip(owners, *map(table.texts, others), strict=True):
        rows.setdefault(owner, []).append(row)
    return {name: Annotation(found, tuple(table.columns[column] for column in others)) for name, found in rows.items()}


def _keyed(annotation: Annotation, document: Document) -> GoldTable:
    """The item stands in the column of that name, or the first. A blank answer is not known."""
    header, rows = (
        (annotation.header, annotation.rows)
        if annotation.header
        else (tuple(annotation.rows[0] if annotation.rows else ()), annotation.rows[1:])
    )
    keys = [header_key(name) for name in header]
    item = keys.index("item") if "item" in keys else 0
    places = [keys.index(key) if key in keys else None for key in map(header_key, document.columns)]
    if places == [None] and len(keys) == 2:
        places = [1 - item]
    if set(places) == {None}:
        raise InputError(f"The gold of {quoted(document.name)} has no column for {listed(document.columns)}.")
    answers: dict[str, list[str | None]] = {}
    for row in (_fitted(list(row), len(keys)) for row in rows):
        name, given = clean_id(row[item]), [None if place is None else row[place] or None for place in places]
        if name and answers.setdefault(name, given) != given:
            raise InputError(f"The gold of {quoted(document.name)} has different rows for the item {quoted(name)}.")
    return GoldTable(list(answers.values()), list(answers))
