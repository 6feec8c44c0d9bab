"""Building a question whose answers are collections: sets of labels, spans, regions, or pieces of text."""

from collections import defaultdict
from typing import Any, cast

import numpy as np
import pandas as pd

from peerrank.data.build import build_answers
from peerrank.data.ids import code_ids
from peerrank.data.names import folded, unify_spelling
from peerrank.data.questions import AnswerKind, Answers
from peerrank.data.regions import GeometryError
from peerrank.io.apply.builder import QuestionBuilder
from peerrank.io.cells import is_list, parse_members
from peerrank.io.notices import tables as notices
from peerrank.notices import Notice
from peerrank.stats.arrays import Ints
from peerrank.wording import quoted

Members = tuple[Any, ...] | None
"""The members of one answer. None is no answer, and an empty tuple says that none apply."""
_LONGEST_SITTING = 3600
"""The rows of one answer are expected to be made within this many seconds."""


def build_from_collections(builder: QuestionBuilder, kind: str) -> Answers:
    """Build a question of sets, spans, regions or text.

    Rows of one member each add up. A row that holds a list is a whole answer, which a later one replaces.
    """
    options = builder.options
    cells = builder.cells("value")
    members_by_code = [_read_members(builder, kind, cell, code) for code, cell in enumerate(cells.values)]
    # A blank has the code -1, which picks this last element.
    members_by_code.append(() if options.empty == "none" else None)
    if kind != "text" and not options.exact_ids:
        members_by_code = _unify_labels(builder, members_by_code)
    answered = np.array([members is not None for members in members_by_code])[cells.codes]
    entries = np.arange(len(answered))[builder.select_usable(answered)]
    answers: list[Any] = [members_by_code[code] for code in cells.codes[entries].tolist()]

    if kind == "regions":
        _refuse_mixed_shapes(builder, entries, answers)
    has_coordinates = _has_coordinates(builder, kind)
    if kind == "regions" and has_coordinates:
        builder.warnings += _warn_of_later_rows(builder, entries)
    has_one_member_a_row = has_coordinates or not any(map(is_list, cells.values))
    if has_one_member_a_row:
        entries, answers = _unite_rows(builder, entries, answers)
    fields = builder.fields_with_repeats(entries)
    question, warnings = build_answers(builder.name, cast(AnswerKind, kind), answer=answers, **fields)
    builder.warnings += warnings
    if kind == "regions" and has_coordinates and options.empty != "missing":
        builder.warnings += _warn_of_absent_rows(question)
    return question


def _has_coordinates(builder: QuestionBuilder, kind: str) -> bool:
    """Tell whether the spans or regions were made from each row's coordinates, and so come from no one column."""
    return kind in ("spans", "regions") and any(part.columns is None for part in builder.parts)


def _warn_of_later_rows(builder: QuestionBuilder, entries: Ints) -> list[Notice]:
    """Warn if a rater's rows for one item are from several sittings, since the later ones may be meant to replace."""
    ids = [pd.Series(column.codes[entries], name=role) for role, column in builder.ids.items()]
    times = pd.Series(builder.times()[entries]).groupby(ids)
    late_answers = times.size().index[times.max() - times.min() > _LONGEST_SITTING]
    if late_answers.empty:
        return []
    example = {role: builder.ids[role].ids[late_answers.get_level_values(role)[0]] for role in ("rater", "item")}
    return [notices.regions_pooled(question=builder.name, count=len(late_answers), **example)]


def _warn_of_absent_rows(question: Answers) -> list[Notice]:
    """Warn if raters lack rows for some items, in a table that never says that a rater found nothing.

    Many tools write no row for an empty answer, and its misses then go uncounted.
    """
    n_absent = len(question.items) * len(question.raters) - len(question)
    if not n_absent or () in question.values:
        return []
    item = int(np.argmin(np.bincount(question.item)))
    rater = np.setdiff1d(np.arange(len(question.raters)), question.rater[question.item == item])[0]
    example = {"rater": question.raters[rater], "item": question.items[item]}
    return [notices.regions_without_rows(question=question.name, count=n_absent, **example)]


def _refuse_mixed_shapes(builder: QuestionBuilder, entries: Ints, answers: list[Any]) -> None:
    """Stop if a question has both boxes and segments, which cannot overlap."""
    shapes: set[type] = set()
    for entry, regions in zip(entries.tolist(), answers, strict=True):
        shapes.update(map(type, regions))
        if len(shapes) > 1:
            cause = "boxes and segments cannot be compared with each other. Read them as separate questions."
            raise builder.error(cause, entry, code="bad_region")


def _unite_rows(builder: QuestionBuilder, entries: Ints, answers: list[Any]) -> tuple[Ints, list[Any]]:
    """Unite the entries that have the same rater, item and task. Return the last entry of each, and the unions."""
    ids_of_entries = zip(*(column.codes[entries].tolist() for column in builder.ids.values()), strict=True)
    unions: dict[tuple[int, ...], set[Any]] = defaultdict(set)
    last_entry = {}
    for entry, ids, members in zip(entries.tolist(), ids_of_entries, answers, strict=True):
        unions[ids].update(members)
        last_entry[ids] = entry
    return np.array(list(last_entry.values()), dtype=np.int64), list(unions.values())


def _read_members(builder: QuestionBuilder, kind: str, cell: Any, code: int) -> Members:
    """Read one of the column's distinct cells. Its `code` serves to name its row in an error."""
    options = builder.options
    if options.missing and folded(str(cell)) in map(folded, options.missing):
        return None
    try:
        members = parse_members(cell, kind, options.split)
    except ValueError as error:
        entry = int(np.argmax(builder.cells("value").codes == code))
        if isinstance(error, GeometryError):
            raise builder.error(str(error), entry, code="bad_region") from None
        raise builder.error(f'{quoted(cell)} is not a list of spans such as [[0, 4, "PER"]].', entry) from None
    if members is None:
        return () if options.empty == "none" else None
    if members or options.empty != "missing":
        return members
    # A row of blank coordinates says that nothing was found. There, `--empty missing` is about absent rows.
    return members if kind == "regions" and _has_coordinates(builder, kind) else None


def _unify_labels(builder: QuestionBuilder, answers: list[Members]) -> list[Members]:
    """Give one spelling to each label, whether it is a member of a set or the label of a span or a region."""
    names = [getattr(member, "label", member) for answer in answers for member in answer or ()]
    labels, warnings = unify_spelling(code_ids(names), "label")
    builder.warnings += warnings
    spelling = dict(zip(names, labels.row_ids(), strict=True))
    if all(name == spelt for name, spelt in spelling.items()):
        return answers

    def respell(member: Any) -> Any:
        return spelling[member] if isinstance(member, str) else member._replace(label=spelling[member.label])

    return [None if answer is None else tuple(map(respell, answer)) for answer in answers]
