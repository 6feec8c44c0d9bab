"""The reply of `/v1/course`. Marks are out of 100."""

from typing import Any, Literal

from pydantic import ConfigDict

from peerrank.web.replies.common import SOMETIMES, Counts, Number, Object, Summary


class CourseCounts(Counts):
    """How much was graded, summed over the assignments."""

    students: int
    assignments: int


class CourseSettings(Object):
    """The policy that the term was graded by."""

    source: str
    """The name of the course file."""
    student: str
    """The roster's column of ids."""
    pages: bool
    assignments: list[dict[str, Any]]
    """The keys of each assignment in the course file, with their defaults."""


class StudentInAssignment(Object):
    student: str
    assignment: str


class CourseGrade(StudentInAssignment):
    """A student's grade for one assignment, and its parts."""

    work: Number
    reviewing: Number
    factor: Number
    """The student's part in a team's work, where 1 is an equal part."""
    grade: Number
    note: str


class CourseTotal(Object):
    """A student's weighted mean."""

    student: str
    total: Number
    """This is null while a grade is missing."""
    so_far: Number
    note: str


class CourseUploadRow(Object):
    """A row to import. It has the columns that the platform needs, and each assignment's `column` in its own points."""

    model_config = ConfigDict(extra="allow")


class CourseStep(StudentInAssignment):
    """A step to a grade. The points of the steps add up to the grade."""

    step: str
    points: Number


class CourseReview(Object):
    """A review that counts, with what was subtracted from its score and its part in the mark."""

    assignment: str
    task: str
    item: str
    rater: str
    score: Number
    bias: Number
    share: Number
    question: str


class CourseRater(Object):
    """A student's reviewing over the term."""

    rater: str
    weight: Number
    due: int
    done: int
    late: int
    agreement: Number
    reviewing: Number


class CourseOwed(StudentInAssignment):
    """A planned review that is not done."""

    item: str


class CourseHeldBack(Object):
    """A review that does not count."""

    assignment: str
    rater: str
    item: str
    score: Number
    reason: str


class CourseTeamMember(StudentInAssignment):
    """A member of a team, and how the team rated their part."""

    group: str
    factor: Number
    self: Number
    peers: Number
    gap: Number
    """What they gave themselves, less what their peers gave them."""
    answered: bool


class CourseChange(StudentInAssignment):
    """A frozen grade that today's files would change."""

    released: Number
    now: Number
    change: Number
    status: Literal["frozen"]


class CourseFriends(Object):
    """Two students who mark each other up over the term."""

    rater: str
    friend: str
    reviews: int
    gave: Number
    received: Number
    z: Number


class CourseReply(Summary):
    """A term's grades."""

    counts: CourseCounts
    settings: CourseSettings
    grades: list[CourseGrade]
    totals: list[CourseTotal]
    upload: list[CourseUploadRow]
    steps: list[CourseStep]
    raters: list[CourseRater]
    reviews: list[CourseReview] = SOMETIMES
    owed: list[CourseOwed] = SOMETIMES
    held_back: list[CourseHeldBack] = SOMETIMES
    teams: list[CourseTeamMember] = SOMETIMES
    changes: list[CourseChange] = SOMETIMES
    friends: list[CourseFriends] = SOMETIMES
