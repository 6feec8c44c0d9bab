"""Putting cells back into their columns, after a lost or stray separator has shifted them.

A row's non-empty cells keep their order and their text. They go to the columns where they look most at home, judged
by what the column holds in well-formed rows and by the other annotators' versions of the same row.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from math import inf, log

from rapidfuzz.distance import Levenshtein

from peerrank.adjudication.align.ballots import Row
from peerrank.adjudication.align.text import normalised

# In log-likelihood: what it is worth that another version has the same text in a column, and what joining costs.
_PEER = 4.0
_JOIN = 4.0
_STAY = 0.01
# A row of the right length is moved only on strong evidence, or the repair would hide real disagreement.
_MARGIN = 4.0
_SAMPLE = 5000
_LETTERS, _DIGITS = re.compile(r"[^\W\d]+( [^\W\d]+)*"), re.compile(r"\d")


class Profiles:
    """Counts of the words and shapes that each column holds."""

    def __init__(self) -> None:
        self._counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._cells: Counter[str] = Counter()
        self._anywhere: Counter[str] = Counter()
        self._total = 0

    def learn(self, columns: Sequence[str], rows: Sequence[Row]) -> None:
        for row in rows:
            if len(row) == len(columns) and min(self._cells[column] for column in columns) < _SAMPLE:
                for column, cell in zip(columns, row, strict=True):
                    if cell is not None:
                        features = _features(normalised(cell))
                        self._counts[column].update(features)
                        self._anywhere.update(features)
                        self._cells[column] += 1
                        self._total += 1

    def fit(self, column: str, text: str) -> float:
        """The log of how much likelier the text's shape, and its average word, are in this column than in any."""
        ratios = []
        for feature in _features(text):
            overall = (self._anywhere[feature] + 1) / (self._total + 1)
            expected = overall * self._cells[column]
            ratios.append(log((self._counts[column][feature] + 0.5) / (expected + 0.5)))
        return ratios[0] + (sum(ratios[1:]) / len(ratios[1:]) if text else 0.0)


@lru_cache(maxsize=2**14)
def _features(text: str) -> tuple[str, ...]:
    return ("#" + _DIGITS.sub("9", _LETTERS.sub("a", text)), *text.split())


def repaired(versions: Sequence[Row], columns: Sequence[str], profiles: Profiles) -> list[Row]:
    """The versions of one row, each with a cell for every column. One that needed no change is the same object."""
    whole = [place for place, row in enumerate(versions) if len(row) == len(columns)]
    # A shift disturbs at least three columns, and most rows have fewer in dispute.
    if len(whole) == len(versions) and sum(len(set(cells)) > 1 for cells in zip(*versions, strict=True)) < 3:
        return list(versions)
    texts = [[normalised(cell or "") for cell in row] for row in versions]
    result = list(versions)
    for place, row in enumerate(versions):
        peers = [texts[other] for other in whole if other != place]
        if place not in whole:
            result[place] = _Placing(row, columns, peers, profiles).best()
        elif None not in row and any(_is_displaced(texts[place], peer) for peer in peers):
            moved = _Placing(row, columns, peers, profiles).best()
            gain = sum(
                profiles.fit(column, normalised(new or "")) - profiles.fit(column, old)
                for column, new, old in zip(columns, moved, texts[place], strict=True)
            )
            result[place] = moved if gain > _MARGIN else row
    return result


def _is_displaced(row: Sequence[str], peer: Sequence[str]) -> bool:
    """Whether two or more cells stand in the peer's row as well, but in other columns."""
    return (
        row != peer
        and sum(bool(text) and text != there and text in peer for text, there in zip(row, peer, strict=True)) > 1
    )


class _Placing:
    """The search for the best columns of one row's cells."""

    def __init__(self, row: Row, columns: Sequence[str], peers: Sequence[Sequence[str]], profiles: Profiles) -> None:
        filled = [(place, cell) for place, cell in enumerate(row) if cell and cell.strip()]
        # Bare punctuation is often a stand-in for an empty cell, so it is the first to give way in a long row.
        worded = [(place, cell) for place, cell in filled if normalised(cell)]
        self._cells = worded if len(filled) > len(columns) else filled
        self._columns, self._peers, self._profiles = columns, peers, profiles

    def best(self) -> Row:
        count = len(self._cells)
        surplus = max(0, count - len(self._columns))
        # For each number of cells used so far: the best score, and the row that has it.
        states: dict[int, tuple[float, Row]] = {0: (0.0, [])}
        for column in range(len(self._columns)):
            following: dict[int, tuple[float, Row]] = {}
            for used, (score, row) in states.items():
                for end in range(used, min(count, used + 1 + surplus) + 1):
                    if count - end <= len(self._columns) - column - 1 + surplus:
                        text = " ".join(cell for _, cell in self._cells[used:end])
                        total = score + self._score(column, normalised(text)) - _JOIN * max(0, end - used - 1)
                        total += _STAY * (end > used and self._cells[used][0] == column)
                        if total > following.get(end, (-inf,))[0]:
                            following[end] = (total, [*row, text])
            states = following
        return states[count][1]

    def _score(self, column: int, text: str) -> float:
        likeness = [Levenshtein.normalized_similarity(text, peer[column]) for peer in self._peers]
        return self._profiles.fit(self._columns[column], text) + _PEER * sum(likeness) / max(1, len(likeness))
