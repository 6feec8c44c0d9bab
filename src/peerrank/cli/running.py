"""Running a command: progress while it works, and a message and exit status in place of any traceback."""

import atexit
import gc
import io
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from peerrank.cli.progress import showing_progress
from peerrank.errors import OptionError, PeerrankError

# What a shell reports for a process stopped by Ctrl-C or by a closed pipe.
INTERRUPTED, PIPE_CLOSED = 130, 141


def run_guarded(command: Callable[[], int], *, quiet: bool, as_json: bool = False) -> int:
    atexit.register(gc.freeze)  # Collecting Numba's objects at exit would take a fifth of a short run.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A console may lack the script of a name.
    try:
        with showing_progress(quiet), _collecting_rarely():
            status = command()
        sys.stdout.flush()
        return status
    except PeerrankError as error:
        if error.code == "dry_run":  # It stops a task where the first request would go, and is no failure.
            print(json.dumps({"dry_run": [str(error)]}) if as_json else error)
            return 0
        failure, status = error, 2 if isinstance(error, OptionError) else 1
    except KeyboardInterrupt:
        failure, status = PeerrankError("Interrupted.", code="interrupted"), INTERRUPTED
    except MemoryError:
        failure, status = PeerrankError("This machine ran out of memory.", code="out_of_memory"), 1
    except BrokenPipeError:
        _discard_output()
        return PIPE_CLOSED
    except OSError as error:
        if error.filename is None:
            _discard_output()
        failure, status = PeerrankError(f"{error.filename or 'Cannot write the output'}: {error.strerror or error}."), 1
    print(f"error: {failure}", file=sys.stderr)
    if as_json:
        print(json.dumps(failure.to_dict()))
    return status


@contextmanager
def _collecting_rarely() -> Iterator[None]:
    """A run makes many objects and few cycles. Searching them as often as Python would takes a sixth of its time."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _discard_output() -> None:
    """Python flushes stdout again as it exits, which would fail once more and print a traceback."""
    with suppress(OSError):  # A captured stdout has no descriptor.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
