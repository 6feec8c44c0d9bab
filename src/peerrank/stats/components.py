"""The connected components of nodes that lists link together."""

import numpy as np

from peerrank.stats.arrays import Bools, Ints
from peerrank.stats.compiled import kernel


def find_components(n_nodes: int, start: Ints, member: Ints, is_link: Bools | None = None) -> Ints:
    """Return, for each node, the lowest node of its connected component.

    List j is `member[start[j]:start[j + 1]]`. It links all its members, unless `is_link[j]` is False.
    """
    if is_link is None:
        is_link = np.ones(len(start) - 1, dtype=np.bool_)
    root = np.arange(n_nodes)
    _union_lists(start, member, is_link, root)
    return root


# SciPy would first need a sparse matrix of every comparison, which takes longer than a whole Bradley-Terry fit.
@kernel
def _union_lists(start: Ints, member: Ints, is_link: Bools, root: Ints) -> None:
    """Join the members of each list that is a link, by union-find with path halving. `root` is changed in place."""
    n_components = len(root)
    for list_code in range(len(is_link)):
        if n_components == 1:
            break
        if not is_link[list_code]:
            continue
        list_root = -1
        for place in range(start[list_code], start[list_code + 1]):
            node = member[place]
            while root[node] != node:
                root[node] = root[root[node]]
                node = root[node]
            if list_root < 0:
                list_root = node
            elif node != list_root:
                lower_root = min(node, list_root)
                root[max(node, list_root)] = lower_root
                list_root = lower_root
                n_components -= 1
    # A node's parent is never higher than the node, so one pass upwards points every node at its root.
    for node in range(len(root)):
        root[node] = root[root[node]]
