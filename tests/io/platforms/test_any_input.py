"""What holds for every platform: each claims only its own files, and a damaged one gives our own error."""

import random
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import peerrank
from peerrank import InputError
from peerrank.io.options import ReadOptions
from peerrank.io.platforms import FORMATS
from peerrank.io.source import Source
from tests.fuzz.readers import check_soundness
from tests.io.platforms.mutations import mutated

SAMPLES = {
    "label-studio": "label-studio/*.*",
    "doccano": "doccano/*.zip",
    "prodigy": "prodigy-*.jsonl",
    "argilla": "argilla/*.json",
    "mturk": "mturk-*.csv",
    "toloka": "toloka.tsv",
    "brat": "brat/ana/note[16].ann",
    "iob": "iob/*.conll",
    "hotcrp": "hotcrp-*.csv",
    "round": "round-reviews.csv",
    "easychair": "easychair-*.csv",
    "openreview": "openreview-*.json",
    "canvas": "canvas/*.json",
    "moodle": "moodle-*.xml",
    "google-forms": "google-forms.csv",
    "microsoft-forms": "microsoft-forms.xlsx",
    "preflib": "preflib/*",
    "arena": "arena-*.json",
}
PLAIN = {
    "long.csv": "rater,item,score\na,1,3\n",
    "pairs.csv": "worker,left,right,winner\na,x,y,left\n",
    "models.csv": "task,rater,model_a,model_b,winner\nt,a,x,y,x\n",
    "papers.csv": "paper,title,review,email,score\n1,T,Nice work,a@x,3\n",
    "survey.csv": "Timestamp,Email Address,Team,Score [1-5]\n2025-03-04,a@x,Red,3\n",
    "labels.csv": "id,text,label,annotator,Comments\n1,t,a,x,\n",
    "sets.jsonl": '{"id": 1, "text": "t", "label": ["a"], "annotator": "x"}\n',
    "lists.pgf": "task1 ana a > b\n",
    "cut.json": '[{"id": 1, "data": {',
    "cut.xml": "<?xml version='1.0'?><activity>",
    "cut.zip": "PK\x03\x04",
    "empty.txt": "",
}
PROVEN = ("label-studio", "prodigy", "toloka", "brat", "moodle", "preflib", "round")


def claims(path):
    source = Source(path, ReadOptions())
    return [name for name, module in FORMATS.items() if import_module(module).detect(source)]


@pytest.mark.parametrize("name", FORMATS)
def test_a_format_alone_claims_its_samples_and_has_a_page(root, name):
    assert {tuple(claims(path)) for path in (root / "formats").glob(SAMPLES[name])} == {(name,)}
    assert ("Provisional" in (root / "formats" / f"{name}.md").read_text(encoding="utf-8")) == (name not in PROVEN)


@pytest.mark.parametrize("name", PLAIN)
def test_no_format_claims_a_plain_or_broken_file(write, name):
    assert claims(write(name, PLAIN[name])) == []


@pytest.mark.parametrize("name", FORMATS)
def test_a_forced_format_refuses_another_kind_of_file(read, write, name):
    for other in ("long.csv", "sets.jsonl", "empty.txt"):
        if (name, other) != ("doccano", "sets.jsonl"):
            with pytest.raises(InputError):
                read(write(other, PLAIN[other]), format=name)


@pytest.mark.parametrize("name", FORMATS)
def test_a_sample_of_another_structure_gives_judgements_or_our_error(root, tmp_path, name, tries=40):
    rng = random.Random(name)
    paths = sorted((root / "formats").glob(SAMPLES[name]))
    survivors = 0
    for _ in range(tries):
        path = rng.choice(paths)
        partners = [other for other in paths if other != path and name == "canvas"]
        changed = tmp_path / path.name
        changed.write_bytes(mutated(path.name, path.read_bytes(), rng))
        claims(changed)
        with suppress(InputError):
            check_soundness(peerrank.read([changed, *partners], format=name))
            survivors += 1
    assert survivors


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("data", [1], "export.json, task 101: 'data' should be an object"),
        ("annotations", 7, "export.json, task 101: 'annotations' should be a list"),
        ("id", None, "export.json, task number 1: 'id' is empty"),
    ],
)
def test_an_error_of_structure_names_the_file_the_record_and_the_field(read, write, sample, field, value, message):
    tasks = sample("label-studio/export.json")
    tasks[0][field] = value
    with pytest.raises(InputError, match=message):
        read(write("export.json", tasks), format="label-studio")


def test_battles_without_a_side_are_told_which_fields_they_need(read, write):
    with pytest.raises(InputError, match=r"battles\.json: this format needs the fields 'model_a', 'model_b'"):
        read(write("battles.json", [{"model_b": "x", "winner": "tie"}]), format="arena")


def test_no_format_claims_records_whose_keys_are_numbers():
    source = Source(Path("records"), ReadOptions(), document=[{1: "a", 2: "b"}])
    assert not any(import_module(module).detect(source) for module in FORMATS.values())


def test_records_from_python_may_hold_arrays_and_missing_values():
    record = {"id": "r", 7: pd.NA, "q.responses": np.array([4, 2]), "q.responses.users": np.array(["ana", "ben"])}
    [question] = peerrank.read([record]).questions
    assert (question.raters.tolist(), question.score.tolist()) == (["ana", "ben"], [4, 2])


def test_an_option_that_a_format_cannot_honour_is_refused(read):
    with pytest.raises(InputError, match="--item does not apply"):
        read("openreview-v2.json", item="number")
