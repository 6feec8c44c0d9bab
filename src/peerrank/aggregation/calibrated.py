"""The default label model, whose probabilities allow for raters erring together.

Dawid-Skene multiplies an item's judgements as independent evidence. Real raters are misled by the same items, so here
n judgements count as n / (1 + rho (n - 1)), Kish's design effect, and the result is averaged with that of the subtype
model, which learns such items. Both corrections fade where the data shows that the errors are independent.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from peerrank.aggregation.dawid_skene import PRIOR_SKILL, dawid_skene
from peerrank.aggregation.posterior import SLIGHT_RHO, CalibratedFit, Posterior
from peerrank.aggregation.recalibration import MIN_GOLD, recalibrate
from peerrank.aggregation.subtypes import informative_items, subtypes
from peerrank.aggregation.votes import judgement_weights, vote_shares
from peerrank.data.ratings import Ratings, cells_of, runs, sums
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
_MIN_REVIEWS = 3
"""Two judgements of an item cannot tell shared errors from shared skill."""
_MIN_ITEMS = _MIN_VARIANCE = 20
_RECALL_PRIOR = 5.0
_MIN_USES, _RARE_SHARE = 20, 0.02
"""A label with fewer uses, and a smaller share of the judgements, is rare."""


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
    if not few_labels:
        return fit

    if (part := _SUBTYPE_WEIGHT * min((rho - SLIGHT_RHO) / (USUAL_RHO - SLIGHT_RHO), 1.0)) > 0:
        rich = subtypes(ratings, gold=gold, rater_weight=rater_weight, max_iter=max_iter, tol=tol)
        fit = replace(
            fit,
            proba=replace(proba, share=proba.share + part * (rich.logits.softmax(temperature).share - proba.share)),
            confusion=rich.confusion if part > 0.5 else plain.confusion,
            n_iter=max(plain.n_iter, rich.n_iter),
            converged=plain.converged and rich.converged,
            subtype_weight=part,
        )
    return replace(fit, proba=_rare_labels_capped(fit.proba, ratings, gold, rater_weight))


def _rare_labels_capped(proba: Posterior, ratings: Ratings, gold: Ints | None, weight: Floats | None) -> Posterior:
    """A label too rare to learn gets at most its share of the vote. `proba` has every label of every item.

    A fit can explain a few stray uses as a class that is never given by mistake, and then one use outvotes any others.
    """
    rare = sums(ratings.code, None, ratings.values) < min(_MIN_USES, _RARE_SHARE * len(ratings))
    if not rare.any():
        return proba
    share, votes = proba.share.reshape(-1, ratings.values), vote_shares(ratings, weight, gold)
    voted = np.zeros_like(share)
    voted[votes.item, votes.code] = votes.share
    capped = np.where(rare, np.minimum(share, voted), 0.0)
    common = np.where(rare, 0.0, share + 1e-300)
    common *= (1 - capped.sum(axis=1, keepdims=True)) / common.sum(axis=1, keepdims=True)
    return replace(proba, share=(capped + common).ravel())


def _smoothed_vote(ratings: Ratings, gold: Ints | None, rater_weight: Floats | None, reviews: Floats) -> Posterior:
    """The vote, with a pseudo-count that makes a lone judgement as sure as the models' prior takes a rater to be."""
    votes, pseudo = vote_shares(ratings, rater_weight, gold), 1 / PRIOR_SKILL - 1
    doubt = pseudo / (reviews + pseudo) * (1.0 if gold is None else gold < 0)
    return replace(votes, share=votes.share + doubt[votes.item] * (1 / ratings.values - votes.share))


class Correlation(NamedTuple):
    value: float
    se: float
    """Over items. Infinite where too few can show a correlation, or where raters hardly ever err."""


_UNKNOWN = Correlation(0.0, np.inf)


def residual_correlations(ratings: Ratings, proba: Posterior, weight: Floats) -> tuple[Correlation, Correlation]:
    """Of being wrong, which hard items raise, and of the whole residual, which a shared wrong label raises too.

    Each is over pairs of weighted judgements, and averaged over the classes in `proba`. Given the item's class, a
    judgement's residual is its label as a 0/1 vector, less the rater's confusion row, and independent raters' residuals
    are uncorrelated. A row is taken to be the rater's own recall, with the errors divided as the pool's are, so that
    the inner products need no vector as long as the labels.
    """
    testable = ratings.item_reviews >= _MIN_REVIEWS
    if np.count_nonzero(testable) < _MIN_ITEMS:
        return _UNKNOWN, _UNKNOWN
    # A row for each judgement under each likely class of its item.
    likely = proba.share > 1e-3
    item, share = proba.item[likely], proba.share[likely]
    candidate, judgement = runs(ratings.start[item], ratings.item_reviews[item])
    true, given, mass = proba.code[likely][candidate], ratings.code[judgement], share[candidate]
    wrong, weight = given != true, weight[judgement]

    # Each rater's error rate in the class on their other items, drawn towards the pool's.
    errors = sums(true, mass * wrong)
    row = cells_of(ratings.rater[judgement], ratings.raters, true, ratings.values, mass)
    pooled = ((errors + 0.5) / (sums(true, mass) + 1))[true]
    others = sums(row.of_row, mass * wrong)[row.of_row] - mass * wrong
    rate = (others + _RECALL_PRIOR * pooled) / (row.weight[row.of_row] - mass + _RECALL_PRIOR)
    # Each label's share of its class's errors, and the chance that two errors are alike.
    cell = cells_of(true, ratings.values, given, ratings.values, mass * wrong)
    error_share = cell.weight / np.maximum(errors[cell.group], 1e-12)
    alike = sums(cell.group, error_share**2)[true]

    def over_pairs(one: Floats, other: Floats) -> Floats:
        one, other = one * weight, other * weight
        return sums(candidate, one) * sums(candidate, other) - sums(candidate, one * other)

    def ratio(covariance: Floats, sd: Floats) -> Correlation:
        above, below = (sums(item, share * each, ratings.items)[testable] for each in (covariance, over_pairs(sd, sd)))
        if below.sum() < _MIN_VARIANCE:
            return _UNKNOWN
        value = above.sum() / below.sum()
        return Correlation(float(value), float(np.linalg.norm(above - value * below) / below.sum()))

    both_wrong = over_pairs(wrong - rate, wrong - rate)
    same = cells_of(candidate, len(item), given, ratings.values, weight * wrong)
    same_error = sums(same.group, same.weight**2) - sums(candidate, weight**2 * wrong)
    same_error -= over_pairs(rate, 2 * error_share[cell.of_row] - alike * rate)
    return (
        ratio(both_wrong, np.sqrt(rate * (1 - rate))),
        ratio(both_wrong + same_error, np.sqrt(rate * (2 - rate - alike * rate))),
    )


def _error_correlation(residual: Correlation) -> float:
    """The value nearest to the usual one that the residual correlation allows."""
    low, high = _RHO_PER_RESIDUAL * (max(residual.value, 0.0) + _MARGIN * residual.se * np.array([-1, 1]))
    return float(min(max(USUAL_RHO, low), high, 1.0))
