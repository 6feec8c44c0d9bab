"""Fitting the model of raters, by belief propagation between items and raters.

`rater_types` states the likelihood. Each round of the fit has three steps.

1. Each review sends its item a Gaussian message: its score less its rater's bias, with the precision that the rater's
   type implies.
2. The hyperparameters are updated as in MacKay, "Bayesian Interpolation" (1992). Each variance becomes a sum of squares
   over its effective degrees of freedom, blended with its prior guess.
3. Each rater's type and bias are judged against the cavities, which are what the other reviews say of their items.
"""

from typing import NamedTuple

import numpy as np

from peerrank.grading.auto.population import prior_weight_tilts
from peerrank.grading.auto.propagation import Gaussians, cavities, sum_messages
from peerrank.grading.auto.scores.priors import PRIORS, Variance
from peerrank.grading.auto.scores.rater_types import (
    CAREFUL,
    N_CAREFUL,
    N_TYPES,
    Hyperparameters,
    RaterEvidence,
    RaterPosterior,
)
from peerrank.grading.auto.scores.reviews import Reviews
from peerrank.progress import report_progress
from peerrank.stats.arrays import Floats
from peerrank.stats.numeric import median_by, sum_by

ROUNDS = 10
"""The fit always takes this many rounds, which makes it a smooth function of the scores.

A small class can often be read in two ways, such as "lazy raters" or "lenient raters". Run to convergence, the fit
would settle on one of them, and a single point could tip it to the other and move every grade.
"""
STARTING_SHARE = 0.125
"""The first round assumes this share of each type that is not careful, so that a large minority can be found."""
MIN_PRECISION = 1e-6
"""The precision of a review that says nothing. It is not 0, so that every item keeps a mean."""
NO_BIAS = 1e-12
"""The variance of biases where raters are not told apart."""


class RaterModel(NamedTuple):
    """The reviews, with what has been learnt from them about the class and about each rater."""

    reviews: Reviews
    hyper: Hyperparameters
    evidence: RaterEvidence
    raters: RaterPosterior

    @property
    def mean_bias(self) -> float:
        """The careful raters' mean bias. Biases are reported against it."""
        probability = self.raters.probability[CAREFUL]
        return float((probability * self.raters.bias[CAREFUL]).sum() / (probability.sum() + MIN_PRECISION))


def fit_raters(reviews: Reviews) -> RaterModel:
    """Learn the hyperparameters, and each rater's type and bias, in `ROUNDS` rounds of belief propagation."""
    tilt = _type_tilts(reviews)

    def evidence_on_items(messages: Gaussians) -> Gaussians:
        return sum_messages(messages, reviews.item, len(reviews.item_task)).times(reviews.staff)

    def judge_raters(hyper: Hyperparameters, messages: Gaussians) -> RaterModel:
        items = _item_prior(reviews, hyper).times(evidence_on_items(messages))
        log_prior = np.log(hyper.type_shares)[:, None] + tilt
        evidence = RaterEvidence(reviews, hyper, log_prior, *cavities(items, messages, reviews.item))
        return RaterModel(reviews, hyper, evidence, evidence.from_all_reviews())

    # No review is believed before its rater has been judged, so the first judgement is against the class alone.
    no_messages = Gaussians(np.zeros(len(reviews.score)), np.zeros(len(reviews.score)))
    model = judge_raters(_starting_hyperparameters(reviews), no_messages)
    for n_done in range(ROUNDS):
        report_progress("Fitting the model", n_done, ROUNDS)
        messages = _make_messages(model)
        task_mean, quality_variance = _learn_quality(model, evidence_on_items(messages))
        hyper = Hyperparameters(
            task_mean=task_mean,
            quality_variance=quality_variance,
            noise_variance=_learn_noise(model),
            bias_variance=_learn_bias_variance(model) if reviews.tell_apart else NO_BIAS,
            type_shares=_learn_type_shares(model.raters),
        )
        model = judge_raters(hyper, messages)
    return model


def noise_statistics(model: RaterModel, types: slice) -> tuple[Floats, Floats]:
    """Return each review's squared error and its degrees of freedom, both times the probability of each of the `types`.

    Both have shape (n_chosen_types, n_reviews). The squared error is a multiple of the type's noise variance, so
    where that variance is right, the two have the same expected value.
    """
    evidence = model.evidence
    probability = evidence.for_each_review(model.raters.probability[types])
    bias = evidence.for_each_review(model.raters.bias[types])
    bias_variance = evidence.for_each_review(model.raters.bias_variance[types])
    precision = evidence.precision[types]
    # Part of a residual's variance is doubt about the item. Only the rest says anything of the noise.
    noise_share = probability * evidence.noise[types] * precision
    squares = noise_share * precision * (evidence.residual[types] - bias) ** 2
    return squares, noise_share * (1 - precision * bias_variance)


def _type_tilts(reviews: Reviews) -> Floats:
    """Return what is added to each rater's log prior of each type. The shape is (n_types, n_raters)."""
    if not reviews.tell_apart:
        tilt = np.full((N_TYPES, len(reviews.prior_weights)), -np.inf)
        tilt[PRIORS.careful_noise.index(1.0)] = 0
        return tilt
    is_careful = np.arange(N_TYPES) < N_CAREFUL
    relative_precision = np.ones(N_TYPES)
    relative_precision[CAREFUL] /= PRIORS.careful_noise
    return prior_weight_tilts(reviews.prior_weights, is_careful, relative_precision).T


def _starting_hyperparameters(reviews: Reviews) -> Hyperparameters:
    """Return the prior guesses, but with generous shares for the types that are not careful."""
    n_tasks = len(reviews.step)
    return Hyperparameters(
        # The median is one of the majority's scores, even if many raters are reversed.
        task_mean=median_by(reviews.task, reviews.score),
        quality_variance=np.full(n_tasks, PRIORS.quality.guess),
        noise_variance=np.full(n_tasks, PRIORS.noise.guess),
        bias_variance=PRIORS.bias.guess if reviews.tell_apart else NO_BIAS,
        type_shares=_with_careful_shares(np.full(N_TYPES - N_CAREFUL, STARTING_SHARE)),
    )


def _item_prior(reviews: Reviews, hyper: Hyperparameters) -> Gaussians:
    """Return each item's prior, which is the distribution of quality in its task."""
    precision = 1 / hyper.quality_variance[reviews.item_task]
    return Gaussians(precision, precision * hyper.task_mean[reviews.item_task])


def _make_messages(model: RaterModel) -> Gaussians:
    """Return what each review says of its item's quality, as far as its rater is careful.

    The type is judged from all of the rater's reviews, so that a wild score is not held against the item's other
    raters. The bias is from the rater's other reviews.
    """
    reviews = model.reviews
    others = model.evidence.sums_of_other_reviews(CAREFUL)
    probability = model.evidence.for_each_review(model.raters.probability[CAREFUL])
    bias_variance = 1 / others.precision
    weight = probability / (model.evidence.noise[CAREFUL] + bias_variance)
    precision = weight.sum(axis=0) + MIN_PRECISION
    # Taking out the mean bias moves all items at once, which the messages alone would take many rounds to do.
    corrected = reviews.score - (weight * others.bias).sum(axis=0) / precision + model.mean_bias
    return Gaussians(precision, precision * corrected)


def _learn_quality(model: RaterModel, items: Gaussians) -> tuple[Floats, Floats]:
    """Return each task's mean and variance of quality. `items` is the evidence on each item, without its prior."""
    task = model.reviews.item_task
    variance = model.hyper.quality_variance[task]
    weight = 1 / (variance + items.variance)
    task_weight = sum_by(task, weight)
    task_mean = sum_by(task, weight * items.mean) / task_weight
    # An item's posterior mean keeps this share of its distance from the task's mean.
    share_kept = variance * weight
    squares = sum_by(task, (share_kept * (items.mean - task_mean[task])) ** 2)
    df = sum_by(task, share_kept * (1 - weight / task_weight[task]))
    return task_mean, _pool_variances(PRIORS.quality, squares, df)


def _learn_noise(model: RaterModel) -> Floats:
    """Return the noise variance of each task's typical careful rater."""
    review_squares, review_df = noise_statistics(model, CAREFUL)
    squares = sum_by(model.reviews.task, review_squares.sum(axis=0))
    df = sum_by(model.reviews.task, review_df.sum(axis=0))
    return _pool_variances(PRIORS.noise, model.hyper.noise_variance * squares, df)


def _pool_variances(prior: Variance, squares: Floats, df: Floats) -> Floats:
    """Return each task's variance, drawn towards that of all tasks, which in turn is drawn towards the prior."""
    overall = prior.updated(squares.sum(), df.sum())
    if len(squares) == 1:
        return np.array([overall])
    return (squares + PRIORS.task_pooling * overall) / (df + PRIORS.task_pooling)


def _learn_bias_variance(model: RaterModel) -> float:
    """Return the variance of the careful raters' biases."""
    probability = model.raters.probability[CAREFUL]
    bias = model.raters.bias[CAREFUL]
    variance = model.raters.bias_variance[CAREFUL]
    # One degree of freedom goes to the mean bias, which no review shows.
    df = np.sum(probability * (1 - variance / model.hyper.bias_variance)) - 1
    return PRIORS.bias.updated(np.sum(probability * bias**2), max(df, 0))


def _learn_type_shares(raters: RaterPosterior) -> Floats:
    """Return each type's expected share of the raters, blended with its prior guess."""
    n_raters = raters.probability.shape[1]
    prior = np.array([PRIORS.reversed_share, PRIORS.careless_share, PRIORS.constant_share])
    counts = raters.probability[N_CAREFUL:].sum(axis=1) + PRIORS.share_strength * prior
    return _with_careful_shares(counts / (n_raters + PRIORS.share_strength))


def _with_careful_shares(other_shares: Floats) -> Floats:
    """Return the shares of all types, given those of the types that are not careful."""
    return np.append((1 - other_shares.sum()) * np.array(PRIORS.careful_shares), other_shares)
