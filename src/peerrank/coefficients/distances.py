"""How far apart two answers are, and sums of such distances that never form every pair.

All the coefficients rest on one operation, `total`: the summed distance from each answer to the others of its group,
which is an item, a rater or the whole pool. Each distance does it in time and memory that are close to linear.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from peerrank.data.ratings import Cells, count_cells, expand_ranges, group_sums, safe_divide
from peerrank.stats.arrays import Floats, Ints

_LOG_RATE_STEP = 0.33
"""The step of the trapezoid rule in `Ratio.total`, in log t. It gives about ten correct digits in some 60 steps."""


class Distance(Protocol):
    """A distance between answers, which are given by their codes."""

    def between(self, first: Ints, second: Ints) -> Floats:
        """Return the distance from each code in `first` to the code at the same place in `second`."""

    def total(self, cells: Cells, weight: Floats) -> Floats:
        """Return, for each cell, the sum over its group's cells of their `weight` times the distance to them."""


def total_by_pairs(distance: Distance, cells: Cells, weight: Floats) -> Floats:
    """Compute `Distance.total` from every pair of cells in a group, for a distance that has no shortcut."""
    group_start = np.searchsorted(cells.group, cells.group, "left")
    group_end = np.searchsorted(cells.group, cells.group, "right")
    source, target = expand_ranges(group_start, group_end - group_start)
    return group_sums(source, weight[target] * distance.between(cells.code[source], cells.code[target]), len(weight))


@dataclass(frozen=True)
class Nominal:
    """A distance of 0 between equal answers, and of 1 between any others."""

    def between(self, first: Ints, second: Ints) -> Floats:
        return (first != second).astype(np.float64)

    def total(self, cells: Cells, weight: Floats) -> Floats:
        return _sum_over_group(cells, weight) - weight


@dataclass(frozen=True, eq=False)
class Absolute:
    """The gap between two values. `position` holds the value of each code, and rises with the code."""

    position: Floats

    def between(self, first: Ints, second: Ints) -> Floats:
        return np.abs(self.position[first] - self.position[second])

    def total(self, cells: Cells, weight: Floats) -> Floats:
        """Sum the gaps by running totals, which works because a group's cells are sorted by value."""
        first = _first_cell_of_group(cells)

        def sum_below(values: Floats) -> Floats:
            before = np.cumsum(values) - values
            return before - before[first]

        # Values are measured from the group's lowest. A cell's total is then its value times (weight below it - weight
        # of the rest), plus the rest's weighted values, less the weighted values below it.
        value = self.position[cells.code] - self.position[cells.code[first]]
        weighted_value = weight * value
        net_weight_below = 2 * sum_below(weight) - _sum_over_group(cells, weight)
        return value * net_weight_below + _sum_over_group(cells, weighted_value) - 2 * sum_below(weighted_value)


@dataclass(frozen=True, eq=False)
class Squared:
    """The squared gap between two values. `position` holds the value of each code."""

    position: Floats

    def between(self, first: Ints, second: Ints) -> Floats:
        return (self.position[first] - self.position[second]) ** 2

    def total(self, cells: Cells, weight: Floats) -> Floats:
        # Values are measured from the group's first, so that a unanimous group comes to exactly 0.
        value = self.position[cells.code]
        return _sum_squared_gaps(cells, value - value[_first_cell_of_group(cells)], weight)


@dataclass(frozen=True, eq=False)
class Ratio:
    """Krippendorff's ratio distance, ((a - b) / (a + b))², for values of at least 0."""

    position: Floats

    def between(self, first: Ints, second: Ints) -> Floats:
        a = self.position[first]
        b = self.position[second]
        return ((a - b) / np.where(a + b > 0, a + b, 1.0)) ** 2

    def total(self, cells: Cells, weight: Floats) -> Floats:
        """Sum the distances as an integral of squared gaps, in the same few steps however many values there are.

        ((a - b) / (a + b))² is the integral over log t of (ta - tb)² exp(-ta) exp(-tb). At each t, which is `rate`,
        that is a squared gap with a weight for each value, so it can be summed without forming the pairs.
        """
        value = self.position[cells.code]
        total = np.zeros(len(value))
        if not value.any():
            return total
        gap = value - value[_first_cell_of_group(cells)]
        # Outside this range of t, the integrand is negligible for any two of the values.
        log_rates = np.arange(np.log(3e-6 / value.max()), np.log(40 / value[value > 0].min()), _LOG_RATE_STEP)
        for rate in np.exp(log_rates):
            decay = np.exp(-rate * value)
            # The cap applies only where `decay` is 0, and keeps the squares finite there.
            total += _LOG_RATE_STEP * decay * _sum_squared_gaps(cells, np.minimum(rate * gap, 1e3), weight * decay)
        return total


ArithmeticDistance = Nominal | Absolute | Squared | Ratio
"""The distances that take a step or two of arithmetic. Their `between` also broadcasts its arguments."""


def ordinal_distance(counts: Floats) -> Squared:
    """Return Krippendorff's ordinal distance, the squared gap between mid-ranks, from each category's count."""
    return Squared((counts.cumsum() - counts / 2) / max(counts.sum(), 1.0))


def total_within(distance: Distance, group: Ints, n_groups: int, code: Ints, n_values: int) -> Floats:
    """Return, for each row, the total distance from its answer to those of the other rows in its group."""
    cells = count_cells(group, n_groups, code, n_values)
    return distance.total(cells, cells.weight)[cells.of_row]


def total_over(distance: Distance, weight: Floats) -> Floats:
    """Return, for each code, the sum over all codes of their `weight` times the distance to them."""
    codes = np.arange(len(weight))
    return distance.total(Cells(np.zeros_like(codes), codes, weight, codes), weight)


def _sum_squared_gaps(cells: Cells, value: Floats, weight: Floats) -> Floats:
    """Return each cell's weighted sum of squared gaps to its group's cells, by way of the group's mean."""
    group_weight = _sum_over_group(cells, weight)
    group_mean = safe_divide(_sum_over_group(cells, weight * value), group_weight, 0.0)
    squared_deviation = (value - group_mean) ** 2
    return group_weight * squared_deviation + _sum_over_group(cells, weight * squared_deviation)


def _sum_over_group(cells: Cells, values: Floats) -> Floats:
    """Return, for each cell, the sum of `values` over its group."""
    return group_sums(cells.group, values)[cells.group]


def _first_cell_of_group(cells: Cells) -> Ints:
    """Return, for each cell, the place of its group's first cell."""
    n_cells = np.bincount(cells.group)
    return (n_cells.cumsum() - n_cells)[cells.group]
