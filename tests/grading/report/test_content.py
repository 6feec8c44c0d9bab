"""The report leads with what its reader must decide, and gives one grade everywhere."""

import io
import re
from collections import Counter
from decimal import ROUND_HALF_UP, Decimal

import numpy as np
import pandas as pd
import pytest

import peerrank
from bench.simulate import simulate_class
from peerrank.report.content import Table
from tests.pages import tables_of


@pytest.fixture(scope="module")
def conference(root):
    cutoffs = ["accept=4", "discuss=2.5", "reject"]
    return peerrank.grade(root / "formats/cmt-reviews.xls", value="Overall score", cutoff=cutoffs, regrade=2)


def table_in(result, title):
    (section,) = [section for section in result._page().sections if section.title == title]
    return next(block for block in section.blocks if isinstance(block, Table))


def open_report(page, result, folder, width):
    result.save(folder)
    page.set_viewport_size({"width": width, "height": 900})
    page.goto((folder / "report.html").as_uri())


def test_close_calls_come_first_with_their_titles_and_reviews(conference):
    assert conference._page().sections[0].title == "Close calls"
    table = table_in(conference, "Close calls")
    expected = conference.items.query("p_band <= 0.9").sort_values("p_band")
    assert table.frame["item"].tolist() == (expected["item"] + ": " + expected["title"]).tolist()
    assert table.frame["line"].tolist() == np.where(expected["score"] > 3.25, "accept (4)", "discuss (2.5)").tolist()
    for row, item in enumerate(expected["item"]):
        scores = table.details.frame["score"][np.equal(table.details.owner, row)]
        assert sorted(scores) == sorted(conference.reviews["score"][conference.reviews["item"] == item])
    assert "Trains & boats" in table_in(conference, "For staff to grade next").frame["item"][0]


@pytest.mark.parametrize(
    ("options", "column"),
    [({"cutoff": 6}, "p_cutoff"), ({"cutoff": 6, "lower_is_better": True}, "p_cutoff"), ({"top": 5}, "p_top")],
)
def test_close_calls_at_one_line_say_on_which_side_they_are(root, options, column):
    result = peerrank.grade(root / "examples/class/reviews.csv", **options)
    probability = result.items.set_index("item")[column]
    calls = table_in(result, "Close calls").frame.set_index("item")
    assert calls["side"].to_dict() == (probability[probability.between(0.1, 0.9)] >= 0.5).to_dict()
    assert result._page().figures["Close calls"] == str(len(calls))


def test_a_grade_that_is_rounded_across_a_cutoff_is_explained():
    scores = {"near": 5.996, "on": 6, "above": 8, "below": 3}
    rows = [(rater, item, score + error) for item, score in scores.items() for rater, error in (("a", -1), ("b", 1))]
    reviews = pd.DataFrame(rows, columns=["rater", "item", "score"])
    result = peerrank.grade(reviews, method="scavg", reliability=False, cutoff=["pass=6", "fail"], feedback=True)
    assert "Rounding takes the score of 'near' across a cutoff" in str(result)
    explained = [name for name, text in result._files().items() if "which is 5.996." in str(text)]
    assert explained == ["feedback/near.html"]


@pytest.mark.browser
@pytest.mark.parametrize("width", [320, 1100])
def test_a_chair_sees_the_deciding_columns_and_each_track_s_name(conference, page, tmp_path, width):
    open_report(page, conference, tmp_path, width)
    for section, chance in ("Close calls", "Chance of another band"), ("Ranking", "Chance of that band"):
        table = page.locator("section", has=page.get_by_role("heading", name=section)).locator(".scroll")
        edge = table.bounding_box()["x"] + table.bounding_box()["width"]
        for heading in "Item", "Band", "Score", chance:
            box = table.get_by_role("button", name=heading, exact=True).bounding_box()
            assert box["x"] + box["width"] <= edge
    if width == 320:
        page.goto(page.locator("figure img").nth(1).get_attribute("src"))
    title = page.locator("svg text", has_text="Short papers").bounding_box()
    legend = page.locator("svg", has_text="Short papers").locator("text", has_text="95% interval").bounding_box()
    assert title["y"] + title["height"] <= legend["y"]


@pytest.mark.browser
def test_a_class_of_600_has_one_grade_everywhere(page, tmp_path):
    scores = simulate_class(600, 8).scores.assign(score=lambda table: table["score"].round())
    scores["item"] = scores["item"].str.replace("d", "u")
    scores["rater"] = "r" + scores["rater"]
    expected = {}
    for item, given in scores.groupby("item")["score"]:
        expected[item] = str((Decimal(given.sum()) / len(given)).quantize(Decimal("0.01"), ROUND_HALF_UP))
    roster = pd.DataFrame({"student": [*expected, *scores["rater"].unique()]})
    result = peerrank.grade(scores, method="scavg", reliability=False, roster=roster, feedback=True)
    open_report(page, result, tmp_path, 1100)

    page.evaluate("dispatchEvent(new Event('beforeprint'))")  # This draws every row.
    for title in "Ranking", "Gradebook":
        table = page.locator("section", has=page.get_by_role("heading", name=title)).locator(".paper table").first
        shown = dict(row.split("\t")[:2] for row in table.locator("tbody tr").all_inner_texts())
        assert {item: shown[item] for item in expected} == expected
    for gradebook in pd.read_csv(tmp_path / "gradebook.csv"), pd.read_excel(tmp_path / "results.xlsx", "gradebook"):
        grades = gradebook.set_index("student")["grade"].dropna()
        assert grades.to_dict() == {item: float(grade) for item, grade in expected.items()}
    for item, grade in expected.items():
        (steps,) = tables_of((tmp_path / f"feedback/{item}.html").read_text(encoding="utf-8"), "Step")
        assert steps[-1][-1] == grade
    printed = dict(re.findall(r"(?m)^ *\d+ +(u\d+) +([\d.]+)", str(result)))
    assert len(printed) == 10 and printed.items() <= expected.items()


@pytest.mark.parametrize("method", ["auto", "bt"])
def test_a_rater_s_votes_are_a_row_each_with_their_sides(root, method):
    path = root / "examples/pairs/arena.csv"
    votes = pd.read_csv(path, dtype=str)
    table = table_in(peerrank.grade(path, method=method), "Raters")
    for row, judge in enumerate(table.frame["rater"]):
        given = votes[votes["judge"] == judge]
        choices = given["winner"].map({"model_a": "left", "model_b": "right"}).fillna("tie")
        shown = table.details.frame[np.equal(table.details.owner, row)]
        expected = Counter(zip(given["model_a"], given["model_b"], choices, strict=True))
        assert Counter(zip(shown["left"], shown["right"], shown["choice"], strict=True)) == expected
        assert re.findall(r"\d+", table.details.notes[row]) == [str(sum(choices == side)) for side in ("left", "right")]


def test_votes_without_sides_name_the_winner():
    votes = pd.read_csv(io.StringIO("rater,winner,loser\na,x,y\na,z,y\nb,x,z\nb,y,x"))
    details = table_in(peerrank.grade(votes), "Raters").details
    assert sorted(details.frame["choice"]) == ["x", "x", "y", "z"]
    assert "Left" not in details.headings.values() and not any(details.notes)


def test_the_author_is_shown_only_if_it_is_not_the_item(root):
    reviews = pd.read_csv(root / "examples/class/reviews.csv")
    assert "author" in table_in(peerrank.grade(reviews), "Ranking").headings
    result = peerrank.grade(reviews.assign(Submission=reviews["Author"]), item="Submission", author="Author")
    assert "author" in result.items and "author" not in table_in(result, "Ranking").headings


@pytest.mark.parametrize("n_equal", [12, 60])
def test_all_that_are_level_with_the_leader_could_be_the_best(n_equal):
    rows = []
    for item in range(n_equal + 10):
        quality = 9 + item / 10_000 if item < n_equal else 2
        rows += [(f"r{item}-{review}", f"e{item}", quality + error) for review, error in enumerate((-0.5, 0, 0.5))]
    result = peerrank.grade(pd.DataFrame(rows, columns=["rater", "item", "score"]), method="scavg", reliability=False)
    assert f"but {n_equal - 1} other items could be the best" in str(result)
