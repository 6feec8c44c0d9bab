"""A term as the app's form holds it, and the term that a filled form stands for.

The form has every key of the policy, whether the app shows it or not, and sends them all back. Times are ISO text.
In place of a path, it may have `{"upload": PART}` for a new file, which then comes as that part of the request.
"""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date, datetime, time
from itertools import chain, count
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import BaseModel, NonNegativeInt

from peerrank.courses.course_file import parse_course_file
from peerrank.errors import InputError, OptionError
from peerrank.web.term.appeals import read_appeals, write_appeals
from peerrank.web.term.policy_text import Block, rewrite_policy
from peerrank.web.term.upload import TermFiles

_TIME_KEYS = ("deadline", "extensions")
_APPEALS_FILE = "overrides.csv"


class AssignmentForm(BaseModel):
    origin: NonNegativeInt | None = None
    """Its position in the policy that was sent, or None if it is new."""
    keys: dict[str, Any]


class TermForm(BaseModel):
    keys: dict[str, Any]
    """The keys above the assignments."""
    assignments: list[AssignmentForm]
    appeals: list[dict[str, str]]


def form_of(term: TermFiles) -> TermForm:
    """Return the form that shows a term as it is."""
    _, keys = parse_course_file(term.policy, term.contents[term.policy])
    blocks = keys.pop("assignment", [])
    if not (isinstance(blocks, list) and all(isinstance(block, dict) for block in blocks)):
        raise InputError(
            f"{term.policy}: each assignment needs a block of its own, headed [[assignment]] in double brackets.",
            code="bad_course_file",
        )
    return TermForm(
        keys=_as_json(keys),
        assignments=[AssignmentForm(origin=origin, keys=_as_json(block)) for origin, block in enumerate(blocks)],
        appeals=read_appeals(term, keys.get("overrides")),
    )


def apply_form(term: TermFiles, form: TermForm, uploads: Mapping[str, list[str]]) -> TermFiles:
    """Return the term with the form's changes and new files. A file that the policy no longer names is left out."""
    before = form_of(term)
    if form == before:
        return term
    if any(block.origin not in (None, *range(len(before.assignments))) for block in form.assignments):
        raise OptionError("The form has an assignment that the policy lacks.", code="bad_request")
    form = form.model_copy(deep=True)
    appeals_changed = form.appeals != before.appeals
    if appeals_changed:
        form.keys.pop("overrides", None)

    folder = _NewFolder(term, _named_paths(before), _named_paths(form))
    top_keys = _with_uploads(form.keys, uploads, folder)
    if appeals_changed and form.appeals:
        name = PurePosixPath(before.keys.get("overrides", _APPEALS_FILE)).with_suffix(".csv").as_posix()
        top_keys["overrides"] = folder.add(name, write_appeals(form.appeals))
    blocks = []
    for assignment in form.assignments:
        keys = _with_uploads(assignment.keys, uploads, folder)
        times = {key: _parse_times(keys[key]) for key in _TIME_KEYS if key in keys}
        blocks.append(Block(assignment.origin, keys | times))

    text, _ = parse_course_file(term.policy, term.contents[term.policy])
    return TermFiles(term.policy, folder.contents | {term.policy: rewrite_policy(text, top_keys, blocks).encode()})


class _NewFolder:
    """The files of the term that is being made. Those that only the earlier policy named are left out."""

    def __init__(self, term: TermFiles, named_before: set[PurePosixPath], named_now: set[PurePosixPath]) -> None:
        self._named = named_now | {PurePosixPath(term.policy)}
        self.contents = {}
        for name, content in term.contents.items():
            path = PurePosixPath(name)
            if path not in named_before or self._named.intersection([path, *path.parents]):
                self.contents[name] = content

    def add(self, name: str, content: bytes) -> str:
        """Add a file, and return its path.

        If another file has its name, it goes into a numbered folder. It keeps the name, which may be a reviewer's.
        """
        # A path that is named but missing is taken too, or the file would also become that other key's.
        used = self._named.union(map(PurePosixPath, self.contents))
        # The zip may be unpacked where the case of a name makes no difference.
        taken = {str(part).casefold() for path in used for part in (path, *path.parents)}
        paths = chain([name], (f"files-{number}/{name}" for number in count(2)))
        path = next(path for path in paths if self.contents.get(path) == content or path.casefold() not in taken)
        self.contents[path] = content
        return path


def _as_json(value: Any) -> Any:
    """Return a TOML value with text in place of what JSON lacks."""
    if isinstance(value, dict):
        return {key: _as_json(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_as_json, value))
    if isinstance(value, date | time):
        return value.isoformat()
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _parse_times(value: Any) -> Any:
    """Return ISO text as a day or a time. Anything else stays, for the policy's own checks to word."""
    if isinstance(value, dict):
        return {key: _parse_times(inner) for key, inner in value.items()}
    with suppress(TypeError, ValueError):
        return datetime.fromisoformat(value) if "T" in value else date.fromisoformat(value)
    return value


def _named_paths(form: TermForm) -> set[PurePosixPath]:
    """Return every text in the form's keys that may be a path. A name is left out, as it may be a file's by chance."""
    blocks = [form.keys, *(assignment.keys for assignment in form.assignments)]
    return {PurePosixPath(text) for block in blocks for text in _texts_in(block | {"name": None})}


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(inner)


def _with_uploads(value: Any, uploads: Mapping[str, list[str]], folder: _NewFolder) -> Any:
    """Return a value of the form with a path in place of each new file, and add those files to the `folder`."""
    if isinstance(value, list):
        return [_with_uploads(inner, uploads, folder) for inner in value]
    if not isinstance(value, dict):
        return value
    if "upload" not in value:
        return {key: _with_uploads(inner, uploads, folder) for key, inner in value.items() if inner is not None}
    if str(value["upload"]) not in uploads:
        raise OptionError("The form names a file that the request lacks.", code="bad_request")
    stored = Path(uploads[str(value["upload"])][0])
    return folder.add(stored.name, stored.read_bytes())
