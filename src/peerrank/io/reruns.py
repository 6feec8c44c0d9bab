"""Comparing a run's grades with those that an earlier run saved in the same folder."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from peerrank.errors import InputError
from peerrank.io.notices import files as notices
from peerrank.io.table import read_table
from peerrank.notices import Notice
from peerrank.report.rounding import round_half_up

CHANGES_FILE = "changes.csv"


def read_saved_grades(path: Path, keys: Sequence[str], column: str) -> pd.DataFrame | None:
    """Return the `keys` and, as `released`, the grades in a table that we saved. Without one, return None."""
    if not path.is_file():
        return None
    try:
        table = read_table(path)
        saved = pd.DataFrame({key: table.texts(table.require(key)) for key in keys})
        return saved.assign(released=table.parse_numbers(table.cells(table.require(column))).values)
    except InputError:
        return None


def list_changed_grades(saved: pd.DataFrame, current: pd.DataFrame, decimals: int) -> pd.DataFrame:
    """Return the `saved` grades that differ from the `current` ones, with the largest change first.

    The two tables share their keys, and `current` has its grades in the column `now`. A grade that was blank or is now
    blank is listed first, and a row that only `current` has is not listed. If the tables share no row, they are of
    different work, and nothing has changed.
    """
    table = saved.merge(current, how="left", indicator=True)
    shares_rows = table.pop("_merge").eq("both").any()
    table[["released", "now"]] = round_half_up(table[["released", "now"]], decimals)
    table["change"] = round_half_up(table["now"] - table["released"], decimals)
    differs = (table["change"].abs() > 0) | (table["released"].isna() != table["now"].isna())
    table = table[differs & shares_rows]
    return table.sort_values("change", key=np.abs, ascending=False, na_position="first", kind="stable")


def with_rerun_warning(warnings: Sequence[Notice], changes: pd.DataFrame | None, name_column: str) -> list[Notice]:
    """Return the warnings with one about these `changes`, in place of any about an earlier save.

    `name_column` says whose each grade is.
    """
    kept = [notice for notice in warnings if notice.code != "grades_changed"]
    if changes is None or changes.empty:
        return kept
    largest = changes["change"].abs().max()
    names = list(changes[name_column].unique())
    return [*kept, notices.grades_changed(count=len(changes), names=names, largest=largest)]


def has_changes_file(folder: Path, columns: Sequence[str]) -> bool:
    """Tell whether the folder holds a list of changes that we wrote, which a run without any must then empty."""
    path = folder / CHANGES_FILE
    return path.is_file() and path.read_bytes().startswith(",".join(columns).encode())
