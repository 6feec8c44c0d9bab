"""Cohen's (1960, 1968) kappa for every pair of raters who share items, and its mean over the pool.

A meeting is two judgements of one item.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from math import ceil, sqrt
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from peerrank.coefficients.estimates import Estimate, Estimates, estimate_agreement
from peerrank.coefficients.pool import RatingPool
from peerrank.data.ids import compact
from peerrank.data.ratings import Cells, Ratings, count_cells, group_sums, safe_divide
from peerrank.report.rounding import format_fixed
from peerrank.stats.arrays import Floats, Ints
from peerrank.wording import counted

if TYPE_CHECKING:
    from peerrank.coefficients.overlaps import OverlapBlock

_MIN_SHARED = 10
"""The items that a pair must share to count in the mean. The bar is lower if no pair shares about twice as many."""


@dataclass(frozen=True, eq=False)
class Pairs:
    """The pairs of raters who share at least two items. Arrays have shape (n_pairs,)."""

    first: Ints
    second: Ints
    n_shared: Ints
    disagreement: Floats
    """The mean distance between the two raters, under the first pool's distance."""
    distance_to_rest: Floats
    """Their mean distance from the other raters of the items that they share; NaN where there are none."""
    kappa: dict[str, Estimates]
    """Each pair's kappa, by the name of the pool whose distance weights it."""
    mean_kappa: dict[str, Estimate]
    complete: bool
    """Whether every such pair was compared."""


class MeanTerms(NamedTuple):
    """What each meeting adds to the mean of the pairs' kappas. All three are 0 for a pair that does not count."""

    weight: Floats
    observed: Floats
    """The meeting's disagreement, in units of its pair's chance disagreement."""
    chance_influence: Floats
    """How far the meeting moves kappa by way of the estimate of chance."""


class _CrossTables(NamedTuple):
    """The table of one rater's answers against the other's, for each pair of a block."""

    cells: Cells
    """A cell for each pair and combination of two answers. Its rows are the meetings."""
    margins: Cells
    """A cell for each pair and answer that either rater gave: the headings of its table. `margins.of_row` gives the
    heading of the first rater's answer in each of `cells`, followed by that of the second rater's answer in each."""


def compare_pairs(pools: Mapping[str, RatingPool], interval: float | None) -> Pairs:
    """Compare every pair of raters. The pools hold the same ratings, each under the distance that weights one kappa."""
    from peerrank.coefficients.overlaps import find_overlaps  # It loads Numba, which `cohen_kappa` can do without.

    first_pool = next(iter(pools.values()))
    ratings = first_pool.ratings
    overlaps = find_overlaps(ratings)
    min_shared = min_shared_for_mean(overlaps.most_shared)

    block_columns = []
    block_kappas: dict[str, list[Estimates]] = {name: [] for name in pools}
    item_terms = {name: np.zeros((len(MeanTerms._fields), ratings.items)) for name in pools}
    for block in overlaps.blocks:
        tables = _cross_tabulate(ratings, block)
        item = ratings.item[block.first_row]
        for name, pool in pools.items():
            kappa, terms = _estimate_kappas(pool, tables, block.n_shared, min_shared, interval)
            block_kappas[name].append(kappa)
            item_terms[name] += [group_sums(item, term[tables.cells.of_row], ratings.items) for term in terms]
        block_columns.append(_describe_pairs(first_pool, block))

    first, second, n_shared, disagreement, distance_to_rest = map(np.concatenate, zip(*block_columns, strict=True))
    kappas = {name: _concatenate(blocks) for name, blocks in block_kappas.items()}
    means = {}
    for name, pool in pools.items():
        means[name] = _average_over_pool(pool, kappas[name], n_shared, min_shared, item_terms[name], interval)
    return Pairs(first, second, n_shared, disagreement, distance_to_rest, kappas, means, overlaps.complete)


def cohen_kappa(pool: RatingPool, interval: float | None) -> Estimate:
    """Return the `mean_kappa` of `compare_pairs` for a pool of two raters, whose meetings need no search."""
    ratings = pool.ratings.pairable
    n_items = len(ratings) // 2
    n_shared = np.array([n_items])
    min_shared = min_shared_for_mean(n_items)
    tables = _cross_tabulate_one_pair(ratings)
    kappa, terms = _estimate_kappas(pool, tables, n_shared, min_shared, None)
    item_terms = np.array(terms).take(tables.cells.of_row, axis=1)
    return _average_over_pool(pool, kappa, n_shared, min_shared, item_terms, interval)


def min_shared_for_mean(most_shared: int) -> int:
    """Return how many items a pair must share to count in the mean. Kappa on a handful says little, and runs low."""
    return max(2, min(_MIN_SHARED, ceil(most_shared / 2)))


def mean_terms(
    kappa: Estimates, pair: Ints, n_shared: Ints, min_shared: int, observed: Floats, expected: Floats, chance: Floats
) -> MeanTerms:
    """Return each meeting's terms in the mean kappa.

    `kappa` and `n_shared` have an entry for each pair, and the other arrays one for each meeting. `observed` and
    `expected` are as for `estimate_agreement`, and `chance` is the chance disagreement of the meeting's pair.
    """
    used = (n_shared >= min_shared) & ~np.isnan(kappa.value)
    weight = used[pair].astype(np.float64)
    scale = safe_divide(weight, chance, 0.0)
    ratio = np.where(used, 1 - kappa.value, 0.0)[pair]
    return MeanTerms(weight, observed * scale, ratio * (expected - chance) * scale)


def average_kappas(
    kappa: Estimates,
    n_shared: Ints,
    min_shared: int,
    item_terms: Floats,
    interval: float | None,
    *,
    typical_miss: float,
    rarest_expected: float,
) -> Estimate:
    """Return the mean of the pairs' kappas, weighted by shared items: Light's (1971) kappa, if all rated everything.

    `item_terms`, of shape (3, n_items), holds the `MeanTerms` summed by item, since items are what was sampled.
    """
    used = (n_shared >= min_shared) & ~np.isnan(kappa.value)
    if not used.any():
        cause = "each pair of raters used one category" if len(n_shared) else "no two raters share two items"
        return Estimate(note=f"undefined: {cause}", _n_items=0)
    has_meetings = item_terms[0] > 0
    n_meetings, observed, chance_influence = item_terms.compress(has_meetings, axis=1)
    # In units of chance, each meeting is expected to disagree by 1. The second term sums to 0 and is there for the
    # variance: `estimate_agreement` multiplies it by observed / expected, which gives `chance_influence` back.
    total_meetings = n_meetings.sum()
    total_observed = observed.sum()
    expected = n_meetings + (chance_influence * total_meetings / total_observed if total_observed else 0.0)
    mean_meetings = total_meetings / len(n_meetings)
    mean = estimate_agreement(
        observed,
        expected,
        interval,
        typical_miss=mean_meetings * typical_miss,
        rarest_expected=mean_meetings * rarest_expected,
    ).single(interval)
    mean = replace(mean, _n_items=len(n_meetings))
    if len(n_shared) == 1:  # Fleiss, Cohen and Everitt's (1969) variance divides by the items, not by one less.
        return replace(mean, se=mean.se * sqrt(1 - 1 / len(n_meetings)))

    # Each kappa falls short by about kappa (1 - kappa) / items, and averaging many does not take that away.
    # The upper limit is therefore raised by one and a half times that much.
    shortfall = max(0.0, 1.5 * mean.value * (1 - mean.value)) * used.sum() / n_shared[used].sum()
    values = kappa.value[used]
    note = (
        f"mean of {counted(len(values), 'pair')} of raters, from {format_fixed(values.min())} to "
        f"{format_fixed(values.max())}"
    )
    if not used.all():
        note += f"; {int((~used).sum()):,} more share under {min_shared} items or used one category"
    return replace(mean, high=float(np.minimum(mean.high + shortfall, 1.0)), note=note)


def _average_over_pool(
    pool: RatingPool, kappa: Estimates, n_shared: Ints, min_shared: int, item_terms: Floats, interval: float | None
) -> Estimate:
    """Return `average_kappas`, with pseudo-items that are sized by the pool."""
    chance = pool.expected or 1.0
    return average_kappas(
        kappa,
        n_shared,
        min_shared,
        item_terms,
        interval,
        typical_miss=pool.typical_miss / chance,
        rarest_expected=pool.rarest_expected / chance,
    )


def _cross_tabulate(ratings: Ratings, block: "OverlapBlock") -> _CrossTables:
    n_pairs = len(block.n_shared)
    n_values = ratings.values
    both_codes = ratings.code[block.first_row] * n_values + ratings.code[block.second_row]
    combination, combinations = compact(both_codes, n_values * n_values)
    cells = count_cells(block.pair, n_pairs, combination, max(len(combinations), 1))
    answers = np.concatenate(np.divmod(combinations[cells.code], n_values))
    return _CrossTables(cells, count_cells(np.tile(cells.group, 2), n_pairs, answers, n_values))


def _cross_tabulate_one_pair(ratings: Ratings) -> _CrossTables:
    """Return the table of two raters of the same items, whose rows therefore alternate. Every code is a heading."""
    table = count_cells(ratings.code[0::2], ratings.values, ratings.code[1::2], ratings.values)
    n_cells = len(table.code)
    cells = Cells(np.zeros(n_cells, dtype=np.int64), np.arange(n_cells), table.weight, table.of_row)
    answers = np.concatenate([table.group, table.code])
    uses = group_sums(answers, None, ratings.values)
    return _CrossTables(cells, Cells(np.zeros(len(uses), dtype=np.int64), np.arange(len(uses)), uses, answers))


def _estimate_kappas(
    pool: RatingPool, tables: _CrossTables, n_shared: Ints, min_shared: int, interval: float | None
) -> tuple[Estimates, MeanTerms]:
    """Return each pair's kappa, and the terms that a meeting in each cell of the cross-tables adds to the mean."""
    cells, margins = tables
    pair = cells.group
    first_margin, second_margin = margins.of_row.reshape(2, -1)
    share = cells.weight / n_shared[pair]
    observed = pool.distance.between(margins.code[first_margin], margins.code[second_margin])

    # These are the mean distances from one rater's answer to all the answers of the other rater.
    first_to_second = pool.distance.total(margins, group_sums(second_margin, share, len(margins.code)))[first_margin]
    second_to_first = pool.distance.total(margins, group_sums(first_margin, share, len(margins.code)))[second_margin]
    chance = group_sums(pair, share * first_to_second, len(n_shared))[pair]
    expected = first_to_second + second_to_first - chance
    kappa = estimate_agreement(
        observed,
        expected,
        interval,
        group=pair,
        n_groups=len(n_shared),
        count=cells.weight,
        typical_miss=pool.typical_miss,
        rarest_expected=pool.rarest_expected,
    )
    return kappa, mean_terms(kappa, pair, n_shared, min_shared, observed, expected, chance)


def _describe_pairs(pool: RatingPool, block: "OverlapBlock") -> tuple[Ints, Ints, Ints, Floats, Floats]:
    """Return the first five fields of `Pairs` for one block."""
    ratings = pool.ratings
    n_pairs = len(block.n_shared)
    distance = pool.distance.between(ratings.code[block.first_row], ratings.code[block.second_row])
    disagreement = group_sums(block.pair, distance, n_pairs) / block.n_shared

    to_rest = pool.distance_to_others[block.first_row] + pool.distance_to_others[block.second_row] - 2 * distance
    meetings_with_rest = 2 * group_sums(block.pair, ratings.others[block.first_row] - 1, n_pairs)
    distance_to_rest = safe_divide(group_sums(block.pair, to_rest, n_pairs), meetings_with_rest)

    pair_start = np.cumsum(block.n_shared) - block.n_shared
    first = ratings.rater[block.first_row[pair_start]]
    second = ratings.rater[block.second_row[pair_start]]
    return first, second, block.n_shared, disagreement, distance_to_rest


def _concatenate(blocks: list[Estimates]) -> Estimates:
    columns = []
    for field in fields(Estimates):
        columns.append(np.concatenate([getattr(block, field.name) for block in blocks]))
    return Estimates(*columns)
