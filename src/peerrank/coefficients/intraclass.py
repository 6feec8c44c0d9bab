"""Intraclass correlations (Shrout and Fleiss 1979; McGraw and Wong 1996), for complete and sparse designs alike.

Form 1 does not tell raters apart, form 2 counts their leniency as error, and form 3 forgives it. Each has a version
for a single score, such as `icc_2_1`, and one for the mean of an item's k scores, such as `icc_2_k`.

Each ICC gets two intervals: the papers' F interval, and a cautious one that is at least as wide, for where the scores
are not normal or the raters are few.
"""

from dataclasses import replace
from math import nan, sqrt

import numpy as np
from scipy.special import chdtri, fdtri

from peerrank.coefficients.anova import Anova, MeanSquare
from peerrank.coefficients.distances import Squared
from peerrank.coefficients.estimates import Estimate
from peerrank.coefficients.pool import RatingPool, krippendorff_alpha
from peerrank.data.ratings import Ratings
from peerrank.stats.arrays import Floats

_NO_VARIANCE = Estimate(note="undefined: the items' scores do not vary")
_NO_OVERLAP = Estimate(note="undefined: raters overlap too little to tell leniency from noise")


def intraclass_correlations(
    ratings: Ratings, position: Floats, anova: Anova, interval: float | None
) -> dict[str, Estimate]:
    """Return the six ICCs by name. `position` holds the score of each code.

    `low` and `high` are the papers' F intervals, whatever the size of the data. `se` is by the delta method.
    """
    single = {1: _icc_from_f_ratio(anova.between, anova.within, interval), 2: _NO_OVERLAP, 3: _NO_OVERLAP}
    if anova.is_two_way:
        single[2] = _absolute_agreement_icc(anova, interval)
        single[3] = _icc_from_f_ratio(anova.items, anova.residual, interval)

    if interval is not None:
        # The interval of Krippendorff's alpha does not assume normal scores, so a cautious interval reaches at least as
        # far from its ICC as that one does from alpha.
        raw_alpha, adjusted_alpha = _raw_and_adjusted_alphas(ratings.pairable, position, anova.leniency, interval)
        for form, icc in single.items():
            alpha = raw_alpha if form == 1 else adjusted_alpha
            single[form] = _widen_cautious_interval(icc, alpha.value - alpha.low, alpha.high - alpha.value)

    iccs = {f"icc_{form}_1": icc for form, icc in single.items()}
    for form, icc in single.items():
        iccs[f"icc_{form}_k"] = _icc_of_mean(icc, anova.raters_per_item)
    return iccs


def _raw_and_adjusted_alphas(
    ratings: Ratings, position: Floats, leniency: Floats, interval: float
) -> tuple[Estimate, Estimate]:
    """Return Krippendorff's alpha of the scores as they were given, and with each rater's leniency taken off."""
    raw_pool = RatingPool(ratings, Squared(position))
    adjusted, code = np.unique(np.round(position[ratings.code] - leniency[ratings.rater], 9), return_inverse=True)
    adjusted_pool = RatingPool(replace(ratings, code=code, values=len(adjusted)), Squared(adjusted))
    raw_alpha = krippendorff_alpha(raw_pool, interval).single(interval)
    adjusted_alpha = krippendorff_alpha(adjusted_pool, interval).single(interval)
    return raw_alpha, adjusted_alpha


def _icc_from_f_ratio(items: MeanSquare, noise: MeanSquare, interval: float | None) -> Estimate:
    """Return ICC(1,1) or ICC(3,1), each of which depends only on the ratio of two mean squares."""
    k = items.multiple

    def icc_at(f_quantile: float) -> float:
        denominator = items.mean + (k - 1) * noise.mean * f_quantile
        return (items.mean - noise.mean * f_quantile) / denominator if denominator > 0 else nan

    value = icc_at(1.0)
    if np.isnan(value):
        return _NO_VARIANCE
    if interval is None:
        return Estimate(value)
    low = icc_at(float(fdtri(items.df, noise.df, (1 + interval) / 2)))
    high = icc_at(float(fdtri(items.df, noise.df, (1 - interval) / 2)))
    slope_in_log_f = (1 - value) * (1 + (k - 1) * value) / k
    return Estimate(value, low, high, se=abs(slope_in_log_f) * sqrt(2 / items.df + 2 / noise.df))


def _absolute_agreement_icc(anova: Anova, interval: float | None) -> Estimate:
    """Return ICC(2,1) with Satterthwaite's interval, and a cautious one, as that is too narrow with few raters."""
    items = anova.items
    raters = anova.raters
    residual = anova.residual
    # As in the papers, k is the raters of an item and n the items of a rater.
    k = items.multiple
    n = raters.multiple

    def denominator_at(item_square: float, rater_square: float) -> float:
        return item_square + (k - 1) * residual.mean + k * (rater_square - residual.mean) / n

    def icc_at(item_square: float, rater_square: float = raters.mean) -> float:
        denominator = denominator_at(item_square, rater_square)
        return (item_square - residual.mean) / denominator if denominator > 0 else nan

    value = icc_at(items.mean)
    if np.isnan(value):
        return _NO_VARIANCE
    if interval is None:
        return Estimate(value)
    if value >= 1:
        return Estimate(value, value, value, se=0.0)

    def cautious_margin(tail: float) -> float:
        """Add the margins due to the raters and to the residual in quadrature (Zou and Donner 2008)."""
        due_to_raters = icc_at(items.mean, raters.mean * raters.df / chdtri(raters.df, tail)) - value
        due_to_residual = icc_at(items.mean / fdtri(items.df, residual.df, tail)) - value
        return sqrt(due_to_raters**2 + due_to_residual**2)

    upper_tail = (1 + interval) / 2
    lower_tail = (1 - interval) / 2
    df = _satterthwaite_df(anova, value)
    low = float(icc_at(items.mean / fdtri(items.df, df, upper_tail)))
    high = float(icc_at(items.mean / fdtri(items.df, df, lower_tail)))

    # The delta method uses the gradient in the three mean squares, each of which has a variance of 2 mean² / df.
    gradient = np.array([1 - value, -value * k / n, -1 - value * (k - 1 - k / n)])
    gradient /= denominator_at(items.mean, raters.mean)
    se = sqrt(gradient**2 @ [2 * square.mean**2 / square.df for square in (items, raters, residual)])
    icc = Estimate(value, low, high, se=se)
    return _widen_cautious_interval(icc, cautious_margin(upper_tail), cautious_margin(lower_tail))


def _satterthwaite_df(anova: Anova, icc: float) -> float:
    """Return the degrees of freedom of the error in ICC(2,1), which mixes the raters' and the residual mean square."""
    k = anova.items.multiple
    n = anova.raters.multiple
    rater_part = k * icc / (n * (1 - icc)) * anova.raters.mean
    residual_part = (1 + k * icc * (n - 1) / (n * (1 - icc))) * anova.residual.mean
    denominator = rater_part**2 / anova.raters.df + residual_part**2 / anova.residual.df
    df = (rater_part + residual_part) ** 2 / denominator if denominator > 0 else anova.residual.df
    return max(df, 1.0)


def _widen_cautious_interval(icc: Estimate, below: float, above: float) -> Estimate:
    """Return the ICC with a cautious interval that reaches at least this far on each side of its value."""
    if np.isnan(icc.value):
        return icc
    low = np.fmin.reduce([icc.low, icc.cautious_low, max(icc.value - below, -1.0)])
    high = np.fmax.reduce([icc.high, icc.cautious_high, min(icc.value + above, 1.0)])
    icc = replace(icc, cautious_low=float(low), cautious_high=float(high))
    if icc.value == 1 and low < 1:
        return replace(icc, low=float(low), note="the scores show no error, so the cautious interval is given")
    return icc


def _icc_of_mean(icc: Estimate, k: float) -> Estimate:
    """Return the ICC of the mean of k scores from that of a single score, by the Spearman-Brown formula."""

    def step_up(single: float) -> float:
        denominator = 1 + (k - 1) * single
        return k * single / denominator if denominator > 1e-9 else nan

    if not np.isnan(icc.value) and np.isnan(step_up(icc.value)):
        return Estimate(note="undefined: the items' mean scores vary too little")
    unbounded = not np.isnan(icc.low) and np.isnan(step_up(icc.low))
    return Estimate(
        value=step_up(icc.value),
        low=step_up(icc.low),
        high=step_up(icc.high),
        note="no lower limit" if unbounded else icc.note,
        cautious_low=step_up(icc.cautious_low),
        cautious_high=step_up(icc.cautious_high),
        se=icc.se * k / (1 + (k - 1) * icc.value) ** 2,
    )
