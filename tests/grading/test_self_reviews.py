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
