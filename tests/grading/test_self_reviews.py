"""A review of one's own work is left out wherever the ids show it."""

import pandas as pd
import pytest

import peerrank

AUTHORS = ["ana", "ben", "cho", "dev"]


def everybody_reviews_everybody(raters, items=AUTHORS):
    """Each rater puts their own work first, and otherwise they agree."""
    rows = [
        (rater, item, 10 if own == place else 2 + place)
        for own, rater in enumerate(raters)
        for place, item in enumerate(items)
    ]
    return pd.DataFrame(rows, columns=["rater", "item", "score"])


@pytest.mark.parametrize("raters", [AUTHORS, [name.title() for name in AUTHORS], [f"{name}@x.org" for name in AUTHORS]])
@pytest.mark.parametrize("method", ["auto", "scavg", "bt"])
def test_under_any_method_and_form_of_the_id(raters, method):
    reviews = everybody_reviews_everybody(raters)
    result = peerrank.grade(reviews, method=method)
    expected = peerrank.grade(reviews[reviews["score"] < 10], method=method)
    assert result.counts["dropped"] == {"self-review": 4}
    assert result.items["score"].tolist() == pytest.approx(expected.items["score"].tolist())


def test_in_rankings():
    reviews = everybody_reviews_everybody(AUTHORS)
    reviews["rank"] = reviews.pop("score").groupby(reviews["rater"]).rank(ascending=False)
    assert peerrank.grade(reviews).counts["dropped"] == {"self-review": 4}


@pytest.mark.parametrize(
    ("raters", "items"),
    [
        (list("abcd"), list("ABCD")),
        (list("1234"), list("1234")),
        ([f"{name}@x.org" for name in AUTHORS], [f"{name}@y.org" for name in AUTHORS]),
    ],
)
def test_ids_that_are_alike_by_chance_show_nothing(raters, items):
    assert peerrank.grade(everybody_reviews_everybody(raters, items)).counts["dropped"] == {}


TEAMS = pd.DataFrame(
    {
        "student": [f"s{number}" for number in range(8)],
        "name": [f"{first} Neri" for first in ("Alba", "Boris", "Chiara", "Dmitri", "Elif", "Farid", "Greta", "Hiro")],
        "group": [f"Team {number // 2 + 1}" for number in range(8)],
    }
)


@pytest.mark.parametrize("rater", ["Team {}", "team{}"])
@pytest.mark.parametrize("item", ["Team {}", "TEAM{}"])
def test_a_group_that_reviews_as_one_stands_for_its_members(rater, item, tmp_path):
    reviews = everybody_reviews_everybody(list(map(rater.format, "1234")), list(map(item.format, "1234")))
    first_names = TEAMS["name"][::2].str.removesuffix(" Neri").repeat(4)
    reviews["Comments"] = [f"As {name} sees it, part {row} is thin." for row, name in enumerate(first_names)]
    result = peerrank.grade(reviews, roster=TEAMS, method="scavg", feedback=True, value=["score", "Comments"])
    expected = peerrank.grade(reviews[reviews["score"] < 10], method="scavg", value="score")
    assert result.counts["dropped"] == {"self-review": 4}
    assert result.items["score"].tolist() == pytest.approx(expected.items["score"].tolist())
    assert result.gradebook["reviews_done"].tolist() == [3] * 8
    result.save(tmp_path)
    pages = "".join(page.read_text(encoding="utf-8") for page in (tmp_path / "feedback").iterdir())
    assert "is thin" in pages and not [name for name in first_names if name in pages]


def test_a_roster_brings_back_no_self_review_of_a_leaver():
    reviews = everybody_reviews_everybody(AUTHORS)
    roster = pd.DataFrame({"student": AUTHORS[1:]})
    assert peerrank.grade(reviews, roster=roster).counts["dropped"] == {"self-review": 4}
    assert peerrank.grade(reviews, roster=roster, self_reviews=True).counts["dropped"] == {"self-review": 3}
