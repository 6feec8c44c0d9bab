"""Workbooks: Excel and OpenDocument through calamine, and Excel 2003 XML."""

import io
import re
from collections.abc import Callable, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from peerrank.data.names import pick
from peerrank.errors import InputError
from peerrank.io import parsing
from peerrank.io.options import ReadOptions
from peerrank.io.parsing import Fault, check_table_size
from peerrank.io.table.model import HEAD_ROWS, RawTable, columns_of, header_position, is_blank, tidy_table
from peerrank.wording import listed

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

OLE = b"\xd0\xcf\x11\xe0"
_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_WITHOUT_VALUE = re.compile(rb'<c r="(\w+)"(?:[^<>]* t="e"|[^<>]*(?<!"str")><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>)')


class Sheet(NamedTuple):
    name: str
    hidden: bool
    rows: dict[int, list[Any]]
    """By their numbers, from 1."""


def is_workbook(data: bytes) -> bool:
    return data.startswith(OLE) or (data.startswith(parsing.ZIP) and not _PARTS.isdisjoint(parsing.zip_names(data)))


def sheets(data: bytes, warn: Callable[[str, str], None]) -> list[Sheet]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    if data.startswith(parsing.ZIP):
        for name, part in parsing.unpack(data, "").items():
            _check_extent(name, part)
            if name.startswith("xl/worksheets/") and (cells := _WITHOUT_VALUE.findall(part)):
                places = listed(cell.decode() for cell in cells)
                warn(
                    "cells_without_value",
                    f"the cells {places} hold an error or a formula that was never calculated. They count as blank.",
                )
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        return [
            Sheet(about.name, about.visible != SheetVisibleEnum.Visible, _rows(book.get_sheet_by_name(about.name)))
            for about in book.sheets_metadata
            if about.typ == SheetTypeEnum.WorkSheet
        ]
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
        position, width = header_position(list(islice(rows, HEAD_ROWS))), max(map(len, rows))
        header = rows[position] + [""] * (width - len(rows[position]))
        details = {"name": name, "options": options, "sheet": sheet.name, "hidden": sheet.hidden, "unit": "row"}
        data = columns_of(rows[position + 1 :], width)
        tables.append(tidy_table(header, data, numbers[position + 1 :], header_line=int(numbers[position]), **details))
    return tables


def _rows(sheet: Any) -> dict[int, list[Any]]:
    if sheet.end is None:
        return {}
    check_table_size(sheet.end[0] + 1, sheet.end[1] + 1)
    rows = sheet.to_python(skip_empty_area=False)
    # A cell merged downwards, such as a rater's name beside their rows, belongs to each of them.
    for (top, left), (bottom, right) in getattr(sheet, "merged_cell_ranges", None) or ():
        if left == right < len(rows[0]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return dict(enumerate(rows, 1))


def _check_extent(name: str, part: bytes) -> None:
    """calamine allocates the rectangle around a sheet's cells, and aborts the process if it cannot."""
    if b"<!ENTITY" in part and name.endswith(".xml"):
        raise Fault("it declares XML entities, which are not allowed.")
    if b"sheetData" in part:
        filled = re.findall(rb"""\sr\s*=\s*["']([A-Za-z]{1,9})([0-9]{1,18})["'][^<>]*(?<!/)>""", part)
        letters = max({column.upper() for column, _ in filled}, key=lambda column: (len(column), column), default=b"")
        width = sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))
        check_table_size(max((int(row) for _, row in filled), default=0), width)
    elif name == "content.xml":
        for sheet in part.split(b"</table:table>"):
            check_table_size(*_ods_extent(sheet))


def _ods_extent(sheet: bytes) -> tuple[int, int]:
    """Rows and columns up to the last value. Runs of equal cells are stored once, and blank runs fill every sheet."""
    rows = columns = row = column = 0
    for kind, attributes in re.findall(rb"<table:(?:covered-)?table-(row|cell)\b(?!-)([^<>]*)>", sheet):
        repeated = re.search(rb"""-repeated\s*=\s*["']\+?([0-9]{1,18})""", attributes)
        count = int(repeated[1]) if repeated else 1
        row, column = (row + count, 0) if kind == b"row" else (row, column + count)
        if b"value" in attributes:
            rows, columns = row, max(columns, column)
    return rows, columns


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
