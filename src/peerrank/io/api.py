"""`peerrank.read`: files and DataFrames to Judgements."""

import codecs
import math
from collections.abc import Sequence
from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias, get_args

import pandas as pd

from peerrank.data.build import Duplicates
from peerrank.data.ids import clean_id
from peerrank.data.judgements import Judgements
from peerrank.data.names import folded
from peerrank.data.numbers import parse_number
from peerrank.data.questions import AnswerKind
from peerrank.errors import InputError, OptionError
from peerrank.io.declared import apply_declarations
from peerrank.io.options import Layout, ReadOptions
from peerrank.io.registry import FORMATS, read_files
from peerrank.io.table import TableInput
from peerrank.io.table.records import frame_table
from peerrank.options import check_choice
from peerrank.progress import report
from peerrank.wording import listed, quoted

Readable: TypeAlias = TableInput | Sequence[TableInput]
Input: TypeAlias = Judgements | Readable

_DEFAULTS = {field.name: field.default for field in fields(ReadOptions)}
_FOR_JUDGEMENTS = {"value", "kind", "scale", "order", "lower_is_better", "unranked"}
_CHOICES = {
    "format": tuple(FORMATS),
    "kind": ("scores", "rankings", *get_args(AnswerKind)),
    "duplicates": get_args(Duplicates),
    "layout": get_args(Layout),
    "decimal": (".", ","),
    "empty": ("missing", "none"),
    "unranked": ("ignore", "last"),
}


def read(data: Readable, **options: Any) -> Judgements:
    """Read judgements from a file, a folder or a DataFrame, or from a list of them.

    The format, the header and the columns are detected. Each keyword is the command-line option of its name, such as
    `value="Overall score"`, `scale=(1, 5)` or `order=["poor", "fair", "good"]`; docs/input.md lists them all.
    Raises InputError, naming the place and the cause, for input that is broken or ambiguous.
    """
    chosen = read_options(**options)
    inputs: list[Any] = list(data) if isinstance(data, list | tuple) else [data]
    if inputs and all(isinstance(one, pd.DataFrame) for one in inputs):
        from peerrank.io.plain import read_tables

        if chosen.format not in (None, "table"):
            raise OptionError(f"A DataFrame is read as a plain table, so --format {chosen.format} does not apply.")
        judgements = replace(read_tables([frame_table(one, chosen) for one in inputs], chosen), source="DataFrame")
    elif inputs and all(isinstance(one, str | PathLike) for one in inputs):
        report("Reading")
        judgements = read_files([Path(one) for one in inputs], chosen)
    else:
        raise OptionError(f"The input must be a path, a DataFrame, or a list of either, not {quoted(data)}.")
    if not judgements.questions:
        left_out = ", ".join(f"{count:,} {reason}" for reason, count in judgements.counts["dropped"].items())
        raise InputError(f"{judgements.source} holds no judgements{left_out and f' (left out: {left_out})'}.")
    return apply_declarations(judgements, chosen)


def as_judgements(data: Input, **options: Any) -> Judgements:
    """`data` read if need be. Judgements that were read before take only the options that concern their values."""
    if not isinstance(data, Judgements):
        return read(data, **options)
    chosen = read_options(**options)
    late = [name for name in options if name not in _FOR_JUDGEMENTS and getattr(chosen, name) != _DEFAULTS[name]]
    if late:
        raise OptionError(f"The judgements have been read already. Give {listed(late)} to peerrank.read.")
    return apply_declarations(data.select(chosen.value) if chosen.value else data, chosen)


def read_options(**options: Any) -> ReadOptions:
    """The keywords checked and put in one form. None stands for the default."""
    if unknown := [name for name in options if name not in _DEFAULTS]:
        raise OptionError(f"There is no option {listed(unknown)}. The options for reading are {listed(_DEFAULTS, 30)}.")
    given = {name: value for name, value in options.items() if value is not None}
    if isinstance(given.get("format"), str):
        name = given["format"].lower().replace("_", "-")
        given["format"] = "table" if name in ("csv", "tsv", "xlsx", "jsonl") else name
    for name in _CHOICES.keys() & given.keys():
        check_choice(f"--{name}", given[name], _CHOICES[name])
    if "value" in given:
        given["value"] = tuple(given["value"]) if isinstance(given["value"], list | tuple) else (given["value"],)
    for name in {"order", "missing", "sides"} & given.keys():
        given[name] = tuple(map(clean_id, _several(name, given[name])))
    if "scale" in given:
        given["scale"] = _scale(given["scale"])
    if "identities" in given:
        given["identities"] = Path(given["identities"])
    chosen = ReadOptions(**given)
    _check(chosen)
    return chosen


def _several(name: str, value: Any) -> list[Any]:
    """A list, or text with commas as on the command line."""
    try:
        return value.split(",") if isinstance(value, str) else list(value)
    except TypeError:
        raise OptionError(f"--{name} must be a list, not {quoted(value)}.") from None


def _scale(value: Any) -> tuple[float, float]:
    ends = [math.nan if (end := parse_number(text, ".")) is None else end for text in _several("scale", value)]
    if len(ends) != 2 or not ends[0] < ends[1]:
        raise OptionError(f"--scale must be two numbers, the lower first, such as 1,5, not {quoted(value)}.")
    return ends[0], ends[1]


def _check(options: ReadOptions) -> None:
    order = list(map(folded, options.order))
    if order and (len(order) < 2 or "" in order or len(set(order)) < len(order)):
        raise OptionError(f"--order must list two or more different categories, not {listed(options.order, 30)}.")
    if options.sides is not None and len(options.sides) != 2:
        raise OptionError(f"--sides must name two columns or fields, not {listed(options.sides)}.")
    if options.split == "":
        raise OptionError("--split must not be empty.")
    if options.encoding:
        try:
            b"text".decode(codecs.lookup(options.encoding).name, errors="ignore")
        except (LookupError, UnicodeError):
            raise OptionError(f"--encoding {quoted(options.encoding)} is not known. Try utf-8 or cp1252.") from None
