"""Reporting the progress of long work to the caller, so that the library itself never prints.

A public function takes a `progress` callback and runs inside `reporting_to(progress)`. Any code below it calls
`report_progress`. The callback is held in a context variable because Numba's compiler reports too, and we cannot pass
an argument through it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Progress = Callable[[str, int, int | None], object]
"""A callback that takes the stage in words, the steps done, and the steps in all (None where that is not known)."""

COMPILING = "Compiling for this machine (first run only)"
"""The stage that is reported while Numba compiles a kernel."""

_listener: ContextVar[Progress | None] = ContextVar("progress", default=None)


@contextmanager
def reporting_to(progress: Progress | None) -> Iterator[None]:
    """Send reports to `progress`. None keeps the listener of an enclosing call."""
    token = _listener.set(progress or _listener.get())
    try:
        yield
    finally:
        _listener.reset(token)


def report_progress(stage: str, done: int = 0, total: int | None = None) -> None:
    """Tell the current callback, if there is one, that `done` of the `total` steps of a stage are complete."""
    listener = _listener.get()
    if listener is not None:
        listener(stage, done, total)
