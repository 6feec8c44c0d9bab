"""Fitting one question, and putting the result on the scale that the user asked for."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from peerrank.data.convert import scores_of
from peerrank.data.names import folded
from peerrank.data.questions import Rankings, Scores
from peerrank.errors import FitError, InputError
from peerrank.grading.anchors import on_grade_scale
from peerrank.grading.calibration import MIN_ANCHORS
from peerrank.grading.fit import Caveats, Fit, Settings, clipped, curved, pinned, stretched, with_bounds
from peerrank.grading.flags import ONE_SIDED, rater_flags
from peerrank.grading.groups import comparison_groups, panel_groups
from peerrank.grading.methods import METHODS
from peerrank.grading.options import GradeOptions
from peerrank.grading.questions import Gradable, all_pairs
from peerrank.stats.arrays import Floats, Ids, Ints
from peerrank.stats.numeric import mean_by
from peerrank.wording import quoted

if TYPE_CHECKING:
    from peerrank.grading.pairs.analysis import PairAnalysis

_CONFIDENCE_WORDS = {
    "none": 0,
    "very low": 1,
    "low": 2,
    "medium": 3,
    "moderate": 3,
    "high": 4,
    "very high": 5,
    "expert": 5,
}
_NOTABLE_SHIFT = 0.1  # In standard deviations of the scores.


@dataclass(frozen=True, kw_only=True)
class Fitted:
    question: Gradable
    fit: Fit
    units: Literal["grades", "curve", "elo", "relative"]
    lower_is_better: bool
    """Of the result, which for an order without staff grades always runs upwards."""
    group: Ints
    """Each item's group within its task, from 1."""
    anchors: Floats | None
    flags: Ids | None
    pairs: "PairAnalysis | None"
    follows_staff: bool = False
    """Whether staff grades of another part of its rubric have moved it."""


def fit_question(question: Gradable, options: GradeOptions, anchors: Floats | None, weights: Floats | None) -> Fitted:
    if anchors is not None and (options.curve is not None or options.elo):
        raise InputError(
            f"Staff grades already fix the scale, so they cannot go with --{'elo' if options.elo else 'curve'}. "
            "Leave it out, or give --no-gold.",
            code="staff_grades_and_curve",
        )
    has_grades = isinstance(question, Scores) or anchors is not None
    # An order's scores run upwards, so grades that run downwards are mirrored for the fit and mirrored back after it.
    sign = -1.0 if isinstance(question, Rankings) and has_grades and question.lower_is_better else 1.0
    settings = Settings(
        iterations=(None if options.method == "auto" else options.iterations)
        if options.reliability and not question.anonymous
        else 1,
        level=options.level,
        prior_weights=weights,
        anchors=None if anchors is None else sign * anchors,
        confidence=_confidence(question, options),
        time_limit=options.time_limit,
        **options.heeded_switches(),
    )
    bare = not (options.reliability and options.iterations != 1) and not options.intervals
    pairs = _pair_analysis(question, options, bare=bare)
    controlled = pairs is not None and bool(options.covariates)
    settings = replace(settings, advantage=None if pairs is None else pairs.advantage)
    fit = pairs.controlled_fit(settings) if pairs and controlled else options.chosen.load()(question, settings)
    fit = with_bounds(fit, options.level)
    if not np.isfinite(fit.score).all():
        raise FitError(f"Fitting {options.chosen.title} to {quoted(question.name)} gave scores that are not finite.")

    flags = None
    if options.method == "auto" and not controlled:
        flags = rater_flags(question, fit) if settings.fits_reliability else None
    else:
        if settings.anchors is not None and isinstance(question, Rankings):
            fit = on_grade_scale(fit, settings.anchors, question.item_task, settings.level)
        if settings.fits_reliability and controlled:
            from peerrank.grading.auto.default import camps_of

            fit, flags = replace(fit, camps=camps_of(question, settings)), rater_flags(question, fit)
        elif settings.fits_reliability and options.intervals:
            fit, flags = _judged_by_default_model(fit, question, replace(settings, anchors=anchors), options)
        if fit.camps is not None:
            from peerrank.grading.auto.default import beside_camps

            fit = beside_camps(fit, fit.camps, settings.anchors, question.item_task)
    if pairs is not None:
        fit = pairs.completed(fit, bare=bare)
        flags = None if flags is None else np.where(pairs.one_sided, ONE_SIDED, flags)
    elo = options.elo and pairs is not None
    caveats = (_outliers(question, options.method) if isinstance(question, Scores) else {}) | fit.caveats
    if options.confidence is not None and settings.confidence is None:
        caveats["confidence_unused"] = {}
    if pairs is None and options.for_pairs:
        caveats["pairs_only"] = {"options": options.for_pairs}
    if not fit.converged:
        caveats["not_converged"] = {"method": options.chosen.title}
    fit = stretched(fit, sign) if sign < 0 else fit
    if anchors is not None and isinstance(question, Scores):
        caveats |= _moved_by_few_anchors(question, fit, anchors)
    if options.cutoffs and not has_grades and options.curve is None and not elo:
        caveats["relative_cutoff"] = {}
    if options.curve is not None:
        fit = curved(fit, question.item_task, *options.curve)
    if question.scale and (has_grades if options.curve is None else _within(options.curve[0], question.scale)):
        fit = clipped(fit, question.scale)
    if options.cutoffs and (has_grades or options.curve is not None or elo):
        caveats |= _cutoffs_off_the_scale(question, fit, options)
    group = _groups(question, options)
    fit = replace(fit, caveats=caveats | _unconnected(question, group))
    return Fitted(
        question=question,
        fit=fit if anchors is None else pinned(fit, anchors),
        units="curve" if options.curve is not None else "grades" if has_grades else "elo" if elo else "relative",
        lower_is_better=has_grades and question.lower_is_better,
        group=group,
        anchors=anchors,
        flags=flags,
        pairs=pairs,
    )


def _pair_analysis(question: Gradable, options: GradeOptions, *, bare: bool) -> "PairAnalysis | None":
    """None for what is not pairs, and for a classic method's bare fit, which has nothing to add."""
    if (bare and options.method != "auto" and not options.for_pairs) or not isinstance(question, Rankings):
        return None
    if not all_pairs(question) or len(question.item) == len(question):
        return None
    from peerrank.grading.pairs.analysis import PairAnalysis

    return PairAnalysis(question, options)


def _confidence(question: Gradable, options: GradeOptions) -> Floats | None:
    """By score, from numbers or the usual words. None where it does not apply, or tells no reviews apart."""
    if options.confidence is None or options.method != "auto" or not isinstance(question, Scores):
        return None
    codes, answers = question.context.coded(str(options.confidence))
    words = [_CONFIDENCE_WORDS.get(folded(answer).strip("()")) for answer in answers]
    given = question.context.numbers(str(options.confidence)) if None in words else np.array([*words, np.nan])[codes]
    return given if len(np.unique(given[~np.isnan(given)])) > 1 else None


def _within(value: float, scale: tuple[float, float]) -> bool:
    return scale[0] <= value <= scale[1]


def _cutoffs_off_the_scale(question: Gradable, fit: Fit, options: GradeOptions) -> Caveats:
    """A pass mark that everybody clears is usual, so without a declared scale only a distant one is doubted."""
    low, high = fit.score.min(), fit.score.max()
    declared = question.scale if options.curve is None else None
    ends = declared or (low - 3 * (high - low), high + 3 * (high - low))
    if low == high or any(one.score is not None and _within(one.score, ends) for one in options.cutoffs):
        return {}
    return {"cutoffs_off_the_scale": {"low": low, "high": high}}


def _moved_by_few_anchors(scores: Scores, fit: Fit, anchors: Floats) -> Caveats:
    move, count = float((fit.learnt or {}).get("staff_move", 0)), int((~np.isnan(anchors)).sum())
    task = scores.item_task[scores.item]
    usual = (scores.score - mean_by(task, scores.score)[task])[
        np.isin(task, scores.item_task[~np.isnan(anchors)])
    ].std()
    notable = count < MIN_ANCHORS and abs(move) > _NOTABLE_SHIFT * usual
    return {"moved_by_few_staff": {"count": count, "move": move}} if notable else {}


def _outliers(scores: Scores, method: str) -> Caveats:
    from peerrank.grading.auto.scores.guards import draw_in_strays

    drawn_in = draw_in_strays(scores.score, scores)
    rows = np.flatnonzero(drawn_in != scores.score)
    if not len(rows):
        return {}
    row = rows[0]
    first = {
        "score": scores.score[row],
        "rater": scores.raters[scores.rater[row]],
        "item": scores.items[scores.item[row]],
    }
    return {"stray_scores": {"count": len(rows), "counts_as": drawn_in[row] if method == "auto" else None, **first}}


def _judged_by_default_model(
    fit: Fit, question: Gradable, settings: Settings, options: GradeOptions
) -> tuple[Fit, Ids]:
    """No classic method tells a careless rater from a noisy one, so flags and any bias come from the default."""
    ordered = isinstance(question, Rankings)
    if isinstance(question, Rankings):
        scores = None if options.use == "order" else scores_of(question)
        if scores is not None and len(scores) == len(question.item):
            question = scores
        else:
            settings = replace(settings, anchors=None)
    default = METHODS["auto"].load()(question, settings)
    fit = replace(fit, p_careless=default.p_careless, p_reversed=default.p_reversed, camps=default.camps)
    if fit.camps is not None and ordered and isinstance(question, Scores) and question.lower_is_better:
        fit = replace(fit, camps=fit.camps._replace(score=-fit.camps.score))
    if fit.bias is None:
        fit = replace(fit, bias=default.bias, bias_se=default.bias_se)
    return fit, rater_flags(question, default)


def _groups(question: Gradable, options: GradeOptions) -> Ints:
    if isinstance(question, Rankings):
        ties_count = options.method == "auto" or "model_ties" in options.heeded_switches()
        return comparison_groups(question, ties_count=ties_count)
    if question.anonymous or options.method == "scavg":
        return np.ones(len(question.items), dtype=np.int64)
    return panel_groups(question)


def _unconnected(question: Gradable, group: Ints) -> Caveats:
    split = np.unique(question.item_task[group > 1])
    if not len(split):
        return {}
    first = question.item_task == split[0]
    facts = {"groups": group[first].max(), "outside": question.items[first & (group > 1)]}
    tasks = question.tasks[split if len(question.tasks) > 1 else split[:0]]
    return {"unconnected_groups": {**facts, "tasks": tasks, "compared": isinstance(question, Rankings)}}
