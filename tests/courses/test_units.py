"""Overrides, marks and staff grades that may be in the assignment's own points, and the course file's own text."""

import re

import numpy as np
import pytest

from peerrank.courses.units import find_likelier_maximum
from peerrank.data.numbers import full_marks, parse_number
from tests.courses.cases import copy_case, stop_of, with_overrides


def test_an_appeal_in_the_columns_points_stops_and_its_advice_works(tmp_path):
    case = copy_case("units/appeal", tmp_path)
    message = stop_of(case, "ambiguous_units")
    assert "appeal.csv, line 2" in message
    uploaded = {}
    for spelling in re.findall(r"19/\d+", message):
        case.write(appeal=f"student,assignment,grade,reason / 103,Essay,{spelling},Appeal upheld")
        uploaded[spelling] = case.run().upload.set_index("ID")["Essay (901)"]["103"]
    assert uploaded == {"19/20": 19, "19/100": 3.8}


@pytest.mark.parametrize(
    ("keys", "typed"),
    [
        ("out_of = 20", "19"),
        ("out_of = 20", "19 points"),
        ("out_of = 20", "21"),  # A bonus takes it past full marks.
        ("out_of = 50", "45"),
        ("out_of = 80", "66"),
        ("", "9"),  # The reviews are out of 10.
    ],
)
def test_a_grade_that_is_likelier_in_the_assignments_points_stops(small, keys, typed):
    with_overrides(small.edit("scale =", f"{keys}\nscale ="), f"ana@x.org,A,{typed},,appeal")
    own_points = re.findall(r"\d+/\d+", stop_of(small, "ambiguous_units"))[0]
    assert with_overrides(small, f"ana@x.org,A,{own_points},,appeal").grades()["grade"].iloc[0] > 80


def test_a_rubrics_points_count_and_every_maximum_is_offered(term):
    message = stop_of(term.edit("s04,Essay 1,,5/100", "s04,Essay 1,26,", "overrides.csv"), "ambiguous_units")
    assert re.findall(r"26/\d+", message) == ["26/30", "26/50", "26/100"]


def test_late_work_that_had_a_zero_or_no_grade_is_checked_too(small):
    small.edit("Dev Sen", "Dev Sen\neli@x.org,Eli Tam", "roster.csv").edit("scale =", "out_of = 20\nscale =")
    stop_of(with_overrides(small, "eli@x.org,A,15,,handed in late"), "ambiguous_units")
    stop_of(small.edit("scale =", 'missing = "zero"\nscale ='), "ambiguous_units")


@pytest.mark.parametrize("block", ['marks = "m.csv" / scale = [0, 40]', 'marks = "stated.csv"'])
def test_the_scale_of_staff_marks_counts_as_the_assignments_points(small, block):
    small.write(
        course=f'roster = "roster.csv" / [[assignment]] / name = "A" / {block}',
        m="student,grade / ana@x.org,30",
        stated="student,grade / ana@x.org,30/40",
    )
    assert "33/40" in stop_of(with_overrides(small, "ana@x.org,A,33,,appeal"), "ambiguous_units")


@pytest.mark.parametrize(
    ("out_of", "row", "grade"),
    [
        (20, "ana@x.org,A,0,", 0),
        (20, "ana@x.org,A,85,", 85),
        (20, "ana@x.org,A,40,", 40),
        (50, "ana@x.org,A,55,", 55),
        (100, "ana@x.org,A,35,", 35),
        (200, "ana@x.org,A,85,", 85),
        (20, "ana@x.org,A,19%,", 19),
        (50, "ana@x.org,A,,5", 85),
        (20, "ana@x.org,A,,-30", 50),
        (20, "ana@x.org,A,,0", 80),
        (20, "ana@x.org,A,,2/20", 90),
        (100, "ana@x.org,A,,1", 81),
    ],
)
def test_an_override_that_is_plainly_out_of_100_or_says_its_maximum_is_applied(small, out_of, row, grade):
    with_overrides(small.edit("scale =", f"out_of = {out_of}\nscale ="), f"{row},appeal")
    assert small.grades()["grade"][row.partition(",")[0]] == grade


def test_the_released_examples_change_of_5_on_an_essay_out_of_50_stays_out_of_100(term):
    term.write(overrides="student,assignment,grade,change,reason / s04,Essay 1,,5,Appeal upheld")
    result = term.run()
    assert result.steps.query("student == 's04' and assignment == 'Essay 1'")["points"].iloc[-1] == 5
    assert "change_out_of_100" in [warning.code for warning in result.warnings]


@pytest.mark.parametrize(
    ("out_of", "change"), [(20, 3), (20, 5), (20, -10), (10, 4), (25, 4), (30, 5), (50, 8), (200, 20)]
)
def test_a_bare_change_that_may_be_in_the_assignments_points_stops_and_the_advice_works(small, out_of, change):
    small.edit("scale =", f"out_of = {out_of}\nscale =")
    assert f"{change}/{out_of}" in stop_of(with_overrides(small, f"ben@x.org,A,,{change},appeal"), "ambiguous_units")
    grades = with_overrides(small, f"ben@x.org,A,,{change}/{out_of},appeal").grades()["grade"]
    assert grades["ben@x.org"] == pytest.approx(60 + 100 * change / out_of, abs=0.005)


def test_a_bare_change_that_was_released_still_applies_until_it_is_altered(small):
    small.edit("scale =", 'out_of = 20\nfrozen = "released.csv"\nscale =')
    small.write(released="student,assignment,grade,note / ben@x.org,A,63,overridden from 60.00: appeal")
    assert with_overrides(small, "ben@x.org,A,,3,appeal").grades()["grade"]["ben@x.org"] == 63
    stop_of(with_overrides(small, "ben@x.org,A,,4,appeal"), "ambiguous_units")


def test_small_changes_on_few_points_stop_and_are_all_listed(small):
    with_overrides(small.edit("scale =", "out_of = 20\nscale ="), "ana@x.org,A,,+2,appeal / ben@x.org,A,,-1,late")
    assert re.findall(r"-?\d/\d+", stop_of(small, "ambiguous_units")) == ["2/20", "2/100", "-1/20", "-1/100"]


def test_marks_in_the_columns_points_stop_and_the_advice_works(tmp_path):
    case = copy_case("units/marks20", tmp_path)
    own, hundred = re.findall(r"scale = \[0, \d+\]", stop_of(case, "ambiguous_units"))
    assert case.edit("marks =", f"{own}\nmarks =").run().upload["Essay (901)"][1:].tolist() == [18, 17, 19, 15, 16, 20]
    assert case.edit(own, hundred).grades()["grade"].tolist() == [18, 17, 19, 15, 16, 20]


def with_marks(small, marks, keys=""):
    rows = " / ".join(f"{name}@x.org,{mark}" for name, mark in zip(["ana", "ben", "cho", "dev"], marks, strict=True))
    course = f'roster = "roster.csv" / [[assignment]] / name = "A" / marks = "m.csv" / {keys}'
    return small.write(course=course, m=f"student,grade / {rows}")


@pytest.mark.parametrize(
    ("marks", "keys"),
    [
        ([15, 17, 21, 0], "out_of = 20"),  # One has a bonus.
        ([15, 17, 81, 16], "out_of = 20"),  # One is mistyped.
        ([45, 51, 38, 55], "out_of = 60"),
        ([15, 17, 19, 12], ""),
        ([35, 42, 48, 30], "out_of = 100"),
        ([0.85, 0.7, 0.9, 0.6], ""),
    ],
)
def test_marks_that_are_likelier_on_another_scale_stop(small, marks, keys):
    stop_of(with_marks(small, marks, keys), "ambiguous_units")


@pytest.mark.parametrize(
    ("marks", "keys"),
    [([55, 71, 18, 90], "out_of = 20"), ([35, 71, 48, 66], "out_of = 50"), ([20, 35, 61, 28], ""), ([0] * 4, "")],
)
def test_marks_that_are_plainly_out_of_100_stand_without_a_warning(small, marks, keys):
    result = with_marks(small, marks, keys).run()
    assert result.grades["grade"].tolist() == marks and not result.warnings


@pytest.mark.parametrize("maximum", [5, 10, 20, 30, 50, 60])
def test_simulated_columns_are_told_apart(maximum):
    rng = np.random.default_rng(maximum)
    for _ in range(100):
        grades = rng.normal(rng.uniform(60, 88), rng.uniform(6, 16), rng.integers(10, 200)).clip(0, 100)
        assert find_likelier_maximum((grades * maximum / 100).round(1), [maximum]) == maximum
        assert find_likelier_maximum(grades.round(), [maximum]) is None


def with_gold(term, grades):
    rows = " / ".join(f"s0{number},{grade}" for number, grade in enumerate(grades, 1))
    return term.write(gold=f"item,grade / {rows}")


@pytest.fixture
def term_with_gold(term):
    return term.edit('plan = "plan1.csv"', 'plan = "plan1.csv"\ngold = "gold.csv"')


@pytest.mark.parametrize(("grades", "maximum"), [([21, 25, 24], 30), ([36, 42, 41], 50), (["21/30", "25/30"], 30)])
def test_staff_grades_in_other_points_than_the_rubrics_total_stop(term_with_gold, grades, maximum):
    message = stop_of(with_gold(term_with_gold, grades), "ambiguous_units")
    assert "key 'gold'" in message and f"out of {maximum}." in message


@pytest.mark.parametrize(
    ("grades", "marks"), [([70, 83, 0], [70, 83, 0]), (["21/100", "25/100"], [21, 25]), (["21%", "25%"], [21, 25])]
)
def test_staff_grades_out_of_100_stand(term_with_gold, grades, marks):
    assert with_gold(term_with_gold, grades).grades("Essay 1")["work"].tolist()[: len(marks)] == marks


def test_staff_grades_must_be_on_the_scale_of_the_reviews(small):
    small.edit('scale = [0, 10]\noptions = { method = "scavg" }', 'gold = "gold.csv"\nout_of = 20')
    stop_of(small.write(gold="item,grade / ana@x.org,17 / ben@x.org,12"), "ambiguous_units")
    assert small.write(gold="item,grade / ana@x.org,8.5 / ben@x.org,6").grades()["work"].tolist()[:2] == [85, 60]


def test_a_maximum_in_brackets_is_read(tmp_path):
    assert copy_case("units/of-50", tmp_path).grades()["grade"].tolist() == [90, 80]


@pytest.mark.parametrize(
    "text", ["45 (of 50)", "45 (out of 50 points)", "45 (/50)", "45 points out of 50", "45 pts/50"]
)
def test_ways_to_write_a_maximum(text):
    assert (parse_number(text), full_marks([text])) == (45, 50)


@pytest.mark.parametrize("text", ["85 (max. 90)", "85 (von 90)", "85 (of 90", "85/0"])
def test_a_second_number_that_is_not_understood_stops(small, text):
    stop_of(with_overrides(small, f"ana@x.org,A,{text},,appeal"), "ambiguous_units")
    stop_of(with_marks(small, [text, 70, 80, 60]), "ambiguous_units")


@pytest.mark.parametrize("typed", [r'"data\roster.csv"', r"'data\rooster.csv'", r'"data\\rooster.csv"'])
def test_a_path_with_backslashes_gets_advice_that_works(tmp_path, typed):
    case = copy_case("units/backslash", tmp_path).edit(r'"data\roster.csv"', typed)
    (advised,) = re.findall(r'as in (".*")', stop_of(case, "bad_course_file"))
    assert case.edit(typed, advised.replace("rooster", "roster")).grades()["grade"].tolist() == [70, 80]


def test_a_course_file_in_utf_16_is_read(tmp_path):
    assert copy_case("units/utf16", tmp_path).grades()["grade"].tolist() == [70, 80]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_course_file_is_read_however_it_was_saved(small, encoding, line_end):
    text = small.edit('"A"', '"Résumé für März"').file.read_text(encoding="utf-8")
    small.file.write_bytes(text.replace("\n", line_end).encode(encoding))
    assert set(small.run().grades["assignment"]) == {"Résumé für März"}


@pytest.mark.parametrize("content", [b"", bytes(range(256)) * 4])
def test_a_course_file_that_is_empty_or_no_text_stops(small, content):
    small.file.write_bytes(content)
    assert "--encoding" not in stop_of(small, "bad_course_file")
