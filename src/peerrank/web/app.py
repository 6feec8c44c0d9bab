"""The routes. They check who is asking and store the uploads, and leave all parsing and fitting to a worker."""

import base64
import hashlib
import hmac
import json
import ntpath
import re
import sys
from collections.abc import Collection, Generator, Iterator
from contextlib import closing
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Any

from flask import Flask, Response, abort, request, stream_with_context
from werkzeug.exceptions import HTTPException

from peerrank.errors import PeerrankError
from peerrank.hosting.network import HEADERS, check_host_and_origin
from peerrank.hosting.workers import Stage, WorkerPool
from peerrank.report.templates import templates
from peerrank.version import __version__
from peerrank.web.job_input import Job
from peerrank.web.jobs import EVENTS, HEADERS_OF_STATUS, HTML, JSON, ZIP, Reply, error_reply
from peerrank.web.openapi import openapi_document
from peerrank.web.tasks import TASKS
from peerrank.wording import listed, quoted

_CODE_OF_STATUS = {
    400: "bad_request",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    406: "not_acceptable",
    413: "too_large",
    415: "unsupported_media_type",
}
_MOST_FILES = 1000

Steps = Generator[Stage | Reply, None, None]
"""A job as it runs: any number of stages, and then one reply."""


def create_app(pool: WorkerPool, hosts: Collection[str], token: str | None, max_megabytes: int) -> Flask:
    """Make the application. It answers under the names in `hosts`, or under any name if it has a `token`."""
    app = Flask(__name__, static_folder="assets")
    app.config["MAX_CONTENT_LENGTH"] = max_megabytes * 2**20
    app.config["MAX_FORM_MEMORY_SIZE"] = max_megabytes * 2**20
    app.config["MAX_FORM_PARTS"] = _MOST_FILES + 1  # The options are a part too.
    openapi = json.dumps(openapi_document(needs_token=token is not None))
    security_headers = HEADERS | {"Content-Security-Policy": _content_policy()}

    @app.before_request
    def check_caller() -> None:
        # Behind a proxy the server has names that it cannot know, so with a token it accepts any Host.
        names = [request.headers.get("Host", "").lower()] if token else hosts
        check_host_and_origin(names, [f"{scheme}://{name}" for name in names for scheme in ("http", "https")])
        if request.endpoint == "task" and not is_authorized(request.headers.get("Authorization", ""), token):
            abort(401, "This server needs its token, in the header 'Authorization: Bearer TOKEN'.")

    @app.before_request
    def check_size() -> None:
        # Flask itself would check this only once a route reads the body.
        if (request.content_length or 0) > app.config["MAX_CONTENT_LENGTH"]:
            abort(413)

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(security_headers)
        response.headers.update(HEADERS_OF_STATUS.get(response.status_code, {}))
        return response

    @app.errorhandler(HTTPException)
    def refuse_in_json(error: HTTPException) -> Response:
        message = error.description
        if error.code == 413:
            message = f"A request may hold at most {max_megabytes} MB and {_MOST_FILES:,} files. See --max-megabytes."
        body = PeerrankError(message, code=_CODE_OF_STATUS.get(error.code or 500)).to_dict()
        return Response(json.dumps(body), error.code, mimetype=JSON)

    @app.get("/")
    def app_page() -> Response:
        return app.send_static_file("app.html")

    # This route is the app's own, and free to change. As a rule of the tasks' endpoint, it has the same checks.
    app.add_url_rule("/v1/app/<any(recognise):name>", "task", methods=["POST"])

    @app.get("/report.css")
    def report_style() -> Response:
        return Response(templates().get_template("style.css").render(), mimetype="text/css")

    @app.get("/health")
    def health() -> dict[str, Any]:
        return {"status": "ok", "version": __version__, "idle_workers": pool.n_idle}

    @app.get("/openapi.json")
    def openapi_json() -> Response:
        return Response(openapi, mimetype=JSON)

    @app.post(f"/v1/<any({', '.join(TASKS)}):name>")
    def task(name: str) -> Response:
        return _answer_task(pool, name)

    return app


def is_authorized(authorization: str, token: str | None) -> bool:
    """Tell whether this Authorization header holds the server's token. Any header will do if the server has none."""
    return not token or hmac.compare_digest(authorization.removeprefix("Bearer ").encode(), token.encode())


def _answer_task(pool: WorkerPool, task: str) -> Response:
    """Run the present request, and answer it in the form that its Accept header asks for."""
    accepted = request.accept_mimetypes
    reply_type = accepted.best_match([JSON, HTML, ZIP, EVENTS]) if accepted else JSON
    if reply_type is None:
        abort(406, f"The reply can be {JSON}, {HTML} or {ZIP}.")
    steps = _run_request(pool, task, reply_type)
    # The first step is taken before any streaming starts, while a refusal can still set the status.
    step = next(steps)
    if reply_type == EVENTS:
        return Response(stream_with_context(_event_lines(step, steps)), mimetype=EVENTS)
    while isinstance(step, Stage):
        step = next(steps)
    steps.close()
    headers = {"Content-Disposition": "attachment; filename=results.zip"} if step.media_type == ZIP else {}
    return Response(step.body, step.status, headers, mimetype=step.media_type)


def _run_request(pool: WorkerPool, task: str, reply_type: str) -> Steps:
    """Run the present request in a worker. The work stops if the client goes away. No upload is kept."""
    client_has_gone = request.environ.get("waitress.client_disconnected", lambda: False)
    with TemporaryDirectory(prefix="peerrank-") as folder:
        try:
            with closing(pool.run(_make_job(task, reply_type, folder))) as steps:
                for step in steps:
                    if isinstance(step, Stage) and client_has_gone():
                        raise PeerrankError("The client went away.", code="busy")
                    yield step
        except PeerrankError as error:
            yield error_reply(error)


def _event_lines(first_step: Stage | Reply, later_steps: Steps) -> Iterator[str]:
    """Yield a line of JSON for each stage, and then one for the reply."""
    step = first_step
    with closing(later_steps):
        while isinstance(step, Stage):
            yield json.dumps({"progress": step._asdict()}) + "\n"
            step = next(later_steps)
    # The reply must fill one line. JSON escapes the line breaks within its strings, so those removed are only layout.
    yield str(step.body).replace("\n", "") + "\n"


def _make_job(task: str, reply_type: str, folder: str) -> Job:
    """Return the present request as a job, storing its uploads in `folder`."""
    if request.is_json:
        return Job(task, reply_type, request.get_data(), folder, {})
    if request.mimetype != "multipart/form-data":
        abort(415, f"Send {JSON}, or a file as multipart/form-data.")
    unknown = sorted(request.form.keys() - {"options"})
    if unknown:
        abort(400, f"{listed(unknown)} must be a file, or a key of the JSON object in the part 'options'.")
    if "file" not in request.files:
        abort(400, "The form needs a part named 'file'.")
    options = request.files["options"].read() if "options" in request.files else request.form.get("options")
    uploads = {}
    for number, (part, files) in enumerate(request.files.lists()):
        if part != "options":
            # Each option's files get a folder of their own, so that none is taken for a part of the export.
            subfolder = "" if part == "file" else f"part-{number}"
            uploads[part] = [_store_upload(file, Path(folder), subfolder) for file in files]
    return Job(task, reply_type, options or "{}", folder, uploads)


def _store_upload(file: Any, root: Path, subfolder: str) -> str:
    """Save an upload, and return its path from `root`. It keeps its name, which may be a rater's, but no folders."""
    # A Windows path splits at both kinds of slash.
    name = PureWindowsPath(file.filename or "").name.strip()
    is_unusable = name in ("", "-", "..") or _is_reserved_on_windows(name)
    path = Path(subfolder, "upload" if is_unusable else name)
    try:
        (root / subfolder).mkdir(exist_ok=True)
        with (root / path).open("xb") as target:
            file.save(target)
    except FileExistsError:
        abort(400, f"Two files are named {quoted(name)}. Rename one, or send both in a zip.")
    except (OSError, ValueError):
        abort(400, f"The file {quoted(name)} cannot be stored. Give it a plainer name.")
    return str(path)


def _is_reserved_on_windows(name: str) -> bool:
    """Tell whether Windows would take this file name for a device, such as `NUL` or `con.csv`."""
    if sys.version_info < (3, 13):
        return PureWindowsPath(name).is_reserved()
    # `isreserved` also objects to characters such as `?`, which are no reason to drop a name that may be a rater's.
    return ntpath.isreserved(re.sub(r'[*?"<>|]', "_", name.partition(":")[0].partition(".")[0].rstrip()))


def _content_policy() -> str:
    """Return the Content-Security-Policy.

    A report that is shown in the app falls under the app's policy, so its one script is allowed by its hash.
    """
    script = templates().get_template("tables.js").render()
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return (
        f"default-src 'self'; script-src 'self' 'sha256-{digest}'; style-src 'self' 'unsafe-inline'; "
        "img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
    )
