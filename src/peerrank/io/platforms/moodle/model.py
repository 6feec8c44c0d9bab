"""A workshop as Moodle keeps it. Every kind of input fills in as much of this as it holds.

People, submissions and assessments go by Moodle's internal numbers here, as text. A number that is not known is "".
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from peerrank.io.platforms.common.values import Value
from peerrank.io.source import Source
from peerrank.notices import Notice

TEACHER_ROLES = ("editingteacher", "teacher", "manager")
"""Moodle's standard roles for staff."""


class Grade(NamedTuple):
    """A grade for a submission. An input gives it in one unit or the other, and two inputs may give both."""

    percent: float | None = None
    """What Moodle stores, and what backups and most replies hold."""
    points: float | None = None
    """What the grades report shows. It is out of the workshop's maximum, and is rounded."""


class Criterion(NamedTuple):
    """One aspect of the form that reviewers fill in."""

    description: str
    scale: tuple[float, float] | None


class User(NamedTuple):
    """What an input says of a person."""

    name: str = ""
    email: str = ""
    username: str = ""
    id_number: str = ""
    """The school's number, which is not Moodle's internal one."""
    is_teacher: bool = False
    is_anonymised: bool = False


@dataclass
class Submission:
    """One student's piece of work, or one of the teacher's examples."""

    author: str = ""
    title: str = ""
    staff_grade: Grade | None = None
    """A teacher's override, or the reference assessment of an example."""
    staff_grader: str = ""
    fields: Mapping[str, Any] = field(default_factory=dict)


@dataclass
class Assessment:
    """One reviewer's assessment of one submission."""

    submission: str
    reviewer: str
    grade: Grade | None
    """This is None until the assessment has been made."""
    weight: float = 1
    time: float = math.nan
    feedback: str = ""
    marks: dict[str, Value] = field(default_factory=dict)
    """The mark for each criterion, by the criterion's id."""
    comments: dict[str, str] = field(default_factory=dict)
    """The comment on each criterion, by the criterion's id."""
    fields: Mapping[str, Any] = field(default_factory=dict)
    """The input's own fields, which options such as `--by` can name."""


@dataclass
class Workshop:
    """One workshop, with its submissions by their numbers."""

    file: Source
    """The file that errors name."""
    id: str = ""
    name: str = ""
    maximum: float | None = None
    """What the grade for submission is out of."""
    strategy: str = ""
    """The grading strategy, such as `rubric`."""
    criteria: dict[str, Criterion] = field(default_factory=dict)
    submissions: dict[str, Submission] = field(default_factory=dict)
    assessments: list[Assessment] = field(default_factory=list)
    examples: dict[str, Submission] = field(default_factory=dict)
    example_assessments: list[Assessment] = field(default_factory=list)
    participants: list[str] = field(default_factory=list)
    """The students whom the grades report lists, including those who did nothing."""
    gap: str = ""
    """If the inputs may lack a part of the class, this says which, and how to get it."""
    unlisted_authors: set[str] = field(default_factory=set)
    """The people whose work was assessed, but who have no row in a report that seems whole."""
    n_unlisted_assessments: int = 0
    """The number of assessments that were left out because their author has no row."""

    def list_grades(self) -> list[Grade]:
        """Return the grades of the completed assessments, and then the teacher's overrides."""
        grades = [assessment.grade for assessment in self.assessments]
        grades += [submission.staff_grade for submission in self.submissions.values()]
        return [grade for grade in grades if grade is not None]


@dataclass
class Export:
    """All that the inputs hold."""

    workshops: list[Workshop]
    users: dict[str, User]
    field_names: list[str]
    """The names of the fields in the inputs' records of submissions and assessments."""
    warnings: list[Notice] = field(default_factory=list)


class ReportedAssessment(NamedTuple):
    """An assessment as the grades report shows it: once beside its author, and once beside its reviewer."""

    id: str
    author: str
    reviewer: str
    submission: str
    points: float | None
    weight: float


class PageControls(NamedTuple):
    """The part of the class that a page shows, according to the controls around its table."""

    page: int
    n_pages: int
    initials: tuple[str, ...]
    """The letters by which the names are filtered."""
    group: str
    """The name of the group that is shown, or "" for all participants."""
    other_groups: frozenset[str]
    """The other groups that the teacher could have chosen."""


@dataclass
class Report:
    """One page of a workshop's grades report, from the browser or from the web service."""

    file: Source
    participants: list[str] = field(default_factory=list)
    submissions: dict[str, Submission] = field(default_factory=dict)
    assessments: list[ReportedAssessment] = field(default_factory=list)
    names: dict[str, str] = field(default_factory=dict)
    module_id: str = ""
    """The number in the address of the workshop's page."""
    workshop_name: str = ""
    maximum: float | None = None
    controls: PageControls | None = None
    """A page has these unless only its table was saved."""
    n_participants: int | None = None
    """A reply says how many participants are on all the pages together."""
