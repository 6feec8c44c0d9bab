"""Reading known answers for `--gold` and weights for `--reliability-from`, and matching them to the judgements."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from peerrank.data import vocabulary as words
from peerrank.data.ids import clean_id
from peerrank.data.names import folded
from peerrank.data.numbers import NO_NUMBER, full_marks, number_text
from peerrank.data.questions import DEFAULT_TASK, ItemKey, Question, Scores
from peerrank.io.cells import answer_reader, find_other_full_marks
from peerrank.io.lookups import IdMatcher, KeyedValues, find_column, keyed_values_frame, lacks_header
from peerrank.io.notices import files as notices
from peerrank.io.options import ReadOptions
from peerrank.io.people import People, internal_id
from peerrank.io.reliabilities import read_reliabilities, without_legacy_prefix
from peerrank.io.table import RawTable, read_table
from peerrank.notices import Notice
from peerrank.options import Reliabilities
from peerrank.stats.arrays import Floats
from peerrank.wording import listed, quoted

_RESULT_COLUMNS = ("score", "low", "high", "reviews", "reason")
"""The columns of our own tables of results, which are never taken for known answers."""


class _GoldColumns(NamedTuple):
    """The positions of the columns in a table of known answers."""

    item: int
    answer: int
    task: int | None
    question: int | None
    """The column that names each row's question, if there is one."""


def read_gold(
    data: KeyedValues,
    question: Question,
    options: ReadOptions | None = None,
    *,
    rivals: Collection[str] = (),
    by_name: bool = False,
) -> tuple[dict[ItemKey, Any], list[Notice]]:
    """Read the known answers to this question, and return them by (task, item), with any warnings.

    `data` is a table, or a mapping whose keys are items or (task, item). `rivals` names the other questions, whose
    answers are never taken for this one's. With `by_name`, the answers must say which question they are for.
    """
    table = _read_gold_table(data, question, options)
    columns = _find_gold_columns(table, question, rivals, by_name)
    if columns is None:
        return {}, [notices.no_gold(file=table.name, question=question.name)]
    gold, unjudged = _match_answers(table, columns, question, rivals)
    if unjudged and not gold:
        raise table.error(
            f"none of its items was judged in {quoted(question.name)}. "
            f"It has {listed(unjudged, 3)}, and the judgements have {listed(question.items[:3])}."
        )
    if unjudged:
        return gold, [notices.gold_unmatched(file=table.name, items=unjudged)]
    if not gold:
        return {}, [notices.no_gold(file=table.name, question=question.name)]
    return gold, []


def read_gold_full_marks(data: KeyedValues, question: Question) -> set[float]:
    """Return what the staff grades of this question say that they are out of, as `45/50` and `90%` do."""
    table = _read_gold_table(data, question, None)
    columns = _find_gold_columns(table, question, rivals=(), by_name=False)
    cells = [] if columns is None else table.cells(columns.answer)
    return {maximum for cell in cells if (maximum := full_marks([cell]))}


def rename_gold_items(path: Path, question: Question, rename: Callable[[list[str]], list[str]]) -> Path | pd.DataFrame:
    """Return a table of known answers with its items renamed, or the `path` itself if no name changes."""
    table = _read_gold_table(path, question, None)
    columns = _find_gold_columns(table, question, rivals=(), by_name=False)
    if columns is None:
        return path
    names = table.texts(columns.item)
    new_names = rename(names)
    if new_names == names:
        return path
    cells = {name: table.cells(column) for column, name in enumerate(table.names())}
    return pd.DataFrame(cells | {table.names()[columns.item]: new_names})


def read_weights(
    data: Reliabilities,
    rater_ids: Iterable[str],
    unknown: float = 1.0,
    question: str | None = None,
    people: People | None = None,
) -> tuple[Floats, list[Notice]]:
    """Read a weight for each of these raters, and `unknown` for those that `data` lacks. Return any warnings too.

    `data` may also know a rater by the platform's internal number, which `people` gives.
    """
    raters = list(rater_ids)
    weights = without_legacy_prefix(read_reliabilities(data, question), raters)
    matcher = IdMatcher(weights)
    matched_names = [matcher.find(rater) or matcher.find(internal_id(rater, people or {})) for rater in raters]
    lacking = [rater for rater, name in zip(raters, matched_names, strict=True) if name not in weights]
    unused = sorted(weights.keys() - set(matched_names))
    warnings = []
    if lacking:
        warnings.append(notices.weights_missing(raters=lacking))
    if unused:
        warnings.append(notices.weights_unmatched(raters=unused))
    return np.array([weights.get(name, unknown) for name in matched_names], dtype=np.float64), warnings


def _read_gold_table(data: KeyedValues, question: Question, options: ReadOptions | None) -> RawTable:
    if isinstance(data, Mapping | pd.Series):
        data = keyed_values_frame(data, "item", "gold")
    # The other options, such as `--sheet`, describe the file of judgements and not this one.
    shared = {name: getattr(options, name) for name in ("encoding", "decimal", "split")} if options else {}
    table = read_table(data, ReadOptions(**shared))
    return table.with_header_as_row() if lacks_header(table) or _starts_with_an_answer(table, question) else table


def _starts_with_an_answer(table: RawTable, question: Question) -> bool:
    """Tell whether the supposed header of a file is an item and a label, as in `a,cat`."""
    if len(table.columns) != 2 or not table.from_file:
        return False
    item, answer = table.columns
    return item in question.items and answer in getattr(question, "values", ())


def _find_gold_columns(
    table: RawTable, question: Question, rivals: Collection[str], by_name: bool
) -> _GoldColumns | None:
    """Find the columns of the table. Return None if it answers only the other questions."""
    item_words = (words.ITEM, words.MAYBE_ITEM, words.PERSON, words.AUTHOR, words.LAST_ITEM, words.TASK)
    item_column = find_column(table, *item_words) or 0  # If no name says so, the items are in the first column.
    task_column = find_column(table, words.TASK, but=[item_column])
    question_column = find_column(table, words.QUESTION, but=[item_column])
    named_column = table.find(question.name)
    rival_columns = {table.find(name) for name in rivals} - {None, named_column}

    if by_name and question_column is None and named_column is None:
        if rival_columns:
            return None
        raise table.error(
            f"it does not say which of {listed(rivals)} it answers. Name its column after the question, or choose "
            "one with --value."
        )
    taken = {item_column, task_column, question_column, *rival_columns} - {None}
    if rival_columns and len(taken) == len(table.columns):
        return None
    return _GoldColumns(item_column, _find_answer_column(table, question, taken), task_column, question_column)


def _find_answer_column(table: RawTable, question: Question, taken: set[int | None]) -> int:
    """Find the column of known answers among those that are not `taken`.

    It is the one named after the question, else one named like `gold`, else one with a general name such as `score`,
    and else the only one that is left.
    """
    if table.has("score", "low", "high"):  # This is one of our results, to which staff have added their grades.
        taken = taken | set(map(table.find, _RESULT_COLUMNS))
    free = [column for column in range(len(table.columns)) if column not in taken]
    usual = (words.SCORE, words.LABEL) if question.kind in ("scores", "rankings") else (words.LABEL, words.SCORE)
    general_names = [*usual, words.VALUE, tuple(words.COLLECTIONS)]

    named_as_question = table.find(question.name)
    named_as_gold = find_column(table, words.GOLD)
    named_generally = find_column(table, *general_names, but=taken)
    candidates = [named_as_question, named_as_gold, named_generally]
    # Beside `Staff grade`, a column called `Score` holds what the raters gave, even if the question is called Score.
    question_word, _ = words.meaning(question.name)
    if any(question_word in names for names in general_names):
        candidates = [named_as_gold, named_as_question, named_generally]
    for column in candidates:
        if column in free:
            return column
    if len(free) != 1:
        raise table.error(
            f"it needs a column of items and one named 'gold' or {quoted(question.name)}. "
            f"The columns are {listed(table.columns, 30)}."
        )
    return free[0]


def _match_answers(
    table: RawTable, columns: _GoldColumns, question: Question, rivals: Collection[str]
) -> tuple[dict[ItemKey, Any], list[str]]:
    """Return the known answer of each judged item, and the ids in the table that match no judged item."""
    item_matcher = IdMatcher(question.items)
    task_matcher = IdMatcher(question.tasks)
    tasks_of_item = defaultdict(list)
    for task, item in question.item_keys():
        tasks_of_item[item].append(task)

    read_answer = answer_reader(question, table.options)
    is_relevant = _rows_about(question, table, columns.question, rivals)
    row_tasks = _row_tasks(question, table, columns.task)
    is_numeric = question.kind == "rankings" or (isinstance(question, Scores) and not question.words)
    written_cells = table.cells(columns.answer)
    cells = table.numbers(columns.answer).tolist() if is_numeric else written_cells

    gold: dict[ItemKey, Any] = {}
    unjudged = []
    for row, (name, cell) in enumerate(zip(table.texts(columns.item), cells, strict=True)):
        if _is_blank(cell) or not is_relevant[row]:
            continue
        if doubt := find_other_full_marks(written_cells[row], question):
            raise table.error(doubt, row, columns.answer, code="ambiguous_units")
        answer = read_answer(cell)
        if answer is None and folded(str(cell)) not in NO_NUMBER:
            cause = f"{quoted(cell)} is not one of the {question.kind} that this question has."
            raise table.error(cause, row, columns.answer)
        item = item_matcher.find(name)
        tasks = tasks_of_item.get(item, [])
        if row_tasks[row]:
            tasks = [task for task in tasks if task == task_matcher.find(row_tasks[row])]
        if len(tasks) > 1:
            raise table.error(f"item {quoted(name)} is in the tasks {listed(tasks)}. Add a column 'task'.", row)
        if not tasks:
            unjudged.append(name)
        elif answer is not None:
            _add_answer(gold, (tasks[0], item), answer, question, table, row)
    return gold, unjudged


def _rows_about(question: Question, table: RawTable, column: int | None, rivals: Collection[str]) -> list[bool]:
    """Mark the rows that answer this question.

    `column` names each row's question. If all its rows have the same name, and that is no question of the judgements,
    it is taken as another name for this one.
    """
    if column is None:
        return [True] * len(table)
    names = table.texts(column)
    known_names = set(map(folded, [question.name, *rivals]))
    if len(set(names)) <= 1 and known_names.isdisjoint(map(folded, names)):
        return [True] * len(table)
    wanted = folded(question.name)
    return [not wanted or folded(name) == wanted for name in names]


def _row_tasks(question: Question, table: RawTable, column: int | None) -> list[str]:
    """Return the task that each row's item must be in, or "" if any will do."""
    if column is None:
        return [""] * len(table)
    tasks = table.texts(column)
    # Judgements that were read without tasks have the default one, which a column of real tasks cannot match.
    if question.tasks.tolist() == [DEFAULT_TASK] and DEFAULT_TASK not in tasks:
        return [""] * len(table)
    return tasks


def _is_blank(cell: Any) -> bool:
    return cell is None or cell is pd.NA or (isinstance(cell, float) and math.isnan(cell)) or not clean_id(cell)


def _add_answer(
    gold: dict[ItemKey, Any], key: ItemKey, answer: Any, question: Question, table: RawTable, row: int
) -> None:
    """Put an answer into `gold`. An item's sets, spans or texts add up over its rows, but other answers must agree."""
    scale = getattr(question, "scale", None)
    if scale and not scale[0] <= answer <= scale[1]:
        raise table.error(f"{number_text(answer)} is outside the scale {','.join(map(number_text, scale))}.", row)
    if isinstance(answer, tuple):
        gold[key] = tuple(sorted({*gold.get(key, ()), *answer}))
    elif gold.setdefault(key, answer) != answer:
        _, item = key
        raise table.error(f"item {quoted(item)} has two different known answers.", row)
