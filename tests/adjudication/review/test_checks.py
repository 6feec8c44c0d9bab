"""Typed spans and sets are read as the person meant them, or questioned."""

import pandas as pd
import pytest

from peerrank import InputError, Triangle
from peerrank.adjudication.review.checks import check_answer
from tests.workspaces import MERGER, write_spans

JORDAN = MERGER.rindex("Jordan")


@pytest.fixture
def check(tmp_path):
    """Return a function that checks an answer to the case of the second "Jordan"."""
    ballots = Triangle.init(None, data=write_spans(tmp_path / "spans.jsonl"), pool=[])._workspace.job.ballots
    field = ballots.candidate_field[ballots.texts.index(f"LOC {JORDAN}-{JORDAN + 6}")]
    return lambda text, **options: check_answer(ballots, field, text, **options)


@pytest.mark.parametrize("text", ["ORG: Jordan", "org:Jordan;", f"ORG {JORDAN}-{JORDAN + 6}"])
def test_words_that_occur_twice_are_taken_in_the_disputed_place(check, text):
    assert check(text) == f"ORG {JORDAN}-{JORDAN + 6}"


@pytest.mark.parametrize(
    ("text", "code", "cause"),
    [
        ("LOC: Amman", "bad_answer", "does not have the words"),
        ("LOC: m", "bad_answer", "in 2 places"),
        ("Jordan", "bad_answer", "as in LOC: Jordan"),
        ("LOC: March", "unusual_answer", "disputed 'Jordan' without a label"),
        ("LOC: Jordan; PER: Jordan", "unusual_answer", "both would stay"),
        ("LOC: Jordan; ORG: Lee", "unusual_answer", "covers 'Lee' too"),
    ],
)
def test_spans_that_may_be_a_slip_are_questioned(check, text, code, cause):
    with pytest.raises(InputError, match=cause) as error:
        check(text)
    assert error.value.code == code
    if code == "unusual_answer":
        assert check(text, allow_unusual=True).startswith("LOC ")


def test_a_comma_separates_labels_unless_it_is_part_of_one():
    labels = pd.DataFrame({"item": [1, 1], "rater": ["a", "b"], "tags": ["red;blue", "red, blue;green"]})
    job = Triangle.init(None, data=labels, pool=[], kind="sets", split=";", value="tags")
    ballots = job._workspace.job.ballots
    assert check_answer(ballots, 0, "red, green") == "green; red"
    assert check_answer(ballots, 0, "red, blue") == "red, blue"
