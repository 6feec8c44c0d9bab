"""The consensus on each item of a question of labels or scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from peerrank.agreement.consensus import Beliefs, Decision, decide, vote_shares
from peerrank.api.agree.findings import item_table
from peerrank.api.agree.scoring import item_scores, measured_items, nearest_categories, score_ranges
from peerrank.api.agree.study import Study
from peerrank.arrays import Ids, Ints
from peerrank.errors import InputError
from peerrank.wording import counted, quoted

_MOST_TIED_SHOWN = 8


@dataclass(frozen=True, eq=False)
class Consensus:
    method: str
    items: pd.DataFrame
    code: Ints
    """Each item's category, or -1 where there is none."""
    sentences: list[str]


def consensus_of(study: Study) -> Consensus:
    coding, method = study.coding, _method(study)
    if coding.names is None:
        return Consensus("mean", measured_items(study), np.full(coding.ratings.items, -1), [])
    names, known = coding.names, coding.known
    more: dict[str, Any] = {}
    if method == "mean":
        more["score"], error = item_scores(study)

    def decided(known: Ints | None) -> tuple[Beliefs, Decision]:
        if method == "mean":
            return nearest_categories(study, more["score"], error, known)
        if method == "majority":
            beliefs = vote_shares(coding.ratings, study.plan.weights, known)
        else:
            beliefs = study.beliefs if known is coding.known else study.fit(known)
        return beliefs, decide(beliefs)

    beliefs, decision = decided(known)
    sentences = []
    if study.plan.everything or study.plan.raters:
        more["agreement"] = 1 - study.exact.item_disagreement
        more["majority"] = _labels(names, decide(vote_shares(coding.ratings)))
        if coding.position is not None:
            more["range"] = score_ranges(study)
    if known is not None:
        more["gold"] = known >= 0
        blind = decided(None)[1]
        matched = np.count_nonzero((blind.code == known) & ~blind.tie)
        gold = counted(int(more["gold"].sum()), "known answer")
        sentences.append(f"The consensus follows {gold}; without them it would have matched {matched:,}.")
    alternative = _alternatives(names, beliefs, decision)
    items = item_table(
        study.question, _labels(names, decision), decision.confidence, tie=decision.tie, alternative=alternative, **more
    )
    return Consensus(method, items, np.where(decision.tie, -1, decision.code), sentences)


def _method(study: Study) -> str:
    coding, method, name = study.coding, study.plan.consensus or "auto", quoted(study.question.name)
    if method == "auto":
        voted = study.plan.weights is not None or study.question.kind == "text"
        return "mean" if coding.position is not None else "majority" if voted else "dawid_skene"
    if method == "mean" and coding.position is None:
        raise InputError(f"--consensus mean needs an order, and {name} is nominal. See --level and --order.")
    if method != "mean" and coding.names is None:
        raise InputError(f"--consensus {method} needs categories, and {name} has measurements. See --level nominal.")
    return method


def _labels(names: Ids, decision: Decision) -> Ids:
    return np.where(decision.tie, np.array(None), names[decision.code])


def _alternatives(names: Ids, beliefs: Beliefs, decision: Decision) -> Ids:
    """The runner-up or, on a tie, all the tied labels."""
    alternative = np.append(names, "")[decision.runner_up]
    tied = {item: {decision.code[item], decision.runner_up[item]} for item in np.flatnonzero(decision.tie).tolist()}
    level = decision.tie[beliefs.item] & (np.abs(beliefs.share - decision.confidence[beliefs.item]) < 1e-6)
    for item, code in zip(beliefs.item[level].tolist(), beliefs.code[level].tolist(), strict=True):
        tied[item].add(code)
    for item, codes in tied.items():
        shown = [names[code] for code in sorted(codes)[:_MOST_TIED_SHOWN]]
        alternative[item] = " | ".join(shown + ["..."] * (len(codes) > len(shown)))
    return alternative
