"""Declaring each option once, as a field of a frozen dataclass.

A task's function, its command's flags, the reference and the stub `__init__.pyi` all follow from that class:

    @dataclass(frozen=True, kw_only=True, eq=False)
    class DrawOptions(Options):
        size: int = option(10, "how many items to draw", "N", least=1)

    @takes(DrawOptions)
    def draw(data, options): ...

Users then call `draw(data, size=3)` or write `--size 3`, and the function receives a checked `DrawOptions`.

A field's annotation is its type, and `option` gives the rest. The command line reads a `bool` as a switch, a
`Literal` as choices, a sequence as words between commas, and anything that may be a path as a path.
"""

import csv
import inspect
import io
import textwrap
import traceback
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import MISSING, dataclass, field, fields
from functools import cache, wraps
from os import PathLike
from types import NoneType, UnionType
from typing import (
    Any,
    Literal,
    NamedTuple,
    Protocol,
    TypeAlias,
    TypeVar,
    Union,
    get_args,
    get_origin,
    runtime_checkable,
)

from peerrank.errors import OptionError, PeerrankError
from peerrank.progress import Progress, reporting_to
from peerrank.wording import listed, quoted


@runtime_checkable
class Frame(Protocol):
    """A data frame, recognised by its attribute so that declaring an option does not import pandas."""

    @property
    def columns(self) -> Any: ...


@runtime_checkable
class Keyed(Protocol):
    """A dict or a Series."""

    def items(self) -> Any: ...


class OpenFile(Protocol):
    """An open file, a stream or a web framework's upload."""

    def read(self, size: int, /) -> str | bytes: ...


@runtime_checkable
class RatedResult(Protocol):
    """A result that has a table of raters."""

    @property
    def raters(self) -> Any: ...


Location: TypeAlias = str | PathLike[str]
Table: TypeAlias = Location | Frame
Lookup: TypeAlias = Table | Keyed
"""Values by id: known answers, or weights."""
Reliabilities: TypeAlias = Lookup | RatedResult
"""What `reliability_from` takes."""
ColumnRef: TypeAlias = str | int
"""A column, given by its name, a unique part of its name, or its number from 1."""

# What messages and docstrings call each type.
_NOUNS = {
    bool: "True or False",
    int: "a whole number",
    float: "a number",
    str: "text",
    NoneType: "None",
    PathLike: "a path",
    Frame: "a DataFrame",
    Mapping: "a dict",
    Keyed: "a dict",
    RatedResult: "a result",
    Callable: "a function",
}
_SEQUENCES = (tuple, Sequence)


class Option(NamedTuple):
    """The description of one option. `option` records the first fields, and `declared` fills in the last three."""

    help: str
    metavar: str | None = None
    """What stands for its value in `--help`, such as COLUMN."""
    group: str | None = None
    """The heading under which it stands in `--help`."""
    choices: Collection[str] | None = None
    """The allowed words, if they come from a registry and so cannot be listed in a `Literal`."""
    least: int | None = None
    """The smallest value allowed."""
    repeats: bool = False
    """Whether the flag may be given several times. A single value then stands for a list of one."""
    convert: Callable[[Any], Any] | None = None
    """Normalises a value before its type is checked. It must leave a value that is already normal as it is."""
    accepts: Any = None
    """For the stub: a further type that `convert` takes as the value or, in a sequence, as a member. It also narrows an
    annotation `Any`. A type that is slow to import is given by its dotted name."""
    off: str | None = None
    """The help of a further flag, `--no-NAME`, that sets the option to False."""
    cli: Mapping[str, Any] | None = {}
    """Keywords for argparse that override those derived from the type, and `aliases`. None means it has no flag."""
    name: str = ""
    hint: Any = None
    """The field's type annotation."""
    default: Any = None

    @property
    def flag(self) -> str:
        """The flag, such as `--exact-ids`. An option that is on by default has a flag that turns it off."""
        prefix = "--no-" if self.default is True else "--"
        return prefix + self.name.replace("_", "-")

    @property
    def meaning(self) -> str:
        """The help, as a sentence about the Python keyword and not the flag."""
        text = f"False: {self.help}" if self.default is True else self.help[0].upper() + self.help[1:]
        return f"{text}. False: {self.off}." if self.off else f"{text}."

    @property
    def types(self) -> tuple[Any, ...]:
        """The alternatives of the annotation, without parameters: `tuple[str, ...] | None` gives tuple and NoneType."""
        return tuple(get_origin(alternative) or alternative for alternative in alternatives(self.hint))

    @property
    def member(self) -> Any:
        """The type of the members if the option takes a sequence, and otherwise None."""
        for alternative in alternatives(self.hint):
            if get_origin(alternative) in _SEQUENCES:
                return get_args(alternative)[0]
        return None

    @property
    def member_types(self) -> tuple[Any, ...]:
        """The alternatives of `member`, as in `types`: `Sequence[str | int]` gives str and int."""
        return self._replace(hint=self.member).types

    @property
    def allowed(self) -> list[str]:
        """The words to choose from. The list is empty if the option is not a choice."""
        if self.choices:
            return list(self.choices)
        words = []
        for alternative in alternatives(self.hint):
            if get_origin(alternative) is Literal:
                words += [word for word in get_args(alternative) if isinstance(word, str)]
        return words

    def normalise(self, value: Any) -> Any:
        """Return the value in its normal form, or raise an OptionError that names the option."""
        if value is None:
            return None if NoneType in self.types else self.default
        value = self._as_builtin(value)
        if self.convert:
            value = self.convert(value)
        if self.allowed:
            self._check_choice(value)
        if not _type_checker(self.hint)(value):
            # A flag such as `--no-intervals` means the opposite of its keyword, so naming it would mislead.
            label = self.name if self.cli is None or self.default is True else f"{self.name} ({self.flag})"
            raise OptionError(f"{label} must be {self.describe_type()}, not {quoted(value)}.", code="wrong_type")
        if self.least is not None and value < self.least:
            raise OptionError(f"{self.flag} must be a whole number of at least {self.least}, not {value}.")
        return value

    def describe_type(self) -> str:
        """Say in words what the option takes, such as "a path or a DataFrame"."""
        if self.allowed and not self.member:
            return f"one of {listed(self.allowed, 30)}"
        return _describe_hint(self.hint)

    def _check_choice(self, value: Any) -> None:
        words = value if isinstance(value, list | tuple) and self.member else [value]
        for word in words:
            if isinstance(word, str) and word not in self.allowed:
                raise OptionError(f"{self.flag} {quoted(word)} is not one of {listed(self.allowed, 30)}.")

    def _as_builtin(self, value: Any) -> Any:
        """Turn NumPy's numbers into Python's, and gather the values of an option that takes several.

        Such an option gets a list or a tuple from any iterable, from one value if it `repeats`, and from text such as
        "a,b" unless it also takes plain text. Any other value is returned as it is, for the type check to judge.
        """
        value = _python_scalar(value)
        if self.types == (bool,) and isinstance(value, int) and value in (0, 1):
            return bool(value)
        if self.member is None or (isinstance(value, Mapping | Frame) and not self.repeats):
            return value
        if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | Frame):
            members = list(map(_python_scalar, value))
        elif self.repeats:
            members = [value]
        elif isinstance(value, str) and str not in self.types:
            members = value.split(",")
        else:
            return value
        return tuple(members) if tuple in self.types or isinstance(value, tuple) else members


def option(default: Any, help: str, metavar: str | None = None, *, positional: bool = False, **details: Any) -> Any:
    """Declare a field of an `Options` class. `details` are fields of `Option`.

    With the default `MISSING`, the user must give the option.
    """
    return field(default=default, kw_only=not positional, metadata={"option": Option(help, metavar, **details)})


@dataclass(frozen=True, kw_only=True, eq=False)
class Options:
    """The base of every class of options. It checks and normalises each field when an instance is made.

    A subclass adds rules that span several fields in its `__post_init__`.
    """

    def __post_init__(self) -> None:
        for declaration in declared(type(self)):
            value = getattr(self, declaration.name)
            if value is None and declaration.default is MISSING:
                raise OptionError(f"{declaration.flag} is required.")
            if value is not declaration.default:
                object.__setattr__(self, declaration.name, declaration.normalise(value))

    def given(self, among: "type[Options] | None" = None) -> dict[str, Any]:
        """Return the options that differ from their defaults. With `among`, return only those of that base class."""
        changed = {}
        for declaration in declared(among or type(self)):
            value = getattr(self, declaration.name)
            if value is declaration.default:
                continue
            # A frame or a Series compares cell by cell, so it must not reach the `!=`.
            if isinstance(value, Frame) or declaration.default is None or value != declaration.default:
                changed[declaration.name] = value
        return changed


@dataclass(frozen=True, kw_only=True, eq=False)
class ProgressOption(Options):
    """A base class for the options of a task that reports its progress."""

    progress: Progress | None = option(None, "called with (stage, done, total) during long work", cli=None)


@dataclass(frozen=True, kw_only=True, eq=False)
class SeedOption(Options):
    """A base class for the options of a task that draws at random."""

    seed: int = option(0, "the seed of random draws", least=0)


@dataclass(frozen=True, kw_only=True, eq=False)
class IntervalOption(Options):
    """A base class for the options of a task that gives intervals."""

    interval: float = option(0.95, "the level of intervals", "LEVEL")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.interval < 1:
            raise OptionError(f"--interval must lie between 0 and 1, such as 0.95, not {self.interval}.")


def declared(options: type[Options]) -> tuple[Option, ...]:
    """Return the options of a class: first those that it declares itself, then those of its bases."""
    depth_of_name: dict[str, int] = {}
    for depth, base in enumerate(options.__mro__):
        for name in inspect.get_annotations(base):
            depth_of_name.setdefault(name, depth)
    ordered = sorted(fields(options), key=lambda entry: depth_of_name[entry.name])
    return tuple(
        entry.metadata["option"]._replace(name=entry.name, hint=entry.type, default=entry.default) for entry in ordered
    )


def flags(options: type[Options], keywords: Mapping[str, Any]) -> list[str]:
    """Return the words of a command line that gives these keywords, ready for `shlex.join`."""
    declarations = {declaration.name: declaration for declaration in declared(options)}
    words = []
    for name, value in keywords.items():
        declaration = declarations[name]
        flag = declaration.flag
        if isinstance(value, bool):
            if value is not declaration.default:
                words.append(f"--no-{flag.removeprefix('--')}" if declaration.off else flag)
            continue
        for text in _flag_arguments(declaration, value):
            # Without the `=`, argparse would take a value such as -3,3 for a flag.
            words += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    return words


def _flag_arguments(declaration: Option, value: Any) -> list[str]:
    """Spell a value as a user would type it, with one text for each time that the flag is given."""
    if isinstance(value, Mapping):
        return [f"{key}={member}" for key, member in value.items()]
    if not isinstance(value, list | tuple):
        return [str(value)]
    texts = [str(member) for member in value]
    if declaration.repeats:
        return texts
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(texts)
    return [line.getvalue()]


Returned = TypeVar("Returned")


def takes(options: type[Options]) -> Callable[[Callable[..., Returned]], Callable[..., Returned]]:
    """Turn a function whose last parameter is an `Options` into one that takes each option as a keyword.

    Write `{options}` at the end of the Parameters section of its docstring, and an entry for each option replaces it.
    """
    declarations = declared(options)
    option_names = [declaration.name for declaration in declarations]

    def decorate(function: Any) -> Any:
        inner_signature = inspect.signature(function)
        leading = list(inner_signature.parameters.values())[:-1]
        option_parameters = inspect.signature(options).parameters
        signature = inner_signature.replace(parameters=[*leading, *(option_parameters[name] for name in option_names)])

        @wraps(function)
        def public(*args: Any, **keywords: Any) -> Any:
            unknown = [name for name in keywords if name not in signature.parameters]
            if unknown:
                raise OptionError(f"There is no option {listed(unknown)}. The options are {listed(option_names, 99)}.")
            arguments = signature.bind(*args, **keywords).arguments
            leading_values = [arguments.pop(parameter.name) for parameter in leading]
            with reporting_to(arguments.get("progress")), _explaining_numba_cache():
                return function(*leading_values, options(**arguments))

        entries = "\n".join(map(_docstring_entry, declarations))
        public.__doc__ = (inspect.getdoc(function) or "").replace("{options}", entries)
        public.__signature__ = signature  # type: ignore[attr-defined]
        public.options = options  # type: ignore[attr-defined]
        return public

    return decorate


@contextmanager
def _explaining_numba_cache() -> Iterator[None]:
    """Replace any error from inside Numba's cache by one that says how to get a fresh cache."""
    try:
        yield
    except Exception as error:  # Unpickling a damaged file can raise nearly anything.
        frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
        if not any(frame.f_globals.get("__name__") == "numba.core.caching" for frame in frames):
            raise
        raise PeerrankError(
            f"The cache of compiled code is damaged or cannot be written ({error}). "
            "Set NUMBA_CACHE_DIR to an empty folder on a disk that has room.",
            code="compiled_cache",
        ) from error


def _docstring_entry(declaration: Option) -> str:
    """Write an option's entry for the Parameters section of a docstring."""
    heading = f"{declaration.name} : {declaration.describe_type()}"
    if declaration.default is not False and declaration.default not in (None, (), MISSING):
        heading += f", default {declaration.default!r}"
    return heading + "\n" + textwrap.indent(textwrap.fill(declaration.meaning, 100), "    ")


def alternatives(hint: Any) -> tuple[Any, ...]:
    """Return the types of a union, or the one type of any other annotation."""
    return get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)


def _describe_hint(hint: Any) -> str:
    """Put a type annotation into words, leaving out None."""
    nouns: list[str] = []
    for alternative in alternatives(hint):
        origin = get_origin(alternative) or alternative
        if origin is Literal:
            nouns += map(repr, get_args(alternative))
        elif origin in _SEQUENCES:
            nouns.append(f"a list (each {_describe_hint(get_args(alternative)[0])})")
        elif origin is not NoneType:
            nouns.append(_NOUNS.get(origin, "anything"))
    if "a path" in nouns:  # The `str` beside a PathLike is a path too.
        nouns = [noun for noun in nouns if noun != "text"]
    return " or ".join(nouns)


def _python_scalar(value: Any) -> Any:
    """Turn a NumPy scalar into Python's, and leave anything else as it is."""
    return value.item() if getattr(value, "shape", None) == () else value


@cache
def _type_checker(hint: Any) -> Callable[[Any], bool]:
    """Make a function that tells whether a value has this type as it stands, with no conversion."""
    from pydantic import ConfigDict, TypeAdapter, ValidationError

    adapter = TypeAdapter(hint, config=ConfigDict(arbitrary_types_allowed=True, strict=True))

    def fits(value: Any) -> bool:
        try:
            adapter.validate_python(value)
        except ValidationError:
            return False
        return True

    return fits
