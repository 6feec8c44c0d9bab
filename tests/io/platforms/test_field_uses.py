"""Every field and record of an export is used or named with the reason, and what stands beside a judgement is kept."""

import csv
import json
import pickle
import random
import shlex
from contextlib import suppress

import pandas as pd
import pytest

import peerrank
from peerrank import InputError
from peerrank.data.names import header_key
from peerrank.io.advice import as_flags

FILES = [
    *("formats/label-studio/*.*", "formats/prodigy-*.jsonl", "formats/argilla/*.json", "formats/mturk-*.csv"),
    *(
        "formats/toloka.tsv",
        "formats/round-reviews.csv",
        "formats/hotcrp-*.csv",
        "formats/easychair-*.csv",
        "formats/google-forms.csv",
    ),
    *("formats/arena-*.json", "tests/cases/platforms/[alhpt]*.*", "tests/cases/platforms/mturk*"),
    "tests/cases/platforms/google-quiz.csv",
]


PAIR = {"completed_by": 1, "result": [{"from_name": "p", "type": "pairwise", "value": {"selected": "left"}}]}
STOPS = {
    "ranks.csv": "Timestamp,Rank [A],Rank [B]\n2025-03-04,1,2\n2025-03-05,2,1\n",
    "one.csv": "ID,Start time,Completion time,Email,Team,Mark\n1,,,a@x,Red,3\n2,,,b@x,Red,4\n",
    "lists.json": [{"id": "r", "q.responses": [["a", "b"], ["a", "b"]], "q.responses.users": ["u", "v"]}],
    "pair.json": [{"id": 1, "data": {"old": "x", "new": "y"}, "annotations": [PAIR]}],
    "ana.jsonl": [{"id": 1, "text": text, "label": ["a"], "Comments": []} for text in "pq"],
}


def records_in(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        if path.suffix == ".jsonl":
            return [json.loads(line) for line in stream]
        if path.suffix == ".json":
            return json.load(stream)
        return list(csv.DictReader(stream, delimiter="\t" if path.suffix == ".tsv" else ",", restval=""))


def saved(records, path):
    if path.suffix in (".json", ".jsonl"):
        path.write_text(json.dumps(records), encoding="utf-8")
    else:
        pd.DataFrame(records).to_csv(path, index=False)
    return path


@pytest.mark.parametrize("pattern", FILES)
def test_every_field_has_a_use_or_a_reason(root, tmp_path, pattern):
    rng = random.Random(pattern)
    tried = 0
    for path in (path for path in sorted(root.glob(pattern)) if path.suffix not in (".zip", ".png")):
        records = [{**record, "zz": rng.choice(["north", "south"])} for record in records_in(path)]
        with suppress(InputError):
            data = peerrank.read(saved(records, tmp_path / path.name))
            uses = {header_key(use.column): use for use in data.columns}
            assert {header_key(name) for record in records for name in record} <= uses.keys(), path.name
            assert all(bool(use.reason) == (use.role == "not used") for use in uses.values()), path.name
            assert pickle.loads(pickle.dumps(data)).counts == data.counts
            tried += 1
    assert tried


# Exports in which a record answers one question, so that used and left out must add up to the records.
ONE_QUESTION_A_RECORD = [
    *("formats/prodigy-choice.jsonl", "formats/prodigy-binary.jsonl", "formats/mturk-batch.csv", "formats/toloka.tsv"),
    *("formats/hotcrp-scores-anonymous.csv", "formats/arena-battles.json"),
    *(
        f"tests/cases/platforms/{name}"
        for name in ("arena-one-hot.csv", "mturk-entities.csv", "ls-flat-data-rating.csv")
    ),
    *(f"tests/cases/platforms/{name}" for name in ("prodigy-choice-per-span.jsonl", "toloka-string-array.tsv")),
]


@pytest.mark.parametrize("name", ONE_QUESTION_A_RECORD)
def test_every_record_is_used_or_counted(root, tmp_path, name):
    rng = random.Random(name)
    records = [record for record in records_in(root / name) if any(record.values())]
    for _ in range(8):
        drawn = rng.choices(records, k=2 * len(records))
        counts = peerrank.read(saved(drawn, tmp_path / (root / name).name)).counts
        assert counts["judgements"] + sum(counts["dropped"].values()) == len(drawn)


@pytest.mark.parametrize(
    ("path", "column", "values"),
    [
        ("formats/label-studio/export.json", "text", "Mira loved the ferry to Oslo."),
        ("formats/label-studio/export.csv", "text", "Mira loved the ferry to Oslo."),
        ("formats/doccano/classification.zip", "text", "Mira loved the ferry to Oslo."),
        ("formats/argilla/records.json", "text", "Mira loved the ferry to Oslo."),
        ("formats/prodigy-choice.jsonl", "_view_id", "choice"),
        ("formats/mturk-two-per-hit.csv", "Input.note_id", "n1"),
        ("formats/toloka.tsv", "ASSIGNMENT:status", "APPROVED"),
        ("formats/hotcrp-reviews.csv", "expertise", "2"),
        ("formats/easychair-review.csv", "confidence", "2"),
        ("formats/openreview-v2.json", "confidence", "2"),
        ("formats/moodle-workshop.xml", "weight", "1"),
        ("formats/cmt-reviews.xls", "Reviewer Email", "ana@example.org"),
        ("formats/canvas", "assessment_type", "peer_review"),
    ],
)
def test_other_fields_stand_beside_each_judgement(root, path, column, values):
    question = peerrank.read(root / path, context=[column]).questions[0]
    assert len(question.context[column]) == len(question) and values in question.context[column]


@pytest.mark.parametrize(
    ("path", "known"), [("moodle-workshop.xml", True), ("google-forms.csv", True), ("canvas", False)]
)
def test_a_review_has_its_time_where_the_export_does(root, path, known):
    times = peerrank.read(root / "formats" / path, context=["@time"]).questions[0].context.times("@time")
    assert (times > 1e9).all() if known else pd.isna(times).all()


@pytest.mark.parametrize(
    "path", ["label-studio/export.json", "label-studio/export.csv", "argilla/records.json", "brat"]
)
def test_the_text_of_spans_is_kept(root, path):
    data = peerrank.read(root / "formats" / path)
    [question] = [question for question in data.questions if question.kind == "spans"]
    assert data.texts[question.item_keys()[0]][24:28] == "Oslo"


@pytest.mark.parametrize(
    ("name", "options", "readings"),
    [
        ("label-studio-one-id", [], ["--rater @file", "--rater annotator"]),
        ("google-quiz-no-grid.csv", [], ["--item"]),
        ("ranks.csv", [], ["--kind rankings", "--layout rank-columns", "--kind scores"]),
        ("one.csv", [], ["--item Team"]),
        ("lists.json", [], ["--value q --kind sets"]),
        ("pair.json", [], ["--sides old,new"]),
        ("ana.jsonl", [], ["--item text"]),
    ],
)
def test_the_advice_of_a_stop_works(cli, cases, write, name, options, readings):
    cases = write(name, STOPS[name]).parent if name in STOPS else cases
    stop = json.loads(cli("inspect", cases / name, *options, "--json").out)["error"]
    for reading, suggestion in zip(readings, stop["suggestions"], strict=False):
        flags = as_flags(suggestion["options"])
        assert flags.startswith(reading) and flags in stop["message"]
        outcome = cli("inspect", cases / name, *shlex.split(flags), "--json")
        assert json.loads(outcome.out)["counts"] == suggestion["counts"]
    assert len(stop["suggestions"]) >= len(readings)
