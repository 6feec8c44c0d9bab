import numpy as np
import pytest

from peerrank.coefficients.soft.chance import chance_agreement
from peerrank.coefficients.soft.comparer import Comparer
from peerrank.similarity.measure import FunctionMeasure

ANSWERS = 40
TABLE = np.random.default_rng(0).random((ANSWERS, ANSWERS)) ** 3
TABLE = np.triu(TABLE, 1) + np.triu(TABLE, 1).T + np.eye(ANSWERS)


def chance(group, left, right, affordable_pairs, seed=0):
    measure = FunctionMeasure(lambda first, second: TABLE[int(first), int(second)])
    measure.affordable_pairs = affordable_pairs
    comparer = Comparer([(str(answer),) for answer in range(ANSWERS)], measure)
    return chance_agreement(comparer, group, group.max() + 1, left, right, seed)


def rows(sizes):
    rng = np.random.default_rng(1)
    group = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    left = rng.integers(0, ANSWERS, len(group))
    return group, left, np.where(rng.random(len(group)) < 0.5, left, rng.integers(0, ANSWERS, len(group)))


def double_sums(group, left, right):
    cells = TABLE[left][:, right] * (group[:, None] == group) / np.bincount(group)[group]
    return cells.sum(axis=1), cells.sum(axis=0)


@pytest.mark.parametrize(("sizes", "affordable_pairs"), [([30, 1, 12], 10_000), ([3, 2, 1, 3, 3], 0)])
def test_in_full_or_by_a_sample_that_covers_everything_it_is_the_double_sum(sizes, affordable_pairs):
    estimate = chance(*rows(sizes), affordable_pairs)
    of_left, of_right = double_sums(*rows(sizes))
    assert estimate.n_sampled == 0
    assert estimate.of_left == pytest.approx(of_left)
    assert estimate.of_right == pytest.approx(of_right)


def test_a_sample_is_unbiased_and_its_error_shows_in_the_rows():
    group, left, right = rows([200])
    of_left, of_right = double_sums(group, left, right)
    samples = [chance(group, left, right, 300, seed) for seed in range(200)]
    means = np.array([sample.mean[0] for sample in samples])
    assert 0 < samples[0].n_sampled <= 90
    assert means.mean() == pytest.approx(of_left.mean(), abs=3 * means.std() / np.sqrt(200))
    claimed = np.mean([(sample.of_left + sample.of_right).var() for sample in samples]) - (of_left + of_right).var()
    assert means.var() < claimed / 200 < 3 * means.var()


@pytest.mark.parametrize("affordable_pairs", [100, 10_000])
def test_the_listed_pairs_add_up_to_the_mean(affordable_pairs):
    estimate = chance(*rows([60]), affordable_pairs)
    assert 1 - estimate.weight.sum() + estimate.weight @ TABLE[
        estimate.left_code, estimate.right_code
    ] == pytest.approx(estimate.mean[0])
