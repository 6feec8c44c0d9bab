"""Exports that are tables: recognising one by the columns that it always has, and reading its rows as Records."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from peerrank.data.names import folded
from peerrank.errors import InputError
from peerrank.io.collect import Collector
from peerrank.io.platforms.common.records import Record
from peerrank.io.source import Source
from peerrank.io.table import RawTable
from peerrank.wording import listed, quoted


class HeaderPattern(NamedTuple):
    """A column that is known by the start of its header."""

    pattern: str
    """A regular expression, which matches in any case."""
    example: str
    """What an error shows in its place."""

    def matches(self, header: str) -> bool:
        return re.match(self.pattern, header, re.IGNORECASE) is not None


RequiredColumn = str | HeaderPattern
"""A column's name, which matches whatever its case, spacing and punctuation, or a pattern."""


def find_table(source: Source, required: Sequence[RequiredColumn]) -> RawTable | None:
    """Return the first sheet that has these columns. Return None if there is none, or the file is JSON or broken."""
    try:
        tables = source.tables if source.json is None else []
    except InputError:
        return None
    for table in tables:
        if all(_has_column(table, column) for column in required):
            return table
    return None


def has_columns(source: Source, required: Sequence[RequiredColumn]) -> bool:
    """Tell whether some sheet of the file has all these columns."""
    return find_table(source, required) is not None


def require_table(source: Source, required: Sequence[RequiredColumn], collector: Collector) -> RawTable:
    """Return the first sheet that has these columns, or stop. Count the rows that were dropped in loading it."""
    table = find_table(source, required)
    if table is None:
        needed = listed(column if isinstance(column, str) else column.example for column in required)
        actual = f"The columns are {listed(source.tables[0].columns, 20)}." if source.tables else "It holds no table."
        raise source.error(f"this format needs columns such as {needed}. {actual}")
    collector.dropped.update(table.dropped)
    return table


def read_rows(
    source: Source,
    required: Sequence[RequiredColumn],
    known: Iterable[str],
    collector: Collector,
    *,
    verbatim_prefix: str | None = None,
) -> list[Record]:
    """Return the table's rows as records of clean text. Columns that have no name are left out.

    `known` names the platform's own columns. The records spell them as given here, however the file does. In the other
    columns, the words of `--missing` become blanks. Those whose name starts with `verbatim_prefix` keep their text as
    it is written, since the offsets of spans may point into it.
    """
    table = require_table(source, required, collector)
    # Only the first column of each name is the platform's. A later one is a field that the form's author named.
    platform_names = {table.find(name): name for name in [*known, *required] if isinstance(name, str)}
    missing_words = {folded(word) for word in source.options.missing or ()}
    columns: dict[str, list[str]] = {}
    times_seen: Counter[str] = Counter()
    for position, header in enumerate(table.columns):
        if not header:
            continue
        cells = table.texts(position)
        if position not in platform_names:
            if verbatim_prefix is not None and header.startswith(verbatim_prefix):
                as_written = zip(table.cells(position), cells, strict=True)
                cells = [raw if isinstance(raw, str) and text else text for raw, text in as_written]
            if missing_words:
                cells = ["" if folded(cell) in missing_words else cell for cell in cells]
        name = platform_names.get(position, header)
        times_seen[name] += 1
        if times_seen[name] > 1:
            name = f"{name} ({times_seen[name]})"
        columns[name] = cells

    sheet = f"sheet {quoted(table.sheet)}, " if table.sheet else ""
    rows = []
    for line, *cells in zip(table.lines, *columns.values(), strict=True):
        # A blank row can get this far, because it gains a number when pandas saves the file with its index.
        if any(cells):
            rows.append(Record(source, f"{sheet}{table.unit} {line}", dict(zip(columns, cells, strict=True))))
    return rows


def _has_column(table: RawTable, column: RequiredColumn) -> bool:
    if isinstance(column, str):
        return table.has(column)
    return any(column.matches(header) for header in table.columns)
