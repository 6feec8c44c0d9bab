"""Reading with facets: conditions, such as stations, under each of which a rater may judge the same item.

A reader takes a rater's second judgement of an item for a repeat, and keeps the first in `question.earlier`. This
module puts those back, and makes an item under each condition an item of its own, as in `Ana / station 2`. So it
serves every format and layout.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from peerrank.data.build import code_id_fields, settle_repeats
from peerrank.data.context import TIME, WEIGHT, Context
from peerrank.data.history import restore_history
from peerrank.data.ids import Coded, Factorized, code_ids, code_names, compact, concatenate_cells, constant
from peerrank.data.judgements import Facets, Judgements
from peerrank.data.names import folded, pick, unify_spelling
from peerrank.data.questions import Answers, ItemKey, Scores
from peerrank.errors import InputError
from peerrank.io.checks import object_to_many_repeats
from peerrank.io.options import ReadOptions
from peerrank.notices import Notice
from peerrank.options import ColumnRef
from peerrank.wording import listed, quoted

_IN_COLUMNS = ":columns"
"""After a facet's name, this says that each column of scores is one of its levels."""
_JOINED_QUESTION = "score"
"""The name of the one question that such columns make."""


class Facet(NamedTuple):
    """A column of levels or, with `is_across_questions`, the facet whose levels are the questions themselves."""

    name: str
    is_across_questions: bool = False


def keeping_repeats(options: ReadOptions) -> ReadOptions:
    """Return options under which a reader neither averages nor refuses what only a facet tells apart."""
    if options.facet and options.duplicates in ("mean", "error"):
        return options.changed({"duplicates": "last"})
    return options


def find_facets(judgements: Judgements, names: Sequence[ColumnRef]) -> list[Facet]:
    """Look up the names that `--facet` gives."""
    facets = [_find_facet(judgements, name) for name in names]
    if len({facet.name for facet in facets}) < len(facets) or sum(facet.is_across_questions for facet in facets) > 1:
        raise InputError(f"{judgements.source}: --facet names the same thing twice, in {listed(names)}. Leave one out.")
    return facets


def split_by_facets(judgements: Judgements, facets: Sequence[Facet], options: ReadOptions) -> Judgements:
    """Make an item at each level of the facets an item of its own. The questions' contexts must have their columns."""
    if not facets:
        return judgements
    questions = []
    for question in judgements.questions:
        if not isinstance(question, Scores | Answers):
            raise InputError(
                f"{judgements.source}: --facet needs scores, and {quoted(question.name)} holds rankings or pairs.",
                code="unsupported_design",
            )
        questions.append(_with_repeats_restored(question))
    for facet in facets:
        if facet.is_across_questions:
            questions = [_join_questions(questions, facet.name, judgements.source)]

    names = tuple(facet.name for facet in facets)
    # The reader's warnings of repeats were about other levels. Real repeats are found again below.
    warnings = [warning for warning in judgements.warnings if warning.code != "repeated_judgements"]
    parts: dict[str, tuple[str, ...]] = {}
    split_questions = []
    for question in questions:
        levels, spelling_warnings = _code_levels(question, names, options, judgements.source)
        item, question_parts = _join_ids([Coded(question.item, question.items), *levels])
        split, repeat_warnings = _with_items(question, item, question_parts, options)
        parts |= question_parts
        split_questions.append(split)
        warnings += [*spelling_warnings, *repeat_warnings]
    if not options.duplicates and (objection := object_to_many_repeats(split_questions)):
        raise objection.as_error(judgements.source)

    return replace(
        judgements,
        questions=tuple(split_questions),
        reading={**judgements.reading, "facet": ", ".join(names)},
        titles=_for_each_level(judgements.titles, parts),
        texts=_for_each_level(judgements.texts, parts),
        authors=_for_each_level(judgements.authors, parts),
        warnings=tuple(dict.fromkeys(warnings)),
        _facets=Facets(names, parts),
    )


def _find_facet(judgements: Judgements, wanted: ColumnRef) -> Facet:
    """Find a facet's column. Failing that, `station` stands for questions such as `Station 1` and `Station 2`."""
    contexts = (question.context for question in judgements.questions)
    columns = list(dict.fromkeys(name for context in contexts for name in context if name not in (TIME, WEIGHT)))
    questions = [question.name for question in judgements.questions if not question.aside]
    name = str(wanted)
    if name.endswith(_IN_COLUMNS) and name != _IN_COLUMNS:
        return Facet(name.removesuffix(_IN_COLUMNS), is_across_questions=True)
    try:
        return Facet(columns[pick(columns, wanted, "column", "--facet")])
    except InputError as error:
        cause = str(error) if columns else "--facet names a column, and this format has none."
        message = f"{judgements.source}: {cause}"
        if len(questions) > 1:
            if all(folded(name) in folded(question) for question in questions):
                return Facet(name, is_across_questions=True)
            message += f" If {listed(questions)} are its levels, give --facet {quoted(name + _IN_COLUMNS)}."
        raise InputError(message, code=error.code) from None


def _with_repeats_restored(question: Scores | Answers) -> Scores | Answers:
    """Return the question with every judgement that was read, each with its context."""
    if question.earlier is None:
        return question
    history = restore_history(question)
    context = _stack_contexts([question.earlier.context, question.context]).take(history.source_row)
    dropped = {reason: count for reason, count in question.dropped.items() if reason != "superseded"}
    return replace(history.question, context=context, dropped=dropped)


def _stack_contexts(contexts: Sequence[Context]) -> Context:
    """Lay contexts end to end, with the columns that all of them have."""
    names = [name for name in contexts[0] if all(name in context for context in contexts)]
    columns = {name: concatenate_cells([context.cells(name) for context in contexts]) for name in names}
    return Context(columns, decimal=contexts[0].decimal)


def _share_scale(first: Scores, second: Scores) -> bool:
    """Tell whether two questions state the same scale, and their scores have some of it in common."""
    is_stated_alike = (first.words, first.scale, first.out_of) == (second.words, second.scale, second.out_of)
    ranges_meet = first.score.min() <= second.score.max() and second.score.min() <= first.score.max()
    return bool(is_stated_alike and (ranges_meet or first.scale))


def _join_questions(questions: Sequence[Scores | Answers], facet: str, source: str) -> Scores:
    """Make one question of several, whose names become the levels of a facet. Its rows are not sorted."""
    scores: list[Scores] = []
    for question in questions:
        if question.aside or not isinstance(question, Scores) or (scores and not _share_scale(question, scores[0])):
            raise InputError(
                f"{source}: {quoted(question.name)} cannot be a level of {quoted(facet)}, as the levels must all hold "
                "scores of the items on one scale. Name their columns with --value, and any words with --order.",
                code="unsupported_design",
            )
        scores.append(question)

    keys = [key for question in scores for key in question.item_keys()]
    first_key = np.cumsum([0, *(len(question.items) for question in scores)])
    key_of_row = np.concatenate([question.item + start for question, start in zip(scores, first_key, strict=False)])
    task_of_key, tasks = code_names(np.arange(len(keys)), [task for task, _ in keys])
    raters = code_ids(concatenate_cells([Factorized(question.rater, list(question.raters)) for question in scores]))
    context = _stack_contexts([question.context for question in scores])
    levels = concatenate_cells([constant(question.name, len(question)) for question in scores])
    return replace(
        scores[0],
        name=_JOINED_QUESTION,
        tasks=tasks,
        items=np.array([item for _, item in keys], dtype=object),
        item_task=task_of_key,
        item=key_of_row,
        raters=raters.ids,
        rater=raters.codes,
        score=np.concatenate([question.score for question in scores]),
        gold={},
        dropped=dict(sum((Counter(question.dropped) for question in scores), Counter())),
        context=replace(context, columns={**context.columns, facet: levels}),
    )


def _code_levels(
    question: Scores | Answers, facets: Sequence[str], options: ReadOptions, source: str
) -> tuple[list[Coded], list[Notice]]:
    """Return each judgement's level of each facet. Spellings are unified as those of ids are."""
    all_levels = []
    warnings: list[Notice] = []
    for facet in facets:
        levels = question.context.coded(facet)
        blank_rows = np.flatnonzero(levels.codes < 0)
        if len(blank_rows):
            rater = question.raters[question.rater[blank_rows[0]]]
            item = question.items[question.item[blank_rows[0]]]
            others = f", as it is in {len(blank_rows) - 1:,} more" if len(blank_rows) > 1 else ""
            raise InputError(
                f"{source}: {quoted(facet)} is blank in a judgement of {quoted(item)} by {quoted(rater)}{others}. "
                "Fill it in on every row."
            )
        if not options.exact_ids:
            levels, spelling_warnings = unify_spelling(levels, facet)
            warnings += spelling_warnings
        all_levels.append(levels)
    return all_levels, warnings


def _join_ids(columns: Sequence[Coded]) -> tuple[Coded, dict[str, tuple[str, ...]]]:
    """Return each row's joined id, such as `Ana / S1`, and the parts of each of those ids."""
    codes = np.zeros_like(columns[0].codes)
    for column in columns:
        codes, used = compact(codes * len(column.ids) + column.codes, (int(codes.max()) + 1) * len(column.ids))
    row_of_code = np.empty(len(used), dtype=np.int64)
    row_of_code[codes] = np.arange(len(codes))
    parts = list(zip(*(column.ids[column.codes[row_of_code]].tolist() for column in columns), strict=True))
    ids = list(map(" / ".join, parts))
    return code_names(codes, ids), dict(zip(ids, parts, strict=True))


def _with_items(
    question: Scores | Answers, item: Coded, parts: Mapping[str, tuple[str, ...]], options: ReadOptions
) -> tuple[Scores | Answers, list[Notice]]:
    """Return the question with these items, and with a rater's repeats on one of them settled."""
    id_fields = code_id_fields(
        Coded(question.item_task[question.item], question.tasks), item, Coded(question.rater, question.raters)
    )
    gold = _for_each_level(question.gold, parts)
    gold_raters = _for_each_level(question.gold_raters, parts)
    return settle_repeats(replace(question, **id_fields, gold=gold, gold_raters=gold_raters), options.duplicates)


def _for_each_level(values: Mapping[ItemKey, Any], parts: Mapping[str, tuple[str, ...]]) -> dict[ItemKey, Any]:
    """Return what is known of each item, such as its title, under the ids that it has at the levels of the facets."""
    if not values:
        return {}
    joined_ids = defaultdict(list)
    for joined_id, (item, *_) in parts.items():
        joined_ids[item].append(joined_id)
    return {(task, joined_id): value for (task, item), value in values.items() for joined_id in joined_ids[item]}
