"""An earlier plan as `--keep` reads it, and what it is worth to keep each of its reviews."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from peerrank.stats.arrays import Bools, Ints
from peerrank.stats.eligibility import Eligibility

WORTH_OF_OPEN = 1
"""The worth of keeping a review that has no answer yet."""
WORTH_OF_DONE = 100
"""The worth of keeping a review that was done. It far exceeds the few open reviews that must move to keep one."""


@dataclass(frozen=True, eq=False)
class EarlierSeats:
    """The reviews of an earlier plan that may stay. No pair comes twice."""

    rater: Ints
    item: Ints
    is_done: Bools

    def worth(self, rater: Ints | int, item: Ints | int) -> Ints:
        """Return the worth of seating each rater on the matching item, which is 0 for a new pair. They broadcast."""
        keys = _pair_key(rater, item)
        position = self._keys.get_indexer(keys.ravel()).reshape(keys.shape)
        return self._worths[position]

    @cached_property
    def _keys(self) -> pd.Index:
        return pd.Index(_pair_key(self.rater, self.item))

    @cached_property
    def _worths(self) -> Ints:
        """The worth of each seat, and then a 0 for the position -1 of a pair that is not found."""
        return np.append(worth_of(self.is_done), 0)


@dataclass(frozen=True, eq=False)
class EarlierPlan:
    """A plan that was handed out, with a row for each review or comparison."""

    reviews: pd.DataFrame
    """`rater,item` or `rater,left,right`, with today's id where there is one, and otherwise the text on the sheet."""
    answers: pd.DataFrame
    """The columns that people have added, with None for a blank."""
    rater: Ints
    """Each row's rater, or -1 for one who has left."""
    items: Ints
    """Shape (n_rows, 1), or (n_rows, 2) for pairs: each row's items, with -1 for one that is gone."""
    is_done: Bools
    """Whether each row has an answer, and not just a name or the like beside it."""

    def is_allowed(self, eligible: Eligibility) -> Bools:
        """Return a mask of the rows whose rater and items are still there, and may still meet."""
        is_present = (self.rater >= 0) & (self.items >= 0).all(axis=1)
        return np.asarray(is_present & eligible.allows(self.rater[:, None], self.items).all(axis=1))

    def seats(self, eligible: Eligibility) -> EarlierSeats:
        """Return the reviews that may stay. A round of pairs has no such seats."""
        rows = self.is_allowed(eligible)
        return EarlierSeats(self.rater[rows], self.items[rows, 0], self.is_done[rows])


def worth_of(is_done: Bools) -> Ints:
    """Return the worth of keeping each of some reviews."""
    return np.where(is_done, WORTH_OF_DONE, WORTH_OF_OPEN)


def _pair_key(rater: Ints | int, item: Ints | int) -> Ints:
    """Code each pair of a rater and an item as one number."""
    return np.asarray((item << 32) + rater)
