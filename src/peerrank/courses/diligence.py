"""How likely it is that each rater's scores follow the work, judged against the other reviews alone.

Scores are quality + rater bias + noise (PG1 of Piech et al., 2013). Gaussian belief propagation gives each review its
cavity: the posterior of its item without it. A Bayes factor then sets two accounts of a rater's scores against each
other: that they follow those cavities, or that they are constant, random or reversed. Both have a flat prior on the
rater's level, so harshness and leniency count for nothing.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import helmert
from scipy.sparse import csr_array
from scipy.special import expit, logit, logsumexp

from peerrank.stats.arrays import Bools, Floats, Ints

PRIOR_CAREFUL = 0.85
"""Fixed and not learnt, so that a student's mark does not depend on how many others were careless."""

# A kind of rater has a slope on quality, and noise as multiples of the class's noise and of all scores' variance.
_KINDS = np.array(
    [(slope, noise, 0) for slope in (0.7, 1, 1.3) for noise in (0.5, 1, 2)]
    + [(0, 0, 0), (0, 0.25, 0), (0, 0, 1), (0, 0, 3), (-1, 1, 0)]  # Constant, nearly so, random twice, reversed.
)
# Their chances, for the overall view and for the contrasts. A careful rater's criteria may just repeat that view.
_IF_CAREFUL = np.array([[1 / 9] * 9 + [0] * 5, [0.8 / 9] * 9 + [0.1, 0.1, 0, 0, 0]]).T
_IF_CARELESS = np.array([[0] * 9 + [0.35, 0.1, 0.25, 0.2, 0.1]] * 2).T


class _Cavity(NamedTuple):
    mean: Floats
    variance: Floats


def p_careful(item: Ints, rater: Ints, scores: Floats, *, max_iter: int = 8) -> Floats:
    """By rater. `scores` is reviews x criteria, each from 0 to 1; a rater has at most one review an item."""
    by_item, by_rater = (csr_array((np.ones(len(codes)), (codes, np.arange(len(codes))))) for codes in (item, rater))
    p = np.full(by_rater.shape[0], PRIOR_CAREFUL)
    shared = np.bincount(item)[item] > 1
    if not shared.any() or not np.ptp(scores, axis=0).any():
        return p
    # The first column is the overall view. The rest are contrasts between criteria, nearly independent of it.
    y = scores @ helmert(scores.shape[1], full=True).T
    rounding = np.mean([_step(column) ** 2 for column in scores.T]) / 12
    total = y.var(axis=0) + rounding
    noise, bias_variance = total / 4, total / 8
    bias = _Cavity(np.zeros_like(y), np.broadcast_to(bias_variance, y.shape))
    for _ in range(max_iter):
        trust = p[rater, None]
        centred = y - np.average(y, axis=0, weights=p[rater] + 1e-9)
        careful_total = np.average(centred**2, axis=0, weights=p[rater] + 1e-9)
        quality_variance = np.maximum(careful_total - noise - bias_variance, total / 20)
        quality = _cavity(by_item, item, centred - bias.mean, trust / (noise + bias.variance), quality_variance)
        residual, precision = centred - quality.mean, 1 / (noise + quality.variance)
        bias = _cavity(by_rater, rater, residual, precision, bias_variance)

        spread = np.maximum(_KINDS[:, 1:] @ np.array([noise, total]), rounding)
        evidence = np.array(
            [
                _log_likelihood(by_rater, y - slope * quality.mean, slope**2 * quality.variance + own, shared)
                for slope, own in zip(_KINDS[:, 0], spread, strict=True)
            ]
        )
        log_odds = logsumexp(evidence, axis=0, b=_IF_CAREFUL[:, None]) - logsumexp(
            evidence, axis=0, b=_IF_CARELESS[:, None]
        )
        p = expit(logit(PRIOR_CAREFUL) + log_odds.sum(axis=1))

        # Moment updates, from the raters who seem careful.
        misfit, level_precision = _misfit(by_rater, residual, shared[:, None] * precision)
        freedom = np.maximum(by_rater @ shared - 1, 0)
        noise = np.maximum(noise * (p @ misfit + 2) / (p @ freedom + 2), rounding)
        level, shrink = by_rater @ (shared[:, None] * precision * residual), 1 / (level_precision + 1 / bias_variance)
        bias_variance = np.average((level * shrink) ** 2 + shrink, axis=0, weights=p + 1e-9)
    return p


def _cavity(sums: csr_array, owner: Ints, values: Floats, precision: Floats, prior_variance: Floats) -> _Cavity:
    """For each review, the posterior of its item or rater from all their other reviews, under a prior centred on 0."""
    variance = 1 / (1 / prior_variance + (sums @ precision)[owner] - precision)
    return _Cavity(((sums @ (precision * values))[owner] - precision * values) * variance, variance)


def _log_likelihood(by_rater: csr_array, residual: Floats, variance: Floats, counted: Bools) -> Floats:
    """Raters x (overall view, contrasts), with each rater's level integrated out."""
    misfit, precision = _misfit(by_rater, residual, counted[:, None] / variance)
    terms = misfit + np.log(precision) + by_rater @ (counted[:, None] * np.log(variance))
    return -np.stack([terms[:, 0], terms[:, 1:].sum(axis=1)], axis=1) / 2


def _misfit(by_rater: csr_array, residual: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """Each rater's weighted sum of squares about their own mean, and the precision of that mean."""
    precision = by_rater @ weight + 1e-12
    return by_rater @ (weight * residual**2) - (by_rater @ (weight * residual)) ** 2 / precision, precision


def _step(scores: Floats) -> float:
    """The usual gap between the scores in use, so that one half point among whole ones does not count."""
    values, uses = np.unique(scores.round(9), return_counts=True)
    gaps = np.diff(values)
    return float(np.clip(np.median(np.repeat(gaps, np.minimum(uses[1:], uses[:-1]))), 0.01, 1)) if len(gaps) else 0.01
