"""The rows of a Canvas gradebook that are not students: a preamble below the header, and the test student."""

import re
from collections.abc import Sequence

import pandas as pd

from peerrank.data.ids import clean_id
from peerrank.data.names import folded
from peerrank.io.table import RawTable

_TEST_STUDENT = {"student, test", "test student"}
_GENERATED_LOGIN = re.compile(r"[0-9a-f]{40}")
_POINTS_POSSIBLE = "points possible"


def is_gradebook(table: RawTable) -> bool:
    """Tell whether the table has the columns of a Canvas gradebook."""
    return table.has("ID", "Section") and (table.has("Student") or table.has("LastName", "FirstName"))


def _name_columns(table: RawTable) -> list[int]:
    """Return the columns in which Canvas would write a student's name. In any other table, the first is tried."""
    if is_gradebook(table) and not table.has("Student"):
        return [table.require("LastName"), table.require("FirstName")]
    return [table.find("Student") or 0]


def find_test_students(table: RawTable) -> set[int]:
    """Return the rows of Canvas's test student.

    Its name may be translated, so it is also known as the only person who has a generated login and no SIS id.
    """
    names = zip(*map(table.texts, _name_columns(table)), strict=True)
    rows = {row for row, parts in enumerate(names) if folded(", ".join(parts)) in _TEST_STUDENT}
    if rows or not is_gradebook(table) or not table.has("SIS Login ID"):
        return rows
    logins = table.texts(table.require("SIS Login ID"))
    sis_ids = table.texts(table.require("SIS User ID")) if table.has("SIS User ID") else [""] * len(table)
    generated = {row for row, login in enumerate(logins) if _GENERATED_LOGIN.fullmatch(login) and not sis_ids[row]}
    return generated if len(generated) == 1 else set()


def is_preamble(cells: Sequence[str]) -> bool:
    """Tell whether a row is blank, or gives each assignment's points or says how its grades are posted."""
    words = [folded(cell) for cell in cells if cell]
    if not words or set(words) == {"muted"}:
        return True
    return any(word == _POINTS_POSSIBLE or word.startswith("manual posting") for word in words)


def find_preamble(cells: pd.DataFrame, first_student_row: int) -> pd.DataFrame:
    """Return the rows of the preamble above the first student. An upload must carry them."""
    rows = [row for row in range(first_student_row) if is_preamble(list(map(clean_id, cells.iloc[row].fillna(""))))]
    return cells.iloc[rows].reset_index(drop=True)


def points_cell(preamble: pd.DataFrame, column: int) -> str:
    """Return a column's cell in the row of points possible, or "" if there is no such row."""
    for _, row in preamble.fillna("").iterrows():
        cells = list(map(clean_id, row))
        if _POINTS_POSSIBLE in map(folded, cells):
            return cells[column]
    return ""
