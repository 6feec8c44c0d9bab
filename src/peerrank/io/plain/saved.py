"""Matching a saved reading to the tables of a new export. Nothing is guessed."""

from collections.abc import Sequence
from dataclasses import replace

from peerrank.data.reading import NOT_USED, SHEET_NAME, Reading, SplitPair, Stack, Use
from peerrank.errors import InputError
from peerrank.io.apply.mapped import MappedTable
from peerrank.io.apply.reshape import reshape
from peerrank.io.plain.given import GivenRoles
from peerrank.io.plain.tables import tables_of, with_header_rows
from peerrank.io.reading_file import changed_columns
from peerrank.io.roles import why_inapplicable
from peerrank.io.source import Source, file_names
from peerrank.io.table.model import RawTable
from peerrank.wording import listed, quoted


def map_tables(sources: Sequence[Source], readings: Sequence[Reading]) -> list[MappedTable]:
    """Give each table the saved reading that has its columns, or stop and say which columns have changed."""
    files = file_names(source.path for source in sources)
    return [
        _match_reading(source, table, readings, files[source.path])
        for source in sources
        for table in _sheets_to_read(source, readings)
    ]


def _sheets_to_read(source: Source, readings: Sequence[Reading]) -> list[RawTable]:
    """Return the sheet that the readings name or, if each sheet is a rater or a task, all that they do not exclude."""
    tables = tables_of(source)
    if len(tables) == 1:
        return tables
    if any(SHEET_NAME in reading.origins.values() for reading in readings):
        excluded = {sheet for reading in readings for sheet in reading.other_sheets}
        return [table for table in tables if len(table) and table.sheet not in excluded]
    names = [reading.sheet for reading in readings]
    chosen = [table for table in source.tables if table.sheet in names]
    if not chosen:
        sheets = listed(table.sheet for table in tables)
        cause = f"the reading is of the sheet {quoted(names[0])}, and the sheets are {sheets}."
        raise source.error(f"{cause} Choose one with --sheet.", code="columns_changed")
    return chosen[:1]


def _match_reading(source: Source, table: RawTable, readings: Sequence[Reading], file: str) -> MappedTable:
    """Return the table with the first reading that has its columns. New columns that `--ignore` names are allowed."""
    failures = []
    for reading in readings:
        try:
            reshaped = reshape(with_header_rows(source, table, reading.header_rows), reading.steps)
            known = [use.column for use in reading.columns]
            ignored = [name for name in reshaped.names() if name in table.options.ignore and name not in known]
            if cause := changed_columns([*known, *ignored], reshaped.names()):
                raise table.error(cause, code="columns_changed")
        except InputError as failure:
            failures.append(failure)
        else:
            columns = (*reading.columns, *(Use(name, NOT_USED) for name in ignored))
            fitted = replace(reading, columns=columns, sheet=table.sheet)
            return MappedTable(reshaped, _with_given_roles(fitted, reshaped), file)
    # The shortest list of changes is that of the closest reading.
    raise min(failures, key=lambda failure: len(str(failure)))


def _with_given_roles(reading: Reading, table: RawTable) -> Reading:
    """Let the columns that the options name take over from those that the reading names."""
    layout = table.options.layout
    given = _look_up_options(reading, table)
    origins = {role: origin for role, origin in reading.origins.items() if role not in given.columns}
    changed = replace(reading, columns=_changed_uses(reading, given, table.names()), origins=origins | given.origins)

    # Stacking changes a table's layout, and `--layout long` also stands for a row for each pair.
    layout_fits = layout in (None, reading.layout) or (layout == "long" and reading.layout == "pairs")
    if not layout_fits and not _stacked_columns(reading):
        cause = f"--layout {layout} does not fit the reading, whose layout is {reading.layout}."
        raise table.error(cause, code="bad_reading")
    if cause := why_inapplicable(changed):
        raise table.error(f"the options do not fit the reading, as {cause}.", code="bad_reading")
    return changed


def _stacked_columns(reading: Reading) -> set[str]:
    """Return the names of the columns that the reading's steps stack, and which the reshaped table therefore lacks."""
    names: set[str] = set()
    for step in reading.steps:
        if isinstance(step, Stack):
            names.update(*step.columns.values())
    return names


def _look_up_options(reading: Reading, table: RawTable) -> GivenRoles:
    """Look up the options in the reshaped table, apart from those that the reading's steps have carried out."""
    options = table.options
    names = table.names()
    stacked = _stacked_columns(reading)
    splits_pairs = any(isinstance(step, SplitPair) for step in reading.steps)
    remaining = {
        "sides": None if splits_pairs else options.sides,
        "value": [name for name in options.value if name not in stacked],
        "question": options.question or next(iter(reading.columns_for("question")), None),
        "ignore": [name for name in options.ignore if name in names],
    }
    given = GivenRoles(table.with_options(options.changed(remaining)))
    if "left" in given.columns and reading.layout == "winner-loser":
        given.columns["winner"] = given.columns.pop("left")
        given.columns["loser"] = given.columns.pop("right")
    return given


def _changed_uses(reading: Reading, given: GivenRoles, names: Sequence[str]) -> tuple[Use, ...]:
    """Return the reading's columns with the given roles. A column whose role was given to another goes unused."""
    given_role_of = {names[position]: role for role, positions in given.columns.items() for position in positions}
    # `--item b+a` has to put `b` first. So each place that a role has in the list is filled with the next of its
    # columns in the option's order, and not with the column that stood there.
    in_given_order = {role: iter(positions) for role, positions in given.columns.items()}
    ignored = {names[position] for position in given.ignored}
    facets = {names[position] for position in given.facets}
    uses = []
    for use in reading.columns:
        if use.column in given_role_of:
            role = given_role_of[use.column]
            uses.append(Use(names[next(in_given_order[role])], role))
        elif use.column in facets:
            uses.append(Use(use.column, "context"))
        elif use.column in ignored or use.role in given.columns or use.role in given.origins:
            uses.append(Use(use.column, NOT_USED, "an option says so"))
        else:
            uses.append(use)
    return tuple(uses)
