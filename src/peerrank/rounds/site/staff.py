"""The routes behind a member of staff's link. A piece is named by its position, since an id may hold any character."""

from typing import Any

from flask import Blueprint, Response, abort, render_template

from peerrank.options import declared
from peerrank.rounds import report, standing
from peerrank.rounds.adjusting import adjust_round
from peerrank.rounds.exporting import link_of
from peerrank.rounds.membership import find_present_member, give_new_link
from peerrank.rounds.options import AdjustOptions
from peerrank.rounds.records import Piece, Review
from peerrank.rounds.site.background import Background
from peerrank.rounds.site.gate import Gate, read_body
from peerrank.rounds.site.reviewer import Reply, describe_form
from peerrank.rounds.site.showing import find_file, show
from peerrank.rounds.standing import Fit
from peerrank.rounds.state import State
from peerrank.rounds.store import Store

# A page must never make the server read a path, so it cannot send `work`.
_PAGE_OPTIONS = {option.name for option in declared(AdjustOptions)} - {"work", "replace_work", "progress"}


def make_staff_routes(store: Store, background: Background) -> Blueprint:
    """Return the routes under `/staff/SECRET/`."""
    routes = Blueprint("staff", __name__, url_prefix="/staff/<secret>")
    gate = Gate(store, "staff")

    @routes.get("/")
    def page(secret: str) -> str:
        with gate.reading(secret):
            return render_template("page.html", title="Staff", script="staff.js")

    @routes.get("/overview")
    def overview(secret: str) -> Reply:
        with gate.reading(secret):
            return _describe_overview(store.state, background)

    @routes.get("/comments")
    def comments(secret: str) -> Reply:
        with gate.reading(secret):
            return {"comments": standing.list_comments(store.state)}

    @routes.get("/pieces/<int:position>")
    def piece(secret: str, position: int) -> Reply:
        with gate.reading(secret):
            return _describe_piece(store.state, _find_piece(store.state, position))

    @routes.get("/pieces/<int:position>/<int:file>")
    @routes.get("/pieces/<int:position>/<int:file>/<int:page>")
    def work(secret: str, position: int, file: int, page: int | None = None) -> Response:
        with gate.reading(secret):
            path = find_file(store, _find_piece(store.state, position), file)
        return show(path, page)

    @routes.post("/adjust")
    def adjust(secret: str) -> Reply:
        with gate.reading(secret) as member:
            body = read_body()
        if not body.keys() <= _PAGE_OPTIONS:
            abort(400, "The page cannot make that change.")
        adjust_round(store, AdjustOptions(**body), by=member.id)
        return {}

    @routes.post("/link")
    def link(secret: str) -> Reply:
        body = read_body()
        with gate.writing(secret):
            person = find_present_member(store.state, str(body.get("person")))
            if body.get("replace") is True:
                give_new_link(store, person.id)
            return {"link": link_of(store.state, person)}

    @routes.post("/release")
    def release(secret: str) -> Reply:
        with gate.reading(secret):
            read_body()
        return {"warnings": background.release()}

    @routes.get("/download")
    def download(secret: str) -> Response:
        with gate.reading(secret):
            headers = {"Content-Disposition": 'attachment; filename="round.zip"'}
        return Response(background.export(), mimetype="application/zip", headers=headers)

    return routes


def _find_piece(state: State, position: int) -> Piece:
    if position >= len(state.pieces):
        abort(404, "There is no such piece.")
    return state.pieces_in_order[position]


def _describe_overview(state: State, background: Background) -> Reply:
    fit = background.fit
    progress = report.count_progress(state)
    failures = [f"The results could not be brought up to date. {background.failure}"] if background.failure else []
    return describe_form(state.settings) | {
        "plan": report.describe_plan(state),
        "progress": progress,
        "stage": report.name_stage(state),
        "has_separate_judges": bool(state.present("author")),
        "deadline": state.settings.deadline,
        "is_fit_stale": state.release is None and fit.evidence_version != state.evidence_version,
        "is_relative": _has_relative_scores(state, fit),
        "warnings": [*failures, *fit.warnings],
        "positions": [[piece.id, piece.position] for piece in state.pieces.values()],
        "people": standing.list_people(state),
        "items": standing.list_items(state, fit),
        "flagged": fit.flagged,
        "regrade": standing.list_regrades(state, fit),
        "requests": standing.list_requests(state),
    }


def _has_relative_scores(state: State, fit: Fit) -> bool:
    if state.release is not None:
        return state.release.is_relative
    return fit.is_relative if fit.grades else state.settings.kind != "rubric"


def _describe_piece(state: State, piece: Piece) -> Reply:
    return {
        "item": piece.id,
        "files": [file.original_name for file in piece.files],
        "mark": piece.mark and piece.mark.scores,
        "can_unmark": (piece.mark if state.release is None else piece.second_mark) is not None,
        "reply": piece.reply,
        "reviews": [_describe_review_of(state, piece, review) for review in piece.reviews if review.answer],
    }


def _describe_review_of(state: State, piece: Piece, review: Review) -> dict[str, Any]:
    """Return what one review says of this piece."""
    answer = review.answer
    assert answer is not None
    shown = [dealt.id for dealt in review.pieces].index(piece.id)
    if answer.scores:
        parts = ", ".join(f"{score:g}" for score in answer.scores)
        verdict = f"{state.settings.shown_total(answer.scores):g} ({parts})"
    else:
        ranked = sorted(zip(answer.places, (dealt.id for dealt in review.pieces), strict=True))
        verdict = " > ".join(piece_id for _, piece_id in ranked)
    comment_id = review.comment_id(shown)
    return {
        "rater": review.reviewer.person.name,
        "verdict": verdict,
        "id": comment_id,
        "text": answer.comments[shown],
        "is_hidden": comment_id in state.hidden_comments,
    }
