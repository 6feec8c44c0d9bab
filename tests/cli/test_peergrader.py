import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

from peerrank.cli.peergrader import main


@pytest.fixture
def peergrader(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return partial(cli, entry=main)


def lines(name):
    return Path(name).read_text(encoding="utf-8").splitlines()


def values(name):
    return pd.Series(
        {key: float(value) for key, value in (line.rsplit(" ", 1) for line in lines(name) if "TASK ID" not in line)}
    )


def given(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


@pytest.mark.parametrize("variant", ["MAL", "MAL_borda", "SCAVG", "BT", "THUR", "PL"])
def test_one_iteration_reproduces_the_2014_toolkit(peergrader, root, variant):
    method = variant.replace("_", " --").split()
    outcome = peergrader("-i", root / "examples/class150.pgf", "-o", "old", "-log", "log", "-iter", 1, "-m", *method)
    assert outcome.status == 0
    expected = values(root / f"tests/estimators/classic/fixtures/class150.{variant}.iter1_docscores.txt")
    if method[0] in ("MAL", "SCAVG"):
        assert values("old_docscores.txt").to_dict() == expected.to_dict()
    assert values("old_docscores.txt").corr(expected) > 0.99
    assert set(values("old_userrels.txt")) == {1.0}


def test_the_files_have_the_old_layout_and_nothing_else_is_left(peergrader):
    outcome = peergrader("-i", given("class.pgf", "hw1 ana a > b > c\nhw1 ben a > b ? c\nhw2 ana x > a\n"))
    assert lines("class_docscores.txt") == [
        *("TASK ID: hw1", "a 3.0000", "b 2.0000", "c 1.0000"),
        *("TASK ID: hw2", "x 2.0000", "a 1.0000"),
    ]
    assert [re.fullmatch(r"(\w+) \d\.\d{4}", line)[1] for line in lines("class_userrels.txt")] == ["ana", "ben"]
    assert sorted(path.name for path in Path().iterdir()) == ["class.pgf", "class_docscores.txt", "class_userrels.txt"]
    assert "class_docscores.txt" in outcome.out
    assert "peerrank grade" in outcome.out


@pytest.mark.parametrize(
    ("header", "flags"),
    [
        ("paper\treviewer\tscore", []),
        ("which\twho\thow good", []),
        ("which\twho\thow good", ["-f", "TSV", "-vcol", 3]),
        ("rater\titem\tscore", ["-f", "TSV", "-doccol", 1, "-grcol", 2, "-vcol", 3]),
    ],
)
def test_columns_are_detected_or_given_or_the_old_defaults(peergrader, header, flags):
    table = given("t.tsv", f"{header}\n007\tAnn Lee\t3\n8\tAnn Lee\t5\n007\tBo\t4\n")
    assert peergrader("-i", table, "-m", "SCAVG", *flags).status == 0
    assert lines("t_docscores.txt") == ["TASK ID: task1", "8 5.0000", "007 3.5000"]
    assert set(values("t_userrels.txt").index) == {"Ann Lee", "Bo"}


def test_legacy_ids_bring_back_the_prefixes(peergrader, root):
    peergrader("-i", given("t.tsv", "item\trater\tscore\n1\tana\t3\n2\tana\t5\n"), "--legacy_ids", "-iter", 1)
    assert lines("t_docscores.txt")[1:] == ["item_2 2.0000", "item_1 1.0000"]
    assert lines("t_userrels.txt") == ["grdr_ana 1.0000"]
    export = next(root.glob("formats/**/cmt-reviews.xls"))
    peergrader(
        "-i", export, "-f", "CMTXLS", "-doccol", 1, "-grcol", 3, "-vcol", 10, "-m", "SCAVG", "-o", "c", "--legacy_ids"
    )
    assert lines("c_docscores.txt")[:2] == ["TASK ID: Main", "assgnid_1 4.6667"]
    assert "rvwrid_ChoMinJi" in values("c_userrels.txt")


def test_a_cmt_export_needs_no_flags(peergrader, root):
    assert peergrader("-i", next(root.glob("formats/**/cmt-reviews.xls")), "-m", "SCAVG").status == 0
    assert values("cmt-reviews_docscores.txt").to_dict() == {
        "1": 4.6667,
        "2": 2,
        "3": 3.3333,
        "4": 1.5,
        "5": 4.5,
        "6": 2.3333,
    }


def test_all_pairs_is_the_default_and_means_what_it_says(peergrader):
    source = given("c.pgf", "t ana a > b > c > d\n")
    results = []
    for flags in ([], ["--all_pairs"], ["--adjacent_pairs"]):
        assert "apply" not in peergrader("-i", source, "-m", "BT", *flags).err
        results.append(lines("c_docscores.txt"))
    assert results[0] == results[1] != results[2]


@pytest.mark.parametrize(
    "flags",
    [
        ["--borda", "-m", "BT"],
        ["--model_ties"],
        ["--all_pairs", "-m", "PL"],
        ["--legacy_ids"],
        ["-vcol", 3],
        ["--time_limit", 5],
    ],
)
def test_a_flag_that_does_not_apply_gets_a_warning(peergrader, flags):
    outcome = peergrader("-i", given("c.pgf", "t ana a > b\n"), *flags)
    assert outcome.status == 0
    assert f"warning: {flags[0]} " in outcome.err


def test_the_exact_search_says_that_it_proved_its_ranking(peergrader):
    outcome = peergrader("-i", given("c.pgf", "t ana a > b > c\nt ben b > c > a\nt cho c > a > b\n"), "--exact")
    assert "was proved optimal" in outcome.out


def test_a_failure_exits_1_is_logged_and_keeps_earlier_results(peergrader):
    peergrader("-i", given("c.pgf", "t ana a > b\n"), "-log", "log")
    before = lines("c_docscores.txt")
    outcome = peergrader("-i", given("c.pgf", "t ana a > b\nt ben a > b >\n"), "-log", "log")
    assert outcome.status == 1
    assert "line 2" in outcome.err
    assert lines("c_docscores.txt") == before
    assert [line.split("   ")[1] for line in lines("log")] == ["INFO", "INFO", "INFO", "ERROR"]
    assert peergrader("-i", given("c.pgf", "t ana a > b\n"), "-o", "log/inside").status == 1
    assert peergrader("-i", "absent.pgf").status == 1
    assert peergrader("-i", "c.pgf", "-m", "ELO").status == 2


def test_help_imports_neither_numba_nor_pandas():
    script = """
import contextlib, sys
from peerrank.cli import main
from peerrank.cli import peergrader
for entry, words in [(peergrader.main, []), (main.main, []), *((main.main, [name]) for name in main.COMMANDS)]:
    with contextlib.suppress(SystemExit):
        entry([*words, "--help"])
print("loaded:", sorted({"numba", "pandas", "numpy"} & set(sys.modules)))
"""
    shown = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "usage: peergrader" in shown
    assert shown.endswith("loaded: []\n")
