"""Scoring one answer against another, where an answer is a set of texts and usually holds just one.

The texts of two sets are matched one to one. The sets score twice the matched total over the number of their texts.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from peerrank.coefficients.members import members_of
from peerrank.data.ids import compact
from peerrank.data.ratings import Cells, expand_ranges, group_sums, safe_divide
from peerrank.errors import InputError
from peerrank.similarity.measure import Measure
from peerrank.stats.arrays import Bools, Floats, Ints

MAX_PAIRS = 20_000_000
"""The most pairs of texts that are compared at once."""


@dataclass(frozen=True, eq=False)
class ScoredPairs:
    """Pairs of answers. A pair has a cell for each text of one answer against each text of the other."""

    score: Floats
    """Shape (n_pairs,). It is NaN if the verdict on one of the pair's cells was unreadable."""
    cell_pair: Ints
    """Shape (n_cells,), like the fields below: the pair that the cell belongs to."""
    first_text: Ints
    second_text: Ints
    cell_score: Floats
    matched: Bools
    """Whether the matching chose the cell."""


class Comparer:
    """Scores answers by a measure. It is also a `Distance`, of one minus the score.

    An answer's code is its place in `answers`, and a text's code its place in `texts`.
    """

    def __init__(self, answers: Sequence[tuple[str, ...]], measure: Measure, matching: str = "hungarian") -> None:
        self.measure = measure
        self._members = members_of(answers)
        self._match = _MATCHINGS[matching]
        self.texts = np.array(self._members.names, dtype=object)
        self.n_texts = np.diff(self._members.start)
        """Shape (n_answers,): how many texts each answer holds."""

    @property
    def has_sets(self) -> bool:
        """Whether some answer holds several texts."""
        return bool(self.n_texts.max(initial=0) > 1)

    def scores(self, first: Ints, second: Ints) -> Floats:
        """Return the score of each pair of answers. Equal answers score 1 without asking the measure."""
        scores = np.ones(len(first))
        differ = first != second
        scores[differ] = self.compare(first[differ], second[differ]).score
        return scores

    def between(self, first: Ints, second: Ints) -> Floats:
        return 1 - self.scores(first, second)

    def total(self, cells: Cells, weight: Floats) -> Floats:
        group_start = np.searchsorted(cells.group, cells.group, "left")
        group_end = np.searchsorted(cells.group, cells.group, "right")
        source, target = expand_ranges(group_start, group_end - group_start)
        return group_sums(source, weight[target] * self.between(cells.code[source], cells.code[target]), len(weight))

    def compare(self, first: Ints, second: Ints) -> ScoredPairs:
        """Score each pair of answers, and keep the scores of the texts within them."""
        # The lower code gives the rows, so that a tie in greedy matching falls the same way whoever came first.
        row_answer = np.minimum(first, second)
        column_answer = np.maximum(first, second)
        n_rows = self.n_texts[row_answer]
        n_columns = self.n_texts[column_answer]
        check_size(int(n_rows @ n_columns))

        cell_pair, cell = expand_ranges(np.zeros_like(row_answer), n_rows * n_columns)
        row, column = np.divmod(cell, n_columns[cell_pair])
        first_text = self._members.member[self._members.start[row_answer][cell_pair] + row]
        second_text = self._members.member[self._members.start[column_answer][cell_pair] + column]
        cell_score = self._score_texts(first_text, second_text)
        matched = self._match_cells(cell_score, n_rows, n_columns)

        total = group_sums(cell_pair, cell_score * matched, len(first))  # A product, so that any NaN reaches the total.
        score = np.where(first == second, 1.0, safe_divide(2 * total, n_rows + n_columns, 1.0))
        return ScoredPairs(score, cell_pair, first_text, second_text, cell_score, matched)

    def _score_texts(self, first: Ints, second: Ints) -> Floats:
        place, used = compact(np.append(first, second), len(self.texts))
        return self.measure.scores_at(self.texts[used].tolist(), place[: len(first)], place[len(first) :])

    def _match_cells(self, cell_score: Floats, n_rows: Ints, n_columns: Ints) -> Bools:
        """Match the texts of each pair. All the pairs whose tables have one shape are matched together."""
        matched = np.ones(len(cell_score), dtype=bool)
        n_cells = n_rows * n_columns
        first_cell = np.cumsum(n_cells) - n_cells
        base = int(n_columns.max(initial=0)) + 1
        shape_key = n_rows * base + n_columns
        for key in np.unique(shape_key[n_cells > 1]):
            height, width = divmod(key, base)
            cells = first_cell[shape_key == key, None, None] + np.arange(height * width).reshape(height, width)
            matched[cells] = self._match(np.nan_to_num(cell_score[cells]))
        return matched


def check_size(n_pairs: int) -> None:
    """Stop before any work is done if there are too many pairs of texts to compare."""
    if n_pairs > MAX_PAIRS:
        raise InputError(
            f"Soft agreement would compare {n_pairs:,} pairs of texts, and the limit is {MAX_PAIRS:,}. "
            "Check that --item names the right column, or use a sample of the items."
        )


def _match_hungarian(tables: Floats) -> Bools:
    """Choose in each table, of shape (n_tables, n_rows, n_columns), the matching with the largest total score."""
    if min(tables.shape[1:]) == 1:
        return _match_greedily(tables)
    from scipy.optimize import linear_sum_assignment

    chosen = np.zeros(tables.shape, dtype=bool)
    for table, table_chosen in zip(tables, chosen, strict=True):
        table_chosen[linear_sum_assignment(table, maximize=True)] = True
    return chosen


def _match_greedily(tables: Floats) -> Bools:
    """Choose in each table the best cell whose row and column are free, until none is left."""
    n_tables, n_rows, n_columns = tables.shape
    free = tables.copy()
    chosen = np.zeros(tables.shape, dtype=bool)
    table = np.arange(n_tables)
    for _ in range(min(n_rows, n_columns)):
        row, column = np.divmod(free.reshape(n_tables, -1).argmax(axis=1), n_columns)
        chosen[table, row, column] = True
        free[table, row, :] = -1
        free[table, :, column] = -1
    return chosen


_MATCHINGS = {"hungarian": _match_hungarian, "greedy": _match_greedily}
