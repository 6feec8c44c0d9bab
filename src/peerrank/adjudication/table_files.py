"""Writes a table of the final data as its two files, and reads those back.

The TSV file is safe to open in a spreadsheet, because cells that would run as formulas are guarded. The JSON Lines file
beside it has the exact text, with a record for each row.
"""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence

import pandas as pd

from peerrank.adjudication.align.parsing import non_blank_lines, unify_line_ends
from peerrank.io.table.model import remove_guard
from peerrank.report.files import guard_formula

_NEEDS_QUOTES = re.compile(r'^"|[\t\r\n]')


def format_tsv(table: pd.DataFrame) -> str:
    """Write the table as TSV, with an apostrophe before any text that a spreadsheet would run as a formula."""
    rows = [table.columns.tolist(), *table.to_numpy().tolist()]
    return "".join("\t".join(map(_format_cell, row)) + "\n" for row in rows)


def _format_cell(cell: str) -> str:
    guarded: str = guard_formula(cell)
    if _NEEDS_QUOTES.search(guarded):
        return '"' + guarded.replace('"', '""') + '"'
    return guarded


def format_json_lines(table: pd.DataFrame) -> str:
    """Write each row as a JSON object on a line of its own, with every cell exactly as it is."""
    keys = _make_distinct(table.columns)
    records = (dict(zip(keys, row, strict=True)) for row in table.to_numpy().tolist())
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def _make_distinct(names: Iterable[str]) -> list[str]:
    """Number the repeats of a name, as in `sum` and `sum (2)`, since an object would keep only one of them."""
    distinct: list[str] = []
    for name in names:
        key = name
        number = 1
        while key in distinct:
            number += 1
            key = f"{name} ({number})"
        distinct.append(key)
    return distinct


def parse_both_files(tsv: str, json_lines: str) -> list[list[str]] | None:
    """Return the header and the exact rows of the table that both texts hold, or None if they hold different ones."""
    try:
        header, *tsv_rows = [list(map(remove_guard, row)) for row in csv.reader(io.StringIO(tsv, ""), delimiter="\t")]
        records = [json.loads(line) for line in non_blank_lines(json_lines)]
    except (csv.Error, ValueError, RecursionError):
        return None
    keys = _make_distinct(header)
    if not all(isinstance(record, dict) and list(record) == keys for record in records):
        return None
    rows = [list(map(str, record.values())) for record in records]
    return [header, *rows] if _as_compared(rows) == _as_compared(tsv_rows) else None


def _as_compared(rows: Iterable[Sequence[str]]) -> list[list[str]]:
    """Remove what an editor may change without being asked to: blank lines, and the kind of line end."""
    return [list(map(unify_line_ends, row)) for row in rows if any(row)]
