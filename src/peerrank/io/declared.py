"""Applying what the user declares about the values: `--order`, `--scale`, `--lower-is-better`, `--kind`, `--unranked`.

They are applied here, after any reader, so that they mean the same for every format.
"""

from dataclasses import replace

import numpy as np

from peerrank.data.convert import (
    as_collections,
    as_labels,
    as_scores,
    is_numeric,
    label_numbers,
    rankings_from_scores,
    scores_from_rankings,
    with_unranked_last,
)
from peerrank.data.judgements import Judgements
from peerrank.data.numbers import number_text
from peerrank.data.questions import Answers, Kind, Question, Rankings, Scores
from peerrank.errors import InputError
from peerrank.io.notices import files as notices
from peerrank.io.options import ReadOptions
from peerrank.notices import Notice
from peerrank.wording import quoted


def apply_declarations(judgements: Judgements, options: ReadOptions) -> Judgements:
    """Return the judgements with each of these options applied to the questions that it fits."""
    questions = list(judgements.questions)
    warnings = list(judgements.warnings)
    try:
        if options.order:
            questions = _apply_order(questions, options.order)
        if options.scale or (options.lower_is_better and not _was_read_from_side_scores(judgements)):
            questions = _apply_scale_and_direction(questions, options, warnings)
        if options.kind:
            questions = _apply_kind(questions, options.kind, warnings)
        if options.unranked == "last":
            questions = [
                with_unranked_last(question) if isinstance(question, Rankings) else question for question in questions
            ]
    except InputError as error:
        raise InputError(f"{judgements.source}: {error}", code=error.code) from None
    return replace(judgements, questions=tuple(questions), warnings=tuple(warnings))


def _was_read_from_side_scores(judgements: Judgements) -> bool:
    """Tell whether pairs were made from two sides' scores. The reader has then applied `--lower-is-better` itself."""
    readings = judgements._reading.tables if judgements._reading else ()
    return any(reading.layout == "side-scores" for reading in readings)


def _apply_order(questions: list[Question], order: tuple[str, ...]) -> list[Question]:
    """Turn the questions that the order is meant for into scores.

    `--order poor,fair,good` does not say which questions it is for. It is taken to be for each question that has more
    than half of its labels in the order. If there is none, it is for those that have the largest share there. A label
    of such a question that is not in the order is an error, which names it.
    """
    unlisted_share = {}
    for position, question in enumerate(questions):
        if isinstance(question, Scores | Answers) and question.kind in ("scores", "labels"):
            unlisted_share[position] = float(label_numbers(as_labels(question).values, order).unread.mean())
    least = min(unlisted_share.values(), default=0)
    meant = {position for position, share in unlisted_share.items() if share == least or share < 0.5}
    return [
        as_scores(question, order) if position in meant and isinstance(question, Scores | Answers) else question
        for position, question in enumerate(questions)
    ]


def _apply_scale_and_direction(
    questions: list[Question], options: ReadOptions, warnings: list[Notice]
) -> list[Question]:
    """Apply `--scale` and `--lower-is-better` to every question with scores. Labels that are numbers become scores.

    A question about the review, such as confidence, keeps its own scale.
    """
    changed = []
    applied = False
    for question in questions:
        if isinstance(question, Answers) and options.kind != "labels" and is_numeric(question):
            question = as_scores(question)
        if isinstance(question, Scores | Rankings) and question.score is not None and not question.aside:
            if options.scale:
                _check_scale(question, options.scale)
            question = replace(
                question,
                scale=options.scale or question.scale,
                lower_is_better=options.lower_is_better or question.lower_is_better,
            )
            applied = True
        changed.append(question)
    if not applied:
        warnings.append(notices.no_scores_for_option(option="--scale" if options.scale else "--lower-is-better"))
    return changed


def _check_scale(question: Scores | Rankings, scale: tuple[float, float]) -> None:
    """Refuse a score that lies outside the declared scale."""
    scores = scores_from_rankings(question) if isinstance(question, Rankings) else question
    if scores is None:
        return
    lowest, highest = scale
    is_outside = (scores.score < lowest) | (scores.score > highest)
    if is_outside.any():
        row = int(np.argmax(is_outside))
        rater = quoted(scores.raters[scores.rater[row]])
        item = quoted(scores.items[scores.item[row]])
        raise InputError(
            f"{quoted(question.name)}: rater {rater} gave item {item} {number_text(scores.score[row])}, which is "
            f"outside --scale {','.join(map(number_text, scale))}. If the scale is another question's, give --value."
        )


def _apply_kind(questions: list[Question], kind: Kind, warnings: list[Notice]) -> list[Question]:
    """Convert the questions to this kind. Those that cannot be converted stay as they are, so long as one can be."""
    converted = []
    unfit_names = []
    errors = []
    for question in questions:
        try:
            converted.append(_convert(question, kind))
        except InputError as error:
            converted.append(question)
            unfit_names.append(question.name)
            errors.append(error)
    if len(errors) == len(questions):
        raise errors[0]
    if unfit_names:
        warnings.append(notices.kind_does_not_fit(kind=kind, questions=unfit_names))
    return converted


def _convert(question: Question, kind: Kind) -> Question:
    """Convert one question to this kind. Rankings can be converted only through the scores written beside them."""
    if question.kind == kind:
        return question
    values = scores_from_rankings(question) if isinstance(question, Rankings) else question
    if isinstance(values, Scores | Answers):
        if kind == "scores":
            return as_scores(values)
        if kind == "rankings":
            return rankings_from_scores(as_scores(values))
        if kind == "labels" and isinstance(values, Scores):
            return as_labels(values)
        if (kind == "sets" or kind == "text") and values.kind not in ("spans", "regions"):
            return as_collections(as_labels(values), kind)
    raise InputError(f"{quoted(question.name)} holds {question.kind}, which cannot be read as {kind}. See --kind.")
