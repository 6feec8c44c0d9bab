"""Choosing the unit in which a workshop's grades are read, and converting them to it."""

from collections.abc import Sequence
from typing import NamedTuple

from peerrank.io.options import ReadOptions
from peerrank.io.platforms.moodle.model import Grade, Workshop

PERCENT = 100.0
MAXIMUM_UNKNOWN = (
    "does not say what the workshop's grades are out of. The page does so from the grading evaluation phase onwards. "
    "Otherwise give the 'Grade for submission' of the workshop's settings, as in --scale 0,80, or in a course as "
    "scale = [0, 80]."
)
"""The end of a sentence about a file, and the way on."""


class Unit(NamedTuple):
    """What the question `grade` is out of."""

    full_marks: float | None
    """This is None if the grades are points out of an unknown maximum."""
    description: str

    def convert(self, grade: Grade, workshop: Workshop) -> float:
        """Return a grade in this unit, from the exact percentage if there is one."""
        if self.full_marks is not None and grade.percent is not None:
            return grade.percent if self.full_marks == PERCENT else grade.percent * self.full_marks / PERCENT
        assert grade.points is not None
        if self.full_marks is None or workshop.maximum is None:
            return grade.points
        return grade.points * self.full_marks / workshop.maximum


def choose_unit(workshops: Sequence[Workshop], options: ReadOptions) -> Unit:
    """Return percentages, unless `--scale` gives the workshops' own points or their maximum is not known.

    A workshop whose maximum is needed, but is stated nowhere else, takes it from `--scale`, in place.
    """
    given_maximum = options.scale[1] if options.scale and options.scale[0] == 0 else None
    in_points = [workshop for workshop in workshops if any(grade.percent is None for grade in workshop.list_grades())]
    for workshop in in_points:
        if workshop.maximum == 0:
            raise workshop.file.error(
                "the workshop's grade for submission is out of 0, so its report shows every grade as 0. Raise that "
                "maximum in the workshop's settings, and save the report again.",
                code="scale_unknown",
            )
        if workshop.maximum is None:
            workshop.maximum = given_maximum
        if workshop.maximum is None:
            _refuse_incomparable_points(workshop, is_alone=len(workshops) == 1)
            return Unit(None, "points, out of a maximum that the report does not state")

    rounding = ", as rounded in the report" if in_points else ""
    if given_maximum is not None and all(workshop.maximum == given_maximum for workshop in workshops):
        return Unit(given_maximum, f"points out of {given_maximum:g}{rounding}")
    return Unit(PERCENT, f"percentages of the points{rounding}" if in_points else "percentages")


def _refuse_incomparable_points(workshop: Workshop, *, is_alone: bool) -> None:
    """Stop if points out of an unknown maximum would stand beside percentages or another workshop's points."""
    if not is_alone or any(grade.points is None for grade in workshop.list_grades()):
        raise workshop.file.error(f"it {MAXIMUM_UNKNOWN}", code="scale_unknown")
