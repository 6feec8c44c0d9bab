"""Fit the smooth methods for rankings and pairs.

Each method hands the shared solver a graph with an edge for each pair of items, and its likelihood of those pairs'
gaps. A likelihood's module is imported only when its method is used.
"""

import math
from dataclasses import dataclass, replace
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from peerrank.estimators.classic.comparisons import Comparisons, tally
from peerrank.estimators.classic.fit import ClassicFit, ClassicSettings
from peerrank.estimators.classic.lists import Lists, Pairs, break_into_pairs, merge_lists
from peerrank.estimators.classic.posterior import add_fitted_reliability, find_mode, reliability_prior, score_variances
from peerrank.estimators.classic.solver import Likelihood, Model, Solution, Terms, evaluate, minimise
from peerrank.stats.arrays import Bools, Floats, Ints


def fit_bradley_terry(comparisons: Comparisons, settings: ClassicSettings) -> ClassicFit:
    """Fit the Bradley-Terry model (BT) to pairs."""
    from peerrank.estimators.classic import bradley_terry

    return _fit_pair_model(comparisons, settings, bradley_terry, "slope")


def fit_thurstone(comparisons: Comparisons, settings: ClassicSettings) -> ClassicFit:
    """Fit Thurstone's model (THUR) to pairs."""
    from peerrank.estimators.classic import thurstone

    return _fit_pair_model(comparisons, settings, thurstone, "precision")


def fit_plackett_luce(lists: Lists, settings: ClassicSettings) -> ClassicFit:
    """Fit the Plackett-Luce model (PL) to whole lists."""
    from peerrank.estimators.classic.plackett_luce import make_likelihood

    lists = merge_lists(lists, by_rater=settings.tells_raters_apart)
    likelihood = make_likelihood(lists, model_ties=settings.model_ties)
    return _fit_list_model(lists, break_into_pairs(lists), likelihood, settings)


def fit_score_mallows(lists: Lists, settings: ClassicSettings) -> ClassicFit:
    """Fit the score-weighted Mallows model (MALS) to whole lists."""
    from peerrank.estimators.classic.score_mallows import MAX_EXACT_LENGTH, make_likelihood

    lists = merge_lists(lists, by_rater=settings.tells_raters_apart)
    pairs = break_into_pairs(lists)
    fit = _fit_list_model(lists, pairs, make_likelihood(lists, pairs), settings)
    return replace(fit, learnt={"approximated_lists": int(lists.count[lists.lengths > MAX_EXACT_LENGTH].sum())})


@dataclass
class PairLikelihood:
    """The likelihood of a model that takes pairs to be independent."""

    family: ModuleType
    """The module `bradley_terry` or `thurstone`."""
    count: Floats
    """Shape (n_pairs,): how often the pair was given."""
    tied: Bools
    """Shape (n_pairs,)."""
    margin: float = 0.0
    """The gap within which a pair is a tie. It stays 0 unless ties are modelled."""

    def __call__(self, gap: Floats) -> Terms:
        return self.family.terms(gap, self.count, self.tied, self.margin)

    def minimise_with_margin(self, model: Model, unknowns: Floats, **solver_options: Any) -> Solution:
        """Do what `minimise` does, and fit the tie margin too.

        The model is refitted at each trial margin, and Brent's method finds the margin at which the objective's
        gradient in the margin is zero.
        """
        from scipy.optimize import brentq

        all_converged = True

        def refit(log_margin: float) -> Solution:
            nonlocal unknowns, all_converged  # Each fit starts where the last one ended.
            self.margin = math.exp(log_margin)
            solution = minimise(model, unknowns, **solver_options)
            unknowns = solution.point.unknowns
            # A fit that was cut short gives a wrong gradient, and so a wrong margin.
            all_converged &= solution.converged
            return solution._replace(converged=all_converged)

        @cache
        def gradient(log_margin: float) -> float:
            gap = evaluate(model, refit(log_margin).point.unknowns).gap
            # A Gamma(2, 1) prior keeps the margin finite when no pair, or every pair, is a tie.
            return float(self.margin * (self.family.margin_gradient(gap, self.count, self.tied, self.margin) + 1) - 1)

        # The search starts from the last margin, or else from the share of ties, and walks until it brackets the root.
        tie_share = (self.count[self.tied].sum() + 1) / (self.count.sum() + 2)
        log_margin = math.log(self.margin or 2 * tie_share)
        stride = -0.5 if gradient(log_margin) > 0 else 0.5
        while gradient(log_margin + stride) * stride < 0:
            log_margin += stride
        return refit(brentq(gradient, log_margin, log_margin + stride, xtol=1e-8))


def build_model(
    comparisons: Comparisons, likelihood: Likelihood, settings: ClassicSettings, power: float = 1.0
) -> Model:
    """Return the solver's model, with a node for each item and an edge for each pair."""
    prior = reliability_prior(settings, comparisons.n_raters)
    return Model(
        first=comparisons.first.astype(np.uint32, copy=False),
        second=comparisons.second.astype(np.uint32, copy=False),
        rater=comparisons.rater.astype(np.uint32),
        likelihood=likelihood,
        power=power,
        precision=np.full(len(comparisons.item_task), 1 / settings.score_variance),
        rate=prior.rate,
        shape=prior.shape,
    )


def _fit_pair_model(
    comparisons: Comparisons, settings: ClassicSettings, family: ModuleType, measure: str
) -> ClassicFit:
    """Fit a model that takes the pairs to be independent. `measure` names what its reliability is."""
    comparisons = tally(comparisons, by_rater=settings.tells_raters_apart)
    likelihood = PairLikelihood(family, comparisons.count, comparisons.tied)
    if settings.model_ties and settings.start is not None:
        likelihood.margin = settings.start.tie_margin
    model = build_model(comparisons, likelihood, settings, family.RELIABILITY_POWER)
    minimiser = likelihood.minimise_with_margin if settings.model_ties else minimise
    solution = find_mode(model, _starting_scores(comparisons, settings), settings, minimiser)
    fit = _summarise(model, solution, comparisons.item_task, settings, measure, comparisons.discount)
    return replace(fit, learnt={"tie_margin": likelihood.margin}) if settings.model_ties else fit


def _fit_list_model(lists: Lists, pairs: Pairs, likelihood: Likelihood, settings: ClassicSettings) -> ClassicFit:
    """Fit a model whose `likelihood` takes the gaps of all the `pairs` of each list together."""
    comparisons = Comparisons.from_pairs(lists, pairs)
    model = build_model(comparisons, likelihood, settings)
    solution = find_mode(model, _starting_scores(comparisons, settings), settings)
    return _summarise(model, solution, lists.item_task, settings, "slope")


def _starting_scores(comparisons: Comparisons, settings: ClassicSettings) -> Floats:
    """Return the scores of the earlier fit, with 0 for a new item, or else each item's smoothed log odds of winning."""
    if settings.start is not None:
        return np.nan_to_num(settings.start.score)
    n_items = len(comparisons.item_task)
    decided = comparisons.count * ~comparisons.tied
    wins = np.bincount(comparisons.first, decided, n_items)
    losses = np.bincount(comparisons.second, decided, n_items)
    return np.log((wins + 0.5) / (losses + 0.5))


def _summarise(
    model: Model,
    solution: Solution,
    item_task: Ints,
    settings: ClassicSettings,
    measure: str,
    discount: Floats | None = None,
) -> ClassicFit:
    """Turn the solver's `solution` into a fit. Each pair's information is multiplied by any `discount`."""
    point = solution.point
    fit = ClassicFit(score=point.unknowns[: model.n_nodes], converged=solution.converged)
    fit = add_fitted_reliability(fit, model, point, settings, measure)
    if settings.level is None:
        return fit
    variance = score_variances(model, point, 1.0 if discount is None else discount)
    # Scores are measured from their task's mean, so the prior's doubt about that mean is no part of their error.
    variance_of_mean = settings.score_variance / np.bincount(item_task)[item_task]
    return replace(fit, se=np.sqrt(np.maximum(variance - variance_of_mean, 0)))
