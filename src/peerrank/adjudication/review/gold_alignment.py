"""Reads the gold of a replay, and finds the right text of each of the job's fields in it.

The gold is attached to the finished alignment, which it never changes. Its rows are taken as they stand, unrepaired.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from peerrank.adjudication import notices
from peerrank.adjudication.align.annotations import Annotation, as_annotation, read_folder
from peerrank.adjudication.align.ballots import Ballots
from peerrank.adjudication.align.grid import Row
from peerrank.adjudication.align.headers import Headers
from peerrank.adjudication.align.sequences import match_rows
from peerrank.adjudication.align.spans import assign_spans_to_places
from peerrank.adjudication.align.text import flatten_cells
from peerrank.adjudication.align.tokens import join_words, split_words
from peerrank.adjudication.align.words import assign_words_to_fields
from peerrank.data.ids import clean_id
from peerrank.data.names import header_key
from peerrank.errors import InputError
from peerrank.io.options import ReadOptions
from peerrank.io.table import read_table
from peerrank.notices import Notice
from peerrank.wording import listed, quoted


class GoldDocument(NamedTuple):
    """The gold of one document."""

    truth: dict[int, str | None]
    """The right text of each of the job's fields that the gold covers. None says that there is no such row."""
    n_fields: int
    """The number of fields in the gold, with those that every annotator missed."""
    text: str
    """The whole document, normalised and flattened."""


def read_gold(gold: Any, ballots: Ballots, warnings: list[Notice]) -> list[GoldDocument]:
    """Read the gold from a folder or a dict by document or, for a job made from an export, from one table of items."""
    # One task of an export may be several documents of the same name.
    numbers_by_name: dict[str, list[int]] = {}
    for number, document in enumerate(ballots.documents):
        numbers_by_name.setdefault(document.name, []).append(number)
    annotations = _read_annotations(gold, ballots, list(numbers_by_name), warnings)

    shared_names = sorted(annotations.keys() & numbers_by_name.keys())
    if not shared_names:
        raise InputError(
            f"The gold has none of the job's documents: it has {listed(annotations)}, not {listed(numbers_by_name)}."
        )
    missing = [name for name in numbers_by_name if name not in annotations]
    if missing:
        warnings.append(notices.gold_missing(documents=missing))
    unused = [name for name in annotations if name not in numbers_by_name]
    if unused:
        warnings.append(notices.gold_unused(documents=unused))

    headers = Headers([annotations])
    documents = []
    for name in shared_names:
        annotation = annotations[name]
        number = numbers_by_name[name][0]
        if ballots.has_items:
            documents.append(_align_items(ballots, numbers_by_name[name], annotation))
        elif ballots.is_text:
            documents.append(_align_text(ballots, ballots.rows_of(number), annotation.prose or ""))
        else:
            columns = ballots.documents[number].columns
            rows = [_fit_to_width(row, len(columns)) for row in headers.extract_rows(annotation, columns, Counter())]
            documents.append(_align_table(ballots, ballots.rows_of(number), rows))
    if not any(document.text or document.n_fields for document in documents):
        raise InputError("The gold has no rows for the job's documents.")
    return documents


def _read_annotations(
    gold: Any, ballots: Ballots, names: Sequence[str], warnings: list[Notice]
) -> dict[str, Annotation]:
    if isinstance(gold, Mapping):
        return {
            clean_id(name): as_annotation(version, f"The gold of {quoted(name)}", is_text=ballots.is_text)
            for name, version in gold.items()
        }
    if isinstance(gold, str | PathLike) and Path(gold).is_dir():
        return read_folder(Path(gold), ReadOptions(), Counter(), warnings, is_text=ballots.is_text)
    if ballots.has_items:
        return _split_by_task(gold, names)
    raise InputError(f"--gold {gold} is not a folder. It should hold one file for each document.")


def _split_by_task(gold: Any, tasks: Sequence[str]) -> dict[str, Annotation]:
    """Read a table of items, and return the rows of each task without the column `task`."""
    table = read_table(gold)
    task_column = table.find("task") if table.has("task", "item") else None
    if task_column is None and len(tasks) > 1:
        raise table.error("the job has several tasks, so the gold needs the columns 'task' and 'item'.")
    columns = [column for column in range(len(table.columns)) if column != task_column]
    row_tasks = [tasks[0]] * len(table) if task_column is None else table.texts(task_column)
    rows_by_task: dict[str, list[list[str]]] = {}
    for task, *row in zip(row_tasks, *map(table.texts, columns), strict=True):
        rows_by_task.setdefault(task, []).append(row)
    header = tuple(table.columns[column] for column in columns)
    return {task: Annotation(rows, header) for task, rows in rows_by_task.items()}


def _align_table(ballots: Ballots, rows: range, gold_rows: Sequence[Row]) -> GoldDocument:
    """Match the gold's rows to the job's. A row of the job that has no match is not in the source."""
    slots = [_list_row_versions(ballots, row) for row in rows]
    truth: dict[int, str | None] = {}
    for slot, match in match_rows(slots, list(map(flatten_cells, gold_rows))):
        if slot is None:
            continue
        fields = ballots.fields_of(rows[slot])
        if match is None:
            truth |= dict.fromkeys(fields)
        else:
            truth |= {field: cell for field, cell in zip(fields, gold_rows[match], strict=True) if cell is not None}
    cells = [cell for row in gold_rows for cell in row if cell is not None]
    return GoldDocument(truth, len(cells), flatten_cells(cells))


def _list_row_versions(ballots: Ballots, row: int) -> list[str]:
    """List the different texts that the annotators have for the whole row, each flattened."""
    fields = ballots.fields_of(row)
    cells: dict[int, list[str]] = {annotator: [] for annotator in ballots.groups[ballots.row_having[row]]}
    for candidate in range(ballots.candidate_start[fields.start], ballots.candidate_start[fields.stop]):
        for annotator in ballots.groups[ballots.voters[candidate]]:
            cells[annotator].append(ballots.texts[candidate])
    return list(dict.fromkeys(map(flatten_cells, cells.values())))


def _align_text(ballots: Ballots, fields: range, gold_text: str) -> GoldDocument:
    """Divide the gold's words among the fields.

    A word that no annotator has goes to a field beside it: to one in dispute if possible, where a person would type it.
    """
    words = split_words(gold_text)
    matches = assign_words_to_fields([ballots.texts_of(field) for field in fields], [word.text for word in words])
    field_words: dict[int, list[tuple[str, str]]] = {field: [] for field in fields}
    field = fields[0]
    for word, match in zip(words, matches, strict=True):
        if match is not None:
            field = fields[match]
        elif field + 1 in fields and ballots.unanimous[field] and not ballots.unanimous[field + 1]:
            field += 1
        field_words[field].append((" " if word.gap else "", word.text))
    truth: dict[int, str | None] = {field: join_words(field_words[field]) for field in fields}
    return GoldDocument(truth, len(truth), flatten_cells(truth.values()))


def _align_items(ballots: Ballots, document_numbers: Sequence[int], annotation: Annotation) -> GoldDocument:
    """Look up each item of one task by its id. Its spans are divided among its places."""
    documents = [ballots.documents[number] for number in document_numbers]
    questions = list(dict.fromkeys(name for document in documents for name in document.columns))
    gold = _index_by_item(annotation, documents[0].name, questions)
    truth: dict[int, str | None] = {}
    divided_spans: dict[tuple[str, str], list[str]] = {}
    for number, document in zip(document_numbers, documents, strict=True):
        for item, rows in groupby(ballots.rows_of(number), key=ballots.row_item.__getitem__):
            if item is None or item not in gold:
                continue
            fields = [field for row in rows for field in ballots.fields_of(row)]
            answers = [gold[item][question] for question in document.columns]
            if not document.has_spans:
                truth |= {field: answer for field, answer in zip(fields, answers, strict=False) if answer is not None}
            elif answers[0] is not None:
                place_texts = assign_spans_to_places(answers[0], [ballots.texts_of(field) for field in fields])
                truth |= dict(zip(fields, place_texts, strict=False))
                divided_spans[item, document.columns[0]] = place_texts

    gold_fields = []
    for item, row in gold.items():
        gold_fields += [answer for question, answer in row.items() if answer and (item, question) not in divided_spans]
    for place_texts in divided_spans.values():
        gold_fields += place_texts
    return GoldDocument(truth, len(gold_fields), flatten_cells(gold_fields))


def _index_by_item(annotation: Annotation, task: str, questions: Sequence[str]) -> dict[str, dict[str, str | None]]:
    """Return the gold's answers by item and question, with None for a blank, which is not known.

    The item stands in the column of that name, or else in the first.
    """
    header = annotation.header or ()
    rows = annotation.rows
    if not header and rows:
        header = tuple(rows[0])
        rows = rows[1:]
    keys = [header_key(name) for name in header]
    item_column = keys.index("item") if "item" in keys else 0
    columns = [keys.index(key) if key in keys else None for key in map(header_key, questions)]
    if columns == [None] and len(keys) == 2:
        # With one question, the only other column must hold its answers, whatever it is called.
        columns = [1 - item_column]
    if set(columns) == {None}:
        raise InputError(f"The gold of {quoted(task)} has no column for {listed(questions)}.")

    gold: dict[str, dict[str, str | None]] = {}
    for row in rows:
        cells = _fit_to_width(list(row), len(keys))
        item = clean_id(cells[item_column])
        answers: dict[str, str | None] = dict.fromkeys(questions)
        for question, column in zip(questions, columns, strict=True):
            if column is not None and cells[column]:
                answers[question] = cells[column]
        if item and gold.setdefault(item, answers) != answers:
            raise InputError(f"The gold of {quoted(task)} has different rows for the item {quoted(item)}.")
    return gold


def _fit_to_width(row: Row, width: int) -> Row:
    """Pad a short row on the right, or join the surplus of a long one into its last cell."""
    if len(row) <= width:
        return row + [""] * (width - len(row))
    return [*row[: width - 1], " ".join(filter(None, row[width - 1 :]))]
