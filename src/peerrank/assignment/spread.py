"""Spreading the reliable raters: swaps between panels that lower the variance of the items' summed weights."""

import numpy as np

from peerrank.assignment.eligibility import Eligibility
from peerrank.stats.arrays import Floats, Ints

# Weights are estimates. Chasing smaller gaps would only seat the same raters together again and again.
_GAP_WORTH_CLOSING = 0.1
_SEATS_TRIED = 6
_ROUNDS = 200


def spread_weights(panels: Ints, weight: Floats, eligible: Eligibility, rng: np.random.Generator) -> None:
    """Each round pairs stronger panels with weaker ones, and makes the best swap within each pair. Loads are kept."""
    half = eligible.items // 2
    for round_ in range(_ROUNDS if half else 0):
        total = weight[panels].sum(axis=1)
        if np.ptp(total) <= _GAP_WORTH_CLOSING:
            return
        order = np.lexsort((rng.random(eligible.items), total))
        # Opposite ends gain most; chance pairs get past the swaps that are barred.
        order = order if round_ % 2 == 0 else rng.permutation(order)
        panels[:] = rng.permuted(panels, axis=1)
        _swap_best(panels, order[:half], order[::-1][:half], total, weight, eligible)


def _swap_best(panels: Ints, left: Ints, right: Ints, total: Floats, weight: Floats, eligible: Eligibility) -> None:
    gap = total[left] - total[right]
    uneven = np.abs(gap) > _GAP_WORTH_CLOSING
    left, right, gap = left[uneven], right[uneven], gap[uneven]
    seats = min(_SEATS_TRIED, panels.shape[1])

    def may_move(source: Ints, target: Ints) -> np.ndarray:
        raters = panels[source, :seats]
        seated = (raters[:, :, None] == panels[target][:, None, :]).any(axis=2)
        return eligible.allows(raters, target[:, None]) & ~seated

    moved = weight[panels[left, :seats]][:, :, None] - weight[panels[right, :seats]][:, None, :]
    gain = moved * (gap[:, None, None] - moved) * may_move(left, right)[:, :, None] * may_move(right, left)[:, None, :]
    gain = gain.reshape(len(left), seats * seats)
    gains = gain.max(axis=1) > 1e-9
    left_seat, right_seat = np.divmod(gain.argmax(axis=1)[gains], seats)
    left, right = left[gains], right[gains]
    panels[left, left_seat], panels[right, right_seat] = panels[right, right_seat], panels[left, left_seat]
