"""How far apart two answers are, and sums of such distances that never form every pair.

All the coefficients rest on one operation, `total`: the summed distance from each answer to the others of its group
(an item, a rater or the whole pool). Each distance does it in time and memory close to linear.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from peerrank.data.ratings import Cells, cells_of, divided, sums
from peerrank.stats.arrays import Floats, Ints


class Distance(Protocol):
    def between(self, first: Ints, second: Ints) -> Floats:
        """The distance within each pair of codes."""

    def total(self, cells: Cells, weight: Floats) -> Floats:
        """For each cell, the sum over its group's cells of `weight` times the distance to them."""


@dataclass(frozen=True)
class Nominal:
    """1 unless the answers are the same."""

    def between(self, first: Ints, second: Ints) -> Floats:
        return (first != second).astype(np.float64)

    def total(self, cells: Cells, weight: Floats) -> Floats:
        return _group_total(cells, weight) - weight


@dataclass(frozen=True, eq=False)
class Absolute:
    """The gap between two values. `position` rises with the code."""

    position: Floats

    def between(self, first: Ints, second: Ints) -> Floats:
        return np.abs(self.position[first] - self.position[second])

    def total(self, cells: Cells, weight: Floats) -> Floats:
        first = _group_first(cells)
        gap = self.position[cells.code] - self.position[cells.code[first]]
        moment = weight * gap
        weight_below, moment_below = (np.cumsum(part) - part for part in (weight, moment))
        weight_below, moment_below = weight_below - weight_below[first], moment_below - moment_below[first]
        return gap * (2 * weight_below - _group_total(cells, weight)) + _group_total(cells, moment) - 2 * moment_below


@dataclass(frozen=True, eq=False)
class Squared:
    """The squared gap between two values."""

    position: Floats

    def between(self, first: Ints, second: Ints) -> Floats:
        return (self.position[first] - self.position[second]) ** 2

    def total(self, cells: Cells, weight: Floats) -> Floats:
        # Measured from the group's first value, a unanimous group comes to exactly 0.
        value = self.position[cells.code]
        return _squared_total(cells, value - value[_group_first(cells)], weight)


@dataclass(frozen=True, eq=False)
class Ratio:
    """((a - b) / (a + b))², for values of at least 0."""

    position: Floats

    def between(self, first: Ints, second: Ints) -> Floats:
        a, b = self.position[first], self.position[second]
        return divided(a - b, a + b, 0.0) ** 2

    def total(self, cells: Cells, weight: Floats) -> Floats:
        """As 1 / (a + b)² is the integral of t exp(-ta) exp(-tb), this is an integral of squared totals.

        The trapezoid rule in log t is exact to about ten digits, with some 60 steps however many values there are.
        """
        value = self.position[cells.code]
        total = np.zeros(len(value))
        if not value.any():
            return total
        gap, step = value - value[_group_first(cells)], 0.33
        for rate in np.exp(np.arange(np.log(3e-6 / value.max()), np.log(40 / value[value > 0].min()), step)):
            decay = np.exp(-rate * value)
            total += step * decay * _squared_total(cells, np.minimum(rate * gap, 1e3), weight * decay)
        return total


def ordinal(counts: Floats) -> Squared:
    """Krippendorff's ordinal distance: the squared gap between the categories' mid-ranks among all the values."""
    return Squared((np.cumsum(counts) - counts / 2) / max(counts.sum(), 1.0))


def total_within(distance: Distance, group: Ints, groups: int, code: Ints, values: int) -> Floats:
    """For each row, the total distance from its answer to those of the other rows in its group."""
    cells = cells_of(group, groups, code, values)
    return distance.total(cells, cells.weight)[cells.of_row]


def total_over(distance: Distance, weight: Floats) -> Floats:
    """For each distinct value, the sum over all values of `weight` times the distance to them."""
    codes = np.arange(len(weight))
    return distance.total(Cells(np.zeros_like(codes), codes, weight, codes), weight)


def _squared_total(cells: Cells, value: Floats, weight: Floats) -> Floats:
    total = _group_total(cells, weight)
    square = (value - divided(_group_total(cells, weight * value), total, 0.0)) ** 2
    return total * square + _group_total(cells, weight * square)


def _group_total(cells: Cells, values: Floats) -> Floats:
    return sums(cells.group, values)[cells.group]


def _group_first(cells: Cells) -> Ints:
    """For each cell, the place of its group's first cell."""
    opens = np.diff(cells.group, prepend=-1) > 0
    return np.maximum.accumulate(np.arange(len(opens)) * opens)
