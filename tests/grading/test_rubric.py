import numpy as np
import pandas as pd
import pytest

import peerrank

REVIEWS = pd.DataFrame(
    [
        (rater, item, argument, style, 10 * len(rater) + argument)
        for item, marks in {"e1": [(8, 4), (6, 5), (7, 3)], "e2": [(2, 1), (4, 2), (3, 0)], "e3": [(10, 5)] * 3}.items()
        for rater, (argument, style) in zip(["ana", "benno", "cy"], marks, strict=True)
    ],
    columns=["rater", "item", "Argument", "Style", "Pages"],
)
RUBRIC = pd.DataFrame({"criterion": ["argument", "Style"], "max": [10, 5], "weight": [3, 1]})


def totals(reviews=REVIEWS, rubric=RUBRIC, **options):
    items = peerrank.grade(reviews, rubric=rubric, method="scavg", **options).items
    return items[items["question"] == "total"].set_index("item")["score"].to_dict()


def test_the_total_is_the_weighted_mean_of_shares_and_only_the_rubric_counts():
    assert totals() == pytest.approx({"e1": 75 * 0.7 + 25 * 0.8, "e2": 75 * 0.3 + 25 * 0.2, "e3": 100})
    result = peerrank.grade(REVIEWS, rubric=RUBRIC, cutoff=50)
    assert [question["question"] for question in result.questions] == ["total", "Argument", "Style"]
    assert [question["scale"][:8] for question in result.questions] == ["0 to 100", "0 to 10 ", "0 to 5 ("]
    assert result.items.dropna(subset="p_cutoff")["question"].unique().tolist() == ["total"]
    assert result.counts["judgements"] == 18


def test_other_shapes_give_the_same_totals():
    long = REVIEWS.melt(["rater", "item"], var_name="criterion", value_name="score")
    assert totals(long) == totals(peerrank.read(REVIEWS)) == totals(rubric=RUBRIC.assign(task="Essay")) == totals()


def test_without_weights_points_add_up():
    assert totals(rubric=RUBRIC.drop(columns="weight"))["e1"] == pytest.approx(100 * 11 / 15)


def test_a_blank_is_never_a_zero():
    reviews = REVIEWS.assign(Style=REVIEWS["Style"].mask(REVIEWS.index == 0))
    assert totals(reviews)["e1"] == pytest.approx(75 * 0.65 + 25 * 0.8)


def test_each_task_has_its_own_rows():
    reviews = pd.concat([REVIEWS.assign(task="one"), REVIEWS.assign(task="two", item="x" + REVIEWS["item"])])
    rows = [("one", "Argument", 10, 3), ("one", "Style", 5, 1), ("two", "Argument", 20, 1), ("later", "Code", 5, 1)]
    total_of_item = totals(reviews, pd.DataFrame(rows, columns=["task", "criterion", "max", "weight"]))
    assert (total_of_item["e1"], total_of_item["xe1"]) == pytest.approx((72.5, 35))


@pytest.mark.parametrize(
    "gold",
    [
        {"e1": 60},
        pd.DataFrame({"item": ["e1"], "grade": [60]}),
        pd.DataFrame({"item": ["e1"], "Argument": [6], "Style": [3]}),
    ],
)
def test_staff_grade_the_total_or_every_criterion(gold):
    assert totals(gold=gold)["e1"] == pytest.approx(60)


def test_the_gradebook_holds_the_total(tmp_path):
    roster = pd.DataFrame({"student": ["x", "y", "z"], "submission": ["e1", "e2", "e3"]})
    result = peerrank.grade(REVIEWS, rubric=RUBRIC, roster=roster, method="scavg", feedback=True, cutoff={"pass": 50})
    assert result.gradebook[["grade", "band", "item"]].values.tolist()[:2] == [
        [72.5, "pass", "e1"],
        [27.5, "below pass", "e2"],
    ]
    assert result.items.set_index("item")["author"]["e1"].tolist() == ["x"] * 3
    result.save(tmp_path)
    page = (tmp_path / "feedback/e1.html").read_text(encoding="utf-8")
    assert all(f"out of {top}<" in page for top in (100, 10, 5))


@pytest.mark.parametrize(
    ("change", "code", "message"),
    [
        ({"max": [5, 5]}, "outside_scale", "outside the rubric's 0 to 5"),
        ({"max": [10, 0]}, "bad_rubric", "max above 0"),
        ({"weight": [1, np.nan]}, "bad_rubric", "needs a weight"),
        ({"weight": [0, 0]}, "bad_rubric", "no criterion with a weight"),
        ({"criterion": ["Style", "style"]}, "bad_rubric", "listed twice"),
        ({"criterion": ["Argument", "Spelling"]}, "column_not_found", "criterion 'Spelling'"),
    ],
)
def test_a_wrong_rubric_is_refused(change, code, message):
    with pytest.raises(peerrank.InputError, match=message) as stop:
        totals(rubric=RUBRIC.assign(**change))
    assert stop.value.code == code


def test_a_misspelt_column_of_weights_is_not_passed_over():
    with pytest.raises(peerrank.InputError, match="'wieght'"):
        totals(rubric=RUBRIC.rename(columns={"weight": "wieght"}))


def test_a_criterion_that_is_left_out_never_counts_unseen(root, tmp_path):
    reviews = root / "examples/course/essay1.csv"
    peerrank.grade(reviews, ignore="Style", method="scavg").save(tmp_path)
    for leaving_out in ({"ignore": "Sty"}, {"reading": tmp_path / "reading.toml"}):
        with pytest.raises(peerrank.InputError, match="'Style'") as stop:
            peerrank.grade(reviews, rubric=root / "examples/course/rubric.csv", **leaving_out)
        assert stop.value.code == "bad_rubric"
