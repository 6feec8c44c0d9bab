"""Each rater against the rest of the pool: their kappa, their accuracy, and alpha without them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from peerrank.aggregation.posterior import Posterior
from peerrank.aggregation.votes import MIN_TO_FLAG, PRIOR_JUDGEMENTS
from peerrank.coefficients.distances import total_over, total_within
from peerrank.coefficients.estimates import Estimates, estimate_agreement, wilson_limits
from peerrank.coefficients.pool import RatingPool, krippendorff_alpha, ordinal_pool
from peerrank.data.ratings import Ratings, group_sums, safe_divide, weighted_median
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.numeric import mean_by

NEAR_CHANCE = 0.1
"""A kappa that is this close to 0 is little better than guessing."""
_FLAG_COVERAGE = 0.98
"""The coverage of the interval that flags rest on."""
_MAX_ROWS_RANKED_AGAIN = 5_000_000
"""The most judgements, summed over the raters who are left out, for which ordinal ranks are computed afresh."""
_OVERHEAD_IN_ROWS = 5_000
"""The fixed cost of computing one alpha, as a number of judgements."""


@dataclass(frozen=True)
class RaterKappas:
    """How each rater agrees with the others, with the rater's vote left out. Arrays have shape (n_raters,)."""

    n_compared: Ints
    """The rater's judgements that share their item with another rater's."""
    disagreement: Floats
    kappa: Estimates
    typical: float
    """The median of the raters' kappas, with each weighted by `n_compared`."""
    flag_kappa: Estimates
    """The same kappa with the interval that flags rest on, whatever coverage the user asked to see."""
    prior_judgements: float = PRIOR_JUDGEMENTS
    """How many pseudo-judgements draw a rater's weight towards the typical one."""
    guessing: Bools | bool = False
    """Who `flags.mark_guessers` found to guess, in a pool where even the typical rater is near chance."""

    @property
    def skill(self) -> Floats:
        """Agreement with the truth, from 0 to 1, if the kappa of two raters is the product of their skills."""
        return self.kappa.value / np.sqrt(max(self.typical, 0.01))

    @property
    def all_guess(self) -> bool:
        """Whether nobody is shown to agree with the rest beyond chance, so that the raters' differences are noise."""
        return self.typical < NEAR_CHANCE and not (self.flag_kappa.low > 0).any()

    @property
    def below_chance(self) -> Bools:
        """Who is clearly against the rest, as a rater is who has the scale or two labels the wrong way round."""
        return (self.flag_kappa.high < min(self.typical, -NEAR_CHANCE)) & (self.n_compared >= MIN_TO_FLAG)

    @property
    def at_chance(self) -> Bools:
        """Who is near chance or below it.

        A rater must also be clearly worse than the typical one, so that a short run of bad luck is not enough.
        """
        kappa = self.flag_kappa
        near_chance = (kappa.value < self.typical / 3) & ((kappa.low <= 0) | (kappa.value < NEAR_CHANCE))
        clearly_worse = kappa.high < self.typical
        can_tell = (self.n_compared >= MIN_TO_FLAG) & (self.typical > 0.05)
        return (near_chance & clearly_worse & can_tell) | self.below_chance | self.guessing


class RaterAccuracy(NamedTuple):
    """How often each rater gives the true label. Arrays have shape (n_raters,)."""

    accuracy: Estimates
    skill: Floats
    """The accuracy on a scale from guessing (0) to perfect (1)."""


def kappas_against_rest(
    rater: Ints,
    n_raters: int,
    observed: Floats,
    expected: Floats,
    interval: float,
    *,
    typical_miss: float = 1.0,
    rarest_expected: float = 1.0,
) -> RaterKappas:
    """Return each rater's kappa, from arrays with a row for each judgement whose item has another.

    `observed` is the judgement's mean distance from the others on its item, and `expected` its mean distance from
    other raters' answers to any item. The keywords are those of `estimate_agreement`.
    """

    def estimate_kappa(coverage: float) -> Estimates:
        return estimate_agreement(
            observed,
            expected,
            coverage,
            group=rater,
            n_groups=n_raters,
            typical_miss=typical_miss,
            rarest_expected=rarest_expected,
        )

    n_compared = np.bincount(rater, minlength=n_raters)
    kappa = estimate_kappa(interval)
    return RaterKappas(
        n_compared=n_compared,
        disagreement=safe_divide(group_sums(rater, observed, n_raters), n_compared),
        kappa=kappa,
        typical=weighted_median(kappa.value, n_compared),
        flag_kappa=estimate_kappa(_FLAG_COVERAGE),
    )


def rater_kappas(pool: RatingPool, interval: float) -> RaterKappas:
    """Return each rater's kappa against the others, under the pool's distance. Chance leaves the rater out too."""
    ratings = pool.ratings.pairable
    observed = pool.distance_to_others[pool.ratings.others > 0] / ratings.others
    to_same_rater = total_within(pool.distance, ratings.rater, ratings.raters, ratings.code, ratings.values)
    to_other_raters = np.maximum(_chance_distance(pool)[ratings.code] * (len(ratings) - 1) - to_same_rater, 0.0)
    expected = to_other_raters / (len(ratings) - ratings.rater_reviews[ratings.rater])
    return kappas_against_rest(
        ratings.rater,
        ratings.raters,
        observed,
        expected,
        interval,
        typical_miss=pool.typical_miss,
        rarest_expected=(pool.rarest_expected + pool.expected) / 2,
    )


def alpha_without_each(pool: RatingPool) -> Floats:
    """Return Krippendorff's alpha with each rater left out in turn, by taking their part off the pool's sums."""
    ratings = pool.ratings.pairable
    n_judgements = len(ratings)
    to_others = pool.distance_to_others[pool.ratings.others > 0]
    item_total = group_sums(ratings.item, to_others, ratings.items)[ratings.item]
    # An item adds its total distance over (judgements - 1). This is how that changes without each of its judgements.
    observed_change = safe_divide(item_total - 2 * to_others, ratings.others - 1, 0.0) - item_total / ratings.others
    observed = (to_others / ratings.others).sum() + group_sums(ratings.rater, observed_change, ratings.raters)

    # An item with two judgements loses both, as the one that is left can no longer be paired.
    # `lost_code` lists the judgements that are lost, and `lost_with` the rater whose leaving loses each.
    rows_in_twos = np.flatnonzero(ratings.others == 1)
    partner_rows = rows_in_twos.reshape(-1, 2)[:, ::-1].ravel()
    lost_with = np.concatenate([ratings.rater, ratings.rater[rows_in_twos]])
    lost_code = np.concatenate([ratings.code, ratings.code[partner_rows]])

    # Taking off each lost judgement's distances takes off those among the lost twice, so they are added back.
    among_lost = total_within(pool.distance, lost_with, ratings.raters, lost_code, ratings.values)
    chance_distance = _chance_distance(pool)
    pool_total = pool.counts @ chance_distance * (n_judgements - 1)
    expected_change = among_lost - 2 * (n_judgements - 1) * chance_distance[lost_code]
    expected = pool_total + group_sums(lost_with, expected_change, ratings.raters)
    n_left = n_judgements - group_sums(lost_with, None, ratings.raters)
    return 1 - safe_divide(
        np.maximum(observed, 0.0) * (n_left - 1), np.where(expected > 1e-9 * pool_total, expected, 0.0)
    )


def ordinal_alpha_without_each(pool: RatingPool) -> Floats:
    """Return ordinal alpha with each rater left out in turn.

    The ranks move when a rater leaves. In a large pool they move too little to matter, and are held fixed.
    """
    ratings = pool.ratings
    if ratings.raters * (len(ratings) + _OVERHEAD_IN_ROWS) > _MAX_ROWS_RANKED_AGAIN:
        return alpha_without_each(pool)
    alphas = np.full(ratings.raters, np.nan)
    for rater in range(ratings.raters):
        rest = ratings.where(ratings.rater != rater).pairable
        if len(rest):
            alphas[rater] = krippendorff_alpha(ordinal_pool(rest), None).single(None).value
    return alphas


def rater_accuracy(ratings: Ratings, proba: Posterior, interval: float) -> RaterAccuracy:
    """Return the expected share of each rater's labels that are true, given a label model's posterior.

    A judgement whose truth is in doubt tells less than a whole trial, and the Wilson interval counts it as less.
    """
    p_right = proba.look_up(ratings.item, ratings.code)
    accuracy = np.clip(mean_by(ratings.rater, p_right, ratings.raters), 0.0, 1.0)

    smoothed = (accuracy * ratings.rater_reviews + 1) / (ratings.rater_reviews + 2)
    variance = smoothed * (1 - smoothed)
    variance_of_truth = group_sums(ratings.rater, p_right * (1 - p_right), ratings.raters)
    trials = np.maximum(ratings.rater_reviews - variance_of_truth / variance, 1e-3)
    low, high = wilson_limits(accuracy, trials, interval)

    prevalence = group_sums(proba.code, proba.share, ratings.values) / ratings.items
    guess_accuracy = mean_by(ratings.rater, prevalence[ratings.code], ratings.raters)
    skill = safe_divide(accuracy - guess_accuracy, np.full(ratings.raters, 1 - prevalence @ prevalence))
    return RaterAccuracy(Estimates(accuracy, low, high, np.sqrt(variance / trials)), skill)


def _chance_distance(pool: RatingPool) -> Floats:
    """Return `pool.chance_distance`, summed as `total_within` sums, so that their errors cancel in a difference."""
    return total_over(pool.distance, pool.counts) / (pool.counts.sum() - 1)
