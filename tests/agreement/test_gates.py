"""--fail-under passes only data that is shown to meet the bar, and no figure hides what it rests on."""

import json

import numpy as np
import pandas as pd
import pytest

import peerrank
from peerrank.cli.main import main
from peerrank.errors import InputError


@pytest.fixture
def cases(root):
    return root / "tests/cases/gates"


def values(result):
    return result.agreement.set_index("coefficient")["value"]


def test_each_group_must_meet_the_bar(root):
    weeks = root / "examples/tickets/weeks.csv"
    assert peerrank.agree(weeks, fail_under=0.7).failures == []
    failures = peerrank.agree(weeks, by="week", fail_under=0.7).failures
    assert len(failures) == 2 and "2025-W14" in failures[0] and "2025-W15" in failures[1]
    assert main(["agree", str(weeks), "--by", "week", "--fail-under", "0.7"]) == 3


def test_a_question_that_cannot_be_read_fails_until_others_are_chosen(tmp_path):
    def annotation(rater, label):
        choice = {"from_name": "scene", "to_name": "image", "type": "choices", "value": {"choices": [label]}}
        mask = {"from_name": "mask", "to_name": "image", "type": "brushlabels", "value": {"rle": [rater]}}
        return {"completed_by": rater, "result": [choice, mask]}

    tasks = [
        {"id": number, "data": {"image": f"{number}.png"}, "annotations": [annotation(1, label), annotation(2, label)]}
        for number, label in enumerate(["city", "farm"] * 10)
    ]
    path = tmp_path / "export.json"
    path.write_text(json.dumps(tasks))
    (failure,) = peerrank.agree(path, fail_under=0.8).failures
    assert "'mask' was left out" in failure
    assert peerrank.agree(path, fail_under=0.8, value="scene").failures == []


def test_codes_that_may_have_no_order_must_pass_both_ways(cases):
    result = peerrank.agree(cases / "diagnoses.csv", fail_under=0.8)
    assert values(result)[["cohen_kappa_quadratic", "cohen_kappa"]].round(2).tolist() == [0.83, 0.47]
    assert "(unweighted) is 0.47" in result.failures[0]
    printed = " ".join(str(result).split())
    assert "(quadratic weights) is 0.83" in printed and "(unweighted) applies, which is 0.47" in printed


@pytest.mark.parametrize("options", [{"level": "ordinal"}, {"scale": (1, 4)}, {"coefficients": ["krippendorff_alpha"]}])
def test_an_order_that_is_stated_is_not_doubted(cases, options):
    assert peerrank.agree(cases / "diagnoses.csv", fail_under=0.8, **options).failures == []


def test_a_column_of_scores_has_an_order(cases):
    long = pd.read_csv(cases / "diagnoses.csv").melt("patient", var_name="rater", value_name="score")
    assert peerrank.agree(long.rename(columns={"patient": "item"}), fail_under=0.8).failures == []


@pytest.mark.parametrize("codes", [[9, 9], [8, 9], [-1, -1], [99, 99], [9, 99]])
def test_a_code_for_no_answer_stops_and_the_advice_works(cases, codes):
    table = pd.read_csv(cases / "missing-9.csv").replace({"rater1": {9: codes[0]}, "rater2": {9: codes[1]}})
    if codes[0] < 0:
        table = pd.concat([table, table.assign(patient=table["patient"] + 100)], ignore_index=True)
    with pytest.raises(InputError) as stop:
        peerrank.agree(table)
    assert stop.value.code == "missing_code"
    result = peerrank.agree(table, **stop.value.suggestions[0]["options"])
    assert round(values(result)["cohen_kappa_quadratic"], 2) == 0.84


@pytest.mark.parametrize("scale", [range(1, 10), range(-1, 3), [1, 3, 5, 7, 9], range(3, 9)])
def test_a_score_at_the_end_of_its_scale_is_no_code(scale):
    for seed in range(20):
        scores = np.random.default_rng(seed).choice(scale, (30, 2))
        assert peerrank.read(pd.DataFrame(scores, columns=["rater1", "rater2"])).counts["judgements"] == 60


def test_a_judge_keeps_its_verdicts_in_both_orders(cases):
    votes = pd.read_csv(cases / "both-orders.csv")
    results = [peerrank.agree(table, kind="labels", model_raters=["llm"]) for table in (votes, votes[::-1])]
    for result in results:
        assert (result.counts["judgements"], result.counts["dropped"]) == (200, {})
        assert len(result.both_orders) == 40 and not result.both_orders["consistent"].any()
        assert result.models["accuracy"].tolist() == [0]
        assert "contradicts itself on 40" in " ".join(str(result).split())


def test_a_consistent_judge_counts_once(cases):
    votes = pd.read_csv(cases / "both-orders.csv")
    once = votes[votes["model_a"] == "x"]
    mirrored = once[once["judge"] == "llm"].assign(model_a="y", model_b="x")
    mirrored["winner"] = mirrored["winner"].map({"model_a": "model_b", "model_b": "model_a"})
    twice = peerrank.agree(pd.concat([once, mirrored], ignore_index=True), kind="labels")
    assert twice.both_orders["consistent"].all()
    pd.testing.assert_series_equal(values(twice), values(peerrank.agree(once, kind="labels")))


def test_each_coefficient_counts_the_items_that_it_rests_on():
    rng = np.random.default_rng(0)
    rows = [(item, rater, rng.choice(["x", "y"])) for item in range(30) for rater in "ab"]
    rows += [(30 + item, rater, rng.choice(["x", "y"])) for item in range(3) for rater in "cd"]
    rows += [(40 + item, "a", "x") for item in range(5)]
    items = peerrank.agree(pd.DataFrame(rows, columns=["item", "rater", "label"])).agreement.set_index("coefficient")
    assert items.loc[["krippendorff_alpha", "cohen_kappa"], "items"].tolist() == [33, 30]


def test_rankings_get_kendalls_w(cases):
    result = peerrank.agree(cases / "judges-ranks.csv")
    totals = pd.read_csv(cases / "judges-ranks.csv").groupby("item")["rank"].sum()
    by_definition = 12 * ((totals - totals.mean()) ** 2).sum() / (5**2 * (6**3 - 6))
    assert values(result)["kendall_w"] == pytest.approx(by_definition) == pytest.approx(0.625, abs=0.001)
    assert "Kendall's W" in str(result)


def test_congers_kappa_of_two_raters_is_cohens(cases):
    table = peerrank.agree(cases / "diagnoses.csv", coefficients=["conger_kappa", "cohen_kappa"]).agreement.set_index(
        "coefficient"
    )
    assert table.loc["conger_kappa", "value"] == pytest.approx(table.loc["cohen_kappa", "value"])
    assert table.loc["conger_kappa", "se"] == pytest.approx(table.loc["cohen_kappa", "se"], rel=0.01)


def test_naming_other_missing_answers_does_not_let_a_code_through(cases):
    with pytest.raises(InputError, match="9 lies far"):
        peerrank.agree(cases / "missing-9.csv", missing=["absent"])
    assert peerrank.agree(cases / "missing-9.csv", missing=[""]).counts["judgements"] == 80
