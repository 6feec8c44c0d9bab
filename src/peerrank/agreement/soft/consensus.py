"""The consensus text of an item: the answer that is closest in meaning to all of its answers."""

from dataclasses import dataclass

import numpy as np

from peerrank.aggregation.consensus import TIE_MARGIN
from peerrank.agreement.soft.panel import Panel
from peerrank.data.ratings import divided, sums
from peerrank.stats.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Consensus:
    """A row an item. Answers are places in the question's values."""

    answer: Ints
    confidence: Floats
    """The weighted mean score of the item's answers against this one."""
    alternative: Ints
    """The best supported answer that means something else; -1 if there is none."""
    tie: Bools
    """The alternative is as well supported."""


def consensus_texts(panel: Panel, weights: Floats | None) -> Consensus:
    """Among equals, the wording used most in the whole question wins, then the first in the alphabet."""
    ratings, one, other = panel.ratings, panel.one, panel.other
    # A vote is never quite zero, so that an item seen only by raters at chance still gets an answer.
    vote = np.ones(len(ratings)) if weights is None else np.maximum(weights[ratings.rater], 1e-6)

    def from_others(values: Floats | float) -> Floats:
        return sums(one, vote[other] * values, len(vote)) + sums(other, vote[one] * values, len(vote))

    support = divided(vote + from_others(panel.score), vote + from_others(1.0))
    usage = np.bincount(ratings.code)[ratings.code]
    # An answer whose every verdict was unreadable has only itself to agree with, and goes last.
    order = np.lexsort((ratings.code, -usage, -np.round(support, 9), ~panel.met, ratings.item))
    best = order[ratings.start[:-1]]

    differs = np.zeros(len(vote), dtype=bool)
    unlike = panel.score < panel.comparer.measure.threshold
    for side, opposite in (one, other), (other, one):
        differs[opposite[unlike & (side == best[ratings.item[side]])]] = True
    rivals = order[differs[order]]
    contested, strongest = np.unique(ratings.item[rivals], return_index=True)
    alternative, tie = np.full(ratings.items, -1), np.zeros(ratings.items, dtype=bool)
    alternative[contested] = ratings.code[rivals[strongest]]
    tie[contested] = support[best[contested]] - support[rivals[strongest]] < TIE_MARGIN

    unjudged = ~panel.met[best] & (ratings.item_reviews > 1)
    return Consensus(ratings.code[best], np.where(unjudged, np.nan, support[best]), alternative, tie)
