"""The classic methods as `grade` calls them. Each hands a question's codes to its estimator."""

import numpy as np

from peerrank.data.questions import Rankings, Scores
from peerrank.estimators.classic import cardinal, mallows, ordinal
from peerrank.estimators.classic.comparisons import comparisons_in
from peerrank.estimators.classic.fit import ClassicFit
from peerrank.estimators.classic.lists import Lists
from peerrank.grading.fit import Fit, Settings


def fit_mallows(rankings: Rankings, settings: Settings) -> Fit:
    return _as_fit(mallows.fit_mallows(lists_of(rankings), settings))


def fit_score_mallows(rankings: Rankings, settings: Settings) -> Fit:
    return _as_fit(ordinal.fit_score_mallows(lists_of(rankings), settings))


def fit_bradley_terry(rankings: Rankings, settings: Settings) -> Fit:
    return _as_fit(ordinal.fit_bradley_terry(comparisons_in(lists_of(rankings), settings), settings))


def fit_thurstone(rankings: Rankings, settings: Settings) -> Fit:
    return _as_fit(ordinal.fit_thurstone(comparisons_in(lists_of(rankings), settings), settings))


def fit_plackett_luce(rankings: Rankings, settings: Settings) -> Fit:
    return _as_fit(ordinal.fit_plackett_luce(lists_of(rankings), settings))


def fit_mean(scores: Scores, settings: Settings) -> Fit:
    return _as_fit(cardinal.fit_mean(_reviews_of(scores), settings))


def fit_bias_and_precision(scores: Scores, settings: Settings) -> Fit:
    return _as_fit(cardinal.fit_bias_and_precision(_reviews_of(scores), settings))


def lists_of(rankings: Rankings) -> Lists:
    """Return the question's lists without their ids, each counting once."""
    return Lists(
        start=rankings.start,
        item=rankings.item,
        tier=rankings.tier,
        rater=rankings.rater,
        count=np.ones(len(rankings)),
        item_task=rankings.item_task,
        n_raters=len(rankings.raters),
    )


def _reviews_of(scores: Scores) -> cardinal.Reviews:
    return cardinal.Reviews(scores.item, scores.rater, scores.score, np.ones(len(scores)), scores.item_task)


def _as_fit(fit: ClassicFit) -> Fit:
    return Fit(**vars(fit))
