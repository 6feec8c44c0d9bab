"""Running independent jobs side by side. This pays where they spend their time in NumPy, zlib or a kernel."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from queue import SimpleQueue
from typing import TypeVar

from peerrank.progress import report_progress, reporting_to

Value = TypeVar("Value")

MAX_THREADS = 4
"""Each job holds its own arrays, and more threads would mostly wait for Python's lock."""
MIN_SIZE = 10_000
"""In jobs smaller than this, NumPy's calls are so short that threads only get in each other's way."""

_is_in_job: ContextVar[bool] = ContextVar("is_in_job", default=False)


def run_side_by_side(jobs: Sequence[Callable[[], Value]], *, size: int | None = None) -> list[Value]:
    """Run the jobs in threads, and return their results in order, or raise the first error in that order.

    An error is therefore raised only once the jobs before it have finished. After that, or after Ctrl-C, the running
    jobs stop at their next report of progress. Progress is passed on from the caller's thread.

    `size` is the number of judgements or items in the largest job. Small jobs run in turn, and so do a job's own jobs,
    since the cores are already busy.
    """
    n_threads = min(len(jobs), os.cpu_count() or 1, MAX_THREADS)
    is_small = size is not None and size < MIN_SIZE
    if n_threads < 2 or is_small or _is_in_job.get():
        return [job() for job in jobs]

    # None marks the end of the job that is being waited for.
    reports: SimpleQueue[tuple[str, int, int | None] | None] = SimpleQueue()
    is_abandoned = threading.Event()

    def send_report(stage: str, done: int, total: int | None) -> None:
        if is_abandoned.is_set():
            raise CancelledError
        reports.put((stage, done, total))

    def run(job: Callable[[], Value]) -> Value:
        _is_in_job.set(True)
        with reporting_to(send_report):
            return job()

    def wait_for(future: Future[Value]) -> Value:
        future.add_done_callback(lambda _: reports.put(None))
        for report in iter(reports.get, None):
            report_progress(*report)
        return future.result()

    pool = ThreadPoolExecutor(n_threads)
    try:
        # A copy of the context gives each job the caller's settings, such as NumPy's handling of errors.
        futures = [pool.submit(copy_context().run, run, job) for job in jobs]
        return [wait_for(future) for future in futures]
    finally:
        is_abandoned.set()
        pool.shutdown(cancel_futures=True)
