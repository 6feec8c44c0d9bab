from itertools import combinations, product

import numpy as np
import pytest

from peerrank.assignment.design import design_reviews
from peerrank.stats.eligibility import Eligibility


def eligibility(allowed):
    item, rater = np.nonzero(~allowed)
    return Eligibility.barring(allowed.shape[1], allowed.shape[0], rater, item)


def linked(panels):
    reached, rest = set(panels[0]), [set(panel) for panel in panels[1:]]
    while touching := [panel for panel in rest if panel & reached]:
        rest = [panel for panel in rest if not panel & reached]
        reached = reached.union(*touching)
    return not rest


def brute_force(allowed, reviews):
    """The least sum of squared loads, and whether some design that reaches it is connected."""
    options = [combinations(np.flatnonzero(row).tolist(), reviews) for row in allowed]
    best, connected = np.inf, False
    for panels in product(*options):
        seats = sum(panels, ())
        squares = sum(map(seats.count, seats))
        if squares < best:
            best, connected = squares, False
        connected = connected or (squares == best and linked(panels))
    return best, connected


def assert_valid(design, allowed, reviews):
    assert design.panels.shape == (len(allowed), reviews)
    assert all(len(set(panel)) == reviews for panel in design.panels.tolist())
    assert np.take_along_axis(allowed, design.panels, axis=1).all()
    assert linked(design.panels.tolist()) == (design.obstacle is None) == (design.part.max() == 0)


def test_loads_and_connection_are_the_best_that_brute_force_finds():
    rng = np.random.default_rng(0)
    obstacles = set()
    for seed in range(400):
        items, raters, reviews = rng.integers(1, 6), rng.integers(2, 7), rng.choice([1, 2, 2, 2, 3])
        allowed = rng.random((items, raters)) < rng.uniform(0.2, 0.7)
        for row in allowed:
            row[rng.choice(raters, min(raters, reviews), replace=False)] |= row.sum() < reviews
        if reviews > raters:
            continue
        design = design_reviews(eligibility(allowed), reviews, rng.random(raters) if seed % 2 else None, seed)
        assert_valid(design, allowed, reviews)
        assert ((design.load**2).sum(), design.obstacle is None) == brute_force(allowed, reviews)
        obstacles.add(design.obstacle)
    assert obstacles == {None, "too few reviews", "conflicts"}


@pytest.mark.parametrize("seed", range(5))
def test_finds_the_ring_hidden_among_dense_conflicts(seed):
    rng = np.random.default_rng(seed)
    ring = np.eye(40, dtype=bool) | np.roll(np.eye(40, dtype=bool), 1, axis=1)
    allowed = (ring | (rng.random((40, 40)) < 0.04))[rng.permutation(40)]
    design = design_reviews(eligibility(allowed), 2, None, seed)
    assert_valid(design, allowed, 2)
    assert design.obstacle is None and set(design.load) == {2}


def test_two_halves_that_may_not_review_each_other_are_proved_apart():
    half = np.arange(20) < 10
    allowed = (half[:, None] == half) & ~np.eye(20, dtype=bool)
    design = design_reviews(eligibility(allowed), 3, None, 0)
    assert design.obstacle == "conflicts" and design.part.tolist() == [0] * 10 + [1] * 10


def test_a_search_that_is_too_large_does_not_claim_a_proof():
    half = np.arange(400) < 200
    allowed = half[:, None] == half
    assert design_reviews(eligibility(allowed), 2, None, 0).obstacle == "conflicts"
    # One allowed pair now leads across, but taking it would make the loads uneven.
    allowed[0, -1] = True
    assert design_reviews(eligibility(allowed), 2, None, 0).obstacle == "search limit"


@pytest.mark.parametrize("reviews", [2, 3, 5, 29])
def test_every_item_gets_its_share_of_the_reliable_raters(reviews):
    allowed = ~np.eye(30, dtype=bool)
    weight = (np.arange(30) < 30 // min(reviews, 5)).astype(float)
    design = design_reviews(eligibility(allowed), reviews, weight, 1)
    assert_valid(design, allowed, reviews)
    assert design.obstacle is None and set(design.load) == {reviews}
    assert np.ptp(weight[design.panels].sum(axis=1)) == (reviews == 29)


def test_ten_thousand_students():
    everyone = np.arange(10_000)
    weight = np.random.default_rng(0).gamma(4, 0.25, 10_000)
    design = design_reviews(Eligibility.barring(10_000, 10_000, everyone, everyone), 3, weight, 0)
    assert design.obstacle is None and set(design.load) == {3}
    assert not (design.panels == everyone[:, None]).any()
    assert weight[design.panels].sum(axis=1).std() < 0.2 * weight.std() * 3**0.5
