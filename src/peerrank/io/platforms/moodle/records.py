"""Reading the records that a backup and the web services both copy from Moodle's database, under the same names."""

from peerrank.io.platforms.common.records import Record
from peerrank.io.platforms.moodle.markup import plain_text
from peerrank.io.platforms.moodle.model import Assessment, Grade, Submission, User


def percent_grade(record: Record, key: str) -> Grade | None:
    """Return the grade in a field that holds a percentage, or None if it is empty."""
    percent = record.number(key)
    return None if percent is None else Grade(percent=percent)


def read_weight(record: Record) -> float:
    """Return an assessment's weight, which is 1 unless the record says otherwise."""
    weight = record.number("weight")
    return 1 if weight is None else weight


def read_submission(record: Record) -> Submission:
    """Read a submission, with the teacher's override of its grade."""
    return Submission(
        author=record.text("authorid"),
        title=record.text("title"),
        staff_grade=percent_grade(record, "gradeover"),
        staff_grader=record.text("gradeoverby"),
        fields=record.fields,
    )


def read_assessment(record: Record, submission: str) -> Assessment:
    """Read an assessment of this submission, without its marks for the criteria."""
    grade = percent_grade(record, "grade")
    return Assessment(
        submission=submission,
        reviewer=record.text("reviewerid") if grade is None else record.required("reviewerid"),
        grade=grade,
        weight=read_weight(record),
        time=record.time("timemodified", "timecreated"),
        feedback=plain_text(record.text("feedbackauthor")),
        fields={name: value for name, value in record.fields.items() if name not in ("grade", "feedbackauthor")},
    )


def read_user(record: Record) -> User:
    """Read a person's name and ids."""
    name = f"{record.text('firstname')} {record.text('lastname')}".strip()
    return User(
        name=name or record.text("fullname"),
        email=record.text("email"),
        username=record.text("username"),
        id_number=record.text("idnumber"),
    )
