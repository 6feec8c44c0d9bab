"""A row for every student on the roster, whether or not they were reviewed or did their reviews."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from peerrank.grading.enrolment import Owners, student_rows
from peerrank.grading.graded import Graded
from peerrank.io.roster import Roster
from peerrank.wording import counted, listed

_GRADE_COLUMNS = {"grade": "score", "low": "low", "high": "high"}


def gradebook_of(graded: Sequence[Graded], owners: Owners, roster: Roster, warnings: list[str]) -> pd.DataFrame:
    if strays := sorted({item for (_, item), rows in owners.items() if not rows}):
        warnings.append(f"Not in the gradebook, as nobody on the roster owns them: items {listed(strays)}.")
    if any(one.units == "relative" for one in graded):
        warnings.append("The gradebook holds relative scores, not grades. For grades, add --gold or --curve MEAN,SD.")

    columns: dict[str, Any] = {}
    notes: list[list[str]] = [[] for _ in roster.students]
    for one in graded:
        columns |= _grade_columns(one, owners, notes, named=len(graded) > 1)
    grades = np.array([column for name, column in columns.items() if name.startswith("grade")])
    if ungraded := [student for student, no in zip(roster.students, np.isnan(grades).all(axis=0), strict=True) if no]:
        warnings.append(f"No grade for {counted(len(ungraded), 'student')}; see the gradebook: {listed(ungraded)}.")
    columns["reviews_done"] = _reviews_done(graded, roster, notes, warnings)
    columns["note"] = ["; ".join(dict.fromkeys(note)) for note in notes]

    names = list(roster.cells.columns)
    kept = [*roster.id_columns, *([names.index(roster.group_column)] if roster.group_column in names else [])]
    return pd.concat([roster.cells.iloc[:, sorted(set(kept))], pd.DataFrame(columns)], axis=1)


def _grade_columns(graded: Graded, owners: Owners, notes: list[list[str]], *, named: bool) -> dict[str, Any]:
    """One grade a student where tasks are sections of the class, and one a task where students are in several."""
    owned = graded.items.assign(
        row=[owners[key] for key in zip(graded.items["task"], graded.items["item"], strict=True)]
    )
    owned = owned.explode("row").dropna(subset="row").astype({"row": int})
    by_task = owned.drop_duplicates(["row", "task"])["row"].duplicated().any()
    columns: dict[str, Any] = {}
    for task, rows in owned.groupby("task", sort=False) if by_task else [("", owned)]:
        label = " ".join(filter(None, [graded.name if named else "", task]))
        suffix, where = (f" {label}", f" in {label}") if label else ("", "")
        several = rows["row"].duplicated(keep=False)
        for row, items in rows[several].groupby("row")["item"]:
            notes[row].append(f"several submissions{where} ({', '.join(items)}): choose one")
        for row in set(range(len(notes))) - set(rows["row"]):
            notes[row].append(f"no reviewed submission{where}")
        single = rows[~several].set_index("row").reindex(range(len(notes)))
        columns |= {name + suffix: single[source].to_numpy() for name, source in _GRADE_COLUMNS.items()}
        columns["reviews_received" + suffix] = np.bincount(rows["row"], rows["reviews"], len(notes)).astype(np.int64)
    return columns


def _reviews_done(graded: Sequence[Graded], roster: Roster, notes: list[list[str]], warnings: list[str]) -> pd.Series:
    if all(one.raters.empty for one in graded):  # The reviewers are anonymous.
        return pd.Series(pd.NA, range(len(notes)), dtype="Int64")
    # The criteria of one review are separate questions, so the largest count is taken, not the sum.
    most: Counter[str] = Counter()
    for one in graded:
        most |= Counter(dict(zip(one.raters["rater"], one.raters["reviews"], strict=True)))
    total, strangers = np.zeros(len(notes), dtype=np.int64), []
    for rater, count in most.items():
        rows = student_rows(roster, rater)
        total[rows] += count
        strangers += [] if rows else [rater]
    if strangers:
        warnings.append(f"Raters who are not on the roster: {listed(sorted(strangers))}. Their reviews still count.")
    for row in np.flatnonzero(total == 0):
        notes[row].append("did no reviews")
    return pd.Series(total)
