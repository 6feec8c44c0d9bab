"""The default for scores: the full and the simple model, stacked (Wolpert, 1992) and calibrated by staff grades."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from peerrank.data.questions import Scores
from peerrank.grading.auto import shared_error
from peerrank.grading.auto.additive import AdditiveFit, fit_additive
from peerrank.grading.auto.confidence import confidence_weights
from peerrank.grading.auto.population import Alike, described, mixed
from peerrank.grading.auto.propagation import MAX_ITER, TOL, Gaussians
from peerrank.grading.auto.scaler import scaler_of, task_ranges, winsorize
from peerrank.grading.auto.score_model import ScoreModel, kinds_of_scorer
from peerrank.grading.auto.staff import Calibration, calibrate, max_move, outlying, unshrunk
from peerrank.grading.fit import Bounds, Caveats, Fit
from peerrank.grading.flags import SURE
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.numeric import mean_by, median_by, z_of

FAR_FROM_STAFF = 2.5
"""In standard deviations of the scores."""
FEW_REPEATS = 10
MIN_WEIGHT = 0.1
"""Of a rater in the simple model, however low their weight was elsewhere."""
DECISIVE = 0.2
"""A model whose weight would be less than this is left out."""
REFUTED = 1.25
"""The full model says nothing of the raters once its squared error is this many times the simple one's."""
MIN_CAREFUL = 0.45
DF_SCALE = 4.5
"""With this many repeated reviews, grades may move by about two thirds of their standard deviation."""


class _Grades(NamedTuple):
    score: Floats
    se: Floats
    low: Floats
    high: Floats


def fit_scores(
    scores: Scores,
    *,
    anchors: Floats | None = None,
    level: float | None = 0.95,
    reliability: bool = True,
    prior_weights: Floats | None = None,
    confidence: Floats | None = None,
    max_iter: int = MAX_ITER,
    tol: float = TOL,
) -> Fit:
    """The score that each item can expect from a careful, unbiased rater. `anchors` is by item, NaN for none."""
    anchors = np.full(len(scores.items), np.nan) if anchors is None else anchors
    known = ~np.isnan(anchors)
    if np.ptp(scores.score) == 0:
        score, se = np.full(len(anchors), scores.score[0]), np.zeros(len(anchors))
        fit = Fit(score=score, se=se, bounds=Bounds(score, score), caveats={"all_scores_equal": {}})
    else:
        fit = _Blend(
            scores, level or 0.95, reliability and not scores.anonymous, prior_weights, confidence, (max_iter, tol)
        ).fit(anchors)

    assert fit.bounds is not None and fit.se is not None
    score, low, high = np.where(known, anchors, [fit.score, *fit.bounds])
    if level is None:
        return replace(fit, score=score, se=None, bounds=None, reliability_bounds=None)
    return replace(fit, score=score, se=fit.se * ~known, bounds=Bounds(low, high))


class _Blend:
    """Both models of one question. `full` is None where it has nothing to explain, failed, or was refuted."""

    def __init__(
        self,
        scores: Scores,
        level: float,
        differ: bool,
        prior_weights: Floats | None,
        confidence: Floats | None,
        stopping: tuple[int, float],
    ) -> None:
        self.caveats: Caveats = {}
        self.ends = task_ranges(scores)[:2]
        self.scores = scores = winsorize(scores)[0]
        self.level, self.differ, self.task = level, differ, scores.item_task
        self.scaler = scaler = scaler_of(scores)
        self.unit = scaler.unit[self.task]
        self.standard = scaler.standard(scores.score, self.task[scores.item])
        earlier = np.ones(len(scores.raters)) if prior_weights is None or not differ else prior_weights
        self.earlier = np.clip(np.nan_to_num(earlier, nan=1), MIN_WEIGHT, 1 / MIN_WEIGHT)
        self.precision: Floats | None = None
        self._fit_simple()
        if confidence is not None:
            self.precision = confidence_weights(self.standard - self.simple.bias[scores.rater], scores.item, confidence)
            self._fit_simple()
        self.line = Calibration.identity(len(scores.tasks))
        self.df, self.stopping = len(scores) - len(scores.items), stopping
        self.full: ScoreModel | None = None
        if np.any(np.diff(scores.score)[np.diff(scores.item) == 0]):
            # Rounding alone is this noisy, so a rater who happens to agree exactly does not get all the weight.
            least = float(np.clip(np.median(scaler.step / scaler.unit) / np.sqrt(12), 0.03, 0.5))
            kinds = kinds_of_scorer(least, float(np.median((scaler.high - scaler.low) / scaler.unit)))
            raters = len(scores.raters)
            self.full = ScoreModel(
                scores,
                scaler,
                mixed(kinds, raters, prior_weights) if differ else Alike.of(raters, least),
                least,
                self.precision,
            )
            self._fit_full()

    def fit(self, anchors: Floats) -> Fit:
        known = np.flatnonzero(~np.isnan(anchors))
        turned = bool(self.full and self.full.staff_side_with_the_reversed(self.scaler.standard(anchors, self.task)))
        if self.full and turned:
            self.full.turn_round()
            self._fit_full()
        weight = self._weight(turned)
        grades, learnt, moved = self._grades(weight), dict[str, float](), np.zeros(len(self.scores.tasks))
        if len(known):
            grades, learnt, moved = self._with_staff(grades, weight, anchors)
        single = np.bincount(self.scores.item) == 1
        if single.mean() > 0.5 and self.df < FEW_REPEATS:
            self.caveats["few_repeats"] = {"repeated": int((~single).sum()), "staff": bool(len(known))}
        weight *= self.full is not None
        model = "full" if weight == 1 else "blend" if weight else "simple"
        fit = Fit(
            score=grades.score,
            se=grades.se,
            bounds=Bounds(grades.low, grades.high),
            converged=self.full.converged if self.full and weight else True,
            learnt={"model": model, "full_model_weight": weight, **learnt},
            score_weight=self.precision,
            caveats=self.caveats,
        )
        return self._with_raters(fit, weight, moved)

    def _fit_simple(self, known: Floats | None = None) -> None:
        item, rater, precision = self.scores.item, self.scores.rater, 1.0 if self.precision is None else self.precision
        self.simple = fit_additive(
            self.standard, item, rater, biased=self.differ, rater_weight=self.earlier, known=known, precision=precision
        )

    def _fit_full(self) -> None:
        if self.full and not self.full.fit(*self.stopping):
            self.full = None
            self.caveats["full_model_failed"] = {}

    def _weight(self, turned: bool) -> float:
        if self.full is None:
            return 0.0
        held_out, careful = self.full.held_out()
        held_out = self.scaler.standard(held_out, self.task[self.scores.item])
        weight, refuted = stacking_weight(self.standard, self.simple.held_out, held_out, careful, confirmed=turned)
        if refuted and not weight:
            self.full = None
            return 0.0
        full = self.scaler.standard(self._grades(1.0).score, self.task)
        return min(weight, max_weight(self.simple.mean, full, self.df))

    def _grades(self, weight: float) -> _Grades:
        """The blend, on the peers' scale. Where the models differ, that is doubt too."""
        grades = simple = self._simple_grades()
        if self.full and weight:
            full = self._defensible(self._full_grades(self.full), simple, self.full)
            score, se, low, high = weight * np.array(full) + (1 - weight) * np.array(simple)
            apart = np.sqrt(weight * (1 - weight)) * np.abs(full.score - simple.score)
            below, above = (np.hypot(score - end, z_of(self.level) * apart) for end in (low, high))
            grades = _Grades(score, np.hypot(se, apart), score - below, score + above)
        return self._within_scale(grades)

    def _within_scale(self, grades: _Grades) -> _Grades:
        low, high = (end[self.task] for end in self.ends)
        return _Grades(*np.clip(grades, low, high))._replace(se=grades.se)

    def _simple_grades(self) -> _Grades:
        simple = self.simple
        score = self.scaler.grade_of(simple.mean, self.task)
        reach = self.unit * z_of(self.level) * np.sqrt(simple.variance + simple.shared_variance)
        return _Grades(score, self.unit * np.sqrt(simple.variance), score - reach, score + reach)

    def _full_grades(self, full: ScoreModel) -> _Grades:
        scaler, task, noise, shared = self.scaler, self.task, full.scatter[self.task], _shared_error(full)
        mean, variance = full.posterior.mean, full.posterior.variance
        score = scaler.grade(mean, np.sqrt(variance + noise**2), task)
        # The noise and the spreads were learnt from these same scores, which a small class does only roughly.
        variance = variance * (1 + 1.5 / np.sqrt(len(self.scores)))
        reach = z_of(self.level) * np.sqrt(variance + shared.variance)
        # The interval holds both the expected score and the score without noise, which differ near a bound.
        ends = [scaler.grade(mean + by, blur, task) for by in (reach, -reach) for blur in (noise, 1e-9)]
        # Near a bound, a change in quality moves the grade less.
        se = np.sqrt(variance + shared.variance * shared.affects_rank)
        above, below = (scaler.grade(mean + by, noise, task) for by in (se, -se))
        return _Grades(score, np.abs(above - below) / 2, np.min([score, *ends], 0), np.max([score, *ends], 0))

    def _defensible(self, grades: _Grades, simple: _Grades, full: ScoreModel) -> _Grades:
        """With no grade far from all of its own reviews, unless one of those was given backwards."""
        ends = defensible_range(self.standard, self.scores.item, self.simple.mean)
        low, high = (self.scaler.grade_of(end, self.task) for end in ends)
        backwards = np.bincount(self.scores.item, full.chance_of(full.kinds.slope < 0)[self.scores.rater] > SURE) > 0
        score = np.where(backwards, grades.score, np.clip(grades.score, low, high))
        se = np.hypot(grades.se, score - grades.score)
        # Where the limit holds a grade back, either model may be right.
        other = np.where(score == grades.score, grades, simple)
        low, high = np.min([grades.low, score, other[2]], axis=0), np.max([grades.high, score, other[3]], axis=0)
        return _Grades(score, se, low, high)

    def _with_staff(self, peers: _Grades, weight: float, anchors: Floats) -> tuple[_Grades, dict[str, float], Floats]:
        """The grades on the staff's scale, the figures learnt, and each task's standardised offset."""
        scores, tasks, known = self.scores, len(self.scores.tasks), np.flatnonzero(~np.isnan(anchors))
        gap = (anchors - peers.score) / self.unit
        unlike = outlying(gap[known], (peers.se / self.unit)[known], self.task[known])
        used, free = known[~unlike], np.isnan(anchors)
        if unlike.any():
            odd = known[unlike]
            self.caveats["staff_outlier"] = {
                "items": scores.items[odd],
                "grade": anchors[odd[0]],
                "peers": peers.score[odd[0]],
            }
        if not len(used):
            return peers, {"peer_offset": 0.0, "staff_disagreement": 0.0, "staff_move": 0.0}, np.zeros(tasks)

        grades = self._calibrated(peers, weight, anchors[used], used)
        move = grades.score - peers.score
        mean_move = np.nan_to_num(mean_by(self.task[free], (move / self.unit)[free], tasks))
        kept = np.minimum(1, max_move(gap[used], self.task[used], tasks) / (np.abs(mean_move) + 1e-12))
        anchored = np.isin(np.arange(tasks), self.task[used])
        # A task without staff grades gains from what they show about its raters, but keeps its level.
        back = np.where(anchored[self.task], (1 - kept[self.task]) * move, mean_move[self.task] * self.unit)
        low, high = np.minimum(grades.low, grades.low - back), np.maximum(grades.high, grades.high - back)
        grades = self._within_scale(_Grades(grades.score - back, grades.se, low, high))

        line = self.line
        if np.max(np.abs(line.offset) + line.disagreement) > FAR_FROM_STAFF:
            self.caveats["staff_other_scale"] = {}
        if not anchored.all():
            self.caveats["tasks_without_staff"] = {"tasks": scores.tasks[~anchored]}
        moves = (grades.score - peers.score)[free & anchored[self.task]]
        learnt = {
            "peer_offset": -float(np.mean((kept * line.offset * self.scaler.unit)[anchored])),
            "staff_disagreement": float(np.mean((line.disagreement * self.scaler.unit)[anchored])),
            "staff_move": float(moves.mean()) if len(moves) else 0.0,
        }
        return grades, learnt, kept * line.offset

    def _calibrated(self, peers: _Grades, weight: float, staff: Floats, used: Ints) -> _Grades:
        """Find the line, fit again with the `used` items held where their grades put them, and follow the line."""
        scores, scaler, task = self.scores, self.scaler, self.task[used]
        evidence = unshrunk(scaler.standard(peers.score, self.task), peers.se / self.unit, self.task, weight)
        shared = _shared_error(self.full).variance if self.full and weight else self.simple.shared_variance
        line = self.line = calibrate(
            Gaussians(*(part[used] for part in evidence)),
            scaler.standard(staff, task),
            task,
            len(scores.tasks),
            float(shared[used].min()),
        )
        known = np.full(len(self.task), np.nan)
        known[used] = line.to_peers(scaler.standard(staff, task), task)
        self._fit_simple(known)
        if self.full and weight:
            quality, variance = scaler.quality(scaler.grade_of(known[used], task), self.full.scatter[task], task)
            precision = 1 / ((line.disagreement / line.slope)[task] ** 2 + variance)
            self.full.staff.precision[used], self.full.staff.natural_mean[used] = precision, precision * quality
            self._fit_full()

        grades, task = self._grades(weight), self.task
        standard, slope = scaler.standard(grades.score, task), line.slope[task]
        score = scaler.grade_of(line.to_staff(standard, task), task)
        added = z_of(self.level) * self.unit * np.sqrt(line.disagreement[task] ** 2 + line.variance(standard, task))
        below, above = (np.hypot(slope * (grades.score - end), added) for end in (grades.low, grades.high))
        for end, widest in zip(self.ends, (np.minimum, np.maximum), strict=True):
            widest.at(end, task[used], staff)
        se = np.hypot(slope * grades.se, self.unit * line.disagreement[task])
        return self._within_scale(_Grades(score, se, score - below, score + above))

    def _with_raters(self, fit: Fit, weight: float, offset: Floats) -> Fit:
        """Biases are against the staff, where there are staff grades."""
        scores, unit = self.scores, float(np.median(self.scaler.unit))
        bias, variance = self.simple.bias, self.simple.bias_variance
        if full := self.full:
            fit = described(fit, full.population, full.state.hyper, full.evidence.chances, full.quality_sd, self.level)
            noise, between = np.median(full.noise), full.bias_variance(full.state)
            bias = weight * full.evidence.bias + (1 - weight) * bias
            variance = weight * full.evidence.bias_variance + (1 - weight) * variance
        else:
            fit = _described_simply(fit, self.simple, self.earlier if self.differ else None, self.level)
            noise, between = np.sqrt(np.median(self.simple.noise_variance)), float(np.mean(bias**2 + variance))
        learnt = {**(fit.learnt or {}), "typical_noise": float(noise * unit)}
        if not self.differ:
            return replace(fit, learnt=learnt)
        task = self.task[scores.item]
        own_unit = mean_by(scores.rater, self.scaler.unit[task])
        line = self.line
        return replace(
            fit,
            bias=(bias - mean_by(scores.rater, offset[task])) * own_unit,
            bias_se=np.sqrt(variance + mean_by(scores.rater, line.offset_variance[task])) * own_unit,
            learnt={**learnt, "bias_spread": float(np.sqrt(between) * unit)},
        )


def _shared_error(model: ScoreModel) -> shared_error.SharedError:
    """Staff grades in a group remove some of its error."""
    state, task = model.state, model.item_task
    variances = model.bias_variance(state), np.exp(state.log_variance)[task], np.exp(state.log_between[0])
    shared = shared_error.of_scores(model.item, model.start, task, model.evidence.bias_variance, *variances)
    staff = model.staff.precision
    learnt = np.bincount(shared.group, staff * np.maximum(1 - staff / model.likelihood.precision, 0))
    return shared._replace(variance=shared.variance / (1 + shared.variance * learnt[shared.group]))


def _described_simply(fit: Fit, simple: AdditiveFit, weight: Floats | None, level: float) -> Fit:
    """The simple model takes every rater as careful. `weight` is None where raters are not told apart."""
    quality = max(float(simple.mean.var() - simple.variance.mean()), 0)
    reach = np.exp(z_of(level) * np.sqrt(2 / simple.noise_df))
    low, reliability, high = (np.sqrt(quality / (quality + simple.noise_variance * by)) for by in (reach, 1, 1 / reach))
    learnt = {**(fit.learnt or {}), "typical_correlation": float(np.median(reliability))}
    if weight is None:
        return replace(fit, learnt=learnt)
    return replace(
        fit,
        reliability=reliability,
        reliability_bounds=Bounds(low, high),
        measure="correlation",
        weight=weight,
        p_careless=0 * weight,
        p_reversed=0 * weight,
        learnt={**learnt, "careless_share": 0.0, "reversed_share": 0.0},
    )


def stacking_weight(
    score: Floats, simple: Floats, full: Floats, careful: Floats, *, confirmed: bool = False
) -> tuple[float, bool]:
    """The full model's share in the blend that best predicts held-out scores: its posterior mean, under a flat prior.

    All are by score. `simple` and `full` are the item's grade without that score, NaN for none. Grades stand for what
    `careful` raters give, so a score counts by that probability, unless the full model believes only a minority
    that staff grades have not `confirmed`. Also says whether the scores refute the full model.
    """
    held = ~np.isnan(simple)
    weight = careful[held] if confirmed or careful.mean() > MIN_CAREFUL else np.ones(held.sum())
    miss, step = (score - simple)[held], (full - simple)[held]
    shares = np.linspace(0, 1, 101)
    loss = weight @ miss**2 - 2 * shares * (weight @ (miss * step)) + shares**2 * (weight @ step**2)
    share = shares @ softmax(-(weight.sum() + 1e-9) / 2 * np.log(np.maximum(loss, 1e-12)))
    return float(np.clip((share - DECISIVE) / (1 - 2 * DECISIVE), 0, 1)), bool(loss[-1] > REFUTED * loss[0])


def max_weight(simple: Floats, full: Floats, df: int) -> float:
    """A limit on that share where few reviews are repeats: only those tell noise from quality. Both are by item."""
    distance = np.sqrt(np.mean((full - simple) ** 2))
    if df > 5 * DF_SCALE or distance == 0:
        return float(df > 0)
    return float(min(1, -np.expm1(-df / DF_SCALE) * simple.std() / distance))


def defensible_range(score: Floats, item: Ints, simple: Floats) -> tuple[Floats, Floats]:
    """By item: the lowest and highest grade that its reviews can bear (limited translation: Efron and Morris).

    The range holds its mean, its median and the `simple` model's result, and reaches as far beyond them as reviews of
    one item usually differ, or by two standard errors of the mean if that is more.
    """
    count, mean = np.bincount(item), mean_by(item, score)
    within = np.sum((score - mean[item]) ** 2) / max(len(score) - len(count), 1)
    reach, plain = np.sqrt(within * np.maximum(1, 4 / count)), [mean, median_by(item, score), simple]
    return np.min(plain, axis=0) - reach, np.max(plain, axis=0) + reach
