"""The routes. They check who asks and store the uploads; all parsing and fitting is left to a worker."""

import base64
import hashlib
import hmac
import json
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Any

from flask import Flask, Response, abort, request, stream_with_context
from werkzeug.exceptions import HTTPException

from peerrank.errors import PeerrankError
from peerrank.hosting import HEADERS, check_where_from
from peerrank.report.templates import templates
from peerrank.version import __version__
from peerrank.web.jobs import EVENTS, HTML, JSON, ZIP, Job, Reply, failure
from peerrank.web.openapi import document
from peerrank.web.pool import Pool, Stage
from peerrank.web.tasks import TASKS
from peerrank.wording import listed, quoted

_CODES = {
    400: "bad_request",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    406: "not_acceptable",
    413: "too_large",
    415: "unsupported_media_type",
}


def create_app(pool: Pool, hosts: Collection[str], token: str | None, max_megabytes: int) -> Flask:
    app = Flask(__name__, static_folder="assets")
    app.config["MAX_CONTENT_LENGTH"] = app.config["MAX_FORM_MEMORY_SIZE"] = max_megabytes * 2**20
    openapi, policy = json.dumps(document(needs_token=token is not None)), _content_policy()

    @app.before_request
    def check_who_asks() -> None:
        # Behind a proxy or a balancer the server has names that it cannot know, and the token does the Host's work.
        names = [request.headers.get("Host", "").lower()] if token else hosts
        check_where_from(names, [f"{scheme}://{name}" for name in names for scheme in ("http", "https")])
        given = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if token and request.endpoint == "task" and not hmac.compare_digest(given.encode(), token.encode()):
            abort(401, "This server needs its token, in the header 'Authorization: Bearer TOKEN'.")

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.update(HEADERS | {"Content-Security-Policy": policy})
        response.headers.update(
            {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "2"}}.get(response.status_code, {})
        )
        return response

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> Response:
        too_large = f"A request may hold at most {max_megabytes} MB and 1,000 files. See --max-megabytes."
        message = too_large if error.code == 413 else error.description
        body = PeerrankError(message, code=_CODES.get(error.code or 500)).to_dict()
        return Response(json.dumps(body), error.code, mimetype=JSON)

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("app.html")

    @app.get("/report.css")
    def report_style() -> Response:
        return Response(templates().get_template("style.css").render(), mimetype="text/css")

    @app.get("/health")
    def health() -> dict[str, Any]:
        return {"status": "ok", "version": __version__, "idle_workers": pool.idle}

    @app.get("/openapi.json")
    def description() -> Response:
        return Response(openapi, mimetype=JSON)

    @app.post(f"/v1/<any({', '.join(TASKS)}):name>")
    def task(name: str) -> Response:
        accepted = request.accept_mimetypes
        wanted = accepted.best_match([JSON, HTML, ZIP, EVENTS]) if accepted else JSON
        if wanted is None:
            abort(406, f"The reply can be {JSON}, {HTML} or {ZIP}.")
        steps = _steps(pool, name, wanted)
        step = next(steps)  # Here a refusal can still set the status.
        if wanted == EVENTS:
            return Response(stream_with_context(_events(step, steps)), mimetype=EVENTS)
        while isinstance(step, Stage):
            step = next(steps)
        steps.close()
        named = {"Content-Disposition": "attachment; filename=results.zip"} if step.media_type == ZIP else {}
        return Response(step.body, step.status, named, mimetype=step.media_type)

    return app


def _steps(pool: Pool, task: str, wanted: str) -> Any:
    """Stages, then a Reply. The work stops if the client goes away."""
    gone = request.environ.get("waitress.client_disconnected", bool)
    with TemporaryDirectory(prefix="peerrank-") as folder:
        try:
            with closing(pool.run(_job(task, wanted, folder))) as steps:
                for step in steps:
                    if isinstance(step, Stage) and gone():
                        raise PeerrankError("The client went away.", code="busy")
                    yield step
        except PeerrankError as error:
            yield failure(error)


def _events(step: Stage | Reply, later: Any) -> Iterator[str]:
    with closing(later):
        while isinstance(step, Stage):
            yield json.dumps({"progress": step._asdict()}) + "\n"
            step = next(later)
    yield str(step.body).replace("\n", "") + "\n"


def _job(task: str, wanted: str, folder: str) -> Job:
    if request.is_json:
        return Job(task, wanted, request.get_data(), folder, {})
    if request.mimetype != "multipart/form-data":
        abort(415, f"Send {JSON}, or a file as multipart/form-data.")
    if unknown := sorted(request.form.keys() - {"options"}):
        abort(400, f"{listed(unknown)} must be a file, or a key of the JSON object in the part 'options'.")
    if "file" not in request.files:
        abort(400, "The form needs a part named 'file'.")
    text = request.files["options"].read() if "options" in request.files else request.form.get("options")
    uploads = {
        # Each option's files get a folder, so that none is taken for a part of the export.
        part: [_stored(file, Path(folder), "" if part == "file" else f"part-{number}") for file in files]
        for number, (part, files) in enumerate(request.files.lists())
        if part != "options"
    }
    return Job(task, wanted, text or "{}", folder, uploads)


def _stored(file: Any, root: Path, folder: str) -> str:
    """The upload's path from `root`. It keeps its own name, which may be a rater's, but none of its folders."""
    name = PureWindowsPath(file.filename or "").name.strip()
    path = Path(folder, "upload" if name in ("", "-", "..") or PureWindowsPath(name).is_reserved() else name)
    try:
        (root / folder).mkdir(exist_ok=True)
        with (root / path).open("xb") as target:
            file.save(target)
    except FileExistsError:
        abort(400, f"Two files are named {quoted(name)}. Rename one, or send both in a zip.")
    except (OSError, ValueError):
        abort(400, f"The file {quoted(name)} cannot be stored. Give it a plainer name.")
    return str(path)


def _content_policy() -> str:
    """A report's one script is allowed by its hash, since a report shown in the app falls under the app's policy."""
    script = templates().get_template("tables.js").render()
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return (
        f"default-src 'self'; script-src 'self' 'sha256-{digest}'; style-src 'self' 'unsafe-inline'; "
        "img-src 'self' data:; frame-src blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
    )
