"""Scoring one answer against another, where an answer is a set of texts and usually holds just one.

The texts of two sets are matched one to one. The sets score twice the matched total over the number of their texts.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from peerrank.coefficients.distances import total_by_pairs
from peerrank.coefficients.members import members_of
from peerrank.data.ids import compact
from peerrank.data.ratings import Cells, group_sums, safe_divide
from peerrank.errors import InputError
from peerrank.similarity.matching import lay_out_tables, match_cells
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
        self._matching = matching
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
        return total_by_pairs(self, cells, weight)

    def compare(self, first: Ints, second: Ints) -> ScoredPairs:
        """Score each pair of answers, and keep the scores of the texts within them."""
        # The lower code gives the rows, so that a tie in greedy matching falls the same way whoever came first.
        row_answer = np.minimum(first, second)
        column_answer = np.maximum(first, second)
        n_rows = self.n_texts[row_answer]
        n_columns = self.n_texts[column_answer]
        check_size(int(n_rows @ n_columns))

        tables = lay_out_tables(self._members.start, row_answer, column_answer)
        cell_pair = tables.cell_pair
        first_text = self._members.member[tables.row_member]
        second_text = self._members.member[tables.column_member]
        cell_score = self._score_texts(first_text, second_text)
        matched = match_cells(tables, cell_score, self._matching)

        total = group_sums(cell_pair, cell_score * matched, len(first))  # A product, so that any NaN reaches the total.
        score = np.where(first == second, 1.0, safe_divide(2 * total, n_rows + n_columns, 1.0))
        return ScoredPairs(score, cell_pair, first_text, second_text, cell_score, matched)

    def _score_texts(self, first: Ints, second: Ints) -> Floats:
        place, used = compact(np.append(first, second), len(self.texts))
        return self.measure.scores_at(self.texts[used].tolist(), place[: len(first)], place[len(first) :])


def check_size(n_pairs: int) -> None:
    """Stop before any work is done if there are too many pairs of texts to compare."""
    if n_pairs > MAX_PAIRS:
        raise InputError(
            f"Soft agreement would compare {n_pairs:,} pairs of texts, and the limit is {MAX_PAIRS:,}. "
            "Check that --item names the right column, or use a sample of the items."
        )
