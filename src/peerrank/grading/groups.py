"""Which items are linked to which, by comparisons or by shared raters."""

import numpy as np

from peerrank.data.questions import Rankings, Scores
from peerrank.stats.arrays import Bools, Ints
from peerrank.stats.compiled import kernel
from peerrank.stats.numeric import ranks_within


def comparison_groups(rankings: Rankings, *, ties_count: bool) -> Ints:
    """Each item's group in its task, from 1 for the largest. No chain of comparisons joins two groups."""
    counts = np.ones(len(rankings), dtype=np.bool_) if ties_count else rankings.tier[rankings.start[1:] - 1] > 0
    return _numbered(components(len(rankings.items), rankings.start, rankings.item, counts), rankings.item_task)


def panel_groups(scores: Scores) -> Ints:
    """Each item's group in its task, from 1 for the largest. No chain of shared raters leads from one to another."""
    start = np.append(0, np.cumsum(np.bincount(scores.rater)))
    by_rater = scores.item[np.argsort(scores.rater)]
    return _numbered(components(len(scores.items), start, by_rater), scores.item_task)


def components(nodes: int, start: Ints, member: Ints, counts: Bools | None = None) -> Ints:
    """The lowest node linked to each, where every list `member[start[j]:start[j + 1]]` that counts links its own."""
    root = np.arange(nodes)
    _join(start, member, np.ones(len(start) - 1, dtype=np.bool_) if counts is None else counts, root)
    return root


def _numbered(root: Ints, item_task: Ints) -> Ints:
    if not root.any():
        return np.ones(len(root), dtype=np.int64)
    cells, cell, size = np.unique(item_task * len(root) + root, return_inverse=True, return_counts=True)
    return ranks_within(size - np.arange(len(cells)) / len(cells), cells // len(root))[cell]


# SciPy would first need a sparse matrix of every comparison, which takes longer than a whole Bradley-Terry fit.
@kernel
def _join(start: Ints, member: Ints, counts: Bools, root: Ints) -> None:
    apart = len(root)
    for this in range(len(counts)):
        if apart == 1:
            break
        joined = -1
        for place in range(start[this], start[this + 1] if counts[this] else 0):
            node = member[place]
            while root[node] != node:
                root[node] = root[root[node]]
                node = root[node]
            if joined >= 0 and node != joined:
                node, higher = (node, joined) if node < joined else (joined, node)
                root[higher] = node
                apart -= 1
            joined = node
    for node in range(len(root)):
        root[node] = root[root[node]]
