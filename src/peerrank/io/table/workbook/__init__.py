"""Reading the sheets of Excel and OpenDocument workbooks.

The library calamine reads the cells. `xlsx.py` and `ods.py` look into the XML of those two formats for what calamine
does not tell. They and `binary.py` count a workbook's size in a `Budget` before calamine allocates it. `excel_2003.py`
reads an XML format that calamine does not know. All of them give `Sheet`s, and `sheet.py` finds the table in each.
"""

import io
import struct
import zipfile
from collections.abc import Iterable
from typing import Any

from peerrank.io import archives
from peerrank.io.notices import files as notices
from peerrank.io.parsing import XML_ENTITIES, Fault, check_table_size
from peerrank.io.table.workbook import binary, ods, xlsx
from peerrank.io.table.workbook.budget import Budget
from peerrank.io.table.workbook.sheet import MergedRange, Sheet
from peerrank.notices import Notice

OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
"""How an .xls file starts, as do the other binary files of Microsoft Office."""
_MAIN_PARTS = {"xl/workbook.xml", "xl/workbook.bin", ods.CONTENT_PART}
"""A zip archive that has one of these members is a workbook: .xlsx, .xlsb or .ods."""
_DAMAGED = "the workbook is damaged or has a password. Save it again, or save it as CSV."


def is_workbook(data: bytes) -> bool:
    """Tell whether the bytes are a workbook that calamine may read, whatever the file's name says."""
    if data.startswith(archives.ZIP_SIGNATURE):
        return not _MAIN_PARTS.isdisjoint(archives.zip_names(data))
    return data.startswith(OLE_SIGNATURE)


def read_sheets(file: str, data: bytes, warnings: list[Notice]) -> list[Sheet]:
    """Read every worksheet, and add any warnings about the file to `warnings`."""
    parts = archives.unpack(data, "") if data.startswith(archives.ZIP_SIGNATURE) else {}
    budget = Budget(data)
    _count_binary_workbook(data, parts, budget)
    xlsx.count_shared_strings(parts, budget)
    for name, part in parts.items():
        if name.startswith("xl/worksheets/") and (cells := xlsx.find_cells_without_value(part)):
            warnings.append(notices.cells_without_value(file=file, cells=cells))
        if name.endswith(".xml") and b"<!ENTITY" in part:
            raise Fault(XML_ENTITIES)
        if name == ods.CONTENT_PART:
            ods.count_cells(part, budget)
        stray_cells = xlsx.count_cells(part, budget)
        if stray_cells:
            parts[name] = xlsx.remove_cells(part, stray_cells)
            data = _zip(parts)
            warnings.append(notices.stray_cells(file=file, cells=[cell.decode() for cell in stray_cells]))
    return _read_with_calamine(data, parts, budget)


def _count_binary_workbook(data: bytes, parts: dict[str, bytes], budget: Budget) -> None:
    """Count the size of an .xls or .xlsb file. Any other workbook has no binary sheets."""
    try:
        if data.startswith(OLE_SIGNATURE):
            binary.count_xls(data, budget)
        else:
            binary.count_xlsb(parts, budget)
    except (struct.error, IndexError, OSError, OverflowError, ValueError) as error:
        raise Fault(_DAMAGED, code="file_damaged") from error


def _read_with_calamine(data: bytes, parts: dict[str, bytes], budget: Budget) -> list[Sheet]:
    """Read the worksheets. `parts` are the members of the file, if it is a zip archive."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        # calamine refuses to give the merged cells of an OpenDocument file, so those come from its XML.
        is_ods = ods.CONTENT_PART in parts
        ods_sheets = ods.split_sheets(parts[ods.CONTENT_PART]) if is_ods else []
        sheets = []
        for index, metadata in enumerate(book.sheets_metadata):
            if metadata.typ != SheetTypeEnum.WorkSheet:
                continue
            sheet = book.get_sheet_by_name(metadata.name, load_merged_cells=not is_ods)
            merged = ods.merged_ranges(ods_sheets[index]) if is_ods else sheet.merged_cell_ranges
            is_hidden = metadata.visible != SheetVisibleEnum.Visible
            sheets.append(Sheet(metadata.name, is_hidden, _read_rows(sheet, merged, budget)))
        if xlsx.has_percentage_style(parts.get("xl/styles.xml", b"")):
            xlsx.mark_percentages(data, sheets)
        return sheets
    except (Fault, KeyboardInterrupt, MemoryError):
        raise
    except BaseException as error:  # A panic in calamine's Rust code is not an Exception.
        raise Fault(_DAMAGED, code="file_damaged") from error


def _read_rows(sheet: Any, merged: Iterable[MergedRange], budget: Budget) -> dict[int, list[Any]]:
    """Return the rows of one of calamine's sheets, by their numbers from 1."""
    if sheet.end is None:
        return {}
    last_row, last_column = sheet.end
    check_table_size(last_row + 1, last_column + 1)
    rows = sheet.to_python(skip_empty_area=False)
    # A cell merged downwards, such as a rater's name beside their rows, belongs to each of those rows.
    for (top, left), (bottom, right) in merged:
        if left == right < len(rows[0]):
            for row in rows[top + 1 : bottom + 1]:
                budget.add_repeats(len(str(rows[top][left])) + 1)
                row[left] = rows[top][left]
    return dict(enumerate(rows, 1))


def _zip(parts: dict[str, bytes]) -> bytes:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return stream.getvalue()
