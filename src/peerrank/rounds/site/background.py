"""Fits, releases and exports a round in a second process, so that no reviewer's request waits for a model."""

import io
import os
import threading
import zipfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from peerrank.errors import PeerrankError
from peerrank.hosting.workers import WorkerPool
from peerrank.notices import Notice
from peerrank.report.files import bytes_of
from peerrank.rounds.exporting import make_export
from peerrank.rounds.fitting import grade_round
from peerrank.rounds.releasing import release_round
from peerrank.rounds.standing import Fit, summarise_fit
from peerrank.rounds.store import Store

_PAUSE_SECONDS = 1.0
"""The rest between two fits."""
_PAUSE_AFTER_FAILURE_SECONDS = 30.0
_MAX_SECONDS = 15 * 60
_MAX_WAITING_JOBS = 2
"""Each job that waits holds one of the server's threads."""
_NICENESS = 10


class Background:
    """Keeps `fit` up to date with the answers, and runs the staff's slow jobs."""

    def __init__(self, store: Store) -> None:
        self.fit = Fit()
        """The latest fit. It is replaced whole, so any thread may read it."""
        self.failure = ""
        """Why the last attempt at a fit failed, if it did."""
        self._store = store
        self._stopping = threading.Event()
        self._pool = WorkerPool(_run_job, _give_way, size=1, max_queue=_MAX_WAITING_JOBS, max_seconds=_MAX_SECONDS)
        threading.Thread(target=self._keep_fitting, daemon=True).start()

    def release(self) -> list[Notice]:
        """Release the results, and return the warnings."""
        return list(self._run(_release))

    def export(self) -> bytes:
        """Return the files of `round export` as a zip."""
        return bytes(self._run(_export))

    def close(self) -> None:
        """Stop the fits and the second process."""
        self._stopping.set()
        self._pool.close()

    def _run(self, task: Callable[[Path], Any]) -> Any:
        *_, outcome = self._pool.run((task, self._store.folder))
        if isinstance(outcome, PeerrankError):
            raise outcome
        return outcome

    def _keep_fitting(self) -> None:
        while not self._stopping.wait(_PAUSE_AFTER_FAILURE_SECONDS if self.failure else _PAUSE_SECONDS):
            try:
                with self._store.reading() as state:
                    is_stale = state.evidence_version != self.fit.evidence_version
                if is_stale:
                    self.fit = self._run(_fit)
                    self.failure = ""
            except PeerrankError as error:
                # Reviewing goes on with the fit before, and the staff's page says what is wrong.
                self.failure = str(error)


# The functions below run in the second process.


def _give_way() -> None:
    """Lower this process's priority, so that the server comes first when they share a core."""
    if hasattr(os, "nice"):
        os.nice(_NICENESS)


def _run_job(job: tuple[Callable[[Path], Any], Path]) -> Any:
    task, folder = job
    try:
        return task(folder)
    except PeerrankError as error:
        return error


@cache
def _open_store(folder: Path) -> Store:
    """Open the round once, so that each fit reads only the new events."""
    return Store(folder)


def _fit(folder: Path) -> Fit:
    with _open_store(folder).reading() as state:
        return summarise_fit(state, grade_round(state))


def _release(folder: Path) -> list[Notice]:
    return release_round(_open_store(folder))


def _export(folder: Path) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as files:
        for name, text in make_export(folder).items():
            files.writestr(name, bytes_of(text))
    return archive.getvalue()
