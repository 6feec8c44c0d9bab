"""The one solver behind every smooth method: Newton steps, found by conjugate gradients.

A model is a set of edges. Edge e joins two scores and has the gap

    x = reliability[rater] ** power * (score[first] - score[second] - offset),

and a likelihood is any function of the gaps. Its Hessian in the scores is then a weighted graph Laplacian, so one pass
over the edges multiplies by it, and no matrix is built. The unknowns are the scores followed by the log-reliabilities.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from peerrank.grading.classic.lists import Codes
from peerrank.progress import report
from peerrank.stats.arrays import Bools, Floats
from peerrank.stats.compiled import kernel

_MOST_STEPS = 200
_MOST_PRODUCTS = 20_000
_EDGES_WORTH_SIFTING = 100_000
_SLACK = 1e-8  # An edge less stiff than this adds nothing to a step: the prior alone has 1/9.
_ERROR_LEFT = 5e-9
_LONGEST_RATER_STEP = 2.0  # In the logarithm of a reliability.


class Terms(NamedTuple):
    """A negative log-likelihood, with its derivative and curvature in each gap."""

    value: float
    slope: Floats
    curve: Floats


Likelihood = Callable[[Floats], Terms]


@dataclass(frozen=True, kw_only=True)
class Model:
    """The objective is likelihood(gaps) + Σ precision * score² / 2 + Σ (rate * r - shape * log r)."""

    first: Codes
    second: Codes
    rater: Codes
    likelihood: Likelihood
    precision: Floats
    rate: Floats
    shape: Floats
    power: float = 1.0
    offset: Floats | None = None

    @property
    def nodes(self) -> int:
        return len(self.precision)


class Point(NamedTuple):
    """The objective at `unknowns`, and what its derivatives are built from."""

    unknowns: Floats
    value: float
    stretch: Floats
    gap: Floats
    terms: Terms


class Quadratic(NamedTuple):
    """The Hessian is `own` on the diagonal, plus each edge's `stiffness` and its `coupling` to its rater."""

    gradient: Floats
    own: Floats
    diagonal: Floats
    stiffness: Floats
    coupling: Floats


def evaluate(model: Model, unknowns: Floats) -> Point:
    score, log_reliability = unknowns[: model.nodes], unknowns[model.nodes :]
    stretch = np.exp(model.power * log_reliability)
    gap = np.zeros(len(model.first)) if model.offset is None else -model.offset
    _finish_gaps(model.first, model.second, model.rater, score, stretch, gap)
    terms = model.likelihood(gap)
    prior = (model.precision * score * score).sum() / 2
    prior += (model.rate * np.exp(log_reliability) - model.shape * log_reliability).sum()
    return Point(unknowns, terms.value + prior, stretch, gap, terms)


def expand(model: Model, point: Point, *, coupled: bool, exact: bool) -> Quadratic:
    """Derivatives at `point`. If not `exact`, the Gauss-Newton Hessian, which is always positive definite."""
    pull = model.rate * np.exp(point.unknowns[model.nodes :])
    gradient = np.concatenate((model.precision * point.unknowns[: model.nodes], pull - model.shape))
    own = np.concatenate((model.precision, pull))
    edges = len(model.first)
    result = Quadratic(gradient, own, own.copy(), np.empty(edges), np.empty(edges if coupled else 0))
    _add_edges(
        model.first, model.second, model.rater, point.stretch, model.power, point.gap, *point.terms[1:], exact, *result
    )
    return result


def minimise(model: Model, unknowns: Floats, *, scores: bool = True, raters: bool = True) -> tuple[Point, bool]:
    """The optimum over the scores, the reliabilities or both, and whether it was reached."""
    point = evaluate(model, unknowns)
    free = slice(0 if scores else model.nodes, None if raters else model.nodes)
    size = 1.0
    for number in range(1, _MOST_STEPS + 1):
        report("Fitting scores and reliabilities" if raters else "Fitting scores", number)
        # Far from the optimum, solving more closely would be wasted.
        tolerance = min(size, 0.1) if size > 0.01 else 1e-4
        for exact in (True, False):
            quadratic = expand(model, point, coupled=raters, exact=exact)
            descent = np.zeros(len(unknowns))
            descent[free] = -quadratic.gradient[free]
            if scores:
                step = solve(model, quadratic, descent, tolerance)
            else:
                step = descent / quadratic.own if np.all(quadratic.own > 0) else None
            if step is not None:
                break
        del quadratic
        if step is None:
            break
        size = float(np.abs(step).max(initial=0.0))
        # A Newton step leaves only the error of its linear solve, and one of the second order. So small a step hardly
        # changes the curvatures that the point carries.
        if size * (tolerance + size if exact else 1) < _ERROR_LEFT:
            return point._replace(unknowns=point.unknowns + step), True
        moved = _line_search(model, point, step, promised=float((descent * step).sum()))
        if moved is None:
            break
        point = moved
    return point, False


def solve(model: Model, quadratic: Quadratic, target: Floats, tolerance: float) -> Floats | None:
    """Hessian⁻¹ · target, or None if the Hessian turns out not to be positive definite."""
    size = len(target) if len(quadratic.coupling) or not len(model.first) else model.nodes
    solution = np.zeros(len(target))
    work = np.empty((4, size))
    work[0], work[1] = target[:size], 1 / quadratic.diagonal[:size]
    # In a long list that the scores fit well, nearly all pairs are too far apart to matter.
    taut: Bools | slice = slice(None)
    if len(model.first) > _EDGES_WORTH_SIFTING and np.median(np.abs(quadratic.stiffness[::101])) < _SLACK:
        taut = np.abs(quadratic.stiffness) >= _SLACK
    coupling = quadratic.coupling[taut] if len(quadratic.coupling) else quadratic.coupling
    edges = (model.first[taut], model.second[taut], model.rater[taut], quadratic.stiffness[taut], coupling)
    definite = _conjugate_gradients(*edges, quadratic.own, model.nodes, tolerance, solution, *work)
    return solution if definite else None


def _line_search(model: Model, point: Point, step: Floats, promised: float) -> Point | None:
    """Backtrack along a path that starts in the direction of `step`.

    Raising every reliability and shrinking every score leaves the gaps as they are, so the objective has a curved
    valley. The path bends with it: it is straight in the scores times the mean stretch.
    """
    rounding = 1e-12 * (1 + abs(point.value))
    score, of_raters = point.unknowns[: model.nodes], step[model.nodes :]
    bend = model.power * of_raters.mean() if model.offset is None and step[: model.nodes].any() else 0.0
    length = _LONGEST_RATER_STEP / max(np.abs(of_raters).max(), _LONGEST_RATER_STEP)
    for _ in range(40):
        unknowns = point.unknowns + length * step
        if bend:
            unknowns[: model.nodes] = (unknowns[: model.nodes] + length * bend * score) * np.exp(-length * bend)
        with np.errstate(over="ignore", invalid="ignore"):  # A wild step gives inf or NaN, and fails the test below.
            trial = evaluate(model, unknowns)
        if trial.value <= point.value - 1e-4 * length * promised + rounding:
            return trial
        length /= 2
    return None


@kernel
def _finish_gaps(first: Codes, second: Codes, rater: Codes, score: Floats, stretch: Floats, gap: Floats) -> None:
    for edge in range(len(gap)):
        gap[edge] = stretch[rater[edge]] * (score[first[edge]] - score[second[edge]] + gap[edge])


@kernel
def _add_edges(
    first: Codes,
    second: Codes,
    rater: Codes,
    stretch: Floats,
    power: float,
    gap: Floats,
    slope: Floats,
    curve: Floats,
    exact: bool,
    gradient: Floats,
    own: Floats,
    diagonal: Floats,
    stiffness: Floats,
    coupling: Floats,
) -> None:
    nodes = len(gradient) - len(stretch)
    for edge in range(len(gap)):
        factor = stretch[rater[edge]]
        bend = curve[edge] if exact or curve[edge] > 0 else 0.0
        gradient[first[edge]] += slope[edge] * factor
        gradient[second[edge]] -= slope[edge] * factor
        stiffness[edge] = bend * factor * factor
        diagonal[first[edge]] += abs(stiffness[edge])
        diagonal[second[edge]] += abs(stiffness[edge])
        if len(coupling):
            at = nodes + rater[edge]
            turn = power * (bend * gap[edge] + (slope[edge] if exact else 0.0))
            coupling[edge] = turn * factor
            gradient[at] += power * slope[edge] * gap[edge]
            own[at] += power * turn * gap[edge]
            diagonal[at] += abs(bend) * (power * gap[edge]) ** 2


@kernel
def _conjugate_gradients(
    first: Codes,
    second: Codes,
    rater: Codes,
    stiffness: Floats,
    coupling: Floats,
    own: Floats,
    nodes: int,
    tolerance: float,
    solution: Floats,
    residual: Floats,
    inverse_diagonal: Floats,
    direction: Floats,
    product: Floats,
) -> bool:
    norm = 0.0
    for at in range(len(residual)):
        direction[at] = residual[at] * inverse_diagonal[at]
        norm += residual[at] * direction[at]
    enough = norm * tolerance * tolerance
    rater_direction, rater_product = direction[nodes:], product[nodes:]
    for _ in range(_MOST_PRODUCTS):
        if norm <= enough:
            break
        for at in range(len(residual)):
            product[at] = own[at] * direction[at]
        for edge in range(len(first)):
            apart = direction[first[edge]] - direction[second[edge]]
            force = stiffness[edge] * apart
            if len(coupling):
                force += coupling[edge] * rater_direction[rater[edge]]
                rater_product[rater[edge]] += coupling[edge] * apart
            product[first[edge]] += force
            product[second[edge]] -= force
        curvature = 0.0
        for at in range(len(residual)):
            curvature += direction[at] * product[at]
        if not curvature > 0:
            return False
        length, previous, norm = norm / curvature, norm, 0.0
        for at in range(len(residual)):
            solution[at] += length * direction[at]
            residual[at] -= length * product[at]
            norm += residual[at] * residual[at] * inverse_diagonal[at]
        for at in range(len(residual)):
            direction[at] = residual[at] * inverse_diagonal[at] + norm / previous * direction[at]
    return True
