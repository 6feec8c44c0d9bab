"""Pairing the texts of two sets one to one. Each function takes a stack of score tables and marks the chosen cells."""

import numpy as np

from peerrank.stats.arrays import Bools, Floats


def hungarian(tables: Floats) -> Bools:
    """The pairing with the largest total score."""
    if min(tables.shape[1:]) == 1:
        return greedy(tables)
    from scipy.optimize import linear_sum_assignment

    chosen = np.zeros(tables.shape, dtype=bool)
    for table, marks in zip(tables, chosen, strict=True):
        marks[linear_sum_assignment(table, maximize=True)] = True
    return chosen


def greedy(tables: Floats) -> Bools:
    """The best pair that is left, again and again."""
    count, rows, columns = tables.shape
    left, chosen, every = tables.copy(), np.zeros(tables.shape, dtype=bool), np.arange(count)
    for _ in range(min(rows, columns)):
        row, column = np.divmod(left.reshape(count, -1).argmax(axis=1), columns)
        chosen[every, row, column] = True
        left[every, row, :] = left[every, :, column] = -1
    return chosen


MATCHINGS = {"hungarian": hungarian, "greedy": greedy}
