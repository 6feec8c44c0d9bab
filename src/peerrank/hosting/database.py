"""An append-only SQLite file in a folder, as an adjudication workspace and a round each keep.

Such a file appears whole or not at all, only its owner can read it, and a commit lasts through a power cut.
"""

import os
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from peerrank.errors import InputError, PeerrankError

_LOCK_TIMEOUT_SECONDS = 60


class StoredFormat(NamedTuple):
    """A kind of stored file, in the version that this release writes."""

    noun: str
    """What messages call the folder, such as "workspace"."""
    file_name: str
    application_id: int
    version: int
    made_by: str
    """The command that makes one."""
    error_code: str
    """The code of the error for a folder that holds no such file."""

    def create(self, folder: Path, fill: Callable[[sqlite3.Connection], None]) -> None:
        """Make the file, and let `fill` write its tables. Raise FileExistsError if the folder has one by then."""
        path = folder / self.file_name
        try:
            folder.mkdir(parents=True, exist_ok=True)
            # Only its owner can read a temporary file. That suits a file which holds people's secret links.
            descriptor, draft = tempfile.mkstemp(prefix=f".{self.file_name}.", dir=folder)
            os.close(descriptor)
            try:
                with self.explain_errors(folder), closing(open_database(draft)) as database:
                    self.initialise(database, fill)
                # If two processes start at once, only the first gets past this line.
                path.touch(exist_ok=False)
                Path(draft).replace(path)
                sync_folder(folder)
            finally:
                Path(draft).unlink(missing_ok=True)
        except OSError as error:
            if isinstance(error, FileExistsError) and path.exists():
                raise
            raise PeerrankError(f"Cannot write the {self.noun} {folder}: {error.strerror or error}.") from error

    def initialise(self, database: sqlite3.Connection, fill: Callable[[sqlite3.Connection], None]) -> None:
        """Mark an empty database as one of this format, and let `fill` write its tables in one transaction."""
        database.execute(f"PRAGMA application_id = {self.application_id}")
        database.execute(f"PRAGMA user_version = {self.version}")
        database.execute("BEGIN")
        fill(database)
        database.execute("COMMIT")

    def connect(self, folder: Path) -> sqlite3.Connection:
        """Open the file in this folder. Stop unless it is of this format, in a version that this release can read."""
        path = folder / self.file_name
        if not path.is_file():
            raise InputError(
                f"{folder} is not a {self.noun}: it has no {self.file_name}. `{self.made_by}` makes one.",
                code=self.error_code,
            )
        with self.explain_errors(folder):
            database = open_database(path)
            try:
                self._check(database, path)
            except BaseException:
                database.close()
                raise
        return database

    @contextmanager
    def explain_errors(self, folder: Path | None) -> Iterator[None]:
        """Turn a damaged file, a full disk or a lock that is never released into a message."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            message = f"Cannot use the {self.noun} {folder or 'in memory'}: {error}."
            raise StorageError(message) from error

    def _check(self, database: sqlite3.Connection, path: Path) -> None:
        if database.execute("PRAGMA application_id").fetchone()[0] != self.application_id:
            raise InputError(f"{path} is not a peerrank {self.noun}.", code=self.error_code)
        version = read_version(database)
        if version > self.version:
            raise InputError(
                f"{path} has format version {version}, but this peerrank reads up to {self.version}. "
                "Upgrade peerrank to open it.",
                code=self.error_code,
            )


class StorageError(InputError):
    """The stored file cannot be read or written. A server tells this apart from a fault in what a visitor sent."""


def open_database(path: Path | str) -> sqlite3.Connection:
    """Connect to a database, for any thread to use, with no transaction but those that the caller begins."""
    database = sqlite3.connect(path, timeout=_LOCK_TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False)
    # The default journal keeps the database one file. EXTRA makes a commit last through a power cut as well.
    database.execute("PRAGMA synchronous = EXTRA")
    database.execute("PRAGMA foreign_keys = ON")
    return database


def read_version(database: sqlite3.Connection) -> int:
    """Return the version of the stored format."""
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def create_tables(database: sqlite3.Connection, statements: str) -> None:
    """Run the statements inside the caller's transaction, which `executescript` would commit."""
    for statement in statements.split(";"):
        database.execute(statement)


def protect_table(database: sqlite3.Connection, table: str, noun: str, *, takes_new_rows: bool = True) -> None:
    """Give a table the triggers that refuse to change or delete a row, unless it has them."""
    conditions = {"UPDATE": "", "DELETE": "", "INSERT": ""}
    if takes_new_rows:
        # INSERT OR REPLACE deletes without firing the delete trigger, so an insert may not reuse an id either.
        conditions["INSERT"] = f"WHEN EXISTS (SELECT 1 FROM {table} WHERE id = NEW.id)"
    for event, condition in conditions.items():
        database.execute(
            f"CREATE TRIGGER IF NOT EXISTS {table}_{event.lower()} BEFORE {event} ON {table} {condition} "
            f"BEGIN SELECT RAISE(ABORT, 'the {table} of a {noun} cannot be changed'); END"
        )


def sync_folder(folder: Path) -> None:
    """Sync the folder where the system allows it, since only then does a rename last through a power cut."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
