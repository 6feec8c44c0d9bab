"""Exports that follow their platform's own source, each with the result that it must give."""

from itertools import combinations

import pandas as pd
import pytest

import peerrank
from peerrank import InputError

# Each question's kind, judgements, items and raters.
COUNTS = [
    ("argilla-hub-ranking.jsonl", {}, {"best": "rankings 12 3 3", "tone": "labels 12 4 3"}),
    ("argilla-hub-ranking.jsonl", {"value": "tone"}, {"tone": "labels 12 4 3"}),
    (
        "openreview-worded-rating.json",
        {"value": "recommendation", "order": "Reject,Weak Reject,Borderline,Weak Accept,Accept"},
        {"recommendation": "scores 15 5 15"},
    ),
    ("openreview-journal.json", {}, dict.fromkeys(["claims_and_evidence", "audience"], "labels 15 5 15")),
    ("openreview-wrapped.json", {}, {"rating": "scores 4 2 4"}),
    ("ls-per-item.json", {}, {"state": "labels 16 8 2", "sharp": "scores 16 8 2"}),
    ("ls-nested-choices.json", {}, {"topic": "labels 8 4 2", "tone": "labels 8 4 2"}),
    ("ls-nested-choices.json", {"value": "tone"}, {"tone": "labels 8 4 2"}),
    ("ls-flat-null-user.csv", {}, {"tone": "labels 12 4 9"}),
    ("ls-flat-data-id.csv", {}, {"tone": "labels 12 4 3"}),
    ("ls-flat-data-rating.csv", {}, {"tone": "labels 12 4 3"}),
    ("ls-flat-data-choices.csv", {}, {"tone": "labels 12 4 3"}),
    ("ls-ranker-one-bucket.json", {}, {"sort": "labels 12 6 2"}),
    ("ls-ranker-one-bucket.json", {"empty": "none"}, {"sort": "labels 18 9 2"}),
    ("ls-ranker-one-bucket.json", {"kind": "rankings"}, {"sort": "rankings 6 6 2"}),
    ("label-studio-taxonomy.json", {}, {"topic": "sets 8 4 2", "label": "spans 8 4 2"}),
    ("label-studio-one-id", {"rater": "@file"}, {"choice": "labels 15 5 3"}),
    ("prodigy-field-id.jsonl", {}, {"caption": "text 8 4 2"}),
    ("prodigy-originals-and-review.jsonl", {}, {"choice": "labels 12 4 3"}),
    ("prodigy-choice-per-span.jsonl", {}, {"choice": "labels 12 6 2"}),
    ("prodigy-comment-box.jsonl", {}, {"choice": "labels 15 5 3"}),
    ("prodigy-comment-box.jsonl", {"value": "user_input"}, {"user_input": "text 3 2 3"}),
    *((f"doccano-approved-only{form}.zip", {}, {"label": "labels 12 4 3"}) for form in ("", "-json", "-csv")),
    ("doccano-approved-only.zip", {"format": "doccano"}, {"label": "labels 12 4 3"}),
    ("doccano-meta-user.zip", {}, {"label": "labels 12 4 3"}),
    ("doccano-meta-entities.zip", {}, {"label": "labels 12 4 3"}),
    ("hotcrp-field-named-decision.csv", {}, dict.fromkeys(["Decision", "Novelty"], "scores 15 5 3")),
    ("hotcrp-field-named-decision.csv", {"value": "Decision"}, {"Decision": "scores 15 5 3"}),
    ("hotcrp-sitename.csv", {}, {"Overall merit": "scores 15 5 3"}),
    ("toloka-string-array.tsv", {}, {"topics": "sets 12 4 3"}),
    ("toloka-string-array.tsv", {"split": ",", "kind": "sets"}, {"topics": "sets 12 4 3"}),
    ("toloka-integer-array.tsv", {}, {"boxes": "sets 12 4 3"}),
    ("toloka-integer-array.tsv", {"decimal": ","}, {"boxes": "scores 12 4 3"}),
    ("mturk-entities.csv", {}, {"crowdEntity.entities": "spans 12 4 3"}),
    ("mturk-timers.csv", {}, {"same": "labels 12 4 3"}),
    ("mturk-timers.csv", {"value": "activeTime"}, {"activeTime": "scores 12 4 3"}),
    ("mturk-list-input.csv", {}, {"clear": "scores 18 3 6"}),
    ("canvas-self-assessment.json", {}, dict.fromkeys(["total", "Clarity"], "scores 6 6 6")),
    ("google-quiz.csv", {}, {"Rate each talk": "scores 9 3 3"}),
    ("google-quiz-no-grid.csv", {"item": "Which team"}, {"Overall mark": "scores 9 3 3"}),
    ("preflib-dataset.zip", {}, {"ranking": "rankings 5 3 5"}),
    ("preflib-dataset.zip", {"format": "preflib"}, {"ranking": "rankings 5 3 5"}),
    ("arena-one-hot.csv", {}, {"winner": "rankings 9 3 9"}),
]


@pytest.mark.parametrize(("name", "options", "counts"), COUNTS)
def test_counts(read, cases, name, options, counts):
    questions = read(cases / name, **options).questions.values()
    actual = {
        question.name: f"{question.kind} {len(question)} {len(question.items)} {len(question.raters)}"
        for question in questions
    }
    assert actual == counts


@pytest.mark.parametrize(
    ("name", "options", "code", "cause"),
    [
        ("argilla-ranking/records.json", {"value": "best"}, "ranks_lost", "'best'"),
        ("prodigy-relations.jsonl", {}, "no_judgements", "8 relation"),
        ("toloka-json-array.tsv", {}, "no_judgements", "12 unsupported type"),
        ("ls-paragraph-choices.json", {}, "no_judgements", "unsupported type"),
        ("openreview-to-json.json", {}, "no_judgements", r"to_json\(\) alone drops the replies"),
    ],
)
def test_what_cannot_be_read_says_why(read, cases, name, options, code, cause):
    with pytest.raises(InputError, match=cause) as stop:
        read(cases / name, **options)
    assert stop.value.code == code


def test_argilla_ranks(read, write, cases):
    lost = read(cases / "argilla-ranking")
    assert "best" not in lost.questions and lost.dropped["ranks lost in the export"] == 12
    bare = write("records.json", (cases / "argilla-ranking/records.json").read_text(encoding="utf-8"))
    with pytest.raises(InputError) as stop:
        read(bare, value="best", kind="rankings")
    assert stop.value.code == "ranks_lost"
    assert {"best", "tags"}.isdisjoint(read(bare).questions)
    orders = [order for _, order in read(cases / "argilla-hub-ranking.jsonl")["best"]]
    assert orders == ["a>b>c"] * 4 + ["b>a=c"] * 4 + ["c>a>b"] * 4


def test_an_aside_is_never_graded_unasked(cases):
    with pytest.raises(InputError, match=r"(?s)recommendation.*--order"):
        peerrank.grade(cases / "openreview-worded-rating.json")
    for name, graded in (("hotcrp-scores-keywords.csv", "OveMer"), ("hotcrp-checkboxes.csv", "Overall merit")):
        assert [question.name for question in peerrank.read(cases / name).questions if not question.aside] == [graded]
        assert len(peerrank.grade(cases / name, method="scavg").items) == 5


def raw_agreement(answers):
    """Return the share of the pairs of answers to one item that are equal."""
    agreements = []
    for ((first_item, _), first), ((second_item, _), second) in combinations(answers.items(), 2):
        if first_item == second_item:
            agreements.append(first == second)
    return sum(agreements) / len(agreements)


@pytest.mark.parametrize(
    ("name", "question", "agreement"),
    [
        ("ls-per-item.json", "state", 0.25),
        ("ls-per-item.json", "sharp", 0.5),
        ("prodigy-field-id.jsonl", "caption", 0),
        ("toloka-string-array.tsv", "topics", 1),
        ("toloka-integer-array.tsv", "boxes", 1),
    ],
)
def test_raw_agreement(read, cases, name, question, agreement):
    assert raw_agreement(read(cases / name)[question]) == agreement


def test_choices_on_regions_are_the_same_from_a_flat_export(read, cases):
    flat = read(cases / "ls-flat-per-region.csv")["mood"]
    assert flat == read(cases / "ls-flat-per-region.full.json")["mood"] and flat["1", "1"] == "neg:4-7,pos:0-3"


@pytest.mark.parametrize("name", ["prodigy-originals-and-review.jsonl", "prodigy-review-binary-ner.jsonl"])
def test_reviewed_lines_are_gold_for_the_items_judged(read, cases, name):
    [question] = read(cases / name).questions.values()
    assert len(question.gold) == 4 and set(question.gold) == set(question.item_keys())


def test_a_group_shares_its_reviews(read, cases):
    data = read(cases / "canvas-group", value="total", item="user_id")
    assert data.by_item("total")[:2] == [("101+102", 5), ("101+102", 9)] and len(data["total"]) == 6
    assert data.dropped == {"copy for a group's member": 6}
    roster = cases / "canvas-gradebook-split-names.csv"
    book = peerrank.grade(cases / "canvas-group", value="total", roster=roster, method="scavg").gradebook
    assert book["grade"].tolist() == [7, 7, 7, 7, 5.5, 5.5]


@pytest.mark.parametrize("student", [None, "ID number"])
@pytest.mark.parametrize("roster", ["moodle-grade-export.csv", "moodle-grade-export-numeric-ids.csv"])
def test_nobody_gets_anothers_grade(cases, roster, student):
    result = peerrank.grade(cases / "moodle-backup.mbz", roster=cases / roster, student=student)
    assert result.gradebook["First name"].tolist() == ["Ana", "Ben", "Cho", "Dev", "Eli"]
    assert result.gradebook["grade"].tolist() == result.items.sort_values("item")["score"].round(2).tolist()
    assert result.items.sort_values("item")["mean"].tolist() == pytest.approx([86.7, 33.3, 66.7, 93.3, 33.3], abs=0.05)


def test_a_workshop_without_its_users_is_not_matched_on_id_numbers(root, cases):
    roster = pd.DataFrame({"Last name": list("ABCDEF"), "ID number": range(904, 910)})
    with pytest.raises(InputError, match="whole backup"):
        peerrank.grade(root / "formats/moodle-workshop.xml", value="grade", roster=roster)


@pytest.mark.parametrize("roster", ["canvas-gradebook-anonymous-posting.csv", "canvas-gradebook-split-names.csv"])
def test_canvas_gradebooks(cases, roster):
    book = peerrank.grade(cases / "canvas-reviews.csv", roster=cases / roster, method="scavg").gradebook
    assert book["ID"].astype(int).tolist() == list(range(101, 107))
