"""Coding a program's ids as integers. Two ids are the same if Python finds them equal, and none is ever altered.

That sets them apart from the ids in a file, which `peerrank.data.ids` turns into text and cleans.
"""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from peerrank.errors import InputError
from peerrank.stats.arrays import Floats, Ints

Locate = Callable[[str, int], str]
"""Turns an argument's name and a position in its column into the expression that an error shows."""


class CodedIds(NamedTuple):
    """Columns of ids under one set of codes. Row `r` of column `c` holds `ids[codes[c][r]]`."""

    ids: list[Any]
    """The distinct ids. They are sorted, if they can be compared, so that codes do not depend on the order of rows."""
    codes: list[Ints]


def _subscript(name: str, position: int) -> str:
    return f"{name}[{position}]"


def code_exactly(
    columns: Mapping[str, list[Any]], earlier: CodedIds | None = None, locate: Locate = _subscript
) -> CodedIds:
    """Give the ids in all the columns one set of codes. `columns` maps each argument's name to its ids.

    Looking the ids up can take as long as the fit. So if the columns only add rows to those of an `earlier` coding,
    only the new rows are looked up.
    """
    try:
        if earlier is not None and _only_adds_rows(columns.values(), earlier):
            ids, codes = _extend(columns.values(), earlier)
        else:
            ids, codes = _code_in_order_of_appearance(columns.values(), known_ids=[])
    except (TypeError, ValueError):
        _refuse_bad_id(columns, locate)
        raise
    if pd.isna(_as_object_array(ids)).any():
        _refuse_bad_id(columns, locate)

    order = list(range(len(ids)))
    with suppress(TypeError, ValueError):  # Ids of mixed types have no order.
        order = sorted(order, key=ids.__getitem__)
    new_code = np.empty(len(ids), dtype=np.int64)
    new_code[order] = np.arange(len(ids))
    return CodedIds([ids[code] for code in order], [new_code[column] for column in codes])


def carry_over(earlier_ids: Sequence[Any], earlier_values: Floats | Ints, ids: Sequence[Any]) -> Floats:
    """Return the earlier value of each of the `ids`, and NaN for an id that is new."""
    if earlier_ids == ids:
        return earlier_values.astype(np.float64)
    value_of_id = dict(zip(earlier_ids, earlier_values.tolist(), strict=True))
    return np.array([value_of_id.get(name, np.nan) for name in ids])


def _code_in_order_of_appearance(columns: Iterable[list[Any]], known_ids: list[Any]) -> CodedIds:
    """Give the `known_ids` their positions as codes, and each further id the next free code."""
    next_code = itertools.count()
    code_of_id = defaultdict(next_code.__next__, zip(known_ids, next_code, strict=False))
    codes = [np.fromiter(_look_up(code_of_id, column), np.int64, len(column)) for column in columns]
    return CodedIds(list(code_of_id), codes)


def _look_up(code_of_id: dict[Any, int], column: list[Any]) -> Sequence[int]:
    """Return the code of each id in the column."""
    if len(column) < 2:  # `itemgetter` returns a tuple only for two keys or more.
        return [code_of_id[name] for name in column]
    # `itemgetter` loops in C, so the processor can wait for several lookups at once. That is three times as quick as a
    # comprehension once the ids outgrow the processor's cache.
    return itemgetter(*column)(code_of_id)


def _only_adds_rows(columns: Iterable[list[Any]], earlier: CodedIds) -> bool:
    """Tell whether each column begins with all the rows that it had earlier."""
    ids = _as_object_array(earlier.ids)
    pairings = zip(columns, earlier.codes, strict=True)
    return all(column[: len(codes)] == ids[codes].tolist() for column, codes in pairings)


def _extend(columns: Iterable[list[Any]], earlier: CodedIds) -> CodedIds:
    """Code the rows that the columns have gained, and add them to the earlier codes."""
    new_rows = [column[len(codes) :] for column, codes in zip(columns, earlier.codes, strict=True)]
    ids, new_codes = _code_in_order_of_appearance(new_rows, earlier.ids)
    return CodedIds(ids, [np.concatenate(parts) for parts in zip(earlier.codes, new_codes, strict=True)])


def _as_object_array(ids: list[Any]) -> np.ndarray:
    """Return an array with an entry for each id. `np.array` would unpack ids that are tuples."""
    return np.fromiter(ids, dtype=object, count=len(ids))


def _refuse_bad_id(columns: Mapping[str, list[Any]], locate: Locate) -> None:
    """Raise an InputError about the first id that is missing or cannot be hashed."""
    for name, column in columns.items():
        for position, value in enumerate(column):
            try:
                hash(value)
            except TypeError:
                cause = "which cannot be hashed. Use a value such as a string, a number or a tuple"
            else:
                if pd.isna(value) is not True:
                    continue
                cause = "which stands for a missing value. Leave that judgement out"
            raise InputError(f"`{locate(name, position)}` is {value!r:.80}, {cause}.") from None
