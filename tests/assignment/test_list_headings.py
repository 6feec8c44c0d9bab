"""The first line of a list of one column is a heading, an entry, or a reason to stop."""

import pandas as pd
import pytest

import peerrank


@pytest.fixture
def lists(root):
    return root / "tests" / "cases" / "lists"


def deal(lists, items):
    return peerrank.assign(lists / "judges.csv", pairs=True, items=items, reviews=2)


def dealt(result):
    return {*result.assignments["left"], *result.assignments["right"]}


def test_a_heading_for_people_heads_a_list_of_items_too(lists):
    assert dealt(deal(lists, lists / "pupils.csv")) == {"Amy Li", "Bo Hart", "Cy Ross", "Di Khan"}


@pytest.mark.parametrize("entries", [["Amy Li", "Bo Hart", "Cy Ross"], ["w1", "w2", "w3"]])
def test_an_unknown_first_line_that_is_unlike_the_rest_stops_and_both_remedies_work(lists, tmp_path, entries):
    path = tmp_path / "items.csv"
    path.write_text("\n".join(["Kind", *entries]))
    with pytest.raises(peerrank.InputError) as refusal:
        deal(lists, path)
    assert refusal.value.code == "ambiguous_header"
    for meant in (entries, ["Kind", *entries]):
        path.write_text("\n".join(["id", *meant]))
        assert dealt(deal(lists, path)) == set(meant)


def test_a_first_line_like_the_rest_is_an_item_with_a_warning(lists, tmp_path):
    (path := tmp_path / "items.csv").write_text("Amy Li\nBo Hart\nCy Ross\nDi Khan\n")
    result = deal(lists, path)
    assert dealt(result) == {"Amy Li", "Bo Hart", "Cy Ross", "Di Khan"}
    assert "no_header" in [warning.code for warning in result.warnings]


def test_a_roster_headed_item_gives_a_gradebook(lists, cli, tmp_path):
    assert cli("grade", lists / "round1.csv", "--roster", lists / "items.csv", "--out", tmp_path).status == 0
    gradebook = pd.read_csv(tmp_path / "gradebook.csv")
    assert gradebook["item (roster)"].tolist() == pd.read_csv(lists / "items.csv")["item"].tolist()
    scores = pd.read_csv(tmp_path / "items.csv").set_index("item")["score"]
    assert gradebook["grade"].tolist() == pytest.approx(scores[gradebook["item (roster)"]].tolist(), abs=0.005)
