"""The optimal Kemeny (1959) ranking, by integer programming.

Draw an arc from the winner of each pair of items to the loser, weighted by the margin. The best ranking gives up the
lightest set of arcs that breaks every cycle, which is the minimum feedback arc set.

There are too many cycles to list, so they are added in rounds. Each round finds cycles that the current cut leaves,
and solves for the lightest cut that breaks all those found so far. That cut's weight is a lower bound on the optimum,
and a ranking that follows the remaining arcs gives an upper bound. The search ends when the two meet, or time runs out.
"""

import heapq
import time
import warnings
from typing import NamedTuple

import cvxpy
import numpy as np
from scipy.sparse import csgraph, csr_matrix

from peerrank.estimators.classic.orderings import Margins, keys_from_order
from peerrank.progress import report_progress
from peerrank.stats.arrays import Bools, Floats, Ints

_CYCLES_PER_ROUND = 3000
"""A round stops looking for cycles once it has this many."""

Cycle = tuple[int, ...]
"""The sorted numbers of a cycle's arcs."""


class KemenyResult(NamedTuple):
    """The best ranking that was found."""

    keys: Floats
    """Shape (n_items,): higher is better."""
    cost: float
    """The total of the margins that it goes against."""
    lower_bound: float
    """No ranking costs less than this."""
    proved_optimal: bool


def find_kemeny_ranking(keys: Floats, margins: Margins, time_limit: float) -> KemenyResult:
    """Search for the optimal ranking for up to `time_limit` seconds. The result is never worse than `keys`."""
    deadline = time.monotonic() + time_limit
    n_items = len(keys)
    is_win = margins.margin > 0
    winner = np.repeat(np.arange(n_items), np.diff(margins.start))[is_win]
    loser = margins.rival[is_win]
    weight = margins.margin[is_win]

    def cost(candidate: Floats) -> float:
        return float(weight[candidate[winner] < candidate[loser]].sum())

    is_cut = np.zeros(len(weight), dtype=np.bool_)
    is_lightest = True
    lower_bound = 0.0
    cycles: set[Cycle] = set()
    while True:
        keys = min(keys, _sort_along_arcs(winner[~is_cut], loser[~is_cut], keys), key=cost)
        proved_optimal = cost(keys) <= lower_bound + 1e-7
        if proved_optimal or not is_lightest or time.monotonic() > deadline:
            return KemenyResult(keys, cost(keys), lower_bound, proved_optimal)
        report_progress("Searching for the optimal ranking", len(cycles))
        cycles |= _find_short_cycles(n_items, winner, loser, ~is_cut, deadline)
        is_cut, is_lightest = _find_lightest_cut(weight, sorted(cycles), deadline - time.monotonic())
        if is_lightest:
            lower_bound = max(lower_bound, float(weight[is_cut].sum()))


def _find_short_cycles(n_items: int, winner: Ints, loser: Ints, is_kept: Bools, deadline: float) -> set[Cycle]:
    """Return the shortest cycle through each kept arc that lies on one. The arrays have shape (n_arcs,)."""
    arcs = np.flatnonzero(is_kept)
    graph = csr_matrix((np.ones(len(arcs)), (winner[arcs], loser[arcs])), shape=(n_items, n_items))
    # Only an arc within a strongly connected component can lie on a cycle.
    component = csgraph.connected_components(graph, connection="strong")[1]
    arcs = arcs[component[winner[arcs]] == component[loser[arcs]]]
    arc_ends = zip(winner[arcs].tolist(), loser[arcs].tolist(), strict=True)
    arc_between = dict(zip(arc_ends, arcs.tolist(), strict=True))

    cycles: set[Cycle] = set()
    for origin in np.unique(loser[arcs]):
        # An arc into the origin closes the shortest path from the origin to that arc's winner.
        predecessor = csgraph.breadth_first_order(graph, origin)[1]
        for closing_arc in arcs[loser[arcs] == origin]:
            cycle = [int(closing_arc)]
            item = winner[closing_arc]
            while item != origin:
                cycle.append(arc_between[predecessor[item], item])
                item = predecessor[item]
            cycles.add(tuple(sorted(cycle)))
        if len(cycles) >= _CYCLES_PER_ROUND or time.monotonic() > deadline:
            break
    return cycles


def _find_lightest_cut(weight: Floats, cycles: list[Cycle], seconds: float) -> tuple[Bools, bool]:
    """Return the arcs to give up so that all the `cycles` are broken, and whether no lighter choice exists."""
    arcs, column = np.unique(np.concatenate(cycles), return_inverse=True)
    cycle_has_arc = csr_matrix((np.ones(len(column)), column, np.cumsum([0, *map(len, cycles)])))
    chosen = cvxpy.Variable(len(arcs), boolean=True)
    problem = cvxpy.Problem(cvxpy.Minimize(weight[arcs] @ chosen), [cycle_has_arc @ chosen >= 1])
    is_cut = np.zeros(len(weight), dtype=np.bool_)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Stopping at the time limit is reported by the caller.
        try:
            problem.solve(solver=cvxpy.HIGHS, time_limit=max(seconds, 0.01), mip_rel_gap=0.0, mip_abs_gap=1e-8)
        except cvxpy.SolverError:
            return is_cut, False
    if chosen.value is not None:
        is_cut[arcs] = chosen.value > 0.5
    return is_cut, problem.status == cvxpy.OPTIMAL


def _sort_along_arcs(winner: Ints, loser: Ints, keys: Floats) -> Floats:
    """Return the keys of a topological order of the arcs, which are sorted by winner.

    The next item is always the one that the fewest unplaced items beat, so a cycle cannot stop the sort. The old
    `keys` break ties.
    """
    n_items = len(keys)
    arc_start = np.searchsorted(winner, np.arange(n_items + 1)).tolist()
    losers = loser.tolist()
    n_unplaced_above = np.bincount(loser, minlength=n_items).tolist()
    tie_breaker = (-keys).tolist()
    queue = list(zip(n_unplaced_above, tie_breaker, range(n_items), strict=True))
    heapq.heapify(queue)
    order: list[int] = []
    is_placed = [False] * n_items
    while queue:
        _, _, item = heapq.heappop(queue)
        if is_placed[item]:
            continue
        is_placed[item] = True
        order.append(item)
        for beaten in losers[arc_start[item] : arc_start[item + 1]]:
            n_unplaced_above[beaten] -= 1
            heapq.heappush(queue, (n_unplaced_above[beaten], tie_breaker[beaten], beaten))
    return keys_from_order(np.array(order))
