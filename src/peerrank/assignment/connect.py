"""Linking the design: two items can be compared only if a chain of shared raters joins them."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from peerrank.assignment.eligibility import Eligibility
from peerrank.stats.arrays import Bools, Floats, Ints

_FAILURES_IN_A_ROW = 200


def parts(panels: Ints, raters: int) -> Ints:
    """For each item, the number from 0 of its connected part."""
    _, part = connected_components(_graph(panels, raters), directed=False)
    return np.unique(part[: len(panels)], return_inverse=True)[1]


def join_parts(panels: Ints, weight: Floats, eligible: Eligibility, rng: np.random.Generator) -> None:
    """Join parts by swaps between raters of like weight, which keep every load.

    A seat that is not needed for a spanning forest lies on a cycle. Swapping it with any seat of another part joins
    the two; it then belongs to the forest, and the other seat is as spare as it was.
    """
    item = np.repeat(np.arange(eligible.items), panels.shape[1])
    part = parts(panels, eligible.raters)[item]
    rater = panels.reshape(-1)
    left, failures = int(part.max()) + 1, 0
    for seat in rng.permutation(np.flatnonzero(_spare(panels, eligible.raters))).tolist():
        if left == 1 or failures == _FAILURES_IN_A_ROW:
            return
        other = _partner(seat, rater, item, part, weight, eligible)
        failures = failures + 1 if other is None else 0
        if other is not None:
            rater[[seat, other]] = rater[[other, seat]]
            part[part == part[other]] = part[seat]
            left -= 1


def _partner(seat: int, rater: Ints, item: Ints, part: Ints, weight: Floats, eligible: Eligibility) -> int | None:
    outside = np.flatnonzero(part != part[seat])
    distance = np.abs(weight[rater[outside]] - weight[rater[seat]])
    # Few pairs are barred as a rule, so the nearest weight is tried alone before all the rest.
    for tried in (distance.argmin(keepdims=True), np.arange(len(outside))):
        others = outside[tried]
        allowed = eligible.allows(rater[others], item[seat]) & eligible.allows(rater[seat], item[others])
        if allowed.any():
            return int(others[allowed][distance[tried][allowed].argmin()])
    return None


def _spare(panels: Ints, raters: int) -> Bools:
    spare = np.ones(panels.size, dtype=bool)
    spare[minimum_spanning_tree(_graph(panels, raters)).data.astype(np.int64) - 1] = False
    return spare


def _graph(panels: Ints, raters: int) -> csr_array:
    """Items, then raters. An edge's value is its seat's number from 1."""
    items, reviews = panels.shape
    ends = np.repeat(np.arange(items), reviews).astype(np.int32), (items + panels.ravel()).astype(np.int32)
    return csr_array((np.arange(1.0, panels.size + 1), ends), shape=(items + raters, items + raters))
