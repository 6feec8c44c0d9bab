"""A saved reading gives the same judgements of an export, and stops if the export's fields have changed."""

import json
from pathlib import Path

import pytest

import peerrank
from peerrank import InputError
from peerrank.io.reading_file import reading_text
from tests.io.judged import spelt

FORMATS = Path(__file__).parents[3] / "formats"
PATTERNS = [
    *("label-studio/*", "doccano/*", "prodigy-*", "argilla/*", "mturk-*", "toloka.tsv", "brat", "iob", "hotcrp-*"),
    *(
        "easychair-*",
        "round-*",
        "openreview-*.json",
        "canvas",
        "moodle-*",
        "moodle/*.html",
        "*-forms.csv",
        "*-forms.xlsx",
        "preflib/*",
    ),
    *("arena-*", "cmt-*", "*.pgf"),
]
SAMPLES = [path.relative_to(FORMATS).as_posix() for pattern in PATTERNS for path in sorted(FORMATS.glob(pattern))]
TABLES = ["label-studio/export.csv", "mturk-batch.csv", "toloka.tsv", "hotcrp-reviews.csv", "google-forms.csv"]
TABLES += ["easychair-review.csv"]
RECORDS = ["label-studio/export.json", "label-studio/export-min.json", "argilla/records-flat.json"]
RECORDS += ["arena-battles.json", "prodigy-choice.jsonl"]


@pytest.fixture
def saved(tmp_path):
    def save(name, **options):
        path = tmp_path / "reading.toml"
        path.write_text(reading_text(peerrank.read(FORMATS / name, **options)._reading), encoding="utf-8")
        return path

    return save


def described(data):
    questions = [
        (question.name, question.kind, spelt(question, tasks=True), question.gold, getattr(question, "scale", None))
        for question in data.questions
    ]
    return data.format, questions, data.counts, data.columns, data.warnings, data.authors, data.titles


def records_in(name):
    text = (FORMATS / name).read_text(encoding="utf-8")
    return json.loads(text) if name.endswith(".json") else [json.loads(line) for line in text.split("\n") if line]


def stop_of(path, reading):
    with pytest.raises(InputError) as stop:
        peerrank.read(path, reading=reading)
    assert stop.value.code == "columns_changed"
    return str(stop.value)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_saved_reading_gives_the_same_judgements(saved, name):
    assert described(peerrank.read(FORMATS / name, reading=saved(name))) == described(peerrank.read(FORMATS / name))


def test_a_saved_reading_brings_its_options(saved):
    name = "label-studio/export.json"
    options = {"value": "quality", "item": "text", "scale": (0, 9)}
    again = peerrank.read(FORMATS / name, reading=saved(name, **options))
    assert described(again) == described(peerrank.read(FORMATS / name, **options))


@pytest.mark.parametrize("name", TABLES)
def test_any_renamed_column_stops_and_is_named(saved, sample, write, name):
    reading = saved(name)
    delimiter = "\t" if name.endswith(".tsv") else ","
    header, rows = sample(name).split("\n", 1)
    columns = header.split(delimiter)
    for place in range(len(columns)):
        renamed = delimiter.join([*columns[:place], "Region", *columns[place + 1 :]])
        assert "New: 'Region'" in stop_of(write(Path(name).name, f"{renamed}\n{rows}"), reading)


@pytest.mark.parametrize("name", TABLES)
def test_an_added_column_stops_and_is_named(saved, sample, write, name):
    header, rows = sample(name).split("\n", 1)
    delimiter = "\t" if name.endswith(".tsv") else ","
    assert "New: 'Region'." in stop_of(write(Path(name).name, f"{header}{delimiter}Region\n{rows}"), saved(name))


@pytest.mark.parametrize("name", RECORDS)
def test_any_renamed_or_added_field_stops_and_is_named(saved, write, name):
    reading = saved(name)
    records = records_in(name)
    for old in [None, *records[0]]:
        changed = [
            {key: value for key, value in record.items() if key != old} | {"Region": record.get(old, "north")}
            for record in records
        ]
        assert "'Region'" in stop_of(write(Path(name).name, changed), reading)


@pytest.mark.parametrize(
    ("name", "absent", "present"),
    [
        ("label-studio/export.json", "drafts", {"comment_count": 2}),
        ("argilla/records-flat.json", "sentiment.suggestion", {"quality.suggestion.score": 0.9}),
        ("prodigy-choice.jsonl", "_timestamp", {"flagged": True}),
    ],
)
def test_a_platforms_optional_fields_may_come_and_go(saved, write, name, absent, present):
    records = records_in(name)
    assert any(absent in record for record in records)
    later = [{key: value for key, value in record.items() if key != absent} | present for record in records]
    path = write(Path(name).name, later)
    assert described(peerrank.read(path, reading=saved(name))) == described(peerrank.read(path))


def test_other_raters_and_items_do_not_stop_it(saved, sample, write):
    battle = sample("arena-battles.json")[0]
    later = [battle | {"model_a": "new", "judge": f"judge {number}", "question_id": number} for number in range(40)]
    assert peerrank.read(write("later.json", later), reading=saved("arena-battles.json")).counts["raters"] == 40


def test_a_fault_in_a_record_is_not_blamed_on_the_columns(saved, sample, write):
    tasks = sample("label-studio/export.json")
    tasks[0]["annotations"] = 7
    with pytest.raises(InputError, match="'annotations' should be a list") as stop:
        peerrank.read(write("export.json", tasks), reading=saved("label-studio/export.json"))
    assert stop.value.code == "bad_input"
