"""The public estimators against peers, brute force, published values, and the tasks that call the same fits."""

from itertools import combinations, permutations

import choix
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize
from scipy.special import expit

import peerrank
from peerrank.estimators import average_scores, bradley_terry, dawid_skene, mallows, plackett_luce, thurstone
from tests.estimators.simulated import labels, pairs, rankings, reviews

NEARLY_FLAT = 1e9
"""A prior variance under which the fit is that of maximum likelihood."""


def assert_same_scores(result, table, tolerance=1e-6):
    expected = table.set_index("item")["score"]
    np.testing.assert_allclose(result.scores, expected[result.items], atol=tolerance)


@pytest.mark.parametrize("prior_variance", [0.5, 9, 1e4])
def test_bradley_terry_and_plackett_luce_equal_choix(prior_variance):
    alpha = 1 / (2 * prior_variance)
    winners, losers, _ = pairs(0)
    expected = choix.opt_pairwise(12, list(zip(winners, losers, strict=True)), alpha=alpha, tol=1e-11)
    np.testing.assert_allclose(
        bradley_terry(winners, losers, prior_variance=prior_variance).scores, expected, atol=1e-5
    )
    lists, _ = rankings(0)
    expected = choix.opt_rankings(12, lists, alpha=alpha, tol=1e-11)
    np.testing.assert_allclose(plackett_luce(lists, prior_variance=prior_variance).scores, expected, atol=1e-5)


def test_a_nearly_flat_prior_gives_the_maximum_likelihood_of_choix():
    winners, losers, _ = pairs(0)
    expected = choix.ilsr_pairwise(12, list(zip(winners, losers, strict=True)))
    np.testing.assert_allclose(bradley_terry(winners, losers, prior_variance=NEARLY_FLAT).scores, expected, atol=1e-5)
    lists, _ = rankings(0, n_lists=200)
    expected = choix.ilsr_rankings(12, lists)
    np.testing.assert_allclose(plackett_luce(lists, prior_variance=NEARLY_FLAT).scores, expected, atol=1e-5)
    expected = choix.ilsr_top1(12, [(winner, rest) for winner, *rest in lists])
    result = plackett_luce([[winner, set(rest)] for winner, *rest in lists], prior_variance=NEARLY_FLAT)
    np.testing.assert_allclose(result.scores, expected, atol=1e-5)


@pytest.mark.parametrize(("estimator", "link"), [(bradley_terry, "Logit"), (thurstone, "Probit")])
def test_weighted_pairs_equal_a_regression_in_statsmodels(estimator, link):
    winners, losers, _ = pairs(1)
    weights = np.random.default_rng(0).uniform(0, 3, len(winners))
    design = (np.eye(12)[winners] - np.eye(12)[losers])[:, 1:]
    # Every second pair is turned round, so that the outcome varies.
    won = np.arange(len(winners)) % 2
    family = sm.families.Binomial(getattr(sm.families.links, link)())
    expected = sm.GLM(won, design * (2 * won - 1)[:, None], family, var_weights=weights).fit(tol=1e-13).params
    result = estimator(winners, losers, weights=weights, prior_variance=NEARLY_FLAT)
    assert result.converged
    np.testing.assert_allclose(result.scores[1:] - result.scores[0], expected, atol=1e-5)


def test_bradley_terry_gives_the_published_strengths_of_baseball_teams():
    # These are the American League East's games of 1987, and their fit, in Agresti's Categorical Data Analysis.
    teams = ["Milwaukee", "Detroit", "Toronto", "New York", "Boston", "Cleveland", "Baltimore"]
    wins_over_later_teams = [7, 9, 7, 7, 9, 11, 7, 5, 11, 9, 9, 7, 7, 8, 12, 6, 7, 10, 7, 12, 6]
    first, second = map(list, zip(*combinations(teams, 2), strict=True))
    weights = wins_over_later_teams + [13 - wins for wins in wins_over_later_teams]
    result = bradley_terry(first + second, second + first, weights=weights, prior_variance=NEARLY_FLAT)
    score = dict(zip(result.items, result.scores, strict=True))
    strengths = [score[team] - score["Baltimore"] for team in teams]
    assert strengths == pytest.approx([1.58, 1.44, 1.29, 1.25, 1.11, 0.68, 0], abs=0.005)


def test_ties_weights_and_raters_together_reach_the_optimum_of_the_stated_model():
    winners, losers, raters = pairs(2, n_items=5, n_pairs=60, n_raters=3)
    rng = np.random.default_rng(0)
    ties = rng.random(60) < 0.25
    weights = rng.uniform(0.5, 2, 60)

    def objective(unknowns):
        score, reliability, margin = unknowns[:5], unknowns[5:8], unknowns[8]
        gap = reliability[raters] * (score[winners] - score[losers])
        probability = np.where(ties, 1 - expit(gap - margin) - expit(-gap - margin), expit(gap - margin))
        prior = score @ score / 18 + np.sum(10 * reliability - 9 * np.log(reliability)) + margin - np.log(margin)
        return prior - weights @ np.log(probability)

    bounds = [(-4, 4)] * 5 + [(0.1, 3)] * 4
    expected = minimize(objective, [0] * 5 + [1] * 4, bounds=bounds, method="SLSQP", tol=1e-13).x
    result = bradley_terry(winners, losers, ties=ties, weights=weights, raters=raters)
    np.testing.assert_allclose([*result.scores, *result.reliabilities, result.tie_margin], expected, atol=2e-4)


@pytest.mark.parametrize("estimator", [plackett_luce, mallows])
def test_a_whole_weight_repeats_its_ranking_and_zero_leaves_it_out(estimator):
    lists, raters = rankings(3)
    weights = np.random.default_rng(0).integers(0, 4, len(lists))
    rows = np.repeat(np.arange(len(lists)), weights)
    weighted = estimator(lists, weights=weights, raters=raters)
    repeated = estimator([lists[row] for row in rows], raters=[raters[row] for row in rows])
    np.testing.assert_allclose(weighted.scores, repeated.scores, atol=1e-7)
    np.testing.assert_allclose(weighted.reliabilities, repeated.reliabilities, atol=1e-7)


def test_an_item_whose_judgements_all_weigh_nothing_is_typical():
    assert bradley_terry(["a", "c"], ["b", "d"], weights=[1, 0]).scores[2:] == pytest.approx([0, 0], abs=1e-8)
    assert mallows([["a", "b"], ["c", "d"]], weights=[1, 0], borda=True).scores.tolist() == [4, 1, 3, 3]


@pytest.mark.parametrize("seed", range(3))
def test_exact_mallows_is_the_best_of_all_orders(seed):
    lists, _ = rankings(seed, n_items=6, n_lists=15)

    def n_reversed(score):
        return sum(score[upper] < score[lower] for ranking in lists for upper, lower in combinations(ranking, 2))

    result = mallows(lists, exact=True)
    assert result.converged
    assert n_reversed(result.scores) == min(map(n_reversed, permutations(range(6))))


def test_an_exact_search_that_runs_out_of_time_has_not_converged():
    lists, _ = rankings(0, n_items=30, n_lists=60)
    assert not mallows(lists, exact=True, time_limit=1e-9).converged


def test_tied_items_may_stand_in_a_set_or_a_list():
    in_set = plackett_luce([["a", {"b", "c"}], ["b", "c"]], model_ties=True)
    in_list = plackett_luce([["a", ["c", "b"]], ["b", "c"]], model_ties=True)
    left_open = plackett_luce([["a", {"b", "c"}], ["b", "c"]])
    np.testing.assert_array_equal(in_set.scores, in_list.scores)
    assert 0 < in_set.scores[1] - in_set.scores[2] < left_open.scores[1] - left_open.scores[2]


def test_average_scores_is_the_weighted_mean():
    items, raters, scores = reviews(0)
    weights = np.random.default_rng(0).uniform(0.1, 2, len(items))
    expected = [np.average(scores, weights=weights * (np.array(items) == item)) for item in sorted(set(items))]
    np.testing.assert_allclose(average_scores(items, raters, scores, weights=weights).scores, expected)


def test_correcting_bias_finds_the_harsh_rater_and_heeds_weights():
    items, raters, scores = reviews(1)
    harsh = np.array(scores) - 3 * (np.array(raters) == 4)
    result = average_scores(items, raters, harsh, correct_bias=True)
    assert result.biases.argmin() == 4
    weights = np.ones(len(items))
    weights[0] = 1e6
    pinned = average_scores(items, raters, harsh, correct_bias=True, weights=weights)
    assert pinned.scores[items[0]] + pinned.biases[raters[0]] == pytest.approx(harsh[0], abs=1e-3)


def test_dawid_skene_beats_the_vote_and_measures_each_rater():
    items, raters, given, truth = labels(0)
    result = dawid_skene(items, raters, given)
    vote = pd.Series(given).groupby(items).agg(lambda answers: answers.mode()[0])
    assert np.mean(np.array(result.labels) == truth) > np.mean(vote == truth) + 0.03
    accuracy = pd.Series(np.array(given) == truth[items]).groupby(raters).mean()
    np.testing.assert_allclose(result.reliabilities, accuracy, atol=0.05)
    np.testing.assert_allclose(result.probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(result.probabilities.max(axis=1), result.confidences)


def test_dawid_skene_keeps_gold_labels_and_marks_a_tie():
    result = dawid_skene([1, 1, 2, 2], ["ana", "ben", "ana", "ben"], ["x", "x", "x", "y"], gold={1: "z"})
    assert (result.classes, result.labels[0], result.confidences[0]) == (["x", "y", "z"], "z", 1)
    assert dawid_skene([1, 1], ["ana", "ben"], ["x", "y"]).tied.tolist() == [True]


@pytest.mark.parametrize(("estimator", "method"), [(bradley_terry, "bt"), (thurstone, "thur")])
def test_grade_gives_the_same_scores_from_pairs(estimator, method):
    frame = pd.DataFrame(dict(zip(["winner", "loser", "rater"], pairs(4), strict=True))).map(lambda code: f"id{code}")
    # `grade` would leave out, as a self-review, a pair whose rater has the id of one of its items.
    frame["rater"] = "rater " + frame["rater"]
    result = estimator(frame["winner"], frame["loser"], raters=frame["rater"])
    graded = peerrank.grade(frame, method=method, intervals=False)
    assert_same_scores(result, graded.items)
    np.testing.assert_allclose(
        result.reliabilities, graded.raters.set_index("rater")["reliability"][result.raters], atol=1e-6
    )


@pytest.mark.parametrize(("estimator", "method"), [(plackett_luce, "pl"), (mallows, "mal")])
def test_grade_gives_the_same_scores_from_rankings(root, estimator, method):
    path = root / "examples/class150.pgf"
    lines = [line.split() for line in path.read_text(encoding="utf-8").splitlines()]
    assert not any("?" in words for words in lines)
    result = estimator([words[2::3] for words in lines], raters=[words[1] for words in lines])
    assert_same_scores(result, peerrank.grade(path, method=method, intervals=False).items)


@pytest.mark.parametrize(("correct_bias", "method"), [(False, "scavg"), (True, "ncs")])
def test_grade_gives_the_same_scores_from_scores(correct_bias, method):
    items, raters, scores = reviews(2)
    frame = pd.DataFrame({"item": [f"i{item}" for item in items], "rater": raters, "score": scores})
    result = average_scores(frame["item"], frame["rater"], frame["score"], correct_bias=correct_bias)
    assert_same_scores(result, peerrank.grade(frame, method=method, intervals=False).items)


def test_agree_gives_the_same_labels():
    items, raters, given, _ = labels(1)
    frame = pd.DataFrame({"item": items, "rater": raters, "label": given})
    expected = peerrank.agree(frame, consensus="dawid_skene").items.set_index("item")
    result = dawid_skene(items, raters, given)
    expected = expected.loc[list(map(str, result.items))]
    assert result.labels == expected["label"].tolist()
    np.testing.assert_allclose(result.confidences, expected["confidence"], atol=1e-3)
