import json

import pandas as pd
import pytest

import peerrank


def test_from_the_example_to_an_audited_kappa(cli, root, tmp_path):
    command = ["agree", root / "examples/free-text/symptom-lists.csv", "--soft", "indel", "--split", ";"]
    first = cli(*command, "--matching", "greedy", "--audit", 12, "--out", tmp_path)
    assert first.status == 0
    assert "audit.csv has 12 pairs" in " ".join(first.out.split())
    sheet = tmp_path / "audit.csv"
    pd.read_csv(sheet).assign(same="different").to_csv(sheet, index=False, sep=";")

    summary = json.loads(cli(*command, "--audited", sheet, "--json").out)
    rows = {row["coefficient"]: row for row in summary["agreement"]}
    assert rows["soft_kappa_audited"]["value"] < rows["soft_kappa"]["value"]
    assert summary["settings"]["soft"] == "indel"


def test_the_report_shows_paraphrases_and_near_misses_as_text(cli, tmp_path):
    rows = ["item,rater,label", "1,a,<b>dry cough", "1,b,<b>dry coughs", "2,a,=knee pain", "2,b,hip pain"]
    (tmp_path / "notes.csv").write_text("\n".join(rows), encoding="utf-8")
    assert cli("agree", tmp_path / "notes.csv", "--soft", "indel", "--out", tmp_path / "out").status == 0
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "Texts taken to be alike" in page
    assert "Near misses" in page
    assert "<b>dry" not in page
    matches = pd.read_csv(tmp_path / "out/matches.csv")
    assert matches[["first", "verdict"]].to_numpy().tolist() == [["<b>dry cough", "same"], ["'=knee pain", "different"]]


def test_an_audit_needs_somewhere_to_go(cli, root):
    outcome = cli("agree", root / "examples/free-text/symptoms.csv", "--soft", "exact", "--audit", 50)
    assert outcome.status == 2
    assert "--out" in outcome.err


def test_a_new_audit_never_replaces_marks(cli, root, tmp_path):
    command = ["agree", root / "examples/free-text/symptoms.csv", "--soft", "exact", "--audit", 10, "--out", tmp_path]
    sheet = tmp_path / "audit.csv"
    sheet.write_text("case,first,second,same\n", encoding="utf-8")
    assert cli(*command).status == cli(*command).status == 0
    pd.read_csv(sheet).assign(same="no").to_csv(sheet, index=False)
    assert "holds answers" in cli(*command).err
    with pytest.raises(peerrank.InputError, match="holds answers"):
        peerrank.agree(command[1], soft="exact", audit=10).save(tmp_path)
    assert set(pd.read_csv(sheet)["same"]) == {"no"}
