import numpy as np
from scipy.stats import rankdata

from peerrank.grading.decisions import rank_draws
from peerrank.stats.numeric import ranks_within


def test_ranks_within_groups_match_scipy():
    rng = np.random.default_rng(0)
    keys, group = rng.integers(6, size=50).astype(float), rng.integers(3, size=50)
    ranks = ranks_within(keys, group)
    for one in range(3):
        np.testing.assert_array_equal(ranks[group == one], rankdata(-keys[group == one], "min"))


def test_intervals_and_chances_match_plain_simulation():
    rng = np.random.default_rng(0)
    score, se = rng.normal(size=20), rng.uniform(0, 0.8, 20)
    plain = rankdata(-(score + se * rng.normal(size=(100_000, 20))), axis=1)
    draws = rank_draws(score, se, np.zeros(20, dtype=np.int64), seed=0)
    np.testing.assert_allclose(draws.chance_of_top(5), (plain <= 5).mean(axis=0), atol=0.02)
    np.testing.assert_allclose(draws.interval(0.9), np.quantile(plain, [0.05, 0.95], axis=0), atol=1)
