"""Find the panels with even loads that keep most of an earlier plan, as a flow of least cost.

An item's panel is its raters, and each of them has a seat on it. `earlier` says what an earlier seat is worth.

The search starts from all the earlier seats that are still allowed, so the work grows with what has changed. It then
evens the loads by successive shortest paths (Ahuja, Magnanti and Orlin, Network Flows, 1993). On a path, a busy rater
leaves a panel, the rater who takes that seat leaves another, and so on up to a rater with room. A path's length is the
worth that it gives up. Since only shortest paths are taken, no other panels with the same loads keep more.
"""

from typing import NamedTuple

import numpy as np

from peerrank.assignment.earlier import WORTH_OF_DONE, EarlierSeats
from peerrank.progress import report_progress
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.balanced_assignment import assign_panels, loads, seat_cost
from peerrank.stats.eligibility import Eligibility


class _Paths(NamedTuple):
    """The shortest path to every rater."""

    length: Ints
    """Shape (n_raters,): the least cost at which the rater could be left with a seat to hand on."""
    joins: Ints
    """Shape (n_raters,): the item whose panel the rater joins on that path, or -1 if the path starts with them."""
    vacated: Ints
    """Shape (n_items,): the position in the item's panel of the rater who leaves it."""


def keep_most(
    earlier: EarlierSeats, eligible: Eligibility, n_reviews: int, cap: Ints, rng: np.random.Generator
) -> Ints:
    """Return the panels that keep most worth, among those with the most even loads within the caps."""
    panels = _seat_earlier_raters(earlier, eligible, n_reviews, rng)
    _fill_vacancies(panels, eligible, cap, rng)

    # A step towards even loads outweighs all the worth that one path could give up.
    evenness_weight = WORTH_OF_DONE * (eligible.items + 1)
    tie_breaker = rng.random(eligible.items)
    while True:
        report_progress("Fitting in the changes")
        load = loads(panels, eligible.raters)
        paths = _find_shortest_paths(panels, -evenness_weight * seat_cost(load, cap), earlier, eligible, tie_breaker)
        cost = paths.length + evenness_weight * seat_cost(load + 1, cap)
        if cost.min() >= 0:
            return panels
        ends = np.flatnonzero(cost < 0)
        _move_along(panels, paths, ends[np.argsort(cost[ends], kind="stable")])


def _seat_earlier_raters(
    earlier: EarlierSeats, eligible: Eligibility, n_reviews: int, rng: np.random.Generator
) -> Ints:
    """Return panels of each item's earlier raters, with -1 for a vacancy.

    Where an item had too many, those who are done stay first, and then the least busy.
    """
    candidates: list[list[tuple[int, bool]]] = [[] for _ in range(eligible.items)]
    for seat in np.lexsort((earlier.rater, earlier.item)).tolist():
        candidates[earlier.item[seat]].append((earlier.rater[seat], earlier.is_done[seat]))
    load = loads(earlier.rater, eligible.raters)
    panels = np.full((eligible.items, n_reviews), -1)
    for item in rng.permutation(eligible.items).tolist():
        by_claim = sorted(candidates[item], key=lambda candidate: (not candidate[1], load[candidate[0]]))
        raters = [rater for rater, _ in by_claim]
        panels[item, : len(raters)] = raters[:n_reviews]
        load[raters[n_reviews:]] -= 1
    return panels


def _fill_vacancies(panels: Ints, eligible: Eligibility, cap: Ints, rng: np.random.Generator) -> None:
    """Give the vacant seats, in place, to the least busy raters who may have them."""
    for seat in range(panels.shape[1]):
        items = np.flatnonzero(panels[:, seat] < 0)
        may_join = eligible.of_items(items).without(panels[items, :seat].ravel(), np.arange(len(items)).repeat(seat))
        load = loads(panels[panels >= 0], eligible.raters)
        panels[items, seat] = assign_panels(may_join, 1, rng, cap=cap, load=load).ravel()


def _find_shortest_paths(
    panels: Ints, start_cost: Ints, earlier: EarlierSeats, eligible: Eligibility, tie_breaker: Floats
) -> _Paths:
    """Find the paths by Bellman and Ford's method. A path from a rater starts at their `start_cost`.

    `tie_breaker` has a random number for each item, which decides between items that are equally near.
    """
    items = np.arange(eligible.items)
    paths = _Paths(start_cost.copy(), np.full(eligible.raters, -1), np.zeros(eligible.items, dtype=np.int64))
    seated_worth = earlier.worth(panels, items[:, None])
    is_unseated = ~(panels[earlier.item] == earlier.rater[:, None]).any(axis=1)
    lost_rater = earlier.rater[is_unseated]
    lost_item = earlier.item[is_unseated]
    lost_worth = earlier.worth(lost_rater, lost_item)

    cost_to_vacate = np.full(eligible.items, np.iinfo(np.int64).max)
    while True:
        cost_by_seat = paths.length[panels] + seated_worth
        nearer = np.flatnonzero(cost_by_seat.min(axis=1) < cost_to_vacate)
        if not len(nearer):
            return paths
        cost_to_vacate[nearer] = cost_by_seat[nearer].min(axis=1)
        paths.vacated[nearer] = cost_by_seat[nearer].argmin(axis=1)
        nearest_first = nearer[np.lexsort((tie_breaker[nearer], cost_to_vacate[nearer]))]
        _offer_seats(paths, nearest_first, cost_to_vacate, panels, eligible)

        # A rater who returns to an earlier seat wins its worth back.
        length = cost_to_vacate[lost_item] - lost_worth
        shortest = paths.length.copy()
        np.minimum.at(shortest, lost_rater, length)
        is_shorter = (length == shortest[lost_rater]) & (length < paths.length[lost_rater])
        paths.joins[lost_rater[is_shorter]] = lost_item[is_shorter]
        paths.length[:] = shortest


def _offer_seats(paths: _Paths, items: Ints, cost_to_vacate: Ints, panels: Ints, eligible: Eligibility) -> None:
    """Shorten the paths, in place, of the raters who may join one of the `items`, which come nearest first.

    Nearly everyone may join the first few, so the pairs of raters and items are never listed.
    """
    while len(items):
        item = int(items[0])
        items = items[1:]
        is_further = paths.length > cost_to_vacate[item]
        if not is_further.any():
            return
        can_join = is_further & eligible.allowed_for(item)
        can_join[panels[item]] = False
        if can_join.any():
            paths.length[can_join] = cost_to_vacate[item]
            paths.joins[can_join] = item
        else:
            # Many items may be barred to all who are left, as in a large group. They are passed over together.
            n_choices = eligible.choices_among(is_further)[items] - is_further[panels[items]].sum(axis=1)
            items = items[n_choices > 0]


def _move_along(panels: Ints, paths: _Paths, ends: Ints) -> None:
    """Move the seats, in place, along the path to each of the `ends`. A path that meets an earlier one must wait."""
    leaver = panels[np.arange(len(panels)), paths.vacated]
    has_moved: set[int] = set()
    for end in ends.tolist():
        path = [end]
        while paths.joins[path[-1]] >= 0 and path[-1] not in has_moved:
            path.append(int(leaver[paths.joins[path[-1]]]))
        if has_moved.isdisjoint(path):
            has_moved.update(path)
            items = paths.joins[path[:-1]]
            panels[items, paths.vacated[items]] = path[:-1]
