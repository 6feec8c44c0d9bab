"""The roster's own export with the grades filled in, ready to import into the platform that it came from."""

import re
from collections.abc import Sequence

import pandas as pd

from peerrank.courses.cohort import Sheet
from peerrank.courses.ledger import Ledger
from peerrank.courses.policy import naming, perhaps
from peerrank.data.ids import clean_id
from peerrank.data.names import folded
from peerrank.errors import InputError
from peerrank.io.roster import Roster
from peerrank.wording import listed, quoted

_CANVAS_EXCUSED = "EX"


def upload_of(roster: Roster, sheets: Sequence[Sheet], ledgers: Sequence[Ledger]) -> pd.DataFrame:
    """Only the id columns and the named ones: Canvas would offer any other as a new assignment."""
    rows = pd.concat([roster.preamble, roster.cells], ignore_index=True) if len(roster.preamble) else roster.cells
    upload = rows.iloc[:, roster.id_columns].map(_as_typed)
    for sheet, (marks, _) in zip(sheets, ledgers, strict=True):
        if sheet.assignment.column is None:
            continue
        heading = _heading(sheet, roster)
        old = list(map(_with_point, rows[heading])) if heading in rows else [""] * len(rows)
        above, old = old[: len(roster.preamble)], [cell if cell != "-" else "" for cell in old[len(roster.preamble) :]]
        points = (marks["grade"] * _out_of(sheet, roster, heading) / 100).round(2).astype(object)
        points[marks["excused"]] = _CANVAS_EXCUSED if roster.is_canvas else ""
        # A blank would wipe out what staff typed into the platform.
        if kept := [row for row in points.index[points.isna()] if old[row] != ""]:
            sheet.warn(
                "upload_kept",
                f"upload.csv keeps the platform's own entry for {sheet.listed(kept)}, who have no grade here.",
            )
        upload[heading] = pd.Series([*above, *points.where(points.notna(), pd.Series(old, dtype=object))], dtype=object)
    return upload.mask(upload == "")


def _heading(sheet: Sheet, roster: Roster) -> str:
    """Never by a part of its name, as `Essay 1` is a part of `Essay 10`."""
    wanted, headings = sheet.assignment.column or "", list(map(str, roster.cells.columns))
    found = [at for at, name in enumerate(headings) if folded(name) == folded(wanted)]
    others = [name for at, name in enumerate(headings) if at not in roster.id_columns and name != roster.group_column]
    hint = perhaps(wanted, [name for name in others if name.casefold().startswith(wanted.casefold() + " (")] or others)
    with naming("column", sheet.assignment):
        if len(found) > 1:
            raise InputError(f"the roster has several columns {quoted(wanted)}.", code="ambiguous_columns")
        if found and headings[found[0]] not in others:
            raise InputError(f"{quoted(wanted)} says who the students are, so it cannot take grades.")
        if found and "(read only)" in roster.preamble.iloc[:, found].to_numpy():
            raise InputError(f"Canvas works out {quoted(wanted)} itself, so it cannot take grades.")
        if not found and roster.is_canvas:
            raise InputError(
                f"the roster has no column {quoted(wanted)}.{hint or f' It has {listed(others, 30)}.'} "
                "For a new assignment, add it in Canvas and export the gradebook again.",
                code="column_not_found",
            )
    if not found:
        sheet.warn("new_column", f"The roster has no column {quoted(wanted)}, so upload.csv adds it.{hint}")
    return headings[found[0]] if found else wanted


def _out_of(sheet: Sheet, roster: Roster, heading: str) -> float:
    given, possible = sheet.assignment.out_of, roster.points_possible.get(heading)
    if given and possible and given != possible:
        sheet.warn(
            "other_points",
            f"upload.csv is out of {given:g}, by 'out_of', but Canvas has {quoted(heading)} out of {possible:g}.",
        )
    if not (given or possible) and heading in roster.cells:
        sheet.warn(
            "out_of_assumed", f"upload.csv has {quoted(heading)} out of 100. If that is right, add out_of = 100."
        )
    return given or possible or 100


def _with_point(cell: object) -> str:
    """upload.csv has commas between its cells, and there a platform could take `12,50` for 1250."""
    return re.sub(r"^(\d+),(\d{1,2})$", r"\1.\2", _as_typed(cell))


def _as_typed(cell: object) -> str:
    """A workbook's 1001.0 is the id 1001."""
    return cell if isinstance(cell, str) else "" if pd.isna(cell) else clean_id(cell)
