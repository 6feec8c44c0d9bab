"""What stands beside each judgement in its export: a confidence, a date, the length of an answer."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from peerrank.data.ids import Coded, Factorized, cells_of, code_cells
from peerrank.data.numbers import parse_numbers
from peerrank.data.times import parse_times
from peerrank.errors import InputError
from peerrank.stats.arrays import Bools, Floats, Ids, Ints
from peerrank.wording import quoted

TIME = "@time"
"""The name of each judgement's time, whatever the export calls it."""
WEIGHT = "@weight"


@dataclass(frozen=True, eq=False)
class Context(Mapping[str, Ids]):
    """Columns with a value for each judgement (of rankings: each list). Nothing is parsed until it is asked for."""

    columns: Mapping[str, Any] = field(default_factory=dict)
    """The cells of every record: an array, a Series, a list or a Factorized."""
    record: Ints | None = None
    """The record of each judgement. None if they are in the same order."""
    decimal: str | None = None

    def __getitem__(self, name: str) -> Ids:
        """Clean text, and "" for a blank."""
        codes, ids = self.coded(name)
        return np.append(ids, "")[codes]

    def __contains__(self, name: object) -> bool:
        return name in self.columns

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.columns)

    def cells(self, name: str) -> Factorized:
        column = self.columns[name]
        cells = column if isinstance(column, Factorized) else cells_of(column)
        return cells if self.record is None else cells.take(self.record)

    def coded(self, name: str) -> Coded:
        return code_cells(self.cells(name))

    def numbers(self, name: str) -> Floats:
        """NaN for a blank. Anything else that is no number raises InputError."""
        cells = self.cells(name)
        numbers = parse_numbers(cells.values, self.decimal)
        if numbers.unread.any() or numbers.doubt:
            unread = f"{quoted(cells.values[int(np.argmax(numbers.unread))])} is not a number."
            raise InputError(f"Column {quoted(name)}: {numbers.doubt[1] if numbers.doubt else unread}")
        return np.asarray(cells.spread(numbers.values, np.nan))

    def times(self, name: str) -> Floats:
        """Epoch seconds, and NaN for what is no time."""
        cells = self.cells(name)
        return np.asarray(cells.spread(parse_times(cells.values), np.nan))

    def take(self, rows: Ints | Bools | slice) -> "Context":
        if not self.columns or (isinstance(rows, slice) and rows == slice(None)):
            return self
        record = self.record
        if record is None:
            first = next(iter(self.columns.values()))
            record = np.arange(len(first.codes if isinstance(first, Factorized) else first))
        return replace(self, record=record[rows])


@dataclass(eq=False)
class Fields(Mapping[str, list[Any]]):
    """Records seen as columns. A field of a nested object is named `outer.inner`."""

    records: Sequence[Mapping[str, Any]]

    @cached_property
    def _paths(self) -> dict[str, tuple[str, ...]]:
        return {".".join(path): path for record in self.records for path in _paths_in(record)}

    def __getitem__(self, name: str) -> list[Any]:
        cells: list[Any] = list(self.records)
        for key in self._paths[name]:
            cells = [cell.get(key) if isinstance(cell, Mapping) else None for cell in cells]
        return cells

    def __contains__(self, name: object) -> bool:
        return name in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)

    def __bool__(self) -> bool:
        return any(self.records)


def _paths_in(record: Mapping[str, Any]) -> Iterator[tuple[str, ...]]:
    for key, value in record.items():
        if isinstance(value, dict) and value:
            yield from ((key, *path) for path in _paths_in(value))
        else:
            yield (key,)
