"""Choose each item's reviewers.

The aims, in order of priority, are caps, even loads, bids, connection and weights. An earlier plan gives way only to
the caps, the even loads and the connection.
"""

import math
from typing import Literal, NamedTuple

import numpy as np

from peerrank.assignment.bids import maximise_bids
from peerrank.assignment.connect import (
    SwapRules,
    connect_by_swaps,
    connect_exactly,
    find_parts,
    has_closed_part,
    is_connected,
    splits_a_track,
)
from peerrank.assignment.earlier import WORTH_OF_OPEN, EarlierSeats
from peerrank.assignment.keeping import keep_most
from peerrank.assignment.weights import spread_weights
from peerrank.progress import report_progress
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.balanced_assignment import NO_CAP, assign_panels, loads
from peerrank.stats.eligibility import Eligibility

Obstacle = Literal["too few reviews", "conflicts", "bids", "caps", "search limit"]


class Design(NamedTuple):
    """The raters of every item, and what follows from them."""

    panels: Ints
    """Shape (n_items, n_reviews)."""
    load: Ints
    """Shape (n_raters,)."""
    part: Ints
    """Shape (n_items,): the connected part that each item lies in, numbered from 0."""
    obstacle: Obstacle | None
    """None if all is well, "caps" if some loads exceed their caps, and otherwise why its parts cannot be linked."""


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
    earlier: EarlierSeats | None = None,
    track: Ints | None = None,
) -> Design:
    """Deal the reviews evenly, keep the `earlier` seats, follow the bids or spread the weights, and connect the design.

    Every item must have at least `n_reviews` raters to choose from. `weight` and `cap` have shape (n_raters,), and
    `bids` has shape (n_items, n_raters). `track` has shape (n_items,), and no earlier seat is given up merely to link
    two tracks.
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
        if earlier is not None:
            panels = keep_most(earlier, eligible, n_reviews, cap, rng)
        if bids is None:
            spread_weights(panels, weight, eligible, rng, earlier)
        else:
            panels = maximise_bids(panels, bids, eligible, cap, earlier)
        rules = SwapRules(weight, bids, earlier)
        connect_by_swaps(panels, rules, eligible, rng)
        track = np.zeros(eligible.items, dtype=np.int64) if track is None else track
        if earlier is None:
            obstacle = _finish_connecting(panels, rules, eligible, cap, rng)
        elif splits_a_track(find_parts(panels, eligible.raters), track):
            obstacle = _connect_at_least_loss(panels, rules, eligible, cap, rng)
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
    panels: Ints, rules: SwapRules, eligible: Eligibility, cap: Ints, rng: np.random.Generator
) -> Obstacle | None:
    """Try an exact search, in place, if the swaps left the design in parts. Return what prevents a link, or None."""
    if is_connected(panels, eligible.raters):
        return None
    if panels.shape[1] < min_reviews_to_connect(eligible):
        return "too few reviews"
    if rules.bids is not None:  # The exact search knows nothing of bids, and would give them up.
        return "bids"
    # Suppose that a rater with no seat may review an item. That item's raters then have no other seat, or else the idle
    # rater would have been given one of theirs. So the item is linked to no other, in any design with loads this even.
    is_idle = loads(panels, eligible.raters) == 0
    if eligible.choices_by_rater[is_idle].any() or has_closed_part(panels, eligible):
        return "conflicts"
    if not connect_exactly(panels, rules, eligible, cap, rng):
        return "search limit"
    return None if is_connected(panels, eligible.raters) else "conflicts"


def _connect_at_least_loss(
    panels: Ints, rules: SwapRules, eligible: Eligibility, cap: Ints, rng: np.random.Generator
) -> Obstacle | None:
    """Connect a design, in place, by giving up earlier seats. Return what prevents a link, or None.

    This is needed when joiners review only each other. The exact search loses least. Where it does not succeed, swaps
    link what they can, and may lose one open review at first, then two, and only then a review that was done.
    """
    obstacle = _finish_connecting(panels, rules, eligible, cap, rng)
    for max_loss in (WORTH_OF_OPEN, 2 * WORTH_OF_OPEN, math.inf):
        connect_by_swaps(panels, rules._replace(max_loss=max_loss), eligible, rng)
    return None if is_connected(panels, eligible.raters) else obstacle
