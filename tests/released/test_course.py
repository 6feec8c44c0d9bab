"""A policy, overrides and frozen grades of the first release still give the grades that were released."""

import shutil
from pathlib import Path

import pandas as pd

import peerrank


def test_a_frozen_term_keeps_every_grade(root, tmp_path):
    shutil.copytree(root / "examples/course", tmp_path, dirs_exist_ok=True)
    shutil.copytree(Path(__file__).parent / "fixtures/course", tmp_path, dirs_exist_ok=True)
    released = pd.read_csv(tmp_path / "released.csv")
    grades = peerrank.course(tmp_path / "course.toml").grades
    assert grades["student"].tolist() == released["student"].tolist()
    has_grade = released["grade"].notna()
    pd.testing.assert_series_equal(grades["grade"], released["grade"])
    parts = ["work", "reviewing", "factor"]
    pd.testing.assert_frame_equal(grades.loc[has_grade, parts], released.loc[has_grade, parts])
