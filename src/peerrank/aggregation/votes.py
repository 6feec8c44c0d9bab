"""The weighted majority vote, and the weights that raters earn."""

import numpy as np

from peerrank.aggregation.posterior import LabelFit, Posterior
from peerrank.data.ratings import Ratings, cells_of, median, sums
from peerrank.stats.arrays import Floats, Ints

MIN_TO_FLAG = 10
"""No rater is flagged on fewer judgements that can be compared with another's."""
PRIOR_JUDGEMENTS = 8.0
PRIOR_SKILL = 0.6
"""The share of judgements that a rater is presumed to know; the rest are guesses."""
_BEST_SKILL = 0.97


def judgement_weights(ratings: Ratings, weights: Floats | None) -> Floats:
    """Each judgement's vote. Where all of an item's raters have weight 0, they are all it has, and count equally."""
    if weights is None:
        return np.ones(len(ratings))
    weight = weights[ratings.rater]
    return np.where(sums(ratings.item, weight, ratings.items)[ratings.item] > 0, weight, 1.0)


def vote_shares(ratings: Ratings, weights: Floats | None = None, known: Ints | None = None) -> Posterior:
    """The majority vote. An item whose true code is `known` (else -1) gives it the whole share."""
    item, code, weight = ratings.item, ratings.code, judgement_weights(ratings, weights)
    if known is not None:
        settled = np.flatnonzero(known >= 0)
        weight = np.append(weight * (known[item] < 0), np.ones(len(settled)))
        item, code = np.append(item, settled), np.append(code, known[settled])
    votes = cells_of(item, ratings.items, code, ratings.values, weight)
    return Posterior(votes.group, votes.code, votes.weight / sums(votes.group, votes.weight)[votes.group])


def majority(ratings: Ratings, *, gold: Ints | None = None, rater_weight: Floats | None = None) -> LabelFit:
    """Give each label its share of the item's weighted vote."""
    return LabelFit(proba=vote_shares(ratings, rater_weight, gold))


def vote_weights(skill: Floats, compared: Ints, prior: float = PRIOR_JUDGEMENTS) -> Floats:
    """Votes that grow as the log-odds of being right do: 0 at chance or below, and 1 for the typical rater.

    A rater with few judgements stays near the typical one. Where even that one is at chance, all votes are equal.
    """
    typical = median(skill, compared)
    if not typical > 0.01:
        return np.ones(len(skill))
    trust = np.where(np.isnan(skill), 0.0, compared / (compared + prior))
    shrunk = typical + trust * (np.nan_to_num(skill) - typical)
    odds = np.arctanh(np.clip(shrunk, 0.0, _BEST_SKILL))
    middle = median(odds, compared)
    return odds / middle if middle > 0 else np.ones(len(skill))
