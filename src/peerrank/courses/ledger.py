"""From the marks to the grade, a step at a time, and from the grades to the term's total.

Each step is the difference of two running totals rounded to hundredths, so the steps add up to the grade exactly.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from peerrank.courses.appeals import OVERRIDDEN, Override
from peerrank.courses.cohort import Sheet
from peerrank.courses.policy import Assignment, naming
from peerrank.errors import InputError
from peerrank.stats.arrays import Floats

_PARTS = {"work": 2, "reviewing": 2, "factor": 4}


class Ledger(NamedTuple):
    marks: pd.DataFrame
    """The sheet's, as they count, with `grade`, `excused` and `zeroed`. Under a freeze, the grade was `released` and
    would be another `now`, `fitted` is today's mark for the work, and that for reviewing may no longer be `explained`
    by today's counts."""
    steps: pd.DataFrame
    """`row`, `kind`, `points`, the running `total`, and an override's `reason`."""


def settle(sheet: Sheet, release: pd.DataFrame | None, overrides: Sequence[Override]) -> Ledger:
    policy, marks = sheet.assignment, sheet.marks.round(_PARTS)
    absent = marks["work"].isna() & ~marks["in_doubt"]
    marks["fitted"], marks["explained"] = marks["work"].mask(marks["in_doubt"]), marks["due"].notna()
    marks["zeroed"], marks["excused"] = absent & (policy.missing == "zero"), absent & (policy.missing == "excused")
    marks.loc[marks["zeroed"], "work"] = 0.0
    marks["now"], marks["released"] = _running(marks, policy)["reviewing"], np.nan
    if release is not None:
        kept = release["before"].notna()
        marks["released"] = release["before"].round(2)
        marks["explained"] &= ~kept | (release["reviewing"] == marks["reviewing"])
        marks.loc[kept, list(_PARTS)] = release.loc[kept, list(_PARTS)]
        marks["zeroed"] &= marks["work"] == 0
        marks.loc[kept, ["excused", "in_doubt"]] = False
    running = _running(marks, policy)
    running["released"] = marks["released"].fillna(running["reviewing"])
    grade = running["released"].to_numpy(copy=True)

    totals = running.ffill(axis=1).fillna(0).to_numpy()
    points = np.diff(totals, axis=1, prepend=0).round(2)
    reviewed = marks["reviewing"].notna() & (policy.review_share > 0)
    always = {"mean": True, "fitted": marks["mean"].isna(), "work": marks["fitted"].isna()}
    always |= {"factor": marks["factor"].notna(), "reviewing": reviewed}
    shown = (points != 0) | (
        pd.DataFrame(always).reindex(columns=running.columns, fill_value=False) & running.notna()
    ).to_numpy()
    row, kind = np.nonzero(shown & ~np.isnan(grade)[:, None])
    steps = pd.DataFrame(
        {
            "row": row,
            "kind": running.columns[kind],
            "points": points[row, kind] + 0.0,
            "total": totals[row, kind],
            "reason": "",
        }
    )
    if overrides:
        steps = pd.concat([steps, _override(sheet, marks, grade, overrides)]).sort_values("row", kind="stable")
    marks["grade"] = grade
    _tell(sheet, marks, absent, release, overrides)
    return Ledger(marks, steps.reset_index(drop=True))


def _running(marks: pd.DataFrame, policy: Assignment) -> pd.DataFrame:
    """The grade so far after each kind of step. A part that a student lacks changes nothing."""
    shared = marks["work"] * (1 + policy.contribution_share * (marks["factor"].fillna(1) - 1))
    capped, share = shared.clip(upper=100), policy.review_share * marks["reviewing"].notna()
    totals = {
        "mean": marks["mean"].where(marks["work"].notna() & marks["fitted"].notna()),
        "fitted": marks["fitted"].where(marks["work"].notna()),
        "work": marks["work"],
        "factor": shared,
        "cap": capped,
    }
    totals |= {"share": capped * (1 - share), "reviewing": capped * (1 - share) + share * marks["reviewing"].fillna(0)}
    return pd.DataFrame(totals).round(2).mask(marks["in_doubt"], axis=0)


def _override(sheet: Sheet, marks: pd.DataFrame, grade: Floats, overrides: Sequence[Override]) -> pd.DataFrame:
    """Changes `grade` in place, and gives the steps."""
    before, steps = grade.copy(), []
    for one in overrides:
        old = grade[one.row]
        if np.isnan(old) and not np.isnan(one.change):
            with naming("overrides"):
                raise InputError(f"{one.place}: {sheet.listed([one.row])} has no grade to change. Give a 'grade'.")
        new = grade[one.row] = np.round(one.grade if np.isnan(one.change) else np.clip(old + one.change, 0, 100), 2)
        marks.loc[one.row, "excused"] = np.isnan(new)
        points = round(np.nan_to_num(new) - np.nan_to_num(old), 2)
        steps.append((one.row, "excused" if np.isnan(new) else "override", points, new, one.reason))
    table = pd.DataFrame(steps, columns=["row", "kind", "points", "total", "reason"])
    for row, reasons in table.groupby("row")["reason"]:
        was = "no grade" if np.isnan(before[row]) else f"{before[row]:.2f}"
        sheet.notes[row].insert(
            0, f"{OVERRIDDEN} {was}{' to excused' * bool(np.isnan(grade[row]))}: {'; '.join(reasons)}"
        )
    return table


def _tell(
    sheet: Sheet, marks: pd.DataFrame, absent: pd.Series, release: pd.DataFrame | None, overrides: Sequence[Override]
) -> None:
    policy, decided = sheet.assignment, marks.index.isin([one.row for one in overrides])
    lack = "no reviewed work" if policy.reviews else "no mark"
    for row in marks.index[absent]:
        sheet.notes[row].insert(int(decided[row]), lack)
    open_ = absent & ~decided & (marks["released"].isna() | marks["zeroed"])
    if policy.missing is not None:
        sheet.note(marks.index[open_], "counted as 0" if policy.missing == "zero" else "excused")
    if open_.any():
        effect = {
            None: 'They have no grade and no total. Give each an override, or set missing = "zero" or "excused".',
            "zero": 'The work counts as 0, since missing = "zero".',
            "excused": 'Their totals leave it out, since missing = "excused".',
        }[policy.missing]
        sheet.warn("missing_work", f"There is {lack} for {sheet.listed(marks.index[open_])}. {effect}")
    if len(unsure := marks.index[marks["in_doubt"] & marks["grade"].isna() & ~decided]):
        sheet.warn("in_doubt", f"No grade for {sheet.listed(unsure)}, until it is clear what is theirs.")
    if release is None:
        return
    moved = marks["released"].notna() & (marks["released"] != marks["now"])
    for row, now in marks.loc[moved, "now"].items():
        sheet.note([row], f"frozen; would now {'have no grade' if np.isnan(now) else f'be {now:.2f}'}")
    if moved.any():
        change = (marks["now"] - marks["released"]).abs()
        largest = f", by up to {change.max():.2f} (for {sheet.listed([change.idxmax()])})" if change.max() > 0 else ""
        sheet.warn(
            "frozen_would_change",
            f"The grades are frozen. Otherwise {moved.sum():,} would change{largest}; see changes.csv.",
        )
    if len(fresh := marks.index[marks["released"].isna() & marks["now"].notna() & ~decided]):
        sheet.note(fresh, "not in the release")
        sheet.warn("not_released", f"No grade was released for {sheet.listed(fresh)}, so theirs is new.")
    if len(undone := marks.index[release["overridden"].eq(True) & ~decided]):
        sheet.warn(
            "override_undone",
            f"The released grades of {sheet.listed(undone)} had overrides, now gone from the file and undone.",
        )


def totals_of(grades: pd.DataFrame, excused: pd.DataFrame, zeroed: pd.DataFrame, weights: Floats) -> pd.DataFrame:
    """From students x assignments. `total` waits for every grade that counts; `so_far` is over those that there are."""
    lacking = grades.isna() & ~excused & (weights > 0)
    with np.errstate(invalid="ignore"):
        so_far = (grades.fillna(0).to_numpy() @ weights / (grades.notna().to_numpy() @ weights)).round(2)
    names, kinds = grades.columns.to_numpy(), ("no grade for", "excused from", "missing work counted as 0 in")
    notes = [
        "; ".join(f"{kind} {', '.join(names[chosen])}" for kind, chosen in zip(kinds, own, strict=True) if chosen.any())
        for own in np.stack([lacking, excused, zeroed], axis=1)
    ]
    return pd.DataFrame({"total": np.where(lacking.any(axis=1), np.nan, so_far), "so_far": so_far, "note": notes})
