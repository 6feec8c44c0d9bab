"""Choose each item's reviewers. The aims, in order of priority, are caps, even loads, bids, connection and weights."""

import math
from typing import Literal, NamedTuple

import numpy as np

from peerrank.assignment.bids import maximise_bids
from peerrank.assignment.connect import connect_by_swaps, connect_exactly, find_parts, has_closed_part, is_connected
from peerrank.progress import report_progress
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.balanced_assignment import NO_CAP, assign_panels, loads
from peerrank.stats.eligibility import Eligibility

Obstacle = Literal["too few reviews", "conflicts", "bids", "caps", "search limit"]

_MAX_SEATS_TRIED = 6
"""How many seats of each panel are considered for a swap in one round."""
_MIN_GAIN = 1e-9
"""A smaller gain from a swap is rounding noise."""


class Design(NamedTuple):
    """The raters of every item, and what follows from them."""

    panels: Ints
    """Shape (n_items, n_reviews)."""
    load: Ints
    """Shape (n_raters,)."""
    part: Ints
    """Shape (n_items,): the connected part that each item lies in, numbered from 0."""
    obstacle: Obstacle | None
    """None if all is well, "caps" if some loads exceed their caps, and otherwise why the design is not connected."""


class Bottleneck(NamedTuple):
    """Items that need more reviews from some raters than those raters' caps allow. Both fields are masks."""

    items: Bools
    raters: Bools


def design_reviews(
    eligible: Eligibility,
    n_reviews: int,
    weight: Floats | None,
    seed: int,
    *,
    cap: Ints | None = None,
    bids: Floats | None = None,
) -> Design:
    """Deal the reviews evenly, and then follow the bids or spread the weights, and connect the design.

    Every item must have at least `n_reviews` raters to choose from. `weight` and `cap` have shape (n_raters,), and
    `bids` has shape (n_items, n_raters).
    """
    rng = np.random.default_rng(seed)
    report_progress("Assigning the reviews")
    cap = np.full(eligible.raters, NO_CAP) if cap is None else cap
    weight = np.ones(eligible.raters) if weight is None else weight
    panels = assign_panels(eligible, n_reviews, rng, cap=cap)
    obstacle: Obstacle | None = None
    if (loads(panels, eligible.raters) > cap).any():
        obstacle = "caps"
    else:
        if bids is None:
            _spread_weights(panels, weight, eligible, rng)
        else:
            panels = maximise_bids(panels, bids, eligible, cap)
        connect_by_swaps(panels, weight, eligible, rng, bids)
        obstacle = _finish_connecting(panels, weight, eligible, cap, rng, has_bids=bids is not None)
    return Design(panels, loads(panels, eligible.raters), find_parts(panels, eligible.raters), obstacle)


def min_reviews_to_connect(eligible: Eligibility) -> int:
    """Return the fewest reviews for each item with which the design could be connected, if every rater has a seat.

    Each seat links an item to a rater, and it takes n - 1 links to connect n items and raters. Raters who may review
    nothing are not counted.
    """
    n_nodes = eligible.items + int(np.count_nonzero(eligible.choices_by_rater))
    return math.ceil((n_nodes - 1) / eligible.items)


def find_bottleneck(panels: Ints, eligible: Eligibility, cap: Ints) -> Bottleneck:
    """Find the items and raters that force `panels` over the caps. They are a set that violates Hall's condition.

    The search starts from the overloaded raters. Anyone who could take over one of their items must be full too, or the
    deal would have moved the seat. Those raters and their items are added in turn, until nothing is new.
    """
    is_full = loads(panels, eligible.raters) > cap
    is_stuck = np.zeros(eligible.items, dtype=bool)
    while True:
        new_items = np.flatnonzero(is_full[panels].any(axis=1) & ~is_stuck)
        if not len(new_items):
            return Bottleneck(is_stuck, is_full)
        is_stuck[new_items] = True
        for item in new_items.tolist():
            could_take_over = eligible.allowed_for(item)
            could_take_over[panels[item]] = False
            is_full |= could_take_over


def _finish_connecting(
    panels: Ints, weight: Floats, eligible: Eligibility, cap: Ints, rng: np.random.Generator, *, has_bids: bool
) -> Obstacle | None:
    """Try an exact search, in place, if the swaps left the design in parts. Return what prevents a link, or None."""
    if is_connected(panels, eligible.raters):
        return None
    if panels.shape[1] < min_reviews_to_connect(eligible):
        return "too few reviews"
    if has_bids:  # The exact search knows nothing of bids, and would give them up.
        return "bids"
    # Suppose that a rater with no seat may review an item. That item's raters then have no other seat, or else the idle
    # rater would have been given one of theirs. So the item is linked to no other, in any design with loads this even.
    is_idle = loads(panels, eligible.raters) == 0
    if eligible.choices_by_rater[is_idle].any() or has_closed_part(panels, eligible):
        return "conflicts"
    if not connect_exactly(panels, weight, eligible, cap, rng):
        return "search limit"
    return None if is_connected(panels, eligible.raters) else "conflicts"


def _spread_weights(
    panels: Ints,
    weight: Floats,
    eligible: Eligibility,
    rng: np.random.Generator,
    *,
    max_iter: int = 200,
    tol: float = 0.1,
) -> None:
    """Lower the variance of the panels' summed weights by local search, in place, keeping every load.

    Each round pairs panels of high weight with panels of low weight, and makes the best swap within each pair. Weights
    are estimates, so chasing gaps under `tol` would only seat the same raters together again and again.
    """
    n_pairs = eligible.items // 2
    if not n_pairs:
        return
    for iteration in range(max_iter):
        total = weight[panels].sum(axis=1)
        if np.ptp(total) <= tol:
            return
        # Pairing opposite ends gains most. Every other round pairs at random, to get past swaps that are barred.
        order = np.lexsort((rng.random(eligible.items), total))
        if iteration % 2 == 1:
            order = rng.permutation(order)
        # Only the first few seats of a panel are tried, so the seats are shuffled.
        panels[:] = rng.permuted(panels, axis=1)
        left = order[:n_pairs]
        right = order[::-1][:n_pairs]
        gap = total[left] - total[right]
        is_uneven = np.abs(gap) > tol
        _make_best_swaps(panels, left[is_uneven], right[is_uneven], gap[is_uneven], weight, eligible)


def _make_best_swaps(panels: Ints, left: Ints, right: Ints, gap: Floats, weight: Floats, eligible: Eligibility) -> None:
    """Within each pair of a `left` and a `right` item, swap the two raters that narrow its `gap` in weight the most."""
    n_seats = min(_MAX_SEATS_TRIED, panels.shape[1])

    def may_move(source: Ints, target: Ints) -> Bools:
        """Tell, with shape (n_pairs, n_seats), whether each rater of the source item may join the target item."""
        raters = panels[source, :n_seats]
        is_on_target = (raters[:, :, None] == panels[target][:, None, :]).any(axis=2)
        return eligible.allows(raters, target[:, None]) & ~is_on_target

    # These have shape (n_pairs, left seat, right seat). A swap takes the weight `moved` from the left panel to the
    # right one, which lowers the sum of their squared totals by twice the `gain`.
    moved = weight[panels[left, :n_seats]][:, :, None] - weight[panels[right, :n_seats]][:, None, :]
    allowed = may_move(left, right)[:, :, None] & may_move(right, left)[:, None, :]
    gain = np.where(allowed, moved * (gap[:, None, None] - moved), 0.0)

    gain = gain.reshape(len(left), n_seats * n_seats)
    improves = gain.max(axis=1) > _MIN_GAIN
    left_seat, right_seat = np.divmod(gain.argmax(axis=1)[improves], n_seats)
    left = left[improves]
    right = right[improves]
    panels[left, left_seat], panels[right, right_seat] = panels[right, right_seat], panels[left, left_seat]
