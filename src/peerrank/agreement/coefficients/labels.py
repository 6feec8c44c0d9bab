"""Agreement on each label by itself, and which labels get confused."""

import numpy as np

from peerrank.agreement.coefficients.estimates import Estimates, agreement_estimates
from peerrank.data.ratings import Cells, Ratings, sums
from peerrank.stats.arrays import Floats, Ints

MAX_CONFUSED_LABELS = 300


def label_alphas(ratings: Ratings, votes: Cells, labels: int, interval: float | None) -> Estimates:
    """Krippendorff's alpha for "this label or not", from each item's votes for the labels that it got."""
    twice = ratings.item_reviews[votes.group] > 1
    label, chosen, reviews = votes.code[twice], votes.weight[twice], ratings.item_reviews[votes.group[twice]]

    # The items that never got a label differ only in size, so each size is one row, with a count.
    sizes, items = np.unique(ratings.item_reviews[ratings.item_reviews > 1], return_counts=True)
    slot = label * len(sizes) + np.searchsorted(sizes, reviews)
    count = np.append(np.ones(len(label)), np.tile(items, labels) - sums(slot, None, labels * len(sizes)))
    label = np.append(label, np.repeat(np.arange(labels), len(sizes)))
    chosen, reviews = np.append(chosen, np.zeros(labels * len(sizes))), np.append(reviews, np.tile(sizes, labels))

    total = float(sizes @ items)
    yes = sums(label, chosen, labels)
    from_yes, from_no = (total - yes) / (total - 1), yes / (total - 1)
    chance = 2 * yes * from_yes / total
    expected = 2 * (chosen * from_yes[label] + (reviews - chosen) * from_no[label]) - reviews * chance[label]
    observed = 2 * chosen * (reviews - chosen) / (reviews - 1)
    size = total / items.sum()
    rare = size * (2 * np.maximum(from_yes, from_no) - chance)
    return agreement_estimates(
        observed, expected, interval, group=label, groups=labels, count=count, slip=2.0, rare=rare
    )


def coincidences(ratings: Ratings) -> tuple[Ints, Ints, Floats]:
    """Krippendorff's coincidences among the most used labels: how often one who said a label met one who said another.

    Returns the label, the other label and the count, which over all others adds up to the label's judgements.
    """
    from scipy.sparse import csr_array

    ratings = ratings.pairable
    votes = ratings.votes
    common = np.argsort(-sums(ratings.code, None, ratings.values), kind="stable")[:MAX_CONFUSED_LABELS]
    kept = np.isin(votes.code, common)
    item, code, weight = votes.group[kept], votes.code[kept], votes.weight[kept]
    share, shape = weight / (ratings.item_reviews[item] - 1), (ratings.items, ratings.values)
    met = (csr_array((share, (item, code)), shape).T @ csr_array((weight, (item, code)), shape)).tocoo()
    count = met.data - (met.row == met.col) * sums(code, share, ratings.values)[met.row]
    order = np.lexsort((met.col, met.row))
    order = order[count[order] > 1e-9]
    return met.row[order].astype(np.int64), met.col[order].astype(np.int64), count[order]
