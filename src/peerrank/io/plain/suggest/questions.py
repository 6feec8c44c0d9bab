"""Which columns of a long table hold the judgements, and which only describe, sum up or order them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from peerrank.data import vocabulary as words
from peerrank.data.reading import ValueKind
from peerrank.io.plain import hints, unused
from peerrank.io.plain.chance import AMPLE_CASES, MIN_CASES, OTHER_SCALE_RATIO, SIGNIFICANT_Z, correlation_z
from peerrank.io.plain.compare import shares_values
from peerrank.io.plain.profile import Column, in_table_order
from peerrank.io.plain.suggest.draft import Draft

_TEXT_ANSWERS = ("text", "output", "transcription")
_LOWER_BOUND = ("lower", "low", "min")
_UPPER_BOUND = ("upper", "high", "max")
_ODDS_OF_A_BOUND = 6
"""A bound lies on its own side of another column at least this many times as often as on the wrong side."""
_MOST_COMPARED = 100
"""A column is compared with this many of the other possible questions."""
_MOST_NAMESAKES = 10
"""This many columns of a numbered series are examined."""


class Questions(NamedTuple):
    """The columns of a long table that hold judgements."""

    chosen: list[Column]
    further: list[Column]
    """Columns that behave like questions, but are left out because another is named as the judgement."""


def choose_questions(draft: Draft) -> Questions:
    """Choose the questions of a draft that has its rater and item, and tell it why each other column is left out."""
    free = set(draft.free_columns())
    columns = [column for column in draft.view.stacked or draft.profile.columns if column in free]
    possible = [column for column in columns if _may_be_question(column)]
    for column in possible:
        if reason := _why_no_question(draft, column, possible):
            draft.rule_out([column], reason)
    # If the cells speak against every column, they are all kept, since the table has to hold some judgement.
    questions = [column for column in possible if column not in draft.ruled_out] or possible
    questions = _with_time_as_criterion(questions, columns) if questions else _question_of_last_resort(draft, columns)

    # A column that is named like `score` is the judgement, and the columns beside it are not.
    named = _named_as_judgements(draft, questions)
    if not named:
        return Questions(questions, [])
    others = [column for column in questions if column not in named]
    draft.rule_out(others, unused.ANOTHER_IS_NAMED)
    return Questions(named, [column for column in others if _behaves_as_criterion(draft, column)])


def kind_named_by(column: Column) -> ValueKind | None:
    """Return what a column of judgements holds, if its name says."""
    if column.stem in words.SCORE:
        return "scores"
    collection = words.COLLECTIONS.get(column.stem)
    # Labels become sets if their cells turn out to be lists.
    if column.stem in words.LABEL or collection == "sets":
        return "labels"
    if collection == "spans":
        return "spans"
    if _lists_regions(column):
        return "regions"
    if column.stem in words.RANK or hints.names_ranks(column.header):
        return "ranks"
    return "text" if column.stem == "text" else None


def _lists_regions(column: Column) -> bool:
    """Tell whether a column holds boxes or segments as `convert` writes them. Elsewhere, regions may be places."""
    return column.stem == "regions" and any(text.startswith("[[") for text in column.examples)


def _may_be_question(column: Column) -> bool:
    has_name = bool(column.header) or column.profile.is_unnamed
    return has_name and column.stem not in words.PERSON and not unused.why_no_judgement(column)


def _named_as_judgements(draft: Draft, questions: Sequence[Column]) -> list[Column]:
    """Return the columns that a name marks as the judgement or, beside a column that lists questions, as the answer."""
    named = [column for column in questions if column.stem in hints.VALUE_NAMES or _lists_regions(column)]
    if not draft.has("question") and all(column.stem in words.VALUE for column in named):
        named = []  # Beside other criteria, `Value` is one more.
    named += [column for column in draft.columns_named(_TEXT_ANSWERS) if _is_text_answer(draft, column, named)]
    if draft.has("question") and not named:
        return [column for column in questions if not words.is_aside(column.header)]
    return named


def _is_text_answer(draft: Draft, column: Column, named: Sequence[Column]) -> bool:
    """Tell whether a `text` is the answer: the user says so, or it answers the listed questions that no other does."""
    if column.is_empty:
        return False
    if draft.options.kind == "text":
        return not named
    shares_rows = any((column.is_filled & other.is_filled).any() for other in named)
    return draft.has("question") and bool(named) and not shares_rows


def _behaves_as_criterion(draft: Draft, column: Column) -> bool:
    """Tell whether a column holds numbers that are named like a criterion, or on which the raters agree."""
    if not column.is_numeric:
        return False
    item = draft.key("item", "task")
    return hints.names_a_criterion(column.header) or draft.profile.has_intraclass_correlation(column, item)


def _why_no_question(draft: Draft, column: Column, possible: Sequence[Column]) -> str:
    """Say why the cells show a column to be no question. Return "" if they do not."""
    others = [other for other in possible[:_MOST_COMPARED] if other is not column]
    if words.is_aside(column.header) or not others:
        return ""
    # A table such as `convert` writes is taken at its word, even where every score is the same.
    if {*words.OWN_ID_COLUMNS, *words.OWN_VALUE_COLUMNS}.issuperset(draft.profile.table.columns):
        return ""
    # `Q3` is a question if `Q1` is, even if all raters agree on it.
    namesakes = column.namesakes
    if len(namesakes) > 1 and any(_varies_freely(draft, other) for other in namesakes[:_MOST_NAMESAKES]):
        return ""
    if _is_id_of_each_row(column):  # `token`
        return "names the rows"
    if _is_bound(column, others):  # `lower_CI`
        return "bounds another column"
    rater = _rater_key(draft)
    is_attribute = hints.names_an_attribute(column.header)
    if is_attribute and rater and not draft.profile.varies_within(column, rater, tolerance=0):  # `Age`
        return unused.DESCRIBES
    if _varies_freely(draft, column):
        return unused.ORDER if _is_presentation_order(draft, column, others) else ""
    return _why_fixed_column_is_no_question(draft, column, others)


def _why_fixed_column_is_no_question(draft: Draft, column: Column, others: Sequence[Column]) -> str:
    """Say why a column that the item or the rater settles is no question. Return "" if it may be one all the same.

    Raters may agree throughout, so being fixed is not enough. It is weighed against the columns that do vary.
    """
    profile = draft.profile
    item = draft.item_key()
    varying = [other for other in others if _varies_freely(draft, other) and not words.is_aside(other.header)]
    if not varying or (column.is_numeric and hints.names_a_criterion(column.header)):
        return ""
    if column.n_distinct > 1 and profile.is_determined_by(column, _rater_key(draft), min_repeats=MIN_CASES):
        return unused.FIXED_FOR_RATER
    is_between_questions = varying[0].position < column.position < varying[-1].position
    if words.sums_up(column.header) or (words.mentions(column.header, hints.SUMMARY) and not is_between_questions):
        return unused.SUMMARY

    reason = unused.FIXED_FOR_ITEM if column.n_distinct > 1 else "the same in every row"
    is_attribute = hints.names_an_attribute(column.header)
    if not profile.is_determined_by(column, item, min_repeats=MIN_CASES):
        # Too few rows show it to be fixed, so it is enough that it resembles the questions.
        return "" if not is_attribute and _is_of_the_same_type(draft, column, varying) else reason
    if not is_attribute and _stands_with_the_questions(draft, column, varying):
        return ""
    if column.stem not in hints.VALUE_NAMES:
        return reason
    # A column that is named as the judgement gives way only to one that is named so too, or behaves like one.
    has_rival = any(
        other.stem in hints.VALUE_NAMES or profile.has_intraclass_correlation(other, item) for other in varying
    )
    return reason if has_rival else ""


def _rater_key(draft: Draft) -> list[Column]:
    """Return the columns that stand for the rater, or none where each row is another rater's."""
    rater = draft.key("rater")
    return [] if rater == [draft.profile.row] and not draft.view.stacked else rater


def _varies_freely(draft: Draft, column: Column) -> bool:
    """Tell whether nothing shows that the item alone, or the rater alone, settles the column's value."""
    profile = draft.profile
    return not (
        profile.is_determined_by(column, draft.item_key()) or profile.is_determined_by(column, _rater_key(draft))
    )


def _is_id_of_each_row(column: Column) -> bool:
    """Tell whether a column has another value in every row, and these are neither measurements nor free answers."""
    options = column.profile.options
    may_be_answers = column.is_numeric or column.holds_lists or options.split or options.kind == "text"
    return column.n_distinct >= AMPLE_CASES and column.is_row_id and (column.counts_up or not may_be_answers)


def _is_of_the_same_type(draft: Draft, column: Column, questions: Sequence[Column]) -> bool:
    """Tell whether a column has numbers of the size of some question's, or labels that are fewer than the items."""
    alike = [question for question in questions if question.is_numeric == column.is_numeric]
    if not alike:
        return False
    if column.is_numeric:
        return column.range.high <= OTHER_SCALE_RATIO * max(question.range.high for question in alike)
    return column.n_distinct < draft.key("item")[0].n_distinct


def _stands_with_the_questions(draft: Draft, column: Column, questions: Sequence[Column]) -> bool:
    """Tell whether a column on which all raters agree stands among or next to the questions, and is on their scale."""
    is_after_ids = column.position > max(id_column.position for id_column in draft.key("rater", "item"))
    is_before_a_question = column.position < max(question.position for question in questions)
    follows_a_judgement = any(other.position == column.position - 1 for other in draft.possible_judgements())
    if column.is_numeric:
        has_their_steps = column.holds_counts() or shares_values(column, questions)
        is_on_scale = has_their_steps and column.range.high <= max(question.range.high for question in questions)
    else:
        is_on_scale = column.distinct_texts <= set().union(*(question.distinct_texts for question in questions))
    return is_after_ids and is_on_scale and (is_before_a_question or follows_a_judgement)


def _is_bound(column: Column, others: Sequence[Column]) -> bool:
    """Tell whether a column such as `lower_CI` is named as one end of an interval, and lies on that side of another."""
    is_lower = words.mentions(column.header, _LOWER_BOUND)
    if not column.is_numeric or not (is_lower or words.mentions(column.header, _UPPER_BOUND)):
        return False
    for other in others:
        if not other.is_numeric:
            continue
        below = np.count_nonzero(column.numbers < other.numbers)
        above = np.count_nonzero(column.numbers > other.numbers)
        on_its_side = below if is_lower else above
        on_the_wrong_side = above if is_lower else below
        if on_its_side >= _ODDS_OF_A_BOUND * (1 + on_the_wrong_side):
            return True
    return False


def _is_presentation_order(draft: Draft, column: Column, others: Sequence[Column]) -> bool:
    """Tell whether a column counts each rater's rows, as ranks do, but follows neither the items nor the judgements."""
    profile = draft.profile
    item = draft.key("item", "task")
    if not column.holds_counts() or hints.names_ranks(column.header) or hints.names_a_criterion(column.header):
        return False
    differs_within_each_rater = profile.completes_key(draft.key("rater", "task"), column)
    if not differs_within_each_rater or profile.has_intraclass_correlation(column, item):
        return False
    judgements = [other for other in others if profile.has_intraclass_correlation(other, item)]
    is_correlated = any(abs(correlation_z(column.numbers, other.numbers)) > SIGNIFICANT_Z for other in judgements)
    return bool(judgements) and not is_correlated


def _with_time_as_criterion(questions: list[Column], free: Sequence[Column]) -> list[Column]:
    """Add a column named `Time` if it is on the questions' scale, since a rubric may give marks for keeping to time."""
    highest = max(question.range.high for question in questions)
    marks = [
        column
        for column in free
        if column.stem == "time" and column.holds_counts() and column.n_distinct > 2 and column.range.high <= highest
    ]
    return in_table_order([*questions, *marks])


def _question_of_last_resort(draft: Draft, free: Sequence[Column]) -> list[Column]:
    """Return at most one column whose name usually rules it out, for a table that has no other question.

    A `weight` on which the raters agree may be what was measured. Failing that, the last text may be the answer.
    """
    profile = draft.profile
    item = draft.key("item", "task")
    for column in free:
        is_measurement = column.is_numeric and not words.names_an_id(column.header) and not column.counts_up
        if not is_measurement or profile.is_determined_by(column, item):
            continue
        if profile.has_intraclass_correlation(column, item):
            return [column]
    for column in reversed(free):
        if column.stem in ("text", *words.LABEL) and not column.is_empty and not column.holds_objects:
            return [column]
    return []
