"""Ratings on a scale, from which each weighting and each level of measurement takes its distance."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from peerrank.coefficients.distances import Absolute, Distance, Nominal, Ratio, Squared, total_over
from peerrank.coefficients.estimates import Estimate
from peerrank.coefficients.pool import (
    RatingPool,
    brennan_prediger,
    conger_kappa,
    fleiss_kappa,
    gwet_ac,
    krippendorff_alpha,
    ordinal_pool,
)
from peerrank.data.ratings import Ratings
from peerrank.stats.arrays import Floats

Weights = Literal["linear", "quadratic"]
"""Whether a miss costs the gap between the two values, or the squared gap."""
Level = Literal["nominal", "ordinal", "interval", "ratio"]


@dataclass(eq=False)
class ScaledRatings:
    """Ratings with their scale. Each pool is made once, so that the coefficients share its sums."""

    ratings: Ratings
    position: Floats | None
    """Shape (n_values,): each code's place on the scale, in rising order; None for labels, which take no weights."""
    categories: Floats
    """All that a rater could have chosen, whether used or not: rising positions or, for labels, codes."""
    _pools: dict[str | None, RatingPool] = field(default_factory=dict, init=False)

    def pool(self, weights: Weights | None) -> RatingPool:
        """Return the ratings under these weights. Without any, only exact matches count as agreement."""
        if weights not in self._pools:
            self._pools[weights] = RatingPool(self.ratings, self._distance(weights, self.position))
        return self._pools[weights]

    def pool_at_level(self, level: str) -> RatingPool:
        """Return the ratings under Krippendorff's distance for a level of measurement.

        Nominal ratings are known by having no `position`, so `level` must not be "nominal" for ratings that have one.
        """
        if self.position is None:
            return self.pool(None)
        if level == "interval":
            return self.pool("quadratic")
        if level not in self._pools:
            if level == "ordinal":
                self._pools[level] = ordinal_pool(self.ratings)
            else:
                self._pools[level] = RatingPool(self.ratings, Ratio(self.position))
        return self._pools[level]

    def krippendorff_alpha(self, level: str, interval: float | None) -> Estimate:
        """Return Krippendorff's alpha at a level of measurement."""
        pool = self.pool_at_level(level)
        return _unless_constant(pool, krippendorff_alpha(pool, interval).single(interval))

    def fleiss_kappa(self, weights: Weights | None, interval: float | None) -> Estimate:
        """Return Fleiss' kappa, plain or weighted."""
        pool = self.pool(weights)
        return _unless_constant(pool, fleiss_kappa(pool, interval).single(interval))

    def conger_kappa(self, interval: float | None) -> Estimate:
        """Return Conger's kappa, unweighted."""
        pool = self.pool(None)
        return _unless_constant(pool, conger_kappa(pool, interval).single(interval))

    def brennan_prediger(self, interval: float | None) -> Estimate:
        """Return Brennan and Prediger's coefficient, unweighted, over all the categories that a rater could choose."""
        if len(self.categories) < 2:
            return Estimate()
        return brennan_prediger(self.pool(None), interval, len(self.categories)).single(interval)

    def gwet_ac(self, weights: Weights | None, interval: float | None) -> Estimate:
        """Return AC1 or, with weights, AC2. Its chance depends on all the categories that a rater could have chosen."""
        n_categories = len(self.categories)
        if n_categories < 2:
            return Estimate()
        total_distance = float(total_over(self._distance(weights, self.categories), np.ones(n_categories)).sum())
        return gwet_ac(self.pool(weights), interval, n_categories, total_distance).single(interval)

    def _distance(self, weights: Weights | None, position: Floats | None) -> Distance:
        """Return the distance between these positions, scaled so that the lowest and highest categories are 1 apart."""
        if weights is None:
            return Nominal()
        assert position is not None
        on_unit_scale = (position - self.categories[0]) / (self.categories[-1] - self.categories[0] or 1.0)
        return Absolute(on_unit_scale) if weights == "linear" else Squared(on_unit_scale)


def _unless_constant(pool: RatingPool, estimate: Estimate) -> Estimate:
    """Return the estimate, unless all the items that were rated twice got one and the same answer.

    Items rated once may hold other answers, but they cannot show that raters would agree on them.
    """
    if np.count_nonzero(pool.counts) == 1 and np.ptp(pool.ratings.code) > 0:
        return Estimate(note="undefined: only one category was used on the items that were rated twice")
    return estimate
