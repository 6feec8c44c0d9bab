"""All that is done for a question of pairs, before and after the grading method's own fit.

Before it, a logistic regression measures the effects of position and of any covariates (`regression`), and what
clusters of votes add to the uncertainty (`standard_errors`). The default method then corrects for position. With
covariates, the regression takes the method's place.

After it, the intervals are widened for shared prompts, the figures of comparative judgement are added (`reliability`),
and the scores move to the Elo scale if asked. `next_round` then uses the result to choose further pairs.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from peerrank.data.questions import Rankings
from peerrank.estimators.classic.fit import Bounds, Caveats
from peerrank.grading.auto.population import PRIOR_MEAN, MixturePrior
from peerrank.grading.auto.rankings import LOG_ODDS_PER_SD
from peerrank.grading.auto.rater_summaries import add_rater_summaries
from peerrank.grading.fit import Fit, Settings, rescale_fit
from peerrank.grading.options import GradeOptions
from peerrank.grading.pairs.design import Standings
from peerrank.grading.pairs.next_round import find_standings, plan_next_round
from peerrank.grading.pairs.regression import Regression, fit_regression, log_odds_per_point
from peerrank.grading.pairs.reliability import Figures, compute_figures, forecast_votes_needed
from peerrank.grading.pairs.standard_errors import Variances, estimate_variances
from peerrank.grading.pairs.votes import Votes
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.numeric import centred_by, mean_by, normal_half_width, sum_by

POSITION = "position"
"""The name of the effect of standing on the left."""
ELO_MEAN = 1000.0
ELO_PER_LOG_ODDS = 400 / math.log(10)
"""On the Elo scale, 400 points are odds of ten to one."""
CLEAR_POSITION_Z = 2.0
"""A position effect is corrected for once it lies this many standard errors from 0."""
MIN_CLUSTERS = 10
"""The sandwich formula needs this many clusters. Fewer raters are not used as clusters, and fewer prompts are noted."""
CONFOUNDED_INFLATION = 25.0
"""The variance inflation at which an effect can hardly be told from the items."""
MIN_VOTES_FOR_OUTLIER = 20
"""A covariate must differ in more votes than this before one of those differences can be called an outlier."""
ONE_SIDED_LOG_ODDS = 1.2
"""The side preference of a rater who gives one side more than three votes in four between equal items."""
MANY_COMPARISONS = 100
"""With this many comparisons for each item, adaptive pairing hardly inflates scale separation reliability (SSR)."""


class Effect(NamedTuple):
    """The effect of position or of a covariate on the votes."""

    name: str
    value: float
    """The log odds that the left item gains by standing there, or for each unit by which its covariate is greater."""
    se: float
    typical_difference: float
    """The root mean square of the feature, which is a typical difference between the two items."""


class PairAnalysis:
    """The analysis of one question's pairs. It is made before the fit, and `finish_fit` adds what needs the scores."""

    def __init__(self, question: Rankings, options: GradeOptions) -> None:
        self.question = question
        self.options = options
        self.votes = Votes.from_rankings(question)
        self.caveats: Caveats = {}
        self.clusters = 0
        """The number of prompts or other clusters of votes, or 0 if votes share none."""
        self.regression: Regression | None = None
        """It is None, like `variances`, if there is no known side, covariate or cluster to allow for."""
        self.variances: Variances | None = None
        self.effects: list[Effect] = []
        """Position comes first, if the sides are known."""
        self.corrected = False
        """Whether the scores allow for position."""
        self.figures: Figures | None = None
        """It is set by `finish_fit`."""

        features = self._read_features()
        prompt = self._read_prompts()
        if features or prompt is not None:
            self._estimate_effects(features, prompt)

    @property
    def advantage(self) -> Floats | None:
        """For each list, the log odds that its left item gains by standing there. None if that is not corrected for."""
        if self.regression is None or not self.corrected:
            return None
        advantage = np.zeros(len(self.question))
        advantage[self.votes.source_list] = self.regression.offset
        return advantage

    @property
    def rater_position(self) -> tuple[Floats, Floats] | None:
        """Each rater's position effect and its standard error. None unless both the sides and the raters are known."""
        if self.regression is None or not len(self.regression.side_preference):
            return None
        common = self.effects[0]
        return common.value + self.regression.side_preference, np.hypot(common.se, self.regression.side_preference_se)

    @property
    def one_sided(self) -> Bools:
        """Whether each rater clearly favours one side, beyond what all raters do."""
        if self.regression is None or not len(self.regression.side_preference):
            return np.zeros(len(self.question.raters), dtype=np.bool_)
        strength = np.abs(self.regression.side_preference)
        return (strength > ONE_SIDED_LOG_ODDS) & (strength > 3 * self.regression.side_preference_se)

    def fit_with_covariates(self, settings: Settings) -> Fit:
        """Return the regression's own scores, which are the result if there are covariates. Every vote counts alike."""
        assert self.regression is not None and self.variances is not None
        se = None
        if settings.level is not None:
            # `finish_fit` adds the variance from prompts, as it does for every method.
            se = np.sqrt(self.variances.independent + self.variances.from_raters)[: self.votes.n_items]
        fit = Fit(score=self.regression.score, se=se, converged=self.regression.converged)
        if not settings.fits_reliability:
            return fit
        return _judge_raters(fit, self.votes, self.regression.offset, len(self.question.raters), settings.level)

    def finish_fit(self, fit: Fit, *, bare: bool) -> Fit:
        """Return `fit` with all that pairs add to it. A `bare` fit goes without the `Figures` of reliability."""
        fit = self._widen_for_prompts(fit)
        if not bare:
            fit = self._add_figures(fit)
        if self.options.elo:
            task = self.question.item_task
            slope = ELO_PER_LOG_ODDS * self._log_odds_per_point(fit)
            fit = rescale_fit(fit, slope, ELO_MEAN - slope * mean_by(task, fit.score)[task])
        return replace(fit, caveats=fit.caveats | self.caveats)

    def next_pairs(self, fit: Fit, group: Ints, own_work: tuple[Ints, Ints], *, lower_is_better: bool) -> pd.DataFrame:
        """Return the pairs to judge next, as `plan_next_round` describes them."""
        return plan_next_round(
            self.question, self.votes, fit, self.options, group, own_work, lower_is_better=lower_is_better
        )

    def standings(self, fit: Fit, group: Ints) -> Standings:
        """Return the fit in log odds, for a caller that chooses pairs one at a time. Higher scores must be better."""
        return find_standings(self.question, self.votes, fit, self.options, group, lower_is_better=False)

    def _read_features(self) -> dict[str, Floats]:
        """Return each effect's feature, of shape (n_votes,), by the effect's name."""
        features = {}
        if self.votes.sided.any():
            features[POSITION] = self.votes.sided.astype(np.float64)
        for left_column, right_column in self.options.covariates:
            name = f"{left_column},{right_column}"
            features[name] = self._read_covariate(name, left_column, right_column)
        return features

    def _read_covariate(self, name: str, left_column: str, right_column: str) -> Floats:
        """Return the left column less the right for each vote, or 0 where that is unknown, and note any caveats."""
        context = self.question.context
        votes = self.votes
        difference = (context.numbers(left_column) - context.numbers(right_column))[votes.source_list]
        is_unknown = np.isnan(difference)
        if votes.sided.any():
            # A vote without sides does not say which item has which value.
            is_unknown |= ~votes.sided
        if is_unknown.any():
            self.caveats["covariate_missing"] = {"name": name, "votes": int(is_unknown.sum())}
        difference = np.where(is_unknown, 0.0, difference)

        largest = np.abs(difference).max()
        if largest == 0:
            self.caveats["covariate_level"] = {"name": name}
        elif np.count_nonzero(difference) > MIN_VOTES_FOR_OUTLIER and 2 * largest**2 > difference @ difference:
            # One vote holds more than half of the sum of squares.
            self.caveats["covariate_outlier"] = {"name": name, "difference": largest}
        return difference

    def _read_prompts(self) -> Ints | None:
        """Return each vote's prompt or other cluster, with -1 for none. Return None if no two votes share one."""
        column = self.question.cluster if self.options.cluster is None else str(self.options.cluster)
        if column is None or not self.options.intervals:
            return None
        prompt = self.question.context.coded(column).codes[self.votes.source_list]
        prompt_size = np.bincount(prompt[prompt >= 0])
        if prompt_size.max(initial=0) < 2:
            return None
        # A vote without a prompt is a cluster of its own.
        self.clusters = int(np.count_nonzero(prompt_size) + np.count_nonzero(prompt < 0))
        if self.clusters < MIN_CLUSTERS:
            self.caveats["few_clusters"] = {"name": column, "clusters": self.clusters}
        return prompt

    def _estimate_effects(self, features: dict[str, Floats], prompt: Ints | None) -> None:
        """Fit the regression, record its effects, and decide whether the scores should allow for position."""
        question = self.question
        options = self.options
        votes = self.votes
        matrix = np.array(list(features.values())).reshape(len(features), votes.n_votes)
        n_named_raters = 0 if question.anonymous else len(question.raters)
        regression = fit_regression(votes, matrix, n_named_raters if POSITION in features else 0)
        variances = estimate_variances(
            votes,
            matrix,
            regression,
            question.item_task,
            prompt=prompt,
            cluster_by_rater=n_named_raters >= MIN_CLUSTERS,
            level=options.interval,
        )
        self.regression = regression
        self.variances = variances

        se = np.sqrt(variances.independent + (variances.from_prompts + variances.from_raters))[votes.n_items :]
        typical_difference = np.sqrt(np.mean(matrix**2, axis=1))
        confounded = []
        for row, name in enumerate(features):
            self.effects.append(Effect(name, regression.effect[row], se[row], typical_difference[row]))
            if variances.inflation[row] > CONFOUNDED_INFLATION:
                confounded.append(name)
        if confounded:
            self.caveats["effect_confounded"] = {"effects": confounded}

        if POSITION in features:
            position = self.effects[0]
            is_clear = abs(position.value) > CLEAR_POSITION_Z * position.se
            matters = is_clear or regression.side_preference.any()
            self.corrected = bool(options.covariates or (options.method == "auto" and matters))
            if is_clear:
                self.caveats["position_effect"] = {"log_odds": position.value, "corrected": self.corrected}

    def _widen_for_prompts(self, fit: Fit) -> Fit:
        """Add the error that votes on one prompt share to the intervals. An item with a staff grade has none."""
        if not self.clusters or self.variances is None or fit.se is None or fit.bounds is None:
            return fit
        added_se = np.sqrt(self.variances.from_prompts[: self.votes.n_items]) / self._log_odds_per_point(fit)
        added_se = np.where(fit.se > 0, added_se, 0.0)
        added_width = normal_half_width(self.options.interval) * added_se
        low = fit.score - np.hypot(fit.score - fit.bounds.low, added_width)
        high = fit.score + np.hypot(fit.score - fit.bounds.high, added_width)
        return replace(fit, se=np.hypot(fit.se, added_se), bounds=Bounds(low, high))

    def _add_figures(self, fit: Fit) -> Fit:
        """Add SSR, split-half reliability and the forecast of how many more votes are needed."""
        question = self.question
        options = self.options
        votes = self.votes
        figures = compute_figures(
            votes, question.item_task, len(question.raters), anonymous=question.anonymous, seed=options.seed
        )
        self.figures = figures

        reliability = figures.ssr
        if figures.adaptive and 2 * votes.n_votes < MANY_COMPARISONS * votes.n_items:
            # SSR is inflated, so only the default model's posterior can give a forecast.
            self.caveats["adaptive_pairs"] = {}
            has_posterior = options.method == "auto" and not options.covariates
            reliability = _posterior_reliability(fit, question.item_task) if has_posterior else math.nan
        learnt = {
            "ssr": figures.ssr,
            "split_half": figures.split_half,
            "adaptive": figures.adaptive,
            "more_needed": forecast_votes_needed(
                votes.n_votes - votes.n_items, reliability, options.target_reliability
            ),
        }
        return replace(fit, learnt={**(fit.learnt or {}), **learnt})

    def _log_odds_per_point(self, fit: Fit) -> float:
        """Return the log odds of winning that one point of the `fit`'s scores is worth."""
        fits_log_odds = bool(self.options.covariates) or self.options.method in ("bt", "pl")
        is_on_grade_scale = "grade_per_sd" in (fit.learnt or {})
        if fits_log_odds and not is_on_grade_scale:
            return 1.0
        offset = self.regression.offset if self.regression is not None and self.corrected else 0.0
        return log_odds_per_point(self.votes, centred_by(self.question.item_task, fit.score), offset)


def _judge_raters(fit: Fit, votes: Votes, offset: Floats, n_raters: int, level: float | None) -> Fit:
    """Add each rater's reliability under the default model's mixture, with the scores held where they are.

    `offset` holds the log odds of each vote that do not come from the scores. No weights are given, because the
    regression used none.
    """
    prior = MixturePrior.for_raters(n_raters)
    gap = votes.gap(fit.score / (fit.score.std() + 1e-12)).astype(np.float32)
    vote_offset = offset.astype(np.float32)
    outcome = votes.outcome.astype(np.float32)
    slopes = LOG_ODDS_PER_SD * prior.grid.slope / prior.grid.noise
    log_likelihood = np.empty((n_raters, len(slopes)))
    for component, slope in enumerate(slopes.tolist()):
        log_odds = slope * gap + vote_offset
        # This is the logistic log likelihood, in a form that cannot overflow.
        by_vote = outcome * log_odds - np.maximum(log_odds, 0) - np.log1p(np.exp(-np.abs(log_odds)))
        log_likelihood[:, component] = sum_by(votes.rater, by_vote, n_raters)
    hyper = prior.learn_until_settled(PRIOR_MEAN, log_likelihood, max_steps=25)
    responsibilities = softmax(log_likelihood + prior.log_prior(hyper), axis=1)
    return replace(add_rater_summaries(fit, prior, hyper, responsibilities, level), weight=None)


def _posterior_reliability(fit: Fit, task: Ints) -> float:
    """Return the share of the variance of quality that the posterior means explain.

    Unlike SSR, a posterior is not misled by how the pairs were chosen.
    """
    if fit.se is None:
        return math.nan
    explained = np.mean(centred_by(task, fit.score) ** 2)
    return float(explained / (explained + np.mean(fit.se**2)))
