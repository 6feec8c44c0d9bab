"""Serves the review page. Everything about the job lies behind a reviewer's secret link, `/r/SECRET/`.

The page posts each step to `next`, `answer`, `skip` or `undo`, and every reply holds the reviewer's next case.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, request, send_file

from peerrank.adjudication.options import ServeOptions
from peerrank.adjudication.protocol.history import PAGE, SKIP, Presentation, Reviewer
from peerrank.adjudication.protocol.job import JURY
from peerrank.adjudication.review.checks import UNUSUAL_ANSWER, check_answer
from peerrank.adjudication.review.sources import MEDIA_TYPES, Sources, count_pages
from peerrank.adjudication.review.view import make_view
from peerrank.adjudication.workspace.queue import Verdict, Workspace
from peerrank.adjudication.workspace.start import resolve_sources_folder
from peerrank.errors import InputError
from peerrank.hosting.documents import render_page
from peerrank.hosting.links import find_holder
from peerrank.hosting.private_site import PrivateSite, create_private_app
from peerrank.io.options import ReadOptions
from peerrank.io.source import Source


class ReviewServer:
    """A server that listens from the moment it is made, and answers while `run` runs."""

    def __init__(self, workspace: Workspace, reviewers: Sequence[Reviewer], options: ServeOptions) -> None:
        sources_folder = resolve_sources_folder(options.sources or workspace.settings.sources)
        self._site = PrivateSite(options.host, options.port, options.url)
        workspace.enrol(reviewers, new_secrets=options.new_links)
        sources = Sources(sources_folder)
        self._app = create_app(workspace, sources, self._site.origins)
        origin = self._site.origins[0]
        self.links = {_label_of(reviewer): f"{origin}/r/{workspace.secrets[reviewer]}/" for reviewer in reviewers}
        self.warnings = [*sources.warn_of_missing(workspace.job.ballots), *self._site.warnings]

    def run(self) -> None:
        """Answer requests until Ctrl-C is pressed."""
        self._site.serve(self._app)


def _label_of(reviewer: Reviewer) -> str:
    """Return NAME=ROLE, or only the name where the role goes without saying."""
    return reviewer.name if reviewer.role in (reviewer.name, JURY) else f"{reviewer.name}={reviewer.role}"


def create_app(workspace: Workspace, sources: Sources, origins: Sequence[str]) -> Flask:
    """Make the application, which answers only requests that are addressed to one of the `origins`."""
    app = create_private_app(__name__, lambda: origins)

    @app.get("/r/<secret>/")
    def page(secret: str) -> Response:
        _find_reviewer(workspace, secret)
        return app.send_static_file("review.html")

    @app.post("/r/<secret>/<any(next, answer, skip, undo):action>")
    def step(secret: str, action: str) -> dict[str, Any]:
        reviewer = _find_reviewer(workspace, secret)
        return _take_step(workspace, sources, reviewer, action, request.get_json())

    @app.get("/r/<secret>/source/<int:number>")
    def source(secret: str, number: int) -> Response:
        path = _find_source(workspace, sources, secret, number)
        media_type = MEDIA_TYPES[path.suffix.lower()]
        if media_type == "text/plain":
            return Response(Source(path, ReadOptions()).text, mimetype=media_type)
        return send_file(path, media_type)

    @app.get("/r/<secret>/source/<int:number>/page/<int:page>")
    def source_page(secret: str, number: int, page: int) -> Response:
        path = _find_source(workspace, sources, secret, number)
        if page >= (count_pages(path) or 0):
            abort(404, "The source has no such page.")
        return Response(render_page(path, page), mimetype="image/jpeg")

    return app


def _find_reviewer(workspace: Workspace, secret: str) -> Reviewer:
    """Return the reviewer whose link has this secret, or refuse the request."""
    with workspace.up_to_date():
        reviewer = find_holder(workspace.secrets, secret)
    if reviewer is None:
        abort(404, "This link is not valid. Ask for your own.")
    return reviewer


def _find_presentation(workspace: Workspace, reviewer: Reviewer, number: Any) -> Presentation:
    """Return the presentation of this id, or refuse the request unless it was made to this reviewer on the page."""
    with workspace.up_to_date():
        presentation = workspace.history.presentations.get(number) if type(number) is int else None
    if presentation is None or presentation.reviewer != reviewer or presentation.channel != PAGE:
        abort(404, "You were not shown this case.")
    return presentation


def _find_source(workspace: Workspace, sources: Sources, secret: str, presentation_id: int) -> Path:
    """Return the case's source file. If it has several, `?file=` says which, counting from 0."""
    field = _find_presentation(workspace, _find_reviewer(workspace, secret), presentation_id).field
    ballots = workspace.job.ballots
    paths = sources.find(ballots, int(ballots.field_row[field]))
    number = request.args.get("file", 0, type=int)
    if number not in range(len(paths)):
        abort(404, "There is no source for this document.")
    return paths[number]


def _take_step(workspace: Workspace, sources: Sources, reviewer: Reviewer, action: str, body: Any) -> dict[str, Any]:
    """Carry out the action, and return the reviewer's next view with a `notice` for them, which may be empty."""
    if not isinstance(body, dict):
        abort(400, "Send a JSON object.")
    notice = ""
    decided_id = 0
    if action == "undo":
        notice = _undo(workspace, reviewer, body)
    elif action in ("answer", "skip"):
        presentation = _find_presentation(workspace, reviewer, body.get("case"))
        verdict = Verdict(presentation.id, SKIP) if action == "skip" else _read_answer(workspace, presentation, body)
        stale = workspace.record([verdict]).stale
        if stale:
            notice = f"That was not recorded: {stale[presentation.id]}."
        decided_id = presentation.id
    view = make_view(workspace, sources, reviewer, with_skipped=body.get("skipped") is True, skipped_after=decided_id)
    return view | {"notice": notice}


def _read_answer(workspace: Workspace, presentation: Presentation, body: dict[str, Any]) -> Verdict:
    """Check the answer. One that is only unusual is refused with 409, and taken if it comes again with `anyway`."""
    if "text" not in body or not isinstance(body["text"], str | None):
        abort(400, "`text` must be a text, or null for no such row.")
    text = body["text"]
    if text is not None and text not in presentation.candidates:
        storable = text.encode(errors="replace").decode()
        allow_unusual = body.get("anyway") is True
        try:
            text = check_answer(workspace.job.ballots, presentation.field, storable, allow_unusual=allow_unusual)
        except InputError as error:
            abort(409 if error.code == UNUSUAL_ANSWER else 422, str(error))
    return Verdict.from_text(presentation, text)


def _undo(workspace: Workspace, reviewer: Reviewer, body: dict[str, Any]) -> str:
    """Undo the decision that the page names, or the latest if it names none, and return a notice of what happened."""
    # The page sends null if it knows of no decision, and must then not undo one that was made in another tab.
    knows_of_none = "decision" in body and body["decision"] is None
    if not knows_of_none and workspace.undo(reviewer, body.get("decision")):
        return "Your last decision is undone."
    with workspace.up_to_date():
        latest = workspace.find_latest_decision(reviewer)
    if latest is None:
        return "There is nothing to undo."
    return "Nothing was undone, because this page was out of date. Try again."
