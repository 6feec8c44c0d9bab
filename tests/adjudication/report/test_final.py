import csv
import io

import pandas as pd

from peerrank.adjudication.align.annotations import parse_table
from peerrank.adjudication.report.files import make_safe_names
from peerrank.adjudication.table_files import format_tsv


def test_names_stay_inside_and_apart():
    names = ["a/b", "../up", "/root", "C:\\x", "nul", "Page", "page", "é" * 300]
    assert make_safe_names(names) == ["a/b", "__/up", "_/root", "C__x", "_nul", "Page", "page-2", "é" * 100]


def test_cells_keep_their_spelling():
    rows = [["a", "b"], ["- 5", 'the "Wren"'], ['"Joe" Bell', "two\nlines"]]
    text = format_tsv(pd.DataFrame(rows[1:], columns=rows[0]))
    assert text.splitlines()[1] == '\'- 5\tthe "Wren"'
    assert (
        list(csv.reader(io.StringIO(text), delimiter="\t"))
        == parse_table(text).rows
        == [rows[0], ["'- 5", rows[1][1]], rows[2]]
    )
