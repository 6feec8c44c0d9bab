"""Reading a backup (.mbz), or the workshop.xml inside it.

In the XML, each `submission` holds its `assessment` elements, and each of those holds a mark for every criterion. Other
files of the backup name the people, and give their roles and the scales that criteria use.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from xml.etree.ElementTree import Element

from peerrank.errors import InputError
from peerrank.io.platforms.common.files import files_in
from peerrank.io.platforms.common.records import Record, field_names
from peerrank.io.platforms.common.values import Value
from peerrank.io.platforms.moodle.markup import plain_text
from peerrank.io.platforms.moodle.model import TEACHER_ROLES, Criterion, Export, User, Workshop
from peerrank.io.platforms.moodle.records import percent_grade, read_assessment, read_submission, read_user
from peerrank.io.source import Source

_NULL = "$@NULL@$"
"""How a backup writes a null."""
_DECIMAL = re.compile(r"-?[0-9]{1,9}\.[0-9]+")
_MARK_TAG = re.compile(r"workshopform_\w+_grade")


def is_backup(source: Source) -> bool:
    """Tell whether this is a workshop's XML, or a backup that holds one."""
    try:
        return any(_find_workshop(file.xml) is not None for file in _workshop_files(source))
    except InputError:
        return False


def read_backups(sources: Sequence[Source]) -> Export:
    """Read the workshops and the people of these backups. Stop if no workshop has a submission."""
    workshops = []
    users: dict[str, User] = {}
    records: list[list[str]] = []
    for source in sources:
        users |= _read_users(source)
        scale_lengths = _read_scale_lengths(source)
        for file in _workshop_files(source):
            element = _find_workshop(file.xml)
            if element is None:
                raise file.error("it holds no Moodle workshop.")
            workshops.append(_read_workshop(file, element, scale_lengths))
            for record in (*element.iter("submission"), *element.iter("assessment")):
                records.append([child.tag for child in record if not len(child)])
    if not any(workshop.submissions for workshop in workshops):
        raise _no_submissions_error(sources[0])
    return Export(workshops, users, field_names(records))


def _workshop_files(source: Source) -> list[Source]:
    return [file for file in files_in(source, [".xml"]) if file is source or file.path.name == "workshop.xml"]


def _find_workshop(root: Element | None) -> Element | None:
    if root is None or root.tag == "workshop":
        return root
    return root.find("workshop") if root.tag == "activity" else None


def _as_record(file: Source, element: Element) -> Record:
    """Return a record of an element's id and the text of those of its children that have none themselves."""
    fields: dict[str, Any] = {}
    for child in element:
        if child.text == _NULL or len(child):
            continue
        # Moodle writes five decimals after a point in any language, so a grade of 1.000 is never a thousand.
        is_decimal_grade = "grade" in child.tag and _DECIMAL.fullmatch(child.text or "")
        fields[child.tag] = float(child.text or "") if is_decimal_grade else child.text
    return Record(file, f"{element.tag} {element.get('id', '')}".strip(), {**fields, "id": element.get("id")})


def _records_in(source: Source, file_name: str, path: str) -> Iterator[Record]:
    """Yield the elements at this path in each of the backup's files of this name."""
    for file in files_in(source, [".xml"]):
        if file.path.name == file_name and file.xml is not None:
            yield from (_as_record(file, element) for element in file.xml.iterfind(path))


def _setting(source: Source, name: str) -> str:
    """Return the value of a setting with which the backup was made, or "" if the input does not say."""
    settings = _records_in(source, "moodle_backup.xml", "information/settings/setting")
    return next((setting.text("value") for setting in settings if setting.text("name") == name), "")


def _no_submissions_error(source: Source) -> InputError:
    has_users = _setting(source, "users")
    if has_users == "1":
        cause = "it holds no workshop submissions. Nobody had submitted, or the workshop's user data was left out."
    else:
        finding = "was made" if has_users == "0" else "seems to have been made"
        cause = (
            f"this backup {finding} without enrolled users, so it holds no submissions. By default only a manager "
            "may include them. As a teacher, open the workshop, save the page with its grades report from your "
            "browser, and give that file. Or ask a manager to make the backup, or to grant you moodle/backup:userinfo."
        )
    return source.error(cause, code="no_judgements")


# The workshop


def _read_workshop(file: Source, element: Element, scale_lengths: Mapping[str, int]) -> Workshop:
    settings = _as_record(file, element)
    workshop = Workshop(
        file,
        id=settings.text("id"),
        name=settings.text("name"),
        maximum=settings.number("grade"),
        strategy=settings.text("strategy"),
    )
    for dimension in element.iter(f"workshopform_{workshop.strategy}_dimension"):
        description = plain_text(_as_record(file, dimension).text("description"))
        scale = _criterion_scale(file, dimension, workshop.strategy, scale_lengths)
        workshop.criteria[dimension.get("id", "")] = Criterion(description, scale)
    _add_submissions(workshop, element)
    _add_examples(workshop, element)
    return workshop


def _criterion_scale(
    file: Source, dimension: Element, strategy: str, scale_lengths: Mapping[str, int]
) -> tuple[float, float] | None:
    """Return the lowest and the highest mark of a criterion, if the backup states them."""
    if strategy == "numerrors":
        return 0.0, 1.0
    if strategy == "rubric":
        levels = [_as_record(file, level).number("grade") for level in dimension.iter("workshopform_rubric_level")]
        grades = [grade for grade in levels if grade is not None]
        return (min(grades), max(grades)) if grades else None
    maximum = _as_record(file, dimension).number("grade")
    if maximum is None:
        return None
    if maximum >= 0:
        return 0.0, maximum
    # A negative maximum is the id of a scale of words, which are numbered from 1.
    length = scale_lengths.get(f"{-maximum:.0f}")
    return None if length is None else (1.0, float(length))


def _add_submissions(workshop: Workshop, element: Element) -> None:
    file = workshop.file
    level_grades: dict[str, Value] = {
        level.get("id", ""): _as_record(file, level).score("grade")
        for level in element.iter("workshopform_rubric_level")
    }
    has_form = bool(workshop.criteria)
    for submission_element in element.iterfind("submissions/submission"):
        submission = _as_record(file, submission_element)
        workshop.submissions[submission.required("id")] = read_submission(submission)
        for assessment_element in submission_element.iterfind("assessments/assessment"):
            assessment = read_assessment(_as_record(file, assessment_element), submission.text("id"))
            workshop.assessments.append(assessment)
            for mark in (_as_record(file, part) for part in assessment_element.iter() if _MARK_TAG.fullmatch(part.tag)):
                criterion = mark.required("dimensionid")
                if not has_form:
                    workshop.criteria.setdefault(criterion, Criterion("", None))
                # A mark for another criterion is left over from a strategy that the workshop no longer uses.
                is_current = not has_form or mark.place.startswith(f"workshopform_{workshop.strategy}_")
                if is_current and criterion in workshop.criteria:
                    assessment.marks[criterion] = level_grades.get(mark.text("levelid"), mark.score("grade"))
                    assessment.comments[criterion] = mark.text("peercomment")


def _add_examples(workshop: Workshop, element: Element) -> None:
    file = workshop.file
    for example_element in element.iterfind("examplesubmissions/examplesubmission"):
        record = _as_record(file, example_element)
        example = read_submission(record)
        workshop.examples[record.required("id")] = example
        for reference in example_element.iter("referenceassessment"):
            example.staff_grade = percent_grade(_as_record(file, reference), "grade")
        for attempt in example_element.iter("exampleassessment"):
            workshop.example_assessments.append(read_assessment(_as_record(file, attempt), record.text("id")))


def _read_scale_lengths(source: Source) -> dict[str, int]:
    """Return the number of words in each of the backup's scales, by the scale's id."""
    return {
        scale.text("id"): len(scale.text("scale").split(",")) for scale in _records_in(source, "scales.xml", "scale")
    }


# The people


def _read_users(source: Source) -> dict[str, User]:
    """Return the people in a backup's users.xml. An anonymised backup has made-up details, which are not kept."""
    teachers = _find_teachers(source)
    is_anonymised = _setting(source, "anonymize") == "1"
    users = {}
    for record in _records_in(source, "users.xml", "user"):
        user = User(is_anonymised=True) if is_anonymised else read_user(record)
        users[record.text("id")] = user._replace(is_teacher=record.text("id") in teachers)
    return users


def _find_teachers(source: Source) -> set[str]:
    """Return the people who have a teacher's role. Only the backup of a whole course has the course's roles."""
    roles = _records_in(source, "roles.xml", "role")
    teacher_roles = {role.text("id") for role in roles if role.text("archetype") in TEACHER_ROLES}
    # A role within one activity, such as moderating a forum, does not make a student a teacher.
    return {
        assignment.text("userid")
        for assignment in _records_in(source, "roles.xml", "role_assignments/assignment")
        if assignment.source.path.parent.name == "course" and assignment.text("roleid") in teacher_roles
    }
