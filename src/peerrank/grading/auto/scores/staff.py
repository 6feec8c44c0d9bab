"""What staff grades do to scores: they show more about the raters, and move every review to the staff's scale.

The staff grades are regressed on the peers' grades by `grading/calibration.py`, after any that look like penalties
have been set aside. Each staff grade then becomes one more message to its item, and the raters are fitted again.
Finally every corrected review moves along the regression line, so a grade is still a weighted mean of its reviews.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from peerrank.data.questions import Scores
from peerrank.estimators.classic.fit import Caveats
from peerrank.grading.auto.propagation import Gaussians
from peerrank.grading.auto.scores import guards
from peerrank.grading.auto.scores.peer_grades import ItemEvidence, weigh_reviews
from peerrank.grading.auto.scores.priors import PRIORS
from peerrank.grading.auto.scores.rater_model import RaterModel, fit_raters
from peerrank.grading.auto.scores.rater_types import REVERSED
from peerrank.grading.auto.scores.reviews import Reviews
from peerrank.grading.auto.scores.scales import Scales
from peerrank.grading.calibration import GradeLine, LinePrior, check_staff_coverage, fit_grade_line
from peerrank.grading.fit import Fit
from peerrank.grading.weighted_mean import WeightedMean, ratio
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.numeric import mean_by, sum_by

FAR_FROM_STAFF = 2.5
"""Staff who lie this many standard deviations of the scores from the peers have probably used another scale."""
LINE_PRIOR = LinePrior(
    spread=1.0,
    # A Cauchy prior favours no change, but yields to staff who use another scale.
    log_density=lambda log_stretch: -np.log1p((log_stretch / PRIORS.staff_log_stretch_scale) ** 2),
    level_variance=PRIORS.staff_offset_variance,
)


class Calibration(NamedTuple):
    """The line from the peers' standardised grades to the staff's, and how much of it is applied."""

    line: GradeLine
    trust: Floats
    """Shape (n_tasks,): the share of the line's correction that is applied. It is 0 for a task without staff grades."""
    is_used: Bools
    """Shape (n_items,): whether the item's staff grade went into the line."""
    scales: Scales
    """The peers' scales, with their ends moved out to any of those staff grades that lies beyond them."""

    @property
    def intercept(self) -> Floats:
        """The intercept that is applied in each task."""
        return self.trust * self.line.intercept

    @property
    def slope(self) -> Floats:
        """The slope that is applied in each task."""
        return 1 + self.trust * (self.line.slope - 1)

    def as_evidence(self, staff_grade: Floats, task: Ints) -> Gaussians:
        """Return what the standardised staff grades say of their items' quality on the peers' scale."""
        quality, precision = self.line.implied_quality(np.where(self.is_used, staff_grade, np.nan), task)
        precision *= self.trust[task]
        return Gaussians(precision, precision * quality)

    def variance(self, grade: Floats, task: Ints) -> Floats:
        """Return the doubt about the line at each calibrated `grade`, with the part of it that was not applied."""
        quality = (grade - self.intercept[task]) / self.slope[task]
        correction = self.line.intercept[task] + (self.line.slope - 1) * quality
        trust = self.trust[task]
        return np.where(trust > 0, self.line.variance(quality, task) + ((1 - trust) * correction) ** 2, 0.0)


def fit_with_staff(scores: Scores, model: RaterModel, anchors: Floats) -> tuple[RaterModel, Calibration | None]:
    """Calibrate the peers to the staff, and fit the raters again with what the staff grades show about them.

    The calibration is None if there is no staff grade that can be used.
    """
    if np.isnan(anchors).all():
        return model, None
    reviews = model.reviews
    task = reviews.item_task
    staff_grade = reviews.scales.standardise(anchors, task)
    evidence = weigh_reviews(scores, model)
    peer_grade = reviews.scales.standardise(evidence.mean, task)
    p_reversed = model.raters.probability[REVERSED]
    if guards.let_staff_say_which_way_is_up(False, p_reversed, peer_grade, staff_grade, task):
        # The raters who seemed reversed are now the trusted ones, whatever weights they earned elsewhere.
        reviews = reviews._replace(prior_weights=p_reversed)
        model = fit_raters(reviews)
        evidence = weigh_reviews(scores, model)

    calibration = _calibrate(scores, evidence, reviews.scales, anchors)
    if calibration is None:
        return model, None
    return fit_raters(reviews._replace(staff=calibration.as_evidence(staff_grade, task))), calibration


def _calibrate(scores: Scores, evidence: ItemEvidence, scales: Scales, anchors: Floats) -> Calibration | None:
    """Compare the staff grades with the peers' grades. Return None if no staff grade can be used."""
    task = scores.item_task
    staff_grade = scales.standardise(anchors, task)
    peer_grade = scales.standardise(evidence.grades().grade, task)
    gap = staff_grade - peer_grade
    is_used = ~np.isnan(anchors)
    if scales.low.min() >= 0 and not scores.lower_is_better:
        is_used = guards.set_aside_zeros(is_used, anchors, gap, ratio(scales.high, scales.step)[task])
    compared = np.flatnonzero(is_used)
    if len(compared):
        is_used[compared] = guards.set_aside_penalties(is_used[compared], gap[compared], task[compared])
    if not is_used.any():
        return None

    quality, variance = _quality_of_staff_graded(evidence, scales, is_used, task)
    line = fit_grade_line(quality, variance, np.where(is_used, staff_grade, np.nan), task, LINE_PRIOR)
    n_staff_grades = sum_by(task, is_used)
    trust = guards.distrust_few_staff_grades(np.where(n_staff_grades > 0, 1.0, 0.0), n_staff_grades)

    low = scales.low.copy()
    high = scales.high.copy()
    np.minimum.at(low, task[is_used], anchors[is_used])
    np.maximum.at(high, task[is_used], anchors[is_used])
    return Calibration(line, trust, is_used, scales._replace(low=low, high=high))


def _quality_of_staff_graded(
    evidence: ItemEvidence, scales: Scales, is_used: Bools, task: Ints
) -> tuple[Floats, Floats]:
    """Return the mean and variance of each item's standardised quality, as one of those that staff graded.

    Staff may have chosen only weak work, which a pull towards the class would flatter. Without any pull, noise would
    flatten the line. So these items are drawn towards their own mean, as far as their own spread calls for.
    """
    mean = scales.standardise(evidence.mean, task)
    variance = evidence.variance / scales.sd[task] ** 2
    centre = mean_by(task[is_used], mean[is_used], len(scales.sd))[task]
    df = is_used.sum() - len(np.unique(task[is_used]))
    excess_squares = np.sum((mean - centre)[is_used] ** 2) - df * variance[is_used].mean()
    between = PRIORS.staff_graded_quality.updated(max(excess_squares, 0), df)
    share_kept = between / (between + variance)
    return centre + share_kept * (mean - centre), share_kept * variance


def move_to_staff_scale(evidence: ItemEvidence, calibration: Calibration, task: Ints) -> ItemEvidence:
    """Move the corrected reviews and the class along the line. `task` has shape (n_items,)."""
    scales = calibration.scales

    def along_line(points: Floats, task: Ints) -> Floats:
        standardised = calibration.intercept[task] + calibration.slope[task] * scales.standardise(points, task)
        return np.clip(scales.to_points(standardised, task), scales.low[task], scales.high[task])

    slope = calibration.slope[task]
    return ItemEvidence(
        item=evidence.item,
        corrected=along_line(evidence.corrected, task[evidence.item]),
        precision=evidence.precision / slope[evidence.item] ** 2,
        class_mean=along_line(evidence.class_mean, task),
        class_variance=evidence.class_variance * slope**2,
    )


def apply_calibration(
    fit: Fit, terms: WeightedMean, calibration: Calibration, reviews: Reviews, anchors: Floats
) -> Fit:
    """Return the peers' `fit` with the calibrated grades of these `terms`, and with biases against the staff."""
    line = calibration.line
    sd = calibration.scales.sd
    is_calibrated = calibration.trust > 0
    assert fit.terms is not None
    # A task without a usable staff grade keeps the corrected reviews that it had.
    terms = replace(terms, corrected=np.where(is_calibrated[reviews.task], terms.corrected, fit.terms.corrected))
    offset = calibration.intercept * sd
    moves = (terms.grade - fit.score)[np.isnan(anchors) & is_calibrated[reviews.item_task]]
    learnt = {
        "peer_offset": -float(offset[is_calibrated].mean()),
        "staff_disagreement": line.slope * line.disagreement * float(sd[is_calibrated].mean()),
        "staff_move": float(moves.mean()) if len(moves) else 0.0,
    }
    fit = replace(fit, score=terms.grade, terms=terms, corrected_by_peers=fit.terms.corrected, learnt=learnt)
    if fit.bias is None or fit.bias_se is None:
        return fit
    offset_variance = np.where(is_calibrated, line.intercept_variance * sd**2, 0.0)
    return replace(
        fit,
        bias=fit.bias - mean_by(reviews.rater, offset[reviews.task]),
        bias_se=np.sqrt(fit.bias_se**2 + mean_by(reviews.rater, offset_variance[reviews.task])),
    )


def staff_caveats(scores: Scores, anchors: Floats, peer_grade: Floats, calibration: Calibration | None) -> Caveats:
    """Return what the user should know about the staff grades."""
    caveats: Caveats = {}
    known = ~np.isnan(anchors)
    unused = np.flatnonzero(known if calibration is None else known & ~calibration.is_used)
    if len(unused):
        first = unused[0]
        caveats["staff_outlier"] = {"items": scores.items[unused], "grade": anchors[first], "peers": peer_grade[first]}
    if calibration is None:
        return caveats
    quality = calibration.scales.standardise(peer_grade, scores.item_task)
    caveats |= check_staff_coverage(quality[calibration.is_used], float(quality.std()))
    line = calibration.line
    is_calibrated = calibration.trust > 0
    if np.abs(line.intercept[is_calibrated]).max() + line.slope * line.disagreement > FAR_FROM_STAFF:
        caveats["staff_other_scale"] = {}
    if not is_calibrated.all():
        caveats["tasks_without_staff"] = {"tasks": scores.tasks[~is_calibrated]}
    return caveats
