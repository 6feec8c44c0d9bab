"""One step of the model for scores, on the model's own scale."""

from typing import NamedTuple

import numpy as np

from peerrank.arrays import Floats
from peerrank.data.questions import Scores
from peerrank.grading.auto.population import USUAL, Alike, Kinds, Population
from peerrank.grading.auto.propagation import Gaussians, cavities, gathered, matched, proper, settle
from peerrank.grading.auto.quality import Quality, first_quality, item_priors, widths_of
from peerrank.grading.auto.ruler import Ruler
from peerrank.grading.auto.score_evidence import ScoreEvidence, first_stand_ins, weigh_scores

OTHER_SLOPES = np.exp([-0.5, 0.5])
"""Raters who use less of the scale than most, or more."""
NOISE_STEP = 0.15
USUAL_BIAS = 0.05
"""The variance of biases before any evidence, which counts as much as one rater whose bias is known."""
CONSTANT_BIAS = 2.0
"""The variance of the one score that a constant rater gives."""


class _State(NamedTuple):
    precision: Floats
    pull: Floats
    traits: Floats
    log_bias_variance: Floats
    log_gain: Floats
    """By task, a factor on all slopes that keeps their mean at 1, so that grades spread as the scores do."""
    centre: Floats
    log_variance: Floats
    log_between: Floats


def kinds_of_scorer(least_noise: float) -> Kinds:
    noises = np.exp(np.arange(np.log(least_noise), np.log(4), NOISE_STEP))
    levels = {
        1.0: noises,
        -1.0: noises[::3],
        0.0: noises[noises > 0.3][::2],
        **dict.fromkeys(OTHER_SLOPES, noises[::2]),
    }
    kinds = [(slope, noise, 0) for slope in levels for noise in levels[slope]]
    return Kinds(*np.array([*kinds, (0, 1.4 * least_noise, 1)]).T.copy())


class ScoreModel:
    """The fit so far, with the working arrays that outlive a step. Scores stand in the order of their raters."""

    said: Gaussians
    """By item: the evidence of raters and staff."""
    beliefs: Gaussians
    quality_spread: float
    steps = 0

    def __init__(self, scores: Scores, ruler: Ruler, population: Population) -> None:
        order = np.argsort(scores.rater, kind="stable")
        self.ruler, self.population, self.item_task = ruler, population, scores.item_task
        self.item, self.start = scores.item[order], np.append(0, np.cumsum(np.bincount(scores.rater)))
        self.task = scores.item_task[self.item]
        self.score, self.side = ruler.standardised(scores.score[order], self.task)
        self.widths = widths_of(self.score, self.item)
        count, raters, kinds = len(scores), len(scores.raters), len(population.kinds(USUAL).slope)
        self.row, self.stand_ins = first_stand_ins(self.side, kinds)
        self.evidence = ScoreEvidence(*np.zeros((2, count)), *np.zeros((2, raters, kinds)), *np.zeros((2, raters)))
        self.staff = Gaussians(*np.zeros((2, len(scores.items))))
        self.state = _State(
            np.full(count, 2.0), 2 * self.score, USUAL, np.log([0.15]), 0 * ruler.unit, *first_quality(ruler)
        )

    def fit(self) -> bool:
        self.state, converged = settle(self._step, self.state)
        return converged

    def bias_variance(self, state: _State) -> float:
        return 1e-12 if isinstance(self.population, Alike) else float(np.exp(state.log_bias_variance[0]))

    def _step(self, state: _State) -> tuple[_State, Gaussians]:
        population, evidence = self.population, self.evidence
        messages = proper(Gaussians(state.precision, state.pull), self.item, self.staff.precision)
        self.said = gathered(messages, self.item, len(self.item_task)).times(self.staff)
        prior, quality = item_priors(Quality(*state[-3:]), self.said, self.widths, self.item_task, self.ruler)
        self.beliefs = prior.times(self.said)
        squares = (self.beliefs.mean - quality.centre[self.item_task]) ** 2 + self.beliefs.variance
        self.quality_spread = float(np.sqrt(np.mean(squares * np.exp(2 * state.log_gain)[self.item_task])))

        mean, variance = cavities(self.beliefs, messages, self.item)
        kinds, centre, bias = population.kinds(state.traits), quality.centre[self.task], self.bias_variance(state)
        gain = np.exp(state.log_gain)[self.task]
        thorough = self.steps < 4 or self.steps % 5 == 0 or isinstance(population, Alike)
        weigh_scores(
            self.start,
            self.score - centre,
            self.side,
            self.row,
            self.stand_ins,
            gain * (mean - centre),
            gain**2 * variance,
            kinds.slope,
            kinds.noise**2,
            bias + CONSTANT_BIAS * kinds.constant,
            population.log_prior(state.traits, self.quality_spread),
            population.group,
            thorough,
            evidence,
        )
        traits = population.learn(state.traits, self.quality_spread, evidence.log_likelihood, evidence.chances)
        messages = matched(mean, variance, gain * evidence.gradient, gain**2 * evidence.curvature)
        messages = self._levelled(messages, kinds)
        self.steps += 1
        following = _State(*messages, traits, self._log_bias_variance(kinds, bias), self._log_gain(kinds), *quality)
        return following, self.beliefs

    def _levelled(self, messages: Gaussians, kinds: Kinds) -> Gaussians:
        """Move all items by the careful raters' mean bias, which the messages alone would take many steps to do."""
        careful = self.evidence.chances @ (kinds.slope > 0)
        shift = 0 if self.staff.precision.any() else careful @ self.evidence.bias / (careful.sum() + 1e-9)
        return messages.shifted(shift)

    def _log_bias_variance(self, kinds: Kinds, present: float) -> Floats:
        """MacKay's update, without the constant raters."""
        counts = 1 - self.evidence.chances @ kinds.constant
        determined = max(float(counts @ (1 - self.evidence.bias_variance / present)) - 1, 0)
        return np.log([(counts @ self.evidence.bias**2 + USUAL_BIAS) / (determined + 1)])

    def _log_gain(self, kinds: Kinds) -> Floats:
        by_rater = self.evidence.chances @ np.array([kinds.slope > 0, np.maximum(kinds.slope, 0)]).T
        careful, slopes = (np.bincount(self.task, np.repeat(part, np.diff(self.start))) for part in by_rater.T)
        return np.log((careful + 1) / (slopes + 1))
