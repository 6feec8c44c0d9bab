"""A student who goes by several names in the rankings gets the grade that one name would give."""

import pandas as pd
import pytest

from peerrank.errors import InputError

RANKS = (
    "rater,item,rank / ana@x.org,cho@x.org,1 / ana@x.org,ben@x.org,2 / ana@x.org,dev@x.org,3 / "
    "ben@x.org,cho@x.org,1 / ben@x.org,ana@x.org,2 / ben@x.org,dev@x.org,3 / "
    "cho@x.org,ana@x.org,1 / cho@x.org,ben@x.org,2 / cho@x.org,dev@x.org,3 / "
    "dev@x.org,ana@x.org,1 / dev@x.org,cho@x.org,2 / dev@x.org,ben@x.org,3"
)
PAIRS = (
    "rater,left,right,winner / ana@x.org,cho@x.org,ben@x.org,left / ana@x.org,dev@x.org,ben@x.org,right / "
    "ben@x.org,cho@x.org,ana@x.org,left / ben@x.org,dev@x.org,ana@x.org,right / "
    "cho@x.org,ana@x.org,ben@x.org,left / cho@x.org,ben@x.org,dev@x.org,left / "
    "dev@x.org,ana@x.org,cho@x.org,left / dev@x.org,ben@x.org,cho@x.org,right"
)


@pytest.fixture
def ranked(small):
    return small.edit('scale = [0, 10]\noptions = { method = "scavg" }', "options = { curve = [70, 10] }")


@pytest.mark.parametrize("reviews", [RANKS, PAIRS], ids=["ranks", "pairs"])
def test_work_ranked_under_two_names_is_graded_as_under_one(ranked, reviews):
    expected = ranked.write(a=reviews).grades()
    assert expected["grade"].notna().all()
    grades = ranked.edit("ana@x.org,cho@x.org", "ana@x.org,Cho Pak", "a.csv").grades()
    pd.testing.assert_frame_equal(grades, expected)


def test_one_students_work_in_two_places_of_a_list_stops(ranked):
    ranked.write(a=RANKS).edit("ana@x.org,dev@x.org", "ana@x.org,Cho Pak", "a.csv")
    with pytest.raises(InputError, match=r"'ana@x\.org' ranked .*'Cho Pak'") as stop:
        ranked.run()
    assert stop.value.code == "repeated_judgements"


def test_two_staff_grades_under_two_names_of_one_student_stop(small):
    small.write(
        a="rater,item,score,gold / ana@x.org,cho@x.org,8,7 / ben@x.org,Cho Pak,6,9 / cho@x.org,ana@x.org,5, / "
        "dev@x.org,ben@x.org,6, / ana@x.org,dev@x.org,7,"
    )
    with pytest.raises(InputError, match="another staff grade"):
        small.run()
