import pandas as pd
import pytest

import peerrank
from peerrank.io.gold_and_weights import read_weights
from peerrank.io.reliabilities import read_reliabilities


def saved(tmp_path, text, name="class_userrels.txt", encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return tmp_path / name


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Lee, Zoë 4.0000\n12 2.0000\nteam 3 1.0000\n", "utf-8"),
        ("Lee, Zoë 180.0000\n12 90.0000\nteam 3 45.0000\n", "utf-8"),
        ("\r\nLee, Zoë  4.0 \r\n\r\n12 2\r\nteam 3 1", "utf-8-sig"),
        ("Lee, Zoë 4,0000\n12 2,0000\nteam 3 1,0000\n", "utf-16"),
        ("Lee, Zoë\t4\n12\t2\nteam 3\t1\n", "utf-8"),
        ('"Lee, Zoë", 4\n12, 2\nteam 3, 1\n', "utf-8"),
        ("Grader;Reliability\nLee, Zoë;0,8\n12;0,4\nteam 3;0,2\n", "utf-8"),
    ],
)
def test_reliabilities_in_any_unit_are_relative_to_their_median(tmp_path, text, encoding):
    weights = read_reliabilities(saved(tmp_path, text, "renamed.txt", encoding))
    assert weights == pytest.approx({"Lee, Zoë": 2, "12": 1, "team 3": 0.5})


def test_a_rater_at_or_below_zero_adds_nothing(tmp_path):
    path = saved(tmp_path, "a 0.9000\nb 0.3000\nc 0.0000\nd -0.2000\ne -0.8000\n")
    assert read_reliabilities(path) == pytest.approx({"a": 1.5, "b": 0.5, "c": 0, "d": 0, "e": 0})


def test_weights_are_taken_as_they_stand_whatever_the_reliabilities(tmp_path):
    path = saved(tmp_path, "Week 3\nrater,reliability,weight\na,0.9,3\nb,-0.4,0\nc,,\n", "raters.csv")
    assert read_reliabilities(path) == read_reliabilities(tmp_path) == {"a": 3, "b": 0}


def test_a_rater_may_be_called_raters():
    assert read_reliabilities(pd.Series({"raters": 2.0})) == {"raters": 2}


@pytest.mark.parametrize(
    ("text", "raters"),
    [
        ("grdr_Ann Lee 3.0000\ngrdr_bo 1.0000\n", ["Ann Lee", "bo"]),
        ("rvwrid_AnnLee 3.0000\nrvwrid_bo 1.0000\n", ["Ann Lee", "bo"]),
        ("grdr_ann 3.0000\ngrdr_bo 1.0000\n", ["grdr_ann", "grdr_bo"]),
    ],
)
def test_legacy_ids_find_their_raters(tmp_path, text, raters):
    weights, warnings = read_weights(saved(tmp_path, text), raters)
    assert (weights.tolist(), warnings) == ([1.5, 0.5], [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no weights"),
        ("a 1.0000\nb high\nc 2.0000\n", "line 2: 'b high' is not a name, a space and a reliability"),
        ("a 0.0000\nb -1.0000\n", "no reliability is above 0"),
        ("TASK ID: 1\nx 2.0000\ny 1.0000\n", "The reliabilities are beside it"),
        ("rater,weight\na,1\nb,-1\n", "line 3, column 'weight': a weight cannot be negative"),
        ("reliability,weight\n0.9,1\n", "no column 'rater'"),
        ("item,score,rank\nx,1,1\n", "no column 'weight'"),
    ],
)
def test_refusals(tmp_path, text, message):
    with pytest.raises(peerrank.InputError, match=message):
        read_reliabilities(saved(tmp_path, text))


def test_a_folder_must_hold_the_reliabilities_of_one_run(tmp_path):
    with pytest.raises(peerrank.InputError, match=r"has no raters\.csv"):
        read_reliabilities(tmp_path)
    saved(tmp_path, "a 1.0000\n", "bt_userrels.txt")
    assert read_reliabilities(tmp_path) == {"a": 1}
    saved(tmp_path, "a 2.0000\n", "pl_userrels.txt")
    with pytest.raises(peerrank.InputError, match=r"'bt_userrels\.txt', 'pl_userrels\.txt'"):
        read_reliabilities(tmp_path)
