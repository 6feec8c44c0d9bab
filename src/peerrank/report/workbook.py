"""Writing tables as the sheets of one Excel workbook."""

import io
import re
import zipfile
from collections.abc import Mapping
from itertools import product
from typing import Any

import pandas as pd
import xlsxturbo

from peerrank.report.files import holds_numbers

_ROWS_A_SHEET = 1_048_575
"""Excel's limit on the rows of a sheet, less one for the header."""
_COLUMNS_A_SHEET = 16_384
"""Excel's limit on the columns of a sheet."""
_LONGEST_TEXT = 32_767
"""Excel's limit on the characters in a cell."""
_CELLS_IN_MEMORY = 500_000
"""The most cells that are built in memory, where they take about 75 MB.

A larger workbook is built in the temporary folder, which is faster. A small one is not, because xlsxturbo panics on a
full disk.
"""


def workbook_bytes(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    """Return an .xlsx file with a sheet for each table. A table that is too long or wide goes on in further sheets.

    Text is stored as text, never as a formula or a link. A missing value is an empty cell.
    """
    parts = []
    for name, frame in sheets.items():
        first_rows = range(0, max(frame.shape[0], 1), _ROWS_A_SHEET)
        first_columns = range(0, max(frame.shape[1], 1), _COLUMNS_A_SHEET)
        for number, (first_column, first_row) in enumerate(product(first_columns, first_rows), 1):
            columns = frame.iloc[:, first_column : first_column + _COLUMNS_A_SHEET].rename(columns=_cut_heading)
            rows = columns.iloc[first_row : first_row + _ROWS_A_SHEET]
            sheet_name = name if number == 1 else f"{name} {number}"
            parts.append((_with_text_cells(rows), sheet_name, _column_layout(columns)))
    content = io.BytesIO()
    style: dict[str, Any] = {"header_format": {"bold": True}, "freeze_panes": True, "autofilter": True}
    is_huge = sum(frame.size for frame in sheets.values()) > _CELLS_IN_MEMORY
    xlsxturbo.dfs_to_xlsx(parts, content, constant_memory=is_huge, compression_level=1, **style)
    return _with_fixed_date(content)


def _cut_heading(heading: Any) -> Any:
    return heading[:_LONGEST_TEXT] if isinstance(heading, str) else heading


def _with_text_cells(frame: pd.DataFrame) -> pd.DataFrame:
    """Turn each column that does not hold numbers into text that fits a cell."""
    texts = {name: _as_text(column) for name, column in frame.items() if not holds_numbers(column)}
    return pd.DataFrame(dict(frame.items()) | texts, copy=False)


def _as_text(column: pd.Series) -> pd.Series:
    if not isinstance(column.dtype, pd.StringDtype):
        column = column.astype(object).map(str, na_action="ignore").astype("string")
    return column.str.slice(stop=_LONGEST_TEXT)


def _column_layout(frame: pd.DataFrame) -> Any:
    """Choose each column's width in characters from its first rows, and show fractions to two decimals."""
    widths = {}
    formats = {}
    for position, (heading, column) in enumerate(frame.items()):
        widest = 8 if holds_numbers(column) else max((len(str(value)) for value in column.head(200)), default=0)
        widths[position] = min(max(widest, len(str(heading))) + 3, 100)
        if pd.api.types.is_float_dtype(column):
            formats[str(heading)] = {"num_format": "0.00"}
    return {"column_widths": widths, "column_formats": formats}


def _with_fixed_date(content: io.BytesIO) -> bytes:
    """Replace the workbook's time of writing by a constant, so that the same tables give the same bytes."""
    packed = io.BytesIO()
    with zipfile.ZipFile(content) as source, zipfile.ZipFile(packed, "w") as target:
        for entry in source.infolist():
            part = source.read(entry)
            if entry.filename == "docProps/core.xml":
                part = re.sub(rb"\d{4}-[\d-]+T[\d:]+Z", b"2000-01-01T00:00:00Z", part)
            target.writestr(entry, part, zipfile.ZIP_DEFLATED, 1)
    return packed.getvalue()
