"""Compare a plan with the earlier one that it keeps: what changed and why, and where each answer goes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from peerrank.assignment import notices
from peerrank.assignment.earlier import EarlierPlan
from peerrank.assignment.plans import Plan
from peerrank.data.names import header_key
from peerrank.stats.eligibility import Eligibility


def compare_with_earlier(plan: Plan, earlier: EarlierPlan, eligible: Eligibility) -> Plan:
    """Return the plan with its changes, and with the earlier answers beside the reviews that stay."""
    keys = list(earlier.reviews.columns)
    assignments = plan.assignments
    if "winner" in assignments and "winner" in map(header_key, earlier.answers.columns):
        assignments = assignments.drop(columns="winner")  # The earlier round brings its own.
    earlier_row = pd.MultiIndex.from_frame(earlier.reviews).get_indexer(pd.MultiIndex.from_frame(assignments[keys]))
    is_removed = ~np.isin(np.arange(len(earlier.reviews)), earlier_row)
    removed = earlier.reviews.assign(change="removed", reason=_reasons_to_remove(earlier, eligible))[is_removed]
    added = assignments.loc[earlier_row < 0, keys]
    added = added.assign(change="added", reason=_reasons_to_add(added, earlier))
    changes = pd.concat([removed, added]).sort_values(["rater", "change", *keys[1:]], ignore_index=True)

    leavers = set(earlier.reviews["rater"][earlier.rater < 0])
    counts = {
        "kept": int((~is_removed).sum()),
        "removed": len(removed),
        "added": len(added),
        "to_tell": len(set(changes["rater"]) - leavers),
    }

    # The row -1, of a new review, is not in the index, and so gets blanks.
    answers = earlier.answers.reindex(earlier_row).reset_index(drop=True)
    plan = replace(
        plan, assignments=assignments.join(answers), changes=changes, counts={**plan.counts, "changes": counts}
    )
    is_withdrawn = is_removed & earlier.is_done
    if not is_withdrawn.any():
        return plan
    withdrawn = earlier.reviews.join(earlier.answers)[is_withdrawn].sort_values(keys, ignore_index=True)
    warning = notices.answers_withdrawn(count=len(withdrawn), raters=withdrawn["rater"].unique().tolist())
    return replace(plan, withdrawn=withdrawn, warnings=[*plan.warnings, warning])


def _reasons_to_remove(earlier: EarlierPlan, eligible: Eligibility) -> np.ndarray:
    """Return, for each earlier review, why it would have had to go. The first reason that applies is given."""
    reasons = {
        "the reviewer left": earlier.rater < 0,
        "the work is gone": (earlier.items < 0).any(axis=1),
        "no longer allowed": ~earlier.is_allowed(eligible),
    }
    return np.select(list(reasons.values()), list(reasons), "to balance the plan")


def _reasons_to_add(added: pd.DataFrame, earlier: EarlierPlan) -> np.ndarray:
    """Return why each review was added."""
    earlier_items = earlier.reviews.drop(columns="rater").to_numpy().ravel()
    reasons = {
        "a new reviewer": ~added["rater"].isin(earlier.reviews["rater"]),
        "new work": ~added.drop(columns="rater").isin(set(earlier_items)).all(axis=1),
    }
    return np.select(list(reasons.values()), list(reasons), "to balance the plan")
