"""The steps of a review design, in order of priority: even loads, then connection, then even reliability."""

from typing import Literal, NamedTuple

import numpy as np

from peerrank.assignment.balance import balanced_panels, loads
from peerrank.assignment.connect import join_parts, parts
from peerrank.assignment.eligibility import Eligibility
from peerrank.assignment.exact import connect_exactly
from peerrank.assignment.spread import spread_weights
from peerrank.progress import report
from peerrank.stats.arrays import Floats, Ints

Obstacle = Literal["too few reviews", "conflicts", "search limit"]


class Design(NamedTuple):
    panels: Ints
    load: Ints
    part: Ints
    """For each item, the number from 0 of its connected part."""
    obstacle: Obstacle | None
    """Why there is more than one part."""


def design_reviews(eligible: Eligibility, reviews: int, weight: Floats | None, seed: int) -> Design:
    """Every item must have at least `reviews` raters to choose from."""
    rng = np.random.default_rng(seed)
    report("Assigning the reviews")
    panels = balanced_panels(eligible, reviews, rng)
    if weight is None:
        weight = np.ones(eligible.raters)
    spread_weights(panels, weight, eligible, rng)
    join_parts(panels, weight, eligible, rng)
    obstacle = _connect(panels, weight, eligible, rng)
    return Design(panels, loads(panels, eligible.raters), parts(panels, eligible.raters), obstacle)


def reviews_to_connect(eligible: Eligibility) -> int:
    """The fewest reviews for each item that give as many seats as a tree over items and raters has edges."""
    return -(-(eligible.items + int(np.count_nonzero(eligible.choices_by_rater)) - 1) // eligible.items)


def _connect(panels: Ints, weight: Floats, eligible: Eligibility, rng: np.random.Generator) -> Obstacle | None:
    if not parts(panels, eligible.raters).any():
        return None
    if panels.shape[1] < reviews_to_connect(eligible):
        return "too few reviews"
    # Whatever an idle rater may review has only raters with one seat, or the loads could be more even. It stands alone.
    if eligible.choices_by_rater[loads(panels, eligible.raters) == 0].any():
        return "conflicts"
    if not connect_exactly(panels, weight, eligible, rng):
        return "search limit"
    return "conflicts" if parts(panels, eligible.raters).any() else None
