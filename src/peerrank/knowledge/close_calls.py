"""Settling the conflicts, with people and then a model deciding those that the evidence leaves open."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from peerrank.backends.judge import Judge
from peerrank.knowledge.conflicts import Decision, Settlement, settle
from peerrank.knowledge.judge import judged


def decide_close_calls(
    triples: pd.DataFrame,
    conflicts: pd.DataFrame,
    threshold: float,
    margin: float,
    workspaces: Sequence[Path],
    judge: Judge | None,
) -> tuple[Settlement, dict[int, Decision], list[str]]:
    """The outcome, the decisions by conflict that it rests on, and warnings."""
    people = None
    if workspaces:
        from peerrank.knowledge.workspace import Workspaces

        people = Workspaces(workspaces, triples, conflicts)
    decisions = dict(people.decisions) if people else {}
    settlement = settle(triples, conflicts, threshold, margin, decisions)
    if judge is not None:
        # A decision can bring back a triple that had fallen to the loser, and with it a new close call.
        asked = np.zeros(len(conflicts), dtype=bool)
        while (calls := settlement.open & ~asked).any():
            asked |= calls
            decisions |= judged(triples, conflicts[calls], judge)
            settlement = settle(triples, conflicts, threshold, margin, decisions)
    if people is not None:
        people.send(np.flatnonzero(settlement.open).tolist())
    return settlement, decisions, [*(judge.warnings() if judge else ()), *(people.warnings if people else ())]
