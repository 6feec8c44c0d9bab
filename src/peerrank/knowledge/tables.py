"""Make the result's tables, which say what became of each triple and each conflict, and why."""

import json
from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from peerrank.knowledge.conflicts import Decision, Resolution
from peerrank.knowledge.extractions import LIST_SEPARATOR, LISTS, MISSING_SCORE, PARTS, SCORES
from peerrank.report.rounding import format_fixed
from peerrank.stats.arrays import Bools, Ints


def explain_statuses(
    triples: pd.DataFrame, conflicts: pd.DataFrame, resolution: Resolution, threshold: float
) -> tuple[list[str], list[str]]:
    """Return the status and the reason of each triple.

    The reason starts as that of the score. Differing contexts, then settled conflicts, and then open ones overrule it.
    """
    describe = _TripleDescriber(triples)
    kept = resolution.kept.tolist()
    status = ["accepted" if is_kept else "rejected" for is_kept in kept]
    passed = f"score of at least {threshold:g}"
    failed = f"score under {threshold:g}"
    reason = [passed if is_kept else failed for is_kept in kept]
    for triple in np.flatnonzero(triples["old"]).tolist():
        reason[triple] = "already in the graph"

    for first, second in conflicts.loc[conflicts["contexts_differ"], ["first", "second"]].to_numpy().tolist():
        if kept[first] and kept[second]:
            reason[first] = f"kept beside {describe.name(second)}: their contexts differ"
            reason[second] = f"kept beside {describe.name(first)}: their contexts differ"

    for loser, (winner, decided_by) in resolution.losses.items():
        decision = f", as {decided_by} decided" if decided_by else ""
        if not kept[winner]:
            reason[loser] = f"rejected in a conflict with {describe.name(winner)}{decision}"
        elif decided_by:
            reason[loser] = f"lost to {describe.name(winner)}{decision}"
            reason[winner] = f"won against {describe.name(loser)}{decision}"
        else:
            reason[loser] = f"lost to {describe.opponent(loser, winner)}"
            reason[winner] = f"won against {describe.opponent(winner, loser)}"

    for first, second, is_partial in conflicts.loc[resolution.open, ["first", "second", "partial"]].to_numpy().tolist():
        for triple, opponent in ((first, second), (second, first)):
            if not kept[triple]:
                continue
            status[triple] = "review"
            if not kept[opponent]:
                reason[triple] = f"outweighed by the low-scoring {describe.opponent(triple, opponent)}"
            elif is_partial:
                reason[triple] = f"at odds, in some contexts only, with {describe.opponent(triple, opponent)}"
            else:
                reason[triple] = f"close call with {describe.opponent(triple, opponent)}"
    return status, reason


class _TripleDescriber:
    """Names triples, by row number, in the reasons of other triples."""

    def __init__(self, triples: pd.DataFrame) -> None:
        self._part_columns = [triples[part].tolist() for part in PARTS]
        self._old = triples["old"].tolist()
        self._evidence = triples["evidence"].tolist()

    def name(self, triple: int) -> str:
        text = " ".join(column[triple] for column in self._part_columns)
        return f"'{text}' in the graph" if self._old[triple] else f"'{text}'"

    def opponent(self, triple: int, opponent: int) -> str:
        """Name a triple's opponent, with the evidence of both."""
        return (
            f"{self.name(opponent)} (evidence {format_fixed(self._evidence[triple])} against "
            f"{format_fixed(self._evidence[opponent])})"
        )


def triple_table(triples: pd.DataFrame) -> pd.DataFrame:
    """Return the table of `triples.csv`, which has a row for each merged triple of the batch."""
    batch = triples[triples["new"]].reset_index(drop=True)
    table = batch[[*PARTS, "score", "support", "status", "reason"]].join(batch[list(SCORES)].fillna(MISSING_SCORE))
    lists = {name: join_lists(batch[name]) for name in LISTS}
    table = table.assign(evidence_weight=batch["evidence"], **lists, domain=batch["domain"])
    if batch["extra"].str.contains('"quote"', regex=False).any():
        table["quote"] = list_quotes(batch)
    return table.join(batch.filter(["in_reference", "verdict"]))


def conflict_table(
    triples: pd.DataFrame, conflicts: pd.DataFrame, resolution: Resolution, decisions: Mapping[int, Decision]
) -> pd.DataFrame:
    """Return the table of `conflicts.csv`: the two sides of each conflict, and its outcome.

    The main side, which is shown first, is the new triple. If both are new or both old, it has the greater evidence.
    """
    old = triples["old"].to_numpy()
    evidence = triples["evidence"].to_numpy()
    first = conflicts["first"].to_numpy()
    second = conflicts["second"].to_numpy()
    first_is_main = np.where(old[first] == old[second], evidence[first] >= evidence[second], old[second])
    main = np.where(first_is_main, first, second)
    opponent = np.where(first_is_main, second, first)

    main_stays = resolution.kept[main]
    opponent_stays = resolution.kept[opponent]
    both_stay = main_stays & opponent_stays
    new_against_old = old[opponent] & ~old[main]
    # In each of the dicts below, the first condition that holds gives the text, and "" leaves the cell empty.
    outcomes = {
        "review": resolution.open,
        "keep both": both_stay,
        "keep new": main_stays & new_against_old,
        "keep old": opponent_stays & new_against_old,
        "keep first": main_stays,
        "keep other": opponent_stays,
    }
    grounds = {
        "context": conflicts["contexts_differ"].to_numpy() & both_stay,
        "both were in the graph": old[main] & old[opponent] & both_stay,
        "": resolution.open,
        "score": resolution.weak[main] | resolution.weak[opponent],
    }
    decided_by = _first_that_holds(grounds, default="evidence").astype(object)
    decided_by[list(decisions)] = [decision.by for decision in decisions.values()]
    why_open = {
        "": ~resolution.open,
        "the side with more evidence scored under the threshold": ~both_stay,
        "they are at odds in some contexts only": conflicts["partial"].to_numpy(),
    }
    table = pd.concat([_side_columns(triples, main), _side_columns(triples, opponent).add_prefix("other_")], axis=1)
    return table.assign(
        within=_first_that_holds({"batch and graph": new_against_old, "graph": old[main]}, default="batch"),
        outcome=_first_that_holds(outcomes, default="keep neither"),
        decided_by=decided_by,
        why_open=_first_that_holds(why_open, default="a close call"),
    )


def correlation_table(instances: pd.DataFrame) -> pd.DataFrame:
    """Return Pearson's and Spearman's correlation of each two scores.

    Only the extractions that give both scores count, because a filled-in 0.5 is not data.
    """
    rows = []
    for first, second in combinations(SCORES, 2):
        scores = instances.loc[~instances["old"], [first, second]].dropna()
        constant = [name for name in scores if scores[name].nunique() < 2]
        pearson = spearman = float("nan")
        if len(scores) < 3:
            note = "undefined: fewer than 3 triples give both"
        elif constant:
            note = f"undefined: {constant[0]} never varies"
        else:
            note = ""
            pearson = scores.corr("pearson").iat[0, 1]
            spearman = scores.corr("spearman").iat[0, 1]
        rows.append((first, second, pearson, spearman, len(scores), note))
    return pd.DataFrame(rows, columns=["first", "second", "pearson", "spearman", "triples", "note"])


def list_quotes(triples: pd.DataFrame) -> list[str]:
    """Return the quote of each triple's most confident instance, or "" where it has none."""
    return [str(json.loads(extra or "{}").get("quote", "")) for extra in triples["extra"].tolist()]


def join_lists(lists: pd.Series) -> list[str]:
    """Return each tuple of texts as the text of one cell."""
    return [LIST_SEPARATOR.join(values) for values in lists.tolist()]


def _side_columns(triples: pd.DataFrame, side: Ints) -> pd.DataFrame:
    rows = triples.loc[side].reset_index(drop=True)
    return rows[[*PARTS, "evidence", "support"]].assign(context=join_lists(rows["contexts"]))


def _first_that_holds(conditions: Mapping[str, Bools], default: str) -> Any:
    """Return, for each row, the name of the first condition that is true there."""
    return np.select(list(conditions.values()), list(conditions), default)
