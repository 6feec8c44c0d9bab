"""A staff grade that states its full marks is on the scale of the reviews, or the run stops."""

import openpyxl
import pandas as pd
import pytest

import peerrank


def reviews(scores=(8, 9, 5, 6, 7, 7), suffix=""):
    return pd.DataFrame({"rater": list("abacbc"), "item": list("xxyyzz"), "score": [f"{n}{suffix}" for n in scores]})


def grade_of_x(data, gold, **options):
    return peerrank.grade(data, gold=gold, **options).items.set_index("item").loc["x", "score"]


@pytest.mark.parametrize("grade", ["25/30", "5/30", "4 out of 5", "8%"])
@pytest.mark.parametrize(("suffix", "options"), [("", {}), ("", {"scale": (0, 10)}), ("/10", {})])
def test_other_full_marks_stop(grade, suffix, options):
    with pytest.raises(peerrank.InputError, match=grade) as refusal:
        grade_of_x(reviews(suffix=suffix), {"x": grade}, **options)
    assert refusal.value.code == "ambiguous_units"


@pytest.mark.parametrize(
    ("data", "options"),
    [(reviews(), {"scale": (0, 30)}), (reviews(suffix="/30"), {}), (reviews((30, 24, 15, 18, 21, 21)), {})],
)
def test_the_reviews_own_full_marks_stand(data, options):
    assert grade_of_x(data, {"x": "25/30"}, **options) == 25


def test_a_column_of_staff_grades_in_the_export_is_checked_too():
    data = reviews().assign(gold=["25/30", "25/30", "", "", "", ""])
    with pytest.raises(peerrank.InputError, match="--scale 0,30") as refusal:
        grade_of_x(data, None)
    assert refusal.value.code == "ambiguous_units"
    assert grade_of_x(data, None, scale=(0, 30)) == 25


def test_a_workbooks_percentage_is_out_of_one(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["item", "grade"])
    book.active.append(["x", 0.85])
    book.active["B2"].number_format = "0%"
    book.save(path := tmp_path / "staff.xlsx")
    with pytest.raises(peerrank.InputError, match="85%") as refusal:
        grade_of_x(reviews(), path, scale=(0, 10))
    assert refusal.value.code == "ambiguous_units"
    assert grade_of_x(reviews((0.8, 0.9, 0.5, 0.6, 0.7, 0.7)), path) == 0.85
