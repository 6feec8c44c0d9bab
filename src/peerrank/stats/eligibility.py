"""Who may judge what, held as what is barred and never as a matrix.

A rule such as "nobody reviews within their group" bars a number of pairs that grows with the square of the group. So
raters who fall under the same such rules form a cohort, and an item bars a whole cohort with one entry.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from peerrank.stats.arrays import Bools, Ints


class Bar(NamedTuple):
    """A rule that none of these raters may judge any of these items. Rules about one group should share its set."""

    raters: frozenset[int]
    items: frozenset[int]


@dataclass(frozen=True)
class Eligibility:
    """The pairs of a rater and an item that are allowed. Each array of keys is sorted, and has no repeats."""

    raters: int
    """The number of raters."""
    items: int
    """The number of items."""
    cohort: Ints
    """Shape (n_raters,): each rater's cohort, as a number below `raters`."""
    barred_cohorts: Ints
    """The key `item * raters + cohort` of each cohort that is barred from an item."""
    barred: Ints
    """The key `item * raters + rater` of each further pair that is barred."""

    @classmethod
    def barring(cls, raters: int, items: int, rater: Ints, item: Ints) -> "Eligibility":
        """Make an Eligibility in which anybody may judge anything, except that `rater[k]` may not judge `item[k]`."""
        no_keys = np.empty(0, dtype=np.int64)
        return cls(raters, items, np.zeros(raters, dtype=np.int64), no_keys, no_keys).without(rater, item)

    @classmethod
    def from_bars(cls, raters: int, items: int, bars: Iterable[Bar]) -> "Eligibility":
        """Make an Eligibility in which anybody may judge anything that none of the `bars` rules out."""
        single_pairs, blocks = _merge_bars(bars)
        blocks_of_rater: list[list[int]] = [[] for _ in range(raters)]
        for number, block in enumerate(blocks):
            for rater in block.raters:
                blocks_of_rater[rater].append(number)
        cohort_of_blocks: dict[tuple[int, ...], int] = {}
        cohort = [cohort_of_blocks.setdefault(tuple(numbers), len(cohort_of_blocks)) for numbers in blocks_of_rater]

        item_keys = [np.fromiter(block.items, dtype=np.int64) * raters for block in blocks]
        keys = [item_keys[number] + code for numbers, code in cohort_of_blocks.items() for number in numbers]
        no_keys = np.empty(0, dtype=np.int64)
        by_cohort = cls(raters, items, np.array(cohort), np.unique(np.concatenate([no_keys, *keys])), no_keys)
        return by_cohort.without(*np.array(single_pairs, dtype=np.int64).reshape(-1, 2).T)

    def without(self, rater: Ints, item: Ints) -> "Eligibility":
        """Return a copy in which `rater[k]` may not judge `item[k]` either."""
        is_new = self.allows(rater, item)
        return replace(self, barred=np.union1d(self.barred, item[is_new] * self.raters + rater[is_new]))

    def of_pairs(self, left: Ints, right: Ints) -> "Eligibility":
        """Return who may judge both `left[k]` and `right[k]`, as an Eligibility whose item k is that pair."""

        def barred_from_either(keys: Ints) -> tuple[Ints, Ints]:
            is_barred = np.ones(len(keys), dtype=bool)
            by_item = csr_array((is_barred, np.divmod(keys, self.raters)), shape=(self.items, self.raters))
            by_pair = (by_item[left] + by_item[right]).tocoo()
            return by_pair.col.astype(np.int64), by_pair.row.astype(np.int64)

        cohort, pair = barred_from_either(self.barred_cohorts)
        cohort_keys = np.sort(pair * self.raters + cohort)
        by_cohort = Eligibility(self.raters, len(left), self.cohort, cohort_keys, np.empty(0, dtype=np.int64))
        return by_cohort.without(*barred_from_either(self.barred))

    def of_items(self, items: Ints) -> "Eligibility":
        """Return an Eligibility whose item k is `items[k]`."""
        return self.of_pairs(items, items)

    def allows(self, rater: Ints | int, item: Ints | int) -> Bools:
        """Tell whether each rater may judge the matching item. The two arguments broadcast."""
        first_key = item * self.raters
        is_cohort_barred = _is_among(first_key + self.cohort[rater], self.barred_cohorts)
        return ~(is_cohort_barred | _is_among(first_key + rater, self.barred))

    def allowed_for(self, item: int) -> Bools:
        """Return a mask of the raters who may judge the item."""
        is_cohort_allowed = np.ones(self.raters, dtype=bool)
        is_cohort_allowed[self.cohorts_barred_from(item)] = False
        is_allowed = is_cohort_allowed[self.cohort]
        is_allowed[self.others_barred_from(item)] = False
        return is_allowed

    def cohorts_barred_from(self, item: int) -> Ints:
        """Return the cohorts that may not judge the item."""
        return self._entries_of(item, self.barred_cohorts)

    def others_barred_from(self, item: int) -> Ints:
        """Return the raters who may not judge the item, although their cohort may."""
        return self._entries_of(item, self.barred)

    def choices_among(self, is_counted: Bools) -> Ints:
        """Return how many of the raters in a mask may judge each item."""
        cohort_size = np.bincount(self.cohort[is_counted], minlength=self.raters)
        item, cohort = np.divmod(self.barred_cohorts, self.raters)
        n_barred = np.bincount(item, cohort_size[cohort], minlength=self.items).astype(np.int64)
        item, rater = np.divmod(self.barred, self.raters)
        n_barred += np.bincount(item[is_counted[rater]], minlength=self.items)
        return np.count_nonzero(is_counted) - n_barred

    @cached_property
    def choices_by_item(self) -> Ints:
        """How many raters may review each item."""
        return self.choices_among(np.ones(self.raters, dtype=bool))

    @cached_property
    def choices_by_rater(self) -> Ints:
        """How many items each rater may review."""
        barred_to_cohort = np.bincount(self.barred_cohorts % self.raters, minlength=self.raters)
        barred_to_rater = np.bincount(self.barred % self.raters, minlength=self.raters)
        return self.items - barred_to_cohort[self.cohort] - barred_to_rater

    def _entries_of(self, item: int, keys: Ints) -> Ints:
        first_key = item * self.raters
        return keys[keys.searchsorted(first_key) : keys.searchsorted(first_key + self.raters)] - first_key


def _merge_bars(bars: Iterable[Bar]) -> tuple[list[tuple[int, ...]], list[Bar]]:
    """Return the bars on a single (rater, item) pair, and the others joined wherever they are about the same set."""
    single_pairs = []
    items_by_raters: dict[frozenset[int], set[int]] = defaultdict(set)
    raters_by_items: dict[frozenset[int], set[int]] = defaultdict(set)
    for raters, items in bars:
        if len(raters) > 1:
            items_by_raters[raters] |= items
        elif len(items) > 1:
            raters_by_items[items] |= raters
        elif raters and items:
            single_pairs.append((*raters, *items))
    blocks = [Bar(raters, frozenset(items)) for raters, items in items_by_raters.items()]
    blocks += [Bar(frozenset(raters), items) for items, raters in raters_by_items.items()]
    return single_pairs, blocks


def _is_among(keys: Ints | int, sorted_keys: Ints) -> Bools:
    if not len(sorted_keys):
        return np.zeros(np.shape(keys), dtype=bool)
    return np.asarray(sorted_keys.take(sorted_keys.searchsorted(keys), mode="clip") == keys)
