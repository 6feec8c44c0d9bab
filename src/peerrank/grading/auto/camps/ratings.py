"""Bring scores and rankings to one form: a centred, scaled rating for each rater and item.

Centring and scaling remove harshness and use of the scale, so that neither can make a camp.
"""

from typing import NamedTuple

import numpy as np

from peerrank.data.questions import Rankings, Scores
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.components import find_components
from peerrank.stats.numeric import mean_by


class CentredRatings(NamedTuple):
    """The ratings, sorted by rater. `rater`, `item` and `value` have shape (n_ratings,)."""

    rater: Ints
    item: Ints
    value: Floats
    """Each rater's values are centred on 0, and scaled to a mean square of 1 before any are left out."""
    mean_score: Floats
    """Shape (n_raters,): the rater's standardised mean score, or 0 for rankings."""
    panel: Ints
    """Shape (n_raters,): a number that raters share if a chain of shared items links them."""
    repeatability: float
    """The share of the variance that a rater reproduces when they meet an item again. It is 0 without repeats."""


class _Judgements(NamedTuple):
    """Centred judgements, of which a rater may have several for one item.

    The first three arrays have an entry for each entry of the question's `item`.
    """

    rater: Ints
    value: Floats
    is_comparison: Bools
    """Whether the rater had other items to compare this one with."""
    mean_score: Floats
    """Shape (n_raters,)."""


def centre_ratings(question: Scores | Rankings, min_panel_size: int) -> CentredRatings:
    """Return the ratings that can show camps.

    That leaves out raters who tell no items apart, items with only one rating, and panels of too few raters.
    """
    n_items = len(question.items)
    judgements = _centre_scores(question) if isinstance(question, Scores) else _centre_rankings(question)

    # A rater's repeated judgements of an item are merged into one rating.
    keys = (judgements.rater * n_items + question.item)[judgements.is_comparison]
    judged_value = judgements.value[judgements.is_comparison]
    distinct_keys, rating = np.unique(keys, return_inverse=True)
    rater, item = np.divmod(distinct_keys, n_items)
    count = np.bincount(rating)
    total = np.bincount(rating, judged_value)
    cross_products = total**2 - np.bincount(rating, judged_value**2)
    repeatability = (cross_products / np.maximum(count - 1, 1)).sum() / ((total**2 / count).sum() + 1e-300)
    value = _scale_within(total / np.sqrt(count), rater)

    # Raters whose values are all 0 go first, then items left with one rating, and then the small panels.
    kept = np.bincount(rater, value**2)[rater] > 0
    kept &= np.bincount(item, kept)[item] > 1
    item_start = np.append(0, np.cumsum(np.bincount(item[kept])))
    panel = find_components(len(question.raters), item_start, rater[kept][np.argsort(item[kept])])
    kept &= np.bincount(panel)[panel[rater]] >= min_panel_size
    return CentredRatings(rater[kept], item[kept], value[kept], judgements.mean_score, panel, float(repeatability))


def sum_of_others(group: Ints, values: Floats) -> Floats:
    """Return, for each value, the sum of the other values in its group."""
    return np.bincount(group, values)[group] - values


def _centre_scores(scores: Scores) -> _Judgements:
    """Standardise each task's scores, and subtract each rater's mean in that task."""
    task = scores.item_task[scores.item]
    standardised = _scale_within(scores.score - mean_by(task, scores.score)[task], task)
    rater_task = np.unique(scores.rater * len(scores.tasks) + task, return_inverse=True)[1]
    return _Judgements(
        rater=scores.rater,
        value=standardised - mean_by(rater_task, standardised)[rater_task],
        is_comparison=np.bincount(rater_task)[rater_task] > 1,
        mean_score=mean_by(scores.rater, standardised),
    )


def _centre_rankings(rankings: Rankings) -> _Judgements:
    """Value each place by its net wins. Those are whole numbers, so their sums do not depend on the order of rows."""
    return _Judgements(
        rater=rankings.place_rater,
        value=rankings.net_wins.astype(np.float64),
        is_comparison=rankings.lengths[rankings.place_list] > 1,
        mean_score=np.zeros(len(rankings.raters)),
    )


def _scale_within(values: Floats, group: Ints) -> Floats:
    """Scale each group to a mean square of 1, or to 0 if it holds nothing but rounding error."""
    root_mean_square = np.sqrt(mean_by(group, values**2))[group]
    varies = root_mean_square > 1e-9 * root_mean_square.max(initial=0) + 1e-300
    return values / np.where(varies, root_mean_square, np.inf)
