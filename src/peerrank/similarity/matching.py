"""Matching the members of two sets one to one, by how similar they are. The members may be texts or regions.

Many pairs of sets are matched at once. Each pair has a table, with a cell for each member of one set against each
member of the other, and the tables are laid end to end, row by row.
"""

from typing import NamedTuple

import numpy as np

from peerrank.data.ratings import expand_ranges
from peerrank.stats.arrays import Bools, Floats, Ints


class Tables(NamedTuple):
    """The tables of some pairs of sets."""

    n_rows: Ints
    """Shape (n_pairs,), like `n_columns`: the size of the pair's first set."""
    n_columns: Ints
    cell_pair: Ints
    """Shape (n_cells,), like the fields below: the pair that the cell belongs to."""
    row_member: Ints
    column_member: Ints


def lay_out_tables(start: Ints, row_set: Ints, column_set: Ints) -> Tables:
    """Return the table of each pair of sets. Set s has the members from `start[s]` up to `start[s + 1]`."""
    n_rows = start[row_set + 1] - start[row_set]
    n_columns = start[column_set + 1] - start[column_set]
    cell_pair, cell = expand_ranges(np.zeros_like(row_set), n_rows * n_columns)
    row, column = np.divmod(cell, n_columns[cell_pair])
    return Tables(n_rows, n_columns, cell_pair, start[row_set][cell_pair] + row, start[column_set][cell_pair] + column)


def match_cells(tables: Tables, cell_score: Floats, matching: str = "hungarian") -> Bools:
    """Tell for each cell whether the matching chose it. All the tables of one shape are matched together."""
    matched = np.ones(len(cell_score), dtype=bool)
    n_cells = tables.n_rows * tables.n_columns
    first_cell = np.cumsum(n_cells) - n_cells
    base = int(tables.n_columns.max(initial=0)) + 1
    shape_key = tables.n_rows * base + tables.n_columns
    for key in np.unique(shape_key[n_cells > 1]):
        height, width = divmod(key, base)
        cells = first_cell[shape_key == key, None, None] + np.arange(height * width).reshape(height, width)
        matched[cells] = _MATCHINGS[matching](np.nan_to_num(cell_score[cells]))
    return matched


def _match_hungarian(tables: Floats) -> Bools:
    """Choose in each table, of shape (n_tables, n_rows, n_columns), the matching with the largest total score."""
    if min(tables.shape[1:]) == 1:
        return _match_greedily(tables)
    from scipy.optimize import linear_sum_assignment

    chosen = np.zeros(tables.shape, dtype=bool)
    for table, table_chosen in zip(tables, chosen, strict=True):
        table_chosen[linear_sum_assignment(table, maximize=True)] = True
    return chosen


def _match_greedily(tables: Floats) -> Bools:
    """Choose in each table the best cell whose row and column are free, until none is left."""
    n_tables, n_rows, n_columns = tables.shape
    free = tables.copy()
    chosen = np.zeros(tables.shape, dtype=bool)
    table = np.arange(n_tables)
    for _ in range(min(n_rows, n_columns)):
        row, column = np.divmod(free.reshape(n_tables, -1).argmax(axis=1), n_columns)
        chosen[table, row, column] = True
        free[table, row, :] = -1
        free[table, :, column] = -1
    return chosen


_MATCHINGS = {"hungarian": _match_hungarian, "greedy": _match_greedily}
