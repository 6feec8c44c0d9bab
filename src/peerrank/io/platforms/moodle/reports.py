"""Joining the pages of grades reports, and the other replies of the web services, into workshops.

The inputs overlap, and an assessment's number says where. The report gives rounded points and the other replies give
exact percentages, so each is checked against the other.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from peerrank.errors import InputError
from peerrank.io.notices import platforms as notices
from peerrank.io.platforms.common.records import Record, field_names
from peerrank.io.platforms.moodle.coverage import find_gap, find_groups, find_unlisted_authors
from peerrank.io.platforms.moodle.model import (
    Assessment,
    Export,
    Grade,
    Report,
    ReportedAssessment,
    Submission,
    User,
    Workshop,
)
from peerrank.io.platforms.moodle.records import read_assessment, read_submission
from peerrank.io.platforms.moodle.replies import Replies
from peerrank.io.source import Source
from peerrank.wording import listed

_REPORT_FIELDS = ["authorid", "title", "submissiongrade", "gradeover", "reviewerid", "grade", "gradinggrade", "weight"]
"""What the grades report shows, under the names that Moodle's database has for it."""
_POSSIBLE_MAXIMA = range(1, 101)
"""A workshop's settings offer these for the grade for submission."""
_ROUNDING_ERROR = 0.501
"""In points. The report rounds at most to whole points, and a reply's percentage is rounded slightly too."""
_UNNUMBERED = "user "
"""This and its author's number stand for a submission whose own number is not known."""
_NO_REPORT = (
    "Replies with assessments do not say who is in the class, or whose work it is. Give the workshop's grades report "
    "with them."
)
_SAVE_TOGETHER = "The files are of different workshops or were saved at different times. Save them all again."


def join_reports(pages_by_workshop: Sequence[Sequence[Report]], replies: Replies) -> Export:
    """Return a workshop for each set of pages. The replies are all of one workshop, which may have pages too."""
    pages = [page for workshop_pages in pages_by_workshop for page in workshop_pages]
    users = {person: User(name) for page in pages for person, name in page.names.items()} | replies.users
    records = [record.fields for record in (*replies.submissions, *replies.assessments)]
    export = Export([], users, field_names([_REPORT_FIELDS if pages or replies.reports else [], *records]))

    replies_are_of_a_workshop = replies.reports or replies.assessments or replies.submissions or replies.forms
    if len(pages_by_workshop) > 1 and replies_are_of_a_workshop:
        raise replies.files[0].error(
            "a reply does not say which workshop it is of, and the pages are of several. Give one workshop at a time."
        )
    if not (pages or replies.reports or replies.assessments):
        raise replies.files[0].error(
            "this reply from Moodle does not say who assessed what. Give it together with the reply of "
            "mod_workshop_get_grades_report or mod_workshop_get_submission_assessments.",
            code="no_judgements",
        )
    for workshop_pages in pages_by_workshop or [[]]:
        export.workshops.append(_build_workshop([*workshop_pages, *replies.reports], replies, export))
    return export


def _build_workshop(reports: Sequence[Report], replies: Replies, export: Export) -> Workshop:
    """Join all that is known of one workshop, and add any warnings to the export."""
    workshop = Workshop(reports[0].file if reports else replies.files[0])
    assessments = _join_pages(reports, workshop)
    _add_assessments(replies.assessments, assessments, has_report=bool(reports))
    workshop.assessments = list(assessments.values())
    for assessment in workshop.assessments:
        workshop.submissions.setdefault(assessment.submission, Submission())
    _add_submissions(replies.submissions, workshop)
    _add_settings(replies, workshop)
    _add_forms(replies, assessments, workshop, export)
    _check_people(workshop)
    _settle_maximum(workshop)
    _account_for_gaps(reports, workshop, export)
    return workshop


def _account_for_gaps(reports: Sequence[Report], workshop: Workshop, export: Export) -> None:
    """Note and warn of what the inputs lack. Leave out work of which they may hold only some assessments."""
    unlisted = find_unlisted_authors(reports)
    workshop.gap = find_gap(reports) if reports else _NO_REPORT
    if workshop.gap:
        submissions = workshop.submissions
        listed_work = {number: work for number, work in submissions.items() if work.author not in unlisted}
        left_out = [assessment for assessment in workshop.assessments if assessment.submission not in listed_work]
        workshop.n_unlisted_assessments += len(left_out)
        workshop.assessments = [
            assessment for assessment in workshop.assessments if assessment.submission in listed_work
        ]
        workshop.submissions = listed_work
        export.warnings.append(notices.moodle_part_of_class(file=workshop.file.name, gap=workshop.gap))
    elif unlisted:
        workshop.unlisted_authors = unlisted
        names = sorted(export.users.get(author, User()).name or author for author in unlisted)
        export.warnings.append(notices.moodle_unlisted_authors(authors=names))
    elif groups := find_groups(reports):
        export.warnings.append(notices.moodle_groups_only(groups=groups))


def _join_pages(reports: Sequence[Report], workshop: Workshop) -> dict[str, Assessment]:
    """Put the reports' settings and submissions into the workshop, and return their assessments by number."""
    joined: dict[str, ReportedAssessment] = {}
    for report in reports:
        workshop.id = workshop.id or report.module_id
        workshop.name = workshop.name or report.workshop_name
        _set_maximum(workshop, report.maximum, report.file)
        workshop.participants += report.participants
        for number, submission in report.submissions.items():
            known = workshop.submissions.setdefault(number, submission)
            if (known.author, known.staff_grade) != (submission.author, submission.staff_grade):
                raise _disagreement_error(report.file, f"submission {number}")
            known.staff_grader = known.staff_grader or submission.staff_grader
        for shown in report.assessments:
            earlier = joined.get(shown.id, shown)
            if _disagree(earlier, shown):
                raise _disagreement_error(report.file, f"assessment {shown.id}")
            joined[shown.id] = shown._replace(
                author=earlier.author or shown.author,
                reviewer=earlier.reviewer or shown.reviewer,
                submission=earlier.submission or shown.submission,
            )

    submission_of_author = {submission.author: number for number, submission in workshop.submissions.items()}
    assessments = {}
    for shown in joined.values():
        if not (shown.submission or shown.author):  # The author's name is hidden here, and they have no row.
            workshop.n_unlisted_assessments += 1
            continue
        # The page has no number for the work of a student who has left, but its reviewers are still owed credit.
        number = shown.submission or submission_of_author.get(shown.author) or f"{_UNNUMBERED}{shown.author}"
        workshop.submissions.setdefault(number, Submission(shown.author))
        grade = None if shown.points is None else Grade(points=shown.points)
        fields = {"id": shown.id, "reviewerid": shown.reviewer, "weight": f"{shown.weight:g}"}
        assessments[shown.id] = Assessment(number, shown.reviewer, grade, shown.weight, fields=fields)
    return assessments


def _disagree(first: ReportedAssessment, second: ReportedAssessment) -> bool:
    """Tell whether two views of one assessment differ in anything that both show."""
    return any(value != other for value, other in zip(first, second, strict=True) if "" not in (value, other))


def _add_assessments(records: Iterable[Record], assessments: dict[str, Assessment], *, has_report: bool) -> None:
    """Add the assessments of the replies, which have the exact grade, the time and the feedback."""
    for record in records:
        number = record.required("id")
        exact = read_assessment(record, record.required("submissionid"))
        known = assessments.get(number)
        if known is None and has_report:
            raise record.error(f"the grades report does not have this assessment. {_SAVE_TOGETHER}")
        if known is not None:
            grade = _join_grades(known.grade, exact.grade, record)
            reviewer = known.reviewer or exact.reviewer
            exact = replace(exact, submission=known.submission, reviewer=reviewer, grade=grade)
            if known.weight != exact.weight:
                raise _disagreement_error(record.source, record.place)
        assessments[number] = exact


def _add_submissions(records: Iterable[Record], workshop: Workshop) -> None:
    """Add the submissions of the replies, which have the author and the exact override."""
    reported = set(workshop.participants)
    for record in records:
        exact = read_submission(record)
        known = workshop.submissions.get(record.required("id"))
        if known is not None and known.author in reported:
            exact.staff_grade = _join_grades(known.staff_grade, exact.staff_grade, record)
            exact.author = known.author
        workshop.submissions[record.text("id")] = exact


def _join_grades(known: Grade | None, exact: Grade | None, record: Record) -> Grade | None:
    """Return one grade in both units. Stop if only one input has a grade, or two give different percentages."""
    if known is None and exact is None:
        return None
    if known is None or exact is None or known.percent not in (None, exact.percent):
        raise _disagreement_error(record.source, record.place)
    return Grade(exact.percent, known.points)


def _add_settings(replies: Replies, workshop: Workshop) -> None:
    """Take the workshop's name, strategy and maximum from the list of the course's workshops, if that is given."""
    if not replies.workshops:
        return
    workshop_ids = {record.text("workshopid") for record in replies.submissions}
    candidates = {
        record.text("id"): record
        for record in replies.workshops
        if workshop.id in ("", record.text("coursemodule")) and workshop_ids <= {record.text("id")}
    }
    if len(candidates) != 1:
        names = listed(record.text("name") for record in replies.workshops)
        raise replies.workshops[0].source.error(
            f"the other files do not show which of these workshops they are of: {names}. Give the workshop's reply "
            "of mod_workshop_get_submissions too, which says so."
        )
    [settings] = candidates.values()
    workshop.name = settings.text("name")
    workshop.strategy = settings.text("strategy")
    _set_maximum(workshop, settings.number("grade"), settings.source)


def _add_forms(replies: Replies, assessments: dict[str, Assessment], workshop: Workshop, export: Export) -> None:
    """Add the marks and comments of each form to which the user has added the number of its assessment."""
    unplaced = []
    for form in replies.forms:
        number = form.reply.text("assessmentid")
        if not number:
            unplaced.append(form.reply.source.name)
        elif number not in assessments:
            raise form.reply.error(f"the other files do not have assessment {number}. {_SAVE_TOGETHER}")
        else:
            workshop.criteria |= form.criteria
            assessments[number].marks = form.marks
            assessments[number].comments = form.comments
    if unplaced:
        export.warnings.append(notices.moodle_forms_not_read(files=unplaced))


def _check_people(workshop: Workshop) -> None:
    """Stop if a reviewer is hidden, or if someone has two submissions, which one workshop does not allow."""
    for assessment in workshop.assessments:
        if assessment.grade is not None and not assessment.reviewer:
            raise workshop.file.error(
                f"it does not say who made an assessment of submission {assessment.submission}. Save the report as "
                "someone who may see the reviewers' names."
            )
    submission_of_author: dict[str, str] = {}
    for number, submission in workshop.submissions.items():
        # Work that has no number of its own may be one of those in the replies.
        is_numbered = not number.startswith(_UNNUMBERED)
        if submission.author and is_numbered and submission_of_author.setdefault(submission.author, number) != number:
            raise workshop.file.error(
                f"submissions {submission_of_author[submission.author]} and {number} have one author, so the replies "
                "are of several workshops. Give one workshop at a time."
            )


def _set_maximum(workshop: Workshop, maximum: float | None, file: Source) -> None:
    if maximum is None:
        return
    if workshop.maximum not in (None, maximum):
        raise _disagreement_error(file, "the maximum grade")
    workshop.maximum = maximum


def _settle_maximum(workshop: Workshop) -> None:
    """Check the points against the percentages. If no input states the maximum, take the only one that fits both."""
    maxima: list[float] = list(_POSSIBLE_MAXIMA) if workshop.maximum is None else [workshop.maximum]
    for percent, points in workshop.list_grades():
        if percent is not None and points is not None:
            maxima = [maximum for maximum in maxima if abs(maximum * percent / 100 - points) <= _ROUNDING_ERROR]
    if not maxima:
        raise _disagreement_error(workshop.file, "the grades")
    if len(maxima) == 1:
        workshop.maximum = float(maxima[0])


def _disagreement_error(file: Source, subject: str) -> InputError:
    return file.error(f"it disagrees with itself or with another file about {subject}. {_SAVE_TOGETHER}")
