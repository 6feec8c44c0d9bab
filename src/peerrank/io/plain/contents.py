"""What the cells of a column say about its role: the evidence on which readings are proposed and weighed."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
import pandas as pd

from peerrank.data import vocabulary as words
from peerrank.data.ids import clean_ids
from peerrank.data.numbers import NO_NUMBER, parse_numbers
from peerrank.io.cells import as_list
from peerrank.io.plain.roles import Origin
from peerrank.io.table.model import RawTable
from peerrank.stats.arrays import Floats

_NO_JUDGEMENTS = frozenset(
    (*words.REMARK, *words.CLERICAL, *words.TIME, *words.TITLE, *words.TASK, *words.PERSON, *words.LAST_ITEM)
)
_ABOUT_IDS = frozenset((*words.RATER, *words.ITEM, *words.AUTHOR))
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d.*|\d{1,4}[/.]\d\d?[/.]\d{2,4}(?: .*)?|1[5-9]\d{8}(?:\d{3}|\.\d+)?")
_CODED = (
    *(word for word in words.LABEL if word not in ("annotation", "response", "judgement", "judgment")),
    *words.CRITERIA,
)
"""Beside these, `id` is the number of a category."""
_SAMPLE = 2000
FEW_COLUMNS = 40
_BEYOND_CHANCE = 2
"""In standard errors."""
ENOUGH_ROWS = 6
"""Fewer rows show most patterns by accident."""


def hints_at_raters(table: RawTable, column: int) -> bool:
    """Whether a column's name or values hint at people, as `Panelist ID` and `judge7` do."""
    return words.is_only(table.columns[column], words.RATER_HINTS) or common_word(table, column) in words.RATER


def no_judgement(table: RawTable, column: int) -> str:
    """Why a column can hold no judgements in any layout; empty if it can."""
    name = table.columns[column]
    stem = words.meaning(name)[0]
    if _is_criterion_too(table, column):
        return ""
    if words.mentions(name, words.REMARK):
        return "remarks"
    if stem in ("week", "round", "session", "trial", "attempt") or name.startswith("_"):
        return "bookkeeping"
    if stem in _NO_JUDGEMENTS or stem in _ABOUT_IDS or stem.removesuffix("title") in _ABOUT_IDS:
        return "bookkeeping" if stem in words.CLERICAL + words.TIME else "describes the item or rater"
    if (
        words.names_a_time(name)
        or (words.names_an_id(name) and not words.mentions(name, _CODED))
        or not (name or column)
    ):
        return "bookkeeping"
    if not (cells := filled(table, column)):
        return "empty"
    return "times" if all(map(_MOMENT.fullmatch, cells[:20])) else ""


def _is_criterion_too(table: RawTable, column: int) -> bool:
    """Rubrics give marks for `Content`, `Explanation` and `Time`, which elsewhere are texts and clocks."""
    name, stem = table.columns[column], words.meaning(table.columns[column])[0]
    is_remark = words.mentions(name, words.REMARK) and (
        words.names_a_criterion(name) or words.mentions(name, words.SCORE)
    )
    is_named = is_remark or stem in ("content", "title", "explanation", "description", "rationale", "time")
    if not is_named or words.names_an_id(name) or not are_counts(table, [column], 0.5) or numbers_rows(table, column):
        return False
    marks = distinct_numbers(table, [column])[column]
    return stem != "time" or (marks.max() <= 10 and len(marks) > 2 and len(table) >= 2 * len(marks) + ENOUGH_ROWS)


def value_groups(table: RawTable, columns: Sequence[int], *, as_written: bool = False) -> list[list[int]]:
    """The columns in groups that are linked by shared values. Unless `as_written`, all numbers count as shared."""
    groups: list[tuple[set[object], list[int]]] = []
    for column in columns:
        cells = filled(table, column)
        values: set[object] = {text for cell in cells if (text := cell.casefold()) not in NO_NUMBER}
        if is_numeric(table, column) and not as_written:
            values = {float}
        elif cells and as_list(cells[0]) is not None:
            values = {list}
        linked = [group for group in groups if not values.isdisjoint(group[0])]
        groups = [group for group in groups if values.isdisjoint(group[0])]
        groups.append((values.union(*(own for own, _ in linked)), [column, *(c for _, own in linked for c in own)]))
    return sorted(sorted(own) for _, own in groups)


def scale_groups(table: RawTable, columns: Sequence[int]) -> list[list[int]]:
    """The columns in groups that use much the same values. A table too small or too wide to tell has them all alike."""
    if len(table) < 4 or len(columns) > FEW_COLUMNS:
        return value_groups(table, columns)
    ranges = {c: (own.min(), own.max()) for c, own in distinct_numbers(table, columns).items() if is_numeric(table, c)}
    labels = {column: {cell.casefold() for cell in filled(table, column)} - NO_NUMBER for column in columns}

    def are_alike(first: int, second: int) -> bool:
        if first in ranges and second in ranges:
            lows, highs = zip(ranges[first], ranges[second], strict=True)
            gap, sizes = max(lows) - min(highs), sorted(np.subtract(highs, lows))
            return bool(gap <= sizes[1] / 2 and max(highs) - min(lows) <= 5 * max(sizes[0], abs(min(highs)), 1e-9) + 1)
        shared = len(labels[first] & labels[second])
        is_list = all(as_list(next(iter(labels[column]), "")) is not None for column in (first, second))
        return is_list or (
            first not in ranges
            and second not in ranges
            and 3 * shared >= min(len(labels[first]), len(labels[second]))
            and shared > 0
        )

    groups: list[list[int]] = []
    for column in columns:
        linked = [group for group in groups if any(are_alike(column, other) for other in group)]
        groups = [*(group for group in groups if group not in linked), sorted([column, *chain(*linked)])]
    return sorted(groups)


def agree(table: RawTable, columns: Sequence[int]) -> bool:
    """Whether the columns go together more than by chance, as raters do."""
    if is_numeric(table, columns[0]) and (grid := number_grid(table, columns, words_are_blank=True)) is not None:
        together = pd.DataFrame(grid).corr().to_numpy()[np.triu_indices(len(columns), 1)]
        return bool(np.nan_to_num(together).mean() > 0.1)
    cells = np.column_stack([first_texts(table, column) for column in columns])
    return go_together(cells[:, :-1].ravel(), cells[:, 1:].ravel())


def go_together(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether numbers rise together, or texts are equal, beyond chance. Blanks say nothing."""
    are_texts = first.dtype == object
    both = (first != "") & (second != "") if are_texts else ~np.isnan(first + second)
    first, second = first[both], second[both]
    if len(set(first)) < 2 or len(set(second)) < 2:
        return False
    if not are_texts:
        return bool(np.corrcoef(first, second)[0, 1] * np.sqrt(len(first)) > _BEYOND_CHANCE)
    times = Counter(second)
    chance = sum(times[text] for text in first) / len(first) ** 2
    return bool(np.mean(first == second) - chance > _BEYOND_CHANCE * np.sqrt(chance * (1 - chance) / len(first)))


def follows_items(table: RawTable, column: int, item: int) -> bool:
    """Whether the rows of one item are alike in this column beyond chance, as judgements are."""
    grid = number_grid(table, [column])
    cells = first_texts(table, column) if grid is None else grid[:, 0]
    items = table.sample(item, slice(_SAMPLE)).codes
    order = np.argsort(items, kind="stable")
    same = np.diff(items[order]) == 0
    return go_together(cells[order][:-1][same], cells[order][1:][same])


def some_items(table: RawTable, item: Origin) -> RawTable:
    """Of a long table, all the rows of some of the items: few enough to look at closely."""
    if len(table) <= _SAMPLE:
        return table
    codes = table.distinct(item).codes if isinstance(item, int) else np.arange(len(table))
    step = max(1, min(len(table) // _SAMPLE, codes.max() // 50))
    return table.rows(np.flatnonzero(codes % step == 0)[: 2 * _SAMPLE])


def finer(table: RawTable, own: int, key: Sequence[Origin], columns: Sequence[int], *, of_items: bool) -> int | None:
    """One of these columns that splits the ids in `own` into several, as `system` does `doc_id`, or a name a team.

    It is named like an item or lies within `own`, and tells apart the rows that repeat `own` and `key`. Only a name
    that leaves no doubt needs no such rows.
    """
    repeats = len(table) - count(table, own, *key) if columns else 0
    for column in columns:
        name = table.columns[column]
        is_sure = of_items and words.is_only(name, (*words.ITEM, "system", "model"))
        if not (is_sure or repeats > 2) or count(table, column) > 0.85 * len(table):
            continue
        parts = count(table, own, column)
        if parts < 1.5 * count(table, own) or any(fixed_within(table, column, owner) for owner in key):
            continue
        are_shared = parts <= 0.7 * len(table)
        is_nested = are_shared and parts == count(table, column) and not words.names_a_time(name)
        is_named = of_items and words.is_only(name, words.ITEM_HINTS) and (repeats > 2 or are_shared)
        # Marks for `Model` or `Item 1` follow the items that they judge.
        is_part = is_nested or (is_named and not (is_numeric(table, column) and follows_items(table, column, own)))
        if is_part and 10 * (len(table) - count(table, own, column, *key)) <= repeats:
            return column
    return None


def sum_of(table: RawTable, columns: Sequence[int]) -> int | None:
    """Another column that is the sum of these in every row."""
    grid = number_grid(table, columns)
    others = (column for column in range(min(len(table.columns), FEW_COLUMNS)) if column not in columns)
    sums = None if grid is None else np.nansum(grid, axis=1, keepdims=True)
    return next((c for c in others if sums is not None and np.array_equal(number_grid(table, [c]), sums)), None)  # type: ignore[arg-type]


def sum_among(table: RawTable, columns: Sequence[int]) -> int | None:
    """The one of these columns that is the sum of the others, whatever it is called."""
    grid = number_grid(table, columns) if len(columns) > 2 and len(table) >= ENOUGH_ROWS else None
    if grid is None or np.nanmax(grid, initial=0) < 3:
        return None
    is_sum = np.isclose(2 * grid, np.nansum(grid, axis=1, keepdims=True)).all(axis=0)
    return columns[int(np.argmax(is_sum))] if is_sum.sum() == 1 else None


def derived(table: RawTable, columns: Sequence[int]) -> set[int]:
    """Those that a formula made of the columns before them, such as their mean or whether they are equal."""
    grid = number_grid(table, columns) if 2 < len(columns) <= FEW_COLUMNS else None
    if grid is None or len(grid := grid[~np.isnan(grid).any(axis=1)]) < 2 * ENOUGH_ROWS:
        return set()
    kept = [0, 1]
    for place in range(2, len(columns)):
        before = grid[:, kept]
        spread, gap = np.ptp(before, axis=1), before[:, 0] - before[:, 1]
        formulas = [before.sum(axis=1), before.mean(axis=1), spread, gap, -gap, spread == 0, spread > 0]
        is_made = (np.abs(np.array(formulas) - grid[:, place]) <= min(0.051, spread.max() / 10)).all(axis=1).any()
        if not is_made or np.count_nonzero(spread) < 2:
            kept.append(place)
    return set(columns) - {columns[place] for place in kept}


def holds_moments(table: RawTable, column: int) -> bool:
    """Times of day mark when somebody answered. Dates alone may be what was judged."""
    return all_match(table, column, r"\d{1,4}[-/.]\d\d?[-/.]\d{2,4}[ T]\d\d?:\d\d.*")


def rows_differ(table: RawTable, columns: Sequence[Origin], *, mostly: bool = False) -> bool:
    """Whether these columns tell all the rows apart or, with `mostly`, two in three."""
    if not any(isinstance(column, int) for column in columns):
        return True
    distinct = count(table, *columns)
    return distinct == len(table) or (mostly and 3 * distinct > 2 * len(table))


def count(table: RawTable, *columns: Origin) -> int:
    """How many different combinations of values the rows have in these columns."""
    key, size = np.zeros(len(table), dtype=np.int64), 1
    for cells in (table.distinct(column) for column in columns if isinstance(column, int)):
        if size * (len(cells.values) + 1) > 2**62:
            key, size = pd.factorize(key)[0], len(table)
        key, size = key * (len(cells.values) + 1) + cells.codes + 1, size * (len(cells.values) + 1)
    return int(np.count_nonzero(np.bincount(key) if size <= 2 * len(key) else np.diff(np.sort(key), prepend=-1)))


def fixed_within(table: RawTable, column: int, owner: Origin) -> int:
    """If the column is constant for each id of `owner`: how many rows repeat an id, and so bear that out. Else 0."""
    if not isinstance(owner, int):
        return 0
    owners, codes = table.distinct(owner), table.distinct(column).codes
    last = np.empty(len(owners.values) + 1, dtype=codes.dtype)
    last[owners.codes] = codes
    return len(table) - count(table, owner) if np.array_equal(last[owners.codes], codes) else 0


def one_kind(table: RawTable, columns: Sequence[int]) -> bool:
    """Whether the columns are alike in holding numbers or words, as the cells of a grid are."""
    kinds = set()
    for column in columns:
        numbers = table.parse_numbers(filled(table, column))
        read, unread = int((~np.isnan(numbers.values)).sum()), int(numbers.unread.sum())
        kinds |= {"numbers"} if read and not unread else {"words"} if unread and not read else set()
    return len(kinds) < 2


def off_scale(table: RawTable, columns: Sequence[int]) -> int | None:
    """A well-filled column whose numbers all lie far above the usual range of these columns, as years or ids do."""
    ranges = {column: (own.min(), own.max()) for column, own in distinct_numbers(table, columns).items()}
    if len(ranges) < 3 or len(table) < 3:
        return None
    low, high = np.median(list(ranges.values()), axis=0)
    far = (
        column for column, (least, _) in ranges.items() if high > low and least > max(10 * high, 11 * high - 10 * low)
    )
    return next((column for column in far if 2 * np.count_nonzero(table.coded(column).codes >= 0) > len(table)), None)


def odd_one_out(table: RawTable, columns: Sequence[int]) -> int | None:
    """A column whose numbers lie well above all the others', or have another range and alone follow none of them."""
    numbers = distinct_numbers(table, columns)
    if len(numbers) < 3:
        return None
    column = max(numbers, key=lambda column: numbers[column].max())
    rest = np.concatenate([own for other, own in numbers.items() if other != column])
    if len(numbers[column]) > 2 and np.median(numbers[column]) > rest.max() + np.ptp(rest) / 2:
        return column
    grid = number_grid(table, columns) if len(numbers) == len(columns) <= FEW_COLUMNS else None
    if grid is None or len(grid := grid[~np.isnan(grid).any(axis=1)]) < 2 * ENOUGH_ROWS:
        return None
    apart = [place for place, own in enumerate(grid.T) if not go_together(own, grid.sum(axis=1) - own)]
    spans = np.ptp(grid, axis=0)
    if len(apart) != 1 or words.names_a_rater(table.columns[columns[apart[0]]]):
        return None
    return None if 0.5 < spans[apart[0]] / np.median(np.delete(spans, apart)) < 2 else columns[apart[0]]


def share_values(table: RawTable, columns: Sequence[int]) -> bool:
    """Whether most values of the first column occur in the others too."""
    first, *rest = ({cell.casefold() for cell in filled(table, column)} for column in columns)
    return 2 * len(first & set().union(*rest)) > len(first)


def filled(table: RawTable, column: int) -> list[str]:
    """A sample of the distinct values, as text."""
    spread = table.sample(column, slice(None, None, 1 + len(table) // (10 * _SAMPLE))).values
    return list(filter(None, clean_ids((spread if len(spread) > 1 else table.distinct(column).values)[:_SAMPLE])))


def first_texts(table: RawTable, column: int) -> np.ndarray:
    """The cells of the first rows, as text in lower case."""
    cells = table.sample(column, slice(_SAMPLE))
    return np.array([*map(str.casefold, clean_ids(cells.values)), ""], dtype=object)[cells.codes]


def number_grid(table: RawTable, columns: Sequence[int], *, words_are_blank: bool = False) -> Floats | None:
    """The first rows of these columns, with NaN for what is missing. None unless they hold only numbers."""
    absent = parse_numbers(table.options.missing or ()).values
    grid = []
    for column in columns:
        cells = table.sample(column, slice(_SAMPLE))
        if (numbers := table.parse_numbers(cells.values)).unread.any() and not words_are_blank:
            return None
        grid.append(cells.spread(np.where(np.isin(numbers.values, absent), np.nan, numbers.values), np.nan))
    return np.column_stack(grid) if grid else None


def are_counts(table: RawTable, columns: Sequence[int], step: float = 1) -> bool:
    grid = number_grid(table, columns)
    if grid is None or np.isnan(grid).all():
        return False
    return bool(((grid >= 0) & (grid % step == 0) | np.isnan(grid)).all())


def is_numeric(table: RawTable, column: int) -> bool:
    """Whether numbers outnumber words among the column's values."""
    numbers = table.parse_numbers(filled(table, column)[:200])
    return bool(np.count_nonzero(~np.isnan(numbers.values)) >= max(numbers.unread.sum(), 1))


def numbers_rows(table: RawTable, column: int) -> bool:
    """Whether the column counts up from row to row, as no rater does."""
    if len(table) < 2 * ENOUGH_ROWS or len(table.distinct(column).values) < len(table):
        return False
    grid = number_grid(table, [column])
    return grid is not None and are_counts(table, [column]) and bool((np.diff(grid, axis=0) > 0).all())


def names_rows(table: RawTable, column: int) -> bool:
    """Whether the column numbers the rows, or gives each a text of its own."""
    is_unique = len(table.distinct(column).values) == len(table) >= 2 * ENOUGH_ROWS
    return is_unique and (numbers_rows(table, column) or not (is_numeric(table, column) or _has_lists(table, column)))


def _has_lists(table: RawTable, column: int) -> bool:
    return bool(table.options.split) or any(as_list(cell) is not None for cell in filled(table, column)[:5])


def is_wordy(table: RawTable, column: int) -> bool:
    cells = filled(table, column)[:200]
    return sum(len(cell.split()) for cell in cells) > 4 * len(cells) and bool(table.parse_numbers(cells).unread.any())


def is_prose(table: RawTable, column: int) -> bool:
    """Unlike long labels, it seldom repeats."""
    if not is_wordy(table, column):
        return False
    return 2 * len(filled(table, column)) > min(int((table.coded(column).codes >= 0).sum()), _SAMPLE)


def is_quoted_text(table: RawTable, column: int) -> bool:
    """Too many long texts to be labels, such as the responses that were judged."""
    return len(table.distinct(column).values) > 2 * ENOUGH_ROWS and is_wordy(table, column)


def common_word(table: RawTable, column: int) -> str:
    """The word that most of a column's values start with, such as `rater` in `rater1` and `rater2`."""
    cells = filled(table, column)[:50]
    starts = Counter(found[0] for cell in cells if len(found := words.words_in(cell)) == 2)
    return next((word for word, times in starts.items() if 2 * times > len(cells)), "")


def all_match(table: RawTable, column: int, pattern: str) -> bool:
    cells = filled(table, column)[:50]
    return bool(cells) and all(re.fullmatch(pattern, cell) for cell in cells)


def distinct_numbers(table: RawTable, columns: Sequence[int]) -> dict[int, Floats]:
    """The numbers in that sample, for each column that has any."""
    parsed = {column: table.parse_numbers(filled(table, column)).values for column in columns}
    return {column: own[~np.isnan(own)] for column, own in parsed.items() if not np.isnan(own).all()}
