"""The classic methods for scores: the plain mean, and the model with a bias and a precision for each rater."""

from typing import Any

import numpy as np

from peerrank.data.questions import Scores
from peerrank.grading.classic.posterior import (
    RELIABILITY_SHAPE,
    SCORE_VARIANCE,
    optimum,
    rater_fields,
    reliability_fields,
    reliability_prior,
    variances,
)
from peerrank.grading.classic.solver import Model, Terms
from peerrank.grading.fit import Fit, Settings
from peerrank.stats.numeric import mean_by

BIAS_VARIANCE = 1.0  # In standardised grades. Without a prior, all biases could rise as all scores fall.
_PRIOR_REVIEWS = 4  # How many of an item's own reviews the pooled variance is worth.


def fit_mean(scores: Scores, settings: Settings) -> Fit:
    """SCAVG. A rater's reliability is the precision of their scores about the other raters' mean, 1 being typical."""
    reviews = np.bincount(scores.item)
    mean = mean_by(scores.item, scores.score)
    squares = (scores.score - mean[scores.item]) ** 2
    freedom = len(scores) - len(reviews)
    noise = squares.sum() / freedom if freedom else scores.score.var()

    fields: dict[str, Any] = {}
    if settings.level is not None:
        own = (np.bincount(scores.item, squares) + _PRIOR_REVIEWS * noise) / (reviews - 1 + _PRIOR_REVIEWS)
        # Student's t has this variance at these degrees of freedom.
        fields["se"] = np.sqrt(own / reviews * (reviews + _PRIOR_REVIEWS - 1) / (reviews + _PRIOR_REVIEWS - 3))
    if settings.fits_reliability:
        shared = reviews[scores.item] > 1
        # n / (n - 1) gives the distance from the others' mean the same expected size, however many they are.
        distance = squares * (reviews / np.maximum(reviews - 1, 1))[scores.item] / (noise or 1.0)
        shape = RELIABILITY_SHAPE + np.bincount(scores.rater, shared) / 2
        reliability = shape / (RELIABILITY_SHAPE + np.bincount(scores.rater, distance) / 2)
        fields |= reliability_fields(reliability, shape, settings.level, "precision")
    return Fit(score=mean, **fields)


def fit_bias_and_precision(scores: Scores, settings: Settings) -> Fit:
    """NCS, after PG1 (Piech and others, 2013): a standardised grade is Normal(score + bias, 1 / reliability)."""
    items, raters = len(scores.items), len(scores.raters)
    centre = mean_by(scores.item_task[scores.item], scores.score)[scores.item_task]
    centred = scores.score - centre[scores.item]
    unit = float(centred.std()) or 1.0
    prior = reliability_prior(settings, raters)
    # Minus each bias is one more score, so that a judgement is an edge between its item and its rater.
    model = Model(
        first=scores.item.astype(np.uint32),
        second=(items + scores.rater).astype(np.uint32),
        rater=scores.rater.astype(np.uint32),
        offset=centred / unit,
        likelihood=lambda gap: Terms(float(np.sum(gap * gap)) / 2, gap, np.ones(len(gap))),
        power=0.5,
        precision=np.repeat([1 / SCORE_VARIANCE, 1 / BIAS_VARIANCE], [items, raters]),
        rate=prior["rate"],
        shape=prior["shape"] + np.bincount(scores.rater) / 2,
    )
    point, converged = optimum(model, settings)
    fields = rater_fields(model, point, settings, "precision")
    if settings.level is not None:
        variance = variances(model, point)
        # The prior holds the noise near the whole spread of the grades; the residuals say how large it really is.
        freedom = len(scores) - model.nodes + np.sum(model.precision * variance)
        se = unit * np.sqrt(variance * (np.sum(point.gap**2) + 1) / (max(freedom, 0) + 1))
        fields |= {"se": se[:items], "bias_se": se[items:]}
    score, bias = centre + unit * point.unknowns[:items], -unit * point.unknowns[items : model.nodes]
    return Fit(score=score, bias=bias, converged=converged, **fields)
