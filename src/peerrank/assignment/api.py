"""Run `assign`, from the roster to who reviews what."""

from typing import Any

import numpy as np
import pandas as pd

from peerrank.assignment.changes import compare_with_earlier
from peerrank.assignment.constraints import ReviewConstraints
from peerrank.assignment.inputs import read_constraints
from peerrank.assignment.lists import make_lists
from peerrank.assignment.options import AssignOptions
from peerrank.assignment.plans import Plan, plan_pairs, plan_reviews
from peerrank.assignment.result import AssignResult
from peerrank.io.table import TableInput
from peerrank.options import takes
from peerrank.report.result import paths_among
from peerrank.stats.arrays import Ints
from peerrank.stats.balanced_assignment import NO_CAP

__all__ = ["AssignResult", "assign"]


@takes(AssignOptions)
def assign(roster: TableInput, options: AssignOptions) -> AssignResult:
    """Decide who reviews what, with loads as even as they can be.

    Nobody reviews their own or their group's work, or against a conflict. The design is connected where that is
    possible, and a warning says why where it is not. With `keep`, joiners and leavers change an earlier plan as little
    as these rules allow, and its answers are carried over.

    Parameters
    ----------
    roster : a path or a DataFrame
        The students or reviewers, with any groups, conflicts and caps.
    {options}

    Raises
    ------
    InputError
        If the request cannot be met. It says which constraint is in the way.

    Examples
    --------
    >>> result = peerrank.assign("examples/assign/roster.csv", 6)
    >>> result.connected, set(result.assignments["item"].value_counts())
    (True, {6})
    """
    constraints = read_constraints(roster, options)
    cap = constraints.caps(default=options.cap)
    make_plan = plan_pairs if options.pairs else plan_reviews
    eligible = constraints.eligibility()
    plan = make_plan(constraints, eligible, cap, options)
    if constraints.earlier is not None:
        plan = compare_with_earlier(plan, constraints.earlier, eligible)
    return AssignResult(
        assignments=plan.assignments,
        lists=make_lists(plan, constraints, options.item_columns),
        changes=plan.changes,
        withdrawn=plan.withdrawn,
        items=constraints.items.assign(**plan.item_columns),
        raters=_rater_table(constraints, plan, cap),
        connected=bool(plan.item_columns["part"].max() == 1),
        counts=_counts(constraints, plan),
        warnings=[*constraints.warnings, *plan.warnings],
        settings={
            "reviews": options.reviews,
            "student": constraints.roster.student_column,
            "group": constraints.roster.group_column,
            **{name: getattr(options, name) for name in ("individual", "seed", "pairs", "cap")},
        },
        _inputs=paths_among(roster, options.conflicts, options.items, options.bids),
        _kept=paths_among(options.keep),
        _nouns=options.nouns,
    )


def _rater_table(constraints: ReviewConstraints, plan: Plan, cap: Ints) -> pd.DataFrame:
    groups = np.array(constraints.roster.groups)[np.argsort(constraints.rater_of_row)]
    table = pd.DataFrame({"rater": constraints.rater_ids, "group": groups}).assign(**plan.rater_columns)
    if (cap < NO_CAP).any():
        table["cap"] = pd.Series(cap, dtype="Int64").mask(cap == NO_CAP)
    return table


def _counts(constraints: ReviewConstraints, plan: Plan) -> dict[str, Any]:
    dropped = dict(constraints.roster.dropped)
    if constraints.unknown_names:
        dropped["conflict with an unknown name"] = len(constraints.unknown_names)
    return {
        "judgements": len(plan.assignments),
        "items": len(constraints.items),
        "raters": len(constraints.rater_ids),
        "dropped": dropped,
        "barred": int(constraints.n_conflicted.sum()),
        **constraints.counts,
        **plan.counts,
    }
