"""The tables of a workspace's database, which only ever grow. docs/methods/adjudication.md describes their columns."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from peerrank.hosting.database import protect_table

VERSION = 3
APPLICATION_ID = int.from_bytes(b"PRtr")

TABLES_SINCE_VERSION_1 = """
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
TABLES_SINCE_VERSION_2 = """
CREATE TABLE forms (
    id INTEGER PRIMARY KEY REFERENCES documents, name TEXT NOT NULL, form TEXT NOT NULL,
    rules TEXT NOT NULL, scan TEXT
);
CREATE TABLE gaps (id INTEGER PRIMARY KEY REFERENCES rows, gap TEXT NOT NULL);
CREATE TABLE spots (id INTEGER PRIMARY KEY, page INTEGER NOT NULL, boxes TEXT NOT NULL);
"""
TABLES_SINCE_VERSION_3 = """
CREATE TABLE contents (id INTEGER PRIMARY KEY REFERENCES rows, content TEXT NOT NULL);
"""
ALL_TABLES = TABLES_SINCE_VERSION_1 + TABLES_SINCE_VERSION_2 + TABLES_SINCE_VERSION_3


def protect_tables(database: sqlite3.Connection) -> None:
    """Make every table append-only. A job's annotators are fixed, so their table takes no new rows either."""
    for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
        protect_table(database, table, "workspace", takes_new_rows=table != "annotators")


def append_to_log(database: sqlite3.Connection, log: str, entries: Sequence[Sequence[Any]]) -> None:
    """Add entries to `settings`, `reviewers`, `showings` or `decisions`, each with the next id and the time."""
    if entries:
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        placeholders = ", ".join("?" for _ in entries[0])
        rows = ((now, *entry) for entry in entries)
        database.executemany(f"INSERT INTO {log} VALUES (NULL, ?, {placeholders})", rows)


def append_settings(database: sqlite3.Connection, values: Mapping[str, Any]) -> None:
    """Store each value as JSON. It overrides any earlier setting of the same name."""
    append_to_log(database, "settings", [(name, json.dumps(value, default=str)) for name, value in values.items()])
