"""Answers as people read them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from peerrank.data.numbers import number_text
from peerrank.data.questions import Answers, Question, Scores, Span
from peerrank.data.ratings import runs
from peerrank.stats.arrays import Ints

NONE = "(none)"
_MOST_SHOWN = 50


def answer_name(answer: Any) -> str:
    """A label, a span, or a collection of either."""
    if isinstance(answer, str):
        return answer
    if isinstance(answer, Span):
        return f"{answer.label} {','.join(f'{start}-{end}' for start, end in answer.pieces)}"
    return "; ".join(map(answer_name, answer)) or NONE


def score_name(score: float, words: Sequence[str]) -> str:
    return words[int(score) - 1] if score % 1 == 0 and 1 <= score <= len(words) else number_text(score)


def answer_table(question: Question, items: Ints) -> pd.DataFrame:
    """Who said what about these items, up to a limit for each. `owner` is the item's place in `items`."""
    first, end = np.searchsorted(question.item, items), np.searchsorted(question.item, items, "right")
    owner, rows = runs(first, np.minimum(end - first, _MOST_SHOWN))
    if isinstance(question, Scores):
        answers = [score_name(score, question.words) for score in question.score[rows].tolist()]
    else:
        assert isinstance(question, Answers)
        answers = [answer_name(question.values[code]) for code in question.code[rows].tolist()]
    return pd.DataFrame({"owner": owner, "rater": question.raters[question.rater[rows]], "answer": answers})
