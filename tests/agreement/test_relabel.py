"""The queue for relabelling. All data are simulated."""

import json

import numpy as np
import pandas as pd
import pytest

import peerrank
from bench.pools import label_pool


def test_the_queue_asks_able_raters_who_have_not_met_the_item(root, tmp_path):
    labels, gold = (root / f"examples/tickets/{name}.csv" for name in ("labels", "gold"))
    result = peerrank.agree(labels, gold=gold, relabel=40)
    queue = result.relabel
    assert len(queue.drop_duplicates(["item", "rater"])) == 40
    assert queue["priority"].is_monotonic_decreasing
    assert queue.merge(pd.read_csv(labels), on=["item", "rater"]).empty
    assert not set(queue["item"]) & set(pd.read_csv(gold)["item"])
    assert not set(queue["rater"]) & {"gus", "eli", "hal"}
    assert queue["rater"].value_counts().max() <= 16
    first = queue.drop_duplicates("item")
    assert "fay" not in set(first["rater"][first[["label", "alternative"]].isin(["billing", "refund"]).all(axis=1)][:5])

    result.save(tmp_path)
    tasks = json.loads((tmp_path / "relabel.json").read_text(encoding="utf-8"))
    asked = [(task["data"]["item"], rater) for task in tasks for rater in task["data"]["assigned_to"].split(", ")]
    assert sorted(asked) == sorted(zip(queue["item"], queue["rater"], strict=True))
    assert len(tasks) == queue["item"].nunique()


def test_with_nobody_left_to_ask_the_rater_is_blank(table):
    result = peerrank.agree(table("a b a", "a a a"), relabel=1)
    assert result.relabel[["item", "rater"]].to_numpy().tolist() == [["i001", ""]]
    assert "Ask someone new" in " ".join(str(result).split())


def test_tasks_carry_the_items_text_and_an_item_is_asked_once_for_all_questions(root, tmp_path):
    export = root / "formats/label-studio/export.json"
    peerrank.agree(export, relabel=3).save(tmp_path)
    tasks = [task["data"] for task in json.loads((tmp_path / "relabel.json").read_text(encoding="utf-8"))]
    texts = {str(task["id"]): task["data"]["text"] for task in json.loads(export.read_text(encoding="utf-8"))}
    assert [task["text"] for task in tasks] == [texts[task["item"]] for task in tasks]
    assert 1 <= len(tasks) == len({task["item"] for task in tasks}) <= 3


def test_the_queue_beats_an_even_spread():
    frame, truth = label_pool(np.random.default_rng(0), 1500, 8, 8, skill=np.linspace(0.5, 0.9, 8))
    turn = frame.groupby("item").cumcount()
    start = frame[turn < 2]
    queue = peerrank.agree(start, relabel=500).relabel[["item", "rater"]].astype(int)

    def accuracy(more):
        items = peerrank.agree(pd.concat([start, more]), raters=False).items
        return np.mean(items["label"] == truth[items["item"].astype(int)].astype(str))

    assert accuracy(queue.merge(frame)) > accuracy(frame[turn == 2][:500]) + 0.03


def test_answers_to_the_tasks_join_the_old_export(tmp_path):
    def task(number, data, answers):
        choice = {"from_name": "mood", "to_name": "text", "type": "choices"}
        said = [{"completed_by": who, "result": [choice | {"value": {"choices": [label]}}]} for who, label in answers]
        return {"id": number, "data": data, "annotations": said}

    old, new = tmp_path / "old.json", tmp_path / "new.json"
    first = {"Late again.": "bad bad", "Fine, I suppose.": "good bad", "Lovely.": "good good"}
    tasks = [task(at, {"text": text}, enumerate(first[text].split(), 1)) for at, text in enumerate(first, 1)]
    old.write_text(json.dumps(tasks))
    peerrank.agree(old, relabel=1).save(tmp_path / "out")
    (asked,) = json.loads((tmp_path / "out/relabel.json").read_text(encoding="utf-8"))
    new.write_text(json.dumps([task(4, asked["data"], [(3, "good")])]))
    items = peerrank.agree([old, new], item="text").items.set_index("item")
    assert items.loc["Fine, I suppose.", ["label", "reviews"]].tolist() == ["good", 3]
    assert len(items) == 3


@pytest.mark.parametrize(
    ("export", "field"),
    [("review-field.json", "review"), ("boxes-and-choice.json", "image"), ("boxes-and-choice.csv", "image")],
)
def test_a_task_keeps_the_fields_that_its_project_needs(root, tmp_path, export, field):
    path = root / "tests/cases/gates" / export
    peerrank.agree(path, relabel=2).save(tmp_path)
    originals = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    data_of_item = {str(task["id"]): task["data"] for task in originals}
    for task in json.loads((tmp_path / "relabel.json").read_text(encoding="utf-8")):
        assert set(task["data"]) == {field, "item", "task", "assigned_to"}
        assert task["data"][field] == data_of_item[task["data"]["item"]][field]


def test_our_own_fields_are_never_taken_for_answers(root):
    judgements = peerrank.read(root / "tests/cases/gates/choices-after-relabel.csv", item="text")
    assert {question.name for question in judgements.questions} == {"sentiment", "stars", "topics"}
