"""Ways to order items from a weighted count of who beat whom. Higher keys are better, and equal keys are ties."""

from typing import NamedTuple

import numpy as np

from peerrank.grading.classic.lists import Lists, Pairs
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.compiled import kernel


class Margins(NamedTuple):
    """Item i's rivals are `rival[start[i]:start[i + 1]]`, ascending; `margin` is its weight of wins less losses."""

    start: Ints
    rival: Ints
    margin: Floats


class Tournament:
    """The untied pairs, arranged once so that the margins under any weights take a single pass."""

    def __init__(self, pairs: Pairs, items: int) -> None:
        first, second = pairs.first.astype(np.int64), pairs.second.astype(np.int64)
        cells, self._meeting = np.unique(
            np.minimum(first, second) * items + np.maximum(first, second), return_inverse=True
        )
        self._sign = np.where(first < second, 1, -1).astype(np.int8)
        del first, second
        both_ways = np.concatenate((cells, cells % items * items + cells // items))
        self._order = np.argsort(both_ways)
        both_ways = both_ways[self._order]
        self._start = np.searchsorted(both_ways, np.arange(items + 1) * items)
        self._rival = both_ways % items

    def margins(self, weight: Floats) -> Margins:
        """`weight` is by pair."""
        net = np.bincount(self._meeting, self._sign * weight).astype(np.float64)
        return Margins(self._start, self._rival, np.concatenate((net, -net))[self._order])


def greedy_keys(margins: Margins) -> Floats:
    """Take out the items with the largest margin over all that remain, again and again (Cohen et al., 1999)."""
    items = len(margins.start) - 1
    keys = np.empty(items)
    _take_greedily(*margins, np.full(2 << items.bit_length(), -np.inf), np.empty(items, dtype=np.int64), keys)
    return keys


def borda_keys(lists: Lists, weight: Floats, items: int) -> Floats:
    """Minus the weighted mean rank, where tied items share their best place. `weight` is by list."""
    place = np.arange(len(lists.item))
    opens_group = np.append(True, np.diff(lists.tier) != 0)
    opens_group[lists.start[:-1]] = True
    rank = np.maximum.accumulate(np.where(opens_group, place, 0)) - np.repeat(lists.start[:-1], lists.lengths)
    each = np.repeat(weight, lists.lengths)
    return -np.bincount(lists.item, each * rank, items) / np.bincount(lists.item, each, items)


def kemenised_keys(keys: Floats, margins: Margins, item_task: Ints) -> Floats:
    """Swap neighbours for as long as the lower one has the better margin. No ties remain."""
    order = np.lexsort((-keys, item_task))
    _swap_neighbours(*margins, order)
    return keys_of(order)


def keys_of(order: Ints) -> Floats:
    """Keys that put the items in this best-first order."""
    keys = np.empty(len(order))
    keys[order] = -np.arange(len(order))
    return keys


@kernel
def _set_leaf(tree: Floats, node: int, value: float) -> None:
    tree[node] = value
    while node > 1:
        node >>= 1
        best = tree[2 * node] if tree[2 * node] > tree[2 * node + 1] else tree[2 * node + 1]
        if tree[node] == best:
            break
        tree[node] = best


@kernel
def _take_greedily(start: Ints, rival: Ints, margin: Floats, tree: Floats, leaving: Ints, keys: Floats) -> None:
    """`tree` is a knockout of the remaining items' total margins: each node holds the larger of its two children."""
    leaves = len(tree) // 2
    for item in range(len(keys)):
        total = 0.0
        for at in range(start[item], start[item + 1]):
            total += margin[at]
        _set_leaf(tree, leaves + item, total)
    turn = 0.0
    while tree[1] > -np.inf:
        best, level = tree[1], 0
        while tree[1] == best:
            node = 1
            while node < leaves:
                node = 2 * node + (tree[2 * node] != best)
            _set_leaf(tree, node, -np.inf)
            leaving[level], keys[node - leaves] = node - leaves, -turn
            level += 1
        for item in leaving[:level]:
            for at in range(start[item], start[item + 1]):
                if tree[leaves + rival[at]] > -np.inf:
                    _set_leaf(tree, leaves + rival[at], tree[leaves + rival[at]] + margin[at])
        turn += 1.0


@kernel
def _swap_neighbours(start: Ints, rival: Ints, margin: Floats, order: Ints) -> None:
    moved = True
    while moved:
        moved = False
        for place in range(len(order) - 1):
            upper, lower = order[place], order[place + 1]
            at, beyond = start[upper], start[upper + 1]
            while at < beyond:
                middle = (at + beyond) // 2
                at, beyond = (middle + 1, beyond) if rival[middle] < lower else (at, middle)
            if at < start[upper + 1] and rival[at] == lower and margin[at] < 0:
                order[place], order[place + 1], moved = lower, upper, True
