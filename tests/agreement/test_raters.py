from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import peerrank
from bench.pools import label_pool
from peerrank.coefficients import overlaps


def test_each_kind_of_idle_rater_is_flagged_and_loses_weight():
    frame, _ = label_pool(np.random.default_rng(0), 600, 8, 4, skill=[0.0] + [0.8] * 7)
    frame.loc[frame["rater"] == 1, "label"] = 0
    raters = peerrank.agree(pd.concat([frame, frame[frame["rater"] == 2].assign(rater=8)])).raters
    assert raters["flag"].tolist() == [
        "at chance",
        "at chance; one label only",
        "near-copy of 8",
        *[""] * 5,
        "near-copy of 2",
    ]
    assert raters["weight"][:2].tolist() == [0, 0]
    assert raters["weight"][3:8].median() == pytest.approx(1, abs=0.15)
    assert raters["weight"][2] < 0.8


@pytest.mark.parametrize("skill", [0.6, 0.99, [1, 1, 0.6, 0.6, 0.6, 0.6]], ids=["fair", "excellent", "two experts"])
@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.95, 0.05)])
def test_honest_raters_are_seldom_flagged(skill, shares):
    pools = (label_pool(np.random.default_rng(seed), 120, 6, 4, shares, skill)[0] for seed in range(10))
    flags = pd.concat(peerrank.agree(pool, coefficients=[], consensus=None).raters["flag"] for pool in pools)
    assert (flags != "").mean() <= 0.05


def test_confusion_matrix_of_a_rater(table):
    cells = peerrank.agree(table("a a b b", "a a b b", "a a b b", "a b b b")).details["rater_confusions"]
    matrix = cells[cells["rater"] == "r3"][["consensus", "label", "count", "share"]]
    assert matrix.to_numpy().tolist() == [["a", "a", 1, 0.5], ["a", "b", 1, 0.5], ["b", "b", 2, 1.0]]


def test_raters_without_identities_are_not_judged(table):
    data = peerrank.read(table("1 2 3 4", "1 3 3 5", "2 2 4 4", value="score"))
    result = peerrank.agree(replace(data, questions=(replace(data.questions[0], anonymous=True),)))
    rows = result.agreement.set_index("coefficient")
    assert rows.loc[["cohen_kappa", "icc_2_1", "icc_3_k"], "note"].str.startswith("withheld").all()
    assert rows.loc[["krippendorff_alpha", "icc_1_1"], "value"].notna().all()
    assert result.raters.empty
    assert "no_identity" in [warning.code for warning in result.warnings]


def test_the_lack_of_identities_is_told_whatever_the_other_warnings_quote(table):
    data = peerrank.read(table("a b a b", "a b b b"))
    question = replace(data.questions[0], name="consent withheld", anonymous=True)
    warnings = peerrank.agree(replace(data, questions=(question,))).warnings
    assert any("'consent withheld'" in warning for warning in warnings)
    assert [warning.code for warning in warnings].count("no_identity") == 1


def test_too_many_pairs_keeps_those_who_share_most_and_says_so(monkeypatch, facts):
    frame, _ = label_pool(np.random.default_rng(0), 300, 12, 3)
    everyone = peerrank.agree(frame).details["pairs"]
    monkeypatch.setattr(overlaps, "MAX_PAIRS", 20)
    result = peerrank.agree(frame)
    kept = result.details["pairs"]["items"]
    assert 0 < len(kept) <= 20
    assert sorted(kept) == sorted(everyone["items"].nlargest(len(kept)))
    assert facts(result, "too_many_pairs")["n_compared"] == len(kept)


@pytest.mark.parametrize("seed", range(3))
def test_a_pool_of_guessers_has_equal_votes(table, seed):
    lines = [" ".join(line) for line in np.random.default_rng(seed).choice(list("abc"), (3, 80))]
    assert peerrank.agree(table(*lines)).raters["weight"].tolist() == [1, 1, 1]


def test_a_rater_with_the_scale_upside_down_is_flagged_and_has_no_say(table):
    rng = np.random.default_rng(0)
    truth = rng.integers(1, 6, 100)
    scores = [*np.clip(truth + rng.choice([-1, 0, 0, 1], (2, 100)), 1, 5), 6 - truth]
    result = peerrank.agree(table(*(" ".join(map(str, line)) for line in scores), value="score"))
    assert result.raters["flag"].tolist() == ["", "", "below chance"]
    assert result.raters["weight"].tolist() == [1, 1, 0]
    assert np.abs(result.items["score"] - (scores[0] + scores[1]) / 2).max() < 0.3
