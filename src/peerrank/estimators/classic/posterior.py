"""The classic methods' posterior: its priors, its mode, and the variances there by Laplace's approximation.

Scores are Normal(0, variance 9) and reliabilities Gamma(shape 10, scale 0.1), as in Raman and Joachims (2014).
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from peerrank.estimators.classic.fit import Bounds, ClassicFit, ClassicSettings
from peerrank.estimators.classic.solver import (
    Derivatives,
    Model,
    Point,
    Solution,
    differentiate,
    evaluate,
    minimise,
    solve_hessian,
)
from peerrank.progress import report_progress
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.components import find_components
from peerrank.stats.numeric import normal_half_width

RELIABILITY_SHAPE = 10.0
_MIN_PRIOR_MEAN = 0.01
"""A Gamma prior cannot have a mean of zero, so a lower weight from an earlier result is raised to this."""
_MAX_INVERTED = 2500
"""The most nodes in a connected group whose Hessian is inverted. The variances of a larger one are sampled."""
_ENTRIES_PER_BATCH = 4_000_000
"""The number of matrix entries that are inverted at a time."""
_N_SAMPLES = 32
"""The number of draws from which variances are estimated."""


class ReliabilityPrior(NamedTuple):
    """The negative log prior of a reliability r is rate * r - shape * log r. Both arrays have shape (n_raters,)."""

    rate: Floats
    shape: Floats


def prior_mean_reliability(settings: ClassicSettings, n_raters: int) -> Floats:
    """Return each rater's prior mean reliability, which is their weight in an earlier result, or else 1."""
    if settings.prior_weights is None:
        return np.ones(n_raters)
    return np.maximum(np.nan_to_num(settings.prior_weights, nan=1.0), _MIN_PRIOR_MEAN)


def reliability_prior(settings: ClassicSettings, n_raters: int) -> ReliabilityPrior:
    """Return the Gamma prior. Its shape is lowered by 1, to give the mode in the reliability and not its logarithm."""
    rate = RELIABILITY_SHAPE / prior_mean_reliability(settings, n_raters)
    return ReliabilityPrior(rate, np.full(n_raters, RELIABILITY_SHAPE - 1))


def starting_reliability(settings: ClassicSettings, n_raters: int) -> Floats:
    """Return each rater's reliability in the earlier fit, or else their prior mean."""
    prior_mean = prior_mean_reliability(settings, n_raters)
    if settings.start is None or settings.start.reliability is None:
        return prior_mean
    return np.where(np.isnan(settings.start.reliability), prior_mean, settings.start.reliability)


def find_mode(
    model: Model, start_score: Floats, settings: ClassicSettings, minimiser: Callable[..., Solution] = minimise
) -> Solution:
    """Find the joint posterior mode of the scores and the reliabilities, from a `start_score` for each node.

    If the settings give a number of iterations, the scores are instead fitted at the prior reliabilities, and each
    further iteration fits the reliabilities and then the scores. `minimiser` is used wherever scores are fitted.
    """
    start = np.concatenate((start_score, np.log(starting_reliability(settings, len(model.rate)))))
    minimiser = partial(minimiser, **settings.stopping)
    point, converged = minimiser(model, start, fit_raters=settings.iterations is None)
    for _ in range((settings.iterations or 1) - 1):
        previous = point.unknowns
        point, raters_converged = minimise(model, previous, fit_scores=False, **settings.stopping)
        point, scores_converged = minimiser(model, point.unknowns, fit_raters=False)
        converged = scores_converged and raters_converged
        if np.abs(point.unknowns - previous).max() < 1e-9:
            break
    return Solution(_centre_groups(model, point), converged)


def _centre_groups(model: Model, point: Point) -> Point:
    """Shift each connected group of scores to where the prior wants it, which is at a weighted mean of 0.

    A shift changes no gap, so only the prior resists it. Under a weak prior the solver would leave it unsettled.
    """
    group = _connected_groups(model)
    unknowns = point.unknowns.copy()
    score = unknowns[: model.n_nodes]
    score -= np.bincount(group, model.precision * score)[group] / np.bincount(group, model.precision)[group]
    return point._replace(unknowns=unknowns)


def add_fitted_reliability(
    fit: ClassicFit, model: Model, point: Point, settings: ClassicSettings, measure: str
) -> ClassicFit:
    """Return `fit` with the reliabilities at `point`, if the settings asked for them."""
    if not settings.fits_reliability:
        return fit
    information = None
    if settings.level is not None:
        information = differentiate(model, point, with_raters=True, exact=False).self_curvature[model.n_nodes :]
    return add_reliability(fit, np.exp(point.unknowns[model.n_nodes :]), information, settings.level, measure)


def add_reliability(
    fit: ClassicFit, reliability: Floats, information: Floats | None, level: float | None, measure: str
) -> ClassicFit:
    """Return `fit` with these reliabilities, their log-normal intervals, and the weights that follow from them.

    `information` is the curvature in each log reliability, with the scores held where they are.
    """
    bounds = None
    if level is not None and information is not None:
        factor = np.exp(normal_half_width(level) / np.sqrt(information))
        bounds = Bounds(reliability / factor, reliability * factor)
    weight = reliability / np.median(reliability)
    return replace(fit, reliability=reliability, reliability_bounds=bounds, measure=measure, weight=weight)


def score_variances(model: Model, point: Point, discount: Floats | float = 1.0) -> Floats:
    """Return the diagonal of the inverse Hessian in the scores, with each edge's curvature multiplied by `discount`.

    The Hessian has a block for each connected group of nodes. Small blocks are inverted, and large ones sampled.
    """
    point = evaluate(model, point.unknowns)  # The solver leaves the curvatures from before its last step.
    terms = point.terms._replace(hessian=point.terms.hessian * discount)
    derivatives = differentiate(model, point._replace(terms=terms), with_raters=False, exact=False)
    group = _connected_groups(model)
    group_size = np.bincount(group)[group]
    variance = _sample_variances(model, derivatives) if group_size.max() > _MAX_INVERTED else np.empty(model.n_nodes)
    # Groups of one size are inverted together, as a stack of matrices.
    for size in np.unique(group_size[group_size <= _MAX_INVERTED]):
        nodes = np.flatnonzero(group_size == size)
        members = nodes[np.argsort(group[nodes], kind="stable")].reshape(-1, size)
        batch_size = max(_ENTRIES_PER_BATCH // size**2, 1)
        for first in range(0, len(members), batch_size):
            batch = members[first : first + batch_size]
            variance[batch] = _invert_blocks(model, derivatives, batch)
    return variance


def _connected_groups(model: Model) -> Ints:
    """Return a number for each node that it shares with the nodes that edges connect it to."""
    edge_ends = np.stack((model.first, model.second), axis=1, dtype=np.int64).ravel()
    return find_components(model.n_nodes, np.arange(0, len(edge_ends) + 1, 2), edge_ends)


def _invert_blocks(model: Model, derivatives: Derivatives, members: Ints) -> Floats:
    """Return the exact variances of some connected groups. `members` and the result have shape (n_groups, size)."""
    n_groups, size = members.shape
    row = np.full(model.n_nodes, -1)
    row[members.ravel()] = np.arange(members.size)
    is_inside = (row >= 0)[model.first]
    entry = row[model.first[is_inside]] * size + row[model.second[is_inside]] % size
    weights = np.bincount(entry, derivatives.edge_weight[is_inside], members.size * size).reshape(n_groups, size, size)
    hessian = -1.0 * (weights + weights.transpose(0, 2, 1))
    hessian[:, np.arange(size), np.arange(size)] = derivatives.diagonal[members]
    return np.diagonal(np.linalg.inv(hessian), axis1=1, axis2=2)


def _sample_variances(model: Model, derivatives: Derivatives) -> Floats:
    """Estimate the variances from draws of the Gaussian, each a solve against noise whose covariance is the Hessian.

    A score's variance given its neighbours is known exactly, so only the variance of its conditional mean is sampled.
    """
    rng = np.random.default_rng(0)
    n_nodes = model.n_nodes
    diagonal = derivatives.diagonal[:n_nodes]
    squares = np.zeros(n_nodes)
    for n_done in range(_N_SAMPLES):
        report_progress("Measuring uncertainty", n_done, _N_SAMPLES)
        edge_noise = np.sqrt(derivatives.edge_weight) * rng.standard_normal(len(model.first))
        noise = np.sqrt(model.precision) * rng.standard_normal(n_nodes)
        noise += np.bincount(model.first, edge_noise, n_nodes) - np.bincount(model.second, edge_noise, n_nodes)
        draw = solve_hessian(model, derivatives, noise, tolerance=1e-3)
        assert draw is not None  # The Gauss-Newton Hessian is positive definite.
        squares += (draw - noise / diagonal) ** 2
    return 1 / diagonal + squares / _N_SAMPLES
