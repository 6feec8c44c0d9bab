"""Scores as an item's value plus a rater's leniency: the two-way mixed model, and the consensus that it gives."""

import numpy as np

from peerrank.data.ratings import Ratings, sums
from peerrank.stats.arrays import Bools, Floats, Ints


def within(group: Ints, groups: int, values: Floats) -> Floats:
    """Each value less the mean of its group."""
    return values - (sums(group, values, groups) / np.maximum(sums(group, None, groups), 1))[group]


def connected_groups(ratings: Ratings) -> int:
    """Into how many groups the raters fall that share no item, directly or through others."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = ratings.items + ratings.raters
    links = coo_array((np.ones(len(ratings), dtype=bool), (ratings.item, ratings.items + ratings.rater)), (size, size))
    unused = np.count_nonzero(ratings.item_reviews == 0) + np.count_nonzero(ratings.rater_reviews == 0)
    return int(connected_components(links, directed=False, return_labels=False) - unused)


def rater_effects(ratings: Ratings, score: Floats, shrinkage: float = 0.0, max_iter: int = 500) -> Floats:
    """Each rater's leniency, averaging 0. `shrinkage` is the number of pseudo-judgements that show none."""
    from scipy.sparse.linalg import LinearOperator, cg

    reviews = np.maximum(ratings.item_reviews, 1)

    def left_by_items(values: Floats) -> Floats:
        item_mean = sums(ratings.item, values, ratings.items) / reviews
        return sums(ratings.rater, values - item_mean[ratings.item], ratings.raters)

    # The trace of shrinkage keeps the system definite: leniency is otherwise fixed only up to a constant.
    shape, shrinkage = (ratings.raters, ratings.raters), max(shrinkage, 1e-9)
    system = LinearOperator(
        shape, lambda effect: left_by_items(effect[ratings.rater]) + shrinkage * effect, dtype=float
    )
    scaling = LinearOperator(shape, lambda gap: gap / (ratings.rater_reviews + 1 + shrinkage), dtype=float)
    centred = score - score.mean()
    noise = 1e-11 * float(np.linalg.norm(centred))
    effect, _ = cg(system, left_by_items(centred), rtol=1e-8, atol=noise + 1e-300, maxiter=max_iter, M=scaling)
    return np.asarray(effect - effect.mean())


def adjusted_means(
    ratings: Ratings, score: Floats, weight: Floats, leniency: Floats, shrinkage: float, settled: Bools
) -> tuple[Floats, Floats]:
    """Each item's mean, kept within the scores that it was given, and its standard error.

    `shrinkage` is the variance of the noise over that of `leniency`. Only the `settled` items show the usual noise.
    """
    total, first = sums(ratings.item, weight), ratings.start[:-1]
    mean = sums(ratings.item, weight * (score - leniency[ratings.rater])) / total
    mean = np.clip(mean, np.minimum.reduceat(score, first), np.maximum.reduceat(score, first))

    reviews = total**2 / sums(ratings.item, weight**2)
    scatter = sums(ratings.item, weight * (score - leniency[ratings.rater] - mean[ratings.item]) ** 2) * reviews / total
    leniency_variance, fitted_df = _leniency_uncertainty(ratings, shrinkage)
    df = (reviews - 1)[settled].sum()
    scatter /= max(1 - fitted_df / max(len(ratings) - ratings.items, 1), 0.1)
    usual = scatter[settled].sum() / df if df > 0.5 else float(score.var())
    # An item's own scatter counts beside three pseudo-judgements of the usual scatter.
    of_noise = (scatter + 3 * usual) / (reviews + 2) / reviews
    return mean, np.sqrt(of_noise + usual * sums(ratings.item, weight**2 * leniency_variance) / total**2)


def _leniency_uncertainty(ratings: Ratings, shrinkage: float) -> tuple[Floats, float]:
    """For each judgement, the variance of its rater's leniency given the other items, in units of the noise's.

    Also the degrees of freedom that the leniencies use up. Both by belief propagation, with equal noise for all.
    """
    variance = np.zeros(len(ratings))
    if np.isinf(shrinkage):
        return variance, 0.0
    shrinkage = max(shrinkage, 1e-6)
    for _ in range(5):
        vote = 1 / (1 + variance)
        others = sums(ratings.item, vote)[ratings.item] - vote
        information = others / (1 + others)
        of_rater = sums(ratings.rater, information, ratings.raters)
        variance = 1 / (shrinkage + np.maximum(of_rater[ratings.rater] - information, 0.0))
    # The raters' average leniency is part of the scale, and so is neither fitted nor in doubt.
    free = 1 - 1 / ratings.raters
    return variance * free, float(np.sum(of_rater / (of_rater + shrinkage))) * free
