"""Heuristics that order items from a weighted count of who beat whom.

An order is held as keys, of shape (n_items,). Higher keys are better, and equal keys are ties.
"""

from typing import NamedTuple

import numpy as np

from peerrank.data.ratings import safe_divide
from peerrank.estimators.classic.lists import Lists, Pairs
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.compiled import kernel
from peerrank.stats.numeric import sum_by


class Margins(NamedTuple):
    """A sparse matrix by rows: item i's rivals are `rival[start[i]:start[i + 1]]`, in ascending order."""

    start: Ints
    rival: Ints
    margin: Floats
    """The weight of the item's wins over that rival, less the weight of its losses."""


class Tournament:
    """The untied pairs, arranged once so that the margins under any weights take a single pass."""

    def __init__(self, pairs: Pairs, n_items: int) -> None:
        # A matchup is two items that met, whichever won. Its key is the lower code x n_items + the higher code.
        winner = pairs.first.astype(np.int64)
        loser = pairs.second.astype(np.int64)
        matchups, self._pair_matchup = np.unique(
            np.minimum(winner, loser) * n_items + np.maximum(winner, loser), return_inverse=True
        )
        self._pair_sign = np.where(winner < loser, 1, -1).astype(np.int8)
        del winner, loser  # There may be tens of millions of pairs.

        # Each matchup gives the matrix two entries, one in each item's row.
        entries = np.concatenate((matchups, matchups % n_items * n_items + matchups // n_items))
        self._entry_order = np.argsort(entries)
        entries = entries[self._entry_order]
        self._start = np.searchsorted(entries, np.arange(n_items + 1) * n_items)
        self._rival = entries % n_items

    def margins(self, pair_weight: Floats) -> Margins:
        """Return the margins under these weights, which have shape (n_pairs,)."""
        net_weight = np.bincount(self._pair_matchup, self._pair_sign * pair_weight).astype(np.float64)
        return Margins(self._start, self._rival, np.concatenate((net_weight, -net_weight))[self._entry_order])


def greedy_keys(margins: Margins) -> Floats:
    """Take out the items with the largest margin over all that remain, again and again (Cohen et al., 1999)."""
    n_items = len(margins.start) - 1
    keys = np.empty(n_items)
    tree = np.full(2 << n_items.bit_length(), -np.inf)
    _take_greedily(margins.start, margins.rival, margins.margin, tree, np.empty(n_items, dtype=np.int64), keys)
    return keys


def borda_keys(lists: Lists, list_weight: Floats, n_items: int) -> Floats:
    """Return minus each item's weighted mean rank, where tied items share their best place."""
    rank = lists.tier_start - np.repeat(lists.start[:-1], lists.lengths)
    weight = np.repeat(list_weight, lists.lengths)
    item_weight = np.bincount(lists.item, weight, n_items)
    # An item whose lists all have a weight of 0 stands at the mean of all ranks.
    return -safe_divide(sum_by(lists.item, weight * rank, n_items), item_weight, np.average(rank, weights=weight))


def kemenise(keys: Floats, margins: Margins, item_task: Ints) -> Floats:
    """Swap neighbours for as long as the lower one has the better margin (local Kemenisation). No ties remain."""
    order = np.lexsort((-keys, item_task))
    _swap_neighbours(margins.start, margins.rival, margins.margin, order)
    return keys_from_order(order)


def keys_from_order(order: Ints) -> Floats:
    """Return keys that put the items in this best-first order."""
    keys = np.empty(len(order))
    keys[order] = -np.arange(len(order))
    return keys


@kernel
def _set_leaf(tree: Floats, node: int, value: float) -> None:
    """Set a leaf of the `tree`, and update the maxima above it."""
    tree[node] = value
    while node > 1:
        node >>= 1
        larger = tree[2 * node] if tree[2 * node] > tree[2 * node + 1] else tree[2 * node + 1]
        if tree[node] == larger:
            break
        tree[node] = larger


@kernel
def _take_greedily(start: Ints, rival: Ints, margin: Floats, tree: Floats, taken: Ints, keys: Floats) -> None:
    """Fill `keys` by the greedy rule. `taken` is room for the items that leave in one turn.

    `tree` is a binary tree whose root is node 1, and in which node n holds the larger of nodes 2n and 2n + 1. Each item
    has a leaf with its total margin over the remaining items, or minus infinity once it has been taken.
    """
    first_leaf = len(tree) // 2
    for item in range(len(keys)):
        total = 0.0
        for entry in range(start[item], start[item + 1]):
            total += margin[entry]
        _set_leaf(tree, first_leaf + item, total)

    turn = 0.0
    while tree[1] > -np.inf:
        # All the items that share the best total leave together.
        best = tree[1]
        n_taken = 0
        while tree[1] == best:
            node = 1
            while node < first_leaf:
                node = 2 * node if tree[2 * node] == best else 2 * node + 1
            _set_leaf(tree, node, -np.inf)
            taken[n_taken] = node - first_leaf
            keys[node - first_leaf] = -turn
            n_taken += 1
        # Their remaining rivals no longer count their margins against them.
        for item in taken[:n_taken]:
            for entry in range(start[item], start[item + 1]):
                leaf = first_leaf + rival[entry]
                if tree[leaf] > -np.inf:
                    _set_leaf(tree, leaf, tree[leaf] + margin[entry])
        turn += 1.0


@kernel
def _swap_neighbours(start: Ints, rival: Ints, margin: Floats, order: Ints) -> None:
    """Swap neighbours of `order` in place, until no item stands directly above one that beats it."""
    swapped = True
    while swapped:
        swapped = False
        for place in range(len(order) - 1):
            upper = order[place]
            lower = order[place + 1]
            # A binary search finds the lower item among the upper item's rivals.
            entry = start[upper]
            search_end = start[upper + 1]
            while entry < search_end:
                middle = (entry + search_end) // 2
                if rival[middle] < lower:
                    entry = middle + 1
                else:
                    search_end = middle
            if entry < start[upper + 1] and rival[entry] == lower and margin[entry] < 0:
                order[place] = lower
                order[place + 1] = upper
                swapped = True
