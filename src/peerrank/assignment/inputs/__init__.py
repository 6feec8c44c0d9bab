"""Read the lists that a user gives into `ReviewConstraints`.

Either a class reviews its own work, which is read here, or a `committee` reviews a separate list of papers. `bid_table`
reads the bids, `earlier_plan` reads the plan to keep, `done` tells which of its reviews were done, and `names` finds
the people and papers that a cell names.
"""

import re
from collections.abc import Iterable
from functools import cache

import numpy as np
import pandas as pd

from peerrank.assignment import notices
from peerrank.assignment.constraints import ReviewConstraints
from peerrank.assignment.inputs.bid_table import add_bids
from peerrank.assignment.inputs.committee import read_committee
from peerrank.assignment.inputs.earlier_plan import read_earlier_plan
from peerrank.assignment.options import AssignOptions
from peerrank.data.ids import code_ids
from peerrank.errors import InputError
from peerrank.io.options import ReadOptions
from peerrank.io.roster import Roster, read_conflicts, read_roster
from peerrank.io.table import TableInput, read_table
from peerrank.notices import Notice
from peerrank.stats.arrays import Ints
from peerrank.stats.balanced_assignment import NO_CAP
from peerrank.stats.eligibility import Bar
from peerrank.wording import quoted

_CAP_HEADINGS = ("cap", "quota", "capacity", "max reviews", "max papers", "max load")
_COMMITTEE_CAP_HEADINGS = (*_CAP_HEADINGS, "max", "limit")
_WHOLE_NUMBER = re.compile(r"(?P<digits>\d{1,9})([.,]0+)?")


def read_constraints(data: TableInput, options: AssignOptions) -> ReviewConstraints:
    """Read the roster, and any lists of items, conflicts and bids, and any earlier plan."""
    roster_options = ReadOptions(sheet=options.sheet, encoding=options.encoding)
    roster = read_roster(data, student=options.student, group=options.group, options=roster_options)
    file_options = ReadOptions(encoding=options.encoding)
    if options.items is None:
        constraints = _read_class(roster, options, file_options)
        constraints.roster_caps = _read_caps(constraints, _CAP_HEADINGS)
    else:
        constraints = read_committee(roster, options, file_options)
        constraints.roster_caps = _read_caps(constraints, _COMMITTEE_CAP_HEADINGS)
    if options.bids is not None:
        add_bids(constraints, read_table(options.bids, file_options))
    if options.keep is not None:
        # We wrote this file, so the encoding of the user's own lists does not apply to it.
        constraints.earlier = read_earlier_plan(read_table(options.keep), constraints, options)

    is_class = options.items is None
    if options.conflicts and not constraints.n_conflicted.any():
        constraints.warnings.append(notices.conflicts_idle(is_class=is_class))
    if constraints.unknown_names:
        unknown = sorted(constraints.unknown_names)
        constraints.warnings.append(notices.conflicts_unmatched(names=unknown, is_class=is_class))
    return constraints


def _read_class(roster: Roster, options: AssignOptions, file_options: ReadOptions) -> ReviewConstraints:
    """Return the constraints for students who review each other's work."""
    rater_of_row, rater_ids = code_ids(roster.students)
    warnings = list(roster.warnings)
    item_of_row, item_ids = code_ids(roster.students if options.individual else _group_work_ids(roster, warnings))
    conflicting_rows, unknown_names = read_conflicts(roster, options.conflicts or (), file_options)
    item_of_rater = item_of_row[np.argsort(rater_of_row)]
    authors = pd.Series(rater_ids).groupby(item_of_rater).agg("; ".join).to_numpy()
    constraints = ReviewConstraints(
        roster=roster,
        rater_of_row=rater_of_row,
        rater_ids=rater_ids,
        items=pd.DataFrame({"item": item_ids, "authors": authors}),
        unknown_names=unknown_names,
        warnings=warnings,
    )
    for team in constraints.teams():
        constraints.excluded.append(Bar(team, frozenset(item_of_rater[list(team)].tolist())))

    # A group is coded only once, however many conflicts name it.
    raters_in = cache(lambda rows: frozenset(rater_of_row[list(rows)].tolist()))
    work_of = cache(lambda rows: frozenset(item_of_row[list(rows)].tolist()))
    for reviewer_rows, author_rows in conflicting_rows:
        constraints.add_conflict(raters_in(reviewer_rows), work_of(author_rows))
    return constraints


def _group_work_ids(roster: Roster, warnings: list[Notice]) -> list[str]:
    """Return the id of each row's submission: the student's group, or the student if they have none."""
    rows = list(zip(roster.students, roster.groups, strict=True))
    ungrouped = sorted(student for student, group in rows if not group)
    clashes = sorted(set(ungrouped).intersection(roster.groups))
    if clashes:
        raise InputError(f"{quoted(clashes[0])} is both a group and a student with no group. Rename one of them.")
    if ungrouped and roster.group_column is not None:
        warnings.append(notices.no_group(students=ungrouped))
    return [group or student for student, group in rows]


def _read_caps(constraints: ReviewConstraints, headings: Iterable[str]) -> Ints:
    """Return each rater's cap in the roster, or NO_CAP where it gives none."""
    caps = np.full(len(constraints.rater_ids), NO_CAP)
    table = read_table(constraints.roster.cells)
    column = table.find(*headings)
    if column is None:
        return caps
    for rater, cell in zip(constraints.rater_of_row, table.texts(column), strict=True):
        number = _WHOLE_NUMBER.fullmatch(cell)
        if number:
            caps[rater] = int(number["digits"])
        elif cell:
            raise InputError(
                f"{quoted(constraints.rater_ids[rater])} has {quoted(cell)} as {quoted(table.columns[column])}. "
                "A cap is a whole number, or blank for none."
            )
    return caps
