"""What is known of each learning platform's gradebook: how to tell its export, and what its import does with a file.

Moodle's import was tried in version 4.5. What stands here of Canvas was read from its source, and what stands of
Brightspace and Blackboard from their guides.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from peerrank.data.names import folded
from peerrank.data.numbers import parse_number, parse_numbers
from peerrank.io.roster import canvas
from peerrank.io.table import RawTable
from peerrank.wording import quoted


class ColumnFacts(NamedTuple):
    """What an export says about one of its columns."""

    maximum: float | None = None
    """What the column is out of, if the export says."""
    refusal: str | None = None
    """If the column cannot take points, a sentence that says why."""


class Platform:
    """A class list from no known platform. Each platform's subclass states where it differs."""

    name = ""
    """Empty if the platform is not known."""
    id_headings: tuple[str, ...] = ()
    """The only columns of ids that an import should have. If none is listed, it takes them all."""
    id_prefix = ""
    """What an export writes before each id."""
    empty_entry = ""
    """What an export writes for a student who has no mark."""
    excused_entry: str | None = None
    """The entry by which an import excuses a student, or None if that must be done by hand."""
    adds_columns = True
    """Whether an import makes a usable column of grades from a heading that the gradebook lacks."""
    new_column_maximum: float | None = None
    """What such a new column is out of, whatever its values are."""
    caps_marks = False
    """Whether no mark can exceed its column's maximum, so that the marks in an export show the least it can be."""
    refuses_stale_files = False
    """Whether the closing column makes an import stop at a mark that has changed since the export."""
    shares_grades_in_groups = False
    """Whether, in a group assignment, an import gives each row's grade to all the members."""

    def wrote(self, table: RawTable) -> bool:
        """Tell whether the table is this platform's export."""
        return True

    def find_closing_column(self, table: RawTable) -> int | None:
        """Return the column that an import needs after the grades, if there is one."""
        return None

    def describe_column(self, heading: str, points_cell: str, entries: Sequence[str]) -> ColumnFacts:
        """Return what a column is out of, or why it takes no points. `points_cell` is from a row of points possible."""
        return ColumnFacts()

    def find_activity_columns(self, headings: Sequence[str]) -> dict[str, str]:
        """Return the heading under which each of the platform's own peer reviews grades the work, by folded name."""
        return {}


class Canvas(Platform):
    name = "Canvas"
    id_headings = (
        *("Student", "LastName", "FirstName", "ID", "SIS User ID", "SIS Login ID"),
        *("Integration ID", "Root Account", "Section"),
    )
    excused_entry = "EX"
    adds_columns = False
    shares_grades_in_groups = True

    _ASSIGNMENT = re.compile(r"\(\d+\)$")
    # Canvas writes the headings of its totals in English, whatever the user's language.
    _TOTAL = re.compile(r"(Current|Final|Override) (Score|Points|Grade)")

    def wrote(self, table: RawTable) -> bool:
        return canvas.is_gradebook(table)

    def describe_column(self, heading: str, points_cell: str, entries: Sequence[str]) -> ColumnFacts:
        points = parse_number(points_cell)
        if points is not None:
            return ColumnFacts(points)
        has_id = self._ASSIGNMENT.search(heading) is not None
        # A cell of points that is no number says "(read only)" in the user's language.
        if points_cell or (self._TOTAL.search(heading) and not has_id):
            return ColumnFacts(refusal=f"Canvas works out {quoted(heading)} itself, so it cannot take grades.")
        if not has_id:
            return ColumnFacts(
                refusal=f"{quoted(heading)} has no assignment's id after its name, so Canvas holds text in it."
            )
        return ColumnFacts()


class Moodle(Platform):
    name = "Moodle"
    empty_entry = "-"
    new_column_maximum = 100
    caps_marks = True
    refuses_stale_files = True

    _EXPORT_TIME = "Last downloaded from this course"
    _EPOCH_SECONDS = re.compile(r"[12]\d{9}")
    _DISPLAY = re.compile(r"(?P<item>.*) \((?P<display>Real|Percentage|Letter|Feedback)\)")
    _WORKSHOP = re.compile(r"Workshop: (?P<name>.*) \(submission\) \(Real\)")

    def wrote(self, table: RawTable) -> bool:
        has_points = any(heading.endswith(" (Real)") for heading in table.columns)
        return has_points or self.find_closing_column(table) is not None

    def find_closing_column(self, table: RawTable) -> int | None:
        """Return the column that holds the time of the export.

        In another language it is known by its form: it repeats a time in seconds, and follows a heading in brackets.
        """
        column = table.find(self._EXPORT_TIME)
        if column is not None or len(table.columns) < 2 or not table.columns[-2].endswith(")"):
            return column
        last = len(table.columns) - 1
        times = table.texts(last)
        is_one_time = len(set(times)) < len(times) and all(map(self._EPOCH_SECONDS.fullmatch, times))
        return last if is_one_time else None

    def describe_column(self, heading: str, points_cell: str, entries: Sequence[str]) -> ColumnFacts:
        parts = self._DISPLAY.fullmatch(heading)
        if parts and parts["item"] == "Course total":
            return ColumnFacts(refusal=f"Moodle works out {quoted(heading)} itself, so it cannot take grades.")
        # The entries show the display where the heading is in another language, and show an item that uses a scale.
        holds_points = not parse_numbers(entries).unread.any() and not any("%" in entry for entry in entries)
        if not holds_points or (parts and parts["display"] != "Real"):
            return ColumnFacts(
                refusal=f"{quoted(heading)} does not hold points, and Moodle imports only those. Name the column that "
                "ends in '(Real)'. If there is none, export the gradebook again with 'Real' ticked."
            )
        return ColumnFacts()

    def find_activity_columns(self, headings: Sequence[str]) -> dict[str, str]:
        return {folded(parts["name"]): parts.string for parts in map(self._WORKSHOP.fullmatch, headings) if parts}


class Brightspace(Platform):
    name = "Brightspace"
    id_headings = ("OrgDefinedId", "Username")
    id_prefix = "#"
    adds_columns = False

    _END_OF_LINE = "End-of-Line Indicator"
    _POINTS = re.compile(r".* Points Grade(?: <Numeric MaxPoints:(?P<maximum>[\d.,]+).*>)?")

    def wrote(self, table: RawTable) -> bool:
        return table.has(self._END_OF_LINE) or any(" MaxPoints:" in heading for heading in table.columns)

    def find_closing_column(self, table: RawTable) -> int | None:
        return table.find(self._END_OF_LINE)

    def describe_column(self, heading: str, points_cell: str, entries: Sequence[str]) -> ColumnFacts:
        parts = self._POINTS.fullmatch(heading)
        if parts is None:
            return ColumnFacts(
                refusal=f"{quoted(heading)} is not the 'Points Grade' of a numeric item, so Brightspace takes no "
                "points in it. If that column is missing, export the grades again with 'Points grade' ticked."
            )
        return ColumnFacts(parse_number(parts["maximum"]))


class Blackboard(Platform):
    name = "Blackboard"
    adds_columns = False  # It would add a column of text, with no points possible.

    _COLUMN_ID = re.compile(r"\] ?\|\d+$")
    _POINTS = re.compile(r"\[Total Pts: (?P<calculated>up to )?(?P<maximum>[\d.,]+) ?(?P<display>[^\]]*)\]")

    def wrote(self, table: RawTable) -> bool:
        return any(self._COLUMN_ID.search(heading) or self._POINTS.search(heading) for heading in table.columns)

    def describe_column(self, heading: str, points_cell: str, entries: Sequence[str]) -> ColumnFacts:
        parts = self._POINTS.search(heading)
        if parts is None:
            if self._COLUMN_ID.search(heading):  # The heading is in another language.
                return ColumnFacts()
            return ColumnFacts(refusal=f"{quoted(heading)} has no column id, so it is not a column of grades.")
        if parts["calculated"]:
            return ColumnFacts(refusal=f"Blackboard works out {quoted(heading)} itself, so it cannot take grades.")
        if parts["display"] not in ("Score", ""):
            return ColumnFacts(
                refusal=f"Blackboard shows {quoted(heading)} as {quoted(parts['display'])}, and may read points as "
                "that. Set the column's primary display to 'Score', and download the grades again."
            )
        return ColumnFacts(parse_number(parts["maximum"]))


_PLATFORMS = (Canvas(), Brightspace(), Blackboard(), Moodle(), Platform())


def identify_platform(table: RawTable) -> Platform:
    """Return the platform that exported this class list."""
    return next(platform for platform in _PLATFORMS if platform.wrote(table))
