"""Reading the gold of a replay. Its rows are taken as they stand: nothing is repaired."""

from collections import Counter
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from peerrank.adjudication.ballots import Ballots, Document
from peerrank.adjudication.drafts import Draft
from peerrank.adjudication.gold import GoldTable
from peerrank.adjudication.headers import Headers, Row
from peerrank.adjudication.reading import as_draft, read_folder
from peerrank.data.ids import clean_id
from peerrank.data.names import header_key
from peerrank.errors import InputError
from peerrank.io.options import ReadOptions
from peerrank.io.table import read_table
from peerrank.wording import counted, listed, quoted


def read_gold_tables(gold: Any, ballots: Ballots, warnings: list[str]) -> dict[str, GoldTable]:
    """From a folder or a dict of tables by document; for a job made from an export, also from one table of items."""
    documents = {document.name: document for document in ballots.documents}
    has_items = ballots.row_item[0] is not None
    if isinstance(gold, Mapping):
        drafts = {clean_id(name): as_draft(table, f"The gold of {quoted(name)}") for name, table in gold.items()}
    elif isinstance(gold, str | PathLike) and Path(gold).is_dir():
        drafts = read_folder(Path(gold), ReadOptions(), Counter(), warnings)
    elif has_items:
        drafts = _by_task(gold, list(documents))
    else:
        raise InputError(f"--gold {gold} is not a folder. It should hold one table for each document.")
    if not drafts.keys() & documents.keys():
        raise InputError(f"The gold has none of the job's documents: it has {listed(drafts)}, not {listed(documents)}.")
    if lacking := [name for name in documents if name not in drafts]:
        warnings.append(f"There is no gold for {counted(len(lacking), 'document')}, not scored: {listed(lacking)}.")
    if extra := [name for name in drafts if name not in documents]:
        warnings.append(f"The job lacks {counted(len(extra), 'gold document')}, not scored: {listed(extra)}.")
    headers = Headers([drafts])
    tables = {}
    for name in drafts.keys() & documents.keys():
        columns = documents[name].columns
        if has_items:
            tables[name] = _keyed(drafts[name], documents[name])
        else:
            tables[name] = GoldTable(
                [_fitted(row, len(columns)) for row in headers.body(drafts[name], columns, Counter())]
            )
    if not any(cell is not None for table in tables.values() for row in table.rows for cell in row):
        raise InputError("The gold has no rows for the job's documents.")
    return tables


def _fitted(row: Row, width: int) -> Row:
    """Padded on the right, or with the surplus joined into the last cell."""
    if len(row) <= width:
        return [*row, *[""] * (width - len(row))]
    return [*row[: width - 1], " ".join(filter(None, row[width - 1 :]))]


def _by_task(gold: Any, tasks: Sequence[str]) -> dict[str, Draft]:
    table = read_table(gold)
    task = table.find("task") if table.has("task", "item") else None
    if task is None and len(tasks) > 1:
        raise table.error("the job has several tasks, so the gold needs the columns 'task' and 'item'.")
    others = [column for column in range(len(table.columns)) if column != task]
    rows: dict[str, list[list[str]]] = {}
    owners = [tasks[0]] * len(table) if task is None else table.texts(task)
    for owner, *row in zip(owners, *map(table.texts, others), strict=True):
        rows.setdefault(owner, []).append(row)
    return {name: Draft(found, tuple(table.columns[column] for column in others)) for name, found in rows.items()}


def _keyed(draft: Draft, document: Document) -> GoldTable:
    """The item stands in the column of that name, or the first. A blank answer is not known."""
    header, rows = (
        (draft.header, draft.rows) if draft.header else (tuple(draft.rows[0] if draft.rows else ()), draft.rows[1:])
    )
    keys = [header_key(name) for name in header]
    item = keys.index("item") if "item" in keys else 0
    places = [keys.index(key) if key in keys else None for key in map(header_key, document.columns)]
    if places == [None] and len(keys) == 2:
        places = [1 - item]
    if set(places) == {None}:
        raise InputError(f"The gold of {quoted(document.name)} has no column for {listed(document.columns)}.")
    answers: dict[str, list[str | None]] = {}
    for row in (_fitted(list(row), len(keys)) for row in rows):
        name, given = clean_id(row[item]), [None if place is None else row[place] or None for place in places]
        if name and answers.setdefault(name, given) != given:
            raise InputError(f"The gold of {quoted(document.name)} has different rows for the item {quoted(name)}.")
    return GoldTable(list(answers.values()), list(answers))
