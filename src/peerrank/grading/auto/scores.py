"""The default model for scores: from the grade scale to the model, through the anchors, and back."""

from dataclasses import replace

import numpy as np

from peerrank.arrays import Floats
from peerrank.data.questions import Scores
from peerrank.grading.auto import shared_error
from peerrank.grading.auto.offset import Offset, class_offset
from peerrank.grading.auto.population import Alike, Traits, mixed
from peerrank.grading.auto.propagation import Gaussians
from peerrank.grading.auto.ruler import Ruler, ruler_of
from peerrank.grading.auto.score_model import ScoreModel, kinds_of_scorer
from peerrank.grading.auto.summary import described, normal_bounds
from peerrank.grading.auto.wild import tamed
from peerrank.grading.fit import Bounds, Fit

FAR_FROM_STAFF = 2.5
"""In standard deviations of the scores."""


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
        fit = _fitted(scores, anchors, level, reliability and not scores.anonymous, prior_weights)

    given = np.append(scores.score, anchors[known])
    low, high = scores.scale or (given.min(), given.max())

    def final(grades: Floats) -> Floats:
        return np.where(known, anchors, np.clip(grades, low, high))

    if level is None or fit.bounds is None or fit.spread is None:
        return replace(fit, score=final(fit.score), spread=None, bounds=None)
    return replace(fit, score=final(fit.score), spread=fit.spread * ~known, bounds=Bounds(*map(final, fit.bounds)))


def _fitted(scores: Scores, anchors: Floats, level: float | None, differ: bool, prior_weights: Floats | None) -> Fit:
    scores, warnings = tamed(scores)
    raters, task, ruler = len(scores.raters), scores.item_task, ruler_of(scores)
    # Rounding alone is this noisy, so a rater who happens to agree exactly does not get all the weight.
    least = float(np.clip(np.median(ruler.step / ruler.unit) / np.sqrt(12), 0.03, 0.5))
    population = mixed(kinds_of_scorer(least), raters, prior_weights) if differ else Alike.of(raters, least)
    model = ScoreModel(scores, ruler, population)
    converged = model.fit()
    noise = max(least, float(np.exp(Traits(*model.state.traits).noise)))
    shared = _shared_error(model)
    offset, learnt, unit = Offset(0, 0, 0), {}, float(np.median(ruler.unit))
    anchored = not np.isnan(anchors).all()
    if anchored:
        ruler = ruler.reaching(anchors, task)
        offset, shared = _anchor(model, ruler, anchors, noise, shared)
        converged = model.fit()
        learnt = {"peer_offset": offset.mean * unit, "staff_disagreement": offset.disagreement * unit}
        if abs(offset.mean) + offset.disagreement > FAR_FROM_STAFF:
            warnings += ("The staff grades lie far from the peers' scores. Check that both are on the same scale.",)

    mean, doubt = model.beliefs.mean, model.beliefs.variance + offset.disagreement**2
    if len(scores) == len(scores.items):
        # Nothing tells noise from quality, so the scores stand, and the prior's guess at the noise gives the interval.
        score = scores.score - anchored * (model.evidence.bias[scores.rater] + offset.mean) * ruler.unit[task]
        mean, doubt = (score - ruler.centre[task]) / ruler.unit[task], np.maximum(doubt, noise**2)
        basis = "corrected by the staff grades alone" if anchored else "as given"
        warnings += (f"No item has a second review, so the scores stand {basis} and their intervals are a guess.",)
    else:
        mean = mean - offset.mean
        score = ruler.grade(mean, np.sqrt(doubt + noise**2), task)
    # The noise and the spreads were learnt from these same scores, which a small class does only roughly.
    doubt = doubt * (1 + 1.5 / np.sqrt(len(scores)))
    whole = np.sqrt(doubt + np.maximum(shared.variance, offset.variance))
    bounds = normal_bounds(mean, whole, level)
    spread = np.sqrt(doubt + shared.variance * shared.affects_rank)
    # Near a wall, a change in quality moves the grade less.
    above, below = (ruler.grade(mean + by, noise, task) for by in (spread, -spread))
    fit = Fit(
        score=score,
        spread=np.abs(above - below) / 2,
        bounds=bounds and _as_grades(bounds, score, ruler, noise, scores),
        converged=converged,
        learnt={**learnt, "typical_noise": noise * unit},
        warnings=warnings,
    )
    fit = described(fit, population, model.state.traits, model.evidence.chances, model.quality_spread, level)
    return _with_biases(fit, scores, model, offset) if differ else fit


def _shared_error(model: ScoreModel) -> shared_error.SharedError:
    state, task = model.state, model.item_task
    variances = model.bias_variance(state), np.exp(state.log_variance)[task], np.exp(state.log_between[0])
    return shared_error.of_scores(model.item, model.start, task, model.evidence.bias_variance, *variances)


def _anchor(
    model: ScoreModel, ruler: Ruler, anchors: Floats, noise: float, shared: shared_error.SharedError
) -> tuple[Offset, shared_error.SharedError]:
    """Give the model the staff's grades, moved to the peers' level. Returns that move, and the error still shared."""
    known = np.flatnonzero(~np.isnan(anchors))
    staff, doubt = ruler.quality(anchors[known], noise, model.item_task[known])
    precision = 1 / (model.said.variance[known] + doubt)
    said = Gaussians(precision, precision * model.said.mean[known])
    offset = class_offset(said, staff, float(shared.variance[known].min()))
    model.staff.precision[known] = 1 / (offset.disagreement**2 + doubt)
    model.staff.pull[known] = model.staff.precision[known] * (staff + offset.mean)
    learnt = np.bincount(shared.group[known], 1 / (said.variance + offset.disagreement**2), shared.group.max() + 1)
    return offset, shared._replace(variance=shared.variance / (1 + shared.variance * learnt[shared.group]))


def _as_grades(bounds: Bounds, score: Floats, ruler: Ruler, noise: float, scores: Scores) -> Bounds:
    """Wide enough for both the expected score and the score without noise, which differ near a wall."""
    ends = [ruler.grade(end, blur, scores.item_task) for end in bounds for blur in (noise, 1e-9)]
    return Bounds(np.min([score, *ends], axis=0), np.max([score, *ends], axis=0))


def _with_biases(fit: Fit, scores: Scores, model: ScoreModel, offset: Offset) -> Fit:
    """Biases are against the staff, where there are anchors."""
    unit = np.bincount(scores.rater, model.ruler.unit[scores.item_task[scores.item]]) / np.bincount(scores.rater)
    bias_spread = float(np.sqrt(model.bias_variance(model.state)) * np.median(model.ruler.unit))
    return replace(
        fit,
        bias=(model.evidence.bias + offset.mean) * unit,
        bias_spread=np.sqrt(model.evidence.bias_variance + offset.variance) * unit,
        learnt={**(fit.learnt or {}), "bias_spread": bias_spread},
    )
