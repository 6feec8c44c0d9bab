"""The mark for the work where staff gave it, to each student or to each group."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from peerrank.courses.columns import find_column
from peerrank.courses.course_file import errors_under_key
from peerrank.courses.notices import groups_without_members
from peerrank.courses.policy import Assignment
from peerrank.courses.scale import Scale, read_stated_maxima
from peerrank.courses.sheet import MarkSheet
from peerrank.courses.teams import GROUP_HEADINGS
from peerrank.courses.units import ODDS_OF_OWN_POINTS, find_likelier_maximum, list_own_points
from peerrank.courses.unmatched import find_strangers, refuse_many_strangers
from peerrank.io.roster import Roster, group_key, members_by_group
from peerrank.io.table import RawTable, read_table
from peerrank.notices import Notice
from peerrank.stats.arrays import Floats
from peerrank.wording import listed, quoted

_MARK_HEADINGS = ("grade", "mark", "marks", "score", "points", "total")
_NAME_HEADINGS = ("student", "student id", "id", "email", "email address", "username", *GROUP_HEADINGS, "name")
_SHARE_WITHOUT_BONUS = 0.9
"""At least this share of the marks are taken to lie within their maximum."""
_COMMON_MAXIMA = (5, 10, 20, 25, 50)
"""What a paper is often marked out of, whatever the gradebook has it out of."""


class StaffMarks(NamedTuple):
    """The file of an assignment's `marks`."""

    table: RawTable
    name_column: int
    """The column of students or of groups."""
    mark_column: int

    @property
    def names(self) -> list[str]:
        return self.table.texts(self.name_column)


def read_staff_marks(assignment: Assignment) -> StaffMarks:
    """Read the assignment's `marks`, and find its two columns. A file of just two columns needs no header."""
    assert assignment.marks is not None
    with errors_under_key("marks", assignment):
        table = read_table(assignment.marks)
        mark_column = table.find(*_MARK_HEADINGS, assignment.name)
        if mark_column is None and len(table.columns) == 2:
            mark_column = 1
            heading_is_number = not np.isnan(table.parse_numbers(table.columns[1:]).values[0])
            if heading_is_number:
                table = table.with_header_as_row()
        if mark_column is None or len(table.columns) < 2:
            raise table.error(
                f"it needs the columns 'group' or 'student', and 'grade'. It has {listed(table.columns, 30)}."
            )
        name_column = table.find(*_NAME_HEADINGS)
        if name_column is None:
            name_column = 1 if mark_column == 0 else 0
        return StaffMarks(table, name_column, mark_column)


def enter_staff_marks(sheet: MarkSheet, marks: StaffMarks) -> list[Notice]:
    """Enter each student's mark for the work on the sheet, out of 100."""
    assignment = sheet.assignment
    roster = sheet.roster_for(marks.names)
    own_points = list_own_points(assignment, find_column(assignment, roster))
    with errors_under_key("marks", assignment):
        values = marks.table.numbers(marks.mark_column)
        stated_scale = find_stated_scale(marks, assignment)
        scale = stated_scale or Scale(0, 100)
        if _marks_are_for_groups(marks, roster):
            rows_of_name, notices = _find_groups(marks, roster)
        else:
            rows_of_name, notices = _find_students(marks, roster, sheet)
            refuse_many_strangers(sheet, "marks", {name: roster.rows_named(name) for name in marks.names})
        marked_names = [name for name, value in zip(marks.names, values, strict=True) if not np.isnan(value)]
        sheet.unclaimed_work.update(find_strangers(sheet, {name: rows_of_name.get(name, ()) for name in marked_names}))
        mark_of_row = _assign_marks(marks, values, rows_of_name, scale)
        if stated_scale is None:
            _check_units(marks.table, values[~np.isnan(values)], own_points)

    sheet.marks.loc[list(mark_of_row), "work"] = scale.to_percent(np.array(list(mark_of_row.values())))
    sheet.marks["by_staff"] = True
    return notices


def _check_units(table: RawTable, values: Floats, own_points: list[float]) -> None:
    """Stop if bare marks are likelier in the assignment's own points, or on a common scale, than out of 100."""
    common_maxima = [maximum for maximum in _COMMON_MAXIMA if (values <= maximum).all()]
    marks = values[values != 0]
    if not len(marks):
        return
    # A whole class can be strong or weak, so many marks say little more about their level than their median does.
    possible_points = [points for points in own_points if np.quantile(marks, _SHARE_WITHOUT_BONUS) <= points]
    maximum = find_likelier_maximum(np.median(marks), possible_points, odds=ODDS_OF_OWN_POINTS)
    maximum = maximum or find_likelier_maximum(marks, own_points) or find_likelier_maximum(marks, common_maxima)
    if maximum is not None:
        raise table.error(
            f"the marks run from {values.min():g} to {values.max():g}, so they may be out of {maximum:g} and not out "
            f"of 100. Say which with the key 'scale': scale = [0, {maximum:g}] or scale = [0, 100].",
            code="ambiguous_units",
        )


def find_stated_scale(marks: StaffMarks, assignment: Assignment) -> Scale | None:
    """Return the scale that the marks state, as `45/50` does, or else that of the key `scale`, or else None."""
    maxima = read_stated_maxima(marks.table, marks.mark_column).tolist()
    maximum = next((stated for stated in maxima if stated > 0), None)
    if assignment.scale is None:
        return None if maximum is None else Scale(0, maximum)
    low, high = assignment.scale
    if maximum is None:
        return Scale(low, high)
    if maximum != high:
        raise marks.table.error(f"its marks are out of {maximum:g}, but the key 'scale' ends at {high:g}.")
    return Scale(0, maximum)


def _marks_are_for_groups(marks: StaffMarks, roster: Roster) -> bool:
    """Tell whether the column of names is headed as groups, or names more groups than students."""
    if marks.table.find(*GROUP_HEADINGS) == marks.name_column:
        return True
    members = members_by_group(roster.groups)
    n_groups = sum(1 for name in marks.names if group_key(name) in members)
    n_students = sum(1 for name in marks.names if roster.rows_named(name))
    return n_groups > n_students


def _find_groups(marks: StaffMarks, roster: Roster) -> tuple[dict[str, list[int]], list[Notice]]:
    """Return the members of each group that has a mark, or stop if none has any."""
    members = members_by_group(roster.groups)
    rows_of_name = {name: members.get(group_key(name), []) for name in marks.names}
    if not any(rows_of_name.values()):
        if members:
            known = f"the groups are {listed(sorted(set(roster.groups) - {''}))}"
        else:
            known = "the roster has no groups: give the key 'groups'"
        raise marks.table.error(f"its marks are for {listed(marks.names)}, but {known}.", code="roster_mismatch")
    empty_groups = [name for name, rows in rows_of_name.items() if name and not rows]
    return rows_of_name, [groups_without_members(groups=empty_groups)] if empty_groups else []


def _find_students(marks: StaffMarks, roster: Roster, sheet: MarkSheet) -> tuple[dict[str, list[int]], list[Notice]]:
    """Return the row of each student who has a mark, as a list of one, or stop if none is on the roster."""
    row_of_name, notices = sheet.find_students(roster, marks.names, "marks")
    if not row_of_name:
        raise marks.table.error(
            f"its marks are for {listed(marks.names)}, but the students are {listed(roster.students)}.",
            code="roster_mismatch",
        )
    return {name: [row] for name, row in row_of_name.items()}, notices


def _assign_marks(
    marks: StaffMarks, values: Floats, rows_of_name: Mapping[str, list[int]], scale: Scale
) -> dict[int, float]:
    """Return each student's mark by their row. Stop at a mark that is off the scale, or contradicts an earlier one."""
    mark_of_row: dict[int, float] = {}
    for line, (name, value) in enumerate(zip(marks.names, values, strict=True)):
        if np.isnan(value):
            continue
        if not scale.low <= value <= scale.high:
            raise marks.table.error(
                f"{value:g} is not from {scale.low:g} to {scale.high:g}. "
                "If the marks are on another scale, give the key 'scale'.",
                line,
            )
        for row in rows_of_name.get(name, ()):
            if row in mark_of_row and mark_of_row[row] != value:
                raise marks.table.error(f"{quoted(name)} has two different marks.", line)
            mark_of_row[row] = value
    return mark_of_row
