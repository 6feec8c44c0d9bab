"""Tables as the sheets of one workbook."""

import io
from collections.abc import Mapping
from datetime import datetime
from typing import Any

import pandas as pd
import xlsxwriter

from peerrank.report.files import plain_cells

_ROWS_A_SHEET = 1_048_575  # Excel's limit, less the header.


def workbook_bytes(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    """An .xlsx file. Text is stored as text, never as a formula or a link; a missing value is an empty cell."""
    content = io.BytesIO()
    try:
        with xlsxwriter.Workbook(content, {"constant_memory": True}) as book:
            book.set_properties({"created": datetime(2000, 1, 1)})  # The same tables give the same bytes.
            for name, frame in sheets.items():
                for part, first in enumerate(range(0, max(len(frame), 1), _ROWS_A_SHEET), 1):
                    _add_sheet(book, name if part == 1 else f"{name} {part}", frame.iloc[first : first + _ROWS_A_SHEET])
    except xlsxwriter.exceptions.FileCreateError as error:  # It wraps the OSError of a full temporary folder.
        raise error.args[0] from error
    return content.getvalue()


def _add_sheet(book: Any, name: str, frame: pd.DataFrame) -> None:
    sheet = book.add_worksheet(name)
    bold = book.add_format({"bold": True})
    two_places = book.add_format({"num_format": "0.00"})
    writers, columns = [], []
    for place, (heading, column) in enumerate(frame.items()):
        numeric = pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)
        widest = 8 if numeric else max((len(str(value)) for value in column.head(200)), default=0)
        style = two_places if pd.api.types.is_float_dtype(column) else None
        sheet.set_column(place, place, min(max(widest, len(str(heading))) + 3, 100), style)
        sheet.write_string(0, place, str(heading), bold)
        writers.append(sheet.write_number if numeric else lambda *cell: sheet.write_string(*cell[:2], str(cell[2])))
        columns.append(plain_cells(column))
    for row, values in enumerate(zip(*columns, strict=True), 1):
        for place, value in enumerate(values):
            if value != "":
                writers[place](row, place, value)
    sheet.freeze_panes(1, 0)
    if len(frame):
        sheet.autofilter(0, 0, len(frame), len(columns) - 1)
