"""The two-column tables that a user adds: aliases of entities, and opposed relations."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from peerrank.data.ids import clean_id
from peerrank.data.names import header_key
from peerrank.errors import InputError
from peerrank.io.options import ReadOptions
from peerrank.io.source import Source
from peerrank.io.table import read_table
from peerrank.knowledge.entities import entity_key
from peerrank.knowledge.options import Records
from peerrank.knowledge.relations import OPPOSED, parse_relation
from peerrank.options import Frame
from peerrank.wording import quoted

_ALIAS = ("alias", "aliases", "synonym", "synonyms", "variant", "from")
_ENTITY = ("entity", "canonical", "canonical name", "name", "preferred", "to")
_RELATION = ("relation", "relation a", "relation 1", "first", "a")
_OPPOSITE = ("opposite", "opposed", "opposes", "relation b", "relation 2", "second", "b")


class Pair(NamedTuple):
    first: str
    second: str
    place: str


def alias_table(aliases: Records | None, options: ReadOptions) -> dict[str, str]:
    """From each alias's key to the name at the end of its chain. In a mapping, a list holds its key's aliases."""
    step: dict[str, Pair] = {}
    names = {}
    for pair in sorted(_read_pairs(aliases, options, "--aliases", _ALIAS, _ENTITY) if aliases is not None else []):
        alias, entity = entity_key(pair.first), entity_key(pair.second)
        if alias == entity:
            names[alias] = pair.second
        elif entity_key((earlier := step.setdefault(alias, pair)).second) != entity:
            raise InputError(
                f"{pair.place}: {quoted(pair.first)} cannot be an alias of both {quoted(pair.second)} and "
                f"{quoted(earlier.second)} ({earlier.place}). The alias comes first, and its entity second."
            )
    for alias, pair in step.items():
        seen, name = {alias}, pair.second
        while (key := entity_key(name)) in step:
            if key in seen:
                raise InputError(f"{pair.place}: the aliases of {quoted(pair.first)} run in a circle. Remove one.")
            seen.add(key)
            name = step[key].second
        names[alias] = name
    return names


def opposed_table(opposed: Records | None, options: ReadOptions) -> list[tuple[str, str]]:
    added = _read_pairs(opposed, options, "--opposed", _RELATION, _OPPOSITE) if opposed is not None else []
    for first, second, place in added:
        if parse_relation(first) == parse_relation(second):
            raise InputError(f"{place}: {quoted(first)} and {quoted(second)} are one relation, so cannot be opposed.")
    return [*OPPOSED, *sorted({(first, second) for first, second, _ in added} - set(OPPOSED))]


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
    if not isinstance(data, str | PathLike | Frame):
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
