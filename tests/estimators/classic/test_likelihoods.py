"""Each likelihood against its definition written out slowly, and its derivatives against finite differences."""

import math
from itertools import combinations, permutations, product

import numpy as np
import pytest
from scipy.special import expit, logsumexp
from scipy.stats import norm

from peerrank.estimators.classic import bradley_terry, plackett_luce, score_mallows, solver, thurstone
from peerrank.estimators.classic.comparisons import Comparisons
from peerrank.estimators.classic.lists import break_into_pairs, merge_lists
from peerrank.estimators.classic.ordinal import PairLikelihood, build_model
from peerrank.estimators.classic.solver import differentiate, evaluate
from peerrank.grading.classic import lists_of
from peerrank.grading.fit import Settings
from tests.grading.lists import groups_of, random_rankings, rankings_from

MARGIN = 0.7


def pair_cost(cdf, margin):
    def cost(groups, score):
        total = 0.0
        for upper, lower in combinations(groups, 2):
            total -= sum(math.log(cdf(score[i] - score[j] - margin)) for i, j in product(upper, lower))
        for i, j in (pair for group in groups for pair in combinations(group, 2) if margin):
            total -= math.log(1 - cdf(score[i] - score[j] - margin) - cdf(score[j] - score[i] - margin))
        return total

    return cost


def luce_cost(model_ties):
    def cost(groups, score):
        total = 0.0
        for tier, group in enumerate(groups):
            below = [item for later in groups[tier + 1 :] for item in later]
            total += sum(logsumexp(score[[*(group if model_ties else [i]), *below]]) - score[i] for i in group)
        return total

    return cost


def mallows_cost(groups, score):
    def log_weight(order):
        return -sum(max(score[lower] - score[upper], 0) for upper, lower in combinations(order, 2))

    fitting = [sum(parts, ()) for parts in product(*map(permutations, groups))]
    everything = permutations(fitting[0])
    return logsumexp([*map(log_weight, everything)]) - logsumexp([*map(log_weight, fitting)])


COSTS = {
    "bt": pair_cost(expit, 0),
    "bt ties": pair_cost(expit, MARGIN),
    "thur": pair_cost(norm.cdf, 0),
    "thur ties": pair_cost(norm.cdf, MARGIN),
    "pl": luce_cost(False),
    "pl ties": luce_cost(True),
    "mals": mallows_cost,
}


def build(name, rankings):
    lists = merge_lists(lists_of(rankings), by_rater=True)
    pairs = break_into_pairs(lists)
    power = 1.0
    ties = name.endswith("ties")
    if name.startswith("pl"):
        likelihood = plackett_luce.make_likelihood(lists, model_ties=ties)
    elif name.startswith("mals"):
        likelihood = score_mallows.make_likelihood(lists, pairs, 3 if name == "mals long" else 10)
    else:
        family = bradley_terry if name.startswith("bt") else thurstone
        pairs = pairs if ties else pairs.without_ties()
        power = family.RELIABILITY_POWER
        likelihood = PairLikelihood(family, lists.count[pairs.source_list], pairs.tied, MARGIN if ties else 0.0)
    return build_model(Comparisons.from_pairs(lists, pairs), likelihood, Settings(), power)


def random_unknowns(rankings, seed):
    rng = np.random.default_rng(seed)
    return np.concatenate((rng.normal(size=len(rankings.items)), rng.normal(0, 0.3, len(rankings.raters))))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", COSTS)
def test_value_is_the_definition(name, seed):
    rankings = random_rankings(seed, lists=20, lengths=(1, 6), ties=0.2 * seed)
    model = build(name, rankings)
    unknowns = random_unknowns(rankings, seed)
    score = unknowns[: model.n_nodes]
    rater_scale = np.exp(model.power * unknowns[model.n_nodes :])
    expected = sum(COSTS[name](groups, rater_scale[rater] * score) for rater, groups in groups_of(rankings))
    assert evaluate(model, unknowns).terms.value == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", [*COSTS, "mals long"])
def test_gradient_and_hessian_match_finite_differences(name, seed):
    rankings = random_rankings(seed, lengths=(1, 6), ties=0.2 * seed)
    model = build(name, rankings)
    unknowns = random_unknowns(rankings, seed)

    def derivatives(at):
        return differentiate(model, evaluate(model, at), with_raters=True, exact=True)

    def differences(function):
        nudges = 1e-5 * np.eye(len(unknowns))
        return np.array([(function(unknowns + nudge) - function(unknowns - nudge)) / 2e-5 for nudge in nudges])

    here = derivatives(unknowns)
    np.testing.assert_allclose(here.gradient, differences(lambda at: evaluate(model, at).value), atol=1e-6)
    basis = np.eye(len(unknowns))
    apart = basis[model.first] - basis[model.second]
    by_rater = basis[model.n_nodes + model.rater]
    coupling = apart.T @ (here.coupling[:, None] * by_rater)
    hessian = np.diag(here.self_curvature) + apart.T @ (here.edge_weight[:, None] * apart) + coupling + coupling.T
    np.testing.assert_allclose(hessian, differences(lambda at: derivatives(at).gradient), atol=1e-6)


@pytest.mark.parametrize("family", [bradley_terry, thurstone])
def test_margin_slope_matches_finite_differences(family):
    rng = np.random.default_rng(0)
    pairs = (rng.normal(0, 2, 30), rng.uniform(1, 3, 30), rng.random(30) < 0.4)
    rise = family.terms(*pairs, MARGIN + 1e-6).value - family.terms(*pairs, MARGIN - 1e-6).value
    assert family.margin_gradient(*pairs, MARGIN) == pytest.approx(rise / 2e-6, rel=1e-6)


def test_thurstone_keeps_its_precision_far_into_the_tail():
    gap = np.array([-80.0, -36.0, -34.0, 50.0])
    terms = thurstone.terms(gap, np.ones(4), np.zeros(4, dtype=bool), 0.0)
    assert terms.value == pytest.approx(-norm.logcdf(gap).sum(), rel=1e-12)
    np.testing.assert_allclose(terms.gradient, -np.exp(norm.logpdf(gap) - norm.logcdf(gap)), rtol=1e-8, atol=1e-300)


def test_score_mallows_survives_scores_far_apart():
    rankings = rankings_from("ana: a > b > c = d > e")
    score = np.array([-300.0, 200, 0, 900, -800])
    value = evaluate(build("mals", rankings), np.append(score, 0)).terms.value
    assert value == pytest.approx(mallows_cost([[0], [1], [2, 3], [4]], score))


@pytest.mark.parametrize(("spread", "error"), [(0.01, 1e-3), (0.3, 0.35), (1000, 0.05)])
def test_long_list_approximation_gives_nearly_the_exact_expected_positions(spread, error):
    rankings = rankings_from("ana:" + ">".join("abcdefghij"))
    unknowns = np.append(spread * np.random.default_rng(1).normal(size=10), 0)
    exact, approximate = (build(name, rankings) for name in ("mals", "mals long"))
    gradients = [
        differentiate(m, evaluate(m, unknowns), with_raters=False, exact=True).gradient for m in (exact, approximate)
    ]
    np.testing.assert_allclose(*gradients, atol=error)


@pytest.mark.parametrize("name", ["thur ties", "pl", "mals"])
def test_threads_give_the_same_terms(name, monkeypatch):
    rankings = random_rankings(0, lists=40, ties=0.2)
    model = build(name, rankings)
    unknowns = random_unknowns(rankings, 0)
    alone = evaluate(model, unknowns).terms
    monkeypatch.setattr(solver, "_MIN_EDGES_FOR_THREADS", 0)
    for single, threaded in zip(alone, evaluate(model, unknowns).terms, strict=True):
        np.testing.assert_allclose(threaded, single, rtol=1e-12)
