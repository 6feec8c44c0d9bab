"""Creates and opens the SQLite file that holds a workspace."""

import shlex
import sqlite3
from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import asdict
from functools import partial
from pathlib import Path

from peerrank.adjudication.align.grid import BoundingBox
from peerrank.adjudication.protocol.job import Job, JobSettings
from peerrank.adjudication.workspace import job_tables, schema
from peerrank.adjudication.workspace.migration import migrate, needs_migration
from peerrank.errors import InputError
from peerrank.hosting.database import StoredFormat, create_tables, open_database
from peerrank.progress import report_progress

FILE_NAME = "workspace.sqlite"
FORMAT = StoredFormat(
    noun="workspace",
    file_name=FILE_NAME,
    application_id=schema.APPLICATION_ID,
    version=schema.VERSION,
    made_by="peerrank triangle init",
    error_code="not_a_workspace",
)

_CANNOT_WRITE = ("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_FULL")
"""How the names of SQLite's errors start when the file is read-only, no journal can be made, or the disk is full."""


def refuse_existing(folder: Path) -> None:
    """Raise an error unless a new workspace can go into this folder without replacing anything."""
    if (folder / FILE_NAME).exists():
        raise InputError(
            f"{folder} already holds a workspace, which is never overwritten. Name another folder or, "
            f"for further documents, run `peerrank triangle add {shlex.quote(str(folder))}`.",
            code="workspace_exists",
        )
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. A workspace needs a folder.")


def create(
    folder: Path | None, job: Job, settings: JobSettings, bounding_boxes: Mapping[int, BoundingBox]
) -> sqlite3.Connection:
    """Write a new workspace, which appears whole or not at all, and open it. Without a folder it is kept in memory."""
    report_progress("Writing the workspace")
    fill = partial(_fill, job=job, settings=settings, bounding_boxes=bounding_boxes)
    if folder is None:
        database = open_database(":memory:")
        FORMAT.initialise(database, fill)
        return database
    try:
        FORMAT.create(folder, fill)
    except FileExistsError:
        refuse_existing(folder)
    return connect(folder)


def connect(folder: Path) -> sqlite3.Connection:
    """Open the workspace in this folder, and migrate it first if it has an older format.

    If the file needs migrating but cannot be written, the result is a migrated copy in memory.
    """
    with FORMAT.explain_errors(folder), ExitStack() as cleanup:
        database = cleanup.enter_context(closing(FORMAT.connect(folder)))
        if needs_migration(database):
            try:
                migrate(database)
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith(_CANNOT_WRITE):
                    raise
                return _migrate_read_only_copy(database)
        cleanup.pop_all()
        return database


def copy_to_memory(database: sqlite3.Connection) -> sqlite3.Connection:
    copy = open_database(":memory:")
    database.backup(copy)
    return copy


def _migrate_read_only_copy(database: sqlite3.Connection) -> sqlite3.Connection:
    copy = copy_to_memory(database)
    migrate(copy)
    # The copy must refuse writes as the file does, or it would acknowledge decisions that are lost when it closes.
    copy.execute("PRAGMA query_only = ON")
    return copy


def _fill(
    database: sqlite3.Connection, job: Job, settings: JobSettings, bounding_boxes: Mapping[int, BoundingBox]
) -> None:
    """Create the tables in an empty database, and store the job in them."""
    create_tables(database, schema.ALL_TABLES)
    job_tables.save_annotators(database, job)
    # Only a migration writes the setting `respellings`.
    schema.append_settings(database, {name: value for name, value in asdict(settings).items() if name != "respellings"})
    job_tables.save_new_documents(database, job, bounding_boxes)
    schema.protect_tables(database)
