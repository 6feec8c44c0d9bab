"""What became of each triple and each conflict, and why, in words."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from peerrank.knowledge.conflicts import Decision, Settlement
from peerrank.knowledge.extractions import LIST_SEPARATOR, LISTS, MISSING_SCORE, PARTS, SCORES


def statuses(
    triples: pd.DataFrame, conflicts: pd.DataFrame, settlement: Settlement, threshold: float
) -> tuple[list[str], list[str]]:
    """The status and the reason of each triple. Later rules here overrule earlier ones."""
    old, kept, evidence = triples["old"].tolist(), settlement.kept.tolist(), triples["evidence"].tolist()
    parts = [triples[part].tolist() for part in PARTS]

    def named(triple: int) -> str:
        return f"'{' '.join(part[triple] for part in parts)}'" + (" in the graph" if old[triple] else "")

    def against(triple: int, other: int) -> str:
        return f"{named(other)} (evidence {evidence[triple]:.2f} against {evidence[other]:.2f})"

    status = ["accepted" if stays else "rejected" for stays in kept]
    passed, failed = f"score of at least {threshold:g}", f"score under {threshold:g}"
    reason = [
        "already in the graph" if known else passed if stays else failed for known, stays in zip(old, kept, strict=True)
    ]
    for first, second in conflicts.loc[conflicts["apart"], ["first", "second"]].to_numpy().tolist():
        if kept[first] and kept[second]:
            reason[first], reason[second] = (f"kept beside {named(t)}: their contexts differ" for t in (second, first))
    for loser, (winner, by) in settlement.losses.items():
        how = f", as {by} decided" if by else ""
        reason[loser] = f"lost to {named(winner)}{how}" if by else f"lost to {against(loser, winner)}"
        if kept[winner]:
            reason[winner] = f"won against {named(loser)}{how}" if by else f"won against {against(winner, loser)}"
        else:
            reason[loser] = f"rejected in a conflict with {named(winner)}{how}"
    for *pair, partial in conflicts.loc[settlement.open, ["first", "second", "partial"]].to_numpy().tolist():
        close = "at odds, in some contexts only, with" if partial else "close call with"
        for triple, other in (pair, pair[::-1]):
            if kept[triple]:
                status[triple] = "review"
                what = close if kept[other] else "outweighed by the low-scoring"
                reason[triple] = f"{what} {against(triple, other)}"
    return status, reason


def triple_table(triples: pd.DataFrame) -> pd.DataFrame:
    """The columns of `triples.csv`, for the triples of the batch."""
    batch = triples[triples["new"]].reset_index(drop=True)
    table = batch[[*PARTS, "score", "support", "status", "reason"]].join(batch[list(SCORES)].fillna(MISSING_SCORE))
    lists = {name: joined(batch[name]) for name in LISTS}
    return table.assign(evidence_weight=batch["evidence"], **lists, domain=batch["domain"])


def conflict_table(
    triples: pd.DataFrame, conflicts: pd.DataFrame, settlement: Settlement, decisions: Mapping[int, Decision]
) -> pd.DataFrame:
    """A row for each conflict: the new triple (of two new ones, that with more evidence), the other, the outcome."""
    old, evidence = triples["old"].to_numpy(), triples["evidence"].to_numpy()
    first, second = conflicts["first"].to_numpy(), conflicts["second"].to_numpy()
    in_order = np.where(old[first] == old[second], evidence[first] >= evidence[second], old[second])
    one, other = np.where(in_order, first, second), np.where(in_order, second, first)

    def side(chosen: np.ndarray) -> pd.DataFrame:
        rows = triples.loc[chosen].reset_index(drop=True)
        return rows[[*PARTS, "evidence", "support"]].assign(context=joined(rows["contexts"]))

    stays, other_stays = settlement.kept[one], settlement.kept[other]
    against_graph = old[other] & ~old[one]
    outcomes = {
        "review": settlement.open,
        "keep both": stays & other_stays,
        "keep new": stays & against_graph,
        "keep old": other_stays & against_graph,
        "keep first": stays,
        "keep other": other_stays,
    }
    grounds = {
        "context": conflicts["apart"].to_numpy() & stays & other_stays,
        "both were in the graph": old[one] & old[other] & stays & other_stays,
        "": settlement.open,
        "score": settlement.weak[one] | settlement.weak[other],
    }
    table = pd.concat([side(one), side(other).add_prefix("other_")], axis=1)
    table["within"] = np.select([against_graph, old[one]], ["batch and graph", "graph"], "batch")
    table["outcome"] = np.select(list(outcomes.values()), list(outcomes), "keep neither")
    decided_by = np.select(list(grounds.values()), list(grounds), "evidence").astype(object)
    decided_by[list(decisions)] = [decision.by for decision in decisions.values()]
    return table.assign(decided_by=decided_by)


def joined(lists: pd.Series) -> list[str]:
    return [LIST_SEPARATOR.join(values) for values in lists.tolist()]
