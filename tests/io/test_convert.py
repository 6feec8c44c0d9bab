"""Writing and then reading gives the same judgements."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import peerrank
from peerrank.data.convert import scores_from_rankings
from peerrank.io.convert import convert, long_table
from peerrank.report.files import csv_text
from tests.io.judged import SCORES, only, read_text, spelt

# A table takes `7.0` for `7`, and `b.` for `b`.
PGF_ID = st.text("abé7,;\"'+-@.", min_size=1, max_size=4).filter(lambda name: ".0" not in name and name[-1] != ".")
ANY_ID = st.text("ab é7,;\"'=+@\n\t(", min_size=1, max_size=5).filter(str.strip)
SCORE = st.floats(-1e9, 1e9)
PLACES = st.lists(
    st.tuples(PGF_ID, st.sampled_from(">?"), SCORE | st.none()),
    min_size=1,
    max_size=4,
    unique_by=lambda place: place[0],
)


def everything(judgements):
    questions = {question.name: (question.kind, spelt(question, tasks=True)) for question in judgements.questions}
    return questions, judgements.authors


@given(st.lists(st.tuples(PGF_ID, PGF_ID, PLACES), min_size=1, max_size=5))
def test_pgf_through_csv_and_back(tmp_path, lines):
    def ordering(places):
        return "".join(f"{mark} {item}" + ("" if score is None else f" ({score!r})") for item, mark, score in places)[
            1:
        ]

    text = "".join(f"{task} {rater} {ordering(places)}\n" for task, rater, places in lines)
    [first] = read_text(tmp_path, text, "a.pgf").questions
    convert([tmp_path / "a.pgf"], tmp_path / "b.csv")
    convert([tmp_path / "b.csv"], tmp_path / "c.pgf")
    [last] = peerrank.read(tmp_path / "c.pgf").questions
    assert spelt(last, tasks=True) == spelt(first, tasks=True)
    assert (first.score is None) == (last.score is None)
    if first.score is not None:
        np.testing.assert_array_equal(scores_from_rankings(first).score, scores_from_rankings(last).score)


@given(st.lists(st.tuples(ANY_ID, ANY_ID, ANY_ID, SCORE, ANY_ID), min_size=1, max_size=6), st.sampled_from(",\t"))
def test_any_ids_through_csv(tmp_path, rows, separator):
    first = peerrank.read(pd.DataFrame(rows, columns=["task", "rater", "item", "score", "label"]), exact_ids=True)
    again = read_text(tmp_path, csv_text(long_table(first), separator), exact_ids=True)
    assert everything(again) == everything(first)


@pytest.mark.parametrize(
    "sample",
    [
        "label-studio/export.json",
        "argilla/records-flat.json",
        "brat",
        "cmt-reviews.xls",
        "cmt-comparisons.txt",
        "tables/rubric.csv",
    ],
)
def test_samples_through_csv(root, tmp_path, cli, sample):
    assert cli("convert", root / "formats" / sample, tmp_path / "out.csv").status == 0
    before, authors_before = everything(peerrank.read(root / "formats" / sample))
    after, authors_after = everything(peerrank.read(tmp_path / "out.csv"))
    assert list(before.values()) == list(after.values())
    assert authors_before == authors_after


def test_scores_through_pgf(root, tmp_path, cli):
    assert cli("convert", root / "formats/tables/wide.csv", tmp_path / "out.pgf").status == 0
    assert (
        (tmp_path / "out.pgf").read_text(encoding="utf-8").startswith("task1 ana e1 (5.0) > e5 (4.0) > e3 (3.0) ? e6")
    )
    assert only(peerrank.read(tmp_path / "out.pgf", kind="scores")) == SCORES


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("t,Ann Lee,x,1", "rater id: 'Ann Lee'"),
        ("t,a,x>y,1", "item id"),
        ("[t],a,x,1", "task id"),
        ("t,a(1),x,1", "rater id"),
    ],
)
def test_ids_that_pgf_cannot_hold(tmp_path, cli, row, cause):
    (tmp_path / "in.csv").write_text(f"task,rater,item,score\n{row}\n", encoding="utf-8")
    outcome = cli("convert", tmp_path / "in.csv", tmp_path / "out.pgf")
    assert outcome.status == 1 and cause in outcome.err and not (tmp_path / "out.pgf").exists()


def test_convert_says_what_it_cannot_record(root, tmp_path, cli):
    outcome = cli("convert", root / "formats/tables/scores.csv", tmp_path / "out.csv", "--lower-is-better")
    assert "does not record that low scores are good" in outcome.err
    _, [warning] = convert([root / "formats/tables/scores.csv"], tmp_path / "out.csv", lower_is_better=True)
    assert (warning.code, warning.facts["lost"]) == ("not_recorded", ["lower_is_better"])
    assert cli("convert", tmp_path / "out.csv", tmp_path / "out.csv").status == 2


def test_inspect(root, cli):
    path = root / "formats/cmt-reviews.xls"
    assert "scores 1 to 5, higher is better" in cli("inspect", path).out
    summary = json.loads(cli("inspect", path, "--json").out)
    assert summary["counts"] == {"judgements": 32, "items": 6, "raters": 3, "tasks": 2, "dropped": {"blank": 2}}
    assert [row["question"] for row in summary["questions"]] == ["Overall score", "Confidence"]
    assert (summary["settings"]["format"], summary["warnings"], summary["version"]) == ("cmt", [], peerrank.__version__)


@pytest.mark.parametrize("words", [["--scale", "5,1"], ["--order", "a,A"], ["--format", "nope"], ["--encoding", "zip"]])
def test_bad_options_exit_2(root, cli, words):
    outcome = cli("inspect", root / "formats/essays.pgf", *words)
    assert outcome.status == 2 and words[0] in outcome.err
