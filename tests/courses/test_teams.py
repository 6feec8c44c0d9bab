import numpy as np
import pytest

from peerrank.courses.webpa import webpa
from peerrank.errors import InputError
from tests.grading.notices import warning_codes, warning_with


def factors(ratings, self_ratings=True):
    rater, ratee = np.nonzero(~np.isnan(ratings))
    return webpa(rater, ratee, ratings[rater, ratee], np.zeros(len(ratings), dtype=int), self_ratings=self_ratings)


@pytest.mark.parametrize("answered", [5, 4, 1])
def test_the_factor_is_webpas(answered):
    ratings = np.random.default_rng(answered).integers(1, 6, (5, 5)).astype(float)
    ratings[answered:] = np.nan
    expected = np.nansum(ratings / ratings.sum(axis=1, keepdims=True), axis=0) * 5 / answered
    assert factors(ratings).factor == pytest.approx(expected)


def test_without_self_ratings():
    ratings = np.random.default_rng(0).integers(1, 6, (4, 4)).astype(float)
    others = ratings * ~np.eye(4, dtype=bool)
    assert factors(ratings, self_ratings=False).factor == pytest.approx(
        (others / others.sum(axis=1)[:, None]).sum(axis=0)
    )


@pytest.mark.parametrize("self_ratings", [True, False])
def test_an_equal_team_gets_1_each_whoever_answers(self_ratings):
    ratings = np.array([[3.0] * 4, [5, 5, np.nan, 5], [0] * 4, [np.nan] * 4])
    assert factors(ratings, self_ratings=self_ratings).factor == pytest.approx(1)


@pytest.fixture
def project(small):
    return small.write(
        course='roster = "roster.csv" / [[assignment]] / name = "P" / marks = "marks.csv" / contributions = "c.csv" / '
        "self_ratings = true",
        roster="student,group / a,Red / b,Red / c,Red / d,Blue / e,Blue / f,",
        marks="group,grade / red,90 / BLUE,60 / Green,70",
        c="rater,reviewee,score / a,a,5 / a,b,3 / a,c,2 / b,a,5 / b,b,4 / b,c,1 / a,d,1 / gone,a,1",
    )


def test_a_teams_mark_is_shared_out(project):
    result = project.run()
    grades = result.grades.set_index("student")
    teams = result.teams.set_index("student")
    assert grades["factor"].tolist()[:5] == [1.5, 1.05, 0.45, 1, 1]
    assert grades["grade"].tolist()[:5] == [100, 92.25, 65.25, 60, 60] and np.isnan(grades.loc["f", "grade"])
    assert teams.loc["b", ["self", "peers", "gap"]].tolist() == [1.2, 0.9, 0.3]
    assert "did not rate the team" in grades.loc["c", "note"] and not teams.loc["c", "answered"]
    assert {"not_on_roster", "rated_outside_team", "team_not_rated", "missing_work"} <= set(warning_codes(result))
    project.edit('"c.csv"', '"c.csv"\ncap = 1.1\ncontribution_share = 1')
    assert project.grades()["grade"].tolist()[:3] == [99, 94.5, 40.5]


def test_teams_come_from_their_own_file_where_the_roster_has_none(project):
    project.write(teams=project.read("roster"), roster="student / a / b / c / d / e / f")
    with pytest.raises(InputError, match=r"key 'marks'.*give the key 'groups'"):
        project.run()
    assert project.edit('"c.csv"', '"c.csv"\ngroups = "teams.csv"').grades().loc["b", "grade"] == 92.25


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"marks": "group,grade / Red,120"}, "line 2: 120 is not from 0 to 100"),
        ({"marks": "group,grade / Red,80 / red,70"}, "two different marks"),
        ({"marks": "group,grade / Red,B+"}, "is not a number"),
        ({"c": "team,rater,reviewee,score / Red,a,b,3 / Blue,d,b,4"}, "'b' is in several teams"),
        ({"c": "rater,reviewee,score / a,b,3 / a,c,-4"}, "cannot be negative"),
    ],
)
def test_bad_marks_and_ratings_stop(project, files, message):
    with pytest.raises(InputError, match=message):
        project.write(**files).run()


def test_blanks_do_not_leave_a_member_to_rate_themselves(project):
    result = project.write(c="rater,reviewee,score / a,a,5 / a,b,5 / b,a,5 / b,b,5 / c,a,1 / c,b,1 / c,c,8").run()
    assert result.grades["factor"].tolist()[:3] == pytest.approx([2.3 / 3, 2.3 / 3, 4.4 / 3], abs=1e-4)
    assert warning_with(result, "teammate_left_blank").facts["students"] == ["a", "b"]


def test_the_readings_on_offer_are_given_as_lines_of_the_course_file(project):
    with pytest.raises(InputError) as stop:
        project.write(c="rater,a,b,c,d,e / a,4,4,2,, / b,5,3,2,, / d,,,,3,1 / e,,,,2,2").run()
    line = next(line for line in str(stop.value).splitlines() if 'layout = "item-columns"' in line)
    assert project.edit('"c.csv"', f'"c.csv"\n{line}').grades()["factor"].tolist()[:5] == [1.35, 1.05, 0.6, 1.25, 0.75]


def test_a_form_with_a_pair_of_columns_for_each_teammate(small):
    policy = 'roster = "roster.csv" / [[assignment]] / name = "A" / marks = "marks.csv" / groups = "teams.csv"'
    small.write(
        course=f'{policy} / contributions = "form.csv"',
        marks="group,grade / T,80",
        teams="student,group / ana@x.org,T / ben@x.org,T / cho@x.org,T",
        form="Email Address,Teammate 1 name,Teammate 1 contribution,Teammate 2 name,Teammate 2 contribution / "
        "ana@x.org,Ben Ode,3,Cho Pak,1 / ben@x.org,Cho Pak,1,Ana Ruiz,3 / cho@x.org,Ana Ruiz,2,Ben Ode,2",
    )
    by_form = small.grades()["grade"].dropna().to_dict()
    rows = ["ana,ben,3", "ana,cho,1", "ben,cho,1", "ben,ana,3", "cho,ana,2", "cho,ben,2"]
    small.write(form=" / ".join(["rater,reviewee,score", *(row.replace(",", "@x.org,") for row in rows)]))
    assert by_form == small.grades()["grade"].dropna().to_dict() and by_form["cho@x.org"] < 80 < by_form["ana@x.org"]
