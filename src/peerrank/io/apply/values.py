"""Building scores or labels from a column of values, and reading the known answers beside it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from peerrank.data.build import build_answers, build_scores
from peerrank.data.convert import explain_unscored_labels, label_numbers
from peerrank.data.ids import Coded, Factorized, code_cells, code_names
from peerrank.data.names import folded, unify_spelling
from peerrank.data.numbers import (
    NOT_APPLICABLE,
    NOT_AVAILABLE,
    Numbers,
    full_marks,
    is_date,
    number_text,
    parse_numbers,
)
from peerrank.data.questions import Answers, ItemKey, Question, Scores
from peerrank.errors import InputError
from peerrank.io.advice import Suggestion, suggestion
from peerrank.io.apply.builder import QuestionBuilder
from peerrank.io.apply.collections import build_from_collections
from peerrank.io.cells import answer_reader, find_other_full_marks, is_list
from peerrank.io.notices import tables as notices
from peerrank.io.options import ReadOptions
from peerrank.notices import Notice
from peerrank.stats.arrays import Bools, Floats
from peerrank.wording import listed, quoted

_MOST_MISSING = 4
"""An offer of `--missing` names at most this many words."""
_FEWEST_SCORES = 6
"""Fewer scores than this do not show what the scale is."""
_MISSING_CODES = (99, 999, 9999, -9, -99, -999, -9999)
"""The numbers that statistics packages commonly write for no answer."""
_SHORT_MISSING_CODES = (-1, 7, 8, 9)
"""Surveys write these beside a short scale. They are ordinary scores on a longer one."""
_FEWEST_EXPECTED_IN_GAP = 7
"""If this many scores were to be expected on some steps of a scale, chance leaves them empty under 1 time in 1,000."""
_CODE_TO_SCORE_RATIO = 5
"""A number that is over this many times as large as every other score is not on their scale."""
_VALUES_SEARCHED_FOR_LISTS = 1000


def build_from_values(builder: QuestionBuilder) -> Scores | Answers:
    """Build a question of scores or answers. Unless something says otherwise, numbers are scores and words labels."""
    options = builder.options
    kind = _stated_kind(builder)
    question: Scores | Answers
    if kind in ("sets", "spans", "regions", "text"):
        question = build_from_collections(builder, kind)
    elif kind == "labels" or options.order:
        question = _build_labels(builder)
    else:
        scores = read_numbers(builder, "value", required=kind is not None)
        question = _build_labels(builder) if scores is None else _build_scores(builder, scores)
    aside = builder.is_aside and not options.value
    return replace(question, aside=aside, gold=_read_gold(builder, question) if builder.has("gold") else {})


def _stated_kind(builder: QuestionBuilder) -> str | None:
    """Return the kind that `--kind`, the reading or lists in the cells call for, or None if none of them does."""
    if builder.options.kind is not None:
        return builder.options.kind
    if builder.kind in ("spans", "regions", "text"):
        return builder.kind
    if builder.kind == "sets" or builder.options.split or _has_lists(builder):
        return "sets"
    return "labels" if builder.kind == "labels" else None


def _has_lists(builder: QuestionBuilder) -> bool:
    return any(any(map(is_list, part.cells["value"].values[:_VALUES_SEARCHED_FOR_LISTS])) for part in builder.parts)


def suggest_missing(cells: list[str], options: ReadOptions) -> Suggestion:
    """Suggest that these cells stand for a missing answer."""
    cells = cells[:_MOST_MISSING]
    return suggestion(f"{listed(cells)} means no answer", missing=[*(options.missing or ()), *cells])


def read_numbers(builder: QuestionBuilder, role: str, *, required: bool) -> Floats | None:
    """Return each entry's number, or None if the column is one of words. A few words among numbers are an error.

    With `required`, any word is an error, and the result is never None.
    """
    column = builder.cells(role)
    # The decimal mark may differ from file to file, so each is read by its own evidence.
    parsed_by_part = []
    for part in builder.parts:
        cells = part.cells.get(role)
        parsed_by_part.append(part.mapped.table.parse_numbers(cells.values if cells else [""]))
    # These two arrays have an element for each of the column's distinct values.
    values = np.concatenate([parsed.values for parsed in parsed_by_part])
    is_word = np.concatenate([parsed.unread for parsed in parsed_by_part])

    numbers: Floats = column.spread(values, np.nan)
    if is_word.any():
        number_count = np.count_nonzero(~np.isnan(numbers))
        word_count = column.spread(is_word, False).sum()
        # A column that is named as scores holds labels only if it has no number at all.
        holds_labels = number_count == 0 if builder.kind == "scores" else number_count <= word_count
        if holds_labels and not required:
            return None
        raise _word_error(builder, role, column, is_word, has_numbers=bool(number_count), required=required)
    _refuse_unclear_decimals(builder, role, column, parsed_by_part)
    missing = builder.parts[0].mapped.table.options.missing
    if missing:
        numbers[np.isin(numbers, parse_numbers(missing).values)] = np.nan
    return numbers


def _word_error(
    builder: QuestionBuilder, role: str, column: Factorized, is_word: Bools, *, has_numbers: bool, required: bool
) -> InputError:
    """Make the error for the first word in a column that should hold numbers."""
    entry = int(np.argmax(column.spread(is_word, False)))
    cell = column.values[column.codes[entry]]
    words = sorted(map(str, np.array(column.values, dtype=object)[is_word]))
    if not has_numbers:
        return builder.error(explain_unscored_labels(words, ()), entry)
    if is_date(cell):
        cause = "is not a number; a spreadsheet may have turned it into a date, as it does to 8.5 and 8/10"
        return builder.error(f"{quoted(cell)} {cause}. Correct it, in a column formatted as text.", entry, role)
    error = builder.error(f"{quoted(cell)} is not a number.", entry, role, code="not_a_number")
    error.suggestions = [suggest_missing(sorted(set(words)), builder.parts[0].mapped.table.options)]
    if not required:
        error.suggestions.append(suggestion("the values are categories", kind="labels"))
    return error


def _refuse_unclear_decimals(
    builder: QuestionBuilder, role: str, column: Factorized, parsed_by_part: Sequence[Numbers]
) -> None:
    """Stop at a number such as `1,250`, if nothing shows whether its comma is a decimal mark."""
    first_code = 0
    for parsed in parsed_by_part:
        if parsed.doubt:
            place, cause = parsed.doubt
            error = builder.error(cause, int(np.argmax(column.codes == first_code + place)), role)
            error.suggestions = [suggestion(f"decimals follow {mark!r}", decimal=mark) for mark in ".,"]
            raise error
        first_code += len(parsed.values)


def _build_scores(builder: QuestionBuilder, scores: Floats) -> Scores:
    scale = builder.options.scale
    if scale and not builder.is_aside:
        is_outside = (scores < scale[0]) | (scores > scale[1])
        if is_outside.any():
            entry = int(np.argmax(is_outside))
            bounds = ",".join(map(number_text, scale))
            error = builder.error(f"{number_text(scores[entry])} is outside --scale {bounds}.", entry)
            if scores[entry] in (*_MISSING_CODES, *_SHORT_MISSING_CODES):
                error.suggestions = [suggest_missing([number_text(scores[entry])], builder.options)]
            raise error
    if not scale and not _says_every_number_is_a_score(builder.options.missing):
        _refuse_missing_codes(builder, scores)
    chosen = builder.select_usable(~np.isnan(scores))
    question, warnings = build_scores(builder.name, score=scores[chosen], **builder.fields_with_repeats(chosen))
    builder.warnings += warnings
    # Cells such as `7/10` state the full marks, which are kept if all the tables agree on them.
    stated = {full_marks(part.cells["value"].values) for part in builder.parts}
    return replace(question, out_of=stated.pop() if len(stated) == 1 else None)


def _says_every_number_is_a_score(missing: Sequence[str] | None) -> bool:
    """Tell whether `--missing` rules out codes such as 999, which it does if it is empty or has a blank entry."""
    return missing is not None and (not missing or "" in missing)


def _refuse_missing_codes(builder: QuestionBuilder, scores: Floats) -> None:
    """Stop at a number that is commonly written for no answer, and that does not belong to the others' scale."""
    present = scores[~np.isnan(scores)]
    if len(present) < _FEWEST_SCORES:
        return
    codes: list[float] = [code for code in _MISSING_CODES if code in present and _is_far_off(code, present)]
    codes += _find_codes_beyond_gap(present[~np.isin(present, codes)])
    if codes:
        cause = f"{number_text(codes[0])} lies far from the other scores, and is a common code for no answer."
        error = builder.error(cause, int(np.argmax(scores == codes[0])), code="missing_code")
        error.suggestions = [
            suggest_missing([number_text(code) for code in codes], builder.options),
            suggestion("it is a score", missing=[*(builder.options.missing or ()), ""]),
        ]
        raise error


def _is_far_off(code: float, scores: Floats) -> bool:
    """Tell whether a number such as 999 or -9 has another size or sign than all the other scores."""
    rest = scores[~np.isin(scores, _MISSING_CODES)]
    if len(rest) < _FEWEST_SCORES:
        return False
    return bool(code < 0 <= rest.min() or abs(code) > _CODE_TO_SCORE_RATIO * np.abs(rest).max())


def _find_codes_beyond_gap(scores: Floats) -> list[float]:
    """Return the short codes for no answer that a gap sets apart from a scale which the other scores fill.

    An example is 8 and 9 beside 1 to 5. The gap must be more than chance. If the scale went on across it, the counts
    would change by a steady factor from one side to the other, which gives the number of scores to expect in it.
    """
    if (scores % 1 != 0).any():
        return []
    values, counts = np.unique(scores, return_counts=True)
    runs = np.split(np.arange(len(values)), np.flatnonzero(np.diff(values) != 1) + 1)
    is_of_codes = [bool(np.isin(values[run], _SHORT_MISSING_CODES).all()) for run in runs]
    if is_of_codes.count(False) != 1:
        return []
    scale = runs[is_of_codes.index(False)]
    if len(scale) < 2 or values[scale[0]] not in (0, 1):
        return []

    codes = []
    for end, beyond in ((scale[-1], range(scale[-1] + 1, len(values))), (scale[0], range(scale[0] - 1, -1, -1))):
        if beyond:
            nearest = beyond[0]
            n_steps = int(abs(values[nearest] - values[end]))
            expected_in_gap = np.geomspace(counts[end], counts[nearest], n_steps + 1)[1:-1].sum()
            if expected_in_gap >= _FEWEST_EXPECTED_IN_GAP:
                codes += values[beyond].tolist()
    return codes


def _build_labels(builder: QuestionBuilder) -> Answers:
    labels = _blank_missing_labels(builder, builder.parts[0].mapped.code(builder.cells("value")))
    if not builder.options.exact_ids:
        labels, warnings = unify_spelling(labels, "label")
        builder.warnings += warnings
    if order := builder.options.order:
        # If no label at all is in `--order`, the option is meant for another question.
        is_unlisted = label_numbers(labels.ids.tolist(), order).unread
        if is_unlisted.any() and not is_unlisted.all():
            entry = int(np.argmax(np.append(is_unlisted, False)[labels.codes]))
            raise builder.error(explain_unscored_labels(labels.ids[is_unlisted].tolist(), order), entry)
    chosen = builder.select_usable(labels.codes >= 0)
    fields = builder.fields_with_repeats(chosen)
    question, warnings = build_answers(builder.name, "labels", answer=labels.take(chosen), **fields)
    builder.warnings += warnings
    return question


def _blank_missing_labels(builder: QuestionBuilder, labels: Coded) -> Coded:
    """Blank the labels that mean no answer.

    If `--missing` is given, it says which those are. Otherwise they are the usual marks, apart from any in `--order`.
    Only programs write `null` and `NaN`, but people also choose `NA`. So in a long table of words that has no
    `--order`, `NA` stays a category. In a wide table, or among numbers, it only fills the gaps.
    """
    options = builder.options
    if options.missing is None:
        words_for_missing = NOT_AVAILABLE - set(map(folded, options.order))
    else:
        words_for_missing = frozenset(map(folded, options.missing))
    names = labels.ids.tolist()
    missing = [label for label in names if label.casefold() in words_for_missing]
    if not missing:
        return labels

    numbers = parse_numbers(names)
    are_words = numbers.unread.any() or np.isnan(numbers.values).all()
    if are_words and options.missing is None and not options.order:
        is_long = builder.parts[0].mapped.reading.layout == "long"
        kept = [label for label in missing if is_long and label.casefold() in NOT_APPLICABLE]
        if kept:
            builder.warnings.append(notices.missing_as_label(labels=kept, all_missing=missing))
        missing = [label for label in missing if label not in kept]
        if missing:
            builder.warnings.append(notices.label_as_missing(labels=missing))
    return code_names(labels.codes, ["" if label in missing else label for label in names])


def _read_gold(builder: QuestionBuilder, question: Scores | Answers) -> dict[ItemKey, Any]:
    """Read a column of known answers. It belongs to the table's question, if the table has only one."""
    for part in builder.parts:
        if part.mapped.reading.layout == "long" and len(part.mapped.columns_for("value")) > 1:
            builder.warnings.append(notices.gold_for_several_questions())
            return {}
    cells = builder.distinct_by_item(code_cells(builder.cells("gold")))
    gold, warnings = known_answers(question, cells, builder.options)
    builder.warnings += warnings
    return gold


def known_answers(
    question: Question, cells: Iterable[tuple[ItemKey, Any]], options: ReadOptions
) -> tuple[dict[ItemKey, Any], list[Notice]]:
    """Read each item's known answer as a value of the question. An item whose cells disagree gets none."""
    answers_by_item = defaultdict(set)
    read_answer = cache(answer_reader(question, options))
    # The scale that the user gives is put on the question only after reading.
    scaled = replace(question, scale=options.scale) if isinstance(question, Scores) and options.scale else question
    find_doubt = cache(partial(find_other_full_marks, question=scaled))
    for key, cell in cells:
        if doubt := find_doubt(cell):
            _, item = key
            raise InputError(f"The known answer of the item {quoted(item)}: {doubt}", code="ambiguous_units")
        # `NA` is no answer, unless the raters use it as a label.
        if str(cell).casefold() not in NOT_AVAILABLE or cell in getattr(question, "values", ()):
            answers_by_item[key].add(read_answer(cell))
    gold = {}
    for key, answers in answers_by_item.items():
        if len(answers) == 1 and None not in answers:
            gold[key] = next(iter(answers))
    unusable = sorted(item for task, item in answers_by_item if (task, item) not in gold)
    return gold, [notices.gold_unreadable(items=unusable)] if unusable else []
