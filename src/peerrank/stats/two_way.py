"""Scores as an item's value plus a rater's leniency: the least-squares fit."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, cg

from peerrank.data.ratings import Ratings, sums
from peerrank.stats.arrays import Floats, Ints

_MOST_STEPS = 500


def within(group: Ints, groups: int, values: Floats) -> Floats:
    """Each value less the mean of its group."""
    return values - (sums(group, values, groups) / np.maximum(sums(group, None, groups), 1))[group]


def connected_groups(ratings: Ratings) -> int:
    """Into how many groups the raters fall that share no item, directly or through others."""
    size = ratings.items + ratings.raters
    links = coo_array((np.ones(len(ratings), dtype=bool), (ratings.item, ratings.items + ratings.rater)), (size, size))
    unused = np.count_nonzero(ratings.item_reviews == 0) + np.count_nonzero(ratings.rater_reviews == 0)
    return int(connected_components(links, directed=False, return_labels=False) - unused)


def rater_effects(ratings: Ratings, score: Floats, shrinkage: float = 0.0) -> Floats:
    """Each rater's leniency, averaging 0. `shrinkage` is the number of imagined judgements that show none."""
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
    effect, _ = cg(system, left_by_items(centred), rtol=1e-8, atol=noise + 1e-300, maxiter=_MOST_STEPS, M=scaling)
    return np.asarray(effect - effect.mean())
