"""A course's policy: the keys of the course file, and the rules that their values must meet.

The keys are public, so none may be renamed. `course_file` reads the file, and words what these checks find.
"""

import difflib
from collections.abc import Iterable
from datetime import date, datetime, time
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, model_validator

from peerrank.courses.folder import PolicyFolder
from peerrank.errors import InputError
from peerrank.grading.options import GradeOptions
from peerrank.io.options import ReadOptions
from peerrank.options import declared
from peerrank.wording import quoted

_FITTING_OPTIONS = ("method", "use", "criteria", "curve", "reliability")
_SET_BY_OTHER_KEYS = ("scale", "context", "reading")
_READING_OPTIONS = tuple(option.name for option in declared(ReadOptions) if option.name not in _SET_BY_OTHER_KEYS)
OPTION_KEYS = _FITTING_OPTIONS + _READING_OPTIONS
"""The options of `grade` that an assignment's `options` may hold."""
_FILE_OPTIONS = {
    option.name
    for option in declared(GradeOptions)
    if option.name in OPTION_KEYS and PathLike in (*option.types, *option.member_types)
}
"""Those among them that name a file."""
_DEPENDENT_KEYS = {
    "reviews": ("rubric", "gold", "comments", "plan", "not_submitted", "deadline", "review_share"),
    "plan": ("earlier_plans",),
    "contributions": ("contribution_share", "cap", "self_ratings"),
    "deadline": ("late_credit", "extensions"),
}
"""For each of these keys, the keys that have no effect without it."""


def _parse_file(value: Any, info: ValidationInfo) -> Path:
    """Return the path of an existing file. The validation's context is the course file's `PolicyFolder`."""
    if not isinstance(value, str) or not value.strip():
        raise ValueError("it should be the name of a file, in quotes")
    assert isinstance(info.context, PolicyFolder)
    return info.context.locate(value)


def _parse_files(value: Any, info: ValidationInfo) -> list[Path]:
    """Return the paths of one file, or of a list of files."""
    names = value if isinstance(value, list) and value else [value]
    return [_parse_file(name, info) for name in names]


def _parse_option_files(options: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
    """Return an assignment's `options`, with the path of the file for each option that names one."""
    return options | {key: _parse_file(options[key], info) for key in options.keys() & _FILE_OPTIONS}


def _parse_names(value: Any) -> list[str]:
    """Return one name, or a list of names, as a list. An id that is a whole number needs no quotes."""
    names = value if isinstance(value, list) else [value]
    if not all(type(name) in (str, int) for name in names):
        raise ValueError('it should be a list of ids or names, such as ["s07", "s12"]')
    return [str(name) for name in names]


def _parse_deadline(value: Any) -> datetime:
    """Return a time as it is, and a day as its last moment."""
    if isinstance(value, dict):
        raise ValueError('put a name that has a dot in quotes, as in { "ana.ruiz" = 2030-03-03 }')
    if not isinstance(value, date):
        raise ValueError("it should be a day or a time without quotes, such as 2030-03-01 or 2030-03-01T17:00:00")
    return value if isinstance(value, datetime) else datetime.combine(value, time.max)


File = Annotated[Path, BeforeValidator(_parse_file)]
Files = Annotated[list[Path], BeforeValidator(_parse_files)]
Names = Annotated[list[str], BeforeValidator(_parse_names)]
Deadline = Annotated[datetime, BeforeValidator(_parse_deadline)]
Share = Annotated[float, Field(ge=0, le=1)]


class _StrictKeys(BaseModel):
    """A block of the course file, in which an unknown key or a value of the wrong type is a mistake."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False, str_strip_whitespace=True)


class Assignment(_StrictKeys):
    """One [[assignment]] block. Its keys are explained in template.toml."""

    name: str = Field(min_length=1)
    weight: float = Field(1.0, ge=0)
    missing: Literal["zero", "excused"] | None = None
    column: str | None = None
    out_of: float | None = Field(None, gt=0)
    frozen: File | None = None
    groups: File | None = None
    scale: list[float] | None = None
    options: Annotated[dict[str, Any], AfterValidator(_parse_option_files)] = {}
    reading: File | None = None

    reviews: Files | None = None
    rubric: File | None = None
    gold: File | None = None
    comments: str | None = None
    plan: File | None = None
    earlier_plans: Files | None = None
    not_submitted: Names = []
    deadline: Deadline | None = None
    extensions: dict[str, Deadline] = {}
    late_credit: Share = 0.5
    review_share: Share = 0.0

    marks: File | None = None
    contributions: Files | None = None
    contribution_share: Share = 0.5
    cap: float | None = Field(None, ge=1)
    self_ratings: bool = False

    @model_validator(mode="after")
    def _check_keys(self) -> "Assignment":
        self._check_combination()
        self._check_scale()
        self._check_options()
        return self

    def _check_combination(self) -> None:
        if self.reviews is None and self.marks is None:
            raise ValueError("it needs the key 'reviews' (by peers) or the key 'marks' (by staff)")
        if self.reviews is not None and self.marks is not None:
            raise ValueError(
                "the key 'reviews' cannot go with the key 'marks'. Give staff grades for some of the work as the key "
                "'gold'"
            )
        for needed, dependent_keys in _DEPENDENT_KEYS.items():
            given = self.model_fields_set.intersection(dependent_keys)
            if given and getattr(self, needed) is None:
                raise ValueError(f"the key {min(given)!r} has no effect without the key {needed!r}")
        if self.gold is not None and "curve" in self.options:
            raise ValueError("the key 'gold' cannot go with a curve, since each of them sets the scale")
        if self.reading is not None and self.reviews is None and self.contributions is None:
            raise ValueError("the key 'reading' has no effect without the key 'reviews' or the key 'contributions'")

    def _check_scale(self) -> None:
        if self.scale is None:
            return
        if len(self.scale) != 2 or self.scale[1] <= max(self.scale[0], 0):
            raise ValueError("the key 'scale' takes the lowest and highest score, such as [0, 10]")
        if self.rubric is not None:
            raise ValueError("the key 'scale' cannot go with the key 'rubric', which gives each criterion's maximum")

    def _check_options(self) -> None:
        unknown = self.options.keys() - set(OPTION_KEYS)
        if unknown:
            key = min(unknown)
            raise ValueError(f"'options' has no key {quoted(key)}.{suggest_spelling(key, OPTION_KEYS)}")
        try:
            GradeOptions(**self.options)
        except InputError as error:
            raise ValueError(f"in the key 'options', {error}") from None


class Policy(_StrictKeys):
    """The whole course file. Its keys are explained in template.toml."""

    roster: File
    overrides: File | None = None
    student: str | None = None
    group: str | None = None
    outsiders: Names = []
    assignment: list[Assignment] = Field(min_length=1)

    @model_validator(mode="after")
    def _check_assignments(self) -> "Policy":
        for key in ("name", "column"):
            given = [getattr(assignment, key) for assignment in self.assignment]
            values = [value.casefold() for value in given if value]
            repeated = [value for value in values if values.count(value) > 1]
            if repeated:
                raise ValueError(f"two assignments have {quoted(repeated[0])} as their key {key!r}")
        if not any(assignment.weight for assignment in self.assignment):
            raise ValueError("every assignment's key 'weight' is 0, so there can be no total")
        return self

    def files(self) -> list[Path]:
        """Return every path that the course file names."""
        values = list(dict(self).values())
        for assignment in self.assignment:
            values += [*dict(assignment).values(), *assignment.options.values()]
        paths = []
        for value in values:
            entries = value if isinstance(value, list) else [value]
            paths += [entry for entry in entries if isinstance(entry, Path)]
        return paths


def closest_spelling(name: str, known: Iterable[str]) -> str | None:
    """Return the known name that `name` is most likely a misspelling of, or None if none is close."""
    matches = difflib.get_close_matches(name, list(known), 1)
    return matches[0] if matches else None


def suggest_spelling(name: str, known: Iterable[str]) -> str:
    """Return " Did you mean ...?", to follow an error's sentence, or nothing if no known name is close."""
    closest = closest_spelling(name, known)
    return f" Did you mean {quoted(closest)}?" if closest else ""
