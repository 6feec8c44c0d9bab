"""Coding ids to integers. Each distinct id is cleaned once, however many rows hold it."""

import unicodedata
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from peerrank.arrays import Ids, Ints


class Coded(NamedTuple):
    """A column of ids: `ids[codes]` spells it out. Ids are sorted, and the code of a blank is -1."""

    codes: Ints
    ids: Ids


def clean_id(value: Any) -> str:
    """An id as text: trimmed, in composed Unicode, and without the `.0` that a spreadsheet adds to a number."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return unicodedata.normalize("NFC", str(value).strip())


def code_ids(column: Any) -> Coded:
    """Code a Series, array or list of ids. A column that is already coded passes through."""
    if isinstance(column, Coded):
        return column
    first_codes, distinct = pd.factorize(np.asarray(column, dtype=object))
    cleaned = [clean_id(value) for value in distinct]
    ids = sorted(set(cleaned) - {""})
    if all(name.isdecimal() for name in ids):
        ids.sort(key=len)
    place = {name: code for code, name in enumerate(ids)}
    # The extra last entry is what factorize's -1, a missing value, picks.
    recode = np.array([*(place.get(name, -1) for name in cleaned), -1], dtype=np.int64)
    return Coded(recode[first_codes], np.array(ids, dtype=object))


def compact(codes: Ints, size: int) -> tuple[Ints, Ints]:
    """Renumber codes below `size` so that none is unused. Returns the new codes, and the old code of each."""
    if size > 4 * len(codes) + 1000:
        kept, renumbered = np.unique(codes, return_inverse=True)
        return renumbered, kept
    used = np.zeros(size, dtype=bool)
    used[codes] = True
    kept = np.flatnonzero(used)
    return (codes if len(kept) == size else (np.cumsum(used) - 1)[codes]), kept
