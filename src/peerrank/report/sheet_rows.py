"""A table's rows as the XML of a worksheet, made a column at a time.

XlsxWriter takes a call for each cell, which for a large class costs more than the fit. It writes all but the rows.
"""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from html import escape

import pandas as pd
from xlsxwriter.utility import xl_col_to_name

from peerrank.report.files import plain_cells

_LONGEST_TEXT = 32_767  # Excel's limit.
_ROWS_AT_ONCE = 20_000
# What XML cannot hold, and an underscore that would be read as the start of such an escape.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")


def with_rows(workbook: bytes, frames: Sequence[pd.DataFrame]) -> bytes:
    """A `workbook` whose sheets hold only a header, with each frame's rows under that of its sheet."""
    sheets = {f"xl/worksheets/sheet{number}.xml": frame for number, frame in enumerate(frames, 1)}
    content = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(workbook)) as source,
        zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target,
    ):
        for name in source.namelist():
            with target.open(name, "w") as part:
                for piece in _sheet(source.read(name).decode(), sheets[name]) if name in sheets else ():
                    part.write(piece.encode())
                part.write(b"" if name in sheets else source.read(name))
    return content.getvalue()


def _sheet(skeleton: str, frame: pd.DataFrame) -> Iterator[str]:
    head, end, tail = skeleton.partition("</sheetData>")
    size = f'<dimension ref="A1:{xl_col_to_name(max(frame.shape[1] - 1, 0))}{len(frame) + 1}"/>'
    yield re.sub("<dimension [^>]*>", size, head, count=1)
    styles = {
        place: f' s="{style}"'
        for first, last, style in re.findall(r'<col min="(\d+)" max="(\d+)"[^>]* style="(\d+)"', head)
        for place in range(int(first) - 1, int(last))
    }
    for first in range(0, len(frame), _ROWS_AT_ONCE):
        some = frame.iloc[first : first + _ROWS_AT_ONCE]
        rows = list(map(str, range(first + 2, first + 2 + len(some))))
        columns = [
            _cells(column, xl_col_to_name(at), rows, styles.get(at, "")) for at, (_, column) in enumerate(some.items())
        ]
        yield "".join(f'<row r="{row}">{"".join(cells)}</row>' for row, *cells in zip(rows, *columns, strict=True))
    yield end + tail


def _cells(column: pd.Series, letter: str, rows: list[str], style: str) -> list[str]:
    values = zip(rows, plain_cells(column), strict=True)
    if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
        return [f'<c r="{letter}{row}"{style}><v>{value}</v></c>' if value != "" else "" for row, value in values]
    texts = {
        text: _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(text[:_LONGEST_TEXT], quote=False))
        for text in set(map(str, plain_cells(column)))
    }
    return [
        f'<c r="{letter}{row}" t="inlineStr"><is><t xml:space="preserve">{texts[str(value)]}</t></is></c>'
        if value != ""
        else ""
        for row, value in values
    ]
