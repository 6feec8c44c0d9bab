"""The default estimator for scores: a grade is a weighted mean of its reviews, each corrected for its rater's bias.

A review is one rater's score for one item. `fit_scores` has four stages.

1. Standardise the reviews (`reviews`, `scales`), and fit each rater's bias and type (`rater_model`, `rater_types`).
2. Weigh and correct each review by what its rater's other reviews show, and average them (`peer_grades`).
3. If there are staff grades, move the grades to the staff's scale (`staff`).
4. Add the intervals (`intervals`) and the figures of the raters (`rater_figures`).

`priors` holds what is assumed beforehand, and `guards` limits the harm from reviews that break those assumptions.
"""

import numpy as np

from peerrank.data.questions import Scores
from peerrank.estimators.classic.fit import Caveats
from peerrank.grading.auto.scores import guards, staff
from peerrank.grading.auto.scores.confidence import confidence_factors
from peerrank.grading.auto.scores.intervals import add_intervals
from peerrank.grading.auto.scores.peer_grades import weigh_reviews
from peerrank.grading.auto.scores.rater_figures import add_rater_figures, rater_biases
from peerrank.grading.auto.scores.rater_model import fit_raters
from peerrank.grading.auto.scores.reviews import standardise_reviews
from peerrank.grading.fit import Fit, pin_staff_grades
from peerrank.stats.arrays import Floats

FEW_REPEATS = 10
"""With fewer reviews than this beyond one an item, the noise is only a guess."""


def fit_scores(
    scores: Scores,
    *,
    anchors: Floats | None = None,
    level: float | None = 0.95,
    reliability: bool = True,
    prior_weights: Floats | None = None,
    confidence: Floats | None = None,
) -> Fit:
    """Grade each item by a weighted mean of its own reviews, each corrected for its rater's bias.

    `anchors` holds the staff grades by item, `prior_weights` the weights by rater, and `confidence` what the
    raters said of each review. In all three, NaN stands for none.
    """
    if anchors is None:
        anchors = np.full(len(scores.items), np.nan)

    # 1. Learn about the raters.
    tell_apart = bool(reliability and not scores.anonymous and np.ptp(scores.score) > 0)
    reviews = standardise_reviews(scores, prior_weights, tell_apart=tell_apart)
    model = fit_raters(reviews)
    if confidence is not None:
        corrected = reviews.scales.standardise(weigh_reviews(scores, model).corrected, reviews.task)
        model = fit_raters(reviews._replace(confidence_factor=confidence_factors(corrected, scores.item, confidence)))
    model, calibration = staff.fit_with_staff(scores, model, anchors)

    # 2. Make each grade from its own reviews.
    evidence = weigh_reviews(scores, model)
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
        evidence = staff.move_to_staff_scale(evidence, calibration, scores.item_task)
        fit = staff.apply_calibration(fit, evidence.grades(), calibration, model.reviews, anchors)

    # 4. Add the intervals, and the figures of the raters.
    if level is not None:
        fit = add_intervals(fit, scores, evidence, model, calibration, level)
    return add_rater_figures(pin_staff_grades(fit, anchors), model, level)


def _caveats(scores: Scores, anchors: Floats) -> Caveats:
    """Return a caveat if the scores are all equal, or if too few items were reviewed twice to show the noise."""
    if np.ptp(scores.score) == 0:
        return {"all_scores_equal": {}}
    is_repeated = np.bincount(scores.item) > 1
    if is_repeated.mean() < 0.5 and len(scores) - len(scores.items) < FEW_REPEATS:
        return {"few_repeats": {"repeated": int(is_repeated.sum()), "staff": not np.isnan(anchors).all()}}
    return {}
