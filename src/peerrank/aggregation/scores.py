"""The consensus of scores: each item's weighted mean without its raters' leniency."""

import numpy as np

from peerrank.agreement.ratings import Ratings, sums
from peerrank.arrays import Floats


def adjusted_means(ratings: Ratings, score: Floats, leniency: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """Each item's mean, kept within the scores that it was given, and its standard error."""
    total = sums(ratings.item, weight)
    mean = sums(ratings.item, weight * (score - leniency[ratings.rater])) / total
    first = ratings.start[:-1]
    mean = np.clip(mean, np.minimum.reduceat(score, first), np.maximum.reduceat(score, first))

    reviews = total**2 / sums(ratings.item, weight**2)
    scatter = sums(ratings.item, weight * (score - leniency[ratings.rater] - mean[ratings.item]) ** 2) * reviews / total
    usual = scatter.sum() / (reviews - 1).sum() if (reviews - 1).sum() > 0.5 else float(score.var())
    # An item's own scatter counts beside three imagined judgements of the usual scatter.
    return mean, np.sqrt((scatter + 3 * usual) / (reviews + 2) / reviews)
