"""The default for scores: the full and the simple model, blended by held-out reviews and calibrated by staff grades."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from peerrank.data.questions import Scores
from peerrank.grading.auto import shared_error
from peerrank.grading.auto.additive import AdditiveFit, fit_additive
from peerrank.grading.auto.population import Alike, mixed
from peerrank.grading.auto.propagation import Gaussians
from peerrank.grading.auto.ruler import ruler_of, task_ranges
from peerrank.grading.auto.score_model import ScoreModel, kinds_of_scorer
from peerrank.grading.auto.stacking import defensible_range, most_weight, stacking_weight
from peerrank.grading.auto.staff import Calibration, calibrate, longest_move, outlying, unshrunk
from peerrank.grading.auto.summary import described
from peerrank.grading.auto.wild import winsorize
from peerrank.grading.fit import Bounds, Fit
from peerrank.grading.flags import SURE
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.numeric import mean_by, z_of
from peerrank.wording import counted, listed

FAR_FROM_STAFF = 2.5
"""In standard deviations of the scores."""
FEW_REPEATS = 10
MIN_WEIGHT = 0.1
"""Of a rater in the simple model, however low their weight was elsewhere."""


class _Grades(NamedTuple):
    score: Floats
    spread: Floats
    low: Floats
    high: Floats


def fit_scores(
    scores: Scores,
    *,
    anchors: Floats | None = None,
    level: float | None = 0.95,
    reliability: bool = True,
    prior_weights: Floats | None = None,
) -> Fit:
    """The score that each item can expect from a careful, unbiased rater. `anchors` is by item, NaN for none."""
    anchors = np.full(len(scores.items), np.nan) if anchors is None else anchors
    known = ~np.isnan(anchors)
    if np.ptp(scores.score) == 0:
        score, spread = np.full(len(anchors), scores.score[0]), np.zeros(len(anchors))
        warning = "Every score is the same, so they say nothing about the items or the raters."
        fit = Fit(score=score, spread=spread, bounds=Bounds(score, score), warnings=(warning,))
    else:
        fit = _Blend(scores, level or 0.95, reliability and not scores.anonymous, prior_weights).fit(anchors)

    assert fit.bounds is not None and fit.spread is not None
    score, low, high = np.where(known, anchors, [fit.score, *fit.bounds])
    if level is None:
        return replace(fit, score=score, spread=None, bounds=None, reliability_bounds=None)
    return replace(fit, score=score, spread=fit.spread * ~known, bounds=Bounds(low, high))


class _Blend:
    """Both models of one question. `full` is None where it has nothing to explain, failed, or was refuted."""

    def __init__(self, scores: Scores, level: float, differ: bool, prior_weights: Floats | None) -> None:
        self.ends = task_ranges(scores)[:2]
        self.scores = scores = winsorize(scores)[0]
        self.level, self.differ, self.task = level, differ, scores.item_task
        self.ruler = ruler = ruler_of(scores)
        self.unit = ruler.unit[self.task]
        self.standard = ruler.plain(scores.score, self.task[scores.item])
        earlier = np.ones(len(scores.raters)) if prior_weights is None or not differ else prior_weights
        self.earlier = np.clip(np.nan_to_num(earlier, nan=1), MIN_WEIGHT, 1 / MIN_WEIGHT)
        self.simple = fit_additive(self.standard, scores.item, scores.rater, biased=differ, rater_weight=self.earlier)
        self.line = Calibration.identity(len(scores.tasks))
        self.df, self.warnings = len(scores) - len(scores.items), list[str]()
        self.full: ScoreModel | None = None
        if np.any(np.diff(scores.score)[np.diff(scores.item) == 0]):
            # Rounding alone is this noisy, so a rater who happens to agree exactly does not get all the weight.
            least = float(np.clip(np.median(ruler.step / ruler.unit) / np.sqrt(12), 0.03, 0.5))
            kinds = kinds_of_scorer(least, float(np.median((ruler.high - ruler.low) / ruler.unit)))
            raters = len(scores.raters)
            self.full = ScoreModel(
                scores, ruler, mixed(kinds, raters, prior_weights) if differ else Alike.of(raters, least), least
            )
            self._fit_full()

    def fit(self, anchors: Floats) -> Fit:
        known = np.flatnonzero(~np.isnan(anchors))
        turned = bool(self.full and self.full.staff_side_with_the_reversed(self.ruler.plain(anchors, self.task)))
        if self.full and turned:
            self.full.turn_round()
            self._fit_full()
        weight = self._weight(turned)
        grades, learnt, moved = self._grades(weight), dict[str, float](), np.zeros(len(self.scores.tasks))
        if len(known):
            grades, learnt, moved = self._with_staff(grades, weight, anchors)
        single = np.bincount(self.scores.item) == 1
        if single.mean() > 0.5 and self.df < FEW_REPEATS:
            self.warnings.append(_few_repeats(int((~single).sum()), bool(len(known))))
        weight *= self.full is not None
        model = "full" if weight == 1 else "blend" if weight else "simple"
        fit = Fit(
            score=grades.score,
            spread=grades.spread,
            bounds=Bounds(grades.low, grades.high),
            converged=self.full.converged if self.full and weight else True,
            learnt={"model": model, "full_model_weight": weight, **learnt},
            warnings=tuple(self.warnings),
        )
        return self._with_raters(fit, weight, moved)

    def _fit_full(self) -> None:
        if self.full and not self.full.fit():
            self.full = None
            self.warnings.append("The full model could not be fitted to these scores, so the simple one was used.")

    def _weight(self, turned: bool) -> float:
        if self.full is None:
            return 0.0
        held_out, careful = self.full.held_out()
        held_out = self.ruler.plain(held_out, self.task[self.scores.item])
        weight, refuted = stacking_weight(self.standard, self.simple.held_out, held_out, careful, confirmed=turned)
        if refuted and not weight:
            self.full = None
            return 0.0
        full = self.ruler.plain(self._grades(1.0).score, self.task)
        return min(weight, most_weight(self.simple.mean, full, self.df))

    def _grades(self, weight: float) -> _Grades:
        """The blend, on the peers' scale. Where the models differ, that is doubt too."""
        grades = simple = self._simple_grades()
        if self.full and weight:
            full = self._defensible(self._full_grades(self.full), simple, self.full)
            score, spread, low, high = weight * np.array(full) + (1 - weight) * np.array(simple)
            apart = np.sqrt(weight * (1 - weight)) * np.abs(full.score - simple.score)
            below, above = (np.hypot(score - end, z_of(self.level) * apart) for end in (low, high))
            grades = _Grades(score, np.hypot(spread, apart), score - below, score + above)
        return self._within_scale(grades)

    def _within_scale(self, grades: _Grades) -> _Grades:
        low, high = (end[self.task] for end in self.ends)
        return _Grades(*np.clip(grades, low, high))._replace(spread=grades.spread)

    def _simple_grades(self) -> _Grades:
        simple = self.simple
        score = self.ruler.grade_of(simple.mean, self.task)
        reach = self.unit * z_of(self.level) * np.sqrt(simple.variance + simple.shared_variance)
        return _Grades(score, self.unit * np.sqrt(simple.variance), score - reach, score + reach)

    def _full_grades(self, full: ScoreModel) -> _Grades:
        ruler, task, noise, shared = self.ruler, self.task, full.scatter[self.task], _shared_error(full)
        mean, variance = full.beliefs.mean, full.beliefs.variance
        score = ruler.grade(mean, np.sqrt(variance + noise**2), task)
        # The noise and the spreads were learnt from these same scores, which a small class does only roughly.
        variance = variance * (1 + 1.5 / np.sqrt(len(self.scores)))
        reach = z_of(self.level) * np.sqrt(variance + shared.variance)
        # The interval holds both the expected score and the score without noise, which differ near a wall.
        ends = [ruler.grade(mean + by, blur, task) for by in (reach, -reach) for blur in (noise, 1e-9)]
        # Near a wall, a change in quality moves the grade less.
        spread = np.sqrt(variance + shared.variance * shared.affects_rank)
        above, below = (ruler.grade(mean + by, noise, task) for by in (spread, -spread))
        return _Grades(score, np.abs(above - below) / 2, np.min([score, *ends], 0), np.max([score, *ends], 0))

    def _defensible(self, grades: _Grades, simple: _Grades, full: ScoreModel) -> _Grades:
        """With no grade far from all of its own reviews, unless one of those was given backwards."""
        ends = defensible_range(self.standard, self.scores.item, self.simple.mean)
        low, high = (self.ruler.grade_of(end, self.task) for end in ends)
        backwards = np.bincount(self.scores.item, full.chance_of(full.kinds.slope < 0)[self.scores.rater] > SURE) > 0
        score = np.where(backwards, grades.score, np.clip(grades.score, low, high))
        spread = np.hypot(grades.spread, score - grades.score)
        # Where the limit holds a grade back, either model may be right.
        other = np.where(score == grades.score, grades, simple)
        low, high = np.min([grades.low, score, other[2]], axis=0), np.max([grades.high, score, other[3]], axis=0)
        return _Grades(score, spread, low, high)

    def _with_staff(self, peers: _Grades, weight: float, anchors: Floats) -> tuple[_Grades, dict[str, float], Floats]:
        """The grades on the staff's scale, the figures learnt, and each task's standardised offset."""
        scores, tasks, known = self.scores, len(self.scores.tasks), np.flatnonzero(~np.isnan(anchors))
        gap = (anchors - peers.score) / self.unit
        unlike = outlying(gap[known], (peers.spread / self.unit)[known], self.task[known])
        used, free = known[~unlike], np.isnan(anchors)
        if unlike.any():
            self.warnings.append(_unlike_the_rest(scores, anchors, peers.score, known[unlike]))
        if not len(used):
            return peers, {"peer_offset": 0.0, "staff_disagreement": 0.0, "staff_move": 0.0}, np.zeros(tasks)

        grades = self._calibrated(peers, weight, anchors[used], used)
        move = grades.score - peers.score
        mean_move = np.nan_to_num(mean_by(self.task[free], (move / self.unit)[free], tasks))
        kept = np.minimum(1, longest_move(gap[used], self.task[used], tasks) / (np.abs(mean_move) + 1e-12))
        anchored = np.isin(np.arange(tasks), self.task[used])
        # A task without staff grades gains from what they show about its raters, but keeps its level.
        back = np.where(anchored[self.task], (1 - kept[self.task]) * move, mean_move[self.task] * self.unit)
        low, high = np.minimum(grades.low, grades.low - back), np.maximum(grades.high, grades.high - back)
        grades = self._within_scale(_Grades(grades.score - back, grades.spread, low, high))

        line = self.line
        if np.max(np.abs(line.offset) + line.disagreement) > FAR_FROM_STAFF:
            self.warnings.append(
                "The staff grades lie far from the peers' scores. Check that both are on the same scale."
            )
        if not anchored.all():
            self.warnings.append(
                f"No staff grade calibrates {listed(scores.tasks[~anchored])}: the peers' level stands there."
            )
        moves = (grades.score - peers.score)[free & anchored[self.task]]
        learnt = {
            "peer_offset": -float(np.mean((kept * line.offset * self.ruler.unit)[anchored])),
            "staff_disagreement": float(np.mean((line.disagreement * self.ruler.unit)[anchored])),
            "staff_move": float(moves.mean()) if len(moves) else 0.0,
        }
        return grades, learnt, kept * line.offset

    def _calibrated(self, peers: _Grades, weight: float, staff: Floats, used: Ints) -> _Grades:
        """Find the line, fit again with the `used` items held where their grades put them, and follow the line."""
        scores, ruler, task = self.scores, self.ruler, self.task[used]
        evidence = unshrunk(ruler.plain(peers.score, self.task), peers.spread / self.unit, self.task, weight)
        shared = _shared_error(self.full).variance if self.full and weight else self.simple.shared_variance
        line = self.line = calibrate(
            Gaussians(*(part[used] for part in evidence)),
            ruler.plain(staff, task),
            task,
            len(scores.tasks),
            float(shared[used].min()),
        )
        known = np.full(len(self.task), np.nan)
        known[used] = line.to_peers(ruler.plain(staff, task), task)
        self.simple = fit_additive(
            self.standard, scores.item, scores.rater, biased=self.differ, rater_weight=self.earlier, known=known
        )
        if self.full and weight:
            quality, variance = ruler.quality(ruler.grade_of(known[used], task), self.full.scatter[task], task)
            precision = 1 / ((line.disagreement / line.slope)[task] ** 2 + variance)
            self.full.staff.precision[used], self.full.staff.pull[used] = precision, precision * quality
            self._fit_full()

        grades, task = self._grades(weight), self.task
        plain, slope = ruler.plain(grades.score, task), line.slope[task]
        score = ruler.grade_of(line.to_staff(plain, task), task)
        added = z_of(self.level) * self.unit * np.sqrt(line.disagreement[task] ** 2 + line.variance(plain, task))
        below, above = (np.hypot(slope * (grades.score - end), added) for end in (grades.low, grades.high))
        for end, widest in zip(self.ends, (np.minimum, np.maximum), strict=True):
            widest.at(end, task[used], staff)
        spread = np.hypot(slope * grades.spread, self.unit * line.disagreement[task])
        return self._within_scale(_Grades(score, spread, score - below, score + above))

    def _with_raters(self, fit: Fit, weight: float, offset: Floats) -> Fit:
        """Biases are against the staff, where there are staff grades."""
        scores, unit = self.scores, float(np.median(self.ruler.unit))
        bias, variance = self.simple.bias, self.simple.bias_variance
        if full := self.full:
            fit = described(
                fit, full.population, full.state.traits, full.evidence.chances, full.quality_spread, self.level
            )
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
        own_unit = mean_by(scores.rater, self.ruler.unit[task])
        line = self.line
        return replace(
            fit,
            bias=(bias - mean_by(scores.rater, offset[task])) * own_unit,
            bias_spread=np.sqrt(variance + mean_by(scores.rater, line.offset_variance[task])) * own_unit,
            learnt={**learnt, "bias_spread": float(np.sqrt(between) * unit)},
        )


def _shared_error(model: ScoreModel) -> shared_error.SharedError:
    """Staff grades in a group remove some of its error."""
    state, task = model.state, model.item_task
    variances = model.bias_variance(state), np.exp(state.log_variance)[task], np.exp(state.log_between[0])
    shared = shared_error.of_scores(model.item, model.start, task, model.evidence.bias_variance, *variances)
    staff = model.staff.precision
    learnt = np.bincount(shared.group, staff * np.maximum(1 - staff / model.said.precision, 0))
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
        careless=0 * weight,
        backwards=0 * weight,
        learnt={**learnt, "careless_share": 0.0, "reversed_share": 0.0},
    )


def _few_repeats(repeated: int, staff: bool) -> str:
    which = f"Only {counted(repeated, 'item has', 'items have')}" if repeated else "No item has"
    basis = "stay close to those given" if repeated else "stand as given"
    return (
        f"{which} a second review, so the scores {basis}{', but for the staff grades,' * staff} and their intervals "
        "are a guess."
    )


def _unlike_the_rest(scores: Scores, anchors: Floats, peers: Floats, which: Ints) -> str:
    first = which[0]
    return (
        f"The staff grade of {listed(scores.items[which])} is unlike the rest ({anchors[first]:g}, where the "
        f"reviews give {peers[first]:.3g}). It stands for its own item, and moves no other."
    )
