import numpy as np
import pandas as pd
import pytest

import peerrank
from bench.simulate import simulate_class

HABITS = {
    "": lambda truth: truth,
    "careless": lambda truth: np.random.default_rng(0).integers(1, 11, len(truth)),
    "same score for everyone": lambda truth: 8,
    "reversed": lambda truth: 11 - truth,
    "harsh": lambda truth: truth - 2.5,
    "lenient": lambda truth: truth + 2.5,
}


@pytest.fixture(scope="module")
def reviews():
    course = simulate_class(80, 8, careless=0, bias=0.3, noise=0.35, seed=0)
    truth = course.truth[:25]
    planted = [
        pd.DataFrame(
            {
                "task": "t0",
                "rater": f"is {flag}",
                "item": truth.index,
                "score": np.clip(np.round(habit(truth.to_numpy())), 1, 10),
            }
        )
        for flag, habit in HABITS.items()
    ]
    return pd.concat([course.scores, *planted, planted[0][:2].assign(rater="is too few reviews to tell")])


@pytest.mark.parametrize("method", ["auto", "scavg"])
def test_each_habit_gets_its_flag_and_good_raters_none(reviews, method):
    flags = peerrank.grade(reviews, method=method).raters.set_index("rater")["flag"]
    planted = flags[flags.index.str.startswith("is")]
    assert planted.to_dict() == {rater: rater[3:] for rater in planted.index}
    assert (flags.drop(planted.index) != "").sum() <= 1


def test_an_order_shows_carelessness_but_no_bias(reviews):
    raters = peerrank.grade(reviews, use="order").raters.set_index("rater")
    for flag in ("careless", "same score for everyone", "reversed"):
        assert raters.loc[f"is {flag}", "flag"] == flag
    assert raters.loc["is harsh", "flag"] == ""
    assert raters["bias"].isna().all()


def test_tying_items_that_are_alike_earns_no_flag(reviews):
    results = peerrank.grade(reviews, use="order").items["item"]
    tied = pd.DataFrame({"task": "t0", "rater": "fair", "item": results[38:43], "score": 6})
    raters = peerrank.grade(pd.concat([reviews, tied]), use="order").raters.set_index("rater")
    assert raters.loc["fair", "flag"] == ""
