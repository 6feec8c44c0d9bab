"""A report has fewer charts than a long rubric has questions."""

import numpy as np
import pandas as pd

CRITERIA = ["Thesis", "Evidence", "Analysis", "Structure", "Style", "Citations", "Mechanics"]


def write_simulated_reviews(path, criteria):
    """Write a class of twelve, in which each student scores the next three on every criterion."""
    pairs = [(f"s{rater}", f"s{(rater + step) % 12}") for rater in range(12) for step in (1, 2, 3)]
    reviews = pd.DataFrame(pairs, columns=["rater", "item"])
    reviews[criteria] = np.random.default_rng(0).integers(1, 6, size=(len(reviews), len(criteria)))
    reviews.to_csv(path, index=False)
    return path


def assert_saved(folder, criteria):
    assert set(criteria) <= set(pd.read_csv(folder / "items.csv")["question"])
    report = (folder / "report.html").read_text(encoding="utf-8")
    assert all(f"Raters of {criterion}" in report for criterion in criteria)


def test_seven_criteria_are_saved_with_a_report(cli, tmp_path):
    reviews = write_simulated_reviews(tmp_path / "reviews.csv", CRITERIA)
    assert cli("grade", reviews, "--out", tmp_path / "out").status == 0
    assert_saved(tmp_path / "out", CRITERIA)


def test_a_rubric_of_six_criteria_and_its_total_are_saved_with_a_report(cli, tmp_path):
    criteria = CRITERIA[:6]
    reviews = write_simulated_reviews(tmp_path / "reviews.csv", criteria)
    rubric = tmp_path / "rubric.csv"
    pd.DataFrame({"criterion": criteria, "max": 5, "weight": 1}).to_csv(rubric, index=False)
    assert cli("grade", reviews, "--rubric", rubric, "--out", tmp_path / "out").status == 0
    assert_saved(tmp_path / "out", criteria)
