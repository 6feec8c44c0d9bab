"""The mark for reviewing: how much of what was due was done, on time, and how well it agrees with the other reviews."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import median_low
from typing import NamedTuple

import numpy as np

from peerrank.courses import notices as catalogue
from peerrank.courses.course_file import errors_under_key
from peerrank.courses.extensions import read_extensions
from peerrank.courses.plan import Plan, Work
from peerrank.courses.review_quality import p_careful
from peerrank.courses.reviews import Reviews
from peerrank.courses.sheet import MarkSheet
from peerrank.data.questions import ItemKey
from peerrank.errors import InputError
from peerrank.notices import Notice
from peerrank.wording import counted

CREDIT_FOR_DOING = 0.5
"""The part of a review's credit that is earned just by doing it, since a few reviews cannot prove carelessness."""
_LOW_AGREEMENT = 50
"""Out of 100. Below this, a student's reviews are more likely careless than careful, and their grade gets a note."""


class _WrittenReview(NamedTuple):
    """One review by a student. Sorting puts those that were on time first."""

    is_late: bool
    p_careful: float


class _ReviewingRecord(NamedTuple):
    """One student's reviewing: how many reviews were due, those that earn credit, and the planned ones still owed."""

    n_due: int
    credited: Sequence[_WrittenReview]
    owed: Sequence[Work] = ()


_WrittenReviews = Mapping[int, Mapping[ItemKey, _WrittenReview]]
"""The reviews by the student's row, and then by the item."""


def mark_reviewing(sheet: MarkSheet, reviews: Reviews) -> list[Notice]:
    """Enter each student's mark for reviewing on the sheet, with the counts behind it and the reviews that they owe."""
    assignment = sheet.assignment
    n_students = len(sheet.marks)
    if reviews.question.anonymous:
        if assignment.review_share:
            with errors_under_key("review_share", assignment):
                raise InputError("the reviews do not say who wrote them, so there can be no mark for reviewing.")
        return []
    extensions = read_extensions(sheet)
    written = _collect_written_reviews(reviews, extensions)
    # From here on, a review is late only if it is past its writer's own deadline.
    extension_of_rater = np.array(
        [max((extensions.get(row, 0) for row in rows), default=0) for rows in reviews.writers]
    )
    reviews.table["late"] -= extension_of_rater[reviews.table["rater"]]
    notices = _check_times(sheet, reviews)

    if reviews.plan is None:
        n_due = median_low(map(len, written.values())) if written else 0
        records = _records_without_plan(written, n_due, n_students)
        if assignment.review_share:
            notices.append(catalogue.no_plan(reviews_due=n_due))
    else:
        records = _records_by_plan(written, reviews.plan, n_students)
        sheet.owed = [(row, work.name) for row, record in enumerate(records) for work in record.owed]
        if sheet.owed:
            n_owing = len({row for row, _ in sheet.owed})
            notices.append(catalogue.reviews_owed(count=len(sheet.owed), students=n_owing))

    if assignment.review_share:
        notices += _doubt_missing_reviews(sheet, reviews, records)
    _enter_marks(sheet, records)
    if assignment.review_share:
        _add_notes(sheet)
        notices += _warn_of_students_without_reviews(sheet)
    return notices


def _check_times(sheet: MarkSheet, reviews: Reviews) -> list[Notice]:
    """Stop if there is a deadline and no review has a time. Warn if some have none, or if most are late."""
    if sheet.assignment.deadline is None:
        return []
    seconds_late = reviews.table["late"]
    if seconds_late.isna().all():
        with errors_under_key("deadline", sheet.assignment):
            raise InputError("the reviews carry no times. Give them a column headed 'submitted' or 'timestamp'.")
    notices = []
    if seconds_late.isna().any():
        notices.append(catalogue.no_time(count=int(seconds_late.isna().sum())))
    share_late = float((seconds_late > 0).mean())
    if share_late > 0.5:
        notices.append(catalogue.mostly_late(share=share_late))
    return notices


def _collect_written_reviews(reviews: Reviews, extensions: Mapping[int, float]) -> _WrittenReviews:
    """Return the reviews that each student wrote. A group's review counts for each of its members.

    `extensions` has the seconds by which a student's own deadline is later.
    """
    items = reviews.table["item"].to_numpy()
    raters = reviews.table["rater"].to_numpy()
    keys = reviews.question.item_keys()
    p_careful_by_rater = p_careful(items, raters, reviews.criteria.fillna(reviews.criteria.mean()).to_numpy())
    written: dict[int, dict[ItemKey, _WrittenReview]] = defaultdict(dict)
    for item, rater, seconds_late in zip(items.tolist(), raters.tolist(), reviews.table["late"].tolist(), strict=True):
        for row in reviews.writers[rater]:
            written[row][keys[item]] = _WrittenReview(seconds_late > extensions.get(row, 0), p_careful_by_rater[rater])
    return written


def _records_without_plan(written: _WrittenReviews, n_due: int, n_students: int) -> list[_ReviewingRecord]:
    """Credit any reviews up to the number due, starting with those that were on time."""
    return [_ReviewingRecord(n_due, sorted(written.get(row, {}).values())[:n_due]) for row in range(n_students)]


def _records_by_plan(written: _WrittenReviews, plan: Plan, n_students: int) -> list[_ReviewingRecord]:
    """Credit one review for each of a student's duties. Those without one are owed."""
    records = []
    for row in range(n_students):
        review_of_item = written.get(row, {})
        duties = plan.duties.get(row, ())
        credited = []
        owed = []
        stand_ins = sorted(review_of_item[item] for item in review_of_item.keys() & plan.earlier_items.get(row, set()))
        for work in duties:
            done = [review_of_item[item] for item in work.items if item in review_of_item]
            if done:
                credited.append(min(done))
            elif stand_ins:
                credited.append(stand_ins.pop(0))
            else:
                owed.append(work)
        records.append(_ReviewingRecord(len(duties), credited, owed))
    return records


def _doubt_missing_reviews(sheet: MarkSheet, reviews: Reviews, records: Sequence[_ReviewingRecord]) -> list[Notice]:
    """Withhold the grade of each student who would lose marks for reviews that a stranger seems to have written.

    With a plan, the stranger reviewed work that the student still owes. Without one, the student seems to have written
    none, and the stranger wrote no more than some student did, which tells them from most staff.
    """
    reviews_by_rater = np.bincount(reviews.table["rater"])
    is_student = [bool(rows) for rows in reviews.writers]
    most_by_a_student = max(reviews_by_rater[is_student], default=0)
    like_students = {name for name, items in reviews.strangers.items() if len(items) <= most_by_a_student}
    suspects = set()
    rows = []
    for row, record in enumerate(records):
        if reviews.plan is None:
            fitting = like_students if record.n_due and not record.credited else set()
        else:
            owed_items = frozenset().union(*(work.items for work in record.owed))
            fitting = {name for name, items in reviews.strangers.items() if items & owed_items}
        if fitting:
            suspects |= fitting
            rows.append(row)
    if not rows:
        return []
    sheet.put_in_doubt(rows, "reviews that match nobody may be theirs")
    return [catalogue.reviews_may_be_theirs(names=sorted(suspects), students=sheet.student_ids(rows))]


def _enter_marks(sheet: MarkSheet, records: Sequence[_ReviewingRecord]) -> None:
    """Fill in the columns on reviewing. They stay NaN for a student from whom no reviews were due."""
    due = np.full(len(records), np.nan)
    done = due.copy()
    late = due.copy()
    agreement = due.copy()
    for row, (n_due, credited, _) in enumerate(records):
        if not n_due:
            continue
        due[row] = n_due
        done[row] = len(credited)
        late[row] = sum(review.is_late for review in credited)
        if credited:
            agreement[row] = sum(review.p_careful for review in credited) / len(credited)

    marks = sheet.marks
    marks[["due", "done", "late", "agreement"]] = np.column_stack([due, done, late, 100 * agreement])
    # A review on time counts as 1, and a late one as `late_credit`. Agreement then decides the part of that credit
    # that is not earned just by doing the review.
    share_done = (done - late * (1 - sheet.assignment.late_credit)) / due
    marks["reviewing"] = 100 * share_done * (CREDIT_FOR_DOING + (1 - CREDIT_FOR_DOING) * np.nan_to_num(agreement))
    # A student in doubt may have reviewed under the name that they share, so finding no review must not give a zero.
    marks.loc[marks["in_doubt"] & (done == 0), ["reviewing", "due", "done", "late"]] = np.nan


def _add_notes(sheet: MarkSheet) -> None:
    """Note beside each grade why its mark for reviewing is low or absent."""
    marks = sheet.marks
    fell_short = (marks["done"] < marks["due"]) | (marks["late"] > 0)
    for row, due, done, late in marks.loc[fell_short, ["due", "done", "late"]].itertuples():
        clauses = []
        if done < due:
            clauses.append(f"did {done:g} of {counted(int(due), 'review')}")
        if late > 0:
            clauses.append(f"{counted(int(late), 'review')} late")
        sheet.add_note([row], ", ".join(clauses))
    sheet.add_note(marks.index[marks["agreement"] < _LOW_AGREEMENT], "reviews do not follow the others'")
    sheet.add_note(_find_students_with_none_due(sheet), "no reviews were due, so the work counts alone")


def _warn_of_students_without_reviews(sheet: MarkSheet) -> list[Notice]:
    notices = []
    none_due = _find_students_with_none_due(sheet)
    if none_due:
        notices.append(catalogue.no_reviews_due(students=sheet.student_ids(none_due)))
    none_done = sheet.marks.index[sheet.marks["done"] == 0]
    if len(none_done):
        notices.append(catalogue.no_reviews_done(students=sheet.student_ids(none_done)))
    return notices


def _find_students_with_none_due(sheet: MarkSheet) -> list[int]:
    marks = sheet.marks
    return list(marks.index[marks["due"].isna() & ~marks["in_doubt"]])
