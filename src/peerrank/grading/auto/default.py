"""The default method: the model for the kind of evidence, and what it does where the raters fall into two camps."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from peerrank.data.questions import Rankings, Scores
from peerrank.grading.auto.camps import Split, find_camps, of_raters
from peerrank.grading.auto.rankings import fit_rankings
from peerrank.grading.auto.scores.estimator import fit_scores
from peerrank.grading.fit import Bounds, Camps, Fit, Settings
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.numeric import centred_by, mean_by

MAX_CORRELATION = 0.3
"""Between the rankings of two camps."""
CLEAR_LEAD = 0.5
"""By how much a result must correlate better with one camp's than with the other's, or than 0, to follow it."""
MIRRORED = -0.7
"""Tastes that correlate this badly, net of noise, are one order read from both ends."""
DISAGREEMENT, STAFF_ODDS = 0.6, 10
"""How far staff grades lie from the right camp's taste, in standard deviations; and the odds that name that camp."""


class _Side(NamedTuple):
    members: Bools
    fit: Fit
    """Of the members' judgements alone, in codes of its own."""
    score: Floats
    """By item of the whole question, NaN where no member judged it."""


def fit_default(question: Scores | Rankings, settings: Settings) -> Fit:
    if (division := _division(question, settings)) is None:
        return _fit(question, settings)
    split, sides, camps = division
    score, task = camps.score, question.item_task
    if isinstance(question, Scores):
        return beside_camps(_fit(question, settings), camps, settings.anchors, task)
    leader = _staff_side(score, settings.anchors, task)
    if leader is None:
        fit = _fit(question, replace(settings, iterations=1))
    else:
        outside = split.camp != leader
        fit = _fit(
            (_reversed if split.agreement < MIRRORED else _silenced)(question, outside),
            replace(settings, advantage=None),
        )
        fit = replace(fit, weight=None if fit.weight is None else fit.weight * ~outside)
    return replace(_judged_within(fit, sides), camps=camps._replace(leader=leader, staff_side=leader))


def camps_of(question: Scores | Rankings, settings: Settings) -> Camps | None:
    division = _division(question, settings)
    return division and division[2]


def _division(question: Scores | Rankings, settings: Settings) -> tuple[Split, list[_Side], Camps] | None:
    split = find_camps(question) if settings.fits_reliability and not question.anonymous else None
    if split is None:
        return None
    sides = [_side(question, split.camp == camp, settings) for camp in (1, 2)]
    score = np.array([side.score for side in sides])
    correlation = _correlation(score[0], score[1], question.item_task)
    # More is shades of one taste, or panels that saw the items beside different rivals.
    return None if correlation > MAX_CORRELATION else (split, sides, Camps(split.camp, score, correlation))


def beside_camps(fit: Fit, camps: Camps, anchors: Floats | None, task: Ints) -> Fit:
    """A `fit` that was made without regard to the `camps`, with them and with the side that it turned out to take."""
    closeness = [_correlation(own, fit.score, task) for own in camps.score]
    leader = 1 + int(np.argmax(closeness)) if max(closeness) > max(min(closeness), 0) + CLEAR_LEAD else None
    return replace(fit, camps=camps._replace(leader=leader, staff_side=_staff_side(camps.score, anchors, task)))


def _fit(question: Scores | Rankings, settings: Settings) -> Fit:
    given: dict[str, Any] = {
        "anchors": settings.anchors,
        "level": settings.level,
        "reliability": settings.fits_reliability,
    }
    if isinstance(question, Scores):
        return fit_scores(question, earlier_weights=settings.prior_weights, confidence=settings.confidence, **given)
    return fit_rankings(
        question, prior_weights=settings.prior_weights, advantage=settings.advantage, **given, **settings.stopping
    )


def _side(question: Scores | Rankings, members: Bools, settings: Settings) -> _Side:
    own = of_raters(question, members)
    kept = members[question.rater if isinstance(question, Scores) else question.place_rater]
    weights = None if settings.prior_weights is None else settings.prior_weights[members]
    advantage = None if settings.advantage is None else settings.advantage[members[question.rater]]
    confidence = None if settings.confidence is None else settings.confidence[kept]
    fit = _fit(own, replace(settings, anchors=None, prior_weights=weights, confidence=confidence, advantage=advantage))
    score = np.full(len(question.items), np.nan)
    score[np.unique(question.item[kept])] = fit.score
    return _Side(members, fit, score)


def _judged_within(fit: Fit, sides: list[_Side]) -> Fit:
    """`fit`, with each rater measured against their own camp."""

    def joined(parts: list[Floats | None]) -> Floats | None:
        whole = np.empty(len(sides[0].members))
        for side, part in zip(sides, parts, strict=True):
            if part is None:
                return None
            whole[side.members] = part
        return whole

    fits = [side.fit for side in sides]
    low, high = (joined([one.reliability_bounds and one.reliability_bounds[end] for one in fits]) for end in (0, 1))
    return replace(
        fit,
        reliability=joined([one.reliability for one in fits]),
        reliability_bounds=None if low is None or high is None else Bounds(low, high),
        measure=fits[0].measure,
        p_careless=joined([one.p_careless for one in fits]),
        p_reversed=joined([one.p_reversed for one in fits]),
    )


def _correlation(first: Floats, second: Floats, task: Ints) -> float:
    """Within tasks, over the items that have both."""
    both = ~np.isnan(first + second)
    first, second = centred_by(task[both], first[both]), centred_by(task[both], second[both])
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-300))


def _staff_side(score: Floats, anchors: Floats | None, task: Ints) -> int | None:
    """The camp whose order the staff grades follow, if they clearly do."""
    if anchors is None:
        return None
    taste = np.zeros_like(score)
    for own, standard in zip(score, taste, strict=True):
        judged = ~np.isnan(own)
        centred = centred_by(task[judged], own[judged])
        standard[judged] = centred / (np.sqrt(mean_by(task[judged], centred**2))[task[judged]] + 1e-300)
    known = ~np.isnan(anchors)
    grade = centred_by(task[known], anchors[known])
    if np.abs(grade).max() <= 1e-9 * np.abs(anchors[known]).max():
        return None
    # grade = slope x (taste + disagreement), with a log-uniform prior on the slope, which is positive.
    seen = np.array([centred_by(task[known], own[known]) for own in taste])
    implied, freedom = grade / grade.std(), known.sum() - len(np.unique(task[known]))
    widths = np.geomspace(0.05, 5, 60)
    misfit = ((widths[:, None, None] * implied - seen) ** 2).sum(axis=2) / (2 * DISAGREEMENT**2)
    evidence = np.logaddexp.reduce(freedom * np.log(widths)[:, None] - misfit)
    best = int(evidence.argmax())
    return 1 + best if seen[best] @ grade > 0 and np.ptp(evidence) > np.log(STAFF_ODDS) else None


def _reversed(rankings: Rankings, raters: Bools) -> Rankings:
    """With these raters' lists upside down."""
    owner, place = rankings.place_list, np.arange(len(rankings.item))
    turned, last = raters[rankings.place_rater], rankings.start[owner + 1] - 1
    source = np.where(turned, last - (place - rankings.start[owner]), place)
    tier = np.where(turned, rankings.tier[last] - rankings.tier[source], rankings.tier)
    return replace(rankings, item=rankings.item[source], tier=tier, score=None)


def _silenced(rankings: Rankings, raters: Bools) -> Rankings:
    """With these raters' lists cut into lists of one, which say nothing but keep every item and rater in place."""
    cut = raters[rankings.place_rater]
    opens = cut | (np.diff(rankings.place_list, prepend=-1) > 0)
    start = np.append(np.flatnonzero(opens), len(opens))
    return replace(rankings, rater=rankings.place_rater[opens], start=start, tier=rankings.tier * ~cut)
