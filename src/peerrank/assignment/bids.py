"""Find the panels with the greatest sum of bids, as a transportation problem (Taylor, 2008).

Its matrix is totally unimodular, so the simplex method ends on whole numbers. It is solved by column generation: the
program starts with the present seats and the best bids, and takes in further pairs only while one would improve it. A
rater's price, from the dual solution, is what it would cost the design to free one seat of theirs. A new pair
is worth trying if its bid, less that price, beats one that the item has. A pair is coded as `item * n_raters + rater`.
"""

import numpy as np

from peerrank.assignment.earlier import WORTH_OF_DONE, EarlierSeats, worth_of
from peerrank.errors import FitError
from peerrank.progress import report_progress
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.balanced_assignment import NO_CAP, loads
from peerrank.stats.eligibility import Eligibility
from peerrank.stats.summing import summing_matrix

_UNEVENNESS_OVERRULES_BIDS = 1e3
"""How much dearer each of a rater's reviews is than their last, in units of the bids' range. No bids outweigh this."""
_UNEVENNESS_BREAKS_TIES = 1e-6
"""The same cost where there are caps. It is so small that it only decides between designs with equal bids."""
_BID_RANGE = 1e3
"""The bids are scaled to this range, which keeps the smaller cost clear of the solver's tolerance."""
_BID_RANGES_PER_KEPT_REVIEW = 100
"""Keeping an open review of an earlier plan is worth this many changes from the worst bid to the best."""
_CANDIDATES_PER_SEAT = 3
"""How many new raters an item may bring into the program in one round, for each of its seats."""


def maximise_bids(
    panels: Ints,
    bids: Floats,
    eligible: Eligibility,
    cap: Ints,
    earlier: EarlierSeats | None = None,
    *,
    tol: float = 1e-5,
) -> Ints:
    """Return the panels with the best bids. The given `panels` must have the most even loads within the caps.

    `bids` has shape (n_items, n_raters). With no caps, the loads stay as even as they are. With any cap, bids come
    first, but a rater without a cap never gets more than the largest of those even loads. Keeping the `earlier`
    seats goes before the bids.
    """
    n_reviews = panels.shape[1]
    has_cap = cap < NO_CAP
    max_load = np.minimum(np.where(has_cap, cap, loads(panels, eligible.raters).max()), eligible.choices_by_rater)
    step_cost = _BID_RANGE * (_UNEVENNESS_BREAKS_TIES if has_cap.any() else _UNEVENNESS_OVERRULES_BIDS)
    scale = _BID_RANGE / (np.ptp(bids) or 1)
    if earlier is not None:
        bids = bids.copy()
        worth = worth_of(earlier.is_done)
        bids[earlier.item, earlier.rater] += worth * _BID_RANGES_PER_KEPT_REVIEW * _BID_RANGE / scale
        if not has_cap.any():  # Even loads must still outweigh everything.
            scale /= WORTH_OF_DONE * _BID_RANGES_PER_KEPT_REVIEW

    pairs = np.sort((np.arange(eligible.items)[:, None] * eligible.raters + panels).ravel())
    price = np.zeros(eligible.raters)
    has_solved = False
    while True:
        report_progress("Matching the bids")
        candidates = [
            _better_pairs(item, panel, scale * bids[item] - price, eligible, tol) for item, panel in enumerate(panels)
        ]
        n_known = len(pairs)
        pairs = np.unique(np.concatenate([pairs, *candidates]))
        if has_solved and len(pairs) == n_known:
            return panels
        items, raters = np.divmod(pairs, eligible.raters)
        chosen, price = _solve_transport(items, raters, scale * bids[items, raters], n_reviews, max_load, step_cost)
        panels = raters[chosen > 0.5].reshape(panels.shape)
        has_solved = True


def _better_pairs(item: int, panel: Ints, gain: Floats, eligible: Eligibility, tol: float) -> Ints:
    """Return the item's pairs with the best few raters who would gain more than the worst of its panel.

    `gain` has shape (n_raters,), is each rater's bid less their price, and is overwritten.
    """
    worst_seated = gain[panel].min()
    gain[~eligible.allowed_for(item)] = -np.inf
    gain[panel] = -np.inf
    better = np.flatnonzero(gain > worst_seated + tol)
    # Each item starts at a different place among equal raters, or all would ask for the same few.
    better = np.roll(better, item * len(panel))
    best_first = np.argsort(-gain[better], kind="stable")
    return item * eligible.raters + better[best_first[: _CANDIDATES_PER_SEAT * len(panel)]]


def _solve_transport(
    item: Ints, rater: Ints, gain: Floats, n_reviews: int, max_load: Ints, step_cost: float
) -> tuple[Floats, Floats]:
    """Solve the program over the given pairs. Return 1 or 0 for each pair, and each rater's dual price.

    Each rater has `max_load` slots, and each of their seats takes one. The slots cost 0, 1, 2, ... times `step_cost`,
    so that even loads are the cheapest.
    """
    import cvxpy as cp

    n_raters = len(max_load)
    slot_rater = np.repeat(np.arange(n_raters), max_load)
    first_slot = np.cumsum(max_load) - max_load
    slot_steps = np.arange(len(slot_rater)) - first_slot[slot_rater]

    chosen = cp.Variable(len(item), bounds=[0, 1])
    slot_used = cp.Variable(len(slot_rater), bounds=[0, 1])
    fits_in_slots = summing_matrix(rater, n_raters) @ chosen <= summing_matrix(slot_rater, n_raters) @ slot_used
    panels_are_full = summing_matrix(item, item.max() + 1) @ chosen == n_reviews
    objective = cp.Maximize(gain @ chosen - step_cost * slot_steps @ slot_used)
    problem = cp.Problem(objective, [panels_are_full, fits_in_slots])
    problem.solve(solver=cp.HIGHS, highs_options={"solver": "simplex"})
    if problem.status != cp.OPTIMAL:
        raise FitError(f"The solver could not match the bids ({problem.status}).")
    return chosen.value, fits_in_slots.dual_value
