"""Building the gradebook, which has a row for every student on the roster, whether their work was reviewed or not."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from peerrank.data.ids import clean_id
from peerrank.grading.enrolment import Enrolment, Owners
from peerrank.grading.findings import QuestionResult
from peerrank.grading.notices import about_results
from peerrank.io.roster import Roster
from peerrank.notices import Notice
from peerrank.report.rounding import round_half_up


class _Note(NamedTuple):
    """A remark for the student in one row of the gradebook."""

    row: int
    text: str


def build_gradebook(
    graded: Sequence[QuestionResult], enrolment: Enrolment | None, gradebook_maxima: Mapping[str, float]
) -> tuple[pd.DataFrame | None, list[Notice]]:
    """Return each student's ids, grades, counts of reviews, note and items. Without a roster, return None.

    `gradebook_maxima` has what the platform's gradebook has each task out of, where the export says.
    """
    if enrolment is None:
        return None, []
    roster = enrolment.roster
    n_students = len(roster.students)

    columns: dict[str, Any] = {}
    notes: list[_Note] = []
    for result in graded:
        grade_columns, grade_notes = _grade_columns(
            result, enrolment.owners, n_students, gradebook_maxima, name_question=len(graded) > 1
        )
        columns |= grade_columns
        notes += grade_notes
    grades = np.array([column for name, column in columns.items() if name.startswith("grade")])
    notices = _check_grades(graded, enrolment, is_ungraded=np.isnan(grades).all(axis=0))
    notices += _foresee_import(graded, roster, gradebook_maxima, has_blank=np.isnan(grades).any(axis=0))

    if all(result.raters.empty for result in graded):  # The reviewers are anonymous.
        columns["reviews_done"] = pd.Series(pd.NA, range(n_students), dtype="Int64")
    else:
        reviews_done, rater_notices = _count_reviews_done(graded, enrolment)
        columns["reviews_done"] = pd.Series(reviews_done)
        notes += [_Note(row, "did no reviews") for row in np.flatnonzero(reviews_done == 0).tolist()]
        notices += rater_notices
    columns["note"] = _join_by_row(notes, n_students)
    owned_items = [(row, item) for (_, item), rows in enrolment.owners.items() for row in rows]
    columns["item"] = _join_by_row(owned_items, n_students)

    closing = roster.cells.iloc[:, roster.closing_columns].map(clean_id)
    return pd.concat([_identity_columns(roster, taken=columns), pd.DataFrame(columns), closing], axis=1), notices


def _grade_columns(
    result: QuestionResult,
    owners: Owners,
    n_students: int,
    gradebook_maxima: Mapping[str, float],
    *,
    name_question: bool,
) -> tuple[dict[str, Any], list[_Note]]:
    """Return one question's columns, and a note for each student who has no grade in them.

    Where tasks are sections of the class, one set of columns serves all. Where a student is in several tasks, each
    task gets its own set.
    """
    items = result.shown_items
    owner_rows = [owners[key] for key in zip(items["task"], items["item"], strict=True)]
    # This table has a row for each item and owner, and its column `row` is the owner's row of the roster.
    submissions = items.assign(row=owner_rows).explode("row").dropna(subset="row").astype({"row": int})
    is_split_by_task = submissions.drop_duplicates(["row", "task"])["row"].duplicated().any()
    by_task = submissions.groupby("task", sort=False) if is_split_by_task else [("", submissions)]

    columns: dict[str, Any] = {}
    notes = []
    for task, task_submissions in by_task:
        label = " ".join(filter(None, [result.name if name_question else "", task]))
        suffix = f" {label}" if label else ""
        where = f" in {label}" if label else ""

        has_several = task_submissions["row"].duplicated(keep=False)
        for row, item_ids in task_submissions[has_several].groupby("row")["item"]:
            notes.append(_Note(row, f"several submissions{where} ({', '.join(item_ids)}): choose one"))
        for row in set(range(n_students)) - set(task_submissions["row"]):
            notes.append(_Note(row, f"no reviewed submission{where}"))

        by_student = task_submissions[~has_several].set_index("row").reindex(range(n_students))
        columns[f"grade{suffix}"] = by_student["score"].to_numpy()
        maximum = _find_other_maximum(result, task_submissions["task"].unique(), gradebook_maxima)
        if maximum is not None:
            columns[f"grade{suffix} out of {maximum:g}"] = round_half_up(by_student["score"].to_numpy() * maximum / 100)
        columns[f"low{suffix}"] = by_student["low"].to_numpy()
        columns[f"high{suffix}"] = by_student["high"].to_numpy()
        if "band" in by_student:
            columns[f"band{suffix}"] = by_student["band"].to_numpy()
        received = np.bincount(task_submissions["row"], task_submissions["reviews"], n_students)
        columns[f"reviews_received{suffix}"] = received.astype(np.int64)
    return columns, notes


def _are_percentages(result: QuestionResult) -> bool:
    return result.fitted.units in ("grades", "curve") and result.fitted.question.scale == (0, 100)


def _find_other_maximum(
    result: QuestionResult, tasks: Iterable[str], gradebook_maxima: Mapping[str, float]
) -> float | None:
    """Return the one maximum that the platform has for these tasks, if the grades are out of 100 and it is not."""
    maxima = {gradebook_maxima.get(task) for task in tasks}
    return maxima.pop() if _are_percentages(result) and len(maxima) == 1 and maxima != {100} else None


def _foresee_import(
    graded: Sequence[QuestionResult], roster: Roster, gradebook_maxima: Mapping[str, float], has_blank: np.ndarray
) -> list[Notice]:
    """Warn of what the platform that exported the roster would do with the gradebook."""
    platform = roster.platform
    if not platform.name:
        return []
    notices = []
    if has_blank.any():
        students = [roster.students[row] for row in np.flatnonzero(has_blank)]
        notices.append(about_results.blanks_erase(students=students, platform=platform.name))
    other_maxima = {
        _find_other_maximum(result, [task], gradebook_maxima)
        for result in graded
        for task in result.fitted.question.tasks
    }
    for maximum in sorted(filter(None, other_maxima)):
        notices.append(about_results.gradebook_maximum(maximum=maximum, platform=platform.name))
    if platform.new_column_maximum and not all(map(_are_percentages, graded)):
        notices.append(about_results.new_column_maximum(maximum=platform.new_column_maximum, platform=platform.name))
    return notices


def _check_grades(graded: Sequence[QuestionResult], enrolment: Enrolment, is_ungraded: np.ndarray) -> list[Notice]:
    """Warn of items without a student, of scores that are not grades, and of students without a grade."""
    notices = []
    unowned = sorted({item for (_, item), rows in enrolment.owners.items() if not rows})
    if unowned:
        notices.append(about_results.items_unowned(items=unowned))
    if any(result.fitted.units in ("relative", "elo") for result in graded):
        notices.append(about_results.relative_gradebook())
    ungraded = [enrolment.roster.students[row] for row in np.flatnonzero(is_ungraded)]
    if ungraded:
        notices.append(about_results.students_ungraded(students=ungraded))
    return notices


def _count_reviews_done(graded: Sequence[QuestionResult], enrolment: Enrolment) -> tuple[np.ndarray, list[Notice]]:
    """Count the reviews that each student or their group wrote, and warn of raters who are not on the roster."""
    # The criteria of one review are separate questions, so the largest count is taken, not the sum.
    reviews_by_rater: Counter[str] = Counter()
    for result in graded:
        reviews_by_rater |= Counter(dict(zip(result.raters["rater"], result.raters["reviews"], strict=True)))

    reviews_done = np.zeros(len(enrolment.roster.students), dtype=np.int64)
    strangers = []
    for rater, count in reviews_by_rater.items():
        rows = enrolment.writers.get(rater)
        if rows:
            reviews_done[rows] += count
        else:
            strangers.append(rater)
    if strangers:
        return reviews_done, [about_results.raters_not_on_roster(raters=sorted(strangers))]
    return reviews_done, []


def _join_by_row(entries: Iterable[tuple[int, str]], n_students: int) -> list[str]:
    """Join each student's distinct texts into one cell. An entry is a row of the roster and a text."""
    texts_by_row: list[list[str]] = [[] for _ in range(n_students)]
    for row, text in entries:
        texts_by_row[row].append(text)
    return ["; ".join(dict.fromkeys(texts)) for texts in texts_by_row]


def _identity_columns(roster: Roster, taken: Iterable[str]) -> pd.DataFrame:
    """Return the roster's columns of ids and groups, under headings that are not `taken`."""
    headings = list(roster.cells.columns)
    kept = set(roster.id_columns)
    if roster.group_column in headings:
        kept.add(headings.index(roster.group_column))
    identities = roster.cells.iloc[:, sorted(kept)]
    return identities.set_axis(_distinct_headings(identities.columns, taken), axis=1)


def _distinct_headings(headings: Iterable[str], taken: Iterable[str]) -> list[str]:
    """Mark each of the roster's headings that the gradebook already has, so that `item` becomes `item (roster)`."""
    used = set(taken)
    distinct = []
    for heading in headings:
        while heading in used:
            heading += " (roster)"
        used.add(heading)
        distinct.append(heading)
    return distinct
