"""Writes a round's answers as the table that `io/platforms/round.py` reads.

The round's own grades are fitted to this same table, so that `grade` on the export gives the grades that were released.
"""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from peerrank.io.platforms import round as export_format
from peerrank.rounds.clock import format_time
from peerrank.rounds.records import Piece, Review
from peerrank.rounds.state import State


def tabulate_reviews(state: State) -> pd.DataFrame:
    """Return a row for each piece of each answered review, and one for each mark that staff gave before the release."""
    settings = state.settings
    criteria = [criterion.name for criterion in settings.criteria] if settings.kind == "rubric" else []
    rows = [row for review in state.reviews for row in _list_review_rows(state, review)]
    rows += [_make_mark_row(state, piece) for piece in list_usable_marks(state)]
    # The criteria come last, so that one which is called `comment` cannot be taken for the column of that name.
    return pd.DataFrame(rows, columns=[*export_format.COLUMNS, *criteria], dtype=object)


def list_usable_marks(state: State) -> list[Piece]:
    """Return the pieces whose staff marks count.

    Rankings and pairs have no scale of their own. Marks give them one only once two compared pieces differ in theirs.
    """
    marks = {piece.id: piece.staff_mark.scores for piece in state.pieces.values() if piece.staff_mark}
    compared = {scores for piece_id, scores in marks.items() if state.n_answers[state.pieces[piece_id].position]}
    if state.settings.kind != "rubric" and len(compared) < 2:
        return []
    return [state.pieces[piece_id] for piece_id in marks]


def _list_review_rows(state: State, review: Review) -> Iterator[list[Any]]:
    answer = review.answer
    if answer is None:
        return
    total = state.settings.total(answer.scores) if answer.scores else None
    for shown, piece in enumerate(review.pieces):
        place = answer.places[shown] if answer.places else None
        comment = "" if review.comment_id(shown) in state.hidden_comments else answer.comments[shown]
        who = [review.reviewer.id, export_format.REVIEWER, piece.id, _name_authors(state, piece)]
        yield [review.id, *who, place, total, comment, format_time(review.answered_at), *answer.scores]


def _make_mark_row(state: State, piece: Piece) -> list[Any]:
    mark = piece.staff_mark
    assert mark is not None
    who = [mark.by, export_format.STAFF, piece.id, _name_authors(state, piece)]
    criteria = mark.scores if state.settings.kind == "rubric" else ()
    return [None, *who, None, state.settings.total(mark.scores), "", format_time(mark.at), *criteria]


def _name_authors(state: State, piece: Piece) -> str:
    return export_format.AUTHOR_SEPARATOR.join(author.id for author in state.authors_of(piece))
