import numpy as np
import pandas as pd
import pytest

import peerrank
from bench.simulate import simulate_class, simulate_tastes
from peerrank.grading.auto.camps.search import find_camps
from tests.grading.lists import rankings_from

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
VIEWS = ["scores", "rankings", "pairs"]


def split_of(table):
    return find_camps(peerrank.read(table).questions[0])


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("correlation", [-1, 0])
def test_opposite_and_unrelated_tastes_are_camps(view, correlation):
    tables, camp, _ = simulate_tastes(60, 30, 10, share=0.35, correlation=correlation)
    split = split_of(tables[view])
    assert np.mean(split.camp == camp) > 0.9
    assert split.agreement == pytest.approx(correlation, abs=0.25)


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize(
    "tastes",
    [
        {"share": 0},
        {"share": 0.12},
        {"share": 0, "careless": 0.4},
        {"share": 0, "careless": 1},
        {"share": 0.5, "correlation": 0.7},
    ],
    ids=str,
)
def test_strays_noise_and_shades_of_one_taste_are_not(view, tastes):
    assert not any(split_of(simulate_tastes(50, 25, 8, seed=seed, **tastes)[0][view]) for seed in range(4))


def test_four_reviews_each_show_that_two_in_five_read_the_scale_backwards():
    for seed in range(10):
        scores = simulate_class(80, 4, careless=0, bias=0.5, leniency=1.5, seed=seed).scores
        backwards = scores["rater"] < "g32"
        split = split_of(scores.assign(score=scores["score"].where(~backwards, 11 - scores["score"])))
        assert np.mean((split.camp == 2) == (np.arange(80) < 32)) > 0.85


def test_a_harsh_half_is_no_camp():
    scores = simulate_class(80, 4, careless=0, rounded=False).scores
    assert split_of(scores.assign(score=scores["score"] - 6 * (scores["rater"] < "g40"))) is None


@pytest.mark.parametrize(("design", "correlation"), [((4000, 4000, 5), -1), ((2000, 2000, 8), 0), ((2000, 20, 5), 0)])
def test_a_large_class_with_few_reviews_each_is_not_given_up_on(design, correlation):
    tables, camp, _ = simulate_tastes(*design, share=0.4, correlation=correlation)
    assert np.mean(split_of(tables["rankings"]).camp == camp) > 0.8


def test_small_panels_that_disagree_by_chance_do_not_add_up_to_camps():
    panels = [simulate_tastes(2, 6, 6, share=0, careless=1, seed=seed)[0]["scores"] for seed in range(100)]
    named = [panel.assign(task=f"t{n}", rater=panel["rater"] + f"-{n}") for n, panel in enumerate(panels)]
    assert split_of(pd.concat(named)) is None


@pytest.mark.parametrize("view", VIEWS)
def test_row_order_does_not_matter(view):
    table = simulate_tastes(40, 20, 6, share=0.5)[0][view]
    first = split_of(table)
    second = split_of(table.sample(frac=1, random_state=0))
    assert (first.camp == second.camp).all()
    assert first.agreement == second.agreement


def test_net_wins_count_those_below_less_those_above():
    assert rankings_from("ana:a>b=c>d", "ben:a", "cho:a=b").net_wins.tolist() == [3, 0, 0, -3, 0, 0, 0]


def test_a_spread_of_personal_tastes_is_no_camp():
    rng = np.random.default_rng(0)
    common, axis = np.linalg.qr(np.column_stack([np.ones(8), rng.normal(size=(8, 2))]))[0].T[1:] * np.sqrt(8)
    seen = 0.7 * common + rng.normal(size=(200, 1)) * 0.7 * axis + 1.3 * rng.normal(size=(200, 8))
    wins = np.argwhere(seen[:, :, None] > seen[:, None, :])
    assert find_camps(rankings_from(*(f"r{rater}:i{winner}>i{loser}" for rater, winner, loser in wins))) is None


@pytest.mark.parametrize("view", ["scores", "pairs"])
def test_a_first_look_at_a_sample_of_the_raters_changes_nothing(view, monkeypatch):
    question = peerrank.read(simulate_tastes(600, 12, 6, share=0.4, seed=0)[0][view]).questions[0]
    whole = find_camps(question)
    monkeypatch.setattr("peerrank.grading.auto.camps.search.SAMPLE_SIZE", 1000)
    monkeypatch.setattr("peerrank.grading.auto.camps.search.SAMPLE_RATERS", 100)
    np.testing.assert_array_equal(find_camps(question).camp, whole.camp)
