"""The function behind `/v1/course`. Unlike `peerrank.course`, it lets a policy name only the files sent with it."""

from pathlib import Path
from typing import Any

from peerrank.courses.api import grade_term
from peerrank.courses.course_file import read_policy
from peerrank.courses.options import CourseOptions
from peerrank.courses.result import CourseResult
from peerrank.errors import OptionError
from peerrank.web.term.upload import TermFiles, read_upload, unpacked


def course(data: Any, **options: Any) -> CourseResult:
    """Grade the term in a request's `data`, which is the path of one stored upload or a list of several."""
    term = read_parts(data)
    with unpacked(term):
        return grade_unpacked(term, CourseOptions(**options))


def read_parts(data: Any) -> TermFiles:
    """Return the term in a request's uploads. Stop if the request has records in their place."""
    parts = data if isinstance(data, list) else [data]
    if not all(isinstance(part, str) for part in parts):
        raise OptionError("course takes no records. Send the policy and its files in a form.", code="bad_request")
    return read_upload(parts)


def grade_unpacked(term: TermFiles, options: CourseOptions) -> CourseResult:
    """Grade a term that is unpacked in the working folder."""
    file = Path(term.policy)
    return grade_term(read_policy(file, term.paths), file, options)
