"""Saving sheets that people fill in, without ever replacing one that somebody has written on."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from peerrank.data.ids import clean_id
from peerrank.data.names import folded, header_key
from peerrank.errors import InputError
from peerrank.io.notices import files as notices
from peerrank.io.table import RawTable, read_table
from peerrank.report.result import SUMMARY_FILE, Result, is_among

_DECIMALS_COMPARED = 4
"""A spreadsheet saves only the digits that it shows, so later ones may differ in a sheet that nobody has changed."""


@dataclass(eq=False, repr=False, kw_only=True)
class ResultWithSheets(Result):
    """A result with sheets to fill in among its files.

    Saving stops at a sheet that has been filled in, unless that sheet is one of the run's inputs. The user has then
    moved on to the next round, whose sheet takes the next number: `regrade-2.csv` beside `regrade.csv`.
    """

    def _sheets(self) -> Mapping[str, Collection[str]]:
        """Return, by the name of each sheet's file, all the columns that peerrank itself may fill."""
        return {}

    def _place(self, folder: Path, name: str) -> Path:
        path = super()._place(folder, name)
        sheets = self._sheets()
        if name not in sheets:
            return path
        numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
        free_path = path
        while is_among(free_path, self._inputs):
            free_path = next(numbered)
        refuse_to_replace(free_path, sheets[name])
        if free_path != path:
            notice = notices.sheet_numbered(sheet=name, new_sheet=free_path.name)
            if notice not in self.warnings:
                self.warnings.append(notice)
        return free_path


def refuse_to_replace(
    path: Path, printed_columns: Collection[str], advice: str = "Move it, or give another folder as --out."
) -> None:
    """Stop if somebody has written on the sheet at `path`, of which peerrank filled only the `printed_columns`."""
    if is_filled_in(path, printed_columns):
        raise InputError(
            f"{path} holds answers or changes that a new sheet would replace. {advice}", code="sheet_filled"
        )


def is_filled_in(path: Path, printed_columns: Collection[str]) -> bool:
    """Tell whether a sheet has anything outside its `printed_columns`, or has been changed within them.

    The cells are compared and not the bytes, because a spreadsheet may have saved it with another delimiter or
    encoding. A file that cannot be read counts as filled in.
    """
    if not path.is_file() or not path.stat().st_size:
        return False
    try:
        table = read_table(path)
    except InputError:
        return True
    printed_keys = set(map(header_key, printed_columns))
    # A repeated heading has a number in `names`, so an added column counts even if it is headed like one of ours.
    added = [column for column, name in enumerate(table.names()) if header_key(name) not in printed_keys]
    return bool(table.above) or any(any(table.texts(column)) for column in added) or _was_changed(table, path)


def _was_changed(table: RawTable, path: Path) -> bool:
    """Tell whether the sheet has a row that was not handed out, as when a grade is typed over the peers' score.

    The summary beside the sheet records its rows. Without that record, there is no telling.
    """
    try:
        summary = json.loads(path.with_name(SUMMARY_FILE).read_bytes())
    except (OSError, ValueError):
        return False
    table_name, _, _ = path.stem.partition("-")
    records = summary.get(table_name) if isinstance(summary, dict) else None
    if not (isinstance(records, list) and records and isinstance(records[0], dict)):
        return False
    names = [name for name in records[0] if table.has(name)]
    printed = [_comparable(table, [record[name] for record in records]) for name in names]
    found = [_comparable(table, table.cells(name)) for name in names]
    return not set(zip(*found, strict=True)) <= set(zip(*printed, strict=True))


def _comparable(table: RawTable, cells: Sequence[Any]) -> list[str | float]:
    """Return the cells in a form that saving them from a spreadsheet does not change."""
    texts = ["" if cell is None else folded(clean_id(cell)) for cell in cells]
    numbers = table.parse_numbers(cells).values.round(_DECIMALS_COMPARED).tolist()
    return [text if np.isnan(number) else number for text, number in zip(texts, numbers, strict=True)]
