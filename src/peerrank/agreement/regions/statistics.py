"""The coefficients of regions, from the matches between every two raters of an item.

A pair of raters has the weight 1 / (m - 1) on an item with m raters, so that every region counts once in all.
"""

from functools import cached_property

import numpy as np
import pandas as pd

from peerrank.agreement.coefficients.means import estimate_means
from peerrank.agreement.regions.matches import Matches, RegionSets, f1_of_pairs, match_regions, pairs_within_items
from peerrank.coefficients.estimates import Estimates, estimate_agreement
from peerrank.data.ratings import Ratings, count_cells, group_sums, safe_divide
from peerrank.stats.arrays import Floats, Ints


class RegionPanel:
    """All the raters' regions, and their matches. `sets` has an answer for each row of `ratings`."""

    def __init__(self, ratings: Ratings, sets: RegionSets, threshold: float) -> None:
        self.ratings = ratings
        self.sets = sets
        self.threshold = threshold
        # These are pairs of judgements, whereas the `first` and `second` of `Matches` are regions.
        self.first, self.second = pairs_within_items(ratings.item)
        self.region_item = ratings.item[sets.answer]
        self.region_rater = ratings.rater[sets.answer]
        self.region_others = ratings.others[sets.answer]
        """Shape (n_regions,): how many other raters could have marked each region."""

    @cached_property
    def matches(self) -> Matches:
        """The matches by overlap alone, whatever the labels."""
        return match_regions(self.sets, self.first, self.second, self.threshold)

    @cached_property
    def labelled_matches(self) -> Matches:
        """The matches between regions of the same label."""
        if len(self.sets.label_names) < 2:
            return self.matches
        return match_regions(self.sets, self.first, self.second, self.threshold, same_label=True)

    def share_matched(self, matches: Matches) -> Floats:
        """Return, for each region, the share of its item's other raters who have a match for it."""
        n_matched = group_sums(np.append(matches.first, matches.second), None, len(self.region_item))
        return safe_divide(n_matched, self.region_others, 0.0)

    def f1(self, matches: Matches, interval: float | None, *, by_label: bool = False) -> Estimates:
        """Return twice the matches over the regions of all pairs of raters, which is the mean of `share_matched`."""
        group = self.sets.label if by_label else np.zeros_like(self.sets.label)
        n_groups = len(self.sets.label_names) if by_label else 1
        is_comparable = (self.region_others > 0).astype(np.float64)
        return self._mean(self.share_matched(matches), is_comparable, self.region_item, group, n_groups, interval)

    def rater_f1(self, interval: float | None) -> Estimates:
        """Return each rater's F1 against the others. A miss costs as much as a region that nobody else marked."""
        ratings = self.ratings
        n_matched = group_sums(self.sets.answer, self.share_matched(self.matches), len(ratings))
        n_marked = np.where(ratings.others > 0, self.sets.sizes + self.mean_size_of_others, 0.0)
        f1 = safe_divide(2 * n_matched, n_marked, 0.0)
        return self._mean(f1, n_marked, ratings.item, ratings.rater, ratings.raters, interval)

    @cached_property
    def mean_size_of_others(self) -> Floats:
        """Shape (n_judgements,): how many regions the item's other raters marked, on average."""
        item = self.ratings.item
        return safe_divide(group_sums(item, self.sets.sizes)[item] - self.sets.sizes, self.ratings.others, 0.0)

    def item_f1(self) -> Floats:
        """Return each item's mean F1 of two raters, with the same label required. It is NaN for a lone rater."""
        f1 = f1_of_pairs(self.sets, self.first, self.second, self.labelled_matches)
        item = self.ratings.item[self.first]
        return safe_divide(group_sums(item, f1, self.ratings.items), group_sums(item, None, self.ratings.items))

    @cached_property
    def labels_agree(self) -> Floats:
        """Shape (n_matches,): 1 where the two regions have the same label, and otherwise 0."""
        return (self.sets.label[self.matches.first] == self.sets.label[self.matches.second]).astype(np.float64)

    def mean_of_matches(self, values: Floats, interval: float | None) -> Estimates:
        """Return the mean of a value from 0 to 1 that each match has, such as its overlap."""
        item = self.region_item[self.matches.first]
        return self._mean(values, self._match_weight, item, np.zeros_like(item), 1, interval)

    def mean_by_rater(self, values: Floats) -> Floats:
        """Return the mean of a value over each rater's matches, or NaN for a rater who has none."""
        rater = self.region_rater[np.append(self.matches.first, self.matches.second)]
        weight = np.tile(self._match_weight, 2)
        n_raters = self.ratings.raters
        return safe_divide(
            group_sums(rater, weight * np.tile(values, 2), n_raters), group_sums(rater, weight, n_raters)
        )

    def label_kappa(self, interval: float | None) -> Estimates:
        """Return Fleiss' kappa on the labels of the matches, with chance from the labels' shares among them."""
        weight = self._match_weight
        first_label = self.sets.label[self.matches.first]
        second_label = self.sets.label[self.matches.second]
        share = group_sums(np.append(first_label, second_label), np.tile(weight, 2)) / (2 * weight.sum())
        chance = 1 - share @ share
        # This is each match's linearised share of the disagreement by chance, as `estimate_agreement` takes it.
        expected = (1 - share[first_label]) + (1 - share[second_label]) - chance
        _, item = np.unique(self.region_item[self.matches.first], return_inverse=True)
        return estimate_agreement(
            group_sums(item, weight * (1 - self.labels_agree)),
            group_sums(item, weight * expected),
            interval,
            typical_miss=weight.mean(),
            rarest_expected=weight.mean() * (2 * (1 - share[share > 0].min()) - chance),
        )

    def confusions(self) -> pd.DataFrame:
        """Return how often a region with one label was matched to a region with another, in both orders."""
        names = np.array(self.sets.label_names, dtype=object)
        label = self.sets.label[np.append(self.matches.first, self.matches.second)]
        other = self.sets.label[np.append(self.matches.second, self.matches.first)]
        cells = count_cells(label, len(names), other, len(names), np.tile(self._match_weight, 2))
        share = cells.weight / group_sums(cells.group, cells.weight)[cells.group]
        return pd.DataFrame(
            {"label": names[cells.group], "other": names[cells.code], "count": cells.weight, "share": share}
        )

    @cached_property
    def _match_weight(self) -> Floats:
        return 1 / self.region_others[self.matches.first]

    def _mean(
        self, values: Floats, weight: Floats, item: Ints, group: Ints, n_groups: int, interval: float | None
    ) -> Estimates:
        """Return each group's weighted mean of values from 0 to 1, leaving out those that have no weight."""
        kept = weight > 0
        return estimate_means(
            values[kept],
            weight[kept],
            interval,
            item=item[kept],
            n_items=self.ratings.items,
            group=group[kept],
            n_groups=n_groups,
        )
