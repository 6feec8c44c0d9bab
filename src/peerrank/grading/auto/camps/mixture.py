"""A mixture of two camps and careless raters, fitted by belief propagation with EM.

Each camp has a standard normal taste for each item, and the two tastes have a given correlation. A member's rating is

    sqrt(signal) x the camp's taste + sqrt(1 - signal) x noise

and a careless rater's is standard normal noise. Each iteration predicts every rating from the item's other ratings,
updates each rater's probability of each camp, and then re-estimates each camp's signal and the share of careless
raters. A message never returns along the rating that sent it, so two raters cannot make a camp by vouching for each
other.

A camp's signal is the share of its ratings' variance that its taste explains. A cavity is here no Gaussian, but a
rater's probability of each camp, judged without one of their ratings.

The first axis of a two-dimensional array is always the camp.
"""

from typing import NamedTuple

import numpy as np

from peerrank.grading.auto.camps.ratings import CentredRatings, sum_of_others
from peerrank.progress import report_progress
from peerrank.stats.arrays import Floats
from peerrank.stats.numeric import mean_by

# These are the correlations between the two tastes that are tried.
SAME_TASTE = 1.0
UNRELATED = 0.0
OPPOSITE = -1.0

MAX_ITER = 30
TOL = 3e-3
"""The fit stops when the raters' probabilities, on average, and each camp's signal change by less than this."""
DAMPING = 0.7
"""The share of each update of the cavities that is applied."""
HOPELESS_Z = -5.0
"""The gain over the baseline, in standard errors over the raters, at which a fit is given up."""


class Mixture(NamedTuple):
    """A fitted mixture. What the two camps' probabilities leave of 1 is the probability of being careless."""

    log_density: Floats
    """For each rater who has ratings: the log density of those given everybody else's, relative to pure noise."""
    responsibilities: Floats
    """Shape (2, n_raters): the probability that the rater is in each camp."""
    cavity: Floats
    """Shape (2, n_ratings): the same for each rating's rater, judged without that rating."""


def fit_mixture(
    ratings: CentredRatings, leaning: Floats, correlation: float, baseline: Mixture | None = None
) -> Mixture:
    """Fit camps whose tastes have this `correlation`, starting from a division by the sign of `leaning`.

    `leaning` has shape (n_ratings,), and is positive where the rating's rater starts nearer to the first camp. The fit
    stops early if it has no hope of predicting better than the `baseline`.
    """
    rater = ratings.rater
    value = ratings.value
    n_raters = len(ratings.panel)
    n_ratings = np.bincount(rater, minlength=n_raters)
    has_ratings = n_ratings > 0
    # Centring uses up one of a rater's degrees of freedom.
    df_per_rating = np.maximum(1 - 1 / n_ratings[rater], 0.5)

    careless_share = 0.1
    # The two camps share the 0.9 that is not careless.
    cavity = 0.45 * (1 + np.tanh(2 * leaning) * np.array([[1], [-1]]))
    responsibilities = np.nan_to_num([mean_by(rater, of_camp, n_raters) for of_camp in cavity])
    # Where there is one taste, the two camps are free to be its better and its worse judges.
    signal = np.array([[0.6], [0.15]] if correlation == SAME_TASTE else [[0.4], [0.4]])
    mixture: Mixture | None = None
    for iteration in range(MAX_ITER):
        report_progress("Searching for camps of raters", iteration)
        # The E step finds each rater's log odds of being in each camp, against being careless.
        mean, variance = _cluster_means(ratings, cavity, signal, correlation)
        squared_error = (value - mean) ** 2
        total_variance = variance + 1 - signal
        # This is the log of how much likelier each rating is from a member of each camp than from pure noise.
        rating_evidence = (value**2 - squared_error / total_variance - np.log(total_variance)) * (df_per_rating / 2)
        log_odds = np.array([np.bincount(rater, of_camp, n_raters) for of_camp in rating_evidence])
        log_prior = _camp_log_prior(ratings.mean_score, responsibilities)
        log_odds += log_prior + np.log((1 - careless_share) / careless_share)
        log_normaliser = np.logaddexp(0, np.logaddexp(*log_odds))
        log_posterior = log_odds - log_normaliser
        previous_responsibilities = responsibilities
        responsibilities = np.exp(log_posterior) * has_ratings

        # Each rating's own evidence is taken out again for its cavity. The cap keeps the exponential finite.
        new_cavity = np.exp(np.minimum(log_posterior.take(rater, axis=1) - rating_evidence, 300))
        new_cavity /= new_cavity.sum(axis=0) + np.exp(-log_normaliser)[rater] + 1e-300
        cavity = cavity + DAMPING * (new_cavity - cavity)
        previous = mixture
        mixture = Mixture((log_normaliser + np.log(careless_share))[has_ratings], responsibilities, cavity)

        # The M step blends each estimate with five observations at a prior guess: 0.1 careless, and a signal of 0.4.
        careless_share = (has_ratings.sum() - responsibilities.sum() + 0.5) / (has_ratings.sum() + 5)
        membership = responsibilities.take(rater, axis=1)
        explained_variance = (membership * (value**2 - squared_error + variance)).sum(axis=1)
        new_signal = (explained_variance + 2) / (membership.sum(axis=1) + 5)
        signal_change = np.clip(new_signal, 0.02, 0.9)[:, None] - signal
        signal += signal_change

        if max(np.abs(responsibilities - previous_responsibilities).mean(), np.abs(signal_change).max()) < TOL:
            break
        if baseline is not None and previous is not None and _should_stop_early(mixture, previous, baseline):
            break
    assert mixture is not None
    return mixture


def _cluster_means(
    ratings: CentredRatings, cavity: Floats, signal: Floats, correlation: float
) -> tuple[Floats, Floats]:
    """Return the mean and variance of each camp's noiseless rating of the item, from the item's other ratings.

    Both have shape (2, n_ratings). `signal` has shape (2, 1). This is the best linear estimate, in which a rating loads
    on each taste by its rater's probability of that camp, and the rest of it is noise.
    """
    item = ratings.item
    loading = np.sqrt(signal) * cavity
    noise_variance = 1 - (loading**2).sum(axis=0) - 2 * correlation * loading[0] * loading[1]
    weight = loading / noise_variance
    natural_mean = np.array([sum_of_others(item, of_camp) for of_camp in weight * ratings.value])
    precision = np.array([sum_of_others(item, of_camp) for of_camp in weight * loading])
    cross_precision = sum_of_others(item, weight[0] * loading[1])

    # The 2 x 2 posterior covariance is written out, in a form that also holds where the prior's is singular.
    # Reversing the first axis of an array gives the other camp's figure.
    prior_determinant = 1 - correlation**2
    determinant = (
        1
        + precision.sum(axis=0)
        + 2 * correlation * cross_precision
        + prior_determinant * (precision[0] * precision[1] - cross_precision**2)
    )
    variance = (1 + prior_determinant * precision[::-1]) / determinant
    covariance = (correlation - prior_determinant * cross_precision) / determinant
    taste = variance * natural_mean + covariance * natural_mean[::-1]
    return np.sqrt(signal) * taste, signal * variance


def _camp_log_prior(mean_score: Floats, responsibilities: Floats) -> Floats:
    """Return each rater's log prior of each camp, from the camps' sizes and mean scores, with shape (2, n_raters).

    It is normalised for each rater, so a mean score may hint at the camp but is no evidence that there are camps.
    """
    size = responsibilities.sum(axis=1, keepdims=True) + 1
    squared_distance = (mean_score - (responsibilities @ mean_score)[:, None] / size) ** 2
    twice_variance = 2 * ((responsibilities * squared_distance).sum() + 1) / size.sum()
    log_prior = np.log(size) - squared_distance / twice_variance
    return log_prior - np.logaddexp(*log_prior)


def _should_stop_early(mixture: Mixture, previous: Mixture, baseline: Mixture) -> bool:
    """Tell whether the `mixture` would be far behind the `baseline` even after ten more steps as good as its last."""
    gains = mixture.log_density - baseline.log_density
    last_improvement = max((mixture.log_density - previous.log_density).sum(), 0)
    return bool(gains.sum() + 10 * last_improvement < HOPELESS_Z * np.sqrt(len(gains)) * max(gains.std(), 0.1))
