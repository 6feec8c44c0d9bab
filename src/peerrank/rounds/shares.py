"""Which work each reviewer may be given, and how many reviews they owe."""

import math

import numpy as np

from peerrank.errors import InputError
from peerrank.rounds.records import Member
from peerrank.rounds.state import State
from peerrank.stats.arrays import Bools
from peerrank.wording import listed

EXTRA_SHARE = 0.25
"""How much more than their share a reviewer may offer to do. That makes up for one reviewer in five who never comes."""


def allowed_pieces(state: State, reviewer: Member) -> Bools:
    """Return a mask of the pieces in play that are neither the reviewer's own, their group's, nor a conflict."""
    allowed = state.is_in_play.copy()
    conflicts = [state.members[person] for person in reviewer.conflicts]
    for member in (reviewer, *state.group_members(reviewer.person.group), *conflicts):
        piece = state.work_of(member.person)
        if piece is not None:
            allowed[piece.position] = False
    return allowed


def available_pieces(state: State, reviewer: Member) -> Bools:
    """Return a mask of the allowed pieces that the reviewer can be dealt next.

    A piece can return in another pair, unless they skipped it. Otherwise they meet each piece once.
    """
    available = allowed_pieces(state, reviewer)
    for review in reviewer.reviews:
        if review.is_skipped or (state.settings.kind != "pairs" and not review.is_withdrawn):
            available[[piece.position for piece in review.pieces]] = False
    return available


def share_needed(state: State) -> int:
    """Return the share that meets the plan with today's pieces and reviewers. The stored one may be from before."""
    settings = state.settings
    n_wanted = settings.reviews * int(state.is_in_play.sum())
    return math.ceil(n_wanted / (settings.pieces_per_review * max(state.n_reviewers, 1)))


def check_plan(state: State) -> None:
    """Stop if too few people may review some piece for it to get the planned number of reviews."""
    settings = state.settings
    n_possible = np.zeros(len(state.pieces), dtype=np.int64)
    for reviewer in state.present("reviewer"):
        allowed = allowed_pieces(state, reviewer)
        n_others = int(allowed.sum()) - 1
        # A piece can be compared with each of the others, and cannot be ranked alone.
        n_reviews_by_kind = {"rubric": 1, "rank": min(n_others, 1), "pairs": n_others}
        n_possible += allowed * n_reviews_by_kind[settings.kind]
    short = [piece for piece in state.pieces.values() if n_possible[piece.position] < settings.reviews]
    short = [piece for piece in short if state.is_in_play[piece.position]]
    if short:
        most = min(n_possible[piece.position] for piece in short)
        raise InputError(
            f"{listed(piece.id for piece in short)} cannot get {settings.reviews} reviews, as nobody reviews their own "
            f"or their group's work. The most is {most}. Lower --reviews, or add reviewers or work.",
            code="too_few_raters",
        )


def count_owed(state: State, reviewer: Member) -> int:
    """Return how many more reviews the reviewer must answer, which is never more than there is work for."""
    n_left_of_share = state.settings.share - len(reviewer.answered)
    if reviewer.role != "reviewer" or reviewer.is_dropped or n_left_of_share <= 0:
        return 0
    n_possible = _count_possible(state, reviewer) + (1 if reviewer.unfinished else 0)
    return min(n_left_of_share, n_possible)


def may_do_extra(state: State, reviewer: Member) -> bool:
    """Tell whether the reviewer is still within the number of reviews that anyone may offer to do."""
    most = math.ceil(state.settings.share * (1 + EXTRA_SHARE))
    return len(reviewer.answered) < most and _count_possible(state, reviewer) > 0


def _count_possible(state: State, reviewer: Member) -> int:
    """Return how many further reviews could be dealt to the reviewer."""
    available = available_pieces(state, reviewer)
    n_available = int(np.count_nonzero(available))
    if state.settings.kind == "pairs":
        dealt = [review for review in reviewer.reviews if not review.is_withdrawn]
        n_met = sum(all(available[piece.position] for piece in review.pieces) for review in dealt)
        return math.comb(n_available, 2) - n_met
    n_full, n_left_over = divmod(n_available, state.settings.pieces_per_review)
    # Two pieces are enough for a last, shorter ranking.
    return n_full + (1 if n_left_over >= 2 else 0)
