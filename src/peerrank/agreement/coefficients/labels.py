"""Agreement on each label by itself, and which labels are confused with which."""

from typing import NamedTuple

import numpy as np

from peerrank.coefficients.estimates import Estimates, estimate_agreement
from peerrank.data.ratings import Cells, Ratings, group_sums
from peerrank.stats.arrays import Floats, Ints

MAX_CONFUSED_LABELS = 300
"""Coincidences are counted among this many of the most used labels, since their table grows as the square."""


class Coincidences(NamedTuple):
    """How often a rater who gave `label` met one who gave `other_label`. A label's counts add up to its judgements."""

    label: Ints
    other_label: Ints
    times: Floats


def label_alphas(ratings: Ratings, votes: Cells, n_labels: int, interval: float | None) -> Estimates:
    """Return Krippendorff's alpha for "this label or not", from each item's votes for the labels that it got."""
    rated_twice = ratings.item_reviews[votes.group] > 1
    label = votes.code[rated_twice]
    n_yes = votes.weight[rated_twice]
    reviews = ratings.item_reviews[votes.group[rated_twice]]

    # So far there is a row for each item and each label that it got. A label's alpha also needs the items that did not
    # get it. Those differ only in their size, or number of reviews, so each label and size is one row with a count.
    sizes, items_of_size = np.unique(ratings.item_reviews[ratings.item_reviews > 1], return_counts=True)
    n_extra_rows = n_labels * len(sizes)
    items_with_label = group_sums(label * len(sizes) + np.searchsorted(sizes, reviews), None, n_extra_rows)
    count = np.append(np.ones(len(label)), np.tile(items_of_size, n_labels) - items_with_label)
    label = np.append(label, np.repeat(np.arange(n_labels), len(sizes)))
    n_yes = np.append(n_yes, np.zeros(n_extra_rows))
    reviews = np.append(reviews, np.tile(sizes, n_labels))

    n_judgements = float(sizes @ items_of_size)
    total_yes = group_sums(label, n_yes, n_labels)
    # These are the chances that a yes, or a no, differs from another judgement drawn at random.
    yes_differs = (n_judgements - total_yes) / (n_judgements - 1)
    no_differs = total_yes / (n_judgements - 1)
    chance = 2 * total_yes * yes_differs / n_judgements
    expected = 2 * (n_yes * yes_differs[label] + (reviews - n_yes) * no_differs[label]) - reviews * chance[label]
    observed = 2 * n_yes * (reviews - n_yes) / (reviews - 1)
    mean_reviews = n_judgements / items_of_size.sum()
    return estimate_agreement(
        observed,
        expected,
        interval,
        group=label,
        n_groups=n_labels,
        count=count,
        typical_miss=2.0,
        rarest_expected=mean_reviews * (2 * np.maximum(yes_differs, no_differs) - chance),
    )


def count_coincidences(ratings: Ratings) -> Coincidences:
    """Return the cells of Krippendorff's coincidence matrix that are not zero, among the most used labels."""
    from scipy.sparse import csr_array

    ratings = ratings.pairable
    votes = ratings.votes
    most_used = np.argsort(-group_sums(ratings.code, None, ratings.values), kind="stable")[:MAX_CONFUSED_LABELS]
    kept = np.isin(votes.code, most_used)
    item = votes.group[kept]
    code = votes.code[kept]
    n_votes = votes.weight[kept]
    share = n_votes / (ratings.item_reviews[item] - 1)
    shape = (ratings.items, ratings.values)
    matrix = (csr_array((share, (item, code)), shape).T @ csr_array((n_votes, (item, code)), shape)).tocoo()
    # The product pairs each judgement with itself too, which is taken off the diagonal.
    times = matrix.data - np.where(matrix.row == matrix.col, group_sums(code, share, ratings.values)[matrix.row], 0.0)
    order = np.lexsort((matrix.col, matrix.row))
    order = order[times[order] > 1e-9]
    return Coincidences(matrix.row[order].astype(np.int64), matrix.col[order].astype(np.int64), times[order])
