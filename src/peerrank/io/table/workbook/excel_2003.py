"""Reading Excel 2003 XML, which is what Microsoft CMT writes under the name `.xls`."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from peerrank.io.parsing import Fault, check_table_size
from peerrank.io.table.workbook.budget import Budget
from peerrank.io.table.workbook.sheet import Sheet

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_NAMESPACE = "{urn:schemas-microsoft-com:office:spreadsheet}"


class _MergedDown(NamedTuple):
    """A cell that is merged with those below it, and so gives them its value."""

    last_row: int
    value: Any


def read_sheets(root: "Element", data: bytes) -> list[Sheet]:
    """Read every worksheet of the file `data`, whose root element is given. Any other XML has none."""
    budget = Budget(data)
    sheets = []
    for worksheet in root.iterfind("{*}Worksheet"):
        is_hidden = "Hidden" in worksheet.findtext("{*}WorksheetOptions/{*}Visible", "")
        sheets.append(Sheet(_attribute(worksheet, "Name"), is_hidden, _read_rows(worksheet, budget)))
    return sheets


def _read_rows(worksheet: "Element", budget: Budget) -> dict[int, list[Any]]:
    """Return the rows by their numbers. A row or cell follows the one before it, unless its `Index` skips ahead."""
    rows: dict[int, list[Any]] = {}
    merged_by_column: dict[int, _MergedDown] = {}
    row_number = 0
    width = 0
    for row in worksheet.iterfind("{*}Table/{*}Row"):
        row_number = max(row_number + 1, _read_count(row, "Index"))
        cells = {column: merged.value for column, merged in merged_by_column.items() if row_number <= merged.last_row}
        budget.add_repeats(sum(len(str(value)) for value in cells.values()))
        column = 0
        for cell in row.iterfind("{*}Cell"):
            column = max(column + 1, _read_count(cell, "Index"))
            cells[column] = _read_value(cell)
            rows_below = _read_count(cell, "MergeDown")
            if rows_below:
                merged_by_column[column] = _MergedDown(row_number + rows_below, cells[column])
            column += _read_count(cell, "MergeAcross")
        last_column = max(cells, default=0)
        width = max(width, last_column)
        check_table_size(len(rows) + 1, width)
        rows[row_number] = [cells.get(column, "") for column in range(1, last_column + 1)]
        row_number += _read_count(row, "Span")
    budget.add_sheet(len(rows), width)
    return rows


def _read_value(cell: "Element") -> Any:
    """Return a cell's text or number. A whole number stays text, so that a long id keeps all its digits."""
    data = cell.find("{*}Data")
    if data is None:
        return ""
    text = "".join(data.itertext())
    if _attribute(data, "Type") == "Number" and not text.isdecimal():
        with suppress(ValueError):
            return float(text)
    return text


def _attribute(element: "Element", name: str) -> str:
    return element.get(_NAMESPACE + name) or element.get(name, "")


def _read_count(element: "Element", name: str) -> int:
    """Read an attribute that counts rows or columns. One that is absent counts 0."""
    text = _attribute(element, name).strip() or "0"
    if not (text.isdecimal() and len(text) < 10):
        raise Fault(f"a row or cell has a {name} that is not a sensible number.")
    return int(text)
