"""The routes of the review page. Everything about the job lies behind a reviewer's secret link."""

import hmac
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from flask import Flask, Response, abort, request, send_file
from werkzeug.exceptions import HTTPException

from peerrank.adjudication.cases import case_of, row_context
from peerrank.adjudication.record import PAGE, SKIP, Reviewer, Showing
from peerrank.adjudication.review.marks import marked
from peerrank.adjudication.review.sources import MEDIA, Sources
from peerrank.adjudication.workspace import Verdict, Workspace
from peerrank.errors import PeerrankError

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_LONGEST_REQUEST = 2**20


class Names(NamedTuple):
    """What the Host and Origin headers may say, in lower case."""

    hosts: set[str]
    origins: set[str]


def create_app(workspace: Workspace, sources: Sources, names: Names, read_text: Callable[[Path], str]) -> Flask:
    app = Flask(__name__, static_folder="assets")
    app.config["MAX_CONTENT_LENGTH"] = _LONGEST_REQUEST

    def reviewer_of(secret: str) -> Reviewer:
        with workspace.current():
            for reviewer, known in workspace.secrets.items():
                if hmac.compare_digest(known.encode(), secret.encode()):
                    return reviewer
        abort(404, "This link is not valid. Ask for your own.")

    def showing_of(reviewer: Reviewer, number: Any) -> Showing:
        showing = workspace.record.showings.get(number) if type(number) is int else None
        if showing is None or showing.reviewer != reviewer or showing.channel != PAGE:
            abort(404, "You were not shown this case.")
        return showing

    @app.before_request
    def check_where_from() -> None:
        # The Host check defeats DNS rebinding, and the Origin check any other site's forms and scripts.
        if request.headers.get("Host", "").lower() not in names.hosts:
            abort(403, "This server does not answer to that name.")
        origin = request.headers.get("Origin")
        if origin is not None and origin.lower() not in names.origins:
            abort(403, "Requests from other sites are refused.")

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> Response:
        return Response(error.description, error.code, mimetype="text/plain")

    @app.errorhandler(PeerrankError)
    def fail(error: PeerrankError) -> Response:
        return Response(str(error), 503, mimetype="text/plain")

    @app.get("/")
    def front() -> Response:
        abort(404, "To review, open the personal link that you were given.")

    @app.get("/r/<secret>/")
    def page(secret: str) -> Response:
        reviewer_of(secret)
        return app.send_static_file("review.html")

    @app.post("/r/<secret>/<any(next, answer, skip, undo):action>")
    def step(secret: str, action: str) -> dict[str, Any]:
        reviewer, body, notice = reviewer_of(secret), request.get_json(), ""
        if not isinstance(body, dict):
            abort(400, "Send a JSON object.")
        if action == "undo":
            notice = "Your last decision is undone." if workspace.undo(reviewer) else "There is nothing to undo."
        elif action != "next":
            showing = showing_of(reviewer, body.get("case"))
            verdict = Verdict(showing.id, SKIP) if action == "skip" else Verdict.on(showing, _text(body))
            notice = "".join(f"That was not recorded: {why}." for why in workspace.decide([verdict]).stale.values())
        return _view(workspace, sources, reviewer, body.get("skipped") is True) | {"notice": notice}

    @app.get("/r/<secret>/source/<int:number>")
    def source(secret: str, number: int) -> Response:
        case = case_of(workspace.job, showing_of(reviewer_of(secret), number))
        path = sources.find(case.document, case.item)
        if path is None:
            abort(404, "There is no source for this document.")
        media = MEDIA[path.suffix.lower()]
        return Response(read_text(path), mimetype=media) if media == "text/plain" else send_file(path, media)

    return app


def _text(body: dict[str, Any]) -> str | None:
    text = body.get("text", False)
    if text is not None and not isinstance(text, str):
        abort(400, "`text` must be a text, or null for no such row.")
    return None if text is None else text.encode(errors="replace").decode()


def _view(workspace: Workspace, sources: Sources, reviewer: Reviewer, skipped: bool) -> dict[str, Any]:
    hand = workspace.deal({reviewer: 1}, PAGE, skipped=skipped)[reviewer]
    with workspace.current():
        record, state = workspace.record, workspace.state
        in_role = [one.showing for one in record.answers.values() if one.showing.reviewer.role == reviewer.role]
        passed = {skip.field for skip in record.skips() if skip.reviewer == reviewer}
        return {
            "reviewer": reviewer.name,
            "role": reviewer.role,
            "done": len(in_role),
            "own": sum(showing.reviewer == reviewer for showing in in_role),
            "open": state.remaining(reviewer.role),
            "others_open": sum(state.remaining(role) for role in workspace.job.roles if role != reviewer.role),
            "skipped": 0 if hand else sum(offer.field in passed for offer in state.offers(reviewer, (), ())),
            "case": _case(workspace, sources, hand[0]) if hand else None,
        }


def _case(workspace: Workspace, sources: Sources, showing: Showing) -> dict[str, Any]:
    job, ballots = workspace.job, workspace.job.ballots
    case, row = case_of(job, showing), int(ballots.field_row[showing.field])
    document, _, column = ballots.place(showing.field)
    number = ballots.row_document[row]
    first, last = ballots.document_start[number : number + 2].tolist()
    near = [row] if case.item else range(max(first, row - 1), min(last, row + 2))
    rows = [row_context(job, one) for one in near]
    rows[near.index(row)][column] = ""  # The vote's favourite would sway the reviewer.
    path = sources.find(case.document, case.item)
    return {
        "id": showing.id,
        "document": case.document,
        "item": case.item,
        "title": case.title,
        "row": case.row,
        "rows": last - first,
        "columns": document.columns,
        "column": column,
        "context": rows,
        "context_row": near.index(row),
        "candidates": [
            {"text": text, "pieces": pieces}
            for text, pieces in zip(case.candidates, marked(case.candidates), strict=True)
        ],
        "row_in_doubt": case.row_in_doubt,
        "source": {"name": path.name, "key": f"{number}/{path.name}", "type": MEDIA[path.suffix.lower()]}
        if path
        else None,
    }
