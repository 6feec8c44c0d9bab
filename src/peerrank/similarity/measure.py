"""The interface of every measure, and the rules that all of them share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from peerrank.data.names import folded
from peerrank.errors import InputError
from peerrank.notices import Notice
from peerrank.progress import report_progress
from peerrank.stats.arrays import Floats, Ids, Ints
from peerrank.wording import quoted

STAGE = "Comparing texts"


class Measure(ABC):
    """A symmetric score from 0 to 1. Identical texts score 1, and an empty text scores 0 against any other.

    A subclass supplies `compare`, which sees only the distinct pairs that those rules leave open.
    """

    name: str
    affordable_pairs = 500_000
    """About how many pairs can be scored without a long wait."""
    threshold = 0.5
    """The score from which two texts count as the same, where a yes or no is needed."""

    def scores(self, first: Sequence[str], second: Sequence[str]) -> Floats:
        """Return the score of each pair of texts. It is NaN only where a judge's verdict could not be read."""
        positions = np.arange(len(first))
        return self.scores_at([*first, *second], positions, positions + len(first))

    def scores_at(self, texts: Sequence[str], first: Ints, second: Ints) -> Floats:
        """Return the scores of pairs that are given as positions in `texts`. Each distinct pair is compared once."""
        prepared = [self.prepare(text) for text in texts]
        code_of = {text: code for code, text in enumerate(sorted(dict.fromkeys(prepared)))}
        distinct = np.array(list(code_of), dtype=object)
        codes = np.array([code_of[text] for text in prepared], dtype=np.int64)
        low = np.minimum(codes[first], codes[second])
        high = np.maximum(codes[first], codes[second])
        scores = (low == high).astype(np.float64)
        # An empty text sorts first, so it can only be the lower of two codes.
        to_compare = (low != high) & (distinct != "")[low]
        if to_compare.any():
            pair_codes = low[to_compare] * len(distinct) + high[to_compare]
            distinct_pairs, pair_index = np.unique(pair_codes, return_inverse=True)
            scores[to_compare] = self.compare(distinct, *np.divmod(distinct_pairs, len(distinct)))[pair_index]
        return scores

    def prepare(self, text: str) -> str:
        """Return the text as the measure sees it."""
        return folded(text)

    @abstractmethod
    def compare(self, texts: Ids, first: Ints, second: Ints) -> Floats:
        """Score distinct pairs of different, prepared, non-empty texts, which are given as positions in `texts`."""

    def warnings(self) -> list[Notice]:
        """Return what the user should know about the scoring so far."""
        return []

    def settings(self) -> dict[str, Any]:
        """Return what a result records about the measure."""
        return {"soft": self.name}

    def usage(self) -> dict[str, int] | None:
        """Return the requests and tokens so far, or None if the measure calls no server."""
        return None


class FunctionMeasure(Measure):
    """A user's function. It is called once for each pair, with the texts as written and in sorted order."""

    affordable_pairs = 5_000

    def __init__(self, function: Callable[[str, str], float]) -> None:
        self.function = function
        self.name = getattr(function, "__name__", type(function).__name__)
        self._scores: dict[tuple[str, str], float] = {}

    def prepare(self, text: str) -> str:
        return text

    def compare(self, texts: Ids, first: Ints, second: Ints) -> Floats:
        pairs = list(zip(texts[first], texts[second], strict=True))
        for done, pair in enumerate(pairs):
            report_progress(STAGE, done, len(pairs))
            if pair not in self._scores:
                self._scores[pair] = self._call_function(*pair)
        return np.clip([self._scores[pair] for pair in pairs], 0.0, 1.0)

    def _call_function(self, first: str, second: str) -> float:
        """Return the function's score for a pair, and refuse anything but a number from 0 to 1."""
        answer = self.function(first, second)
        if is_score(answer):
            return float(answer)
        raise InputError(
            f"The measure {quoted(self.name)} gave {quoted(answer)} for {quoted(first)} and {quoted(second)}. "
            "It must return a number from 0 to 1."
        )


def is_score(answer: Any) -> bool:
    """Tell whether what a user's function returned is a number from 0 to 1."""
    with suppress(TypeError, ValueError):
        return -1e-6 <= float(answer) <= 1 + 1e-6  # A cosine in single precision can round past 1.
    return False
