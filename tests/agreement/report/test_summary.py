"""What the summary says, and how much of it. All data are simulated or invented."""

import json

import numpy as np
import pandas as pd
import pytest

import peerrank
from bench.pools import label_pool, score_pool
from peerrank.notices import condense


def flowed(result):
    return " ".join(str(result).split())


def test_it_says_who_confuses_what_and_what_a_flag_means(root):
    result = peerrank.agree(root / "examples/tickets/labels.csv")
    assert "consensus is 'refund', 'fay' gives 'billing'" in flowed(result)
    assert "'gus' (no better than guessing)" in flowed(result)
    assert result.rater_labels.set_index(["rater", "label"])["instead"]["fay", "refund"] == "billing"


@pytest.mark.parametrize("measure", ["levenshtein", "jaccard"])
def test_spelling_is_not_called_meaning(root, measure):
    result = peerrank.agree(root / "examples/free-text/symptoms.csv", soft=measure)
    assert "mean the same" not in flowed(result)
    assert "meaning" not in (flowed(result) + result._files()["report.html"]()).replace("not meaning", "")


@pytest.mark.parametrize(("items", "reviews", "skill"), [(60, 7, 0.9), (400, 3, 0.85), (100, 7, 1.0)])
def test_five_random_raters_of_seven_are_flagged(items, reviews, skill):
    frame, _ = label_pool(np.random.default_rng(0), items, 7, reviews, skill=np.array([skill] * 2 + [0.0] * 5))
    raters = peerrank.agree(frame).raters
    assert raters["flag"].tolist() == [""] * 2 + ["at chance"] * 5
    assert (raters["weight"] > 0).tolist() == [True] * 2 + [False] * 5


def test_so_are_five_random_scorers_and_the_consensus_does_without_them():
    rng = np.random.default_rng(0)
    frame, _ = score_pool(rng, 80, 7, 7, noise=0.3, leniency=0.0)
    frame["score"] = frame["score"].where(frame["rater"] < 2, rng.permutation(frame["score"]))
    result = peerrank.agree(frame)
    assert result.raters["flag"].tolist() == [""] * 2 + ["at chance"] * 5
    careful = frame[frame["rater"] < 2].groupby("item")["score"].mean()
    assert np.corrcoef(result.items["label"], careful[result.items["item"].astype(int)])[0, 1] > 0.99


@pytest.mark.parametrize("seed", range(3))
def test_where_all_guess_it_says_so(seed):
    result = peerrank.agree(label_pool(np.random.default_rng(seed), 150, 7, 7, skill=0.0)[0])
    assert (result.raters["flag"] == "").all()
    assert "none can be singled out" in flowed(result)


def test_many_questions_are_one_short_table():
    rng = np.random.default_rng(0)
    frame = label_pool(rng, 12, 3, 3)[0][["item", "rater"]]
    frame = frame.join(pd.DataFrame(rng.choice(["yes", "no"], (36, 20))).add_prefix("q"))
    result = peerrank.agree(frame, value=list(frame.columns[2:]))
    assert len(str(result).splitlines()) < 35
    assert "Of 20 questions" in str(result)
    assert [warning.code for warning in result.warnings].count("few_items") == 20
    assert sum("two or more raters" in line for line in condense(result.warnings)) == 1
    assert result.agreement["question"].nunique() == 20


def test_sets_show_swaps_misses_and_extras(table):
    cells = peerrank.agree(table("a+b a+b c", "a+b a+b c", "a+c a c+a")).rater_confusions.query("rater == 'r2'")
    assert cells.set_index(["consensus", "label"])["count"].to_dict() == {
        ("a", "a"): 2,
        ("b", "c"): 1,
        ("b", "(none)"): 1,
        ("c", "c"): 1,
        ("(none)", "a"): 1,
    }


def test_spans_are_shown_as_their_words(tmp_path):
    text = "Ada Byron met Charles in London"

    def annotation(rater, *spans):
        values = [
            {"start": text.index(words), "end": text.index(words) + len(words), "text": words, "labels": [label]}
            for label, words in spans
        ]
        return {
            "completed_by": rater,
            "result": [{"from_name": "ner", "to_name": "text", "type": "labels", "value": value} for value in values],
        }

    right = ("PER", "Ada Byron"), ("PER", "Charles"), ("LOC", "London")
    annotations = [annotation(1, *right), annotation(2, *right), annotation(3, ("PER", "Ada"), ("ORG", "London"))]
    path = tmp_path / "ner.json"
    path.write_text(json.dumps([{"id": 1, "data": {"text": text}, "annotations": annotations}]))
    result = peerrank.agree(path, relabel=1)
    assert result.items["label"][0] == "PER 0-9; PER 14-21; LOC 25-31"
    assert result.items["words"][0] == "PER “Ada Byron”; PER “Charles”; LOC “London”"
    assert "LOC “London”" in str(result)
    assert "25-31" not in str(result) + result._files()["report.html"]()
    cells = result.rater_confusions.query("rater == '3'").set_index(["consensus", "label"])["count"]
    assert cells.to_dict() == {("PER", "PER"): 1, ("PER", "(none)"): 1, ("LOC", "ORG"): 1}


def test_a_rare_slip_is_not_called_a_habit(table):
    assert "takes" not in flowed(peerrank.agree(table(*["a b " * 300] * 4, "c b " * 8 + "a b " * 292)))
