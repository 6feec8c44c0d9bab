"""How likely it is that each rater's scores follow the work, judged against the other reviews alone.

Scores are quality + rater bias + noise (PG1 of Piech et al., 2013). Gaussian belief propagation gives each review its
cavity: the posterior of its item without it. A Bayes factor then sets two accounts of a rater's scores against each
other: that they follow those cavities, or that they are constant, random or reversed. Both have a flat prior on the
rater's level, which is their bias, so harshness and leniency count for nothing.

A rubric's criteria are first rotated into components that are nearly independent: the overall view of the work, and
the contrasts between the criteria. Each component has its own quality, bias and noise.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import helmert
from scipy.sparse import csr_array
from scipy.special import expit, logit, logsumexp

from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.summing import summing_matrix

PRIOR_CAREFUL = 0.85
"""This is fixed and not learnt, so that a student's mark does not depend on how many others were careless."""


class _RaterType(NamedTuple):
    """One way of giving scores, with its prior probability for a careful rater and for a careless one."""

    slope: float
    """How far the rater's scores move with the quality of the work."""
    noise_multiple: float
    """The rater's variance is this multiple of the class's noise, plus `total_multiple` of all scores' variance."""
    total_multiple: float
    p_overall_if_careful: float = 0
    """The probability that a careful rater's overall view is of this type."""
    p_contrasts_if_careful: float = 0
    """The same for their contrasts. These may be constant, if their criteria just repeat their overall view."""
    p_if_careless: float = 0


# The first three numbers of each type are its slope, its noise_multiple and its total_multiple.
_FOLLOWING_TYPES = [
    _RaterType(slope, noise_multiple, 0, p_overall_if_careful=1 / 9, p_contrasts_if_careful=0.8 / 9)
    for slope in (0.7, 1, 1.3)
    for noise_multiple in (0.5, 1, 2)
]
_CONSTANT = _RaterType(0, 0, 0, p_contrasts_if_careful=0.1, p_if_careless=0.35)
_NEARLY_CONSTANT = _RaterType(0, 0.25, 0, p_contrasts_if_careful=0.1, p_if_careless=0.1)
_RANDOM = _RaterType(0, 0, 1, p_if_careless=0.25)
_WIDELY_RANDOM = _RaterType(0, 0, 3, p_if_careless=0.2)
_REVERSED = _RaterType(-1, 1, 0, p_if_careless=0.1)
_RATER_TYPES = [*_FOLLOWING_TYPES, _CONSTANT, _NEARLY_CONSTANT, _RANDOM, _WIDELY_RANDOM, _REVERSED]

# These have shape (n_types, 2). The columns of the two priors are for the overall view and for the contrasts.
_VARIANCE_MULTIPLES = np.array([(kind.noise_multiple, kind.total_multiple) for kind in _RATER_TYPES])
_PRIOR_IF_CAREFUL = np.array([(kind.p_overall_if_careful, kind.p_contrasts_if_careful) for kind in _RATER_TYPES])
_PRIOR_IF_CARELESS = np.array([(kind.p_if_careless, kind.p_if_careless) for kind in _RATER_TYPES])


class _Cavity(NamedTuple):
    """A normal posterior for each review, made without that review. Both have shape (n_reviews, n_components)."""

    mean: Floats
    variance: Floats


def p_careful(item: Ints, rater: Ints, scores: Floats, *, max_iter: int = 8) -> Floats:
    """Return the probability that each rater is careful, with shape (n_raters,).

    `scores` has shape (n_reviews, n_criteria), and runs from 0 to 1. A rater has at most one review of an item.
    """
    by_item = summing_matrix(item, item.max() + 1)
    by_rater = summing_matrix(rater, rater.max() + 1)
    p = np.full(by_rater.shape[0], PRIOR_CAREFUL)
    # A review can be checked only if its item has another.
    is_checkable = np.bincount(item)[item] > 1
    if not is_checkable.any() or not np.ptp(scores, axis=0).any():
        return p

    # The first component is the overall view, and the others are the contrasts. Each variance is by component.
    components = scores @ helmert(scores.shape[1], full=True).T
    # Rounding to a step s adds the variance s² / 12. That is the floor of the noise, even for a constant rater.
    rounding_variance = np.mean([_usual_step(criterion) ** 2 for criterion in scores.T]) / 12
    total_variance = components.var(axis=0) + rounding_variance
    # These two are starting values, which each round estimates anew.
    noise_variance = total_variance / 4
    bias_variance = total_variance / 8
    bias = _Cavity(np.zeros_like(components), np.broadcast_to(bias_variance, components.shape))
    for _ in range(max_iter):
        # Estimate each item's quality from its other reviews, of which the careless ones count for little.
        review_weight = p[rater] + 1e-9
        centred = components - np.average(components, axis=0, weights=review_weight)
        careful_variance = np.average(centred**2, axis=0, weights=review_weight)
        quality_variance = np.maximum(careful_variance - noise_variance - bias_variance, total_variance / 20)
        trusted_precision = p[rater, None] / (noise_variance + bias.variance)
        quality = _cavity(by_item, item, centred - bias.mean, trusted_precision, quality_variance)

        # Estimate each rater's bias from their other reviews.
        residual = centred - quality.mean
        precision = 1 / (noise_variance + quality.variance)
        bias = _cavity(by_rater, rater, residual, precision, bias_variance)

        # Judge each rater by how well their scores follow those estimates of quality.
        type_variances = np.maximum(_VARIANCE_MULTIPLES @ np.array([noise_variance, total_variance]), rounding_variance)
        p = expit(logit(PRIOR_CAREFUL) + _log_bayes_factor(by_rater, components, quality, type_variances, is_checkable))

        # Update the noise and the spread of the biases by their moments, among the raters who seem careful. `squares`
        # is in units of the present variance, so it equals `df` if that is right. The 2s damp a step made on few data.
        checkable_precision = is_checkable[:, None] * precision
        squares, level_precision = _squares_about_own_mean(by_rater, residual, checkable_precision)
        df = np.maximum(by_rater @ is_checkable - 1, 0)
        noise_variance = np.maximum(noise_variance * (p @ squares + 2) / (p @ df + 2), rounding_variance)
        level_variance = 1 / (level_precision + 1 / bias_variance)
        level_mean = (by_rater @ (checkable_precision * residual)) * level_variance
        bias_variance = np.average(level_mean**2 + level_variance, axis=0, weights=p + 1e-9)
    return p


def _cavity(summing: csr_array, codes: Ints, values: Floats, precision: Floats, prior_variance: Floats) -> _Cavity:
    """Return, for each review, the posterior of its item or rater from their other reviews. The prior's mean is 0."""
    variance = 1 / (1 / prior_variance + (summing @ precision)[codes] - precision)
    weighted = precision * values
    return _Cavity(((summing @ weighted)[codes] - weighted) * variance, variance)


def _log_bayes_factor(
    by_rater: csr_array, components: Floats, quality: _Cavity, type_variances: Floats, is_checkable: Bools
) -> Floats:
    """Return each rater's log Bayes factor for being careful. `type_variances` has shape (n_types, n_components)."""
    log_likelihoods = []
    for rater_type, type_variance in zip(_RATER_TYPES, type_variances, strict=True):
        residual = components - rater_type.slope * quality.mean
        variance = rater_type.slope**2 * quality.variance + type_variance
        log_likelihoods.append(_log_likelihood(by_rater, residual, variance, is_checkable))
    by_type = np.array(log_likelihoods)
    if_careful = logsumexp(by_type, axis=0, b=_PRIOR_IF_CAREFUL[:, None])
    if_careless = logsumexp(by_type, axis=0, b=_PRIOR_IF_CARELESS[:, None])
    return (if_careful - if_careless).sum(axis=1)


def _log_likelihood(by_rater: csr_array, residual: Floats, variance: Floats, is_counted: Bools) -> Floats:
    """Return the normal log likelihood with each rater's level integrated out, up to a constant.

    Its shape is (n_raters, 2), for the overall view and for all the contrasts together.
    """
    squares, level_precision = _squares_about_own_mean(by_rater, residual, is_counted[:, None] / variance)
    deviance = squares + np.log(level_precision) + by_rater @ (is_counted[:, None] * np.log(variance))
    return -np.stack([deviance[:, 0], deviance[:, 1:].sum(axis=1)], axis=1) / 2


def _squares_about_own_mean(by_rater: csr_array, residual: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """Return each rater's weighted sum of squares about their own mean, and the precision of that mean."""
    precision = by_rater @ weight + 1e-12
    squares = by_rater @ (weight * residual**2) - (by_rater @ (weight * residual)) ** 2 / precision
    return squares, precision


def _usual_step(scores: Floats) -> float:
    """Return the usual gap between the scores in use, from 0.01 to 1.

    Each gap counts as often as the rarer of its two scores, so that one half point among whole ones does not set it.
    """
    values, n_uses = np.unique(scores.round(9), return_counts=True)
    if len(values) < 2:
        return 0.01
    gaps = np.repeat(np.diff(values), np.minimum(n_uses[1:], n_uses[:-1]))
    return float(np.clip(np.median(gaps), 0.01, 1))
