"""The smooth methods for rankings and pairs: each is a likelihood handed to the shared solver."""

import math
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from peerrank.data.questions import Rankings
from peerrank.grading.classic.lists import Lists, Pairs, merged_lists, pairs_of
from peerrank.grading.classic.posterior import SCORE_VARIANCE, optimum, rater_fields, reliability_prior, variances
from peerrank.grading.classic.solver import Likelihood, Model, Point, Terms, evaluate, minimise
from peerrank.grading.fit import Fit, Settings
from peerrank.stats.arrays import Bools, Floats


def fit_bradley_terry(rankings: Rankings, settings: Settings) -> Fit:
    return _fit_pairs(rankings, settings, "bradley_terry", "slope")


def fit_thurstone(rankings: Rankings, settings: Settings) -> Fit:
    return _fit_pairs(rankings, settings, "thurstone", "precision")


def fit_plackett_luce(rankings: Rankings, settings: Settings) -> Fit:
    from peerrank.grading.classic.plackett_luce import likelihood

    lists = merged_lists(rankings, by_rater=settings.tells_raters_apart)
    model = model_of(rankings, lists, pairs_of(lists), likelihood(lists, model_ties=settings.model_ties), settings)
    return _fit_at(rankings, model, *optimum(model, settings), settings, "slope")


def fit_score_mallows(rankings: Rankings, settings: Settings) -> Fit:
    from peerrank.grading.classic.score_mallows import MAX_EXACT, likelihood

    lists = merged_lists(rankings, by_rater=settings.tells_raters_apart)
    pairs = pairs_of(lists)
    model = model_of(rankings, lists, pairs, likelihood(lists, pairs), settings)
    fit = _fit_at(rankings, model, *optimum(model, settings), settings, "slope")
    return replace(fit, learnt={"approximated_lists": int(lists.count[lists.lengths > MAX_EXACT].sum())})


@dataclass
class PairLikelihood:
    """A pair model's likelihood. The margin within which a pair is a tie is 0 unless ties are modelled."""

    family: ModuleType
    count: Floats
    tied: Bools
    margin: float = 0.0

    def __call__(self, gap: Floats) -> Terms:
        return self.family.terms(gap, self.count, self.tied, self.margin)

    def minimise_with_margin(self, model: Model, unknowns: Floats, **solving: Any) -> tuple[Point, bool]:
        """Find the margin at which the best fit is best: there, the objective's gradient in the margin is zero."""
        from scipy.optimize import brentq

        def refit(log_margin: float) -> tuple[Point, bool]:
            nonlocal unknowns
            self.margin = math.exp(log_margin)
            point, converged = minimise(model, unknowns, **solving)
            unknowns = point.unknowns
            return point, converged

        @cache
        def gradient(log_margin: float) -> float:
            gap = evaluate(model, refit(log_margin)[0].unknowns).gap
            # A Gamma(2, 1) prior keeps the margin finite when no pair, or every pair, is a tie.
            return float(self.margin * (self.family.margin_gradient(gap, self.count, self.tied, self.margin) + 1) - 1)

        near = math.log(self.margin or 2 * (self.count[self.tied].sum() + 1) / (self.count.sum() + 2))
        stride = -0.5 if gradient(near) > 0 else 0.5
        while gradient(near + stride) * stride < 0:
            near += stride
        return refit(brentq(gradient, near, near + stride, xtol=1e-8))


def model_of(
    rankings: Rankings, lists: Lists, pairs: Pairs, likelihood: Likelihood, settings: Settings, power: float = 1.0
) -> Model:
    return Model(
        first=pairs.first,
        second=pairs.second,
        rater=lists.rater.astype(np.uint32)[pairs.owner],
        likelihood=likelihood,
        power=power,
        precision=np.full(len(rankings.items), 1 / SCORE_VARIANCE),
        **reliability_prior(settings, len(rankings.raters) if settings.tells_raters_apart else 1),
    )


def _fit_pairs(rankings: Rankings, settings: Settings, family_name: str, measure: str) -> Fit:
    family = import_module(f"{__package__}.{family_name}")
    lists = merged_lists(rankings, by_rater=settings.tells_raters_apart)
    pairs = pairs_of(lists, adjacent=settings.adjacent_pairs)
    if not settings.model_ties:
        pairs = pairs.where(~pairs.tied)
    likelihood = PairLikelihood(family, lists.count[pairs.owner], pairs.tied)
    model = model_of(rankings, lists, pairs, likelihood, settings, family.POWER)
    found = optimum(model, settings, likelihood.minimise_with_margin if settings.model_ties else minimise)
    # The pairs of one list are not independent: among equal items, an item's wins vary (length + 1) / 3 times as much.
    discount = 1.0 if settings.adjacent_pairs or settings.level is None else (3 / (lists.lengths + 1))[pairs.owner]
    fit = _fit_at(rankings, model, *found, settings, measure, discount)
    return replace(fit, learnt={"tie_margin": likelihood.margin}) if settings.model_ties else fit


def _fit_at(
    rankings: Rankings,
    model: Model,
    point: Point,
    converged: bool,
    settings: Settings,
    measure: str,
    discount: Floats | float = 1.0,
) -> Fit:
    fields: dict[str, Any] = rater_fields(model, point, settings, measure)
    if settings.level is not None:
        # Scores are told against their task's mean, so the prior's doubt about that mean is no part of their error.
        of_mean = SCORE_VARIANCE / np.bincount(rankings.item_task)[rankings.item_task]
        fields["se"] = np.sqrt(np.maximum(variances(model, point, discount) - of_mean, 0))
    return Fit(score=point.unknowns[: model.nodes], converged=converged, **fields)
