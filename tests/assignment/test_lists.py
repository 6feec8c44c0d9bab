"""lists.csv, which is mailed to the reviewers row by row."""

import pandas as pd
import pytest

import peerrank

STUDENTS = pd.DataFrame(
    {
        "id": ["s3", "s1", "s2", "s4"],
        "name": ["Zoë Ruiz", "Ben Ode", "=Cho Park", "Di Khan"],
        "email": ["zoe@example.edu", "ben@example.edu", "cho@example.edu", ""],
    }
)


def test_each_student_has_a_row_with_their_own_name_address_and_work(tmp_path):
    result = peerrank.assign(STUDENTS, 2)
    assert list(result.lists.columns) == ["rater", "name", "email", "reviews", "items"]
    assert result.lists.iloc[:, :3].to_numpy().tolist() == sorted(STUDENTS.to_numpy().tolist())
    listed = [[row.rater, item] for row in result.lists.itertuples() for item in row.items.split("; ")]
    assert listed == result.assignments.to_numpy().tolist()
    result.save(tmp_path)
    text = (tmp_path / "lists.csv").read_text(encoding="utf-8")
    assert text.startswith("\ufeffrater,") and "Zoë Ruiz" in text and "'=Cho Park" in text


@pytest.mark.parametrize(
    "columns",
    [
        {"First name": "Ana", "Last name": "Ruiz", "Email address": "ana@example.edu"},
        {"Student": "Ruiz, Ana", "SIS Login ID": "ana@example.edu"},
        {"Tutor email": "tutor@example.edu", "Full name": "Ana Ruiz", "E-mail": "ana@example.edu"},
    ],
)
def test_names_and_addresses_as_platforms_export_them(columns):
    lists = peerrank.assign(pd.DataFrame({"ID": [1, 2, 3], **columns}), 1).lists
    assert lists.loc[0, ["rater", "name", "email"]].tolist() == ["1", "Ana Ruiz", "ana@example.edu"]


def test_a_bare_roster_and_an_idle_student():
    people = pd.DataFrame({"student": ["a", "b", "c"], "cap": [0, None, None], "tutor": "t@example.edu"})
    lists = peerrank.assign(people, 1).lists
    assert lists.loc[0].tolist() == ["a", "a", "", 0, ""]


@pytest.mark.parametrize("pairs", [False, True])
def test_a_row_names_no_author_of_anonymous_work(pairs):
    work = pd.DataFrame({"item": ["w7", "w8", "w9", "w10"], "author": STUDENTS["name"], "title": [*"ABC", ""]})
    earlier = peerrank.assign(STUDENTS, 1, items=work, pairs=pairs).assignments
    result = peerrank.assign(STUDENTS, 2, items=work, pairs=pairs, keep=earlier)
    for row in result.lists.to_dict("records"):
        others = STUDENTS[STUDENTS["id"] != row["rater"]].to_numpy().ravel()
        assert not [detail for detail in others if detail and detail in str(row)]
        assert row["titles"] == row["items"].replace("w7", "A").replace("w8", "B").replace("w9", "C")
        assert row["items"].count(" vs ") == (row["reviews"] if pairs else 0)


@pytest.mark.parametrize("heading", ["SIS Login ID", "Username"])
def test_a_roster_without_addresses_gives_logins(heading):
    people = pd.DataFrame({"ID": [3, 1, 2], "Student": ["Ruiz, Ana", "Ode, Ben", "Park, Cho"], heading: [*"abc"]})
    lists = peerrank.assign(people, 1).lists
    assert lists.loc[0, ["rater", "name", "email", "login"]].tolist() == ["1", "Ben Ode", "", "b"]


def test_a_plan_with_authors_in_place_of_work_ids_bars_them_under_new_ids():
    people = pd.DataFrame({"student": [f"s{number}" for number in range(8)]})

    def pairs_met(prefix, **options):
        work = pd.DataFrame({"item": [f"{prefix}{number}" for number in range(8)], "author": people["student"]})
        result = peerrank.assign(people, 3, items=work, **options)
        return result.assignments.merge(result.items, on="item")[["rater", "authors"]].set_axis(
            ["rater", "author"], axis=1
        )

    met = pairs_met("w")
    assert pairs_met("x", conflicts=met).merge(met).empty
