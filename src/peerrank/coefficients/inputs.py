"""Checking the arguments of the public functions, and coding their answers without guessing what any of them means."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import chain
from math import inf
from numbers import Real
from typing import Any, NoReturn, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from peerrank.coefficients.scale import ScaledRatings
from peerrank.data.ratings import Ratings
from peerrank.errors import InputError, OptionError
from peerrank.stats.arrays import Bools, Floats, Ints

Column: TypeAlias = "Sequence[Hashable] | NDArray[Any] | pd.Series"
"""One answer an item, or a list of categories."""
Table: TypeAlias = "Sequence[Column] | NDArray[Any] | pd.DataFrame"
"""A row an item, and a column a rater."""
_Cells: TypeAlias = Sequence[Any] | NDArray[Any]
"""Answers laid end to end. Only plain numbers are held in an array, since NumPy would turn a mixture into text."""


@dataclass(eq=False)
class CodedAnswers:
    """The answers of a table or of two columns, as codes."""

    ratings: Ratings
    values: list[Any]
    """The answer that each code stands for."""
    arguments: tuple[str, ...]
    """The name of the table, or those of the two columns."""

    def as_labels(self, categories: "Column | None") -> ScaledRatings:
        """Return the answers without an order. All of them must be among the categories, if those are given."""
        n_categories = len(self.values if categories is None else self._place_in(categories))
        return ScaledRatings(self.ratings, None, np.arange(n_categories, dtype=np.float64))

    def as_ordered(self, categories: "Column | None", purpose: str) -> ScaledRatings:
        """Return the answers on a scale. Categories stand at their values if all are numbers, or else a step apart."""
        if categories is None:
            return self.as_numbers(f"For {purpose}, give numbers, or list the labels in order as `categories`.")
        place_of = self._place_in(categories)
        steps = np.arange(len(place_of), dtype=np.float64)
        if all(map(_is_number, place_of)):
            steps = np.array(list(place_of), dtype=np.float64)
            if not ((np.diff(steps) > 0).all() or (np.diff(steps) < 0).all()):
                raise InputError("`categories` holds numbers, which stand at their values. List them in rising order.")
        scaled = self._at_positions(steps[[place_of[value] for value in self.values]])
        return replace(scaled, categories=np.sort(steps))

    def as_numbers(self, advice: str) -> ScaledRatings:
        """Return the answers at their values. If one is not a number, stop with this advice."""
        for code, value in enumerate(self.values):
            if not _is_number(value):
                self.refuse(code, f"which is not a number. {advice}")
        return self._at_positions(np.array(self.values, dtype=np.float64))

    def refuse(self, code: int, cause: str) -> NoReturn:
        """Stop at the first answer that has this code."""
        row = int(np.argmax(self.ratings.code == code))
        place = _name_place(self.arguments, self.ratings.item[row], self.ratings.rater[row])
        raise InputError(f"{place} is {shown(self.values[code])}, {cause}")

    def _at_positions(self, position: Floats) -> ScaledRatings:
        """Return the ratings under codes that rise with `position`, which has an entry for each present code."""
        if (position[1:] > position[:-1]).all():
            return ScaledRatings(self.ratings, position, position)
        position, new_code = np.unique(position, return_inverse=True)
        ratings = replace(self.ratings, code=new_code[self.ratings.code], values=len(position))
        return ScaledRatings(ratings, position, position)

    def _place_in(self, categories: Column) -> dict[Any, int]:
        """Return the place of each category, and stop if an answer is not among them."""
        place_of: dict[Any, int] = {}
        for place, category in enumerate(_as_list(_read_column(categories, "categories"))):
            if not _is_hashable(category) or _is_gap(category) or category in {inf, -inf}:
                raise InputError(f"categories[{place}] is {shown(category)}, which cannot be a category.")
            if place_of.setdefault(category, place) != place:
                raise InputError(f"categories[{place}] repeats {shown(category)}. List each category once.")
        for code, value in enumerate(self.values):
            if value not in place_of:
                self.refuse(code, "which is not among `categories`. Add it there, or put None in its place.")
        return place_of


def code_columns(a: Column, b: Column) -> CodedAnswers:
    """Code two raters' answers, which are matched by position."""
    first = _read_column(a, "a")
    second = _read_column(b, "b")
    if len(first) != len(second):
        raise InputError(
            f"`a` and `b` differ in length: {len(first):,} and {len(second):,}. "
            "Give each an answer for every item, with None for a gap."
        )
    if isinstance(a, pd.Series) and isinstance(b, pd.Series) and not a.index.equals(b.index):
        raise InputError(
            "`a` and `b` have different indexes. To match the items by index, pass `*a.align(b)`. "
            "To match them by position, pass `a.to_numpy()` and `b.to_numpy()`."
        )
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray) and first.dtype == second.dtype:
        return _code_cells(np.column_stack([first, second]).ravel(), 2, ("a", "b"))
    cells = [None] * (2 * len(first))
    cells[0::2] = _as_list(first)
    cells[1::2] = _as_list(second)
    return _code_cells(cells, 2, ("a", "b"))


def code_table(table: Table) -> CodedAnswers:
    """Code the argument `ratings`, which has a row an item and a column a rater."""
    if isinstance(table, pd.DataFrame):
        # Columns of mixed or nullable types would be cast to floats, which can round whole numbers.
        dtypes = set(table.dtypes)
        is_plain = len(dtypes) == 1 and isinstance(dtypes.pop(), np.dtype)
        table = (table if is_plain else table.astype(object)).to_numpy()
    if not _is_sequence(table):
        table = np.asanyarray(table) if hasattr(table, "__array__") else table
        if not isinstance(table, np.ndarray) or table.ndim not in (1, 2):
            raise InputError(f"`ratings` must have a row an item and a column a rater, but it is {_describe(table)}.")
        if table.ndim == 2:
            return _code_cells(_flatten(table), table.shape[1], ("ratings",))

    rows: list[Any] = list(table)
    indexes = [(item, row.index) for item, row in enumerate(rows) if isinstance(row, pd.Series)]
    for item, index in indexes:
        if not index.equals(indexes[0][1]):
            raise InputError(
                f"ratings[{indexes[0][0]}] and ratings[{item}] have different indexes. "
                "To match the raters by index, pass `pd.DataFrame(ratings)`."
            )
    for item, row in enumerate(rows):
        if not isinstance(row, list | tuple):
            rows[item] = _as_list(_read_column(row, f"ratings[{item}]"))
        if len(rows[item]) != len(rows[0]):
            raise InputError(
                f"ratings[0] and ratings[{item}] differ in length: {len(rows[0]):,} and {len(rows[item]):,}. "
                "Give each item an answer for every rater, with None for a gap."
            )
    return _code_cells(list(chain.from_iterable(rows)), len(rows[0]) if rows else 0, ("ratings",))


def check_choice(name: str, value: object, choices: Collection[str | None]) -> None:
    """Stop unless the keyword `name` has one of these values."""
    if not isinstance(value, str | None) or value not in choices:
        raise OptionError(f"`{name}` must be one of {', '.join(map(repr, choices))}, not {shown(value)}.")


def check_interval(interval: float | None) -> None:
    """Stop unless `interval` is a level of coverage, or None."""
    if interval is not None and not (isinstance(interval, float | np.floating) and 0 < interval < 1):
        raise OptionError(f"`interval` must lie between 0 and 1, such as 0.95, not {shown(interval)}.")


def shown(value: object, longest: int = 60) -> str:
    """Return a value as it is written in Python, so that 1 and "1" differ. It is cut short."""
    text = repr(value.item() if isinstance(value, np.generic) else value)
    return text if len(text) <= longest else text[: longest - 3] + "..."


def _read_column(column: Any, name: str) -> _Cells:
    """Return the entries of a list, a tuple, a Series or an array of one dimension."""
    if _is_sequence(column):
        return column
    if isinstance(column, pd.Series | pd.Index) and not isinstance(column.dtype, np.dtype):
        return column.tolist()  # NumPy would turn whole numbers with gaps into floats, which can round them.
    if hasattr(column, "__array__") and np.ndim(column) == 1:
        return _flatten(np.asanyarray(column))
    raise InputError(f"`{name}` must be a list, a Series or an array of one dimension, but it is {_describe(column)}.")


def _flatten(array: NDArray[Any]) -> _Cells:
    """Return the entries of an array, row by row. A masked entry becomes None."""
    if isinstance(array, np.ma.MaskedArray):
        return array.ravel().tolist()
    flat = np.asarray(array).ravel()
    if flat.dtype.kind in "mM":  # `tolist` would turn some times into whole numbers.
        return pd.Index(flat).tolist()
    return flat if flat.dtype.kind in "biuf" else flat.tolist()


def _code_cells(cells: _Cells, n_raters: int, arguments: tuple[str, ...]) -> CodedAnswers:
    """Code the cells of a table, which are given row by row."""
    if len(cells) == 0:
        raise InputError(f"There are no answers in `{'` and `'.join(arguments)}`.")
    try:
        is_rated, code, values = _code_numbers(cells) if isinstance(cells, np.ndarray) else _code_objects(cells)
    except TypeError:
        for cell, value in enumerate(cells):
            if not _is_hashable(value):
                raise InputError(
                    f"{_name_place(arguments, *divmod(cell, n_raters))} is {shown(value)}, which cannot be hashed. "
                    "Give one answer there, such as a text, a number, a tuple or a frozenset."
                ) from None
        raise
    item, rater = is_rated.reshape(-1, n_raters).nonzero()
    answers = CodedAnswers(Ratings(item, rater, code, len(cells) // n_raters, n_raters, len(values)), values, arguments)
    for infinity in {inf, -inf}.intersection(values):
        answers.refuse(values.index(infinity), "and an answer must be finite. Use NaN or None for a gap.")
    return answers


def _code_numbers(cells: NDArray[Any]) -> tuple[Bools, Ints, list[Any]]:
    """Return which cells are not gaps, the code of each of those, and the distinct values."""
    is_rated = ~np.isnan(cells)
    rated = cells[is_rated]
    values = np.unique(rated)
    return is_rated, values.searchsorted(rated), values.tolist()


def _code_objects(cells: Sequence[Any]) -> tuple[Bools, Ints, list[Any]]:
    """Return what `_code_numbers` does, for any answers. Two are the same if a dict takes them for one key."""
    code_of = dict.fromkeys(cells, -1)
    values = [value for value in code_of if not _is_gap(value)]
    code_of.update(zip(values, range(len(values)), strict=True))
    code = np.fromiter(map(code_of.__getitem__, cells), np.int64, len(cells))
    is_rated = code >= 0
    return is_rated, code[is_rated], values


def _name_place(arguments: tuple[str, ...], item: int, rater: int) -> str:
    """Name a cell by its position, counted from 0, as in "ratings[3][1]" or "b[3]"."""
    return f"{arguments[0]}[{item}][{rater}]" if len(arguments) == 1 else f"{arguments[rater]}[{item}]"


def _describe(argument: Any) -> str:
    shape = getattr(argument, "shape", None)
    return f"of the shape {shape}" if shape else f"of the type {type(argument).__name__}"


def _as_list(cells: _Cells) -> Sequence[Any]:
    return cells.tolist() if isinstance(cells, np.ndarray) else cells


def _is_sequence(argument: object) -> bool:
    return isinstance(argument, Sequence) and not isinstance(argument, (str, bytes))


def _is_gap(value: Any) -> bool:
    return value is None or value is pd.NA or bool(value != value)  # Only NaN and NaT differ from themselves.


def _is_number(value: object) -> bool:
    return isinstance(value, (float, int, Real, Decimal, np.bool_))


def _is_hashable(value: object) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True
