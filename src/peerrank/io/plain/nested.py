"""Nested JSON as a table: objects keyed by id, records that hold their judgements, and tables that pandas wrote."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from peerrank.data import vocabulary as words
from peerrank.io.cells import as_list
from peerrank.io.parsing import Fault
from peerrank.io.plain import contents
from peerrank.io.source import Source
from peerrank.io.table.model import RawTable, json_tables

Record = dict[str, Any]
_VALUES = (*words.SCORE, *words.RANK, *words.LABEL, *words.VALUE, *words.WINNER)
_PLURALS = {f"{word}s": word for word in (*words.RATER, *_VALUES) if not word.endswith("s")}
_FIRST = 50


def flat_tables(source: Source) -> list[RawTable]:
    """The source's tables, with whatever is nested in them laid out in rows and columns."""
    try:
        records = _keyed(source.json) if isinstance(source.json, dict) else None
        tables = source.tables if records is None else json_tables(source.name, records, None, source.options)
        return list(map(_flat, tables))
    except Fault as fault:
        raise source.error(str(fault), code=fault.code) from None


def _keyed(document: dict[Any, Any]) -> list[Record] | None:
    """The records of an object that is no mere wrapper around a list of them."""
    values = list(document.values())
    has_names = any(words.is_known(key) or str(key).casefold() == "id" for key in document)
    if {"columns", "data"} <= document.keys() and all(isinstance(row, list) for row in document["data"]):
        return [dict(zip(document["columns"], row, strict=False)) for row in document["data"]]
    if len(values) == 1 and isinstance(values[0], dict) and all(isinstance(one, dict) for one in values[0].values()):
        return _keyed(values[0])
    if values and all(isinstance(value, dict) for value in values):
        if has_names:  # A column each, by row.
            rows = dict.fromkeys(row for column in values for row in column)
            return [{name: column.get(row) for name, column in document.items()} for row in rows]
        if any(map(_role, values[0])):
            return [{"id": key, **value} for key, value in document.items()]
        cells = ((outer, inner, value) for outer, own in document.items() for inner, value in own.items())
        return [
            {"outer key": outer, "inner key": inner, **(value if isinstance(value, dict) else {"value": value})}
            for outer, inner, value in cells
        ]
    if len(values) > 1 and all(isinstance(value, list) for value in values):
        if all(isinstance(entry, dict) for value in values for entry in value):
            return [{"outer key": key, **entry} for key, value in document.items() for entry in value]
        if len(set(map(len, values))) == 1:
            return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    return None


def _role(name: Any) -> str:
    stem = words.meaning(str(name))[0]
    stem = _PLURALS.get(stem.removesuffix("ids"), _PLURALS.get(stem.replace("ids", "s"), stem))
    return "rater" if stem in words.RATER else "value" if stem in _VALUES else "item" if stem in words.ITEM else ""


def _flat(table: RawTable) -> RawTable:
    """A table that names its raters, items and judgements in single cells is left as it is."""
    table = _with_lists_split(table)
    if not any(_is_nested(cell) for cells in table.data for cell in getattr(cells, "iloc", cells)[:_FIRST].tolist()):
        return table
    names = table.names()
    plain = {name for column, name in enumerate(names) if not any(map(_is_nested, table.cells(column)[:_FIRST]))}
    roles = set(map(_role, plain))
    if roles >= {"rater", "value"} or table.options.kind in ("sets", "spans", "text") or table.options.value:
        return table
    rows = zip(*map(table.cells, range(len(names))), strict=True)
    records = [dict(zip(names, map(_loaded, row), strict=True)) for row in rows]
    opened = _to_open(records[:_FIRST], "rater" in roles)
    has_objects = any(isinstance(cell, dict) for record in records[:_FIRST] for cell in record.values())
    if not (opened or (has_objects and "value" not in roles)):
        return table
    found = [(line, one) for line, record in zip(table.lines, records, strict=True) for one in _rows(record, opened)]
    [flat] = json_tables(table.name, [one for _, one in found], None, table.options)
    if opened and table.options.item is None and "rater" not in roles and "item" not in map(_role, flat.columns):
        flat = flat.with_options(
            table.options.changed(_record_is_item(table, flat, [names.index(one) for one in plain]))
        )
    return replace(flat, lines=[line for line, _ in found], unit=table.unit, sheet=table.sheet, dropped=table.dropped)


def _record_is_item(table: RawTable, flat: RawTable, columns: list[int]) -> dict[str, Any]:
    """Options that say so, if one or two of its ids tell the records apart and its entries name no items."""
    ids = [column for column in sorted(columns) if words.names_an_id(table.columns[column])]
    keys = (key for size in (1, 2) for key in combinations(ids, size) if contents.rows_differ(table, key))
    inner = [name for name in flat.columns if name not in table.columns]
    if any(words.meaning(name)[0] in words.MAYBE_ITEM for name in inner) or (key := next(keys, None)) is None:
        return {}
    return {"item": [table.columns[column] for column in key], "layout": table.options.layout or "long"}


def _with_lists_split(table: RawTable) -> RawTable:
    """`ana,ben` under `annotators`, and whatever has as many parts beside it, as lists."""
    raters = next((at for at, name in enumerate(table.columns) if _PLURALS.get(name.casefold()) in words.RATER), None)
    mark = next((mark for mark in ";|," if raters is not None and mark in "".join(table.texts(raters))), "")
    if raters is None or not mark or table.options.rater or any(map(_is_nested, table.cells(raters)[:_FIRST])):
        return table
    split = [[cell.split(mark) for cell in table.texts(column)] for column in range(len(table.columns))]
    data = [
        np.fromiter(own, object, len(own)) if list(map(len, own)) == list(map(len, split[raters])) else cells
        for own, cells in zip(split, table.data, strict=True)
    ]
    return replace(table, data=data)


def _is_nested(cell: Any) -> bool:
    return isinstance(_loaded(cell), list | dict)


def _loaded(cell: Any) -> Any:
    listed = as_list(cell.tolist() if getattr(cell, "ndim", 0) else cell)
    return cell if listed is None else listed


def _to_open(records: list[Record], has_rater: bool) -> list[str]:
    """The fields whose lists have an entry for each judgement."""
    lists: dict[str, list[list[Any]]] = {
        name: own for name in records[0] if (own := [one[name] for one in records if isinstance(one[name], list)])
    }
    for name, own in lists.items():
        keys = {key for entries in own for entry in entries if isinstance(entry, dict) for key in entry}
        if {"start", "end"}.isdisjoint(keys) and set(map(_role, keys)) & {"rater", "item", "value"}:
            return [name]
    if has_rater:
        return []
    for name, own in lists.items():
        # A set of labels holds none twice, but several raters' answers do.
        repeats = any(len(set(map(str, entries))) < len(entries) for entries in own)
        of_values = words.mentions(name, (*_PLURALS, *_VALUES, *words.RATER))
        if _role(name) == "rater" or (of_values and (repeats or words.names_a_rater(name))):
            return [other for other, entries in lists.items() if list(map(len, entries)) == list(map(len, own))]
    return []


def _rows(record: Record, opened: list[str]) -> Iterator[Record]:
    shared = _spread({name: value for name, value in record.items() if name not in opened})
    lists: list[list[Any]] = [record[name] if isinstance(record[name], list) else [] for name in opened]
    for place in range(max([1, *map(len, lists)])):
        row = dict(shared)
        for name, entries in zip(opened, lists, strict=True):
            entry = entries[place] if place < len(entries) else {}
            own = _spread(entry) if isinstance(entry, dict) else {_singular(name): entry}
            row |= {f"{name}.{key}" if key in shared else key: value for key, value in own.items()}
        yield row


def _singular(name: str) -> str:
    """`annotator_labels` holds labels, and `annotator_ids` annotators."""
    known = [_PLURALS.get(word, word) for word in words.words_in(name) if word in (*_PLURALS, *_PLURALS.values())]
    return known[-1] if known else name


def _spread(record: Record) -> Record:
    """An object's fields stand beside the others, under their own names where these are free."""
    flat = {name: value for name, value in record.items() if not isinstance(value, dict)}
    for name, value in record.items():
        if isinstance(value, dict):
            inner = _spread(value)
            is_clash = not flat.keys().isdisjoint(inner) or _role(name) in ("rater", "item")
            is_clash |= any(
                isinstance(one, dict) and one is not value and one.keys() & inner for one in record.values()
            )
            flat |= {f"{name}.{key}" if is_clash else str(key): one for key, one in inner.items()}
    return flat
