"""The coded judgements that every agreement statistic starts from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from peerrank.data.ids import compact
from peerrank.stats.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Ratings:
    """One row a judgement, sorted by item, then rater. `code` is the answer's place among the distinct values."""

    item: Ints
    rater: Ints
    code: Ints
    items: int
    raters: int
    values: int

    def __len__(self) -> int:
        return len(self.item)

    @cached_property
    def item_reviews(self) -> Ints:
        return np.bincount(self.item, minlength=self.items)

    @cached_property
    def rater_reviews(self) -> Ints:
        return np.bincount(self.rater, minlength=self.raters)

    @cached_property
    def start(self) -> Ints:
        """Item i's judgements are the rows from `start[i]` up to `start[i + 1]`."""
        return np.append(0, np.cumsum(self.item_reviews))

    @cached_property
    def others(self) -> Ints:
        """How many other judgements each judgement's item has."""
        return self.item_reviews[self.item] - 1

    @cached_property
    def pairable(self) -> "Ratings":
        """The judgements of items that were rated at least twice."""
        return self if self.item_reviews.min(initial=2) > 1 else self.where(self.others > 0)

    @cached_property
    def votes(self) -> "Cells":
        """Each item's distinct answers, and how many gave each."""
        return cells_of(self.item, self.items, self.code, self.values)

    def where(self, keep: Bools | Ints) -> "Ratings":
        """The chosen rows, under the same codes."""
        return Ratings(self.item[keep], self.rater[keep], self.code[keep], self.items, self.raters, self.values)


@dataclass(frozen=True, eq=False)
class Cells:
    """The distinct (group, code) pairs of some rows, sorted, with the weight of each and the cell of each row."""

    group: Ints
    code: Ints
    weight: Floats
    of_row: Ints


def cells_of(group: Ints, groups: int, code: Ints, values: int, weight: Floats | None = None) -> Cells:
    of_row, keys = compact(group * values + code, groups * values)
    owner = keys // values
    return Cells(owner, keys - owner * values, sums(of_row, weight, len(keys)), of_row)


def rated_twice(item: Ints) -> int:
    """How many items have at least two judgements, from the sorted item of each."""
    again = np.append(False, item[1:] == item[:-1])
    return int(np.count_nonzero(again[1:] & ~again[:-1]))


def sums(group: Ints, values: Floats | Ints | Bools | None, groups: int = 0) -> Floats:
    """The total of `values` (or the number of rows) in each group."""
    return np.bincount(group, values, groups).astype(np.float64, copy=False)


def divided(above: Floats | Ints, below: Floats | Ints, otherwise: float = np.nan) -> Floats:
    return np.divide(above, below, out=np.full(len(above), otherwise), where=below > 0)


def runs(first: Ints, length: Ints) -> tuple[Ints, Ints]:
    """The ranges `first[k]` up to `first[k] + length[k]` laid end to end: k for each place, and the number there."""
    owner = np.repeat(np.arange(len(first)), length)
    return owner, np.arange(len(owner)) + (first - (np.cumsum(length) - length))[owner]


def median(values: Floats, weight: Floats | Ints) -> float:
    """The weighted median of the values that are not NaN."""
    known = np.flatnonzero(~np.isnan(values) & (weight > 0))
    if len(known) == 0:
        return np.nan
    order = known[np.argsort(values[known])]
    reached = np.cumsum(weight[order])
    middle = [np.searchsorted(reached, reached[-1] / 2, side) for side in ("left", "right")]
    return float(values[order[middle]].mean())
