"""The classic methods for scores: the plain mean, and the model with a bias and a precision for each rater."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from peerrank.estimators.classic.fit import ClassicFit, ClassicSettings
from peerrank.estimators.classic.posterior import (
    RELIABILITY_SHAPE,
    add_fitted_reliability,
    add_reliability,
    find_mode,
    reliability_prior,
    score_variances,
)
from peerrank.estimators.classic.solver import Model, Terms
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.numeric import mean_by, sum_by

BIAS_VARIANCE = 1.0
"""The prior variance of a bias, in standardised grades. Without a prior, all biases could rise as all scores fall."""
_PRIOR_REVIEWS = 4
"""In an item's standard error, the variance pooled over all items counts as this many of its own reviews."""


class Reviews(NamedTuple):
    """Scores in long form. Every item and every rater has at least one."""

    item: Ints
    rater: Ints
    score: Floats
    weight: Floats
    """These four have shape (n_reviews,). A review's weight is positive, and says how much it counts for its item."""
    item_task: Ints
    """Shape (n_items,)."""


def fit_mean(reviews: Reviews, settings: ClassicSettings) -> ClassicFit:
    """Grade each item by the plain mean of its scores (SCAVG).

    A rater's reliability is the precision of their scores about the other raters' mean, where 1 is typical. It does
    not change the grades.
    """
    n_reviews = np.bincount(reviews.item)
    mean = mean_by(reviews.item, reviews.score)
    squares = (reviews.score - mean[reviews.item]) ** 2
    df = len(reviews.score) - len(n_reviews)
    pooled_variance = squares.sum() / df if df else reviews.score.var()

    se = None
    if settings.level is not None:
        item_df = n_reviews - 1 + _PRIOR_REVIEWS
        item_variance = (np.bincount(reviews.item, squares) + _PRIOR_REVIEWS * pooled_variance) / item_df
        # The mean follows Student's t, whose variance is df / (df - 2).
        se = np.sqrt(item_variance / n_reviews * item_df / (item_df - 2))
    weighted_mean = sum_by(reviews.item, reviews.weight * reviews.score) / sum_by(reviews.item, reviews.weight)
    fit = ClassicFit(score=weighted_mean, se=se)
    if not settings.fits_reliability:
        return fit

    # n / (n - 1) gives the distance from the others' mean the same expected size, however many they are.
    relative_squares = squares * (n_reviews / np.maximum(n_reviews - 1, 1))[reviews.item] / (pooled_variance or 1.0)
    # The precision has a Gamma posterior. An item's only review says nothing about its rater.
    shape = RELIABILITY_SHAPE + np.bincount(reviews.rater, n_reviews[reviews.item] > 1) / 2
    rate = RELIABILITY_SHAPE + np.bincount(reviews.rater, relative_squares) / 2
    return add_reliability(fit, shape / rate, shape, settings.level, "precision")


def fit_bias_and_precision(reviews: Reviews, settings: ClassicSettings) -> ClassicFit:
    """Fit NCS, after PG1 (Piech and others, 2013): a standardised grade is Normal(score + bias, 1 / reliability)."""
    n_items = len(reviews.item_task)
    n_raters = int(reviews.rater.max()) + 1
    task_mean = mean_by(reviews.item_task[reviews.item], reviews.score)[reviews.item_task]
    centred = reviews.score - task_mean[reviews.item]
    sd = float(centred.std()) or 1.0
    prior = reliability_prior(settings, n_raters)
    # Each rater is one more node, whose score is minus their bias. A judgement is then an edge from item to rater.
    model = Model(
        first=reviews.item.astype(np.uint32),
        second=(n_items + reviews.rater).astype(np.uint32),
        rater=reviews.rater.astype(np.uint32),
        offset=centred / sd,
        likelihood=partial(_squared_error, weight=reviews.weight),
        power=0.5,
        precision=np.repeat([1 / settings.score_variance, 1 / BIAS_VARIANCE], [n_items, n_raters]),
        rate=prior.rate,
        # Each normal density brings a factor of the square root of its rater's reliability.
        shape=prior.shape + np.bincount(reviews.rater) / 2,
    )
    start = np.zeros(model.n_nodes)
    if settings.start is not None and settings.start.bias is not None:
        start = np.nan_to_num(np.concatenate((settings.start.score - task_mean, -settings.start.bias)) / sd)
    point, converged = find_mode(model, start, settings)
    fit = ClassicFit(
        score=task_mean + sd * point.unknowns[:n_items],
        bias=-sd * point.unknowns[n_items : model.n_nodes],
        converged=converged,
    )
    fit = add_fitted_reliability(fit, model, point, settings, "precision")
    if settings.level is None:
        return fit

    # The prior holds the noise near the whole spread of the grades; the residuals say how large it really is.
    variance = score_variances(model, point)
    residual_df = len(reviews.score) - model.n_nodes + np.sum(model.precision * variance)
    se = sd * np.sqrt(variance * (np.sum(point.gap**2) + 1) / (max(residual_df, 0) + 1))
    return replace(fit, se=se[:n_items], bias_se=se[n_items:])


def _squared_error(gap: Floats, weight: Floats) -> Terms:
    """Return the negative log likelihood of normal gaps whose precisions are the weights, up to a constant."""
    gradient = weight * gap
    return Terms(float(np.sum(gradient * gap)) / 2, gradient, hessian=weight)
