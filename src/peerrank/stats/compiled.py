"""The decorators for Numba kernels: compiled on first use, cached on disk, and announced while it compiles.

Numba checks a cached kernel against its own file only, so a kernel calls kernels of the same file and no others.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

from peerrank.progress import COMPILING, report_progress

Function = TypeVar("Function", bound=Callable[..., Any])


class _CompilationAnnouncer(event.Listener):
    """Reports each compilation as progress, so that the user knows why the first run is slow."""

    def on_start(self, compilation: Any) -> None:
        report_progress(COMPILING)

    def on_end(self, compilation: Any) -> None:
        """Report nothing, since only the wait needs explaining."""


event.register("numba:compile", _CompilationAnnouncer())


def kernel(function: Function) -> Function:
    """Compile `function` when it is first called. It releases the GIL, and divides by zero as NumPy does."""
    with suppress(RuntimeError):  # If no folder is writable, the kernel is compiled on every run.
        return cast(Function, numba.njit(function, nogil=True, error_model="numpy", cache=True))
    return cast(Function, numba.njit(function, nogil=True, error_model="numpy"))


def subroutine(function: Function) -> Function:
    """Let kernels call `function`. This compiles sooner than a kernel, which Python must be able to call too."""
    return cast(Function, register_jitable(error_model="numpy")(function))
