"""The consensus on each item of a question of scores."""

from typing import Any

import numpy as np
import pandas as pd

from peerrank.aggregation.scores import adjusted_means
from peerrank.agreement.consensus import Beliefs, Decision, judgement_weights
from peerrank.agreement.pool import pool_standing
from peerrank.agreement.raters import vote_weights
from peerrank.agreement.ratings import divided
from peerrank.api.agree.findings import item_table
from peerrank.api.agree.study import Study
from peerrank.arrays import Floats, Ints


def leniency_of(study: Study) -> Floats:
    """How much higher each rater scores than the pool, shrunk as far as the evidence for it is thin."""
    from peerrank.agreement.two_way import rater_effects

    ratings, position = study.coding.ratings, study.coding.position
    assert position is not None
    if study.items_twice < 2 or study.question.anonymous or not study.two_way[0].rater_variance > 0:
        return np.zeros(ratings.raters)
    anova = study.two_way[0]
    return rater_effects(ratings, position[ratings.code], anova.residual.mean / anova.rater_variance)


def item_scores(study: Study) -> tuple[Floats, Floats]:
    """Each item's weighted mean without its raters' leniency, and the standard error of it."""
    ratings, position, weights = study.coding.ratings, study.coding.position, study.plan.weights
    assert position is not None
    if weights is None and study.items_twice > 1 and not study.question.anonymous:
        standing = pool_standing(study.pool, study.plan.interval)
        weights = np.ones(ratings.raters) if standing.all_guess else vote_weights(standing.skill, standing.compared)
        weights = np.where(standing.at_chance, 0.0, weights)
        weights *= 1.0 if study.vote_parts is None else study.vote_parts
    return adjusted_means(ratings, position[ratings.code], leniency_of(study), judgement_weights(ratings, weights))


def measured_items(study: Study) -> pd.DataFrame:
    """Confidence is the reliability of the item's mean: the share of its variance that is not noise."""
    coding, (mean, error) = study.coding, item_scores(study)
    assert coding.position is not None
    signal = max(float(mean.var() - np.mean(error**2)), 0.0)
    confidence = np.divide(signal, signal + error**2, out=np.ones(len(mean)), where=error > 0).round(4)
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


def score_ranges(study: Study) -> Floats:
    ratings, position = study.coding.ratings, study.coding.position
    assert position is not None
    score, first = position[ratings.code], ratings.start[:-1]
    return np.maximum.reduceat(score, first) - np.minimum.reduceat(score, first)
