"""Finding the table in a grid of cells: below any title, without blank rows, repeated headers and totals."""

from collections.abc import Sequence
from statistics import median_low
from typing import Any

import numpy as np

from peerrank.data.ids import clean_id
from peerrank.data.names import header_key
from peerrank.data.numbers import parse_numbers
from peerrank.io.faults import check_table_size
from peerrank.io.table.model import Table, unguarded
from peerrank.io.table.vocabulary import EXTREMES, is_known, sums_up
from peerrank.stats.arrays import Ids, Ints

HEAD_ROWS = 60
"""The header is sought among this many rows that are not blank."""

Row = Sequence[Any]


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def header_position(rows: Sequence[Row]) -> int:
    """Which of the first rows, none of them blank, is the header: the first to span the table or use known names."""
    filled = [[place for place, cell in enumerate(row) if not is_blank(cell)] for row in rows]
    several = [places for places in filled if len(places) > 1]
    fullest = 0
    for position, places in enumerate(filled):
        if len(places) > fullest and sum(map(is_known, rows[position])) > 1:
            return position
        fullest = max(fullest, len(places))
    if len(several) * 4 < len(rows) and len(filled[0]) == 1 and len(several) < 2:
        return 0
    last, count = median_low(places[-1] for places in several), median_low(map(len, several))
    for position, places in enumerate(filled):
        # The corner of a table is often left empty.
        if places[-1] >= last and len(places) >= max(count - 1, 1 if places[0] else 2):
            return position
    return 0


def header_names(row: Row) -> tuple[str, ...]:
    names = ("" if cell is None else " ".join(clean_id(cell).split()) for cell in unguarded(list(row)))
    # What pandas calls a column that had no name.
    return tuple("" if name.startswith("Unnamed: ") else name for name in names)


def columns_of(rows: Sequence[Row], width: int) -> list[Ids]:
    """Rows of any length as `width` columns."""
    check_table_size(len(rows), width)
    grid = np.full((len(rows), width), "", dtype=object)
    if rows and set(map(len, rows)) == {width}:
        grid[:] = rows
    else:
        for place, row in enumerate(rows):
            grid[place, : len(row)] = row[:width]
    return list(grid.T)


def tidy_table(header: Row, data: Sequence[Any], lines: Ints, **details: Any) -> Table:
    """The Table of these columns, which stand below `header`. `details` are its other fields."""
    names = header_names(header)
    blank = _rows_equal(data, [""] * len(data))
    again = _rows_equal(data, header) if sum(map(bool, names)) > 1 else blank[:0]
    keep = np.ones(len(lines), dtype=bool)
    keep[blank] = keep[again] = False
    totals = _totals(data, np.flatnonzero(keep))
    keep[totals] = False
    if not keep.all():
        data, lines = [column[keep] for column in data], lines[keep]
    width = len(names)
    while width and not names[width - 1] and (data[width - 1] == "").all():
        width -= 1
    dropped = {reason: len(rows) for reason, rows in (("repeated header", again), ("totals row", totals)) if len(rows)}
    return Table(columns=names[:width], data=data[:width], lines=lines, dropped=dropped, **details)


def _rows_equal(data: Sequence[Any], row: Row) -> Ints:
    rows = np.flatnonzero(data[0] == row[0])
    for column, cell in zip(data[1:], row[1:], strict=True):
        if len(rows):
            rows = rows[column[rows] == cell]
    return rows


def _totals(data: Sequence[Any], rows: Ints) -> list[int]:
    """The last rows that start with a word such as Total, found nowhere above, and go on with numbers alone."""
    found: list[int] = []
    sure = 0
    for row in rows[:0:-1][:10].tolist():
        cells = [(column, column[row]) for column in data if not is_blank(column[row])]
        if not cells:
            continue
        (column, word), rest = cells[0], [cell for _, cell in cells[1:]]
        total = sums_up(str(word))
        if (
            not (total or header_key(str(word)) in EXTREMES)
            or parse_numbers(rest).unread.any()
            or (column[:row] == word).any()
        ):
            if rest:
                break
        else:
            found.append(row)
            sure = len(found) if total else sure
    return found[:sure]
