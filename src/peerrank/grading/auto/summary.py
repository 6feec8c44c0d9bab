"""From the posterior over each rater's kind to the figures that a Fit reports."""

from dataclasses import replace

import numpy as np

from peerrank.grading.auto.population import Alike, Kinds, Population
from peerrank.grading.fit import Bounds, Fit
from peerrank.stats.arrays import Floats
from peerrank.stats.numeric import z_of

HALF_CELL = np.exp(0.15)
"""A kind stands for all levels of noise within this factor of its own."""


def normal_bounds(mean: Floats, spread: Floats, level: float | None) -> Bounds | None:
    if level is None:
        return None
    reach = z_of(level) * spread
    return Bounds(mean - reach, mean + reach)


def described(
    fit: Fit, population: Population, traits: Floats, chances: Floats, quality_spread: float, level: float | None
) -> Fit:
    """`fit` with all that the model knows about the raters, but for their biases."""
    kinds = population.kinds(traits)
    reliability = chances @ kinds.correlation(quality_spread)
    learnt = {**(fit.learnt or {}), "typical_correlation": float(np.median(reliability))}
    if isinstance(population, Alike):
        return replace(fit, learnt=learnt)
    careless, backwards = (np.minimum(chances @ which, 1) for which in (kinds.slope == 0, kinds.slope < 0))
    return replace(
        fit,
        reliability=reliability,
        reliability_bounds=None if level is None else _bounds(kinds, chances, quality_spread, reliability, level),
        measure="correlation",
        weight=_weights(kinds, chances),
        careless=careless,
        backwards=backwards,
        learnt={**learnt, "careless_share": float(careless.mean()), "reversed_share": float(backwards.mean())},
    )


def _weights(kinds: Kinds, chances: Floats) -> Floats:
    """The chance of being careful times the precision if so, over the median among those who seem careful."""
    careful = kinds.slope > 0
    chance = np.maximum(chances @ careful, 1e-300)
    weight = chance * np.exp(chances @ (2 * np.log(np.where(careful, kinds.slope / kinds.noise, 1))) / chance)
    return weight / np.median(weight[chance >= 0.5]) if chance.max() >= 0.5 else chance


def _bounds(kinds: Kinds, chances: Floats, quality_spread: float, mean: Floats, level: float) -> Bounds:
    edges = [kinds._replace(noise=kinds.noise * by).correlation(quality_spread) for by in (HALF_CELL, 1 / HALF_CELL)]
    low = _quantile(np.minimum(*edges), chances, (1 - level) / 2)
    high = _quantile(np.maximum(*edges), chances, (1 + level) / 2)
    return Bounds(np.minimum(low, mean), np.maximum(high, mean))


def _quantile(values: Floats, chances: Floats, share: float) -> Floats:
    order = np.argsort(values)
    return values[order][(np.cumsum(chances[:, order[:-1]], axis=1) < share).sum(axis=1)]
