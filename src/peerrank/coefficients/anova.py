"""The analysis of variance of scores by item and rater, and the error of measurement that follows from it.

The mean squares are those of Henderson's method III: items adjusted for raters, and raters adjusted for items. They
give unbiased variance components for any design, and are the textbook two-way analysis for a complete one.
"""

from dataclasses import dataclass
from math import nan, sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from peerrank.aggregation.two_way import centre_within, count_connected_groups, estimate_leniency
from peerrank.coefficients.estimates import Estimate
from peerrank.data.ratings import Ratings
from peerrank.stats.arrays import Floats
from peerrank.stats.numeric import normal_half_width


class MeanSquare(NamedTuple):
    """A mean square and its degrees of freedom."""

    mean: float
    df: float
    multiple: float = 1.0
    """The k in: expected mean square = noise variance + k x this effect's variance. In a complete design, k is the
    number of raters for the items' mean square, and the number of items for the raters'."""


@dataclass(frozen=True, eq=False)
class Anova:
    """`between` and `within` are the one-way analysis by item. `items`, `raters` and `residual` are the two-way one."""

    between: MeanSquare
    within: MeanSquare
    items: MeanSquare
    raters: MeanSquare
    residual: MeanSquare
    raters_per_item: float
    """The harmonic mean of the items' numbers of scores. It is the k of an ICC for the mean of k scores."""
    complete: bool
    """Whether every rater scored every item."""
    leniency: Floats
    """Shape (n_raters,): each rater's fitted effect, not shrunk."""

    @property
    def is_two_way(self) -> bool:
        """Whether raters overlap enough to tell their leniency from noise."""
        return min(self.items.df, self.raters.df, self.residual.df) > 0

    @property
    def rater_variance(self) -> float:
        """The variance of leniency among the raters, or 0 where none shows."""
        if not self.is_two_way:
            return 0.0
        return max(0.0, (self.raters.mean - self.residual.mean) / self.raters.multiple)


def analyse_variance(ratings: Ratings, position: Floats) -> Anova:
    """Analyse the scores of the items that were rated at least twice. `position` holds the score of each code."""
    ratings = ratings.pairable
    score = position[ratings.code]
    reviews = ratings.item_reviews[ratings.item_reviews > 0]
    n_scores = len(ratings)
    n_items = len(reviews)
    n_raters = int(np.count_nonzero(ratings.rater_reviews))
    # Raters who are linked by shared items form one group. Leniency can be compared only within such a group.
    n_connected = count_connected_groups(ratings)
    leniency = estimate_leniency(ratings, score)
    total_squares = float(((score - score.mean()) ** 2).sum())

    def sum_squares(deviations: Floats) -> float:
        """Return the sum of squares, or 0 where it is only rounding error."""
        squares = float(deviations @ deviations)
        return squares if squares > 1e-13 * total_squares else 0.0

    within_items = sum_squares(centre_within(ratings.item, ratings.items, score))
    within_raters = sum_squares(centre_within(ratings.rater, ratings.raters, score))
    residual = sum_squares(centre_within(ratings.item, ratings.items, score - leniency[ratings.rater]))
    return Anova(
        between=_mean_square(total_squares - within_items, n_items - 1, n_scores - float(reviews @ reviews) / n_scores),
        within=_mean_square(within_items, n_scores - n_items),
        items=_mean_square(within_raters - residual, n_items - n_connected, n_scores - n_raters),
        raters=_mean_square(within_items - residual, n_raters - n_connected, n_scores - n_items),
        residual=_mean_square(residual, n_scores - n_items - n_raters + n_connected),
        raters_per_item=float(1 / np.mean(1 / reviews)),
        complete=n_scores == n_items * n_raters,
        leniency=leniency,
    )


def measurement_errors(anova: Anova, raters_named: bool, interval: float) -> dict[str, Estimate]:
    """Return the standard errors of measurement and the smallest detectable change, in the units of the scores.

    `sem_agreement` counts the raters' leniency as error, and `sem_consistency` does not (de Vet et al. 2006).
    """
    separates_leniency = raters_named and anova.is_two_way
    error = _error_with_leniency(anova) if separates_leniency else anova.within
    errors = {"sem_agreement": _standard_deviation(error, interval)}
    if separates_leniency:
        errors["sem_consistency"] = _standard_deviation(anova.residual, interval)
    errors["detectable_change"] = _standard_deviation(error, interval, factor=normal_half_width(interval) * sqrt(2))
    return errors


def _mean_square(sum_of_squares: float, df: int, total_multiple: float = 1.0) -> MeanSquare:
    if df <= 0:
        return MeanSquare(nan, 0)
    return MeanSquare(max(sum_of_squares, 0.0) / df, df, total_multiple / df)


def _error_with_leniency(anova: Anova) -> MeanSquare:
    """Return the residual variance plus that of leniency, with Satterthwaite's degrees of freedom."""
    residual = anova.residual
    if not anova.rater_variance > 0:
        return residual
    variance = residual.mean + anova.rater_variance
    rater_part = anova.raters.mean / anova.raters.multiple
    df = variance**2 / (rater_part**2 / anova.raters.df + (variance - rater_part) ** 2 / residual.df)
    return MeanSquare(variance, df)


def _standard_deviation(square: MeanSquare, interval: float, factor: float = 1.0) -> Estimate:
    """Return `factor` times the root of a mean square, with its chi-square interval."""
    # The sum of squares is divided by df for the value, and by a chi-square quantile for each limit.
    divisors = np.append(square.df, chdtri(square.df, [(1 - interval) / 2, (1 + interval) / 2]))
    value, low, high = (factor * np.sqrt(square.mean * square.df / divisors)).tolist()
    return Estimate(value, low, high)
