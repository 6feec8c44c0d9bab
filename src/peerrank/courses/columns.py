"""Finding an assignment's column in the platform's gradebook, and what that column is out of."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from peerrank.courses import notices as catalogue
from peerrank.courses.course_file import errors_under_key
from peerrank.courses.policy import Assignment, closest_spelling
from peerrank.courses.reviews import Reviews
from peerrank.data.ids import clean_id
from peerrank.data.names import folded
from peerrank.data.numbers import parse_number, parse_numbers
from peerrank.data.questions import DEFAULT_TASK
from peerrank.errors import InputError
from peerrank.io.roster import Roster, canvas
from peerrank.notices import Notice
from peerrank.wording import listed, quoted

_LONGEST_HEADING = 200
"""In characters. Advice must show a heading whole if it is to be copied, and Brightspace's are long."""


class Column(NamedTuple):
    """The column of the gradebook that takes an assignment's grades."""

    heading: str
    out_of: float
    preamble: list[str]
    """Its cells in the platform's rows above the students."""
    entries: list[str]
    """What the export holds for each student, and "" for no mark."""
    notices: list[Notice]

    @property
    def entry_points(self) -> pd.Series:
        """Each student's entry as a number, and NaN where it is none."""
        return pd.Series(parse_numbers(self.entries, ".").values)


def find_column(assignment: Assignment, roster: Roster, reviews: Reviews | None = None) -> Column | None:
    """Return the column that the key `column` names, or None without that key.

    Stop if the column cannot take points, or if it is not certain what it is out of.
    """
    if assignment.column is None:
        return None
    with errors_under_key("column", assignment):
        position = _find_position(assignment.column, roster)
        if position is None:
            return _add_column(assignment.column, assignment.out_of, roster)

        platform = roster.platform
        heading = str(roster.cells.columns[position])
        cells = map(_with_decimal_point, roster.cells.iloc[:, position])
        entries = ["" if cell.strip() in ("", platform.empty_entry) else cell for cell in cells]
        facts = platform.describe_column(heading, canvas.points_cell(roster.preamble, position), entries)
        if facts.refusal:
            raise InputError(facts.refusal, code="not_a_grade_column")
        stated = facts.maximum
        if stated is None and reviews is not None and heading == _find_activity_column(assignment, roster, reviews):
            stated = reviews.gradebook_maximum
        out_of, notices = _choose_out_of(heading, assignment.out_of, stated, platform.name)
        if stated is None and platform.caps_marks:
            _check_entries_fit(heading, entries, out_of)
        preamble = list(map(_with_decimal_point, roster.preamble.iloc[:, position]))
        return Column(heading, out_of, preamble, entries, notices)


def _find_position(wanted: str, roster: Roster) -> int | None:
    """Return the position of the heading that is `wanted`, in any case, or None.

    A part of a heading never matches, since `Essay 1` is a part of `Essay 10`.
    """
    matches = [column for column, heading in enumerate(roster.cells.columns) if folded(str(heading)) == folded(wanted)]
    if len(matches) > 1:
        raise InputError(f"the roster has several columns {quoted(wanted)}.", code="ambiguous_columns")
    if not matches:
        return None
    if matches[0] in roster.closing_columns:
        cause = f"{roster.platform.name} needs {quoted(wanted)} as it is, so it cannot take grades."
        raise InputError(cause, code="not_a_grade_column")
    if roster.cells.columns[matches[0]] not in list_grade_headings(roster):
        cause = f"{quoted(wanted)} says who the students are, so it cannot take grades."
        raise InputError(cause, code="not_a_grade_column")
    return matches[0]


def list_grade_headings(roster: Roster) -> list[str]:
    """Return the roster's headings, without those that say who the students are or that the platform needs."""
    reserved = {*roster.id_columns, *roster.closing_columns}
    return [
        str(heading)
        for column, heading in enumerate(roster.cells.columns)
        if column not in reserved and heading != roster.group_column
    ]


def _add_column(heading: str, out_of: float | None, roster: Roster) -> Column:
    """Return a column that the gradebook lacks, or stop if the platform's import would not make a usable one."""
    platform = roster.platform
    known = list_grade_headings(roster)
    # Every platform adds something to an assignment's name, such as its id, and that is easily left off.
    with_suffix = [name for name in known if re.match(rf"{re.escape(heading)} \D", name, re.IGNORECASE)]
    closest = closest_spelling(heading, with_suffix or known) or next(iter(with_suffix), None)
    if not platform.adds_columns:
        hint = f"Did you mean {quoted(closest, _LONGEST_HEADING)}?" if closest else f"It has {listed(known, 30)}."
        raise InputError(
            f"the roster has no column {quoted(heading)}. {hint} "
            f"For a new assignment, add it in {platform.name} and export the gradebook again.",
            code="column_not_found",
        )
    notices = [catalogue.new_column(column=heading, closest=closest)]
    maximum = platform.new_column_maximum
    if maximum is not None:
        notices.append(catalogue.new_column_maximum(platform=platform.name, maximum=maximum, out_of=out_of))
    return Column(heading, maximum or out_of or 100, [""] * len(roster.preamble), [""] * len(roster.students), notices)


def _find_activity_column(assignment: Assignment, roster: Roster, reviews: Reviews) -> str | None:
    """Return the heading of the platform's own column for these reviews, such as that of a Moodle workshop."""
    headings = roster.platform.find_activity_columns(list_grade_headings(roster))
    task = reviews.question.tasks[0]
    if task != DEFAULT_TASK:
        return headings.get(folded(task))
    # The reviews do not name their workshop. It is the gradebook's only one, or else has the assignment's name.
    return next(iter(headings.values())) if len(headings) == 1 else headings.get(folded(assignment.name))


def _choose_out_of(
    heading: str, out_of: float | None, stated: float | None, platform: str
) -> tuple[float, list[Notice]]:
    """Return what an existing column is out of, by the key `out_of` and by what the platform has `stated`."""
    if stated and out_of and round(stated, 2) != round(out_of, 2):
        raise InputError(
            f"{platform} has {quoted(heading)} out of {stated:g}, but the key 'out_of' says {out_of:g}. Remove the "
            f"key or, if {out_of:g} is right, change the maximum in {platform} and export again.",
            code="maximum_conflict",
        )
    if stated:
        return stated, []
    if out_of:
        return out_of, [catalogue.other_points(column=heading, out_of=out_of, platform=platform)] if stated == 0 else []
    if stated == 0:
        raise InputError(
            f"{platform} has {quoted(heading)} out of 0 points. Give it points there and export again or, if it is "
            "for extra credit, give the most that it can earn as the key 'out_of'.",
            code="maximum_unknown",
        )
    raise InputError(
        f"the roster does not say what {quoted(heading)} is out of. Look its maximum up in the gradebook, and give it "
        "as the key 'out_of', such as out_of = 100.",
        code="maximum_unknown",
    )


def _check_entries_fit(heading: str, entries: list[str], out_of: float) -> None:
    """Stop if a mark that the column already has shows that the key `out_of` is too low."""
    highest = np.nanmax(parse_numbers(entries, ".").values, initial=0)
    if highest > round(out_of, 2):
        raise InputError(
            f"the key 'out_of' says {out_of:g}, but {quoted(heading)} already has a mark of {highest:g}. Correct the "
            "key. If your site allows marks above the maximum, delete that mark from the roster's file.",
            code="maximum_conflict",
        )


def _with_decimal_point(cell: object) -> str:
    """Write `12,50` as `12.50`. In a file with commas between its cells, a platform could take `12,50` for 1250."""
    text = as_typed(cell)
    number = parse_number(text) if re.fullmatch(r"-?[\d. ]+,\d+", text) else None
    return text if number is None else re.sub("[. ]", "", text).replace(",", ".")


def as_typed(cell: object) -> str:
    """Return a cell as the text that was typed, so that a workbook's 1001.0 is the id 1001."""
    if isinstance(cell, str):
        return cell
    return "" if pd.isna(cell) else clean_id(cell)
