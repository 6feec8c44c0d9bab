import gzip
import io
import tarfile

import openpyxl
import pytest

import peerrank
from bench.expanding_inputs import zipped
from peerrank import limits
from tests.io.judged import only, read_text
from tests.io.table.test_saved_forms import ods

TABLE = "rater,item,score\na,x,1\na,y,2\n"


def far_corner():
    book = openpyxl.Workbook()
    for place in ["A1", *(f"XFD{1048576 - row}" for row in range(9))]:
        book.active[place] = "x"
    book.save(stream := io.BytesIO())
    return stream.getvalue()


@pytest.mark.parametrize(
    ("limit", "value", "content"),
    [
        ("FILE_BYTES", 20, TABLE),
        ("LINE_CHARACTERS", 10, TABLE),
        ("LINE_CHARACTERS", 10, "t g a > b > c > d\n"),
        ("CELL_CHARACTERS", 20, TABLE + "a," + "z" * 21 + ",1\n"),
        ("COLUMNS", 2, TABLE),
        ("CELLS", 5, TABLE),
        ("LIST_ITEMS", 1, TABLE.replace("score", "rank")),
        ("LIST_ITEMS", 1, "t g a > b\n"),
        ("FILES", 1, zipped({"a.csv": TABLE, "b.csv": TABLE})),
        ("FREE_EXPANSION_BYTES", 1000, zipped({"a.csv": bytes(10**6)})),
        ("FREE_EXPANSION_BYTES", 1000, gzip.compress(bytes(10**6))),
        ("NESTING", limits.NESTING, "[" * 100_000),
        ("NESTING", limits.NESTING, "<a>" * 100_000),
        ("CELLS", limits.CELLS, far_corner()),
        ("CELLS", limits.CELLS, ods([["a", "b"]], repeat=10**9)),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isupper() else "",
)
def test_past_a_limit(tmp_path, monkeypatch, limit, value, content):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(peerrank.InputError, match=r"^in\.csv.*limit") as refusal:
        read_text(tmp_path, content)
    assert refusal.value.code == "over_limit"


@pytest.mark.parametrize("blank", ["\n", "\r\n", "\r", " \n", ",,\n"])
@pytest.mark.parametrize("content", [TABLE, "t g a > b\n", '{"rater": "a", "item": "x", "score": 1}\n'])
def test_millions_of_blank_lines_are_refused(tmp_path, content, blank):
    with pytest.raises(peerrank.InputError, match="2,000,000 blank lines") as refusal:
        read_text(tmp_path, (content + blank * 2_000_000).encode())
    assert refusal.value.code == "over_limit"


@pytest.mark.parametrize("record", ["{}", "[]", '{""a"":1}'])
def test_json_in_cells_is_counted_over_the_whole_table(tmp_path, record):
    cell = ",".join([record] * 1000)
    with pytest.raises(peerrank.InputError, match="lists and objects") as refusal:
        read_text(tmp_path, "item,reviews\n" + f'x,"[{cell}]"\n' * 1600)
    assert refusal.value.code == "over_limit"


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("rater,item,score", "a,{},1\r\r\n"),
        ("item,reviews", '{},"[{{""rater"":""a"",""score"":1}}]"\n'),
    ],
)
def test_double_spacing_and_reviews_in_cells_are_within_the_limit_at_any_size(tmp_path, monkeypatch, header, row):
    monkeypatch.setattr(limits, "FREE_PARSED_BYTES", 0)
    content = f"{header}\n" + "".join(map(row.format, range(100)))
    assert only(read_text(tmp_path, content.encode())) == {("a", str(item)): 1 for item in range(100)}


def test_xml_entities(tmp_path):
    with pytest.raises(peerrank.InputError, match="entities"):
        read_text(tmp_path, '<?xml version="1.0"?><!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>')


def test_brackets_in_json_text_are_not_nesting(tmp_path):
    label = "{" * 500
    assert only(read_text(tmp_path, f'[{{"rater": "\\"", "item": "x", "label": "{label}"}}]')) == {('"', "x"): label}


def test_archives_give_their_files_and_write_nothing(tmp_path):
    files = {"../ana.csv": b"item,score\nx,1\n", "ben.csv": b"item,score\nx,2\n", "__MACOSX/._ben.csv": b"\0"}
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w:gz") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    for content in (zipped(files), stream.getvalue()):
        assert only(read_text(tmp_path, content, "marks")) == {("ana", "x"): 1, ("ben", "x"): 2}
    assert [path.name for path in tmp_path.iterdir()] == ["marks"]


def test_large_real_shapes_are_within_the_limits(tmp_path):
    long_list = "t g " + " > ".join(f"d{item}" for item in range(5000))
    many_tasks = "".join(f"t{task} g a > b\n" for task in range(10_000))
    many_reviews = "rater,item,score\n" + "".join(f"r{rater},x,1\n" for rater in range(100_000))
    assert read_text(tmp_path, long_list).counts["items"] == 5000
    assert read_text(tmp_path, many_tasks).counts["tasks"] == 10_000
    assert read_text(tmp_path, many_reviews).counts["raters"] == 100_000
