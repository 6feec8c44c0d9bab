"""Assigning items, or pairs of them, to raters, with loads as even as the barred pairs permit.

Each item has a panel with a fixed number of seats, and a rater's load is the number of seats that they fill.

The result is an optimal semi-matching (Harvey, Ladner, Lovász and Tamir, 2003). A greedy pass comes close. Seats then
move along alternating paths from the busiest raters to those with at least two fewer. The possible loads are the bases
of a polymatroid, so when no such path is left they are the most even there are.
"""

import heapq
from collections import defaultdict

import numpy as np

from peerrank.stats.arrays import Bools, Ints
from peerrank.stats.eligibility import Eligibility

NO_CAP = 2**31
"""The cap, in seats, of a rater who has none."""
_OVER_CAP_PENALTY = NO_CAP
"""The extra cost of a seat past a rater's cap. It exceeds any load, so such a seat is the last resort."""


def assign_panels(
    eligible: Eligibility, seats: int, rng: np.random.Generator, *, cap: Ints | None = None, load: Ints | None = None
) -> Ints:
    """Assign `seats` raters to each item, and return these panels with the shape (n_items, seats).

    Every item must have that many raters to choose from. `load` is the number of seats that each rater has filled
    already, and `cap` the most that each should have in all. A cap is exceeded only where it must be, by as little as
    possible.
    """
    cap = np.full(eligible.raters, NO_CAP) if cap is None else cap
    load = np.zeros(eligible.raters, dtype=np.int64) if load is None else load.astype(np.int64)
    panels = _assign_greedily(eligible, seats, load, cap, rng)
    load += loads(panels, eligible.raters)
    movable = np.ones(eligible.raters, dtype=bool)
    # A move can help only while some rater's next seat costs less than another's last.
    while movable.any() and seat_cost(load + 1, cap)[movable].min() < seat_cost(load, cap)[movable].max():
        _relieve_busiest(panels, load, cap, movable, eligible)
    return panels


def assign_pairs(
    left: Ints,
    right: Ints,
    eligible: Eligibility,
    rng: np.random.Generator,
    *,
    seen: tuple[Ints, Ints, Ints] | None = None,
    cap: Ints | None = None,
    load: Ints | None = None,
) -> Ints:
    """Return a rater for each comparison of the items `left[k]` and `right[k]`, or -1 where nobody may judge it.

    Several comparisons may be of the same pair. Nobody gets an item that is barred to them, the same pair twice, or a
    pair that they judged before. `seen` holds those earlier judgements, as their raters, left items and right items.
    `cap` and `load` are as in `assign_panels`.
    """
    n_raters = eligible.raters
    pair_keys, pair_of_comparison = np.unique(_pair_keys(left, right, eligible.items), return_inverse=True)
    may_compare = _eligibility_for_pairs(pair_keys, eligible, seen)
    if load is None:
        load = np.zeros(n_raters, dtype=np.int64)

    rater = np.full(len(pair_of_comparison), -1)
    waiting = np.arange(len(pair_of_comparison))
    # Each round assigns one comparison of every pair that has the most left, so that the next can bar whoever got it.
    while len(waiting):
        has_rater = may_compare.choices_by_item > 0
        waiting = waiting[has_rater[pair_of_comparison[waiting]]]
        pairs, first_waiting, n_left = np.unique(pair_of_comparison[waiting], return_index=True, return_counts=True)
        has_most_left = n_left == n_left.max(initial=0)
        pairs = pairs[has_most_left]
        first_waiting = first_waiting[has_most_left]

        assigned = assign_panels(may_compare.of_items(pairs), 1, rng, cap=cap, load=load).ravel()
        rater[waiting[first_waiting]] = assigned

        may_compare = may_compare.without(assigned, pairs)
        load = load + loads(assigned, n_raters)
        waiting = np.delete(waiting, first_waiting)
    return rater


def loads(panels: Ints, raters: int) -> Ints:
    """Count the seats that each of the `raters` fills."""
    return np.bincount(panels.ravel(), minlength=raters)


def _pair_keys(left: Ints, right: Ints, n_items: int) -> Ints:
    """Return a number for each pair of items, which is the same whichever of the two is on the left."""
    return np.minimum(left, right) * n_items + np.maximum(left, right)


def _eligibility_for_pairs(pair_keys: Ints, eligible: Eligibility, seen: tuple[Ints, Ints, Ints] | None) -> Eligibility:
    """Return who may judge each of the pairs in `pair_keys`, and has not judged it before."""
    may_compare = eligible.of_pairs(*np.divmod(pair_keys, eligible.items))
    if seen is None:
        return may_compare
    seen_rater, seen_left, seen_right = seen
    seen_keys = _pair_keys(seen_left, seen_right, eligible.items)
    recurs = np.isin(seen_keys, pair_keys)
    return may_compare.without(seen_rater[recurs], np.searchsorted(pair_keys, seen_keys[recurs]))


def seat_cost(load: Ints, cap: Ints) -> Ints:
    """Return the cost of each rater's last seat. It rises with the load, and jumps when the load passes the cap."""
    return np.where(load > cap, load + _OVER_CAP_PENALTY, load)


_Turn = tuple[int, float, int]
"""A rater's place in the queue: the cost of their next seat, their lot, and the rater."""


class _RaterQueue:
    """The raters, cheapest first. Each cohort has its own heap, so that a barred cohort is passed over in one step."""

    def __init__(self, turns: list[_Turn], cohort: Ints) -> None:
        self._cohort: list[int] = cohort.tolist()
        self._heaps: dict[int, list[_Turn]] = defaultdict(list)
        for turn in sorted(turns):  # A sorted list is a valid heap.
            self._heaps[self._cohort[turn[2]]].append(turn)
        # This heap holds the first turn of each cohort. A turn that is no longer first is dropped when it comes up.
        self._firsts = sorted(heap[0] for heap in self._heaps.values())
        self._disturbed: set[int] = set()

    def pop(self, barred_cohorts: set[int]) -> _Turn:
        """Remove and return the first turn outside these cohorts. They stay out of the queue until `put_back`."""
        while True:
            turn = heapq.heappop(self._firsts)
            cohort = self._cohort[turn[2]]
            heap = self._heaps[cohort]
            if not heap or heap[0] is not turn:
                continue
            self._disturbed.add(cohort)
            if cohort not in barred_cohorts:
                heapq.heappop(heap)
                if heap:
                    heapq.heappush(self._firsts, heap[0])
                return turn

    def put_back(self, turns: list[_Turn]) -> None:
        """Give a new turn to each rater who was popped, and let the cohorts that were passed over back in."""
        for turn in turns:
            heapq.heappush(self._heaps[self._cohort[turn[2]]], turn)
        for cohort in self._disturbed:
            heapq.heappush(self._firsts, self._heaps[cohort][0])
        self._disturbed.clear()


def _assign_greedily(eligible: Eligibility, seats: int, load: Ints, cap: Ints, rng: np.random.Generator) -> Ints:
    """Give each item, the most restricted first, the least busy raters that it may have. Ties are drawn by lot."""
    panels = np.empty((eligible.items, seats), dtype=np.int64)
    caps = cap.tolist()
    lots = rng.random(eligible.raters).tolist()
    turns = list(zip(seat_cost(load + 1, cap).tolist(), lots, range(eligible.raters), strict=True))
    queue = _RaterQueue(turns, eligible.cohort)
    for item in np.lexsort((rng.random(eligible.items), eligible.choices_by_item)).tolist():
        barred_cohorts = set(eligible.cohorts_barred_from(item).tolist())
        barred_raters = set(eligible.others_barred_from(item).tolist())
        panel: list[int] = []
        popped = []
        while len(panel) < seats:
            cost, lot, rater = queue.pop(barred_cohorts)
            if rater not in barred_raters:
                panel.append(rater)
                if cost == caps[rater]:  # This seat fills the cap, so each further one is over it.
                    cost += _OVER_CAP_PENALTY
                cost += 1
                lot = rng.random()
            popped.append((cost, lot, rater))
        panels[item] = panel
        queue.put_back(popped)
    return panels


def _relieve_busiest(panels: Ints, load: Ints, cap: Ints, movable: Bools, eligible: Eligibility) -> None:
    """Take one seat from one of the busiest raters, changing `panels`, `load` and `movable` in place.

    A breadth-first search starts at the busiest raters. It reaches a rater who could take over the seat of one
    reached before, and ends at a rater for whom a further seat is cheaper. If there is no such path, none of the
    raters reached can ever be relieved, and they are no longer `movable`.
    """
    last_cost = seat_cost(load, cap)
    next_cost = seat_cost(load + 1, cap)
    highest_cost = last_cost[movable].max()
    frontier = movable & (last_cost == highest_cost)
    unreached = np.flatnonzero(movable & ~frontier)
    n_unreached_in_cohort = np.bincount(eligible.cohort[unreached], minlength=eligible.raters)
    is_unvisited = np.ones(eligible.items, dtype=bool)
    # Each rater who is reached gets the seat that they could take over, as an index into the flattened panels.
    takes_over = np.full(eligible.raters, -1)
    while frontier.any() and len(unreached):
        is_frontier_seat = frontier[panels]
        frontier = np.zeros_like(frontier)
        for item in np.flatnonzero(is_unvisited & is_frontier_seat.any(axis=1)).tolist():
            is_unvisited[item] = False
            if n_unreached_in_cohort[eligible.cohorts_barred_from(item)].sum() == len(unreached):
                continue
            may_join = eligible.allows(unreached, item) & ~np.isin(unreached, panels[item])
            reached = unreached[may_join]
            unreached = unreached[~may_join]
            np.subtract.at(n_unreached_in_cohort, eligible.cohort[reached], 1)
            takes_over[reached] = item * panels.shape[1] + is_frontier_seat[item].argmax()
            frontier[reached] = True
            if len(reached) and next_cost[reached].min() < highest_cost:
                _move_seats(panels, load, takes_over, int(reached[next_cost[reached].argmin()]))
                return
    movable[:] = False
    movable[unreached] = True


def _move_seats(panels: Ints, load: Ints, takes_over: Ints, rater: int) -> None:
    """Follow the path back from `rater`, giving each rater on it their new seat. Only the loads at its ends change."""
    load[rater] += 1
    while takes_over[rater] >= 0:
        seat = takes_over[rater]
        displaced = int(panels.flat[seat])
        panels.flat[seat] = rater
        rater = displaced
    load[rater] -= 1
