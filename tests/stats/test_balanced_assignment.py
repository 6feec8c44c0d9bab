from itertools import combinations, product

import numpy as np

from peerrank.stats.balanced_assignment import assign_pairs, assign_panels, loads
from peerrank.stats.eligibility import Eligibility


def eligibility(allowed):
    item, rater = np.nonzero(~allowed)
    return Eligibility.barring(allowed.shape[1], allowed.shape[0], rater, item)


def test_caps_and_earlier_loads_against_brute_force():
    rng = np.random.default_rng(0)
    for _ in range(150):
        allowed = rng.random((4, 4)) < 0.7
        seats = int(rng.integers(1, 3))
        if allowed.sum(axis=1).min() < seats:
            continue
        cap = rng.integers(0, 6, 4)
        earlier = rng.integers(0, 3, 4)

        def cost(panels, cap=cap, earlier=earlier):
            load = earlier + loads(np.array(panels), 4)
            return np.maximum(load - cap, 0).sum(), (load**2).sum()

        panels = assign_panels(eligibility(allowed), seats, rng, cap=cap, load=earlier)
        assert np.take_along_axis(allowed, panels, axis=1).all()
        assert cost(panels) == min(map(cost, product(*(combinations(np.flatnonzero(row), seats) for row in allowed))))


def test_nobody_judges_their_own_work_or_a_pair_again():
    left, right = np.tile(np.triu_indices(6, 1), 2)
    seen = np.array([2, 3, 4]), np.array([1, 0, 1]), np.array([0, 1, 0])
    rater = assign_pairs(left, right, eligibility(~np.eye(6, dtype=bool)), np.random.default_rng(0), seen=seen)
    assert sorted(rater[(left == 0) & (right == 1)]) == [-1, 5]
    assert not ((rater == left) | (rater == right)).any()
    assert len(set(zip(rater, left, right, strict=True))) == 30
    assert np.ptp(loads(rater[rater >= 0], 6)) <= 1
