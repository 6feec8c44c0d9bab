"""Chance agreement: the mean score of every left answer against every right one, within each group of rows.

Equal answers are always counted, never sampled. The rest is scored in full when that is cheap. Otherwise the rows
are shuffled and each meets its next few neighbours, so that no answer is drawn more often than another.
"""

from dataclasses import dataclass

import numpy as np

from peerrank.agreement.soft.comparer import Comparer
from peerrank.data.ratings import cells_of, divided, runs, sums
from peerrank.stats.arrays import Floats, Ints

_MAX_CELLS = 1_500_000
_SHARE_DRAWN = 0.3
"""Of the pairs that the measure can afford."""
_ROWS_A_DRAW = 4
_MIN_DRAWS = 30


@dataclass(frozen=True, eq=False)
class Chance:
    mean: Floats
    """Of each group."""
    of_left: Floats
    """Each row's left answer against its group's right answers. A sample's error is shared out over the rows that it
    drew, so an interval that is built on these includes it."""
    of_right: Floats
    drawn: int
    """The pairs that were sampled; 0 if the result is exact."""
    one: Ints
    other: Ints
    weight: Floats
    """These three are the pairs of different answers behind the means, each with the share of its group that it
    stands for. What a group's weights leave to 1 is the chance of equal answers."""


def chance_agreement(comparer: Comparer, group: Ints, groups: int, left: Ints, right: Ints, seed: int) -> Chance:
    answers = len(comparer.size)
    lefts, rights = cells_of(group, groups, left, answers), cells_of(group, groups, right, answers)
    cells = float(sums(lefts.group, None, groups) @ sums(rights.group, None, groups))
    distinct = len(np.union1d(lefts.code, rights.code))
    cost = max(1.0, float(comparer.size[left].mean() * comparer.size[right].mean()))
    if cells > _MAX_CELLS or min(cells, distinct * (distinct - 1) / 2) * cost > comparer.measure.affordable:
        draws = max(_SHARE_DRAWN * comparer.measure.affordable / cost, len(group) / _ROWS_A_DRAW)
        return _sampled(comparer, group, groups, left, right, draws, np.random.default_rng(seed))

    rows = sums(group, None, groups)
    width = np.bincount(rights.group, minlength=groups)
    a, b = runs((np.cumsum(width) - width)[lefts.group], width[lefts.group])
    left_share, right_share = (lefts.weight / rows[lefts.group])[a], (rights.weight / rows[rights.group])[b]
    one, other, weight = lefts.code[a], rights.code[b], left_share * right_share
    differ, score = one != other, comparer.scores(one, other)
    unread = np.isnan(score)
    if unread.any():
        read = differ & ~unread
        score[unread] = _mean_score(lefts.group[a][read], groups, score[read], weight[read])[lefts.group[a][unread]]
    of_left = sums(a, right_share * score, len(lefts.code))[lefts.of_row]
    of_right = sums(b, left_share * score, len(rights.code))[rights.of_row]
    mean = divided(sums(group, of_left, groups), rows)
    return Chance(mean, of_left, of_right, 0, one[differ], other[differ], weight[differ])


def _sampled(
    comparer: Comparer, group: Ints, groups: int, left: Ints, right: Ints, draws: float, rng: np.random.Generator
) -> Chance:
    rows = np.bincount(group, minlength=groups)
    a, b = _neighbours(group, rows, draws, rng)
    differ = left[a] != right[b]
    score = comparer.scores(left[a], right[b])
    kept = differ & ~np.isnan(score)
    a, b, score, owner = a[kept], b[kept], score[kept], group[a[kept]]
    typical = _mean_score(owner, groups, score, np.ones(len(score)))

    # A row's own pair is one of the cells, and its score is known already.
    size, apart = rows[group], left != right
    own = np.where(apart, comparer.scores(left, right), 0.0)
    own = np.where(np.isnan(own), typical[group], own) / size
    both = cells_of(np.tile(group, 2), groups, np.append(left, right), len(comparer.size))
    left_cell, right_cell = both.of_row.reshape(2, -1)
    equal_left = sums(right_cell, None, len(both.code))[left_cell] / size
    equal_right = sums(left_cell, None, len(both.code))[right_cell] / size
    unseen = divided(sums(group, 1 - equal_left - apart / size, groups), rows)
    weight = divided(unseen, sums(owner, None, groups), 0.0)[owner]

    def of_rows(equal: Floats, drawn: Ints) -> Floats:
        surprise = sums(drawn, weight * (score - typical[owner]), len(group)) * size
        return equal + own + typical[group] * (1 - equal - apart / size) + surprise

    of_left = of_rows(equal_left, a)
    nothing_to_find = comparer.measure.name == "exact" and not comparer.has_sets
    return Chance(
        mean=divided(sums(group, of_left, groups), rows),
        of_left=of_left,
        of_right=of_rows(equal_right, b),
        drawn=0 if nothing_to_find or len(differ) == rows @ (rows - 1) else len(score),
        one=np.append(left[a], left[apart]),
        other=np.append(right[b], right[apart]),
        weight=np.append(weight, 1.0 / size[apart] ** 2),
    )


def _neighbours(group: Ints, rows: Ints, draws: float, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Pairs of different rows from the same group, none twice."""
    wanted = np.maximum(np.ceil(draws * rows / len(group)).astype(np.int64), np.minimum(2 * rows, _MIN_DRAWS))
    owner, step = runs(np.zeros_like(rows), np.minimum(wanted, rows * (rows - 1)))
    shuffled = np.lexsort((rng.random(len(group)), group))
    opens, size = (np.cumsum(rows) - rows)[owner], rows[owner]
    return shuffled[opens + step % size], shuffled[opens + (step + 1 + step // size) % size]


def _mean_score(group: Ints, groups: int, score: Floats, weight: Floats) -> Floats:
    """Each group's mean over the pairs that were scored, or the mean of all where it has none."""
    overall = float(score @ weight / weight.sum()) if len(score) else 0.0
    return divided(sums(group, score * weight, groups), sums(group, weight, groups), overall)
