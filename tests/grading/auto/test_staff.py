import numpy as np
import pytest
from scipy import stats

from peerrank.grading.auto.additive import fit_additive
from peerrank.grading.auto.scores import stacking_weight
from peerrank.grading.auto.staff import _regression, outlying


def test_the_regression_against_dense_algebra():
    rng = np.random.default_rng(0)
    task, design = np.array([0, 0, 0, 1, 1, 2]), np.column_stack((np.ones(6), rng.normal(size=6)))
    target, weight = rng.normal(size=6), rng.uniform(1, 5, 6)
    own, common = np.diag([0.5, 0.1]), np.diag([0.3, 0.2])
    mean, variance, log_evidence = _regression(design, target, weight, task, own, common)

    prior = np.kron(np.eye(3), own) + np.kron(np.ones((3, 3)), common)
    whole = (np.eye(3)[task][:, :, None] * design[:, None]).reshape(6, 6)
    covariance = np.linalg.inv(np.linalg.inv(prior) + whole.T * weight @ whole)
    np.testing.assert_allclose(mean.ravel(), covariance @ whole.T @ (weight * target))
    np.testing.assert_allclose(variance.ravel(), covariance.diagonal())
    exact = stats.multivariate_normal(cov=whole @ prior @ whole.T + np.diag(1 / weight)).logpdf(target)
    assert log_evidence - 3 * np.log(2 * np.pi) == pytest.approx(exact)


@pytest.mark.parametrize(
    ("gaps", "tasks", "unlike"),
    [
        ([1.5], [0], []),
        ([-4], [0], [0]),
        ([0.2, -4], [0, 0], [1]),
        ([-4, -4.2], [0, 0], []),
        ([-1, -1.1, -0.9, -1.2, -0.8, -1, -1, -5, -5, -5], [0] * 10, [7, 8, 9]),
        ([0, 0.1, -0.1, 3, 3.1, 2.9], [0, 0, 0, 1, 1, 1], []),
    ],
)
def test_which_staff_grades_are_unlike_the_rest(gaps, tasks, unlike):
    assert np.flatnonzero(outlying(np.array(gaps), np.full(len(gaps), 0.3), np.array(tasks))).tolist() == unlike


@pytest.mark.parametrize(("share", "expected"), [(0, 0), (0.5, 0.5), (1, 1)])
def test_stacking_finds_the_blend_that_made_the_scores(share, expected):
    simple, full, noise = np.random.default_rng(0).normal(size=(3, 2000))
    weight, refuted = stacking_weight(simple + share * (full - simple) + noise, simple, full, np.ones(2000))
    assert weight == pytest.approx(expected, abs=0.06)
    assert refuted == (share == 0)


def test_the_simple_model_recovers_biases_and_keeps_the_mean_of_a_full_panel():
    rng = np.random.default_rng(0)
    item, rater, bias = np.repeat(np.arange(300), 4), np.tile(np.arange(4), 300), np.array([-1, -0.2, 0.4, 0.8])
    score = rng.normal(size=300)[item] + bias[rater] + 0.3 * rng.normal(size=1200)
    fit = fit_additive(score, item, rater, biased=True, rater_weight=np.ones(4))
    np.testing.assert_allclose(fit.bias, bias, atol=0.05)
    np.testing.assert_allclose(fit.mean, score.reshape(300, 4).mean(axis=1), atol=0.01)
