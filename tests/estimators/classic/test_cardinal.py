import numpy as np
import pytest
from scipy.optimize import minimize

import peerrank
from bench.simulate import simulate_class
from peerrank.grading.classic import fit_bias_and_precision, fit_mean
from peerrank.grading.fit import Settings


def test_bias_and_precision_is_the_optimum_that_finite_differences_find():
    scores = peerrank.read(simulate_class(6, 4).scores).questions[0]
    standard = (scores.score - scores.score.mean()) / scores.score.std()

    def objective(unknowns):
        score, bias, precision = unknowns.reshape(3, 6)
        error = standard - score[scores.item] - bias[scores.rater]
        misfit = np.sum(precision[scores.rater] * error**2 - np.log(precision[scores.rater])) / 2
        return misfit + score @ score / 18 + bias @ bias / 2 + np.sum(10 * precision - 9 * np.log(precision))

    bounds = [(-5, 5)] * 12 + [(0.1, 5)] * 6
    score, bias, precision = minimize(objective, np.ones(18), bounds=bounds, method="SLSQP", tol=1e-13).x.reshape(3, 6)
    fit = fit_bias_and_precision(scores, Settings())
    np.testing.assert_allclose(fit.score, scores.score.mean() + scores.score.std() * score, atol=1e-4)
    np.testing.assert_allclose(fit.bias, scores.score.std() * bias, atol=1e-4)
    np.testing.assert_allclose(fit.reliability, precision, atol=1e-4)


def test_the_mean_s_reliability_falls_with_the_distance_from_the_others():
    frame = simulate_class(8, 8).scores
    others = (frame.groupby("item")["score"].transform("sum") - frame["score"]) / 7
    distance = ((frame["score"] - others) ** 2).groupby(frame["rater"]).sum()
    fit = fit_mean(peerrank.read(frame).questions[0], Settings())
    np.testing.assert_array_equal(np.argsort(-fit.reliability), np.argsort(distance.to_numpy()))


@pytest.mark.parametrize("method", ["scavg", "ncs"])
def test_intervals_cover_the_truth_about_as_often_as_they_say(method):
    course = simulate_class(1000, 5, careless=0, rounded=False)
    items = peerrank.grade(course.scores, method=method, reliability=False).items.set_index("item").sort_index()
    assert 0.92 < course.truth.between(items["low"], items["high"]).mean() < 0.98
