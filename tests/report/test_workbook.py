import io

import numpy as np
import openpyxl
import pandas as pd

from peerrank.report.workbook import workbook_bytes

TEXTS = ["=1+1", " <a & b> ", "", "学生\nb", "bell\x07", "_x0041_", "007", "2026-01-02", "TRUE", "https://example.org"]
FRAME = pd.DataFrame(
    {
        "text": TEXTS,
        "number": [1.5, np.nan, -2e-9, 3, 0, 1e20, 1, 1, 1, 1],
        "whole": pd.array([1, None, *range(8)], dtype="Int64"),
    }
)


def test_two_readers_get_the_table_back_with_its_text_as_text():
    content = workbook_bytes({"all": FRAME})
    back = pd.read_excel(io.BytesIO(content), engine="calamine", dtype={"text": object})
    assert back["text"].fillna("").tolist() == TEXTS
    np.testing.assert_array_equal(back[["number", "whole"]].astype(float), FRAME[["number", "whole"]].astype(float))
    sheet = openpyxl.load_workbook(io.BytesIO(content)).active
    assert {(cell.data_type, cell.hyperlink) for cell in sheet["A"] if cell.value} == {("s", None)}
    assert (sheet["B2"].number_format, sheet.freeze_panes, sheet.auto_filter.ref) == ("0.00", "A2", "A1:C11")


def test_an_empty_table_keeps_its_header():
    sheets = pd.read_excel(io.BytesIO(workbook_bytes({"none": FRAME[:0], "all": FRAME})), None, engine="calamine")
    assert [sheet.shape for sheet in sheets.values()] == [(0, 3), (10, 3)]


def test_it_needs_no_temporary_folder_and_gives_the_same_bytes(monkeypatch, tmp_path):
    usual = workbook_bytes({"all": FRAME})
    monkeypatch.setenv("TMPDIR", str(tmp_path / "missing"))
    assert workbook_bytes({"all": FRAME}) == usual


def test_a_text_is_cut_to_what_a_cell_holds():
    content = workbook_bytes({"long": pd.DataFrame({"text": ["é" * 40_000]})})
    assert pd.read_excel(io.BytesIO(content), engine="calamine")["text"][0] == "é" * 32_767


def test_a_long_heading_is_cut_and_a_wide_table_goes_on_in_the_next_sheet(monkeypatch):
    monkeypatch.setattr("peerrank.report.workbook._COLUMNS_A_SHEET", 2)
    frame = pd.DataFrame({"item": ["a"], "x" * 40_000: [1.5], "last": [2]})
    book = openpyxl.load_workbook(io.BytesIO(workbook_bytes({"all": frame})))
    assert list(book["all"].values) == [("item", "x" * 32_767), ("a", 1.5)]
    assert list(book["all 2"].values) == [("last",), (2,)]
