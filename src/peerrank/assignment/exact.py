"""A connected design by integer programming, for conflicts so dense that swaps fail.

With two reviews each this is the Hamiltonian cycle problem, and it is solved as that is: find any design with loads as
even as before, forbid each of its parts from standing alone, and solve again.
"""

import numpy as np
from scipy.sparse import csr_array

from peerrank.assignment.balance import loads
from peerrank.assignment.connect import join_parts, parts
from peerrank.assignment.eligibility import Eligibility
from peerrank.progress import report
from peerrank.stats.arrays import Floats, Ints

# Limits of work and not of time, so that a seed gives the same design on any machine.
_MOST_PAIRS = 50_000
_MOST_ROUNDS = 100
_MOST_NODES = 2_000


def connect_exactly(panels: Ints, weight: Floats, eligible: Eligibility, rng: np.random.Generator) -> bool:
    """Connect `panels` in place if possible. Returns False if the search gave up with the question open.

    Every rater who may review anything must already have a seat.
    """
    if eligible.choices_by_item.sum() > _MOST_PAIRS:
        return False
    import cvxpy as cp

    choices = [np.setdiff1d(np.arange(eligible.raters), eligible.barred_from(item)) for item in range(eligible.items)]
    rater, item = np.concatenate(choices), np.repeat(np.arange(eligible.items), eligible.choices_by_item)
    chosen, square = cp.Variable(len(rater), boolean=True), cp.Variable(eligible.raters)
    load, before = _sums(rater, eligible.raters) @ chosen, loads(panels, eligible.raters)
    rules = [_sums(item, eligible.items) @ chosen == panels.shape[1], cp.sum(square) <= (before**2).sum()]
    # These chords of the parabola meet it at whole numbers, so the loads stay exactly as even.
    rules += [square >= (2 * k + 1) * load - k * (k + 1) for k in range(before.min() - 1, before.max() + 1)]
    kept = (panels[item] == rater[:, None]).any(axis=1).astype(float)

    trial = panels.copy()
    for round_ in range(_MOST_ROUNDS):
        report("Searching for a connected design", round_)
        rules.append(_crossings(trial, rater, item, eligible.raters) @ chosen >= 1)
        problem = cp.Problem(cp.Maximize(kept @ chosen), rules)
        problem.solve(solver=cp.HIGHS, mip_max_nodes=_MOST_NODES, mip_rel_gap=0.1)
        if problem.status != cp.OPTIMAL:
            return bool(problem.status == cp.INFEASIBLE)
        trial = rater[chosen.value > 0.5].reshape(panels.shape)
        joined = trial.copy()
        join_parts(joined, weight, eligible, rng)
        if not parts(joined, eligible.raters).any():
            panels[:] = joined
            return True
    return False


def _sums(owner: Ints, size: int) -> csr_array:
    return csr_array((np.ones(len(owner)), (owner, np.arange(len(owner)))), shape=(size, len(owner)))


def _crossings(panels: Ints, rater: Ints, item: Ints, raters: int) -> csr_array:
    """A row for each part of the design: which of the allowed pairs lead out of it."""
    item_part = parts(panels, raters)
    rater_part = np.full(raters, -1)
    rater_part[panels] = item_part[:, None]
    size = item_part.max() + 1
    return csr_array(abs(_sums(item_part[item], size) - _sums(rater_part[rater], size)))
