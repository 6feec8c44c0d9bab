"""Reading the replies of Moodle's web services, in JSON. A reply does not name its function, but its keys show it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from peerrank.io.platforms.common.records import Record, first_record, read_records
from peerrank.io.platforms.common.values import Value
from peerrank.io.platforms.moodle.markup import plain_text
from peerrank.io.platforms.moodle.model import (
    TEACHER_ROLES,
    Criterion,
    Grade,
    Report,
    ReportedAssessment,
    Submission,
    User,
)
from peerrank.io.platforms.moodle.records import read_user, read_weight
from peerrank.io.source import Source
from peerrank.wording import quoted

_KEYS_BESIDE_WARNINGS = {"report", "assessments", "assessment", "submissions", "workshops", "dimensionsinfo"}
"""Each of the workshop's functions replies with one of these keys, and with `warnings`."""
_HIDDEN_PERSON = "0"
"""The report has this in place of a person whose name the teacher may not see."""


class FilledForm(NamedTuple):
    """The criteria of a workshop, and what one reviewer entered for them, all by the criteria's ids."""

    reply: Record
    criteria: dict[str, Criterion]
    marks: dict[str, Value]
    comments: dict[str, str]


@dataclass
class Replies:
    """The contents of all the replies. The docstrings name the functions that give them."""

    files: Sequence[Source]
    reports: list[Report] = field(default_factory=list)
    """mod_workshop_get_grades_report"""
    assessments: list[Record] = field(default_factory=list)
    """mod_workshop_get_submission_assessments, _get_reviewer_assessments and _get_assessment"""
    submissions: list[Record] = field(default_factory=list)
    """mod_workshop_get_submissions"""
    workshops: list[Record] = field(default_factory=list)
    """mod_workshop_get_workshops_by_courses"""
    forms: list[FilledForm] = field(default_factory=list)
    """mod_workshop_get_assessment_form_definition"""
    users: dict[str, User] = field(default_factory=dict)
    """core_enrol_get_enrolled_users"""


def is_reply(file: Source) -> bool:
    """Tell whether this is a reply that describes a workshop or its people, or the error that Moodle sent instead."""
    keys = first_record(file).keys()
    is_about_workshop = "warnings" in keys and not _KEYS_BESIDE_WARNINGS.isdisjoint(keys)
    is_about_people = {"id", "fullname"} <= keys and not {"profileimageurl", "roles"}.isdisjoint(keys)
    return is_about_workshop or is_about_people or {"exception", "errorcode"} <= keys


def read_replies(files: Sequence[Source]) -> Replies:
    """Read the replies, of which a file may hold several."""
    replies = Replies(files)
    for file in files:
        for reply in read_records(file, "reply"):
            if "exception" in reply:
                message = reply.text("message", "errorcode")
                raise reply.error(f"Moodle replied with an error: {quoted(message, 200)}. Make the request again.")
            if "report" in reply:
                replies.reports.append(_read_report(reply.child("report")))
            elif "dimensionsinfo" in reply:
                replies.forms.append(_read_form(reply))
            elif "assessment" in reply:
                replies.assessments.append(reply.child("assessment"))
            elif "fullname" in reply:
                is_teacher = any(role.text("shortname") in TEACHER_ROLES for role in reply.children("roles", "role"))
                replies.users[reply.required("id")] = read_user(reply)._replace(is_teacher=is_teacher)
            elif _KEYS_BESIDE_WARNINGS.isdisjoint(reply.fields):
                raise reply.error("this is not a reply that describes a workshop or its people. Leave it out.")
            else:
                replies.assessments += reply.children("assessments", "assessment")
                replies.submissions += reply.children("submissions", "submission")
                replies.workshops += reply.children("workshops", "workshop")
    return replies


def _read_report(reply: Record) -> Report:
    report = Report(reply.source, n_participants=int(reply.number("totalcount") or 0))
    for row in reply.children("grades", "participant"):
        participant = row.required("userid")
        report.participants.append(participant)
        if row.text("submissionid"):
            override = row.number("submissiongradeover")
            report.submissions[row.text("submissionid")] = Submission(
                author=participant,
                title=row.text("submissiontitle"),
                staff_grade=None if override is None else Grade(points=override),
                staff_grader=row.text("submissiongradeoverby"),
            )
        for entry in row.children("reviewedby", "assessment"):
            report.assessments.append(_read_reported(entry, author=participant, reviewer=_other_person(entry)))
        for entry in row.children("reviewerof", "assessment"):
            report.assessments.append(_read_reported(entry, author=_other_person(entry), reviewer=participant))
    return report


def _other_person(entry: Record) -> str:
    person = entry.text("userid")
    return "" if person == _HIDDEN_PERSON else person


def _read_reported(entry: Record, *, author: str, reviewer: str) -> ReportedAssessment:
    return ReportedAssessment(
        id=entry.required("assessmentid"),
        author=author,
        reviewer=reviewer,
        submission=entry.required("submissionid"),
        points=entry.number("grade"),
        weight=read_weight(entry),
    )


def _read_form(reply: Record) -> FilledForm:
    """Read an assessment form. Its fields are named like `grade__idx_2`, after the position of their criterion."""
    definition = _named_values(reply, "fields")
    entered = _named_values(reply, "current")
    scales = {}
    for dimension in reply.children("dimensionsinfo", "dimension"):
        lowest = dimension.number("min")
        highest = dimension.number("max")
        if lowest is not None and highest is not None:
            scales[dimension.text("id")] = (lowest, highest)

    form = FilledForm(reply, {}, {}, {})
    for key in definition.fields:
        name, _, position = key.partition("__")
        if name != "dimensionid":
            continue
        criterion = definition.required(key)
        description = plain_text(definition.text(f"description__{position}"))
        form.criteria[criterion] = Criterion(description, scales.get(criterion))
        form.marks[criterion] = _read_mark(definition, entered, position)
        form.comments[criterion] = entered.text(f"peercomment__{position}")
    return form


def _named_values(reply: Record, key: str) -> Record:
    """Turn a list of names and values into a record."""
    return reply.with_fields({entry.text("name"): entry.get("value") for entry in reply.children(key, "field")})


def _read_mark(definition: Record, entered: Record, position: str) -> Value:
    """Return the mark that a backup would hold for the criterion at this position, such as `idx_2`."""
    chosen_level = entered.text(f"chosenlevelid__{position}")
    for key in definition.fields:
        if chosen_level and key.startswith(f"levelid__{position}__") and definition.text(key) == chosen_level:
            return definition.score(key.replace("levelid", "grade"))
    mark = entered.score(f"grade__{position}")
    # The form for a number of errors shows "no" as -1, although Moodle stores it as 0.
    return 0.0 if f"grade0__{position}" in definition and mark == -1 else mark
