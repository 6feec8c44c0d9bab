"""The RawTable, and making one of a DataFrame or of JSON records, which need no search for a header."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from peerrank.data.ids import Coded, Factorized, clean_id, code_cells, factorize_column
from peerrank.data.names import header_key, pick
from peerrank.data.numbers import LARGEST, NO_NUMBER, Numbers, parse_numbers
from peerrank.data.times import parse_times
from peerrank.errors import InputError
from peerrank.io.options import ReadOptions
from peerrank.io.parsing import check_table_size
from peerrank.options import ColumnRef
from peerrank.stats.arrays import Bools, Floats, Ids, Ints
from peerrank.wording import listed, quoted

# A guard is a mark that makes a spreadsheet keep a cell as text. There are two kinds, and reading removes both.
# Our own CSV files put an apostrophe before text that a spreadsheet would run as a formula.
_GUARDED = re.compile(r"'+[=+\-@\t\r]")
# Excel keeps the leading zeros of a CSV cell that is written as ="007".
_TEXT_FORMULA = re.compile(r'="([^"]*)"')


class NewColumn(NamedTuple):
    """A column for `RawTable.reshaped`."""

    name: str
    cells: np.ndarray
    made_of: Sequence[int] = ()
    """The columns of the original table whose cells it holds."""


@dataclass(frozen=True, eq=False, kw_only=True)
class RawTable:
    """A table as it was read: a header and columns of cells, before any column has a role.

    Each row remembers where it stood, so that an error can name its line. This file

        1  Marks for week 3
        2  rater,score
        3  ana,4
        4  ,
        5  ben,2.5

    gives a table of two rows:

        columns   ("rater", "score")                 header_line  2
        data      [["ana", "ben"], ["4", "2.5"]]     above        (("Marks for week 3",),)
        lines     [3, 5]                             ordinals     [1, 3]

    Cells are not parsed until a method asks for them: `texts("rater")` gives clean text, and `numbers("score")` gives
    [4.0, 2.5]. Methods take a row as its position from 0. They take a column as its position from 0, which `find`,
    `require` and `pick` return, or as its name where the annotation allows that.
    """

    name: str
    """The name of the file."""
    columns: tuple[str, ...]
    """Length n_columns: the header, with each run of white space made one space. An unnamed column is ""."""
    data: Sequence[Any]
    """Length n_columns: each column's cells, as an array or a Series of shape (n_rows,)."""
    lines: Any
    """Length n_rows: each row's line in a text file, its row in a sheet, or its index label in a DataFrame."""
    options: ReadOptions
    unit: str = "line"
    """What messages call an entry of `lines`: "line", "row" or "record"."""
    header_line: int = 0
    """The line of the header, or 0 if the names did not come from a line."""
    above: tuple[tuple[str, ...], ...] = ()
    """The rows before the data that are not the header, such as a title."""
    levels: tuple[tuple[str, str], ...] = ()
    """Each column's upper and lower name, if the header has two rows."""
    wordings: Mapping[str, str] = field(default_factory=dict)
    """What a survey asked, by the name of the column, if a row below the header says that."""
    ordinals: Ints | None = None
    """Shape (n_rows,): each row's number from 1, counting the blank rows that were left out. None means 1, 2, 3..."""
    sheet: str = ""
    hidden: bool = False
    """Whether the workbook hides this sheet."""
    delimiter: str = ""
    from_file: bool = True
    """Whether it came from delimited text or a workbook, whose cells may have guards. It is False for JSON files."""
    from_program: bool = False
    """Whether a program passed it as records or as an array, so that its ids are exact."""
    is_array: bool = False
    """Whether it was passed as an array, whose columns have no names and are numbered from 1."""
    dropped: Mapping[str, int] = field(default_factory=dict)
    """The number of rows that were left out, such as totals, by reason. Blank rows are not counted."""
    parent: "RawTable | None" = None
    """The table that this one was reshaped from."""
    made_of: tuple[Sequence[int], ...] = ()
    """For each column, the columns of `parent` that it came from."""
    _distinct_cache: dict[int, Factorized] = field(default_factory=dict, init=False, repr=False)
    _coded_cache: dict[int, Coded] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.lines)

    # Finding and naming columns

    def find(self, *names: str) -> int | None:
        """Try these names in turn, and return the first column found, whatever its case, spacing and punctuation."""
        keys = [header_key(column) for column in self.columns]
        return next((keys.index(key) for key in map(header_key, names) if key in keys), None)

    def has(self, *names: str) -> bool:
        """Tell whether there is a column for every one of these names."""
        return set(map(header_key, names)) <= set(map(header_key, self.columns))

    def require(self, *names: str) -> int:
        """Find a column as `find` does, and raise InputError if there is none."""
        column = self.find(*names)
        if column is None:
            raise self.error(
                f"there is no column {quoted(names[0])}. The columns are {listed(self.columns, 30)}.",
                code="column_not_found",
            )
        return column

    def pick(self, wanted: ColumnRef, option: str) -> int:
        """Return the column that a user gave for `option`, by name, unique part of a name, or number from 1."""
        try:
            return pick(self.columns, wanted, "column", option)
        except InputError as error:
            raise self.error(str(error), code=error.code) from None

    def reference(self, column: int) -> ColumnRef:
        """Return how an option would name the column: by its name or, if that is blank or shared, by its number."""
        name = self.columns[column]
        return name if name and self.columns.count(name) == 1 else column + 1

    def references(self, columns: Sequence[int]) -> list[ColumnRef]:
        return list(map(self.reference, columns))

    def names(self) -> list[str]:
        """Return a distinct name for every column. Unnamed ones become `column 3`, and repeats `score (2)`."""
        uses: Counter[str] = Counter()
        names = []
        for number, heading in enumerate(self.columns, 1):
            name = heading or f"column {number}"
            uses[name] += 1
            names.append(name if uses[name] == 1 else f"{name} ({uses[name]})")
        return names

    def _position(self, column: int | str) -> int:
        if not isinstance(column, str):
            return column
        return self.columns.index(column) if column in self.columns else self.require(column)

    # Numbering rows

    def row_ordinals(self) -> Ints:
        """Return each row's number from 1, counting the blank rows above it."""
        return np.arange(1, len(self) + 1) if self.ordinals is None else self.ordinals

    def row_numbers(self) -> list[str]:
        """Return those numbers as text, to serve as ids where the rows have none."""
        return list(map(str, self.row_ordinals().tolist()))

    def last_row_number(self) -> int:
        """Return the number of the last row, counting the blank rows above it."""
        return int(self.row_ordinals().max(initial=0))

    # Cells as they were read

    def cells(self, column: int | str) -> list[Any]:
        """Return each row's value, untrimmed. It may be a number, a date or a list. A blank is "" or None."""
        values = list(self.data[self._position(column)].tolist())
        return _remove_guards(values) if self.from_file else values

    def objects(self, column: int) -> Ids:
        """Return the column as an array of Python objects, with any guards still in place."""
        cells = self.data[column]
        return cells if isinstance(cells, np.ndarray) else object_array(cells.tolist())

    def distinct(self, column: int | str) -> Factorized:
        """Return the column with each value held once. The result is kept for the next call."""
        column = self._position(column)
        if column not in self._distinct_cache:
            self._distinct_cache[column] = self._factorize(self.data[column])
        return self._distinct_cache[column]

    def sample(self, column: int, rows: Ints) -> Factorized:
        """Return `distinct` for some rows only, so that the unused columns of a long table are never read in full."""
        if len(rows) == len(self):
            return self.distinct(column)
        return self._factorize(take_cells(self.data[column], rows))

    def numeric(self, column: int) -> Factorized:
        """Return `distinct` for a column that should hold numbers. Floats rarely repeat, so each keeps its own code."""
        cells = self.data[column]
        if isinstance(cells, pd.Series) and cells.dtype == np.float64:
            numbers = cells.to_numpy()
            if not (np.abs(numbers) > LARGEST).any():
                return Factorized(np.arange(len(numbers)), numbers)
        return self.distinct(column)

    def by_name(self) -> dict[str, Any]:
        """Return the cells of each column by its distinct name: factorized if that is done already, else as read."""
        return {name: self._distinct_cache.get(column, self.data[column]) for column, name in enumerate(self.names())}

    def _factorize(self, cells: Any) -> Factorized:
        distinct = factorize_column(cells)
        return Factorized(distinct.codes, _remove_guards(distinct.values)) if self.from_file else distinct

    # Cells as ids, numbers and times

    def coded(self, column: int | str) -> Coded:
        """Return the column coded as ids. The result is kept for the next call."""
        column = self._position(column)
        if column not in self._coded_cache:
            self._coded_cache[column] = code_cells(self.distinct(column))
        return self._coded_cache[column]

    def texts(self, column: int | str) -> list[str]:
        """Return each row's value as text that is cleaned as ids are, and "" for a blank."""
        return self.coded(column).row_ids()

    def row_texts(self, row: int) -> list[str]:
        """Return the cells of one row as clean text."""
        cells = (take_cells(column, row) for column in self.data)
        return ["" if cell is None or cell is pd.NA or cell is pd.NaT else clean_id(cell) for cell in cells]

    def records(self) -> Iterator[dict[str, str]]:
        """Yield each row as clean text by column name."""
        for row in zip(*map(self.texts, range(len(self.columns))), strict=True):
            yield dict(zip(self.columns, row, strict=True))

    def numbers(self, column: int | str) -> Floats:
        """Return each row's number, and NaN for a blank. Anything else is an error that names its line."""
        cells = self.distinct(column)
        numbers = self.parse_numbers(cells.values)
        if numbers.unread.any():
            row = int(np.argmax(cells.spread(numbers.unread, False)))
            raise self.error(f"{quoted(cells.values[cells.codes[row]])} is not a number.", row, column)
        if numbers.doubt:
            row = int(np.argmax(cells.codes == numbers.doubt.position))
            raise self.error(numbers.doubt.cause, row, column)
        return np.asarray(cells.spread(numbers.values, np.nan))

    def parse_numbers(self, values: Sequence[Any]) -> Numbers:
        """Read values from this table as numbers. Semicolons between its cells suggest that it has decimal commas."""
        missing = NO_NUMBER | {word.casefold() for word in self.options.missing or ()}
        return parse_numbers(values, self.options.decimal, commas_likely=self.delimiter == ";", missing=missing)

    def times(self, column: int | str) -> Floats:
        """Return each row's time in epoch seconds, and NaN where there is none."""
        cells = self.distinct(column)
        return np.asarray(cells.spread(parse_times(cells.values), np.nan))

    # Making other tables of this one

    def with_options(self, options: ReadOptions) -> "RawTable":
        """Return the same table under other options. The two share their caches, which no option affects."""
        table = replace(self, options=options)
        object.__setattr__(table, "_distinct_cache", self._distinct_cache)
        object.__setattr__(table, "_coded_cache", self._coded_cache)
        return table

    def with_header_as_row(self) -> "RawTable":
        """Return the table with its header as the first row of data too, for a file that turns out to have none."""
        if not self.header_line:
            return self
        columns = zip(self.columns, self.data, strict=True)
        data = [np.array([name, *cells.tolist()], dtype=object) for name, cells in columns]
        return replace(self, data=data, lines=np.append(self.header_line, self.lines), header_line=0, ordinals=None)

    def rows(self, chosen: Ints | Bools) -> "RawTable":
        """Return a table of the chosen rows."""
        data = [take_cells(cells, chosen) for cells in self.data]
        return replace(self, data=data, lines=np.asarray(self.lines)[chosen], ordinals=None)

    def kept(self, rows: Ints | Bools | slice = slice(None), columns: Sequence[int] | None = None) -> list[NewColumn]:
        """Return these rows of some columns, or of all, in the form that `reshaped` takes."""
        if columns is None:
            columns = range(len(self.columns))
        return [NewColumn(self.columns[column], self.objects(column)[rows], [column]) for column in columns]

    def reshaped(
        self, rows: Ints | slice, columns: Sequence[NewColumn], dropped: Mapping[str, int] | None = None
    ) -> "RawTable":
        """Return a table of new columns. Its row r comes from this table's row `rows[r]`, and keeps that row's line."""
        names, data, made_of = zip(*columns, strict=True)
        return replace(
            self,
            columns=names,
            data=data,
            lines=np.asarray(self.lines)[rows],
            ordinals=self.row_ordinals()[rows],
            levels=(),
            dropped=dropped or self.dropped,
            parent=self,
            made_of=made_of,
        )

    # Messages

    def place(self, row: int | None = None, column: int | str | None = None) -> str:
        """Name a place for a message, such as "marks.xlsx, sheet 'Week 1', row 7, column 'Score'"."""
        parts = [self.name]
        if self.sheet:
            parts.append(f"sheet {quoted(self.sheet)}")
        if row is not None:
            parts.append(f"{self.unit} {self.lines[row]}")
        if column is not None:
            column = self._position(column)
            parts.append(f"column {quoted(self.columns[column]) if self.columns[column] else column + 1}")
        return ", ".join(parts)

    def error(
        self, cause: str, row: int | None = None, column: int | str | None = None, *, code: str | None = None
    ) -> InputError:
        """Make an error, for the caller to raise, that names the place and then the cause."""
        return InputError(f"{self.place(row, column)}: {cause}", code=code)


def object_array(values: Sequence[Any]) -> Ids:
    """Make a column of any values. `np.array` would turn values that are lists into a further axis."""
    return np.fromiter(values, dtype=object, count=len(values))


def take_cells(column: Any, rows: int | slice | Ints | Bools) -> Any:
    """Index a column by position, whether it is an array or a Series."""
    return getattr(column, "iloc", column)[rows]


def header_names(row: Sequence[Any]) -> tuple[str, ...]:
    """Clean the cells of a header. A column that has no name gets ""."""
    names = ("" if cell is None else " ".join(clean_id(cell).split()) for cell in _remove_guards(list(row)))
    # pandas calls a column that had no name "Unnamed: 0", and writes that name when it saves the frame.
    return tuple("" if name.startswith("Unnamed: ") else name for name in names)


def _remove_guards(values: list[Any]) -> list[Any]:
    """Remove the marks that keep a spreadsheet from taking text for a formula or a number."""
    # Most columns have none, which one search shows if all the values are text.
    with suppress(TypeError):
        joined = "".join(values)
        if "'" not in joined and '="' not in joined:
            return values
    return [remove_guard(value) if isinstance(value, str) else value for value in values]


def remove_guard(text: str) -> str:
    """Return a cell's text without the mark that keeps a spreadsheet from running it, if it has one."""
    if _GUARDED.match(text):
        return text[1:]
    formula = _TEXT_FORMULA.fullmatch(text)
    return formula[1] if formula else text


def frame_table(frame: pd.DataFrame, options: ReadOptions, source: str = "DataFrame") -> RawTable:
    """Make a table that is a view of the frame, which is never written to. An index of ids becomes a last column."""
    names = [" ".join(map(str, name)) if isinstance(name, tuple) else name for name in frame.columns.tolist()]
    data = [column for _, column in frame.items()]
    index = frame.index
    for level, name in enumerate(index.names):
        # An unnamed index of integers only counts the rows.
        holds_ids = name is not None or (index.nlevels == 1 and index.dtype.kind not in "iu")
        if holds_ids and name not in names:
            names.append(name)
            data.append(index.get_level_values(level))
    columns = header_names(names)
    levels: list[Any] = []
    if frame.columns.nlevels == 2:
        levels += map(header_names, frame.columns.tolist())
        levels += [("", index_name) for index_name in columns[frame.shape[1] :]]
    return RawTable(
        name=source,
        columns=columns,
        data=data,
        lines=index,
        options=options,
        unit="row",
        levels=tuple(levels),
        from_file=False,
    )


def json_tables(name: str, document: Any, lines: list[int] | None, options: ReadOptions) -> list[RawTable]:
    """Return a list of the one table in a JSON document, or an empty list if it holds no records.

    `lines` holds the line of each record, for JSON Lines.
    """
    records = _find_records(document) if isinstance(document, dict) else document
    if not _is_records(records):
        return []
    keys = list(dict.fromkeys(chain.from_iterable(records)))
    check_table_size(len(records), len(keys))
    table = RawTable(
        name=name,
        columns=header_names(keys),
        data=[np.fromiter((record.get(key) for record in records), object, len(records)) for key in keys],
        lines=lines or range(1, len(records) + 1),
        options=options,
        unit="line" if lines else "record",
        from_file=False,
    )
    return [table]


def _find_records(document: dict[Any, Any]) -> list[Any]:
    """Return the rows of a frame that pandas saved, or the object's only list of records, or else the object itself."""
    if _is_split_frame(document):
        return [dict(zip(map(str, document["columns"]), row, strict=False)) for row in document["data"]]
    lists = [value for value in document.values() if _is_records(value)]
    return lists[0] if len(lists) == 1 else [document]


def _is_split_frame(document: dict[Any, Any]) -> bool:
    """Tell whether pandas wrote this with `orient="split"`."""
    names = document.get("columns")
    rows = document.get("data")
    return isinstance(names, list) and isinstance(rows, list) and all(isinstance(row, list) for row in rows)


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and set(map(type, value)) == {dict}
