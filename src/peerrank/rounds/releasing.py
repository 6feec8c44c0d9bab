"""Fixes each piece's grade, and the page that explains it, so that its authors see the same from then on."""

import math
from typing import Any

from peerrank.errors import InputError
from peerrank.grading.redaction import Comment, Directory, Redactor
from peerrank.grading.report.feedback import render_feedback_pages
from peerrank.grading.report.student_page import choose_file_names
from peerrank.grading.result import GradeResult
from peerrank.notices import Notice
from peerrank.rounds import notices
from peerrank.rounds.fitting import grade_round, has_relative_scores
from peerrank.rounds.people import Person
from peerrank.rounds.records import Grade, Piece
from peerrank.rounds.state import State
from peerrank.rounds.store import Store


def release_round(store: Store) -> list[Notice]:
    """Close the round, grade it, and let each author see their result. Return the warnings for the organiser."""
    with store.writing() as state:
        if state.release is not None:
            raise InputError("The results are out already. To release new ones, reopen the round first.")
        if not state.n_answers.any():
            raise InputError("There are no reviews yet, so there is nothing to release.", code="no_judgements")
        store.record("close")
        evidence_version = state.evidence_version
    # Others may write while the fit runs, which can take a minute.
    with store.reading() as state:
        result = grade_round(state)
        assert result is not None
        grades = list_grades(state, result)
        pages = _make_pages(state, result)
        ungraded = [piece.id for piece in state.pieces_in_play() if piece.id not in grades and not piece.second_mark]
    with store.writing() as state:
        if state.evidence_version != evidence_version or state.release is not None:
            raise InputError("The round changed while it was being graded. Release it again.", code="round_changed")
        store.record("release", grades=grades, is_relative=has_relative_scores(result))
        store.save_pages(state.last_event, pages)
    return [notices.work_ungraded(items=ungraded)] if ungraded else []


def list_grades(state: State, result: GradeResult) -> dict[str, Grade]:
    """Return the grade of each piece that has one, rounded as its page shows it."""
    shown = result._graded[0].shown_items
    grades = {}
    for piece_id, score, low, high in shown[["item", "score", "low", "high"]].itertuples(index=False):
        ends = [None if math.isnan(end) else end for end in (low, high)]
        grades[piece_id] = Grade(score, ends[0], ends[1], int(state.n_answers[state.pieces[piece_id].position]))
    # A piece that is in no ranking has no place in the fit, even if staff marked it.
    for piece in state.pieces.values():
        if piece.id not in grades and piece.staff_mark and not has_relative_scores(result):
            grades[piece.id] = Grade(state.settings.shown_total(piece.staff_mark.scores), None, None, 0)
    return grades


def _make_pages(state: State, result: GradeResult) -> dict[str, Any]:
    """Return, for each graded piece, the page of `grade --feedback`, its reviews' scores, and its comments."""
    assert result._feedback is not None
    html_by_file = render_feedback_pages(result._graded, result._feedback, result.settings)
    keys = list(result.items[["task", "item"]].itertuples(index=False, name=None))
    comments = _redact_comments(state)
    pages = {}
    for (_, piece_id), file_name in zip(keys, choose_file_names(keys, with_task=False), strict=True):
        pages[piece_id] = {
            "html": html_by_file[file_name],
            "criteria": _list_criterion_scores(state, state.pieces[piece_id]),
            "comments": comments.get(piece_id, {}),
        }
    return pages


def _list_criterion_scores(state: State, piece: Piece) -> list[list[float]]:
    """Return each review's total and its scores of the criteria. The order, lowest first, gives no reviewer away."""
    given = [review.answer.scores for review in piece.reviews if review.answer and review.answer.scores]
    totals_first = [[state.settings.shown_total(scores), *scores] for scores in given]
    return sorted(totals_first)


def _redact_comments(state: State) -> dict[str, dict[str, str]]:
    """Return each piece's comments by their ids, without the names of their writers or of classmates."""
    directory = Directory(None)
    people_of_id = {member.id: _identify(directory, member.person) for member in state.members.values()}
    written = list(state.list_comments())
    comments = []
    for _, piece, writer, text in written:
        readers = {number for author in state.authors_of(piece) for number in people_of_id[author.id]}
        comments.append(Comment(text, people_of_id[writer.id], readers))
    redactor = Redactor(directory, comments)
    redacted: dict[str, dict[str, str]] = {}
    for (comment_id, piece, *_), comment in zip(written, comments, strict=True):
        redacted.setdefault(piece.id, {})[comment_id] = redactor.redact(comment)
    return redacted


def _identify(directory: Directory, person: Person) -> frozenset[int]:
    """Enter a person in the directory, and return their number there. It takes aliases as a platform's named fields."""
    fields = {alias: alias for alias in person.aliases}
    return directory.identify(person.id, rows=[], people={person.id: fields})
