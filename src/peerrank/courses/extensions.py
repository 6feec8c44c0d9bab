"""Later deadlines for single students or groups."""

from peerrank.courses.course_file import errors_under_key
from peerrank.courses.policy import suggest_spelling
from peerrank.courses.sheet import MarkSheet, refuse_shared_name
from peerrank.errors import InputError
from peerrank.wording import quoted


def read_extensions(sheet: MarkSheet) -> dict[int, float]:
    """Return the seconds by which each student's deadline is later, by their row. Of two extensions, the later holds.

    An extension that cannot be applied stops the run, since a student was promised it.
    """
    assignment = sheet.assignment
    deadline = assignment.deadline
    if deadline is None or not assignment.extensions:
        return {}
    roster = sheet.roster_for(assignment.extensions)
    seconds_of_row: dict[int, float] = {}
    with errors_under_key("extensions", assignment):
        for name, later in assignment.extensions.items():
            refuse_shared_name(roster, name)
            rows = sheet.rows_of_student_or_group(roster, name)
            if not rows:
                hint = suggest_spelling(name, roster.students)
                raise InputError(f"{quoted(name)} is not on the roster.{hint}", code="not_on_roster")
            if later.tzinfo is not None and deadline.tzinfo is None:
                raise InputError(f"the time for {quoted(name)} has an offset, so give the key 'deadline' one too.")
            seconds = (later.replace(tzinfo=later.tzinfo or deadline.tzinfo) - deadline).total_seconds()
            if seconds < 0:
                raise InputError(f"the time for {quoted(name)} is before the key 'deadline'. Give a later one.")
            for row in rows:
                seconds_of_row[row] = max(seconds, seconds_of_row.get(row, 0))
    return seconds_of_row
