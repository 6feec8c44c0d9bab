"""Intervals, weighted kappas and raters' figures claim no more than the data show. All data are simulated."""

import json

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.inter_rater import fleiss_kappa

import peerrank
from bench.pools import label_pool, score_pool

ICCS = ["icc_1_1", "icc_2_1", "icc_3_1", "icc_1_k", "icc_2_k", "icc_3_k"]
# From pingouin 0.7.0's intraclass_corr, on the first so many patients.
PINGOUIN_LOW = {
    29: [0.61653, 0.61262, 0.60507, 0.76278, 0.75978, 0.75395],
    30: [0.62006, 0.61654, 0.60942, 0.76548, 0.76279, 0.75732],
    100: [0.75647, 0.75619, 0.75493, 0.86135, 0.86117, 0.86035],
}
PINGOUIN_HIGH = {
    29: [0.89932, 0.89945, 0.89711, 0.94699, 0.94706, 0.94576],
    30: [0.89786, 0.89797, 0.89577, 0.94618, 0.94624, 0.94502],
    100: [0.88165, 0.88165, 0.88108, 0.93711, 0.93710, 0.93678],
}


@pytest.fixture
def cases(root):
    return root / "tests/cases/numbers"


@pytest.mark.parametrize("patients", PINGOUIN_LOW)
def test_icc_intervals_are_mcgraw_and_wongs(cases, coefficients, patients):
    rows = coefficients(pd.read_csv(cases / "two-clinicians.csv")[:patients]).loc[ICCS]
    assert rows["low"].tolist() == pytest.approx(PINGOUIN_LOW[patients], abs=1e-5)
    assert rows["high"].tolist() == pytest.approx(PINGOUIN_HIGH[patients], abs=1e-5)
    assert (rows["cautious_low"] <= rows["low"]).all()
    assert (rows["cautious_high"] >= rows["high"]).all()


def test_the_wider_interval_is_labelled_and_extra(cases):
    lead = peerrank.agree(cases / "two-clinicians.csv").to_dict()["questions"][0]["summary"][0]
    assert lead.startswith("ICC(2,1) is 0.83 (95% interval 0.76 to 0.88)")
    assert "A cautious one" in lead
    assert lead.endswith("0.48 to 0.89.")


@pytest.mark.parametrize(("raters", "grades"), [(2, None), (3, 5), (9, None)])
def test_every_interval_narrows_as_the_same_items_repeat(coefficients, raters, grades):
    """A method that changes at some number of items shows as a limit that moves outwards."""
    few, _ = score_pool(np.random.default_rng(3), 6, raters, raters, noise=0.4, leniency=0.2, grades=grades)
    frame = pd.concat([few.assign(item=few["item"] + 6 * repeat) for repeat in range(12)])
    tables = [coefficients(frame[frame["item"] < items], level="interval") for items in range(18, 73, 6)]
    widths = np.array([rows["high"] - rows["low"] for rows in tables])
    assert (np.diff(widths, axis=0) < 1e-9).all()


def test_the_cautious_interval_does_not_jump_either(cases, coefficients):
    frame = pd.read_csv(cases / "two-clinicians.csv")
    before, after = (coefficients(frame[:patients]).loc[ICCS, "cautious_low"] for patients in (29, 30))
    assert (after - before).abs().max() < 0.1


def test_three_shared_items_give_no_accuracy_and_one_story(cases):
    result = peerrank.agree(cases / "thin-overlap.csv")
    assert result.raters[["reliability", "low", "high"]].isna().all(axis=None)
    assert set(result.raters["note"]) == {"too few shared items to judge"}
    assert (result.raters["weight"] == 1).all()
    notes = result.agreement.set_index("coefficient").loc[["krippendorff_alpha", "fleiss_kappa"], "note"]
    assert set(notes) == {"undefined: only one category was used on the items that were rated twice"}
    assert "accuracy" not in str(result)


def test_labels_that_nobody_checks_do_not_narrow_an_accuracy():
    frame, _ = label_pool(np.random.default_rng(0), 900, 3, 3)
    raters = peerrank.agree(frame[(frame["item"] < 12) | (frame["item"] % 3 == frame["rater"])]).raters
    assert (raters["high"] - raters["low"] > 0.2).all()


def test_weighted_fleiss(cases, coefficients):
    rows = coefficients(cases / "three-readers.csv", item="scan", order=["low", "mid", "high"])
    assert rows.loc["fleiss_kappa_linear", "value"] == pytest.approx(0.2696, abs=5e-5)
    assert rows.loc["fleiss_kappa_quadratic", "value"] == pytest.approx(0.3684, abs=5e-5)


@pytest.mark.parametrize(("name", "power"), [("fleiss_kappa_linear", 1), ("fleiss_kappa_quadratic", 2)])
def test_weighted_fleiss_with_gaps_follows_gwets_formula(coefficients, name, power):
    frame = score_pool(np.random.default_rng(0), 50, 6, 4, grades=5)[0].sample(frac=0.6, random_state=0)
    counts = pd.crosstab(frame["item"], frame["score"])
    values, counts = counts.columns.to_numpy(), counts.to_numpy()
    weights, size = 1 - (abs(values[:, None] - values) / np.ptp(values)) ** power, counts.sum(axis=1)
    observed = np.mean((counts * (counts @ weights - 1)).sum(axis=1)[size > 1] / (size * (size - 1))[size > 1])
    shares = np.mean(counts / size[:, None], axis=0)
    chance = shares @ weights @ shares
    assert coefficients(frame).loc[name, "value"] == pytest.approx((observed - chance) / (1 - chance))


def label_studio(path, items):
    """Each item is its four raters' answers, and a star marks the one that is ground truth."""

    def annotation(rater, word):
        value = {"choices": word.strip("*").split("+")}
        result = {"from_name": "tone", "to_name": "text", "type": "choices", "value": value}
        return {"completed_by": rater, "result": [result], "ground_truth": "*" in word}

    tasks = [
        {"id": number, "data": {}, "annotations": [annotation(*pair) for pair in enumerate(words.split(), 1)]}
        for number, words in enumerate(items, 1)
    ]
    path.write_text(json.dumps(tasks), encoding="utf-8")
    return path


@pytest.mark.parametrize("other", ["b", "b+c"])
def test_nobody_is_scored_against_their_own_answer(tmp_path, other):
    items = [f"a* a {other} a", f"{other}* {other} {other} a"] * 10 + [f"a {other}* {other} {other}"] * 5 + ["a a* a a"]
    raters = peerrank.agree(label_studio(tmp_path / "export.json", items)).raters
    assert raters["gold_items"].tolist() == [6, 20, 26, 26]
    assert raters["gold_accuracy"].tolist() == pytest.approx([1 / 6, 1, 16 / 26, 16 / 26])
    if other == "b":
        assert raters["reliability"][0] == pytest.approx(1 / 6)


def test_gold_from_a_file_tests_everyone(tmp_path):
    export = label_studio(tmp_path / "export.json", ["a* a b a", "b* b b a"])
    assert peerrank.agree(export, gold={"1": "a"}).raters["gold_items"].tolist() == [1, 2, 2, 2]


def test_a_prodigy_reviewer_is_not_scored_against_their_review(tmp_path):
    versions = [{"answer": "accept", "sessions": ["ana"]}, {"answer": "reject", "sessions": ["ben"]}]
    line = {"answer": "accept", "_annotator_id": "ana", "versions": versions}
    path = tmp_path / "reviewed.jsonl"
    path.write_text("\n".join(json.dumps(line | {"_input_hash": item}) for item in range(3)), encoding="utf-8")
    assert peerrank.agree(path).raters["gold_items"].tolist() == [0, 3]


def test_items_with_gold_are_ranked_by_the_raters_disagreement(tmp_path):
    export = label_studio(tmp_path / "export.json", ["a* a a a", "a* a a b", "a* a b b", "a* b c d", "a* a b c"])
    rows = str(peerrank.agree(export)).split("Most disputed items (4 in all)")[1].strip().splitlines()[1:]
    assert [row.split()[0] for row in rows] == ["4", "5", "3", "2"]


def test_two_raters_get_no_accuracies_that_the_data_cannot_tell_apart():
    counts = np.array([[21, 12, 0, 0], [4, 17, 1, 0], [3, 9, 15, 2], [0, 0, 0, 1]])
    labels = ["normal", "benign", "suspected", "cancer"]
    result = peerrank.agree(pd.DataFrame(counts, columns=labels).assign(first=labels)[["first", *labels]])
    assert result.agreement["value"][0] == pytest.approx(0.473, abs=5e-4)
    assert result.raters["reliability"].tolist() == pytest.approx([0.473] * 2, abs=5e-4)
    assert set(result.raters["measure"]) == {"kappa"}
    assert result.raters["weight"].tolist() == pytest.approx([1, 1])
    assert "cannot say which is right" in " ".join(str(result).split())


def test_a_table_of_counts_has_no_raters():
    counts = pd.DataFrame(
        [[3, 0, 0], [2, 1, 0], [0, 3, 0], [0, 1, 2], [1, 1, 1], [0, 0, 3]], columns=["neg", "neu", "pos"]
    )
    result = peerrank.agree(counts.rename_axis("item").reset_index())
    assert result.agreement.set_index("coefficient")["value"]["fleiss_kappa"] == pytest.approx(fleiss_kappa(counts))
    assert (len(result.raters), result.pairs, result.rater_labels) == (0, None, None)
    assert "by unnamed raters" in str(result)
