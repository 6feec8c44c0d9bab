"""What calamine does not tell about an .xlsx file: its size, its faulty and stray cells, and its percentages.

A `part` is one member of the zip archive. A cell in it looks like `<c r="B7" t="n"><v>4</v></c>`, where B7 is its
reference.
"""

import io
import re
import warnings
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import chain

import numpy as np

from peerrank.data.numbers import Percentage
from peerrank.io.table.workbook.budget import Budget
from peerrank.io.table.workbook.sheet import Sheet
from peerrank.stats.arrays import Ints

# This matches a cell of the type "e", for error, or one that has a formula but no value.
_CELL_WITHOUT_VALUE = re.compile(rb'<c r="(\w+)"(?:[^<>]* t="e"|[^<>]*(?<!"str")><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>)')
# This captures the column's letters and the row's number from the opening tag of any cell that is not empty.
_FILLED_CELL_TAG = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{1,9})([0-9]{1,18})["'][^<>]*(?<!/)>""")
# This matches a whole cell that is not empty, and captures its reference.
_WHOLE_CELL = re.compile(rb'<c r="(\w+)"[^<>]*(?<!/)>(?:[^<]|<(?!/?c[ >]))*+</c>')
# This matches the start of a cell of the type "s", and captures the number of its shared string if that follows.
_SHARED_STRING_CELL = re.compile(rb"""["']s["'][^<>]*+(?<!/)>(?:\s*<(?:\w+:)?v>([0-9]{1,9})</)?""")
_SHARED_STRING_START = re.compile(rb"<(?:[\w.-]+:)?si[\s/>]")
# Excel's built-in number formats 9 and 10 are 0% and 0.00%.
_PERCENTAGE_STYLE = re.compile(rb'<xf [^<>]*numFmtId="(?:9|10)"|formatCode="[^"]*%')

_STRAY_DISTANCE = 1000
"""A cell is stray if it lies more than this many rows or columns beyond the table."""
_MOST_STRAY_CELLS = 5
"""More distant cells than this are taken as part of the table."""


def find_cells_without_value(part: bytes) -> list[str]:
    """Return the references of the cells that hold an error, or a formula that was never calculated."""
    return [reference.decode() for reference in _CELL_WITHOUT_VALUE.findall(part)]


def count_shared_strings(parts: Mapping[str, bytes], budget: Budget) -> None:
    """Count each shared string once for every cell that shows it, since calamine gives each cell a copy."""
    strings = b"".join(part for name, part in parts.items() if name.lower().endswith("sharedstrings.xml"))
    starts = [tag.start() for tag in _SHARED_STRING_START.finditer(strings)]
    if not starts:
        return
    lengths = np.diff(starts, append=len(strings)).tolist()
    longest = max(lengths)
    for part in parts.values():
        uses = Counter(_SHARED_STRING_CELL.findall(part) if b"sheetData" in part else [])
        n_bytes = 0
        for number, n_cells in uses.items():
            # A cell that is written in an unusual way may show any string.
            is_known = number and int(number) < len(lengths)
            n_bytes += n_cells * (lengths[int(number)] if is_known else longest)
        budget.add_repeats(n_bytes)


def count_cells(part: bytes, budget: Budget) -> list[bytes]:
    """Count the cells of a worksheet, and return the references of any stray cells.

    Stray cells are a few that lie far from the table. They do not count towards its size, so the caller must remove
    them.
    """
    filled = _FILLED_CELL_TAG.findall(part) if b"sheetData" in part else []
    if not filled:
        return []
    column_numbers = {letters: _column_number(letters) for letters in {letters for letters, _ in filled}}
    # Shape (n_cells, 2): the row and the column of each filled cell.
    positions = np.array([(int(row), column_numbers[letters]) for letters, row in filled])
    table_end = [_last_before_gap(axis) for axis in positions.T]
    is_beyond = (positions > table_end).any(axis=1)
    strays = [b"".join(filled[cell]) for cell in np.flatnonzero(is_beyond)]

    if 0 < len(strays) <= _MOST_STRAY_CELLS and _can_remove(part, strays):
        positions = positions[~is_beyond]
    else:
        strays = []
    n_rows, n_columns = positions.max(axis=0, initial=0)
    budget.add_sheet(int(n_rows), int(n_columns))
    return strays


def remove_cells(part: bytes, references: Collection[bytes]) -> bytes:
    """Return the XML of a worksheet without these cells."""
    return _WHOLE_CELL.sub(lambda cell: b"" if cell[1] in references else cell[0], part)


def _can_remove(part: bytes, references: Collection[bytes]) -> bool:
    """Tell whether all these cells are written in the usual form, which is the only one that `remove_cells` finds."""
    return {cell[1] for cell in _WHOLE_CELL.finditer(part)}.issuperset(references)


def _last_before_gap(numbers: Ints) -> int:
    """Return the last row or column that is in use before the first long gap, or the last of all if there is none."""
    used = np.unique(numbers)
    gap_after = np.diff(used, append=2**62)  # The last one is followed by an endless gap.
    return int(used[np.argmax(gap_after > _STRAY_DISTANCE)])


def _column_number(letters: bytes) -> int:
    """Turn a column's letters into its number: A is 1, and AA is 27."""
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters.upper())))


def has_percentage_style(styles_part: bytes) -> bool:
    """Tell whether any cell may be shown as a percentage. If none is, the slow `mark_percentages` is not needed."""
    return _PERCENTAGE_STYLE.search(styles_part) is not None


def mark_percentages(data: bytes, sheets: Sequence[Sheet]) -> None:
    """Replace each number in `sheets` that the workbook shows as a percentage by a `Percentage`."""
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):  # openpyxl warns of features that it would lose in saving.
        book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        for sheet in sheets:
            if not sheet.rows:
                continue
            rows = book[sheet.name].iter_rows(max_row=len(sheet.rows), max_col=len(sheet.rows[1]))
            for cell in chain.from_iterable(rows):
                if type(cell.value) in (int, float) and _is_percentage_format(cell.number_format):
                    sheet.rows[cell.row][cell.column - 1] = Percentage(cell.value)


def _is_percentage_format(number_format: str) -> bool:
    # A % in quotes or after a backslash is only text, and does not multiply the number by 100.
    return "%" in re.sub(r'"[^"]*"|\\.', "", number_format)
