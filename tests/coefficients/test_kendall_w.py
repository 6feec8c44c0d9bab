from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import friedmanchisquare, rankdata

from peerrank.coefficients import kendall_w

seeded = pytest.mark.parametrize("seed", range(4))


def normal_scores(rng, items, raters, correlation, missing=0.0):
    scores = correlation**0.5 * rng.normal(size=(items, 1)) + (1 - correlation) ** 0.5 * rng.normal(
        size=(items, raters)
    )
    return np.where(rng.random(scores.shape) < missing, np.nan, scores)


@seeded
def test_ties_against_friedmans_statistic(seed, simulate):
    grid = simulate(seed, missing=0)
    result = kendall_w(grid)
    assert result.value == pytest.approx(friedmanchisquare(*grid).statistic / (4 * (len(grid) - 1)))
    assert result.note == ""
    assert kendall_w(rankdata(-grid, axis=0)).value == pytest.approx(result.value)


@seeded
def test_gaps_against_the_weighted_mean_of_spearman(seed):
    frame = pd.DataFrame(normal_scores(np.random.default_rng(seed), 20, 6, 0.5, missing=0.25)).dropna(thresh=2)
    pairs = [frame[list(pair)].dropna() for pair in combinations(frame, 2)]
    mean = np.average([pair.corr("spearman").iloc[0, 1] for pair in pairs], weights=[len(pair) - 1 for pair in pairs])
    k = frame.count(axis=1).mean()
    assert kendall_w(frame).value == pytest.approx((1 + (k - 1) * mean) / k)


@seeded
def test_pairs_of_raters_add_up_to_the_complete_design(seed, simulate):
    """A rater with one rating has no order, but makes the design incomplete."""
    grid = simulate(seed, missing=0)
    lone_rating = np.append(1.0, np.full(len(grid) - 1, np.nan))
    complete = kendall_w(grid)
    by_pairs = kendall_w(np.column_stack([grid, lone_rating]))
    assert [by_pairs.value, by_pairs.low, by_pairs.high] == pytest.approx([complete.value, complete.low, complete.high])
    assert "1 rating could not be compared" in by_pairs.note


def test_raters_who_keep_one_order_get_1_whatever_they_saw():
    result = kendall_w([[1, None, 1], [2, 1, None], [None, 2, 2], [3, 3, 3], [4, None, 4]])
    assert result.low < result.value == result.high == 1


def test_opposite_orders_get_0():
    assert kendall_w([[1, 3], [2, 2], [3, 1]]).value == 0


@pytest.mark.parametrize(
    ("table", "cause"),
    [([[1, 5], [1, 5]], "tells apart"), ([[1, 1, None], [None, 2, 2], [3, None, 3]], "share two items")],
)
def test_undefined(table, cause):
    result = kendall_w(table)
    assert np.isnan([result.value, result.low, result.high]).all()
    assert cause in result.note


def test_the_standard_error_against_the_jackknife():
    scores = normal_scores(np.random.default_rng(0), 200, 3, 0.6).round()
    left_out = [kendall_w(np.delete(scores, item, axis=0)).value for item in range(200)]
    assert kendall_w(scores).se == pytest.approx(np.std(left_out) * 199**0.5, rel=0.02)


@pytest.mark.parametrize(
    ("items", "raters", "correlation", "missing"), [(8, 3, 0.3, 0), (60, 4, 0.7, 0), (60, 6, 0.9, 0.6)]
)
def test_the_interval_covers_the_population_value(items, raters, correlation, missing):
    rng = np.random.default_rng(0)
    spearman = 6 / np.pi * np.arcsin(correlation / 2)
    covered = []
    for _ in range(300):
        scores = normal_scores(rng, items, raters, correlation, missing)
        reviews = np.count_nonzero(~np.isnan(scores), axis=1)
        k = reviews[reviews > 1].mean()
        result = kendall_w(scores)
        covered.append(result.low <= (1 + (k - 1) * spearman) / k <= result.high)
    assert 0.92 <= np.mean(covered) < 1
