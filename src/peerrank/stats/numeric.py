"""Small numerical pieces that every estimator may use. None needs more than NumPy."""

from statistics import NormalDist

import numpy as np

from peerrank.stats.arrays import Bools, Floats, Ints


def z_of(level: float) -> float:
    """How many standard deviations a normal interval of this level reaches each way."""
    return NormalDist().inv_cdf((1 + level) / 2)


def sum_by(group: Ints, values: Floats | Bools, size: int = 0) -> Floats:
    return np.asarray(np.bincount(group, values, size), np.float64)


def mean_by(group: Ints, values: Floats, size: int = 0) -> Floats:
    """The mean of each group's values; NaN for a group with none."""
    with np.errstate(invalid="ignore"):
        return np.bincount(group, values, size) / np.bincount(group, minlength=size)


def median_by(group: Ints, values: Floats) -> Floats:
    """The median of each group's values that are not NaN. Every group has a member."""
    ordered, size = values[np.lexsort((values, group))], np.bincount(group)
    count, first = np.bincount(group, ~np.isnan(values)).astype(np.int64), np.cumsum(size) - size
    return (ordered[first + np.maximum(count - 1, 0) // 2] + ordered[first + count // 2]) / 2


def ranks_within(keys: Floats, group: Ints) -> Ints:
    """1 plus the number of higher keys in the same group, so that ties rank 1, 1, 3."""
    order = np.lexsort((-keys, group)) if group.any() else np.argsort(-keys)
    place, ordered, owner = np.arange(len(keys)), keys[order], group[order]
    opens_group = np.append(True, owner[1:] != owner[:-1])
    opens_tie = opens_group | np.append(True, ordered[1:] != ordered[:-1])
    ranks = np.empty(len(keys), dtype=np.int64)
    ranks[order] = np.maximum.accumulate(place * opens_tie) - np.maximum.accumulate(place * opens_group) + 1
    return ranks


def centred_by(group: Ints, values: Floats) -> Floats:
    """Each value less the mean of its group."""
    return values - mean_by(group, values)[group]


def min_by(group: Ints, values: Floats) -> Floats:
    """Return the lowest value of each group."""
    lowest = np.full(group.max() + 1, np.inf)
    np.minimum.at(lowest, group, values)
    return lowest


def max_by(group: Ints, values: Floats) -> Floats:
    """Return the highest value of each group."""
    return -min_by(group, -values)
