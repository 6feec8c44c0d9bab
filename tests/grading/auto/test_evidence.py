"""One rater's evidence, against direct integration and finite differences."""

import numpy as np
import pytest
from scipy import integrate, stats

from peerrank.grading.auto import order_evidence, score_evidence
from peerrank.grading.auto.order_evidence import chains_of
from tests.grading.lists import rankings_from

MEAN, VARIANCE = np.array([0.9, -0.2, 0.3, -1.0]), np.array([0.2, 0.5, 0.1, 0.3])
SHARES = np.array([0.5, 0.3, 0.15, 0.05])
ONE_RATER = np.zeros(1, np.int64)


def assert_matches(evidence, likelihoods, tolerance):
    """`likelihoods` gives the exact likelihood of each kind, up to a constant, for the means of the items."""

    def log_evidence(mean):
        return np.log(SHARES @ likelihoods(mean))

    exact = SHARES * likelihoods(MEAN)
    np.testing.assert_allclose(evidence.chances[0], exact / exact.sum(), atol=tolerance)
    up, down = (np.array([log_evidence(MEAN + sign * nudge) for nudge in 0.01 * np.eye(4)]) for sign in (1, -1))
    np.testing.assert_allclose(evidence.gradient, (up - down) / 0.02, atol=tolerance)
    np.testing.assert_allclose(evidence.curvature, (2 * log_evidence(MEAN) - up - down) / 1e-4, atol=5 * tolerance)


@pytest.mark.parametrize(("side", "tolerance"), [([0, 0, 0, 0], 2e-4), ([1, 0, 0, -1], 2e-3), ([1, 1, 1, 0], 5e-3)])
def test_scores(side, tolerance):
    score, side = np.array([1.2, 0.4, 0.1, -0.3]), np.array(side)
    slope, noise, bias = np.array([1.0, 0.6, 0, -1]), np.array([0.1, 0.4, 0.8, 0.3]), np.array([0.3, 0.3, 0.5, 0.3])
    evidence = score_evidence.ScoreEvidence(
        *np.zeros((2, 4)), *np.zeros((2, 1, 4)), *np.zeros((2, 1)), np.zeros((1, 2))
    )
    intercept = np.array([0, 0, 0.7, -0.4])
    row, sites = score_evidence.initial_sites(side, 4)
    data = np.array([0, 4]), score, side, row, sites, MEAN, VARIANCE
    for _ in range(20):
        kinds = slope, noise[None], bias, intercept[None], np.zeros(4, np.int64)
        score_evidence.weigh_scores(*data, *kinds, np.log([SHARES]), ONE_RATER, True, evidence)

    biases = np.linspace(-6, 6, 601)[:, None]

    def joint(mean):
        seen = stats.norm(
            biases[..., None] + intercept[:, None] + np.outer(slope, mean),
            np.sqrt(np.outer(slope**2, VARIANCE) + noise[:, None]),
        )
        each = np.select([side > 0, side < 0], [seen.sf(score), seen.cdf(score)], seen.pdf(score))
        return each.prod(axis=2) * stats.norm.pdf(biases, scale=np.sqrt(bias))

    assert_matches(evidence, lambda mean: joint(mean).sum(axis=0), tolerance)
    assert evidence.bias[0] == pytest.approx(np.average(biases[:, 0], weights=joint(MEAN) @ SHARES), abs=tolerance)


@pytest.mark.parametrize("order", ["a>b>c>d", "a=b>c>d", "a>b=c=d", "a=b=c=d"])
def test_lists(order):
    chains, correlation = chains_of(rankings_from(f"ana:{order}")), np.array([0.9, 0.5, 0, -0.8])
    evidence = order_evidence.OrderEvidence(*np.zeros((2, 4)), *np.zeros((2, 1, 4)))
    sites = order_evidence.initial_sites(chains, 4)
    for _ in range(30):
        order_evidence.weigh_lists(chains, sites, MEAN, VARIANCE, correlation, np.log([SHARES]), ONE_RATER, evidence)

    levels = np.linspace(-9, 9, 3001)

    def likelihood(mean, rho):
        above = np.ones(len(levels))
        for tier, band in enumerate(chains.band):
            for j in range(*chains.tier_start[tier : tier + 2]):
                seen = stats.norm(rho * mean[j], np.sqrt(rho**2 * VARIANCE[j] + 1 - rho**2))
                above = above * (seen.cdf(levels + band) - seen.cdf(levels - band) if band else seen.pdf(levels))
            below = integrate.cumulative_trapezoid(above, levels, initial=0)
            above = below[-1] - np.interp(levels + chains.margin[tier], levels, below)
        return below[-1]

    assert_matches(evidence, lambda mean: np.array([likelihood(mean, rho) for rho in correlation]), 0.01)


def test_a_pair_ties_as_often_as_its_margin_implies():
    chains = chains_of(rankings_from(*["ana:a=b"] * 400, *["ana:a>b"] * 600))
    margin = chains.margin[~chains.closes]
    np.testing.assert_allclose(2 * stats.norm.cdf(margin / np.sqrt(2)) - 1, 0.4, atol=0.02)
