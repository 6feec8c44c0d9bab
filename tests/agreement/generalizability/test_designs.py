"""Which designs a study takes, which it refuses, and what it says of them."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import peerrank
from bench.generalizability import ONE_FACET, TWO_FACETS, simulate_scores

OSCE = Path(__file__).with_name("osce.csv")


def simulated(shape=(24, 6, 3), variances=ONE_FACET):
    """Return a complete table, and the number of each score's item, rater and levels."""
    table = simulate_scores(np.random.default_rng(0), shape, variances)
    return table, *(table[column].str[1:].astype(int) for column in table.columns.drop("score"))


def said(result):
    return " ".join(str(result).split())


def codes(result):
    return [warning.code for warning in result.warnings]


def test_candidates_examiners_and_stations(cli, tmp_path):
    outcome = cli("agree", OSCE, "--facet", "station", "--out", tmp_path)
    assert outcome.status == 0
    design = pd.read_csv(tmp_path / "design.csv")
    assert list(design) == ["raters", "station", "g", "phi", "question"]
    assert list(pd.read_csv(tmp_path / "variance.csv")) == ["source", "variance", "share", "question"]
    g = design.set_index(["raters", "station"])["g"]
    assert (g[4, 3], g[4, 1]) == pytest.approx((0.85, 0.66), abs=0.005)
    for text in (outcome.out, (tmp_path / "report.html").read_text(encoding="utf-8")):
        assert "G is 0.85" in " ".join(text.split())
        assert "Those are not independent" in " ".join(text.split())


@pytest.mark.parametrize("facets", [["station"], ["station", "system"]])
def test_a_plain_run_points_to_facet_and_its_advice_works(cli, tmp_path, facets):
    table = pd.read_csv(OSCE)
    if "system" in facets:
        table = pd.concat([table.assign(system="a"), table.assign(system="b", score=table["score"][::-1].to_numpy())])
    table.to_csv(tmp_path / "scores.csv", index=False)
    plain = peerrank.agree(tmp_path / "scores.csv")
    [warning] = plain.warnings
    assert warning.code == "possible_facets"
    assert plain.design is None
    assert cli("agree", tmp_path / "scores.csv", *shlex.split(warning.facts["flags"]), "--out", tmp_path).status == 0
    assert list(pd.read_csv(tmp_path / "design.csv"))[1:-3] == facets


def test_no_facet_is_suggested_that_would_be_refused():
    table = pd.read_csv(OSCE).rename(columns={"station": "system"})
    candidate, examiner, system = (table[column].str[1:].astype(int) for column in table.columns[:3])
    result = peerrank.agree(table.assign(examiner=[f"R{n}" for n in (candidate + examiner + 4 * system) % 12]))
    assert result.settings["reading"]["item"] == "candidate+system"
    assert "possible_facets" not in codes(result)


def refused_tables():
    table, item, rater, station = simulated()
    at_own_station = rater // 2 == station
    yield "raters are nested in 'station':", table[at_own_station]
    yield "raters are nested in 'station':", table[at_own_station | ((rater == 0) & (item < 3))]
    yield "raters are nested in 'station' within each item", table[(rater + item) % 6 // 2 == station]
    yield "raters are nested in 'station' within each item", table.assign(rater=[f"r{n}" for n in range(len(table))])
    yield "the levels of 'station' are nested in items", table.assign(station=table["item"] + table["station"])
    yield "the levels of 'station' are nested in raters", table.assign(station=table["rater"] + table["station"])
    yield "items are nested in 'station'", table[item % 3 == station]
    yield "items are nested in raters", table[item % 6 == rater]
    yield "each combination of item and 'station' occurs with just one rater", table[(item + station // 2) % 6 == rater]
    yield "'station' has only one level", table[station == 0]
    yield "only one rater", table[rater == 0]
    yield "only one item", table[item == 0]
    yield "it holds labels", table.assign(score=np.where(table["score"] > 0, "red", "blue"))


@pytest.mark.parametrize(("name", "table"), list(refused_tables()))
def test_other_designs_are_refused_by_name(name, table):
    with pytest.raises(peerrank.InputError, match=name) as error:
        peerrank.agree(table, facet="station")
    assert error.value.code == "unsupported_design"
    if "--by" in str(error.value):
        assert "group" in peerrank.agree(table, item="item", rater="rater", by="station").agreement


def test_a_facet_that_is_nested_in_another_is_refused():
    table, _, _, station, occasion = simulated((12, 3, 4, 2), TWO_FACETS)
    with pytest.raises(peerrank.InputError, match="the levels of 'station' are nested in 'occasion'"):
        peerrank.agree(table[station // 2 == occasion], facet=["occasion", "station"])


def test_three_facets_are_refused():
    with pytest.raises(peerrank.InputError, match="more than two facets") as error:
        peerrank.agree(OSCE, facet=["a", "b", "c"])
    assert error.value.code == "bad_option"


def test_gaps_are_told_from_the_complete_design():
    table, item, rater, _ = simulated()
    result = peerrank.agree(table[(rater - item) % 6 < 2], facet="station")
    complete = result.design.query("raters == 2 and station == 3").iloc[0]
    assert f"In a complete design of 2 raters and 3 levels of 'station', G is {complete['g']:.2f}" in said(result)
    assert result._results[0].study.as_scored[0] < complete["g"]
    assert "Henderson, 1953. Estimation" in result.methods


def test_double_marking_of_a_fifth_is_crossed_with_gaps():
    table, item, rater, _ = simulated((100, 4, 3))
    marked = table[(rater == item % 4) | ((item % 5 == 0) & (rater == (item + 1) % 4))]
    assert len(peerrank.agree(marked, facet="station").variance) == 7


def test_a_rater_with_a_second_item_does_not_make_nested_raters_crossed():
    table, *_ = simulated()
    table["rater"] = (table["item"] + table["rater"]).replace("i1r0", "i0r0")
    assert "rater within item" in peerrank.agree(table, facet="station").variance["source"].tolist()


def test_no_design_can_tell_apart_items_that_are_alike():
    table, *_ = simulated()
    table["score"] -= table.groupby("item")["score"].transform("mean")
    result = peerrank.agree(table, facet="station")
    assert result.variance["variance"].min() == 0
    assert (result.design["g"] == 0).all()
    assert "No design can reach 0.8" in said(result)
    assert "'item'" in said(result).partition("The variance of ")[2]


@pytest.mark.parametrize("by_item", [0, 1])
def test_scores_without_error_are_reported(tmp_path, by_item):
    table, item, *_ = simulated()
    result = peerrank.agree(table.assign(score=3 + by_item * item), facet="station")
    result.save(tmp_path)
    assert result.design["g"].fillna(0).eq(by_item).all()
    assert " nan" not in said(result)


def test_marks_of_pass_and_fail_are_scores():
    table, *_ = simulated()
    passed = table["score"] > 0
    numbers = peerrank.agree(table.assign(score=passed.astype(int)), facet="station")
    words = peerrank.agree(table.assign(score=np.where(passed, "up", "down")), facet="station", order=["down", "up"])
    pd.testing.assert_frame_equal(numbers.variance, words.variance)


def test_a_question_of_labels_beside_scores_gets_no_study():
    table, *_ = simulated()
    result = peerrank.agree(table.assign(label=np.where(table["score"] > 0, "red", "blue")), facet="station")
    assert set(result.variance["question"]) == {"score"}
    assert "no_study" in codes(result)


def test_a_misspelt_level_is_pointed_out(facts):
    table = pd.read_csv(OSCE)
    table.loc[7, "station"] = "S11"
    assert facts(peerrank.agree(table, facet="station"), "lone_level")["levels"] == ["S11"]


def test_models_take_no_part_in_the_study():
    table, _, rater, _ = simulated()
    with_model = peerrank.agree(table, facet="station", model_raters=["r0"])
    pd.testing.assert_frame_equal(with_model.variance, peerrank.agree(table[rater > 0], facet="station").variance)


def test_the_chart_draws_the_decision_study():
    result = peerrank.agree(OSCE, facet="station")
    drawn = [line.get_ydata() for line in result.plot().axes[0].lines if line.get_label().startswith("3 ")]
    assert drawn[0].tolist() == result.design.query("station == 3 and raters <= 10")["g"].tolist()
