"""The majority vote."""

from peerrank.aggregation.consensus import vote_shares
from peerrank.aggregation.label_fit import LabelFit
from peerrank.data.ratings import Ratings
from peerrank.stats.arrays import Floats, Ints


def majority(
    ratings: Ratings,
    *,
    gold: Ints | None = None,
    rater_weight: Floats | None = None,
    max_iter: int = 0,
    tol: float = 0.0,
) -> LabelFit:
    """Each label's share of the item's weighted vote. Nothing is iterated, so `max_iter` and `tol` have no effect."""
    return LabelFit(proba=vote_shares(ratings, rater_weight, gold))
