"""The roster's own export with the grades filled in, ready to import into the platform that it came from.

An import writes every cell that it is given, and a blank erases a mark. So a student with nothing to upload has no row.
Where a row is needed for another column, a cell that we do not set repeats the export's.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from peerrank.courses import notices as catalogue
from peerrank.courses.columns import Column, as_typed, find_column
from peerrank.courses.term import GradedAssignment
from peerrank.data.names import header_key
from peerrank.io.roster import Roster, members_by_group
from peerrank.notices import Notice
from peerrank.report.rounding import is_rounding_of, round_half_up


class _FilledColumn(NamedTuple):
    """An assignment's column. Each Series has an entry for every student."""

    graded: GradedAssignment
    column: Column
    ours: pd.Series
    """The grade in the column's points, the platform's word for excused, or NaN if there is neither."""
    is_set: pd.Series
    """Whether the upload writes `ours`. Otherwise the platform's entry stays."""

    @property
    def entries(self) -> pd.Series:
        """What the platform's export holds, and "" for no mark."""
        return pd.Series(self.column.entries, dtype=object)

    @property
    def cells(self) -> pd.Series:
        """What the upload holds: ours where it is set, and otherwise the platform's entry."""
        return self.ours.where(self.is_set, self.entries)


def build_upload(
    roster: Roster, assignments: Sequence[GradedAssignment], groups: Sequence[list[str]]
) -> tuple[pd.DataFrame, list[Notice]]:
    """Return the columns that the platform needs, and the `column` of each assignment that names one.

    `groups` has, for each assignment, the group of each student. The roster's other columns are left out, since an
    import would write their old marks back.
    """
    filled_columns = []
    notices = []
    for graded, group_of_student in zip(assignments, groups, strict=True):
        column = find_column(graded.policy, roster, graded.reviews)
        if column is not None:
            filled = _fill_column(graded, column, roster)
            filled_columns.append(filled)
            column_notices = [
                *column.notices,
                *_report_entries(filled, roster),
                *_report_groups(filled, group_of_student, roster),
            ]
            notices += catalogue.in_assignment(graded.policy.name, column_notices)

    has_row = np.ones(len(roster.students), dtype=bool)
    if filled_columns and roster.platform.name:
        has_row = np.any([filled.is_set for filled in filled_columns], axis=0)
        for filled in filled_columns:
            notices += catalogue.in_assignment(filled.graded.policy.name, _report_repeats(filled, has_row, roster))
    return _assemble(roster, filled_columns, has_row), notices


def _fill_column(graded: GradedAssignment, column: Column, roster: Roster) -> _FilledColumn:
    """Work out each student's cell, and whether it may replace the platform's entry.

    Three kinds of entry show a decision about that student, which only an override replaces: that they are excused, a
    mark for work that is missing here, and a released grade that has since been changed there.
    """
    marks = graded.marks
    excused_entry = roster.platform.excused_entry
    points = marks["grade"] * column.out_of / 100
    # A frozen grade keeps the points that the platform has for it, even if they were rounded the other way.
    entry_points = column.entry_points
    is_imported = marks["released"].notna() & is_rounding_of(entry_points, points)
    ours = round_half_up(points).mask(is_imported, entry_points).astype(object)
    if excused_entry is not None:
        ours[marks["excused"]] = excused_entry

    entries = pd.Series(column.entries, dtype=object)
    is_missing_here = marks["zeroed"] | marks["excused"]
    is_decided_there = (entries.str.upper() == excused_entry) | (is_missing_here & (entries != ""))
    is_decided_there |= _were_changed_after_import(marks, column)
    overridden_rows = graded.steps.loc[graded.steps["kind"].isin(["override", "excused"]), "row"]
    may_replace = ~is_decided_there | marks.index.isin(overridden_rows)
    return _FilledColumn(graded, column, ours, is_set=ours.notna() & may_replace)


def _were_changed_after_import(marks: pd.DataFrame, column: Column) -> pd.Series:
    """Tell which of the platform's marks differ from the frozen grades, if most equal them and so were imported."""
    entry_points = column.entry_points
    released_points = marks["released"] * column.out_of / 100
    is_comparable = entry_points.notna() & released_points.notna()
    differs = is_comparable & ((entry_points - released_points).abs() > 0.01)
    return differs & (2 * differs.sum() < is_comparable.sum())


def _assemble(roster: Roster, filled_columns: Sequence[_FilledColumn], has_row: np.ndarray) -> pd.DataFrame:
    """Return the platform's rows above the students, such as Canvas's points possible, and then the students."""
    export = pd.concat([roster.preamble, roster.cells[has_row]], ignore_index=True)
    grades = {
        filled.column.heading: pd.Series([*filled.column.preamble, *filled.cells[has_row]], dtype=object)
        for filled in filled_columns
    }
    ids = export.iloc[:, _choose_id_columns(roster)].map(as_typed)
    closing = export.iloc[:, roster.closing_columns].map(as_typed)
    upload = pd.concat([ids, pd.DataFrame(grades), closing], axis=1)
    return upload.mask(upload == "")


def _choose_id_columns(roster: Roster) -> list[int]:
    """Return the columns of ids that the platform's import takes, or else all of them."""
    wanted = set(map(header_key, roster.platform.id_headings))
    columns = [column for column, heading in enumerate(roster.cells.columns) if header_key(heading) in wanted]
    return columns or roster.id_columns


def _report_entries(filled: _FilledColumn, roster: Roster) -> list[Notice]:
    """Say which of the platform's entries stay, which are replaced, and who must be excused by hand."""
    platform = roster.platform
    entries = filled.entries
    has_entry = entries != ""
    has_ours = filled.ours.notna()
    entry_points = round_half_up(filled.column.entry_points)
    differs = has_entry & has_ours & (filled.ours != entry_points) & (filled.ours != entries.str.upper())
    needs_excusing = filled.graded.marks["excused"] & ~has_ours & bool(platform.name)

    notices = []
    if students := _students_where(has_entry & ~has_ours & ~needs_excusing, roster):
        notices.append(catalogue.upload_kept(students=students))
    if students := _students_where(differs & ~filled.is_set, roster):
        notices.append(catalogue.upload_yields(students=students))
    if students := _students_where(differs & filled.is_set & entry_points.notna(), roster):
        notices.append(catalogue.upload_replaces(students=students))
    if students := _students_where(needs_excusing, roster):
        notices.append(catalogue.excuse_by_hand(students=students, platform=platform.name))
    return notices


def _report_repeats(filled: _FilledColumn, has_row: np.ndarray, roster: Roster) -> list[Notice]:
    """Warn of cells that repeat the export, unless the platform itself notices when an export is out of date."""
    students = _students_where(~filled.is_set & has_row, roster)
    if not students or (roster.platform.refuses_stale_files and roster.closing_columns):
        return []
    return [catalogue.upload_repeats_export(students=students, platform=roster.platform.name)]


def _report_groups(filled: _FilledColumn, group_of_student: list[str], roster: Roster) -> list[Notice]:
    """Warn if the members of a group have different cells, and the platform may give them all the same."""
    if not roster.platform.shares_grades_in_groups:
        return []
    members = {group_of_student[rows[0]]: rows for rows in members_by_group(group_of_student).values()}
    reviews = filled.graded.reviews
    if reviews is not None and not members:  # The export itself may say who worked together.
        members = dict(zip(reviews.question.items, reviews.owners, strict=True))
    cells = filled.cells.tolist()
    uneven = sorted(group for group, rows in members.items() if len({cells[row] for row in rows}) > 1)
    return [catalogue.group_grades_differ(groups=uneven, platform=roster.platform.name)] if uneven else []


def _students_where(condition: pd.Series, roster: Roster) -> list[str]:
    return [roster.students[row] for row in np.flatnonzero(condition)]
