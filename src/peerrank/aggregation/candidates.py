"""The labels that a model weighs for each item, which keep its memory linear for any number of labels."""

import numpy as np

from peerrank.aggregation.posterior import Posterior
from peerrank.aggregation.votes import vote_shares
from peerrank.data.ratings import Ratings, sums
from peerrank.stats.arrays import Floats, Ints

MAX_CANDIDATES = 8
"""With more labels than this, an item's candidates are its most voted labels, and "some other label"."""


def candidate_labels(ratings: Ratings, gold: Ints | None, rater_weight: Floats | None) -> Posterior:
    """List the labels that each item may have, each with its share of the vote.

    The code `ratings.values` stands for "some other label".
    """
    labels = ratings.values
    votes = vote_shares(ratings, rater_weight, gold)
    if labels <= MAX_CANDIDATES:
        share = np.zeros((ratings.items, labels))
        share[votes.item, votes.code] = votes.share
        return Posterior(
            np.repeat(np.arange(ratings.items), labels), np.tile(np.arange(labels), ratings.items), share.ravel()
        )
    order = np.lexsort((-votes.share, votes.item))
    kept = order[np.arange(len(order)) - np.searchsorted(votes.item, votes.item) < MAX_CANDIDATES]
    rest = 1 - sums(votes.item[kept], votes.share[kept], ratings.items)
    item = np.append(votes.item[kept], np.arange(ratings.items))
    code = np.append(votes.code[kept], np.full(ratings.items, labels))
    order = np.lexsort((code, item))
    return Posterior(item[order], code[order], np.append(votes.share[kept], np.maximum(rest, 0.0))[order])
