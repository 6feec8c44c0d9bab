"""What `gradebook.csv` holds, and what is said of it, when the roster is a platform's export."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import peerrank
from tests.grading.notices import warning_codes, warning_with

CASES = Path(__file__).parents[1] / "cases/upload"
BACKUP = CASES / "moodle/essay.mbz"
EXPORT = CASES / "moodle/grades.csv"


def reviews_among(students):
    return pd.DataFrame({"rater": students, "item": np.roll(students, 1), "score": [6, 7, 9]})


def assert_has_points(result, maximum):
    gradebook = result.gradebook
    expected = gradebook["grade"] * maximum / 100
    np.testing.assert_allclose(gradebook[f"grade out of {maximum}"], expected, atol=0.0051)
    assert warning_with(result, "gradebook_maximum").facts["maximum"] == maximum


def test_moodles_export_time_comes_last_and_the_blank_rows_are_named():
    result = peerrank.grade(BACKUP, value="grade", roster=EXPORT)
    assert len(result.gradebook) == 12 and result.gradebook.columns[-1] == "Last downloaded from this course"
    assert set(result.gradebook.iloc[:, -1]) == {"1798700470"}
    assert warning_with(result, "blanks_erase").facts["students"] == ["jon@example.org"]
    assert "new_column_maximum" not in warning_codes(result)


def test_a_workshops_backup_gives_the_grades_in_its_points_too():
    assert_has_points(peerrank.grade(BACKUP, value="grade", roster=EXPORT), 80)


@pytest.mark.parametrize("maximum", [90, 100])
def test_a_maximum_other_than_100_adds_a_column(maximum):
    judgements = peerrank.read(BACKUP, value="grade")
    judgements = replace(judgements, _gradebook_maxima=dict.fromkeys(judgements.questions[0].tasks, maximum))
    result = peerrank.grade(judgements, roster=EXPORT)
    if maximum == 100:
        assert not result.gradebook.columns.str.contains("out of").any()
    else:
        assert_has_points(result, maximum)


def test_grades_on_another_scale_than_a_new_moodle_columns_are_announced():
    result = peerrank.grade(reviews_among(["kai@example.org", "cho@example.org", "gus@example.org"]), roster=EXPORT)
    assert warning_with(result, "new_column_maximum").facts["maximum"] == 100


def test_brightspaces_end_of_line_comes_last():
    result = peerrank.grade(reviews_among(["ana", "ben", "cho"]), roster=CASES / "other-lms/brightspace.csv")
    assert result.gradebook.iloc[:, -1].to_dict() == {0: "#", 1: "#", 2: "#"}
    assert result.gradebook.columns[-1] == "End-of-Line Indicator" and "blanks_erase" not in warning_codes(result)


def test_a_plain_class_list_gets_no_word_of_imports():
    roster = pd.DataFrame({"student": ["ana", "ben", "cho", "dev"]})
    result = peerrank.grade(reviews_among(["ana", "ben", "cho"]), roster=roster)
    assert "students_ungraded" in warning_codes(result)
    assert {"blanks_erase", "new_column_maximum"}.isdisjoint(warning_codes(result))
