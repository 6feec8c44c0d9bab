"""A refit from an earlier result gives what a fresh fit gives, in fewer steps."""

import numpy as np
import pytest

from peerrank import InputError
from peerrank.estimators import average_scores, bradley_terry, dawid_skene, mallows, plackett_luce, thurstone
from tests.estimators.simulated import labels, pairs, rankings, reviews

EDITS = {
    "a row added": lambda column: column,
    "rows removed": lambda column: column[:40],
    "rows reordered": lambda column: column[::-1],
}


def pair_case(estimator):
    winners, losers, raters = pairs(0)
    ties = [pair % 9 == 0 for pair in range(len(winners))]
    # The last pair brings a new item and a new rater, both of which sort first.
    return estimator, {
        "winners": [*winners, -1],
        "losers": [*losers, 3],
        "raters": [*raters, -1],
        "ties": [*ties, False],
    }


def ranking_case():
    lists, raters = rankings(0)
    return plackett_luce, {"rankings": [*lists, [3, -1, 5]], "raters": [*raters, -1]}


def review_case():
    def with_biases(**arguments):
        return average_scores(**arguments, correct_bias=True)

    items, raters, scores = reviews(0)
    return with_biases, {"items": [*items, -1], "raters": [*raters, -1], "scores": [*scores, 4]}


FITS = {"bt": pair_case(bradley_terry), "thur": pair_case(thurstone), "pl": ranking_case(), "bias": review_case()}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("fit", FITS)
def test_a_refit_equals_a_fresh_fit(fit, edit):
    estimator, columns = FITS[fit]
    earlier = estimator(**{name: column[:-1] for name, column in columns.items()})
    edited = {name: EDITS[edit](column) for name, column in columns.items()}
    fresh = estimator(**edited)
    refit = estimator(**edited, start=earlier)
    assert refit.converged
    assert (refit.items, refit.raters) == (fresh.items, fresh.raters)
    np.testing.assert_allclose(refit.scores, fresh.scores, atol=1e-6)
    np.testing.assert_allclose(refit.reliabilities, fresh.reliabilities, atol=1e-6)


@pytest.mark.parametrize("fit", FITS)
def test_one_step_is_enough_only_from_the_earlier_result(fit):
    estimator, columns = FITS[fit]
    columns = {name: column for name, column in columns.items() if name != "ties"}
    assert not estimator(**columns, max_iter=1).converged
    assert estimator(**columns, max_iter=1, start=estimator(**columns)).converged


def test_a_list_that_was_changed_in_place_is_read_again():
    winners, losers, _ = pairs(0)
    earlier = bradley_terry(winners, losers)
    earlier_items = list(earlier.items)
    winners[7] = "late entry"
    refit = bradley_terry(winners, losers, start=earlier)
    fresh = bradley_terry(winners, losers)
    assert dict(zip(refit.items, refit.scores, strict=True)) == pytest.approx(
        dict(zip(fresh.items, fresh.scores, strict=True)), abs=1e-7
    )
    assert earlier.items == earlier_items


def test_a_bad_new_row_is_named_by_its_place_among_all_rows():
    earlier = bradley_terry(["a", "b"], ["b", "c"])
    with pytest.raises(InputError, match=r"`losers\[2\]`"):
        bradley_terry(["a", "b", "c"], ["b", "c", None], start=earlier)


def test_mallows_resumes_from_the_earlier_reliabilities():
    lists = [[0, 1, 2, 3]] * 9 + [[3, 2, 1, 0]] * 2 + [[4, 5], [5, 4]]
    keywords = {"raters": ["ana"] * 5 + ["cho"] * 4 + ["ben", "ben", "ana", "ben"], "weights": [1] * 12 + [1.2]}
    earlier = mallows(lists, **keywords)
    first_round = mallows(lists, **keywords, max_iter=1)
    resumed = mallows(lists, **keywords, max_iter=1, start=earlier)
    # Only once ben is known to be unreliable does ana's lighter ranking of the last two items prevail.
    assert first_round.scores[4] < first_round.scores[5]
    assert resumed.scores[4] > resumed.scores[5]


def test_dawid_skene_resumes_from_the_earlier_probabilities():
    items, raters, given, _ = labels(0)
    earlier = dawid_skene(items, raters, given, tol=1e-6, max_iter=1000)
    assert not dawid_skene(items, raters, given, max_iter=1).converged
    assert dawid_skene(items, raters, given, max_iter=1, start=earlier).converged

    # A new item, with a new rater and a new label, moves every code.
    extended = ([-1, *items], [-1, *raters], ["ant", *given])
    refit = dawid_skene(*extended, tol=1e-7, max_iter=1000, start=earlier)
    fresh = dawid_skene(*extended, tol=1e-7, max_iter=1000)
    np.testing.assert_allclose(refit.probabilities, fresh.probabilities, atol=1e-4)


@pytest.mark.parametrize("estimator", [bradley_terry, thurstone])
def test_refits_do_not_stay_with_the_raters_who_came_first(estimator):
    columns = {"winners": ["a"] * 30 + ["b"] * 60, "losers": ["b"] * 30 + ["a"] * 60, "raters": ["x"] * 30 + ["y"] * 60}
    result = None
    for n_pairs in range(1, 91):
        result = estimator(**{name: column[:n_pairs] for name, column in columns.items()}, start=result)
    np.testing.assert_allclose(result.scores, estimator(**columns).scores, atol=1e-6)


def test_a_start_from_other_labels_does_not_outvote_unanimous_raters():
    items, raters = np.repeat(range(40), 3), [1, 2, 3] * 40
    earlier = dawid_skene(items, raters, list("bbbaaa") * 20)
    assert dawid_skene(items, raters, list("aaabbb") * 20, start=earlier).labels == list("ab") * 20


def test_a_tie_margin_from_fits_that_were_cut_short_has_not_converged():
    assert not thurstone([0, 3, 1, 2, 2], [3, 0, 3, 3, 0], ties=[1, 1, 0, 0, 0], max_iter=1).converged
