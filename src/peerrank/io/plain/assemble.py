"""Joining the parts of all tables into Judgements."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, chain
from typing import Any

import numpy as np
import pandas as pd

from peerrank.data.context import TIME, WEIGHT, Context
from peerrank.data.ids import Coded, Factorized, cells_of, code_cells, constant, stacked
from peerrank.data.judgements import Judgements
from peerrank.data.names import folded, unify_spelling
from peerrank.data.questions import ItemKey, Question, Scores
from peerrank.data.vocabulary import TOTAL_IDS
from peerrank.errors import InputError, Notice
from peerrank.io.context import with_context
from peerrank.io.options import FILE_NAME, ReadOptions
from peerrank.io.plain.account import account
from peerrank.io.plain.contents import is_numeric
from peerrank.io.plain.counts import square_names
from peerrank.io.plain.orderings import pairs_question, ranks_question
from peerrank.io.plain.parts import Entries, Part, Placed, parts_of, task_cells
from peerrank.io.plain.roles import NOBODY, ROW_NUMBER
from peerrank.io.plain.values import rated_question
from peerrank.io.table.model import RawTable
from peerrank.io.weights import weighted
from peerrank.stats.arrays import Floats
from peerrank.wording import counted, listed, quoted

_ROUNDED = re.compile(r"^\d(?:[.,]\d+)?E\+\d\d$", re.MULTILINE)


def assemble(placed: Sequence[Placed], options: ReadOptions) -> Judgements:
    groups = _grouped([part for table in placed for part in parts_of(table)])
    reading, columns, warnings = account(placed)
    dropped: Counter[str] = sum((Counter(table.table.dropped) for table in placed), Counter())
    if not groups:
        return Judgements(questions=(), dropped=dict(dropped))
    ids = _coded_ids([part for parts in groups.values() for part in parts], options, warnings)

    records, first_row = _records(placed)
    questions, gathered, start = [], [], 0
    for name, parts in groups.items():
        rows = slice(start, start := start + sum(map(len, parts)))
        roles = [role for role in ids if role != "other" or parts[0].holds == "pairs"]
        context = replace(records, record=np.concatenate([part.rows + first_row[part.placed.table] for part in parts]))
        own = {role: ids[role].take(rows) for role in roles}
        gathered.append(Entries(name, parts, own, options, warnings, context))
        question = _counted(_question(gathered[-1]), parts)
        if len(question):
            questions.append(question)
        else:
            dropped.update(question.dropped)
    _warn_of_shared_items(gathered[0])
    for role in ("rater", "item"):
        if sums := list(filter(ids[role].holds, TOTAL_IDS)):
            warnings.append(
                Notice(
                    "totals_as_ids", f"Read as {role}s: {listed(sums)}. If such rows hold no judgements, delete them."
                )
            )
    judgements = Judgements(
        questions=tuple(questions),
        reading=reading,
        columns=columns,
        index=_index(placed),
        texts=_texts(gathered[0]) if gathered[0].holds == "spans" else {},
        authors=_authors(gathered, ids["rater"], options) or _own_work(placed, questions),
        titles={key: min(titles) for key, titles in _per_item(gathered[:1], "title").items()},
        dropped=dict(dropped),
        warnings=tuple(dict.fromkeys(warnings)),
    )
    listed_by_column = "question" in placed[0].roles.extras and options.value and questions
    if listed_by_column and not placed[0].roles.values_given:
        return with_context(judgements, options.context, options.value).select(options.value)
    return judgements


def _records(placed: Sequence[Placed]) -> tuple[Context, dict[RawTable, int]]:
    """The rows of all the tables end to end, and where each table starts."""
    tables = [one.table for one in placed]
    columns, *others = named = [table.by_name() for table in tables]
    for own, (table, roles, _) in zip(named, placed, strict=True):
        if "time" in roles.extras:
            own[TIME] = table.data[roles.extras["time"]]
        if any("weight" in one.roles.extras for one in placed):
            own[WEIGHT] = _weights(table, roles.extras.get("weight"))

    def cells(column: Any, rows: int) -> Factorized:
        return constant("", rows) if column is None else column if isinstance(column, Factorized) else cells_of(column)

    if others:
        columns = {
            name: stacked([cells(own.get(name), len(table)) for own, table in zip(named, tables, strict=True)])
            for name in dict.fromkeys(chain(*named))
        }
    starts = accumulate(map(len, tables), initial=0)
    return Context(columns, decimal=tables[0].options.decimal), dict(zip(tables, starts, strict=False))


def _weights(table: RawTable, column: int | None) -> Floats:
    weights = np.ones(len(table)) if column is None else table.numbers(column)
    if (faulty := ~(weights >= 0) | (weights % 1 != 0)).any():
        cause = "a weight says how many times the row counts, and must be a whole number of 0 or more."
        raise table.error(cause, int(np.argmax(faulty)), column, code="bad_weight")
    return weights


def _counted(question: Question, parts: list[Part]) -> Question:
    table, roles, _ = parts[0].placed
    if "cluster" in roles.extras:
        question = replace(question, cluster=table.names()[roles.extras["cluster"]])
    if WEIGHT not in question.context or not len(question):
        return question
    return weighted(question, WEIGHT, rows_are_items=roles.layout in ("rater-columns", "review-columns"))


def _index(placed: Sequence[Placed]) -> dict[str, Any]:
    table, roles, _ = placed[0]
    while table.parent is not None:
        table = table.parent
    is_frame = len(placed) == 1 and isinstance(table.lines, pd.Index) and roles.shape != "cross-table"
    is_numbered = roles.item == ROW_NUMBER or (roles.shape == "counts" and not placed[0].table.made_of[0])
    return dict(zip(table.row_numbers(), table.lines.tolist(), strict=True)) if is_frame and is_numbered else {}


def _texts(entries: Entries) -> dict[ItemKey, str]:
    """As written, since offsets point into them. A text that differs between an item's rows is each span's own."""
    if not entries.has("title"):
        return {}
    cells = entries.cells("title")
    found = list(entries.by_item(Coded(cells.codes, np.array(cells.values, dtype=object))))
    return {key: text for key, text in found if isinstance(text, str)} if len(dict(found)) == len(found) else {}


def _own_work(placed: Sequence[Placed], questions: Sequence[Question]) -> dict[ItemKey, frozenset[str]]:
    """In a square of people who rate each other, each item is the work of the rater of that name."""
    table, roles, _ = placed[0]
    names = square_names(table) if roles.layout in ("rater-columns", "item-columns") else None
    if names is None or is_numeric(table, names):
        return {}
    raters = {folded(rater): rater for question in questions for rater in question.raters}
    keys = (key for question in questions for key in question.item_keys())
    return {key: frozenset([raters.get(folded(key[1]), key[1])]) for key in keys}


def _grouped(parts: list[Part]) -> dict[str, list[Part]]:
    """The parts of each question. A column named after its file, or just `label` or `score`, names no question."""
    per_table = Counter(id(part.placed) for part in parts)
    nameless = [
        part.holds or folded(part.name) in ("", "value", folded(part.placed.file))
        for part in parts
        if "question" not in part.cells
    ]
    pooled = max(per_table.values(), default=0) == 1 and len(nameless) == len(parts) and all(nameless)
    groups: dict[str, list[Part]] = defaultdict(list)
    for part in parts:
        group = groups["" if pooled else folded(part.name)]
        if group and group[-1].placed is part.placed:
            raise part.placed.table.error(f"two columns or questions are named {quoted(part.name)}. Rename one.")
        if group and ("pairs" in (kinds := {group[0].holds, part.holds}) or "ranks" in kinds) and len(kinds) > 1:
            raise InputError(
                f"{group[0].placed.table.name} and {part.placed.table.name} hold different kinds of judgement."
            )
        group.append(part)
    return {_name(group): group for group in groups.values()}


def _name(parts: list[Part]) -> str:
    names = [part.name for part in parts if len(parts) == 1 or folded(part.name) != folded(part.placed.file)]
    return min(names, default="") or {"pairs": "preference", "ranks": "rank"}.get(parts[0].holds, "value")


def _coded_ids(parts: list[Part], options: ReadOptions, warnings: list[Notice]) -> dict[str, Coded]:
    """Each role is coded across all the parts at once, so that an id is spelt alike in every question."""
    items = [part.cells["item"] for part in parts]
    if any("other" in part.cells for part in parts):
        items += [part.cells.get("other") or part.cells["item"] for part in parts]
    columns = {"rater": [part.cells["rater"] for part in parts], "item": items}
    if any("task" in part.cells for part in parts):
        columns["task"] = list(map(task_cells, parts))
    ids = {role: code_cells(stacked(cells)) for role, cells in columns.items()}
    for role, column in () if options.exact_ids else ids.items():
        if rounded := _ROUNDED.search("\n".join(column.ids.tolist())):
            raise parts[0].placed.table.error(
                f"the {role} {quoted(rounded[0])} is a long number that a spreadsheet has rounded, so "
                f"different {role}s may now share an id. Export the file again, with that column formatted as text.",
                code="ids_rounded",
            )
    has_raters = all(part.placed.roles.rater != NOBODY for part in parts)
    for role in () if options.exact_ids else tuple(ids):
        ids[role], notes = unify_spelling(ids[role], role, ids["rater"] if role == "item" and has_raters else None)
        warnings += notes
    if len(items) > len(parts):
        half = len(ids["rater"].codes)
        ids["item"], ids["other"] = ids["item"].take(slice(half)), ids["item"].take(slice(half, None))
    return ids


def _question(entries: Entries) -> Question:
    kind = entries.options.kind
    if entries.holds == "pairs":
        return pairs_question(entries)
    if (kind == "rankings" and entries.holds != "scores") or (entries.holds == "ranks" and kind is None):
        return ranks_question(entries)
    question = rated_question(entries)
    return (
        replace(question, lower_is_better=True)
        if entries.holds == "ranks" and isinstance(question, Scores)
        else question
    )


def _per_item(gathered: Sequence[Entries], role: str) -> dict[ItemKey, set[str]]:
    found: dict[ItemKey, set[str]] = defaultdict(set)
    for entries in gathered:
        if entries.has(role):
            for key, text in entries.by_item(code_cells(entries.cells(role))):
                found[key].add(text)
    return found


def _authors(gathered: Sequence[Entries], raters: Coded, options: ReadOptions) -> dict[ItemKey, frozenset[str]]:
    """A cell may name a team, between semicolons. Authors take the spelling that they have as raters."""
    found = _per_item(gathered, "author")
    spelling = {folded(rater): rater for rater in raters.ids} if found and not options.exact_ids else {}
    names = {key: {name.strip() for cell in cells for name in cell.split(";")} - {""} for key, cells in found.items()}
    return {key: frozenset(spelling.get(folded(name), name) for name in team) for key, team in names.items()}


def _warn_of_shared_items(entries: Entries) -> None:
    """Files that name their raters may be batches of one task, or tasks that use the same ids."""
    parts = entries.parts
    if len(parts) < 2 or "task" in entries.ids or not all(isinstance(part.placed.roles.rater, int) for part in parts):
        return
    raters, items = (
        np.split(entries.ids[role].codes, np.cumsum(list(map(len, parts)))[:-1]) for role in ("rater", "item")
    )
    if all(len(np.unique(codes)) == 1 for codes in raters):
        return
    shared = np.count_nonzero(np.bincount(np.concatenate([np.unique(codes[codes >= 0]) for codes in items])) > 1)
    if shared:
        entries.warn(
            "shared_item_ids",
            f"The files have {counted(int(shared), 'item id')} in common, each taken to be one item. "
            f"If each file is a separate task, give --task {FILE_NAME}.",
        )
