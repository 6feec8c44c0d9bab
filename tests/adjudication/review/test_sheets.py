import pandas as pd
import pytest

from peerrank import InputError, Triangle
from peerrank.errors import OptionError
from tests.workspaces import answers_of, find_warning, pool, versions


@pytest.fixture
def job():
    return Triangle.init(None, system=[versions(a=["x", "x", "x", "x", "=1+1"], b=["y", "y", "y", "y", ""])])


@pytest.fixture
def queue_sheet(tmp_path):
    def sheet(job, name="ana", **options):
        job.queue(tmp_path / f"{name}.csv", name, **options)
        return pd.read_csv(tmp_path / f"{name}.csv", dtype=str, keep_default_na=False)

    return sheet


def test_every_kind_of_answer(job, queue_sheet, tmp_path):
    sheet = queue_sheet(job)
    assert {*sheet.iloc[4][["option 1", "option 2"]]} == {"'=1+1", "(empty)"}
    formula = 1 if sheet["option 1"][4] == "'=1+1" else 2
    sheet.assign(choice=["", "Empty", "no row", "skip", formula], correction=["né", "", "", "", ""]).to_excel(
        tmp_path / "back.xlsx"
    )
    assert job.submit(tmp_path / "back.xlsx").cases == {str(tmp_path / "back.xlsx"): 5}
    final = {name: table["answer"].tolist() for name, table in job.result().final.items()}
    assert final == {"d0": ["né"], "d1": [""], "d2": [], "d3": ["[undecided] x"], "d4": ["=1+1"]}
    assert not job.queue(tmp_path / "more", "ana").cases
    assert len(queue_sheet(job, skipped=True)) == 1


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ({"choice": "3"}, "not an answer"),
        ({"correction": "z"}, "both a choice and a correction"),
        ({"choice": "", "correction": "No row"}, "would become the field's text"),
        ({"case": "c1"}, "not known"),
    ],
)
def test_nothing_is_half_applied(job, queue_sheet, last, message):
    sheet = queue_sheet(job).assign(choice="1")
    sheet.loc[4, list(last)] = list(last.values())
    with pytest.raises(InputError, match=message):
        job.submit(sheet)
    assert job.result().decisions.empty


def test_a_repeated_submission(job, queue_sheet):
    sheet = queue_sheet(job)
    job.submit(sheet.assign(choice=["1", "1", "", "", ""]))
    with pytest.raises(InputError, match="already been submitted"):
        job.submit(sheet.assign(choice=["1", "1", "", "", ""]))
    with pytest.raises(InputError, match="stale: it was already answered differently"):
        job.submit(sheet.assign(choice="2"))
    cases, (warning,) = job.submit(sheet.assign(choice="1"))
    assert cases == {"table": 3}
    assert (warning.code, warning.facts["n_answers"]) == ("answers_repeated", 2)
    assert len(job.result().decisions) == 5


def test_a_stale_submission(job, queue_sheet, tmp_path):
    slow = queue_sheet(job)
    assert "--take-over" in find_warning(job.queue(tmp_path, "ben"), "cases_held")
    job.submit(queue_sheet(job, "ben", take_over=True, limit=2).assign(correction="ben's"))
    with pytest.raises(InputError, match=r"'ben' has answered it since\. Nothing was recorded"):
        job.submit(slow.assign(correction="ana's"))
    assert len(job.result().decisions) == 2
    delivery = job.submit(slow.assign(correction="ana's"), skip_stale=True)
    assert find_warning(delivery, "answers_stale").facts["n_answers"] == 2
    assert answers_of(job.result())["value"].tolist() == ["ben's"] * 2 + ["ana's"] * 3


def test_another_job_s_sheet_is_refused(job, queue_sheet):
    twin = Triangle.init(None, system=[versions(a="xxxxx", b="yyyyy")])
    queue_sheet(job, "ben")
    with pytest.raises(InputError, match="another job"):
        job.submit(queue_sheet(twin).assign(choice=1))


def test_queueing_again_gives_the_same_cases_but_never_loses_answers(job, queue_sheet, tmp_path):
    sheet = queue_sheet(job)
    assert queue_sheet(job).equals(sheet)
    sheet.assign(choice=1).to_csv(tmp_path / "ana.csv", index=False)
    with pytest.raises(InputError, match="have not been submitted"):
        queue_sheet(job)


def test_queueing_again_never_loses_a_column_of_notes(job, queue_sheet, tmp_path):
    queue_sheet(job).assign(remark="ask Ben").to_csv(tmp_path / "ana.csv", index=False, sep=";")
    with pytest.raises(InputError) as stop:
        queue_sheet(job)
    assert stop.value.code == "sheet_filled"


def test_sheets_share_the_work_and_keep_to_the_budget(tmp_path):
    job = pool(
        {"budget": 0.25, "reliability_from": {"ana": 0.6, "ben": 1.4}}, a="x" * 40, b="x" * 40, c="y" * 30 + "x" * 10
    )
    rounds = 0
    while paths := list(job.queue(tmp_path / str(rounds), ["ana", "ben"]).cases):
        sheets = [pd.read_csv(path).assign(correction="x") for path in paths]
        assert pd.concat(sheets)["document"].is_unique
        job.submit(*sheets)
        rounds += 1
    result = job.result()
    assert (len(result.decisions), result.counts["open"]) == (20, 0)
    assert set(result.decisions["reviewer"]) == {"ana", "ben"}
    assert rounds <= 4


def test_a_correction_keeps_its_spelling(job, queue_sheet, tmp_path):
    typed = ["30.0", "007", "1.50", "N/A", "-2.00"]
    queue_sheet(job).assign(correction=typed).to_csv(tmp_path / "back.csv", index=False)
    job.submit(tmp_path / "back.csv")
    assert answers_of(job.result())["value"].tolist() == typed


def test_a_row_cannot_be_both_absent_and_answered(queue_sheet):
    rows = [{"ship": "Halcyon", "cargo": "coal"}, {"ship": "Perpetua", "cargo": "timber"}]
    job = Triangle.init(None, system=[{"a": {"d": rows}, "b": {"d": rows[:1]}}])
    sheet = queue_sheet(job)
    with pytest.raises(InputError, match="another with a text"):
        job.submit(sheet.assign(choice=["1", "no row"]))
    assert job.submit(sheet.assign(choice=["skip", "no row"])).cases == {"table": 2}


def test_an_answer_written_over_a_submitted_skip_is_not_lost(job, queue_sheet, tmp_path):
    sheet = queue_sheet(job)
    job.submit(sheet.assign(choice="skip"))
    sheet.assign(choice="1").to_csv(tmp_path / "ana.csv", index=False)
    with pytest.raises(InputError, match="not been submitted"):
        queue_sheet(job, skipped=True)


def test_a_sheet_is_not_named_like_a_file_of_the_export(job, tmp_path):
    with pytest.raises(OptionError, match="An export could replace"):
        job.queue(tmp_path / "decisions.csv", "ana")


def test_a_skip_does_not_displace_an_answer_on_another_sheet(job, queue_sheet):
    skipped = queue_sheet(job, limit=1).assign(choice="skip")
    answered = queue_sheet(job, "ben", take_over=True, limit=1).assign(correction="ben's")
    job.submit(skipped, answered, skip_stale=True)
    assert answers_of(job.result())["value"].tolist()[0] == "ben's"
