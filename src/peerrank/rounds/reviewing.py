"""What a reviewer can do. Each function is called inside `Store.writing()`, and stops with a message for them."""

import json
from typing import Any

import numpy as np

from peerrank.errors import InputError
from peerrank.rounds import clock
from peerrank.rounds.answers import MAX_COMMENT_CHARACTERS, check_answer, check_text
from peerrank.rounds.dealing import Estimates, can_help, choose_pieces
from peerrank.rounds.records import Draft, Member, Review
from peerrank.rounds.shares import count_owed, may_do_extra
from peerrank.rounds.state import State
from peerrank.rounds.store import Store

MAX_SKIPS = 3
"""Without a limit, a reviewer could leaf through the whole class to find a friend's work."""
MAX_VERSIONS = 100
"""The most times that one review can be sent."""
MAX_REQUESTS = 3
"""The most times that an author can ask for a second look."""
_DRAFT_CHARACTERS_PER_PIECE = 2 * MAX_COMMENT_CHARACTERS
"""A draft may run over the limit of a comment, so that nothing is lost while its writer shortens it."""


def is_extra_wanted(state: State, reviewer: Member) -> bool:
    """Tell whether a reviewer who has done their share is invited to do another, because some work is short."""
    now = clock.now()
    if not state.is_open_for(reviewer, now) or reviewer.unfinished or count_owed(state, reviewer):
        return False
    return may_do_extra(state, reviewer) and can_help(state, reviewer, now)


def take_next(
    store: Store, reviewer: Member, estimates: Estimates, rng: np.random.Generator, *, extra: bool = False
) -> Review | None:
    """Return the review that is under way, or else deal one if the reviewer owes one or offers an `extra` one."""
    state = store.state
    if not state.is_open_for(reviewer, clock.now()):
        return None
    is_due = count_owed(state, reviewer) > 0 or (extra and is_extra_wanted(state, reviewer))
    if reviewer.unfinished is None and is_due:
        pieces = choose_pieces(state, reviewer, estimates, clock.now(), rng)
        store.record("deal", reviewer=reviewer.id, pieces=[piece.id for piece in pieces])
    return reviewer.unfinished


def submit_answer(store: Store, review: Review, sent: dict[str, Any]) -> None:
    """Record an answer, which replaces any earlier one. Sending the same one again changes nothing."""
    answer = check_answer(store.state.settings, len(review.pieces), sent)
    # This comes before the deadline's check, since a page may repeat an answer whose acknowledgement was lost.
    if answer == review.answer:
        store.save_draft(review, Draft())
        return
    _check_may_answer(store.state, review)
    _check_is_current(review, sent.get("version", review.n_versions))
    if review.n_versions >= MAX_VERSIONS:
        raise InputError(f"A review can be sent at most {MAX_VERSIONS} times.", code="over_limit")
    store.record("answer", review=review.id, **answer._asdict())


def keep_draft(store: Store, review: Review, sent: dict[str, Any]) -> None:
    """Keep the `draft` that a `tab` sent. Stop if that would overwrite what was typed in another since it `loaded`."""
    _check_may_answer(store.state, review)
    _check_is_current(review, sent.get("version"))
    form = sent.get("draft")
    tab = ascii(sent.get("tab"))
    if len(json.dumps([form, tab], ensure_ascii=False)) > _DRAFT_CHARACTERS_PER_PIECE * len(review.pieces):
        raise InputError("The draft is too long to keep. Please shorten it.", code="over_limit")
    stored = store.load_draft(review)
    if stored.form is not None and stored.tab != tab and stored.number != sent.get("loaded"):
        raise InputError("You have typed in this review on another page. Reload to see that.", code="round_changed")
    store.save_draft(review, Draft(stored.number + 1, tab, form))


def _check_is_current(review: Review, version_seen: Any) -> None:
    """Stop unless the page has seen the review's latest answer. A forgotten tab must not overwrite it."""
    if version_seen != review.n_versions:
        raise InputError(
            "You have sent this review since this page was loaded. Reload to see it.", code="round_changed"
        )


def count_skips_left(reviewer: Member) -> int:
    """Return how many more times the reviewer may hand work back."""
    return MAX_SKIPS - sum(review.is_skipped for review in reviewer.reviews)


def skip(store: Store, review: Review) -> None:
    """Hand a review back unanswered. Its pieces return to the pool, and never come to this reviewer again."""
    _check_may_answer(store.state, review)
    if not review.is_unfinished:
        raise InputError("You have answered this review, so you cannot hand it back.", code="bad_answer")
    if not count_skips_left(review.reviewer):
        raise InputError(f"You can hand work back {MAX_SKIPS} times at most. Please ask the staff.", code="over_limit")
    store.record("skip", review=review.id)


def ask_for_second_look(store: Store, author: Member, text: Any) -> None:
    """Record an author's request that staff look at their work again."""
    piece = store.state.work_of(author.person)
    if piece is None or store.state.release is None:
        raise InputError("You have no result to ask about.", code="bad_answer")
    reason = check_text(text)
    if not reason:
        raise InputError("Please say what the staff should look at.", code="bad_answer")
    if any((request.by, request.text) == (author.id, reason) for request in piece.open_requests):
        return  # The page has sent it twice.
    if sum(request.by == author.id for request in piece.requests) >= MAX_REQUESTS:
        raise InputError(f"You can ask {MAX_REQUESTS} times at most. Please speak to the staff.", code="over_limit")
    store.record("request", piece=piece.id, by=author.id, text=reason)


def _check_may_answer(state: State, review: Review) -> None:
    if not state.is_open_for(review.reviewer, clock.now()):
        raise InputError("Reviewing has closed, so this was not saved. Ask the staff for more time.", code="closed")
    if review.is_skipped or review.is_withdrawn:
        raise InputError("This work is no longer yours to review. Reload the page for the next.", code="closed")
