"""Excel 2003 XML, which is what Microsoft CMT writes under the name `.xls`."""

from typing import TYPE_CHECKING, Any

from peerrank.io.faults import Fault, check_table_size
from peerrank.io.table.workbook import Sheet

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_SS = "{urn:schemas-microsoft-com:office:spreadsheet}"


def sheets(root: "Element") -> list[Sheet]:
    """Empty for any other XML."""
    return [
        Sheet(_attribute(sheet, "Name"), "Hidden" in sheet.findtext("{*}WorksheetOptions/{*}Visible", ""), _rows(sheet))
        for sheet in root.iterfind("{*}Worksheet")
    ]


def _rows(sheet: "Element") -> dict[int, list[Any]]:
    rows: dict[int, list[Any]] = {}
    merged: dict[int, tuple[int, Any]] = {}
    number = width = 0
    for row in sheet.iterfind("{*}Table/{*}Row"):
        number = max(number + 1, _count(row, "Index"))
        cells = {column: value for column, (last, value) in merged.items() if number <= last}
        column = 0
        for cell in row.iterfind("{*}Cell"):
            column = max(column + 1, _count(cell, "Index"))
            cells[column] = _value(cell)
            if down := _count(cell, "MergeDown"):
                merged[column] = number + down, cells[column]
            column += _count(cell, "MergeAcross")
        width = max(width, *cells, 0)
        check_table_size(len(rows) + 1, width)
        rows[number] = [cells.get(column, "") for column in range(1, max(cells, default=0) + 1)]
        number += _count(row, "Span")
    return rows


def _value(cell: "Element") -> Any:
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
