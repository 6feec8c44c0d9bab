"""The consensus on each item of a question of scores."""

from typing import Any

import numpy as np
import pandas as pd

from peerrank.aggregation.consensus import Beliefs, Decision, judgement_weights
from peerrank.aggregation.scores import adjusted_means
from peerrank.agreement.findings import item_table
from peerrank.agreement.raters import vote_weights
from peerrank.agreement.study import Study
from peerrank.data.numbers import number_text
from peerrank.data.ratings import divided
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.wording import counted, quoted

_MOST_NAMED = 5


def leniency_of(study: Study) -> Floats:
    """How much higher each rater scores than the pool, shrunk as far as the evidence for it is thin."""
    from peerrank.stats.two_way import rater_effects

    ratings, position, shrinkage = study.screened.coding.ratings, study.coding.position, _shrinkage(study)
    assert position is not None
    return (
        np.zeros(ratings.raters) if np.isinf(shrinkage) else rater_effects(ratings, position[ratings.code], shrinkage)
    )


def item_scores(study: Study) -> tuple[Floats, Floats]:
    """Each item's weighted mean without stray scores and its raters' leniency, and the standard error of it."""
    ratings, position, weights = study.coding.ratings, study.coding.position, study.plan.weights
    assert position is not None
    if weights is None and study.screened.items_twice > 1 and not study.question.anonymous:
        standing = study.standing
        weights = vote_weights(standing.skill, standing.compared, standing.prior)
        weights = np.ones(ratings.raters) if standing.all_guess else weights
        weights = np.where(standing.at_chance, 0.0, weights)
        weights *= 1.0 if study.vote_parts is None else study.vote_parts
    kept = ratings.where(~study.strays.stray)
    weight = judgement_weights(kept, weights)
    return adjusted_means(kept, position[kept.code], weight, leniency_of(study), _shrinkage(study), _settled(study))


def stray_warnings(study: Study, method: str | None) -> list[str]:
    """`method` is that of the consensus, if there is one."""
    question, ratings, position = study.question, study.coding.ratings, study.coding.position
    if position is None or study.screened is study:
        return []

    def scores(rows: Ints | list[int]) -> str:
        texts = [number_text(value) for value in position[ratings.code[rows]]]
        return ", ".join(texts[:_MOST_NAMED] + ["..."] * (len(texts) > _MOST_NAMED))

    def described(row: int) -> str:
        item = ratings.item[row]
        rows = np.arange(ratings.start[item], ratings.start[item + 1])
        task = f" of {quoted(question.tasks[question.item_task[item]])}" if len(question.tasks) > 1 else ""
        if study.strays.unsettled[row]:
            return f"{quoted(question.items[item])}{task} has {scores(rows)}"
        rater = "" if question.anonymous else f" from {quoted(question.raters[ratings.rater[row]])}"
        return f"{quoted(question.items[item])}{task} has {scores([row])}{rater}, beside {scores(rows[rows != row])}"

    def examples(rows: Ints) -> str:
        more = f"; and {len(rows) - _MOST_NAMED:,} more" if len(rows) > _MOST_NAMED else ""
        return "; ".join(map(described, rows[:_MOST_NAMED].tolist())) + more

    name, warnings = quoted(question.name), []
    if len(stray := np.flatnonzero(study.strays.stray)):
        left_out = "the consensus and the raters' weights" if method == "mean" else "the raters' weights"
        warnings.append(
            f"{name}: {counted(len(stray), 'score is', 'scores are')} far from the item's others ({examples(stray)}). "
            f"Check for a typing slip. Such a score is left out of {left_out}, but counts in the coefficients."
        )
    if len(unsettled := ratings.start[:-1][~_settled(study)]):
        warnings.append(
            f"{name}: {counted(len(unsettled), 'item seems', 'items seem')} to hold a stray score, and other scores "
            f"cannot settle it ({examples(unsettled)}). Check for a typing slip: these count as given."
        )
    return warnings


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


def nearest_categories(study: Study, mean: Floats, error: Floats, known: Ints | None) -> tuple[Beliefs, Decision]:
    """The probability that each item's true score is nearest to each category, and the one nearest to its mean.

    That one wins rather than the likeliest, which would favour the open-ended ones. A value that only known answers
    have, such as a staff mean of 3.4, is no category for the other items.
    """
    from scipy.special import ndtr

    ratings, position = study.coding.ratings, study.coding.position
    assert position is not None
    used, item = np.unique(ratings.code[~study.strays.stray]), np.arange(len(mean))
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
    return ~study.strays.unsettled[study.coding.ratings.start[:-1]]
