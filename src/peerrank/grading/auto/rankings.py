"""The default for rankings and pairs: Thurstone's (1927) model with a mixture over kinds of rater.

It is fitted by expectation propagation, as TrueSkill is (Herbrich, Minka and Graepel, 2006). Quality is standard
normal within each task.
"""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from peerrank.data.questions import Rankings
from peerrank.grading.anchors import along_line, line_for_order, on_grade_scale, require_two_grades
from peerrank.grading.auto import shared_error
from peerrank.grading.auto.order_evidence import OrderEvidence, chains_of, initial_sites, weigh_lists
from peerrank.grading.auto.population import PRIOR_MEAN, Alike, Kinds, Population, described, mixed
from peerrank.grading.auto.propagation import (
    MAX_ITER,
    TOL,
    Gaussians,
    cavities,
    fixed_point,
    gathered,
    moment_matched,
    proper,
    restrained,
)
from peerrank.grading.fit import Fit, with_bounds
from peerrank.stats.arrays import Floats
from peerrank.stats.numeric import mean_by

NOISES = np.exp(np.linspace(-2.4, 1.6, 10))
"""In standard deviations of quality."""
REVERSED_NOISES = NOISES[3:-1:3]
LOG_ODDS_PER_SD = 1.702 / np.sqrt(2)
"""Of one item's noise, in a pair: the logistic curve that is nearest to the normal one."""
NOTABLE_TASTE = 0.02
"""The share of the variance that personal taste must make up to be worth a second fit."""


class _Diverged(ArithmeticError):
    """The posterior is no longer a proper Gaussian."""


class _State(NamedTuple):
    precision: Floats
    natural_mean: Floats
    hyper: Floats


class _Model:
    """The fit so far, with the working arrays that outlive a step."""

    def __init__(
        self,
        rankings: Rankings,
        population: Population,
        advantage: Floats | None = None,
        max_iter: int = MAX_ITER,
        tol: float = TOL,
    ) -> None:
        self.advantage, self.max_iter, self.tol = advantage, max_iter, tol
        self.chains, self.population, self.item_task = (
            chains_of(rankings, _shifts(rankings, advantage)),
            population,
            rankings.item_task,
        )
        places, items, kinds = len(rankings.item), len(rankings.items), len(population.kinds(PRIOR_MEAN).slope)
        self.sites = initial_sites(self.chains, kinds)
        self.evidence = OrderEvidence(*np.zeros((2, places)), *np.zeros((2, len(rankings.raters), kinds)))
        self.prior = self.posterior = Gaussians(np.ones(items), np.zeros(items))
        self.state = _State(np.zeros(places), np.zeros(places), PRIOR_MEAN)

    def fit(self) -> bool:
        self.state, converged = fixed_point(self._step, self.state, max_iter=self.max_iter, tol=self.tol)
        return converged

    def _step(self, state: _State) -> tuple[_State, Gaussians]:
        item, population, evidence = self.chains.item, self.population, self.evidence
        messages = proper(Gaussians(state.precision, state.natural_mean), item, self.prior.precision)
        messages, steady = restrained(messages, item, self.prior, self.posterior.mean)
        self.posterior = self.prior.times(gathered(messages, item, len(self.prior.natural_mean)))
        if not (np.isfinite(self.posterior).all() and self.posterior.precision.min() > 0):
            raise _Diverged
        mean, variance = cavities(self.posterior, messages, item)
        correlation, log_prior = population.kinds(state.hyper).correlation(), population.log_prior(state.hyper)
        weigh_lists(self.chains, self.sites, mean, variance, correlation, log_prior, population.group, evidence)
        hyper = state.hyper
        if steady:
            hyper = population.learn(hyper, evidence.log_likelihood, evidence.chances)
        messages = moment_matched(mean, variance, evidence.gradient, evidence.curvature)
        if not self.prior.natural_mean.any():
            # Without anchors each task's mean ends at 0, where the messages alone would take many steps to bring it.
            messages = messages.shifted(-mean_by(self.item_task, self.posterior.mean)[self.item_task][item])
        return _State(*messages, hyper), self.standardised()

    def standardised(self) -> Gaussians:
        """Plentiful judgements stretch quality a little, to bring the raters' noise onto the grid: this undoes that."""
        square = np.mean(self.posterior.mean**2 + self.posterior.variance)
        return Gaussians(self.posterior.precision * square, self.posterior.natural_mean * np.sqrt(square))

    def design_effect(self) -> Floats:
        """By item: the factor on its variance, by the sandwich formula, for the raters being a sample."""
        chains, variance = self.chains, self.posterior.variance
        rater = np.repeat(np.arange(len(chains.rater_start) - 1), np.diff(chains.tier_start[chains.rater_start]))
        excess = variance * shared_error.of_repeats(chains.item, rater, self.evidence.gradient)
        return np.minimum(1 + excess, np.maximum(1 / variance, 1))  # Never beyond the prior's.


def fit_rankings(
    rankings: Rankings,
    *,
    anchors: Floats | None = None,
    level: float | None = 0.95,
    reliability: bool = True,
    prior_weights: Floats | None = None,
    advantage: Floats | None = None,
    max_iter: int = MAX_ITER,
    tol: float = TOL,
) -> Fit:
    """Posterior means of quality: in standard deviations or, with `anchors` (by item, NaN for none), as grades.

    `advantage` is by pair: the log odds that its left item gains by standing there.
    """
    if anchors is not None:
        require_two_grades(anchors)
    population: Population = _alike(rankings)
    if reliability and not rankings.anonymous:
        population = mixed(kinds_of_ranker(), len(rankings.raters), prior_weights)
    with np.errstate(all="ignore"), suppress(np.linalg.LinAlgError, _Diverged):
        return _posterior(_Model(rankings, population, advantage, max_iter, tol), rankings, anchors, level)
    fit = _share_of_wins(rankings, level)
    return fit if anchors is None else on_grade_scale(fit, anchors, rankings.item_task, level)


def _shifts(pairs: Rankings, advantage: Floats | None) -> Floats | None:
    if advantage is None or pairs.left is None:
        return None
    # The log odds count a tie as half a win, which flattens them by the width of a tie's margin.
    margin = ndtri(0.5 + 0.5 * min(np.mean(pairs.tier[pairs.start[1:] - 1] == 0), 0.9))
    owner = pairs.place_list
    return advantage[owner] * (pairs.item == pairs.left[owner]) * np.hypot(1, margin) / LOG_ODDS_PER_SD


def _posterior(model: _Model, rankings: Rankings, anchors: Floats | None, level: float | None) -> Fit:
    converged = model.fit()
    shared = shared_error.of_rankings(rankings.item, rankings.start, rankings.item_task, model.posterior.variance)
    sampling = 0.0 if anchors is None and level is None else _sampling_variance(model, rankings)
    if anchors is None:
        posterior = model.standardised()
        score, se = posterior.mean, np.sqrt(posterior.variance + shared.variance + sampling)
        fit = with_bounds(Fit(score=score, se=se, converged=converged), level)
    else:
        fit = _graded(model, anchors, rankings, shared, sampling, level)
    fit = described(fit, model.population, model.state.hyper, model.evidence.chances, level)
    return fit if level is not None else replace(fit, se=None)


def _sampling_variance(model: _Model, rankings: Rankings) -> Floats:
    """What another sample of raters would change, beyond the posterior variance of standardised quality.

    Where raters keep tastes of their own, weighting them by agreement partly weights them by taste, and which taste
    wins depends on the sample. So far as that is so, the fit with all raters alike lies two standard errors away.
    """
    effect, posterior = model.design_effect(), model.standardised()
    variance, personal = (effect - 1) * posterior.variance, 1 - 1 / effect
    if isinstance(model.population, Alike) or personal.mean() < NOTABLE_TASTE:
        return variance
    alike = _Model(rankings, _alike(rankings), model.advantage, model.max_iter, model.tol)
    alike.fit()
    return variance + personal * ((posterior.mean - alike.standardised().mean) / 2) ** 2


def _share_of_wins(rankings: Rankings, level: float | None) -> Fit:
    """The simple result, which cannot fail: the normal quantile of each item's share of wins, with a tie as half."""
    won = np.bincount(rankings.item, rankings.net_wins)
    met = np.bincount(rankings.item, rankings.lengths[rankings.place_list] - 1)
    score = ndtri(0.5 + won / (met + 1) / 2)
    se = 1 / np.sqrt(1 + np.bincount(rankings.item, rankings.lengths[rankings.place_list] > 1) / 4)
    return with_bounds(Fit(score=score, se=None if level is None else se, caveats={"ranked_by_wins": {}}), level)


def _alike(rankings: Rankings) -> Alike:
    return Alike.of(len(rankings.raters), NOISES[0])


def _graded(
    model: _Model,
    anchors: Floats,
    rankings: Rankings,
    shared: shared_error.SharedError,
    sampling: Floats | float,
    level: float | None,
) -> Fit:
    """Fit again with the anchored items held where their grades put them, and give every result as a grade."""
    task, known = rankings.item_task, ~np.isnan(anchors)
    line = line_for_order(model.posterior.mean, model.posterior.variance + shared.variance + sampling, anchors, task)
    implied, precision = line.implied_quality(anchors, task)
    model.prior = model.prior.times(Gaussians(precision, precision * implied))
    fit = Fit(score=model.posterior.mean, converged=model.fit())
    anchors_in_group = np.bincount(shared.group, known)[shared.group]
    variance = model.posterior.variance + sampling + shared.variance / (1 + anchors_in_group) + line.disagreement**2
    return along_line(fit, line, model.posterior.mean, variance, anchors, task, level)


def kinds_of_ranker() -> Kinds:
    slope = np.repeat([1.0, -1.0, 0.0], [len(NOISES), len(REVERSED_NOISES), 1])
    return Kinds(slope, np.concatenate([NOISES, REVERSED_NOISES, [1.0]]))
