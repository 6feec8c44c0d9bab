import pandas as pd
import pytest

from peerrank import InputError, Triangle
from peerrank.adjudication.align.spans import parse_spans, split_into_places
from tests.workspaces import find_warning, write_spans


@pytest.fixture
def job(tmp_path):
    return Triangle.init(None, data=write_spans(tmp_path / "spans.jsonl"), pool=[])


def test_spans_are_accepted_one_by_one_and_exported_with_their_words(job):
    assert job.result().fields.query("source == 'agreement'")["words"].tolist() == ["PER: Jordan Lee"]
    assert job.result().counts["open"] == 3
    gold = "LOC 68-74; ORG 15-28; ORG 79-97; PER 43-53"
    result = job.replay(pd.DataFrame({"item": [1], "spans": [f"{gold}; DATE 5-13"]}))
    words = "ORG: Acme Holdings; PER: Jordan Lee; LOC: Jordan; ORG: Bank of Washington"
    assert result.final["task1"].to_numpy().tolist() == [["1", gold, words]]
    assert (result.counts["items"], result.scores["field_error"]) == (1, pytest.approx(1 / 5))


def test_a_span_inside_one_that_all_have_is_a_place_of_its_own():
    assert split_into_places({0: parse_spans("ORG 0-18; LOC 8-18"), 1: parse_spans("ORG 0-18")}) == [
        {0: "ORG 0-18", 1: "ORG 0-18"},
        {0: "LOC 8-18", 1: ""},
    ]
    assert split_into_places({0: [], 1: []}) == [{0: "", 1: ""}]


def test_a_sheet_shows_the_words_and_its_corrections_are_checked(job, tmp_path):
    job.queue(tmp_path / "ana.csv", "ana")
    sheet = pd.read_csv(tmp_path / "ana.csv").head(1)
    assert "ORG 15-28 (ORG: Acme Holdings)" in sheet.to_numpy()
    for typed, cause in (
        ("ORG 15-999", "past the end"),
        ("ORG 9-3", "not a span"),
        ("Acme", "not a span"),
        ("OGR 15-19", "review page"),
    ):
        with pytest.raises(InputError, match=cause):
            job.submit(sheet.assign(correction=typed))
    job.submit(sheet.assign(correction="org 15-19"))
    assert job.result().fields["words"][0] == "ORG: Acme"


def test_a_function_s_odd_answer_is_kept_with_a_warning(job):
    warning = find_warning(job.run(lambda case: "OGR 15-19"), "unusual_answers")
    assert set(warning.facts["answers"]) == {"OGR: Acme"}
