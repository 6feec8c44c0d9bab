"""Small simulated inputs that stand for far more than they hold. The tests use them too, at smaller sizes."""

import io
import struct
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import xlwt
from pyarrow import parquet

_SPREADSHEET = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def zipped(files: Mapping[str, str | bytes]) -> bytes:
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def _excel_relationships(extension: str) -> dict[str, str]:
    """Return the members that lead from an Excel archive to its workbook, and from there to its one sheet."""
    link = f'<Relationships><Relationship Id="r1" Type="{_RELATIONSHIPS}/{{}}" Target="{{}}"/></Relationships>'
    return {
        "_rels/.rels": link.format("officeDocument", f"xl/workbook.{extension}"),
        f"xl/_rels/workbook.{extension}.rels": link.format("worksheet", f"worksheets/sheet1.{extension}"),
    }


def xlsx(length: int, n_rows: int) -> bytes:
    """Make a workbook whose one column shows the same shared string in every row."""
    rows = "".join(f'<row r="{row}"><c r="A{row}" t="s"><v>1</v></c></row>' for row in range(1, n_rows + 1))
    sheets = '<sheets><sheet name="Marks" sheetId="1" r:id="r1"/></sheets>'
    members = {
        "xl/workbook.xml": f'<workbook xmlns="{_SPREADSHEET}" xmlns:r="{_RELATIONSHIPS}">{sheets}</workbook>',
        "xl/sharedStrings.xml": f"<sst><si><t>a</t></si><si><t>{'x' * length}</t></si></sst>",
        "xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>",
    }
    return zipped(_excel_relationships("xml") | members)


def xlsb(length: int, n_rows: int) -> bytes:
    """Make the same workbook in Excel's binary form. The numbers are the types of record in [MS-XLSB]."""

    def varint(number: int) -> bytes:
        return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number // 128)

    def record(kind: int, content: bytes = b"") -> bytes:
        return varint(kind) + varint(len(content)) + content

    def text(string: str) -> bytes:
        return struct.pack("<I", len(string)) + string.encode("utf-16-le")

    sheet_entry = record(156, struct.pack("<II", 0, 1) + text("r1") + text("Marks"))
    strings = record(159, struct.pack("<II", n_rows, 1)) + record(19, b"\0" + text("x" * length))
    rows = b"".join(record(0, struct.pack("<I13x", row)) + record(7, bytes(12)) for row in range(n_rows))
    dimensions = record(148, struct.pack("<4I", 0, n_rows - 1, 0, 0))
    members = {
        "xl/workbook.bin": sheet_entry + record(144) + record(132),
        "xl/sharedStrings.bin": strings,
        "xl/worksheets/sheet1.bin": dimensions + record(145) + rows + record(146) + record(130),
    }
    return zipped(_excel_relationships("bin") | members)


def xls(length: int, n_rows: int) -> bytes:
    """Make the same workbook in the form of Excel 97, whose strings have at most 32,767 characters."""
    book = xlwt.Workbook()
    sheet = book.add_sheet("Marks")
    for row in range(n_rows):
        sheet.write(row, 0, "x" * length)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def ods(paragraph: str, n_rows: int, n_columns: int = 1, n_sheets: int = 1) -> bytes:
    """Make a spreadsheet in which each sheet repeats one cell."""
    cell = f'<table:table-cell office:value-type="string" table:number-columns-repeated="{n_columns}">'
    row = f'<table:table-row table:number-rows-repeated="{n_rows}">{cell}<text:p>{paragraph}</text:p>'
    row += "</table:table-cell></table:table-row>"
    sheets = "".join(f'<table:table table:name="{number}">{row}</table:table>' for number in range(n_sheets))
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": f"<document>{sheets}</document>",
    }
    return zipped(members)


def repeated_text(length: int, n_rows: int) -> pa.Array:
    return pa.DictionaryArray.from_arrays(np.zeros(n_rows, dtype=np.int32), ["x" * length])


def parquet_file(column: pa.Array, **settings: Any) -> bytes:
    parquet.write_table(pa.table({"a": column}), stream := io.BytesIO(), compression="zstd", **settings)
    return stream.getvalue()


def stata(length: int, n_rows: int, **settings: Any) -> bytes:
    """Make a Stata file whose second column shows the same long string in every row."""
    frame = pd.DataFrame({"item": np.arange(n_rows), "text": pd.Series(["x" * length] * n_rows, dtype=object)})
    frame.to_stata(stream := io.BytesIO(), convert_strl=["text"], write_index=False, **{"version": 118} | settings)
    return stream.getvalue()


def json_records(record: str, n_bytes: int) -> bytes:
    """Make the body of a request, which is a JSON file too, of about `n_bytes` of this one record."""
    return b'{"data":[' + f"{record},".encode() * (n_bytes // (len(record) + 1)) + record.encode() + b"]}"
