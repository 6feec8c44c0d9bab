"""Intraclass correlations (Shrout and Fleiss 1979; McGraw and Wong 1996), for complete and sparse designs alike.

The mean squares are those of Henderson's method III: items adjusted for raters, and raters for items. They give
unbiased variance components for any design, and are the textbook two-way analysis of variance for a complete one.
"""

from dataclasses import dataclass, replace
from math import nan, sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, fdtri

from peerrank.aggregation.two_way import connected_groups, rater_effects, within
from peerrank.agreement.coefficients.distances import Squared
from peerrank.agreement.coefficients.estimates import Estimate
from peerrank.agreement.coefficients.pool import Pool, krippendorff_alpha
from peerrank.data.ratings import Ratings
from peerrank.stats.arrays import Floats
from peerrank.stats.numeric import z_of


class Square(NamedTuple):
    """A mean square, its degrees of freedom, and the multiple of its own variance component that it holds."""

    mean: float
    df: float
    size: float = 1.0


@dataclass(frozen=True)
class Anova:
    between: Square
    within: Square
    items: Square
    raters: Square
    residual: Square
    reviews: float
    """The effective number of raters an item: the harmonic mean."""
    complete: bool

    @property
    def two_way(self) -> bool:
        """Whether raters overlap enough to tell their leniency from noise."""
        return min(self.items.df, self.raters.df, self.residual.df) > 0

    @property
    def rater_variance(self) -> float:
        return max(0.0, (self.raters.mean - self.residual.mean) / self.raters.size) if self.two_way else 0.0


def analyse(ratings: Ratings, position: Floats) -> tuple[Anova, Floats]:
    """The mean squares of the items that were rated at least twice, and each rater's fitted leniency."""
    ratings = ratings.pairable
    score = position[ratings.code]
    reviews = ratings.item_reviews[ratings.item_reviews > 0]
    total, items, raters = len(ratings), len(reviews), int(np.count_nonzero(ratings.rater_reviews))
    groups = connected_groups(ratings)
    leniency = rater_effects(ratings, score)
    around_mean = float(((score - score.mean()) ** 2).sum())

    def squares(values: Floats) -> float:
        result = float(values @ values)
        return result if result > 1e-13 * around_mean else 0.0

    in_items = squares(within(ratings.item, ratings.items, score))
    in_raters = squares(within(ratings.rater, ratings.raters, score))
    residual = squares(within(ratings.item, ratings.items, score - leniency[ratings.rater]))

    def square(sum_of_squares: float, df: int, rows: float = 1.0) -> Square:
        return Square(max(sum_of_squares, 0.0) / df, df, rows / df) if df > 0 else Square(nan, 0)

    anova = Anova(
        between=square(around_mean - in_items, items - 1, total - float(reviews @ reviews) / total),
        within=square(in_items, total - items),
        items=square(in_raters - residual, items - groups, total - raters),
        raters=square(in_items - residual, raters - groups, total - items),
        residual=square(residual, total - items - raters + groups),
        reviews=float(1 / np.mean(1 / reviews)),
        complete=total == items * raters,
    )
    return anova, leniency


def intraclass(
    ratings: Ratings, position: Floats, anova: Anova, leniency: Floats, interval: float | None
) -> dict[str, Estimate]:
    """`icc_1_1` to `icc_3_k`. The mean of k ratings follows from the single rating by the Spearman-Brown formula.

    `low` and `high` are the papers' F intervals, whatever the size of the data. `se` is by the delta method.
    """
    single = {"1": _from_ratio(anova.between, anova.within, interval)}
    if anova.two_way:
        single |= {"2": _absolute(anova, interval), "3": _from_ratio(anova.items, anova.residual, interval)}
    else:
        single |= dict.fromkeys("23", Estimate(note="undefined: raters overlap too little to tell leniency from noise"))

    if interval is not None:
        # The F intervals assume normal scores. Alpha's, which does not, sets the least width of the cautious ones.
        ratings = ratings.pairable
        as_given = krippendorff_alpha(Pool(ratings, Squared(position)), interval).only()
        adjusted, code = np.unique(np.round(position[ratings.code] - leniency[ratings.rater], 9), return_inverse=True)
        levelled = krippendorff_alpha(
            Pool(replace(ratings, code=code, values=len(adjusted)), Squared(adjusted)), interval
        )
        for form, icc in single.items():
            alpha = as_given if form == "1" else levelled.only()
            single[form] = _widened(icc, alpha.value - alpha.low, alpha.high - alpha.value)
    return {
        **{f"icc_{form}_1": icc for form, icc in single.items()},
        **{f"icc_{form}_k": _averaged(icc, anova.reviews) for form, icc in single.items()},
    }


def measurement_errors(anova: Anova, identified: bool, interval: float) -> dict[str, Estimate]:
    """The standard error of measurement in the scores' own units (de Vet et al. 2006), with chi-square intervals.

    For agreement it counts the raters' leniency as error, and for consistency it does not.
    """

    def root(square: Square, times: float = 1.0) -> Estimate:
        quantiles = np.append(square.df, chdtri(square.df, [(1 - interval) / 2, (1 + interval) / 2]))
        return Estimate(*(times * np.sqrt(square.mean * square.df / quantiles)).tolist())

    agreement, errors = anova.within, {}
    if identified and anova.two_way:
        agreement = residual = anova.residual
        errors["sem_consistency"] = root(residual)
        if anova.rater_variance > 0:  # With Satterthwaite's degrees of freedom.
            total, of_raters = residual.mean + anova.rater_variance, anova.raters.mean / anova.raters.size
            df = total**2 / (of_raters**2 / anova.raters.df + (total - of_raters) ** 2 / residual.df)
            agreement = Square(total, df)
    return {"sem_agreement": root(agreement), **errors, "detectable_change": root(agreement, z_of(interval) * sqrt(2))}


def _from_ratio(items: Square, noise: Square, interval: float | None) -> Estimate:
    def icc(quantile: float) -> float:
        denominator = items.mean + (items.size - 1) * noise.mean * quantile
        return (items.mean - noise.mean * quantile) / denominator if denominator > 0 else nan

    if np.isnan(icc(1.0)):
        return Estimate(note="undefined: the items' scores do not vary")
    if interval is None:
        return Estimate(icc(1.0))
    low, high = (icc(float(fdtri(items.df, noise.df, (1 + side) / 2))) for side in (interval, -interval))
    slope = (1 - icc(1.0)) * (1 + (items.size - 1) * icc(1.0)) / items.size  # Against the log of the F ratio.
    return Estimate(icc(1.0), low, high, se=abs(slope) * sqrt(2 / items.df + 2 / noise.df))


def _absolute(anova: Anova, interval: float | None) -> Estimate:
    """ICC(2,1), with Satterthwaite's interval, and a cautious one as that falls short when few raters differ."""
    items, raters, residual = anova.items, anova.raters, anova.residual
    k, n = items.size, raters.size

    def icc(item_square: float, rater_square: float = raters.mean) -> float:
        denominator = item_square + (k - 1) * residual.mean + k * (rater_square - residual.mean) / n
        return (item_square - residual.mean) / denominator if denominator > 0 else nan

    value = icc(items.mean)
    if np.isnan(value):
        return Estimate(note="undefined: the items' scores do not vary")
    if interval is None or value >= 1:
        return Estimate(value) if interval is None else Estimate(value, value, value, se=0.0)
    tails = (1 + interval) / 2, (1 - interval) / 2
    of_raters = k * value / (n * (1 - value)) * raters.mean
    of_residual = (1 + k * value * (n - 1) / (n * (1 - value))) * residual.mean
    scatter = of_raters**2 / raters.df + of_residual**2 / residual.df
    df = max((of_raters + of_residual) ** 2 / scatter if scatter > 0 else residual.df, 1.0)
    usual = [icc(items.mean / fdtri(items.df, df, tail)) for tail in tails]

    # Recovered variances (Zou and Donner 2008): the margins due to the raters and to the residual, in quadrature.
    margins = [
        sqrt(
            (icc(items.mean, raters.mean * raters.df / chdtri(raters.df, tail)) - value) ** 2
            + (icc(items.mean / fdtri(items.df, residual.df, tail)) - value) ** 2
        )
        for tail in tails
    ]
    gradient = np.array([1 - value, -value * k / n, -1 - value * (k - 1 - k / n)])
    gradient /= items.mean + (k - 1) * residual.mean + k * (raters.mean - residual.mean) / n
    se = sqrt(gradient**2 @ [2 * one.mean**2 / one.df for one in (items, raters, residual)])
    return _widened(Estimate(value, float(usual[0]), float(usual[1]), se=se), *margins)


def _widened(icc: Estimate, below: float, above: float) -> Estimate:
    """With a cautious interval that reaches at least this far on each side."""
    if np.isnan(icc.value):
        return icc
    low = np.fmin.reduce([icc.low, icc.cautious_low, max(icc.value - below, -1.0)])
    high = np.fmax.reduce([icc.high, icc.cautious_high, min(icc.value + above, 1.0)])
    icc = replace(icc, cautious_low=float(low), cautious_high=float(high))
    if icc.value == 1 and low < 1:
        return replace(icc, low=float(low), note="no F interval exists without error, so this is the cautious one")
    return icc


def _averaged(icc: Estimate, k: float) -> Estimate:
    def stepped_up(single: float) -> float:
        return k * single / (1 + (k - 1) * single) if 1 + (k - 1) * single > 1e-9 else nan

    if not np.isnan(icc.value) and np.isnan(stepped_up(icc.value)):
        return Estimate(note="undefined: the items' mean scores do not vary")
    unbounded = not np.isnan(icc.low) and np.isnan(stepped_up(icc.low))
    value, low, high, *cautious = map(stepped_up, (icc.value, icc.low, icc.high, icc.cautious_low, icc.cautious_high))
    se = icc.se * k / (1 + (k - 1) * icc.value) ** 2
    return Estimate(value, low, high, "no lower limit" if unbounded else icc.note, cautious[0], cautious[1], se)
