"""What the model says about each rater, for `raters.csv` and the summary."""

from dataclasses import replace

import numpy as np

from peerrank.estimators.classic.fit import Bounds
from peerrank.grading.auto.scores.priors import PRIORS
from peerrank.grading.auto.scores.rater_model import RaterModel, noise_statistics
from peerrank.grading.auto.scores.rater_types import CAREFUL, CARELESS, CONSTANT, REVERSED, sum_by_rater
from peerrank.grading.fit import Fit
from peerrank.stats.arrays import Floats
from peerrank.stats.numeric import mean_by, normal_half_width, sum_by


def rater_biases(model: RaterModel) -> tuple[Floats, Floats]:
    """Return what each rater adds to a score beside the average careful rater, and its standard error, in points."""
    reviews = model.reviews
    raters = model.raters
    by_type = raters.bias + sum_by_rater(model.evidence.offset, reviews.rater) / np.bincount(reviews.rater)
    bias = (raters.probability * by_type).sum(axis=0)
    variance = (raters.probability * (raters.bias_variance + (by_type - bias) ** 2)).sum(axis=0)
    sd = mean_by(reviews.rater, reviews.scales.sd[reviews.task])
    return (bias - model.mean_bias) * sd, np.sqrt(variance) * sd


def add_rater_figures(fit: Fit, model: RaterModel, level: float | None) -> Fit:
    """Return `fit` with the figures of the class and, if raters were told apart, those of each rater."""
    reviews = model.reviews
    hyper = model.hyper
    sd = float(np.median(reviews.scales.sd))
    quality_variance = mean_by(reviews.rater, hyper.quality_variance[reviews.task])
    noise_variance, df = _rater_noise(model)

    def correlation(noise_factor: Floats | float) -> Floats:
        return np.sqrt(quality_variance / (quality_variance + noise_factor * noise_variance))

    probability = model.raters.probability
    p_careful = probability[CAREFUL].sum(axis=0)
    p_reversed = probability[REVERSED]
    p_careless = probability[CARELESS] + probability[CONSTANT]
    reliability = (p_careful - p_reversed) * correlation(1)
    learnt = {
        **(fit.learnt or {}),
        "typical_correlation": float(np.median(reliability)),
        "typical_noise": float(np.median(np.sqrt(hyper.noise_variance))) * sd,
    }
    if not reviews.tell_apart:
        return replace(fit, learnt=learnt)

    bounds = None
    if level is not None:
        # The logarithm of a variance has a standard error of about the square root of 2 / df.
        noise_factor = np.exp(normal_half_width(level) * np.sqrt(2 / df))
        weakest = correlation(noise_factor)
        strongest = correlation(1 / noise_factor)
        # Each end of the interval comes from the most extreme type that is likelier than the tail.
        tail = (1 - level) / 2
        low = np.select([p_reversed > tail, p_reversed + p_careless > tail], [-strongest, 0], weakest)
        high = np.select([p_careful > tail, p_careful + p_careless > tail], [strongest, 0], -weakest)
        bounds = Bounds(np.minimum(low, reliability), np.maximum(high, reliability))

    precision = (probability[CAREFUL] / np.array(PRIORS.careful_noise)[:, None]).sum(axis=0)
    seems_careful = p_careful >= 0.5
    return replace(
        fit,
        reliability=reliability,
        reliability_bounds=bounds,
        measure="correlation",
        weight=precision / np.median(precision[seems_careful]) if seems_careful.any() else precision,
        p_careless=np.minimum(p_careless, 1),
        p_reversed=p_reversed,
        learnt={
            **learnt,
            "bias_spread": float(np.sqrt(hyper.bias_variance)) * sd,
            "careless_share": float(p_careless.mean()),
            "reversed_share": float(p_reversed.mean()),
        },
    )


def _rater_noise(model: RaterModel) -> tuple[Floats, Floats]:
    """Return each rater's noise variance, supposing that they are careful or reversed, and its degrees of freedom."""
    reviews = model.reviews
    careful_or_reversed = slice(REVERSED + 1)
    squares, df = noise_statistics(model, careful_or_reversed)
    rater_squares = sum_by(reviews.rater, (squares * model.evidence.noise[careful_or_reversed]).sum(axis=0))
    total_df = sum_by(reviews.rater, df.sum(axis=0)) + PRIORS.own_spread_strength
    typical = mean_by(reviews.rater, model.hyper.noise_variance[reviews.task])
    return (rater_squares + PRIORS.own_spread_strength * typical) / total_df, total_df
