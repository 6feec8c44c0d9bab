"""The decorator for Numba kernels: compiled on first use, cached on disk, and announced while it compiles.

Numba checks a cached kernel against its own file only, so a kernel calls kernels of the same file and no others.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

from peerrank.progress import COMPILING, report

Function = TypeVar("Function", bound=Callable[..., Any])


class _ForgivingCache(FunctionCache):
    """The cache only saves time, so a full disk or a damaged entry must not fail a fit."""

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        try:
            loaded = super().load_overload(signature, target_context)
        except Exception:  # Unpickling a damaged file can raise nearly anything.
            loaded = None
            with suppress(OSError):
                self.flush()
        if loaded is None:
            report(COMPILING)
        return loaded

    def save_overload(self, signature: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, data)


def kernel(function: Function) -> Function:
    """Compile `function` when it is first called. It releases the GIL, and divides by zero as NumPy does."""
    dispatcher = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # No folder is writable: compile on every run instead.
        dispatcher._cache = _ForgivingCache(function)
    return cast(Function, dispatcher)
