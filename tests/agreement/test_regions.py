"""Agreement on boxes and segments, against brute force and against values worked by hand."""

import json
from itertools import combinations, permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import peerrank
from peerrank.agreement.regions import matches
from peerrank.coefficients import fleiss_kappa

CASES = Path(__file__).parent.parent / "cases" / "regions"
BOXES = Path(__file__).parent.parent.parent / "examples" / "regions" / "boxes.csv"
WITH_CHOICE = CASES / "label-studio" / "boxes-and-choice.json"


def segments(*rows):
    """Return a table from rows of rater, item, start, end and label. A short row found nothing, or has one label."""
    filled = [(*row, None, None, None) if len(row) == 2 else (*row, "a")[:5] for row in rows]
    return pd.DataFrame(filled, columns=["rater", "item", "start_time", "end_time", "label"])


def agree(table, **options):
    return peerrank.agree(table, kind="regions", **options)


def values(result):
    return dict(zip(result.agreement["coefficient"], result.agreement["value"], strict=True))


def by_rater(result, column):
    return dict(zip(result.raters["rater"], result.raters[column], strict=True))


def crowded_boxes(seed, n_raters, n_items=25):
    """Simulate boxes so close together that most could match several others."""
    rng = np.random.default_rng(seed)
    rows = []
    for item in range(n_items):
        for rater in rng.permutation(n_raters)[: rng.integers(2, n_raters + 1)]:
            boxes = [
                (rng.choice(["a", "b"]), *rng.uniform(0, 4, 2), *rng.uniform(5, 8, 2)) for _ in range(rng.integers(5))
            ]
            rows += [(f"r{rater}", f"i{item}", *box) for box in boxes or [[None] * 5]]
    return pd.DataFrame(rows, columns=["rater", "item", "label", "x", "y", "width", "height"])


def iou(a, b):
    wide = max(min(a.x + a.width, b.x + b.width) - max(a.x, b.x), 0)
    high = max(min(a.y + a.height, b.y + b.height) - max(a.y, b.y), 0)
    return wide * high / (a.width * a.height + b.width * b.height - wide * high)


def best_matching(first, second, threshold, same_label=False):
    """Try every pairing. Return the pairs of the one with the most matches, and then the most overlap."""
    fewer, more = sorted([first, second], key=len)
    matchings = [
        [
            (a, b)
            for a, b in zip(fewer, order, strict=True)
            if iou(a, b) >= threshold and (a.label == b.label or not same_label)
        ]
        for order in permutations(more, len(fewer))
    ]
    return max(matchings, key=lambda pairs: (len(pairs), sum(iou(a, b) for a, b in pairs)))


def pairs_of_answers(table):
    """Yield each two raters' boxes on an item, and the pair's weight."""
    for _, rows in table.groupby("item"):
        answers = [list(own.dropna().itertuples()) for _, own in rows.groupby("rater")]
        for first, second in combinations(answers, 2):
            yield first, second, 1 / (len(answers) - 1)


@pytest.mark.parametrize("threshold", [0.2, 0.4, 0.5, 0.6])
@pytest.mark.parametrize("n_raters", [2, 4])
def test_every_coefficient_equals_brute_force(threshold, n_raters):
    table = crowded_boxes(n_raters, n_raters)
    n_regions = n_matches = n_labelled = total_overlap = n_same = 0
    for first, second, weight in pairs_of_answers(table):
        matched = best_matching(first, second, threshold)
        n_regions += weight * (len(first) + len(second))
        n_matches += weight * len(matched)
        n_labelled += weight * len(best_matching(first, second, threshold, same_label=True))
        total_overlap += weight * sum(iou(a, b) for a, b in matched)
        n_same += weight * sum(a.label == b.label for a, b in matched)
    found = values(peerrank.agree(table, overlap=threshold))
    assert found["region_f1"] == pytest.approx(2 * n_matches / n_regions)
    assert found["region_f1_labelled"] == pytest.approx(2 * n_labelled / n_regions)
    assert found["region_overlap"] == pytest.approx(total_overlap / n_matches)
    assert found["region_label_agreement"] == pytest.approx(n_same / n_matches)


def test_label_kappa_is_fleiss_kappa_of_the_matched_labels():
    table = crowded_boxes(0, 2, n_items=60)
    matched = [pair for first, second, _ in pairs_of_answers(table) for pair in best_matching(first, second, 0.3)]
    expected = fleiss_kappa([[a.label, b.label] for a, b in matched]).value
    assert values(peerrank.agree(table, overlap=0.3))["region_label_kappa"] == pytest.approx(expected)


def test_two_loose_matches_beat_one_exact_match():
    # The exact match alone has a total overlap of 1, and the two others have 0.4 each.
    table = segments(("a", "x", 0, 10), ("a", "x", 0, 4), ("b", "x", 0, 10), ("b", "x", 6, 10))
    assert values(agree(table, overlap=0.4)) == pytest.approx({"region_f1": 1, "region_overlap": 0.4})
    assert values(agree(table, overlap=0.41)) == pytest.approx({"region_f1": 0.5, "region_overlap": 1})


def test_an_overlap_at_the_threshold_matches_despite_rounding():
    assert values(agree(segments(("a", "x", 0.1, 0.7), ("b", "x", 0.4, 0.7))))["region_f1"] == 1
    assert values(agree(segments(("a", "x", 0.1, 0.7), ("b", "x", 0.1, 0.7)), overlap=1))["region_f1"] == 1


def test_regions_in_one_place_are_paired_by_their_labels():
    table = segments(*[("a", "x", 0, 9, label) for label in "mz"], *[("b", "x", 0, 9, label) for label in "am"])
    assert values(agree(table))["region_label_agreement"] == 0.5


def test_a_rater_who_marked_nothing_misses_the_others_regions():
    table = segments(
        ("a", "x", 0, 1), ("b", "x", 0, 1), ("a", "y", 0, 1), ("a", "y", 2, 3), ("b", "y"), ("a", "z", 0, 1)
    )
    result = agree(table)
    assert values(result)["region_f1"] == 0.5
    assert by_rater(result, "misses") == {"a": 0, "b": 2}
    assert by_rater(result, "extras") == {"a": 2, "b": 0}
    assert by_rater(result, "precision") == pytest.approx({"a": 1 / 3, "b": 1})
    assert by_rater(result, "recall") == pytest.approx({"a": 1, "b": 1 / 3})
    assert by_rater(result, "reliability") == {"a": 0.5, "b": 0.5}
    assert values(agree(table, empty="missing"))["region_f1"] == 0.5


def test_the_consensus_has_the_median_edges_of_what_most_raters_marked():
    result = agree(
        segments(
            *[("a", "x", 0, 10, "cat"), ("b", "x", 1, 14, "cat"), ("c", "x", 2, 11, "dog")],
            *[("a", "x", 20, 30, "cat"), ("b", "x", 22, 30, "dog")],
            ("c", "x", 50, 60, "cat"),
        )
    )
    columns = ["start", "end", "votes", "reviews", "alternative"]
    assert result.regions[columns].to_numpy().tolist() == [[1, 11, 3, 3, ""], [21, 30, 2, 3, "cat | dog"]]
    assert result.regions["label"].fillna("").tolist() == ["cat", ""]
    assert result.items[["label", "tie", "confidence"]].to_numpy().tolist() == [["1 cat; 1 cat or dog", True, 0.5]]
    assert by_rater(result, "misses") == {"a": 0, "b": 0, "c": 1}
    assert by_rater(result, "extras") == {"a": 0, "b": 0, "c": 1}


def test_a_chain_of_matches_gives_no_rater_two_votes():
    table = segments(("a", "x", 0, 10), ("b", "x", 2, 12), ("c", "x", 5, 15), ("a", "x", 7.5, 17.5))
    assert agree(table).regions[["start", "end", "votes"]].to_numpy().tolist() == [[1, 11, 2], [6.25, 16.25, 2]]


def test_earlier_weights_settle_a_tie():
    table = segments(("a", "x", 0, 1), ("b", "x", 5, 6))
    assert agree(table).regions.empty and agree(table).items["tie"].all()
    weights = pd.DataFrame({"rater": ["a", "b"], "weight": [1, 2]})
    assert agree(table, reliability_from=weights).regions["start"].tolist() == [5]


def test_the_consensus_of_rotated_boxes_is_the_most_central_one():
    table = pd.DataFrame({"rater": list("abc"), "item": "x", "x": 0, "y": 0, "w": 9, "h": 9, "rotation": [-4, 2, 7]})
    assert agree(table).regions[["width", "rotation"]].to_numpy().tolist() == [[9, 2]]


def test_neither_the_order_of_the_rows_nor_the_batches_matter(monkeypatch):
    table = crowded_boxes(5, 4)
    expected = peerrank.agree(table)
    monkeypatch.setattr(matches, "_CELLS_PER_BATCH", 7)
    shuffled = peerrank.agree(table.sample(frac=1, random_state=0))
    for name in "agreement", "items", "raters", "regions":
        pd.testing.assert_frame_equal(getattr(shuffled, name), getattr(expected, name))


def test_too_many_regions_are_refused(monkeypatch):
    monkeypatch.setattr(matches, "MAX_PAIRS", 3)
    with pytest.raises(peerrank.InputError) as raised:
        agree(segments(*[(rater, "x", start, start + 1) for rater in "ab" for start in (0, 2)]))
    assert raised.value.code == "over_limit"


def test_the_interval_of_f1_covers_the_truth():
    rng = np.random.default_rng(0)
    # Each rater finds an object with the item's chance p, which is 0.5 or 1, so F1 is E[p²] / E[p].
    truth = (0.25 + 1) / (0.5 + 1)
    n_covered = 0
    for _ in range(60):
        rows = []
        for item, chance in enumerate(rng.choice([0.5, 1], 40)):
            for rater in "ab":
                found = np.flatnonzero(rng.random(4) < chance)
                rows += [(rater, item, start, start + 1) for start in found] or [(rater, item)]
        lead = agree(segments(*rows), coefficients=["region_f1"], raters=False, consensus=None).agreement.iloc[0]
        n_covered += lead["low"] <= truth <= lead["high"]
    assert n_covered >= 54


@pytest.mark.parametrize(
    "rows",
    [
        [("a", "x"), ("b", "x")],
        [("a", "x", 0, 1), ("a", "y", 0, 1, "b")],
        [("a", "x", 0, 1), ("b", "y", 0, 1, "b")],
        [("a", "x"), ("b", "x"), ("a", "y", 0, 1), ("a", "y", 2, 3, "b")],
    ],
)
def test_with_nothing_to_compare_f1_is_undefined_and_the_gate_fails(rows, tmp_path):
    result = agree(segments(*rows), fail_under=0.1)
    assert np.isnan(values(result)["region_f1"]) and result.failures
    result.save(tmp_path)
    assert "undefined" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["boxes.json", "boxes.csv"])
def test_boxes_that_never_overlap_fail_the_gate(cli, name):
    outcome = cli("agree", CASES / name, "--fail-under", 0.8)
    assert outcome.status == 3 and "Region F1 is 0," in outcome.err


@pytest.mark.parametrize("name", ["audio.json", "seconds.csv"])
def test_segments_are_compared_by_overlap(name):
    result = peerrank.agree(CASES / name)
    assert values(result) == pytest.approx({"region_f1": 1, "region_overlap": 3.27 / 3.32})
    assert [warning.code for warning in result.warnings] == ["few_items"]


def test_the_simulated_habits_are_found(tmp_path):
    result = peerrank.agree(BOXES, methods=True)
    raters = result.raters.set_index("rater")
    assert (raters["misses"].idxmax(), raters["extras"].idxmax()) == ("ben", "cho")
    assert result.labels.set_index("label")["f1"].idxmin() == "van"
    assert "intersection over union of at least 0.5" in result.methods
    result.save(tmp_path)
    assert len(pd.read_csv(tmp_path / "regions.csv")) == len(result.regions)
    assert json.loads((tmp_path / "summary.json").read_text())["questions"][0]["overlap"] == 0.5


def test_each_group_is_measured_at_the_same_threshold():
    table = crowded_boxes(1, 3, n_items=40)
    table["batch"] = np.where(table["item"] < "i25", "early", "late")
    result = peerrank.agree(table, by="batch", overlap=0.3)
    found = result.agreement.query("coefficient == 'region_f1'").set_index("group")["value"]
    for batch, rows in table.groupby("batch"):
        assert found[batch] == pytest.approx(values(peerrank.agree(rows, overlap=0.3))["region_f1"])


def test_a_rater_whose_boxes_slip_drifts():
    rows = [(rater, item, 5 * (rater == "c" and item >= 30), 6.5) for item in range(60) for rater in "abcde"]
    table = segments(*rows).assign(week=lambda table: table["item"] // 30)
    assert peerrank.agree(table, by="week").drift["rater"].tolist() == ["c"]


def test_parts_of_the_work_can_be_skipped(tmp_path):
    full = peerrank.agree(BOXES)
    result = peerrank.agree(BOXES, raters=False, consensus="none", intervals=False)
    assert values(result) == values(full)
    assert result.raters.empty and result.items.empty and result.regions is None
    assert result.agreement["low"].isna().all()
    result.save(tmp_path)
    assert not (tmp_path / "regions.csv").exists()


def test_the_gate_can_ask_for_the_same_label():
    assert not peerrank.agree(BOXES, fail_under=0.7).failures
    assert peerrank.agree(BOXES, fail_under=0.7, coefficients=["region_f1_labelled"]).failures


def test_relabelling_asks_someone_new_about_the_disputed_item():
    rows = [(rater, item, 0, 1) for item in "xy" for rater in "abc"]
    queue = agree(segments(*rows, ("a", "z", 0, 1), ("b", "z", 4, 5)), relabel=1).relabel
    assert queue[["item", "rater"]].to_numpy().tolist() == [["z", "c"]]


@pytest.mark.parametrize("options", [{"gold": {"street01.jpg": "car"}}, {"model_raters": ["cho"]}])
def test_options_that_cannot_test_regions_refuse(options):
    with pytest.raises(peerrank.InputError) as raised:
        peerrank.agree(BOXES, **options)
    assert raised.value.code == "not_for_regions"


@pytest.mark.parametrize("options", [{"gold": {"19": "yes", "20": "no"}}, {"model_raters": ["4"]}, {"soft": "indel"}])
def test_a_choice_beside_boxes_gets_what_it_would_alone(options, tmp_path):
    both = peerrank.agree(WITH_CHOICE, **options)
    alone = peerrank.agree(WITH_CHOICE, value="sharp", **options)
    for name in "agreement", "items", "raters":
        expected = getattr(alone, name)
        found = getattr(both, name).query("question == 'sharp'")[expected.columns].reset_index(drop=True)
        pd.testing.assert_frame_equal(found, expected, check_dtype=False)
    assert "region_f1" in values(both)
    both.save(tmp_path)


def test_other_commands_use_the_choice_and_refuse_boxes_alone(cli, tmp_path):
    assert cli("grade", WITH_CHOICE, "--order", "no,yes").status == 0
    assert cli("agree", WITH_CHOICE, "--relabel", 2, "--out", tmp_path / "out").status == 0
    assert len(json.loads((tmp_path / "out" / "relabel.json").read_text())) == 2
    started = cli("triangle", "init", tmp_path / "job", "--data", WITH_CHOICE, "--pool")
    assert started.status == 0 and "'box' was left out" in started.err

    graded = cli("grade", BOXES)
    assert graded.status == 1 and "peerrank agree" in graded.err
    refused = cli("triangle", "init", tmp_path / "other", "--data", BOXES, "--pool")
    assert refused.status == 1 and "peerrank agree" in refused.err
