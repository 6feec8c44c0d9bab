"""The default method: fit the model for the question's kind of evidence, and allow for two camps of raters.

Scores go to `scores.estimator`, and rankings and pairs to `rankings`. If the raters fall into two camps, each camp is
also fitted alone. Scores are then fitted as usual, and the camps are only reported. For rankings, weighting raters by
agreement would let one camp silence the other, so all raters count alike, unless staff grades show which camp is right.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from peerrank.data.questions import Rankings, Scores
from peerrank.estimators.classic.fit import Bounds
from peerrank.grading.auto.camps.search import Split, find_camps, select_raters
from peerrank.grading.auto.rankings import fit_rankings
from peerrank.grading.auto.scores.estimator import fit_scores
from peerrank.grading.fit import Camps, Fit, Settings
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.numeric import centred_by, mean_by
from peerrank.stats.threads import run_side_by_side

MAX_CAMP_CORRELATION = 0.3
"""Groups whose results correlate more have shades of one taste, or saw the items beside different rivals."""
CLEAR_LEAD = 0.5
"""A result follows a camp if it correlates with that camp by this much more than with the other, and than 0."""
MIRRORED_AGREEMENT = -0.7
"""Tastes that correlate below this, net of noise, are one order read from both ends."""
STAFF_DISAGREEMENT_SD = 0.6
"""How far staff grades lie from the right camp's taste, in standard deviations of that taste."""
MIN_STAFF_ODDS = 10
"""The odds by which staff grades must favour a camp to name it as the right one."""


class _CampFit(NamedTuple):
    """The default model, fitted to the judgements of one camp alone."""

    members: Bools
    """Shape (n_raters,)."""
    fit: Fit
    """Its items and raters are numbered among those of the camp."""
    score: Floats
    """Shape (n_items,), for the whole question. It is NaN where no member judged the item."""


class _Division(NamedTuple):
    """Two camps that were found, with a fit of each."""

    split: Split
    camp_fits: list[_CampFit]
    camps: Camps


def fit_default(question: Scores | Rankings, settings: Settings) -> Fit:
    """Fit the default model to scores, rankings or pairs."""
    if isinstance(question, Scores):
        # Camps do not change how scores are fitted, so the fit need not wait for the search.
        jobs: list[Callable[[], Any]] = [
            lambda: _fit_model(question, settings),
            lambda: detect_camps(question, settings),
        ]
        fit: Fit
        fit, camps = run_side_by_side(jobs, size=len(question))
        return fit if camps is None else attach_camps(fit, camps, settings.anchors, question.item_task)
    division = _divide_into_camps(question, settings)
    if division is None:
        return _fit_model(question, settings)
    return _fit_divided_rankings(question, division, settings)


def detect_camps(question: Scores | Rankings, settings: Settings) -> Camps | None:
    """Return the two camps of raters, each with its own scores, or None if there are none."""
    division = _divide_into_camps(question, settings)
    return None if division is None else division.camps


def attach_camps(fit: Fit, camps: Camps, anchors: Floats | None, task: Ints) -> Fit:
    """Attach the `camps` to a `fit` that ignored them, and say which camp it and the staff grades follow."""
    correlations = [_correlation_within_tasks(camp_score, fit.score, task) for camp_score in camps.score]
    leader = None
    if max(correlations) > max(min(correlations), 0) + CLEAR_LEAD:
        leader = 1 + int(np.argmax(correlations))
    staff_side = _camp_favoured_by_staff(camps.score, anchors, task)
    return replace(fit, camps=camps._replace(leader=leader, staff_side=staff_side))


def _fit_model(question: Scores | Rankings, settings: Settings) -> Fit:
    """Fit the model for the question's kind of evidence, without regard to camps."""
    if isinstance(question, Scores):
        return fit_scores(
            question,
            anchors=settings.anchors,
            level=settings.level,
            reliability=settings.fits_reliability,
            prior_weights=settings.prior_weights,
            confidence=settings.confidence,
        )
    return fit_rankings(
        question,
        anchors=settings.anchors,
        level=settings.level,
        reliability=settings.fits_reliability,
        prior_weights=settings.prior_weights,
        advantage=settings.advantage,
        **settings.stopping,
    )


def _divide_into_camps(question: Scores | Rankings, settings: Settings) -> _Division | None:
    """Search for two camps and fit each. Return None unless their results really differ."""
    if question.anonymous or not settings.fits_reliability:
        return None
    split = find_camps(question)
    if split is None:
        return None
    first = _fit_camp(question, split.camp == 1, settings)
    second = _fit_camp(question, split.camp == 2, settings)
    correlation = _correlation_within_tasks(first.score, second.score, question.item_task)
    if correlation > MAX_CAMP_CORRELATION:
        return None
    return _Division(split, [first, second], Camps(split.camp, np.array([first.score, second.score]), correlation))


def _fit_camp(question: Scores | Rankings, members: Bools, settings: Settings) -> _CampFit:
    """Fit the model to the judgements of these `members` alone, without staff grades."""
    is_by_member = members[question.rater if isinstance(question, Scores) else question.place_rater]
    camp_settings = replace(
        settings,
        anchors=None,
        prior_weights=None if settings.prior_weights is None else settings.prior_weights[members],
        confidence=None if settings.confidence is None else settings.confidence[is_by_member],
        advantage=None if settings.advantage is None else settings.advantage[members[question.rater]],
    )
    fit = _fit_model(select_raters(question, members), camp_settings)
    score = np.full(len(question.items), np.nan)
    score[np.unique(question.item[is_by_member])] = fit.score
    return _CampFit(members, fit, score)


def _fit_divided_rankings(rankings: Rankings, division: _Division, settings: Settings) -> Fit:
    """Follow the camp that the staff grades favour or, if they favour neither, count every rater alike."""
    leader = _camp_favoured_by_staff(division.camps.score, settings.anchors, rankings.item_task)
    if leader is None:
        # One iteration is how Settings says that raters are not told apart.
        fit = _fit_model(rankings, replace(settings, iterations=1))
    else:
        is_overruled = division.split.camp != leader
        if division.split.agreement < MIRRORED_AGREEMENT:
            rankings = _reverse_lists(rankings, is_overruled)
        else:
            rankings = _silence_lists(rankings, is_overruled)
        fit = _fit_model(rankings, replace(settings, advantage=None))
        if fit.weight is not None:
            fit = replace(fit, weight=np.where(is_overruled, 0.0, fit.weight))
    fit = _measure_raters_within_camps(fit, division.camp_fits)
    return replace(fit, camps=division.camps._replace(leader=leader, staff_side=leader))


def _measure_raters_within_camps(fit: Fit, camp_fits: list[_CampFit]) -> Fit:
    """Replace each rater's reliability and probabilities with those from the fit of their own camp."""
    first_camp, second_camp = camp_fits

    def merge(of_first: Floats, of_second: Floats) -> Floats:
        of_all = np.empty(len(first_camp.members))
        of_all[first_camp.members] = of_first
        of_all[second_camp.members] = of_second
        return of_all

    def merge_if_known(of_first: Floats | None, of_second: Floats | None) -> Floats | None:
        return None if of_first is None or of_second is None else merge(of_first, of_second)

    first = first_camp.fit
    second = second_camp.fit
    bounds = None
    if first.reliability_bounds is not None and second.reliability_bounds is not None:
        bounds = Bounds(
            low=merge(first.reliability_bounds.low, second.reliability_bounds.low),
            high=merge(first.reliability_bounds.high, second.reliability_bounds.high),
        )
    return replace(
        fit,
        reliability=merge_if_known(first.reliability, second.reliability),
        reliability_bounds=bounds,
        measure=first.measure,
        p_careless=merge_if_known(first.p_careless, second.p_careless),
        p_reversed=merge_if_known(first.p_reversed, second.p_reversed),
    )


def _correlation_within_tasks(first: Floats, second: Floats, task: Ints) -> float:
    """Return the correlation of two scores about their tasks' means, over the items where neither is NaN."""
    has_both = ~np.isnan(first + second)
    first = centred_by(task[has_both], first[has_both])
    second = centred_by(task[has_both], second[has_both])
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-300))


def _camp_favoured_by_staff(camp_scores: Floats, anchors: Floats | None, task: Ints) -> int | None:
    """Return the camp, 1 or 2, whose order the staff grades clearly follow. `camp_scores` has shape (2, n_items).

    Each camp is scored by its marginal likelihood under staff grade = slope x (taste + disagreement), where the slope
    is positive and has a log-uniform prior.
    """
    if anchors is None:
        return None
    is_graded = ~np.isnan(anchors)
    graded_task = task[is_graded]
    grade = centred_by(graded_task, anchors[is_graded])
    if np.abs(grade).max() <= 1e-9 * np.abs(anchors[is_graded]).max():
        return None
    taste = np.array([centred_by(graded_task, _standardise(score, task)[is_graded]) for score in camp_scores])
    df = is_graded.sum() - len(np.unique(graded_task))

    inverse_slopes = np.geomspace(0.05, 5, 60)
    implied_taste = inverse_slopes[:, None, None] * (grade / grade.std())
    # The misfit has shape (n_slopes, 2), and the sum over the slopes leaves one log evidence for each camp.
    misfit = ((implied_taste - taste) ** 2).sum(axis=2) / (2 * STAFF_DISAGREEMENT_SD**2)
    log_evidence = np.logaddexp.reduce(df * np.log(inverse_slopes)[:, None] - misfit)
    best = int(log_evidence.argmax())
    if taste[best] @ grade > 0 and np.ptp(log_evidence) > np.log(MIN_STAFF_ODDS):
        return 1 + best
    return None


def _standardise(score: Floats, task: Ints) -> Floats:
    """Return the scores with mean 0 and variance 1 in each task. A score of NaN becomes 0."""
    is_judged = ~np.isnan(score)
    judged_task = task[is_judged]
    centred = centred_by(judged_task, score[is_judged])
    standardised = np.zeros_like(score)
    standardised[is_judged] = centred / (np.sqrt(mean_by(judged_task, centred**2))[judged_task] + 1e-300)
    return standardised


def _reverse_lists(rankings: Rankings, raters: Bools) -> Rankings:
    """Return the rankings with the lists of these `raters` upside down."""
    place = np.arange(len(rankings.item))
    place_list = rankings.place_list
    first_place = rankings.start[place_list]
    last_place = rankings.start[place_list + 1] - 1
    is_reversed = raters[rankings.place_rater]
    source = np.where(is_reversed, last_place - (place - first_place), place)
    tier = np.where(is_reversed, rankings.tier[last_place] - rankings.tier[source], rankings.tier)
    return replace(rankings, item=rankings.item[source], tier=tier, score=None)


def _silence_lists(rankings: Rankings, raters: Bools) -> Rankings:
    """Cut the lists of these `raters` into lists of one, which say nothing but keep every item's and rater's code."""
    is_silenced = raters[rankings.place_rater]
    starts_list = is_silenced | (np.diff(rankings.place_list, prepend=-1) > 0)
    return replace(
        rankings,
        rater=rankings.place_rater[starts_list],
        start=np.append(np.flatnonzero(starts_list), len(starts_list)),
        tier=np.where(is_silenced, 0, rankings.tier),
    )
