"""The two-column tables that a user adds: aliases of entities, and opposed relations."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from peerrank.data.ids import clean_id
from peerrank.data.names import header_key
from peerrank.errors import InputError
from peerrank.io.options import ReadOptions
from peerrank.io.source import Source
from peerrank.io.table import TableInput, read_table
from peerrank.wording import quoted

PairsInput: TypeAlias = TableInput | Mapping[str, Any] | Iterable[tuple[str, str]]

_ALIAS = ("alias", "aliases", "synonym", "synonyms", "variant", "from")
_ENTITY = ("entity", "canonical", "canonical name", "name", "preferred", "to")
_RELATION = ("relation", "relation a", "relation 1", "first", "a")
_OPPOSITE = ("opposite", "opposed", "opposes", "relation b", "relation 2", "second", "b")


class Pair(NamedTuple):
    first: str
    second: str
    place: str


def read_aliases(data: PairsInput, options: ReadOptions) -> list[Pair]:
    """Each alias with its entity. In a mapping, a list holds the aliases of its key."""
    return _read_pairs(data, options, "--aliases", _ALIAS, _ENTITY)


def read_opposed(data: PairsInput, options: ReadOptions) -> list[Pair]:
    return _read_pairs(data, options, "--opposed", _RELATION, _OPPOSITE)


def _read_pairs(
    data: Any, options: ReadOptions, name: str, first_names: tuple[str, ...], second_names: tuple[str, ...]
) -> list[Pair]:
    if isinstance(data, str | PathLike):
        source = Source(Path(data), options)
        document = source.json
        if isinstance(document, dict) or (isinstance(document, list) and not any(map(_is_object, document))):
            data, name = document, source.name
    if isinstance(data, Mapping):
        data = [
            pair
            for key, value in data.items()
            for pair in ([(alias, key) for alias in value] if isinstance(value, list | tuple) else [(key, value)])
        ]
    if not isinstance(data, str | PathLike | pd.DataFrame):
        return [_pair(cells, f"{name}, pair {number}") for number, cells in enumerate(data, 1)]

    table = read_table(data, options)
    if len(table.columns) < 2:
        raise table.error(f"it needs two columns, {first_names[0]} and {second_names[0]}.")
    first, second = table.find(*first_names), table.find(*second_names)
    if first is None or second is None:
        headings = set(map(header_key, (*first_names, *second_names)))
        if headings.isdisjoint(map(header_key, table.columns[:2])):
            table = table.with_header_as_row()
        first, second = (1, 0) if first == 1 or second == 0 else (0, 1)
    rows = zip(table.texts(first), table.texts(second), strict=True)
    return [_pair(cells, table.place(row)) for row, cells in enumerate(rows)]


def _is_object(entry: object) -> bool:
    return isinstance(entry, dict)


def _pair(cells: Any, place: str) -> Pair:
    plain = isinstance(cells, list | tuple) and all(isinstance(cell, str | int | float) for cell in cells)
    names = [clean_id(cell) for cell in cells] if plain else []
    if len(names) != 2 or not all(names):
        raise InputError(f"{place}: two names are needed, not {quoted(cells)}.")
    return Pair(names[0], names[1], place)
