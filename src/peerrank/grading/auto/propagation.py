"""Expectation propagation (Minka, 2001) between items and raters, and the search for its fixed point.

Each judgement sends its item a Gaussian message. All messages are renewed at once from the same beliefs, so items with
the same evidence keep the same belief at every step, whether or not the search has converged.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from peerrank.arrays import Floats, Ints
from peerrank.progress import report

TOLERANCE = 1e-4
"""Of a step in any item's mean, in standard deviations of the scores (or of quality, for rankings)."""
MOST_STEPS = 300
DAMPING = 0.7
MEMORY = 5

State = TypeVar("State", bound=tuple)


class Gaussians(NamedTuple):
    """In natural parameters, which add when densities multiply. A precision of 0 says nothing."""

    precision: Floats
    pull: Floats
    """Precision times mean."""

    @property
    def mean(self) -> Floats:
        return self.pull / self.precision

    @property
    def variance(self) -> Floats:
        return 1 / self.precision

    def times(self, other: "Gaussians") -> "Gaussians":
        return Gaussians(self.precision + other.precision, self.pull + other.pull)


def gathered(messages: Gaussians, item: Ints, items: int) -> Gaussians:
    """All that the judgements say about each item."""
    return Gaussians(np.bincount(item, messages.precision, items) + 1e-9, np.bincount(item, messages.pull, items))


def cavities(beliefs: Gaussians, messages: Gaussians, item: Ints) -> tuple[Floats, Floats]:
    """For each judgement, the mean and variance of its item's quality on all the other evidence."""
    variance = 1 / (beliefs.precision[item] - messages.precision)
    return (beliefs.pull[item] - messages.pull) * variance, variance


def matched(mean: Floats, variance: Floats, gradient: Floats, curvature: Floats) -> Gaussians:
    """The messages that give each cavity the moments which its rater's evidence implies.

    `gradient` and `curvature` are the first and the negated second derivative of the log evidence in the cavity's mean.
    A surprising judgement can widen a belief; its message then keeps the shift in mean and adds no precision, so that
    every cavity stays a proper distribution.
    """
    curvature = np.maximum(curvature, 0)
    remaining = np.maximum(1 - curvature * variance, 1e-9)
    return Gaussians(curvature / remaining, (gradient + mean * curvature) / remaining)


def settle(step: Callable[[State], tuple[State, Floats]], state: State) -> tuple[State, bool]:
    """Repeat `step`, which gives the next state and the items' means, until those rest. Says whether they did.

    Plain repetition crawls along directions that the data hardly fixes, such as all items up and all biases down, so
    steps are extrapolated from the last few (Anderson, 1965).
    """
    kind, ends = type(state), np.cumsum([len(part) for part in state])[:-1]
    point = np.concatenate(state)
    moves, changes = np.zeros((2, MEMORY, len(point)))
    products = np.zeros((MEMORY, MEMORY))
    last_target = last_residual = point
    last_means, least, known, calm = np.array(np.inf), np.inf, -1, 0
    for done in range(MOST_STEPS):
        report("Fitting the model", done)
        following, means = step(kind(*np.split(point, ends)))
        calm = calm + 1 if np.abs(means - last_means).max() < TOLERANCE else 0
        if DEBUG: print(done, known, np.abs(means - last_means).max(), np.linalg.norm(np.concatenate(following) - point), following[2].round(2))
        if calm == 2:
            return following, True
        residual = np.concatenate(following) - point
        point = target = point + DAMPING * residual
        size = float(np.linalg.norm(residual))
        if done < WARM or size > 2 * least:
            known, least = -1, size
        least = min(least, size)
        if known >= 0:
            slot, used = known % MEMORY, min(known + 1, MEMORY)
            moves[slot], changes[slot] = target - last_target, residual - last_residual
            products[slot] = products[:, slot] = changes @ changes[slot]
            system = products[:used, :used]
            ridge = np.diag(1e-6 * system.diagonal() + 1e-30)
            leap = np.linalg.solve(system + ridge, changes[:used] @ residual) @ moves[:used]
            leap *= min(1.0, 30 * size / max(float(np.linalg.norm(leap)), 1e-30))
            # A leap against the step heads for a fixed point that repetition would leave: a saddle.
            if leap @ residual < DAMPING * size**2:
                point = target - leap
        known += 1
        last_target, last_residual, last_means = target, residual, means
    return following, False
DEBUG=False
WARM=8
