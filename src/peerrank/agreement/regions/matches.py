"""Pairing the regions of two answers one to one, with overlap as the similarity and soft agreement's matching."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from peerrank.coefficients.distances import total_by_pairs
from peerrank.data.ratings import Cells, expand_ranges, group_sums, safe_divide
from peerrank.data.regions import Region
from peerrank.errors import InputError
from peerrank.similarity.matching import lay_out_tables, match_cells
from peerrank.similarity.overlap import as_rectangles, intersection_over_union
from peerrank.stats.arrays import Floats, Ints

MAX_PAIRS = 20_000_000
"""The most pairs of answers in a question, and the most pairs of regions between two answers."""
_CELLS_PER_BATCH = 1_000_000
"""About this many pairs of regions are held in memory at once."""
_ROUNDING = 1e-9
"""An overlap that is short of the threshold by no more than this share of it still reaches it."""
_SAME_LABEL_BONUS = 1e-9
"""This much overlap is added for a shared label, which decides between matchings that are otherwise as good."""


@dataclass(frozen=True, eq=False)
class RegionSets:
    """Some answers' regions, laid end to end. Answer a has those from `start[a]` up to `start[a + 1]`."""

    start: Ints
    rectangles: Floats
    """Shape (n_regions, 5), as in `similarity.overlap`."""
    label: Ints
    """Shape (n_regions,): the place of each region's label in `label_names`."""
    label_names: list[str]

    @property
    def sizes(self) -> Ints:
        """Shape (n_answers,): how many regions each answer has."""
        return np.diff(self.start)

    @property
    def answer(self) -> Ints:
        """Shape (n_regions,): the answer that each region belongs to."""
        return np.repeat(np.arange(len(self.start) - 1), self.sizes)


class Matches(NamedTuple):
    """The regions that were matched. Each field has the shape (n_matches,)."""

    pair: Ints
    """The pair of answers."""
    first: Ints
    """The region of that pair's first answer."""
    second: Ints
    overlap: Floats


def region_sets(answers: Sequence[tuple[Region, ...]]) -> RegionSets:
    """Code the regions of these answers."""
    regions = [region for answer in answers for region in answer]
    label_names = sorted({region.label for region in regions})
    code_of = {name: code for code, name in enumerate(label_names)}
    label = np.array([code_of[region.label] for region in regions], dtype=np.int64)
    return RegionSets(np.cumsum([0, *map(len, answers)]), as_rectangles(regions), label, label_names)


def pairs_within_items(item: Ints) -> tuple[Ints, Ints]:
    """Return the two rows of each pair of judgements of one item. `item` is sorted."""
    row = np.arange(len(item))
    n_later = np.searchsorted(item, item, "right") - row - 1
    _check_size(int(n_later.sum()), "pairs of judgements")
    return expand_ranges(row + 1, n_later)


def match_regions(
    sets: RegionSets, first: Ints, second: Ints, threshold: float, *, same_label: bool = False
) -> Matches:
    """Match the regions of each pair of answers, so that as many as possible overlap by at least `threshold`.

    Of the matchings that have that many, the one with the largest total overlap is taken. With `same_label`, regions
    match only if their labels do.
    """
    batches = []
    for pairs in _batches(sets.sizes[first] * sets.sizes[second]):
        tables = lay_out_tables(sets.start, first[pairs], second[pairs])
        overlap = intersection_over_union(sets.rectangles, tables.row_member, tables.column_member)
        labels_agree = sets.label[tables.row_member] == sets.label[tables.column_member]
        may_match = overlap >= threshold * (1 - _ROUNDING)
        if same_label:
            may_match &= labels_agree
        # The largest total overlap alone could prefer one close match to two loose ones. So each match is also worth
        # more than the overlaps of a whole matching can add up to.
        worth_of_a_match = np.minimum(tables.n_rows, tables.n_columns)[tables.cell_pair]
        score = np.where(may_match, worth_of_a_match + overlap + _SAME_LABEL_BONUS * labels_agree, 0.0)
        cells = np.flatnonzero(match_cells(tables, score) & may_match)
        pair = pairs[tables.cell_pair[cells]]
        batches.append((pair, tables.row_member[cells], tables.column_member[cells], overlap[cells]))
    return Matches(*map(np.concatenate, zip(*batches, strict=True)))


def f1_of_pairs(sets: RegionSets, first: Ints, second: Ints, matches: Matches) -> Floats:
    """Return twice each pair's matches over its regions. Two answers that both mark nothing agree fully."""
    return safe_divide(2 * group_sums(matches.pair, None, len(first)), sets.sizes[first] + sets.sizes[second], 1.0)


@dataclass(frozen=True, eq=False)
class RegionDistance:
    """A `Distance` of one minus the F1 of two answers, whose codes are their places in `sets`."""

    sets: RegionSets
    threshold: float

    def between(self, first: Ints, second: Ints) -> Floats:
        return 1 - f1_of_pairs(self.sets, first, second, match_regions(self.sets, first, second, self.threshold))

    def total(self, cells: Cells, weight: Floats) -> Floats:
        return total_by_pairs(self, cells, weight)


def _batches(n_cells: Ints) -> Iterator[Ints]:
    """Split the pairs into runs whose tables fit in memory together. There is always at least one run."""
    _check_size(int(n_cells.max(initial=0)), "pairs of regions between two raters of one item")
    batch = np.cumsum(n_cells) // _CELLS_PER_BATCH
    yield from np.split(np.arange(len(n_cells)), np.flatnonzero(np.diff(batch)) + 1)


def _check_size(count: int, noun: str) -> None:
    if count > MAX_PAIRS:
        raise InputError(
            f"Matching the regions would compare {count:,} {noun}, and the limit is {MAX_PAIRS:,}. "
            "Check that --item names the right column, or split the items into smaller ones.",
            code="over_limit",
        )
