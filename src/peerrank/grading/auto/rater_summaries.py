"""What the model for rankings and pairs says about each rater, for `raters.csv` and the summary.

Every figure follows from `responsibilities`, of shape (n_raters, n_components): the posterior probability that each
rater belongs to each component of the mixture in `population`.
"""

from dataclasses import replace

import numpy as np

from peerrank.estimators.classic.fit import Bounds
from peerrank.grading.auto.population import HomogeneousPrior, MixtureComponents, RaterPrior
from peerrank.grading.fit import Fit
from peerrank.stats.arrays import Floats

NOISE_CELL_FACTOR = np.exp(0.15)
"""In an interval, a component stands for all levels of noise within this factor of its own."""


def add_rater_summaries(
    fit: Fit, prior: RaterPrior, hyper: Floats, responsibilities: Floats, level: float | None
) -> Fit:
    """Return `fit` with the figures of the class and, if raters were told apart, those of each rater."""
    components = prior.components(hyper)
    reliability = responsibilities @ components.correlation()
    learnt = {**(fit.learnt or {}), "typical_correlation": float(np.median(reliability))}
    if isinstance(prior, HomogeneousPrior):
        return replace(fit, learnt=learnt)

    p_careless = np.minimum(responsibilities @ (components.slope == 0), 1)
    p_reversed = np.minimum(responsibilities @ (components.slope < 0), 1)
    bounds = None if level is None else _reliability_bounds(components, responsibilities, reliability, level)
    return replace(
        fit,
        reliability=reliability,
        reliability_bounds=bounds,
        measure="correlation",
        weight=_vote_weights(components, responsibilities),
        p_careless=p_careless,
        p_reversed=p_reversed,
        learnt={**learnt, "careless_share": float(p_careless.mean()), "reversed_share": float(p_reversed.mean())},
    )


def _vote_weights(components: MixtureComponents, responsibilities: Floats) -> Floats:
    """Return each rater's probability of being careful times their precision if so, relative to the typical rater.

    The typical rater is the median among those who seem careful. If nobody does, the probability is the weight.
    """
    is_careful = components.slope > 0
    p_careful = np.maximum(responsibilities @ is_careful, 1e-300)
    seems_careful = p_careful >= 0.5
    if not seems_careful.any():
        return p_careful
    log_precision = 2 * np.log(np.where(is_careful, components.slope / components.noise, 1))
    weight = p_careful * np.exp(responsibilities @ log_precision / p_careful)
    return weight / np.median(weight[seems_careful])


def _reliability_bounds(
    components: MixtureComponents, responsibilities: Floats, reliability: Floats, level: float
) -> Bounds:
    """Return the central credible interval of each rater's correlation, widened if need be to hold its mean."""
    noisier = components._replace(noise=components.noise * NOISE_CELL_FACTOR).correlation()
    quieter = components._replace(noise=components.noise * (1 / NOISE_CELL_FACTOR)).correlation()
    low = _quantile(np.minimum(noisier, quieter), responsibilities, (1 - level) / 2)
    high = _quantile(np.maximum(noisier, quieter), responsibilities, (1 + level) / 2)
    return Bounds(np.minimum(low, reliability), np.maximum(high, reliability))


def _quantile(values: Floats, responsibilities: Floats, probability: float) -> Floats:
    """Return, for each rater, the posterior quantile of `values`, which has shape (n_components,)."""
    order = np.argsort(values)
    n_below = (np.cumsum(responsibilities[:, order[:-1]], axis=1) < probability).sum(axis=1)
    return values[order][n_below]
