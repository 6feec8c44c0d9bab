"""Pairs as votes between a left and a right item."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from peerrank.data.questions import Rankings
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.numeric import sum_by


class Votes(NamedTuple):
    """By vote, but for `items` and `ends`. Where the sides are unknown, `left` is the item named first."""

    items: int
    row: Ints
    """Its list among the Rankings, whose lists of one are no votes."""
    rater: Ints
    left: Ints
    right: Ints
    sided: Bools
    won: Floats
    """By the left item: 1, 0, or a half for a tie."""
    pair: Ints
    ends: tuple[Ints, Ints]
    """The left and right item of each distinct `pair`. Sums over those are far shorter where pairs recur."""

    def gap(self, score: Floats) -> Floats:
        return (score[self.ends[0]] - score[self.ends[1]])[self.pair]

    def by_item(self, values: Floats, right: float = 1.0) -> Floats:
        """The sum over each item's votes, times `right` where it stood on the right."""
        total = sum_by(self.pair, values, len(self.ends[0]))
        return sum_by(self.ends[0], total, self.items) + right * sum_by(self.ends[1], total, self.items)

    def dispersion(self, chance: Floats) -> float:
        """The outcomes' variance over the binomial one. A tie lies nearer to what was expected than a win would."""
        return max(1 - float(np.count_nonzero(self.won == 0.5) / (4 * chance @ (1 - chance) + 1)), 0.05)


def votes_of(pairs: Rankings) -> Votes:
    row = np.flatnonzero(pairs.lengths == 2)
    first, items = pairs.start[row], len(pairs.items)
    upper, lower = pairs.item[first], pairs.item[first + 1]
    shown = np.full(len(row), -1) if pairs.left is None else pairs.left[row]
    turned = shown == lower
    left, right = np.where(turned, lower, upper), np.where(turned, upper, lower)
    won = np.where(pairs.tier[first + 1] == 0, 0.5, 1.0 - turned)
    pair, keys = pd.factorize(left * items + right)
    return Votes(items, row, pairs.rater[row], left, right, shown >= 0, won, pair, (keys // items, keys % items))
