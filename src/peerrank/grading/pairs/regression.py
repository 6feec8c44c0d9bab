"""Bradley and Terry's (1952) model as a logistic regression, with effects beside the items' scores.

The log odds that the left item wins are

    score[left] - score[right] + Σ effect x feature + the rater's side preference

A feature is the difference in a covariate between the two items, or 1 for position, which is the order effect of
Davidson and Beaver (1977). A side preference is a random effect: how far one rater departs from that common effect of
position. A tie is half a win. The unknowns are the scores followed by the effects, and all have normal priors.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg
from scipy.special import expit

from peerrank.estimators.classic.fit import SCORE_VARIANCE
from peerrank.grading.pairs.votes import Votes
from peerrank.progress import report_progress
from peerrank.stats.arrays import Floats
from peerrank.stats.numeric import sum_by

EFFECT_VARIANCE = 9.0
"""The prior variance of an effect whose feature has a mean square of 1."""
PREFERENCE_DF = 4
"""Side preferences follow Student's t with these degrees of freedom, which allows for a rater who always picks left."""
PREFERENCE_UPDATES = 2
"""How often the side preferences are estimated in one fit."""
NEAR_OPTIMUM = 0.05
"""They are estimated once the Newton step has fallen below this, in log odds."""


class Regression(NamedTuple):
    """The posterior mode, in log odds."""

    score: Floats
    """Shape (n_items,)."""
    effect: Floats
    """Shape (n_effects,)."""
    side_preference: Floats
    """Shape (n_raters,), or empty if not asked for. It is all 0 unless the raters clearly differ."""
    side_preference_se: Floats
    offset: Floats
    """Shape (n_votes,): the part of the log odds that does not come from the items' scores."""
    residual: Floats
    """Shape (n_votes,): the outcome less its fitted probability."""
    hessian: sparse.csr_array
    """The Hessian of the negative log posterior, in the scores and then the effects."""
    converged: bool


def fit_regression(
    votes: Votes, features: Floats, n_raters: int = 0, *, max_iter: int = 50, tol: float = 1e-5
) -> Regression:
    """Find the posterior mode by Newton's method.

    `features` has shape (n_effects, n_votes). Side preferences are fitted only if `n_raters` is at least 2.
    """
    n_items = votes.n_items
    unknowns = np.zeros(n_items + len(features))
    effect_precision = (np.mean(features**2, axis=1) + 1e-12) / EFFECT_VARIANCE
    prior_precision = np.append(np.full(n_items, 1 / SCORE_VARIANCE), effect_precision)
    preference = np.zeros(n_raters)
    preference_se = np.zeros(n_raters)
    vote_preference = np.zeros(votes.n_votes)
    updates_left = PREFERENCE_UPDATES if n_raters > 1 else 0
    step_size = np.inf
    for iteration in range(max_iter):
        report_progress("Measuring biases in the votes", iteration)
        offset = unknowns[n_items:] @ features + vote_preference
        log_odds = votes.gap(unknowns[:n_items]) + offset
        probability = expit(log_odds)
        residual = votes.outcome - probability
        hessian = build_hessian(votes, features, probability * (1 - probability), prior_precision)
        gradient = np.append(votes.sum_by_item(residual, -1), features @ residual) - prior_precision * unknowns
        step = solve(hessian, gradient)
        # An effect's step is scaled by the size of its feature, so that it is in log odds too.
        step_size = float(np.abs(step * np.sqrt(prior_precision * SCORE_VARIANCE)).max())

        if step_size < NEAR_OPTIMUM and updates_left:
            preference, preference_se = _fit_side_preferences(votes, log_odds - vote_preference, n_raters)
            vote_preference = np.where(votes.sided, preference[votes.rater], 0.0)
            if preference.any():
                # The log odds have changed, so this step is out of date.
                updates_left -= 1
                continue
            updates_left = 0

        unknowns += step / max(1, step_size / 2)
        if step_size**2 < tol:  # Newton's error is about the square of its last step.
            break
    return Regression(
        score=unknowns[:n_items],
        effect=unknowns[n_items:],
        side_preference=preference,
        side_preference_se=preference_se,
        offset=offset,
        residual=residual,
        hessian=hessian,
        converged=step_size**2 < tol,
    )


def build_hessian(votes: Votes, features: Floats, vote_weight: Floats, prior_precision: Floats) -> sparse.csr_array:
    """Return Xᵀ diag(`vote_weight`) X + diag(`prior_precision`), where X is the design matrix of the votes."""
    n_items = votes.n_items
    matchups = (votes.matchup_left, votes.matchup_right)
    links = sparse.coo_array((sum_by(votes.matchup, vote_weight), matchups), shape=(n_items, n_items)).tocsr()
    links += links.T
    among_items = sparse.diags_array(links.sum(axis=1)) - links
    weighted = features * vote_weight
    effects_by_items = sparse.csr_array(np.array([votes.sum_by_item(row, -1) for row in weighted]).reshape(-1, n_items))
    among_effects = sparse.csr_array(weighted @ features.T)
    blocks = [[among_items, effects_by_items.T], [effects_by_items, among_effects]]
    return sparse.block_array(blocks, format="csr") + sparse.diags_array(prior_precision)


def solve(hessian: sparse.csr_array, target: Floats) -> Floats:
    """Return hessian⁻¹ · target, by conjugate gradients on the system scaled to a diagonal of ones."""
    scaling = sparse.diags_array(hessian.diagonal() ** -0.5)
    return np.asarray(scaling @ cg(scaling @ hessian @ scaling, scaling @ target, rtol=1e-8)[0])


def log_odds_per_point(votes: Votes, score: Floats, offset: Floats | float) -> float:
    """Return the log odds that a point of another method's centred `score` is worth, or 1 if the votes show no worth.

    It is the mode of the regression's posterior, when the scores may only be multiples of `score`.
    """
    gap = votes.gap(score)
    prior_precision = score @ score / SCORE_VARIANCE + 1e-300
    slope = 0.0
    for _ in range(30):
        probability = expit(slope * gap + offset)
        gradient = gap @ (votes.outcome - probability) - prior_precision * slope
        step = gradient / (gap**2 @ (probability * (1 - probability)) + prior_precision)
        slope += step
        if abs(step) <= 1e-4 * abs(slope):
            break
    return float(slope) if slope > 0 else 1.0


def _fit_side_preferences(votes: Votes, log_odds: Floats, n_raters: int) -> tuple[Floats, Floats]:
    """Return each rater's side preference and its standard error, given each vote's `log_odds` without them.

    Their variance is estimated as by DerSimonian and Laird (1986). Unless it lies three standard errors above 0, the
    raters are taken to be alike, and both results are all 0.
    """
    rater = votes.rater[votes.sided]
    outcome = votes.outcome[votes.sided]
    log_odds = log_odds[votes.sided]

    def sum_by_rater(values: Floats) -> Floats:
        return sum_by(rater, values, n_raters)

    probability = expit(log_odds)
    residual = outcome - probability
    vote_information = probability * (1 - probability)
    gradient = sum_by_rater(residual)
    information = sum_by_rater(vote_information)

    # Only products of two different votes by one rater show a preference, and they need no model of ties.
    squares = sum_by_rater(residual**2)
    # These weights for the raters are the most efficient ones if the preferences have a variance of 0.1.
    weight = 1 / (1 + 0.1 * information) ** 2
    cross_products = weight @ (gradient**2 - squares)
    cross_products_se = np.sqrt(2 * weight**2 @ np.maximum(squares**2 - sum_by_rater(residual**4), 0))
    if cross_products <= 3 * cross_products_se + 1e-9:
        return np.zeros(n_raters), np.zeros(n_raters)
    variance = cross_products / (weight @ (information**2 - sum_by_rater(vote_information**2)))

    # These are Newton steps, in which Student's t acts as a normal prior that widens as a preference grows.
    preference = np.zeros(n_raters)
    for _ in range(5):
        prior_precision = (PREFERENCE_DF + 1) / (PREFERENCE_DF * variance + preference**2)
        preference += np.clip((gradient - prior_precision * preference) / (information + prior_precision), -1.5, 1.5)
        probability = expit(log_odds + preference[rater])
        gradient = sum_by_rater(outcome - probability)
        information = sum_by_rater(probability * (1 - probability))
    centred = preference - np.average(preference, weights=information + 1e-12)
    return centred, (information + prior_precision) ** -0.5
