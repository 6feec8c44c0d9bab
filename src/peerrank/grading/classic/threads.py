"""Running a likelihood's kernel on several cores."""

import os
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from peerrank.grading.classic.solver import Terms
from peerrank.stats.arrays import Floats

_EDGES_WORTH_THREADS = 200_000
# Fixed, not the number of cores, so that every machine adds the parts up in the same order.
_PARTS = 8


def terms_by(kernel: Callable[..., float], units: int, gap: Floats, *data: Any) -> Terms:
    """Call `kernel(begin, end, gap, slope, curve, *data)` over `units` edges or lists; each gives its value."""
    slope, curve = np.empty(len(gap)), np.empty(len(gap))
    if len(gap) < _EDGES_WORTH_THREADS:
        return Terms(kernel(0, units, gap, slope, curve, *data), slope, curve)

    from concurrent.futures import ThreadPoolExecutor

    kernel(0, 0, gap, slope, curve, *data)  # Any compiling happens here, where it can be announced.
    bounds = pairwise(units * part // _PARTS for part in range(_PARTS + 1))
    with ThreadPoolExecutor(min(_PARTS, os.cpu_count() or 1)) as pool:
        value = sum(pool.map(lambda part: kernel(*part, gap, slope, curve, *data), bounds))
    return Terms(value, slope, curve)
