"""One step of the model for scores, on the model's own scale."""

from typing import NamedTuple

import numpy as np

from peerrank.arrays import Floats
from peerrank.data.questions import Scores
from peerrank.grading.auto.population import USUAL, Alike, Kinds, Population
from peerrank.grading.auto.propagation import Gaussians, cavities, gathered, matched, settle
from peerrank.grading.auto.quality import Quality, first_quality, item_priors
from peerrank.grading.auto.ruler import Ruler
from peerrank.grading.auto.score_evidence import ScoreEvidence, first_stand_ins, weigh_scores

SLOPES = np.exp([-0.5, 0, 0.5])
NOISE_STEP = 0.3
USUAL_BIAS = 0.05
"""The variance of biases before any evidence, which counts as much as one rater whose bias is known."""
CONSTANT_BIAS = 2.0
"""The variance of the one score that a constant rater gives."""


class _State(NamedTuple):
    precision: Floats
    pull: Floats
    traits: Floats
    log_bias_variance: Floats
    centre: Floats
    log_variance: Floats
    overall: Floats


def kinds_of_scorer(least_noise: float) -> Kinds:
    noises = np.exp(np.arange(np.log(least_noise), np.log(4), NOISE_STEP))
    kinds = [(slope, noise, 0) for slope in SLOPES for noise in noises]
    kinds += [(-1, noise, 0) for noise in noises[::2]] + [(0, noise, 0) for noise in noises[noises > 0.3]]
    return Kinds(*np.array([*kinds, (0, 1.4 * least_noise, 1)]).T.copy())


class ScoreModel:
    """The fit so far, with the working arrays that outlive a step. Scores stand in the order of their raters."""

    said: Gaussians
    """By item: the evidence of raters and staff."""
    beliefs: Gaussians
    quality_spread: float

    def __init__(self, scores: Scores, ruler: Ruler, population: Population) -> None:
        order = np.argsort(scores.rater, kind="stable")
        self.ruler, self.population, self.item_task = ruler, population, scores.item_task
        self.item, self.start = scores.item[order], np.append(0, np.cumsum(np.bincount(scores.rater)))
        self.task = scores.item_task[self.item]
        self.score, self.side = ruler.standardised(scores.score[order], self.task)
        count, raters, kinds = len(scores), len(scores.raters), len(population.kinds(USUAL).slope)
        self.row, self.stand_ins = first_stand_ins(self.side, kinds)
        self.evidence = ScoreEvidence(*np.zeros((2, count)), *np.zeros((2, raters, kinds)), *np.zeros((2, raters)))
        self.staff = Gaussians(*np.zeros((2, len(scores.items))))
        self.state = _State(np.full(count, 2.0), 2 * self.score, USUAL, np.log([0.15]), *first_quality(ruler))

    def fit(self) -> bool:
        self.state, converged = settle(self._step, self.state)
        return converged

    def bias_variance(self, state: _State) -> float:
        return 1e-12 if isinstance(self.population, Alike) else float(np.exp(state.log_bias_variance[0]))

    def _step(self, state: _State) -> tuple[_State, Floats]:
        population, evidence = self.population, self.evidence
        messages = Gaussians(np.maximum(state.precision, 0), state.pull)
        self.said = gathered(messages, self.item, len(self.item_task)).times(self.staff)
        prior, quality = item_priors(Quality(*state[-3:]), self.said, self.item_task, self.ruler)
        self.beliefs = prior.times(self.said)
        squares = (self.beliefs.mean - quality.centre[self.item_task]) ** 2 + self.beliefs.variance
        self.quality_spread = float(np.sqrt(squares.mean()))

        mean, variance = cavities(self.beliefs, messages, self.item)
        kinds, centre, bias = population.kinds(state.traits), quality.centre[self.task], self.bias_variance(state)
        weigh_scores(
            self.start,
            self.score - centre,
            self.side,
            self.row,
            self.stand_ins,
            mean - centre,
            variance,
            kinds.slope,
            kinds.noise**2,
            bias + CONSTANT_BIAS * kinds.constant,
            population.log_prior(state.traits, self.quality_spread),
            population.group,
            evidence,
        )
        traits = population.learn(state.traits, self.quality_spread, evidence.log_likelihood, evidence.chances)
        counts = 1 - evidence.chances @ kinds.constant
        determined = max(counts @ (1 - evidence.bias_variance / bias), 0)
        log_bias = np.log([(counts @ evidence.bias**2 + USUAL_BIAS) / (determined + 1)])
        messages = matched(mean, variance, evidence.gradient, evidence.curvature)
        return _State(*messages, traits, log_bias, *quality), self.beliefs.mean
