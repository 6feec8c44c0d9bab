"""Chooses the work for a reviewer's next review. docs/methods/dealing.md gives the reasons and the evidence.

A piece's load is the number of its reviews that are answered or under way. The pieces with the least load go first.
The latest fit then decides who gets the reviews beyond the second when there is a cutoff, and who is paired with whom.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from peerrank.grading.pairs.design import Standings, value_pairs
from peerrank.rounds.records import Member, Piece, Settings
from peerrank.rounds.shares import available_pieces
from peerrank.rounds.state import State
from peerrank.stats.arrays import Bools, Floats, Ints

HOLD_SECONDS = 60 * 60
"""A review that has been under way for longer counts as abandoned, so its pieces go back to the pool."""
REVIEWS_BEFORE_DOUBT = 2
"""With a cutoff, every piece gets this many reviews before any gets more."""
LAST_FEW = 2
"""When no more than this many other reviewers are still to be dealt work, the dealer looks at what they can take."""
RANDOM_COMPARISONS = 4
"""A piece's first pairs are random. They link the pieces, and a fit of so few would say little."""
PARTNER_LOAD_SLACK = 1
"""A partner may have this many comparisons more than the least loaded piece, so that a close match can be found."""


class Estimates(NamedTuple):
    """What the latest fit says of the pieces that there were then. Each array has an entry for each of those."""

    score: Floats
    """The grade, or for pairs the log odds. It is NaN for a piece that had no review."""
    se: Floats
    n_reviews: Ints
    component: Ints
    """Pieces are in one component if a chain of reviews links them."""

    def extended_to(self, n_pieces: int) -> "Estimates":
        """Return the estimates with entries for the pieces that have been added since."""
        blanks = (np.nan, np.nan, 0, 0)
        padding = (0, n_pieces - len(self.score))
        return Estimates(
            *(np.pad(array, padding, constant_values=blank) for array, blank in zip(self, blanks, strict=True))
        )


NO_ESTIMATES = Estimates(np.zeros(0), np.zeros(0), np.zeros(0, dtype=np.int64), np.zeros(0, dtype=np.int64))


def count_loads(state: State, now: float) -> Ints:
    """Return the number of reviews of each piece that are answered, or that were dealt within the last hour."""
    held = [
        piece.position
        for review in state.unfinished.values()
        if now - review.dealt_at < HOLD_SECONDS
        for piece in review.pieces
    ]
    return state.n_answers + np.bincount(held, minlength=len(state.pieces))


def least_reviews(settings: Settings) -> int:
    """Return the number of reviews that the plan promises to every piece."""
    return settings.reviews if settings.cutoff is None else min(settings.reviews, REVIEWS_BEFORE_DOUBT)


def can_help(state: State, reviewer: Member, now: float) -> bool:
    """Tell whether a piece that this reviewer could be dealt is short of the plan."""
    is_short = count_loads(state, now) < least_reviews(state.settings)
    return bool((is_short & available_pieces(state, reviewer)).any())


def choose_pieces(
    state: State, reviewer: Member, estimates: Estimates, now: float, rng: np.random.Generator
) -> list[Piece]:
    """Return the pieces of the reviewer's next review, in random order. There must be work left for them."""
    settings = state.settings
    available = available_pieces(state, reviewer)
    load = count_loads(state, now)
    estimates = estimates.extended_to(len(state.pieces))
    # Between equal loads, a piece whose reviews are only under way is the likelier to end up short.
    by_need = np.lexsort((rng.random(len(load)), state.n_answers, _count_last_chances(state, reviewer), load))
    by_need = by_need[available[by_need]]

    if settings.kind == "pairs":
        chosen = _choose_pair(by_need, _find_partners_met(reviewer), load, estimates)
    elif settings.cutoff is not None and load[by_need[0]] >= least_reviews(settings):
        is_marked = np.array([piece.staff_mark is not None for piece in state.pieces_in_order])
        value = _value_reviews_at_cutoff(estimates, load, settings.cutoff, is_marked)
        chosen = by_need[[np.argmax(value[by_need])]]
    else:
        chosen = by_need[: settings.pieces_per_review]
    return [state.pieces_in_order[position] for position in rng.permutation(chosen)]


def _count_last_chances(state: State, reviewer: Member) -> Ints:
    """Return how many of the last few reviewers could still take each piece, or zeros while more are to come.

    The pieces that fewest can take go first. Otherwise the last reviewer may find only their own work still short.
    """
    to_come = [
        member
        for member in state.present("reviewer")
        if member is not reviewer and len(member.reviews) < state.settings.share
    ]
    chances = np.zeros(len(state.pieces), dtype=np.int64)
    for member in to_come if len(to_come) <= LAST_FEW else ():
        chances += available_pieces(state, member)
    return chances


def _value_reviews_at_cutoff(estimates: Estimates, load: Ints, cutoff: float, is_marked: Bools) -> Floats:
    """Return each piece's chance of being on the wrong side of the cutoff, divided by its load.

    The reviews that were dealt since the fit count as if they had agreed with it. Without the division, a piece that
    lies right on the cutoff would draw every review, though no number of them could settle it.
    """
    load = np.maximum(load, 1)
    se = estimates.se * np.sqrt(estimates.n_reviews / load)
    with np.errstate(divide="ignore", invalid="ignore"):
        doubt = ndtr(-np.abs(estimates.score - cutoff) / se)
    # A piece that the fit has not seen could be on either side, and one that staff marked is settled.
    return np.where(is_marked, -1.0, np.nan_to_num(doubt, nan=0.5) / load)


def _find_partners_met(reviewer: Member) -> dict[int, list[int]]:
    """Return, for each piece, the pieces with which this reviewer has already compared it."""
    partners: dict[int, list[int]] = {}
    for review in reviewer.reviews:
        if not review.is_withdrawn:
            first, second = (piece.position for piece in review.pieces)
            partners.setdefault(first, []).append(second)
            partners.setdefault(second, []).append(first)
    return partners


def _choose_pair(by_need: Ints, partners_met: dict[int, list[int]], load: Ints, estimates: Estimates) -> Ints:
    """Return the neediest piece that has a new partner for this reviewer, with the partner that would tell most."""
    for first in by_need.tolist():
        partners = by_need[~np.isin(by_need, [first, *partners_met.get(first, ())])]
        if len(partners):
            break
    partners = partners[load[partners] <= load[partners[0]] + PARTNER_LOAD_SLACK]
    partners_fitted = partners[estimates.n_reviews[partners] > 0]
    if load[first] < RANDOM_COMPARISONS or not estimates.n_reviews[first] or not len(partners_fitted):
        return np.array([first, partners[0]])
    standings = Standings(estimates.score, estimates.se**2, np.ones(len(load)), estimates.component)
    firsts = np.full(len(partners_fitted), first)
    value, _ = value_pairs(standings, firsts, partners_fitted, n_earlier=np.zeros(len(firsts)))
    return np.array([first, partners_fitted[np.argmax(value)]])
