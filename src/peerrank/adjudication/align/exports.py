"""An export as documents: each task is one, with a row for each item and a column for each question."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from peerrank.adjudication.align.ballots import Grid, Row, Slot, Tally
from peerrank.data.judgements import Judgements
from peerrank.data.numbers import number_text
from peerrank.data.questions import Answers, ItemKey, Question, Scores, Span
from peerrank.errors import InputError


def raters_of(data: Judgements) -> list[str]:
    return sorted({rater for question in data.questions for rater in question.raters})


def grids_of(data: Judgements, raters: Sequence[str], tally: Tally) -> Iterator[Grid]:
    """A rater who did not answer has no vote on that field."""
    questions = [question for question in data.questions if question.kind != "rankings" and not question.aside]
    if not questions:
        raise InputError(f"{data.source} holds only rankings, which `peerrank grade` combines.")
    if any(question.anonymous for question in questions):
        raise InputError(f"{data.source} does not say who gave each answer, so votes cannot be weighed.")
    tally.warnings += data.warnings
    tally.dropped.update(data.counts["dropped"])
    tally.dropped["ranking or remark on the review"] += sum(len(one) for one in data.questions if one not in questions)
    numbers = {name: number for number, name in enumerate(raters)}
    rows: dict[ItemKey, dict[int, Row]] = {}
    for column, question in enumerate(questions):
        keys, names = question.item_keys(), question.raters.tolist()
        for item, rater, text in zip(question.item.tolist(), question.rater.tolist(), _texts(question), strict=True):
            if (who := numbers.get(names[rater])) is None:
                tally.dropped["answer of another rater"] += 1
            else:
                rows.setdefault(keys[item], {}).setdefault(who, [None] * len(questions))[column] = text
    columns = tuple(question.name for question in questions)
    exact = frozenset(column for column, question in enumerate(questions) if question.kind != "text")
    in_order = sorted(rows, key=lambda key: (key[0], len(key[1]) if key[1].isdecimal() else 0, key[1]))
    for task, items in groupby(in_order, key=lambda key: key[0]):
        yield Grid(
            task, columns, [Slot(dict(sorted(rows[key].items())), key[1], data.titles.get(key)) for key in items], exact
        )


def _texts(question: Question) -> list[str]:
    if isinstance(question, Scores):
        return [
            question.words[int(score) - 1] if question.words and score.is_integer() else number_text(score)
            for score in question.score.tolist()
        ]
    assert isinstance(question, Answers)
    spelt = [_spelt(value) for value in question.values]
    return [spelt[code] for code in question.code.tolist()]


def _spelt(value: Any) -> str:
    if isinstance(value, Span):
        return f"{value.label} {'+'.join(f'{start}-{end}' for start, end in value.pieces)}"
    return value if isinstance(value, str) else "; ".join(map(_spelt, value))
