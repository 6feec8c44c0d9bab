"""The decision study: the reliability of an item's mean score over other numbers of raters and of each facet's levels.

G counts as error only the effects that change the order of the items. Phi counts all effects but the items' own.
"""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Literal

import numpy as np

from peerrank.agreement.generalizability.design import ITEM, RATER, Effect
from peerrank.stats.arrays import Floats, Ints

Coefficient = Literal["g", "phi"]
Size = tuple[int, ...]
"""The number of raters that an item gets, and then the number of levels of each facet."""

TARGET = 0.8
"""The usual bar for decisions about single items."""
MAX_LEVELS = 100
"""No design is sought with more raters than this, or with more levels of a facet."""
_TABULATED = (*range(1, 11), 12, 15, 20)
"""The numbers of raters and of levels that every decision study has."""
_ROUNDING = 1e-9
"""An error that exceeds what TARGET allows by no more than this share still meets it."""


def reliability(variances: Mapping[Effect, float], sizes: Ints, coefficient: Coefficient) -> Floats:
    """Return G or Phi for each row of `sizes`, which has the shape (n_designs, 1 + n_facets)."""
    total = variances[ITEM,] + _error_variance(variances, sizes, coefficient)
    return np.divide(variances[ITEM,], total, out=np.full(len(sizes), np.nan), where=total > 0)


def smallest_designs(variances: Mapping[Effect, float], n_facets: int, coefficient: Coefficient) -> list[Size]:
    """List the designs that reach TARGET and have no rater or level to spare, those with the fewest scores first."""
    if variances[ITEM,] <= 0:
        return []
    shape = (MAX_LEVELS,) * n_facets
    facet_sizes = np.indices(shape).reshape(n_facets, MAX_LEVELS**n_facets).T + 1
    with_one_rater = np.column_stack([np.ones(len(facet_sizes), dtype=np.int64), facet_sizes])

    # The error is a part that more raters do not reduce, plus a part that is divided by their number.
    without_raters = {effect: variance for effect, variance in variances.items() if RATER not in effect}
    fixed_error = _error_variance(without_raters, with_one_rater, coefficient)
    rater_error = _error_variance(variances, with_one_rater, coefficient) - fixed_error
    room = variances[ITEM,] * (1 / TARGET - 1) * (1 + _ROUNDING) - fixed_error
    needed = np.divide(rater_error, room, out=np.full(len(room), np.inf), where=room > 0)
    raters = np.maximum(np.ceil(needed), 1)
    raters[raters > MAX_LEVELS] = np.inf

    # A design has a level to spare if one level fewer takes no more raters.
    is_smallest = np.isfinite(raters)
    for axis in range(n_facets):
        with_one_fewer = np.roll(raters.reshape(shape), 1, axis).ravel()
        is_smallest &= (facet_sizes[:, axis] == 1) | (with_one_fewer > raters)
    sizes = np.column_stack([raters[is_smallest].astype(np.int64), facet_sizes[is_smallest]])
    order = np.lexsort((-reliability(variances, sizes, coefficient), sizes.prod(axis=1)))
    return [tuple(size) for size in sizes[order].tolist()]


def sizes_to_tabulate(observed: Size, further: Sequence[Size]) -> Ints:
    """Return a grid of designs that takes in the observed one, together with the `further` ones, in order."""
    grid = product(*({*_TABULATED, count} for count in observed))
    return np.array(sorted({*grid, *further}))


def cells_in_mean(effect: Effect, sizes: Ints) -> Ints:
    """Return, for each row of `sizes`, how many cells of an effect an item's mean is taken over."""
    # A size has no entry for the items, so its entries start at the raters.
    columns = [factor - RATER for factor in effect if factor != ITEM]
    n_cells: Ints = sizes[:, columns].prod(axis=1)
    return n_cells


def _error_variance(variances: Mapping[Effect, float], sizes: Ints, coefficient: Coefficient) -> Floats:
    """Add up the effects that count as error, each divided by the number of its cells that an item's mean is over."""
    error = np.zeros(len(sizes))
    for effect, variance in variances.items():
        if effect != (ITEM,) and (ITEM in effect or coefficient == "phi"):
            error += variance / cells_in_mean(effect, sizes)
    return error
