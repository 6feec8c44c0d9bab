"""Who may review what, held as the few pairs that are barred and never as a matrix."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from peerrank.stats.arrays import Bools, Ints


@dataclass(frozen=True)
class Eligibility:
    raters: int
    items: int
    barred: Ints
    """`item * raters + rater` for each pair that is ruled out, sorted and distinct."""

    @classmethod
    def barring(cls, raters: int, items: int, rater: Ints, item: Ints) -> "Eligibility":
        return cls(raters, items, np.unique(item * raters + rater))

    def allows(self, rater: Ints | int, item: Ints | int) -> Bools:
        """For each pair; the two broadcast."""
        pair = np.asarray(item * self.raters + rater)
        return np.asarray(self._ended[np.searchsorted(self.barred, pair)] != pair)

    def barred_from(self, item: int) -> Ints:
        first, last = np.searchsorted(self.barred, [item * self.raters, (item + 1) * self.raters])
        return self.barred[first:last] % self.raters

    @cached_property
    def choices_by_item(self) -> Ints:
        """How many raters may review each item."""
        return self.raters - np.bincount(self.barred // self.raters, minlength=self.items)

    @cached_property
    def choices_by_rater(self) -> Ints:
        """How many items each rater may review."""
        return self.items - np.bincount(self.barred % self.raters, minlength=self.raters)

    @cached_property
    def _ended(self) -> Ints:
        """With one more entry, for a search that runs off the end."""
        return np.append(self.barred, -1)
