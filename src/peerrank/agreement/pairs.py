"""Cohen's kappa for every pair of raters who share items, and its summary for a pool."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace

import numpy as np

from peerrank.agreement.intervals import Estimate, Estimates, agreement_estimates
from peerrank.agreement.meetings import Meetings, meetings_of
from peerrank.agreement.pool import Pool
from peerrank.data.ids import compact
from peerrank.data.ratings import Cells, Ratings, cells_of, divided, sums
from peerrank.stats.arrays import Floats, Ints
from peerrank.wording import counted

_ENOUGH_SHARED = 10


@dataclass(frozen=True, eq=False)
class Pairs:
    """A row for each pair of raters who share at least two items."""

    first: Ints
    second: Ints
    shared: Ints
    disagreement: Floats
    """The mean distance between the two, under the first pool's distance."""
    to_rest: Floats
    """Their mean distance from the other raters of those items; NaN where there are none."""
    kappa: dict[str, Estimates]
    summary: dict[str, Estimate]
    complete: bool


def compare_pairs(pools: Mapping[str, Pool], interval: float | None) -> Pairs:
    """Each pool holds the same ratings under another distance, which weights the kappa of its name."""
    main = next(iter(pools.values()))
    ratings = main.ratings
    blocks, most_shared, complete = meetings_of(ratings)
    least = fewest_shared(most_shared)
    columns: list[tuple[np.ndarray, ...]] = []
    kappas: dict[str, list[Estimates]] = {name: [] for name in pools}
    by_item = {name: np.zeros((3, ratings.items)) for name in pools}
    for met in blocks:
        count = len(met.shared)
        table, sides = _cross_table(ratings, met)
        item = ratings.item[met.one]
        for name, pool in pools.items():
            kappa, parts = _kappas(pool, table, sides, met.shared, least, interval)
            kappas[name].append(kappa)
            by_item[name] += [sums(item, part[table.of_row], ratings.items) for part in parts]
        apart = main.distance.between(ratings.code[met.one], ratings.code[met.other])
        to_rest = sums(met.pair, main.apart[met.one] + main.apart[met.other] - 2 * apart, count)
        to_rest = divided(to_rest, 2 * sums(met.pair, ratings.others[met.one] - 1, count))
        opens = np.cumsum(met.shared) - met.shared
        who = ratings.rater[met.one[opens]], ratings.rater[met.other[opens]]
        columns.append((*who, met.shared, sums(met.pair, apart, count) / met.shared, to_rest))

    first, second, shared, disagreement, to_rest = map(np.concatenate, zip(*columns, strict=True))
    joined = {name: _joined(parts) for name, parts in kappas.items()}
    summary = {}
    for name, pool in pools.items():
        slip, rare = np.array([pool.slip, pool.rare]) / (pool.expected or 1.0)
        summary[name] = mean_kappa(joined[name], shared, least, by_item[name], interval, slip=slip, rare=rare)
    return Pairs(first, second, shared, disagreement, to_rest, joined, summary, complete)


def fewest_shared(most_shared: int) -> int:
    """How many items a pair must share to count in the summary: kappa on a handful says little, and runs low."""
    return max(2, min(_ENOUGH_SHARED, -(-most_shared // 2)))


def _cross_table(ratings: Ratings, met: Meetings) -> tuple[Cells, Cells]:
    """Each pair's table of (one's answer, the other's), and the cells of its two margins."""
    pairs, values = len(met.shared), ratings.values
    both, answers = compact(ratings.code[met.one] * values + ratings.code[met.other], values * values)
    table = cells_of(met.pair, pairs, both, max(len(answers), 1))
    sides = cells_of(np.tile(table.group, 2), pairs, np.concatenate(np.divmod(answers[table.code], values)), values)
    return table, sides


def _kappas(
    pool: Pool, table: Cells, sides: Cells, shared: Ints, least: int, interval: float | None
) -> tuple[Estimates, list[Floats]]:
    """Each pair's kappa, and each table cell's parts in the summary."""
    distance = pool.distance
    pair, pairs = table.group, len(shared)
    one, other = sides.of_row.reshape(2, -1)
    share = table.weight / shared[pair]
    observed = distance.between(sides.code[one], sides.code[other])
    from_other = distance.spread(sides, sums(other, share, len(sides.code)))[one]
    from_one = distance.spread(sides, sums(one, share, len(sides.code)))[other]
    chance = sums(pair, share * from_other, pairs)[pair]
    expected = from_other + from_one - chance
    kappa = agreement_estimates(
        observed, expected, interval, group=pair, groups=pairs, count=table.weight, slip=pool.slip, rare=pool.rare
    )
    return kappa, summary_parts(kappa, pair, shared, least, observed, expected, chance)


def summary_parts(
    kappa: Estimates, pair: Ints, shared: Ints, least: int, observed: Floats, expected: Floats, chance: Floats
) -> list[Floats]:
    """What each meeting adds to the summary: its count, its disagreement, and its pull on chance."""
    counts = ((shared >= least) & ~np.isnan(kappa.value))[pair].astype(np.float64)
    scale = divided(counts, chance, 0.0)
    ratio = np.nan_to_num(1 - kappa.value)[pair]
    return [counts, observed * scale, ratio * (expected - chance) * scale]


def mean_kappa(
    kappa: Estimates, shared: Ints, least: int, by_item: Floats, interval: float | None, *, slip: float, rare: float
) -> Estimate:
    """The mean of the pairs' kappas, weighted by shared items; Light's (1971) kappa where all rated everything."""
    used = (shared >= least) & ~np.isnan(kappa.value)
    if not used.any():
        cause = "each pair of raters used one category" if len(shared) else "no two raters share two items"
        return Estimate(note=f"undefined: {cause}")
    count, observed, pull = by_item[:, by_item[0] > 0]
    expected = count + (pull * count.sum() / observed.sum() if observed.any() else 0.0)
    size = count.mean()
    mean = agreement_estimates(observed, expected, interval, slip=size * slip, rare=size * rare).only()
    if len(shared) == 1:
        return mean

    # Each kappa falls short by about kappa (1 - kappa) / items, and averaging many does not take that away.
    shortfall = max(0.0, 1.5 * mean.value * (1 - mean.value)) * used.sum() / shared[used].sum()
    values = kappa.value[used]
    note = f"mean of {counted(len(values), 'pair')} of raters, from {values.min():z.2f} to {values.max():z.2f}"
    if not used.all():
        note += f"; {int((~used).sum()):,} more share under {least} items or used one category"
    return replace(mean, high=float(np.minimum(mean.high + shortfall, 1.0)), note=note)


def _joined(parts: list[Estimates]) -> Estimates:
    return Estimates(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Estimates)))
