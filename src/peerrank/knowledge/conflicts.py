"""Finding the triples that contradict each other, and deciding which of them stay."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from peerrank.adjudication.align.text import normalised
from peerrank.knowledge.merge import tidy
from peerrank.knowledge.relations import Relation, contradictions
from peerrank.stats.arrays import Bools


class Decision(NamedTuple):
    """Whether to keep each side of a conflict."""

    first: bool
    second: bool
    by: str


class Loss(NamedTuple):
    to: int
    by: str
    """Who decided; empty if the evidence did."""


class Resolution(NamedTuple):
    weak: Bools
    """By triple: new, and under the threshold."""
    kept: Bools
    """By triple: neither too weak nor beaten. Some of these may be in an open conflict."""
    open: Bools
    """By conflict: a close call that nobody has decided."""
    losses: dict[int, Loss]


def find_conflicts(
    triples: pd.DataFrame, opposed: Iterable[tuple[str, str]], symmetric: Collection[Relation]
) -> pd.DataFrame:
    """Pairs of triples, `first` before `second`, and whether they are `apart`: stated in different contexts."""
    against = pd.DataFrame(
        sorted(contradictions(triples["relation"].unique(), opposed, symmetric)),
        columns=["relation", "opposite", "turned"],
    ).astype({"relation": object, "opposite": object, "turned": bool})
    stated = triples[["head", "relation", "tail"]].astype(object).assign(first=triples.index)
    sought = stated.merge(against, on="relation")
    sought = pd.DataFrame(
        {
            "first": sought["first"],
            "head": sought["head"].mask(sought["turned"], sought["tail"]),
            "relation": sought["opposite"],
            "tail": sought["tail"].mask(sought["turned"], sought["head"]),
        }
    )
    found = sought.merge(stated.rename(columns={"first": "second"}), on=["head", "relation", "tail"])
    pairs = found.loc[found["first"] < found["second"], ["first", "second"]].drop_duplicates()
    pairs = pairs.sort_values(["first", "second"], ignore_index=True)
    contexts = triples["contexts"].to_dict()
    pairs["apart"] = np.array([_apart(contexts[a], contexts[b]) for a, b in pairs.to_numpy().tolist()], dtype=bool)
    return pairs


def with_partial(conflicts: pd.DataFrame, in_batch: pd.DataFrame) -> pd.DataFrame:
    """Marks as `partial` those that rest on a context from the graph, while the batch states both sides apart."""
    apart = conflicts.merge(in_batch, how="left", on=["first", "second"], suffixes=("", "_in_batch"))["apart_in_batch"]
    return conflicts.assign(partial=apart.eq(True) & ~conflicts["apart"])


def resolve(
    triples: pd.DataFrame, conflicts: pd.DataFrame, threshold: float, margin: float, decisions: Mapping[int, Decision]
) -> Resolution:
    """Decisions come first. Then, from the most evidence down, a triple falls to an opponent that still stands.

    A fallen triple has no say in any other conflict, so the result is the same when it is no longer in the graph.
    """
    evidence, old, stated = (triples[name].to_numpy() for name in ("evidence", "old", "stated"))
    weak = (triples["score"].to_numpy() < threshold) & ~old
    first, second = conflicts["first"].to_numpy(), conflicts["second"].to_numpy()
    live = ~conflicts["apart"].to_numpy() & ~(old[first] & old[second])

    losses: dict[int, Loss] = {}
    for conflict, decision in sorted(decisions.items()):
        live[conflict] = False
        pair = int(first[conflict]), int(second[conflict])
        losses |= {pair[side]: Loss(pair[1 - side], decision.by) for side in (0, 1) if not decision[side]}
    kept = ~weak
    kept[list(losses)] = False

    leads = evidence[first] >= evidence[second]
    ahead, behind = np.where(leads, first, second), np.where(leads, second, first)
    clear = tidy(evidence[ahead] - evidence[behind]) > margin
    # An old triple that loses in one context, and that the batch states in another, can neither go nor stay whole.
    clear &= ~(conflicts["partial"].to_numpy() & old[behind])
    opponents = defaultdict(list)
    for winner, loser in zip(ahead[live & clear].tolist(), behind[live & clear].tolist(), strict=True):
        opponents[loser].append(winner)
    for loser in sorted(opponents, key=lambda triple: -evidence[triple]):
        standing = [winner for winner in opponents[loser] if kept[winner]]
        if kept[loser] and standing:
            kept[loser] = False
            losses[loser] = Loss(max(standing, key=evidence.__getitem__), "")

    # A bold extractor must not win by default against more, or more reliable, ones whose triple scored too low.
    # Evidence over confidence is the weight behind a triple; the tolerance is for the rounding of evidence.
    better_backed = evidence[ahead] * stated[behind] > evidence[behind] * stated[ahead] + 1e-3
    outvoted = clear & weak[ahead] & ~old[behind] & better_backed
    return Resolution(weak, kept, live & kept[behind] & (kept[ahead] | outvoted), losses)


def _apart(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    """A triple with no context claims to hold in all of them."""
    return bool(first and second) and set(map(normalised, first)).isdisjoint(map(normalised, second))
