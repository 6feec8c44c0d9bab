"""Finding files that hold the same table in different forms, such as a CSV file and the workbook it was saved from."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

import numpy as np

from peerrank.data.numbers import is_date
from peerrank.errors import InputError
from peerrank.io.source import Source
from peerrank.io.table import RawTable

Member = TypeVar("Member")

_DELIMITED_SUFFIXES = (".csv", ".tsv")
_DECIMALS = 9
"""Numbers are compared to this many places, since a spreadsheet writes fewer digits as text than it holds."""


def group_equal_tables(files: Sequence[Source]) -> list[list[Source]]:
    """Return each group of two or more files that have the same titles, header and cells, in the order given."""
    tables = {number: table for number, file in enumerate(files) if (table := _only_table(file)) is not None}
    outlines = [(_titles(table), table.columns, len(table)) for table in tables.values()]
    equal_files = []
    for candidates in _group_by(tables, outlines):
        # Columns are compared one at a time, so that files that differ are rarely read to their end.
        groups = [candidates]
        for column in range(len(tables[candidates[0]].columns)):
            groups = [
                equal
                for group in groups
                for equal in _group_by(group, _column_keys([tables[number] for number in group], column))
            ]
        equal_files += [[files[number] for number in group] for group in groups]
    return equal_files


def _only_table(file: Source) -> RawTable | None:
    """Return the file's table, if that is all it holds. A file that cannot be read is left for its reader to report."""
    try:
        # Other text, such as a JSON object, may hold more than the table that can be found in it.
        if file.is_text and file.path.suffix.lower() not in _DELIMITED_SUFFIXES and not isinstance(file.json, list):
            return None
        return file.tables[0] if len(file.tables) == 1 else None
    except InputError:
        return None


def _titles(table: RawTable) -> tuple[str, ...]:
    """Return the text above the header, which may name a rater."""
    return tuple(cell for row in table.above for cell in row if cell)


def _column_keys(tables: Sequence[RawTable], column: int) -> list[Hashable]:
    """Return a key for this column of each table. It is the same for `8.5` and `8,50`, or a time and its text."""
    has_times = any(is_date(value) for table in tables for value in table.distinct(column).values[:2])
    keys: list[Hashable] = []
    for table in tables:
        cells = table.distinct(column)
        numbers = table.parse_numbers(cells.values)
        values = table.times(column).round() if has_times else cells.spread(numbers.values, np.nan).round(_DECIMALS)
        # Cells that are no number or time are compared as text, without case, since a spreadsheet writes True as TRUE.
        texts = table.texts(column)
        other_cells = tuple(texts[row].casefold() for row in np.flatnonzero(np.isnan(values)))
        keys.append((np.nan_to_num(values, nan=np.inf).tobytes(), other_cells))
    return keys


def _group_by(members: Iterable[Member], keys: Iterable[Hashable]) -> list[list[Member]]:
    """Return the groups of two or more members that have the same key."""
    groups = defaultdict(list)
    for member, key in zip(members, keys, strict=True):
        groups[key].append(member)
    return [group for group in groups.values() if len(group) > 1]
