"""All of an item's own fields reach those who decide its cases, and nothing that would give the votes away."""

import json

import pandas as pd
import pytest

from peerrank import Triangle
from peerrank.adjudication.review.sources import Sources
from tests.workspaces import CASES


def contents_shown(job):
    cases = []
    job.run(cases.append)
    return {case.item: case.content for case in cases}


def test_a_table_s_own_columns_are_shown_but_not_remarks_gold_or_ignored_ones():
    table = pd.read_csv(CASES / "nli.csv")
    table = table.assign(comment="by " + table["rater"] + table["item"], gold="bug", model="model " + table["item"])
    shown = contents_shown(Triangle.init(None, data=table, pool=[], value="label", ignore="model"))
    assert shown["T2"] == {
        "premise": "A man is playing a guitar on stage number 1.",
        "hypothesis": "Somebody makes music at place 1.",
    }


def test_a_table_with_a_column_for_each_rater_shows_its_texts():
    table = pd.read_csv(CASES / "nli.csv").pivot(index=["item", "premise", "hypothesis"], columns="rater")["label"]
    options = {"layout": "rater-columns", "item": "item", "value": ["ana", "ben", "cho"]}
    shown = contents_shown(Triangle.init(None, data=table.reset_index(), pool=[], **options))
    assert list(shown["T2"]) == ["premise", "hypothesis"]


def test_a_sheet_and_added_items_have_every_field(tmp_path):
    tasks = json.loads((CASES / "qa.json").read_text(encoding="utf-8"))
    Triangle.init(tmp_path, data=tasks[:1], pool=[]).close()
    with Triangle(tmp_path) as job:
        job.add(data=tasks)
    with Triangle(tmp_path) as job:
        job.queue(tmp_path / "sheet.csv")
    expected = ["prompt: {prompt}\nresponse: {response}".format(**task["data"]) for task in tasks]
    assert pd.read_csv(tmp_path / "sheet.csv")["text"].tolist() == expected


def test_prodigy_s_own_fields_and_a_rater_s_are_left_out():
    task = {"text": "Why?", "reply": [{"role": "bot", "says": "So."}], "_input_hash": 1, "_task_hash": 2}
    lines = [
        task | {"answer": answer, "_view_id": "html", "_annotator_id": name}
        for name, answer in (("ana", "accept"), ("ben", "reject"))
    ]
    (content,) = contents_shown(Triangle.init(None, data=lines, pool=[])).values()
    assert content == {"text": "Why?", "reply": "role: bot\nsays: So."}


@pytest.mark.parametrize(("has_folder", "code"), [(False, "no_sources"), (True, "sources_missing")])
def test_an_image_that_cannot_be_shown_is_named(tmp_path, has_folder, code):
    (tmp_path / "ab12-ledger-1.png").touch()
    (tmp_path / "2.png").touch()
    ballots = Triangle.init(None, data=CASES / "ls-img.json", pool=[])._workspace.job.ballots
    (warning,) = Sources(tmp_path if has_folder else None).warn_of_missing(ballots)
    missing = [3] if has_folder else [1, 2, 3]
    assert (warning.code, warning.facts["names"]) == (code, [f"ab12-ledger-{number}.png" for number in missing])
