"""Agreement by group, drift, and test-retest. All data are simulated."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import peerrank
from bench.pools import label_pool, score_pool
from peerrank.agreement.groups import subtract_estimates
from peerrank.coefficients.distances import Nominal
from peerrank.coefficients.pool import RatingPool, krippendorff_alpha
from peerrank.data.ratings import Ratings


@pytest.fixture(scope="module")
def weeks(root):
    return root / "examples/tickets/weeks.csv"


@pytest.mark.parametrize("options", [{}, {"task": "phase"}])
def test_kappa_before_and_after(root, options):
    result = peerrank.agree(root / "tests/cases/numbers/two-phases.csv", by="phase", **options)
    kappas = result.agreement.query("coefficient == 'cohen_kappa'").set_index("group")["value"]
    assert kappas.round(2).to_dict() == {"(all)": 0.32, "before": -0.06, "after": 0.72}
    change = result.differences.query("coefficient == 'cohen_kappa'").iloc[0]
    assert change["difference"] == pytest.approx(kappas["before"] - kappas["after"])
    assert change["low"] < change["difference"] < change["high"] < 0
    assert (result.counts["judgements"], result.counts["dropped"], result.warnings) == (320, {}, [])


@pytest.mark.parametrize(
    ("by", "groups"),
    [
        ("week", [f"2025-W{week}" for week in range(10, 16)]),
        ("month", ["2025-03", "2025-04"]),
        ("date:month", ["2025-03", "2025-04"]),
    ],
)
def test_periods(weeks, by, groups):
    rows = peerrank.agree(weeks, by=by, raters=False, consensus=None).agreement
    assert list(rows["group"].unique()) == ["(all)", *groups]
    frame = pd.read_csv(weeks)
    last = frame[frame["date"] >= ("2025-04-07" if by == "week" else "2025-04")]
    assert rows["value"][rows["group"] == groups[-1]].tolist() == pytest.approx(
        peerrank.agree(last).agreement["value"].tolist()
    )


def test_a_column_named_week_comes_first_and_its_blanks_are_counted(table, facts):
    frame = table("a b a b a b", "a b a a a b").assign(week=["2", "2", "2", "10", "10", ""] * 2)
    result = peerrank.agree(frame, by="week")
    assert list(result.agreement["group"].unique()) == ["(all)", "2", "10"]
    assert facts(result, "no_group")["count"] == 2


def test_no_times_is_an_error_that_says_how(table):
    with pytest.raises(peerrank.InputError, match="--by date:week") as refusal:
        peerrank.agree(table("a b", "a b"), by="week")
    assert refusal.value.code == "no_groups"


def test_the_interval_of_a_difference_covers(coefficients):
    rng = np.random.default_rng(0)

    def alpha(skill):
        frame, _ = label_pool(rng, 60, 2, 2, skill=skill)
        return krippendorff_alpha(RatingPool(Ratings(*frame.to_numpy().T, 60, 2, 3), Nominal()), 0.95).single(0.95)

    _, low, high = np.array([subtract_estimates(alpha(0.9), alpha(0.6)) for _ in range(300)]).T
    assert 0.92 <= np.mean((low < 0.9**2 - 0.6**2) & (high > 0.9**2 - 0.6**2)) <= 0.99


def test_the_rater_who_grows_careless_drifts(weeks):
    result = peerrank.agree(weeks, by="week")
    assert result.drift[["rater", "group", "onwards"]].to_numpy().tolist() == [["cho", "2025-W14", True]]
    assert result.raters.query("flag != ''")[["rater", "flag"]].to_numpy().tolist() == [["cho", "drifts"]]
    assert "'cho' drifts" in str(result)


def test_a_hard_week_makes_nobody_drift():
    rng = np.random.default_rng(0)
    pools = [label_pool(rng, 300, 6, 3, skill=skill)[0] for skill in (0.9, 0.5, 0.9)]
    frame = pd.concat([pool.assign(item=pool["item"] + 300 * week, week=week) for week, pool in enumerate(pools)])
    assert peerrank.agree(frame, by="week").drift.empty


def test_a_rater_who_grows_lenient_drifts():
    frame, _ = score_pool(np.random.default_rng(0), 240, 6, 4, noise=0.4)
    frame["batch"] = frame["item"] // 120
    frame.loc[(frame["rater"] == 2) & (frame["batch"] == 1), "score"] += 0.6
    drift = peerrank.agree(frame, by="batch").drift
    assert drift[["rater", "measure", "group"]].to_numpy().tolist() == [["2", "bias", "1"]]
    assert drift["low"].iloc[0] < 0.7 < drift["high"].iloc[0]


@pytest.mark.parametrize(("value", "weights"), [("label", None), ("score", "quadratic")])
def test_retest_is_cohens_kappa_between_first_and_last(value, weights):
    frame, _ = label_pool(np.random.default_rng(0), 200, 3, 3)
    again = frame[frame["item"] < 40].assign(label=label_pool(np.random.default_rng(1), 40, 3, 3)[0]["label"])
    again["label"] = again["label"].where(again["item"] % 3 == 0, frame["label"])
    retest = peerrank.agree(pd.concat([frame, again]).rename(columns={"label": value})).retest.set_index("rater")
    for rater, repeats in [("(all)", again), *again.groupby("rater")]:
        first = frame["label"][repeats.index]
        expected = (
            len(repeats),
            (first == repeats["label"]).mean(),
            cohen_kappa_score(first, repeats["label"], weights=weights),
        )
        assert retest.loc[str(rater), ["items", "agreement", "kappa"]].tolist() == pytest.approx(expected)


def test_sets_and_texts_have_groups_and_retests(table):
    frame = table("a+b b c a b c", "a b c a+c b c").assign(batch=list("xxxyyy") * 2)
    result = peerrank.agree(pd.concat([frame, frame[1:3]]), by="batch")
    assert result.retest["items"].tolist() == [2, 2]
    assert list(result.agreement["group"].unique()) == ["(all)", "x", "y"]
    texts = table("aa bb cc aa bb cc", "aa bb cc ab bc ca").assign(batch=list("xxxyyy") * 2)
    rows = peerrank.agree(texts, by="batch", soft="indel").agreement.query("coefficient == 'soft_agreement'")
    assert rows["value"].tolist() == pytest.approx([0.75, 1, 0.5])


def test_numbered_batches_follow_their_numbers(table):
    frame = table("a b " * 12, "a b " * 12)
    frame["batch"] = "batch-" + (frame["item"].str[1:].astype(int) // 2 + 1).astype(str)
    groups = peerrank.agree(frame, by="batch", raters=False, coefficients="percent_agreement").agreement["group"]
    assert groups.tolist() == ["(all)", *(f"batch-{number}" for number in range(1, 13))]


def test_groups_that_part_an_items_raters_draw_a_warning(table):
    result = peerrank.agree(table("a b " * 12, "a b " * 12), by="rater")
    assert [warning.code for warning in result.warnings] == ["no_group_overlap"]
