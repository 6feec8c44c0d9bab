"""Telling ranks from scores where no name does: each rater's numbers are then a permutation of 1, 2, 3, ..."""

import math
from dataclasses import replace

import numpy as np

from peerrank.data import vocabulary as words
from peerrank.data.convert import rankings_of
from peerrank.data.judgements import Judgements
from peerrank.data.questions import Question, Scores
from peerrank.errors import Notice
from peerrank.io.options import ReadOptions
from peerrank.wording import quoted

_MOST_LISTS = 200
_BY_CHANCE = 1e-4


def are_ranks(lists: list[list[float]]) -> bool:
    """Whether nearly all are rankings, perhaps with ties, and too many for scores to have fallen so by chance."""
    lists = [own for own in lists if own]
    strict = [own for own in lists if sorted(own) == list(range(1, len(own) + 1))]
    if len(strict) < max(3, 0.7 * len(lists)) or len(set(map(tuple, strict))) == 1:
        return False
    highest = max(map(len, strict))
    chance = sum(math.lgamma(len(own) + 1) - len(own) * math.log(highest) for own in strict)
    tied = sum(min(own) == 1 and max(own) <= len(own) for own in lists)
    return highest > 2 and tied >= 0.9 * len(lists) and chance < math.log(_BY_CHANCE)


def with_ranks_found(judgements: Judgements, options: ReadOptions) -> Judgements:
    """Whatever the user says of the values holds instead."""
    if options.kind or options.scale or options.order or options.lower_is_better:
        return judgements
    questions, warnings = list(judgements.questions), list(judgements.warnings)
    for place, question in enumerate(questions):
        if isinstance(question, Scores) and _holds_ranks(question):
            questions[place] = question = replace(question, lower_is_better=True)
            # A few judges' ranks of many items stay numbers, so that their correlations can be measured.
            if judgements.reading.get("layout") != "a column per rater":
                questions[place] = replace(rankings_of(question), score=None, lower_is_better=False)
            text = (
                f"{quoted(question.name)}: each rater's numbers run 1, 2, 3, so they were read as ranks, with 1 best."
            )
            warnings.append(Notice("read_as_ranks", f"{text} If the highest is best, give --kind scores."))
    return replace(judgements, questions=tuple(questions), warnings=tuple(warnings))


def _holds_ranks(question: Question) -> bool:
    assert isinstance(question, Scores)
    if question.words or question.lower_is_better or words.mentions(question.name, words.SCORE):
        return False
    rows = np.flatnonzero(question.rater < _MOST_LISTS)[:100_000]
    owner = question.item_task[question.item[rows]] * _MOST_LISTS + question.rater[rows]
    order = np.argsort(owner, kind="stable")
    lists = np.split(question.score[rows][order], np.flatnonzero(np.diff(owner[order])) + 1)
    return are_ranks([own.tolist() for own in lists[:_MOST_LISTS]])
