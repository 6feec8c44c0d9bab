import pytest

from peerrank import InputError


def battle(left, right, winner, judge="j", **more):
    return {"question_id": 1, "model_a": left, "model_b": right, "winner": winner, "judge": judge, **more}


def test_sample(read):
    data = read("arena-battles.json")
    battles = ["A>B B=C D>B E>F", "A>B B=C C=D", "A>C C>D D>A F>E"]
    assert data.format == "arena"
    assert data["winner"] == [(f"arena_user_{n}", pair) for n, pairs in enumerate(battles, 1) for pair in pairs.split()]
    assert data.dropped == {"item against itself": 1} and "1 battle ('q12')" in data.warnings


def test_repeats_on_other_questions_count_and_a_judge_may_be_a_list(read, write):
    battles = [battle("A", "B", "model_a", ["gpt", "pair-v2"], question_id=number) for number in (1, 2)]
    assert read(write("b.jsonl", battles))["winner"] == [("gpt/pair-v2", "A>B")] * 2


def test_for_agreement_the_winner_is_flipped_to_match_the_pair(read, write):
    battles = [
        battle("A", "B", "model_a", "x", turn=1),
        battle("B", "A", "model_b", "y", turn=1),
        battle("B", "A", "tie", "y", turn=2),
    ]
    assert read(write("b.json", battles), kind="labels")["winner"] == {
        ("1, turn 1: A vs B", "x"): "first",
        ("1, turn 1: A vs B", "y"): "first",
        ("1, turn 2: A vs B", "y"): "tie",
    }


def test_the_table_variant(read, write):
    path = write(
        "c.csv", [["prompt", "worker", "winner", "left", "right"], [8, 1, "left", "B", "A"], [8, 2, "tie", "A", "B"]]
    )
    assert read(path, format="arena")["winner"] == [("1", "B>A"), ("2", "A=B")]
    assert read(path, kind="labels")["winner"] == {("8: A vs B", "1"): "second", ("8: A vs B", "2"): "tie"}


def test_an_unknown_winner_is_named(read, write):
    with pytest.raises(InputError, match=r"b.jsonl, line 2: the winner is 'error'"):
        read(write("b.jsonl", [battle("A", "B", "tie"), battle("A", "B", "error")]))
