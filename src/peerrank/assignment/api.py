"""`peerrank.assign`: who reviews what."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from peerrank.assignment.design import Design, design_reviews, reviews_to_connect
from peerrank.assignment.eligibility import Eligibility
from peerrank.data.ids import code_ids
from peerrank.errors import InputError, OptionError
from peerrank.io.gold_and_weights import read_weights
from peerrank.io.options import ReadOptions
from peerrank.io.roster import Roster, read_conflicts, read_roster
from peerrank.io.table import TableInput
from peerrank.options import Column, check_count
from peerrank.progress import Progress, reporting_to
from peerrank.report.content import Block, Facts, Table
from peerrank.report.result import Result, paths_among
from peerrank.stats.arrays import Ids, Ints
from peerrank.wording import counted, listed, quoted


@dataclass(eq=False, repr=False, kw_only=True)
class AssignResult(Result):
    assignments: pd.DataFrame
    """`rater` and `item`, a row for each review to be done. With a `score` column it is input for `grade`."""
    items: pd.DataFrame
    """Each submission with its `authors`, its `reviews`, and the connected `part` of the design that it lies in."""
    raters: pd.DataFrame
    """Every student with the number of `reviews` that they are to do."""
    connected: bool
    """Whether any two submissions are linked by a chain of shared reviewers."""

    def _tables(self) -> dict[str, pd.DataFrame]:
        # Not items.csv and raters.csv, which would replace the result of `grade` in the same folder.
        return {"assignments": self.assignments, "submissions": self.items, "loads": self.raters}

    def _extras(self) -> dict[str, Any]:
        return {"connected": self.connected}

    def _overview(self) -> list[Block]:
        group, load = self.settings["group"], self.raters["reviews"]
        facts = {
            "Students": f"{len(self.raters):,}, by the column {quoted(self.settings['student'])}",
            "Groups": "none" if group is None else f"by the column {quoted(group)}",
            "Submissions": f"{len(self.items):,}, with {counted(self.settings['reviews'], 'review')} each",
            "Reviews for each student to do": _span(load.min(), load.max()),
            "Reviews barred by conflicts": f"{self.counts['barred']:,}",
            "Connected": "yes" if self.connected else f"no: {self.items['part'].max():,} separate parts",
        }
        if "weight" in self.items:
            facts["Mean weight of a submission's reviewers"] = _span(*self.items["weight"].agg(["min", "max"]).round(2))
        return [Facts(facts), Table(self.assignments)]


def assign(
    roster: TableInput,
    reviews: int,
    *,
    conflicts: TableInput | None = None,
    reliability_from: TableInput | Mapping[str, float] | None = None,
    student: Column | None = None,
    group: Column | None = None,
    individual: bool = False,
    sheet: Column | None = None,
    encoding: str | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> AssignResult:
    """Give each submission `reviews` reviewers from the roster, with loads as even as they can be.

    A group hands in one submission, unless `individual`; either way nobody reviews within their group, or against
    `conflicts`. The design is connected where that is possible, and a warning says why where it is not. With
    `reliability_from`, an earlier result's `raters`, every submission gets its share of the reliable reviewers.
    """
    if reviews is None:
        raise OptionError("--reviews must be given.")
    check_count("--reviews", reviews)
    check_count("--seed", seed, least=0)
    with reporting_to(progress):
        people = read_roster(roster, student=student, group=group, options=ReadOptions(sheet=sheet, encoding=encoding))
        rater, rater_ids = code_ids(people.students)
        own, item_ids = code_ids(_submissions(people, individual))
        listed_pairs, unknown = read_conflicts(people, conflicts, ReadOptions(encoding=encoding))
        eligible, barred = _eligibility(people, rater, own, listed_pairs)
        _check_possible(eligible, reviews, item_ids)
        weight, weight_warnings = (None, []) if reliability_from is None else read_weights(reliability_from, rater_ids)
        design = design_reviews(eligible, reviews, weight, seed)

    warnings: list[str] = [*people.warnings, *weight_warnings]
    if conflicts is not None and not barred:
        warnings.append("--conflicts bars no review. Each row needs two students or groups from the roster.")
    if unknown:
        warnings.append(f"Conflicts that name nobody on the roster had no effect: {listed(sorted(unknown))}.")
    if people.group_column is not None and not individual and "" in people.groups:
        alone = sorted(name for name, team in zip(people.students, people.groups, strict=True) if not team)
        warnings.append(f"Students with no group hand in work of their own: {listed(alone)}.")
    warnings += _load_warnings(design, eligible, rater_ids) + _connection_warnings(design, eligible)

    by_id = np.argsort(rater)
    seats = np.argsort(design.panels, axis=None, kind="stable")
    authors = pd.Series(rater_ids).groupby(own[by_id]).agg("; ".join).to_numpy()
    items = pd.DataFrame({"item": item_ids, "authors": authors, "reviews": reviews, "part": design.part + 1})
    raters = pd.DataFrame({"rater": rater_ids, "group": np.array(people.groups)[by_id], "reviews": design.load})
    if weight is not None:
        items["weight"], raters["weight"] = weight[design.panels].mean(axis=1), weight
    dropped = people.dropped | ({"conflict with an unknown name": len(unknown)} if unknown else {})
    return AssignResult(
        assignments=pd.DataFrame({"rater": rater_ids[design.panels.flat[seats]], "item": item_ids[seats // reviews]}),
        items=items,
        raters=raters,
        connected=design.obstacle is None,
        counts={"judgements": len(seats), "items": len(items), "raters": len(raters), "dropped": dropped}
        | {"barred": barred},
        warnings=warnings,
        settings={"reviews": reviews, "student": people.student_column, "group": people.group_column}
        | {"individual": individual, "seed": seed},
        _inputs=paths_among(roster, conflicts),
    )


def _submissions(people: Roster, individual: bool) -> list[str]:
    """The id of each student's own work."""
    if individual:
        return people.students
    groups = set(people.groups)
    for student, group in zip(people.students, people.groups, strict=True):
        if not group and student in groups:
            raise InputError(f"{quoted(student)} is both a group and a student with no group. Rename one of them.")
    return [group or student for student, group in zip(people.students, people.groups, strict=True)]


def _eligibility(people: Roster, rater: Ints, own: Ints, conflicts: set[tuple[int, int]]) -> tuple[Eligibility, int]:
    """Who may review what, and how many further pairs the conflicts bar."""
    size = len(rater), int(own.max()) + 1
    team = code_ids(people.groups).codes
    rows = pd.DataFrame({"team": np.where(team < 0, -1 - rater, team), "rater": rater, "item": own})
    ours = rows[["team", "rater"]].merge(rows[["team", "item"]].drop_duplicates())
    first, second = np.array(list(conflicts), dtype=np.int64).reshape(-1, 2).T
    eligible = Eligibility.barring(*size, np.append(ours["rater"], rater[first]), np.append(ours["item"], own[second]))
    return eligible, len(eligible.barred) - len(ours)


def _check_possible(eligible: Eligibility, reviews: int, item_ids: Ids) -> None:
    choices = eligible.choices_by_item
    if choices.min() >= reviews:
        return
    short = item_ids[choices < reviews]
    remedy = f"Ask for --reviews {choices.min()} or fewer." if choices.min() else "Check the groups and conflicts."
    raise InputError(
        f"Cannot give each submission {counted(reviews, 'review')}: of {counted(eligible.raters, 'student')}, "
        f"{choices.min():,} may review {quoted(item_ids[choices.argmin()])}, as the rest wrote it, share its author's "
        f"group or have a conflict with it. {f'{len(short):,} submissions fall short. ' * (len(short) > 1)}{remedy}"
    )


def _load_warnings(design: Design, eligible: Eligibility, rater_ids: Ids) -> list[str]:
    load = design.load
    if np.ptp(load) > 1:
        most, fewest = (listed(rater_ids[load == value], 3) for value in (load.max(), load.min()))
        return [
            f"Even loads are impossible: groups and conflicts leave some submissions too few reviewers to choose from, "
            f"or some students too little to review. The most even is from {load.min()} ({fewest}) to {load.max()} "
            f"({most})."
        ]
    if idle := int((load == 0).sum()):
        enough = -(-eligible.raters // eligible.items)
        return [f"There is nothing to review for {counted(idle, 'student')}. Work for all takes --reviews {enough}."]
    return []


def _connection_warnings(design: Design, eligible: Eligibility) -> list[str]:
    if design.obstacle is None:
        return []
    needed = reviews_to_connect(eligible)
    cause = {
        "too few reviews": f"With even loads it takes at least --reviews {needed} to link them.",
        "conflicts": "The groups and conflicts allow no connected design with loads this even.",
        "search limit": "The search found no way past the conflicts to link them, though one may exist.",
    }[design.obstacle]
    return [
        f"The design is not connected: the submissions fall into {design.part.max() + 1:,} parts that share no "
        f"reviewer, so a harsh reviewer cannot be told from weak work across parts. {cause}"
    ]


def _span(low: float, high: float) -> str:
    return f"{low:g}" if low == high else f"{low:g} to {high:g}"
