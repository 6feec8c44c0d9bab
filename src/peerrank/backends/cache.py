"""What a model has already answered, kept on disk so that an interrupted or repeated run picks up where it stood."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import platformdirs
from numpy.typing import NDArray

from peerrank.progress import report

Input = TypeVar("Input")
Rows = NDArray[np.float32]
Batches = Iterable[tuple[Sequence[int], Rows]]
"""Results as they arrive: places in the list that was asked for, and a row of numbers for each."""

_FORMAT = 1
_LOOKUPS = 500


class Cache:
    """Rows of numbers by input, for one model and its settings. Only hashes of the inputs are stored, never texts.

    The file only saves time: if it cannot be used, work goes on without it and `warnings` says so.
    """

    def __init__(self, folder: str | PathLike[str] | None, *settings: Any) -> None:
        folder = folder or os.environ.get("PEERRANK_CACHE") or platformdirs.user_cache_dir("peerrank")
        name = _digest([_FORMAT, *settings]).hex() + ".sqlite"
        self.path = None if folder == "off" else Path(folder).expanduser() / name
        self.warnings: list[str] = []
        self._known: dict[bytes, bytes] = {}

    def rows(self, inputs: Sequence[Input], compute: Callable[[list[Input]], Batches], stage: str) -> Rows:
        """A row for each input (there is at least one), computing each missing one once and saving batch by batch."""
        keys = [_digest(entry) for entry in inputs]
        self._load([key for key in keys if key not in self._known])
        missing = {key: entry for key, entry in zip(keys, inputs, strict=True) if key not in self._known}
        if missing:
            wanted, done = list(missing), 0
            for places, rows in compute(list(missing.values())):
                fresh = [(wanted[place], row) for place, row in zip(places, rows.astype("<f4"), strict=True)]
                self._known.update((key, row.tobytes()) for key, row in fresh)
                # An unreadable answer is asked for again by the next run.
                self._save([(key, row.tobytes()) for key, row in fresh if not np.isnan(row).any()])
                done += len(fresh)
                report(stage, done, len(wanted))
        return np.frombuffer(b"".join(self._known[key] for key in keys), dtype="<f4").reshape(len(keys), -1)

    def _load(self, keys: list[bytes]) -> None:
        def read(database: sqlite3.Connection) -> None:
            for start in range(0, len(keys), _LOOKUPS):
                some = keys[start : start + _LOOKUPS]
                marks = ",".join("?" * len(some))
                self._known.update(database.execute(f"SELECT key, row FROM answers WHERE key IN ({marks})", some))

        self._use(read)

    def _save(self, entries: list[tuple[bytes, bytes]]) -> None:
        self._use(lambda database: database.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?)", entries))

    def _use(self, work: Callable[[sqlite3.Connection], object]) -> None:
        if self.path is None:
            return
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=30)) as database, database:
                database.execute("CREATE TABLE IF NOT EXISTS answers (key BLOB PRIMARY KEY, row BLOB NOT NULL)")
                work(database)
        except (OSError, sqlite3.Error) as error:
            self.warnings.append(
                f"The cache {self.path} cannot be used ({error}), so this run's scores were not saved. "
                "Delete it, or choose another folder with --cache."
            )
            self.path = None


def _digest(value: Any) -> bytes:
    return hashlib.sha256(json.dumps(value).encode()).digest()[:16]
