"""The tables of a workspace's database, which only ever grow. docs/methods/adjudication.md describes their columns."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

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


def read_version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def create_tables(database: sqlite3.Connection, statements: str) -> None:
    """Run the statements inside the caller's transaction, which `executescript` would commit."""
    for statement in statements.split(";"):
        database.execute(statement)


def protect_tables(database: sqlite3.Connection) -> None:
    """Give every table the triggers that refuse to change or delete a row, unless it has them."""
    for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
        conditions = {"UPDATE": "", "DELETE": "", "INSERT": ""}
        # A job's annotators are fixed, so their table refuses every insert. The others take new rows.
        if table != "annotators":
            # INSERT OR REPLACE deletes without firing the delete trigger, so an insert may not reuse an id either.
            conditions["INSERT"] = f"WHEN EXISTS (SELECT 1 FROM {table} WHERE id = NEW.id)"
        for event, condition in conditions.items():
            database.execute(
                f"CREATE TRIGGER IF NOT EXISTS {table}_{event.lower()} BEFORE {event} ON {table} {condition} "
                f"BEGIN SELECT RAISE(ABORT, 'the {table} of a workspace cannot be changed'); END"
            )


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
