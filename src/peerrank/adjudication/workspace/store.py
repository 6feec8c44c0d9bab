"""The workspace's database: format version 1, as docs/methods/adjudication.md describes it."""

import json
import os
import sqlite3
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from peerrank.adjudication.align.ballots import Ballots, Document
from peerrank.adjudication.protocol.job import Annotator, Job, Settings
from peerrank.errors import InputError, PeerrankError
from peerrank.progress import report

FILE_NAME = "workspace.sqlite"
VERSION = 1

_APPLICATION = int.from_bytes(b"PRtr")
_WAIT_SECONDS = 60
_FIXED = ("annotators", "groups", "documents", "rows", "candidates")
_LOGS = ("settings", "reviewers", "showings", "decisions")
_SCHEMA = """
CREATE TABLE annotators (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, system INTEGER, weight REAL NOT NULL);
CREATE TABLE groups (id INTEGER PRIMARY KEY, annotators TEXT NOT NULL, worth REAL NOT NULL);
CREATE TABLE documents (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, columns TEXT NOT NULL, exact TEXT NOT NULL);
CREATE TABLE rows (
    id INTEGER PRIMARY KEY, document INTEGER NOT NULL REFERENCES documents, item TEXT, title TEXT,
    held_by INTEGER NOT NULL REFERENCES groups, lacked_by INTEGER NOT NULL REFERENCES groups
);
CREATE TABLE candidates (
    id INTEGER PRIMARY KEY, field INTEGER NOT NULL, text TEXT NOT NULL, backers INTEGER NOT NULL REFERENCES groups
);
CREATE TABLE settings (id INTEGER PRIMARY KEY, at TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL);
CREATE TABLE reviewers (
    id INTEGER PRIMARY KEY, at TEXT NOT NULL, name TEXT NOT NULL, role TEXT NOT NULL, secret TEXT NOT NULL
);
CREATE TABLE showings (
    id INTEGER PRIMARY KEY, at TEXT NOT NULL, reviewer TEXT NOT NULL, role TEXT NOT NULL, field INTEGER NOT NULL,
    purpose TEXT NOT NULL, channel TEXT NOT NULL, candidates TEXT NOT NULL, after_decision INTEGER NOT NULL
);
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY, at TEXT NOT NULL, showing INTEGER NOT NULL REFERENCES showings,
    action TEXT NOT NULL CHECK (action IN ('pick', 'type', 'skip', 'undo')), text TEXT
);
"""


def refuse_existing(folder: Path) -> None:
    if (folder / FILE_NAME).exists():
        raise InputError(f"{folder} already holds a workspace, which is never overwritten. Name another folder.")
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. A workspace needs a folder.")


def create(folder: Path | None, job: Job, settings: Settings) -> sqlite3.Connection:
    """A new workspace, which appears whole or not at all. Without a folder it is kept in memory."""
    report("Writing the workspace")
    if folder is None:
        database = _connect(":memory:")
        _fill(database, job, settings)
        return database
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Readable by its owner alone, since it will hold the reviewers' secret links.
        descriptor, name = tempfile.mkstemp(prefix=f".{FILE_NAME}.", dir=folder)
        os.close(descriptor)
        try:
            with explained(folder), closing(_connect(name)) as database:
                _fill(database, job, settings)
            refuse_existing(folder)
            (folder / FILE_NAME).touch(exist_ok=False)  # Of two that start at once, only one gets past this.
            Path(name).replace(folder / FILE_NAME)
        finally:
            Path(name).unlink(missing_ok=True)
    except OSError as error:
        raise PeerrankError(f"Cannot write the workspace {folder}: {error.strerror or error}.") from error
    return connect(folder)


def connect(folder: Path) -> sqlite3.Connection:
    path = folder / FILE_NAME
    if not path.is_file():
        raise InputError(f"{folder} is not a workspace: it has no {FILE_NAME}. `peerrank triangle init` makes one.")
    with explained(folder):
        database = _connect(path)
        application, version = (
            database.execute(f"PRAGMA {p}").fetchone()[0] for p in ("application_id", "user_version")
        )
    if application != _APPLICATION or version > VERSION:
        database.close()
        newer = f"has format version {version}, but this peerrank reads up to {VERSION}. Upgrade peerrank to open it."
        raise InputError(f"{path} {newer if application == _APPLICATION else 'is not a peerrank workspace.'}")
    return database


def copy_to_memory(database: sqlite3.Connection) -> sqlite3.Connection:
    copy = _connect(":memory:")
    database.backup(copy)
    return copy


@contextmanager
def explained(folder: Path | None) -> Iterator[None]:
    """Turn a damaged file, a full disk or a lock that is never released into a message."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise InputError(f"Cannot use the workspace {folder or 'in memory'}: {error}.") from error


def load_job(database: sqlite3.Connection, seed: int) -> Job:
    def columns(query: str) -> list[list[Any]]:
        cursor = database.execute(query + " ORDER BY id")
        found: list[list[Any]] = [[] for _ in cursor.description]
        while rows := cursor.fetchmany(50_000):
            for column, values in zip(found, zip(*rows, strict=True), strict=True):
                column += values
        return found

    members, worth = columns("SELECT annotators, worth FROM groups")
    row_document, item, title, having, lacking = columns("SELECT document, item, title, held_by, lacked_by FROM rows")
    field, texts, backers = columns("SELECT field, text, backers FROM candidates")
    documents = database.execute("SELECT name, columns, exact FROM documents ORDER BY id")
    ballots = Ballots(
        documents=[
            Document(name, tuple(json.loads(names)), frozenset(json.loads(exact))) for name, names, exact in documents
        ],
        groups=[tuple(json.loads(group)) for group in members],
        row_document=np.array(row_document),
        row_item=item,
        row_title=title,
        row_having=np.array(having),
        row_lacking=np.array(lacking),
        start=np.append(0, np.cumsum(np.bincount(field))),
        texts=texts,
        backers=np.array(backers),
    )
    annotators = database.execute("SELECT name, system, weight FROM annotators ORDER BY id")
    return Job([Annotator(*row) for row in annotators], ballots, np.array(worth), seed)


def append(database: sqlite3.Connection, log: str, entries: Sequence[Sequence[Any]]) -> None:
    """Add entries to one of the logs, each with the next id and the time."""
    if entries:
        at = datetime.now(UTC).isoformat(timespec="milliseconds")
        marks = ", ?" * len(entries[0])
        database.executemany(f"INSERT INTO {log} VALUES (NULL, ?{marks})", ((at, *entry) for entry in entries))


def append_settings(database: sqlite3.Connection, values: Mapping[str, Any]) -> None:
    append(database, "settings", [(name, json.dumps(value, default=str)) for name, value in values.items()])


def _connect(path: Path | str) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False)
    # The default journal keeps the workspace one file. EXTRA makes a commit last through a power cut as well.
    database.execute("PRAGMA synchronous = EXTRA")
    database.execute("PRAGMA foreign_keys = ON")
    return database


def _fill(database: sqlite3.Connection, job: Job, settings: Settings) -> None:
    ballots = job.ballots
    database.executescript(f"PRAGMA application_id = {_APPLICATION}; PRAGMA user_version = {VERSION}; BEGIN; {_SCHEMA}")
    contents: dict[str, Sequence[Any]] = {
        "annotators": list(zip(*job.annotators, strict=True)),
        "groups": [map(json.dumps, ballots.groups), job.worth.tolist()],
        "documents": list(
            zip(
                *((name, json.dumps(names), json.dumps(sorted(exact))) for name, names, exact in ballots.documents),
                strict=True,
            )
        ),
        "rows": [
            ballots.row_document.tolist(),
            ballots.row_item,
            ballots.row_title,
            ballots.row_having.tolist(),
            ballots.row_lacking.tolist(),
        ],
        "candidates": [ballots.candidate_field.tolist(), ballots.texts, ballots.backers.tolist()],
    }
    for table, columns in contents.items():
        rows = ((number, *row) for number, row in enumerate(zip(*columns, strict=True)))
        database.executemany(f"INSERT INTO {table} VALUES (?{', ?' * len(columns)})", rows)
    append_settings(database, asdict(settings))
    for table in (*_FIXED, *_LOGS):
        # INSERT OR REPLACE deletes without firing the delete trigger, so an insert may not reuse an id either.
        reuse = f"WHEN EXISTS (SELECT 1 FROM {table} WHERE id = NEW.id)" if table in _LOGS else ""
        for event, condition in ("UPDATE", ""), ("DELETE", ""), ("INSERT", reuse):
            database.execute(
                f"CREATE TRIGGER {table}_{event.lower()} BEFORE {event} ON {table} {condition} "
                f"BEGIN SELECT RAISE(ABORT, 'the {table} of a workspace cannot be changed'); END"
            )
    database.execute("COMMIT")
