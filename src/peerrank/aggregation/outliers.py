"""Stray scores, such as a slipped decimal point: outliers among the scores of one item.

Sigma clipping. The scores farthest from their item's median start as suspects, the noise is estimated from the rest,
and suspects are cleared until all that remain pass a Bonferroni-corrected t test.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from peerrank.data.ratings import Ratings, divided, sums
from peerrank.stats.arrays import Bools, Floats, Ints

_MAX_SUSPECT_SHARE = 0.05
_FALSE_ALARM = 0.001
"""The chance that a pool with normal noise has a stray."""
_MIN_SD = 5.0
_MIN_TIMES_OWN_MISS = 5.0
_MIN_LOG_ODDS = 4.0


@dataclass(frozen=True, eq=False)
class Outliers:
    """For each judgement."""

    score: Floats
    outlier: Bools
    """It is the one that is out, and the item has other scores to go by."""
    unsettled: Bools
    """Its item holds an outlier, but nothing shows which score that is, or the item has no other."""


def find_outliers(ratings: Ratings, score: Floats) -> Outliers:
    """Every item must have a score."""
    item, reviews = ratings.item, ratings.others + 1
    far, habitual, limit = _outliers(ratings, score)
    usual = score[~far & (sums(item, far & ~habitual)[item] == 0) & (reviews > 1)]
    if len(usual) < 4:
        return Outliers(score, *np.zeros((2, len(score)), dtype=bool))

    # A rater who is always far off is harsh or careless, which their bias and weight allow for within reason.
    beyond, span = np.maximum(usual.min() - score, score - usual.max()), np.ptp(usual)
    far &= ~habitual | (beyond > span)
    clean = sums(item, far, ratings.items)[item] == 0

    # Most of an item's scores outvote the rest, if they agree. Failing that, the scores of the other items show
    # which values are out of the question.
    kept, first = ~far, ratings.start[:-1]
    low = np.minimum.reduceat(np.where(kept, score, np.inf), first)
    high = np.maximum.reduceat(np.where(kept, score, -np.inf), first)
    outvoted = (2 * sums(item, kept)[item] > reviews) & ((high - low)[item] < 2 * limit)
    surprise = (score - usual.mean()) ** 2 / 2
    likeliest = np.minimum.reduceat(surprise, first)[item]
    implausible = (beyond > span / 4) & (surprise - likeliest > _MIN_LOG_ODDS * usual.var())
    stray = np.where(outvoted, far, implausible & ~clean)

    unsettled = ~clean & (sums(item, stray)[item] == 0)
    unsettled |= (reviews == 1) & (beyond > 2 * span) & (span > 0) & (len(usual) >= 20)
    return Outliers(score, stray, unsettled)


def _outliers(ratings: Ratings, score: Floats) -> tuple[Bools, Bools, Floats]:
    """Which scores are too far from their item's median, which miss it by their rater's usual, and how far is too far.

    Of an item's two scores, both or neither are too far.
    """
    item, reviews = ratings.item, ratings.others + 1
    below, above = _medians(item, ratings.items, score)
    miss = np.where(reviews == 2, (above - below)[item], np.abs(score - (below + above)[item] / 2))

    # The noise of counts, prices and times grows with their size, so large items are allowed more of it.
    size = np.minimum(np.abs(below), np.abs(above))
    typical = np.sqrt(np.mean(size[ratings.item_reviews > 1] ** 2)) if reviews.max() > 1 else 0.0
    stretch = np.maximum(size / typical, 1.0)[item] if typical > 0 else np.ones(len(score))
    scaled = miss / stretch

    compared = int(np.count_nonzero(reviews > 1))
    suspects = min(max(int(_MAX_SUSPECT_SHARE * compared), 4), compared // 4)
    far = scaled > np.sort(scaled)[-suspects - 1]
    limit = np.full(len(score), np.inf)
    while far.any():
        count = sums(item, ~far, ratings.items)
        mean = divided(sums(item, score * ~far, ratings.items), count, 0.0)
        df = np.maximum(count - 1, 0).sum()
        if df < 2:
            return np.zeros_like(far), far, limit
        noise = np.sqrt(np.sum(((score - mean[item]) / stretch)[~far] ** 2) / df)
        # Where scores are mostly equal the noise is next to nothing, yet a step or two of the scale is no stray.
        noise = max(noise, _step(np.unique(score[~far])) / 2)
        critical = max(-stdtrit(df, _FALSE_ALARM / compared / 2), _MIN_SD)
        limit = critical * noise * stretch * np.sqrt(reviews / np.maximum(reviews - 1, 1))
        # Among very precise raters, a miss that is small beside the differences between items does no harm.
        still = far & (miss > np.maximum(limit, score[~far & (reviews > 1)].std()))
        if (still == far).all():
            break
        far = still

    rows = np.flatnonzero(reviews > 1)
    own = _medians(ratings.rater[rows], ratings.raters, scaled[rows])[0] if far.any() else np.zeros(ratings.raters)
    enough = (sums(ratings.rater[rows], None, ratings.raters) > 2)[ratings.rater]
    return far, enough & (scaled < _MIN_TIMES_OWN_MISS * own[ratings.rater]), limit


def _step(values: Floats) -> float:
    """The scale's least step. With one value to go by, a guess."""
    return float(np.diff(values).min() if len(values) > 1 else max(abs(values[0]) / 10, 1.0))


def _medians(group: Ints, groups: int, values: Floats) -> tuple[Floats, Floats]:
    """Each group's lower and upper median. Those of an empty group mean nothing."""
    count = np.bincount(group, minlength=groups)
    ordered, first = values[np.lexsort((values, group))], np.cumsum(count) - count
    return ordered.take(first + (count - 1) // 2, mode="clip"), ordered.take(first + count // 2, mode="clip")
