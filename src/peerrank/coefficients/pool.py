"""Coefficients for a whole pool of raters, who need not have rated the same items.

The sources are Krippendorff (2011), Computing Krippendorff's Alpha-Reliability, and Gwet (2014), Handbook of
Inter-Rater Reliability.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from peerrank.coefficients.distances import ArithmeticDistance, Distance, Nominal, ordinal_distance, total_over
from peerrank.coefficients.estimates import Estimates, estimate_agreement
from peerrank.data.ratings import Ratings, count_cells, group_sums, safe_divide
from peerrank.stats.arrays import Floats, Ints

_MAX_TABULATED = 32
"""With up to this many values, a table of all their distances is the quickest way to sum them."""
_CELLS_PER_JUDGEMENT = 4
_FEW_CELLS = 100_000
"""A whole table of items by values is built only if it is within one of these two sizes, which bounds the memory."""


@dataclass(frozen=True, eq=False)
class RatingPool:
    """Ratings under one distance, with the sums that the coefficients share. Some item must be rated twice."""

    ratings: Ratings
    distance: Distance

    @cached_property
    def distance_to_others(self) -> Floats:
        """Shape (n_judgements,): the total distance from each judgement to the others on its item."""
        votes = self.ratings.votes
        return self.distance.total(votes, votes.weight)[votes.of_row]

    @cached_property
    def item_disagreement(self) -> Floats:
        """Shape (n_items,): the mean distance between two judgements of the item; NaN for an item rated once."""
        ratings = self.ratings
        reviews = ratings.item_reviews
        n_cells = ratings.items * ratings.values
        fits_table = n_cells <= max(_CELLS_PER_JUDGEMENT * len(ratings), _FEW_CELLS)
        if fits_table and isinstance(self.distance, Nominal):
            votes = _count_votes(ratings)
            total = reviews * reviews - np.einsum("ik,ik->i", votes, votes)
        elif fits_table and self._distance_table is not None:
            votes = _count_votes(ratings)
            total = np.einsum("ik,ik->i", votes @ self._distance_table, votes)
        else:
            total = group_sums(ratings.item, self.distance_to_others, ratings.items)
        return safe_divide(total, reviews * (reviews - 1))

    @cached_property
    def counts(self) -> Floats:
        """Shape (n_values,): how often each value was given to items that were rated at least twice."""
        return _count_paired(self.ratings)

    @cached_property
    def chance_distance(self) -> Floats:
        """Shape (n_values,): the mean distance from each value to the other judgements of all those items."""
        table = self._distance_table
        total = total_over(self.distance, self.counts) if table is None else table @ self.counts
        return total / (self._n_paired - 1)

    @cached_property
    def expected(self) -> float:
        """The disagreement that chance would give: the mean distance between two judgements of any items."""
        return float(self.counts @ self.chance_distance / self._n_paired)

    @property
    def typical_miss(self) -> float:
        """The mean distance between two judgements that differ."""
        total = self._n_paired
        share_differing = 1 - (self.counts @ (self.counts - 1)) / (total * (total - 1))
        return float(self.expected / share_differing) if share_differing > 0 else 1.0

    @property
    def rarest_expected(self) -> float:
        """The linearised chance disagreement of a meeting in which both raters give the most unusual value.

        Like `typical_miss`, it serves only to size a pseudo-item in `estimate_agreement`.
        """
        return 2 * float(self.chance_distance[self.counts > 0].max()) - self.expected

    @cached_property
    def _n_paired(self) -> float:
        return self.counts.sum()

    @cached_property
    def _distance_table(self) -> Floats | None:
        """Shape (n_values, n_values): every distance, or None if there are too many, or they are costly to find."""
        n_values = self.ratings.values
        if n_values > _MAX_TABULATED or not isinstance(self.distance, ArithmeticDistance):
            return None
        codes = np.arange(n_values)
        return self.distance.between(codes[:, None], codes)


def ordinal_pool(ratings: Ratings) -> RatingPool:
    """Return the ratings under Krippendorff's ordinal distance, which depends on how often each value was given."""
    return RatingPool(ratings, ordinal_distance(_count_paired(ratings)))


def percent_agreement(pool: RatingPool, interval: float | None) -> Estimates:
    """Return one minus the mean distance within an item, with each item counting once."""
    observed = pool.item_disagreement[pool.ratings.item_reviews > 1]
    return estimate_agreement(observed, np.ones(len(observed)), interval, floor=0.0)


def krippendorff_alpha(pool: RatingPool, interval: float | None) -> Estimates:
    """Return Krippendorff's alpha under the pool's distance. An item counts by its number of judgements."""
    ratings = pool.ratings
    rated_twice = ratings.item_reviews > 1
    reviews = ratings.item_reviews[rated_twice]
    observed = reviews * pool.item_disagreement[rated_twice]
    expected = reviews.astype(np.float64) * pool.expected
    if interval is not None:
        # The items' linearised shares of chance add up to the same total, so only the variance needs them.
        item_chance = group_sums(ratings.item, pool.chance_distance[ratings.code], ratings.items)[rated_twice]
        expected = 2 * item_chance - expected
    mean_reviews = reviews.sum() / len(reviews)
    return estimate_agreement(
        observed,
        expected,
        interval,
        typical_miss=mean_reviews * pool.typical_miss,
        rarest_expected=mean_reviews * pool.rarest_expected,
    )


def fleiss_kappa(pool: RatingPool, interval: float | None) -> Estimates:
    """Return Fleiss' kappa, weighted by the pool's distance, in Gwet's form for unequal numbers of raters."""
    shares = _value_shares(pool.ratings)
    return _correct_for_chance(pool, shares, total_over(pool.distance, shares), interval)


def gwet_ac(pool: RatingPool, interval: float | None, n_categories: int, total_distance: float) -> Estimates:
    """Return Gwet's AC1, or AC2 under a distance of at most 1.

    `total_distance` is the sum of the distance over all ordered pairs of the categories that a rater could choose.
    """
    shares = _value_shares(pool.ratings)
    # Gwet's chance agreement is this factor times the sum of share x (1 - share). For AC1 it is 1 / (n_categories - 1).
    chance_factor = (n_categories**2 - total_distance) / (n_categories * (n_categories - 1))
    return _correct_for_chance(pool, shares, 1 - chance_factor * (1 - shares), interval)


def brennan_prediger(pool: RatingPool, interval: float | None, n_categories: int) -> Estimates:
    """Return Brennan and Prediger's (1981) coefficient, for which chance picks each category equally often."""
    shares = _value_shares(pool.ratings)
    return _correct_for_chance(pool, shares, np.full(len(shares), 1 - 1 / n_categories), interval)


def conger_kappa(pool: RatingPool, interval: float | None) -> Estimates:
    """Return Conger's (1980) kappa, for which each rater guesses by their own shares of the labels.

    With two raters of the same items it is Cohen's kappa. The pool must count only exact matches.
    """
    ratings = pool.ratings
    n_raters = np.count_nonzero(ratings.rater_reviews)
    n_ordered_pairs = n_raters * (n_raters - 1)
    uses = count_cells(ratings.rater, ratings.raters, ratings.code, ratings.values)
    own_share = uses.weight / ratings.rater_reviews[uses.group]
    # This is the chance that another rater guesses a cell's label, summed over those raters.
    others_share = group_sums(uses.code, own_share, ratings.values)[uses.code] - own_share
    matches_of_rater = group_sums(uses.group, own_share * others_share, ratings.raters)
    chance = 1 - float(matches_of_rater.sum()) / n_ordered_pairs

    # A judgement moves its rater's shares, and so moves chance. These pulls sum to 0, and are there for the variance.
    pull = 2 * (matches_of_rater[uses.group] - others_share) / (ratings.rater_reviews[uses.group] * n_ordered_pairs)
    rated = ratings.item_reviews > 0
    rated_twice = ratings.item_reviews[rated] > 1
    item_pull = group_sums(ratings.item, pull[uses.of_row], ratings.items)[rated]
    return estimate_agreement(
        np.nan_to_num(pool.item_disagreement[rated]),
        np.where(rated_twice, chance, 0.0) + rated_twice.sum() * item_pull,
        interval,
        typical_miss=pool.typical_miss,
        rarest_expected=max(pool.rarest_expected, chance),
    )


def _count_votes(ratings: Ratings) -> Ints:
    """Return how often each item got each value, in shape (n_items, n_values)."""
    counts = np.bincount(ratings.item * ratings.values + ratings.code, minlength=ratings.items * ratings.values)
    return counts.reshape(ratings.items, ratings.values)


def _count_paired(ratings: Ratings) -> Floats:
    """Return how often each value was given to items that were rated at least twice."""
    rated_twice = ratings.item_reviews > 1
    code = ratings.code if np.count_nonzero(rated_twice) == ratings.items else ratings.code[rated_twice[ratings.item]]
    return group_sums(code, None, ratings.values)


def _value_shares(ratings: Ratings) -> Floats:
    """Return each value's share of the judgements, with every item having the same say."""
    return group_sums(ratings.code, 1 / (ratings.others + 1), ratings.values) / np.count_nonzero(ratings.item_reviews)


def _correct_for_chance(pool: RatingPool, shares: Floats, value_chance: Floats, interval: float | None) -> Estimates:
    """Return the agreement beyond a chance disagreement of `shares @ value_chance`. Both have shape (n_values,).

    `value_chance` is the disagreement that chance gives a judgement with each value. Items that were rated once have
    no agreement to show, but they do count towards chance.
    """
    ratings = pool.ratings
    rated = ratings.item_reviews > 0
    rated_twice = ratings.item_reviews[rated] > 1
    chance = float(shares @ value_chance)
    item_chance = (
        group_sums(ratings.item, value_chance[ratings.code], ratings.items)[rated] / ratings.item_reviews[rated]
    )
    # The second term sums to 0 over the items. It is there for the variance, as each item's pull on chance.
    expected = np.where(rated_twice, chance, 0.0) + 2 * rated_twice.mean() * (item_chance - chance)
    observed = np.nan_to_num(pool.item_disagreement[rated])
    rarest_expected = max(2 * float(value_chance.max()) - chance, chance)
    return estimate_agreement(
        observed, expected, interval, typical_miss=pool.typical_miss, rarest_expected=rarest_expected
    )
