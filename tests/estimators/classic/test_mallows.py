from itertools import combinations, permutations, product

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp

from peerrank.estimators.classic import mallows
from peerrank.grading.classic import fit_mallows
from peerrank.grading.fit import Settings
from tests.grading.lists import groups_of, random_rankings, rankings_from


def wins_of(rankings, reliability=None):
    wins = np.zeros((len(rankings.items),) * 2)
    for rater, groups in groups_of(rankings):
        for upper, lower in combinations(groups, 2):
            wins[np.ix_(upper, lower)] += 1 if reliability is None else reliability[rater]
    return wins


def reversed_weight(wins, score):
    return wins[score[:, None] < score[None, :]].sum()


@pytest.mark.parametrize("seed", range(10))
def test_greedy_rule_matches_its_slow_twin(seed):
    rankings = random_rankings(seed, items=14, ties=0.2)
    margin = wins_of(rankings) - wins_of(rankings).T
    expected = np.zeros(len(margin))
    remaining = np.arange(len(margin))
    while len(remaining):
        total = margin[np.ix_(remaining, remaining)].sum(axis=1)
        expected[remaining[total == total.max()]] = len(remaining)
        remaining = remaining[total < total.max()]
    np.testing.assert_array_equal(fit_mallows(rankings, Settings(iterations=1)).score, expected)


def test_borda_gives_tied_items_their_best_place():
    # Mean ranks: a (1 + 2) / 2, b (1 + 3) / 2, c (3 + 1) / 2.
    result = fit_mallows(rankings_from("ana: a = b > c", "ben: c > a > b"), Settings(iterations=1, borda=True))
    assert result.score.tolist() == [3, 2, 2]


@pytest.mark.parametrize("seed", range(5))
def test_no_swap_of_neighbours_improves_a_kemenised_ranking(seed):
    rankings = random_rankings(seed, items=10, lists=30, noise=3)
    order = np.argsort(-fit_mallows(rankings, Settings(iterations=1, borda=True, kemen=True)).score)
    wins = wins_of(rankings)
    assert (wins[order[:-1], order[1:]] >= wins[order[1:], order[:-1]]).all()


@pytest.mark.parametrize("iterations", [1, None])
@pytest.mark.parametrize("seed", range(8))
def test_exact_ranking_equals_brute_force(seed, iterations):
    rankings = random_rankings(seed, items=7, lists=25, lengths=(2, 4), ties=0.1, noise=10)
    result = fit_mallows(rankings, Settings(iterations=iterations, exact=True))
    wins = wins_of(rankings, result.reliability)
    best = min(reversed_weight(wins, np.array(score)) for score in permutations(range(len(wins))))
    assert reversed_weight(wins, result.score) == pytest.approx(best, abs=1e-4)
    assert result.learnt["proved_optimal"]
    assert sorted(result.score) == list(range(1, 8))


def test_out_of_time_the_exact_search_says_so_and_is_no_worse_than_its_start():
    rankings = random_rankings(0, items=60, lists=200, noise=10)
    result = fit_mallows(rankings, Settings(iterations=1, exact=True, time_limit=1e-9))
    start = fit_mallows(rankings, Settings(iterations=1, kemen=True))
    assert not result.learnt["proved_optimal"]
    facts = result.caveats["not_proved_optimal"]
    assert facts["seconds"] == 1e-9
    assert facts["bound"] < facts["cost"] == result.learnt["margins_reversed"]
    assert reversed_weight(wins_of(rankings), result.score) <= reversed_weight(wins_of(rankings), start.score)


@pytest.mark.parametrize("seed", range(4))
def test_reliabilities_maximise_the_posterior_found_by_listing_every_order(seed):
    rankings = random_rankings(seed, ties=0.25, lengths=(1, 5))
    result = fit_mallows(rankings, Settings(kemen=True))

    def distances(orders):
        return np.array([sum(result.score[a] < result.score[b] for a, b in combinations(order, 2)) for order in orders])

    for rater, reliability in enumerate(result.reliability):
        lines = [groups for who, groups in groups_of(rankings) if who == rater]
        fitting = [[sum(parts, ()) for parts in product(*map(permutations, groups))] for groups in lines]
        counts = [(distances(permutations(orders[0])), distances(orders)) for orders in fitting]

        def objective(r, counts=counts):
            return sum(logsumexp(-r * every) - logsumexp(-r * fit) for every, fit in counts) + 10 * r - 9 * np.log(r)

        assert reliability == pytest.approx(minimize_scalar(objective, bounds=(0.01, 5)).x, abs=1e-4)


def test_a_cycle_of_rankings_stops_the_search_and_the_best_is_kept(monkeypatch):
    rankings = rankings_from("ana: a > b > c", "ben: a > b > c")
    cycle = [[1.0, 2, 3], [3.0, 2, 1], [2.0, 3, 1], [1.0, 2, 3], "never asked for"]
    monkeypatch.setattr(mallows, "greedy_keys", lambda margins: np.array(cycle.pop(0)))
    result = fit_mallows(rankings, Settings())
    assert result.converged
    assert result.score.tolist() == [3, 2, 1]
    assert cycle == ["never asked for"]
