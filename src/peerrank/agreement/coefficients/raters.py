"""Each rater against the rest of the pool: kappa, accuracy, and alpha without them."""

from dataclasses import dataclass

import numpy as np

from peerrank.aggregation.posterior import Posterior
from peerrank.aggregation.votes import MIN_TO_FLAG, PRIOR_JUDGEMENTS
from peerrank.agreement.coefficients.distances import total_within
from peerrank.agreement.coefficients.estimates import Estimates, agreement_estimates, wilson_limits
from peerrank.agreement.coefficients.pool import Pool, krippendorff_alpha, ordinal_pool
from peerrank.data.ratings import Ratings, divided, median, sums
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.numeric import mean_by

_FLAG_LEVEL = 0.98
_MAX_ROWS_RANKED_AGAIN = 5_000_000


@dataclass(frozen=True)
class RaterKappas:
    """How each rater agrees with the others, their own vote left out."""

    compared: Ints
    """The judgements that share their item with another rater's."""
    disagreement: Floats
    kappa: Estimates
    typical: float
    """The kappa of the rater behind the median judgement."""
    cautious: Estimates
    """Kappa with the interval that flags rest on, whatever level the user asked to see."""
    prior: float = PRIOR_JUDGEMENTS
    """How many pseudo-judgements draw a rater's weight towards the typical one."""
    guessing: Bools | bool = False
    """At chance with the raters who agree among themselves, where those are too few to be typical."""

    @property
    def skill(self) -> Floats:
        """Agreement with the truth, from 0 to 1, if two raters' kappa is the product of their skills."""
        return self.kappa.value / np.sqrt(max(self.typical, 0.01))

    @property
    def all_guess(self) -> bool:
        """Whether nobody is shown to agree with the rest beyond chance, so that their differences are noise."""
        return self.typical < 0.1 and not (self.cautious.low > 0).any()

    @property
    def below_chance(self) -> Bools:
        """Clearly against the rest, as one is who has the scale or two labels the wrong way round."""
        return (self.cautious.high < min(self.typical, -0.1)) & (self.compared >= MIN_TO_FLAG)

    @property
    def at_chance(self) -> Bools:
        """Near chance, and clearly below the typical rater, so that a short run of bad luck is not enough.

        It includes those who are below chance.
        """
        kappa = self.cautious
        near_chance = (kappa.value < self.typical / 3) & ((kappa.low <= 0) | (kappa.value < 0.1))
        clearly_worse = kappa.high < self.typical
        guessing = near_chance & clearly_worse & (self.compared >= MIN_TO_FLAG) & (self.typical > 0.05)
        return guessing | self.below_chance | self.guessing


def kappas_against_rest(
    rater: Ints,
    raters: int,
    observed: Floats,
    expected: Floats,
    interval: float,
    *,
    slip: float = 1.0,
    rare: float = 1.0,
) -> RaterKappas:
    """From one row for each judgement whose item has another.

    `observed` is its mean distance from the others on its item, and `expected` from other raters' answers at large.
    """

    def kappa_at(level: float) -> Estimates:
        return agreement_estimates(observed, expected, level, group=rater, groups=raters, slip=slip, rare=rare)

    compared = np.bincount(rater, minlength=raters)
    kappa = kappa_at(interval)
    disagreement = divided(sums(rater, observed, raters), compared)
    return RaterKappas(compared, disagreement, kappa, median(kappa.value, compared), kappa_at(_FLAG_LEVEL))


def rater_kappas(pool: Pool, interval: float) -> RaterKappas:
    """Each rater against the others. Chance leaves the rater's own answers out too."""
    ratings = pool.ratings.pairable
    observed = pool.apart[pool.ratings.others > 0] / ratings.others
    own = total_within(pool.distance, ratings.rater, ratings.raters, ratings.code, ratings.values)
    to_others = np.maximum(pool.chance[ratings.code] * (len(ratings) - 1) - own, 0.0)
    expected = to_others / (len(ratings) - ratings.rater_reviews[ratings.rater])
    rare = (pool.rare + pool.expected) / 2
    return kappas_against_rest(ratings.rater, ratings.raters, observed, expected, interval, slip=pool.slip, rare=rare)


def alpha_without_each(pool: Pool) -> Floats:
    """Alpha with each rater left out in turn, by taking their part off the pool's sums."""
    ratings = pool.ratings.pairable
    apart = pool.apart[pool.ratings.others > 0]
    item_total = sums(ratings.item, apart, ratings.items)[ratings.item]
    change = divided(item_total - 2 * apart, ratings.others - 1, 0.0) - item_total / ratings.others
    observed = (apart / ratings.others).sum() + sums(ratings.rater, change, ratings.raters)

    # An item with two judgements loses both, as the one left can no longer be paired.
    lone = np.flatnonzero(ratings.others == 1)
    owner = np.concatenate([ratings.rater, ratings.rater[lone]])
    code = np.concatenate([ratings.code, ratings.code[lone.reshape(-1, 2)[:, ::-1].ravel()]])
    among = total_within(pool.distance, owner, ratings.raters, code, ratings.values)
    whole = pool.expected * len(ratings) * (len(ratings) - 1)
    expected = whole + sums(owner, among - 2 * (len(ratings) - 1) * pool.chance[code], ratings.raters)
    left = len(ratings) - sums(owner, None, ratings.raters)
    return 1 - divided(np.maximum(observed, 0.0) * (left - 1), np.where(expected > 1e-9 * whole, expected, 0.0))


def ordinal_alpha_without_each(pool: Pool) -> Floats:
    """The ranks move when a rater leaves. In a large pool they move too little to matter, and are held."""
    ratings = pool.ratings
    if ratings.raters * (len(ratings) + 5_000) > _MAX_ROWS_RANKED_AGAIN:
        return alpha_without_each(pool)
    rests = (ratings.where(ratings.rater != rater).pairable for rater in range(ratings.raters))
    return np.array([krippendorff_alpha(ordinal_pool(rest), None).value[0] if len(rest) else np.nan for rest in rests])


def rater_accuracy(ratings: Ratings, proba: Posterior, interval: float) -> tuple[Estimates, Floats]:
    """The expected share of each rater's labels that are true, and how far that is from guessing (0) to perfect (1).

    A judgement whose truth is in doubt tells less than a whole trial, and the Wilson interval counts it as less.
    """
    keys, wanted = proba.item * ratings.values + proba.code, ratings.item * ratings.values + ratings.code
    place = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    right = np.where(keys[place] == wanted, proba.share[place], 0.0)
    accuracy = np.clip(mean_by(ratings.rater, right, ratings.raters), 0.0, 1.0)
    smoothed = (accuracy * ratings.rater_reviews + 1) / (ratings.rater_reviews + 2)
    variance = smoothed * (1 - smoothed)
    uncertain = sums(ratings.rater, right * (1 - right), ratings.raters)
    trials = np.maximum(ratings.rater_reviews - uncertain / variance, 1e-3)
    low, high = wilson_limits(accuracy, trials, interval)

    prevalence = sums(proba.code, proba.share, ratings.values) / ratings.items
    lucky = mean_by(ratings.rater, prevalence[ratings.code], ratings.raters)
    skill = divided(accuracy - lucky, np.full(ratings.raters, 1 - prevalence @ prevalence))
    return Estimates(accuracy, low, high, np.sqrt(variance / trials)), skill
