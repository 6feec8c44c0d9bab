"""What calamine does not tell about an OpenDocument spreadsheet: the size of its sheets, and its merged cells."""

import re
from collections.abc import Iterator

from peerrank.io.table.workbook.budget import Budget
from peerrank.io.table.workbook.sheet import MergedRange

CONTENT_PART = "content.xml"
"""The member of the zip archive that holds all the sheets."""
_ROW_OR_CELL_TAG = re.compile(rb"<table:(?:covered-)?table-(row|cell)\b(?!-)([^<>]*)>")
_TAG = re.compile(rb"<[^<>]*>")
_STRING_VALUE = re.compile(rb"""(?:string|date|time)-value\s*=\s*("[^"]*"|'[^']*')""")
# A run of spaces is stored as its length, as in <text:s text:c="3"/>.
_RUN_OF_SPACES = re.compile(rb"""text:c\s*=\s*["']\+?([0-9]{1,18})""")
_VALUE_BYTES = 8
"""What any value counts for, besides its text. It is the size of a number."""


def split_sheets(content: bytes) -> list[bytes]:
    """Cut the content into the XML of each sheet."""
    return content.split(b"</table:table>")


def count_cells(content: bytes, budget: Budget) -> None:
    """Count each sheet up to its last value, and all that it repeats. The blank runs that fill a sheet do not count."""
    for sheet in split_sheets(content):
        n_rows = 0
        n_columns = 0
        repeated_bytes = 0
        for row, column, n_cells, tag in _filled_cells(sheet):
            n_rows = row + 1
            n_columns = max(n_columns, column + 1)
            if n_cells > 1:
                repeated_bytes += (n_cells - 1) * _cell_bytes(tag)
        budget.add_sheet(n_rows, n_columns)
        budget.add_repeats(repeated_bytes + _count_spaces(sheet))


def _cell_bytes(tag: re.Match[bytes]) -> int:
    """Return the size of the value in the cell that this tag opens."""
    sheet = tag.string
    next_tag = _ROW_OR_CELL_TAG.search(sheet, tag.end())
    content = sheet[tag.end() : next_tag.start() if next_tag else None]
    stated_text = b"".join(_STRING_VALUE.findall(tag[2]))
    return _VALUE_BYTES + len(stated_text) + len(_TAG.sub(b"", content)) + _count_spaces(content)


def _count_spaces(xml: bytes) -> int:
    return sum(map(int, _RUN_OF_SPACES.findall(xml)))


def merged_ranges(sheet: bytes) -> Iterator[MergedRange]:
    """Yield the range of each cell that holds a value and spans several rows."""
    if b"rows-spanned" not in sheet:
        return
    for row, column, _, tag in _filled_cells(sheet):
        height = _read_count(tag[2], b"rows-spanned")
        if height > 1:
            width = _read_count(tag[2], b"columns-spanned")
            yield (row, column), (row + height - 1, column + width - 1)


def _filled_cells(sheet: bytes) -> Iterator[tuple[int, int, int, re.Match[bytes]]]:
    """Yield each stored cell that holds a value: its row and column from 0, how many cells it stands for, and its tag.

    A run of equal rows or cells is stored once, and is given the place at which it ends.
    """
    row = -1
    column = -1
    row_repeats = 1
    for tag in _ROW_OR_CELL_TAG.finditer(sheet):
        kind, attributes = tag.groups()
        repeats = _read_count(attributes, b"repeated")
        if kind == b"row":
            row += repeats
            column = -1
            row_repeats = repeats
        else:
            column += repeats
            if b"value" in attributes:
                yield row, column, row_repeats * repeats, tag


def _read_count(attributes: bytes, suffix: bytes) -> int:
    """Read the count in the attribute whose name ends with `suffix`. OpenDocument leaves out a count of 1."""
    if suffix not in attributes:
        return 1
    count = re.search(rb"""-%b\s*=\s*["']\+?([0-9]{1,18})""" % suffix, attributes)
    return int(count[1]) if count else 1
