"""Coding ids to integers. Each distinct id is cleaned once, however many rows hold it."""

import json
import re
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from peerrank.data.words import PADDING, distinct_words, words_of
from peerrank.stats.arrays import Bools, Ids, Ints

# Pasted text brings these along unseen: zero-width space, word joiner, byte-order mark and direction marks.
_INVISIBLE = re.compile("[\u200b\u2060\ufeff\u200e\u200f\u202a-\u202e]")
_SAMPLE = 2000
_WHOLE = re.compile(r"^(-?(?:0|[1-9][0-9]*))\.0+$", re.MULTILINE)
_FRACTION = re.compile(r"^-?[0-9]+\.0*[1-9][0-9]*$", re.MULTILINE)


class Factorized(NamedTuple):
    """A column as it was read: `values[codes]` spells it out. The code of None or NaN is -1, and values may repeat."""

    codes: Ints
    values: Any
    """A list; or an array, for a column of measurements."""

    def take(self, rows: Ints | Bools) -> "Factorized":
        """The chosen rows, without the values that none of them holds."""
        codes, kept = compact(self.codes[rows] + 1, len(self.values) + 1)
        values = [self.values[old - 1] for old in kept.tolist() if old]
        return Factorized(codes - (len(kept) - len(values)), values)

    def spread(self, per_value: Any, missing: Any) -> Any:
        """An array with one entry a row, from one with an entry for each of `values`."""
        return np.append(per_value, missing)[self.codes]


class Coded(NamedTuple):
    """A column of ids: `ids[codes]` spells it out. Ids are sorted, and the code of a blank is -1."""

    codes: Ints
    ids: Ids

    def take(self, rows: Ints | Bools | slice) -> "Coded":
        return Coded(self.codes[rows], self.ids)

    def holds(self, word: str) -> bool:
        """Whether `word`, which is no number, is among the ids."""
        place = int(np.searchsorted(self.ids, word))
        return place < len(self.ids) and self.ids[place] == word

    def spelt_out(self) -> list[str]:
        """Each row's id, and "" for a blank."""
        return list(np.append(self.ids, "")[self.codes])


def clean_id(value: Any) -> str:
    """An id as text: trimmed, in composed Unicode, and without the `.0` that a spreadsheet adds to a number."""
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    text = "" if isinstance(value, float) and value != value else str(value)
    return text.strip() if text.isascii() else unicodedata.normalize("NFC", _INVISIBLE.sub("", text).strip())


def cells_of(column: Any) -> Factorized:
    """The distinct values of a Series, array or list. A cell that holds a list or a mapping becomes JSON text."""
    if isinstance(column, list | tuple):
        column = np.fromiter(column, dtype=object, count=len(column))
    elif isinstance(column, pd.Series | pd.Index):
        plain = isinstance(column.dtype, np.dtype) and column.dtype.kind != "M"
        column = np.asarray(column.array) if plain or getattr(column.dtype, "storage", "") == "python" else column.array
    try:
        return (isinstance(column, np.ndarray) and _without_hashing_cells(column)) or _hashed(column)
    except (TypeError, NotImplementedError):
        return _hashed(np.fromiter(map(_hashable, column), dtype=object, count=len(column)))


def constant(value: Any, rows: int) -> Factorized:
    return Factorized(np.zeros(rows, dtype=np.int64), [value])


def stacked(columns: Sequence[Factorized]) -> Factorized:
    """The columns end to end."""
    if len(columns) == 1:
        return columns[0]
    codes = []
    values: list[Any] = []
    for column in columns:
        codes.append(column.spread(np.arange(len(values), len(values) + len(column.values)), -1))
        values.extend(column.values)
    return Factorized(np.concatenate(codes), values)


def code_ids(column: Any) -> Coded:
    """Code a Series, array, list or Factorized column of ids. A column that is already coded passes through."""
    if isinstance(column, Coded):
        return column
    cells = column if isinstance(column, Factorized) else cells_of(column)
    return code_names(cells.codes, clean_ids(cells.values))


def code_cells(cells: Factorized) -> Coded:
    """Code a column of a table, where `12.0` is 12 even as text, unless ids such as `12.1` stand beside it."""
    if len(cells.values) and type(cells.values[0]) is int and (whole := _code_whole_numbers(cells)):
        return whole
    names = clean_ids(cells.values)
    joined = "\n".join(names)
    if ".0" in joined and _WHOLE.search(joined) and not _FRACTION.search(joined):
        names = [found[1] if (found := _WHOLE.fullmatch(name)) else name for name in names]
    return code_names(cells.codes, names)


def clean_ids(values: list[Any]) -> list[str]:
    try:
        joined = "".join(values)
        if joined.isascii():
            spaced = any(space in joined for space in " \t\n\r\v\f\x1c\x1d\x1e\x1f")
            return list(map(str.strip, values)) if spaced else values
    except TypeError:  # Not all are text.
        pass
    return list(map(clean_id, values))


def code_names(codes: Ints, names: list[str]) -> Coded:
    """Recode places in `names`, which are clean but may repeat or be empty, as places in the sorted ids."""
    ids, places = np.fromiter(names, dtype=object, count=len(names)), np.arange(len(names))
    # A large file's ids arrive in order, which a glance at the first few makes likely.
    in_order = all(map(str.__lt__, names[:20], names[1:21])) and bool((ids[:-1] < ids[1:]).all())
    keys = ids
    if not in_order:
        keys, places = _alphabetical(names, ids)
    if all(map(str.isdecimal, filter(None, names))):
        lengths = np.fromiter(map(len, names), dtype=np.int64, count=len(names))
        places = places[np.argsort(lengths[places], kind="stable")]
    elif in_order and names[0]:
        return Coded(codes, ids)
    ids, keys = ids[places], keys[places]
    first = np.append(ids[:1] != "", keys[1:] != keys[:-1])
    # The extra last entry is what -1, a missing value, picks.
    recode = np.full(len(names) + 1, -1, dtype=np.int64)
    recode[places] = np.cumsum(first) - 1
    return Coded(recode[codes], ids if first.all() else ids[first])


def stable_order(keys: Ints) -> tuple[Ints, Ints]:
    """The order that sorts keys of 0 or more, with equal ones left as they stand; and the sorted keys."""
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 63:
        order = np.argsort(keys, kind="stable")
        return order, keys[order]
    # Sorting values is several times faster than sorting positions, so each key carries its position.
    packed, order = keys << bits, np.arange(len(keys))
    packed |= order
    packed.sort()
    return np.bitwise_and(packed, 2**bits - 1, out=order), np.right_shift(packed, bits, out=packed)


def compact(codes: Ints, size: int) -> tuple[Ints, Ints]:
    """Renumber codes below `size` so that none is unused. Returns the new codes, and the old code of each."""
    if size > 4 * len(codes) + 1000:
        kept, renumbered = np.unique(codes, return_inverse=True)
        return renumbered, kept
    used = np.zeros(size, dtype=bool)
    # Often a part of the codes already uses them all.
    used[codes[: 20 * size]] = True
    if not used.all():
        used[codes[20 * size :]] = True
    kept = np.flatnonzero(used)
    return (codes if len(kept) == size else (np.cumsum(used) - 1)[codes]), kept


def _hashed(column: Any) -> Factorized:
    codes, values = pd.factorize(column)
    return Factorized(codes.astype(np.int64, copy=False), values.tolist())


def _without_hashing_cells(column: np.ndarray) -> Factorized | None:
    """Shortcuts for a long column of small integers, or of text whose repeats are one and the same object."""
    if len(column) < 2 * _SAMPLE:
        return None
    if column.dtype == np.int64 and column.min() >= 0 and (most := int(column.max())) < len(column):
        codes, values = compact(column, most + 1)
        return Factorized(codes.copy() if codes is column else codes, values.tolist())
    if column.dtype != object or len(set(map(id, column[:_SAMPLE].tolist()))) > 0.98 * _SAMPLE:
        return None
    # The bytes of an array of objects are their addresses.
    codes, sample = distinct_words(np.frombuffer(column.tobytes(), dtype=np.intp))
    objects = _hashed(column[sample])
    return Factorized(objects.codes[codes], objects.values)


def _code_whole_numbers(cells: Factorized) -> Coded | None:
    """The quick way for ids that are integers of 0 or more, which need no cleaning."""
    values = cells.values
    if set(map(type, values)) != {int}:
        return None
    try:
        numbers = np.fromiter(values, dtype=np.int64, count=len(values))
    except OverflowError:
        return None
    if numbers.min() < 0:
        return None
    codes = cells.codes
    if (numbers[1:] <= numbers[:-1]).any():
        numbers, places = np.unique(numbers, return_inverse=True)
        codes, values = cells.spread(places, -1), numbers.tolist()
    return Coded(codes, np.fromiter(map(repr, values), dtype=object, count=len(values)))


def _alphabetical(names: list[str], ids: Ids) -> tuple[np.ndarray, Ints]:
    """Keys that compare as the names do, and the order that sorts them. Many short names become 64-bit numbers."""
    if len(names) > 500 and (joined := "\0".join(names)).isascii():
        data = joined.encode() + PADDING
        ends = np.flatnonzero(np.frombuffer(data, dtype=np.uint8, count=len(joined) + 1) == 0)
        if len(ends) == len(names) and (words := words_of(data, np.append(0, ends[:-1] + 1), ends, most=8)):
            keys = words[0].byteswap()
            return keys, np.argsort(keys)
    return ids, np.array(sorted(range(len(names)), key=names.__getitem__), dtype=np.int64)


def _hashable(cell: Any) -> Any:
    if isinstance(cell, np.ndarray):
        cell = cell.tolist()
    if isinstance(cell, set):
        cell = sorted(cell, key=str)
    return json.dumps(cell, ensure_ascii=False, default=str) if isinstance(cell, list | tuple | dict) else cell
