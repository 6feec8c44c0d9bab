"""Complete the pairs that are left of an earlier round, so that each item is again in the same number of them."""

from itertools import permutations

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from peerrank.stats.arrays import Ints

Pair = frozenset[int]


class _PairGraph:
    """The items, with an edge for each pair. No pair comes twice."""

    def __init__(self, n_items: int) -> None:
        self.neighbours: list[set[int]] = [set() for _ in range(n_items)]
        self.worth: dict[Pair, int] = {}
        """The worth of keeping each pair, which is 0 for a new one."""

    def degree(self, item: int) -> int:
        return len(self.neighbours[item])

    def can_link(self, first: int, second: int) -> bool:
        return first != second and second not in self.neighbours[first]

    def link(self, first: int, second: int, worth: int = 0) -> None:
        self.neighbours[first].add(second)
        self.neighbours[second].add(first)
        self.worth[frozenset((first, second))] = worth

    def unlink(self, first: int, second: int) -> None:
        self.neighbours[first].remove(second)
        self.neighbours[second].remove(first)
        del self.worth[frozenset((first, second))]

    def cheapest_first(self, rng: np.random.Generator) -> list[Pair]:
        """Return the pairs by rising worth. Lots decide among equals."""
        pairs = list(self.worth)
        return sorted((pairs[position] for position in rng.permutation(len(pairs))), key=self.worth.__getitem__)


def refit_pairs(
    earlier: Ints, worth: Ints, n_items: int, comparisons: int, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Return the pairs, with shape (n_pairs, 2), and for each its row in `earlier`, or -1 if it is new.

    `earlier` has the left and the right item of each earlier pair, and `worth` says what keeping it is worth. As in
    `draw_pairs`, the items are connected and each is in `comparisons` pairs, which must be fewer than `n_items`.
    """
    graph = _PairGraph(n_items)
    row_of_pair = _link_earlier(graph, earlier, worth, comparisons, rng)
    _complete_degrees(graph, comparisons, rng)
    _connect(graph, rng)

    # A pair that stays must keep its sides, since an answer may be "left".
    rows = [row_of_pair[pair] for pair in graph.worth if pair in row_of_pair]
    pairs = earlier[rows].tolist()
    times_left = np.bincount(earlier[rows, 0], minlength=n_items)
    times_right = np.bincount(earlier[rows, 1], minlength=n_items)
    times_more_left = times_left - times_right
    for pair in graph.worth:
        if pair not in row_of_pair:
            left, right = sorted(pair, key=lambda item: (times_more_left[item], rng.random()))
            times_more_left[left] += 1
            times_more_left[right] -= 1
            pairs.append([left, right])
    return np.array(pairs), np.array(rows + [-1] * (len(pairs) - len(rows)))


def _link_earlier(
    graph: _PairGraph, earlier: Ints, worth: Ints, degree: int, rng: np.random.Generator
) -> dict[Pair, int]:
    """Link the earlier pairs that fit within the degree, the worthiest first. Return the row of each."""
    may_exceed = len(graph.neighbours) * degree % 2 == 1  # An odd total leaves one item in one pair more.
    row_of_pair = {}
    for row in np.lexsort((rng.random(len(worth)), -worth)).tolist():
        left, right = earlier[row].tolist()
        excess = sum(max(graph.degree(item) + 1 - degree, 0) for item in (left, right))
        if graph.can_link(left, right) and (excess == 0 or (excess == 1 and may_exceed)):
            may_exceed = may_exceed and excess == 0
            graph.link(left, right, int(worth[row]))
            row_of_pair[frozenset((left, right))] = row
    return row_of_pair


def _complete_degrees(graph: _PairGraph, degree: int, rng: np.random.Generator) -> None:
    """Pair the items that lack pairs with each other, the neediest first, and then make room for those who remain."""
    items = rng.permutation(len(graph.neighbours)).tolist()
    lacking = [item for item in items if graph.degree(item) < degree]
    remaining: list[int] = []
    while lacking:
        item, *lacking = sorted(lacking, key=graph.degree)
        partners = [other for other in lacking if graph.can_link(item, other)]
        for partner in partners[: degree - graph.degree(item)]:
            graph.link(item, partner)
        remaining += [item] * (degree - graph.degree(item))
        lacking = [other for other in lacking if graph.degree(other) < degree]

    while len(remaining) > 1:
        _split_a_pair(graph, remaining.pop(), remaining.pop(), rng)
    if remaining:
        (item,) = remaining
        graph.link(item, next(other for other in items if graph.can_link(item, other)))


def _split_a_pair(graph: _PairGraph, first: int, second: int, rng: np.random.Generator) -> None:
    """Break up the cheapest pair whose one item can go to `first`, and the other to `second`. The two may be the same.

    There always is such a pair. An item that `first` has not met is full, so it has a partner that `second` has not.
    """
    for pair in graph.cheapest_first(rng):
        for for_first, for_second in permutations(sorted(pair)):
            if graph.can_link(first, for_first) and graph.can_link(second, for_second):
                graph.unlink(for_first, for_second)
                graph.link(first, for_first)
                graph.link(second, for_second)
                return


def _connect(graph: _PairGraph, rng: np.random.Generator) -> None:
    """Join the parts, by letting a pair that its part can spare exchange items with the cheapest pair of another."""
    n_items = len(graph.neighbours)
    while True:
        pairs = np.array([sorted(pair) for pair in graph.cheapest_first(rng)], dtype=np.int32)
        # The spanning forest takes the worthiest pairs first, and each edge's value tells its place from the end.
        places_from_end = np.arange(len(pairs), 0, -1)
        edges = csr_array((places_from_end, (pairs[:, 0], pairs[:, 1])), shape=(n_items, n_items))
        n_parts, part = connected_components(edges, directed=False)
        spare = pairs[~np.isin(places_from_end, minimum_spanning_tree(edges).data)]
        if n_parts == 1 or not len(spare):
            return
        first, second = spare[0].tolist()
        third, fourth = pairs[part[pairs[:, 0]] != part[first]][0].tolist()
        graph.unlink(first, second)
        graph.unlink(third, fourth)
        graph.link(first, third)
        graph.link(second, fourth)
