"""The variance of each score, from the curvature at the optimum (Laplace's approximation)."""

import numpy as np

from peerrank.grading.classic.solver import Model, Point, Quadratic, evaluate, expand, solve
from peerrank.grading.groups import components
from peerrank.progress import report
from peerrank.stats.arrays import Floats, Ints

_LARGEST_INVERTED = 2500
_CELLS_A_BATCH = 4_000_000
_SAMPLES = 32


def variances(model: Model, point: Point, discount: Floats | float = 1.0) -> Floats:
    """The diagonal of the inverse Hessian in the scores, with each edge's curvature multiplied by `discount`."""
    point = evaluate(model, point.unknowns)  # The solver leaves the curvatures from before its last step.
    curve = point.terms.curve * discount
    quadratic = expand(model, point._replace(terms=point.terms._replace(curve=curve)), coupled=False, exact=False)
    ends = np.column_stack((model.first, model.second)).ravel().astype(np.int64)
    group = components(model.nodes, np.arange(0, len(ends) + 1, 2), ends)
    del ends
    size = np.bincount(group)[group]
    variance = _sampled(model, quadratic) if size.max() > _LARGEST_INVERTED else np.empty(model.nodes)
    for width in np.unique(size[size <= _LARGEST_INVERTED]):
        nodes = np.flatnonzero(size == width)
        members = nodes[np.argsort(group[nodes], kind="stable")].reshape(-1, width)
        batch = max(_CELLS_A_BATCH // width**2, 1)
        for first in range(0, len(members), batch):
            variance[members[first : first + batch]] = _inverted(model, quadratic, members[first : first + batch])
    return variance


def _inverted(model: Model, quadratic: Quadratic, members: Ints) -> Floats:
    """Exact variances for a stack of connected groups of one size, a row of `members` each."""
    groups, width = members.shape
    slot = np.full(model.nodes, -1)
    slot[members.ravel()] = np.arange(members.size)
    inside = (slot >= 0)[model.first]
    cell = slot[model.first[inside]] * width + slot[model.second[inside]] % width
    links = np.bincount(cell, quadratic.stiffness[inside], members.size * width).reshape(groups, width, width)
    hessian = -1.0 * (links + links.transpose(0, 2, 1))
    hessian[:, np.arange(width), np.arange(width)] = quadratic.diagonal[members]
    return np.diagonal(np.linalg.inv(hessian), axis1=1, axis2=2)


def _sampled(model: Model, quadratic: Quadratic) -> Floats:
    """Variances from draws of the Gaussian, each a solve against noise whose covariance is the Hessian.

    A score's variance given its neighbours is known exactly, so only the variance of its conditional mean is sampled.
    """
    generator = np.random.default_rng(0)
    diagonal = quadratic.diagonal[: model.nodes]
    squares = np.zeros(model.nodes)
    for number in range(_SAMPLES):
        report("Measuring uncertainty", number, _SAMPLES)
        shove = np.sqrt(quadratic.stiffness) * generator.standard_normal(len(model.first))
        noise = np.sqrt(model.precision) * generator.standard_normal(model.nodes)
        noise += np.bincount(model.first, shove, model.nodes) - np.bincount(model.second, shove, model.nodes)
        draw = solve(model, quadratic, noise, tolerance=1e-3)
        assert draw is not None  # The Gauss-Newton Hessian is positive definite.
        squares += (draw - noise / diagonal) ** 2
    return 1 / diagonal + squares / _SAMPLES
