"""The rows that tell staff where a round stands. The command, the export and the staff's page all show these."""

import re
from typing import Any, NamedTuple

import pandas as pd

from peerrank.grading.flags import TOO_FEW
from peerrank.grading.result import GradeResult
from peerrank.notices import Notice
from peerrank.rounds import notices
from peerrank.rounds.clock import format_time
from peerrank.rounds.dealing import NO_ESTIMATES, Estimates
from peerrank.rounds.fitting import estimate_pieces, has_relative_scores
from peerrank.rounds.records import Grade, Piece
from peerrank.rounds.releasing import list_grades
from peerrank.rounds.review_table import list_usable_marks
from peerrank.rounds.shares import count_owed
from peerrank.rounds.state import State

Row = dict[str, Any]

PEOPLE_COLUMNS = ("student", "name", "email", "group", "role", "item", "done", "owed", "extension")
ITEM_COLUMNS = ("item", "author", "score", "low", "high", "p_cutoff", "reviews", "staff_grade")
FLAG_COLUMNS = ("rater", "name", "flag", "reviews")
REGRADE_COLUMNS = ("item", "reason")
REQUEST_COLUMNS = ("item", "student", "text", "asked_at", "is_open", "reply")
COMMENT_COLUMNS = ("id", "item", "rater", "text", "is_hidden")

_SENTENCE_WITH_A_FLAG = re.compile(r" [A-Z][^.]*--[a-z].*?(\.(?= [A-Z])|\.$)")


class Fit(NamedTuple):
    """What one fit of a round found, in plain values that are quick to pass between processes."""

    evidence_version: int = 0
    """The `State.evidence_version` that was fitted."""
    estimates: Estimates = NO_ESTIMATES
    grades: dict[str, Grade] = {}  # noqa: RUF012 (it is never changed)
    p_cutoff: dict[str, float] = {}  # noqa: RUF012
    is_relative: bool = False
    flagged: tuple[Row, ...] = ()
    regrade: tuple[Row, ...] = ()
    warnings: tuple[Notice, ...] = ()


def summarise_fit(state: State, result: GradeResult | None) -> Fit:
    """Return what staff and dealing need of a result of `grade_round`."""
    if result is None:
        return Fit(state.evidence_version)
    items = result.items
    # Advice that names a flag of `grade` cannot be followed in a round.
    warnings = [warning.reworded(_SENTENCE_WITH_A_FLAG.sub("", warning)) for warning in result.warnings]
    if any(piece.staff_mark for piece in state.pieces.values()) and not list_usable_marks(state):
        warnings.append(notices.marks_unused())
    return Fit(
        evidence_version=state.evidence_version,
        estimates=estimate_pieces(state, result),
        grades=list_grades(state, result),
        p_cutoff=dict(zip(items["item"], items["p_cutoff"], strict=True)) if "p_cutoff" in items else {},
        is_relative=has_relative_scores(result),
        flagged=tuple(_list_flagged(state, result.raters)),
        regrade=tuple(result.regrade[list(REGRADE_COLUMNS)].to_dict("records")),
        warnings=tuple(warnings),
    )


def _list_flagged(state: State, raters: pd.DataFrame) -> list[Row]:
    flagged = raters[~raters["flag"].isin(["", TOO_FEW]) & raters["rater"].isin(state.members)]
    return [
        {"rater": rater, "name": state.members[rater].person.name, "flag": flag, "reviews": reviews}
        for rater, flag, reviews in flagged[["rater", "flag", "reviews"]].itertuples(index=False)
    ]


def list_people(state: State) -> list[Row]:
    """Return a row for each student and judge, with those who owe most first."""
    rows = []
    for member in state.present("reviewer", "author"):
        person = member.person
        piece = state.work_of(person)
        has_extension = state.deadline_of(member) != state.settings.deadline
        rows.append(
            {
                "student": person.id,
                "name": person.name,
                "email": person.email,
                "group": person.group,
                "role": member.role,
                "item": piece and piece.id,
                "done": len(member.answered),
                "owed": count_owed(state, member),
                "extension": format_time(member.extension) if has_extension and member.extension else None,
            }
        )
    return sorted(rows, key=lambda row: -row["owed"])


def find_grade(state: State, piece: Piece, fit: Fit) -> Grade | None:
    """Return the grade that a piece has now: that of a second look, or else the released one, or else the fit's."""
    if piece.second_mark is not None:
        score = state.settings.shown_total(piece.second_mark.scores)
        return Grade(score, None, None, int(state.n_answers[piece.position]))
    return (fit.grades if state.release is None else state.release.grades).get(piece.id)


def list_items(state: State, fit: Fit) -> list[Row]:
    """Return a row for each piece in play, best first, and those without a grade last."""
    rows = []
    for piece in state.pieces_in_play():
        grade = find_grade(state, piece, fit)
        mark = piece.mark
        rows.append(
            {
                "item": piece.id,
                "author": "; ".join(author.person.name for author in state.authors_of(piece)),
                "score": grade and grade.score,
                "low": grade and grade.low,
                "high": grade and grade.high,
                "p_cutoff": None if piece.second_mark else fit.p_cutoff.get(piece.id),
                "reviews": int(state.n_answers[piece.position]),
                "staff_grade": mark and state.settings.shown_total(mark.scores),
            }
        )
    return sorted(rows, key=lambda row: (row["score"] is None, -(row["score"] or 0)))


def list_regrades(state: State, fit: Fit) -> list[Row]:
    """Return the pieces that staff should mark next, as `grade --regrade` chooses them. A release ends the list."""
    if state.release is not None:
        return []
    unmarked = {piece.id for piece in state.pieces_in_play() if piece.mark is None}
    return [row for row in fit.regrade if row["item"] in unmarked]


def list_requests(state: State) -> list[Row]:
    """Return each request for a second look, with the open ones first."""
    rows = [
        {
            "item": piece.id,
            "student": request.by,
            "text": request.text,
            "asked_at": format_time(request.at),
            "is_open": request in piece.open_requests,
            "reply": piece.reply,
        }
        for piece in state.pieces.values()
        for request in piece.requests
    ]
    return sorted(rows, key=lambda row: not row["is_open"])


def list_comments(state: State) -> list[Row]:
    """Return every comment as it was written, with its writer."""
    return [
        {"id": id, "item": piece.id, "rater": writer.id, "text": text, "is_hidden": id in state.hidden_comments}
        for id, piece, writer, text in state.list_comments()
    ]
