"""Reads an annotator's versions of documents, from a folder of tables or texts, or from the same in memory.

Models and OCR engines write these, so nothing is refused for being untidy. Rows may be ragged, and prose or code fences
may surround the table or stand in its place. What is left out is counted.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any, TypeGuard

import pandas as pd

from peerrank.adjudication import notices
from peerrank.adjudication.align.parsing import is_prose, non_blank_lines, split_at_fences, split_rows, unify_line_ends
from peerrank.adjudication.table_files import parse_both_files
from peerrank.data.ids import clean_id
from peerrank.errors import InputError
from peerrank.io.options import ReadOptions
from peerrank.io.source import Source
from peerrank.io.table.model import remove_guard
from peerrank.notices import Notice
from peerrank.progress import report_progress
from peerrank.wording import quoted

NOT_A_ROW = "line that is not a table row"
"""A reason for leaving something out, as the report gives it."""

_TABLE_SUFFIXES = (".tsv", ".csv", ".json", ".jsonl", ".txt")
_TEXT_SUFFIXES = (".txt", ".md")
_SPREADSHEET_SUFFIXES = (".tsv", ".csv")
_POSITIONS_SUFFIX = ".words.json"

_TEXT_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)
_MAX_PREAMBLE_CHARACTERS = 200
_JSON_TABLE_START = re.compile(r'^\s*(?:\[\s*[\[{\]]|\{\s*")', re.MULTILINE)
_SPACE_BEFORE_JSON = re.compile(r"\s*(?=[\[{])")


@dataclass(frozen=True)
class Annotation:
    """One annotator's version of one document."""

    rows: list[list[str]]
    """The rows, which may be of any length. If there is no `header`, the first row may be one."""
    header: tuple[str, ...] | None = None
    """The column names, where the format sets them apart, as JSON does."""
    dropped: Mapping[str, int] = field(default_factory=dict)
    """How many lines were left out for each reason."""
    prose: str | None = None
    """The text, if it was asked for as running text, or reads as such."""
    positions: Path | None = None
    """The file that says where the words stand on the scan."""


Annotations = Mapping[str, Annotation]
"""One annotator's versions, by the name of the document."""


def read_folder(
    folder: Path, options: ReadOptions, dropped: Counter[str], warnings: list[Notice], *, is_text: bool = False
) -> dict[str, Annotation]:
    """Read the documents at any depth of the folder, and name each by its path without the suffix."""
    sources = dict(Source(folder, options).members)
    position_files = {}
    for name in list(sources):
        if name.endswith(_POSITIONS_SUFFIX):
            position_files[name.removesuffix(_POSITIONS_SUFFIX)] = sources.pop(name).path
    # An export's `final/` has each table twice, and the two files are read together.
    exact_files = {}
    for name in list(sources):
        tsv_name = name.removesuffix(".jsonl") + ".tsv"
        if name.endswith(".jsonl") and tsv_name in sources and not is_text:
            exact_files[tsv_name] = sources.pop(name)
    suffixes = _TEXT_SUFFIXES if is_text else _TABLE_SUFFIXES
    formats = ".txt or .md" if is_text else "TSV, CSV or JSON"

    annotations: dict[str, Annotation] = {}
    file_names = list(sources)
    for done, name in enumerate(file_names):
        report_progress(f"Reading {folder.name}", done, len(file_names))
        source = sources.pop(name)  # Popping it lets the file's text be freed once it is parsed.
        stem = str(PurePosixPath(name).with_suffix(""))
        suffix = PurePosixPath(name).suffix.lower()
        if suffix not in suffixes:
            dropped[f"file that is not {formats}"] += 1
            continue
        document = clean_id(stem)
        if document in annotations:
            raise InputError(f"{folder} has two files for the document {quoted(document)}. Remove one.")
        if name in exact_files:
            annotation = _read_exported_table(source, exact_files.pop(name))
        elif suffix in _TEXT_SUFFIXES:
            annotation = as_annotation(source.text, name, is_text=is_text)
        else:
            annotation = parse_table(source.text, is_tsv=suffix == ".tsv")
            if suffix in _SPREADSHEET_SUFFIXES:
                annotation = replace(annotation, rows=[list(map(without_guard, row)) for row in annotation.rows])
        annotations[document] = replace(annotation, positions=position_files.get(stem))
        warnings += source.warnings
    if not annotations:
        raise _no_documents_error(folder, file_names, formats, is_text)
    return annotations


def _read_exported_table(tsv: Source, json_lines: Source) -> Annotation:
    """Read a table from both of its files. If somebody has changed one of them, only they know which is right."""
    table = parse_both_files(tsv.text, json_lines.text)
    if table is None:
        raise InputError(
            f"{tsv.path} and {json_lines.path.name} are two files for one document, and they differ. "
            "Remove the one that is out of date."
        )
    header, *rows = table
    return Annotation(rows, tuple(header))


def without_guard(cell: str) -> str:
    """Remove the apostrophe that guards a formula, unless another one closes it as a quotation, as in `'-ing' form`."""
    return cell if cell.lstrip("'").count("'") % 2 else remove_guard(cell)


def _no_documents_error(folder: Path, file_names: Sequence[str], formats: str, is_text: bool) -> InputError:
    suggestions = []
    if any(name.lower().endswith(_TEXT_SUFFIXES) for name in file_names):
        suggestions.append({"options": {"text": True}, "counts": {"documents": len(file_names)}})
    advice = "For tables, leave out --text." if is_text else "For an export, use --data; for running text, --text."
    return InputError(f"{folder} holds no {formats} file. {advice}", code="no_documents", suggestions=suggestions)


def warn_of_missing_versions(
    annotators: Sequence[str], documents: Sequence[str], voters: Mapping[str, set[int]], form: str
) -> Iterator[Notice]:
    """Yield warnings for the documents that nobody has, and for those that an annotator lacks.

    `voters` gives the annotators who have each document, and `form` is TABLE or TEXT.
    """
    empty = [document for document in documents if document not in voters]
    if empty:
        yield notices.documents_empty(documents=empty, form=form)
    for number, annotator in enumerate(annotators):
        missing = [document for document, present in voters.items() if number not in present]
        if missing:
            yield notices.documents_missing(annotator=annotator, documents=missing, form=form)


def as_annotation(version: Any, description: str, *, is_text: bool = False) -> Annotation:
    """Read a version that is text, a DataFrame, a list of records or of rows, or one record.

    None stands for a version that was not delivered. `description` names the version in an error.
    """
    if version is None or isinstance(version, str):
        text = (version or "").encode(errors="replace").decode()
        if is_text:
            return _parse_running_text(text)
        table = parse_table(text)
        body, _ = split_at_fences(text)
        return replace(table, prose=body) if not table.header and is_prose(body) else table
    if is_text:
        raise InputError(f"{description} is not a string, as --text needs.")
    if isinstance(version, pd.DataFrame):
        rows = [list(map(_cell_text, row)) for row in version.astype(object).itertuples(index=False)]
        return Annotation(rows, tuple(map(str, version.columns)))
    annotation = _table_from_values(version)
    if annotation is None:
        raise InputError(f"{description} is not a table. Give text, a DataFrame, or a list of dicts or of lists.")
    return annotation


def parse_table(text: str, *, is_tsv: bool = False) -> Annotation:
    """Read a table from TSV, CSV, Markdown or JSON, and count the lines around it that are left out."""
    body, outside = split_at_fences(text)
    dropped = Counter({NOT_A_ROW: len(non_blank_lines(outside))})
    json_table = _parse_json(body)
    if json_table:
        return replace(json_table, dropped=dropped + Counter(json_table.dropped))
    rows = [row for row in split_rows(body, is_tsv) if "".join(row).strip()]
    # A line with a single cell is a remark, unless the whole table has one column.
    table_rows = [row for row in rows if len(row) > 1] or rows
    dropped[NOT_A_ROW] += len(rows) - len(table_rows)
    return Annotation([list(map(str.strip, row)) for row in table_rows], dropped=dropped)


def _parse_running_text(text: str) -> Annotation:
    """Take the text out of the code fence in which a model may have put it. Any other fence is part of the text."""
    text = unify_line_ends(text)
    parts = _TEXT_FENCE.split(text)
    if len(parts) == 3:
        before, inside, after = parts
        outside = before + after
        if len(outside) < min(len(inside), _MAX_PREAMBLE_CHARACTERS):
            return Annotation([], dropped={"line outside the code fence": len(non_blank_lines(outside))}, prose=inside)
    return Annotation([], prose=text)


def _parse_json(text: str) -> Annotation | None:
    """Read the JSON or JSON Lines that starts at some line of the text, or return None if there is none."""
    opening = _JSON_TABLE_START.search(text)
    if not opening or "\t" in text[: opening.start()]:
        return None
    # Numbers are read as text, so that they keep their spelling.
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)
    values = []
    end = opening.start()
    with suppress(ValueError, RecursionError):
        while space := _SPACE_BEFORE_JSON.match(text, end):
            value, end = decoder.raw_decode(text, space.end())
            values.append(value)
    table = None
    if values:
        table = _table_from_values(values[0] if len(values) == 1 else values)
    if table is None:
        return Annotation([], dropped={"file that is not a JSON table": 1})
    lines_around = non_blank_lines(text[: opening.start()] + text[end:])
    return replace(table, dropped={NOT_A_ROW: len(lines_around)})


def _table_from_values(value: Any) -> Annotation | None:
    """Read a table from a mapping, a list of records or a list of rows. Return None for anything else."""
    if isinstance(value, Mapping):
        return _table_from_mapping(value)
    if not _is_list(value):
        return None
    if all(isinstance(record, Mapping) for record in value):
        keys = list(dict.fromkeys(key for record in value for key in record))
        rows = [[_cell_text(record.get(key)) for key in keys] for record in value]
        return Annotation(rows, tuple(map(_cell_text, keys)) or None)
    if all(map(_is_list, value)):
        return Annotation([list(map(_cell_text, row)) for row in value])
    return None


def _table_from_mapping(mapping: Mapping[Any, Any]) -> Annotation | None:
    """Read the one table that the mapping wraps, as `{"page": 3, "rows": [...]}` does, or else take it as a record."""
    tables = [value for value in mapping.values() if _is_list(value) and all(map(_is_row, value))]
    # An empty list among other values is an empty cell, unless the mapping names the columns of a table.
    wraps_table = len(tables) == 1 and (len(mapping) == 1 or bool(tables[0]) or "columns" in mapping)
    if not wraps_table:
        return _table_from_values([mapping])
    table = _table_from_values(tables[0])
    headings = mapping.get("columns") or mapping.get("header")
    if table and not table.header and _is_list(headings):
        return Annotation(table.rows, tuple(map(str, headings)))
    return table


def _is_list(value: Any) -> TypeGuard[Sequence[Any]]:
    return isinstance(value, Sequence) and not isinstance(value, str | bytes)


def _is_row(value: Any) -> bool:
    return isinstance(value, Mapping) or _is_list(value)


def _cell_text(cell: Any) -> str:
    """Write a cell as text. A nested value becomes JSON, and a missing one is empty."""
    if _is_row(cell):
        cell = json.dumps(cell, ensure_ascii=False, default=str)
    elif pd.isna(cell):
        return ""
    elif isinstance(cell, bool):
        return str(cell).lower()
    text = cell.strip() if isinstance(cell, str) else clean_id(cell)
    # JSON can hold half of a surrogate pair, which could not be stored.
    return text.encode(errors="replace").decode()
