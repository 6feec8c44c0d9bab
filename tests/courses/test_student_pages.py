import itertools
import re
import shutil
from collections import defaultdict

import numpy as np
import pytest

import peerrank
from peerrank.courses.webpa import webpa
from tests.courses.conftest import Folder
from tests.pages import check_that_it_adds_up, quotes_of, tables_of, text_of


def pages_of(result):
    files = result._files()
    return {name[len("students/") : -len(".html")]: page() for name, page in files.items() if "students/" in name}


def steps_of(page):
    return [step for table in tables_of(page, "Step") for step in table[1:-1]]


@pytest.fixture
def cases(root, tmp_path):
    return Folder(shutil.copytree(root / "tests/cases/pages", tmp_path / "cases"))


def test_every_figure_adds_up(term):
    for page in pages_of(term.run()).values():
        check_that_it_adds_up(page)
        sums = re.findall(r"is ([\d.]+)/(\d+) of \((\d+) \+ (\d+)% of ([\d.]+)\), which is ([\d.]+\d)", page)
        for credited, due, base, percent, agreement, mark in np.array(sums, dtype=float):
            assert credited / due * (base + percent / 100 * agreement) == pytest.approx(mark, abs=0.011)
    assert len(sums) == len(tables_of(page, "Review")) == len(tables_of(page, "Criterion")) == 2


def test_a_writer_s_first_name_is_removed(cases):
    pages = pages_of(peerrank.course(cases.path / "signed.toml"))
    assert [quotes_of(page) for page in pages.values()] == [["Weak thesis. - [a student]"] * 3] * 6


def test_names_glued_to_punctuation_and_first_names_in_a_reason_are_removed(small):
    small.write(
        a=small.read("a").assign(comments="Well argued.Dev Sen (ben.ode)"),
        o="student,assignment,change,reason / ana@x.org,A,2,Cho was unfair to Ana",
    ).edit("[[assignment]]", 'overrides = "o.csv"\n[[assignment]]\ncomments = "comments"')
    page = pages_of(small.run())["ana@x.org"]
    assert quotes_of(page) == ["Well argued.[a student] ([a student])"] * 2
    assert steps_of(page)[-1][0] == "Changed by staff: [a student] was unfair to Ana"


def test_the_count_of_reviews_survives_a_freeze(term):
    term.run().save(term.path / "released")
    term.write(essay1=term.read("essay1")[:-1]).edit('plan = "plan1.csv"', 'plan = "plan1.csv"\nfrozen = "released"')
    pages = pages_of(term.run()).values()
    for page in pages:
        check_that_it_adds_up(page)
        assert re.search(r"You did \d of 4 reviews", page.split("<h2>")[1])
    assert any("You did 4 of 4 reviews. Your mark for reviewing stays as it was released" in page for page in pages)


@pytest.mark.parametrize("self_ratings", ["true", "false"])
def test_a_team_of_two_sees_no_factor_and_staff_see_everything(cases, self_ratings):
    cases.edit("contributions =", f"self_ratings = {self_ratings}\ncontributions =", "selfish.toml")
    result = peerrank.course(cases.path / "selfish.toml")
    pages = pages_of(result)
    grade = f"{result.grades.set_index('student')['grade']['105']:.2f}"
    assert set(re.findall(r"\d+\.\d+", text_of(pages["105"]))) == {grade}
    assert "factor" not in text_of(pages["105"]) and "factor of" in text_of(pages["101"])
    assert result.steps.query("student == '105'")["step"].str.contains("factor of").any()


def team_course(folder, ratings, keys):
    """Write a course in which two outsiders review the work of the team a, b, c, d."""
    rows = " / ".join(f"{rater},{ratee},{score}" for (rater, ratee), score in ratings.items())
    return folder.write(
        course=f'roster = "roster.csv" / [[assignment]] / name = "P" / reviews = "p.csv" / scale = [0, 100] / '
        f'options = {{ method = "scavg" }} / contributions = "ratings.csv" / {keys}',
        roster="student,group / a,T / b,T / c,T / d,T / x,U / y,U",
        p="rater,item,score / x,T,80 / y,T,80 / a,U,70 / b,U,70",
        ratings=f"rater,reviewee,score / {rows}",
    )


@pytest.mark.parametrize("self_ratings", ["true", "false"])
@pytest.mark.parametrize("answering", ["ab", "abc"])
def test_with_few_ratings_a_page_says_no_more_than_the_grade(tmp_path, self_ratings, answering):
    """Whatever b gave, a's page is the one that staff could get by marking the team otherwise."""
    rest_of_pages = set()
    grades = set()
    for from_b, team_mark in itertools.product([1, 3, 5], [60, 100]):
        ratings = dict.fromkeys(itertools.product(answering, "abcd"), 3) | {("b", "a"): from_b}
        folder = team_course(Folder(tmp_path), ratings, f"self_ratings = {self_ratings}")
        result = folder.edit(",T,80", f",T,{team_mark}", "p.csv").run()
        grade = f"{result.grades['grade'][0]:.2f}"
        grades.add(grade)
        rest_of_pages.add(pages_of(result)["a"].replace(grade, "GRADE"))
    assert len(rest_of_pages) == 1 and len(grades) >= 5


def test_a_frozen_factor_is_not_shown_because_ratings_came_in_later(tmp_path):
    ratings = dict.fromkeys(itertools.product("ab", "abcd"), 3) | {("b", "a"): 1}
    team_course(Folder(tmp_path), ratings, "").run().save(tmp_path / "released")
    ratings |= dict.fromkeys(itertools.product("cd", "abcd"), 3)
    assert "factor of" in pages_of(team_course(Folder(tmp_path), ratings, "").run())["a"]
    frozen = pages_of(team_course(Folder(tmp_path), ratings, 'frozen = "released"').run())["a"]
    assert len(steps_of(frozen)) == 1 and "80" not in text_of(frozen)

    team_course(Folder(tmp_path), ratings, "").run().save(tmp_path / "complete")
    assert "factor of" in pages_of(team_course(Folder(tmp_path), ratings, 'frozen = "complete"').run())["a"]


def test_a_factor_from_three_teammates_never_says_who_gave_what():
    """Try every way in which three teammates can each rate the reader and two others from 1 to 5."""
    forms_of_part = defaultdict(list)
    for form in itertools.product(range(1, 6), repeat=3):
        forms_of_part[round(3 * form[0] / sum(form), 9)].append(form)
    choices = list(itertools.product(forms_of_part, repeat=3))
    pairs = np.array([(rater, ratee) for rater in range(4) for ratee in range(4) if rater != ratee])
    for parts in choices[::997]:
        ratings = np.concatenate([(3, 3, 3), *(forms_of_part[part][0] for part in parts)]).astype(float)
        factor = webpa(*pairs.T, ratings, np.zeros(4, dtype=int), self_ratings=False).factor[0]
        assert factor == pytest.approx(np.mean(parts))

    choices_of_factor = defaultdict(list)
    for parts in choices:
        choices_of_factor[round(sum(parts) / 3, 4)].append(parts)
    # The reader learns the first teammate's part where every choice that gives this factor agrees on it.
    telling = [same for same in choices_of_factor.values() if len({parts[0] for parts in same}) == 1]
    assert all(len(set(parts)) == 1 for same in telling for parts in same)
    n_telling = sum(len(forms_of_part[parts[0]]) ** 3 for same in telling for parts in same)
    assert n_telling == 263  # The manual gives this figure, out of 125 ** 3.


def test_reviews_without_raters_lose_every_classmate_s_first_name(small):
    small.write(a=small.read("a").drop(columns="rater").assign(comments="Well done, Ana. - Dev"))
    result = small.edit("[[assignment]]", '[[assignment]]\ncomments = "comments"').run()
    assert set(quotes_of(pages_of(result)["ana@x.org"])) == {"Well done, Ana. - [a student]"}
    assert set(result.reviews["rater"]) == {""} and "report.html" in [
        path.name for path in result.save(small.path / "out")
    ]


def test_rankings_are_shown_as_places(small):
    small.write(a=small.read("a").assign(score=[1, 1, 2, 2, 1, 1, 2, 2]).rename(columns={"score": "rank"}))
    result = small.edit('scale = [0, 10]\noptions = { method = "scavg" }', "options = { curve = [70, 10] }").run()
    page = pages_of(result)["ana@x.org"]
    check_that_it_adds_up(page)
    assert "place 1 of 2 (2 times)" in page or "it won 2, tied 0 and lost 0" in page
    assert len(result.reviews) == 8 and result.reviews["score"].isna().all()
