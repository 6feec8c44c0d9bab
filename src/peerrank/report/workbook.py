"""Tables as the sheets of one workbook."""

import io
import re
import zipfile
from collections.abc import Mapping
from typing import Any

import pandas as pd
import xlsxturbo

_ROWS_A_SHEET = 1_048_575  # Excel's limit, less the header.
_LONGEST_TEXT = 32_767  # Likewise.


def workbook_bytes(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    """An .xlsx file. Text is stored as text, never as a formula or a link; a missing value is an empty cell."""
    parts = [
        (_fitting(frame.iloc[first : first + _ROWS_A_SHEET]), name if part == 1 else f"{name} {part}", _layout(frame))
        for name, frame in sheets.items()
        for part, first in enumerate(range(0, max(len(frame), 1), _ROWS_A_SHEET), 1)
    ]
    content = io.BytesIO()
    style: dict[str, Any] = {"header_format": {"bold": True}, "freeze_panes": True, "autofilter": True}
    xlsxturbo.dfs_to_xlsx(parts, content, constant_memory=True, compression_level=1, **style)
    return _undated(content)


def _fitting(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.apply(lambda column: column if pd.api.types.is_numeric_dtype(column) else column.map(_cut))


def _cut(cell: Any) -> Any:
    return cell[:_LONGEST_TEXT] if isinstance(cell, str) else cell


def _layout(frame: pd.DataFrame) -> Any:
    widths, formats = {}, {}
    for place, (heading, column) in enumerate(frame.items()):
        numeric = pd.api.types.is_numeric_dtype(column)
        widest = 8 if numeric else max((len(str(value)) for value in column.head(200)), default=0)
        widths[place] = min(max(widest, len(str(heading))) + 3, 100)
        if pd.api.types.is_float_dtype(column):
            formats[str(heading)] = {"num_format": "0.00"}
    return {"column_widths": widths, "column_formats": formats}


def _undated(content: io.BytesIO) -> bytes:
    """Without the time of writing, so that the same tables give the same bytes."""
    packed = io.BytesIO()
    with zipfile.ZipFile(content) as source, zipfile.ZipFile(packed, "w") as target:
        for entry in source.infolist():
            part = source.read(entry)
            if entry.filename == "docProps/core.xml":
                part = re.sub(rb"\d{4}-[\d-]+T[\d:]+Z", b"2000-01-01T00:00:00Z", part)
            target.writestr(entry, part, zipfile.ZIP_DEFLATED, 1)
    return packed.getvalue()
