"""Overrides, frozen grades and missing work."""

import numpy as np
import pandas as pd
import pytest

from peerrank.errors import InputError
from tests.grading.notices import warning_codes, warning_with

HEADER = "student,assignment,grade,change,reason / "


def with_overrides(small, rows):
    if "overrides" not in small.file.read_text(encoding="utf-8"):
        small.edit("[[assignment]]", 'overrides = "o.csv"\n[[assignment]]')
    return small.write(o=HEADER + rows)


def test_an_override_changes_nobody_else(term):
    before = term.run().grades
    after = term.edit("s04,Essay 1,,5/100", "S04,essay 1,12%,", "overrides.csv").run().grades
    moved = after[before["grade"].fillna(-1) != after["grade"].fillna(-1)]
    assert moved[["student", "assignment", "grade"]].to_numpy().tolist() == [["s04", "Essay 1", 12]]
    assert "missed the appendix" in moved["note"].item()
    pd.testing.assert_frame_equal(before.drop(columns=["grade", "note"]), after.drop(columns=["grade", "note"]))


def test_overrides_apply_in_order_and_stay_within_the_scale(small):
    rows = "Ana Ruiz,A,50,,redone / ana@x.org,A,,-2.5,late / cho@x.org,A,,+20,appeal / dev@x.org,A,excused,,ill"
    result = with_overrides(small, rows).run()
    assert result.grades["grade"].tolist()[:3] == [47.5, 60, 100]
    assert result.totals["note"][3] == "excused from A"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("anna@x.org,A,70,,appeal", "line 2: 'anna@x.org' is not on the roster. Did you mean 'ana@x.org'"),
        ("ana@x.org,B,70,,appeal", "no assignment 'B'"),
        ("ana@x.org,A,70,5,appeal", "either a 'grade' or a 'change'"),
        ("ana@x.org,A,,,appeal", "either a 'grade' or a 'change'"),
        ("ana@x.org,A,170,,appeal", "'170' cannot be used"),
        ("ana@x.org,A,B+,,appeal", "cannot be used"),
        ("ana@x.org,A,70,,", "needs a 'reason'"),
        ("ana@x.org,A,,5,appeal / Ana Ruiz,A,,5,appeal", "line 3: it repeats"),
        ("ana@x.org,A,excused,,ill / ana@x.org,A,,5,appeal", "no grade to change"),
    ],
)
def test_an_override_that_cannot_be_applied_stops_the_run(small, rows, message):
    with pytest.raises(InputError, match=message):
        with_overrides(small, rows).run()


def test_frozen_grades_stay_and_say_what_would_have_changed(small):
    with_overrides(small, "ana@x.org,A,,5,appeal").edit(
        "dev@x.org,Dev Sen", "dev@x.org,Dev Sen\neli@x.org,Eli Tam", "roster.csv"
    )
    small.run().save(small.path / "released")
    small.edit("scale =", 'frozen = "released/grades.csv"\nscale =')
    assert small.run().changes.empty
    small.edit("score\n", "score\ndev@x.org,ana@x.org,2\nana@x.org,ben@x.org,9\nana@x.org,eli@x.org,7\n", "a.csv")
    result = with_overrides(small, "ana@x.org,A,,5,appeal upheld / cho@x.org,A,,1,typo").run()
    assert result.grades["grade"].tolist() == [85, 60, 91, 50, 70] and result.grades["work"][0] == 80
    assert result.changes.to_numpy().tolist() == [
        ["ana@x.org", "A", 80, 60, -20, "frozen"],
        ["ben@x.org", "A", 60, 70, 10, "frozen"],
    ]
    assert "would now be 70.00" in result.grades["note"][1]
    assert result.steps.groupby("student")["points"].sum().tolist() == [85, 60, 91, 50, 70]
    assert result.steps[:2][["step", "points"]].to_numpy().tolist() == [
        ["Mean of 3 reviews", 60],
        ["The work keeps its released mark", 20],
    ]
    with pytest.raises(InputError, match="is an input"):
        result.save(small.path / "released")
    undone = with_overrides(small, "").run()
    assert undone.grades["grade"][0] == 80 and "override_undone" in warning_codes(undone)


def test_a_frozen_term_is_the_term_that_was_released_even_under_another_policy(term):
    released = term.run()
    released.save(term.path / "released")
    frozen = term.edit("column =", 'frozen = "released"\ncolumn =').edit("_share = 0.2", "_share = 0.5").run()
    pd.testing.assert_series_equal(frozen.grades["grade"], released.grades["grade"])
    assert frozen.upload.equals(released.upload) and len(frozen.changes) > 40


@pytest.mark.parametrize(("key", "grade", "total"), [("", np.nan, np.nan), ("zero", 0, 20), ("excused", np.nan, 80)])
def test_missing_work_is_neither_a_silent_zero_nor_dropped(small, key, grade, total):
    block = '[[assignment]]\nname = "B"\nmarks = "b.csv"\nweight = 3\n' + (key and f'missing = "{key}"\n')
    small.write(course=small.file.read_text() + block, b="student,grade / Ben Ode,100 / Cho Pak,50 / Dev Sen,0")
    result = small.run()
    np.testing.assert_equal(result.grades["grade"][1], grade)
    np.testing.assert_equal(result.totals["total"].tolist(), [total, 90, 60, 12.5])
    assert "no mark" in result.grades["note"][1] and result.totals["note"][0]
    assert warning_with(result, "missing_work").facts["students"] == ["ana@x.org"]


def test_a_mark_that_says_what_it_is_out_of_is_taken_so(small):
    rows = "ana@x.org,A,45/50,,appeal / ben@x.org,A,,-1 out of 20,late / cho@x.org,A,85%,,appeal"
    assert with_overrides(small, rows).grades()["grade"].tolist() == [90, 55, 85, 50]
    small.write(
        course='roster = "roster.csv" / [[assignment]] / name = "B" / marks = "b.csv"',
        b="student,grade / Ana Ruiz,45/50 / Ben Ode,30/50",
    )
    assert small.grades()["grade"].tolist()[:2] == [90, 60]
    with pytest.raises(InputError, match="out of 50, but the key 'scale' ends at 60"):
        small.edit("marks =", "scale = [0, 60]\nmarks =").run()
