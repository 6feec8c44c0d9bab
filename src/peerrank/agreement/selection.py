"""The first stages of `agree`: reading the input, choosing its questions, and telling the models from the people."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from peerrank.agreement import notices
from peerrank.agreement.gold import add_gold
from peerrank.agreement.options import PERIODS, AgreeOptions
from peerrank.agreement.regions.support import check_regions
from peerrank.data.build import settle_repeats, take
from peerrank.data.context import TIME
from peerrank.data.convert import ranks_from_rankings, scores_from_rankings
from peerrank.data.judgements import Judgements
from peerrank.data.names import folded
from peerrank.data.questions import Answers, Question, Rankings, Scores, named_raters
from peerrank.errors import InputError
from peerrank.io.api import Input, as_judgements
from peerrank.notices import Notice
from peerrank.wording import listed


class Grouping(NamedTuple):
    """What --by groups the judgements by: a column's values or, given a period, the day, week or month of its dates."""

    column: str
    period: str | None


class Selection(NamedTuple):
    """The questions to measure, and the raters whom the options name, as the export spells them."""

    questions: list[Scores | Answers]
    people_only: list[Scores | Answers]
    """The same questions without the judgements of the models, which have no say in agreement or consensus."""
    models: list[str]
    pair: list[str]


def read_input(data: Input, options: AgreeOptions) -> tuple[Judgements, Grouping | None]:
    """Read the judgements, with the columns that --confidence and --by need.

    `--by week` means a column named "week" if there is one, and otherwise the week of the export's own times.
    """
    if options.soft and not options.kind and not isinstance(data, Judgements):
        options = replace(options, kind="text")
    context = [] if options.confidence is None else [options.confidence]
    if options.by is None:
        return as_judgements(data, options, context), None

    by = str(options.by)
    date_column, _, period = by.rpartition(":")  # With no colon, `period` is the whole of `by`.
    if date_column and period in PERIODS:
        return as_judgements(data, options, [*context, date_column]), Grouping(date_column, period)

    # Looking for a column that may not exist would use up a stream, so there a period always means the times.
    may_be_period = by in PERIODS
    if not (may_be_period and _holds_stream(data)):
        try:
            judgements = as_judgements(data, options, [*context, options.by])
        except InputError as error:
            if not may_be_period or error.code != "column_not_found":
                raise
        else:
            from peerrank.agreement.rounds import split_rounds

            return split_rounds(judgements, by), Grouping(by, None)
    return as_judgements(data, options, [*context, TIME]), Grouping(TIME, period)


def select_questions(judgements: Judgements, options: AgreeOptions) -> tuple[Selection, list[Notice]]:
    """Choose the questions to measure, attach their known answers, and set the models apart."""
    measurable, warnings = _measurable_questions(judgements)
    warnings += check_regions(measurable, judgements.warnings, options)
    names = [question.name for question in measurable if question.kind != "regions"]
    questions = []
    for question in measurable:
        with_gold, gold_notices = add_gold(question, options.gold if question.name in names else None, names)
        questions.append(with_gold)
        warnings += gold_notices

    models = _find_raters(questions, options.model_raters, "--model-raters")
    pair = _find_raters(questions, options.pair, "--pair")
    if not models:
        return Selection(questions, questions, models, pair), warnings
    questions, model_notices = _answered_by_people(questions, models)
    people_only = [take(question, ~np.isin(question.raters, models)[question.rater]) for question in questions]
    return Selection(questions, people_only, models, pair), warnings + model_notices


def _holds_stream(data: Input) -> bool:
    """Tell whether some input can be read only once: an open file, or standard input."""
    sources = data if isinstance(data, list | tuple) else [data]
    return any(hasattr(source, "read") or (isinstance(source, str | Path) and str(source) == "-") for source in sources)


def _measurable_questions(judgements: Judgements) -> tuple[list[Scores | Answers], list[Notice]]:
    """Return the questions on which a judgement gives an item one answer.

    Questions about the review itself, such as a reviewer's expertise, are kept only if there are no others.
    """
    measurable: list[Scores | Answers] = []
    unranked: list[str] = []
    warnings: list[Notice] = []
    for question in judgements.questions:
        converted: Question | None = question
        if isinstance(question, Rankings):
            converted, ranking_notices = _rankings_as_scores(question)
            warnings += ranking_notices
        if isinstance(converted, Scores) and _has_repeats(converted):
            # A PGF file may hold several scores by one rater on an item, and a rater must not agree with themselves.
            converted, _ = settle_repeats(converted, "mean")
            warnings.append(notices.repeated_scores(question=question.name))
        if isinstance(converted, Scores | Answers):
            measurable.append(converted)
        else:
            unranked.append(question.name)

    has_sides = "sides" in judgements.reading
    if not measurable:
        raise InputError(
            f"{judgements.source} holds only rankings or pairs ({listed(unranked)}). "
            f"{notices.advice_on_comparisons(has_sides)}",
            code="only_rankings",
        )
    if unranked:
        warnings.append(notices.comparisons_left_out(questions=unranked, has_sides=has_sides))

    about_items = [question for question in measurable if not question.aside]
    about_review = [question.name for question in measurable if question.aside]
    if about_items and about_review:
        warnings.append(notices.review_questions_left_out(questions=about_review))
    return about_items or measurable, warnings


def _rankings_as_scores(rankings: Rankings) -> tuple[Scores | None, list[Notice]]:
    """Return the scores that the lists carry or, without any, the ranks. None means that items have no single rank."""
    scores = scores_from_rankings(rankings)
    if scores is not None:
        return scores, []
    ranks = ranks_from_rankings(rankings)
    task_of_list = rankings.item_task[rankings.item[rankings.start[:-1]]]
    items_in_task = np.bincount(rankings.item_task)[task_of_list]
    if ranks is not None and (rankings.lengths < items_in_task).any():
        return ranks, [notices.partial_rankings(question=rankings.name)]
    return ranks, []


def _has_repeats(question: Scores) -> bool:
    return bool(((np.diff(question.item) == 0) & (np.diff(question.rater) == 0)).any())


def _find_raters(questions: Sequence[Question], names: Sequence[str] | None, flag: str) -> list[str]:
    """Return the raters that an option names, as the export spells them. An exact spelling wins over a folded one."""
    if not names:
        return []
    known = sorted(named_raters(questions))
    spelling = {folded(rater): rater for rater in known} | {rater: rater for rater in known}
    unknown = [name for name in names if name not in spelling and folded(name) not in spelling]
    if unknown:
        choices = f"The raters are {listed(known, 30)}." if known else "The export does not name its raters."
        raise InputError(f"{flag} names {listed(unknown)}, who gave no judgement. {choices}", code="rater_not_found")
    return list(dict.fromkeys(spelling.get(name) or spelling[folded(name)] for name in names))


def _answered_by_people(
    questions: list[Scores | Answers], models: list[str]
) -> tuple[list[Scores | Answers], list[Notice]]:
    """Leave out the questions that only models answered."""
    models_only = [question.name for question in questions if set(question.raters) <= set(models)]
    if len(models_only) == len(questions):
        raise InputError(
            "Every rater is a model, so there are no people to test them against. Add people's answers to some of the "
            "items, or leave out --model-raters to compare the models with each other.",
            code="no_people",
        )
    kept = [question for question in questions if question.name not in models_only]
    return kept, [notices.model_questions_left_out(questions=models_only)] if models_only else []
