"""Warm worker processes. Each has a pipe of its own, so one that dies or is stopped costs one request and no more."""

import multiprocessing
import queue
import signal
import threading
import time
from collections.abc import Callable, Generator
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from peerrank.errors import PeerrankError
from peerrank.progress import reporting_to

_TICK_SECONDS = 0.25
_PROCESSES = multiprocessing.get_context("spawn")  # Forking a process that has threads is unsafe.


class Stage(NamedTuple):
    """What a worker last reported."""

    stage: str
    done: int = 0
    total: int | None = None


class Pool:
    """Runs `work(job)` in processes that have each called `warm_up()`. Both must be importable."""

    def __init__(
        self, work: Callable[[Any], Any], warm_up: Callable[[], None], *, size: int, max_queue: int, max_seconds: float
    ) -> None:
        self._functions = work, warm_up
        self._max_seconds = max_seconds
        self._places = threading.BoundedSemaphore(size + max_queue)
        self._idle: queue.SimpleQueue[int] = queue.SimpleQueue()
        self._workers: dict[int, tuple[Any, Connection]] = {}
        self._changing = threading.RLock()
        self._closed = False
        for slot in range(size):
            self._replace(slot)

    @property
    def idle(self) -> int:
        return self._idle.qsize()

    def run(self, job: Any) -> Generator[Any, None, None]:
        """Yields a `Stage` several times a second, and last the result. Closing the iterator stops the work."""
        if not self._places.acquire(blocking=False):
            raise PeerrankError("The queue is full. Try again shortly.", code="busy")
        try:
            deadline = time.monotonic() + self._max_seconds
            while (slot := self._take()) is None:
                if time.monotonic() > deadline:
                    raise PeerrankError("No worker became free in time. Try again shortly.", code="busy")
                yield Stage("Waiting for a worker (the first start also compiles the models)")
            answered = False
            try:
                result = yield from self._ask(self._workers[slot][1], job)
                answered = True
            finally:
                self._idle.put(slot) if answered else self._replace(slot)
        finally:
            self._places.release()
        yield result

    def close(self) -> None:
        with self._changing:
            self._closed = True
            for slot in list(self._workers):
                self._replace(slot)

    def _take(self) -> int | None:
        with suppress(queue.Empty):
            slot = self._idle.get(timeout=_TICK_SECONDS)
            if not self._closed and self._workers[slot][0].is_alive():
                return slot
            self._replace(slot)
        return None

    def _ask(self, pipe: Connection, job: Any) -> Any:
        deadline, stage = time.monotonic() + self._max_seconds, Stage("Working")
        try:
            pipe.send(job)
            while (left := deadline - time.monotonic()) > 0:
                stage = pipe.recv() if pipe.poll(min(left, _TICK_SECONDS)) else stage
                if not isinstance(stage, Stage):
                    return stage
                yield stage
        except (EOFError, OSError):
            raise PeerrankError("The worker stopped before it answered. Try again.", code="worker_died") from None
        raise PeerrankError(
            f"The work took over {self._max_seconds:g} seconds. Run it as a command, or raise --max-seconds.",
            code="timed_out",
        )

    def _replace(self, slot: int) -> None:
        """Stop the slot's worker, if it has one, and start another, which joins the idle ones once it is warm."""
        with self._changing:
            if slot in self._workers:
                self._workers[slot][0].kill()
                self._workers[slot][0].join()
            if self._closed:
                return
            ours, theirs = _PROCESSES.Pipe()
            process = _PROCESSES.Process(target=_serve, args=(theirs, *self._functions), daemon=True)
            process.start()
            theirs.close()
            self._workers[slot] = process, ours
        threading.Thread(target=self._await_warm, args=(slot, ours), daemon=True).start()

    def _await_warm(self, slot: int, pipe: Connection) -> None:
        try:
            pipe.recv()
        except (EOFError, OSError):
            time.sleep(1)  # One that cannot start at all must not be restarted in a tight loop.
            self._replace(slot)
        else:
            self._idle.put(slot)


def _serve(pipe: Connection, work: Callable[[Any], Any], warm_up: Callable[[], None]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process of the group; the server stops us.
    last_sent = 0.0

    def tell(*stage: Any) -> None:
        nonlocal last_sent
        if time.monotonic() - last_sent > _TICK_SECONDS:
            last_sent = time.monotonic()
            pipe.send(Stage(*stage))

    warm_up()
    with suppress(EOFError, ConnectionError), reporting_to(tell):
        pipe.send(None)
        while True:
            pipe.send(work(pipe.recv()))
