"""Turns an export into documents: one for each task, with a row for each item and a column for each question.

Items have ids, so their rows need no matching. Each question of spans becomes a further document of the task's name,
with a row for each place in an item's text.
"""

from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from peerrank.adjudication import notices
from peerrank.adjudication.align.content import collect_contents
from peerrank.adjudication.align.grid import TABLE, AlignmentLog, Document, Grid, Rule, Slot
from peerrank.adjudication.align.spans import split_into_places
from peerrank.data.judgements import Judgements
from peerrank.data.numbers import number_text
from peerrank.data.questions import Answers, ItemKey, Question, Scores
from peerrank.errors import InputError


def list_raters(data: Judgements) -> list[str]:
    return sorted({rater for question in data.questions for rater in question.raters})


def line_up_export(
    data: Judgements, raters: Sequence[str], log: AlignmentLog, known: Container[ItemKey] = ()
) -> Iterator[Grid]:
    """Yield the grids of the items that are not `known`. A rater who did not answer has no vote on that field."""
    questions = _select_questions(data, log)
    plain_questions = [question for question in questions if question.kind != "spans"]
    if plain_questions:
        yield from _line_up_questions(data, plain_questions, raters, log, known)
    for question in questions:
        if question.kind == "spans":
            yield from _line_up_questions(data, [question], raters, log, known)


def _select_questions(data: Judgements, log: AlignmentLog) -> list[Question]:
    """Return the questions that can be voted on, and count the answers to the others as left out."""
    drawn = [question for question in data.questions if question.kind == "regions"]
    questions = [
        question for question in data.questions if question.kind not in ("rankings", "regions") and not question.aside
    ]
    if drawn and not questions:
        raise InputError(
            f"{data.source} holds only boxes or segments, which cannot be adjudicated. `peerrank agree` compares them, "
            "and gives the regions that most raters marked."
        )
    if not questions:
        raise InputError(f"{data.source} holds only rankings, which `peerrank grade` combines.")
    if any(question.anonymous for question in questions):
        raise InputError(f"{data.source} does not say who gave each answer, so votes cannot be weighed.")
    log.warnings += data.warnings
    log.dropped.update(data.counts["dropped"])
    for question in drawn:
        log.warnings.append(notices.regions_left_out(question=question.name))
        log.dropped["boxes or segments"] += len(question)
    n_unused = sum(len(question) for question in data.questions if question not in [*questions, *drawn])
    log.dropped["ranking or remark on the review"] += n_unused
    return questions


def _line_up_questions(
    data: Judgements, questions: Sequence[Question], raters: Sequence[str], log: AlignmentLog, known: Container[ItemKey]
) -> Iterator[Grid]:
    """Yield a grid for each task, with these questions as its columns. A question of spans must come alone."""
    answers = _answers_by_item(questions, raters, log)
    columns = tuple(question.name for question in questions)
    exact = frozenset(column for column, question in enumerate(questions) if question.kind != "text")
    rules = tuple(map(_describe_answers, questions))
    contents: dict[ItemKey, dict[str, str]] = {}
    for question in questions:
        # An item may lack answers to some questions, and a table's rows are reached through its answers.
        if not answers.keys() <= contents.keys():
            contents = collect_contents(data, question) | contents
    new_items = sorted((key for key in answers if key not in known), key=_item_order)
    for task, keys in groupby(new_items, key=lambda key: key[0]):
        slots: list[Slot] = []
        for key in keys:
            _, item = key
            versions = dict(sorted(answers[key].items()))
            slot = Slot(versions, item, data.titles.get(key), content=contents.get(key, {}))
            if questions[0].kind == "spans":
                slots += _split_span_slot(slot._replace(title=data.texts.get(key) or slot.title), versions)
            else:
                slots.append(slot)
        yield Grid(Document(task, columns, exact, TABLE, rules), slots)


def _item_order(key: ItemKey) -> tuple[str, int, str]:
    """Return a key that sorts items by task and id, with 9 before 10."""
    task, item = key
    return task, len(item) if item.isdecimal() else 0, item


def _split_span_slot(slot: Slot, versions: Mapping[int, list[Any]]) -> Iterator[Slot]:
    """Yield a row for each place in the item's text at which somebody has a span."""
    spans = {annotator: row[0] for annotator, row in versions.items()}
    for place in split_into_places(spans):
        yield slot._replace(versions={annotator: [text] for annotator, text in place.items()})


def _answers_by_item(
    questions: Sequence[Question], raters: Sequence[str], log: AlignmentLog
) -> dict[ItemKey, dict[int, list[Any]]]:
    """Return, for each item and annotator, a row with their answer to each question, or None where they gave none."""
    annotator_numbers = {name: number for number, name in enumerate(raters)}
    answers: dict[ItemKey, dict[int, list[Any]]] = {}
    for column, question in enumerate(questions):
        item_keys = question.item_keys()
        rater_names = question.raters.tolist()
        cells = _judgements_as_cells(question)
        for item, rater, cell in zip(question.item.tolist(), question.rater.tolist(), cells, strict=True):
            annotator = annotator_numbers.get(rater_names[rater])
            if annotator is None:
                log.dropped["answer of another rater"] += 1
            else:
                rows = answers.setdefault(item_keys[item], {})
                rows.setdefault(annotator, [None] * len(questions))[column] = cell
    return answers


def _judgements_as_cells(question: Question) -> list[Any]:
    """Return each judgement as text, except that spans stay as they are."""
    if isinstance(question, Scores):
        return [
            question.words[int(score) - 1] if question.words and score.is_integer() else number_text(score)
            for score in question.score.tolist()
        ]
    assert isinstance(question, Answers)
    cells: list[Any] = list(question.values)
    if question.kind not in ("labels", "spans"):
        cells = [value if isinstance(value, str) else "; ".join(value) for value in cells]
    return [cells[code] for code in question.code.tolist()]


def _describe_answers(question: Question) -> Rule:
    """Return the labels or the scale that the question declares, or else those that the annotators used."""
    if isinstance(question, Scores):
        if question.words:
            return Rule("labels", labels=question.words, is_declared=True)
        low, high = question.scale or (question.score.min(), question.score.max())
        is_whole = bool((question.score % 1 == 0).all())
        return Rule("scores", scale=(float(low), float(high)), is_declared=bool(question.scale), is_whole=is_whole)
    assert isinstance(question, Answers)
    if question.kind == "text":
        return Rule("text")
    if question.kind == "labels":
        labels = set(question.values)
    elif question.kind == "spans":
        labels = {span.label for spans in question.values for span in spans}
    else:
        labels = {label for label_set in question.values for label in label_set}
    return Rule(question.kind, labels=sorted(labels))
