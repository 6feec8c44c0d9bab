"""Whole jobs under the default settings: what goes to a person, what is estimated, and what stays undecided."""

import json

import pandas as pd
import pytest

from bench.simulate_documents import simulate
from peerrank import Triangle
from peerrank.cli.peergrader import main as peergrader
from tests.workspaces import CASES, EXAMPLE, FOLDERS, answers_of, find_warning, pool, versions


def read_disputes(cli, work, sheet):
    cli("triangle", "queue", work, "--out", sheet)
    return sorted(map(sorted, pd.read_csv(sheet)[["option 1", "option 2"]].to_numpy().tolist()))


def says(text):
    return lambda case: text


# These tests are about which texts agree.


def test_units_and_blood_groups_go_to_a_person(cli, tmp_path):
    work = tmp_path / "work"
    assert cli("triangle", "init", work, "--pool", CASES / "table/a", CASES / "table/b").status == 0
    assert read_disputes(cli, work, tmp_path / "sheet.csv") == [["2 MBq", "2 mBq"], ["A+", "A-"]]
    assert not cli("triangle", "export", work, "--out", tmp_path / "out").err
    rows = (tmp_path / "out/final/p.tsv").read_text(encoding="utf-8").splitlines()
    assert rows[1:] == ["Magnesium\t5 mL\t'=1+1", "Radium\t[undecided] 2 mBq\tok", "Blood\t[undecided] A+\tok"]
    assert pd.read_json(tmp_path / "out/final/p.jsonl", lines=True)["note"][0] == "=1+1"


def test_case_and_punctuation_in_running_text_go_to_a_person(cli, tmp_path):
    assert cli("triangle", "init", tmp_path, "--text", "--pool", CASES / "text/a", CASES / "text/b").status == 0
    expected = [["Let's", "Lets"], ["Stop,", "stop,"], ["US", "us"], ["eat", "eat,"], ["not", "not."]]
    assert read_disputes(cli, tmp_path, tmp_path / "sheet.csv") == expected


@pytest.mark.parametrize(
    ("first", "second", "agreeing_under"),
    [
        ("St.  Ives", "St.\xa0Ives", "written normalised"),
        ("Stop , now !", "Stop, now!", "written normalised"),
        ("O’Keane’s “Wren”", "O'Keane's \"Wren\"", "written normalised"),
        ("« oui »", '"oui"', "written normalised"),
        ("1877–78", "1877-78", "written normalised"),
        ("−3", "-3", "written normalised"),
        ("Nystro\u0308m", "Nyström", "written normalised"),
        ("so — then", "so-then", "written"),
        ("2 mBq", "2 MBq", "normalised"),
        ("A+", "A-", "normalised"),
        ("-", "", "normalised"),
        ("1,5", "1.5", "normalised"),
        ("5′", "5″", "normalised"),
        ("1, 5", "1,5", ""),
        ("the rapist", "therapist", ""),
        ("मेरा नाम", "मेरानाम", ""),
        ("m²", "m2", ""),
    ],
)
def test_which_texts_agree(first, second, agreeing_under):
    for match in "written", "normalised", "exact":
        sources = answers_of(pool({"match": match}, a=[first], b=[second]).result())["source"]
        assert (sources.item() == "agreement") == (match in agreeing_under.split()), match


@pytest.mark.parametrize(("options", "n_open", "backers"), [({}, 2, ""), ({"match": "normalised"}, 1, "a")])
def test_a_reopened_job_compares_answers_and_new_documents_as_at_first(tmp_path, options, n_open, backers):
    Triangle.init(tmp_path, pool=versions(a=["us"], b=["as"]), **options).close()
    with Triangle(tmp_path) as job:
        assert job.add(versions(a=["us", "mBq"], b=["as", "MBq"])).counts["open"] == n_open
        assert answers_of(job.run(says("US")))["annotators"].iloc[0] == backers


# These tests are about the estimated error.


@pytest.mark.parametrize("step", ["export", "replay"])
def test_no_error_is_estimated_without_an_audit(cli, tmp_path, step):
    started = cli("triangle", "init", tmp_path / "work", "--pool", *FOLDERS[:3])
    gold = ["--gold", EXAMPLE / "gold"] if step == "replay" else []
    ended = cli("triangle", step, tmp_path / "work", *gold, "--out", tmp_path)
    for text in started.out, ended.out, (tmp_path / "report.html").read_text(encoding="utf-8"):
        assert "is not known" in text
        assert "estimated error" not in text.lower() and "estimated with" not in text
    estimate = json.loads((tmp_path / "summary.json").read_text(encoding="utf-8"))["estimated_error"]
    assert [estimate[key] for key in ("value", "low", "high", "audited")] == [None, None, None, 0]
    assert pd.read_csv(tmp_path / "curve.csv")["expected_error"].isna().all()


def test_a_target_brings_an_audit_that_can_show_it_is_met():
    gold, annotators = simulate(dict.fromkeys("abc", 0.02), documents=3, rows=50)
    job = Triangle.init(None, pool=annotators, target_error=0.02)
    assert job.result().estimated_error["value"] is None
    result = job.replay(gold)
    estimate = result.estimated_error
    # With no error in n fields, the exact bound is 1 - 0.025 ** (1 / n).
    assert 1 - 0.025 ** (1 / estimate["audited"]) == pytest.approx(0.0197, abs=0.0001)
    assert result.scores["field_error"] <= estimate["high"]
    assert result.curve["expected_error"].iloc[-1] == pytest.approx(estimate["value"])


def test_the_audit_follows_the_target_until_it_is_given():
    job = pool(a="xx", b="xy")
    steps = [
        ({"target_error": 0.01}, 369),
        ({"target_error": 0.1}, 37),
        ({"budget": 0.5}, 0),
        ({"audit": 5}, 5),
        ({"target_error": 0.01}, 5),
        ({"audit": 0}, 0),
    ]
    for changes, audit in steps:
        job.adjust(**changes)
        assert job.result().settings["audit"] == audit
    assert find_warning(job.result(), "target_unchecked").facts == {"audit": 369}


# These tests are about reviewers who are evenly divided.


@pytest.mark.parametrize("options", [{}, {"reliability_from": {"ana": 1.2, "ben": 0.8}}])
def test_an_even_split_stays_undecided_until_a_third_person_comes(options):
    def first_annotator(case):
        return max(case.candidates, key=("Ann Lee", "20", "30", "Bath").__contains__)

    def second_annotator(case):
        return min(case.candidates, key=first_annotator(case).__eq__)

    job = Triangle.init(None, pool=[CASES / "split/a1", CASES / "split/a2"], **options)
    result = job.run({"ana": first_annotator, "ben": second_annotator})
    disputed = result.fields.query("source == 'undecided'")
    assert disputed["row"].tolist() == [1, 2, 3, 4] and disputed["confidence"].max() <= 0.5
    assert result.final["d"]["name"][0].startswith("[undecided]")
    assert find_warning(result, "reviewers_split").facts["n_fields"] == 4
    # Each annotator has eight fields right, and four that are a toss-up.
    assert result.raters["reliability"][:2].tolist() == pytest.approx([10 / 12] * 2, abs=0.01)

    result = job.run({"cy": second_annotator})
    assert result.final["d"].equals(pd.read_csv(CASES / "split/a2/d.tsv", sep="\t", dtype=str))
    assert result.counts["undecided"] == 0


@pytest.mark.parametrize("options", [{}, {"target_error": 0.2, "audit": 1}])
@pytest.mark.parametrize("dissent", ["z", Triangle.NO_ROW])
def test_a_strong_vote_does_not_break_an_even_split(options, dissent):
    job = pool({"reviewer": ["ana", "ben"]}, **dict.fromkeys("abcd", "x" * 30), e="y" + "x" * 29)
    job.run({"ana": says(dissent)})
    result = job.run({"ben": says("x")})
    assert (answers_of(result)["source"].iloc[0], result.counts["open"]) == ("undecided", 0)
    if options:
        job.adjust(**options)
    result = job.run({"cy": lambda case: "x" if "x" in case.candidates else case.candidates[0]})
    assert answers_of(result)[["value", "source"]].iloc[0].tolist() == ["x", "jury"]
    assert result.counts["undecided"] == 0


def test_an_even_split_stays_undecided_if_the_budget_is_spent():
    job = pool({"budget": 0.2}, a="x" * 5, b="y" + "x" * 4)
    replies = iter("xy")
    result = job.run(dict.fromkeys(["ana", "ben", "cy"], lambda case: next(replies)))
    assert find_warning(result, "reviewers_split").facts == {"n_fields": 1, "has_budget": True}
    job.adjust(budget=0.3)
    assert job.run(dict.fromkeys(["ana", "ben", "cy"], says("y"))).final["d0"]["answer"].item() == "y"


def test_three_different_answers_are_an_even_split():
    result = pool(a="xx", b="yx").run({"ana": says("x"), "ben": says("y"), "cy": says("z")})
    assert find_warning(result, "reviewers_split").facts["n_fields"] == 1


# This test is about weights from earlier work.


@pytest.mark.parametrize("team", [["--pool", *FOLDERS[:3]], ["--system", *FOLDERS[:2], "--system", *FOLDERS[2:]]])
def test_peergrader_s_reliabilities_weigh_the_votes(cli, tmp_path, monkeypatch, team):
    monkeypatch.chdir(tmp_path)
    assert cli("-i", CASES / "chain/judges.pgf", "-m", "BT", entry=peergrader).status == 0
    outcome = cli("triangle", "init", "work", *team, "--reliability-from", "judges_userrels.txt", "--json")
    given = json.loads(outcome.out)["settings"]["given_weights"]
    reliabilities = pd.read_csv("judges_userrels.txt", sep=r"\s+", header=None, index_col=0)[1]
    assert given == pytest.approx((reliabilities / reliabilities.median())[list(given)].to_dict())
    with Triangle("work") as job:
        used = {annotator.name: annotator.weight for annotator in job._workspace.job.annotators}
    assert used["cedar"] / used["alder"] == pytest.approx(given["cedar"] / given["alder"])
