"""The records of an export, read field by field, so that a malformed one gives an error that names it."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from peerrank.data.ids import clean_id
from peerrank.data.numbers import parse_numbers
from peerrank.data.times import parse_time
from peerrank.errors import InputError
from peerrank.io.source import Source
from peerrank.wording import quoted

_NESTED = (list, dict)
_time_of_text = lru_cache(maxsize=1024)(parse_time)


def plain(value: Any) -> str:
    """A single value as clean text. Null, lists and objects have none."""
    if type(value) is str and value.isascii():
        return value.strip()
    if value is None or isinstance(value, _NESTED) or value != value:
        return ""
    return str(value).lower() if isinstance(value, bool) else clean_id(value)


@dataclass(slots=True)
class Record:
    """A JSON object, a row of a table or an XML element. A field that is absent reads like one that is null."""

    source: Source
    place: str
    fields: Mapping[str, Any]

    def __contains__(self, key: str) -> bool:
        return key in self.fields

    def get(self, key: str) -> Any:
        return self.fields.get(key)

    def holding(self, fields: Mapping[str, Any]) -> "Record":
        """Other fields at the same place."""
        return Record(self.source, self.place, fields)

    def text(self, *keys: str) -> str:
        """The first of these fields that is filled, or ""."""
        for key in keys:
            value = self.fields.get(key)
            if text := plain(value):
                return text
            if value and isinstance(value, _NESTED):
                raise self._wrong(key, "a single value")
        return ""

    def need(self, key: str) -> str:
        if text := self.text(key):
            return text
        raise self.error(f"{quoted(key)} is {'empty' if key in self else 'missing'}.")

    def flag(self, key: str) -> bool:
        return self.text(key).lower() in ("true", "yes", "1")

    def number(self, key: str) -> float | None:
        value = self.fields.get(key)
        if type(value) in (int, float) and abs(value) < 1e15:  # type: ignore[arg-type]
            return float(value)  # type: ignore[arg-type]
        if not self.text(key):
            return None
        numbers = parse_numbers([value], self.source.options.decimal)
        if numbers.doubt:
            raise self.error(numbers.doubt[1])
        if numbers.unread[0]:
            raise self._wrong(key, "a number")
        return None if math.isnan(numbers.values[0]) else float(numbers.values[0])

    def score(self, key: str) -> float | str:
        """The number as an answer, in which "" is a blank."""
        number = self.number(key)
        return "" if number is None else number

    def time(self, *keys: str) -> float:
        """In epoch seconds, or NaN."""
        return _time_of_text(text) if (text := self.text(*keys)) else math.nan

    def entries(self, key: str) -> list[Any]:
        value = self.fields.get(key)
        if isinstance(value, list):
            return value
        if plain(value) or (isinstance(value, dict) and value):
            raise self._wrong(key, "a list")
        return []

    def strings(self, key: str) -> list[str]:
        """The filled entries of a list of single values."""
        entries = self.entries(key)
        if any(isinstance(entry, _NESTED) for entry in entries):
            raise self._wrong(key, "a list of words")
        return [text for entry in entries if (text := plain(entry))]

    def child(self, key: str) -> "Record":
        value = self.fields.get(key)
        if not isinstance(value, dict) and (plain(value) or (isinstance(value, list) and value)):
            raise self._wrong(key, "an object")
        return self.holding(value if isinstance(value, dict) else {})

    def children(self, key: str, noun: str) -> list["Record"]:
        return [
            _record(self.source, f"{self.place}, {_name(noun, entry, number)}", entry)
            for number, entry in enumerate(self.entries(key), 1)
        ]

    def error(self, cause: str) -> InputError:
        return self.source.error(cause, self.place)

    def _wrong(self, key: str, expected: str) -> InputError:
        return self.error(f"{quoted(key)} should be {expected}, but is {quoted(self.fields[key])}.")


def first_record(source: Source) -> Mapping[str, Any]:
    """The first object of a JSON file, for `detect`. Empty if there is none."""
    try:
        document = source.json
    except InputError:
        return {}
    while isinstance(document, list) and document:
        document = document[0]
    return document if isinstance(document, dict) else {}


def records_of(source: Source, noun: str) -> list[Record]:
    """The objects of an array, of JSON Lines, or of pages of results saved one to a line; or the only object."""
    if source.json is None:
        raise source.error("this format is JSON, and the file is not.")
    records = []
    for number, entry in enumerate(source.json if isinstance(source.json, list) else [source.json], 1):
        place = f"line {source.json_lines[number - 1]}" if source.json_lines else _name(noun, entry, number)
        if isinstance(entry, list):
            records += Record(source, place, {noun: entry}).children(noun, noun)
        else:
            records.append(_record(source, place, entry))
    return records


def files_in(source: Source, suffixes: Collection[str]) -> list[Source]:
    """The members of a folder or archive that have one of these suffixes. A plain file stands for itself."""
    try:
        members = source.members
    except InputError:
        return [source]
    return [member for member in members.values() if member.path.suffix.lower() in suffixes] if members else [source]


def _name(noun: str, entry: Any, number: int) -> str:
    own = plain(entry.get("id")) if isinstance(entry, dict) else ""
    return f"{noun} {own[:40]}" if own and own.isprintable() else f"{noun} number {number}"


def _record(source: Source, place: str, entry: Any) -> Record:
    if not isinstance(entry, dict):
        raise source.error(f"this should be an object, but is {quoted(entry)}.", place)
    return Record(source, place, entry)
