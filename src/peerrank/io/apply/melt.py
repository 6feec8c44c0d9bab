"""Giving each judgement of a table a row of its own, whatever the table's layout.

`melt` first makes `table_rows`, which has the ids of each row of the table and no values yet. A function for each
layout then adds the values, and repeats a row's ids where the row holds several judgements.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from peerrank import limits
from peerrank.data.ids import Factorized, clean_id, concatenate_cells, constant
from peerrank.data.names import folded
from peerrank.data.numbers import NO_NUMBER
from peerrank.data.questions import Span
from peerrank.data.reading import FILE_NAME, NOBODY, ROW_NUMBER, SHEET_NAME, THE_ITEM, WIDE_LAYOUTS
from peerrank.errors import InputError
from peerrank.io.apply.mapped import MappedTable
from peerrank.io.apply.regions import read_row_regions
from peerrank.io.cells import NO_CHOICE, as_list
from peerrank.io.roles import geometry_among
from peerrank.io.table.model import RawTable
from peerrank.stats.arrays import Bools, Ints

RIGHT_ITEM = "right item"
"""The role of the second item of a pair. The first has the role "item"."""

_ROLES_OF_A_ROW = (
    "task",
    "rater",
    "item",
    "author",
    "question",
    "list",
    "gold",
    "title",
    "tie",
    "start",
    "end",
    "score",
)
"""The roles whose cell applies to every judgement in its row."""
_OFFSET_LIMIT = 2**31
"""The offsets of a span must be below this."""


@dataclass(frozen=True, eq=False)
class QuestionRows:
    """One table's judgements on one question, in long form. Its rows are called entries, unlike the table's."""

    name: str
    """The question's name, which is empty where the layout gives it none."""
    kind: str
    """What the reading says that the values are: "pairs", a `ValueKind`, or "" if it does not say."""
    mapped: MappedTable
    """The table that the judgements came from."""
    cells: dict[str, Factorized]
    """Each entry's cells, by role. Besides the roles of a row, there are "value" and RIGHT_ITEM."""
    rows: Ints
    """The row of the table that each entry came from."""
    columns: Ints | int | None
    """The column that each entry's value came from, or the one column of them all."""
    blanks: int = 0
    """The number of empty cells in a wide table, which get no entries."""

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, chosen: Ints | Bools) -> "QuestionRows":
        """Return the chosen entries. An entry may be chosen several times."""
        columns = self.columns[chosen] if isinstance(self.columns, np.ndarray) else self.columns
        cells = {role: cells.take(chosen) for role, cells in self.cells.items()}
        return replace(self, cells=cells, rows=self.rows[chosen], columns=columns)

    def with_cells(self, **cells: Factorized) -> "QuestionRows":
        """Return a copy in which these roles have these cells."""
        return replace(self, cells=self.cells | cells)

    def error(self, cause: str, entry: int, *, code: str | None = None) -> InputError:
        """Make an error that names the cell which an entry came from."""
        column = int(self.columns[entry]) if isinstance(self.columns, np.ndarray) else self.columns
        return self.mapped.table.error(cause, int(self.rows[entry]), column, code=code)


class _FilledCells(NamedTuple):
    """The filled cells of all the value columns, one column after another."""

    part: QuestionRows
    """An entry for each cell, with the ids of its row."""
    cells: Factorized
    places: Ints
    """The place of each cell's column among the value columns."""


def melt(mapped: MappedTable) -> list[QuestionRows]:
    """Return the table's judgements in long form, with one part for each question."""
    layout = mapped.reading.layout
    table_rows = QuestionRows("", "", mapped, _cells_by_role(mapped), np.arange(len(mapped.table)), None)
    if layout == "ranking-cells":
        parts = [_melt_ranking_cells(table_rows, column) for column in mapped.columns_for("value")]
    elif layout == "rank-columns":
        parts = [_melt_rank_columns(table_rows)]
    elif layout in WIDE_LAYOUTS:
        parts = [_melt_wide(table_rows)]
    elif "start" in table_rows.cells:
        parts = [_melt_spans(table_rows)]
    elif geometry := geometry_among([use.role for use in mapped.reading.columns]):
        parts = _melt_regions(table_rows, geometry)
    elif mapped.sides:
        parts = _melt_pairs(table_rows)
    else:
        parts = [_melt_long(table_rows, column) for column in mapped.columns_for("value")]
    if mapped.reading.origins.get("author") == THE_ITEM:
        parts = [part.with_cells(author=part.cells["item"]) for part in parts]
    return list(_split_by_question(parts)) if "question" in table_rows.cells else parts


def _cells_by_role(mapped: MappedTable) -> dict[str, Factorized]:
    """Return each row's cell for every role that a column or an origin supplies."""
    table = mapped.table
    constant_origins = {FILE_NAME: mapped.file, SHEET_NAME: table.sheet, NOBODY: "anonymous"}
    cells = {}
    for role in _ROLES_OF_A_ROW:
        columns = mapped.columns_for(role)
        origin = mapped.reading.origins.get(role, "")
        if columns:
            cells[role] = table.distinct(columns[0]) if len(columns) == 1 else _join_ids(table, columns)
        elif origin == ROW_NUMBER:
            cells[role] = _ids_from_row_numbers(mapped, role)
        elif origin in constant_origins:
            cells[role] = constant(constant_origins[origin], len(table))
    if mapped.sides:
        cells["item"], cells[RIGHT_ITEM] = map(table.distinct, mapped.sides)
    return cells


def _join_ids(table: RawTable, columns: list[int]) -> Factorized:
    """Join the pieces of an id, as in `final / Ana`. The id is blank if one of its pieces is."""
    pieces_by_row = zip(*map(table.texts, columns), strict=True)
    code_of: dict[tuple[str, ...], int] = {}
    codes = np.fromiter((code_of.setdefault(pieces, len(code_of)) for pieces in pieces_by_row), np.int64, len(table))
    return Factorized(codes, [" / ".join(pieces) if all(pieces) else "" for pieces in code_of])


def _ids_from_row_numbers(mapped: MappedTable, role: str) -> Factorized:
    """Name each row's item or rater after the number of the row."""
    table = mapped.table
    rows = np.arange(len(table))
    # An item goes by its row of the file. So does a rater after stacking, since one person filled in all the groups of
    # that row. Otherwise each row of the reshaped table, such as each entry of an opened list, is another rater.
    was_stacked = any(step.step == "stack" for step in mapped.reading.steps)
    numbers = table.row_numbers() if role == "item" or was_stacked else list(map(str, rows + 1))
    # Rows of two files may be the same items, but they are never the same unnamed rater.
    prefix = f"{mapped.file}:" if role == "rater" and table.from_file else ""
    return Factorized(rows, [prefix + number for number in numbers])


def _melt_long(table_rows: QuestionRows, column: int) -> QuestionRows:
    """Add one column of values to a table that has a row for each judgement already."""
    table = table_rows.mapped.table
    options = table.options
    kind = table_rows.mapped.kind_of(column)
    may_be_scores = kind in ("scores", "") and options.kind in (None, "scores") and not (options.order or options.split)
    values = table.numeric(column) if may_be_scores else table.distinct(column)
    name = table.columns[column] or f"column {column + 1}"
    return replace(table_rows.with_cells(value=values), name=name, kind=kind, columns=column)


def _melt_pairs(table_rows: QuestionRows) -> list[QuestionRows]:
    """Make a question of each column that says which side won. A table of winners and losers has no such column."""
    table = table_rows.mapped.table
    columns = table_rows.mapped.columns_for("value")
    pairs = replace(table_rows, kind="pairs")
    parts = []
    for column in columns:
        name = table.columns[column] if len(columns) > 1 else ""
        parts.append(replace(pairs.with_cells(value=table.distinct(column)), name=name, columns=column))
    return parts or [pairs]


def _filled_cells(table_rows: QuestionRows, blank_words: frozenset[str]) -> _FilledCells:
    """Gather the cells of the value columns, apart from blanks and those that hold one of `blank_words`."""
    table = table_rows.mapped.table
    columns = table_rows.mapped.columns_for("value")
    blank_is_an_answer = table.options.empty == "none"
    filled_rows = []
    for column in columns:
        codes, ids = table.coded(column)
        is_filled = [folded(text) not in blank_words for text in ids] if blank_words else [True] * len(ids)
        # A blank has the code -1, which picks the last element.
        filled_rows.append(np.flatnonzero(np.array([*is_filled, blank_is_an_answer])[codes]))
    cells = [table.distinct(column).take(rows) for column, rows in zip(columns, filled_rows, strict=True)]
    places = np.repeat(np.arange(len(columns)), list(map(len, filled_rows)))
    blanks = len(table) * len(columns) - len(places)
    part = replace(table_rows.take(np.concatenate(filled_rows)), columns=np.array(columns)[places], blanks=blanks)
    return _FilledCells(part, concatenate_cells(cells), places)


def _melt_wide(table_rows: QuestionRows) -> QuestionRows:
    """Melt a table that has a column for each rater, for each item, or for each review."""
    mapped = table_rows.mapped
    table = mapped.table
    columns = mapped.columns_for("value")
    part, values, places = _filled_cells(table_rows, frozenset())
    part = replace(part.with_cells(value=values), kind=mapped.kind_of(columns[0]))
    if mapped.reading.layout == "review-columns":
        raters = [f"{mapped.file}:{review}" for review in range(1, len(part) + 1)]
        return part.with_cells(rater=Factorized(np.arange(len(part)), raters))

    names = [table.columns[column] for column in columns]
    if "" in names:
        nameless = columns[names.index("")]
        raise table.error("it holds judgements but has no name. Give it one, or remove it.", column=nameless)
    if len(set(names)) < len(names):
        raise table.error("two columns have this name. Rename one.", column=max(names, key=names.count))
    if mapped.reading.layout == "rater-columns":
        return part.with_cells(rater=Factorized(places, names))
    part = part.with_cells(item=Factorized(places, names))
    # If the values turn out to be ranks, each unnamed row is one ranking.
    return part.with_cells(list=part.cells["rater"]) if mapped.reading.is_anonymous else part


def _melt_rank_columns(table_rows: QuestionRows) -> QuestionRows:
    """Melt columns such as `1st, 2nd, 3rd`, whose cells are items. Each row is one ranking."""
    mapped = table_rows.mapped
    unranked = NO_NUMBER | NO_CHOICE | set(map(folded, mapped.table.options.missing or ()))
    part, items, places = _filled_cells(table_rows, unranked)
    ranks = Factorized(places, list(range(1, len(mapped.columns_for("value")) + 1)))
    lists = Factorized(part.rows, table_rows.rows.tolist())
    return replace(part.with_cells(item=items, value=ranks, list=lists), kind="ranks")


def _melt_ranking_cells(table_rows: QuestionRows, column: int) -> QuestionRows:
    """Melt cells such as `a > b = c`, `a;b;c` or `["a", "b"]`, which list the best item first."""
    table = table_rows.mapped.table
    cells = table.texts(column)
    # Commas part the items only where nothing else does, since a name may hold one.
    separators = ">;" if any(">" in cell or ";" in cell for cell in cells) else ","
    rows: list[int] = []
    items: list[str] = []
    ranks: list[int | None] = []
    for row, cell in enumerate(cells):
        separator = table.options.split or next((mark for mark in separators if mark in cell), ">")
        tiers = _split_into_tiers(cell, separator)
        if len(tiers) > limits.LIST_ITEMS:
            cause = f"the ranking is over the limit of {limits.LIST_ITEMS:,} items."
            raise table.error(cause, row, column, code="over_limit")
        ranked = [(rank, item) for rank, tier in enumerate(tiers, 1) for item in tier if item.strip()]
        if ranked:
            rows += [row] * len(ranked)
            items += [item for _, item in ranked]
            ranks += [rank for rank, _ in ranked]
        else:  # An empty ranking keeps one blank entry, so that it is counted as left out.
            rows.append(row)
            items.append("")
            ranks.append(None)
    entries = np.arange(len(rows))
    part = table_rows.take(np.array(rows, dtype=np.int64)).with_cells(
        item=Factorized(entries, items), value=Factorized(entries, ranks), list=Factorized(entries, rows)
    )
    name = table.columns[column] if len(table_rows.mapped.columns_for("value")) > 1 else ""
    return replace(part, name=name, kind="ranks", columns=column)


def _split_into_tiers(cell: str, separator: str) -> list[list[str]]:
    """Split a ranking into groups of tied items. An inner list is a tie, and so are `=` and PGF's ` ? `."""
    members = as_list(cell)
    if members is not None:
        tiers = (tier if isinstance(tier, list) else [tier] for tier in members if tier is not None)
        return [list(map(clean_id, tier)) for tier in tiers]
    return [re.split(r"=| \? ", tier) if separator == ">" else [tier] for tier in cell.split(separator)]


def _melt_spans(table_rows: QuestionRows) -> QuestionRows:
    """Read a span from each row. A row whose offsets are blank says that the rater marked nothing."""
    mapped = table_rows.mapped
    table = mapped.table
    label_column = mapped.column_for("value")
    labels = ["span"] * len(table) if label_column is None else table.texts(label_column)
    starts = table.numbers(mapped.columns_for("start")[0]).tolist()
    ends = table.numbers(mapped.columns_for("end")[0]).tolist()
    spans: list[tuple[Span, ...]] = []
    for row, (start, end, label) in enumerate(zip(starts, ends, labels, strict=True)):
        if np.isnan(start) and np.isnan(end):
            spans.append(())
        elif label and 0 <= start <= end < _OFFSET_LIMIT and start % 1 == end % 1 == 0:
            spans.append((Span(label, ((int(start), int(end)),)),))
        else:
            cause = "a span needs a label, and whole numbers for its start and its end, in that order."
            raise table.error(f"{cause} If these are times, give --kind regions.", row)
    return replace(table_rows.with_cells(value=Factorized(table_rows.rows, spans)), name="spans", kind="spans")


def _melt_regions(table_rows: QuestionRows, geometry: tuple[str, ...]) -> list[QuestionRows]:
    """Read a box or a segment from each row. Several columns of labels give a question each, on the same regions."""
    mapped = table_rows.mapped
    label_columns: list[int | None] = [*mapped.columns_for("value")]
    parts = []
    for column in label_columns or [None]:
        regions = Factorized(table_rows.rows, read_row_regions(mapped, geometry, column))
        name = "regions" if column is None or len(label_columns) == 1 else mapped.table.columns[column]
        parts.append(replace(table_rows.with_cells(value=regions), name=name, kind="regions"))
    return parts


def _split_by_question(parts: list[QuestionRows]) -> Iterator[QuestionRows]:
    """Split the entries by the column that names their question, in the order in which the questions first occur.

    `parts` has one part for each value column. A question takes only the columns that it fills, so that a table may
    have `score` for some of its questions and `label` for others.
    """
    mapped = parts[0].mapped
    table = mapped.table
    [question_column] = mapped.columns_for("question")
    question_of_row, question_names = table.coded(question_column)
    question_of_entry = question_of_row[parts[0].rows]
    for entries in _group_equal_codes(question_of_entry):
        question = question_of_entry[entries[0]]
        used = [part.take(entries) for part in parts if _has_any_value(part, entries)]
        if question < 0:
            if used:
                raise table.error("the question is not named.", int(used[0].rows[0]), question_column)
            continue
        # A score that goes with a rank is kept beside it, and is no question of its own.
        if sorted(part.kind for part in used) == ["ranks", "scores"]:
            ranks, scores = sorted(used, key=lambda part: part.kind)
            used = [ranks.with_cells(score=scores.cells["value"])]
        name = question_names[question]
        for part in used or [parts[0].take(entries)]:
            # The count of empty cells is that of the whole table, so it is taken anew for this question's rows.
            if part.blanks:
                cell_count = int(np.count_nonzero(question_of_row == question)) * len(mapped.columns_for("value"))
                part = replace(part, blanks=cell_count - len(entries))
            yield replace(part, name=f"{name}: {part.name}" if len(used) > 1 else name)


def _group_equal_codes(codes: Ints) -> list[Ints]:
    """Return the places of each distinct code, in the order in which the codes first occur."""
    if not len(codes):
        return []
    order = np.argsort(codes, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
    return sorted(groups, key=lambda places: places[0])


def _has_any_value(part: QuestionRows, entries: Ints) -> bool:
    """Tell whether any of these entries has a value. Only a part that is a single column has blank entries."""
    if not isinstance(part.columns, int):
        return True
    return bool((part.mapped.table.coded(part.columns).codes[part.rows[entries]] >= 0).any())
