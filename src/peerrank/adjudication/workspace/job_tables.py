"""Writes a job's annotators, documents and ballots to the workspace's tables, and reads them back."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count, islice
from typing import Any

import numpy as np

from peerrank.adjudication.align.ballots import Ballots
from peerrank.adjudication.align.grid import BoundingBox, Document, Rule
from peerrank.adjudication.protocol.job import Job, JobSettings, Voter

_ROWS_PER_FETCH = 50_000


def load_job(database: sqlite3.Connection, settings: JobSettings) -> Job:
    """Read the job. Weights that were estimated again after an addition replace those in the tables."""
    names, systems, weights = _read_columns(database, "SELECT name, system, weight FROM annotators")
    (group_weights,) = _read_columns(database, "SELECT worth FROM groups")
    weights = list(settings.weighing.get("weight", weights))
    group_weights = list(settings.weighing.get("worth", group_weights))
    annotators = list(map(Voter, names, systems, weights))
    ballots = load_ballots(database, settings.match)
    return Job(annotators, ballots, np.array(group_weights), settings.seed, settings.additions)


def load_ballots(database: sqlite3.Connection, match: str) -> Ballots:
    """Read the documents, their rows, and the candidates of every field. `match` is the job's `--match`."""
    (groups,) = _read_columns(database, "SELECT annotators FROM groups")
    row_document, items, titles, having, lacking = _read_columns(
        database, "SELECT document, item, title, held_by, lacked_by FROM rows"
    )
    candidate_field, texts, voters = _read_columns(database, "SELECT field, text, backers FROM candidates")
    contents: list[Mapping[str, str]] = [{}] * len(items)
    for row, content in database.execute("SELECT id, content FROM contents"):
        contents[row] = json.loads(content)
    # Only the first row of an item holds its title and its content.
    for row in range(1, len(items)):
        if items[row] is not None and (items[row], row_document[row]) == (items[row - 1], row_document[row - 1]):
            titles[row] = titles[row - 1]
            contents[row] = contents[row - 1]
    return Ballots(
        documents=[document.with_match(match) for document in _load_documents(database)],
        groups=[tuple(json.loads(group)) for group in groups],
        row_document=np.array(row_document),
        row_item=items,
        row_title=titles,
        row_content=contents,
        row_having=np.array(having),
        row_lacking=np.array(lacking),
        candidate_start=np.append(0, np.cumsum(np.bincount(candidate_field))),
        texts=texts,
        voters=np.array(voters),
        gaps=dict(database.execute("SELECT id, gap FROM gaps").fetchall()),
    )


def load_bounding_boxes(database: sqlite3.Connection, fields: range) -> dict[int, BoundingBox]:
    """Read the place on the scan of each of these fields that has one."""
    query = "SELECT id, page, boxes FROM spots WHERE id >= ? AND id < ?"
    rows = database.execute(query, (fields.start, fields.stop)).fetchall()
    return {field: BoundingBox(page, json.loads(boxes)) for field, page, boxes in rows}


def save_annotators(database: sqlite3.Connection, job: Job) -> None:
    rows = [(number, *annotator) for number, annotator in enumerate(job.annotators)]
    _insert(database, "annotators", rows)


def save_new_documents(database: sqlite3.Connection, job: Job, bounding_boxes: Mapping[int, BoundingBox]) -> None:
    """Store the documents of `job` that the workspace lacks, inside the caller's transaction."""
    ballots = job.ballots
    n_stored_rows = _count_rows(database, "rows")
    _insert_new(database, "groups", map(json.dumps, ballots.groups), job.group_weight.tolist())
    _save_document_records(database, ballots.documents)
    _insert_new(
        database,
        "rows",
        ballots.row_document.tolist(),
        ballots.row_item,
        _without_repeats(ballots, ballots.row_title),
        ballots.row_having.tolist(),
        ballots.row_lacking.tolist(),
    )
    new_contents = islice(enumerate(_without_repeats(ballots, ballots.row_content)), n_stored_rows, None)
    _insert(database, "contents", ((row, json.dumps(content)) for row, content in new_contents if content))
    _insert(database, "gaps", ((row, gap) for row, gap in ballots.gaps.items() if row >= n_stored_rows))
    _insert_new(database, "candidates", ballots.candidate_field.tolist(), ballots.texts, ballots.voters.tolist())
    _insert(database, "spots", ((field, page, json.dumps(boxes)) for field, (page, boxes) in bounding_boxes.items()))


def _load_documents(database: sqlite3.Connection) -> list[Document]:
    query = "SELECT forms.name, columns, exact, form, rules, scan FROM documents JOIN forms USING (id) ORDER BY id"
    return [
        Document(
            name=name,
            columns=tuple(json.loads(columns)),
            exact=frozenset(json.loads(exact)),
            form=form,
            rules=tuple(Rule(**rule) for rule in json.loads(rules)),
            scan=scan,
        )
        for name, columns, exact, form, rules, scan in database.execute(query)
    ]


def _save_document_records(database: sqlite3.Connection, documents: Sequence[Document]) -> None:
    """Give each new document its row in the table `documents`, and its row in the table `forms`.

    The parts of one task share a name, but `documents` needs unique ones, so there a repeated name gets the document's
    number after a tab. The name that is read back is the one in `forms`.
    """
    n_stored = _count_rows(database, "documents")
    names_taken = {document.name for document in documents[:n_stored]}
    document_rows = []
    form_rows = []
    for number, document in enumerate(documents[n_stored:], n_stored):
        unique_name = f"{document.name}\t{number}" if document.name in names_taken else document.name
        names_taken.add(document.name)
        document_rows.append((number, unique_name, json.dumps(document.columns), json.dumps(sorted(document.exact))))
        rules = json.dumps([rule._asdict() for rule in document.rules])
        form_rows.append((number, document.name, document.form, rules, document.scan))
    _insert(database, "documents", document_rows)
    _insert(database, "forms", form_rows)


def _without_repeats(ballots: Ballots, values: Sequence[Any]) -> Iterator[Any]:
    """Yield each row's value, or None after an item's first row, so that a text with many spans is stored once."""
    previous_item = None
    for document, item, value in zip(ballots.row_document.tolist(), ballots.row_item, values, strict=True):
        yield None if (document, item) == previous_item else value
        previous_item = (document, item)


def _read_columns(database: sqlite3.Connection, query: str) -> list[list[Any]]:
    """Return each column of the query's result as a list, in order of id. Reading in batches saves memory."""
    cursor = database.execute(query + " ORDER BY id")
    columns: list[list[Any]] = [[] for _ in cursor.description]
    while rows := cursor.fetchmany(_ROWS_PER_FETCH):
        for column, values in zip(columns, zip(*rows, strict=True), strict=True):
            column += values
    return columns


def _count_rows(database: sqlite3.Connection, table: str) -> int:
    return int(database.execute(f"SELECT COUNT(*) FROM {table}").fetchone()[0])


def _insert_new(database: sqlite3.Connection, table: str, *columns: Iterable[Any]) -> None:
    """Number the rows that the columns make from 0, and insert those that the table does not have yet."""
    numbered_rows = zip(count(), *columns)
    _insert(database, table, islice(numbered_rows, _count_rows(database, table), None))


def _insert(database: sqlite3.Connection, table: str, rows: Iterable[Sequence[Any]]) -> None:
    columns = database.execute(f"SELECT * FROM {table} LIMIT 0").description
    placeholders = ", ".join("?" for _ in columns)
    database.executemany(f"INSERT INTO {table} VALUES ({placeholders})", rows)
