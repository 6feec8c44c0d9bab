"""Brings a workspace of format version 1 or 2 up to version 3, so that no other module has to know about those.

The migration changes and deletes no row. It adds tables and rows, replaces triggers, and raises the version.
The workspace's id, the reviewers' secrets, and every case that was shown or decided stay as they are, so the links and
sheets that were handed out keep working.

Version 2 gives each document a row in the table `forms`, so a document without one is still as version 1 left it.

Version 3 adds the table `contents`, which stays empty for the items that are already there. It also leaves a field
undecided if its jurors are evenly divided. Earlier versions let the vote and the jurors' accuracy decide, so the
setting `vote_breaks_splits` keeps such a field settled, provided that its value is likelier right than wrong.
"""

import json
import sqlite3
from collections.abc import Collection

from peerrank.adjudication.align.grid import NORMALISED, TABLE
from peerrank.adjudication.align.text import normalised, normalised_key
from peerrank.adjudication.workspace import schema
from peerrank.adjudication.workspace.job_tables import load_ballots
from peerrank.hosting.database import create_tables, read_version

_STANDING_ANSWERS = """
SELECT showings.field, decisions.text FROM decisions JOIN showings ON showings.id = decisions.showing
WHERE decisions.id IN (SELECT MAX(id) FROM decisions GROUP BY showing) AND decisions.text IS NOT NULL
ORDER BY decisions.id
"""
"""Selects the field and the text of each presentation's last decision, unless that is a skip, an undo or "no row"."""


def needs_migration(database: sqlite3.Connection) -> bool:
    return read_version(database) < schema.VERSION


def migrate(database: sqlite3.Connection) -> None:
    """Migrate the workspace in one transaction, so that it is changed completely or not at all."""
    database.execute("BEGIN IMMEDIATE")
    with database:
        # Another process may have done the work while this one waited for the lock.
        if not needs_migration(database):
            return
        if read_version(database) == 1:
            _add_version_2_tables(database)
            _add_warning_codes(database)
        create_tables(database, schema.TABLES_SINCE_VERSION_3)
        schema.protect_tables(database)
        _complete_version_1_documents(database)
        schema.append_settings(database, {"vote_breaks_splits": True})
        database.execute(f"PRAGMA user_version = {schema.VERSION}")


def _complete_version_1_documents(database: sqlite3.Connection) -> None:
    """Add what later versions store of each document that is still as version 1 left it.

    A file that is marked as version 2 can have those too, because `add` once raised the version number and left the
    earlier documents as they were.
    """
    old_documents = _documents_without_form(database)
    if not old_documents:
        return
    # Version 1 knew only tables, and stored neither an export's labels and scales nor the path of a scan.
    # So each document's form is TABLE, its `rules` are an empty list, and its `scan` is NULL.
    forms = [(number, name, TABLE) for number, name in old_documents.items()]
    database.executemany("INSERT INTO forms VALUES (?, ?, ?, '[]', NULL)", forms)
    # This must come after the insert, because a document can be loaded only once it has its row in `forms`.
    schema.append_settings(database, {"respellings": _find_respellings(database, old_documents)})


def _documents_without_form(database: sqlite3.Connection) -> dict[int, str]:
    return dict(database.execute("SELECT id, name FROM documents WHERE id NOT IN (SELECT id FROM forms)").fetchall())


def _add_version_2_tables(database: sqlite3.Connection) -> None:
    # Version 1 refuses every insert into these tables. `protect_tables` gives them triggers that let `add` append.
    for table in "groups", "documents", "rows", "candidates":
        database.execute(f"DROP TRIGGER IF EXISTS {table}_insert")
    create_tables(database, schema.TABLES_SINCE_VERSION_2)


def _add_warning_codes(database: sqlite3.Connection) -> None:
    """Give each stored warning the general code `at_init`, since version 1 kept only their texts."""
    # A later row of the same name replaces an earlier one in the dict, as it does in the workspace.
    settings = dict(database.execute("SELECT name, value FROM settings ORDER BY id").fetchall())
    warnings = json.loads(settings.get("warnings", "[]"))
    schema.append_settings(database, {"warning_codes": ["at_init" for _ in warnings]})


def _find_respellings(database: sqlite3.Connection, old_documents: Collection[int]) -> list[tuple[int, str, str]]:
    """List the answers whose meaning would change, each as its field, its text, and the text that it agreed with.

    Version 1 ignored the marks inside numbers. A person who typed `£11.0` for the candidate `£1.10` thus chose that
    candidate and corrected its spelling. Read by today's rule, the answer would contradict the candidate's voters,
    and a field that was settled could open again or change its value. `History` therefore compares each answer in
    this list as if it were the text that it agreed with. The answer itself stays as it was typed.
    """
    ballots = load_ballots(database, NORMALISED)
    respellings = []
    texts_by_field: dict[int, list[str]] = {}
    for field, answer in database.execute(_STANDING_ANSWERS).fetchall():
        document, _, column = ballots.place_of(field)
        if int(ballots.row_document[ballots.field_row[field]]) not in old_documents or column in document.exact:
            continue
        # Version 1 matched an answer by `normalised` with the first candidate, or else earlier answer, that was equal.
        # The answer is appended before the search, so that one which agreed with nothing finds itself.
        known_texts = texts_by_field.setdefault(field, ballots.texts_of(field))
        known_texts.append(answer)
        agreed_with = next(text for text in known_texts if normalised(text) == normalised(answer))
        if normalised_key(answer) != normalised_key(agreed_with):
            respellings.append((field, answer, agreed_with))
    return respellings
