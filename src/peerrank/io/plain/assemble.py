"""Joining the parts of all tables into Judgements."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from peerrank.data.ids import Coded, code_cells, stacked
from peerrank.data.judgements import Judgements
from peerrank.data.names import folded
from peerrank.data.questions import ItemKey, Question, Scores
from peerrank.data.spelling import unify_spelling
from peerrank.errors import InputError
from peerrank.io.options import FILE_NAME, ReadOptions
from peerrank.io.plain.account import account
from peerrank.io.plain.entries import Entries
from peerrank.io.plain.orderings import pairs_question, ranks_question
from peerrank.io.plain.parts import Part, Placed, parts_of, task_cells
from peerrank.io.plain.values import rated_question
from peerrank.wording import counted, listed, quoted

_SUMMARY_IDS = ("AVERAGE", "Average", "Mean", "Median", "Points Possible", "Subtotal", "TOTAL", "Total")


def assemble(placed: Sequence[Placed], options: ReadOptions) -> Judgements:
    groups = _grouped([part for table in placed for part in parts_of(table)])
    reading, warnings = account(placed)
    dropped: Counter[str] = sum((Counter(table.table.dropped) for table in placed), Counter())
    if not groups:
        return Judgements(questions=(), dropped=dict(dropped))
    ids = _coded_ids([part for parts in groups.values() for part in parts], options, warnings)

    questions, gathered, start = [], [], 0
    for name, parts in groups.items():
        rows = slice(start, start := start + sum(map(len, parts)))
        roles = [role for role in ids if role != "other" or parts[0].holds == "pairs"]
        gathered.append(Entries(name, parts, {role: ids[role].take(rows) for role in roles}, options, warnings))
        question = _question(gathered[-1])
        if len(question):
            questions.append(question)
        else:
            dropped.update(question.dropped)
    _warn_of_shared_items(gathered[0])
    for role in ("rater", "item"):
        if sums := list(filter(ids[role].holds, _SUMMARY_IDS)):
            warnings.append(f"Read as {role}s: {listed(sums)}. If such rows hold no judgements, delete them.")
    judgements = Judgements(
        questions=tuple(questions),
        reading=reading,
        authors=_authors(gathered, ids["rater"], options),
        titles={key: min(titles) for key, titles in _per_item(gathered[:1], "title").items()},
        dropped=dict(dropped),
        warnings=tuple(dict.fromkeys(warnings)),
    )
    listed_by_column = "question" in placed[0].roles.extras and options.value and questions
    return judgements.select(options.value) if listed_by_column and not placed[0].roles.values_given else judgements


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


def _coded_ids(parts: list[Part], options: ReadOptions, warnings: list[str]) -> dict[str, Coded]:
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
        entries.warnings.append(
            f"The files have {counted(int(shared), 'item id')} in common, each taken to be one item. "
            f"If each file is a separate task, give --task {FILE_NAME}."
        )
