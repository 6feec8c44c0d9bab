"""Finding the columns of a wide table, and making sure that it is no long table under strange names."""

import re

import numpy as np

from peerrank.io.plain import contents
from peerrank.io.plain.roles import NAME_THEM, ROW_NUMBER, Header
from peerrank.io.table import vocabulary as words
from peerrank.wording import quoted


def find_wide(header: Header) -> None:
    roles, table, told = header.roles, header.table, header.table.options.layout
    by_item = told == "item-columns" or (told is None and roles.rater is not None)
    roles.layout, role = ("item-columns", "rater") if by_item else ("rater-columns", "item")
    if roles.task is None:
        roles.task = header.only(words.TASK, "--task")
    if roles.rater is not None and not by_item:
        raise table.error("--layout rater-columns does not fit a table that has a rater column.")
    if getattr(roles, role) is None:
        roles.doubt += 1
        setattr(roles, role, _row_ids(header, role))
    roles.values = roles.values or contents.grid_columns(header)
    if not by_item:
        header.add_extra("title", words.TITLE)
    header.add_extra("time", words.TIME)
    roles.doubt += 1
    if told is None:
        _refuse_other_columns(header)
    if told is None and (len(roles.values) < 2 or not contents.one_kind(table, roles.values)):
        raise header.unrecognised("the columns were not recognised", NAME_THEM)
    timed = by_item and "time" in roles.extras
    if told is None and not timed and not contents.rows_differ(table, [roles.task, getattr(roles, role)], mostly=True):
        raise header.unrecognised(f"{role}s repeat, but no column is known to tell their rows apart", NAME_THEM)
    if not roles.values:
        raise header.unrecognised("no column holds judgements", "Name them with --value")
    for column in roles.values:
        if not table.columns[column]:
            raise table.error("it holds judgements but has no name. Give it one, or remove it.", column=column)


def _refuse_other_columns(header: Header) -> None:
    """Reviewers' ids or a year would be averaged in with the scores."""
    roles, table = header.roles, header.table
    stems = {words.meaning(re.sub(r"#?\d+", "", table.columns[column]).strip())[0] for column in roles.values}
    if stems.intersection(words.RATER) and stems.intersection(words.SCORE):
        raise table.error(
            "each row seems to hold several reviews, with a column for each one's rater and another for its score. "
            "Number them alike, as in Reviewer 1, Score 1, Reviewer 2, Score 2, and choose no column by its number; "
            "or save it with a row for each review: rater, item, score."
        )
    if roles.layout == "rater-columns" and (column := contents.off_scale(table, roles.values)) is not None:
        raise table.error(
            "its numbers are far above those of the other raters. Remove it, or name the raters' columns with "
            "--value and give --layout rater-columns.",
            column=column,
        )


def _row_ids(header: Header, role: str) -> int | str:
    """The column that names the rows of a wide table, or ROW_NUMBER if every column holds judgements."""
    table, free = header.table, header.free()
    unnamed = [column for column in free if not table.columns[column]]
    named = header.first(words.PERSON, words.LAST_ITEM)
    if named is not None:
        return named
    if not free:
        return ROW_NUMBER
    first, rest = free[0], [column for column in contents.candidates(header) if column != free[0]]
    if unnamed and (unnamed[0] == first or not table.from_file):
        return unnamed[0]
    stems = {re.sub(r"(\d+|[ _-]\w)$", "", table.columns[column]) for column in (first, *rest)}
    if rest and len(stems) == 1:
        return ROW_NUMBER
    numbers = table.parse_numbers(table.distinct(first).values)
    once = contents.rows_differ(table, [header.roles.task, first])
    shared = bool(rest) and contents.share_values(table, [first, *rest])
    counting = (np.diff(numbers.values) > 0).all() and (table.options.layout or not shared)
    if once and (numbers.unread.any() or counting):
        return first
    # Numbers in which no two rows start alike could be a long table's items and raters.
    could_be_long = not numbers.unread.any() and contents.rows_differ(table, [first, *rest[:1]], mostly=True)
    if shared and not once and not could_be_long:
        return ROW_NUMBER
    cause = f"it is unclear whether {quoted(table.columns[first])} names the {role}s"
    if table.options.layout and (shared or not once):
        return first if numbers.unread.any() else ROW_NUMBER
    raise header.unrecognised(cause, NAME_THEM)
