"""Prepare pairs for the models that take them to be independent, and so need only the count of each outcome."""

from dataclasses import dataclass, replace

import numpy as np

from peerrank.data.ids import compact
from peerrank.estimators.classic.fit import ClassicSettings
from peerrank.estimators.classic.lists import Lists, Pairs, break_into_pairs, merge_lists
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.numeric import sum_by


@dataclass(frozen=True, kw_only=True)
class Comparisons:
    """Pairs in long form. In each, item `first` beat item `second`, or drew with it where `tied`."""

    first: np.ndarray
    second: np.ndarray
    tied: Bools
    rater: Ints
    count: Floats
    """These five have shape (n_pairs,). `count` is how often the outcome was given, or its weight."""
    discount: Floats | None = None
    """Shape (n_pairs,): the share of a pair's information that counts towards standard errors, or None for all."""
    item_task: Ints
    """Shape (n_items,): the task that each item belongs to."""
    n_raters: int

    @classmethod
    def from_pairs(cls, lists: Lists, pairs: Pairs) -> "Comparisons":
        """Return the `pairs` of these `lists`, each with the rater and the count of its list."""
        return cls(
            first=pairs.first,
            second=pairs.second,
            tied=pairs.tied,
            rater=lists.rater[pairs.source_list],
            count=lists.count[pairs.source_list],
            item_task=lists.item_task,
            n_raters=lists.n_raters,
        )


def comparisons_in(lists: Lists, settings: ClassicSettings) -> Comparisons:
    """Break the lists into pairs, and return those that the settings use."""
    has_long_lists = lists.lengths.max() > 2
    if has_long_lists:
        lists = merge_lists(lists, by_rater=settings.tells_raters_apart)  # Repeated lists then take no room.
    pairs = break_into_pairs(lists, adjacent=settings.adjacent_pairs)
    if not settings.model_ties:
        pairs = pairs.without_ties()
    comparisons = Comparisons.from_pairs(lists, pairs)
    if settings.adjacent_pairs or not has_long_lists:
        return comparisons
    # A list's pairs are not independent: among equal items, an item's wins vary (length + 1) / 3 times as much.
    return replace(comparisons, discount=(3 / (lists.lengths + 1))[pairs.source_list])


def tally(comparisons: Comparisons, *, by_rater: bool) -> Comparisons:
    """Return each outcome once, with its total count. Without `by_rater`, all pairs count as rater 0's.

    The outcomes come in an order that does not depend on that of the rows, with each rater's together.
    """
    if not by_rater:
        comparisons = replace(comparisons, rater=np.zeros(len(comparisons.rater), dtype=np.int64), n_raters=1)
    item_bits = len(comparisons.item_task).bit_length()
    n_keys = comparisons.n_raters << (2 * item_bits + 1)
    if n_keys > np.iinfo(np.int64).max:
        return comparisons  # With millions of both raters and items there is no room for a key, and few pairs repeat.

    # An outcome's key holds, from the highest bits down, its rater, its two items and whether it is a tie. The first
    # item is held as its XOR with the second, or the solver would add to one item many times in a row, which is slow.
    key = comparisons.rater << item_bits
    key |= comparisons.first ^ comparisons.second
    key <<= item_bits
    key |= comparisons.second
    key <<= 1
    key |= comparisons.tied
    outcomes, count = _sum_by_key(key, n_keys, comparisons.count)
    discount = None
    if comparisons.discount is not None:
        discount = _sum_by_key(key, n_keys, comparisons.count * comparisons.discount)[1] / count

    item_mask = (1 << item_bits) - 1
    second = (outcomes >> 1) & item_mask
    return replace(
        comparisons,
        rater=outcomes >> (2 * item_bits + 1),
        first=((outcomes >> (item_bits + 1)) & item_mask) ^ second,
        second=second,
        tied=(outcomes & 1).astype(np.bool_),
        count=count,
        discount=discount,
    )


def _sum_by_key(keys: Ints, n_keys: int, values: Floats) -> tuple[Ints, Floats]:
    """Return the distinct keys in order, and the sum of each one's values. Every key is below `n_keys`."""
    if n_keys > len(keys) and (values == values[:1]).all():
        # There are too many possible keys to count in a table, so the keys are sorted. With equal values it is enough
        # to count each key's rows, and that sort is quickest in the narrowest type of integer.
        distinct, n_rows = np.unique(keys.astype(np.min_scalar_type(-n_keys)), return_counts=True)
        return distinct.astype(np.int64), n_rows * values[:1]
    key_of_row, distinct = compact(keys, n_keys)
    return distinct, sum_by(key_of_row, values)
