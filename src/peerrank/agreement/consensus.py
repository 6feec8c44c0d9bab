"""The consensus on each item of a question of labels or scores."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from peerrank.aggregation.posterior import CalibratedFit, Decision, LabelFit, Posterior, decide
from peerrank.aggregation.two_way import adjusted_means, rater_effects
from peerrank.aggregation.votes import judgement_weights, vote_shares, vote_weights
from peerrank.agreement.question import item_table
from peerrank.agreement.study import Study
from peerrank.data.ratings import divided
from peerrank.errors import InputError
from peerrank.stats.arrays import Bools, Floats, Ids, Ints
from peerrank.wording import quoted

_MAX_TIED_SHOWN = 8


@dataclass(frozen=True, eq=False)
class Consensus:
    method: str
    items: pd.DataFrame
    names: Sequence[str | None]
    """Each item's category, or None on a tie. Measurements have none."""
    settings: dict[str, Any] = field(default_factory=dict)
    """What the summary records of the fit."""
    gold_matched: int | None = None


def consensus_of(study: Study) -> Consensus:
    coding, method = study.coding, _method(study)
    if coding.names is None:
        return Consensus("mean", measured_items(study), ())
    names, known = coding.names, coding.known
    more: dict[str, Any] = {}
    if method == "mean":
        more["score"], error = item_scores(study)

    def decided(known: Ints | None) -> tuple[LabelFit, Decision]:
        if method == "mean":
            proba, decision = nearest_categories(study, more["score"], error, known)
            return LabelFit(proba=proba), decision
        fit = study.dawid_skene if method == "dawid_skene" and known is coding.known else study.fit(method, known)
        return fit, decide(fit.proba)

    fit, decision = decided(known)
    matched = None
    if study.options.everything or study.options.raters:
        more["agreement"] = 1 - study.exact.item_disagreement
        more["majority"] = _labels(names, decide(vote_shares(coding.ratings)))
        if coding.position is not None:
            more["range"] = score_ranges(study)
    if known is not None:
        more["gold"] = known >= 0
        blind = decided(None)[1]
        matched = int(np.count_nonzero((blind.code == known) & ~blind.tie))
    alternative = _alternatives(names, fit.proba, decision)
    items = item_table(
        study.question, _labels(names, decision), decision.confidence, tie=decision.tie, alternative=alternative, **more
    )
    return Consensus(method, items, _labels(names, decision).tolist(), _fit_facts(fit), matched)


def _method(study: Study) -> str:
    coding, method, name = study.coding, study.options.consensus or "auto", quoted(study.question.name)
    if method == "auto":
        voted = study.weights is not None or study.question.kind == "text"
        return "mean" if coding.position is not None else "majority" if voted else "calibrated"
    if method == "mean" and coding.position is None:
        raise InputError(f"--consensus mean needs an order, and {name} is nominal. See --level and --order.")
    if method != "mean" and coding.names is None:
        raise InputError(f"--consensus {method} needs categories, and {name} has measurements. See --level nominal.")
    return method


def _fit_facts(fit: LabelFit) -> dict[str, Any]:
    facts: dict[str, Any] = {"converged": fit.converged} if fit.n_iter else {}
    if isinstance(fit, CalibratedFit):
        facts |= {"error_correlation": fit.rho, "held_out": fit.held_out and asdict(fit.held_out)}
    return facts


def _labels(names: Ids, decision: Decision) -> Ids:
    return np.where(decision.tie, np.array(None), names[decision.code])


def _alternatives(names: Ids, proba: Posterior, decision: Decision) -> Ids:
    """The runner-up or, on a tie, all the tied labels."""
    alternative = np.append(names, "")[decision.runner_up]
    tied = {item: {decision.code[item], decision.runner_up[item]} for item in np.flatnonzero(decision.tie).tolist()}
    level = decision.tie[proba.item] & (np.abs(proba.share - decision.confidence[proba.item]) < 1e-6)
    for item, code in zip(proba.item[level].tolist(), proba.code[level].tolist(), strict=True):
        tied[item].add(code)
    for item, codes in tied.items():
        shown = [names[code] for code in sorted(codes)[:_MAX_TIED_SHOWN]]
        alternative[item] = " | ".join(shown + ["..."] * (len(codes) > len(shown)))
    return alternative


def leniency_of(study: Study) -> Floats:
    """How much higher each rater scores than the pool, shrunk as far as the evidence for it is thin."""
    ratings, position, shrinkage = study.screened.coding.ratings, study.coding.position, _shrinkage(study)
    assert position is not None
    return (
        np.zeros(ratings.raters) if np.isinf(shrinkage) else rater_effects(ratings, position[ratings.code], shrinkage)
    )


def item_scores(study: Study) -> tuple[Floats, Floats]:
    """Each item's weighted mean without stray scores and its raters' leniency, and the standard error of it."""
    ratings, position, weights = study.coding.ratings, study.coding.position, study.weights
    assert position is not None
    if weights is None and study.screened.items_twice > 1 and not study.question.anonymous:
        kappas = study.kappas
        weights = vote_weights(kappas.skill, kappas.compared, kappas.prior)
        weights = np.ones(ratings.raters) if kappas.all_guess else weights
        weights = np.where(kappas.at_chance, 0.0, weights)
        weights *= 1.0 if study.vote_parts is None else study.vote_parts
    kept = ratings.where(~study.outliers.outlier)
    weight = judgement_weights(kept, weights)
    return adjusted_means(kept, position[kept.code], weight, leniency_of(study), _shrinkage(study), _settled(study))


def measured_items(study: Study) -> pd.DataFrame:
    """Confidence is the reliability of the item's mean: the share of its variance that is not noise."""
    coding, (mean, error), settled = study.coding, item_scores(study), _settled(study)
    assert coding.position is not None
    signal = max(float(mean[settled].var() - np.mean(error[settled] ** 2)), 0.0)
    confidence = np.divide(signal, signal + error**2, out=np.ones(len(mean)), where=error > 0).round(4)
    confidence[~settled] = 0.0
    more: dict[str, Any] = {"error": error, "range": score_ranges(study)}
    if coding.known is not None:
        more["gold"] = gold = coding.known >= 0
        mean[gold], confidence[gold], error[gold] = coding.position[coding.known[gold]], 1.0, 0.0
    return item_table(study.question, mean, confidence, **more)


def nearest_categories(study: Study, mean: Floats, error: Floats, known: Ints | None) -> tuple[Posterior, Decision]:
    """The probability that each item's true score is nearest to each category, and the one nearest to its mean.

    That one wins rather than the likeliest, which would favour the open-ended ones. A value that only known answers
    have, such as a staff mean of 3.4, is no category for the other items.
    """
    from scipy.special import ndtr

    ratings, position = study.coding.ratings, study.coding.position
    assert position is not None
    used, item = np.unique(ratings.code[~study.outliers.outlier]), np.arange(len(mean))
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
    return Posterior(owner, candidate, share.ravel()), decision


def score_ranges(study: Study) -> Floats:
    ratings, position = study.coding.ratings, study.coding.position
    assert position is not None
    score, first = position[ratings.code], ratings.start[:-1]
    return np.maximum.reduceat(score, first) - np.minimum.reduceat(score, first)


def _shrinkage(study: Study) -> float:
    """The variance of the noise over that of leniency; infinite where no leniency shows."""
    screened = study.screened
    if screened.items_twice < 2 or study.question.anonymous or not screened.two_way[0].rater_variance > 0:
        return np.inf
    anova = screened.two_way[0]
    return anova.residual.mean / anova.rater_variance


def _settled(study: Study) -> Bools:
    """For each item."""
    return ~study.outliers.unsettled[study.coding.ratings.start[:-1]]
