"""Fitting one question, and putting the result on the scale that the user asked for."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from peerrank.data.convert import scores_of
from peerrank.data.questions import Rankings, Scores
from peerrank.errors import FitError, InputError
from peerrank.grading.fit import Fit
from peerrank.grading.flags import rater_flags
from peerrank.grading.groups import comparison_groups, panel_groups
from peerrank.grading.methods import METHODS
from peerrank.grading.options import GradeOptions
from peerrank.grading.questions import Gradable
from peerrank.grading.rescale import clipped, curved, pinned, stretched, with_bounds
from peerrank.grading.settings import Settings
from peerrank.stats.arrays import Floats, Ids, Ints
from peerrank.stats.numeric import mean_by
from peerrank.wording import counted, listed, quoted

_FEW_ANCHORS = 5
_NOTABLE_SHIFT = 0.1  # In standard deviations of the scores.


@dataclass(frozen=True, kw_only=True)
class Fitted:
    question: Gradable
    fit: Fit
    units: Literal["grades", "curve", "relative"]
    lower_is_better: bool
    """Of the result, which for an order without staff grades always runs upwards."""
    group: Ints
    """Each item's group within its task, from 1."""
    anchors: Floats | None
    flags: Ids | None


def fit_question(
    question: Gradable, options: GradeOptions, anchors: Floats | None, weights: Floats | None, warnings: list[str]
) -> Fitted:
    if anchors is not None and options.curve is not None:
        raise InputError(
            "Staff grades already fix the scale, so they cannot go with --curve. Leave it out, or give --no-gold."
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
        time_limit=options.time_limit,
        **options.heeded_switches(),
    )
    fit = with_bounds(options.chosen.load()(question, settings), options.level)
    if not np.isfinite(fit.score).all():
        raise FitError(f"Fitting {options.chosen.title} to {quoted(question.name)} gave scores that are not finite.")
    if isinstance(question, Scores):
        warnings += _typing_errors(question, options.method)
    warnings += fit.warnings
    if not fit.converged:
        warnings.append(
            f"The fit of {options.chosen.title} did not converge; these are the best results that it reached."
        )

    flags = None
    if options.method == "auto":
        flags = rater_flags(question, fit) if settings.fits_reliability else None
    else:
        fit = _anchored(fit, question, settings)
        if settings.fits_reliability and options.intervals:
            fit, flags = _judged_by_default_model(fit, question, replace(settings, anchors=anchors), options)
        if fit.camps is not None:
            from peerrank.grading.default import beside_camps

            fit = beside_camps(fit, fit.camps, settings.anchors, question.item_task)
    fit = stretched(fit, sign) if sign < 0 else fit
    if anchors is not None and isinstance(question, Scores):
        warnings += _moved_by_few_anchors(question, fit, anchors)
    if options.cutoff is not None and not has_grades and options.curve is None:
        warnings.append("--cutoff is compared with relative scores. For a pass mark, add --gold or --curve MEAN,SD.")
    if options.curve is not None:
        fit = curved(fit, question.item_task, *options.curve)
    if question.scale and (has_grades if options.curve is None else _within(options.curve[0], question.scale)):
        fit = clipped(fit, question.scale)
    return Fitted(
        question=question,
        fit=fit if anchors is None else pinned(fit, anchors),
        units="curve" if options.curve is not None else "grades" if has_grades else "relative",
        lower_is_better=has_grades and question.lower_is_better,
        group=_groups(question, options, warnings),
        anchors=anchors,
        flags=flags,
    )


def _within(value: float, scale: tuple[float, float]) -> bool:
    return scale[0] <= value <= scale[1]


def _moved_by_few_anchors(scores: Scores, fit: Fit, anchors: Floats) -> list[str]:
    move, count = float((fit.learnt or {}).get("staff_move", 0)), int((~np.isnan(anchors)).sum())
    task = scores.item_task[scores.item]
    usual = (scores.score - mean_by(task, scores.score)[task])[
        np.isin(task, scores.item_task[~np.isnan(anchors)])
    ].std()
    if count >= _FEW_ANCHORS or abs(move) <= _NOTABLE_SHIFT * usual:
        return []
    return [
        f"On the strength of {counted(count, 'staff grade')}, the other items moved by {move:+.2g} on "
        "average. Grade a few more, or give --no-gold if these are penalties or special cases."
    ]


def _typing_errors(scores: Scores, method: str) -> list[str]:
    from peerrank.grading.auto.wild import winsorize

    drawn_in, rows = winsorize(scores)
    if not len(rows):
        return []
    row = rows[0]
    counts = f"as {drawn_in.score[row]:g}" if method == "auto" else "in full under this method"
    return [
        f"{counted(len(rows), 'score')} lay far outside the rest, such as {scores.score[row]:g} from rater "
        f"{quoted(scores.raters[scores.rater[row]])} for item {quoted(scores.items[scores.item[row]])}, which counts "
        f"{counts}. Check for typing errors."
    ]


def _anchored(fit: Fit, question: Gradable, settings: Settings) -> Fit:
    if settings.anchors is None or isinstance(question, Scores):
        return fit
    from peerrank.grading.anchors import on_grade_scale

    return on_grade_scale(fit, settings.anchors, question.item_task, settings.level)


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
    fit = replace(fit, careless=default.careless, backwards=default.backwards, camps=default.camps)
    if fit.camps is not None and ordered and isinstance(question, Scores) and question.lower_is_better:
        fit = replace(fit, camps=fit.camps._replace(score=-fit.camps.score))
    if fit.bias is None:
        fit = replace(fit, bias=default.bias, bias_spread=default.bias_spread)
    return fit, rater_flags(question, default)


def _groups(question: Gradable, options: GradeOptions, warnings: list[str]) -> Ints:
    if isinstance(question, Rankings):
        group = comparison_groups(
            question, ties_count=options.method == "auto" or "model_ties" in options.heeded_switches()
        )
        meaning = (
            "were never compared with each other, directly or through other items. Ranks are given within each group, "
            "and scores cannot be compared between groups"
        )
    elif question.anonymous or options.method == "scavg":
        return np.ones(len(question.items), dtype=np.int64)
    else:
        group = panel_groups(question)
        meaning = "share no rater, so between them a harsh panel cannot be told from weaker work"
    split = np.unique(question.item_task[group > 1])
    if len(split):
        first = question.item_task == split[0]
        where = f" of task {quoted(question.tasks[split[0]])}" if len(question.tasks) > 1 else ""
        others = f" The same holds in {counted(len(split) - 1, 'more task')}." if len(split) > 1 else ""
        warnings.append(
            f"The items{where} fall into {group[first].max():,} unconnected groups that {meaning}. Outside the largest "
            f"group: {listed(question.items[first & (group > 1)])}.{others}"
        )
    return group
