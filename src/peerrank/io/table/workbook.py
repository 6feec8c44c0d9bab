"""Workbooks: Excel and OpenDocument through calamine, and Excel 2003 XML."""

import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from peerrank.data.names import pick
from peerrank.data.numbers import Percentage
from peerrank.errors import InputError
from peerrank.io import parsing
from peerrank.io.options import ReadOptions
from peerrank.io.parsing import Fault, check_table_size
from peerrank.io.table.grid import HEAD_ROWS, columns_of, find_header, is_blank, tidy_table
from peerrank.io.table.model import RawTable
from peerrank.wording import listed

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

OLE = b"\xd0\xcf\x11\xe0"
_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_WITHOUT_VALUE = re.compile(rb'<c r="(\w+)"(?:[^<>]* t="e"|[^<>]*(?<!"str")><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>)')
_FILLED = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{1,9})([0-9]{1,18})["'][^<>]*(?<!/)>""")
_CELL = re.compile(rb'<c r="(\w+)"[^<>]*(?<!/)>(?:[^<]|<(?!/?c[ >]))*+</c>')
_PERCENT_STYLE = re.compile(rb'<xf [^<>]*numFmtId="(?:9|10)"|formatCode="[^"]*%')
_ODS_SHEET_END = b"</table:table>"
_FAR, _MOST_STRAYS = 1000, 5
"""A cell is stray beyond so many empty rows or columns, if there are no more than so many."""


class Sheet(NamedTuple):
    name: str
    hidden: bool
    rows: dict[int, list[Any]]
    """By their numbers, from 1."""


MergedRange = tuple[tuple[int, int], tuple[int, int]]
"""The top left and bottom right cells, each as a row and a column counted from 0."""


def is_workbook(data: bytes) -> bool:
    return data.startswith(OLE) or (data.startswith(parsing.ZIP) and not _PARTS.isdisjoint(parsing.zip_names(data)))


def sheets(data: bytes, warn: Callable[[str, str], None]) -> list[Sheet]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    parts = parsing.unpack(data, "") if data.startswith(parsing.ZIP) else {}
    for name, part in parts.items():
        if name.startswith("xl/worksheets/") and (cells := _WITHOUT_VALUE.findall(part)):
            cause = "hold an error or a formula that was never calculated. They count as blank."
            warn("cells_without_value", f"the cells {listed(cell.decode() for cell in cells)} {cause}")
        if strays := _checked_extent(name, part):
            parts[name] = _CELL.sub(lambda cell: b"" if cell[1] in strays else cell[0], part)
            data = _zipped(parts)
            places = listed(cell.decode() for cell in strays)
            warn("stray_cells", f"the cells {places} lie far from the table, and were not read.")
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        # calamine refuses to give the merged cells of an OpenDocument file, so those come from its XML.
        is_ods = "content.xml" in parts
        ods_sheets = parts["content.xml"].split(_ODS_SHEET_END) if is_ods else []
        found = []
        for index, about in enumerate(book.sheets_metadata):
            if about.typ == SheetTypeEnum.WorkSheet:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=not is_ods)
                merged = _ods_merged_ranges(ods_sheets[index]) if is_ods else sheet.merged_cell_ranges
                found.append(Sheet(about.name, about.visible != SheetVisibleEnum.Visible, _rows(sheet, merged)))
        if _PERCENT_STYLE.search(parts.get("xl/styles.xml", b"")):
            _mark_percentages(data, found)
        return found
    except (Fault, KeyboardInterrupt, MemoryError):
        raise
    except BaseException as error:  # A panic in calamine's Rust is no Exception.
        raise Fault(
            "the workbook is damaged or has a password. Save it again, or save it as CSV.", code="file_damaged"
        ) from error


def sheet_tables(name: str, found: Sequence[Sheet], options: ReadOptions) -> list[RawTable]:
    """The table of each sheet that is not empty, visible sheets first; or of the one that `--sheet` names."""
    if options.sheet is not None and found:
        try:
            found = [found[pick([sheet.name for sheet in found], options.sheet, "sheet", "--sheet")]]
        except InputError as error:
            raise Fault(str(error), code=error.code) from None
    tables = []
    for sheet in sorted(found, key=lambda sheet: sheet.hidden):
        filled = {number: row for number, row in sheet.rows.items() if not all(map(is_blank, row))}
        if not filled:
            continue
        rows, numbers = list(filled.values()), np.array(list(filled), dtype=np.int64)
        head, width = find_header(rows[:HEAD_ROWS], numbers, options), max(map(len, rows))
        details = {"name": name, "options": options, "sheet": sheet.name, "hidden": sheet.hidden, "unit": "row"}
        data, lines = columns_of(rows[head.end :], width), numbers[head.end :]
        ordinals = lines - (numbers[head.end - 1] if head.line else numbers[head.end] - 1)
        tables.append(tidy_table(head.widened(width), data, lines, ordinals, **details))
    return tables


def _rows(sheet: Any, merged: Iterable[MergedRange]) -> dict[int, list[Any]]:
    if sheet.end is None:
        return {}
    check_table_size(sheet.end[0] + 1, sheet.end[1] + 1)
    rows = sheet.to_python(skip_empty_area=False)
    # A cell merged downwards, such as a rater's name beside their rows, belongs to each of them.
    for (top, left), (bottom, right) in merged:
        if left == right < len(rows[0]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return dict(enumerate(rows, 1))


def _mark_percentages(data: bytes, found: Sequence[Sheet]) -> None:
    """calamine does not tell how a cell is shown."""
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):  # Of features that it would lose in saving.
        book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        for sheet in found:
            size = {"max_row": len(sheet.rows), "max_col": len(sheet.rows.get(1, ()))}
            for cell in chain.from_iterable(book[sheet.name].iter_rows(**size) if sheet.rows else ()):
                if type(cell.value) in (int, float) and "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format):
                    sheet.rows[cell.row][cell.column - 1] = Percentage(cell.value)


def _checked_extent(name: str, part: bytes) -> list[bytes]:
    """calamine allocates the rectangle around a sheet's cells, and aborts the process if it cannot.

    Returns the few cells, if any, that make this rectangle far larger than the table.
    """
    if b"<!ENTITY" in part and name.endswith(".xml"):
        raise Fault("it declares XML entities, which are not allowed.")
    if name == "content.xml":
        for sheet in part.split(_ODS_SHEET_END):
            check_table_size(*_ods_extent(sheet))
    filled = _FILLED.findall(part) if b"sheetData" in part else []
    if not filled:
        return []
    columns = {letters: _column_number(letters.upper()) for letters in {letters for letters, _ in filled}}
    places = np.array([(int(row), columns[letters]) for letters, row in filled])
    ends = [ordered[np.argmax(np.diff(ordered, append=2**62) > _FAR)] for ordered in map(np.unique, places.T)]
    strays = [b"".join(filled[cell]) for cell in np.flatnonzero((places > ends).any(axis=1))]
    removable = 0 < len(strays) <= _MOST_STRAYS and {cell[1] for cell in _CELL.finditer(part)}.issuperset(strays)
    check_table_size(
        *map(int, places[(places <= ends).all(axis=1)].max(axis=0, initial=0) if removable else places.max(axis=0))
    )
    return strays if removable else []


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))


def _zipped(parts: dict[str, bytes]) -> bytes:
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return stream.getvalue()


def _ods_extent(sheet: bytes) -> tuple[int, int]:
    """Count the rows and columns up to the last value. The blank runs that fill every sheet do not count."""
    rows = columns = 0
    for row, column, _ in _ods_filled_cells(sheet):
        rows = row + 1
        columns = max(columns, column + 1)
    return rows, columns


def _ods_merged_ranges(sheet: bytes) -> Iterator[MergedRange]:
    """Yield the range of each cell that holds a value and spans several rows."""
    for row, column, attributes in _ods_filled_cells(sheet):
        height = _ods_count(attributes, b"rows-spanned")
        if height > 1:
            width = _ods_count(attributes, b"columns-spanned")
            yield (row, column), (row + height - 1, column + width - 1)


def _ods_filled_cells(sheet: bytes) -> Iterator[tuple[int, int, bytes]]:
    """Yield the row, the column and the attributes of each cell that holds a value, counting from 0.

    A run of equal rows or cells is stored once, and is given the place at which it ends.
    """
    row = column = -1
    for kind, attributes in re.findall(rb"<table:(?:covered-)?table-(row|cell)\b(?!-)([^<>]*)>", sheet):
        repeats = _ods_count(attributes, b"repeated")
        if kind == b"row":
            row += repeats
            column = -1
        else:
            column += repeats
            if b"value" in attributes:
                yield row, column, attributes


def _ods_count(attributes: bytes, suffix: bytes) -> int:
    """Read the count in the attribute whose name ends with `suffix`. OpenDocument leaves out a count of 1."""
    count = re.search(rb"""-%b\s*=\s*["']\+?([0-9]{1,18})""" % suffix, attributes)
    return int(count[1]) if count else 1


_SS = "{urn:schemas-microsoft-com:office:spreadsheet}"


def xml_sheets(root: "Element") -> list[Sheet]:
    """Excel 2003 XML, which is what Microsoft CMT writes under the name `.xls`. Empty for any other XML."""
    return [
        Sheet(
            _attribute(sheet, "Name"),
            "Hidden" in sheet.findtext("{*}WorksheetOptions/{*}Visible", ""),
            _xml_rows(sheet),
        )
        for sheet in root.iterfind("{*}Worksheet")
    ]


def _xml_rows(sheet: "Element") -> dict[int, list[Any]]:
    rows: dict[int, list[Any]] = {}
    merged: dict[int, tuple[int, Any]] = {}
    number = width = 0
    for row in sheet.iterfind("{*}Table/{*}Row"):
        number = max(number + 1, _count(row, "Index"))
        cells = {column: value for column, (last, value) in merged.items() if number <= last}
        column = 0
        for cell in row.iterfind("{*}Cell"):
            column = max(column + 1, _count(cell, "Index"))
            cells[column] = _xml_value(cell)
            if down := _count(cell, "MergeDown"):
                merged[column] = number + down, cells[column]
            column += _count(cell, "MergeAcross")
        width = max(width, *cells, 0)
        check_table_size(len(rows) + 1, width)
        rows[number] = [cells.get(column, "") for column in range(1, max(cells, default=0) + 1)]
        number += _count(row, "Span")
    return rows


def _xml_value(cell: "Element") -> Any:
    data = cell.find("{*}Data")
    if data is None:
        return ""
    text = "".join(data.itertext())
    if _attribute(data, "Type") == "Number" and not text.isdecimal():
        try:
            return float(text)
        except ValueError:
            pass
    return text


def _attribute(element: "Element", name: str) -> str:
    return element.get(_SS + name) or element.get(name, "")


def _count(element: "Element", name: str) -> int:
    text = _attribute(element, name).strip() or "0"
    if not (text.isdecimal() and len(text) < 10):
        raise Fault(f"a row or cell has a {name} that is not a sensible number.")
    return int(text)
