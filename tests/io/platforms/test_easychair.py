import shutil

import pytest

from peerrank import InputError


def test_sample(read, expected):
    data = read("easychair-review.csv")
    assert (data.format, list(data.questions)) == ("easychair", ["Overall evaluation", "Reviewer's confidence"])
    assert data["Overall evaluation"] == expected("scores", range(1, 7), [11, 12, 13], lambda score: score - 3)
    assert all(score == int(rater) - 9 for (_, rater), score in data["Reviewer's confidence"].items())
    assert data.questions["Reviewer's confidence"].aside and data.dropped == {"superseded": 1}


def test_the_subreviewer_may_be_the_rater(read):
    scores = read("easychair-review.csv", rater="subreviewer")["Overall evaluation"]
    assert {rater for item, rater in scores if item == "3"} == {"member 11", "member 12", "dev@example.org"}


def test_the_conference_data_names_withdrawn_papers(read, write, sample, tmp_path):
    write("data/review.csv", sample("easychair-review.csv"))
    write(
        "data/submission.csv", [["#", "title", "decision", "deleted?"], [1, "Kept", "", "no"], [2, "Gone", "", "yes"]]
    )
    write("data/author.csv", [["submission #", "email"], [1, "a@x"]])
    data = read(shutil.make_archive(str(tmp_path / "data"), "zip", tmp_path / "data"))
    assert data.dropped == {"superseded": 1, "withdrawn": 3} and data.data.titles["task1", "1"] == "Kept"


def test_a_malformed_score_is_named(read, write, sample):
    with pytest.raises(InputError, match=r"review.csv, line 2: 'Overall evaluation 2'"):
        read(write("review.csv", sample("easychair-review.csv").replace("evaluation: 2", "evaluation 2", 1)))


def test_tracks_that_share_numbers_are_kept_apart(read, write, sample):
    tracks = [write(f"{name}/review.csv", sample("easychair-review.csv")) for name in ("long", "short")]
    assert list(read(*tracks, task="@file").questions["Overall evaluation"].tasks) == ["long", "short"]
