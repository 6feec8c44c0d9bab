"""Reading the course file, and wording each mistake in it, or in a file that it names, by its key."""

import io
import json
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from pydantic import ValidationError

from peerrank.courses.folder import PolicyFolder
from peerrank.courses.policy import OPTION_KEYS, Assignment, Policy, suggest_spelling
from peerrank.errors import InputError
from peerrank.io.parsing import Fault, decode
from peerrank.wording import listed, quoted

MAX_BYTES = 2**20
_MAX_MISTAKES_SHOWN = 10
_HOW_FLAGS_ARE_WRITTEN = {
    "roster": '--student NAME is written student = "NAME", at the top',
    "reviews": '--rater NAME is written options = { rater = "NAME" }, and --scale 0,10 is scale = [0, 10]',
    "contributions": '--rater NAME is written options = { rater = "NAME" }',
}
"""The readers' errors advise flags of the command line. This says, by key, how the course file spells those."""


class Mistake(NamedTuple):
    """What is wrong, apart from where it is, so that a form can show it at the right field."""

    assignment: str | int | None
    """The assignment's name or its position from 0, or None for a key above the assignments."""
    key: str
    """This is empty if the mistake is in no one key."""
    cause: str


class PolicyError(InputError):
    """An error in a key of the course file, or in a file that a key names."""

    def __init__(self, *message: object, mistakes: Sequence[Mistake] = (), **details: Any) -> None:
        super().__init__(*message, **details)
        self.mistakes = list(mistakes)


def read_policy(path: Path, uploaded: frozenset[PurePosixPath] | None = None) -> Policy:
    """Read and check a course file. Its paths are relative to its folder, and must be among any `uploaded` files."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. With --init, one is written to start from.", code="file_not_found")
    _, keys = parse_course_file(path.name, _read_start(path))
    try:
        return Policy.model_validate(keys, context=PolicyFolder(path.parent, uploaded))
    except ValidationError as invalid:
        # A misspelt key also leaves one missing. It is the cause, so it goes first.
        errors = sorted(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
        described = [_describe_mistake(path.name, keys, error) for error in errors[:_MAX_MISTAKES_SHOWN]]
        message = "\n".join(f"{where}: {mistake.cause}" for where, mistake in described)
        raise PolicyError(message, mistakes=[mistake for _, mistake in described], code="bad_course_file") from None


def _read_start(path: Path) -> bytes:
    """Return a file's bytes, as far as one past the limit."""
    try:
        with path.open("rb") as stream:
            return stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", code="bad_course_file") from None


def parse_course_file(name: str, content: bytes) -> tuple[str, dict[str, Any]]:
    """Return a course file's text and its keys, which are not yet checked. Errors call the file `name`."""
    try:
        if len(content) > MAX_BYTES:
            raise ValueError("it is over 1 MB")
        decoded, _ = decode(content, None)
        # Any kind of line end will do. With a final one, a mistake in the last line is reported by its number.
        text = io.StringIO(decoded, newline=None).read() + "\n"
        return text, tomllib.loads(text)
    except Fault:
        # The fault's own advice names a flag that `course` does not have.
        message = f"{name} cannot be read as text. Save it as plain text, in UTF-8."
        raise InputError(message, code="bad_course_file") from None
    except (ValueError, RecursionError) as error:
        if isinstance(error, tomllib.TOMLDecodeError):
            advice = _advise_on_syntax(error, text)
        else:
            advice = "Save it as plain text, in UTF-8."
        raise InputError(f"{name} cannot be read as TOML: {error}. {advice}", code="bad_course_file") from None


def _advise_on_syntax(error: tomllib.TOMLDecodeError, text: str) -> str:
    """Quote the line that could not be parsed, and name the usual causes."""
    advice = (
        "Put text in straight quotes, write numbers without units, use / in paths, and give each key once in its block."
    )
    line_number = re.search(r"at line (\d+)", str(error))
    if line_number is None:
        return advice
    line = text.split("\n")[int(line_number[1]) - 1]
    return f"It says: {line.strip()[:200]}\n{advice}"


def _describe_mistake(file_name: str, keys: Mapping[str, Any], error: Any) -> tuple[str, Mistake]:
    """Word one of pydantic's errors, and return its place in words too. `keys` is the whole parsed file."""
    location = list(error["loc"])
    where = file_name
    number = None
    allowed_keys = Policy.model_fields
    if location[:1] == ["assignment"] and len(location) > 1:
        _, number, *location = location
        block = keys["assignment"][number]
        name = block.get("name") if isinstance(block, dict) else None
        where += f", assignment {quoted(name) if name else number + 1}"
        allowed_keys = Assignment.model_fields
    key = str(location[0]) if location else ""

    if error["type"] == "extra_forbidden":
        return where, Mistake(number, key, _describe_unknown_key(key, list(allowed_keys)))
    if key == "assignment":
        cause = "each 'assignment' needs a block of its own, headed [[assignment]] in double brackets."
        return file_name, Mistake(None, key, cause)
    if error["type"] == "missing":
        return where, Mistake(number, key, f"the key {key!r} is missing.")
    if key:
        where += f", key {key!r}"
    return where, Mistake(number, key, _describe_bad_value(error))


def _describe_unknown_key(key: str, allowed_keys: list[str]) -> str:
    if key in Policy.model_fields:
        return f"the key {quoted(key)} belongs above the first [[assignment]]."
    if key in Assignment.model_fields:
        return f"the key {quoted(key)} belongs under an [[assignment]]."
    hint = suggest_spelling(key, allowed_keys) or f" The keys are {listed(allowed_keys, 30)}."
    return f"there is no key {quoted(key)}.{hint}"


def _describe_bad_value(error: Any) -> str:
    """Return the message of one of our own checks, or else reword pydantic's, which begins "Input should be"."""
    if error["type"] == "value_error":
        cause = str(error["ctx"]["error"])
        if cause.startswith("there is no file") and not isinstance(error["input"], dict):
            cause += _advise_on_backslashes(error["input"])
    else:
        value = error["input"]
        given = f"the text {quoted(value)}" if isinstance(value, str) else str(value)[:60]
        _, _, requirement = error["msg"].partition(" ")
        cause = f"it {requirement}, not {given}"
    return cause if cause.endswith((".", "?")) else f"{cause}."


def _advise_on_backslashes(paths: object) -> str:
    """Return advice to write / in paths that were typed with backslashes, or nothing if they had none."""
    # JSON has the escapes of TOML, so this brings back the backslash of a `\\r` that TOML read as a carriage return.
    as_typed = json.dumps(paths, ensure_ascii=False, default=str)
    with_slashes = re.sub(r"\\+", "/", as_typed)
    return "" if with_slashes == as_typed else f". Write / in place of each backslash, as in {with_slashes}"


@contextmanager
def errors_under_key(key: str, assignment: Assignment | None = None) -> Iterator[None]:
    """Make an InputError from this block name the key of the course file, and say how its advice is written there."""
    try:
        yield
    except InputError as error:
        where = f"Key {key!r}" if assignment is None else f"Assignment {quoted(assignment.name)}, key {key!r}"
        message = f"{where}: {error}{_translate_advice(error, key, assignment)}"
        mistake = Mistake(assignment.name if assignment else None, key, str(error))
        # Where these blocks are nested, the innermost key is the one at fault.
        mistakes = error.mistakes if isinstance(error, PolicyError) else [mistake]
        raise PolicyError(message, mistakes=mistakes, code=error.code, suggestions=error.suggestions) from None


def _translate_advice(error: InputError, key: str, assignment: Assignment | None) -> str:
    """Return further lines that say how the flags in an error's advice are written in the course file."""
    if key in ("reviews", "contributions") and error.suggestions:
        current_options = assignment.options if assignment else {}
        lines = [_format_options(current_options | suggestion["options"]) for suggestion in error.suggestions]
        return "\n  ".join(["\nIn the course file, these are written:", *lines])
    if "--" in str(error) and key in _HOW_FLAGS_ARE_WRITTEN:
        return f"\nIn the course file, {_HOW_FLAGS_ARE_WRITTEN[key]}."
    return ""


def _format_options(options: Mapping[str, Any]) -> str:
    """Write a suggestion as an assignment's `options`, without what other keys of the assignment have given."""
    pairs = [
        f"{key} = {json.dumps(value, ensure_ascii=False, default=str)}"
        for key, value in options.items()
        if key in OPTION_KEYS
    ]
    return f"options = {{ {', '.join(pairs)} }}"
