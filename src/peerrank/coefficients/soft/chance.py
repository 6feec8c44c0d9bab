"""Chance agreement on texts: the mean score of every left answer against every right one, within each group of rows.

A row is a left and a right answer, such as two raters' answers to one item. Equal answers are always counted, never
sampled. The rest is scored in full when that is cheap. Otherwise the rows are shuffled and each meets its next few
neighbours, so that no answer is drawn more often than another.
"""

from dataclasses import dataclass

import numpy as np

from peerrank.coefficients.soft.comparer import Comparer
from peerrank.data.ratings import Cells, count_cells, expand_ranges, group_sums, safe_divide
from peerrank.stats.arrays import Floats, Ints

_MAX_COMBINATIONS = 1_500_000
"""The most combinations of a distinct left and a distinct right answer that are scored in full."""
_SHARE_DRAWN = 0.3
"""The size of a sample, as a share of the pairs of texts that the measure can afford."""
_ROWS_PER_DRAW = 4
"""A sample has at least one pair for this many rows."""
_STREAM = 7_919
"""Any number that sets the shuffle's stream apart from the seed's own. Simulated answers often come from that stream,
and the shuffle would then sort them, so that each met only answers like itself."""
_MIN_DRAWS = 30
"""The fewest pairs that are drawn in a group, unless that is more than two a row."""


@dataclass(frozen=True, eq=False)
class Chance:
    """The agreement that chance would give, and the pairs of answers behind it."""

    mean: Floats
    """Shape (n_groups,)."""
    of_left: Floats
    """Shape (n_rows,): the mean score of the row's left answer against its group's right answers. A sample's error is
    shared out over the rows that it drew, so an interval that is built on these includes it."""
    of_right: Floats
    """The same for the right answer."""
    n_sampled: int
    """The pairs that were sampled, or 0 if the result is exact."""
    left_code: Ints
    right_code: Ints
    weight: Floats
    """These three list the pairs of different answers behind the means, each with the share of its group that it
    stands for. One minus the sum of a group's weights is the chance that its two answers are equal."""


def chance_agreement(comparer: Comparer, group: Ints, n_groups: int, left: Ints, right: Ints, seed: int) -> Chance:
    """Return the chance agreement in each group. `group`, `left` and `right` have shape (n_rows,)."""
    n_answers = len(comparer.n_texts)
    lefts = count_cells(group, n_groups, left, n_answers)
    rights = count_cells(group, n_groups, right, n_answers)
    n_combinations = float(group_sums(lefts.group, None, n_groups) @ group_sums(rights.group, None, n_groups))
    n_distinct = len(np.union1d(lefts.code, rights.code))
    n_to_score = min(n_combinations, n_distinct * (n_distinct - 1) / 2)
    text_pairs_each = max(1.0, float(comparer.n_texts[left].mean() * comparer.n_texts[right].mean()))
    affordable_pairs = comparer.measure.affordable_pairs
    if n_combinations > _MAX_COMBINATIONS or n_to_score * text_pairs_each > affordable_pairs:
        n_draws = max(_SHARE_DRAWN * affordable_pairs / text_pairs_each, len(group) / _ROWS_PER_DRAW)
        rng = np.random.default_rng([seed, _STREAM])
        return _score_sample(comparer, group, n_groups, left, right, n_draws, rng)
    return _score_in_full(comparer, group, n_groups, lefts, rights)


def _score_in_full(comparer: Comparer, group: Ints, n_groups: int, lefts: Cells, rights: Cells) -> Chance:
    """Score each distinct left answer of a group against each of its distinct right answers."""
    group_rows = group_sums(group, None, n_groups)
    n_rights = np.bincount(rights.group, minlength=n_groups)
    left_cell, right_cell = expand_ranges((np.cumsum(n_rights) - n_rights)[lefts.group], n_rights[lefts.group])
    left_share = (lefts.weight / group_rows[lefts.group])[left_cell]
    right_share = (rights.weight / group_rows[rights.group])[right_cell]
    left_code = lefts.code[left_cell]
    right_code = rights.code[right_cell]
    weight = left_share * right_share
    differ = left_code != right_code

    score = comparer.scores(left_code, right_code)
    unreadable = np.isnan(score)
    if unreadable.any():
        pair_group = lefts.group[left_cell]
        read = differ & ~unreadable
        score[unreadable] = _mean_score(pair_group[read], n_groups, score[read], weight[read])[pair_group[unreadable]]

    of_left = group_sums(left_cell, right_share * score, len(lefts.code))[lefts.of_row]
    return Chance(
        mean=safe_divide(group_sums(group, of_left, n_groups), group_rows),
        of_left=of_left,
        of_right=group_sums(right_cell, left_share * score, len(rights.code))[rights.of_row],
        n_sampled=0,
        left_code=left_code[differ],
        right_code=right_code[differ],
        weight=weight[differ],
    )


def _score_sample(
    comparer: Comparer, group: Ints, n_groups: int, left: Ints, right: Ints, n_draws: float, rng: np.random.Generator
) -> Chance:
    """Estimate chance in three parts: equal answers, each row's own two answers, and a sample of the other pairs.

    A group of n rows has n² pairs of a left and a right answer. Those with equal answers score 1, and are counted. The
    n pairs within a row have been scored already. The sample's mean, `typical_score`, stands in for all the others.
    """
    group_rows = np.bincount(group, minlength=n_groups)
    left_row, right_row = _draw_neighbours(group, group_rows, n_draws, rng)
    drew_every_pair = len(left_row) == group_rows @ (group_rows - 1)
    score = comparer.scores(left[left_row], right[right_row])
    kept = (left[left_row] != right[right_row]) & ~np.isnan(score)
    left_row = left_row[kept]
    right_row = right_row[kept]
    score = score[kept]
    pair_group = group[left_row]
    typical_score = _mean_score(pair_group, n_groups, score, np.ones(len(score)))

    # A row's own two answers are one of the `size` pairs that each of them is in. If equal, they are counted below.
    size = group_rows[group]
    row_differs = left != right
    row_score = np.where(row_differs, comparer.scores(left, right), 0.0)
    within_row = np.where(np.isnan(row_score), typical_score[group], row_score) / size
    within_row_share = np.where(row_differs, 1 / size, 0.0)

    # For each row, these are the share of its group's right answers that equal its left one, and the reverse.
    answers = count_cells(np.tile(group, 2), n_groups, np.append(left, right), len(comparer.n_texts))
    left_answer, right_answer = answers.of_row.reshape(2, -1)
    equal_to_left = group_sums(right_answer, None, len(answers.code))[left_answer] / size
    equal_to_right = group_sums(left_answer, None, len(answers.code))[right_answer] / size

    # The sample stands for the share of its group that the other two parts leave.
    share_left_over = safe_divide(group_sums(group, 1 - equal_to_left - within_row_share, n_groups), group_rows)
    weight = safe_divide(share_left_over, group_sums(pair_group, None, n_groups), 0.0)[pair_group]

    def mean_by_row(share_equal: Floats, drawn_row: Ints) -> Floats:
        """Add up the three parts for one side's answer in each row. `sampling_error` sums to 0 within a group."""
        sampling_error = group_sums(drawn_row, weight * (score - typical_score[pair_group]), len(group)) * size
        return share_equal + within_row + typical_score[group] * (1 - share_equal - within_row_share) + sampling_error

    of_left = mean_by_row(equal_to_left, left_row)
    # Different single texts always score 0 by exact match, so a sample of them has no error to report.
    always_zero = comparer.measure.name == "exact" and not comparer.has_sets
    return Chance(
        mean=safe_divide(group_sums(group, of_left, n_groups), group_rows),
        of_left=of_left,
        of_right=mean_by_row(equal_to_right, right_row),
        n_sampled=0 if always_zero or drew_every_pair else len(score),
        left_code=np.append(left[left_row], left[row_differs]),
        right_code=np.append(right[right_row], right[row_differs]),
        weight=np.append(weight, 1.0 / size[row_differs] ** 2),
    )


def _draw_neighbours(group: Ints, group_rows: Ints, n_draws: float, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Draw pairs of different rows from the same group, none twice.

    A group's rows are shuffled into a ring. Each meets the next, then the one after that, until there are enough.
    """
    fair_share = np.ceil(n_draws * group_rows / len(group)).astype(np.int64)
    wanted = np.maximum(fair_share, np.minimum(2 * group_rows, _MIN_DRAWS))
    pair_group, step = expand_ranges(np.zeros_like(group_rows), np.minimum(wanted, group_rows * (group_rows - 1)))
    shuffled = np.lexsort((rng.random(len(group)), group))
    start = (np.cumsum(group_rows) - group_rows)[pair_group]
    size = group_rows[pair_group]
    return shuffled[start + step % size], shuffled[start + (step + 1 + step // size) % size]


def _mean_score(group: Ints, n_groups: int, score: Floats, weight: Floats) -> Floats:
    """Return each group's mean over the pairs that were scored, or the mean of all groups where it has none."""
    overall = float(score @ weight / weight.sum()) if len(score) else 0.0
    return safe_divide(group_sums(group, score * weight, n_groups), group_sums(group, weight, n_groups), overall)
