"""Raters who drift: whose agreement, leniency or distance from the others changes from one group to another.

Each judgement is measured against its item's others. For scores, `bias` is the score less their mean, and `gap` is the
size of that difference. Other answers have only `agreement`. A window is one group, or all the groups from one onwards,
and a rater's mean inside each window is tested against their mean outside it.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from peerrank.agreement.coding import code_with_usual_distance
from peerrank.coefficients.pool import RatingPool
from peerrank.data.questions import Answers, Scores
from peerrank.data.ratings import group_sums
from peerrank.stats.arrays import Bools, Floats, Ids, Ints
from peerrank.stats.numeric import normal_half_width

_MIN_JUDGEMENTS = 10
"""The judgements that a rater needs on each side of a change."""
_FALSE_ALARM = 0.02
"""The chance, for each measure, that some rater of a steady pool is said to drift."""
_MIN_AGREEMENT_CHANGE = 0.1
"""The least change in a rater's agreement with the others that counts as drift."""
_MIN_SCORE_CHANGE = 0.2
"""The least change in a rater's bias or gap that counts, in standard deviations of all the scores."""


class _Drift(NamedTuple):
    """A rater's change in one group or, with `onwards`, from that group on."""

    rater: int
    group: int
    onwards: bool
    value: float
    """The rater's mean there. `otherwise` is their mean in the other groups."""
    otherwise: float
    change: float
    """The difference, less that of the typical rater. `low` and `high` are its interval."""
    low: float
    high: float


def compare_raters_across_groups(
    question: Scores | Answers,
    rows: Ints,
    group: Ints,
    group_names: Ids,
    *,
    level: str,
    ordered: bool,
    rejudged: bool,
    interval: float,
    overlap: float | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a table of each rater in each group, and one of the raters who drift.

    `rows` are the question's judgements that count, and `group` is the group of each. A judgement is compared with its
    item's others from any group. If raters `rejudged` items in several groups, it is compared only with those in its
    own group, so that no rater is compared with themselves. `overlap` is the threshold at which regions match.
    """
    coding, pool = code_with_usual_distance(question, level, overlap)
    ratings = coding.ratings.where(rows)
    if rejudged:
        item_in_group, distinct = pd.factorize(ratings.item * len(group_names) + group)
        ratings = replace(ratings, item=item_in_group, items=len(distinct))
    group = group[ratings.others > 0]
    ratings = ratings.where(ratings.others > 0)

    if coding.position is None:
        measures = {"agreement": 1 - RatingPool(ratings, pool.distance).distance_to_others / ratings.others}
        min_change = _MIN_AGREEMENT_CHANGE
    else:
        score = coding.position[ratings.code]
        bias = score - (group_sums(ratings.item, score)[ratings.item] - score) / ratings.others
        measures = {"bias": bias, "gap": np.abs(bias)}
        min_change = _MIN_SCORE_CHANGE * float(coding.position[coding.ratings.code].std())

    cells = pd.DataFrame({"rater": ratings.rater, "group": group, **measures}).groupby(["rater", "group"])
    by_group = cells.mean().assign(reviews=cells.size()).reset_index()
    by_group = by_group.assign(rater=question.raters[by_group["rater"]], group=group_names[by_group["group"]])

    drifts = []
    for measure, values in measures.items():
        for drift in _find_drifts(ratings.rater, group, values, len(group_names), ordered, min_change, interval):
            names = {"rater": question.raters[drift.rater], "measure": measure, "group": group_names[drift.group]}
            drifts.append(drift._asdict() | names)
    columns = ["rater", "measure", "group", "onwards", "value", "otherwise", "change", "low", "high"]
    return by_group, pd.DataFrame(drifts, columns=columns).drop_duplicates("rater")


def _find_drifts(
    rater: Ints, group: Ints, values: Floats, n_groups: int, ordered: bool, min_change: float, interval: float
) -> Iterator[_Drift]:
    """Yield each rater's clearest change, if it passes a Bonferroni test over all the raters and windows.

    The arrays have a row for each judgement. The typical rater's change is taken out first, so that a week of hard
    items makes nobody drift.
    """
    busy_raters = np.flatnonzero(np.bincount(rater) >= 2 * _MIN_JUDGEMENTS)
    if n_groups < 2 or not len(busy_raters):
        return
    kept = np.isin(rater, busy_raters)
    cell = np.searchsorted(busy_raters, rater[kept]) * n_groups + group[kept]
    in_window, n_single = _windows(n_groups, ordered)

    def sum_by_cell(addends: Floats | None) -> Floats:
        """Return sums of shape (n_busy_raters, n_groups)."""
        return group_sums(cell, addends, len(busy_raters) * n_groups).reshape(-1, n_groups)

    def sum_by_side(cell_sums: Floats) -> Floats:
        """Return sums of shape (2, n_busy_raters, n_windows): inside each window, then outside it."""
        return np.array([cell_sums @ in_window, cell_sums @ ~in_window])

    count = sum_by_cell(None)
    total = sum_by_cell(values[kept])
    total_squares = sum_by_cell(values[kept] ** 2)
    with np.errstate(divide="ignore", invalid="ignore"):
        rater_count = count.sum(axis=1, keepdims=True)
        rater_mean = total.sum(axis=1, keepdims=True) / rater_count
        rater_variance = total_squares.sum(axis=1, keepdims=True) / rater_count - rater_mean**2
        # Shape (n_groups,): the median, over the raters, of how far their mean in the group is from their overall mean.
        group_effect = pd.DataFrame(total / count - rater_mean).median().fillna(0.0).to_numpy()

        side_count = sum_by_side(count)
        side_mean = sum_by_side(total) / side_count
        inside, outside = side_mean - sum_by_side(count * group_effect) / side_count
        change = inside - outside
        # A side whose values happen to be alike must not look precise, so the rater's overall variance is a floor.
        side_variance = np.maximum(sum_by_side(total_squares) / side_count - side_mean**2, rater_variance)
        se = np.sqrt((side_variance / (side_count - 1)).sum(axis=0))
        testable = (side_count.min(axis=0) >= _MIN_JUDGEMENTS) & (se > 1e-9)
        z = np.where(testable & (np.abs(change) >= min_change), np.abs(change) / se, 0.0)

    critical_z = normal_half_width(1 - _FALSE_ALARM / max(testable.sum(), 1))
    for place in np.flatnonzero(z.max(axis=1) > critical_z):
        window = int(z[place].argmax())
        mean_inside, mean_outside = side_mean[:, place, window]
        half_width = normal_half_width(interval) * se[place, window]
        yield _Drift(
            rater=busy_raters[place],
            group=int(in_window[:, window].argmax()),
            onwards=window >= n_single,
            value=mean_inside,
            otherwise=mean_outside,
            change=change[place, window],
            low=change[place, window] - half_width,
            high=change[place, window] + half_width,
        )


def _windows(n_groups: int, ordered: bool) -> tuple[Bools, int]:
    """Return which groups each window holds, in shape (n_groups, n_windows), and how many windows are one group.

    Each group by itself comes first. Of two groups only the second is needed, as the first would be the same test.
    If the groups are ordered, the runs from each inner group to the last follow.
    """
    groups = np.arange(n_groups)
    single_groups = groups[1:] if n_groups == 2 else groups
    run_starts = groups[1:-1] if ordered else groups[:0]
    windows = np.vstack([groups == single_groups[:, None], groups >= run_starts[:, None]])
    return windows.T, len(single_groups)
