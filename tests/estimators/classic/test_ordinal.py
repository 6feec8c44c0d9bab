import choix
import numpy as np
import pytest
from scipy.optimize import minimize

from peerrank.errors import FitError
from peerrank.estimators.classic import lists, posterior
from peerrank.grading.fit import Settings
from peerrank.grading.methods import METHODS
from tests.estimators.classic.test_likelihoods import COSTS, expit, norm, pair_cost
from tests.grading.lists import groups_of, random_lines, random_rankings, rankings_from

BARE = Settings(iterations=1)
VARIANTS = [
    *((name, {}) for name in ("mal", "mals", "bt", "thur", "pl")),
    *((name, {"model_ties": True}) for name in ("bt", "thur", "pl")),
    ("bt", {"adjacent_pairs": True}),
    *(("mal", {switch: True}) for switch in ("borda", "kemen", "exact")),
]


def fit(name, rankings, settings=BARE):
    return METHODS[name].load()(rankings, settings)


def orders(rankings):
    return [[group[0] for group in groups] for _, groups in groups_of(rankings)]


@pytest.mark.parametrize("seed", range(3))
def test_bradley_terry_and_plackett_luce_agree_with_choix(seed):
    pairs = random_rankings(seed, items=15, lists=80, lengths=(2, 2))
    ranked = random_rankings(seed, items=15, lists=40)
    expected = choix.opt_pairwise(len(pairs.items), orders(pairs), alpha=1 / 18, tol=1e-10)
    np.testing.assert_allclose(fit("bt", pairs).score, expected, atol=1e-5)
    expected = choix.opt_rankings(len(ranked.items), orders(ranked), alpha=1 / 18, tol=1e-10)
    np.testing.assert_allclose(fit("pl", ranked).score, expected, atol=1e-5)


@pytest.mark.parametrize("name", COSTS)
def test_joint_fit_is_the_optimum_that_a_general_optimiser_finds(name):
    rankings = random_rankings(1, items=5, lists=8, raters=2, lengths=(2, 3), ties=0.3)
    items = len(rankings.items)
    power = 0.5 if name.startswith("thur") else 1
    has_margin = name in ("bt ties", "thur ties")

    def objective(unknowns):
        score = unknowns[:items]
        reliability = unknowns[items:-1]
        margin = unknowns[-1]
        cost = pair_cost(expit if name == "bt ties" else norm.cdf, margin) if has_margin else COSTS[name]
        misfit = sum(cost(groups, reliability[rater] ** power * score) for rater, groups in groups_of(rankings))
        return (
            misfit + score @ score / 18 + np.sum(10 * reliability - 9 * np.log(reliability)) + margin - np.log(margin)
        )

    bounds = [(-4, 4)] * items + [(0.1, 2)] * 3
    expected = minimize(objective, [0] * items + [1] * 3, bounds=bounds, method="SLSQP", tol=1e-13).x
    result = fit(name.split()[0], rankings, Settings(model_ties=name.endswith("ties")))
    assert result.converged
    np.testing.assert_allclose(np.append(result.score, result.reliability), expected[:-1], atol=2e-4)
    if has_margin:
        assert result.learnt["tie_margin"] == pytest.approx(expected[-1], abs=2e-4)


def test_rounds_approach_the_joint_optimum():
    rankings = random_rankings(0, lists=30)
    joint = fit("bt", rankings, Settings()).reliability
    errors = [np.abs(fit("bt", rankings, Settings(iterations=n)).reliability - joint).max() for n in (2, 5, 200)]
    assert errors[0] > errors[1] > errors[2]
    assert errors[2] < 1e-6


@pytest.mark.parametrize(("name", "switches"), VARIANTS)
def test_line_order_changes_nothing(name, switches):
    lines = random_lines(3, lists=30, ties=0.2) * 2
    settings = Settings(level=0.95, **switches)
    forward, backward = (fit(name, rankings_from(*lines[::step]), settings) for step in (1, -1))
    for field in ("score", "se", "reliability"):
        np.testing.assert_array_equal(getattr(forward, field), getattr(backward, field))


@pytest.mark.parametrize(
    "lines",
    [
        ["ana: a"],
        ["ana: a", "ben: b"],
        ["ana: a = b = c"],
        ["ana: a > b > c"] * 500,
        ["ana: a > b", "ben: c > d", "cho: e"],
    ],
)
@pytest.mark.parametrize(("name", "switches"), VARIANTS)
def test_degenerate_lists_give_finite_converged_fits(name, switches, lines):
    result = fit(name, rankings_from(*lines), Settings(level=0.95, **switches))
    assert result.converged
    assert np.isfinite([*result.score, *result.se, *result.reliability, *result.reliability_bounds.high]).all()


@pytest.mark.parametrize("name", ["bt", "thur", "pl"])
def test_a_tie_counts_only_when_ties_are_modelled(name):
    plain = rankings_from("ana: a > b")
    with_ties = rankings_from("ana: a > b", *["ana: a = b"] * 5)
    np.testing.assert_allclose(fit(name, with_ties).score, fit(name, plain).score, atol=1e-8)
    modelled = fit(name, with_ties, Settings(iterations=1, model_ties=True))
    assert 0 < modelled.score[0] < fit(name, plain).score[0] / 2


def test_adjacent_pairs_are_those_of_neighbouring_tie_groups():
    whole = fit("bt", rankings_from("ana: a > b = c > d"), Settings(iterations=1, adjacent_pairs=True))
    parts = fit("bt", rankings_from("ana: a > b", "ana: a > c", "ana: b > d", "ana: c > d"))
    np.testing.assert_allclose(whole.score, parts.score, atol=1e-8)


def test_score_mallows_takes_lists_of_fifty_with_ties():
    rankings = random_rankings(0, items=60, lists=20, lengths=(50, 50), ties=0.2, noise=0.5)
    result = fit("mals", rankings, Settings())
    assert result.converged
    assert result.learnt == {"approximated_lists": 20}
    assert np.corrcoef(result.score, fit("bt", rankings).score)[0, 1] > 0.99


def test_earlier_weights_decide_a_split_vote():
    rankings = rankings_from("ana: a > b", "ben: b > a")
    for name in ("mal", "bt", "pl"):
        score = fit(name, rankings, Settings(iterations=1, prior_weights=np.array([0.0, np.nan]))).score
        assert score[1] > score[0]


def test_a_fit_that_stops_short_says_so():
    assert not fit("bt", random_rankings(0), Settings(max_iter=1)).converged


def test_too_many_pairs_are_refused(monkeypatch):
    monkeypatch.setattr(lists, "MAX_PAIRS", 5)
    with pytest.raises(FitError, match="6 pairs"):
        fit("bt", rankings_from("ana: a > b > c > d"))


def test_spread_is_that_of_the_inverse_hessian_and_sampling_comes_close(monkeypatch):
    rankings = random_rankings(0, items=60, lists=400, lengths=(2, 2))
    settings = Settings(iterations=1, level=0.95)
    exact = fit("bt", rankings, settings)
    objective = choix.opt.PairwiseFcts(orders(rankings), 1 / 18)
    centring = np.eye(60) - 1 / 60
    expected = np.diag(centring @ np.linalg.inv(objective.hessian(exact.score)) @ centring)
    np.testing.assert_allclose(exact.se**2, expected, rtol=1e-6)
    monkeypatch.setattr(posterior, "_MAX_INVERTED", 10)
    np.testing.assert_allclose(fit("bt", rankings, settings).se, exact.se, rtol=0.15)


@pytest.mark.parametrize("name", ["bt", "pl"])
def test_one_long_list_converges_though_it_spans_more_than_exp_can(name):
    result = fit(name, rankings_from("ana:" + ">".join(f"i{item:03}" for item in range(600))), Settings())
    assert result.converged
    assert (np.diff(result.score) < 0).all()
    assert result.reliability[0] * np.ptp(result.score) > 400
