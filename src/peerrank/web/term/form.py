"""Answering the app, which opens, saves or grades a term. Like the app's other replies, these are free to change."""

import shlex
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, TypeAlias

from pydantic import BaseModel, ValidationError

from peerrank.courses.columns import list_grade_headings
from peerrank.courses.course_file import Mistake, PolicyError, errors_under_key
from peerrank.courses.folder import PolicyFolder
from peerrank.courses.options import CourseOptions
from peerrank.courses.policy import OPTION_KEYS
from peerrank.errors import InputError, OptionError, PeerrankError
from peerrank.io.roster import read_roster
from peerrank.io.table import read_table
from peerrank.notices import condense
from peerrank.progress import report_progress
from peerrank.report.files import bytes_of
from peerrank.web.job_input import Job
from peerrank.web.term.api import grade_unpacked, read_parts
from peerrank.web.term.appeals import number_appeals
from peerrank.web.term.edits import TermForm, apply_form, form_of
from peerrank.web.term.upload import TermFiles, unpacked

Downloads: TypeAlias = dict[str, bytes | dict[str, bytes]]
"""Each download by its name: a file, or the files of a zip."""

_PAGES_FOLDER = "students/"


class _Request(BaseModel):
    """The part `options` of the app's request."""

    action: Literal["open", "save", "grade"] = "grade"
    form: TermForm | None = None
    """What the user has made of the term. Without it, the term is taken as it was sent."""


def answer_form(job: Job) -> tuple[dict[str, Any], Downloads]:
    """Apply the form to the term, and do what the app asks. Return what the app shows, and the files to download."""
    term = read_parts(job.uploads.get("file"))
    try:
        request = _Request.model_validate_json(job.json_text)
    except ValidationError:
        raise OptionError("The part 'options' is not what the app sends.", code="bad_request") from None
    if request.form is not None:
        term = apply_form(term, request.form, job.uploads)
    if request.action == "save":
        return {}, {"term.zip": term.contents}

    form = form_of(term)
    outcome: dict[str, Any] = {"form": form.model_dump(), "headings": []}
    with unpacked(term):
        try:
            outcome["headings"] = [_list_headings(term, assignment.keys) for assignment in form.assignments]
            outcome |= _describe_roster(term, form.keys)
            if request.action == "grade":
                summary, downloads = _grade(term, form)
                return outcome | summary, downloads
        except PeerrankError as error:
            outcome |= _describe_failure(error, term, form)
    return outcome, {}


def _locate(term: TermFiles, name: Any) -> Path | None:
    """Return the path of one of the term's files, or None. Grading says what is wrong with any other name."""
    with suppress(TypeError, ValueError):
        return PolicyFolder(Path(), term.paths).locate(name)
    return None


def _list_headings(term: TermFiles, keys: dict[str, Any]) -> list[str]:
    """Return the headings of an assignment's reviews, for the form to offer. Not every export is a table."""
    names = keys.get("reviews") or keys.get("contributions")
    path = _locate(term, names[0] if isinstance(names, list) else names)
    with suppress(InputError):
        return read_table(path).names() if path else []
    return []


def _describe_roster(term: TermFiles, keys: dict[str, Any]) -> dict[str, Any]:
    """Return the roster's headings, for the form to offer. Stop if the file is no table."""
    path = _locate(term, keys.get("roster"))
    if path is None:
        return {}
    with errors_under_key("roster"):
        headings = read_table(path).names()
    grade_headings = headings
    # Only the reviews may show which column has the ids, so it is for grading to refuse a roster.
    with suppress(InputError):
        grade_headings = list_grade_headings(read_roster(path))
    return {"rosterHeadings": headings, "gradeHeadings": grade_headings}


def _grade(term: TermFiles, form: TermForm) -> tuple[dict[str, Any], Downloads]:
    result = grade_unpacked(term, CourseOptions())
    report_progress("Writing the results")
    saved = {name: bytes_of(content) for name, content in result._files().items()}
    pages = {name: page for name, page in saved.items() if name.startswith(_PAGES_FOLDER)}
    summary = {
        "students": list(zip(result._term.roster.students, result._term.names, strict=True)),
        "warnings": [number_appeals(text, term, form.keys.get("overrides")) for text in condense(result.warnings)],
        "command": shlex.join(["peerrank", "course", term.policy, "--out", "results"]),
    }
    files = {name: body for name, body in saved.items() if name not in pages}
    return summary, {"results.zip": saved, "students.zip": pages, **files}


def _describe_failure(error: PeerrankError, term: TermFiles, form: TermForm) -> dict[str, Any]:
    """Return an error, and its mistakes with their places. A suggestion keeps only what belongs in `options`."""
    for suggestion in error.suggestions:
        suggestion["options"] = {key: value for key, value in suggestion["options"].items() if key in OPTION_KEYS}
        suggestion["options"].pop("identities", None)  # The form has this path already, as the policy spells it.
    mistakes = error.mistakes if isinstance(error, PolicyError) else [Mistake(None, "", str(error))]
    described = []
    for mistake in mistakes:
        cause = number_appeals(mistake.cause, term, form.keys.get("overrides"))
        described.append(mistake._replace(cause=cause)._asdict())
    return error.to_dict() | {"mistakes": described}
