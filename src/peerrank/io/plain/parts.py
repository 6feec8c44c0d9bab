"""Any layout reshaped to a row per judgement, and the rows of one question gathered from every table."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from peerrank import limits
from peerrank.data import vocabulary as words
from peerrank.data.context import Context
from peerrank.data.ids import Coded, Factorized, clean_id, constant, stacked
from peerrank.data.names import folded
from peerrank.data.numbers import NO_NUMBER
from peerrank.data.questions import DEFAULT_TASK, ItemKey, Span
from peerrank.errors import InputError, Notice
from peerrank.io.cells import as_list
from peerrank.io.options import FILE_NAME, SHEET_NAME, ReadOptions
from peerrank.io.plain.roles import NOBODY, ROW_NUMBER, Origin, Roles
from peerrank.io.table.model import RawTable
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.wording import counted


class Placed(NamedTuple):
    table: RawTable
    roles: Roles
    file: str
    """What the file is called where it stands for a rater or a task."""


@dataclass(frozen=True, eq=False)
class Part:
    """One table's judgements on one question."""

    name: str
    """Empty where the layout gives the question no name."""
    holds: str
    """What the header promises: "pairs", "ranks", "scores", "labels", "sets", "spans", "text", or "" for nothing."""
    placed: Placed
    cells: dict[str, Factorized]
    """By role: "task", "rater", "item", "value", the "other" item of a pair, and the extras of Roles."""
    rows: Ints
    columns: Ints | int | None
    """Where in the table each value stands."""
    blanks: int = 0
    """The empty cells of a wide table, which get no rows here."""

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, chosen: Ints | Bools) -> "Part":
        columns = self.columns[chosen] if isinstance(self.columns, np.ndarray) else self.columns
        cells = {role: cells.take(chosen) for role, cells in self.cells.items()}
        return replace(self, cells=cells, rows=self.rows[chosen], columns=columns)

    def error(self, cause: str, entry: int, *, code: str | None = None) -> InputError:
        column = int(self.columns[entry]) if isinstance(self.columns, np.ndarray) else self.columns
        return self.placed.table.error(cause, int(self.rows[entry]), column, code=code)


def parts_of(placed: Placed) -> list[Part]:
    table, roles, _ = placed
    origins = {"task": roles.task, "rater": roles.rater, "item": roles.item, **roles.extras}
    if roles.sides:
        origins["item"], origins["other"] = roles.sides
    origins = {
        role: origin
        for role, origin in origins.items()
        if origin is not None and role not in ("time", "weight", "cluster")
    }
    cells = {role: _cells(placed, origin, role) for role, origin in origins.items()}
    base = Part("", "", placed, cells, np.arange(len(table)), None)
    if roles.layout == "ranking-cells":
        return [_orders(base, column) for column in roles.values]
    if "start" in cells:
        return [_spans(base)]
    if roles.layout not in ("long", "pairs"):
        return list(_by_question([_unpivoted(base)])) if "question" in cells else [_unpivoted(base)]
    parts = [replace(base, holds="pairs")] if not roles.values else []
    for column in roles.values:
        name, holds = table.columns[column] or f"column {column + 1}", _promise(table.columns[column])
        if roles.sides:
            name, holds = name if len(roles.values) > 1 else "", "pairs"
        measured = holds in ("scores", "") and table.options.kind in (None, "scores") and not table.options.order
        values = table.numeric(column) if measured and not table.options.split else table.distinct(column)
        parts.append(Part(name, holds, placed, {**cells, "value": values}, base.rows, column))
    return list(_by_question(parts)) if "question" in cells else parts


def task_cells(part: Part) -> Factorized:
    return part.cells.get("task") or constant(DEFAULT_TASK, len(part))


def _cells(placed: Placed, origin: Origin, role: str) -> Factorized:
    table = placed.table
    if isinstance(origin, int):
        return table.distinct(origin)
    if origin == ROW_NUMBER and (role == "item" or table.options.levels):
        return Factorized(np.arange(len(table)), table.row_numbers())
    if origin == ROW_NUMBER:
        prefix = f"{placed.file}:" if table.from_file else ""
        return Factorized(np.arange(len(table)), [f"{prefix}{row + 1}" for row in range(len(table))])
    names = {FILE_NAME: placed.file, SHEET_NAME: table.sheet, NOBODY: "anonymous"}
    return constant(names[str(origin)], len(table))


def _promise(column: str) -> str:
    stem = words.meaning(column)[0]
    if stem in words.COLLECTIONS:
        return words.COLLECTIONS[stem]
    lists = {"scores": words.SCORE, "ranks": words.RANK, "labels": words.LABEL, "text": ("text",)}
    return next(
        (holds for holds, names in lists.items() if stem in names), "ranks" if words.names_ranks(column) else ""
    )


def _by_question(parts: list[Part]) -> Iterator[Part]:
    """Split the rows by a column that names their question. A question takes the value columns that it fills."""
    table, roles, _ = parts[0].placed
    listing = table.coded(roles.extras["question"])
    asked, listing = listing.codes, listing.take(parts[0].rows)
    filled = [table.coded(part.columns).codes >= 0 if isinstance(part.columns, int) else None for part in parts]
    order = np.argsort(listing.codes, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(listing.codes[order])) + 1) if len(order) else []
    for rows in sorted(groups, key=lambda rows: rows[0]):
        used = [part for part, has in zip(parts, filled, strict=True) if has is None or has[rows].any()]
        if listing.codes[rows[0]] < 0:
            if used:
                raise table.error("the question is not named.", int(parts[0].rows[rows[0]]), roles.extras["question"])
            continue
        name = listing.ids[listing.codes[rows[0]]]
        if [part.holds for part in used] in (["ranks", "scores"], ["scores", "ranks"]):
            ranks, scores = sorted(used, key=lambda part: part.holds)
            used = [replace(ranks, cells={**ranks.cells, "score": scores.cells["value"]})]
        for part in used or parts[:1]:
            blanks = part.blanks and np.count_nonzero(asked == asked[part.rows[rows[0]]]) * len(roles.values) - len(
                rows
            )
            yield replace(part.take(rows), name=name if len(used) < 2 else f"{name}: {part.name}", blanks=int(blanks))


def _unpivoted(base: Part) -> Part:
    table, roles, _ = base.placed
    unranked = {*NO_NUMBER, *words.NO_CHOICE, *map(folded, table.options.missing or ())}
    filled = []
    for codes, ids in map(table.coded, roles.values):
        blank = [folded(name) in unranked for name in ids] if roles.layout == "rank-columns" else [False] * len(ids)
        filled.append(np.flatnonzero(~np.array([*blank, True])[codes]))
    if table.options.empty == "none":
        filled = [base.rows] * len(filled)
    grid = stacked([table.distinct(column).take(rows) for column, rows in zip(roles.values, filled, strict=True)])
    position = np.repeat(np.arange(len(filled)), list(map(len, filled)))
    names = [table.columns[column] for column in roles.values]
    part = replace(
        base.take(np.concatenate(filled)),
        columns=np.array(roles.values)[position],
        blanks=len(table) * len(names) - len(position),
    )
    if roles.layout == "rank-columns":
        ranks = Factorized(position, list(range(1, len(names) + 1)))
        lists = Factorized(part.rows, base.rows.tolist())
        return replace(part, holds="ranks", cells={**part.cells, "item": grid, "value": ranks, "list": lists})
    if roles.layout == "review-columns":
        raters = [f"{base.placed.file}:{review}" for review in range(1, len(part) + 1)]
        return replace(part, cells={**part.cells, "rater": Factorized(np.arange(len(part)), raters), "value": grid})
    if len(set(names)) < len(names):
        raise table.error("two columns have this name. Rename one.", column=max(names, key=names.count))
    across = "rater" if roles.layout == "rater-columns" else "item"
    holds = "ranks" if all(map(words.names_ranks, names)) else ""
    if roles.anonymous:
        part.cells["list"] = part.cells["rater"]
    return replace(part, holds=holds, cells={**part.cells, across: Factorized(position, names), "value": grid})


def _spans(base: Part) -> Part:
    """A row whose offsets are blank says that the rater marked nothing."""
    table, roles, _ = base.placed
    labels = table.texts(roles.values[0]) if roles.values else ["span"] * len(table)
    starts, ends = (table.numbers(roles.extras[end]) for end in ("start", "end"))
    spans = []
    for row, (start, end, label) in enumerate(zip(starts.tolist(), ends.tolist(), labels, strict=True)):
        is_blank = np.isnan(start) and np.isnan(end)
        if not (is_blank or (label and 0 <= start <= end < 2**31 and start % 1 == end % 1 == 0)):
            raise table.error("a span needs a label, and whole numbers for its start and its end, in that order.", row)
        spans.append(() if is_blank else (Span(label, ((int(start), int(end)),)),))
    return replace(base, name="spans", holds="spans", cells={**base.cells, "value": Factorized(base.rows, spans)})


def _orders(base: Part, column: int) -> Part:
    """Cells such as `a > b = c`, `a;b;c` or `["a", "b"]`, best first. In a list, an inner list is a tie."""
    table, roles, _ = base.placed
    places: list[tuple[int, str, int | None]] = []
    cells = table.texts(column)
    marks = ">;" if any(">" in cell or ";" in cell for cell in cells) else ","
    for row, cell in enumerate(cells):
        mark = table.options.split or next((mark for mark in marks if mark in cell), ">")
        tiers = [re.split("[=?]", tier) if mark == ">" else [tier] for tier in cell.split(mark)]
        if (listed := as_list(cell)) is not None:
            tiers = [
                list(map(clean_id, tier if isinstance(tier, list) else [tier])) for tier in listed if tier is not None
            ]
        if len(tiers) > limits.LIST_ITEMS:
            raise table.error(
                f"the ranking is over the limit of {limits.LIST_ITEMS:,} items.",
                row,
                column,
                code="over_limit",
            )
        found = [(row, item, rank) for rank, tier in enumerate(tiers, 1) for item in tier if item.strip()]
        places += found or [(row, "", None)]
    rows, items, ranks = zip(*places, strict=True) if places else ((), (), ())
    part, each = base.take(np.array(rows, dtype=np.int64)), np.arange(len(rows))
    ranked = {
        "item": Factorized(each, list(items)),
        "value": Factorized(each, list(ranks)),
        "list": Factorized(each, list(rows)),
    }
    name = table.columns[column] if len(roles.values) > 1 else ""
    return replace(part, name=name, holds="ranks", columns=column, cells={**part.cells, **ranked})


@dataclass(eq=False)
class Entries:
    name: str
    parts: list[Part]
    ids: dict[str, Coded]
    """The "rater" and "item" of each entry and, where there are any, its "task" and the "other" item of its pair."""
    options: ReadOptions
    warnings: list[Notice]
    context: Context
    dropped: Counter[str] = field(default_factory=Counter)

    @property
    def holds(self) -> str:
        return next((part.holds for part in self.parts if part.holds), "")

    def warn(self, code: str, text: str) -> None:
        self.warnings.append(Notice(code, text))

    def has(self, role: str) -> bool:
        return any(role in part.cells for part in self.parts)

    def cells(self, role: str) -> Factorized:
        return stacked([part.cells.get(role) or constant("", len(part)) for part in self.parts])

    def usable(self, answered: Bools | None) -> Bools | slice:
        """The entries that have an answer and all their ids. The rest are counted."""
        keep = np.ones(len(self.ids["item"].codes), dtype=bool) if answered is None else answered
        self.dropped["blank"] += len(keep) - int(np.count_nonzero(keep)) + sum(part.blanks for part in self.parts)
        for role, column in self.ids.items():
            if column.codes.min(initial=0) >= 0 or not (nameless := keep & (column.codes < 0)).any():
                continue
            noun, count = "item" if role == "other" else role, int(nameless.sum())
            first = self.error(f"the {noun} is blank", int(np.argmax(nameless)), role)
            if count > 1 and 3 * count > keep.sum():
                raise InputError(f"{first}, as it is in {counted(count - 1, 'other row')}. Fill it in on every row.")
            self.warn("blank_ids", f"{first}. {counted(count, 'judgement')} with no {noun} had to be left out.")
            self.dropped[f"no {noun}"] += count
            keep = keep & ~nameless
        return slice(None) if keep.all() else keep

    def fields(self, chosen: Ints | Bools | slice) -> dict[str, Any]:
        """The ids of the chosen entries, and the details that every kind of question has, as `build_` takes them."""
        ids = {role: column.take(chosen) for role, column in self.ids.items() if role != "other"}
        anonymous = any(part.placed.roles.anonymous for part in self.parts)
        return {**ids, "dropped": dict(+self.dropped), "anonymous": anonymous, "context": self.context.take(chosen)}

    def times(self) -> Floats:
        times = []
        for part in self.parts:
            table, roles, _ = part.placed
            column = roles.extras.get("time")
            times.append(np.full(len(part), np.nan) if column is None else table.times(column)[part.rows])
        return np.concatenate(times)

    def error(self, cause: str, entry: int, role: str = "value", *, code: str | None = None) -> InputError:
        """An error at the place of an entry's value or, for any other role, of its row."""
        for part in self.parts:
            if entry < len(part):
                break
            entry -= len(part)
        if role == "value":
            return part.error(cause, entry, code=code)
        return part.placed.table.error(cause, int(part.rows[entry]), code=code)

    def by_item(self, column: Coded) -> Iterator[tuple[ItemKey, str]]:
        """The distinct values that a column, such as the author's, has for each item."""
        item = self.ids["item"]
        task = self.ids.get("task") or Coded(np.zeros_like(item.codes), np.array([DEFAULT_TASK], dtype=object))
        found = pd.DataFrame({"task": task.codes, "item": item.codes, "value": column.codes}).drop_duplicates()
        tasks, items, values = found[(found >= 0).all(axis=1)].to_numpy().T
        return zip(zip(task.ids[tasks], item.ids[items], strict=True), column.ids[values], strict=True)
