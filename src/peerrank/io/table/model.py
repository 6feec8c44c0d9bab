"""A header and its columns, with the place in the file of every row."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from peerrank.data.ids import Cells, Coded, cells_of, code_cells
from peerrank.data.names import header_key, pick
from peerrank.data.numbers import LARGEST, NO_NUMBER, Numbers, parse_numbers
from peerrank.data.times import parse_times
from peerrank.errors import InputError
from peerrank.io.options import ReadOptions
from peerrank.io.slices import Slices
from peerrank.options import Column
from peerrank.stats.arrays import Floats
from peerrank.wording import listed, quoted

_THREADED_ROWS = 100_000
# What our own CSV files put before text that a spreadsheet would run as a formula.
_GUARDED = re.compile(r"'+[=+\-@\t\r]")
# Excel's way to keep leading zeros in a CSV file.
_TEXT_FORMULA = re.compile(r'="([^"]*)"')


@dataclass(frozen=True, eq=False, kw_only=True)
class Table:
    """Methods take a column as its position from 0, which `find`, `require` and `pick` return, or as its exact name."""

    name: str
    """Of the file."""
    columns: tuple[str, ...]
    """The header, with runs of white space made one space. An unnamed column is ""."""
    data: Sequence[Any]
    """An array, Series or Slices for each column."""
    lines: Any
    """Each row's line in a text file, its row in a sheet, or its index label in a DataFrame."""
    options: ReadOptions
    unit: str = "line"
    header_line: int = 0
    sheet: str = ""
    hidden: bool = False
    delimiter: str = ""
    from_file: bool = True
    dropped: Mapping[str, int] = field(default_factory=dict)
    """Rows that were left out (totals, repeats of the header), by reason. Blank rows are no records."""
    _distinct: dict[int, Cells] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.lines)

    def find(self, *names: str) -> int | None:
        """The column that bears the first of these names to occur, whatever its case, spacing and punctuation."""
        keys = [header_key(column) for column in self.columns]
        return next((keys.index(key) for key in map(header_key, names) if key in keys), None)

    def has(self, *names: str) -> bool:
        """Whether there is a column for every one of these names."""
        return set(map(header_key, names)) <= set(map(header_key, self.columns))

    def require(self, *names: str) -> int:
        """Like `find`, but the lack of such a column is an error."""
        column = self.find(*names)
        if column is None:
            raise self.error(f"there is no column {quoted(names[0])}. The columns are {listed(self.columns, 30)}.")
        return column

    def pick(self, wanted: Column, option: str) -> int:
        """The column that a user gave for `option`, by name, unique part of a name, or number from 1."""
        try:
            return pick(self.columns, wanted, "column", option)
        except InputError as error:
            raise self.error(str(error)) from None

    def distinct(self, column: int | str) -> Cells:
        """The column's values as they were read, each held once."""
        column = self._position(column)
        if column not in self._distinct:
            data = self.data[column]
            cells = data.cells() if isinstance(data, Slices) else cells_of(data)
            self._distinct[column] = Cells(cells.codes, unguarded(cells.values)) if self.from_file else cells
        return self._distinct[column]

    def prepare(self, columns: Sequence[int]) -> None:
        """Find the distinct values of several columns at once, if the file is long enough for threads to pay."""
        if len(self) > _THREADED_ROWS and isinstance(self.data[0], Slices):
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(4) as pool:
                list(pool.map(self.distinct, set(columns)))

    def numeric(self, column: int) -> Cells:
        """Like `distinct`, for a column that should hold numbers. Measurements skip the search for repeats."""
        data = self.data[column]
        if isinstance(data, Slices):
            plain = self.options.decimal == "." or not (self.options.decimal or self.delimiter == ";")
            numbers = data.varied_numbers() if plain else None
        else:
            numbers = data.to_numpy() if isinstance(data, pd.Series) and data.dtype == np.float64 else None
        if numbers is None or (np.abs(numbers) > LARGEST).any():
            return self.distinct(column)
        return Cells(np.arange(len(numbers)), numbers)

    def cells(self, column: int | str) -> list[Any]:
        """Each row's value, untrimmed. It may be a number, a date or (from JSON) a list; a blank is "" or None."""
        values = list(self.data[self._position(column)].tolist())
        return unguarded(values) if self.from_file else values

    def coded(self, column: int | str) -> Coded:
        return code_cells(self.distinct(column))

    def texts(self, column: int | str) -> list[str]:
        """Each row's value as clean text, as ids are cleaned; "" for a blank."""
        return self.coded(column).spelt_out()

    def numbers(self, column: int | str) -> Floats:
        """Each row's number, and NaN for a blank. Anything else is an error that names its line."""
        cells = self.distinct(column)
        numbers = self.parse_numbers(cells.values)
        if numbers.unread.any():
            row = int(np.argmax(cells.spread(numbers.unread, False)))
            raise self.error(f"{quoted(cells.values[cells.codes[row]])} is not a number.", row, column)
        if numbers.doubt:
            raise self.error(numbers.doubt[1], int(np.argmax(cells.codes == numbers.doubt[0])), column)
        return np.asarray(cells.spread(numbers.values, np.nan))

    def parse_numbers(self, values: Sequence[Any]) -> Numbers:
        """Values from this table as numbers, by its conventions."""
        missing = NO_NUMBER | {word.casefold() for word in self.options.missing or ()}
        return parse_numbers(values, self.options.decimal, commas_likely=self.delimiter == ";", missing=missing)

    def times(self, column: int | str) -> Floats:
        """Each row's time in epoch seconds, and NaN where there is none."""
        cells = self.distinct(column)
        return np.asarray(cells.spread(parse_times(cells.values), np.nan))

    def records(self) -> Iterator[dict[str, str]]:
        """Each row as clean text by column name."""
        for row in zip(*map(self.texts, range(len(self.columns))), strict=True):
            yield dict(zip(self.columns, row, strict=True))

    def place(self, row: int | None = None, column: int | str | None = None) -> str:
        """Such as "marks.xlsx, sheet 'Week 1', row 7, column 'Score'". `row` counts the rows of data from 0."""
        parts = [self.name, f"sheet {quoted(self.sheet)}"] if self.sheet else [self.name]
        if row is not None:
            parts.append(f"{self.unit} {self.lines[row]}")
        if column is not None:
            column = self._position(column)
            parts.append(f"column {quoted(self.columns[column]) if self.columns[column] else column + 1}")
        return ", ".join(parts)

    def error(self, cause: str, row: int | None = None, column: int | str | None = None) -> InputError:
        return InputError(f"{self.place(row, column)}: {cause}")

    def with_header_as_row(self) -> "Table":
        if not self.header_line:
            return self
        columns = zip(self.columns, self.data, strict=True)
        data = [np.array([name, *cells.tolist()], dtype=object) for name, cells in columns]
        return replace(self, data=data, lines=np.append(self.header_line, self.lines), header_line=0)

    def _position(self, column: int | str) -> int:
        if not isinstance(column, str):
            return column
        return self.columns.index(column) if column in self.columns else self.require(column)


def unguarded(values: list[Any]) -> list[Any]:
    """The values without the marks that keep a spreadsheet from taking text for a formula or a number."""
    try:
        joined = "".join(values)
        if "'" not in joined and '="' not in joined:
            return values
    except TypeError:  # Not all are text.
        pass
    return [_unguarded(value) if isinstance(value, str) else value for value in values]


def _unguarded(text: str) -> str:
    if _GUARDED.match(text):
        return text[1:]
    return formula[1] if (formula := _TEXT_FORMULA.fullmatch(text)) else text
