"""An annotator's versions of documents: a folder of tables, or the same in memory.

Models and OCR write these, so nothing is refused for being untidy. Rows may be ragged, and prose or code fences may
surround the table or stand in its place. What is left out is counted.
"""

import csv
import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, TypeGuard

import pandas as pd

from peerrank.data.ids import clean_id
from peerrank.errors import InputError
from peerrank.io.options import ReadOptions
from peerrank.io.source import Source
from peerrank.progress import report
from peerrank.wording import quoted

SUFFIXES = (".tsv", ".csv", ".json", ".jsonl", ".txt")

_NOT_A_ROW = "line that is not a table row"
_FENCE = re.compile(r"^ *(?:```|~~~)[^\t\n]*$", re.MULTILINE)
_MARKDOWN_RULE = re.compile(r"^[ :-]*\|[ :|-]*-{3}[ :|-]*$", re.MULTILINE)
_SENTENCE = re.compile(r"\S+ (?:[^,;]|[,;] )*[.:!?…] *")
# A spreadsheet quotes a cell of a TSV file that holds a quotation mark or a line break. Models quote nothing.
_TAB_CELL = re.compile(r'(?:"((?:[^"\t]|"")*)"|([^\t\n]*))(\t|\n|\Z)')


@dataclass(frozen=True)
class Annotation:
    rows: list[list[str]]
    """Rows of any length. Without a `header`, the first may be one."""
    header: tuple[str, ...] | None = None
    """The column names, where the format sets them apart, as JSON does."""
    dropped: Mapping[str, int] = field(default_factory=dict)
    """Lines that were left out, by reason."""


Annotations = Mapping[str, Annotation]
"""An annotator's work, by document name."""


def read_folder(
    folder: Path, options: ReadOptions, dropped: Counter[str], warnings: list[str]
) -> dict[str, Annotation]:
    """The tables at any depth, each named by its path without the suffix."""
    annotations: dict[str, Annotation] = {}
    members = dict(Source(folder, options).members)
    for done, name in enumerate(names := list(members)):
        report(f"Reading {folder.name}", done, len(names))
        path, source = PurePosixPath(name), members.pop(name)
        document = clean_id(path.with_suffix(""))
        if path.suffix.lower() not in SUFFIXES:
            dropped["file that is not TSV, CSV or JSON"] += 1
        elif document in annotations:
            raise InputError(f"{folder} has two files for the document {quoted(document)}. Remove one.")
        else:
            annotations[document] = parse_text(source.text, is_tsv=path.suffix.lower() == ".tsv")
            warnings += source.warnings
    if not annotations:
        raise InputError(f"{folder} holds no TSV, CSV or JSON file. If it is an export, name it with --data.")
    return annotations


def as_annotation(table: Any, where: str) -> Annotation:
    """From text, a DataFrame, a list of records or of rows, or one record. None is a table that was not delivered."""
    if table is None or isinstance(table, str):
        return parse_text(table or "")
    if isinstance(table, pd.DataFrame):
        rows = [[_text(cell) for cell in row] for row in table.astype(object).itertuples(index=False)]
        return Annotation(rows, tuple(map(str, table.columns)))
    annotation = _from_values(table)
    if annotation is None:
        raise InputError(f"{where} is not a table. Give text, a DataFrame, or a list of dicts or of lists.")
    return annotation


def parse_text(text: str, *, is_tsv: bool = False) -> Annotation:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    parts = _FENCE.split(text)
    inside = [part for part in parts[1::2] if part.strip()]
    # A fence that only closes has the table before it.
    body, outside = ("".join(inside), "".join(parts[::2])) if inside else ("".join(parts), "")
    dropped = Counter({_NOT_A_ROW: sum(1 for line in outside.split("\n") if line.strip())})
    if annotation := _from_json(body):
        return Annotation(annotation.rows, annotation.header, dropped + Counter(annotation.dropped))
    rows = [row for row in _split(body, is_tsv) if "".join(row).strip()]
    table = [row for row in rows if len(row) > 1] or rows
    dropped[_NOT_A_ROW] += len(rows) - len(table)
    return Annotation([[cell.strip() for cell in row] for row in table], None, dropped)


def _split(text: str, is_tsv: bool) -> list[list[str]]:
    lines = [line for line in text.split("\n") if line.strip()]
    if _MARKDOWN_RULE.search(text):
        cells = (
            re.split(r"(?<!\\)\|", line.strip().removeprefix("|").removesuffix("|"))
            for line in lines
            if not _MARKDOWN_RULE.match(line)
        )
        return [[cell.replace("\\|", "|") for cell in row] for row in cells]
    header = next((line for line in lines if "\t" in line or not _SENTENCE.fullmatch(line)), "")
    delimiter = max("\t;,", key=header.count)
    if "\t" in header or (is_tsv and "\t" in text) or delimiter not in header:
        return _split_tabs(text) if '"' in text else [line.split("\t") for line in lines]
    try:
        rows = list(csv.reader(text.splitlines(keepends=True), delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:  # A stray quotation mark must not swallow the lines below it.
        rows = [next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) for line in lines]
    sentences = {tuple(cell.strip() for cell in line.split(delimiter)) for line in lines if _SENTENCE.fullmatch(line)}
    # Where the header has no space after its commas, a line that always has one is a sentence.
    width = header.count(delimiter) + 1 if delimiter + " " in header else 0
    return [[" ".join(row)] if len(row) != width and tuple(map(str.strip, row)) in sentences else row for row in rows]


def _split_tabs(text: str) -> list[list[str]]:
    rows: list[list[str]] = [[]]
    for cell in _TAB_CELL.finditer(text):
        inner, bare, end = cell.groups()
        was_escaped = inner is not None and ('"' in inner or "\n" in inner)
        rows[-1].append(inner.replace('""', '"') if was_escaped else f'"{inner}"' if bare is None else bare)
        if not end:
            break
        if end == "\n":
            rows.append([])
    return rows


def _from_json(text: str) -> Annotation | None:
    """The table in the JSON document, or JSON Lines, that a line of the text opens. Numbers keep their spelling."""
    opening = re.search(r'^\s*(?:\[\s*[\[{\]]|\{\s*")', text, re.MULTILINE)
    if not opening or "\t" in text[: opening.start()]:
        return None
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)
    values, end = [], opening.start()
    with suppress(ValueError, RecursionError):
        while following := re.compile(r"\s*(?=[\[{])").match(text, end):
            value, end = decoder.raw_decode(text, following.end())
            values.append(value)
    annotation = _from_values(values[0] if len(values) == 1 else values) if values else None
    left_over = sum(1 for line in (text[: opening.start()] + text[end:]).split("\n") if line.strip())
    if annotation is None:
        return Annotation([], None, {"file that is not a JSON table": 1})
    return Annotation(annotation.rows, annotation.header, {_NOT_A_ROW: left_over})


def _from_values(value: Any) -> Annotation | None:
    if isinstance(value, Mapping):
        tables = [inner for inner in value.values() if _is_list(inner) and all(map(_is_row, inner))]
        if len(tables) != 1 or (len(value) > 1 and not tables[0] and "columns" not in value):
            return _from_values([value])
        names = value.get("columns") or value.get("header")
        annotation = _from_values(tables[0])
        return (
            Annotation(annotation.rows, tuple(map(str, names)))
            if annotation and not annotation.header and _is_list(names)
            else annotation
        )
    if not _is_list(value):
        return None
    if all(isinstance(row, Mapping) for row in value):
        keys = list(dict.fromkeys(key for row in value for key in row))
        return Annotation([[_text(row.get(key)) for key in keys] for row in value], tuple(map(_text, keys)) or None)
    return Annotation([[_text(cell) for cell in row] for row in value]) if all(map(_is_list, value)) else None


def _is_list(value: Any) -> TypeGuard[Sequence[Any]]:
    return isinstance(value, Sequence) and not isinstance(value, str | bytes)


def _is_row(value: Any) -> bool:
    return isinstance(value, Mapping) or _is_list(value)


def _text(cell: Any) -> str:
    if _is_row(cell):
        cell = json.dumps(cell, ensure_ascii=False, default=str)
    elif pd.isna(cell):
        return ""
    elif isinstance(cell, bool):
        return str(cell).lower()
    # Half of a surrogate pair can be written in JSON, but stored nowhere.
    return (cell.strip() if isinstance(cell, str) else clean_id(cell)).encode(errors="replace").decode()
