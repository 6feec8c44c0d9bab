"""Coefficients for a whole pool of raters, who need not have rated the same items.

Krippendorff (2011), Computing Krippendorff's Alpha-Reliability; Gwet (2014), Handbook of Inter-Rater Reliability.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from peerrank.agreement.coefficients.distances import Distance, Nominal, ordinal, total_over
from peerrank.agreement.coefficients.estimates import Estimates, agreement_estimates
from peerrank.data.ratings import Ratings, divided, sums
from peerrank.stats.arrays import Floats


@dataclass(frozen=True, eq=False)
class Pool:
    """Ratings under one distance, with the sums that the coefficients share. Some item must be rated twice."""

    ratings: Ratings
    distance: Distance

    @cached_property
    def apart(self) -> Floats:
        """Each judgement's total distance from the others on its item."""
        votes = self.ratings.votes
        return self.distance.total(votes, votes.weight)[votes.of_row]

    @cached_property
    def item_disagreement(self) -> Floats:
        """The mean distance between two judgements of each item; NaN for an item rated once."""
        ratings, reviews = self.ratings, self.ratings.item_reviews
        if isinstance(self.distance, Nominal) and ratings.items * ratings.values <= 4 * len(ratings):
            # With few labels, a whole table of counts is the quickest way to the pairs that differ.
            table = np.bincount(ratings.item * ratings.values + ratings.code, minlength=ratings.items * ratings.values)
            table = table.reshape(ratings.items, ratings.values)
            return divided(reviews * reviews - np.einsum("ik,ik->i", table, table), reviews * (reviews - 1))
        return divided(sums(ratings.item, self.apart, ratings.items), reviews * (reviews - 1))

    @cached_property
    def counts(self) -> Floats:
        """How often each value was given to items rated at least twice."""
        return sums(self.ratings.pairable.code, None, self.ratings.values)

    @cached_property
    def chance(self) -> Floats:
        """Each value's mean distance from the other judgements of those items."""
        return total_over(self.distance, self.counts) / (self.counts.sum() - 1)

    @cached_property
    def expected(self) -> float:
        """The mean distance between two judgements drawn from any items."""
        return float(self.counts @ self.chance / self.counts.sum())

    @property
    def slip(self) -> float:
        """The mean distance between two judgements that differ."""
        total = self.counts.sum()
        differing = 1 - (self.counts @ (self.counts - 1)) / (total * (total - 1))
        return float(self.expected / differing) if differing > 0 else 1.0

    @property
    def rare(self) -> float:
        """The share of chance disagreement that the most unusual value brings."""
        return 2 * float(self.chance[self.counts > 0].max()) - self.expected


def percent_agreement(pool: Pool, interval: float | None) -> Estimates:
    """One minus the mean distance within an item, each item counting once."""
    observed = pool.item_disagreement[pool.ratings.item_reviews > 1]
    return agreement_estimates(observed, np.ones(len(observed)), interval, floor=0.0)


def krippendorff_alpha(pool: Pool, interval: float | None) -> Estimates:
    ratings = pool.ratings
    twice = ratings.item_reviews > 1
    reviews = ratings.item_reviews[twice]
    expected = reviews.astype(np.float64) * pool.expected
    if interval is not None:  # Each item's own pull on chance adds up to the same, and matters only to the variance.
        expected = 2 * sums(ratings.item, pool.chance[ratings.code], ratings.items)[twice] - expected
    size = reviews.mean()
    observed = reviews * pool.item_disagreement[twice]
    return agreement_estimates(observed, expected, interval, slip=size * pool.slip, rare=size * pool.rare)


def fleiss_kappa(pool: Pool, interval: float | None) -> Estimates:
    """With unequal counts as Gwet defines it: every item has the same say in the labels' shares."""
    shares = _shares(pool.ratings)
    return _corrected(pool, shares, total_over(pool.distance, shares), interval)


def gwet_ac(pool: Pool, interval: float | None, categories: int, total_distance: float) -> Estimates:
    """AC1, or AC2 under a distance of at most 1. `total_distance` is its sum over all ordered pairs of categories."""
    shares = _shares(pool.ratings)
    lucky = (categories**2 - total_distance) / (categories * (categories - 1))
    return _corrected(pool, shares, 1 - lucky * (1 - shares), interval)


def ordinal_pool(ratings: Ratings) -> Pool:
    return Pool(ratings, ordinal(sums(ratings.pairable.code, None, ratings.values)))


def _shares(ratings: Ratings) -> Floats:
    return sums(ratings.code, 1 / (ratings.others + 1), ratings.values) / np.count_nonzero(ratings.item_reviews)


def _corrected(pool: Pool, shares: Floats, chance: Floats, interval: float | None) -> Estimates:
    """Items rated once have no agreement to show, but do count towards chance, which is `shares @ chance`."""
    ratings = pool.ratings
    rated = ratings.item_reviews > 0
    twice = ratings.item_reviews[rated] > 1
    overall = float(shares @ chance)
    item_chance = sums(ratings.item, chance[ratings.code], ratings.items)[rated] / ratings.item_reviews[rated]
    expected = overall * twice + 2 * twice.mean() * (item_chance - overall)
    observed = np.nan_to_num(pool.item_disagreement[rated])
    rare = max(2 * float(chance.max()) - overall, overall)
    return agreement_estimates(observed, expected, interval, slip=pool.slip, rare=rare)
