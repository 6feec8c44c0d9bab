import numpy as np
import pytest
from scipy.stats import norm, rankdata

from peerrank.stats.rank_distribution import probability_of_top, rank_intervals

TOLERANCE = 0.002
"""The error allowed in a probability. 4,000 draws have a standard error of 0.0025 at 2.5%, and of 0.008 at 50%."""


def make_class(kind, n_items):
    rng = np.random.default_rng(0)
    score = rng.normal(size=n_items)
    se = rng.uniform(0.3, 0.6, n_items)
    if kind == "staff grades":
        is_graded = rng.random(n_items) < 0.2
        return np.where(is_graded, score.round(), score), np.where(is_graded, 0.0, se)
    if kind == "unequal errors":
        return score, 10 ** rng.uniform(-3, 1, n_items)
    if kind == "precise":
        return score, se / n_items
    return score, se


def one_group(score):
    return np.zeros(len(score), dtype=np.int64)


def simulate_ranks(score, se, chosen, n_draws):
    """Return the share of the draws in which each `chosen` item reaches each rank, from rank 0."""
    rng = np.random.default_rng(1)
    counts = np.zeros((len(chosen), len(score) + 1))
    batch_size = min(n_draws, 1_000_000 // len(score))
    for _ in range(n_draws // batch_size):
        drawn = score + se * rng.standard_normal((batch_size, len(score)))
        for row, item in enumerate(chosen):
            ranks = 1 + np.count_nonzero(drawn > drawn[:, [item]], axis=1)
            counts[row] += np.bincount(ranks, minlength=len(score) + 1)
    return counts.cumsum(axis=1) / counts.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("kind", "n_items", "n_draws"),
    [
        ("plain", 3, 1_000_000),
        ("plain", 24, 500_000),
        ("staff grades", 30, 500_000),
        ("unequal errors", 40, 300_000),
        ("precise", 100, 100_000),
        ("staff grades", 300, 100_000),
        ("staff grades", 2500, 40_000),
    ],
)
def test_intervals_and_chances_match_simulation(kind, n_items, n_draws):
    score, se = make_class(kind, n_items)
    places = np.unique([0, 1, 2, *np.linspace(0, n_items - 1, 7).astype(int)])
    chosen = np.union1d(np.argsort(-score)[places], np.flatnonzero(se == 0)[:3])
    simulated = simulate_ranks(score, se, chosen, n_draws)
    rows = np.arange(len(chosen))

    def margin(probability):
        return TOLERANCE / 2 + 4 * np.sqrt(probability * (1 - probability) / n_draws)

    for bound, share in zip(rank_intervals(score, se, one_group(score), 0.95), (0.025, 0.975), strict=True):
        assert (simulated[rows, bound[chosen]] > share - margin(share)).all()
        assert (simulated[rows, bound[chosen] - 1] < share + margin(share)).all()
    for top in places + 1:
        probability = probability_of_top(score, se, one_group(score), top)[chosen]
        assert (np.abs(probability - simulated[:, top]) < margin(probability)).all()


@pytest.mark.parametrize("n_items", [7, 400, 20_000])
def test_equal_items_are_equally_likely_to_hold_every_rank(n_items):
    score = np.zeros(n_items)
    se = np.full(n_items, 1.25)
    best, worst = rank_intervals(score, se, one_group(score), 0.95)
    assert len(set(best)) == len(set(worst)) == 1
    assert abs(best[0] - 0.025 * n_items) <= 1 + TOLERANCE * n_items
    assert abs(worst[0] - 0.975 * n_items) <= 1 + TOLERANCE * n_items
    np.testing.assert_allclose(probability_of_top(score, se, one_group(score), 3), 3 / n_items)


def test_two_items_follow_the_normal_distribution_of_their_gap():
    probability = probability_of_top(np.array([1.0, 0.4]), np.array([0.3, 0.4]), np.zeros(2, dtype=np.int64), 1)
    np.testing.assert_allclose(probability, norm.cdf([1.2, -1.2]), atol=TOLERANCE)


@pytest.mark.parametrize("top", [1, 10, 2500, 4999])
def test_the_chances_add_up_to_the_number_of_places(top):
    score, se = make_class("plain", 5000)
    assert probability_of_top(score, se, one_group(score), top).sum() == pytest.approx(top)


def test_certain_scores_keep_their_ranks_and_share_a_tie():
    score = np.array([0.0, 5.0, 5.0, 7.0, -1.0])
    rank = rankdata(-score, "min")
    np.testing.assert_array_equal(rank_intervals(score, np.zeros(5), one_group(score), 0.95), [rank, rank])
    np.testing.assert_allclose(probability_of_top(score, np.zeros(5), one_group(score), 2), rank <= 2)


def test_each_group_is_ranked_alone():
    score, se = make_class("plain", 30)
    group = np.append(np.arange(29) % 2 * 3, 5)
    together = np.array([*rank_intervals(score, se, group, 0.9), probability_of_top(score, se, group, 4)])
    for code in (0, 3, 5):
        members = group == code
        alone = (score[members], se[members], one_group(score[members]))
        np.testing.assert_array_equal(
            together[:, members], [*rank_intervals(*alone, 0.9), probability_of_top(*alone, 4)]
        )
