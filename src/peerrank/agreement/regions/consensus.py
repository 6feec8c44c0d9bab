"""Grouping matched regions into clusters, each of which is one thing that raters marked, and voting on the clusters."""

from dataclasses import dataclass

import numpy as np

from peerrank.agreement.regions.statistics import RegionPanel
from peerrank.data.ratings import count_cells, group_sums
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.numeric import median_by

_ROUNDING = 1e-9
"""Weighted votes that differ by no more than this are equal."""


@dataclass(frozen=True, eq=False)
class Clusters:
    """The things that were marked, sorted by item. A cluster has at most one region of each rater."""

    of_region: Ints
    """Shape (n_regions,): the cluster of each region."""
    item: Ints
    """Shape (n_clusters,), like `size`."""
    size: Ints
    """The number of raters who marked it."""


@dataclass(frozen=True, eq=False)
class Vote:
    """What the raters made of each cluster. Every field has a row for each."""

    share: Floats
    """The share of its item's vote that marked it."""
    rectangles: Floats
    """Its typical region, as a row of x, y, width, height and rotation."""
    leading_labels: list[list[str]]
    """The label with the most votes, or all those that tie for it."""
    label_share: Floats
    """That label's share of the vote among the raters who marked it."""

    @property
    def won(self) -> Bools:
        """Whether more than half of the vote marked it."""
        return self.share > 0.5 + _ROUNDING

    @property
    def tied(self) -> Bools:
        """Whether exactly half of the vote marked it."""
        return np.abs(self.share - 0.5) <= _ROUNDING


def find_clusters(panel: RegionPanel) -> Clusters:
    """Join matched regions, the closest first, unless that would give one rater two regions in a cluster."""
    matches = panel.matches
    answer = panel.sets.answer.tolist()
    # A cluster goes by its lowest region, and holds the region of each answer that is in it.
    lowest = list(range(len(answer)))
    members = [{answer[region]: region} for region in lowest]
    order = np.argsort(-matches.overlap, kind="stable")
    for first, second in zip(matches.first[order].tolist(), matches.second[order].tolist(), strict=True):
        kept, joined = sorted((lowest[first], lowest[second]))
        if members[kept].keys().isdisjoint(members[joined]):
            members[kept] |= members[joined]
            for region in members[joined].values():
                lowest[region] = kept
    leaders, of_region, size = np.unique(np.array(lowest, dtype=np.int64), return_inverse=True, return_counts=True)
    return Clusters(of_region, panel.region_item[leaders], size)


def vote_on_clusters(panel: RegionPanel, clusters: Clusters, weight: Floats) -> Vote:
    """Count the vote for each cluster and for its labels. `weight` is the vote of each judgement."""
    sets = panel.sets
    n_clusters = len(clusters.item)
    region_weight = weight[sets.answer]
    votes = group_sums(clusters.of_region, region_weight, n_clusters)
    share = votes / group_sums(panel.ratings.item, weight)[clusters.item]

    labels = count_cells(clusters.of_region, n_clusters, sets.label, max(len(sets.label_names), 1), region_weight)
    most_votes = np.zeros(n_clusters)
    np.maximum.at(most_votes, labels.group, labels.weight)
    is_leading = labels.weight >= most_votes[labels.group] - _ROUNDING
    leading_labels: list[list[str]] = [[] for _ in range(n_clusters)]
    for cluster, label in zip(labels.group[is_leading].tolist(), labels.code[is_leading].tolist(), strict=True):
        leading_labels[cluster].append(sets.label_names[label])
    label_share = np.divide(most_votes, votes, out=np.ones(n_clusters), where=votes > 0)
    return Vote(share, _typical_rectangles(panel, clusters), leading_labels, label_share)


def count_misses(panel: RegionPanel, clusters: Clusters) -> Ints:
    """Count, for each rater, the clusters that they did not mark although most of the item's other raters did."""
    ratings = panel.ratings
    # To a rater who is not in it, a cluster is a miss if it holds over half of the item's other raters.
    is_expected = 2 * clusters.size > ratings.item_reviews[clusters.item] - 1
    n_expected = group_sums(clusters.item, is_expected, ratings.items)[ratings.item]
    n_found = group_sums(panel.sets.answer, is_expected[clusters.of_region], len(ratings))
    return group_sums(ratings.rater, n_expected - n_found, ratings.raters).astype(np.int64)


def _typical_rectangles(panel: RegionPanel, clusters: Clusters) -> Floats:
    """Return a rectangle for each cluster, with each edge at the median of its regions' edges.

    Rotated boxes have no edges in common. A cluster with one takes its region that the other raters overlap most.
    """
    rectangles = panel.sets.rectangles
    cluster = clusters.of_region
    typical = np.zeros((len(clusters.item), 5))
    if not len(cluster):
        return typical
    for axis in range(2):
        typical[:, axis] = median_by(cluster, rectangles[:, axis])
        typical[:, 2 + axis] = median_by(cluster, rectangles[:, axis] + rectangles[:, 2 + axis]) - typical[:, axis]

    matches = panel.matches
    overlap = np.where(cluster[matches.first] == cluster[matches.second], matches.overlap, 0.0)
    total_overlap = group_sums(np.append(matches.first, matches.second), np.tile(overlap, 2), len(cluster))
    most_central = np.lexsort((-total_overlap, cluster))[np.cumsum(clusters.size) - clusters.size]
    has_rotation = group_sums(cluster, rectangles[:, 4] != 0) > 0
    typical[has_rotation] = rectangles[most_central[has_rotation]]
    return typical
