import json
import pickle
import shlex

import pandas as pd
import pytest

import peerrank
from peerrank import InputError, Triangle
from peerrank.errors import OptionError
from tests.workspaces import FOLDERS, answers_of, find_warning, pool, versions

PAIR = versions(a="x", b="y")


def test_functions_as_annotators_and_jury():
    def tidy(text):
        return [{"word": word, "letters": len(word)} for word in text.split()]

    def chatty(text):
        return "Of course!\n```\nword,letters\n" + "".join(f"{word},7\n" for word in text.split()) + "```"

    job = Triangle.init(None, system=[[tidy, chatty]], documents={"note": "harbour lighthouses"})
    result = job.run(jury1=lambda case: str(len(case.context["word"])))
    assert result.final["note"].to_numpy().tolist() == [["harbour", "7"], ["lighthouses", "11"]]
    assert result.raters["rater"].tolist() == ["tidy", "chatty", "jury1"]


def test_answers_before_a_jury_s_failure_are_kept():
    replies = iter(["x", "x", 7])
    job = Triangle.init(None, system=[versions(a="x" * 50, b="y" * 50)])
    with pytest.raises(InputError, match="A jury returns text"):
        job.run(jury1=lambda case: next(replies))
    assert len(job.result().decisions) == 2
    assert job.run(jury1=lambda case: "x").counts["undecided"] == 0


@pytest.mark.parametrize(
    ("options", "agreed"),
    [
        ({"match": "exact"}, [False, False, False]),
        ({}, [False, False, False]),
        ({"match": "normalised"}, [True, False, False]),
        ({"soft": "levenshtein", "similarity": 0.8}, [True, True, False]),
        ({"soft": lambda a, b: 1.0}, [True, True, True]),
    ],
)
def test_what_counts_as_agreement(options, agreed):
    first, second = ["St. Ives", "Harbourside", "tired"], ["st ives", "Harborside", "fatigue"]
    answers = answers_of(pool(options, a=second, b=first, c=first).result())
    assert (answers["source"] == "agreement").tolist() == agreed
    assert answers["value"].tolist() == first


@pytest.mark.parametrize("options", [{"match": "normalised"}, {"soft": lambda a, b: 1.0}], ids=["normalised", "soft"])
def test_numbers_that_differ_never_agree(options):
    differing = [
        *[("£1.10", "£11.0"), ("1-2", "12"), ("1 1/2 à 3", "1 12 à 3"), ("-3", "3"), ("- 3", "3"), (".5", "5")],
        *[("1,000", "1.000"), ("£5", "$5"), ("5%", "5"), ("<5", ">5"), ("9:30", "930"), ("1e-5", "1e5")],
        *[("-£5", "£5"), ("1.2.3", "1.23"), ("1/2", "1-2")],
    ]
    same = [("1,5", "1.5"), ("12.", "12"), ("1–2", "1-2"), ("No. 5,", "no 5"), ("−3", "-3"), ("B-52", "B52")]
    first, second = zip(*differing, *same, strict=True)
    answers = answers_of(pool(options, a=first, b=second).result()).set_index("document")["source"]
    assert [answers[f"d{n}"] for n in range(len(first))] == ["undecided"] * len(differing) + ["agreement"] * len(same)


def test_a_result_pickles_and_its_warnings_have_codes(tmp_path):
    Triangle.init(tmp_path, pool=versions(a=["A+", "x"], b=["A-"]), match="normalised", reviewer="a").close()
    with Triangle(tmp_path) as job:
        result = pickle.loads(pickle.dumps(job.result()))
    assert result.to_dict()["warning_codes"] == ["documents_missing", "symbols_ignored", "not_independent"]
    assert result.final["d0"]["answer"].tolist() == ["A+"]


def test_the_summary_explains_its_numbers():
    job = Triangle.init(None, pool=FOLDERS[:3], audit=15)
    text = " ".join(str(job.result()).split())
    assert "scored on the 150 fields, and on 5 more in rows" in text
    assert "The audit of 15 random fields will" in text and "--audit" not in text
    job.adjust(audit=0)
    assert "--audit N" in str(job.result())


def test_a_reviewer_who_never_comes_is_named_and_can_be_removed(cli, tmp_path):
    work = tmp_path / "my work"
    with Triangle.init(work, pool=versions(a="xx" * 9, b="xx" * 9, c="xy" * 9), reviewer=["ana", "bne"]) as job:
        result = job.run({"ana": lambda case: "z"})
    assert result.awaited == ["bne"] and "waiting for 'bne'" in str(result)
    advice = find_warning(result, "reviewer_absent").split("`")[1]
    assert "No case is open" in cli(*shlex.split(advice)[1:]).out
    assert "Its reviewers are 'ana'" in cli(*shlex.split(advice)[1:]).err
    with Triangle(work) as job:
        job.adjust(remove_reviewer="ana")
        assert job.result().fields["value"].tolist() == result.fields["value"].tolist()
        assert job.result().raters["role"].iloc[-1] == "jury"


def test_removed_rows_are_listed(tmp_path):
    result = pool(a="xx", b="xy").run({"ana": lambda case: Triangle.NO_ROW})
    assert result.removed.to_numpy().tolist() == [["d1", 1, "a long key, number 1 | x", "a; b", "ana"]]
    assert "People removed 1 row" in str(result)
    result.save(tmp_path)
    assert "Rows removed" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.fixture
def export(tmp_path):
    """Five raters label 60 items. On items 0 to 9, cy and dee are alike and wrong; elsewhere they often guess."""
    rows = []
    for item in range(60):
        truth, wrong = ("A+", "A-") if item % 2 else ("A-", "A+")
        for number, rater in enumerate(["ana", "ben", "eve", "cy", "dee"]):
            errs = number > 2 and (item < 10 or item % 4 == number - 3)
            rows.append({"item": item, "rater": rater, "label": wrong if errs else truth})
    pd.DataFrame(rows).to_csv(tmp_path / "labels.csv", index=False)
    return tmp_path / "labels.csv"


def test_reliabilities_from_agree_change_who_wins_and_who_is_asked(export, tmp_path, cli):
    assert cli("agree", export, "--out", tmp_path / "agreed").status == 0

    def outcome(name, *options):
        work = tmp_path / name
        arguments = ["--data", export, "--pool", "ana", "cy", "dee", "--budget", 0, *options]
        assert cli("triangle", "init", work, *arguments).status == 0
        with Triangle(work) as job:
            winners = job.result().final["task1"]["label"].tolist()
            job.adjust(budget=0.02)
            return winners, job.run(dict.fromkeys(["ben", "cy"], lambda case: None)).decisions

    plain, plain_asked = outcome("plain")
    weighed, asked = outcome("weighed", "--reliability-from", tmp_path / "agreed" / "raters.csv")
    assert weighed == ["A-", "A+"] * 30
    assert plain[:10] == ["A+", "A-"] * 5
    assert int(asked["item"][0]) < 10
    assert (asked["reviewer"][0], plain_asked["reviewer"][0]) == ("ben", "cy")


def test_reliabilities_from_grade(tmp_path):
    scores = [
        {"item": n, "rater": rater, "score": n % 9 if rater != "b" else n * 5 % 7}
        for n in range(40)
        for rater in "abcd"
    ]
    peerrank.grade(pd.DataFrame(scores)).save(tmp_path)
    result = pool({"budget": 0, "reliability_from": tmp_path / "raters.csv"}, b="y", a="x").result()
    assert answers_of(result)["value"].tolist() == ["x"]
    assert find_warning(result, "weights_unused").facts["raters"] == ["c", "d"]


def test_an_export_in_any_row_order_with_gaps_and_gold(export):
    frame = pd.read_csv(export).iloc[7:]
    gold = pd.DataFrame({"item": range(60), "label": ["A-", "A+"] * 30})
    results = [Triangle.init(None, pool=[], data=rows).replay(gold) for rows in (frame, frame[::-1])]
    assert results[0].fields.equals(results[1].fields)
    assert results[0].final["task1"]["item"].tolist() == [str(n) for n in range(1, 60)]
    assert results[0].scores["field_error"] == pytest.approx(1 / 60)
    assert Triangle.init(None, pool=[export]).result().counts["raters"] == 5


def test_the_summary_is_plain_json():
    summary = json.loads(pool(a="xx", b="xy").result().to_json())
    assert summary["counts"]["undecided"] == summary["counts"]["open"] == 1
    assert summary["estimated_error"]["low"] is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either --pool or --system"),
        ({"pool": versions(a="x")}, "at least two"),
        ({"system": [versions(a="x", b="x", c="x")]}, "takes two annotators"),
        ({"system": [PAIR, PAIR]}, "named twice"),
        ({"system": [PAIR], "budget": 0.1}, "need --pool"),
        ({"pool": PAIR, "budget": 15}, "share from 0 to 1"),
        ({"pool": PAIR, "budget": 0.1, "target_error": 0.1}, "not both"),
        ({"pool": PAIR, "audit": -1}, "--audit must be"),
        ({"pool": PAIR, "similarity": 0.5}, "needs --soft"),
        ({"pool": PAIR, "rater": "who"}, "only to an export"),
        ({"pool": PAIR, "reviewer": "ana=expert"}, "roles are 'jury'"),
        ({"pool": [str.upper, str.lower]}, "`documents` must say"),
    ],
)
def test_bad_options_leave_nothing_behind(options, message, tmp_path):
    with pytest.raises(OptionError, match=message):
        Triangle.init(tmp_path / "work", **options)
    assert not (tmp_path / "work").exists()


def test_an_export_never_replaces_an_input(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    for folder in first, second:
        pool(a="xy", b="xy").result().save(folder)
    Triangle.init(tmp_path / "work", pool={"a": first / "final", "b": PAIR["b"]}).close()
    with Triangle(tmp_path / "work") as job:
        for result, out in (job.result(), first), (job.replay(second / "final"), second):
            with pytest.raises(InputError) as error:
                result.save(out)
            assert error.value.code == "output_is_input"
    with pytest.raises(InputError, match=r"raters\.csv is an input"):
        pool({"reliability_from": first / "raters.csv"}, a="x", b="y").result().save(first)


def test_an_export_warns_of_another_job_s_documents(tmp_path):
    texts = ["=1+1", "-5", "-", "@home"]
    result = pool(a=texts, b=texts).result()
    result.save(tmp_path)
    result.save(tmp_path)
    assert not result.warnings
    result = pool(a="xyz", b="xyz").result()
    result.save(tmp_path)
    assert find_warning(result, "stale_files").facts["files"] == ["d3.jsonl", "d3.tsv"]


def test_different_symbols_do_not_agree_silently():
    result = pool({"match": "normalised"}, a=["A+", "<a", "✓", "St. Ives"], b=["A-", ">a", "", "St Ives"]).result()
    # A warning that the workspace stored has its code and text, but no facts.
    assert "In 3 fields, texts such as 'A+' and 'A-'" in find_warning(result, "symbols_ignored")


def test_gold_that_contradicts_itself_is_refused():
    labels = pd.DataFrame({"item": ["i", "i", "j", "j"], "rater": ["a", "b", "a", "b"], "label": ["x", "y", "x", "x"]})
    with pytest.raises(InputError, match="different rows for the item 'i'"):
        Triangle.init(None, pool=[], data=labels).replay(labels[["item", "label"]])
