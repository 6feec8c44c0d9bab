"""Sheets of cases for people to answer in a spreadsheet, and reading their answers back.

Only the `case` column and the answer columns are read, so rows may be sorted or deleted, and columns added.
"""

import hashlib
import json
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from peerrank.data.names import folded
from peerrank.errors import InputError
from peerrank.io.notices import files as notices
from peerrank.io.table import RawTable, TableInput, read_table
from peerrank.notices import Notice
from peerrank.report.files import csv_text
from peerrank.wording import listed, quoted

# A spreadsheet turns "true" and "false" into its own language's words.
YES_NO: dict[str, Any] = {
    **dict.fromkeys(["yes", "y", "true", "1", "x", "wahr", "vrai", "verdadero"], True),
    **dict.fromkeys(["no", "n", "false", "0", "falsch", "faux", "falso"], False),
}


@dataclass(frozen=True)
class FilledSheet:
    """The answers on one sheet."""

    answers: dict[str, dict[str, Any]]
    """The answers by case, then by column. A blank cell is left out, and so is a case with nothing but blanks."""
    blank: int
    """The number of cases that have no answer."""
    repeated: int
    """The number of rows that repeat an earlier row's case and answers. Such a case counts once."""
    _table: RawTable
    _row_of_case: Mapping[str, int]

    @property
    def warnings(self) -> list[Notice]:
        warnings = []
        if self.blank:
            warnings.append(notices.cases_blank(file=self._table.name, count=self.blank))
        if self.repeated:
            warnings.append(notices.rows_repeated(file=self._table.name, count=self.repeated))
        return warnings

    def error(self, case: str, cause: str) -> InputError:
        """Make an error, for the caller to raise, that names the row of an answered case."""
        return self._table.error(cause, self._row_of_case[case])


def case_id(*parts: object) -> str:
    """Return an id that depends only on `parts`. It starts with a letter, so no spreadsheet takes it for a number."""
    return "c" + hashlib.sha256(json.dumps([str(part) for part in parts]).encode()).hexdigest()[:15]


def sheet_text(cases: pd.DataFrame, answer_columns: Sequence[str]) -> str:
    """Return the CSV text of `cases`, which must have a column `case`, with empty columns added for the answers."""
    # Without the byte-order mark, Excel reads UTF-8 as the local code page.
    return "\ufeff" + csv_text(cases.assign(**dict.fromkeys(answer_columns, "")))


def read_sheet(
    sheet: TableInput, known: Container[str], columns: Mapping[str, Mapping[str, Any] | None]
) -> FilledSheet:
    """Read a filled-in sheet, whose answered cases must all be in `known`.

    `columns` gives, for each answer column, the words that it allows with their values, or None for free text.
    """
    table = read_table(sheet)
    cases = [case.lower() for case in table.texts(table.require("case"))]
    column_answers = {name: _read_answers(table, name, words) for name, words in columns.items()}
    answers: dict[str, dict[str, Any]] = {}
    row_of_case: dict[str, int] = {}
    n_repeated = 0
    for row, case in enumerate(cases):
        row_answers = {name: by_row[row] for name, by_row in column_answers.items() if row in by_row}
        if not row_answers:
            continue
        if not case:
            raise table.error("this row has an answer but no case. Restore the id that the sheet came with.", row)
        if case not in known:
            cause = "The sheet belongs to another job, or the data or options have changed since it was made."
            raise table.error(f"the case {quoted(case)} is not known. {cause}", row)
        if case not in answers:
            answers[case] = row_answers
            row_of_case[case] = row
        elif answers[case] == row_answers:
            n_repeated += 1
        else:
            first = f"{table.unit} {table.lines[row_of_case[case]]}"
            raise table.error(f"the case {quoted(case)} has a different answer in {first}. Delete one of them.", row)
    n_blank = len(set(cases) - answers.keys() - {""})
    return FilledSheet(answers, n_blank, n_repeated, table, row_of_case)


def _read_answers(table: RawTable, name: str, words: Mapping[str, Any] | None) -> dict[int, Any]:
    """Return the answers in one column by row, leaving out the blanks."""
    column = table.require(name)
    texts = {row: text for row, text in enumerate(table.texts(column)) if text}
    if words is None:
        # Free text is taken as it was typed. Cleaning it as an id would turn "30.0" into "30".
        cells = table.cells(column)
        return {row: cells[row].strip() if isinstance(cells[row], str) else text for row, text in texts.items()}
    meanings = {folded(word): value for word, value in words.items()}
    for row, text in texts.items():
        if folded(text) not in meanings:
            choices = listed(_first_word_of_each_value(words), 12)
            cause = f"{quoted(text)} is not an answer. Write one of {choices}, or leave it blank."
            raise table.error(cause, row, column)
    return {row: meanings[folded(text)] for row, text in texts.items()}


def _first_word_of_each_value(words: Mapping[str, Any]) -> list[str]:
    first_words: dict[str, str] = {}
    for word, value in words.items():
        first_words.setdefault(repr(value), word)  # The value itself may not be hashable.
    return list(first_words.values())
