"""The final tables are safe in a spreadsheet, and our own readers get their exact text back."""

import csv
import json

import pandas as pd
import pytest

from peerrank import InputError, Triangle

FORMULAS = ["=1+1", "+44 20", "-", "- 5", "@home", "'=kept", '="007"', '=HYPERLINK("a","b")']
HARMLESS = ["-5", "'tis", '"', "two\n=lines", "é"]
TABLE = pd.DataFrame(
    [(f"entry {number}", text) for number, text in enumerate(FORMULAS + HARMLESS)], columns=["key", "=note"]
)


def export(table, folder):
    Triangle.init(None, pool={"a": {"d": table}, "b": {"d": table}}).result().save(folder)
    return folder / "final"


def read_back(final):
    return Triangle.init(None, pool={"a": final, "b": {}}, match="exact", budget=0).result().final["d"]


def test_the_tsv_is_guarded_and_the_json_lines_are_exact(tmp_path):
    final = export(TABLE, tmp_path)
    with (final / "d.tsv").open(encoding="utf-8", newline="") as file:
        cells = [row[1] for row in csv.reader(file, delimiter="\t")]
    assert cells == ["'=note", *("'" + text for text in FORMULAS), *HARMLESS]
    records = list(map(json.loads, (final / "d.jsonl").read_text(encoding="utf-8").splitlines()))
    assert records == TABLE.to_dict("records")


@pytest.mark.parametrize("removed", [None, "d.tsv", "d.jsonl"])
def test_a_second_job_and_gold_read_either_file_or_both_exactly(tmp_path, removed):
    final = export(TABLE, tmp_path)
    if removed:
        (final / removed).unlink()
    pd.testing.assert_frame_equal(read_back(final), TABLE)
    job = Triangle.init(None, pool={"a": {"d": TABLE}, "b": {"d": TABLE}}, match="exact")
    assert job.replay(final).scores["field_error"] == 0


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame([["a\ttab", "code\n```\nfence", "x\u2028y"]], columns=["sum", "sum", ""]),
        pd.DataFrame({"name, in full": ["Lee, Ann", "=Roy; Bob"]}),
    ],
    ids=["odd cells and names", "one column with commas"],
)
def test_both_files_together_keep_what_untidy_tsv_could_not(tmp_path, table):
    pd.testing.assert_frame_equal(read_back(export(table, tmp_path)), table)


def test_a_tsv_that_was_only_saved_again_still_matches(tmp_path):
    path = export(TABLE, tmp_path) / "d.tsv"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    pd.testing.assert_frame_equal(read_back(path.parent), TABLE)


@pytest.mark.parametrize(("edited", "other"), [("d.tsv", "d.jsonl"), ("d.jsonl", "d.tsv")])
def test_an_edit_to_one_file_is_never_passed_over(tmp_path, edited, other):
    final = export(TABLE, tmp_path)
    (final / edited).write_bytes((final / edited).read_bytes().replace(b"@home", b"@work"))
    with pytest.raises(InputError, match="Remove the one that is out of date"):
        read_back(final)
    (final / other).unlink()
    assert "@work" in read_back(final)["=note"].tolist()


def test_the_export_of_items_is_gold_for_their_job(tmp_path):
    labels = pd.DataFrame({"item": ["@i", "@i", "j", "j"], "rater": list("abab"), "label": ["+", "+", "-", "-"]})
    job = Triangle.init(None, data=labels, pool=[], kind="labels")
    job.result().save(tmp_path)
    assert "'@i\t'+" in (tmp_path / "final/task1.tsv").read_text(encoding="utf-8")
    for gold in "final", "final/task1.tsv", "final/task1.jsonl":
        assert job.replay(tmp_path / gold).scores["field_error"] == 0


def test_a_quotation_keeps_its_opening_apostrophe(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "p.tsv").write_text("id\tnote\n1\t'-ing' suffix\n", encoding="utf-8")
    with Triangle.init(None, pool=[tmp_path / "a", tmp_path / "b"]) as job:
        assert "'-ing' suffix" in job.result().fields["value"].tolist()
