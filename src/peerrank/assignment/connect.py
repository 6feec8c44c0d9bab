"""Connect a design, because two items can be compared only if a chain of shared raters links them.

Swaps nearly always do it. An integer program takes over where conflicts are so dense that they fail.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from peerrank.assignment.earlier import EarlierSeats
from peerrank.progress import report_progress
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.balanced_assignment import loads
from peerrank.stats.eligibility import Eligibility
from peerrank.stats.summing import summing_matrix

# These limit the work and not the time, so that a seed gives the same design on any machine.
_MAX_FAILED_SWAPS_IN_A_ROW = 200
_MAX_PAIRS_IN_PROGRAM = 50_000
_MAX_SOLVER_NODES = 2_000


class _Seats(NamedTuple):
    """The rater, the item and the part of every seat. Each array has shape (n_items * n_reviews,)."""

    rater: Ints
    item: Ints
    part: Ints


class SwapRules(NamedTuple):
    """What a swap of two raters must respect, besides who may review what."""

    weight: Floats
    """Raters of similar weight are swapped where there is a choice."""
    bids: Floats | None = None
    """No swap lowers the sum of bids."""
    earlier: EarlierSeats | None = None
    max_loss: float = 0.0
    """The most worth of the `earlier` seats that one swap may give up."""


def find_parts(panels: Ints, n_raters: int) -> Ints:
    """Return the connected part that each item lies in. Parts are numbered from 0."""
    _, component = connected_components(_seat_graph(panels, n_raters, np.ones(panels.size)), directed=False)
    _, part = np.unique(component[: len(panels)], return_inverse=True)
    return part


def is_connected(panels: Ints, n_raters: int) -> bool:
    """Tell whether all the items lie in one part."""
    return not find_parts(panels, n_raters).any()


def splits_a_track(part: Ints, track: Ints) -> bool:
    """Tell whether any track spans several parts. Tracks are graded apart, so they need no link between them."""
    return len(set(zip(track.tolist(), part.tolist(), strict=True))) > len(np.unique(track))


def has_closed_part(panels: Ints, eligible: Eligibility) -> bool:
    """Tell whether no allowed pair leads out of the smallest part, so that no design could link it to the others."""
    part = find_parts(panels, eligible.raters)
    is_inside = part == np.bincount(part).argmin()
    works_inside = loads(panels[is_inside], eligible.raters) > 0
    choices_inside = eligible.choices_among(works_inside)
    choices_outside = eligible.choices_by_item - choices_inside
    return not (choices_outside[is_inside].any() or choices_inside[~is_inside].any())


def connect_by_swaps(panels: Ints, rules: SwapRules, eligible: Eligibility, rng: np.random.Generator) -> None:
    """Join parts, in place, by swapping raters within the `rules`. No load changes.

    A seat is spare if a spanning forest leaves it out, so that its part stays connected without it. Exchanging its
    rater with that of any seat in another part therefore joins the two parts, and splits neither. The spare seat is
    then used up, while every other spare seat stays spare, so they need to be found only once.
    """
    item = np.repeat(np.arange(eligible.items), panels.shape[1])
    # `seats.rater` is a view, so a swap in it changes `panels`.
    seats = _Seats(rater=panels.reshape(-1), item=item, part=find_parts(panels, eligible.raters)[item])
    n_parts = int(seats.part.max()) + 1
    n_failures = 0
    worth = np.zeros(panels.size) if rules.earlier is None else rules.earlier.worth(seats.rater, item)
    spare = rng.permutation(np.flatnonzero(_spare_seats(panels, eligible.raters, worth)))
    for seat in spare[np.argsort(worth[spare], kind="stable")].tolist():
        if n_parts == 1 or n_failures == _MAX_FAILED_SWAPS_IN_A_ROW:
            return
        partner = _find_swap_partner(seat, seats, rules, eligible)
        if partner is None:
            n_failures += 1
            continue
        seats.rater[[seat, partner]] = seats.rater[[partner, seat]]
        seats.part[seats.part == seats.part[partner]] = seats.part[seat]
        n_parts -= 1
        n_failures = 0


def _find_swap_partner(seat: int, seats: _Seats, rules: SwapRules, eligible: Eligibility) -> int | None:
    """Return the seat in another part that may swap with this one, by least loss and then by nearest weight."""
    rater, item, part = seats

    def loss_in(value_of: Callable[[Any, Any], np.ndarray], partners: Ints) -> np.ndarray:
        """Return how much the sum of `value_of(rater, item)` falls in a swap with each of the partners."""
        before = value_of(rater[seat], item[seat]) + value_of(rater[partners], item[partners])
        after = value_of(rater[partners], item[seat]) + value_of(rater[seat], item[partners])
        return before - after

    outside = np.flatnonzero(part != part[seat])
    if rules.earlier is not None:
        loss = loss_in(rules.earlier.worth, outside)
        is_within_limit = loss <= rules.max_loss
        tiers = [outside[loss == amount] for amount in np.unique(loss[is_within_limit])]
    else:
        tiers = [outside]
    bids = rules.bids
    for tier in tiers:
        distance = np.abs(rules.weight[rater[tier]] - rules.weight[rater[seat]])
        # Few pairs are barred as a rule, so the nearest weight is tried alone before all the rest.
        for tried in (distance.argmin(keepdims=True), np.arange(len(tier))):
            partners = tier[tried]
            allowed = eligible.allows(rater[partners], item[seat]) & eligible.allows(rater[seat], item[partners])
            if bids is not None:
                allowed &= loss_in(lambda rater, item: bids[item, rater], partners) <= 0
            if allowed.any():
                return int(partners[allowed][distance[tried][allowed].argmin()])
    return None


def _spare_seats(panels: Ints, n_raters: int, worth: np.ndarray) -> Bools:
    """Return a mask of the seats that a spanning forest leaves out. The forest prefers the seats of highest `worth`."""
    # Each edge's value is its seat's rank from 1, so the values that are kept tell which seats the forest uses.
    by_worth = np.argsort(-worth, kind="stable")
    graph = _seat_graph(panels, n_raters, np.argsort(by_worth).astype(np.float64) + 1)
    is_spare = np.ones(panels.size, dtype=bool)
    is_spare[by_worth[minimum_spanning_tree(graph).data.astype(np.int64) - 1]] = False
    return is_spare


def _seat_graph(panels: Ints, n_raters: int, values: Floats) -> csr_array:
    """Return a graph of the items and then the raters. Each seat is an edge, with one of the `values`."""
    n_items, n_reviews = panels.shape
    item_nodes = np.repeat(np.arange(n_items), n_reviews).astype(np.int32)
    rater_nodes = (n_items + panels.ravel()).astype(np.int32)
    n_nodes = n_items + n_raters
    return csr_array((values, (item_nodes, rater_nodes)), shape=(n_nodes, n_nodes))


def connect_exactly(
    panels: Ints, rules: SwapRules, eligible: Eligibility, cap: Ints, rng: np.random.Generator, *, max_iter: int = 100
) -> bool:
    """Connect `panels` in place, or prove that it is impossible. Return False if the search gave up before either.

    With two reviews each, this is the Hamiltonian cycle problem, and it is solved in the same way, by subtour
    elimination (Dantzig, Fulkerson and Johnson, 1954): find any design with loads as even as before, forbid each of its
    parts from standing alone, and solve again. Every rater who may review anything must already have a seat.

    With `rules.earlier`, the design is one that keeps the most of those seats' worth.
    """
    if eligible.choices_by_item.sum() > _MAX_PAIRS_IN_PROGRAM:
        return False
    import cvxpy as cp

    # There is a variable for each allowed pair of a rater and an item.
    rater = np.concatenate([np.flatnonzero(eligible.allowed_for(item)) for item in range(eligible.items)])
    item = np.repeat(np.arange(eligible.items), eligible.choices_by_item)
    chosen = cp.Variable(len(rater), boolean=True)
    conditions = _design_rules(chosen, rater, item, panels, cap)
    if rules.earlier is None:
        # Any connected design will do. Aiming roughly at the present seats keeps their spread of weights.
        worth = (panels[item] == rater[:, None]).any(axis=1).astype(float)
        allowed_gap = 0.1
    else:
        worth = rules.earlier.worth(rater, item)
        allowed_gap = 0.0

    trial = panels.copy()
    for iteration in range(max_iter):
        report_progress("Searching for a connected design", iteration)
        # Each part of the last trial must now have a link to the outside.
        conditions.append(_pairs_leaving_parts(trial, rater, item, eligible.raters) @ chosen >= 1)
        problem = cp.Problem(cp.Maximize(worth @ chosen), conditions)
        problem.solve(solver=cp.HIGHS, mip_max_nodes=_MAX_SOLVER_NODES, mip_rel_gap=allowed_gap)
        if problem.status != cp.OPTIMAL:
            return bool(problem.status == cp.INFEASIBLE)
        trial = rater[chosen.value > 0.5].reshape(panels.shape)
        swapped = trial.copy()
        connect_by_swaps(swapped, rules, eligible, rng)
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


def _pairs_leaving_parts(panels: Ints, rater: Ints, item: Ints, n_raters: int) -> csr_array:
    """Return a matrix of shape (n_parts, n_pairs), with 1 where a pair has exactly one end in the part."""
    item_part = find_parts(panels, n_raters)
    rater_part = np.full(n_raters, -1)
    rater_part[panels] = item_part[:, None]
    n_parts = item_part.max() + 1
    return csr_array(abs(summing_matrix(item_part[item], n_parts) - summing_matrix(rater_part[rater], n_parts)))
