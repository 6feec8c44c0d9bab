"""The rows of an exported table as records. A format is known by its `marks`: columns that it always has."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from peerrank.data.names import folded, header_key
from peerrank.errors import InputError
from peerrank.io.collect import Collector
from peerrank.io.platforms.common.records import Record
from peerrank.io.source import Source
from peerrank.io.table import Table
from peerrank.wording import listed, quoted

Mark = str | re.Pattern[str]
"""A column's name, whatever its case, spacing and punctuation; or a pattern for the start of one."""


def starting(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


def table_with(source: Source, marks: Sequence[Mark]) -> Table | None:
    """The first sheet that has these columns. JSON and broken files have none."""
    try:
        tables = source.tables if source.json is None else []
    except InputError:
        return None
    return next((table for table in tables if all(_has(table, mark) for mark in marks)), None)


def has_columns(source: Source, marks: Sequence[Mark]) -> bool:
    return table_with(source, marks) is not None


def rows_of(
    source: Source, marks: Sequence[Mark], known: Iterable[str], collector: Collector, *, verbatim: bool = False
) -> list[Record]:
    """Rows of clean text in which the `known` columns are spelt as given, and unnamed ones are left out.

    With `verbatim`, other columns keep their text as written, since offsets may point into it.
    """
    table = table_with(source, marks)
    if table is None:
        names = listed(mark if isinstance(mark, str) else mark.pattern for mark in marks)
        found = f"The columns are {listed(source.tables[0].columns, 20)}." if source.tables else "It holds no table."
        raise source.error(f"this format needs the columns {names}. {found}")
    collector.dropped.update(table.dropped)
    spelling = {header_key(name): name for name in [*known, *marks] if isinstance(name, str)}
    missing = {folded(word) for word in source.options.missing or ()}
    columns: dict[str, list[str]] = {}
    uses: Counter[str] = Counter()
    for position, header in enumerate(table.columns):
        if not header:
            continue
        name = spelling.get(header_key(header), header)
        cells = table.texts(position)
        if header_key(header) not in spelling:
            if verbatim:
                cells = [
                    raw if isinstance(raw, str) and text else text
                    for raw, text in zip(table.cells(position), cells, strict=True)
                ]
            if missing:
                cells = ["" if folded(cell) in missing else cell for cell in cells]
        uses[name] += 1
        columns[name if uses[name] == 1 else f"{name} ({uses[name]})"] = cells
    sheet = f"sheet {quoted(table.sheet)}, " if table.sheet else ""
    return [
        Record(source, f"{sheet}{table.unit} {line}", dict(zip(columns, cells, strict=True)))
        for line, *cells in zip(table.lines, *columns.values(), strict=True)
        # A blank row gains a number when pandas saves the file with its index.
        if any(cells)
    ]


def _has(table: Table, mark: Mark) -> bool:
    return table.has(mark) if isinstance(mark, str) else any(map(mark.match, table.columns))
