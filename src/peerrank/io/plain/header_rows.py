"""Telling from the cells that a table's header has two rows, or none."""

import numpy as np

from peerrank.data import vocabulary as words
from peerrank.data.ids import clean_id
from peerrank.io.plain import contents
from peerrank.io.table.grid import two_levels
from peerrank.io.table.model import RawTable

_MOST_COLUMNS = 16


def has_two_header_rows(table: RawTable) -> bool:
    """Whether names that repeat in one row are told apart by the row above it."""
    first = [clean_id(cells[0]) for cells in table.data]
    for upper, lower in [*((row, table.columns) for row in table.above[-1:]), (table.columns, first)]:
        names = [name for name in lower if name]
        is_worded = bool(names) and table.parse_numbers(names).unread.all()
        levels = [pair for pair in two_levels(upper, lower) if pair[1]]
        has_gaps = len(set(upper) - {""}) < len(names)
        if is_worded and has_gaps and len(set(names)) + 1 < len(names) == len(set(levels)):
            return True
    return False


def lacks_header(table: RawTable) -> bool:
    """Whether the supposed names are mostly values, like those below them."""
    names = table.columns
    if not table.header_line or not len(table) or any(words.is_known(name) for name in names):
        return False
    numbers = table.parse_numbers(names).values
    counting = numbers[~np.isnan(numbers)]
    if len(counting) > 1 and counting[0] <= 1 and (np.diff(counting) == 1).all():
        return False
    alike = 0
    for column, (name, number) in enumerate(zip(names[:_MOST_COLUMNS], numbers, strict=False)):
        grid = contents.number_grid(table, [column]) if contents.filled(table, column) else None
        if grid is not None and not np.isnan(grid).all():
            if name and np.isnan(number) and table.parse_numbers([name]).unread[0]:
                return False
            margin = np.nanmax(grid) - np.nanmin(grid) + 1
            alike += not name or bool(np.nanmin(grid) - margin <= number <= np.nanmax(grid) + margin)
        else:
            alike += name in table.distinct(column).values
    return 2 * alike >= min(len(names), _MOST_COLUMNS) and alike > 0
