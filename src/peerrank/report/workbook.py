"""Tables as the sheets of one workbook."""

import io
import re
import zipfile
from collections.abc import Mapping
from typing import Any

import pandas as pd
import xlsxturbo

from peerrank.report.files import holds_numbers

_ROWS_A_SHEET = 1_048_575  # Excel's limit, less the header.
_LONGEST_TEXT = 32_767  # Likewise.
_CELLS_IN_MEMORY = 2_000_000
"""About 300 MB. More go through the temporary folder, where xlsxturbo panics if the disk is full."""


def workbook_bytes(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    """An .xlsx file. Text is stored as text, never as a formula or a link; a missing value is an empty cell."""
    parts = [
        (_cells(frame.iloc[first : first + _ROWS_A_SHEET]), name if part == 1 else f"{name} {part}", _layout(frame))
        for name, frame in sheets.items()
        for part, first in enumerate(range(0, max(len(frame), 1), _ROWS_A_SHEET), 1)
    ]
    content = io.BytesIO()
    style: dict[str, Any] = {"header_format": {"bold": True}, "freeze_panes": True, "autofilter": True}
    is_huge = sum(frame.size for frame in sheets.values()) > _CELLS_IN_MEMORY
    xlsxturbo.dfs_to_xlsx(parts, content, constant_memory=is_huge, compression_level=1, **style)
    return _undated(content)


def _cells(frame: pd.DataFrame) -> pd.DataFrame:
    """Whatever is no number, as text that fits a cell."""
    texts = {
        name: column.astype(object).map(lambda cell: str(cell)[:_LONGEST_TEXT], na_action="ignore")
        for name, column in frame.items()
        if not holds_numbers(column)
    }
    return pd.DataFrame(dict(frame.items()) | texts)


def _layout(frame: pd.DataFrame) -> Any:
    widths, formats = {}, {}
    for place, (heading, column) in enumerate(frame.items()):
        widest = 8 if holds_numbers(column) else max((len(str(value)) for value in column.head(200)), default=0)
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
