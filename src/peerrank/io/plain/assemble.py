"""Joining the parts of all tables into Judgements, with an account of what was decided."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, chain
from typing import Any

import numpy as np

from peerrank.data.context import TIME, Context
from peerrank.data.ids import Coded, Factorized, cells_of, code_cells, constant, stacked
from peerrank.data.judgements import Judgements
from peerrank.data.names import folded, header_key, unify_spelling
from peerrank.data.questions import ItemKey, Question, Scores
from peerrank.data.vocabulary import FULL_MARKS, OCCASION, RATER, TOTAL_IDS
from peerrank.errors import InputError, Notice
from peerrank.io.context import with_context
from peerrank.io.options import FILE_NAME, SHEET_NAME, ReadOptions
from peerrank.io.plain.contents import above_the_rest
from peerrank.io.plain.orderings import pairs_question, ranks_question
from peerrank.io.plain.parts import Entries, Part, Placed, parts_of, task_cells
from peerrank.io.plain.roles import NOBODY, ROW_NUMBER, Header, Roles
from peerrank.io.plain.values import rated_question
from peerrank.io.table.model import RawTable
from peerrank.wording import counted, listed, quoted


def assemble(placed: Sequence[Placed], options: ReadOptions) -> Judgements:
    groups = _grouped([part for table in placed for part in parts_of(table)])
    reading, warnings = account(placed)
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
        question = _question(gathered[-1])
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
        authors=_authors(gathered, ids["rater"], options),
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

    def cells(column: Any, rows: int) -> Factorized:
        return constant("", rows) if column is None else column if isinstance(column, Factorized) else cells_of(column)

    if others:
        columns = {
            name: stacked([cells(own.get(name), len(table)) for own, table in zip(named, tables, strict=True)])
            for name in dict.fromkeys(chain(*named))
        }
    starts = accumulate(map(len, tables), initial=0)
    return Context(columns, decimal=tables[0].options.decimal), dict(zip(tables, starts, strict=False))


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
    for role in () if options.exact_ids else tuple(ids):
        ids[role], notes = unify_spelling(ids[role], role, ids["rater"] if role == "item" else None)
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


_ORIGINS = {FILE_NAME: "the file's name", SHEET_NAME: "the sheet's name", ROW_NUMBER: "one a row", NOBODY: "not given"}
_LAYOUTS = {
    "rater-columns": "a column per rater",
    "item-columns": "a column per item",
    "rank-columns": "a column per rank",
    "orders": "a ranking per cell",
}


def account(placed: Sequence[Placed]) -> tuple[dict[str, str], list[Notice]]:
    """The `reading` of the judgements, and warnings about guesses that would matter if they were wrong."""
    choices: dict[str, dict[str, None]] = {}
    warnings: list[Notice] = []
    for table, roles, _ in placed:
        names = [name or f"column {column + 1}" for column, name in enumerate(table.columns)]
        found = {"sheet": table.sheet, "layout": _LAYOUTS.get(roles.layout, "")}
        for role, origin in {"task": roles.task, "rater": roles.rater, "item": roles.item, **roles.extras}.items():
            found[role] = names[origin] if isinstance(origin, int) else _ORIGINS.get(origin or "", "")
        if roles.sides:
            found["sides" if roles.values else "winner and loser"] = ", ".join(names[side] for side in roles.sides)
        found["value" if roles.layout in ("long", "pairs", "orders") else "columns"] = _some(
            [names[column] for column in roles.values]
        )
        taken = roles.taken()
        found["not used"] = _some([name for column, name in enumerate(names) if column not in taken])
        for role, text in found.items():
            if text:
                choices.setdefault(role, {})[text] = None

        warnings += _overlooked(table, roles)
        if roles.anonymous:
            warnings.append(
                Notice(
                    "anonymous_raters",
                    f"{table.name} has no column of raters, so they are anonymous. If it has one, give --rater.",
                )
            )
        guessed = roles.layout == "rater-columns" and roles.doubt > 1 and table.options.layout is None
        if guessed and not all(names[column].casefold().startswith(RATER) for column in roles.values):
            raters = listed(names[column] for column in roles.values)
            warnings.append(
                Notice(
                    "layout_guessed",
                    f"{table.name}: the columns {raters} were read as raters. If that is wrong, give --layout.",
                )
            )
        chosen_for_them = roles.layout == "rater-columns" and not roles.values_given
        if chosen_for_them and (odd := above_the_rest(table, roles.values)) is not None:
            warnings.append(
                Notice(
                    "rater_off_scale",
                    f"{table.name}: {quoted(names[odd])} was read as a rater, but its numbers are well above the "
                    "others'. If it is none, name the raters' columns with --value and give --layout rater-columns.",
                )
            )
    return {role: _some(list(texts)) for role, texts in choices.items()}, warnings


def _overlooked(table: RawTable, roles: Roles) -> Iterator[Notice]:
    """Columns that were not used, although their cells would change what the judgements mean."""
    taken = roles.taken() | Header(table).context
    for column, name in enumerate(table.columns):
        key = header_key(name)
        if column in taken or key not in FULL_MARKS + OCCASION or len(table.coded(column).ids) < 2:
            continue
        if key in FULL_MARKS:
            yield Notice(
                "full_marks_vary",
                f"{table.name}: {quoted(name)} varies, but scores are taken as they stand, not as a share of it.",
            )
        elif roles.task is None:
            yield Notice(
                "possible_tasks",
                f"{table.name}: an item is the same item whatever {quoted(name)} says. "
                f"If each is separate work, give --task {quoted(name)}.",
            )


def _some(names: list[str], most: int = 8) -> str:
    shown = ", ".join(name if len(name) <= 200 else name[:197] + "..." for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
