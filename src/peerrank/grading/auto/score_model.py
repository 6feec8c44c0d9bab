"""The full model for scores, by expectation propagation: score = slope x quality + bias + noise.

It is PG1 of Piech and others (2013), with a mixture over kinds of rater and with censoring at the ends of the scale.
Each task's quality has a mean and a variance of its own. Hyperparameters are learnt by MacKay's (1992) updates.
"""

from typing import NamedTuple

import numpy as np

from peerrank.data.questions import Scores
from peerrank.grading.auto.population import PRIOR_MEAN, Alike, Family, Hyperparameters, Kinds, Population
from peerrank.grading.auto.propagation import (
    MAX_ITER,
    TOL,
    Gaussians,
    cavities,
    fixed_point,
    gathered,
    moment_matched,
    proper,
)
from peerrank.grading.auto.scaler import Scaler
from peerrank.grading.auto.score_evidence import ScoreEvidence, initial_sites, weigh_scores
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.numeric import mean_by

PRIOR_VARIANCE = 0.6
"""Of quality within a task, before any evidence."""
VARIANCE_POOLING = 10
"""A task's variance is blended with this many items at the variance of all tasks."""
EXCEPTIONAL_SDS = 2.5
"""In standard deviations from the task's mean."""
OTHER_SLOPES = np.exp([-0.5, 0.5])
"""Raters who use less of the scale than most, or more."""
NOISE_STEP = 0.15
NOISE_POOLING = 20
"""A task's noise is blended with this many scores at the noise of all tasks."""
PRIOR_BIAS_VARIANCE = 0.05
"""The variance of biases before any evidence, which counts as much as one rater whose bias is known."""
CONSTANT_BIAS = 2.0
"""The variance of the one score that a constant rater gives."""
MIN_TURNING_GRADES, MIN_TURNING_SHARE = 3, 0.2
LARGE, LARGE_TOL, BURN_IN = 20_000, 8, range(1, 9)
"""With this many scores a step is dear. The tolerance is then this much wider, and the hyperparameters, which set the
pace, take several steps to each of the first few."""
NEAR_END = 0.06
"""Raters who keep near an end of the scale lie this share of the scale from it, give or take as much."""


class QualityPrior(NamedTuple):
    """On the model's scale."""

    centre: Floats
    """By task."""
    log_variance: Floats
    """By task."""
    log_between: Floats
    """One number: the log variance between the tasks' centres."""


def initial_quality(scaler: Scaler) -> QualityPrior:
    tasks, between = len(scaler.centre), np.var(scaler.centre) / np.mean(scaler.unit**2) + 0.1
    return QualityPrior(np.zeros(tasks), np.full(tasks, np.log(PRIOR_VARIANCE)), np.log([between]))


def widths_of(score: Floats, item: Ints) -> Floats:
    """By item, a multiplier of its prior variance: 1, but for an item whose mean score is exceptional.

    Without it a blank submission would be drawn towards the class, or its raters be blamed for their zeros.
    """
    count = np.bincount(item)
    mean = mean_by(item, score)
    chance = np.sum((score - mean[item]) ** 2) / max(len(score) - len(count), 1) / count
    widths = np.ones(len(count))
    for _ in range(10):
        variance = max(float(np.mean(mean**2 / widths - chance)), 0.01)
        widths = np.maximum(mean**2 / (variance + chance) / EXCEPTIONAL_SDS**2, 1)
    return widths


def item_priors(
    quality: QualityPrior, likelihood: Gaussians, widths: Floats, task: Ints, scaler: Scaler
) -> tuple[Gaussians, QualityPrior]:
    """Each item's prior, given every item's `likelihood`; and `quality`, learnt a step further."""
    variance = widths * np.exp(quality.log_variance)[task]
    weight = 1 / (variance + likelihood.variance)
    to_task = Gaussians(weight, weight * likelihood.mean)
    centres, between = _centres(gathered(to_task, task, len(scaler.unit)), quality, scaler)
    # The item's own part in its task's centre is taken out, or a tiny task would confirm itself.
    centre_variance = 1 / (centres.precision[task] - to_task.precision)
    centre = (centres.natural_mean[task] - to_task.natural_mean) * centre_variance
    prior = Gaussians(1 / (variance + centre_variance), centre / (variance + centre_variance))

    # MacKay's update: the squared deviations over the number of them that the data determines.
    squares = np.bincount(task, (variance * weight * (likelihood.mean - centres.mean[task])) ** 2 / widths)
    determined = np.bincount(task, variance * weight * (1 - weight * centres.variance[task]))
    pooled = (squares.sum() + PRIOR_VARIANCE) / (determined.sum() + 1)
    return prior, QualityPrior(
        centres.mean, np.log((squares + VARIANCE_POOLING * pooled) / (determined + VARIANCE_POOLING)), np.log([between])
    )


def _centres(likelihood: Gaussians, quality: QualityPrior, scaler: Scaler) -> tuple[Gaussians, float]:
    """The belief about each task's centre, and a new variance between centres. They are compared as grades."""
    if len(scaler.unit) == 1:
        return likelihood.times(Gaussians(np.array([0.1]), np.zeros(1))), 1.0
    size = scaler.unit / np.sqrt(np.mean(scaler.unit**2))
    origin, between = scaler.centre / scaler.unit * size, np.exp(quality.log_between[0])
    seen, weight = origin + size * likelihood.mean, 1 / (between + size**2 * likelihood.variance)
    middle = np.average(seen, weights=weight)
    precision = size**2 / (between + 1 / weight.sum())
    centres = likelihood.times(Gaussians(precision, precision * (middle - origin) / size))
    return centres, (np.sum((between * weight * (seen - middle)) ** 2) + 0.3) / (between * weight.sum() + 1)


class _State(NamedTuple):
    precision: Floats
    natural_mean: Floats
    hyper: Floats
    log_bias_variance: Floats
    log_gain: Floats
    """By task, a factor on all slopes that keeps their mean at 1, so that grades spread as the scores do."""
    log_noise_scale: Floats
    """By task, a factor on the variance of all noise: raters agree better on some tasks than on others."""
    centre: Floats
    log_variance: Floats
    log_between: Floats


def kinds_of_scorer(min_noise: float, span: float) -> Kinds:
    """`span` is the length of the scale."""
    noises = np.exp(np.arange(np.log(min_noise), np.log(4), NOISE_STEP))
    levels = {
        1.0: noises,
        -1.0: noises[::3],
        0.0: noises[noises > 0.3][::2],
        **dict.fromkeys(OTHER_SLOPES, noises[::2]),
    }
    kinds = [(slope, noise, Family.USUAL) for slope in levels for noise in levels[slope]]
    kinds += [(-1.0, noise, Family.MIRRORED) for noise in noises[::3]]
    kinds += [(0, 1.4 * min_noise, family) for family in (Family.CONSTANT, Family.AT_TOP, Family.AT_BOTTOM)]
    kinds += [(0, np.hypot(min_noise, NEAR_END * span), family) for family in (Family.NEAR_TOP, Family.NEAR_BOTTOM)]
    return Kinds(*np.array(kinds).T.copy())


class ScoreModel:
    """The fit so far, with the working arrays that outlive a step. Scores stand in the order of their raters."""

    likelihood: Gaussians
    """By item: the evidence of raters and staff."""
    posterior: Gaussians
    quality_sd: float
    cavity: tuple[Floats, Floats]
    """By score: the mean and variance of its item's quality without it."""
    converged = False
    steps = 0

    def __init__(
        self, scores: Scores, scaler: Scaler, population: Population, min_noise: float, precision: Floats | None = None
    ) -> None:
        """`precision` is by score: a factor on the inverse of its noise variance, with few distinct values."""
        self.order = order = np.argsort(scores.rater, kind="stable")
        self.scaler, self.population, self.item_task = scaler, population, scores.item_task
        self.min_noise, self.large = min_noise, len(scores) >= LARGE
        self.item, self.start = scores.item[order], np.append(0, np.cumsum(np.bincount(scores.rater)))
        self.task = scores.item_task[self.item]
        self.score, self.side = scaler.standardised(scores.score[order], self.task)
        self.widths = widths_of(self.score, self.item)
        count, raters, kinds = len(scores), len(scores.raters), len(population.kinds(PRIOR_MEAN).slope)
        self.row, self.sites = initial_sites(self.side, kinds)
        tasks = len(scaler.unit)
        # The kernel looks a score's noise up by its cell, which is its task and its level of precision.
        self.levels, level = np.unique(np.ones(count) if precision is None else precision[order], return_inverse=True)
        self.cell = self.task * len(self.levels) + level
        shapes = [count], [count], [raters, kinds], [raters, kinds], [raters], [raters], [tasks * len(self.levels), 2]
        self.evidence = ScoreEvidence(*map(np.zeros, shapes))
        self.staff = Gaussians(*np.zeros((2, len(scores.items))))
        learnt = PRIOR_MEAN, np.log([0.15]), np.zeros(tasks), np.zeros(tasks)
        self.state = _State(np.full(count, 2.0), 2 * self.score, *learnt, *initial_quality(scaler))

    def fit(self, max_iter: int = MAX_ITER, tol: float = TOL) -> bool:
        """Whether it gave a result. Scores that the model cannot describe may drive it to infinity."""
        try:
            with np.errstate(all="ignore"):
                self.state, self.converged = fixed_point(
                    self._step, self.state, max_iter=max_iter, tol=tol * (LARGE_TOL if self.large else 1)
                )
        except np.linalg.LinAlgError:
            return False
        figures = np.concatenate([*self.state, *self.posterior, *self.cavity, self.evidence.bias])
        return bool(np.isfinite(figures).all() and self.cavity[1].min() > 0 and self.posterior.precision.min() > 0)

    @property
    def kinds(self) -> Kinds:
        return self.population.kinds(self.state.hyper)

    @property
    def noise(self) -> Floats:
        """By task: the typical careful rater's."""
        return np.maximum(
            self.min_noise, np.exp(Hyperparameters(*self.state.hyper).noise + self.state.log_noise_scale / 2)
        )

    @property
    def scatter(self) -> Floats:
        """By task: how far careful raters' perceptions of one item lie apart, through noise and bias."""
        return np.sqrt(self.noise**2 + self.bias_variance(self.state))

    def chance_of(self, kinds: Bools) -> Floats:
        """By rater: the probability of being one of these kinds."""
        return self.evidence.chances @ kinds

    def held_out(self) -> tuple[Floats, Floats]:
        """By score as given: its item's grade without it, and the probability that its rater is careful."""
        mean, variance = self.cavity
        grade = self.scaler.grade(mean, np.sqrt(variance + self.scatter[self.task] ** 2), self.task)
        back = np.argsort(self.order)
        return grade[back], np.repeat(self.chance_of(self.kinds.slope > 0), np.diff(self.start))[back]

    def staff_side_with_the_reversed(self, staff: Floats) -> bool:
        """Whether many raters seem reversed, and `staff` (by item, NaN for none) clearly order the items as they do."""
        known = np.flatnonzero(~np.isnan(staff))
        if len(known) < MIN_TURNING_GRADES or self.chance_of(self.kinds.slope < 0).mean() < MIN_TURNING_SHARE:
            return False
        task = self.item_task[known]
        ours, theirs = (part[known] - mean_by(task, part[known])[task] for part in (self.posterior.mean, staff))
        same, turned = (np.sum((theirs - sign * ours) ** 2 + self.posterior.variance[known]) for sign in (1, -1))
        return bool((len(known) - len(np.unique(task))) / 2 * np.log(same / turned) > 1)

    def turn_round(self) -> None:
        """Go to the mirror image of the fit, in which the reversed raters are the careful ones."""
        state, kinds = self.state, self.kinds
        shares = self.evidence.chances.sum(axis=0) * (kinds.slope < 0)
        axis = state.centre + self.intercepts(kinds, state.centre) @ shares / shares.sum() / 2
        natural_mean = 2 * axis[self.task] * state.precision - state.natural_mean
        self.state, self.steps = state._replace(natural_mean=natural_mean, centre=2 * axis - state.centre), 0

    def bias_variance(self, state: _State) -> float:
        return 1e-12 if isinstance(self.population, Alike) else float(np.exp(state.log_bias_variance[0]))

    def bias_priors(self, kinds: Kinds, bias_variance: float) -> Floats:
        """By kind: the variance of its raters' biases."""
        at_an_end = kinds.family >= Family.AT_TOP
        return np.where(at_an_end, 1e-6, bias_variance + CONSTANT_BIAS * (kinds.family == Family.CONSTANT))

    def noise_variances(self, kinds: Kinds, state: _State) -> Floats:
        """By cell and kind."""
        scaled = np.isin(kinds.family, (Family.USUAL, Family.MIRRORED))
        log_scale = (state.log_noise_scale[:, None] - np.log(self.levels)).ravel()
        return np.maximum(kinds.noise**2 * np.exp(np.outer(log_scale, scaled)), self.min_noise**2)

    def intercepts(self, kinds: Kinds, centre: Floats) -> Floats:
        """By task and kind: the score that it gives an average item, less that item's quality, `centre`."""
        scaler = self.scaler
        low, high = ((end - scaler.centre) / scaler.unit - centre for end in (scaler.low, scaler.high))
        near, beyond = NEAR_END * (high - low), 4 * kinds.noise.min()
        by_family = np.zeros((len(centre), len(Family)))
        by_family[:, Family.MIRRORED] = low + high
        by_family[:, Family.NEAR_TOP], by_family[:, Family.NEAR_BOTTOM] = high - near, low + near
        by_family[:, Family.AT_TOP] = high + beyond * np.isfinite(scaler.ceiling)
        by_family[:, Family.AT_BOTTOM] = low - beyond * np.isfinite(scaler.floor)
        return np.ascontiguousarray(by_family[:, kinds.family.astype(np.int64)])

    def _step(self, state: _State) -> tuple[_State, Gaussians]:
        population, evidence = self.population, self.evidence
        messages = proper(Gaussians(state.precision, state.natural_mean), self.item, self.staff.precision)
        self.likelihood = gathered(messages, self.item, len(self.item_task)).times(self.staff)
        prior, quality = item_priors(
            QualityPrior(*state[-3:]), self.likelihood, self.widths, self.item_task, self.scaler
        )
        self.posterior = prior.times(self.likelihood)
        squares = (self.posterior.mean - quality.centre[self.item_task]) ** 2 + self.posterior.variance
        self.quality_sd = float(np.sqrt(np.mean(squares * np.exp(2 * state.log_gain)[self.item_task])))

        mean, variance = self.cavity = cavities(self.posterior, messages, self.item)
        kinds, centre, bias = population.kinds(state.hyper), quality.centre[self.task], self.bias_variance(state)
        gain = np.exp(state.log_gain)[self.task]
        thorough = self.steps < 4 or self.steps % 5 == 0 or isinstance(population, Alike)
        evidence.noise_moments[:] = 0
        weigh_scores(
            self.start,
            self.score - centre,
            self.side,
            self.row,
            self.sites,
            gain * (mean - centre),
            gain**2 * variance,
            kinds.slope,
            self.noise_variances(kinds, state),
            self.bias_priors(kinds, bias),
            np.repeat(self.intercepts(kinds, quality.centre), len(self.levels), axis=0),
            self.cell,
            population.log_prior(state.hyper, self.quality_sd),
            population.group,
            thorough,
            evidence,
        )
        hyper = population.learn(state.hyper, self.quality_sd, evidence.log_likelihood, evidence.chances)
        if self.large and self.steps in BURN_IN and not isinstance(population, Alike):
            hyper = population.learnt_from_sample(hyper, self.quality_sd, evidence.log_likelihood, rounds=8)
        messages = moment_matched(mean, variance, gain * evidence.gradient, gain**2 * evidence.curvature)
        messages = self._levelled(messages, kinds)
        self.steps += 1
        learnt = self._log_bias_variance(kinds, bias), self._log_gain(kinds), self._log_noise_scale(state)
        return _State(*messages, hyper, *learnt, *quality), self.posterior

    def _levelled(self, messages: Gaussians, kinds: Kinds) -> Gaussians:
        """Move all items by the careful raters' mean bias, which the messages alone would take many steps to do."""
        careful = self.evidence.chances @ (kinds.slope > 0)
        shift = 0 if self.staff.precision.any() else careful @ self.evidence.bias / (careful.sum() + 1e-9)
        return messages.shifted(shift)

    def _log_bias_variance(self, kinds: Kinds, present: float) -> Floats:
        """MacKay's update, without the raters who keep to one place on the scale."""
        counts = self.evidence.chances @ np.isin(kinds.family, (Family.USUAL, Family.MIRRORED))
        determined = max(float(counts @ (1 - self.evidence.bias_variance / present)) - 1, 0)
        return np.log([(counts @ self.evidence.bias**2 + PRIOR_BIAS_VARIANCE) / (determined + 1)])

    def _log_noise_scale(self, state: _State) -> Floats:
        """MacKay's update, with the mean held at 0."""
        seen, expected = self.evidence.noise_moments.reshape(-1, len(self.levels), 2).sum(axis=1).T
        seen = seen * np.exp(state.log_noise_scale)
        usual = (seen.sum() + 1e-9) / (expected.sum() + 1e-9)
        log_scale = np.log((seen / usual + NOISE_POOLING) / (expected + NOISE_POOLING))
        return log_scale - np.average(log_scale, weights=expected + 1e-9)

    def _log_gain(self, kinds: Kinds) -> Floats:
        by_rater = self.evidence.chances @ np.array([kinds.slope > 0, np.maximum(kinds.slope, 0)]).T
        careful, slopes = (np.bincount(self.task, np.repeat(part, np.diff(self.start))) for part in by_rater.T)
        return np.log((careful + 1) / (slopes + 1))
