"""Which reviews count and which are owed, and who may get a zero."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import peerrank
from peerrank.errors import InputError
from tests.courses.conftest import Folder
from tests.grading.notices import warning_codes, warning_with


@pytest.fixture
def case(tmp_path):
    """Open a policy for a class of six, each of whom is to review the next three."""

    def open_case(name):
        folder = Folder(Path(shutil.copytree(Path(__file__).with_name("cases"), tmp_path / name)))
        return folder.write(course=(folder.path / f"{name}.toml").read_text(encoding="utf-8"))

    return open_case


def add_key(folder, line):
    return folder.edit("scale =", f"{line}\nscale =")


def add_outsiders(folder, *names):
    return folder.edit("[[assignment]]", f"outsiders = {list(names)}\n[[assignment]]")


def test_an_address_is_the_student_with_that_login(case):
    result = case("by-address").run()
    pd.testing.assert_frame_equal(result.grades, case("plain").run().grades)
    assert result.counts["dropped"]["self-review"] == 1


def test_a_login_is_the_student_with_that_address(small):
    expected = small.edit("scale =", "review_share = 0.2\nscale =").grades()
    small.write(a=small.read("a").replace("@x.org", "", regex=True))
    pd.testing.assert_frame_equal(small.grades(), expected)


def test_the_same_login_at_another_domain_is_somebody_else(case):
    folder = case("by-address").edit("u4@example.edu,104,10", "u1@elsewhere.org,102,0", "by-address.csv")
    assert folder.run().held_back["rater"].tolist() == ["u1@elsewhere.org"]
    pd.testing.assert_frame_equal(folder.grades(), case("plain").grades())


def test_grade_matches_addresses_to_logins_too(case):
    path = case("by-address").path
    result = peerrank.grade(path / "by-address.csv", roster=path / "canvas.csv")
    assert result.gradebook["reviews_done"].tolist() == [3] * 6


@pytest.mark.parametrize("column", ["rater", "item"])
def test_many_names_that_match_nobody_stop_the_run(case, column):
    folder = case("plain")
    reviews = folder.read("reviews")
    reviews[column] = reviews[column].replace({"101": "ann", "102": "bob", "103": "cat"})
    with pytest.raises(InputError, match=r"3 of the (reviewers|authors) match nobody") as stop:
        folder.write(reviews=reviews).run()
    assert stop.value.code == "roster_mismatch"


def test_the_advice_for_names_that_match_nobody_works(case):
    expected = case("skipped").edit("skipped.csv", "reviews.csv").grades()["grade"].tolist()
    folder = case("plain")
    private = {f"10{number}": f"home{number}@mail.org" for number in range(1, 7)}
    folder.write(reviews=folder.read("reviews").replace({"rater": private}))
    with pytest.raises(InputError, match="column headed 'email'"):
        folder.run()
    folder.write(canvas=folder.read("canvas").assign(email=["", *private.values()]))
    assert folder.grades()["grade"].tolist() == expected


def test_an_export_may_cover_more_sections_than_the_roster(small):
    small.write(roster="email / ana@x.org")
    assert small.edit("scale =", "review_share = 0.2\nscale =").grades()["work"].tolist() == [80]


@pytest.mark.parametrize("has_plan", [True, False])
def test_one_student_under_a_private_address_gets_no_zero(case, has_plan):
    folder = case("plain")
    if not has_plan:
        folder.edit('plan = "plan.csv"', "")
    folder.write(reviews=folder.read("reviews").replace({"rater": {"101": "home@mail.org"}}))
    result = folder.run()
    assert result.grades["grade"].isna().tolist() == [True, *[False] * 5]
    assert warning_with(result, "may_be_theirs").facts["students"] == ["101"]
    assert add_outsiders(folder, "home@mail.org").grades().loc["101", "reviewing"] == 0


def test_a_misspelt_author_gets_no_zero(small):
    small.write(a=small.read("a").replace({"item": {"ana@x.org": "anna@x.org"}}))
    assert np.isnan(small.edit("scale =", 'missing = "zero"\nscale =').grades().loc["ana@x.org", "grade"])
    assert add_outsiders(small, "anna@x.org").grades().loc["ana@x.org", "grade"] == 0


def test_reviews_outside_the_plan_or_the_roster_are_held_back(case):
    result = case("unplanned").run()
    pd.testing.assert_frame_equal(result.grades, case("plain").run().grades)
    assert result.held_back[["rater", "item", "reason"]].to_numpy().tolist() == [
        ["105", "104", "not in the plan"],
        ["106", "104", "not in the plan"],
        ["visitor@example.com", "104", "not on the roster"],
    ]
    assert result.counts["dropped"]["held back"] == 3


def test_a_listed_outsider_in_the_plan_counts(case):
    folder = case("unplanned").edit("106,103", "106,103\nvisitor@example.com,104", "plan.csv")
    assert len(folder.run().held_back) == 3
    assert add_outsiders(folder, "visitor@example.com").run().held_back["rater"].tolist() == ["105", "106"]


def test_rankings_outside_the_plan_are_held_back(case):
    folder = case("unplanned").edit("scale = [0, 10]", 'options = { curve = [70, 10], method = "bt" }')
    reviews = folder.read("unplanned")[:-1]
    reviews["rank"] = reviews.pop("score").astype(int).groupby(reviews["rater"]).rank(ascending=False, method="first")
    with_extra = folder.write(unplanned=reviews).grades()["work"]
    planned = reviews[:-2].assign(rank=reviews[:-2].groupby("rater")["rank"].rank())
    pd.testing.assert_series_equal(with_extra, folder.write(unplanned=planned).grades()["work"])


def test_another_weeks_plan_stops_the_run(term):
    with pytest.raises(InputError, match="does not fit the reviews") as stop:
        term.edit("plan1.csv", "plan2.csv").run()
    assert stop.value.code == "plan_mismatch"


def test_skipped_reviews_are_owed_and_unreviewed_work_is_no_zero(case):
    result = case("skipped").run()
    grades = result.grades.set_index("student")
    assert result.owed.to_numpy().tolist() == [["Essay", student, "103"] for student in ("101", "102", "106")]
    assert (grades.loc[["101", "102", "106"], "reviewing"] < 100 * 2 / 3).all()
    assert grades.loc["103", ["work", "grade"]].isna().all()
    assert warning_with(result, "unreviewed_work").facts["students"] == ["103"]


def test_work_that_is_known_to_be_missing_is_not_owed(case):
    folder = case("skipped")
    advice = warning_with(folder.run(), "unreviewed_work").partition("say so: ")[2]
    result = add_key(folder, advice).run()
    assert result.owed.empty and result.grades["work"][2] == 0 and result.grades["reviewing"].min() > 95
    with pytest.raises(InputError, match="'not_submitted': '1003' is no student"):
        folder.edit('"103"', "1003").run()


def test_reviews_of_missing_work_are_held_back(case):
    result = add_key(case("plain"), "not_submitted = 103").run()
    assert set(result.held_back["reason"]) == {"work not submitted"} and np.isnan(result.grades["grade"][2])


def test_work_with_only_its_authors_review_is_no_zero(small):
    small.write(a=small.read("a")[2:]).edit("dev@x.org,6", "dev@x.org,6\nana@x.org,ana@x.org,9", "a.csv")
    grades = small.edit("scale =", 'missing = "zero"\nscale =').grades()
    assert np.isnan(grades.loc["ana@x.org", "grade"]) and "unreviewed" in grades.loc["ana@x.org", "note"]


def test_unreviewed_work_under_an_anonymous_id_gives_nobody_a_zero(case):
    folder = case("skipped")
    reviews = folder.read("skipped")
    plan = folder.read("plan")
    folder.write(skipped=reviews.assign(author=reviews["item"], item="e" + reviews["item"]))
    result = folder.write(plan=plan.assign(item="e" + plan["item"])).run()
    assert set(result.owed["item"]) == {"e103"} and np.isnan(result.grades["grade"][2])


def test_nobody_owes_a_review_to_a_student_who_has_left(case):
    result = case("skipped").edit('"Park, Chloe",103,u3,A,\n', "", "canvas.csv").run()
    assert result.owed.empty and "reviews_waived" in warning_codes(result)


def test_the_first_review_of_an_assignment_leaves_the_rest_owed(case):
    folder = case("plain")
    assert len(folder.write(reviews=folder.read("reviews")[:4]).run().owed) == 14


@pytest.mark.parametrize(
    ("extensions", "late"),
    [
        ('{ "Ben Ode" = 2030-03-02 }', [0, 0, 2, 0]),
        ('{ "ben@x.org" = 2030-03-02T08:00:00 }', [0, 1, 2, 0]),
        ("{ ben = 2030-03-02, cho = 2030-03-09 }", [0, 0, 0, 0]),
    ],
)
def test_one_student_may_have_a_later_deadline(small, extensions, late):
    small.write(a=small.read("a").assign(timestamp=[*["2030-03-02 09:00"] * 3, *["2030-03-01 09:00"] * 5]))
    add_key(small, f"deadline = 2030-03-01\nextensions = {extensions}")
    assert small.run().raters["late"].tolist() == late


@pytest.mark.parametrize(
    ("extensions", "message"),
    [
        ("{ zoe = 2030-03-02 }", "'zoe' is not on the roster"),
        ("{ ben = 2030-02-02 }", "before the key 'deadline'"),
        ("{ ben.ode = 2030-03-02 }", "has a dot in quotes"),
        ("{ ben = 2030-03-02T08:00:00Z }", "has an offset"),
    ],
)
def test_an_extension_that_cannot_be_applied_stops_the_run(small, extensions, message):
    small.write(a=small.read("a").assign(timestamp="2030-03-01 09:00"))
    with pytest.raises(InputError, match=message):
        add_key(small, f"deadline = 2030-03-01\nextensions = {extensions}").run()


def test_a_members_own_claim_moves_no_factor_and_shows_as_a_gap(case):
    result = case("selfish").run()
    assert result.grades["grade"].tolist() == [80] * 6
    assert result.teams.set_index("student")["gap"].idxmax() == "101"


def test_a_form_that_names_each_teammate(case):
    assert case("team-form").grades()["factor"].tolist()[:4] == pytest.approx([1, 7 / 6, 13 / 12, 3 / 4], abs=1e-4)


def test_advice_in_warnings_can_be_followed_in_the_course_file(case):
    folder = (
        case("plain").write(staff="item,grade / 101,5 / 102,4").edit("106,103,9", "106,103,9\n106,103,8", "reviews.csv")
    )
    result = add_key(folder, 'gold = "staff.csv"').run()
    assert "--no-gold" not in warning_with(result, "moved_by_few_staff")
    assert "options = { duplicates = ... }" in warning_with(result, "repeated_judgements")


def test_a_mark_under_a_misspelt_name_gives_its_student_no_zero(small):
    small.write(
        course='roster = "roster.csv" / [[assignment]] / name = "Exam" / marks = "m.csv" / missing = "zero"',
        m="student,grade / anna,70 / ben,80 / cho,60 / dev,75",
    )
    assert small.grades()["grade"].isna().tolist() == [True, False, False, False]
    with pytest.raises(InputError, match="3 of the students with marks match nobody"):
        small.write(m="student,grade / anna,70 / benn,80 / choo,60 / dev,75").run()


def test_one_review_under_a_private_address_costs_no_marks(case):
    grades = case("plain").edit("101,102,7", "home@mail.org,102,7", "reviews.csv").grades()
    assert grades["grade"].isna().tolist() == [True, *[False] * 5]


def test_a_review_from_an_earlier_plan_stands_in_for_a_new_one(case):
    folder = case("plain")
    expected = folder.grades()
    folder.write(old=folder.read("plan")).edit("101,102", "101,106", "plan.csv")
    assert len(folder.run().owed) == 1
    pd.testing.assert_frame_equal(add_key(folder, 'earlier_plans = "old.csv"').grades(), expected)


def test_one_member_cannot_make_a_groups_work_missing(small):
    small.write(
        roster="student,team / a,Red / b,Red / c,Blue / d,Blue",
        a="rater,item,score / a,Blue,6 / b,Blue,7 / c,Red,9 / d,Red,8",
    )
    with pytest.raises(InputError, match="is also that of 'b'"):
        add_key(small, 'not_submitted = "a"').run()
    assert small.edit('= "a"', '= "Red"').grades()["grade"].isna().tolist() == [True, True, False, False]


@pytest.mark.parametrize(("right", "wrong"), [("Ben Ortiz,4,Chloe", "Ben Ortis,4,Chloe"), (",u2,", ",u22,")])
def test_a_misspelt_teammate_withholds_that_teams_grades(case, right, wrong):
    grades = case("team-form").edit(right, wrong, "team-form.csv").grades()
    assert grades["grade"].isna().tolist() == [True] * 4 + [False] * 2


@pytest.mark.parametrize("name", ["103", "Chloe Park", "u3", "u3@example.edu"])
def test_staff_grades_and_overrides_may_use_any_name(case, name):
    folder = add_key(case("plain"), 'gold = "staff.csv"').write(staff=f"item,grade / {name},8 / 101,7")
    assert folder.grades().loc["103", "work"] == 80
    folder.write(o=f"student,assignment,grade,reason / {name},Essay,19/20,Appeal / gone,Essay,1/20,Old")
    add_outsiders(folder.edit("[[", 'overrides = "o.csv"\n[['), "gone")
    assert folder.grades().loc["103", "grade"] == 95


def test_notes_on_the_list_of_owed_reviews_are_never_erased(case):
    folder = case("skipped")
    folder.run().save(folder.path / "out")
    folder.write(**{"out/owed": folder.read("out/owed").assign(reminded="yes")})
    with pytest.raises(InputError) as stop:
        folder.run().save(folder.path / "out")
    assert stop.value.code == "sheet_filled"


@pytest.mark.parametrize(
    ("line", "message"), [("76,,Appeal", "76/80 or 76/100"), ("+2/80,,Appeal", "put it in the column 'change'")]
)
def test_an_appeal_that_could_lower_the_grade_stops(case, line, message):
    folder = case("plain").edit("20.00", "80.00", "canvas.csv").edit("[[", 'overrides = "o.csv"\n[[')
    with pytest.raises(InputError, match=message):
        folder.write(o=f"student,assignment,grade,change,reason / 101,Essay,{line}").run()


@pytest.mark.parametrize(("points", "stops"), [(80, True), (150, True), (50, False), (300, False)])
def test_marks_that_would_do_in_the_columns_own_points_stop(case, points, stops):
    folder = case("plain").edit("20.00", f"{points}", "canvas.csv")
    folder.write(
        course='roster = "canvas.csv" / [[assignment]] / name = "Exam" / marks = "m.csv" / column = "Essay (901)"',
        m="student,grade / 101,60 / 102,78 / 103,80 / 104,79 / 105,80 / 106,80",
    )
    if stops:
        with pytest.raises(InputError, match=f"may be out of {points}"):
            folder.run()
    else:
        assert folder.grades()["grade"].iloc[0] == 60


def test_a_released_grade_that_was_raised_in_the_platform_stays(case):
    folder = case("plain")
    first = folder.run()
    first.save(folder.path / "released")
    imported = first.upload.fillna("")
    imported.loc[1, "Essay (901)"] = 19.5
    upload = add_key(folder.write(canvas=imported), 'frozen = "released"').run().upload
    assert "101" not in upload["ID"].tolist() and len(upload) == 6
