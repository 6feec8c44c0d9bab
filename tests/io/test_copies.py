"""The same table in two forms counts once."""

from datetime import datetime

import pytest

import peerrank
from tests.io.judged import only
from tests.io.table.test_saved_forms import xlsx

CSV = b"judge,winner,loser,seconds,time\n7,oak,elm,8.50,2025-03-01 09:30\n8,elm,ash,,2025-03-02 10:00\n"
HEADER = ["judge", "winner", "loser", "seconds", "time"]
FIRST = [7, "oak", "elm", 8.5, datetime(2025, 3, 1, 9, 30)]
SECOND = [8, "elm", "ash", None, datetime(2025, 3, 2, 10)]


def codes(judgements):
    return [warning.code for warning in judgements.warnings]


@pytest.mark.parametrize(
    "copy",
    [
        ("round.xlsx", xlsx({"Marks": [HEADER, FIRST, SECOND]})),
        ("saved.csv", CSV.replace(b",", b";").replace(b"8.50", b"8,5").replace(b"\n", b"\r\n")),
        ("round.tsv", CSV.replace(b",", b"\t").decode().encode("utf-16")),
    ],
    ids=lambda copy: copy[0],
)
def test_a_table_that_is_saved_in_another_form_counts_once(copy):
    read = peerrank.read([("round.csv", CSV), copy])
    assert only(read) == only(peerrank.read(CSV))
    assert "repeated_file" in codes(read)


@pytest.mark.parametrize(("column", "cell"), [(0, 9), (2, "fir"), (3, 1), (4, datetime(2025, 3, 9, 10))])
def test_a_table_that_differs_in_one_cell_is_no_copy(column, cell):
    second = [*SECOND[:column], cell, *SECOND[column + 1 :]]
    read = peerrank.read([("round.csv", CSV), ("round.xlsx", xlsx({"Marks": [HEADER, FIRST, second]}))])
    assert read.counts["judgements"] == 4
    assert "repeated_file" not in codes(read)


def test_raters_who_agree_in_different_forms_both_count():
    as_text = b"item,label\nx,yes\ny,no\n"
    as_workbook = xlsx({"Labels": [["item", "label"], ["x", "yes"], ["y", "no"]]})
    read = peerrank.read([("ana.csv", as_text), ("ben.xlsx", as_workbook)])
    assert read.questions[0].raters.tolist() == ["ana", "ben"]
    assert codes(read) == ["identical_files"]
