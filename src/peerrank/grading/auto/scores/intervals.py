"""The two intervals of each grade: for what many peers would agree on, and for what a teacher would give.

The first adds up the posterior variance of the item's quality, the unknown leniency of its panel and any doubt about
the calibration to staff grades. The second also adds the error that all peers share.
"""

from dataclasses import replace

import numpy as np

from peerrank.data.questions import Scores
from peerrank.estimators.classic.fit import Bounds
from peerrank.grading.auto.scores.peer_grades import ItemEvidence
from peerrank.grading.auto.scores.priors import PRIORS
from peerrank.grading.auto.scores.rater_model import RaterModel
from peerrank.grading.auto.scores.staff import Calibration
from peerrank.grading.fit import Fit
from peerrank.grading.groups import panel_groups
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.numeric import normal_half_width, sum_by


def add_intervals(
    fit: Fit, scores: Scores, evidence: ItemEvidence, model: RaterModel, calibration: Calibration | None, level: float
) -> Fit:
    """Return `fit` with both intervals, and with the standard error from which the intervals of ranks follow."""
    grade = fit.score
    task = scores.item_task
    scales = model.reviews.scales if calibration is None else calibration.scales
    sd = scales.sd[task]
    # Where the range of its reviews held a grade back from the posterior mean, that distance is an error too.
    item_variance = _posterior_variance(evidence) + (grade - evidence.mean - evidence.move_towards_class) ** 2

    # No review shows how lenient a panel is as a whole. That moves ranks only if its task has other panels.
    panel = panel_groups(scores)
    panel_variance = sd**2 * model.hyper.bias_variance / _raters_in_panel(scores, panel)
    has_other_panels = sum_by(task, panel > 1)[task] > 0
    if calibration is not None:
        panel_variance *= calibration.slope[task] ** 2
    peer_variance = item_variance + panel_variance

    staff_variance = np.full(len(grade), PRIORS.peer_error_sd**2)
    if calibration is not None:
        line = calibration.line
        peer_variance += sd**2 * calibration.variance(scales.standardise(grade, task), task)
        calibrated_variance = PRIORS.calibrated_peer_error_sd**2 + (line.slope * line.disagreement) ** 2
        staff_variance += calibration.trust[task] * (calibrated_variance - staff_variance)

    def interval(variance: Floats) -> Bounds:
        half_width = normal_half_width(level) * np.sqrt(variance)
        return Bounds(*np.clip([grade - half_width, grade + half_width], scales.low[task], scales.high[task]))

    return replace(
        fit,
        se=np.sqrt(item_variance + np.where(has_other_panels, panel_variance, 0.0)),
        bounds=interval(peer_variance),
        staff_bounds=interval(peer_variance + sd**2 * staff_variance),
    )


def _posterior_variance(evidence: ItemEvidence) -> Floats:
    """Return the variance of each item's quality, which is larger where its own reviews disagree more than most.

    The noise of each item is taken as uncertain, so that its posterior is Student's t.
    """
    item = evidence.item
    squares = sum_by(item, evidence.precision * (evidence.corrected - evidence.mean[item]) ** 2)
    df = np.bincount(item) - 1 + PRIORS.own_spread_strength
    variance = evidence.variance * (squares + PRIORS.own_spread_strength) / (df - 2)
    return 1 / (1 / variance + 1 / evidence.class_variance)


def _raters_in_panel(scores: Scores, panel: Ints) -> Floats:
    """Return, for each item, how many raters reviewed the items of its task and panel."""
    group = np.unique(scores.item_task * (panel.max() + 1) + panel, return_inverse=True)[1]
    memberships = np.unique(group[scores.item] * len(scores.raters) + scores.rater)
    return np.bincount(memberships // len(scores.raters))[group].astype(np.float64)
