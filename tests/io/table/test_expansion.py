"""What a file expands to is counted before it is built. Each file here is just past its limit, or well within it."""

import io
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st

import peerrank
from bench import expanding_inputs as inputs
from peerrank import limits
from peerrank.io import parsing
from peerrank.io.options import ReadOptions
from peerrank.io.source import Source
from peerrank.io.table.typed.stata_strings import long_string_bytes
from peerrank.io.table.workbook import binary
from peerrank.io.table.workbook.budget import Budget
from tests.io.table.test_saved_forms import xlsx
from tests.io.table.test_typed import CASES

DELTA = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}


def in_lists(values):
    return pa.ListArray.from_arrays(np.arange(len(values) + 1), values)


def merged_in_excel_2003(length, n_rows):
    first = f'<Row><Cell MergeDown="{n_rows - 1}"><Data>{"x" * length}</Data></Cell></Row>'
    return f"<Workbook><Worksheet><Table>{first}{'<Row/>' * (n_rows - 1)}</Table></Worksheet></Workbook>".encode()


def merged_in_xlsx(length, n_rows):
    rows = [["x" * length, 0], *([None, row] for row in range(1, n_rows))]
    return xlsx({"Marks": rows}, merge=f"A1:A{n_rows}")


REPEATED_TEXT = {
    "xlsx": inputs.xlsx,
    "xlsb": inputs.xlsb,
    "xls": inputs.xls,
    "merged cell": merged_in_xlsx,
    "merged cell of Excel 2003": merged_in_excel_2003,
    "ods": lambda length, n_rows: inputs.ods("x" * length, n_rows),
    "spaces in ods": lambda length, n_rows: inputs.ods(f'x<text:s text:c="{length}"/>x', n_rows),
    "stata": inputs.stata,
    "parquet": lambda *size: inputs.parquet_file(inputs.repeated_text(*size)),
    "lists in parquet": lambda *size: inputs.parquet_file(in_lists(inputs.repeated_text(*size))),
    "objects in parquet": lambda *size: inputs.parquet_file(
        pa.StructArray.from_arrays([inputs.repeated_text(*size)], ["text"])
    ),
    "parquet in deltas": lambda *size: inputs.parquet_file(inputs.repeated_text(*size).cast(pa.string()), **DELTA),
}


@pytest.fixture
def table_of(tmp_path):
    return lambda content: Source(tmp_path / "in", ReadOptions(header=0), content).tables[0]


@pytest.fixture
def refusal_of(table_of):
    def code(content):
        with pytest.raises(peerrank.InputError, match=r"^in: .*limit") as refusal:
            table_of(content)
        return refusal.value.code

    return code


def limit_expansion(monkeypatch, n_bytes):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", n_bytes)
    monkeypatch.setattr(limits, "EXPANSION", 1)
    monkeypatch.setattr(limits, "SHARED_TEXT_EXPANSION", 1)


@pytest.mark.parametrize("form", REPEATED_TEXT)
def test_a_text_counts_once_for_each_cell_that_shows_it(table_of, refusal_of, monkeypatch, form):
    content = REPEATED_TEXT[form](20_000, 50)
    limit_expansion(monkeypatch, 1_050_000)
    assert len(table_of(content)) == 50
    limit_expansion(monkeypatch, 950_000)
    assert refusal_of(content) == "over_limit"


@pytest.mark.parametrize(
    "make",
    [
        lambda: inputs.xlsx(100_000, 400),
        lambda: inputs.ods("1", 4000, 1000),
        lambda: inputs.ods('<text:s text:c="40000000"/>', 1),
        lambda: inputs.parquet_file(pa.ListArray.from_arrays([0, 5_000_000], np.zeros(5_000_000, np.int8))),
        lambda: inputs.json_records("{}", 3 * 2**20),
        lambda: inputs.json_records('{"a":1}', 6 * 2**20),
        lambda: inputs.json_records("[]", 6 * 2**20),
        lambda: b"{}\n" * 2**20,
        lambda: b"<a>" + b"<b/>" * 2**21 + b"</a>",
    ],
)
def test_past_the_stated_limits(refusal_of, make):
    assert refusal_of(make()) == "over_limit"


def test_the_levels_of_an_r_factor_count_in_every_row(refusal_of, monkeypatch):
    monkeypatch.setattr(limits, "SHARED_TEXT_EXPANSION", 1e-9)
    assert refusal_of((CASES / "ratings-ascii.rds").read_bytes()) == "over_limit"


@pytest.mark.parametrize(
    "content",
    [inputs.ods("1", 10, 6, n_sheets=2), xlsx({"a": [[1] * 6] * 10, "b": [[1] * 6] * 10})],
    ids=["ods", "xlsx"],
)
def test_the_sheets_of_a_workbook_count_together(refusal_of, monkeypatch, content):
    monkeypatch.setattr(limits, "CELLS", 100)
    assert refusal_of(content) == "over_limit"


def test_a_long_prompt_in_every_row_of_a_parquet_file_is_read(table_of):
    frame = pd.DataFrame({"item": np.arange(50_000), "prompt": pd.Categorical(["x" * 3000] * 50_000)})
    assert len(table_of(frame.to_parquet())) == 50_000


@pytest.mark.parametrize("record", ['{"r":1,"i":2,"s":3}', '{"ana":1,"bo":2}', "[12,34,5]", '"{{{{[[[[{}{}"'])
def test_terse_real_records_are_read_however_many_they_are(monkeypatch, record):
    monkeypatch.setattr(limits, "FREE_PARSED_BYTES", 0)
    text = inputs.json_records(record, 500_000).decode()
    assert parsing.parse_json(text).document == json.loads(text)


@pytest.mark.parametrize("padding", range(4))
def test_brackets_in_a_text_that_spans_blocks_are_not_counted(padding):
    document = ["x" * padding + '\\"[' * 100_000 + "[" * 300_000]
    assert parsing.parse_json(json.dumps(document)).document == document


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("xЖ"), st.integers(1, 12_000), st.booleans()), min_size=1, max_size=12))
def test_the_count_of_an_xls_file_is_that_of_the_cells_written(cells):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Marks")
    for row, (letter, length, is_formatted) in enumerate(cells):
        if is_formatted:
            sheet.write_rich_text(row, 2, [(letter * length, xlwt.Font())])
        else:
            sheet.write(row, 2, letter * length)
    book.save(stream := io.BytesIO())
    budget = Budget(stream.getvalue())
    binary.count_xls(stream.getvalue(), budget)
    assert (budget.n_cells, budget.n_bytes) == (3 * len(cells), sum(length for _, length, _ in cells))


@pytest.mark.parametrize("version", [117, 118, 119])
@pytest.mark.parametrize("byteorder", ["<", ">"])
def test_the_long_strings_of_each_stata_format_are_counted(version, byteorder):
    if byteorder == ">" and pd.__version__.startswith("2."):
        pytest.skip("pandas 2.2 writes the names of long strings in the wrong byte order")
    content = inputs.stata(99, 7, version=version, byteorder=byteorder)
    assert long_string_bytes(content, 7, 2) == 7 * 100  # Each string ends in a NUL.


@pytest.mark.parametrize("encoding", [None, "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_nested_texts_in_several_groups_of_rows_are_read_as_they_were_written(table_of, encoding):
    cells = {
        "text": ["a", "b", "c", "a"],
        "list": [["a", None], [], ["b", "c"], ["d"]],
        "object": [{"key": key} for key in ("a", None, "c", "d")],
    }
    saving = {"row_group_size": 2, "use_dictionary": encoding is None, "column_encoding": encoding}
    table = table_of(pd.DataFrame(cells).to_parquet(**saving))
    assert table.cells("text") == cells["text"]
    assert [list(cell) for cell in table.cells("list")] == cells["list"]
    assert table.cells("object") == cells["object"]
