"""`reading.toml`: a reading as a file that a person can edit. This is a stored format, described in docs/reading.md."""

import hashlib
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from peerrank.data.judgements import Judgements
from peerrank.data.reading import NOT_USED, InputReading, Reading, Use
from peerrank.errors import InputError, OptionError
from peerrank.io.options import FORMATS, ReadOptions
from peerrank.io.roles import KINDS, why_inapplicable
from peerrank.io.source import Source
from peerrank.options import Location, declared
from peerrank.wording import listed, quoted

if TYPE_CHECKING:
    from peerrank.io.reading_schema import TableSchema

VERSION = 1
NOT_SAVED = ("reading", "format", "identities", "context")
"""Options that `[options]` never holds."""
_EXPRESSED_BY_TABLES = (
    "sheet",
    "header",
    "layout",
    "levels",
    "sides",
    "ignore",
    "task",
    "rater",
    "item",
    "author",
    "question",
    "weight",
    "value",
)
"""Options whose effect a `[[table]]` already records, so that `[options]` need not hold them."""

Options = TypeVar("Options", bound=ReadOptions)

_FINGERPRINT = "# While this fingerprint fits the text above, a later run may replace the file: "


def reading_to_save(judgements: Judgements, options: ReadOptions, ranks: Sequence[str]) -> InputReading:
    """Put together all that it takes to read a later export as these judgements were read."""
    given = {name: value for name, value in options.given(ReadOptions).items() if name not in NOT_SAVED}
    reading = judgements._reading
    if reading is None:  # A platform's export has only the list of its fields.
        tables = (Reading(columns=judgements.columns),)
        return InputReading(format=judgements.format, tables=tables, options=given, ranks=tuple(ranks))
    about_values = {name: value for name, value in given.items() if name not in _EXPRESSED_BY_TABLES}
    return replace(reading, options=about_values | dict(reading.options), ranks=tuple(ranks))


def with_saved_options(options: Options, saved: InputReading | None = None) -> Options:
    """Add the options of the file that `--reading` names, if any. Those that the user gives now win."""
    if options.reading is None:
        return options
    saved = saved or load_reading(options.reading)
    given = options.given(ReadOptions)
    added = {"format": saved.format, **saved.options}
    return replace(options, **{name: value for name, value in added.items() if name not in given})


def reading_text(saved: InputReading) -> str:
    """Return a reading as TOML. Its last line is a fingerprint, by which `was_edited` notices changes."""
    import tomlkit

    document = tomlkit.document()
    document.add(tomlkit.comment("How peerrank read the input. Edit this if need be, and apply it with --reading."))
    document.update({"version": VERSION, "format": saved.format})
    document.update(_without_empty({"ranks": list(saved.ranks), "options": dict(saved.options)}))
    tables = tomlkit.aot()
    for reading in saved.tables:
        table = tomlkit.table()
        if saved.format == "table":
            table.update(_table_keys(reading))
        columns = tomlkit.table()
        for column, role, reason in reading.columns:
            written = tomlkit.item(reading.kinds.get(column, role) if role == "value" else role)
            columns.add(column, written.comment(" ".join(reason.split())) if reason else written)
        tables.append(table.add("columns", columns))
    document.add("table", tables)
    text = tomlkit.dumps(document)
    return f"{text}\n{_FINGERPRINT}{_fingerprint(text)}\n"


def was_edited(path: Path) -> bool:
    """Tell whether a file is there that a person has changed, or that peerrank did not write."""
    if not path.is_file():
        return False
    text, _, fingerprint = path.read_text(encoding="utf-8", errors="replace").rpartition(_FINGERPRINT)
    return fingerprint.strip() != _fingerprint(text)


def load_reading(given: Location | Mapping[str, Any]) -> InputReading:
    """Read and check a file that `reading_text` wrote and a person may have edited, or the keys of such a file."""
    from pydantic import ValidationError

    from peerrank.io.reading_schema import FileSchema, describe_first_fault

    if isinstance(given, Mapping):
        name = "reading"
        keys = given
    else:
        source = Source(Path(given), ReadOptions())
        if source.is_folder:
            raise _bad_reading(source.name, "this is a folder. Give the file reading.toml that is in it")
        name = source.name
        keys = parse_reading(source.text, name)
    if isinstance(keys.get("version"), int) and keys["version"] != VERSION:
        raise _bad_reading(name, f"it is of version {keys['version']}, and this release reads version {VERSION}")
    try:
        checked = FileSchema.model_validate(keys)
    except ValidationError as invalid:
        raise _bad_reading(name, describe_first_fault(invalid)) from None
    if checked.format not in FORMATS:
        raise _bad_reading(name, f"the format {quoted(checked.format)} is not one of {listed(FORMATS, 30)}")
    _check_options(name, checked.options)
    tables = tuple(map(_reading_of_table, checked.table))
    if checked.format == "table":
        for reading in tables:
            if cause := why_inapplicable(reading):
                raise _bad_reading(name, cause)
    return InputReading(format=checked.format, tables=tables, options=checked.options, ranks=tuple(checked.ranks))


def parse_reading(text: str, name: str) -> dict[str, Any]:
    """Parse the TOML of a reading without checking its keys. `name` is the file's, for the error."""
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise _bad_reading(name, f"it cannot be read as TOML: {error}") from None


def changed_columns(saved: Sequence[str], found: Sequence[str]) -> str:
    """Say which of the saved columns are missing and which of those found are new. Return "" if none are."""
    saved_names = set(saved)
    found_names = set(found)
    missing = [name for name in saved if name not in found_names]
    new = [name for name in found if name not in saved_names]
    if not missing and not new:
        return ""
    sentences = ["the columns have changed since the reading was saved."]
    if missing:
        sentences.append(f"Missing: {listed(missing, 30)}.")
    if new:
        sentences.append(f"New: {listed(new, 30)}.")
    sentences.append("Edit the reading, or leave out --reading.")
    return " ".join(sentences)


def _table_keys(reading: Reading) -> dict[str, Any]:
    """Return the keys of a `[[table]]`, apart from its columns."""
    keys = {
        "layout": reading.layout,
        "sheet": reading.sheet,
        "other_sheets": list(reading.other_sheets),
        "header": reading.header_rows,
        **reading.origins,
        "asides": list(reading.asides),
        "reshape": [_without_empty(asdict(step)) for step in reading.steps],
        "outcomes": dict(reading.outcomes),
    }
    return _without_empty(keys)


def _without_empty(keys: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out the keys that say nothing. A 0, as in `header = 0`, says something."""
    return {name: value for name, value in keys.items() if value or value == 0}


def _reading_of_table(table: "TableSchema") -> Reading:
    """Convert a checked `[[table]]`. The file writes a column's kind, such as "scores", in place of "value"."""
    kinds = {column: role for column, role in table.columns.items() if role in KINDS}
    uses = []
    for column, role in table.columns.items():
        reason = "the reading says so" if role == NOT_USED else ""
        uses.append(Use(column, "value" if column in kinds else role, reason))
    origins = {role: getattr(table, role) for role in ("task", "rater", "item", "author") if getattr(table, role)}
    return Reading(
        columns=tuple(uses),
        layout=table.layout,
        steps=tuple(table.reshape),
        origins=origins,
        kinds=kinds,  # type: ignore[arg-type]
        outcomes=table.outcomes,
        asides=tuple(table.asides),
        sheet=table.sheet,
        other_sheets=tuple(table.other_sheets),
        header_rows=table.header,
    )


def _check_options(file: str, options: Mapping[str, Any]) -> None:
    """Check the keys under `[options]`. None may name a file, since a reading may be uploaded to a server."""
    known = [option.name for option in declared(ReadOptions) if option.name not in NOT_SAVED]
    if unknown := [name for name in options if name not in known]:
        raise _bad_reading(file, f"[options] has no key {quoted(unknown[0])}. The keys are {listed(known, 30)}")
    try:
        ReadOptions(**options)
    except OptionError as error:
        raise _bad_reading(file, f"in [options], {str(error).removesuffix('.')}") from None


def _fingerprint(text: str) -> str:
    return hashlib.sha256(text.strip().encode()).hexdigest()[:8]


def _bad_reading(name: str, cause: str) -> InputError:
    return InputError(f"{name}: {cause}.", code="bad_reading")
