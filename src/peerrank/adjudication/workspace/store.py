"""Creates and opens the SQLite file that holds a workspace."""

import os
import shlex
import sqlite3
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from peerrank.adjudication.align.grid import BoundingBox
from peerrank.adjudication.protocol.job import Job, JobSettings
from peerrank.adjudication.workspace import job_tables, schema
from peerrank.adjudication.workspace.migration import migrate, needs_migration
from peerrank.errors import InputError, PeerrankError
from peerrank.progress import report_progress

FILE_NAME = "workspace.sqlite"

_LOCK_TIMEOUT_SECONDS = 60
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
    if folder is None:
        database = _open_database(":memory:")
        _fill(database, job, settings, bounding_boxes)
        return database
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Only its owner can read a temporary file. That suits the workspace, which holds the reviewers' secret links.
        descriptor, draft = tempfile.mkstemp(prefix=f".{FILE_NAME}.", dir=folder)
        os.close(descriptor)
        try:
            with explain_errors(folder), closing(_open_database(draft)) as database:
                _fill(database, job, settings, bounding_boxes)
            refuse_existing(folder)
            # If two processes start at once, only the first gets past this line.
            (folder / FILE_NAME).touch(exist_ok=False)
            Path(draft).replace(folder / FILE_NAME)
            _sync_folder(folder)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise PeerrankError(f"Cannot write the workspace {folder}: {error.strerror or error}.") from error
    return connect(folder)


def connect(folder: Path) -> sqlite3.Connection:
    """Open the workspace in this folder, and migrate it first if it has an older format.

    If the file needs migrating but cannot be written, the result is a migrated copy in memory.
    """
    path = folder / FILE_NAME
    if not path.is_file():
        raise InputError(
            f"{folder} is not a workspace: it has no {FILE_NAME}. `peerrank triangle init` makes one.",
            code="not_a_workspace",
        )
    with explain_errors(folder), ExitStack() as cleanup:
        database = cleanup.enter_context(closing(_open_database(path)))
        _check_format(database, path)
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
    copy = _open_database(":memory:")
    database.backup(copy)
    return copy


@contextmanager
def explain_errors(folder: Path | None) -> Iterator[None]:
    """Turn a damaged file, a full disk or a lock that is never released into a message."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise InputError(f"Cannot use the workspace {folder or 'in memory'}: {error}.") from error


def _check_format(database: sqlite3.Connection, path: Path) -> None:
    """Raise an error unless the database is a workspace of a version that this release can read."""
    if database.execute("PRAGMA application_id").fetchone()[0] != schema.APPLICATION_ID:
        raise InputError(f"{path} is not a peerrank workspace.", code="not_a_workspace")
    version = schema.read_version(database)
    if version > schema.VERSION:
        raise InputError(
            f"{path} has format version {version}, but this peerrank reads up to {schema.VERSION}. "
            "Upgrade peerrank to open it.",
            code="not_a_workspace",
        )


def _migrate_read_only_copy(database: sqlite3.Connection) -> sqlite3.Connection:
    copy = copy_to_memory(database)
    migrate(copy)
    # The copy must refuse writes as the file does, or it would acknowledge decisions that are lost when it closes.
    copy.execute("PRAGMA query_only = ON")
    return copy


def _open_database(path: Path | str) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=_LOCK_TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False)
    # The default journal keeps the workspace one file. EXTRA makes a commit last through a power cut as well.
    database.execute("PRAGMA synchronous = EXTRA")
    database.execute("PRAGMA foreign_keys = ON")
    return database


def _fill(
    database: sqlite3.Connection, job: Job, settings: JobSettings, bounding_boxes: Mapping[int, BoundingBox]
) -> None:
    """Create the tables in an empty database, and store the job in them."""
    database.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")
    database.execute(f"PRAGMA user_version = {schema.VERSION}")
    database.execute("BEGIN")
    schema.create_tables(database, schema.ALL_TABLES)
    job_tables.save_annotators(database, job)
    # Only a migration writes the setting `respellings`.
    schema.append_settings(database, {name: value for name, value in asdict(settings).items() if name != "respellings"})
    job_tables.save_new_documents(database, job, bounding_boxes)
    schema.protect_tables(database)
    database.execute("COMMIT")


def _sync_folder(folder: Path) -> None:
    """Sync the folder where the system allows it, since only then does a rename last through a power cut."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
