"""The likelihood: the types of rater, and how well each type explains a rater's scores.

A rater of one type gives an item the standardised score

    task mean + slope x (quality - task mean) + offset + bias + noise

where bias and noise are normal. This is PG1 of Piech and others, "Tuned Models of Peer Assessment in MOOCs" (2013),
with a mixture over types of rater. Given a normal belief about each item's quality, the bias integrates out exactly.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, softmax

from peerrank.grading.auto.scores import guards
from peerrank.grading.auto.scores.priors import PRIORS
from peerrank.grading.auto.scores.reviews import Reviews
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.numeric import sum_by

N_CAREFUL = len(PRIORS.careful_noise)
# These four say where each type stands along the first axis of an array.
CAREFUL = slice(N_CAREFUL)
REVERSED = N_CAREFUL
CARELESS = N_CAREFUL + 1
CONSTANT = N_CAREFUL + 2
N_TYPES = N_CAREFUL + 3
SLOPE = np.array([1.0] * N_CAREFUL + [-1.0, 0.0, 0.0])[:, None]
"""Shape (n_types, 1): how each type's scores follow quality."""


class Hyperparameters(NamedTuple):
    """What is learnt about the class as a whole."""

    task_mean: Floats
    quality_variance: Floats
    noise_variance: Floats
    """These three have shape (n_tasks,)."""
    bias_variance: float
    type_shares: Floats
    """Shape (n_types,)."""


class RaterPosterior(NamedTuple):
    """What is believed about raters. Each field has shape (n_types, n_raters) or (n_types, n_reviews)."""

    probability: Floats
    bias: Floats
    """The mean of the bias, if the rater is of that type."""
    bias_variance: Floats


class SufficientStatistics(NamedTuple):
    """What a rater's reviews show. Each field is a sum over them, so leaving one review out is a subtraction."""

    precision: Floats
    natural_mean: Floats
    """These two describe the bias: its precision, and its mean times that."""
    log_likelihood: Floats
    """The log likelihood of the scores if the bias were 0."""

    @property
    def bias(self) -> Floats:
        """The posterior mean of the bias."""
        return self.natural_mean / self.precision

    @property
    def log_evidence(self) -> Floats:
        """The log likelihood with the bias integrated out."""
        return self.log_likelihood + (self.natural_mean * self.bias - np.log(self.precision)) / 2


class RaterEvidence:
    """What the scores say about their raters, given each item's mean and variance on its other evidence.

    `log_prior` has shape (n_types, n_raters). The attributes `offset`, `noise`, `residual` and `precision` have shape
    (n_types, n_reviews). `noise` is a variance. `residual` is the score less what that type would give without a bias,
    and `precision` is the residual's, from the noise and the doubt about the item together.
    """

    def __init__(
        self, reviews: Reviews, hyper: Hyperparameters, log_prior: Floats, item_mean: Floats, item_variance: Floats
    ) -> None:
        self.rater = reviews.rater
        self.offset = _offsets(reviews, hyper)
        self.noise = _noise_variances(reviews, hyper)
        task_mean = hyper.task_mean[reviews.task]
        self.residual = reviews.score - task_mean - SLOPE * (item_mean - task_mean) - self.offset
        variance = self.noise + SLOPE**2 * item_variance
        self.precision = 1 / variance

        log_likelihood = -(self.residual**2 / variance + np.log(variance)) / 2
        at_end = np.flatnonzero(reviews.censoring)
        log_likelihood[:, at_end] += log_censoring_factor(
            excess=-reviews.censoring[at_end] * self.residual[:, at_end],
            sd=np.sqrt(variance[:, at_end] + hyper.bias_variance),
            step=reviews.step[reviews.task[at_end]],
        )

        # An item's only review says nothing about its rater.
        unchecked = np.flatnonzero(~reviews.is_checkable)
        self.precision[:, unchecked] = 0.0
        log_likelihood[:, unchecked] = 0.0

        self._by_review = SufficientStatistics(self.precision, self.precision * self.residual, log_likelihood)
        by_rater = SufficientStatistics(*(sum_by_rater(term, reviews.rater) for term in self._by_review))
        bias_prior = _bias_variances(hyper)[:, None]
        self._totals = SufficientStatistics(
            precision=by_rater.precision + 1 / bias_prior,
            natural_mean=by_rater.natural_mean,
            log_likelihood=by_rater.log_likelihood - np.log(bias_prior) / 2,
        )
        self._log_prior = log_prior

    def from_all_reviews(self) -> RaterPosterior:
        """Return the belief about each rater."""
        sums = self._totals
        return RaterPosterior(softmax(self._log_prior + sums.log_evidence, axis=0), sums.bias, 1 / sums.precision)

    def from_other_reviews(self) -> RaterPosterior:
        """Return, for each review, the cautious belief about its rater that their other reviews give."""
        sums = self.sums_of_other_reviews(slice(None))
        log_posterior = self.for_each_review(self._log_prior) + guards.temper_evidence(sums.log_evidence)
        return RaterPosterior(softmax(log_posterior, axis=0), sums.bias, 1 / sums.precision)

    def sums_of_other_reviews(self, types: slice) -> SufficientStatistics:
        """Return, for these types and each review, its rater's sums without that review."""
        fields = zip(self._totals, self._by_review, strict=True)
        return SufficientStatistics(*(self.for_each_review(total[types]) - term[types] for total, term in fields))

    def for_each_review(self, by_rater: Floats) -> Floats:
        """Spread an array of shape (n_types, n_raters) into one of shape (n_types, n_reviews)."""
        # Indexing would lay the result out column by column, which slows every later step.
        return by_rater.take(self.rater, axis=1)


def log_censoring_factor(excess: Floats, sd: Floats, step: Floats) -> Floats:
    """Return the log of how much likelier "this score or beyond" is than "this score", under a normal distribution.

    A score at an end of the scale also stands for all that lies beyond it. `excess` is how far the expected score
    lies beyond that end, and is negative inside the scale.
    """
    log_this_or_beyond = log_ndtr((excess + step / 2) / sd)
    log_beyond = log_ndtr((excess - step / 2) / sd)
    return -np.log(np.maximum(-np.expm1(log_beyond - log_this_or_beyond), 1e-9))


def sum_by_rater(values: Floats, rater: Ints) -> Floats:
    """Add up an array of shape (n_types, n_reviews) into one of shape (n_types, n_raters)."""
    return np.array([sum_by(rater, row) for row in values])


def _offsets(reviews: Reviews, hyper: Hyperparameters) -> Floats:
    """Return what each type adds to an average item. Only reversed raters add anything: they mirror the scale."""
    offset = np.zeros((N_TYPES, len(reviews.score)))
    offset[REVERSED] = 2 * (reviews.scale_middle - hyper.task_mean)[reviews.task]
    return offset


def _noise_variances(reviews: Reviews, hyper: Hyperparameters) -> Floats:
    """Return the noise variance of each review under each type, with shape (n_types, n_reviews)."""
    typical = hyper.noise_variance[reviews.task]
    noise = np.empty((N_TYPES, len(reviews.score)))
    noise[CAREFUL] = np.outer(PRIORS.careful_noise, typical / reviews.confidence_factor)
    noise[REVERSED] = typical / reviews.confidence_factor
    noise[CARELESS] = typical + hyper.quality_variance[reviews.task]
    noise[CONSTANT] = PRIORS.constant_noise * typical + reviews.step[reviews.task] ** 2 / 12
    return noise


def _bias_variances(hyper: Hyperparameters) -> Floats:
    """Return the prior variance of the bias under each type, with shape (n_types,)."""
    variance = np.full(N_TYPES, hyper.bias_variance)
    variance[REVERSED] += PRIORS.reversed_bias
    variance[CONSTANT] += PRIORS.constant_bias
    return variance
