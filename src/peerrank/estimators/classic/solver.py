"""The one solver behind every smooth method: truncated Newton, with steps found by conjugate gradients.

A model is a graph. Each node has a score, and each edge joins two nodes, belongs to a rater, and has the gap

    gap = reliability[rater] ** power * (score[first] - score[second] - offset)

A likelihood is any function of the gaps. Its Hessian in the scores is then a weighted graph Laplacian, so one pass over
the edges multiplies by it, and no matrix is built.

The unknowns are the scores followed by the log reliabilities, with shape (n_nodes + n_raters,). Each iteration of
`minimise` takes the derivatives (`differentiate`), solves for the Newton step (`solve_hessian`), and shortens that step
until the objective (`evaluate`) falls.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from peerrank.estimators.classic.lists import Codes
from peerrank.progress import report_progress
from peerrank.stats.arrays import Bools, Floats
from peerrank.stats.compiled import kernel

MAX_ITER = 200
"""The most Newton steps."""
TOL = 5e-9
"""The error in any unknown at which the search stops."""
_MAX_CG_ITER = 20_000
"""The most iterations of conjugate gradients for one Newton step."""
_MAX_RATER_STEP = 2.0
"""The longest step in the logarithm of a reliability."""
_MIN_EDGE_WEIGHT = 1e-7
"""An edge that is lighter than this share of the prior's precision adds nothing to a step."""
_MIN_EDGES_TO_PRUNE = 100_000
"""With more edges than this, it can pay to leave the light ones out of a solve."""
_MIN_EDGES_FOR_THREADS = 200_000
"""With this many edges, a likelihood is computed in parallel."""
_N_CHUNKS = 8
"""The pieces of that work. It is not the number of cores, so that every machine adds them up in the same order."""


class Terms(NamedTuple):
    """A negative log likelihood, with its first and second derivative in each gap, of shape (n_edges,)."""

    value: float
    gradient: Floats
    hessian: Floats


Likelihood = Callable[[Floats], Terms]


@dataclass(frozen=True, kw_only=True)
class Model:
    """The objective likelihood(gaps) + Σ precision * score² / 2 + Σ (rate * reliability - shape * log reliability)."""

    first: Codes
    second: Codes
    rater: Codes
    """These three have shape (n_edges,)."""
    likelihood: Likelihood
    precision: Floats
    """Shape (n_nodes,): the precision of each score's prior."""
    rate: Floats
    shape: Floats
    """These two have shape (n_raters,), and give each reliability's Gamma prior."""
    power: float = 1.0
    offset: Floats | None = None
    """Shape (n_edges,), or None for zeros."""

    @property
    def n_nodes(self) -> int:
        return len(self.precision)


class Point(NamedTuple):
    """The objective at `unknowns`, and what its derivatives are built from."""

    unknowns: Floats
    value: float
    rater_scale: Floats
    """Shape (n_raters,): reliability ** power."""
    gap: Floats
    terms: Terms


class Solution(NamedTuple):
    """Where a search ended, and whether that is the optimum."""

    point: Point
    converged: bool


class Derivatives(NamedTuple):
    """The objective's gradient, and its Hessian, which is the sum of the parts in the last three fields."""

    gradient: Floats
    """Shape (n_unknowns,)."""
    diagonal: Floats
    """Shape (n_unknowns,): the Hessian's whole diagonal, with each edge's part made positive, for preconditioning."""
    self_curvature: Floats
    """Shape (n_unknowns,): a diagonal part. It is the prior's for a score, and all the curvature for a rater."""
    edge_weight: Floats
    """Shape (n_edges,): the weights of a graph Laplacian among the scores."""
    coupling: Floats
    """Shape (n_edges,): the mixed derivative in an edge's difference and its rater. It is empty if raters are fixed."""


def evaluate(model: Model, unknowns: Floats) -> Point:
    """Compute the objective at `unknowns`."""
    score = unknowns[: model.n_nodes]
    log_reliability = unknowns[model.n_nodes :]
    rater_scale = np.exp(model.power * log_reliability)
    gap = np.zeros(len(model.first)) if model.offset is None else -model.offset
    _finish_gaps(model.first, model.second, model.rater, score, rater_scale, gap)
    terms = model.likelihood(gap)
    prior = (model.precision * score * score).sum() / 2
    prior += (model.rate * np.exp(log_reliability) - model.shape * log_reliability).sum()
    return Point(unknowns, terms.value + prior, rater_scale, gap, terms)


def differentiate(model: Model, point: Point, *, with_raters: bool, exact: bool) -> Derivatives:
    """Return the derivatives at `point`, in the scores and, if `with_raters`, in the log reliabilities.

    If not `exact`, the Hessian is the Gauss-Newton one, which is always positive definite.
    """
    n_edges = len(model.first)
    rater_curvature = model.rate * np.exp(point.unknowns[model.n_nodes :])
    prior_curvature = np.concatenate((model.precision, rater_curvature))
    # The derivatives start as the priors', and the kernel adds those of the edges.
    derivatives = Derivatives(
        gradient=np.concatenate((model.precision * point.unknowns[: model.n_nodes], rater_curvature - model.shape)),
        diagonal=prior_curvature.copy(),
        self_curvature=prior_curvature,
        edge_weight=np.empty(n_edges),
        coupling=np.empty(n_edges if with_raters else 0),
    )
    _add_edge_derivatives(
        model.first,
        model.second,
        model.rater,
        point.rater_scale,
        model.power,
        point.gap,
        point.terms.gradient,
        point.terms.hessian,
        exact,
        *derivatives,
    )
    return derivatives


def minimise(
    model: Model,
    unknowns: Floats,
    *,
    fit_scores: bool = True,
    fit_raters: bool = True,
    max_iter: int = MAX_ITER,
    tol: float = TOL,
) -> Solution:
    """Minimise the objective over the scores, the reliabilities or both, starting from `unknowns`."""
    point = evaluate(model, unknowns)
    for iteration in range(1, max_iter + 1):
        report_progress("Fitting scores and reliabilities" if fit_raters else "Fitting scores", iteration)
        newton = _find_newton_step(model, point, tol, fit_scores=fit_scores, fit_raters=fit_raters)
        if newton is None:
            break
        step_size = float(np.abs(newton.step).max(initial=0.0))
        # An exact Newton step leaves only the error of its linear solve, and an error of the second order.
        error_left = step_size * (newton.relative_error + step_size) if newton.is_exact else step_size
        if error_left < tol:
            # So small a step hardly changes the curvatures that the point carries, so they are not computed again.
            return Solution(point._replace(unknowns=point.unknowns + newton.step), True)
        next_point = _line_search(model, point, newton)
        if next_point is None:
            break
        point = next_point
    return Solution(point, False)


def solve_hessian(model: Model, derivatives: Derivatives, target: Floats, tolerance: float) -> Floats | None:
    """Return Hessian⁻¹ · target, or None if the Hessian turns out not to be positive definite."""
    n_edges = len(model.first)
    with_raters = len(derivatives.coupling) > 0
    n_free = len(target) if with_raters or n_edges == 0 else model.n_nodes

    # In a long list that the scores fit well, nearly all pairs are too far apart to matter. A sample shows that.
    kept: Bools | slice = slice(None)
    if n_edges > _MIN_EDGES_TO_PRUNE:
        min_weight = _MIN_EDGE_WEIGHT * model.precision.min()
        if np.median(np.abs(derivatives.edge_weight[::101])) < min_weight:
            kept = np.abs(derivatives.edge_weight) >= min_weight

    solution = np.zeros(len(target))
    is_positive_definite = _conjugate_gradients(
        model.first[kept],
        model.second[kept],
        model.rater[kept],
        derivatives.edge_weight[kept],
        derivatives.coupling[kept] if with_raters else derivatives.coupling,
        derivatives.self_curvature,
        model.n_nodes,
        tolerance,
        solution,
        residual=target[:n_free].copy(),
        inverse_diagonal=1 / derivatives.diagonal[:n_free],
        direction=np.empty(n_free),
        product=np.empty(n_free),
    )
    return solution if is_positive_definite else None


def run_likelihood_kernel(likelihood_kernel: Callable[..., float], n_units: int, gap: Floats, *data: Any) -> Terms:
    """Compute a likelihood over all its units, which are edges or lists, on several threads if there are many.

    `likelihood_kernel(begin, end, gap, gradient, hessian, *data)` returns the value of the units from `begin` up to
    `end`, and fills in their edges' derivatives.
    """
    gradient = np.empty(len(gap))
    hessian = np.empty(len(gap))

    def run(begin: int, end: int) -> float:
        return likelihood_kernel(begin, end, gap, gradient, hessian, *data)

    if len(gap) < _MIN_EDGES_FOR_THREADS:
        return Terms(run(0, n_units), gradient, hessian)

    from concurrent.futures import ThreadPoolExecutor

    run(0, 0)  # Any compiling happens here, where it can be announced.
    bounds = [n_units * chunk // _N_CHUNKS for chunk in range(_N_CHUNKS + 1)]
    with ThreadPoolExecutor(min(_N_CHUNKS, os.cpu_count() or 1)) as pool:
        value = sum(pool.map(run, bounds[:-1], bounds[1:]))
    return Terms(value, gradient, hessian)


class _NewtonStep(NamedTuple):
    """A proposed change in the unknowns."""

    step: Floats
    expected_decrease: float
    """How far the objective would fall over the whole step, if it kept its present slope."""
    is_exact: bool
    """Whether the step came from the true Hessian, and not the Gauss-Newton one."""
    relative_error: float
    """The tolerance to which the step was solved."""


def _find_newton_step(
    model: Model, point: Point, tol: float, *, fit_scores: bool, fit_raters: bool
) -> _NewtonStep | None:
    """Return the step under the true Hessian or, if that is not positive definite, under the Gauss-Newton one."""
    free = slice(0 if fit_scores else model.n_nodes, None if fit_raters else model.n_nodes)
    for exact in (True, False):
        derivatives = differentiate(model, point, with_raters=fit_raters, exact=exact)
        descent = np.zeros(len(point.unknowns))
        descent[free] = -derivatives.gradient[free]
        tolerance = _choose_solve_tolerance(descent / derivatives.diagonal, tol)
        step = None
        if fit_scores:
            step = solve_hessian(model, derivatives, descent, tolerance)
        elif np.all(derivatives.self_curvature > 0):
            # With the scores fixed, the raters are independent and the Hessian is diagonal.
            step = descent / derivatives.self_curvature
        if step is not None:
            return _NewtonStep(step, float((descent * step).sum()), exact, tolerance)
    return None


def _choose_solve_tolerance(rough_step: Floats, tol: float) -> float:
    """Return the relative error to allow in a Newton step, given the `rough_step` under the Hessian's diagonal alone.

    A step leaves an error of about its own square, so a closer solve would be wasted. So would one far below `tol`.
    """
    size = max(float(np.abs(rough_step).max()), tol)
    return min(max(size, 0.1 * tol / size), 0.1)


def _line_search(model: Model, point: Point, newton: _NewtonStep) -> Point | None:
    """Halve the step until the objective falls enough (Armijo's rule). Return None if it never does.

    Raising every reliability and shrinking every score leaves the gaps as they are, so the objective has a curved
    valley. The path bends with it: it is straight in the scores times the geometric mean of the raters' scales.
    """
    n_nodes = model.n_nodes
    score = point.unknowns[:n_nodes]
    rater_step = newton.step[n_nodes:]
    has_valley = model.offset is None and newton.step[:n_nodes].any()
    bend = model.power * rater_step.mean() if has_valley else 0.0
    rounding_error = 1e-12 * (1 + abs(point.value))
    length = _MAX_RATER_STEP / max(np.abs(rater_step).max(), _MAX_RATER_STEP)
    for _ in range(40):
        unknowns = point.unknowns + length * newton.step
        if bend:
            unknowns[:n_nodes] = (unknowns[:n_nodes] + length * bend * score) * np.exp(-length * bend)
        with np.errstate(over="ignore", invalid="ignore"):  # A wild step gives inf or NaN, and fails the test below.
            trial = evaluate(model, unknowns)
        if trial.value <= point.value - 1e-4 * length * newton.expected_decrease + rounding_error:
            return trial
        length /= 2
    return None


@kernel
def _finish_gaps(first: Codes, second: Codes, rater: Codes, score: Floats, rater_scale: Floats, gap: Floats) -> None:
    """Turn `gap`, which holds minus each edge's offset, into the edges' gaps."""
    for edge in range(len(gap)):
        gap[edge] = rater_scale[rater[edge]] * (score[first[edge]] - score[second[edge]] + gap[edge])


@kernel
def _add_edge_derivatives(
    first: Codes,
    second: Codes,
    rater: Codes,
    rater_scale: Floats,
    power: float,
    gap: Floats,
    gap_gradient: Floats,
    gap_hessian: Floats,
    exact: bool,
    gradient: Floats,
    diagonal: Floats,
    self_curvature: Floats,
    edge_weight: Floats,
    coupling: Floats,
) -> None:
    """Carry the derivatives in each gap to the unknowns by the chain rule. The last five arrays are a Derivatives."""
    n_nodes = len(gradient) - len(rater_scale)
    for edge in range(len(gap)):
        # A gap's derivative in its first score is `scale`, and in its rater's log reliability `power * gap`.
        scale = rater_scale[rater[edge]]
        curvature = gap_hessian[edge] if exact or gap_hessian[edge] > 0 else 0.0
        gradient[first[edge]] += gap_gradient[edge] * scale
        gradient[second[edge]] -= gap_gradient[edge] * scale
        edge_weight[edge] = curvature * scale * scale
        diagonal[first[edge]] += abs(edge_weight[edge])
        diagonal[second[edge]] += abs(edge_weight[edge])
        if len(coupling):
            rater_unknown = n_nodes + rater[edge]
            mixed = power * (curvature * gap[edge] + (gap_gradient[edge] if exact else 0.0))
            coupling[edge] = mixed * scale
            gradient[rater_unknown] += power * gap_gradient[edge] * gap[edge]
            self_curvature[rater_unknown] += power * mixed * gap[edge]
            diagonal[rater_unknown] += abs(curvature) * (power * gap[edge]) ** 2


@kernel
def _conjugate_gradients(
    first: Codes,
    second: Codes,
    rater: Codes,
    edge_weight: Floats,
    coupling: Floats,
    self_curvature: Floats,
    n_nodes: int,
    tolerance: float,
    solution: Floats,
    residual: Floats,
    inverse_diagonal: Floats,
    direction: Floats,
    product: Floats,
) -> bool:
    """Solve by conjugate gradients with a diagonal preconditioner, and tell whether the Hessian was positive definite.

    `solution` starts at zero and `residual` at the right-hand side. `direction` and `product` are room to work in.
    """
    n_free = len(residual)
    squared_norm = 0.0
    for i in range(n_free):
        direction[i] = residual[i] * inverse_diagonal[i]
        squared_norm += residual[i] * direction[i]
    small_enough = squared_norm * tolerance * tolerance
    rater_direction = direction[n_nodes:]
    rater_product = product[n_nodes:]
    for _ in range(_MAX_CG_ITER):
        if squared_norm <= small_enough:
            break

        # `product` becomes the Hessian times `direction`.
        for i in range(n_free):
            product[i] = self_curvature[i] * direction[i]
        for edge in range(len(first)):
            difference = direction[first[edge]] - direction[second[edge]]
            edge_term = edge_weight[edge] * difference
            if len(coupling):
                edge_term += coupling[edge] * rater_direction[rater[edge]]
                rater_product[rater[edge]] += coupling[edge] * difference
            product[first[edge]] += edge_term
            product[second[edge]] -= edge_term

        curvature = 0.0
        for i in range(n_free):
            curvature += direction[i] * product[i]
        if not curvature > 0:
            return False

        length = squared_norm / curvature
        previous_squared_norm = squared_norm
        squared_norm = 0.0
        for i in range(n_free):
            solution[i] += length * direction[i]
            residual[i] -= length * product[i]
            squared_norm += residual[i] * residual[i] * inverse_diagonal[i]
        for i in range(n_free):
            direction[i] = residual[i] * inverse_diagonal[i] + squared_norm / previous_squared_norm * direction[i]
    return True
