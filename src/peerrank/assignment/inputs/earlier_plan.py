"""Read the plan that `--keep` names, with any answers that people have added to it."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from peerrank.assignment.constraints import ReviewConstraints
from peerrank.assignment.earlier import EarlierPlan
from peerrank.assignment.inputs.done import find_done
from peerrank.assignment.inputs.names import find_pair_columns, make_item_finder
from peerrank.assignment.options import AssignOptions
from peerrank.data.names import folded
from peerrank.io.table import RawTable
from peerrank.stats.arrays import Bools, Ids, Ints
from peerrank.wording import listed, quoted


def read_earlier_plan(table: RawTable, constraints: ReviewConstraints, options: AssignOptions) -> EarlierPlan:
    """Match the rows of an earlier plan to today's raters and items."""
    table, rater_column, item_columns = _find_columns(table, constraints, options)
    if not len(table):
        raise table.error("there are no reviews in it to keep.", code="plan_mismatch")
    for column in (rater_column, *item_columns):
        if "" in table.texts(column):
            row = table.texts(column).index("")
            raise table.error("the id is missing. Restore it, or delete the row.", row, column)

    rater, rater_names = _match_ids(table.texts(rater_column), constraints.rater_ids)
    _check_fit(table, rater, rater_names, constraints.rater_ids, "the same --student")
    names = [name for column in item_columns for name in table.texts(column)]
    items, item_names = _match_ids(names, constraints.item_ids)
    advice = "the same --individual and --group" if options.items is None else "the same ids in --items"
    _check_fit(table, items, item_names, constraints.item_ids, advice)
    items = items.reshape(len(item_columns), -1).T
    reviews = pd.DataFrame(item_names.reshape(len(item_columns), -1).T, columns=options.item_columns)
    reviews.insert(0, "rater", rater_names)

    # The new plan has its own column of tracks.
    track_column = table.find("task") if "task" in constraints.items else None
    answers = _read_answers(table, skipped_columns=(rater_column, *item_columns, track_column))
    is_done = find_done(reviews, answers)
    rows = _choose_distinct_rows(table, reviews, answers, is_done)
    answers = answers[rows].reset_index(drop=True)
    return EarlierPlan(reviews[rows].reset_index(drop=True), answers, rater[rows], items[rows], is_done[rows])


def _find_columns(
    table: RawTable, constraints: ReviewConstraints, options: AssignOptions
) -> tuple[RawTable, int, list[int]]:
    """Return the table, its column of raters and its columns of items. Our own headings go before any others."""
    if table.has("rater", *options.item_columns):
        return table, table.require("rater"), list(map(table.require, options.item_columns))
    if options.pairs:
        raise table.error("with --pairs, a plan needs the columns 'rater', 'left' and 'right'.", code="plan_mismatch")
    if table.has("left", "right"):
        raise table.error("this is a round of pairs. To keep it, give --pairs.", code="plan_mismatch")
    table, rater, item = find_pair_columns(table, constraints.raters_named, make_item_finder(constraints.items))
    return table, rater, [item]


def _match_ids(names: list[str], ids: Ids) -> tuple[Ints, Ids]:
    """Return each name's position in `ids` and its spelling there, or -1 and the name itself.

    A name may differ in case, or have lost its leading zeros in a spreadsheet, if only one id fits. Other columns of
    the roster are not searched, since a leaver's answers must never pass to somebody whose name is the leaver's id.
    """
    code_of_id = {name: code for code, name in enumerate(ids)}
    codes_by_key = defaultdict(list)
    for name, code in code_of_id.items():
        codes_by_key[_id_key(name)].append(code)

    def find(name: str) -> int:
        look_alikes = codes_by_key.get(_id_key(name), [])
        return code_of_id.get(name, look_alikes[0] if len(look_alikes) == 1 else -1)

    codes = np.array(list(map(find, names)))
    return codes, np.where(codes >= 0, ids[codes], np.array(names, dtype=object))


def _id_key(name: str) -> str:
    return name.lstrip("0") if name.isdecimal() else folded(name)


def _check_fit(table: RawTable, codes: Ints, names: Ids, ids: Ids, advice: str) -> None:
    """Stop if most of the `names` are unknown. The plan is then of another class, or was made with other options."""
    unknown = sorted(set(names[codes < 0]))
    if 2 * len(unknown) > len(set(names)):
        raise table.error(
            f"most ids are unknown: it has {listed(unknown, 3)}, and this run has {listed(ids, 3)}. "
            f"Use {advice} as for that plan. If so many have really left, delete their rows from a copy of it.",
            code="plan_mismatch",
        )


def _read_answers(table: RawTable, skipped_columns: tuple[int | None, ...]) -> pd.DataFrame:
    """Return the columns that are not skipped, as they were typed, with None for a blank."""
    answers = {}
    for column, name in enumerate(table.names()):
        texts = table.texts(column)
        if column not in skipped_columns and (table.columns[column] or any(texts)):
            answers[name] = list(map(_as_typed, table.cells(column), texts))
    return pd.DataFrame(answers, index=pd.RangeIndex(len(table)), dtype=object)


def _as_typed(cell: Any, text: str) -> str | float | None:
    """Return a cell as text or a number that CSV and JSON can hold. `text` is the same cell, cleaned."""
    if not text:
        return None
    if isinstance(cell, float) and cell.is_integer():  # A workbook stores a 7 as 7.0.
        return int(cell)
    return cell if isinstance(cell, str | int | float) else text


def _choose_distinct_rows(table: RawTable, reviews: pd.DataFrame, answers: pd.DataFrame, is_done: Bools) -> Bools:
    """Return a mask with one row for each review, the answered one if there is any. Stop if two answers differ."""
    chosen: dict[tuple[str, ...], int] = {}
    cells = answers.to_numpy().tolist()
    for row, review in enumerate(reviews.itertuples(index=False, name=None)):
        first = chosen.setdefault(review, row)
        if is_done[row] and not is_done[first]:
            chosen[review] = row
        elif is_done[row] and cells[row] != cells[first]:
            rater, *items = review
            raise table.error(
                f"the review of {listed(items)} by {quoted(rater)} has other answers in {table.unit} "
                f"{table.lines[first]}. A plan has one row for each review, so join them or delete one.",
                row,
            )
    return np.isin(np.arange(len(reviews)), list(chosen.values()))
