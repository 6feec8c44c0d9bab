"""The consensus on each item of a question of labels or scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from peerrank.agreement.consensus import Beliefs, Decision, decide, judgement_weights, vote_shares
from peerrank.agreement.pool import pool_standing
from peerrank.agreement.raters import vote_weights
from peerrank.agreement.ratings import divided, sums
from peerrank.api.agree.findings import item_table
from peerrank.api.agree.study import Study
from peerrank.arrays import Floats, Ids, Ints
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
        return _measured(study)
    names, known = coding.names, coding.known
    more: dict[str, Any] = {}
    if method == "mean":
        more["score"], error = _adjusted(study)

    def decided(known: Ints | None) -> tuple[Beliefs, Decision]:
        if method == "mean":
            return _nearest(study, more["score"], error, known)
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
            more["range"] = _ranges(study)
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


def leniency_of(study: Study) -> Floats:
    """How much higher each rater scores than the pool, shrunk as far as the evidence for it is thin."""
    from peerrank.agreement.two_way import rater_effects

    ratings, position = study.coding.ratings, study.coding.position
    assert position is not None
    if study.items_twice < 2 or study.question.anonymous or not study.two_way[0].rater_variance > 0:
        return np.zeros(ratings.raters)
    anova = study.two_way[0]
    return rater_effects(ratings, position[ratings.code], anova.residual.mean / anova.rater_variance)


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


def _adjusted(study: Study) -> tuple[Floats, Floats]:
    """Each item's weighted mean without its raters' leniency, and the standard error of it."""
    from peerrank.agreement.two_way import adjusted_means

    ratings, position, weights = study.coding.ratings, study.coding.position, study.plan.weights
    assert position is not None
    if weights is None and study.items_twice > 1 and not study.question.anonymous:
        standing = pool_standing(study.pool, study.plan.interval)
        weights = np.ones(ratings.raters) if standing.all_guess else vote_weights(standing.skill, standing.compared)
        weights = np.where(standing.at_chance, 0.0, weights)
        weights *= 1.0 if study.vote_parts is None else study.vote_parts
    weight, leniency, score = judgement_weights(ratings, weights), leniency_of(study), position[ratings.code]
    mean = adjusted_means(ratings, score, leniency, weight)

    total = sums(ratings.item, weight)
    reviews = total**2 / sums(ratings.item, weight**2)
    scatter = sums(ratings.item, weight * (score - leniency[ratings.rater] - mean[ratings.item]) ** 2) * reviews / total
    usual = scatter.sum() / (reviews - 1).sum() if (reviews - 1).sum() > 0.5 else float(score.var())
    # An item's own scatter counts beside three imagined judgements of the usual scatter.
    return mean, np.sqrt((scatter + 3 * usual) / (reviews + 2) / reviews)


def _measured(study: Study) -> Consensus:
    """Confidence is the reliability of the item's mean: the share of its variance that is not noise."""
    coding, (mean, error) = study.coding, _adjusted(study)
    assert coding.position is not None
    signal = max(float(mean.var() - np.mean(error**2)), 0.0)
    confidence = np.divide(signal, signal + error**2, out=np.ones(len(mean)), where=error > 0).round(4)
    more: dict[str, Any] = {"error": error, "range": _ranges(study)}
    if coding.known is not None:
        more["gold"] = gold = coding.known >= 0
        mean[gold], confidence[gold], error[gold] = coding.position[coding.known[gold]], 1.0, 0.0
    return Consensus("mean", item_table(study.question, mean, confidence, **more), np.full(len(mean), -1), [])


def _nearest(study: Study, mean: Floats, error: Floats, known: Ints | None) -> tuple[Beliefs, Decision]:
    """The probability that each item's true score is nearest to each category, and the one nearest to its mean.

    That one wins rather than the likeliest, which would favour the open-ended ones. A value that only known answers
    have, such as a staff mean of 3.4, is no category for the other items.
    """
    from scipy.special import ndtr

    ratings, position = study.coding.ratings, study.coding.position
    assert position is not None
    used, item = np.unique(ratings.code), np.arange(len(mean))
    value = position[used]
    edges = np.concatenate([[-np.inf], (value[1:] + value[:-1]) / 2, [np.inf]])
    share = np.zeros((len(mean), len(position)))
    share[:, used] = np.diff(ndtr((edges - mean[:, None]) / np.maximum(error, 1e-12)[:, None]), axis=1)

    above = np.minimum(np.maximum(np.searchsorted(value, mean), 1), len(value) - 1)
    lean = divided(mean - value[above - 1], value[above] - value[above - 1], 1.0) - 0.5
    code, runner_up, tie = used[above - (lean < 0)], used[above - (lean >= 0)], np.abs(lean) < 1e-6
    if known is not None:
        share[known >= 0] = np.arange(len(position)) == known[known >= 0, None]
        code, tie = np.where(known >= 0, known, code), tie & (known < 0)
    close = (tie | (share[item, runner_up] >= 0.01)) & (runner_up != code)
    owner, candidate = np.indices(share.shape).reshape(2, -1)
    decision = Decision(code, share[item, code], np.where(close, runner_up, -1), tie)
    return Beliefs(owner, candidate, share.ravel()), decision


def _ranges(study: Study) -> Floats:
    ratings, position = study.coding.ratings, study.coding.position
    assert position is not None
    score, first = position[ratings.code], ratings.start[:-1]
    return np.maximum.reduceat(score, first) - np.minimum.reduceat(score, first)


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
