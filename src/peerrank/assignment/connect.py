"""Connect a design, because two items can be compared only if a chain of shared raters links them.

Swaps nearly always do it. An integer program takes over where conflicts are so dense that they fail.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from peerrank.progress import report_progress
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.balanced_assignment import loads
from peerrank.stats.eligibility import Eligibility

# These limit the work and not the time, so that a seed gives the same design on any machine.
_MAX_FAILED_SWAPS_IN_A_ROW = 200
_MAX_PAIRS_IN_PROGRAM = 50_000
_MAX_SOLVER_NODES = 2_000


class _Seats(NamedTuple):
    """The rater, the item and the part of every seat. Each array has shape (n_items * n_reviews,)."""

    rater: Ints
    item: Ints
    part: Ints


def find_parts(panels: Ints, n_raters: int) -> Ints:
    """Return the connected part that each item lies in. Parts are numbered from 0."""
    _, component = connected_components(_seat_graph(panels, n_raters), directed=False)
    _, part = np.unique(component[: len(panels)], return_inverse=True)
    return part


def is_connected(panels: Ints, n_raters: int) -> bool:
    """Tell whether all the items lie in one part."""
    return not find_parts(panels, n_raters).any()


def has_closed_part(panels: Ints, eligible: Eligibility) -> bool:
    """Tell whether no allowed pair leads out of the smallest part, so that no design could link it to the others."""
    part = find_parts(panels, eligible.raters)
    is_inside = part == np.bincount(part).argmin()
    works_inside = loads(panels[is_inside], eligible.raters) > 0
    choices_inside = eligible.choices_among(works_inside)
    choices_outside = eligible.choices_by_item - choices_inside
    return not (choices_outside[is_inside].any() or choices_inside[~is_inside].any())


def connect_by_swaps(
    panels: Ints, weight: Floats, eligible: Eligibility, rng: np.random.Generator, bids: Floats | None = None
) -> None:
    """Join parts, in place, by swapping raters of similar weight. No load changes, and no sum of `bids` falls.

    A seat is spare if a spanning forest leaves it out, so that its part stays connected without it. Exchanging its
    rater with that of any seat in another part therefore joins the two parts, and splits neither. The spare seat is
    then used up, while every other spare seat stays spare, so they need to be found only once.
    """
    item = np.repeat(np.arange(eligible.items), panels.shape[1])
    # `seats.rater` is a view, so a swap in it changes `panels`.
    seats = _Seats(rater=panels.reshape(-1), item=item, part=find_parts(panels, eligible.raters)[item])
    n_parts = int(seats.part.max()) + 1
    n_failures = 0
    for seat in rng.permutation(np.flatnonzero(_spare_seats(panels, eligible.raters))).tolist():
        if n_parts == 1 or n_failures == _MAX_FAILED_SWAPS_IN_A_ROW:
            return
        partner = _find_swap_partner(seat, seats, weight, eligible, bids)
        if partner is None:
            n_failures += 1
            continue
        seats.rater[[seat, partner]] = seats.rater[[partner, seat]]
        seats.part[seats.part == seats.part[partner]] = seats.part[seat]
        n_parts -= 1
        n_failures = 0


def _find_swap_partner(
    seat: int, seats: _Seats, weight: Floats, eligible: Eligibility, bids: Floats | None
) -> int | None:
    """Return the seat in another part whose rater is nearest in weight and may swap with this one, if there is any."""
    rater, item, part = seats
    outside = np.flatnonzero(part != part[seat])
    distance = np.abs(weight[rater[outside]] - weight[rater[seat]])
    # Few pairs are barred as a rule, so the nearest weight is tried alone before all the rest.
    for tried in (distance.argmin(keepdims=True), np.arange(len(outside))):
        partners = outside[tried]
        allowed = eligible.allows(rater[partners], item[seat]) & eligible.allows(rater[seat], item[partners])
        if bids is not None:
            bids_before = bids[item[seat], rater[seat]] + bids[item[partners], rater[partners]]
            bids_after = bids[item[seat], rater[partners]] + bids[item[partners], rater[seat]]
            allowed &= bids_after >= bids_before
        if allowed.any():
            return int(partners[allowed][distance[tried][allowed].argmin()])
    return None


def _spare_seats(panels: Ints, n_raters: int) -> Bools:
    """Return a mask of the seats that a spanning forest leaves out."""
    # Any spanning forest would do. Each edge's value is its seat's number, so the values kept tell which seats it uses.
    seats_in_forest = minimum_spanning_tree(_seat_graph(panels, n_raters)).data.astype(np.int64) - 1
    is_spare = np.ones(panels.size, dtype=bool)
    is_spare[seats_in_forest] = False
    return is_spare


def _seat_graph(panels: Ints, n_raters: int) -> csr_array:
    """Return a graph of the items and then the raters. Each seat is an edge, whose value is its number from 1."""
    n_items, n_reviews = panels.shape
    item_nodes = np.repeat(np.arange(n_items), n_reviews).astype(np.int32)
    rater_nodes = (n_items + panels.ravel()).astype(np.int32)
    n_nodes = n_items + n_raters
    return csr_array((np.arange(1.0, panels.size + 1), (item_nodes, rater_nodes)), shape=(n_nodes, n_nodes))


def connect_exactly(
    panels: Ints, weight: Floats, eligible: Eligibility, cap: Ints, rng: np.random.Generator, *, max_iter: int = 100
) -> bool:
    """Connect `panels` in place, or prove that it is impossible. Return False if the search gave up before either.

    With two reviews each, this is the Hamiltonian cycle problem, and it is solved in the same way, by subtour
    elimination (Dantzig, Fulkerson and Johnson, 1954): find any design with loads as even as before, forbid each of its
    parts from standing alone, and solve again. Every rater who may review anything must already have a seat.
    """
    if eligible.choices_by_item.sum() > _MAX_PAIRS_IN_PROGRAM:
        return False
    import cvxpy as cp

    # There is a variable for each allowed pair of a rater and an item.
    rater = np.concatenate([np.flatnonzero(eligible.allowed_for(item)) for item in range(eligible.items)])
    item = np.repeat(np.arange(eligible.items), eligible.choices_by_item)
    chosen = cp.Variable(len(rater), boolean=True)
    rules = _design_rules(chosen, rater, item, panels, cap)
    is_seated_now = (panels[item] == rater[:, None]).any(axis=1).astype(float)

    trial = panels.copy()
    for iteration in range(max_iter):
        report_progress("Searching for a connected design", iteration)
        # Each part of the last trial must now have a link to the outside. The objective keeps most present seats.
        rules.append(_pairs_leaving_parts(trial, rater, item, eligible.raters) @ chosen >= 1)
        problem = cp.Problem(cp.Maximize(is_seated_now @ chosen), rules)
        problem.solve(solver=cp.HIGHS, mip_max_nodes=_MAX_SOLVER_NODES, mip_rel_gap=0.1)
        if problem.status != cp.OPTIMAL:
            return bool(problem.status == cp.INFEASIBLE)
        trial = rater[chosen.value > 0.5].reshape(panels.shape)
        swapped = trial.copy()
        connect_by_swaps(swapped, weight, eligible, rng)
        if is_connected(swapped, eligible.raters):
            panels[:] = swapped
            return True
    return False


def _design_rules(chosen: Any, rater: Ints, item: Ints, panels: Ints, cap: Ints) -> list[Any]:
    """Return the constraints that the chosen pairs fill every panel, keep the caps, and are as even as `panels`."""
    import cvxpy as cp

    n_items, n_reviews = panels.shape
    n_raters = len(cap)
    present_load = loads(panels, n_raters)
    load = summing_matrix(rater, n_raters) @ chosen
    squared_load = cp.Variable(n_raters)
    rules = [summing_matrix(item, n_items) @ chosen == n_reviews, cp.sum(squared_load) <= (present_load**2).sum()]
    cap_can_bind = cap < n_items
    if cap_can_bind.any():
        rules.append(load[cap_can_bind] <= cap[cap_can_bind])
    # Evenness is the sum of squared loads, but the solver takes only linear rules. So `squared_load` must lie above the
    # line through (k, k²) and (k + 1, (k + 1)²) for each k. At a whole load, the highest line gives its exact square.
    for k in range(present_load.min() - 1, present_load.max() + 1):
        rules.append(squared_load >= (2 * k + 1) * load - k * (k + 1))
    return rules


def summing_matrix(group: Ints, n_groups: int) -> csr_array:
    """Return the matrix, of shape (n_groups, len(group)), that sums a vector by group."""
    return csr_array((np.ones(len(group)), (group, np.arange(len(group)))), shape=(n_groups, len(group)))


def _pairs_leaving_parts(panels: Ints, rater: Ints, item: Ints, n_raters: int) -> csr_array:
    """Return a matrix of shape (n_parts, n_pairs), with 1 where a pair has exactly one end in the part."""
    item_part = find_parts(panels, n_raters)
    rater_part = np.full(n_raters, -1)
    rater_part[panels] = item_part[:, None]
    n_parts = item_part.max() + 1
    return csr_array(abs(summing_matrix(item_part[item], n_parts) - summing_matrix(rater_part[rater], n_parts)))
