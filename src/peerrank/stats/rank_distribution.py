"""The distribution of each item's rank, if the items' scores are independent and normal. Nothing is simulated.

Given an item's own score, the number of rivals ahead of it is a sum of independent Bernoulli variables, which has the
Poisson binomial distribution. The rank's distribution is the average of that over the item's own score.

1. The axis of scores is cut into cells, each narrow beside the standard error of every item that can fall in it.
2. For each cell, the number of all items ahead of it is described once. Where that count varies little, its
   distribution is found exactly. Elsewhere an Edgeworth series gives it from three cumulants, to about 0.001.
3. For each item, its own part is taken out of those counts, and the cells are weighted by its chance of being in them.

Scores are negated here, so that a later cell has more items ahead of it.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from peerrank.errors import FitError
from peerrank.progress import report_progress
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.compiled import kernel, subroutine
from peerrank.stats.threads import run_side_by_side

REACH = 5.5
"""A normal variable is taken to stay within this many standard deviations. It leaves them once in 26 million draws."""
CELLS_PER_SE = 5
"""The fewest cells that span one standard error of an item."""
MAX_EXACT_VARIANCE = 9.0
"""A count with a lower variance than this is too lumpy for the Edgeworth series."""
MAX_DEVIATION = 24
"""How far such a count can lie from the number of items that are more likely ahead than not."""


class _Items(NamedTuple):
    """The items of one group. Each array has shape (n_items,)."""

    mean: Floats
    """The negated score."""
    se: Floats
    first_cell: Ints
    end_cell: Ints
    """The item can fall in the cells from `first_cell` up to, but not including, this one."""


class _Counts(NamedTuple):
    """The number of items ahead of a point in each cell. An array has shape (n_cells,) unless noted."""

    mean: Floats
    variance: Floats
    third_cumulant: Floats
    rise: Floats
    """How much the mean grows from one edge of the cell to the other."""
    n_likely: Ints
    """The number of items that are more likely ahead than not."""
    exact: Floats
    """Shape (n_cells, 2 x half + 1): the probability that the count is at most n_likely - half + the column.
    Here half is `MAX_DEVIATION`, or the number of items if that is less. A cell's row is valid only if its variance is
    below `MAX_EXACT_VARIANCE`."""


class _Ranks(NamedTuple):
    """All that is needed for the distribution of any rank in one group."""

    edges: Floats
    """Shape (n_cells + 1,). A cell holds its upper edge."""
    items: _Items
    counts: _Counts
    first_doubtful: Ints
    end_doubtful: Ints
    """These two have shape (n_items + 1,), and give a cell for each rank. An item that falls before `first_doubtful`
    surely has that rank or a better one, and an item that falls in `end_doubtful` or later surely does not."""


def rank_intervals(score: Floats, se: Floats, group: Ints, level: float) -> tuple[Ints, Ints]:
    """Return each item's best and worst rank in its group, within the central share `level` of its distribution.

    The highest score ranks first. Equal scores with a standard error of 0 share the best rank.
    """
    best = np.ones(len(score), dtype=np.int64)
    worst = np.ones(len(score), dtype=np.int64)
    for members in _groups_larger_than(1, group):
        ranks = _describe_ranks(score[members], se[members])
        jobs = [partial(_quantiles, ranks, share) for share in ((1 - level) / 2, (1 + level) / 2)]
        best[members], worst[members] = run_side_by_side(jobs, size=len(members))
    return best, worst


def probability_of_top(score: Floats, se: Floats, group: Ints, top: int) -> Floats:
    """Return the probability that each item ranks among the first `top` of its group."""
    probability = np.ones(len(score))
    for members in _groups_larger_than(top, group):
        probability[members] = _probability_of_top_in_group(score[members], se[members], top)
    return probability


def _groups_larger_than(size: int, group: Ints) -> Iterator[Ints]:
    """Yield the members of each group that has more than `size`, and report the progress."""
    n_done = 0
    for members in np.split(np.argsort(group, kind="stable"), np.cumsum(np.bincount(group))):
        if len(members) > size:
            report_progress("Measuring how sure the ranks are", n_done, len(group))
            yield members
        n_done += len(members)


def _quantiles(ranks: _Ranks, share: float) -> Ints:
    """Return the best rank that each item reaches with a probability of at least `share`."""
    quantiles = np.empty(len(ranks.items.mean), dtype=np.int64)
    _find_quantiles(ranks, share, quantiles, np.empty(len(ranks.edges)))
    return quantiles


def _probability_of_top_in_group(score: Floats, se: Floats, top: int) -> Floats:
    """Return the probabilities for one group. They add up to `top`, unless exact ties straddle that rank."""
    ranks = _describe_ranks(score, se)

    def probability_of_reaching(rank: Ints) -> Floats:
        probability = np.empty(len(score))
        _find_probabilities(ranks, rank, probability, np.empty(len(ranks.edges)))
        return np.clip(probability, 0, 1)

    probability = probability_of_reaching(np.full(len(score), top))
    # If ties were broken, exactly `top` items would get in. The small error in that sum goes to the doubtful items.
    n_tied_before = _count_earlier_ties(score, se)
    without_ties = probability_of_reaching(np.maximum(top - n_tied_before, 0)) if n_tied_before.any() else probability
    doubt = probability * (1 - probability)
    return np.clip(probability + (top - without_ties.sum()) * doubt / (doubt.sum() + 1e-12), 0, 1)


def _count_earlier_ties(score: Floats, se: Floats) -> Ints:
    """Number the items of each tie from 0. Only scores with a standard error of 0 can tie."""
    certain = np.flatnonzero(se == 0)
    certain = certain[np.argsort(score[certain])]
    n_tied_before = np.zeros(len(score), dtype=np.int64)
    n_tied_before[certain] = np.arange(len(certain)) - np.searchsorted(score[certain], score[certain])
    return n_tied_before


def _describe_ranks(score: Floats, se: Floats) -> _Ranks:
    """Cut the axis into cells, and describe the number of items ahead of each."""
    if not np.isfinite(score + se).all():
        raise FitError("The fit gave standard errors that are not finite. Give --no-intervals to go without them.")
    mean = -score
    edges = _choose_edges(mean, se)
    first_cell = np.searchsorted(edges, mean - REACH * se) - 1
    items = _Items(mean, se, first_cell, end_cell=np.searchsorted(edges, mean + REACH * se))

    n_cells = len(edges) - 1
    n_surely_ahead = np.cumsum(np.bincount(items.end_cell, minlength=n_cells))[:n_cells]
    half = min(MAX_DEVIATION, len(score))
    counts = _Counts(
        mean=n_surely_ahead.astype(np.float64),
        variance=np.zeros(n_cells),
        third_cumulant=np.zeros(n_cells),
        rise=np.zeros(n_cells),
        n_likely=n_surely_ahead,
        exact=np.tile(np.repeat([0.0, 1.0], [half, half + 1]), (n_cells, 1)),
    )
    _count_items_ahead(edges, items, counts, np.empty(len(edges)))

    # The 3 further places allow for the item's own part in the count, and for the long tail of a small count.
    margin = REACH * np.sqrt(counts.variance + counts.rise**2 / 12) + 3
    most_ahead = np.maximum.accumulate(counts.mean + margin)
    fewest_ahead = np.minimum.accumulate((counts.mean - margin)[::-1])[::-1]
    rank = np.arange(len(score) + 1)
    return _Ranks(edges, items, counts, np.searchsorted(most_ahead, rank), np.searchsorted(fewest_ahead, rank))


def _choose_edges(mean: Floats, se: Floats) -> Floats:
    """Return the edges of the cells, in order. A score with a standard error of 0 gets a cell of no width."""
    certain = mean[se == 0]
    edges = [np.nextafter(certain, -np.inf), certain]
    # The widths are powers of two, so that items with similar standard errors share their edges.
    uncertain = mean[se > 0]
    width = 2.0 ** np.floor(np.log2(se[se > 0] / CELLS_PER_SE))
    steps_each_way = math.ceil(2 * CELLS_PER_SE * REACH) + 1
    steps = np.arange(-steps_each_way, steps_each_way + 1)
    for shared_width in np.unique(width):
        centres = np.unique(np.round(uncertain[width == shared_width] / shared_width))
        edges.append(shared_width * (centres[:, None] + steps).ravel())
    return np.unique(np.concatenate(edges))


@subroutine
def _fill_share_below(edges: Floats, items: _Items, item: int, share_below: Floats) -> None:
    """Set `share_below` to the item's distribution function, at the edges of the cells that it can fall in."""
    share_below[items.first_cell[item]] = 0.0
    for edge in range(items.first_cell[item] + 1, items.end_cell[item]):
        share_below[edge] = math.erfc((items.mean[item] - edges[edge]) / (items.se[item] * math.sqrt(2))) / 2
    share_below[items.end_cell[item]] = 1.0


@kernel
def _count_items_ahead(edges: Floats, items: _Items, counts: _Counts, share_below: Floats) -> None:
    """Add to `counts` the items that can fall in each cell. `share_below` is room to work in."""
    last_column = counts.exact.shape[1] - 1
    for item in range(len(items.mean)):
        _fill_share_below(edges, items, item, share_below)
        if items.se[item] == 0:
            continue  # In its own cell it meets only the items that it ties with, and it is not ahead of them.
        for cell in range(items.first_cell[item], items.end_cell[item]):
            p_ahead = (share_below[cell] + share_below[cell + 1]) / 2
            counts.mean[cell] += p_ahead
            counts.variance[cell] += p_ahead * (1 - p_ahead)
            counts.third_cumulant[cell] += p_ahead * (1 - p_ahead) * (1 - 2 * p_ahead)
            counts.rise[cell] += share_below[cell + 1] - share_below[cell]
            if counts.variance[cell] >= MAX_EXACT_VARIANCE:
                continue
            # A likely item is counted and may be taken off again, so that the distribution stays within its columns.
            exact = counts.exact[cell]
            if p_ahead > 0.5:
                counts.n_likely[cell] += 1
                for column in range(last_column):
                    exact[column] += (1 - p_ahead) * (exact[column + 1] - exact[column])
            else:
                for column in range(last_column, 0, -1):
                    exact[column] += p_ahead * (exact[column - 1] - exact[column])


@kernel
def _find_quantiles(ranks: _Ranks, share: float, quantiles: Ints, share_below: Floats) -> None:
    """Fill in each item's quantile, by bisection. `share_below` is room to work in."""
    for item in range(len(quantiles)):
        _fill_share_below(ranks.edges, ranks.items, item, share_below)
        too_good = 0
        reached = len(quantiles)
        while reached - too_good > 1:
            middle = (too_good + reached) // 2
            if _probability_of_reaching(ranks, item, middle, share_below) >= share:
                reached = middle
            else:
                too_good = middle
        quantiles[item] = reached


@kernel
def _find_probabilities(ranks: _Ranks, rank: Ints, probability: Floats, share_below: Floats) -> None:
    """Fill in the `probability` that each item reaches its given `rank`. `share_below` is room to work in."""
    for item in range(len(rank)):
        _fill_share_below(ranks.edges, ranks.items, item, share_below)
        probability[item] = _probability_of_reaching(ranks, item, rank[item], share_below)


@subroutine
def _probability_of_reaching(ranks: _Ranks, item: int, rank: int, share_below: Floats) -> float:
    """Return the probability that the `item` has this `rank` or a better one. `share_below` must be the item's."""
    counts = ranks.counts
    end_cell = ranks.items.end_cell[item]
    first_doubtful = min(max(ranks.first_doubtful[rank], ranks.items.first_cell[item]), end_cell)
    probability = share_below[first_doubtful]
    for cell in range(first_doubtful, min(ranks.end_doubtful[rank], end_cell)):
        in_cell = share_below[cell + 1] - share_below[cell]
        own_rise = in_cell if ranks.items.se[item] > 0 else 0.0
        own_part = share_below[cell] + own_rise / 2
        if counts.variance[cell] < MAX_EXACT_VARIANCE:
            given_cell = _exact_without_item(counts.exact, cell, rank - 1 - counts.n_likely[cell], own_part)
        else:
            own_variance = own_part * (1 - own_part)
            given_cell = _edgeworth_cdf(
                rank - 1 - (counts.mean[cell] - own_part),
                # The item's place within the cell is uniform, which adds to the variance of the count.
                counts.variance[cell] - own_variance + (counts.rise[cell] - own_rise) ** 2 / 12,
                counts.third_cumulant[cell] - own_variance * (1 - 2 * own_part),
            )
        probability += in_cell * given_cell
    return float(probability)


@subroutine
def _exact_without_item(exact: Floats, cell: int, deviation: int, p_ahead: float) -> float:
    """Return the probability that a cell's count, less one item's part, is at most its `n_likely` + `deviation`.

    This undoes the item's step in `_count_items_ahead`, working from the end at which rounding errors die away.
    """
    last_column = exact.shape[1] - 1
    target = last_column // 2 + deviation + (1 if p_ahead > 0.5 else 0)
    if target < 0:
        return 0.0
    if target > last_column:
        return 1.0
    if p_ahead > 0.5:
        odds = (1 - p_ahead) / p_ahead
        probability = 1.0
        for column in range(last_column, target - 1, -1):
            probability = (1 + odds) * exact[cell, column] - odds * probability
    else:
        odds = p_ahead / (1 - p_ahead)
        probability = 0.0
        for column in range(target + 1):
            probability = (1 + odds) * exact[cell, column] - odds * probability
    return probability


@subroutine
def _edgeworth_cdf(deviation: float, variance: float, third_cumulant: float) -> float:
    """Return the probability that a count is at most its mean + `deviation`, by the Edgeworth series.

    The half and the twelfth are the corrections for whole numbers (Kolassa and McCullagh, 1990).
    """
    sd = math.sqrt(variance - 1 / 12)
    z = (deviation + 0.5) / sd
    density = math.exp(-z * z / 2) / math.sqrt(2 * math.pi)
    return math.erfc(-z / math.sqrt(2)) / 2 + third_cumulant / (6 * sd * sd * sd) * (1 - z * z) * density
