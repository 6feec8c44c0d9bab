"""One call to `course`, from the course file to the term's grades. Each stage returns its result and its warnings."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from peerrank.courses.appeals import read_overrides, read_release
from peerrank.courses.cohort import Cohort
from peerrank.courses.course_file import read_policy
from peerrank.courses.ledger import settle_grades
from peerrank.courses.notices import in_assignment
from peerrank.courses.options import CourseOptions
from peerrank.courses.policy import Assignment, Policy
from peerrank.courses.result import CourseResult
from peerrank.courses.reviewing import mark_reviewing
from peerrank.courses.reviews import Reviews, read_reviews
from peerrank.courses.sheet import MarkSheet, open_sheet
from peerrank.courses.staff_marks import enter_staff_marks, read_staff_marks
from peerrank.courses.teams import mark_contributions, read_ratings
from peerrank.courses.term import GradedAssignment, Term, find_friends_in_term
from peerrank.courses.unit_checks import check_gold_units, check_override_units
from peerrank.courses.unmatched import doubt_missing_work
from peerrank.courses.upload import build_upload
from peerrank.courses.work import mark_work
from peerrank.errors import OptionError
from peerrank.grading.friends import warn_of_friends
from peerrank.notices import Notice
from peerrank.options import Location, takes
from peerrank.progress import report_progress
from peerrank.report.result import paths_among


class _MarkedAssignment(NamedTuple):
    """An assignment whose marks are entered, but not yet added up to grades."""

    sheet: MarkSheet
    reviews: Reviews | None
    teams: pd.DataFrame | None


@takes(CourseOptions)
def course(file: Location, options: CourseOptions) -> CourseResult:
    """Grade a term by its course file: the work, the reviewing, teams and appeals, down to a gradebook to upload.

    Parameters
    ----------
    file : a path
        The course file, in TOML. `peerrank course FILE --init` writes one to start from.
    {options}

    Raises
    ------
    InputError
        For a mistake in the course file, or in a file that it names. It names the key.

    Examples
    --------
    >>> term = peerrank.course("examples/course/course.toml")
    >>> list(term.grades.columns)
    ['student', 'assignment', 'work', 'reviewing', 'factor', 'grade', 'note']
    """
    if not isinstance(file, str | PathLike):
        raise OptionError(f"The course file must be a path, not {type(file).__name__}.", code="wrong_type")
    return grade_term(read_policy(Path(file)), Path(file), options)


def grade_term(policy: Policy, file: Path, options: CourseOptions) -> CourseResult:
    """Grade a term by a policy that has been read from `file`."""
    cohort = Cohort(policy)

    marked, reviewer_weights, marking_notices = _mark_assignments(policy, cohort)
    graded, grading_notices = _settle_assignments(marked, policy, cohort)
    upload, upload_notices = build_upload(cohort.roster, graded, [each.sheet.roster.groups for each in marked])
    term = Term(
        title=file.name,
        roster=cohort.roster,
        names=cohort.roster.names,
        assignments=graded,
        reviewer_weights=reviewer_weights,
    )
    friends = find_friends_in_term(term)

    notices = [
        *cohort.roster_notices(),
        *_sort_by_assignment([*marking_notices, *grading_notices, *upload_notices], policy),
        *warn_of_friends(friends),
    ]
    releases = [assignment.frozen / "grades.csv" for assignment in policy.assignment if assignment.frozen]
    return CourseResult(
        upload=upload,
        friends=friends if len(friends) else None,
        counts=term.counts,
        warnings=list(dict.fromkeys(notices)),
        settings=_record_settings(term, policy, options),
        _inputs=paths_among(file, policy.files(), releases),
        _term=term,
    )


def _mark_assignments(policy: Policy, cohort: Cohort) -> tuple[list[_MarkedAssignment], dict[int, float], list[Notice]]:
    """Mark the assignments in the order of the term. Also return each student's weight as a reviewer at its end.

    The fit of each assignment starts from the weights that the reviewers earned in the earlier ones.
    """
    all_marked = []
    reviewer_weights: dict[int, float] = {}
    notices = []
    for n_done, assignment in enumerate(policy.assignment):
        report_progress(f"Grading {assignment.name}", n_done, len(policy.assignment))
        if assignment.reviews:
            marked, assignment_notices = _mark_by_peers(assignment, cohort, reviewer_weights)
        else:
            marked, assignment_notices = _mark_by_staff(assignment, cohort)
        assignment_notices += doubt_missing_work(marked.sheet)
        if marked.reviews is not None:
            reviewer_weights |= marked.reviews.reviewer_weights
        all_marked.append(marked)
        notices += in_assignment(assignment.name, assignment_notices)
    return all_marked, reviewer_weights, notices


def _mark_by_peers(
    assignment: Assignment, cohort: Cohort, earlier_weights: Mapping[int, float]
) -> tuple[_MarkedAssignment, list[Notice]]:
    ratings = read_ratings(assignment)
    export = read_reviews(assignment)
    sheet, sheet_notices = open_sheet(assignment, cohort, export.names, export.judgements.people)
    reviews, work_notices = mark_work(sheet, export, earlier_weights)
    check_gold_units(sheet, reviews)
    reviewing_notices = mark_reviewing(sheet, reviews)
    teams, team_notices = mark_contributions(sheet, ratings)
    return _MarkedAssignment(sheet, reviews, teams), sheet_notices + work_notices + reviewing_notices + team_notices


def _mark_by_staff(assignment: Assignment, cohort: Cohort) -> tuple[_MarkedAssignment, list[Notice]]:
    ratings = read_ratings(assignment)
    staff_marks = read_staff_marks(assignment)
    if ratings is None:
        sheet, sheet_notices = open_sheet(assignment, cohort, staff_marks.names)
    else:
        sheet, sheet_notices = open_sheet(assignment, cohort, ratings.names, ratings.judgements.people)
    # The ratings go first, since they may say who is in the teams that the staff marked.
    teams, team_notices = mark_contributions(sheet, ratings)
    mark_notices = enter_staff_marks(sheet, staff_marks)
    return _MarkedAssignment(sheet, None, teams), sheet_notices + team_notices + mark_notices


def _settle_assignments(
    all_marked: Sequence[_MarkedAssignment], policy: Policy, cohort: Cohort
) -> tuple[list[GradedAssignment], list[Notice]]:
    """Add up each assignment's marks to grades, keep any that are frozen, and apply the overrides."""
    overrides_by_assignment = {} if policy.overrides is None else read_overrides(policy.overrides, cohort)
    graded = []
    notices = []
    for sheet, reviews, teams in all_marked:
        assignment = sheet.assignment
        release, release_notices = read_release(sheet)
        overrides = overrides_by_assignment.get(assignment.name, [])
        ledger, ledger_notices = settle_grades(sheet, release, overrides)
        unit_notices = check_override_units(sheet, reviews, ledger.marks, release, overrides)
        graded.append(GradedAssignment(assignment, ledger.marks, ledger.steps, sheet.notes, sheet.owed, reviews, teams))
        notices += in_assignment(assignment.name, release_notices + ledger_notices + unit_notices)
    return graded, notices


def _sort_by_assignment(notices: Sequence[Notice], policy: Policy) -> list[Notice]:
    names = [assignment.name for assignment in policy.assignment]
    return sorted(notices, key=lambda notice: names.index(notice.facts["assignment"]))


def _record_settings(term: Term, policy: Policy, options: CourseOptions) -> dict[str, Any]:
    return {
        "source": term.title,
        "student": term.roster.student_column,
        "pages": options.pages,
        "assignments": [assignment.model_dump(mode="json", exclude_none=True) for assignment in policy.assignment],
    }
