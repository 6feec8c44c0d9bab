"""Repeat an update of the messages until the items' means stop moving, with damping and Anderson acceleration."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from peerrank.grading.auto.propagation import Gaussians
from peerrank.progress import report_progress
from peerrank.stats.arrays import Floats

MAX_ITER = 300
TOL = 3e-4
"""The root mean square change in the items' means at which the search stops, as a share of their uncertainty."""
WORST_ITEM_FACTOR = 100
"""A single item may still change by this many times the tolerance."""
MIN_UNCERTAINTY = 0.05
"""Added in quadrature to each item's standard deviation, so that precisely known items do not prolong the search."""
DAMPING = 0.7
"""The share of each update that is applied."""
ITERATIONS_PER_SLOWDOWN = 100
"""After this many iterations the steps are halved, after twice as many they are cut to a third, and so on."""
UNACCELERATED_ITERATIONS = 8
"""Acceleration starts after this many iterations."""
ANDERSON_MEMORY = 5
"""The number of earlier steps from which the acceleration extrapolates."""
MAX_EXTRAPOLATION = 30
"""The longest extrapolation, as a multiple of the length of the undamped step."""

State = TypeVar("State", bound=tuple)


def find_fixed_point(
    update: Callable[[State], tuple[State, Gaussians]], state: State, *, max_iter: int = MAX_ITER, tol: float = TOL
) -> tuple[State, bool]:
    """Apply `update` until it changes nothing of note, and return the last state and whether it converged.

    A state is a NamedTuple of one-dimensional arrays. `update` returns the next state and the items' posterior.
    """
    state_type = type(state)
    field_ends = np.cumsum([len(field) for field in state])[:-1]
    point = np.concatenate(state)
    accelerator = _AndersonAccelerator(len(point))
    previous_mean = None
    change = np.array([np.inf])
    was_settled = False
    for iteration in range(max_iter):
        report_progress("Fitting the model", iteration)
        state, posterior = update(state_type(*np.split(point, field_ends)))
        if previous_mean is not None:
            change = np.abs(posterior.mean - previous_mean) / np.sqrt(posterior.variance + MIN_UNCERTAINTY**2)
        is_settled = bool(np.mean(change**2) < tol**2 and change.max() < WORST_ITEM_FACTOR * tol)
        if is_settled and was_settled:
            return state, True
        was_settled = is_settled
        previous_mean = posterior.mean

        residual = np.concatenate(state) - point
        # A long search is probably swinging between two explanations of a few raters, which shorter steps cure.
        damping = DAMPING / (1 + iteration // ITERATIONS_PER_SLOWDOWN)
        point = point + damping * residual
        if iteration >= UNACCELERATED_ITERATIONS:
            point = accelerator.extrapolate(point, residual)
    return state, bool(change.max() < WORST_ITEM_FACTOR * tol)


class _AndersonAccelerator:
    """Anderson (1965) acceleration: find the mix of the last few steps that would best cancel the current residual.

    Plain iteration crawls along directions that the data hardly fixes, such as all items up and all biases down.
    """

    def __init__(self, size: int) -> None:
        # These two are ring buffers of the differences between successive iterations.
        self.point_changes = np.zeros((ANDERSON_MEMORY, size))
        self.residual_changes = np.zeros((ANDERSON_MEMORY, size))
        self.gram_matrix = np.zeros((ANDERSON_MEMORY, ANDERSON_MEMORY))
        self.previous_point = np.zeros(0)
        self.previous_residual = np.zeros(0)
        self.steps_since_restart = 0
        self.smallest_norm = np.inf

    def extrapolate(self, point: Floats, residual: Floats) -> Floats:
        """Return where to go instead of `point`, which is the end of a damped step along `residual`."""
        norm = float(np.linalg.norm(residual))
        if norm > 2 * self.smallest_norm:
            # The residual has doubled, so the earlier steps are misleading and are forgotten.
            self.steps_since_restart = 0
            self.smallest_norm = norm
        jump = self._record_and_solve(point, residual) if self.steps_since_restart else np.zeros(len(point))
        self.steps_since_restart += 1
        self.smallest_norm = min(self.smallest_norm, norm)
        self.previous_point = point
        self.previous_residual = residual

        jump *= min(1.0, MAX_EXTRAPOLATION * norm / max(float(np.linalg.norm(jump)), 1e-30))
        # A jump that undoes the step heads for a saddle, which is a fixed point that plain iteration would leave.
        return point + jump if jump @ residual > -DAMPING * norm**2 else point

    def _record_and_solve(self, point: Floats, residual: Floats) -> Floats:
        """Store the latest step, and return the jump that least squares over the stored steps suggests."""
        slot = (self.steps_since_restart - 1) % ANDERSON_MEMORY
        self.point_changes[slot] = point - self.previous_point
        self.residual_changes[slot] = residual - self.previous_residual
        products = self.residual_changes @ self.residual_changes[slot]
        self.gram_matrix[slot] = products
        self.gram_matrix[:, slot] = products

        n_stored = min(self.steps_since_restart, ANDERSON_MEMORY)
        system = self.gram_matrix[:n_stored, :n_stored]
        ridge = np.diag(1e-6 * system.diagonal() + 1e-30)
        coefficients = np.linalg.solve(system + ridge, self.residual_changes[:n_stored] @ residual)
        return -coefficients @ self.point_changes[:n_stored]
