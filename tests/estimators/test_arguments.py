"""What the estimators take, what they refuse, and how they hand ids back."""

import pickle
import re
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from peerrank import InputError
from peerrank.estimators import average_scores, bradley_terry, dawid_skene, mallows, plackett_luce, thurstone
from tests.estimators.simulated import pairs

NAN = float("nan")


@pytest.mark.parametrize(
    "ids",
    [
        ["a", "A", " a"],
        ["1", 1, "1.0"],
        ["", "nan", "None"],
        ["a", "a\0", "a\0b"],
        [("x", 1), ("x", 2), ("y", 1)],
        [10**30, 10**30 + 1, -1],
        [date(2026, 1, 1), frozenset({1}), b"a"],
    ],
)
def test_ids_come_back_as_they_were_given(ids):
    best, middle, worst = ids
    results = [
        bradley_terry([best, middle, best], [middle, worst, worst], raters=ids),
        thurstone([best, middle, best], [middle, worst, worst], raters=ids),
        plackett_luce([ids] * 3, raters=ids),
        mallows([ids] * 3, raters=ids),
        average_scores(ids, ids, [3, 2, 1]),
    ]
    for result in results:
        best_first = [result.items[code] for code in np.argsort(-result.scores)]
        assert [(type(name), name) for name in best_first] == [(type(name), name) for name in ids]
        assert set(result.raters) == set(ids)
    labelled = dawid_skene(ids, ids, ids)
    assert labelled.labels == labelled.items


def test_numbered_items_come_back_in_order_so_that_scores_can_be_indexed():
    assert bradley_terry([10, 2, 0], [2, 1, 1]).items == [0, 1, 2, 10]


@pytest.mark.parametrize(
    "container", [tuple, iter, np.array, pd.Series, pd.Index, pd.Categorical, pl.Series, lambda ids: np.array(ids, "O")]
)
def test_any_container_gives_the_result_of_a_list(container):
    winners, losers, raters = ([f"id{code}" for code in column] for column in pairs(0))
    expected = bradley_terry(winners, losers, raters=raters)
    result = bradley_terry(container(winners), container(losers), raters=container(raters))
    assert (result.items, result.raters) == (expected.items, expected.raters)
    np.testing.assert_array_equal(result.scores, expected.scores)


def test_rankings_may_be_the_rows_of_an_array_and_numbers_of_any_type():
    assert mallows(np.array([[2, 0, 1], [2, 1, 0], [2, 0, 1]])).scores.tolist() == [2, 1, 3]
    assert average_scores(["x", "x", "x"], range(3), [Decimal("1.5"), np.float32(2.5), True]).scores == pytest.approx(
        5 / 3
    )


def test_dates_in_an_array_stay_dates():
    days = np.array(["2026-01-01", "2026-01-02"], dtype="datetime64[ns]")
    assert bradley_terry(days[:1], days[1:]).items == list(days)


def test_the_order_of_the_rows_changes_nothing():
    winners, losers, raters = pairs(1)
    forward = bradley_terry(winners, losers, raters=raters)
    backward = bradley_terry(winners[::-1], losers[::-1], raters=raters[::-1])
    np.testing.assert_array_equal(forward.scores, backward.scores)


def test_a_result_is_short_to_print_and_can_be_pickled():
    result = bradley_terry(*pairs(0, n_items=2000, n_pairs=5000)[:2])
    assert len(repr(result)) < 200
    assert (result.raters, result.reliabilities, result.tie_margin) == (None, None, None)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(result)).scores, result.scores)


TWO_PAIRS = (["a", "b"], ["b", "c"])
TWO_REVIEWS = (["x", "y"], ["ana", "ben"])


@pytest.mark.parametrize(
    ("estimator", "arguments", "keywords", "place"),
    [
        (bradley_terry, (["a", "b"], ["c"]), {}, "losers"),
        (bradley_terry, ([], []), {}, "winners"),
        (bradley_terry, ("ab", "cd"), {}, "winners"),
        (bradley_terry, (["a", "b"], {"c", "d"}), {}, "losers"),
        (bradley_terry, (["a"], None), {}, "losers"),
        (bradley_terry, (pd.DataFrame({"a": [1]}), ["b"]), {}, "winners"),
        (bradley_terry, (["a", None], ["b", "c"]), {}, "winners[1]"),
        (bradley_terry, (["a", "b"], ["b", NAN]), {}, "losers[1]"),
        (bradley_terry, (["a", "b"], [pd.NA, "c"]), {}, "losers[0]"),
        (bradley_terry, (["a", ["b"]], ["b", "c"]), {}, "winners[1]"),
        (bradley_terry, (np.zeros((2, 2)), [1, 2]), {}, "winners[0]"),
        (thurstone, (["a", "b"], ["b", "b"]), {}, "winners[1]"),
        (bradley_terry, TWO_PAIRS, {"weights": [1, -1]}, "weights[1]"),
        (bradley_terry, TWO_PAIRS, {"weights": [np.inf, 1]}, "weights[0]"),
        (bradley_terry, TWO_PAIRS, {"weights": [0, 0]}, "weights"),
        (bradley_terry, TWO_PAIRS, {"weights": 2}, "weights"),
        (bradley_terry, TWO_PAIRS, {"ties": [False, "no"]}, "ties[1]"),
        (bradley_terry, TWO_PAIRS, {"ties": [0.5, 1]}, "ties[0]"),
        (bradley_terry, TWO_PAIRS, {"raters": ["ana"]}, "raters"),
        (bradley_terry, TWO_PAIRS, {"raters": ["ana", None]}, "raters[1]"),
        (bradley_terry, TWO_PAIRS, {"max_iter": 0}, "max_iter"),
        (bradley_terry, TWO_PAIRS, {"max_iter": 2.5}, "max_iter"),
        (bradley_terry, TWO_PAIRS, {"tol": NAN}, "tol"),
        (bradley_terry, TWO_PAIRS, {"prior_variance": np.inf}, "prior_variance"),
        (bradley_terry, TWO_PAIRS, {"start": [0, 0, 0]}, "start"),
        (plackett_luce, (["abc", "cab"],), {}, "rankings[0]"),
        (plackett_luce, ([["a", "b"], {"a", "b"}],), {}, "rankings[1]"),
        (plackett_luce, ([["a", "b"], []],), {}, "rankings[1]"),
        (plackett_luce, ([["a", "b"], ["a", set()]],), {}, "rankings[1][1]"),
        (plackett_luce, ([["a", "b"], [{"a", "b"}, None]],), {}, "rankings[1][1]"),
        (mallows, ([["a", "b"], ["a", {"b", "a"}]],), {}, "rankings[1]"),
        (mallows, ([["a", "b"]],), {"time_limit": 0}, "time_limit"),
        (average_scores, (*TWO_REVIEWS, [1, NAN]), {}, "scores[1]"),
        (average_scores, (*TWO_REVIEWS, ["7", 1]), {}, "scores[0]"),
        (average_scores, (*TWO_REVIEWS, [1, None]), {}, "scores[1]"),
        (average_scores, (*TWO_REVIEWS, [1, 2]), {"weights": [1, 0]}, "weights[1]"),
        (dawid_skene, (*TWO_REVIEWS, ["cat", None]), {}, "labels[1]"),
        (dawid_skene, (*TWO_REVIEWS, ["cat", "dog"]), {"gold": {"z": "cat"}}, "gold"),
        (dawid_skene, (*TWO_REVIEWS, ["cat", "dog"]), {"gold": {"y": None}}, "gold['y']"),
    ],
)
def test_bad_input_is_refused_by_the_name_of_its_argument(estimator, arguments, keywords, place):
    with pytest.raises(InputError, match=f"^`{re.escape(place)}`"):
        estimator(*arguments, **keywords)


def test_a_start_must_come_from_the_same_function():
    with pytest.raises(InputError, match="`start`"):
        plackett_luce([["a", "b"]], start=mallows([["a", "b"]]))


def test_a_tuple_of_other_items_is_not_taken_for_an_item():
    with pytest.raises(InputError, match="For a tie, use a set"):
        plackett_luce([["a", ("b", "c")], ["b", "c", "a"]])


def test_ids_that_numpy_cannot_compare_keep_their_order():
    assert bradley_terry([np.int64(1)], [(1, 2)]).items == [1, (1, 2)]
