"""Checks of the estimators' arguments. Nothing is guessed, and every error names its argument."""

import math
from collections.abc import Iterable, Mapping, Set
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from peerrank.errors import InputError
from peerrank.stats.arrays import Bools, Floats

_NUMBER_TYPES = (Real, Decimal, np.bool_)


def as_list(name: str, values: Any) -> list[Any]:
    """Return a list, tuple, array, Series or iterator as a list. A list is not copied, and must not be changed."""
    if isinstance(values, list):
        return values
    # Text and tables can be iterated too, but not by the entries that the caller has in mind, and a set has no order.
    is_misleading = isinstance(values, str | bytes | Set | Mapping) or hasattr(values, "columns")
    if is_misleading or not isinstance(values, Iterable):
        raise InputError(f"`{name}` must be a list or an array, not {type(values).__name__}.", code="wrong_type")
    if isinstance(values, np.ndarray):
        # `tolist` would turn NumPy's dates and durations into plain integers.
        return list(values) if values.dtype.kind in "mM" else np.atleast_1d(values).tolist()
    return values.tolist() if hasattr(values, "tolist") else list(values)


def as_columns(required: dict[str, Any], **optional: Any) -> dict[str, list[Any]]:
    """Return the arguments as lists, by name, and check that they have one length, which is not 0.

    An `optional` argument that is None is left out.
    """
    given = required | {name: values for name, values in optional.items() if values is not None}
    columns = {name: as_list(name, values) for name, values in given.items()}
    first_name, first_column = next(iter(columns.items()))
    for name, column in columns.items():
        if len(column) != len(first_column):
            raise InputError(
                f"`{name}` has a length of {len(column):,}, but `{first_name}` has {len(first_column):,}. "
                "Give each of them one entry for every judgement."
            )
    if not first_column:
        raise InputError(f"`{first_name}` is empty. Give at least one judgement.")
    return columns


def as_numbers(name: str, values: list[Any]) -> Floats:
    """Return the values as an array of finite numbers. Text is refused, even if it spells a number."""
    numbers = _as_floats(name, values, "must be a number")
    refuse_any(name, values, ~np.isfinite(numbers), "must be finite. Leave out a judgement that is missing")
    return numbers


def as_weights(values: list[Any] | None, length: int) -> Floats:
    """Return the argument `weights`, or ones if it was not given. A weight may be 0, but not all of them."""
    if values is None:
        return np.ones(length)
    weights = as_numbers("weights", values)
    refuse_any("weights", values, weights < 0, "cannot be negative")
    if not weights.any():
        raise InputError("`weights` are all 0, so no judgement counts. Give at least one a positive weight.")
    return weights


def as_flags(name: str, values: list[Any]) -> Bools:
    """Return the values as an array of booleans. 1 and 0 stand for True and False."""
    numbers = _as_floats(name, values, "must be True or False")
    refuse_any(name, values, (numbers != 0) & (numbers != 1), "must be True or False")
    return numbers == 1


def _as_floats(name: str, values: list[Any], rule: str) -> Floats:
    """Return the values as an array, or refuse by this `rule` the first that is no number. NumPy would parse text."""
    if not all(issubclass(kind, _NUMBER_TYPES) for kind in set(map(type, values))):
        refuse_any(name, values, np.array([not isinstance(value, _NUMBER_TYPES) for value in values]), rule)
    return np.fromiter(values, np.float64, len(values))


def refuse_any(name: str, values: list[Any], is_bad: Bools, rule: str) -> None:
    """Raise an InputError about the first of the `values` that `is_bad`, if there is one."""
    if is_bad.any():
        position = int(is_bad.argmax())
        raise InputError(f"`{name}[{position}]` is {values[position]!r:.80}, but it {rule}.")


def check_positive(name: str, value: Any) -> None:
    """Stop unless the value is a finite number above 0."""
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"`{name}` must be a finite number above 0, not {value!r:.80}.")


def check_stopping(max_iter: Any, tol: Any) -> None:
    """Check the two limits of an iterative fit."""
    if not isinstance(max_iter, Integral) or int(max_iter) < 1:
        raise InputError(f"`max_iter` must be a whole number of at least 1, not {max_iter!r:.80}.")
    check_positive("tol", tol)
