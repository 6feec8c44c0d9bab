import json

import pandas as pd
import pytest

from tests.workspaces import EXAMPLE, FOLDERS, example_gold, right_answer


def read_final(folder):
    return {
        path.stem: [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()]
        for path in (folder / "final").glob("*.tsv")
    }


@pytest.fixture
def work(cli, tmp_path):
    assert cli("triangle", "init", tmp_path / "work", "--pool", *FOLDERS, "--reviewer", "ana", "ben").status == 0
    return tmp_path / "work"


def test_sheets_take_the_example_to_its_gold(cli, work, tmp_path):
    cli("triangle", "export", work, "--out", tmp_path / "early")
    assert read_final(tmp_path / "early")["ledger-1"][3][1].startswith("[undecided] A. Lindq")
    while "Wrote" in (queued := cli("triangle", "queue", work, "--out", tmp_path / "sheets").out):
        paths = [line.partition(" to ")[2] for line in queued.splitlines()[:-1]]
        for path in paths:
            sheet = pd.read_csv(path, dtype=str)
            right = [right_answer(d, int(row), c) for d, row, c in sheet[["document", "row", "column"]].to_numpy()]
            choice = [{None: "no row", "": "empty"}.get(text) for text in right]
            sheet.assign(choice=choice, correction=right).to_csv(path, index=False, sep=";")
        assert "Recorded" in cli("triangle", "submit", work, *paths).out
    assert cli("triangle", "submit", work, *paths).status == 1
    status = json.loads(cli("triangle", "status", work, "--json").out)
    assert (status["counts"]["open"], status["counts"]["undecided"]) == (0, 0)

    assert "Wrote final/" in cli("triangle", "export", work, "--out", tmp_path / "out").out
    expected = example_gold()
    expected["ledger-3"][9][1] = "R. Combes"  # All the annotators misread it alike.
    assert read_final(tmp_path / "out") == expected
    assert len(pd.read_csv(tmp_path / "out" / "decisions.csv")) == status["counts"]["showings"]
    assert set(pd.read_csv(tmp_path / "out" / "fields.csv")["source"]) == {"agreement", "jury"}


def test_replay_scores_a_copy(cli, work, tmp_path):
    assert cli("triangle", "adjust", work, "--audit", 500).status == 0
    before = (work / "workspace.sqlite").read_bytes()
    outcome = cli("triangle", "replay", work, "--gold", EXAMPLE / "gold", "--out", tmp_path / "out", "--json")
    summary = json.loads(outcome.out)
    assert (summary["field_error"], summary["wer"], summary["cer"], summary["estimated_error"]["found"]) == (0, 0, 0, 1)
    assert read_final(tmp_path / "out") == example_gold()
    assert "measured against the gold" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert (work / "workspace.sqlite").read_bytes() == before


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["init", "--pool", FOLDERS[0], "nowhere"], 1, "nowhere is not a folder"),
        (["init", "--pool", FOLDERS[0], FOLDERS[0]], 2, "named twice"),
        (["init", "--pool", FOLDERS[0], EXAMPLE / "scans"], 1, "holds no TSV, CSV or JSON"),
        (["init", "--pool", *FOLDERS, "--sources", "nowhere"], 1, "--sources nowhere"),
        (["init", "--pool"], 2, "at least two"),
        (["status"], 1, "is not a workspace"),
    ],
)
def test_mistakes_are_explained(cli, tmp_path, words, status, message):
    outcome = cli("triangle", words[0], tmp_path / "new", *words[1:])
    assert (outcome.status, message in outcome.err) == (status, True), outcome.err
