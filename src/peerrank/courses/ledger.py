"""Adding up an assignment's marks to its grades, a step at a time.

Each step is the difference of two running totals rounded to hundredths, so the steps add up to the grade exactly. The
kinds of step are, in order:

- `mean`: the plain mean of the reviews.
- `fitted`: today's mark for the work, from the model or from staff. The reports split this step by its causes.
- `work`: the mark for the work that counts, which differs if it is frozen or if missing work counts as 0.
- `factor`: the student's part in the team's work.
- `cap`: the limit of 100.
- `share`: scaling the work down to its share of the grade.
- `reviewing`: adding the mark for reviewing.
- `released`: going back to the grade that was released.
- `override` or `excused`: a decision by staff.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from peerrank.courses import notices as catalogue
from peerrank.courses.appeals import OVERRIDDEN, Override
from peerrank.courses.course_file import errors_under_key
from peerrank.courses.policy import Assignment
from peerrank.courses.sheet import MarkSheet
from peerrank.errors import InputError
from peerrank.notices import Notice
from peerrank.report.rounding import format_fixed, is_rounding_of, round_half_up
from peerrank.stats.arrays import Bools
from peerrank.wording import listed

_DECIMALS_OF_PARTS = {"work": 2, "reviewing": 2, "factor": 4}
"""The parts of a grade are rounded first, so that anyone can redo the grade from them as they are shown."""


class Ledger(NamedTuple):
    """An assignment's grades, and the steps that lead to each.

    `marks` has the columns of the mark sheet, as they count, and these:

    - `grade` is the final grade, or NaN.
    - `excused` and `zeroed` say whether the student is excused, and whether their missing work counts as 0.
    - `fitted` is today's mark for the work, and `now` is the grade that today's files give.
    - `released` is the frozen grade, before any override, or NaN.
    - `explained` says whether the mark for reviewing follows from `due`, `done`, `late` and `agreement`. It does not if
      no reviews were due, or if a frozen mark differs from today's.
    - `team_raters` is NaN where a frozen factor differs from today's, since it is unknown whose ratings gave it.

    `steps` has the student's `row`, the `kind` of step, its `points`, the running `total`, and an override's `reason`.
    """

    marks: pd.DataFrame
    steps: pd.DataFrame


def settle_grades(
    sheet: MarkSheet, release: pd.DataFrame | None, overrides: Sequence[Override]
) -> tuple[Ledger, list[Notice]]:
    """Work out each grade from the sheet, keep those that were released, and then apply the overrides."""
    assignment = sheet.assignment
    marks = sheet.marks.copy()
    for part, decimals in _DECIMALS_OF_PARTS.items():
        marks[part] = round_half_up(marks[part], decimals)
    lacks_work = marks["work"].isna() & ~marks["in_doubt"]
    marks["fitted"] = marks["work"].mask(marks["in_doubt"])
    marks["explained"] = marks["due"].notna()
    marks["zeroed"] = lacks_work & ~marks["unreviewed"] & (assignment.missing == "zero")
    marks["excused"] = lacks_work & (assignment.missing == "excused")
    marks.loc[marks["zeroed"], "work"] = 0.0
    # "reviewing" is the last of these running totals, and so is the grade before any release or override.
    marks["now"] = _running_totals(marks, assignment)["reviewing"]
    marks["released"] = np.nan
    if release is not None:
        _restore_released_marks(marks, release)

    totals = _running_totals(marks, assignment)
    totals["released"] = marks["released"].fillna(totals["reviewing"])
    marks["grade"] = totals["released"]
    steps = _list_steps(totals, marks, assignment)
    if overrides:
        steps = pd.concat([steps, _apply_overrides(sheet, marks, release, overrides)]).sort_values("row", kind="stable")

    is_overridden = marks.index.isin([override.row for override in overrides])
    notices = _report_missing_grades(sheet, marks, lacks_work, is_overridden)
    if release is not None:
        notices += _report_changes_since_release(sheet, marks, release, is_overridden)
    return Ledger(marks, steps.reset_index(drop=True)), notices


def _restore_released_marks(marks: pd.DataFrame, release: pd.DataFrame) -> None:
    """Put the released parts back into `marks`, in place, for each student who had a grade."""
    was_released = release["before"].notna()
    parts = list(_DECIMALS_OF_PARTS)
    marks["released"] = release["before"].round(2)  # Rounding a half up here could change a frozen grade.
    marks["explained"] &= ~was_released | (release["reviewing"] == marks["reviewing"])
    marks["team_raters"] = marks["team_raters"].mask(was_released & (release["factor"] != marks["factor"]))
    marks.loc[was_released, parts] = release.loc[was_released, parts]
    # Work that is missing today does not count as 0 if it was released with a mark.
    marks["zeroed"] &= marks["work"] == 0
    marks.loc[was_released, ["excused", "in_doubt"]] = False


def _running_totals(marks: pd.DataFrame, assignment: Assignment) -> pd.DataFrame:
    """Return each student's grade so far after each kind of step. A part that a student lacks changes nothing."""
    has_work = marks["work"].notna()
    with_factor = marks["work"] * (1 + assignment.contribution_share * (marks["factor"].fillna(1) - 1))
    capped = with_factor.clip(upper=100)
    review_share = np.where(marks["reviewing"].notna(), assignment.review_share, 0.0)
    for_work = capped * (1 - review_share)
    totals = {
        "mean": marks["mean"].where(has_work & marks["fitted"].notna()),
        "fitted": marks["fitted"].where(has_work),
        "work": marks["work"],
        "factor": with_factor,
        "cap": capped,
        "share": for_work,
        "reviewing": for_work + review_share * marks["reviewing"].fillna(0),
    }
    return pd.DataFrame(totals).apply(round_half_up).mask(marks["in_doubt"], axis=0)


def _list_steps(totals: pd.DataFrame, marks: pd.DataFrame, assignment: Assignment) -> pd.DataFrame:
    """Return the steps of each student who has a grade, from the running `totals`."""
    filled_totals = totals.ffill(axis=1).fillna(0).to_numpy()
    points = round_half_up(np.diff(filled_totals, axis=1, prepend=0))
    # A step of 0 points is shown only if it is the first, or stands for a part of the grade.
    shown_at_zero = pd.DataFrame(
        {
            "mean": True,
            "fitted": marks["mean"].isna(),
            "work": marks["fitted"].isna(),
            "factor": marks["factor"].notna(),
            "reviewing": marks["reviewing"].notna() & (assignment.review_share > 0),
        }
    ).reindex(columns=totals.columns, fill_value=False)
    is_shown = (points != 0) | (shown_at_zero & totals.notna()).to_numpy()
    has_grade = marks["grade"].notna().to_numpy()
    row, kind = np.nonzero(is_shown & has_grade[:, None])
    return pd.DataFrame(
        {
            "row": row,
            "kind": totals.columns[kind],
            "points": points[row, kind],
            "total": filled_totals[row, kind],
            "reason": "",
        }
    )


def _apply_overrides(
    sheet: MarkSheet, marks: pd.DataFrame, release: pd.DataFrame | None, overrides: Sequence[Override]
) -> pd.DataFrame:
    """Change the grades in `marks`, in place and in order, add the students' notes, and return the steps."""
    grades_before = marks["grade"].to_numpy(copy=True)
    grades = grades_before.copy()
    rows = []
    for override in overrides:
        old_grade = grades[override.row]
        exact_grade = _overridden_grade(old_grade, override, marks, sheet)
        # A frozen grade stays as it is, even if its override was rounded the other way when it was released.
        released_grade = np.nan if release is None else release.at[override.row, "grade"]
        new_grade = released_grade if is_rounding_of(released_grade, exact_grade) else round_half_up(exact_grade)
        is_excused = np.isnan(new_grade)
        grades[override.row] = new_grade
        marks.loc[override.row, "excused"] = is_excused
        points = round_half_up(np.nan_to_num(new_grade) - np.nan_to_num(old_grade))
        rows.append((override.row, "excused" if is_excused else "override", points, new_grade, override.reason))
    marks["grade"] = grades

    steps = pd.DataFrame(rows, columns=["row", "kind", "points", "total", "reason"])
    for row, reasons in steps.groupby("row")["reason"]:
        before = "no grade" if np.isnan(grades_before[row]) else format_fixed(grades_before[row])
        outcome = " to excused" if np.isnan(grades[row]) else ""
        # This note must come first, since a later frozen run reads the earlier grade from it.
        sheet.notes[row].insert(0, f"{OVERRIDDEN} {before}{outcome}: {'; '.join(reasons)}")
    return steps


def _overridden_grade(old_grade: float, override: Override, marks: pd.DataFrame, sheet: MarkSheet) -> float:
    """Return the grade after one override, unrounded, or NaN if it excuses the student."""
    if override.is_for_work:
        remarked = marks.loc[[override.row]].assign(work=override.grade, in_doubt=False)
        return float(_running_totals(remarked, sheet.assignment)["reviewing"].iloc[0])
    if np.isnan(override.change):
        return override.grade
    if np.isnan(old_grade):
        student = listed(sheet.student_ids([override.row]))
        with errors_under_key("overrides"):
            raise InputError(f"{override.place}: {student} has no grade to change. Give a 'grade'.")
    return np.clip(old_grade + override.change, 0, 100)


def _report_missing_grades(
    sheet: MarkSheet, marks: pd.DataFrame, lacks_work: pd.Series, is_overridden: Bools
) -> list[Notice]:
    """Add notes, and return warnings, for the students who have no work and for those who are in doubt."""
    assignment = sheet.assignment
    for row in marks.index[lacks_work]:
        position = 1 if is_overridden[row] else 0  # An override's note stays first.
        sheet.notes[row].insert(position, _describe_lack_of_work(marks, row, assignment))

    notices = []
    # The key `missing` decides, unless an override or a released mark for the work has done so.
    is_still_missing = lacks_work & ~is_overridden & (marks["released"].isna() | marks["zeroed"])
    unreviewed_rows = marks.index[is_still_missing & marks["unreviewed"]]
    if len(unreviewed_rows):
        are_excused = assignment.missing == "excused"
        if are_excused:
            sheet.add_note(unreviewed_rows, "excused")
        notices.append(catalogue.unreviewed_work(students=sheet.student_ids(unreviewed_rows), are_excused=are_excused))
    missing_rows = marks.index[is_still_missing & ~marks["unreviewed"]]
    if len(missing_rows):
        if assignment.missing is not None:
            sheet.add_note(missing_rows, "counted as 0" if assignment.missing == "zero" else "excused")
        students = sheet.student_ids(missing_rows)
        notices.append(
            catalogue.missing_work(
                students=students, is_peer_reviewed=bool(assignment.reviews), missing=assignment.missing
            )
        )
    doubtful_rows = marks.index[marks["in_doubt"] & marks["grade"].isna() & ~is_overridden]
    if len(doubtful_rows):
        notices.append(catalogue.in_doubt(students=sheet.student_ids(doubtful_rows)))
    return notices


def _describe_lack_of_work(marks: pd.DataFrame, row: int, assignment: Assignment) -> str:
    if marks.at[row, "unreviewed"]:
        return "work unreviewed"
    if marks.at[row, "not_submitted"]:
        return "work not submitted"
    return "no reviewed work" if assignment.reviews else "no mark"


def _report_changes_since_release(
    sheet: MarkSheet, marks: pd.DataFrame, release: pd.DataFrame, is_overridden: Bools
) -> list[Notice]:
    """Add notes, and return warnings, where today's files differ from the released grades."""
    notices = []
    would_change = differs_from_release(marks)
    for row, grade_now in marks.loc[would_change, "now"].items():
        outcome = "have no grade" if np.isnan(grade_now) else f"be {format_fixed(grade_now)}"
        sheet.add_note([row], f"frozen; would now {outcome}")
    if would_change.any():
        count = int(would_change.sum())
        change = (marks["now"] - marks["released"]).abs()
        if change.max() > 0:
            (student,) = sheet.student_ids([change.idxmax()])
            notices.append(catalogue.frozen_would_change(count=count, largest_change=change.max(), student=student))
        else:
            notices.append(catalogue.frozen_would_change(count=count))

    new_rows = marks.index[marks["released"].isna() & marks["now"].notna() & ~is_overridden]
    if len(new_rows):
        sheet.add_note(new_rows, "not in the release")
        notices.append(catalogue.not_released(students=sheet.student_ids(new_rows)))
    undone_rows = marks.index[release["overridden"].eq(True) & ~is_overridden]
    if len(undone_rows):
        notices.append(catalogue.override_undone(students=sheet.student_ids(undone_rows)))
    return notices


def differs_from_release(marks: pd.DataFrame) -> pd.Series:
    """Tell, for each row of a ledger's marks, whether today's files give another grade than the frozen one."""
    return marks["released"].notna() & (marks["released"] != marks["now"])
