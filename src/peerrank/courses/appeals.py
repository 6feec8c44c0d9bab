"""Reading what staff decide after the fit: overrides, and grades that were released and must stay."""

import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from peerrank.courses.cohort import Cohort
from peerrank.courses.course_file import errors_under_key
from peerrank.courses.policy import suggest_spelling
from peerrank.courses.scale import read_stated_maxima
from peerrank.courses.sheet import MarkSheet
from peerrank.data.names import folded
from peerrank.io.roster import Roster, with_logins
from peerrank.io.table import RawTable, read_table
from peerrank.notices import Notice
from peerrank.stats.arrays import Bools
from peerrank.wording import listed, quoted

OVERRIDDEN = "overridden from"
"""The start of an overridden grade's note, as in "overridden from 71.50: appeal upheld".

A frozen run reads the earlier grade from that note. Otherwise it would add a `change` to a grade that already has it.
"""
_GRADE_BEFORE_OVERRIDE = re.compile(rf"^{OVERRIDDEN} (\d+(?:\.\d+)?|no grade)")
_WORDS_FOR_EXCUSED = ("excused", "ex")


class Override(NamedTuple):
    """A new `grade` for the student in this `row`, or a `change` to their grade. If both are NaN, they are excused."""

    row: int
    grade: float
    change: float
    reason: str
    place: str
    """The file and line that it came from, for errors."""
    is_bare: bool
    """Whether it is a number that does not say what it is out of."""
    is_for_work: bool
    """Whether `grade` replaces only the mark for the work, so that the team's factor and the reviewing still count."""


class _OverrideLine(NamedTuple):
    """One line of the file of overrides, as it was typed."""

    student: str
    assignment: str
    reason: str
    grade_text: str
    change_text: str
    grade: float
    """Out of 100, or NaN if the cell is no number. The same holds for `change`."""
    change: float
    is_bare: bool
    is_for_work: bool


def read_overrides(path: Path, cohort: Cohort) -> dict[str, list[Override]]:
    """Return the overrides by assignment, in the order of the file.

    One that cannot be applied stops the run, since a student was promised it.
    """
    assignment_names = {folded(assignment.name): assignment.name for assignment in cohort.policy.assignment}
    overrides = defaultdict(list)
    seen_changes = set()
    with errors_under_key("overrides"):
        table = read_table(path)
        lines = _read_override_lines(table)
        roster = with_logins(cohort.roster, [line.student for line in lines])
        for number, line in enumerate(lines):
            if cohort.is_outsider(line.student) and not roster.rows_named(line.student):
                continue
            row = _find_student(line.student, roster, table, number)
            fault = _find_fault(line, assignment_names)
            if fault is not None:
                raise table.error(fault, number)
            assignment = assignment_names[folded(line.assignment)]
            if line.change_text:
                change = (row, assignment, line.change_text, folded(line.reason))
                if change in seen_changes:
                    raise table.error(
                        "it repeats an earlier row. If the change counts twice, give another reason.", number
                    )
                seen_changes.add(change)
            place = table.place(number)
            override = Override(row, line.grade, line.change, line.reason, place, line.is_bare, line.is_for_work)
            overrides[assignment].append(override)
    return overrides


def _read_override_lines(table: RawTable) -> list[_OverrideLine]:
    students = table.texts(table.require("student"))
    assignments = table.texts(table.require("assignment"))
    reasons = table.texts(table.require("reason"))
    if table.find("grade", "change", "work") is None:
        table.require("grade")  # This stops with the usual message for a missing column.
    columns = ("grade", "change", "work")
    texts = {name: table.texts(name) if table.has(name) else [""] * len(table) for name in columns}
    marks = {name: _read_out_of_100(table, name) for name in columns}
    lines = []
    for row, (student, assignment, reason) in enumerate(zip(students, assignments, reasons, strict=True)):
        # A table that was made from grades.csv has `work` beside its `grade`, and there the grade is what is meant.
        is_for_work = bool(texts["work"][row]) and not (texts["grade"][row] or texts["change"][row])
        column = "work" if is_for_work else "grade"
        grades, grade_is_bare = marks[column]
        changes, change_is_bare = marks["change"]
        is_bare = bool(grade_is_bare[row] or change_is_bare[row])
        typed = (texts[column][row], texts["change"][row])
        lines.append(
            _OverrideLine(student, assignment, reason, *typed, grades[row], changes[row], is_bare, is_for_work)
        )
    return lines


def _read_out_of_100(table: RawTable, column: str) -> tuple[list[float], Bools]:
    """Return a column's marks out of 100, so that `45/50` is 90, and which of them are bare numbers.

    What is no number, or is absent, gives NaN.
    """
    if not table.has(column):
        return [np.nan] * len(table), np.zeros(len(table), dtype=bool)
    values = table.parse_numbers(table.cells(column)).values
    maxima = read_stated_maxima(table, column)
    marks = np.where(np.isnan(maxima), values, 100 * values / maxima)
    return marks.tolist(), np.isnan(maxima) & ~np.isnan(values)


def _find_student(name: str, roster: Roster, table: RawTable, line_number: int) -> int:
    """Return the row of the one student with this name, or stop with an error about that line of the `table`."""
    rows = roster.rows_named(name)
    if not rows:
        hint = suggest_spelling(name, roster.students)
        raise table.error(
            f"{quoted(name)} is not on the roster.{hint} If they have left, add them to the key 'outsiders'.",
            line_number,
            code="not_on_roster",
        )
    if len(rows) > 1:
        ids = listed(roster.students[row] for row in rows)
        raise table.error(f"{quoted(name)} could be any of {ids}. Write the id.", line_number, code="shared_name")
    return rows[0]


def _find_fault(line: _OverrideLine, assignment_names: Mapping[str, str]) -> str | None:
    """Return what is wrong with a line of overrides, or None."""
    if folded(line.assignment) not in assignment_names:
        known = listed(assignment_names.values(), 30)
        return f"there is no assignment {quoted(line.assignment)}. The assignments are {known}."
    if bool(line.grade_text) == bool(line.change_text):
        return "give either a 'grade' or a 'change'. Or give only 'work', for a new mark for the work."
    if line.grade_text.startswith("+"):
        return f"{quoted(line.grade_text)} would become the whole grade. To add it, put it in the column 'change'."
    is_in_range = 0 <= line.grade <= 100 or abs(line.change) <= 100  # A cell that is no number is in neither range.
    if not is_in_range and folded(line.grade_text) not in _WORDS_FOR_EXCUSED:
        return (
            f"{quoted(line.grade_text or line.change_text)} cannot be used. A grade is from 0 to 100, or 'excused', "
            "and a change is points out of 100, such as 5 or -5. Write other points with their maximum, as in 45/50."
        )
    if not line.reason:
        return "an override needs a 'reason'."
    return None


def read_release(sheet: MarkSheet) -> tuple[pd.DataFrame | None, list[Notice]]:
    """Return the assignment's released grades, with a row for each student, or None if it is not frozen.

    The columns are the `work`, `reviewing` and `factor` that were released, the `grade`, the grade `before` any
    override, and whether it was `overridden`. They are NaN for a student who was not in the release.
    """
    assignment = sheet.assignment
    path = assignment.frozen
    if path is None:
        return None, []
    with errors_under_key("frozen", assignment):
        table = read_table(path / "grades.csv" if path.is_dir() else path)
        release = _read_released_grades(table, assignment.name)
        students = release["student"].tolist()
        row_of_name, notices = sheet.find_students(sheet.roster_for(students), students, "frozen")
        rows = release["student"].map(row_of_name)
        if rows.isna().all():
            raise table.error("none of its students is on the roster.", code="roster_mismatch")
        is_repeat = rows.duplicated() & rows.notna()
        if is_repeat.any():
            raise table.error("the student has a second grade for this assignment.", int(is_repeat.idxmax()))
    return release[rows.notna()].set_axis(rows.dropna().astype(int)).reindex(sheet.marks.index), notices


def _read_released_grades(table: RawTable, assignment_name: str) -> pd.DataFrame:
    """Return one assignment's lines of an earlier `grades.csv`, indexed by their place in the `table`."""
    students = table.texts(table.require("student"))
    assignments = table.texts(table.require("assignment"))
    parts = {name: table.numbers(name) if table.has(name) else np.nan for name in ("work", "reviewing", "factor")}
    release = pd.DataFrame({"student": students, "grade": table.numbers(table.require("grade")), **parts})

    notes = pd.Series(table.texts("note") if table.has("note") else "", release.index, dtype=object)
    grade_in_note = notes.str.extract(_GRADE_BEFORE_OVERRIDE, expand=False)
    release["overridden"] = grade_in_note.notna()
    release["before"] = pd.to_numeric(grade_in_note, errors="coerce").where(release["overridden"], release["grade"])

    release = release[[folded(name) == folded(assignment_name) for name in assignments]]
    if release.empty:
        raise table.error(f"it has no grades for this assignment, only for {listed(dict.fromkeys(assignments), 30)}.")
    is_off_scale = (release["before"] < 0) | (release["before"] > 100)
    if is_off_scale.any():
        raise table.error("a grade must be from 0 to 100.", int(is_off_scale.idxmax()))
    return release
