"""Which of a table's free columns hold the judgements, and which only describe, sum up or order them."""

import re
from collections.abc import Sequence

from peerrank.data import vocabulary as words
from peerrank.io.plain import contents
from peerrank.io.plain.contents import ENOUGH_ROWS, count, filled, fixed_within, is_numeric
from peerrank.io.plain.roles import Header
from peerrank.io.table.model import RawTable

_SURELY_DESCRIBES = 20
"""A column that repeats itself within items or raters this often does so by no accident."""


def candidates(header: Header) -> list[int]:
    """The free columns that may hold judgements: not names, times, remarks or the text that was judged."""
    return [column for column in header.free() if not contents.no_judgement(header.table, column)]


def question_columns(header: Header) -> list[int]:
    """The questions of a long table, such as a rubric's criteria."""
    table, roles = header.table, header.roles
    found = [column for column in candidates(header) if table.columns[column]]
    if table.options.levels:
        found = [column for column in found if len(table.made_of[column]) > 1]
    if len(found) > 1 and table.options.kind != "text":
        found = [column for column in found if not contents.is_prose(table, column)] or found
    if len(found) > 1:
        found = [column for column in found if not contents.numbers_rows(table, column)] or found
    if len(found) < 2 or table.options.levels:
        return found
    # A column that never varies within an item or a rater, such as a class or an age, describes that. But in a small
    # table, one that is of a kind with the others may well be a question on which the raters agree.
    fixed = {column: max(fixed_within(table, column, owner) for owner in (roles.item, roles.rater)) for column in found}
    kinds = {is_numeric(table, column) for column in found if not fixed[column]}

    def is_question(column: int) -> bool:
        if not fixed[column] or words.is_aside(table.columns[column]):
            return True
        of_items = not fixed_within(table, column, roles.rater) and len(filled(table, column)) < count(
            table, roles.item
        )
        if fixed_within(table, column, roles.rater) >= 2 * ENOUGH_ROWS:
            return False
        return fixed[column] < _SURELY_DESCRIBES and (is_numeric(table, column) or (False in kinds and of_items))

    return list(filter(is_question, found)) or found


def rater_columns(header: Header) -> list[int]:
    """The columns that are named as one rater each, if there are several."""
    table = header.table
    named = [column for column in header.free() if words.names_a_rater(table.columns[column]) and filled(table, column)]
    return named if len(named) > 1 else []


def grid_columns(header: Header) -> list[int]:
    """The raters or items of a wide table, without the columns that sum them up or hold another kind of value."""
    table = header.table
    totals = {column for column, name in enumerate(table.columns) if words.sums_up(name)}
    extremes = words.EXTREMES if totals and len(header.named(words.EXTREMES)) > 1 else ()
    found = [c for c in candidates(header) if c not in totals and header.stems[c] not in words.VERDICT + extremes]
    if table.options.kind == "text":
        return found
    found = [column for column in found if not contents.is_prose(table, column)] or found
    if header.roles.layout != "item-columns":
        found = [column for column in found if not words.is_summary(table.columns[column])]
        total = contents.sum_among(table, found)
        found = [column for column in found if column != total]
    if len(named := set(rater_columns(header)).intersection(found)) > 1:
        return sorted(
            column for group in contents.scale_groups(table, found) if named.intersection(group) for column in group
        )
    groups = contents.value_groups(table, found)
    blocks = [group for group in contents.scale_groups(table, found) if len(group) > 1]
    if len(blocks) == 1 and words.named_alike([table.columns[column] for column in blocks[0]]):
        alike = [c for c in found if words.named_alike([table.columns[c], *(table.columns[one] for one in blocks[0])])]
        return sorted({*blocks[0], *alike})
    several = [group for group in groups if len(group) > 1]
    is_clear = len(groups) > len(several) == 1 and len(table) > 3 and not table.options.split
    return several[0] if is_clear and _on_one_scale(table, several[0]) else found


def _on_one_scale(table: RawTable, columns: Sequence[int]) -> bool:
    if ranges := [(own.min(), own.max()) for own in contents.distinct_numbers(table, columns).values()]:
        lows, highs = zip(*ranges, strict=True)
        return bool(max(lows) <= min(highs))
    return all(contents.share_values(table, [column, *set(columns) - {column}]) for column in columns)


def row_names(header: Header, columns: Sequence[int]) -> list[int]:
    """Of these columns, the likeliest one or two to name the rows: they differ in each, and are no measurements."""
    table = header.table
    ids = [
        c
        for c in columns
        if not words.is_summary(table.columns[c]) and (not is_numeric(table, c) or contents.are_counts(table, [c]))
    ]
    ids.sort(key=lambda column: (header.stems[column] not in words.ITEM, contents.is_prose(table, column)))
    named = [c for c in ids if not is_numeric(table, c) or words.names_an_id(table.columns[c])]
    keys = [*([column] for column in ids), named[:2]]
    return next((key for key in keys if contents.rows_differ(table, [header.roles.task, *key])), [])


def order_column(header: Header) -> int | None:
    """A column whose cells are whole rankings, such as `a > b > c` or `["a", "b", "c"]`."""
    table, options = header.table, header.table.options
    ranking = (*words.RANK, "order", "ordering", "ranked", "rankings", "preferences")
    named = [column for column in header.free() if words.mentions(table.columns[column], ranking)]
    for column in header.roles.values or named:
        cells = filled(table, column)
        marked = sum(re.search(r"[>;]|^\[|\D,.|,.*,", cell) is not None for cell in cells)
        told = options.kind == "rankings" or options.split
        if (told and header.roles.item is None) or (column in named and 2 * marked > len(cells)):
            return column
    ordered = (
        c for c in header.roles.values or header.free() if contents.all_match(table, c, r"[^<>]{1,80}(?:>[^<>]{1,80})+")
    )
    return next(ordered, None) if header.roles.item is None else None


def lists_questions(header: Header, column: int) -> bool:
    """Whether a column names the questions, as against holding each item's own wording."""
    table = header.table
    fixed = fixed_within(table, column, header.roles.item)
    return count(table, column) <= 2 or not fixed or (fixed < _SURELY_DESCRIBES and is_numeric(table, column))


def score_is_beside(header: Header, rank: int, score: int) -> bool:
    """Whether the scores go with the ranks, as in a PGF line: some do, and none of that question stands alone."""
    ranked, scored = (header.table.coded(column).codes >= 0 for column in (rank, score))
    listing = header.roles.extras.get("question")
    return listing is None and bool(scored.any() and not (scored & ~ranked).any())
