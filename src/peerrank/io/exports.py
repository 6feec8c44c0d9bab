"""Reading a platform's export, whose format says what its fields mean.

The platform's reader does the work. This module accounts for the columns that the reader passed over, compares them
with a saved reading, and makes the one check of `io.checks` that applies to every format.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from types import ModuleType

from peerrank.data.judgements import Judgements
from peerrank.data.reading import NOT_USED, InputReading, Use
from peerrank.errors import InputError
from peerrank.io.advice import suggestion
from peerrank.io.checks import Checks, find_objection
from peerrank.io.notices import tables as notices
from peerrank.io.options import ReadOptions
from peerrank.io.reading_file import changed_columns
from peerrank.io.source import Source
from peerrank.wording import quoted

_ID_ROLES = ("task", "rater", "item", "author")
_OPTIONS_FOR_PLAIN_TABLES = ("question", "ignore", "levels", "outcomes")


def read_export(
    reader: ModuleType,
    name: str,
    label: str,
    sources: Sequence[Source],
    options: ReadOptions,
    saved: InputReading | None,
) -> Judgements:
    """Read sources of the format `name`, account for all their columns, and check the judgements.

    `reader` is the format's module, and `label` is what errors call the input.
    """
    try:
        judgements: Judgements = reader.read(sources, options)
    except InputError as error:
        # A renamed column may stop the reader before it has given any account of the columns.
        cause = "" if saved is None else _changed_header(reader, sources[0], saved)
        if cause:
            raise InputError(f"{label}: {cause} Reading stopped here: {error}", code="columns_changed") from None
        raise
    judgements = replace(judgements, columns=_account_for_every_column(judgements, name, sources[0]))

    if saved is not None:
        fields = [use.column for use in judgements.columns]
        if cause := _changed_fields(reader, _saved_fields(saved), fields):
            raise InputError(f"{label}: {cause}", code="columns_changed")
        _refuse_edited_roles(label, judgements, saved, options)
    elif objection := find_objection(judgements, options, Checks()):
        raise objection.as_error(label)

    ignored = [option for option in _OPTIONS_FOR_PLAIN_TABLES if getattr(options, option)]
    if ignored:
        notice = notices.option_is_for_plain_tables(option=ignored[0], format_name=name)
        judgements = replace(judgements, warnings=(*judgements.warnings, notice))
    return judgements


def _refuse_edited_roles(label: str, judgements: Judgements, saved: InputReading, options: ReadOptions) -> None:
    """Stop if the reading gives a field the role of an id that the format does not give it.

    Only options change how an export is read, so such an edit would otherwise have no effect.
    """
    actual_roles = {use.column: use.role for use in judgements.columns}
    for column, role, _ in saved.tables[0].columns:
        if role in _ID_ROLES and getattr(options, role) is None and actual_roles.get(column, role) != role:
            raise InputError(
                f"{label}: the reading gives {quoted(column)} the role {quoted(role)}, which {saved.format} does not. "
                f"To choose that field, write {role} = {json.dumps(column)} under [options].",
                code="bad_reading",
                suggestions=[suggestion(f"{quoted(column)} is the {role}", **{role: column})],
            )


def _saved_fields(saved: InputReading) -> list[str]:
    return [use.column for use in saved.tables[0].columns]


def _changed_fields(reader: ModuleType, saved: Sequence[str], found: Sequence[str]) -> str:
    """Say which fields are missing and which are new, apart from the platform's optional ones. Return "" if none."""
    patterns = getattr(reader, "OPTIONAL_FIELDS", "").split()
    changed = set(saved).symmetric_difference(found)
    required = {field for field in changed if not any(fnmatchcase(field, pattern) for pattern in patterns)}
    return changed_columns(
        [field for field in saved if field in required], [field for field in found if field in required]
    )


def _changed_header(reader: ModuleType, source: Source, saved: InputReading) -> str:
    """Say how the header has changed, if it has a column that the saved reading lacks. Return "" otherwise."""
    fields = _saved_fields(saved)
    with suppress(InputError):
        headers = [table.names() for table in source.tables]
        # Of several sheets, the one that was read is the most like the reading.
        header = max(headers, key=lambda names: len(set(names).intersection(fields)), default=[])
        # Comparing the saved fields with themselves and the header finds what is new, and nothing that is missing.
        only_new_fields = _changed_fields(reader, fields, [*fields, *header])
        if fields and only_new_fields:
            # The reading of JSON also lists nested fields. They are in no header, and so would seem to be missing.
            return _changed_fields(reader, fields, header) if source.json is None else only_new_fields
    return ""


def _account_for_every_column(judgements: Judgements, name: str, first: Source) -> tuple[Use, ...]:
    """Add the columns of the first file that its reader did not account for, such as those that have no name.

    A reader that accounts for no column at all reads a format that has none.
    """
    if not judgements.columns or first.unsupported_format or not first.tables:
        return judgements.columns
    sheet = judgements.reading.get("sheet", "")
    table = next((table for table in first.tables if table.sheet == sheet), first.tables[0])
    uses = {column: _use_of(column, judgements, name) for column in table.names()}
    uses |= {use.column: use for use in judgements.columns}
    return tuple(uses.values())


def _use_of(column: str, judgements: Judgements, name: str) -> Use:
    """Return the role that the judgements show a column to have had, in an export of the format `name`."""
    for role in _ID_ROLES:
        if judgements.reading.get(role) == column:
            return Use(column, role)
    if any(column.endswith(question.name) for question in judgements.questions):
        return Use(column, "value")
    return Use(column, NOT_USED, f"no judgement in an export of {name}")
