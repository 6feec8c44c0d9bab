import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.simulate import CENTRE, POINTS_PER_SD, simulate_class
from peerrank.errors import InputError
from peerrank.grading.auto import fit_rankings
from tests.grading.auto.classes import anchors_at, assert_sensible, covered, error, rankings_from_ranks
from tests.grading.lists import random_lines, random_rankings, rankings_from

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def quality_of(simulated):
    return (simulated.truth - CENTRE) / POINTS_PER_SD


@pytest.mark.parametrize(
    ("design", "tie_margin"), [({}, 0), ({}, 0.4), ({"noise_shape": "heavy"}, 0), ({"noise_spread": 0.5}, 0)], ids=str
)
def test_intervals_cover_and_good_raters_go_unflagged(design, tie_margin):
    simulated = simulate_class(1000, **design)
    fit = fit_rankings(rankings_from_ranks(simulated.rankings(tie_margin)))
    assert 0.92 <= covered(fit, quality_of(simulated)).mean() <= 0.98
    assert np.mean(np.maximum(fit.careless, fit.backwards)[simulated.raters["kind"] == "good"] > 0.9) <= 0.02


def test_it_finds_the_raters_out():
    simulated = simulate_class(200, 12, backwards=0.05)
    rankings, kind = rankings_from_ranks(simulated.rankings()), simulated.raters["kind"].to_numpy()
    fit, alike = fit_rankings(rankings), fit_rankings(rankings, reliability=False)
    assert np.mean(fit.careless[kind == "careless"] > 0.9) > 0.5
    assert np.mean(fit.backwards[kind == "reversed"] > 0.9) > 0.5
    correlation = np.select([kind == "good", kind == "reversed"], [1, -1]) / np.hypot(1, 0.5)
    assert np.mean((fit.reliability_bounds.low <= correlation) & (correlation <= fit.reliability_bounds.high)) > 0.92
    assert error(fit, quality_of(simulated)) < 0.8 * error(alike, quality_of(simulated))
    assert alike.reliability is None


def test_ties_draw_items_together():
    wins = ["ana:a>b"] * 6 + ["ana:b>c"] * 6 + ["ana:c>d"] * 6
    without, tied = (fit_rankings(rankings_from(*lines)).score for lines in (wins, wins + ["ana:b=c"] * 30))
    assert 0 < tied[1] - tied[2] < 0.7 * (without[1] - without[2])


def test_an_unranked_rest_is_not_taken_for_equals():
    simulated = simulate_class(600, 10, careless=0)
    best_two = simulated.rankings().assign(rank=lambda rows: rows["rank"].clip(upper=3))
    assert covered(fit_rankings(rankings_from_ranks(best_two)), quality_of(simulated)).mean() > 0.9


def test_row_order_changes_nothing():
    lines = random_lines(1, lists=60, ties=0.3)
    fit, other = (
        fit_rankings(rankings_from(*lines, "zed:x=y>z")),
        fit_rankings(rankings_from("zed:y=x>z", *lines[::-1])),
    )
    np.testing.assert_array_equal(fit.score, other.score)
    np.testing.assert_array_equal(fit.reliability, other.reliability)


def test_items_with_the_same_evidence_get_the_same_score():
    lines = [line.replace("i003", "i003=twin") for line in random_lines(2, lists=40, ties=0.2)]
    score = fit_rankings(rankings_from(*lines)).score
    assert score[3] == pytest.approx(score[-1], abs=1e-10)


def test_thousands_of_votes_on_two_items_find_the_majority():
    fit = fit_rankings(rankings_from(*(f"r{rater}:{'a>b' if rater % 3 else 'b>a'}" for rater in range(10_000))))
    assert_sensible(fit)
    assert fit.score[0] > fit.score[1]
    assert max(fit.careless.max(), fit.backwards.max()) < 0.5


def test_one_long_list_keeps_its_order():
    fit = fit_rankings(rankings_from("ana:" + ">".join(f"i{item:04}" for item in range(5000))))
    assert_sensible(fit)
    assert np.all(np.diff(fit.score) < 0)


def test_separate_groups_cannot_be_compared_however_many_reviews_they_have():
    fit = fit_rankings(rankings_from(*(f"r{g}-{r}:a{g}>b{g}>c{g}" for g in range(20) for r in range(30))))
    assert fit.spread.min() > 0.5


def test_anchors_give_grades_whose_intervals_allow_for_the_line():
    simulated = simulate_class(300)
    rankings, grades = rankings_from_ranks(simulated.rankings()), 70 + 10 * quality_of(simulated)
    few, many = (fit_rankings(rankings, anchors=anchors_at(grades, np.arange(count))) for count in (4, 40))
    np.testing.assert_array_equal(many.score[:40], grades[:40])
    assert not many.spread[:40].any()
    assert error(many, grades) < 4.6
    # All intervals share the line's error, so one choice of anchors says little about coverage.
    fits = [fit_rankings(rankings, anchors=anchors_at(grades, np.arange(first, 300, 30))) for first in range(10)]
    assert np.mean([covered(fit, grades)[fit.spread > 0] for fit in fits]) > 0.92
    reach = [np.median((fit.bounds.high - fit.score)[40:] / fit.spread[40:]) for fit in (few, many)]
    assert reach[0] > 1.1 * reach[1] > 1.1 * 1.96


@pytest.mark.parametrize("anchors", [[80, np.nan, np.nan], [80, 80, np.nan]])
def test_too_few_anchors(anchors):
    with pytest.raises(InputError, match="two different grades"):
        fit_rankings(rankings_from("ana:a>b>c"), anchors=np.array(anchors))


def test_earlier_weights_settle_a_disagreement():
    fit = fit_rankings(rankings_from("ana:a>b>c", "ben:c>b>a"), prior_weights=np.array([0.0, 1.0]), level=None)
    assert fit.score[2] > fit.score[0] + 0.5
    assert fit.spread is fit.bounds is None


@given(
    st.integers(0, 10**6), st.integers(1, 12), st.sampled_from([0, 0.4, 1]), st.sampled_from([0, 1, 50]), st.booleans()
)
def test_any_small_input_gives_sensible_scores(seed, lists, ties, noise, reliability):
    assert_sensible(
        fit_rankings(
            random_rankings(seed, lists=lists, lengths=(1, 5), ties=ties, noise=noise), reliability=reliability
        )
    )
