"""Telling what was decided: the role of every column or why it has none, and the guesses that would matter."""

from collections.abc import Iterator, Sequence

import numpy as np

from peerrank.data import vocabulary as words
from peerrank.data.judgements import NOT_USED, Use
from peerrank.data.names import header_key
from peerrank.errors import Notice
from peerrank.io.advice import as_flags
from peerrank.io.options import FILE_NAME, SHEET_NAME
from peerrank.io.plain import choosing, contents
from peerrank.io.plain.parts import Placed
from peerrank.io.plain.roles import NOBODY, ROW_NUMBER, VALUES, Header, Roles
from peerrank.io.table.model import RawTable
from peerrank.wording import counted, listed, quoted

_ORIGINS = {FILE_NAME: "the file's name", SHEET_NAME: "the sheet's name", ROW_NUMBER: "one a row", NOBODY: "not given"}
_LAYOUTS = {
    "rater-columns": "a column per rater",
    "item-columns": "a column per item",
    "review-columns": "a column per review",
    "rank-columns": "a column per rank",
    "ranking-cells": "a ranking per cell",
    "counts": "counts of each category",
    "cross-table": "counts of one rater's labels against another's",
    "win-matrix": "wins of each row over each column",
    "best-worst": "the best and worst of those shown",
    "wins": "each side's wins",
    "side-scores": "the better score wins",
}
_UNREAD_QUESTION, _OTHER_VALUES = "another column is named as the judgement", "its values are not those of the raters"
_AGREED = "the same for every rater of an item"


def account(placed: Sequence[Placed]) -> tuple[dict[str, str], tuple[Use, ...], list[Notice]]:
    """The `reading` and `columns` of the judgements, and the warnings about them."""
    choices: dict[str, dict[str, None]] = {}
    columns: dict[str, Use] = {}
    warnings: list[Notice] = []
    for table, roles, _ in placed:
        uses = _uses(table, roles)
        given = _as_given(table, uses)
        columns = {use.column: use for use in given} | columns
        for role, text in _choices(table, roles, given).items():
            if text:
                choices.setdefault(role, {})[text] = None
        warnings += [*_overlooked(table, roles, uses), *_guesses(table, roles)]
    return {role: _some(list(texts)) for role, texts in choices.items()}, tuple(columns.values()), warnings


def _choices(table: RawTable, roles: Roles, uses: Sequence[Use]) -> dict[str, str]:
    names = table.names()
    found = {"sheet": table.sheet, "layout": _LAYOUTS.get(roles.shape or roles.layout, "")}
    for role, origin in {"task": roles.task, "rater": roles.rater, "item": roles.item, **roles.extras}.items():
        found[role] = names[origin] if isinstance(origin, int) else _ORIGINS.get(origin or "", "")
    if roles.sides:
        found["sides" if roles.values else "winner and loser"] = ", ".join(names[side] for side in roles.sides)
    is_grid = roles.layout not in ("long", "pairs", "ranking-cells")
    found["columns" if is_grid else "value"] = _some([names[column] for column in roles.values])
    if roles.shape:  # The columns that were made from the counts are not the user's.
        found = {role: text for role, text in found.items() if role not in ("value", "columns", "weight")}
        found["columns"] = _some([use.column for use in uses if use.role in ("value", "weight")])
    found["not used"] = _some([use.column for use in uses if use.role == NOT_USED])
    found["skipped"] = f"{counted(len(table.above), 'row')} beside the header" if table.above else ""
    return found


def _uses(table: RawTable, roles: Roles) -> list[Use]:
    header = Header(table)
    held = dict.fromkeys(header.context, "context") | dict.fromkeys(header.parts_of_item, "item")
    held |= {column: role for role, column in roles.extras.items()} | dict.fromkeys(roles.values, "value")
    held |= dict(zip(roles.sides or (), ("left", "right") if roles.values else ("winner", "loser"), strict=False))
    held |= {one: role for role in ("task", "rater", "item") if isinstance(one := getattr(roles, role), int)}
    sample = contents.some_items(table, roles.item) if len(held) < len(table.columns) else table
    return [
        Use(name, held[column])
        if column in held
        else Use(name, NOT_USED, "--ignore" if column in header.ignored else _reason(sample, roles, column))
        for column, name in enumerate(table.names())
    ]


def _reason(table: RawTable, roles: Roles, column: int) -> str:
    name, is_long = table.columns[column], roles.layout == "long"
    if reason := contents.no_judgement(table, column):
        return reason
    if words.sums_up(name) or (not is_long and (words.is_summary(name) or header_key(name) in words.EXTREMES)):
        return "sums up other columns"
    if contents.is_prose(table, column):
        return "running text"
    if contents.names_rows(table, column):
        return "names the rows"
    if contents.count(table, column) == 1 < len(table):
        return "the same in every row"
    if is_long and contents.fixed_within(table, column, roles.rater):
        return "describes the rater"
    if is_long and contents.fixed_within(table, column, roles.item):
        return _AGREED
    if table.options.value:
        return "not chosen by --value"
    if roles.layout in ("rater-columns", "item-columns", "review-columns"):
        if column in contents.derived(table, sorted([*roles.values, column])):
            return "sums up other columns"
        is_attribute = column not in choosing.without_attributes(table, [*roles.values, column])
        return "describes the row or another column" if is_attribute else _OTHER_VALUES
    return _UNREAD_QUESTION if is_long else "no part of this layout"


def _as_given(table: RawTable, uses: list[Use]) -> list[Use]:
    """The uses of a reshaped table's columns, told of the user's own."""
    if table.parent is None:
        return uses
    found: dict[int, Use] = {}
    for use, columns in zip(uses, table.made_of, strict=True):
        found |= {column: use for column in columns if column not in found or found[column].role == NOT_USED}
    unread = Use("", NOT_USED, "no part of this layout")
    own = [found.get(column, unread)._replace(column=name) for column, name in enumerate(table.parent.names())]
    return _as_given(table.parent, own)


def _overlooked(table: RawTable, roles: Roles, uses: Sequence[Use]) -> Iterator[Notice]:
    """Columns that were not used, although their cells could change the result."""
    unread = []
    for column, (name, role, reason) in enumerate(uses):
        if role != NOT_USED or reason in ("--ignore", "empty") or (table.parent and not table.made_of[column]):
            continue
        key, said = header_key(name), f"{table.name}: {quoted(name)}"
        if (
            key in (*words.FULL_MARKS, *words.OCCASION, *words.REPEAT, *words.COUNT, *words.EXCLUSION)
            and contents.count(table, column) > 1
        ):
            if key in words.FULL_MARKS:
                yield Notice(
                    "full_marks_vary", f"{said} varies, but scores are taken as they stand, not as a share of it."
                )
            elif key in words.EXCLUSION:
                yield Notice("rows_not_filtered", f"{said} varies, but every row counts. Delete any that should not.")
            elif roles.task is None and (key in words.OCCASION or (key in words.REPEAT and _has_repeats(table, roles))):
                advice = f"If each is separate work, give {as_flags({'task': table.reference(column)})}."
                yield Notice(
                    "possible_tasks", f"{table.name}: an item is the same item whatever {quoted(name)} says. {advice}"
                )
            elif key in words.COUNT and roles.layout != "rater-columns" and contents.is_numeric(table, column):
                advice = f" If it says how often, give {as_flags({'weight': table.reference(column)})}."
                can_weigh = contents.are_counts(table, [column])
                yield Notice("possible_weights", f"{said} was not used, so each row counts once.{advice * can_weigh}")
        elif words.is_only(name, ("track",)) and roles.task is None and contents.count(table, column) > 1:
            advice = f"To rank within each, give {as_flags({'task': table.reference(column)})}."
            yield Notice("possible_tasks", f"{table.name}: items are ranked together whatever their {name}. {advice}")
        elif roles.layout == "pairs" and _may_be_asked(table, roles, column):
            advice = f"If it says what was asked, give {as_flags({'question': table.reference(column)})}."
            yield Notice("possible_questions", f"{table.name}: pairs are pooled whatever {quoted(name)} says. {advice}")
        elif roles.detected and not table.options.value and _could_be_judged(table, roles, column, reason):
            unread.append(column)
    if unread:
        names, both = listed(table.columns[column] for column in unread), sorted([*roles.values, *unread])
        can_add = roles.layout in ("long", "pairs") and roles.values and len(both) <= 8 and table.parent is None
        advice = f" To read them too, give {as_flags({'value': table.references(both)})}." if can_add else ""
        yield Notice("columns_not_used", f"{table.name}: {names} may hold judgements, but went unused.{advice}")


def _may_be_asked(table: RawTable, roles: Roles, column: int) -> bool:
    is_named = words.is_only(table.columns[column], (*words.QUESTION_HINTS, "category", "study"))
    return is_named and roles.detected and "question" not in roles.extras and 1 < contents.count(table, column) <= 12


def _has_repeats(table: RawTable, roles: Roles) -> bool:
    key = [roles.rater, roles.item, roles.extras.get("question")]
    return roles.layout == "long" and not roles.anonymous and not contents.rows_differ(table, key)


def _could_be_judged(table: RawTable, roles: Roles, column: int, reason: str) -> bool:
    name = table.columns[column]
    if roles.layout == "pairs":
        own = [*(roles.sides or ()), *roles.values]
        return (
            reason == "no part of this layout"
            and contents.share_values(table, [column, *own])
            and not contents.is_numeric(table, column)
        )
    if contents.is_wordy(table, column) and not contents.is_wordy(table, roles.values[0] if roles.values else column):
        return False
    if reason in ("bookkeeping", "remarks") and roles.layout == "long" and isinstance(roles.item, int):
        return _looks_like_a_criterion(contents.some_items(table, roles.item), roles.item, roles.values, column)
    if reason == _AGREED and words.meaning(name)[0] in VALUES:
        return True
    if reason == _AGREED:
        is_guessed = roles.doubt > 0 and not any(
            contents.is_numeric(table, one) != contents.is_numeric(table, column) for one in roles.values
        )
        is_guessed |= roles.doubt > 0 and contents.fixed_within(table, column, roles.item) < 2 * contents.ENOUGH_ROWS
        return is_guessed and contents.count(table, column) < contents.count(table, roles.item)
    if reason == _OTHER_VALUES and contents.is_numeric(table, column) != contents.is_numeric(table, roles.values[0]):
        return False
    is_few = contents.is_numeric(table, column) or contents.count(table, column) <= min(20, len(table) / 2)
    return reason in (_UNREAD_QUESTION, _OTHER_VALUES) and len(table) > 3 and is_few and not words.is_aside(name)


def _looks_like_a_criterion(table: RawTable, item: int, values: list[int], column: int) -> bool:
    """Such as marks for `Feedback`: on the scale of the questions, and raters partly agree on it."""
    if words.names_an_id(table.columns[column]) or contents.numbers_rows(table, column):
        return False
    highest = {one: own.max() for one, own in contents.distinct_numbers(table, [column, *values]).items()}
    is_on_scale = highest.pop(column, np.inf) <= max(highest.values(), default=0)
    return (
        is_on_scale and not contents.fixed_within(table, column, item) and contents.follows_items(table, column, item)
    )


def _guesses(table: RawTable, roles: Roles) -> Iterator[Notice]:
    names = [table.columns[column] for column in roles.values]
    if roles.header_guessed:
        text = "the first row looks like the others, so it was read as data. If it names the columns, give --header 1."
        yield Notice("no_header", f"{table.name}: {text}")
    if roles.anonymous and not roles.shape and roles.layout != "review-columns":
        yield Notice(
            "anonymous_raters",
            f"{table.name} has no column of raters, so they are anonymous. If it has one, give --rater.",
        )
    if roles.layout != "rater-columns" or roles.values_given:
        return
    named = [name.casefold().startswith(words.RATER) or words.names_a_rater(name) for name in names]
    if table.options.layout is None and (roles.doubt > 1 or sum(named) > 1) and not all(named):
        text = f"the columns {listed(names)} were read as raters."
        can_turn = len(table.columns) <= len(names) + 1 and table.options.item is None
        text += " If they are items, give --layout item-columns." * can_turn
        yield Notice("layout_guessed", f"{table.name}: {text}")
    if (odd := contents.odd_one_out(table, roles.values)) is not None:
        text = f"{quoted(table.columns[odd])} was read as a rater, but its numbers are unlike the others'."
        yield Notice(
            "rater_off_scale",
            f"{table.name}: {text} If it is none, give {as_flags({'ignore': [table.reference(odd)]})}.",
        )


def _some(names: list[str], most: int = 8) -> str:
    shown = ", ".join(name if len(name) <= 200 else name[:197] + "..." for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
