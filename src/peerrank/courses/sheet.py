"""An assignment's mark sheet, and finding the students whom a file names. A name that two share matches neither."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from peerrank.courses.cohort import Cohort
from peerrank.courses.course_file import errors_under_key
from peerrank.courses.notices import NameSource, not_on_roster, shared_name
from peerrank.courses.policy import Assignment
from peerrank.errors import InputError
from peerrank.io.roster import People, Roster, group_key, members_by_group, read_roster
from peerrank.notices import Notice
from peerrank.wording import quoted

_NUMBER_COLUMNS = ["work", "mean", "reviews", "reviewing", "due", "done", "late", "agreement", "factor", "team_raters"]


class MarkSheet:
    """What is known of each student in one assignment. The stages of marking fill it in, and the ledger adds it up.

    `marks` has a row for each student on the roster. Marks are out of 100, and a number is NaN until it is entered.

    - `work` is the mark for the work, `mean` is the plain mean of its reviews, and `reviews` is their number.
    - `by_staff` says whether staff gave the mark for the work.
    - `reviewing` is the mark for reviewing. It comes from the reviews `due`, `done` and `late`, and their `agreement`.
    - `factor` is the student's part in a team's work, where 1 is an equal part. It rests on the ratings of
      `team_raters` of their teammates.
    - `not_submitted` says that the work is known to be missing, and `unreviewed` that it exists, but has no review.
    - `in_doubt` says that it is unclear what is theirs. They then get no grade, and never a zero.

    `notes` has each student's remarks for `grades.csv`, and `roster` has this assignment's groups. `unclaimed_work` has
    the names on work or marks that match nobody. `owed` has the student's row and the work's name, for each planned
    review that is not done.
    """

    def __init__(self, assignment: Assignment, cohort: Cohort, roster: Roster) -> None:
        self.assignment = assignment
        self.cohort = cohort
        self.roster = roster
        n_students = len(roster.students)
        self.marks = pd.DataFrame(np.nan, range(n_students), _NUMBER_COLUMNS)
        self.marks[["by_staff", "not_submitted", "unreviewed", "in_doubt"]] = False
        self.notes: list[list[str]] = [[] for _ in range(n_students)]
        self.unclaimed_work: set[str] = set()
        self.owed: list[tuple[int, str]] = []

    def roster_for(self, names: Collection[str], people: People | None = None) -> Roster:
        """Return the roster keyed for another file of this assignment, with this assignment's groups."""
        return replace(self.cohort.roster_for(names, people), groups=self.roster.groups)

    def rows_of_student_or_group(self, roster: Roster, name: str) -> list[int]:
        """Return every student with this name or, if there is none, the members of the group."""
        return roster.rows_named(name) or members_by_group(roster.groups).get(group_key(name), [])

    def student_ids(self, rows: Iterable[int]) -> list[str]:
        """Return the ids under which the results show the students in these rows."""
        return [self.cohort.roster.students[row] for row in rows]

    def add_note(self, rows: Iterable[int], text: str) -> None:
        """Give these students a note, unless they have it already."""
        for row in rows:
            if text not in self.notes[row]:
                self.notes[row].append(text)

    def put_in_doubt(self, rows: Collection[int], note: str) -> None:
        """Withhold these students' grades, with a note that says why."""
        self.marks.loc[list(rows), "in_doubt"] = True
        self.add_note(rows, note)

    def find_students(
        self, roster: Roster, names: Iterable[str], source: NameSource, *, doubt_namesakes: bool = True
    ) -> tuple[dict[str, int], list[Notice]]:
        """Return the row of each name that is exactly one student's, and warn of the other names.

        With `doubt_namesakes`, the students who share one of the names are put in doubt.
        """
        rows_of_name = {name: roster.rows_named(name) for name in sorted(set(names) - {""})}
        strangers = [name for name, rows in rows_of_name.items() if not rows and not self.cohort.is_outsider(name)]
        shared = [name for name, rows in rows_of_name.items() if len(rows) > 1]
        notices = []
        if strangers:
            notices.append(not_on_roster(source=source, names=strangers))
        if shared:
            notices.append(shared_name(source=source, names=shared))
        if doubt_namesakes:
            for name in shared:
                self.put_in_doubt(rows_of_name[name], "shares a name with another student")
        return {name: rows[0] for name, rows in rows_of_name.items() if len(rows) == 1}, notices

    def find_reviewers(
        self, roster: Roster, names: Collection[str], source: NameSource, *, doubt_namesakes: bool
    ) -> tuple[dict[str, list[int]], list[Notice]]:
        """Return the rows behind each name: one student, the members of a group that reviews as one, or nobody."""
        members = members_by_group(roster.groups)
        groups = {name for name in names if group_key(name) in members and not roster.rows_named(name)}
        row_of_name, notices = self.find_students(roster, set(names) - groups, source, doubt_namesakes=doubt_namesakes)
        rows_of_name = {}
        for name in names:
            if name in groups:
                rows_of_name[name] = members[group_key(name)]
            elif name in row_of_name:
                rows_of_name[name] = [row_of_name[name]]
            else:
                rows_of_name[name] = []
        return rows_of_name, notices


def refuse_shared_name(roster: Roster, name: str) -> None:
    """Stop if several students have this name, which a key of the course file gives for one of them."""
    if len(roster.rows_named(name)) > 1:
        raise InputError(f"several students are called {quoted(name)}. Write the id.", code="shared_name")


def open_sheet(
    assignment: Assignment, cohort: Cohort, names: Collection[str], people: People | None = None
) -> tuple[MarkSheet, list[Notice]]:
    """Return a blank sheet, with the roster keyed for these `names`, and with the assignment's own groups if any."""
    sheet = MarkSheet(assignment, cohort, cohort.roster_for(names, people))
    if assignment.groups is None:
        return sheet, []
    with errors_under_key("groups", assignment):
        groups, notices = _read_groups(assignment.groups, sheet)
    sheet.roster = replace(sheet.roster, groups=groups)
    return sheet, notices


def _read_groups(path: Path, sheet: MarkSheet) -> tuple[list[str], list[Notice]]:
    """Return each student's group according to this file, or an empty text for one who is not in it."""
    all_ids = set(sheet.roster.students).union(*sheet.roster.other_ids)
    listing = read_roster(path, matching=all_ids)
    if listing.group_column is None:
        raise InputError(f"{path.name} needs a column of students, and one headed 'group'.")
    row_of_name, notices = sheet.find_students(sheet.cohort.roster_for(listing.students), listing.students, "groups")
    groups = [""] * len(sheet.roster.students)
    for name, group in zip(listing.students, listing.groups, strict=True):
        if name in row_of_name:
            groups[row_of_name[name]] = group
    return groups, notices
