"""Kendall's coefficient of concordance, W (Kendall and Babington Smith 1939), for complete and sparse designs alike.

With k raters, W = (1 + (k - 1) r) / k, where r is their mean Spearman correlation. Here r is 1 - observed / expected
squared gaps between two raters' mid-ranks, summed over the pairs of raters, which gives W its usual correction for
ties. As in Brückl (2011), each pair is ranked on the items that it shares, and counts by one less than their number.

A ranking is one rater's order of some items, and a block is a set of rankings of the same items. A complete design is
one block, and any other has a block for each pair of raters.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from peerrank.coefficients.estimates import Estimate, estimate_agreement
from peerrank.data.ids import compact
from peerrank.data.ratings import Cells, Ratings, count_cells, expand_ranges, group_sums
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.numeric import max_by
from peerrank.wording import counted

_PSEUDO_MISS = 4.0
"""The pseudo-item's disagreement, in units of chance. Of five items, this is one that two raters put at opposite ends.
In simulation, a milder one leaves the lower limit too high when the items are few."""


class _Blocks(NamedTuple):
    """Some blocks that have equally many raters, and at least two items each."""

    rows: Ints
    """Shape (n_raters, n_entries): the rows of the ratings. An entry is one item of one block."""
    block: Ints
    """Shape (n_entries,): the block, counted from 0."""


class _Terms(NamedTuple):
    """What each entry, or each item, adds to the mean correlation and to its interval."""

    observed: Floats
    expected: Floats
    """The squared gaps between two raters' ranks, and what chance would give."""
    observed_pull: Floats
    expected_pull: Floats
    """How far the item moves the total of each, by way of the other items' ranks. They sum to 0."""
    rarest_expected: Floats
    """What `expected` would be if every rater gave the item their most extreme rank."""
    tau_part: Floats
    """`expected` times 3 / (n + 1), for a block of n items. See `_undo_shrinkage`."""


def kendall_w(ratings: Ratings, interval: float | None) -> Estimate:
    """Return Kendall's W of ratings whose codes rise with their values. Some item must be rated twice."""
    paired = ratings.pairable
    item_terms = np.zeros((len(_Terms._fields), paired.items))
    is_compared = np.zeros(len(paired), dtype=bool)
    for blocks in _find_blocks(paired):
        item = paired.item[blocks.rows[0]]
        for total, term in zip(item_terms, _compare_rankings(paired, blocks), strict=True):
            np.add.at(total, item, term)
        is_compared[blocks.rows] = True
    if not is_compared.any():
        return Estimate(note="undefined: no two raters share two items", _n_items=0)

    reviews = np.bincount(paired.item[is_compared], minlength=paired.items)
    terms = _Terms(*item_terms[:, reviews > 0])
    if not terms.expected.any():
        return Estimate(note="undefined: no rater tells apart the items that they share with another")
    correlation = _estimate_correlation(terms, interval)
    k = float(reviews[reviews > 0].mean())
    limits = np.array([correlation.value, correlation.low, correlation.high])
    value, low, high = np.clip((1 + (k - 1) * limits) / k, 0.0, 1.0).tolist()
    note = _describe_gaps(ratings, k, int(reviews.sum()))
    return Estimate(value, low, high, note, se=correlation.se * (k - 1) / k, _n_items=len(terms.observed))


def _estimate_correlation(terms: _Terms, interval: float | None) -> Estimate:
    """Return the mean Spearman correlation, from the terms of each item."""
    # The pulls sum to 0, so they change the variance and not the value. `estimate_agreement` takes an item's influence
    # to be ratio x expected - observed, so taking `observed_pull` / ratio from `expected` adds that pull to `observed`.
    ratio = terms.observed.sum() / terms.expected.sum()
    expected = terms.expected + terms.expected_pull - (terms.observed_pull / ratio if ratio else 0.0)
    correlation = estimate_agreement(
        terms.observed,
        expected,
        interval,
        typical_miss=_PSEUDO_MISS * terms.expected.mean(),
        rarest_expected=terms.rarest_expected.mean(),
    ).single(interval)
    tau_share = terms.tau_part.sum() / terms.expected.sum()
    low = min(correlation.low, _undo_shrinkage(correlation.low, tau_share))
    high = max(correlation.high, _undo_shrinkage(correlation.high, tau_share))
    return replace(correlation, low=low, high=high)


def _undo_shrinkage(correlation: float, tau_share: float) -> float:
    """Return the population's Spearman correlation for which the samples' would average `correlation`.

    On n items, that average is a mixture of the population's rho and a share 3 / (n + 1) of its Kendall's tau, which is
    nearer to 0. Averaging many short rankings does not take that away. Tau is taken to be that of normal scores.
    """
    tau = np.linspace(-1, 1, 201)
    rho = 6 / np.pi * np.arcsin(np.sin(np.pi / 2 * tau) / 2)
    return float(np.interp(correlation, (1 - tau_share) * rho + tau_share * tau, rho))


def _is_complete(ratings: Ratings) -> bool:
    """Tell whether all the raters who rated anything rated the same items."""
    return bool(len(ratings) == np.count_nonzero(ratings.item_reviews) * np.count_nonzero(ratings.rater_reviews))


def _find_blocks(ratings: Ratings) -> Iterator[_Blocks]:
    """Yield the one block of a complete design or else, for each rater, their blocks with the later raters."""
    if _is_complete(ratings):
        rows = np.arange(len(ratings)).reshape(-1, np.count_nonzero(ratings.rater_reviews))
        if len(rows) > 1:
            yield _Blocks(rows.T, np.zeros(len(rows), dtype=np.int64))
        return
    for rater_rows in np.split(np.argsort(ratings.rater, kind="stable"), np.cumsum(ratings.rater_reviews)[:-1]):
        n_later_on_item = ratings.start[ratings.item[rater_rows] + 1] - rater_rows - 1
        place, partner_rows = expand_ranges(rater_rows + 1, n_later_on_item)
        partner = ratings.rater[partner_rows]
        shares_two = np.bincount(partner)[partner] > 1
        if shares_two.any():
            block, _ = compact(partner[shares_two], ratings.raters)
            yield _Blocks(np.array([rater_rows[place], partner_rows])[:, shares_two], block)


def _compare_rankings(ratings: Ratings, blocks: _Blocks) -> _Terms:
    """Rank the items within each block, and return the terms of each entry."""
    rows, block = blocks
    n_raters = len(rows)
    n_items = np.bincount(block)
    ranking = block * n_raters + np.arange(n_raters)[:, None]
    ties = count_cells(ranking.ravel(), len(n_items) * n_raters, ratings.code[rows].ravel(), ratings.values)

    def net_below(values: Floats) -> Floats:
        return _below_less_above(ties, values.ravel()).reshape(rows.shape)

    # These are mid-ranks less their mean. Under `weight`, the squares of n untied ranks add up to (n - 1) / 12.
    rank = net_below(np.ones(rows.shape)) / 2
    weight = (1 / (n_items * (n_items + 1.0)))[block]
    deviation = rank - rank.mean(axis=0)

    def pull_on_squares(values: Floats) -> Floats:
        """Return how far each entry moves its block's sum of squared `values`, by way of the other items' ranks.

        An item raises each centred rank above its own by a half, and lowers each one below it by a half.
        """
        pull = -weight * net_below(values).sum(axis=0)
        return pull - (group_sums(block, pull) / n_items)[block]

    expected = (n_raters - 1) * weight * (rank**2).sum(axis=0)
    most_extreme = max_by(ranking.ravel(), rank.ravel() ** 2)[ranking]
    return _Terms(
        observed=n_raters * weight * (deviation**2).sum(axis=0),
        expected=expected,
        observed_pull=n_raters * pull_on_squares(deviation),
        expected_pull=(n_raters - 1) * pull_on_squares(rank),
        rarest_expected=(n_raters - 1) * weight * most_extreme.sum(axis=0),
        tau_part=expected * (3 / (n_items + 1))[block],
    )


def _below_less_above(ties: Cells, values: Floats) -> Floats:
    """Return, for each row, the sum of `values` over its ranking's lower rows, less the sum over its higher rows."""
    of_tie = group_sums(ties.of_row, values)
    of_ranking = group_sums(ties.group, of_tie)
    below = np.cumsum(of_tie) - of_tie - (np.cumsum(of_ranking) - of_ranking)[ties.group]
    above = of_ranking[ties.group] - below - of_tie
    return (below - above)[ties.of_row]


def _describe_gaps(ratings: Ratings, raters_per_item: float, n_compared: int) -> str:
    """Return a note on how the gaps were treated, or "" if there are none."""
    if _is_complete(ratings):
        return ""
    note = f"from the items that each pair of raters shares; k = {raters_per_item:.3g} raters an item"
    if n_compared < len(ratings):
        note += f"; {counted(len(ratings) - n_compared, 'rating')} could not be compared with another rater's ranking"
    return note
