"""The pairs of a first round of comparative judgement: a random regular graph that is sure to be connected."""

import numpy as np

from peerrank.stats.arrays import Ints

_SWAPS_A_PAIR = 4


def first_round(items: int, comparisons: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Left and right items. Each item is in `comparisons` pairs (one has one more if their product is odd).

    No pair comes twice until all have come once, and an item is on the left about as often as on the right.
    """
    whole, rest = divmod(comparisons, items - 1)
    degrees = [items - 1] * whole + [rest] * (rest > 0)
    edges = np.concatenate([rng.permutation(items)[_regular(items, degree, rng)] for degree in degrees])
    left, right = rng.permutation(edges).T
    return left, right


def _regular(items: int, degree: int, rng: np.random.Generator) -> Ints:
    """A circulant graph, shuffled by double-edge swaps. They keep each item's sides, and spare the connecting ring."""
    edges = [(item, (item + step) % items) for step in range(1, degree // 2 + 1) for item in range(items)]
    if degree % 2:
        edges += [(item, item + items // 2) for item in range(-(-items // 2))]
    met = set(map(frozenset, edges))
    ring = items if degree > 1 else 0
    if len(edges) > ring:
        for one, other in rng.integers(ring, len(edges), (_SWAPS_A_PAIR * len(edges), 2)).tolist():
            (a, b), (c, d) = edges[one], edges[other]
            fresh = {frozenset((a, d)), frozenset((c, b))}
            if len({a, b, c, d}) == 4 and met.isdisjoint(fresh):
                met ^= {*fresh, frozenset((a, b)), frozenset((c, d))}
                edges[one], edges[other] = (a, d), (c, b)
    return np.array(edges, dtype=np.int64)
