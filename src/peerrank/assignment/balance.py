"""Panels with loads as even as the barred pairs permit.

A greedy deal comes close. Reviews then move along alternating paths from the busiest raters to those with at least two
fewer. The possible loads are the bases of a polymatroid, so when no such path is left they are the most even there are.
"""

import heapq

import numpy as np

from peerrank.assignment.eligibility import Eligibility
from peerrank.stats.arrays import Bools, Ints


def balanced_panels(eligible: Eligibility, reviews: int, rng: np.random.Generator) -> Ints:
    """Every item must have at least `reviews` raters to choose from."""
    panels = _deal(eligible, reviews, rng)
    load = loads(panels, eligible.raters)
    movable = np.ones(eligible.raters, dtype=bool)
    while movable.any() and np.ptp(load[movable]) > 1:
        _relieve_busiest(panels, load, movable, eligible)
    return panels


def loads(panels: Ints, raters: int) -> Ints:
    return np.bincount(panels.ravel(), minlength=raters)


def _deal(eligible: Eligibility, reviews: int, rng: np.random.Generator) -> Ints:
    """Each item, the most restricted first, takes the least busy raters it may have, with ties drawn by lot."""
    panels = np.empty((eligible.items, reviews), dtype=np.int64)
    queue = sorted((0, lot, rater) for rater, lot in enumerate(rng.random(eligible.raters).tolist()))
    for item in np.lexsort((rng.random(eligible.items), eligible.choices_by_item)).tolist():
        barred = set(eligible.barred_from(item).tolist())
        taken: list[tuple[int, float, int]] = []
        passed: list[tuple[int, float, int]] = []
        while len(taken) < reviews:
            entry = heapq.heappop(queue)
            (passed if entry[2] in barred else taken).append(entry)
        panels[item] = [rater for _, _, rater in taken]
        for entry in passed + [(load + 1, rng.random(), rater) for load, _, rater in taken]:
            heapq.heappush(queue, entry)
    return panels


def _relieve_busiest(panels: Ints, load: Ints, movable: Bools, eligible: Eligibility) -> None:
    """Move one review, breadth first. If there is no path, the raters reached can never be relieved and are fixed."""
    most = load[movable].max()
    frontier = movable & (load == most)
    unreached = np.flatnonzero(movable & ~frontier)
    unseen = np.ones(eligible.items, dtype=bool)
    takes_over = np.full(eligible.raters, -1)  # The seat, in the flattened panels, that each reached rater could take.
    while frontier.any() and len(unreached):
        seated = frontier[panels]
        frontier = np.zeros_like(frontier)
        for item in np.flatnonzero(unseen & seated.any(axis=1)).tolist():
            unseen[item] = False
            free = eligible.allows(unreached, item) & ~np.isin(unreached, panels[item])
            reached, unreached = unreached[free], unreached[~free]
            takes_over[reached] = item * panels.shape[1] + seated[item].argmax()
            frontier[reached] = True
            if len(reached) and load[reached].min() <= most - 2:
                _shift(panels, load, takes_over, int(reached[load[reached].argmin()]))
                return
    movable[:] = False
    movable[unreached] = True


def _shift(panels: Ints, load: Ints, takes_over: Ints, rater: int) -> None:
    load[rater] += 1
    while (seat := takes_over[rater]) >= 0:
        panels.flat[seat], rater = rater, int(panels.flat[seat])
    load[rater] -= 1
