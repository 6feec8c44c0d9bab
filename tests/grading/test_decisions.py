import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm, rankdata

import peerrank
from bench.decisions import papers_with_confidence
from bench.simulate import simulate_class
from peerrank.stats.numeric import ranks_within
from tests.grading.notices import warning_codes


def test_ranks_within_groups_match_scipy():
    rng = np.random.default_rng(0)
    keys = rng.integers(6, size=50).astype(float)
    group = rng.integers(3, size=50)
    ranks = ranks_within(keys, group)
    for number in range(3):
        np.testing.assert_array_equal(ranks[group == number], rankdata(-keys[group == number], "min"))


def test_the_ranks_figures_depend_on_neither_the_seed_nor_the_order_of_the_rows():
    table = simulate_class(60, 5).scores
    items = peerrank.grade(table, top=5).items
    pd.testing.assert_frame_equal(peerrank.grade(table[::-1], top=5, seed=7).items, items)
    assert items["p_top"].sum() == pytest.approx(5, abs=1e-3)


@pytest.mark.parametrize("cutoff", [{"A": 7, "B": 5}, ["B=5", "A=7"], "A=7,B=5", "A=7 B=5", "A = 7; B = 5"])
def test_each_item_has_its_band_and_the_normal_chance_of_it(cutoff):
    items = peerrank.grade(simulate_class(40, 5).scores, method="scavg", cutoff=cutoff).items
    edges = np.array([-np.inf, 5, 7, np.inf])
    band = np.searchsorted(edges, items["score"], side="right")
    assert items["band"].tolist() == np.array(["", "below B", "B", "A"])[band].tolist()
    error = norm(items["score"], items["se"])
    np.testing.assert_allclose(items["p_band"], error.cdf(edges[band]) - error.cdf(edges[band - 1]), atol=1e-4)


def test_bands_follow_a_scale_that_runs_downwards_and_the_last_may_be_named():
    table = pd.DataFrame({"rater": [*"ababab"], "item": [*"xxyyzz"], "score": [1, 2, 3, 3, 5, 4]})
    result = peerrank.grade(
        table, method="scavg", lower_is_better=True, cutoff=["accept=2", "discuss=3", "reject"], regrade=1
    )
    assert result.items["band"].tolist() == ["accept", "discuss", "reject"]
    assert "other side of a cutoff" in result.regrade["reason"][0]
    assert "accept 1, discuss 1, reject 1" in str(result)


def test_a_name_of_a_band_may_have_spaces():
    table = simulate_class(40, 5).scores
    result = peerrank.grade(table, method="scavg", cutoff="Very good=7.5 Grade 2=6, fail")
    assert result.settings["cutoff"] == {"Very good": 7.5, "Grade 2": 6, "fail": None}


@pytest.mark.parametrize("cutoff", ["7,5", "A=8,B=7,5", "A=7,5 B=6"])
def test_a_decimal_comma_in_a_cutoff_is_asked_about(cutoff):
    with pytest.raises(peerrank.InputError, match=r"could hold the number 7\.5"):
        peerrank.grade("never read", cutoff=cutoff)


@pytest.mark.parametrize("cutoff", ["A=8 B 6", "A=x B=6", "A=8B=6"])
def test_a_list_of_cutoffs_with_a_slip_is_refused(cutoff):
    with pytest.raises(peerrank.InputError, match="--cutoff must be"):
        peerrank.grade("never read", cutoff=cutoff)


@pytest.mark.parametrize("cutoff", ["high", "A=", "nan", "5,5", ["A=5", "B=5"], ["A=5", "A=6"], ["A=5", "x", "y"]])
def test_a_wrong_cutoff_is_refused(cutoff):
    with pytest.raises(peerrank.InputError, match="--cutoff"):
        peerrank.grade("never read", cutoff=cutoff)


def test_the_top_is_that_of_each_track():
    table = simulate_class(30, 4, tasks=2).scores.rename(columns={"task": "track"})
    result = peerrank.grade(table, task="track", top=3)
    np.testing.assert_allclose(result.items.groupby("task")["p_top"].sum(), [3, 3], atol=0.01)
    assert str(result).count("likely to be in the top 3 in") == 2


@pytest.mark.parametrize(("informative", "ratio"), [(True, 0.92), (False, 1.02)])
def test_confidence_helps_where_it_means_something_and_does_no_harm_elsewhere(informative, ratio):
    table, truth = papers_with_confidence(0, informative)
    without, given = (
        peerrank.grade(table, value="score", confidence=name).items.set_index("item")["score"] - truth
        for name in (None, "confidence")
    )
    assert given.std() < ratio * without.std()


def test_confidence_may_be_worded_and_reaches_a_total():
    table, _ = papers_with_confidence(0, True)
    words = table["confidence"].map({1: "very low", 2: "Low", 3: "medium", 4: "high", 5: "expert"})
    rubric = pd.DataFrame({"criterion": ["score"], "max": [10]})
    plain = peerrank.grade(table, confidence="confidence", scale=(0, 10)).items.set_index("item")["score"]
    items = peerrank.grade(table.assign(confidence=words), confidence="confidence", rubric=rubric).items
    assert (items[items["question"] == "total"].set_index("item")["score"] / 10 - plain).abs().max() < 1e-3


def test_confidence_in_an_export_is_no_question(root):
    result = peerrank.grade(root / "formats/cmt-reviews.xls", value="Overall score", confidence="Confidence")
    assert len(result.questions) == 1
    assert "most confident reviews count" in str(result)


@pytest.mark.parametrize(
    ("options", "warned"),
    [
        ({"cutoff": {"A": 70, "B": 60}}, True),
        ({"cutoff": 11, "scale": (0, 10)}, True),
        ({"cutoff": 2}, False),
        ({"cutoff": 70, "curve": (60, 10), "scale": (0, 10)}, False),
    ],
)
def test_cutoffs_in_other_units_are_warned_of(options, warned):
    table = pd.DataFrame({"rater": [*"ababab"], "item": [*"xxyyzz"], "score": [5, 6, 7, 7, 9, 8]})
    codes = warning_codes(peerrank.grade(table, method="scavg", **options))
    assert ("cutoffs_off_the_scale" in codes) == warned
