"""The default estimator for scores, stage by stage."""

import numpy as np

from peerrank.data.questions import Scores
from peerrank.grading.auto.scores import guards, staff
from peerrank.grading.auto.scores.confidence import confidence_factors
from peerrank.grading.auto.scores.intervals import with_intervals
from peerrank.grading.auto.scores.peer_grades import item_evidence
from peerrank.grading.auto.scores.rater_figures import rater_biases, with_rater_figures
from peerrank.grading.auto.scores.rater_model import fit_raters
from peerrank.grading.auto.scores.reviews import standardised_reviews
from peerrank.grading.fit import Caveats, Fit, pinned
from peerrank.stats.arrays import Floats

FEW_REPEATS = 10
"""With fewer reviews than this beyond one an item, the noise is only a guess."""


def fit_scores(
    scores: Scores,
    *,
    anchors: Floats | None = None,
    level: float | None = 0.95,
    reliability: bool = True,
    earlier_weights: Floats | None = None,
    confidence: Floats | None = None,
) -> Fit:
    """Grade each item by a weighted mean of its own reviews, each corrected for its writer's bias.

    `anchors` holds the staff grades by item, `earlier_weights` the weights by rater, and `confidence` what the
    raters said of each review. In all three, NaN stands for none.
    """
    if anchors is None:
        anchors = np.full(len(scores.items), np.nan)

    # 1. Learn about the raters.
    tell_apart = bool(reliability and not scores.anonymous and np.ptp(scores.score) > 0)
    reviews = standardised_reviews(scores, earlier_weights, tell_apart=tell_apart)
    model = fit_raters(reviews)
    if confidence is not None:
        corrected = reviews.scales.standardise(item_evidence(scores, model).corrected, reviews.task)
        model = fit_raters(reviews._replace(confidence_factor=confidence_factors(corrected, scores.item, confidence)))
    model, calibration = staff.fit_with_staff(scores, model, anchors)

    # 2. Make each grade from its own reviews.
    evidence = item_evidence(scores, model)
    bias, bias_se = rater_biases(model)
    terms = guards.keep_within_reported_bias(evidence.grades(), scores.score, bias[scores.rater])
    fit = Fit(
        score=terms.grade,
        terms=terms,
        bias=bias if tell_apart else None,
        bias_se=bias_se if tell_apart else None,
        score_weight=None if confidence is None else model.reviews.confidence_factor,
        caveats=_caveats(scores, anchors) | staff.staff_caveats(scores, anchors, terms.grade, calibration),
    )

    # 3. Move the reviews, and so the grades, to the staff's scale.
    if calibration is not None:
        evidence = staff.on_staff_scale(evidence, calibration, scores.item_task)
        fit = staff.with_staff_grades(fit, evidence.grades(), calibration, model.reviews, anchors)

    # 4. Say how sure all that is.
    if level is not None:
        fit = with_intervals(fit, scores, evidence, model, calibration, level)
    return with_rater_figures(pinned(fit, anchors), model, level)


def _caveats(scores: Scores, anchors: Floats) -> Caveats:
    if np.ptp(scores.score) == 0:
        return {"all_scores_equal": {}}
    is_repeated = np.bincount(scores.item) > 1
    if is_repeated.mean() < 0.5 and len(scores) - len(scores.items) < FEW_REPEATS:
        return {"few_repeats": {"repeated": int(is_repeated.sum()), "staff": not np.isnan(anchors).all()}}
    return {}
