"""The server of the review page, and its routes. Everything about the job lies behind a reviewer's secret link."""

import hmac
import logging
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

import waitress
from flask import Flask, Response, abort, request, send_file
from werkzeug.exceptions import HTTPException

from peerrank import hosting
from peerrank.adjudication.options import ServeOptions
from peerrank.adjudication.protocol.job import JURY
from peerrank.adjudication.protocol.record import PAGE, SKIP, Reviewer, Showing
from peerrank.adjudication.review.cases import case_of
from peerrank.adjudication.review.sources import MEDIA, Sources
from peerrank.adjudication.review.view import view_of
from peerrank.adjudication.workspace.dealing import Verdict, Workspace
from peerrank.adjudication.workspace.start import sources_folder
from peerrank.errors import Notice, OptionError, PeerrankError
from peerrank.io.options import ReadOptions
from peerrank.io.source import Source
from peerrank.wording import counted, listed, quoted

_HEADERS = hosting.HEADERS | {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
    ),
}
_LONGEST_REQUEST = 2**20


class ReviewServer:
    """It listens from the moment it is made, and answers while `run` runs."""

    def __init__(self, workspace: Workspace, reviewers: Sequence[Reviewer], options: ServeOptions) -> None:
        sources, public = sources_folder(options.sources or workspace.settings.sources), _public_origin(options.url)
        if options.host in hosting.EVERY_ADDRESS and not public:
            raise OptionError("--host names every address of this machine, so --url must say which one reviewers use.")
        listener = hosting.listen(options.host, options.port)
        workspace.enrol(reviewers, new_secrets=options.new_links)
        origins = [*filter(None, [public]), *(f"http://{host}" for host in hosting.host_names(options.host, listener))]
        files = Sources(sources)
        app = create_app(workspace, files, origins)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # A short queue is no news.
        self._server = waitress.create_server(app, sockets=[listener], ident="peerrank", max_request_body_size=2**20)
        self.links = {
            one.name if one.role in (one.name, JURY) else "=".join(one): f"{origins[0]}/r/{workspace.secrets[one]}/"
            for one in reviewers
        }
        self.warnings = _source_warnings(workspace, files, sources)
        if not hosting.is_loopback(listener) and not origins[0].startswith("https:"):
            self.warnings.append(
                Notice(
                    "unencrypted",
                    "Links and data cross the network unencrypted. An HTTPS proxy in front protects them.",
                )
            )

    def run(self) -> None:
        """Until Ctrl-C."""
        try:
            self._server.run()
        finally:
            self._server.close()


def _public_origin(url: str | None) -> str | None:
    if url is None:
        return None
    scheme, _, host = url.lower().rstrip("/").partition("://")
    if scheme not in ("http", "https") or not host or "/" in host:
        raise OptionError(f"--url {quoted(url)} must be a scheme and a host with no path, such as https://example.org.")
    return f"{scheme}://{host.removesuffix(':443' if scheme == 'https' else ':80')}"


def _source_warnings(workspace: Workspace, files: Sources, folder: str | None) -> list[str]:
    ballots = workspace.job.ballots
    if ballots.row_item[0] is not None:
        return []
    if folder is None:
        return [
            Notice("no_sources", "Without --sources, reviewers see the candidates but not what they were made from.")
        ]
    lacking = [document.name for document in ballots.documents if not files.find(document.name)]
    if not lacking:
        return []
    return [
        Notice(
            "sources_missing",
            f"{folder} has no image, PDF or text for {counted(len(lacking), 'document')}: {listed(lacking)}.",
        )
    ]


def create_app(workspace: Workspace, sources: Sources, origins: Sequence[str]) -> Flask:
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
        hosting.check_where_from({urlsplit(origin).netloc for origin in origins}, origins)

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
        return view_of(workspace, sources, reviewer, body.get("skipped") is True) | {"notice": notice}

    @app.get("/r/<secret>/source/<int:number>")
    def source(secret: str, number: int) -> Response:
        case = case_of(workspace.job, showing_of(reviewer_of(secret), number))
        path = sources.find(case.document, case.item)
        if path is None:
            abort(404, "There is no source for this document.")
        media = MEDIA[path.suffix.lower()]
        return (
            Response(Source(path, ReadOptions()).text, mimetype=media)
            if media == "text/plain"
            else send_file(path, media)
        )

    return app


def _text(body: dict[str, Any]) -> str | None:
    text = body.get("text", False)
    if text is not None and not isinstance(text, str):
        abort(400, "`text` must be a text, or null for no such row.")
    return None if text is None else text.encode(errors="replace").decode()
