"""The whole posterior, given the class's learnt hyperparameters, against slow samplers."""

import numpy as np
from scipy.special import softmax

from bench.simulate import simulate_class
from peerrank.grading.auto import rankings
from peerrank.grading.auto.population import mixed
from peerrank.grading.auto.scaler import scaler_of
from peerrank.grading.auto.score_model import ScoreModel, kinds_of_scorer
from tests.grading.auto.classes import scores_from
from tests.grading.lists import rankings_from


def test_scores_against_gibbs_sampling():
    scores, kinds = scores_from(simulate_class(80, 5, rounded=False).scores), kinds_of_scorer(0.1, 5)
    model = ScoreModel(scores, scaler_of(scores), mixed(kinds, 80, None), 0.1)
    assert model.fit()
    state, item = model.state, model.item.reshape(80, 5)
    score, gain = model.score.reshape(80, 5) - state.centre, np.exp(state.log_gain)
    log_prior = model.population.log_prior(state.hyper, model.quality_sd)
    bias, noise = model.bias_priors(kinds, model.bias_variance(state)), kinds.noise**2
    intercept = model.intercepts(kinds, state.centre)[0]

    rng, quality, draws, careless = np.random.default_rng(0), np.zeros(80), [], []
    for _ in range(2500):
        miss = score[:, None] - intercept[:, None] - gain * kinds.slope[:, None] * quality[item][:, None]
        precision, natural_mean = 1 / bias + 5 / noise, miss.sum(axis=2) / noise
        misfit = (miss**2).sum(axis=2) / noise - natural_mean**2 / precision + np.log(noise**5 * bias * precision)
        chances = softmax(log_prior - misfit / 2, axis=1)
        kind = (chances.cumsum(axis=1) > rng.random((80, 1))).argmax(axis=1)
        biases = rng.normal(natural_mean[np.arange(80), kind] / precision[kind], precision[kind] ** -0.5)
        slope = gain * kinds.slope[kind]
        precision = np.bincount(model.item, np.repeat(slope**2 / noise[kind], 5))
        precision += np.exp(-state.log_variance) / model.widths
        natural_mean = np.bincount(
            model.item, ((slope / noise[kind])[:, None] * (score - (biases + intercept[kind])[:, None])).ravel()
        )
        quality = rng.normal(natural_mean / precision, precision**-0.5)
        draws.append(quality + state.centre)
        careless.append(chances @ (kinds.slope == 0))

    draws, se = np.array(draws[100:]), np.sqrt(model.posterior.variance)
    assert np.std((model.posterior.mean - draws.mean(axis=0)) / se) < 0.15
    assert 0.92 < np.mean(se / draws.std(axis=0)) < 1.05
    assert np.abs(model.evidence.chances @ (kinds.slope == 0) - np.mean(careless[100:], axis=0)).mean() < 0.02


def test_rankings_against_rejection_sampling():
    lines = ["ana:a>b>c", "ben:a>d>c", "cy:b>d", "di:c>b"]
    model = rankings._Model(rankings_from(*lines), mixed(rankings.kinds_of_ranker(), 4, None))
    assert model.fit()
    correlations, shares = (
        rankings.kinds_of_ranker().correlation(1),
        np.exp(model.population.log_prior(model.state.hyper, 1)[0]),
    )

    rng = np.random.default_rng(0)
    quality = rng.normal(size=(2_000_000, 4))
    for line in lines:
        listed = ["abcd".index(item) for item in line.split(":")[1].split(">")]
        rho = rng.choice(correlations, (len(quality), 1), p=shares)
        seen = rho * quality[:, listed] + np.sqrt(1 - rho**2) * rng.normal(size=(len(quality), len(listed)))
        quality = quality[(np.diff(seen, axis=1) < 0).all(axis=1)]
    np.testing.assert_allclose(model.posterior.mean, quality.mean(axis=0), atol=0.06)
    # Messages do not see the error that all items share, which is the mean of the four.
    centred = quality - quality.mean(axis=1, keepdims=True)
    assert np.all(
        (centred.std(axis=0) < np.sqrt(model.posterior.variance)) & (model.posterior.variance < quality.var(axis=0))
    )
