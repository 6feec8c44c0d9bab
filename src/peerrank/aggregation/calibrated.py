"""The default label model, whose probabilities allow for raters erring together.

Dawid-Skene multiplies an item's judgements as independent evidence. Real raters are misled by the same items, so here
n judgements count as n / (1 + rho (n - 1)), Kish's design effect, and the result is averaged with that of the subtype
model, which learns such items. Both corrections fade where the data shows that the errors are independent.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from peerrank.aggregation.consensus import Beliefs, judgement_weights, vote_shares
from peerrank.aggregation.dawid_skene import PRIOR_SKILL, dawid_skene
from peerrank.aggregation.label_fit import SLIGHT_RHO, CalibratedFit
from peerrank.aggregation.recalibration import MIN_GOLD, recalibrate
from peerrank.aggregation.residuals import Correlation, residual_correlations
from peerrank.aggregation.subtypes import informative_items, subtypes
from peerrank.data.ratings import Ratings, sums
from peerrank.stats.arrays import Floats, Ints

MIN_INFORMATIVE = 20
"""With fewer items that can show a rater to be wrong, nothing is learnt about the raters, and they vote."""
USUAL_RHO = 0.3
_RHO_PER_RESIDUAL = np.array([4.0, 10.0])
"""The range of rho's ratio to the residual correlation, which is far smaller: a fit follows most shared errors."""
_MARGIN = 1.5
"""Standard errors by which the residual correlation may be out."""
_SUBTYPE_WEIGHT = 0.75
_MAX_SUBTYPED_LABELS = 12


def calibrated(
    ratings: Ratings,
    *,
    gold: Ints | None = None,
    rater_weight: Floats | None = None,
    max_iter: int = 100,
    tol: float = 0.005,
) -> CalibratedFit:
    """`max_iter` and `tol` hold for each of the two models that are averaged, and `n_iter` is the larger of theirs.

    The confusions are those of the model with the larger weight.
    """
    model = partial(_tempered, ratings, rater_weight=rater_weight, max_iter=max_iter, tol=tol)
    fit = model(gold)
    if gold is None or np.count_nonzero(gold >= 0) < MIN_GOLD or ratings.values == 1:
        return fit
    proba, held_out = recalibrate(fit.proba, gold, ratings.values, lambda shown: model(shown).proba)
    return replace(fit, proba=proba, held_out=held_out)


def _tempered(
    ratings: Ratings, gold: Ints | None, *, rater_weight: Floats | None, max_iter: int, tol: float
) -> CalibratedFit:
    weight = judgement_weights(ratings, rater_weight)
    reviews = sums(ratings.item, weight)
    if ratings.values == 1 or np.count_nonzero(informative_items(ratings, gold)) < MIN_INFORMATIVE:
        return CalibratedFit(proba=_smoothed_vote(ratings, gold, rater_weight, reviews))

    plain = dawid_skene(ratings, gold=gold, rater_weight=rater_weight, max_iter=max_iter, tol=tol)
    rho = max(map(_error_correlation, residual_correlations(ratings, plain.proba, weight)))
    temperature = 1 + rho * np.maximum(reviews - 1, 0.0)
    few_labels = ratings.values <= _MAX_SUBTYPED_LABELS
    proba = (plain.logits.of_every_label() if few_labels else plain.logits).softmax(temperature)
    fit = CalibratedFit(proba=proba, confusion=plain.confusion, n_iter=plain.n_iter, converged=plain.converged, rho=rho)
    part = _SUBTYPE_WEIGHT * min((rho - SLIGHT_RHO) / (USUAL_RHO - SLIGHT_RHO), 1.0)
    if part <= 0 or not few_labels:
        return fit

    rich = subtypes(ratings, gold=gold, rater_weight=rater_weight, max_iter=max_iter, tol=tol)
    return replace(
        fit,
        proba=replace(proba, share=proba.share + part * (rich.logits.softmax(temperature).share - proba.share)),
        confusion=rich.confusion if part > 0.5 else plain.confusion,
        n_iter=max(plain.n_iter, rich.n_iter),
        converged=plain.converged and rich.converged,
        subtype_weight=part,
    )


def _error_correlation(residual: Correlation) -> float:
    """The value nearest to the usual one that the residual correlation allows."""
    low, high = _RHO_PER_RESIDUAL * (max(residual.value, 0.0) + _MARGIN * residual.se * np.array([-1, 1]))
    return float(min(max(USUAL_RHO, low), high, 1.0))


def _smoothed_vote(ratings: Ratings, gold: Ints | None, rater_weight: Floats | None, reviews: Floats) -> Beliefs:
    """The vote, with a pseudo-count that makes a lone judgement as sure as the models' prior takes a rater to be."""
    votes, pseudo = vote_shares(ratings, rater_weight, gold), 1 / PRIOR_SKILL - 1
    doubt = pseudo / (reviews + pseudo) * (1.0 if gold is None else gold < 0)
    return replace(votes, share=votes.share + doubt[votes.item] * (1 / ratings.values - votes.share))
