"""Spread the reliable reviewers evenly over the items."""

import numpy as np

from peerrank.assignment.earlier import EarlierSeats
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.eligibility import Eligibility

_MAX_SEATS_TRIED = 6
"""How many seats of each panel are considered for a swap in one round."""
_MIN_GAIN = 1e-9
"""A smaller gain from a swap is rounding noise."""


def spread_weights(
    panels: Ints,
    weight: Floats,
    eligible: Eligibility,
    rng: np.random.Generator,
    earlier: EarlierSeats | None,
    *,
    max_iter: int = 200,
    tol: float = 0.1,
) -> None:
    """Lower the variance of the panels' summed weights by local search, in place, keeping every load and earlier seat.

    Each round pairs panels of high weight with panels of low weight, and makes the best swap within each pair. Weights
    are estimates, so chasing gaps under `tol` would only seat the same raters together again and again.
    """
    items = np.arange(eligible.items)
    if earlier is not None:
        items = items[(earlier.worth(panels, items[:, None]) == 0).any(axis=1)]
    n_pairs = len(items) // 2
    if not n_pairs:
        return
    for iteration in range(max_iter):
        total = weight[panels].sum(axis=1)
        if np.ptp(total[items]) <= tol:
            return
        # Pairing opposite ends gains most. Every other round pairs at random, to get past swaps that are barred.
        order = items[np.lexsort((rng.random(len(items)), total[items]))]
        if iteration % 2 == 1:
            order = rng.permutation(order)
        # Only the first few seats of a panel are tried, so the seats are shuffled.
        panels[:] = rng.permuted(panels, axis=1)
        left = order[:n_pairs]
        right = order[::-1][:n_pairs]
        gap = total[left] - total[right]
        is_uneven = np.abs(gap) > tol
        _make_best_swaps(panels, left[is_uneven], right[is_uneven], gap[is_uneven], weight, eligible, earlier)


def _make_best_swaps(
    panels: Ints,
    left: Ints,
    right: Ints,
    gap: Floats,
    weight: Floats,
    eligible: Eligibility,
    earlier: EarlierSeats | None,
) -> None:
    """Within each pair of a `left` and a `right` item, swap the two raters that narrow its `gap` in weight the most."""
    n_seats = min(_MAX_SEATS_TRIED, panels.shape[1])

    def may_move(source: Ints, target: Ints) -> Bools:
        """Tell, with shape (n_pairs, n_seats), whether each rater of the source item may join the target item."""
        raters = panels[source, :n_seats]
        is_on_target = (raters[:, :, None] == panels[target][:, None, :]).any(axis=2)
        is_free = True if earlier is None else earlier.worth(raters, source[:, None]) == 0
        return eligible.allows(raters, target[:, None]) & ~is_on_target & is_free

    # These have shape (n_pairs, left seat, right seat). A swap takes the weight `moved` from the left panel to the
    # right one, which lowers the sum of their squared totals by twice the `gain`.
    moved = weight[panels[left, :n_seats]][:, :, None] - weight[panels[right, :n_seats]][:, None, :]
    allowed = may_move(left, right)[:, :, None] & may_move(right, left)[:, None, :]
    gain = np.where(allowed, moved * (gap[:, None, None] - moved), 0.0)

    gain = gain.reshape(len(left), n_seats * n_seats)
    improves = gain.max(axis=1) > _MIN_GAIN
    left_seat, right_seat = np.divmod(gain.argmax(axis=1)[improves], n_seats)
    left = left[improves]
    right = right[improves]
    panels[left, left_seat], panels[right, right_seat] = panels[right, right_seat], panels[left, left_seat]
