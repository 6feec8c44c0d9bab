"""Which of a table's free columns hold the judgements, and which only describe, sum up or order them."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from peerrank.data import vocabulary as words
from peerrank.io.plain import contents
from peerrank.io.plain.contents import ENOUGH_ROWS, count, filled, fixed_within, is_numeric
from peerrank.io.plain.roles import VALUES, Header
from peerrank.io.table.model import RawTable

_SURELY_DESCRIBES = 20
"""A column that repeats itself within items or raters this often does so by no accident."""
_LOOSE_NAMES = ("class", "category", "code", "tag", "answer", "response", "position", "place")
"""As often what an item is, or where it came, as what a rater made of it."""


def candidates(header: Header) -> list[int]:
    """The free columns that may hold judgements: not names, times, remarks or the text that was judged."""
    return [column for column in header.free() if not contents.no_judgement(header.table, column)]


def named_questions(header: Header) -> tuple[list[int], list[int]]:
    """The columns named as judgements that are such, and those that the cells show not to be.

    A `category` that never varies within an item describes it, and a `position` that follows nothing is the order of
    presentation. Either gives way only to another column that does behave like a judgement.
    """
    known, item = sorted(header.named(VALUES)), header.roles.item
    others = [c for c in candidates(header) if not words.is_aside(header.table.columns[c])]
    if not isinstance(item, int) or not known or len({*known, *others}) < 2:
        return known, []
    table = contents.some_items(header.table, item)
    varying = [c for c in others if not any(fixed_within(table, c, owner) for owner in (item, header.roles.rater))]

    def is_misnamed(column: int) -> bool:
        is_loose, fixed = header.stems[column] in _LOOSE_NAMES, fixed_within(table, column, item)
        rivals = [other for other in varying if other != column and not contents.names_rows(table, other)]
        if is_loose and rivals and (fixed >= _SURELY_DESCRIBES or contents.is_quoted_text(table, column)):
            return any(is_numeric(table, other) for other in rivals) or bool(fixed)
        if fixed >= (ENOUGH_ROWS if is_loose else _SURELY_DESCRIBES):
            return any(contents.follows_items(table, other, item) for other in rivals)
        return is_loose and orders_trials(header, column, rivals)

    misnamed = list(filter(is_misnamed, known))
    return [column for column in known if column not in misnamed], misnamed


def orders_trials(header: Header, column: int, others: Sequence[int]) -> bool:
    """Whether it counts each rater's rows, as ranks do, but follows neither the items nor the judgements beside it."""
    table, roles = header.table, header.roles
    if not (isinstance(roles.rater, int) and isinstance(roles.item, int)) or words.names_ranks(table.columns[column]):
        return False
    if len(table) < 4 * ENOUGH_ROWS or not contents.are_counts(table, [column]):
        return False
    most, item = np.bincount(table.distinct(roles.rater).codes + 1).max(), roles.item
    places = len(contents.distinct_numbers(table, [column]).get(column, ()))
    if not 2 < places <= most <= places * count(table, roles.task):
        return False
    if not contents.rows_differ(table, [roles.task, roles.rater, column]):
        return False
    table = contents.some_items(table, item)
    judged = [other for other in others if other != column and contents.follows_items(table, other, item)]
    grids = [grid for other in judged if (grid := contents.number_grid(table, [column, other])) is not None]
    is_tied = any(contents.go_together(sign * grid[:, 0], grid[:, 1]) for grid in grids for sign in (1, -1))
    return bool(judged) and not is_tied and not contents.follows_items(table, column, item)


def question_columns(header: Header, misnamed: Sequence[int]) -> list[int]:
    """The questions of a long table, such as a rubric's criteria."""
    table, roles = header.table, header.roles
    found = [column for column in candidates(header) if table.columns[column] and column not in misnamed]
    if table.options.levels:
        found = [column for column in found if len(table.made_of[column]) > 1]
    if len(found) > 1 and table.options.kind != "text":
        found = [column for column in found if not contents.is_prose(table, column)] or found
        found = [column for column in found if not contents.names_rows(table, column)] or found
    if len(found) < 2 or table.options.levels:
        return found
    # A column that never varies within an item or a rater, such as a class or an age, describes that. But in a small
    # table, one that is of a kind with the others may well be a question on which the raters agree.
    fixed = {column: max(fixed_within(table, column, owner) for owner in (roles.item, roles.rater)) for column in found}
    kinds = {is_numeric(table, column) for column in found if not fixed[column]}
    highest = {c: own.max() for c, own in contents.distinct_numbers(table, found).items() if is_numeric(table, c)}

    def is_question(column: int) -> bool:
        if words.is_aside(table.columns[column]):
            return True
        if not fixed[column]:
            return words.names_a_criterion(table.columns[column]) or not orders_trials(header, column, found)
        of_raters = fixed_within(table, column, roles.rater)
        if of_raters >= 2 * ENOUGH_ROWS or fixed[column] >= _SURELY_DESCRIBES:
            return False
        of_items = not of_raters and count(table, column) < count(table, roles.item)
        if column in highest:
            return highest[column] <= 5 * max((highest[one] for one in highest if not fixed[one]), default=np.inf)
        return False in kinds and of_items

    return list(filter(is_question, found)) or found


def measurement(header: Header) -> list[int]:
    """Where nothing else is left: a `weight` or a `duration` on which the raters of an item agree."""
    table, roles = header.table, header.roles
    if not (isinstance(roles.item, int) and isinstance(roles.rater, int)):
        return []
    left = [c for c in header.free() if is_numeric(table, c) and not words.names_an_id(table.columns[c])]
    left = [c for c in left if not (fixed_within(table, c, roles.item) or contents.numbers_rows(table, c))]
    return left if len(left) == 1 and contents.follows_items(table, left[0], roles.item) else []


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
    found = without_attributes(table, found)
    if header.roles.layout != "item-columns":
        found = [column for column in found if not words.is_summary(table.columns[column])]
        made = {contents.sum_among(table, found), *contents.derived(table, found).difference(rater_columns(header))}
        found = [column for column in found if column not in made]
    if len(named := set(rater_columns(header)).intersection(found)) > 1:
        # Beside `rater1_style` and `rater2_style`, `style_score` is what came of them.
        shared = set.intersection(*(set(words.words_in(table.columns[column])) for column in named))
        asked = tuple(word for word in shared if word.isalpha() and word not in VALUES)
        results = [c for c in found if c not in named and words.mentions(table.columns[c], asked)]
        found = [c for c in found if c not in results or not words.is_only(table.columns[c], (*asked, *VALUES))]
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


def without_attributes(table: RawTable, columns: list[int]) -> list[int]:
    """Not a lone `Age` or `Essay set`, which describes the row, nor `ana_sure` beside `ana`, which describes that."""
    names = {column: words.words_in(table.columns[column]) or ("",) for column in columns}
    endings, whole = Counter(name[-1] for name in names.values()), set(names.values())

    def describes(column: int) -> bool:
        *start, last = names[column]
        if endings[last] == 1:
            return (len(start) < 2 and last in words.ATTRIBUTE) or words.is_aside(table.columns[column])
        return (
            last.isalpha() and len(last) > 2 and last not in VALUES and (tuple(start) in whole or words.is_aside(last))
        )

    kept = [column for column in columns if not describes(column)]
    return kept if len(kept) > 1 else columns


def _on_one_scale(table: RawTable, columns: Sequence[int]) -> bool:
    if ranges := [(own.min(), own.max()) for own in contents.distinct_numbers(table, columns).values()]:
        lows, highs = zip(*ranges, strict=True)
        return bool(max(lows) <= min(highs))
    return all(contents.share_values(table, [column, *set(columns) - {column}]) for column in columns)


def row_names(header: Header, columns: Sequence[int]) -> list[int]:
    """Of these columns, the likeliest one or two to name the rows: they differ in each, and are no measurements."""
    table = header.table
    ids = [c for c in columns if not is_numeric(table, c) or contents.are_counts(table, [c])]
    ids = [c for c in ids if not (words.is_summary(table.columns[c]) or words.names_a_time(table.columns[c]))]
    ids.sort(key=lambda column: (header.stems[column] not in words.ITEM, contents.is_prose(table, column)))
    named = [c for c in ids if not is_numeric(table, c) or words.names_an_id(table.columns[c])]
    keys = [*([column] for column in ids), *map(list, combinations(named[:4], 2))]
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
