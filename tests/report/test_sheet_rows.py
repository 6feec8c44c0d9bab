import io

import numpy as np
import openpyxl
import pandas as pd
import xlsxwriter

from peerrank.report.sheet_rows import with_rows
from peerrank.report.workbook import workbook_bytes

FRAME = pd.DataFrame(
    {
        "text": ["=1+1", " <a & b> ", "", "学生\nb", "bell\x07", "_x0041_"],
        "number": [1.5, np.nan, -2e-9, 3, 0, 1e20],
        "whole": pd.array([1, None, 3, 4, 5, 6], dtype="Int64"),
    }
)


def test_two_other_readers_get_the_table_back():
    skeleton = io.BytesIO()
    with xlsxwriter.Workbook(skeleton) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, FRAME.columns)
        sheet.set_column(1, 1, 10, book.add_format({"num_format": "0.00"}))
    content = with_rows(skeleton.getvalue(), [FRAME])
    assert content == with_rows(skeleton.getvalue(), [FRAME])
    back = pd.read_excel(io.BytesIO(content), engine="calamine")
    assert back["text"].fillna("").tolist() == FRAME["text"].tolist()
    np.testing.assert_array_equal(back[["number", "whole"]].astype(float), FRAME[["number", "whole"]].astype(float))
    sheet = openpyxl.load_workbook(io.BytesIO(content), read_only=True).active
    assert (sheet.max_row, sheet["A2"].data_type, sheet["B2"].number_format) == (7, "s", "0.00")


def test_an_empty_table_keeps_its_header():
    sheets = pd.read_excel(io.BytesIO(workbook_bytes({"none": FRAME[:0], "all": FRAME})), None, engine="calamine")
    assert [sheet.shape for sheet in sheets.values()] == [(0, 3), (6, 3)]
