"""Run jobs in worker processes that have already loaded the libraries.

Each worker has a pipe of its own, so one that dies or is stopped costs one request and no more. It sends None when it
is ready, and then answers each job with any number of `Stage` messages, followed by the result.
"""

import multiprocessing
import queue
import signal
import threading
import time
from collections.abc import Callable, Generator
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import psutil

from peerrank.errors import PeerrankError
from peerrank.progress import reporting_to

_TICK_SECONDS = 0.25
"""How often progress is passed on, and so how soon a request notices that it should stop."""
_MOST_GROWTH_BYTES = 2**27
"""How much more memory an idle worker may hold than when it was new. Ordinary jobs add about 50 MB."""
_PROCESSES = multiprocessing.get_context("spawn")  # Forking a process that has threads is unsafe.


class Stage(NamedTuple):
    """What a worker last reported."""

    stage: str
    done: int = 0
    total: int | None = None


class _Worker(NamedTuple):
    process: Any
    pipe: Connection


class WorkerPool:
    """Runs `work(job)` in processes that have each called `warm_up()`. Both functions must be importable.

    The pool has `size` slots. When a slot's worker dies or is stopped, a new one takes over the slot. Python may
    never return the memory of a large job to the system, so a worker that a job has left large is replaced too.
    """

    def __init__(
        self, work: Callable[[Any], Any], warm_up: Callable[[], None], *, size: int, max_queue: int, max_seconds: float
    ) -> None:
        self._work = work
        self._warm_up = warm_up
        self._max_seconds = max_seconds
        # A request holds one admission while it waits for a worker and while it runs.
        self._admissions = threading.BoundedSemaphore(size + max_queue)
        self._idle_slots: queue.SimpleQueue[int] = queue.SimpleQueue()
        self._workers: dict[int, _Worker] = {}
        self._warm_bytes: dict[int, int] = {}  # This is the memory of each slot's worker before its first job.
        self._workers_lock = threading.RLock()
        self._closed = False
        for slot in range(size):
            self._restart(slot)

    @property
    def n_idle(self) -> int:
        return self._idle_slots.qsize()

    def run(self, job: Any) -> Generator[Any, None, None]:
        """Yield a `Stage` several times a second, and finally the result. Closing the generator stops the work."""
        if not self._admissions.acquire(blocking=False):
            raise PeerrankError("The queue is full. Try again shortly.", code="busy")
        try:
            slot = yield from self._wait_for_slot()
            try:
                result = yield from self._send_job(self._workers[slot].pipe, job)
            except BaseException:
                # The worker has died, or is still busy with a job that nobody is waiting for.
                self._restart(slot)
                raise
            if self._resident_bytes(slot) - self._warm_bytes[slot] > _MOST_GROWTH_BYTES:
                self._restart(slot)
            else:
                self._idle_slots.put(slot)
        finally:
            self._admissions.release()
        yield result

    def close(self) -> None:
        """Stop every worker, and start no more."""
        with self._workers_lock:
            self._closed = True
            for slot in self._workers:
                self._stop(slot)

    def _wait_for_slot(self) -> Generator[Stage, None, int]:
        """Yield a `Stage` while all workers are busy, and return the slot of the first that is idle and alive."""
        deadline = time.monotonic() + self._max_seconds
        while True:
            with suppress(queue.Empty):
                slot = self._idle_slots.get(timeout=_TICK_SECONDS)
                if not self._closed and self._workers[slot].process.is_alive():
                    return slot
                self._restart(slot)
            if time.monotonic() > deadline:
                raise PeerrankError("No worker became free in time. Try again shortly.", code="busy")
            yield Stage("Waiting for a worker (the first start also compiles the models)")

    def _send_job(self, pipe: Connection, job: Any) -> Generator[Stage, None, Any]:
        """Send a job to a worker, yield its latest `Stage` while it works, and return its result."""
        deadline = time.monotonic() + self._max_seconds
        stage = Stage("Working")
        try:
            pipe.send(job)
            while (seconds_left := deadline - time.monotonic()) > 0:
                if pipe.poll(min(seconds_left, _TICK_SECONDS)):
                    message = pipe.recv()
                    if not isinstance(message, Stage):
                        return message
                    stage = message
                yield stage
        except (EOFError, OSError):
            raise PeerrankError("The worker stopped before it answered. Try again.", code="worker_died") from None
        raise PeerrankError(
            f"The work took over {self._max_seconds:g} seconds. Run it as a command, which has no such limit.",
            code="timed_out",
        )

    def _resident_bytes(self, slot: int) -> int:
        """Return the memory that the slot's worker holds, which is none if it has died."""
        try:
            return int(psutil.Process(self._workers[slot].process.pid).memory_info().rss)
        except psutil.Error:
            return 0

    def _stop(self, slot: int) -> None:
        if slot in self._workers:
            self._workers[slot].process.kill()
            self._workers[slot].process.join()

    def _restart(self, slot: int) -> None:
        """Stop the slot's worker, if it has one, and start another, which joins the idle ones once it is warm."""
        with self._workers_lock:
            self._stop(slot)
            if self._closed:
                return
            server_end, worker_end = _PROCESSES.Pipe()
            process = _PROCESSES.Process(target=_worker_main, args=(worker_end, self._work, self._warm_up), daemon=True)
            process.start()
            worker_end.close()
            self._workers[slot] = _Worker(process, server_end)
        threading.Thread(target=self._mark_idle_when_warm, args=(slot, server_end), daemon=True).start()

    def _mark_idle_when_warm(self, slot: int, pipe: Connection) -> None:
        try:
            pipe.recv()
        except (EOFError, OSError):
            # A worker that cannot start at all must not be restarted in a tight loop.
            time.sleep(1)
            self._restart(slot)
        else:
            self._warm_bytes[slot] = self._resident_bytes(slot)
            self._idle_slots.put(slot)


def _worker_main(pipe: Connection, work: Callable[[Any], Any], warm_up: Callable[[], None]) -> None:
    """Warm up, and then answer jobs until the pipe is closed."""
    # Ctrl-C reaches every process of the group, but it is the server that stops the workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    last_sent = 0.0

    def send_progress(stage: str, done: int, total: int | None) -> None:
        nonlocal last_sent
        if time.monotonic() - last_sent > _TICK_SECONDS:
            last_sent = time.monotonic()
            pipe.send(Stage(stage, done, total))

    warm_up()
    with suppress(EOFError, ConnectionError), reporting_to(send_progress):
        pipe.send(None)
        while True:
            pipe.send(work(pipe.recv()))
