"""Criteria made into one score a review: their plain sum, or a rubric's weighted total out of 100."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from peerrank.data.build import build_scores, with_dropped
from peerrank.data.names import folded
from peerrank.data.questions import Scores
from peerrank.data.vocabulary import is_total
from peerrank.errors import InputError, Notice
from peerrank.wording import counted, listed, quoted

_MOST_OF_A_SCALE = 0.75


def summed(criteria: Sequence[Scores], *, scale_given: bool = False) -> tuple[Scores, list[Notice]]:
    """The totals, and any warnings. A review that lacks a criterion of its task is left out: blank is never zero.

    With `scale_given`, the criteria's scale is the user's, who may have meant that of the total.
    """
    table = pd.concat([_by_review(criterion) for criterion in criteria], axis=1)
    existing = _existing_total(criteria, table)
    warnings = [
        Notice("total_not_added", f"{quoted(criteria[at].name)} is already a total, so it is not added in.")
        for at in existing
    ]
    table = table.iloc[:, [at for at in range(len(criteria)) if at not in existing]]
    criteria = [criterion for at, criterion in enumerate(criteria) if at not in existing]

    asked = table.notna().groupby(level="task").transform("any")
    whole = (table.notna() == asked).all(axis=1) & asked.any(axis=1)
    if not whole.any():
        raise InputError(f"No review answers all of {listed(c.name for c in criteria)}. Choose criteria with --value.")
    for role, levels in (("item", ["task", "item"]), ("rater", ["rater"])):
        kept = whole.groupby(level=levels).any()
        if len(lost := kept.index[~kept].get_level_values(role)):
            warnings.append(
                Notice(
                    "incomplete_reviews",
                    f"Left out {counted(len(lost), role)} with no review that answers every criterion: {listed(lost)}. "
                    "If a blank means 0, fill it in; --value chooses the criteria.",
                )
            )
    totals = table[whole].sum(axis=1)
    scales = [criterion.scale for criterion in criteria if criterion.scale]
    scale = tuple(np.sum(scales, axis=0).tolist()) if len(scales) == len(criteria) and asked.all(axis=None) else None
    if scale_given and scales:
        low, high = scales[0]
        if totals.between(low, high).all():
            scale = (low, high)
        elif table.max(axis=None) < low + _MOST_OF_A_SCALE * (high - low):
            warnings.append(
                Notice(
                    "scale_of_criteria",
                    f"--scale {low:g},{high:g} is taken as each criterion's, as the totals run from "
                    f"{totals.min():g} to {totals.max():g}.",
                )
            )
    known = set.intersection(*(set(criterion.gold) for criterion in criteria))
    total, _ = build_scores(
        " + ".join(criterion.name for criterion in criteria),
        score=totals.to_numpy(dtype=np.float64, copy=True),
        **{role: totals.index.get_level_values(role) for role in ("task", "item", "rater")},
        scale=scale,
        lower_is_better=criteria[0].lower_is_better,
        anonymous=any(criterion.anonymous for criterion in criteria),
        gold={key: sum(criterion.gold[key] for criterion in criteria) for key in known},
    )
    for criterion in criteria:
        for reason, count in criterion.dropped.items():
            total = with_dropped(total, reason, count)
    return with_dropped(total, "review lacks a criterion", int((~whole).sum())), warnings


def _by_review(scores: Scores) -> pd.Series:
    ids = [scores.tasks[scores.item_task[scores.item]], scores.items[scores.item], scores.raters[scores.rater]]
    return pd.Series(scores.score, pd.MultiIndex.from_arrays(ids, names=["task", "item", "rater"]))


def _existing_total(criteria: Sequence[Scores], table: pd.DataFrame) -> list[int]:
    """The positions of the columns named as totals or means, else of one that equals the sum of two or more others."""
    named = [at for at, criterion in enumerate(criteria) if is_total(folded(criterion.name).split())]
    if named:
        return named if len(named) < len(criteria) else []
    everything = table.sum(axis=1)
    for at in range(len(criteria)) if len(criteria) > 2 else ():
        own = table.iloc[:, at].dropna()
        if np.allclose(2 * own, everything[own.index]):
            return [at]
    return []
