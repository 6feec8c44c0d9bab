"""The consensus on each item of a question of labels or scores."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from peerrank.aggregation.consensus import Beliefs, Decision, decide, vote_shares
from peerrank.aggregation.label_fit import SLIGHT_RHO, CalibratedFit, LabelFit
from peerrank.agreement.findings import item_table
from peerrank.agreement.scoring import item_scores, measured_items, nearest_categories, score_ranges
from peerrank.agreement.study import Study
from peerrank.errors import InputError
from peerrank.stats.arrays import Ids, Ints
from peerrank.wording import counted, quoted

_MOST_TIED_SHOWN = 8


@dataclass(frozen=True, eq=False)
class Consensus:
    method: str
    items: pd.DataFrame
    code: Ints
    """Each item's category, or -1 where there is none."""
    sentences: list[str]
    settings: dict[str, Any] = field(default_factory=dict)
    """What the summary records of the fit."""


def consensus_of(study: Study) -> Consensus:
    coding, method = study.coding, _method(study)
    if coding.names is None:
        return Consensus("mean", measured_items(study), np.full(coding.ratings.items, -1), [])
    names, known = coding.names, coding.known
    more: dict[str, Any] = {}
    if method == "mean":
        more["score"], error = item_scores(study)

    def decided(known: Ints | None) -> tuple[LabelFit, Decision]:
        if method == "mean":
            beliefs, decision = nearest_categories(study, more["score"], error, known)
            return LabelFit(proba=beliefs), decision
        fit = study.dawid_skene if method == "dawid_skene" and known is coding.known else study.fit(method, known)
        return fit, decide(fit.proba)

    fit, decision = decided(known)
    sentences = _about_model(study, method, fit)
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
    if isinstance(fit, CalibratedFit) and (held := fit.held_out):
        sentences.append(
            f"Confidence was recalibrated on the known answers. Held out in turn, {held.accuracy:.0%} of them were "
            f"matched, at a mean confidence of {held.confidence:.0%}; the calibration error is {held.ece:.2f}, against "
            f"{held.ece_before:.2f} before."
        )
    alternative = _alternatives(names, fit.proba, decision)
    items = item_table(
        study.question, _labels(names, decision), decision.confidence, tie=decision.tie, alternative=alternative, **more
    )
    return Consensus(method, items, np.where(decision.tie, -1, decision.code), sentences, _fit_facts(fit))


def _method(study: Study) -> str:
    coding, method, name = study.coding, study.plan.consensus or "auto", quoted(study.question.name)
    if method == "auto":
        voted = study.plan.weights is not None or study.question.kind == "text"
        return "mean" if coding.position is not None else "majority" if voted else "calibrated"
    if method == "mean" and coding.position is None:
        raise InputError(f"--consensus mean needs an order, and {name} is nominal. See --level and --order.")
    if method != "mean" and coding.names is None:
        raise InputError(f"--consensus {method} needs categories, and {name} has measurements. See --level nominal.")
    return method


def _about_model(study: Study, method: str, fit: LabelFit) -> list[str]:
    """Which model decided, where the user left that open."""
    if method == "majority" and study.plan.consensus == "auto":
        return [f"The consensus is a vote{'' if study.plan.weights is None else ', with the earlier weights'}."]
    if not isinstance(fit, CalibratedFit) or study.coding.ratings.values == 1:
        return []
    if fit.rho is None:
        return [
            "The consensus is the plain vote: too few items were rated twice to learn the raters' habits, so its "
            "confidence takes them to be fairly reliable."
        ]
    habits = "the pool's habits" if study.question.anonymous else "each rater's habits"
    errors = (
        "finds little sign that raters err together"
        if fit.rho <= SLIGHT_RHO
        else "allows for raters erring on the same items"
    )
    return [f"The consensus is calibrated Dawid-Skene: it learns {habits}, and {errors}."]


def _fit_facts(fit: LabelFit) -> dict[str, Any]:
    facts: dict[str, Any] = {"converged": fit.converged} if fit.n_iter else {}
    if isinstance(fit, CalibratedFit):
        facts |= {"error_correlation": fit.rho, "held_out": fit.held_out and asdict(fit.held_out)}
    return facts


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
