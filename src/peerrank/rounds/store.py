"""The folder of a round: a log of events, the reviewers' drafts, the released pages, and the work.

Any number of threads and processes may use one round at once. Each step first catches up with what the others added.
"""

import json
import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from peerrank.hosting.database import StoredFormat, create_tables, protect_table
from peerrank.rounds import clock
from peerrank.rounds.records import Draft, Review, StoredFile
from peerrank.rounds.state import Event, State

FORMAT = StoredFormat(
    noun="round",
    file_name="round.sqlite",
    application_id=int.from_bytes(b"PRrd"),
    version=1,
    made_by="peerrank round init",
    error_code="not_a_round",
)
WORK_FOLDER = "work"

_TABLES = """
CREATE TABLE events (id INTEGER PRIMARY KEY, at REAL NOT NULL, kind TEXT NOT NULL, details TEXT NOT NULL);
CREATE TABLE pages (
    id INTEGER PRIMARY KEY, release INTEGER NOT NULL REFERENCES events, piece TEXT NOT NULL, page TEXT NOT NULL,
    UNIQUE (release, piece)
);
CREATE TABLE drafts (
    review INTEGER PRIMARY KEY, version INTEGER NOT NULL, number INTEGER NOT NULL, tab TEXT NOT NULL, form TEXT NOT NULL
);
"""


class Store:
    """One connection to a round. Its state may be read only inside `reading()` or `writing()`."""

    def __init__(self, folder: Path, database: sqlite3.Connection | None = None) -> None:
        self.folder = folder
        self._database = database or FORMAT.connect(folder)
        self._lock = threading.RLock()
        self.state = State()

    @classmethod
    def create(cls, folder: Path, start: Callable[["Store"], None]) -> None:
        """Make a round, whose first events `start` records. If that fails, there is no round."""

        def fill(database: sqlite3.Connection) -> None:
            create_tables(database, _TABLES)
            # Drafts are not history. Each is overwritten every few seconds while its reviewer types.
            for table in ("events", "pages"):
                protect_table(database, table, FORMAT.noun)
            start(cls(folder, database))

        FORMAT.create(folder, fill)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._database.close()

    @contextmanager
    def reading(self) -> Iterator[State]:
        """Catch up with the log, and keep this process's other threads out until the block ends."""
        with self._lock, FORMAT.explain_errors(self.folder):
            self._catch_up()
            yield self.state

    @contextmanager
    def writing(self) -> Iterator[State]:
        """Catch up, and keep every other writer out. When the block ends, all that it recorded is on disk, or none."""
        with self._lock, FORMAT.explain_errors(self.folder):
            self._database.execute("BEGIN IMMEDIATE")
            last_stored = self.state.last_event
            try:
                self._catch_up()
                last_stored = self.state.last_event
                yield self.state
                self._database.execute("COMMIT")
            except BaseException:
                if self.state.last_event != last_stored:
                    # The state holds events that were never stored, so the next step must build it afresh.
                    self.state = State()
                self._database.rollback()
                raise

    def record(self, kind: str, /, **details: Any) -> None:
        """Add an event to the log, and apply it. Call this inside `writing()`."""
        row = (clock.now(), kind, json.dumps(details, allow_nan=False))
        self._database.execute("INSERT INTO events VALUES (NULL, ?, ?, ?)", row)
        self._catch_up()

    def _catch_up(self) -> None:
        rows = self._database.execute("SELECT * FROM events WHERE id > ? ORDER BY id", (self.state.last_event,))
        for event_id, at, kind, details in rows.fetchall():
            self.state.apply(Event(event_id, at, kind, json.loads(details)))

    def save_draft(self, review: Review, draft: Draft) -> None:
        """Keep what stands in a review's form, until the next answer to it."""
        row = (review.id, review.n_versions, draft.number, draft.tab, json.dumps(draft.form))
        self._database.execute("INSERT OR REPLACE INTO drafts VALUES (?, ?, ?, ?, ?)", row)

    def load_draft(self, review: Review) -> Draft:
        """Return the draft that was saved since the review's latest answer, or an empty one."""
        query = "SELECT number, tab, form FROM drafts WHERE review = ? AND version = ?"
        row = self._database.execute(query, (review.id, review.n_versions)).fetchone()
        return Draft() if row is None else Draft(row[0], row[1], json.loads(row[2]))

    def save_pages(self, release: int, pages: Mapping[str, Any]) -> None:
        """Keep what each piece's authors are shown in this release."""
        rows = [(release, piece, json.dumps(page)) for piece, page in pages.items()]
        self._database.executemany("INSERT INTO pages VALUES (NULL, ?, ?, ?)", rows)

    def load_page(self, release: int, piece: str) -> Any:
        """Return what `save_pages` kept for this piece, or None."""
        query = "SELECT page FROM pages WHERE release = ? AND piece = ?"
        row = self._database.execute(query, (release, piece)).fetchone()
        return row and json.loads(row[0])

    def path_of(self, file: StoredFile) -> Path:
        """Return where a file of the work is kept."""
        return self.folder / WORK_FOLDER / file.stored_name
