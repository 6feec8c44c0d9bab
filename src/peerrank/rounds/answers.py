"""Checks what a reviewer or a member of staff typed. The messages are shown to them beside the form."""

from collections.abc import Sequence
from typing import Any

from peerrank.errors import InputError
from peerrank.rounds.records import Answer, Criterion, Settings
from peerrank.wording import counted, listed, printable

MAX_COMMENT_CHARACTERS = 10_000
"""The longest comment, request for a second look, or reply."""


def check_answer(settings: Settings, n_pieces: int, sent: dict[str, Any]) -> Answer:
    """Return the answer in a request's body, for a review of this many pieces."""
    comments = sent.get("comments", [""] * n_pieces)
    if not isinstance(comments, list) or len(comments) != n_pieces:
        raise InputError("Send one comment for each piece. It may be empty.", code="bad_answer")
    checked_comments = tuple(map(check_text, comments))
    if settings.kind == "rubric":
        return Answer(check_scores(settings.criteria, sent.get("scores")), (), checked_comments)
    places = sent.get("places")
    are_whole_numbers = isinstance(places, list) and all(type(place) is int for place in places)
    if not are_whole_numbers or sorted(places or ()) != list(range(1, n_pieces + 1)):
        raise InputError(f"Give each piece a different place, from 1 to {n_pieces}.", code="bad_answer")
    return Answer((), tuple(places or ()), checked_comments)


def check_scores(criteria: Sequence[Criterion], scores: Any) -> tuple[float, ...]:
    """Return a score for each criterion, or stop at one that is missing or outside its range."""
    if not isinstance(scores, list | tuple) or len(scores) != len(criteria):
        names = listed((criterion.name for criterion in criteria), len(criteria))
        raise InputError(f"Give {counted(len(criteria), 'score')}, for {names}.", code="bad_answer")
    for criterion, score in zip(criteria, scores, strict=True):
        if type(score) not in (int, float) or not 0 <= score <= criterion.maximum:
            raise InputError(f"{criterion.name} needs a score from 0 to {criterion.maximum:g}.", code="bad_answer")
    return tuple(scores)


def check_text(text: Any) -> str:
    """Return a comment, trimmed, with anything that cannot be stored as text replaced."""
    if not isinstance(text, str):
        raise InputError("A comment must be text.", code="bad_answer")
    if len(text) > MAX_COMMENT_CHARACTERS:
        raise InputError(
            f"The text has {len(text):,} characters, and the limit is {MAX_COMMENT_CHARACTERS:,}. Please shorten it.",
            code="over_limit",
        )
    # A control character would make the exported table look like a binary file.
    lines = [printable(line.expandtabs(4)) for line in text.encode(errors="replace").decode().splitlines()]
    return "\n".join(lines).strip()
