"""What staff decide after the fit: overrides, and grades that were released and must stay."""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from peerrank.courses.cohort import Cohort, Sheet
from peerrank.courses.policy import naming, perhaps
from peerrank.courses.scale import stated_maximum
from peerrank.data.names import folded
from peerrank.io.table import RawTable, read_table
from peerrank.stats.arrays import Floats
from peerrank.wording import listed, quoted

OVERRIDDEN = "overridden from"
"""Opens a grade's note, with the grade before. From that, a frozen run knows not to add a change twice."""
_BEFORE = re.compile(OVERRIDDEN + r" (\d+(?:\.\d+)?|no grade)")
_EXCUSED = ("excused", "ex")


class Override(NamedTuple):
    row: int
    grade: float
    change: float
    """With NaN for both, the student is excused."""
    reason: str
    place: str


def read_overrides(path: Path, cohort: Cohort) -> dict[str, list[Override]]:
    """By assignment, in the order of the file. One that cannot be applied stops the run, as someone was promised it."""
    names = {folded(one.name): one.name for one in cohort.policy.assignment}
    overrides = defaultdict(list)
    with naming("overrides"):
        table = read_table(path)
        students, assignments, reasons = (
            table.texts(table.require(name)) for name in ("student", "assignment", "reason")
        )
        if table.find("grade", "change") is None:
            table.require("grade")
        grades, changes = (table.texts(name) if table.has(name) else [""] * len(table) for name in ("grade", "change"))
        numbers = np.array([_out_of_100(table, name) for name in ("grade", "change")])
        seen = set()
        for line, (student, name, reason) in enumerate(zip(students, assignments, reasons, strict=True)):
            rows, (grade, change) = cohort.roster.rows_named(student), numbers[:, line].tolist()
            if not rows:
                raise table.error(
                    f"{quoted(student)} is not on the roster.{perhaps(student, cohort.roster.students)}",
                    line,
                    code="not_on_roster",
                )
            if len(rows) > 1:
                ids = listed(cohort.roster.students[row] for row in rows)
                raise table.error(f"{quoted(student)} could be any of {ids}. Write the id.", line, code="shared_name")
            if folded(name) not in names:
                raise table.error(
                    f"there is no assignment {quoted(name)}. They are {listed(names.values(), 30)}.", line
                )
            if bool(grades[line]) == bool(changes[line]):
                raise table.error("give either a 'grade' or a 'change'.", line)
            if not (0 <= grade <= 100 or abs(change) <= 100 or folded(grades[line]) in _EXCUSED):
                raise table.error(
                    f"{quoted(grades[line] or changes[line])} will not do. A grade is from 0 to 100, or 'excused', "
                    "and a change is points out of 100, such as 5 or -5.",
                    line,
                )
            if not reason:
                raise table.error("an override needs a 'reason'.", line)
            if (entry := (rows[0], folded(name), changes[line], folded(reason))) in seen and changes[line]:
                raise table.error("it repeats an earlier row. If the change counts twice, give another reason.", line)
            seen.add(entry)
            overrides[names[folded(name)]].append(Override(rows[0], grade, change, reason, table.place(line)))
    return overrides


def _out_of_100(table: RawTable, name: str) -> Floats:
    """NaN for what is no number. `45/50` is 90."""
    cells = table.cells(name) if table.has(name) else [""] * len(table)
    return np.asarray(
        table.parse_numbers(cells).values * np.nan_to_num([100 / stated_maximum(c) for c in cells], nan=1)
    )


def read_release(sheet: Sheet) -> pd.DataFrame:
    """By student: the `work`, `reviewing` and `factor` that were released, and the grade `before` any override."""
    policy = sheet.assignment
    assert policy.frozen is not None
    with naming("frozen", policy):
        table = read_table(policy.frozen / "grades.csv" if policy.frozen.is_dir() else policy.frozen)
        students, names = (table.texts(table.require(name)) for name in ("student", "assignment"))
        columns = {name: table.numbers(name) if table.has(name) else np.nan for name in ("work", "reviewing", "factor")}
        release = pd.DataFrame({"student": students, "before": table.numbers(table.require("grade")), **columns})
        notes = pd.Series(table.texts("note") if table.has("note") else "", release.index, dtype=object)
        earlier = notes.str.extract(f"^{_BEFORE.pattern}")[0]
        release["overridden"] = earlier.notna()
        release["before"] = pd.to_numeric(earlier, errors="coerce").where(earlier.notna(), release["before"])
        release = release[[folded(name) == folded(policy.name) for name in names]]
        if release.empty:
            raise table.error(f"it has no grades for this assignment, only for {listed(dict.fromkeys(names), 30)}.")
        if (wrong := (release["before"] < 0) | (release["before"] > 100)).any():
            raise table.error("a grade is from 0 to 100.", int(wrong.idxmax()))
        given = release["student"].tolist()
        rows = release["student"].map(
            sheet.find(sheet.keyed_for(given), given, "Released grades of students", "They are left out.")
        )
        if rows.isna().all():
            raise table.error("none of its students is on the roster.", code="roster_mismatch")
        if (twice := rows.duplicated() & rows.notna()).any():
            raise table.error("the student has a second grade for this assignment.", int(twice.idxmax()))
    return release[rows.notna()].set_axis(rows.dropna().astype(int)).reindex(sheet.marks.index)
