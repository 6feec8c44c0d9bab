"""A run into a folder that already holds grades lists every one that it changes."""

from pathlib import Path

import pandas as pd
import pytest

import peerrank
from peerrank.cli.main import main
from tests.grading.notices import warning_codes, warning_with

CASES = Path(__file__).with_name("cases")


def test_a_revised_review_lists_every_grade_that_moves(tmp_path, capsys):
    grades = []
    for name in ("plain", "revised"):
        assert main(["course", str(CASES / f"{name}.toml"), "--out", str(tmp_path)]) == 0
        grades.append(pd.read_csv(tmp_path / "grades.csv", index_col="student")["grade"])
        assert ("changes.csv" in capsys.readouterr().err) == (name == "revised")
    changes = pd.read_csv(tmp_path / "changes.csv", index_col="student").sort_index()
    moved = grades[0] != grades[1]
    assert changes["released"].tolist() == grades[0][moved].tolist() and moved.sum() > 1
    assert changes["now"].tolist() == grades[1][moved].tolist() and set(changes["status"]) == {"changed"}
    assert "grades_changed" in (tmp_path / "summary.json").read_text(encoding="utf-8")


def test_a_run_that_changes_nothing_lists_nothing(small):
    out = small.path / "out"
    small.run().save(out)
    small.run().save(out)
    assert not (out / "changes.csv").exists()
    small.edit("dev@x.org,6", "dev@x.org,8", "a.csv").run().save(out)
    assert pd.read_csv(out / "changes.csv").to_numpy().tolist() == [["dev@x.org", "A", 50, 60, 10, "changed"]]
    result = small.run()
    result.save(out)
    assert pd.read_csv(out / "changes.csv").empty and "grades_changed" not in warning_codes(result)


def test_a_grade_that_goes_is_listed_under_whatever_id(small):
    out = small.path / "out"
    small.run().save(out)
    names = dict(small.read("roster").to_numpy())
    result = small.write(a=small.read("a")[2:].replace(names)).run()
    result.save(out)
    assert result.changes[["student", "released"]].to_numpy().tolist() == [["Ana Ruiz", 80]]
    assert result.changes["now"].isna().all()


def test_grade_lists_its_changes_too(tmp_path):
    first = peerrank.grade(CASES / "reviews.csv", method="scavg")
    first.save(tmp_path)
    second = peerrank.grade(CASES / "revised.csv", method="scavg")
    second.save(tmp_path)
    changes = pd.read_csv(tmp_path / "changes.csv")
    assert changes[["item", "released", "now"]].to_numpy().tolist() == [[102, 7, pytest.approx(17 / 3, abs=0.005)]]
    assert warning_with(second, "grades_changed").facts["names"] == ["102"]
