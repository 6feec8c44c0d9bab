"""An export as documents: each task is one, with a row for each item and a column for each question.

A question of spans is a further part of that document, with a row for each place in an item's text.
"""

from collections.abc import Container, Iterator, Sequence
from itertools import groupby
from typing import Any

from peerrank.adjudication.align import spans
from peerrank.adjudication.align.ballots import TABLE, Document, Grid, Rule, Slot, Tally
from peerrank.data.judgements import Judgements
from peerrank.data.numbers import number_text
from peerrank.data.questions import Answers, ItemKey, Question, Scores
from peerrank.errors import InputError


def raters_of(data: Judgements) -> list[str]:
    return sorted({rater for question in data.questions for rater in question.raters})


def grids_of(data: Judgements, raters: Sequence[str], tally: Tally, known: Container[ItemKey] = ()) -> Iterator[Grid]:
    """Of the items that are not `known`. A rater who did not answer has no vote on that field."""
    questions = [question for question in data.questions if question.kind != "rankings" and not question.aside]
    if not questions:
        raise InputError(f"{data.source} holds only rankings, which `peerrank grade` combines.")
    if any(question.anonymous for question in questions):
        raise InputError(f"{data.source} does not say who gave each answer, so votes cannot be weighed.")
    tally.warnings += data.warnings
    tally.dropped.update(data.counts["dropped"])
    tally.dropped["ranking or remark on the review"] += sum(len(one) for one in data.questions if one not in questions)
    parts = [[one for one in questions if one.kind != "spans"], *([one] for one in questions if one.kind == "spans")]
    for part in filter(None, parts):
        rows = _rows(part, raters, tally)
        columns = tuple(question.name for question in part)
        exact = frozenset(column for column, question in enumerate(part) if question.kind != "text")
        rules = tuple(map(_rule, part))
        new = (key for key in rows if key not in known)
        in_order = sorted(new, key=lambda key: (key[0], len(key[1]) if key[1].isdecimal() else 0, key[1]))
        for task, items in groupby(in_order, key=lambda key: key[0]):
            slots = []
            for key in items:
                versions = dict(sorted(rows[key].items()))
                if part[0].kind == "spans":
                    places = spans.clusters({who: row[0] for who, row in versions.items()})
                    source = data.texts.get(key) or data.titles.get(key)
                    slots += [Slot({who: [text] for who, text in one.items()}, key[1], source) for one in places]
                else:
                    slots.append(Slot(versions, key[1], data.titles.get(key)))
            yield Grid(Document(task, columns, exact, TABLE, rules), slots)


def _rows(questions: Sequence[Question], raters: Sequence[str], tally: Tally) -> dict[ItemKey, dict[int, list[Any]]]:
    numbers = {name: number for number, name in enumerate(raters)}
    rows: dict[ItemKey, dict[int, list[Any]]] = {}
    for column, question in enumerate(questions):
        keys, names = question.item_keys(), question.raters.tolist()
        for item, rater, cell in zip(question.item.tolist(), question.rater.tolist(), _cells(question), strict=True):
            if (who := numbers.get(names[rater])) is None:
                tally.dropped["answer of another rater"] += 1
            else:
                rows.setdefault(keys[item], {}).setdefault(who, [None] * len(questions))[column] = cell
    return rows


def _cells(question: Question) -> list[Any]:
    """Each judgement as text; spans as they are."""
    if isinstance(question, Scores):
        return [
            question.words[int(score) - 1] if question.words and score.is_integer() else number_text(score)
            for score in question.score.tolist()
        ]
    assert isinstance(question, Answers)
    is_spelt = question.kind in ("labels", "spans")
    spelt = [value if is_spelt or isinstance(value, str) else "; ".join(value) for value in question.values]
    return [spelt[code] for code in question.code.tolist()]


def _rule(question: Question) -> Rule:
    if isinstance(question, Scores):
        if question.words:
            return Rule("labels", question.words, is_declared=True)
        low, high = question.scale or (question.score.min(), question.score.max())
        return Rule("scores", (), (float(low), float(high)), is_declared=question.scale is not None)
    assert isinstance(question, Answers)
    if question.kind == "text":
        return Rule("text")
    members = question.values if question.kind == "labels" else (one for value in question.values for one in value)
    return Rule(question.kind, sorted({one.label if question.kind == "spans" else one for one in members}))
