"""Scoring one answer against another, where an answer is a set of texts and usually holds just one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from peerrank.agreement.coefficients.sets import members_of
from peerrank.data.ids import compact
from peerrank.data.ratings import Cells, divided, runs, sums
from peerrank.errors import InputError
from peerrank.similarity.measure import Measure
from peerrank.stats.arrays import Bools, Floats, Ints

MAX_PAIRS = 20_000_000


@dataclass(frozen=True, eq=False)
class Compared:
    """Pairs of answers, and a cell for each text of one against each text of the other."""

    score: Floats
    """Of each pair: twice the matched total over the number of texts. NaN if a cell's verdict was unreadable."""
    owner: Ints
    """The pair of each cell."""
    first: Ints
    second: Ints
    cell_score: Floats
    matched: Bools


class Comparer:
    """Answers are given by their place in `answers`, and texts by their place in `texts`."""

    def __init__(self, answers: Sequence[tuple[str, ...]], measure: Measure, matching: str = "hungarian") -> None:
        self.measure = measure
        self._members = members_of(answers)
        self._match = MATCHINGS[matching]
        self.texts = np.array(self._members.names, dtype=object)
        self.size = np.diff(self._members.start)

    @property
    def has_sets(self) -> bool:
        return bool(self.size.max(initial=0) > 1)

    def text_scores(self, first: Ints, second: Ints) -> Floats:
        place, used = compact(np.append(first, second), len(self.texts))
        return self.measure.scores_at(self.texts[used].tolist(), place[: len(first)], place[len(first) :])

    def scores(self, one: Ints, other: Ints) -> Floats:
        """Of each pair of answers. Equal answers need no measure."""
        scores, differ = np.ones(len(one)), one != other
        scores[differ] = self.compare(one[differ], other[differ]).score
        return scores

    def between(self, first: Ints, second: Ints) -> Floats:
        """With `total`, this makes it a `Distance`."""
        return 1 - self.scores(first, second)

    def total(self, cells: Cells, weight: Floats) -> Floats:
        opens, end = (np.searchsorted(cells.group, cells.group, side) for side in ("left", "right"))
        one, other = runs(opens, end - opens)
        return sums(one, weight[other] * self.between(cells.code[one], cells.code[other]), len(weight))

    def compare(self, one: Ints, other: Ints) -> Compared:
        # In a fixed order, so that a tie in greedy matching falls the same way whoever came first.
        one, other = np.minimum(one, other), np.maximum(one, other)
        rows, columns = self.size[one], self.size[other]
        check_size(int(rows @ columns))
        owner, cell = runs(np.zeros_like(one), rows * columns)
        start, member = self._members.start, self._members.member
        first = member[start[one][owner] + cell // columns[owner]]
        second = member[start[other][owner] + cell % columns[owner]]
        cell_score = self.text_scores(first, second)

        matched = np.ones(len(owner), dtype=bool)
        opens, wide = np.cumsum(rows * columns) - rows * columns, int(columns.max(initial=0)) + 1
        shape = rows * wide + columns
        for height, width in zip(*np.divmod(np.unique(shape[rows * columns > 1]), wide), strict=True):
            cells = opens[shape == height * wide + width, None, None] + np.arange(height * width).reshape(height, width)
            matched[cells] = self._match(np.nan_to_num(cell_score[cells]))
        total = sums(owner, cell_score * matched, len(one))
        score = np.where(one == other, 1.0, divided(2 * total, rows + columns, 1.0))
        return Compared(score, owner, first, second, cell_score, matched)


def check_size(pairs: int) -> None:
    if pairs > MAX_PAIRS:
        raise InputError(
            f"Soft agreement would compare {pairs:,} pairs of texts, and the limit is {MAX_PAIRS:,}. "
            "Check that --item names the right column, or use a sample of the items."
        )


def hungarian(tables: Floats) -> Bools:
    """The pairing with the largest total score."""
    if min(tables.shape[1:]) == 1:
        return greedy(tables)
    from scipy.optimize import linear_sum_assignment

    chosen = np.zeros(tables.shape, dtype=bool)
    for table, marks in zip(tables, chosen, strict=True):
        marks[linear_sum_assignment(table, maximize=True)] = True
    return chosen


def greedy(tables: Floats) -> Bools:
    """The best pair that is left, again and again."""
    count, rows, columns = tables.shape
    left, chosen, every = tables.copy(), np.zeros(tables.shape, dtype=bool), np.arange(count)
    for _ in range(min(rows, columns)):
        row, column = np.divmod(left.reshape(count, -1).argmax(axis=1), columns)
        chosen[every, row, column] = True
        left[every, row, :] = left[every, :, column] = -1
    return chosen


MATCHINGS = {"hungarian": hungarian, "greedy": greedy}
