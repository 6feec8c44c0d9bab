import pandas as pd
import pytest

import peerrank
from peerrank import InputError

SCORES = pd.DataFrame(
    [("ana", "x", 4), ("ben", "x", 5), ("Tara", "x", 7), ("Tom", "x", 8), ("ana", "y", 2), ("Tara", "z", 9)],
    columns=["rater", "item", "score"],
)


def test_the_mean_of_the_staff_is_gold_and_an_item_keeps_its_only_score():
    [question] = peerrank.read(SCORES, gold_from=["tara", "Tom"]).questions
    assert question.gold == {("task1", "x"): 7.5, ("task1", "z"): 9}
    assert question.gold_raters["task1", "x"] == {"Tara", "Tom"}
    assert (question.score.tolist(), question.dropped) == ([4, 5, 2, 9], {"taken as a known answer": 2})


def test_a_rater_who_gave_no_scores_stops_the_reading():
    with pytest.raises(InputError) as stop:
        peerrank.read(SCORES, gold_from="Tim")
    assert stop.value.code == "rater_not_found"
