"""Do one request's work in a worker process: call the task, and make the reply."""

import base64
import io
import json
import logging
import shlex
import zipfile
from collections.abc import Mapping
from contextlib import chdir, suppress
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any, NamedTuple

from peerrank.errors import InputError, OptionError, PeerrankError
from peerrank.notices import condense
from peerrank.options import flags
from peerrank.progress import report_progress
from peerrank.web.job_input import Job, read_job
from peerrank.web.tasks import TASKS, load_function

JSON = "application/json"
HTML = "text/html"
ZIP = "application/zip"
EVENTS = "application/x-ndjson"
"""The reply that only the app asks for: lines of progress, and then one line with the result."""

HEADERS_OF_STATUS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "2"}}
_STATUS_OF_CODE = {"busy": 503, "worker_died": 503, "out_of_memory": 503, "timed_out": 504, "no_report": 406}


class Reply(NamedTuple):
    """An HTTP reply, in a form that can be sent between processes."""

    body: str | bytes
    status: int = 200
    media_type: str = JSON


def error_reply(error: PeerrankError) -> Reply:
    """Return an error as JSON, with the HTTP status for its code or its class."""
    if error.code in _STATUS_OF_CODE:
        status = _STATUS_OF_CODE[error.code]
    elif isinstance(error, OptionError):
        status = 400
    elif isinstance(error, InputError):
        status = 422
    else:
        status = 500
    return Reply(json.dumps(error.to_dict()), status)


def run(job: Job) -> Reply:
    """Do a job. Every failure becomes a reply, so that the worker lives on."""
    try:
        if job.task == "recognise":
            return _recognise_for_app(job)
        # Within the uploads' folder, messages and commands name a file as its sender does.
        with chdir(job.folder):
            if job.reply_type == EVENTS and job.task == "course":
                return _term_for_app(job)
            data, options = read_job(job)
            if job.reply_type == EVENTS and job.task == "inspect":
                return _inspect_for_app(data, job, options)
            return _result_reply(load_function(job.task)(data, **options), job, options)
    except PeerrankError as error:
        _remove_upload_paths(error, job)
        return error_reply(error)
    except MemoryError:
        return error_reply(PeerrankError("The server ran out of memory.", code="out_of_memory"))
    except Exception:
        logging.getLogger(__name__).exception("A request for %s failed", job.task)
        return error_reply(PeerrankError("peerrank had an internal error. The server's log has the details."))


def warm_up() -> None:
    """Load the libraries and the compiled models. Whatever fails here is left for a request to report."""
    with as_file(files("peerrank.web") / "assets" / "examples") as folder, suppress(PeerrankError):
        load_function("grade")(folder / "class-reviews.csv")
        load_function("grade")(folder / "essay-pairs.csv")
        load_function("agree")(folder / "ticket-labels.csv")


def _remove_upload_paths(error: PeerrankError, job: Job) -> None:
    """Take the paths of uploaded files out of the suggestions. The sender posts those files again as parts."""
    for suggestion in error.suggestions:
        options = suggestion["options"]
        suggestion["options"] = {name: value for name, value in options.items() if name not in job.uploads}


def _recognise_for_app(job: Job) -> Reply:
    """Say what each uploaded file seems to be."""
    from peerrank.web.recognition import recognise

    with chdir(job.folder):
        return Reply(json.dumps({"files": [recognise(path)._asdict() for path in job.uploads.get("file", [])]}))


def _inspect_for_app(data: Any, job: Job, options: dict[str, Any]) -> Reply:
    """Show the data's reading. If reading stops, the reply also has the columns, for a person to give them roles."""
    from peerrank.io.options import ReadOptions
    from peerrank.web.reading_view import view_reading, view_unread_table

    read_options = ReadOptions(**options)
    try:
        return Reply(json.dumps(view_reading(data, read_options)))
    except InputError as error:
        _remove_upload_paths(error, job)
        outcome = error.to_dict() | view_unread_table(data, read_options)
    return Reply(json.dumps(outcome))


def _term_for_app(job: Job) -> Reply:
    """Open, save or grade a term for the app. A download that is a folder of files becomes a zip."""
    from peerrank.web.term.form import answer_form

    outcome, downloads = answer_form(job)
    bodies = {name: body if isinstance(body, bytes) else _zip(body) for name, body in downloads.items()}
    outcome["files"] = {name: base64.b64encode(body).decode() for name, body in bodies.items()}
    return Reply(json.dumps(outcome))


def _result_reply(result: Any, job: Job, options: dict[str, Any]) -> Reply:
    """Return a result in the form that the job asks for: its summary, its report, its files, or what the app shows."""
    if job.reply_type == JSON:
        return Reply(result.to_json())
    from peerrank.report.files import bytes_of

    report_progress("Writing the results")
    contents = result._files()
    if job.reply_type == HTML:
        if "report.html" not in contents:
            raise PeerrankError(f"{job.task} has no report. Accept {JSON} or {ZIP}.", code="no_report")
        return Reply(bytes_of(contents["report.html"]), media_type=HTML)
    saved = {name: bytes_of(content) for name, content in contents.items()}
    if job.reply_type == ZIP:
        return Reply(_zip(saved), media_type=ZIP)
    downloads = {"results.zip": _zip(saved)} | {name: body for name, body in saved.items() if "/" not in name}
    outcome = {
        "text": str(result),
        "warnings": condense(result.warnings),
        "command": _equivalent_command(job, options),
        "files": {name: base64.b64encode(body).decode() for name, body in downloads.items()},
    }
    return Reply(json.dumps(outcome))


def _equivalent_command(job: Job, options: dict[str, Any]) -> str:
    """Return the command that repeats the job in a folder that holds the sender's files."""
    file_names: dict[str, str | list[str]] = {}
    for part, paths in job.uploads.items():
        if part != "file":
            names = [Path(path).name for path in paths]
            file_names[part] = names if len(names) > 1 else names[0]
    if isinstance(options.get("reading"), dict):
        file_names["reading"] = "reading.toml"  # The result has this file, which holds the reading that was sent.
    # A name that starts with a dash would be taken for a flag.
    inputs = [f"./{name}" if name.startswith("-") else name for name in job.uploads.get("file", [])]
    words = [*inputs, *flags(TASKS[job.task].options, options | file_names)]
    return shlex.join(["peerrank", job.task, *words, "--out", "results"])


def _zip(contents: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return buffer.getvalue()
