"""What happens to plans in the course of a term: reruns, several files of conflicts, a joiner and large groups."""

import shutil

import pandas as pd
import pytest

import peerrank
from peerrank.assignment.inputs import read_constraints
from peerrank.assignment.options import AssignOptions


@pytest.fixture
def cases(root):
    return root / "tests/cases/assign"


def reviews_in(path):
    return set(pd.read_csv(path)[["rater", "item"]].itertuples(index=False))


def test_a_plan_with_scores_is_not_replaced_and_the_advice_works(cli, cases, tmp_path):
    sheet = tmp_path / "assignments.csv"
    shutil.copy(cases / "filled-in.csv", sheet)
    command = ["assign", cases / "roster.csv", "--reviews", 3, "--out", tmp_path]
    outcome = cli(*command)
    assert outcome.status == 1 and "--keep" in outcome.err
    assert list(tmp_path.iterdir()) == [sheet]
    assert sheet.read_bytes() == (cases / "filled-in.csv").read_bytes()
    assert cli(*command, "--keep", sheet).status == 0
    assert pd.read_csv(sheet).equals(pd.read_csv(cases / "filled-in.csv"))


def test_a_repeated_conflicts_adds_to_the_first(cli, cases, tmp_path):
    weeks = [cases / "week1.csv", cases / "week2.csv"]
    flags = ["--conflicts", weeks[0], "--conflicts", weeks[1]]
    assert cli("assign", cases / "roster.csv", "--reviews", 3, *flags, "--out", tmp_path).status == 0
    barred = reviews_in(weeks[0]) | reviews_in(weeks[1])
    assert not reviews_in(tmp_path / "assignments.csv") & barred
    result = peerrank.assign(cases / "roster.csv", 3, conflicts=[weeks[0], pd.read_csv(weeks[1])])
    assert result.assignments.equals(pd.read_csv(tmp_path / "assignments.csv"))
    assert result.counts["barred"] == len(barred)


def test_a_committee_takes_several_tables_of_conflicts():
    reviewers = pd.DataFrame({"reviewer": ["ana", "ben", "cho"]})
    tables = [pd.DataFrame({"reviewer": [name], "paper": ["p1"]}) for name in ("ana", "ben")]
    result = peerrank.assign(reviewers, 1, items=pd.DataFrame({"paper": ["p1"]}), conflicts=tables)
    assert result.assignments.to_numpy().tolist() == [["cho", "p1"]]


def test_a_late_joiner_moves_only_as_many_reviews_as_they_take_on(cli, cases, tmp_path):
    week1 = cases / "week1.csv"
    assert cli("assign", cases / "roster-late.csv", "--reviews", 3, "--keep", week1, "--out", tmp_path).status == 0
    plan = reviews_in(tmp_path / "assignments.csv")
    assert len(plan & reviews_in(week1)) == 33
    assert [sum(review[side] == "s13" for review in plan) for side in (0, 1)] == [3, 3]


def large_class(n_groups):
    numbers = range(3000)
    return pd.DataFrame({"student": [f"s{n}" for n in numbers], "group": [f"g{n % n_groups}" for n in numbers]})


def test_two_large_groups_review_each_other():
    result = peerrank.assign(large_class(2), 4, individual=True)
    group = result.raters.set_index("rater")["group"]
    assert (result.assignments["rater"].map(group) != result.assignments["item"].map(group)).all()
    assert set(result.raters["reviews"]) == {4}
    (warning,) = result.warnings
    assert warning.code == "not_connected" and "allow no connected design" in warning


@pytest.mark.parametrize(
    ("columns", "options", "choices"),
    [
        ({}, {"individual": True}, {2000}),
        ({}, {"individual": True, "conflicts": pd.DataFrame({"one": ["g0"], "other": ["g1"]})}, {1000, 2000}),
        ({"conflicts": ["g1", "g2", "g0"] * 1000}, {"individual": True}, {1000}),
        ({}, {"items": pd.DataFrame({"item": range(3000), "author": large_class(3)["student"]})}, {2000}),
    ],
    ids=["groups", "groups in conflict", "each student names a group", "anonymous items"],
)
def test_rules_about_large_groups_are_not_listed_pair_by_pair(columns, options, choices):
    eligible = read_constraints(large_class(3).assign(**columns), AssignOptions(4, **options)).eligibility()
    assert set(eligible.choices_by_item) == choices
    assert len(eligible.barred) + len(eligible.barred_cohorts) <= 2 * 3000
