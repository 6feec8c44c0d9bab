"""No sheet that somebody has written on is ever replaced, and one that nobody has written on always is."""

from pathlib import Path

import pandas as pd
import pytest

import peerrank

pytestmark = pytest.mark.usefixtures("beside_examples")

REVIEWS = "examples/class/reviews.csv"
PAIRS = "examples/pairs/round1.csv"
# Each entry has the sheet's file, its column for answers, a printed column, and a run that hands out a sheet of a size.
SHEETS = {
    "plan": ("assignments", "score", "item", lambda size: peerrank.assign("examples/assign/roster.csv", size)),
    "round": (
        "assignments",
        "winner",
        "left",
        lambda size: peerrank.assign("examples/class/roster.csv", size, pairs=True),
    ),
    "regrade": ("regrade", "grade", "score", lambda size: peerrank.grade(REVIEWS, regrade=size)),
    "next pairs": ("next_pairs", "winner", "left", lambda size: peerrank.grade(PAIRS, next_pairs=size)),
    "relabel": (
        "relabel",
        "new label",
        "label",
        lambda size: peerrank.agree("examples/tickets/labels.csv", relabel=size),
    ),
    "texts": (
        "audit",
        "same",
        None,
        lambda size: peerrank.agree("examples/free-text/symptoms.csv", soft="exact", audit=5 * size),
    ),
    "triples": ("audit", "remark", None, lambda size: peerrank.triples("examples/triples/alpha.json", audit=size)),
}
SAVED_BY_EXCEL = [
    {"sep": ";", "decimal": ",", "encoding": "cp1252", "float_format": "%.9g"},
    {"sep": "\t", "encoding": "utf-16"},
    {"encoding": "utf-8-sig"},
]


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize(("name", "answer_column", "printed_column", "run"), SHEETS.values(), ids=SHEETS)
def test_only_a_sheet_that_was_written_on_stops_a_save(name, answer_column, printed_column, run):
    first, second = run(3), run(4)
    path = Path("out", f"{name}.csv")
    first.save("out")
    blank = pd.read_csv(path).iloc[::-1].reset_index(drop=True)
    written_on = [blank.assign(**{column: pd.Series(["7"])}) for column in (answer_column, "", "Anmerkung")]
    written_on.append(pd.concat([blank, pd.Series(["7"], name=blank.columns[-1])], axis=1))
    if printed_column:
        written_on.append(blank.assign(**{printed_column: [7, *blank[printed_column][1:]]}))

    for saved_as in SAVED_BY_EXCEL:
        for sheet in written_on:
            sheet.to_csv(path, index=False, **saved_as)
            before = contents("out")
            with pytest.raises(peerrank.InputError) as stop:
                second.save("out")
            assert stop.value.code == "sheet_filled"
            assert contents("out") == before
        blank.assign(**{answer_column: ""}).to_csv(path, index=False, **saved_as)
        assert path in first.save("out")
    assert path in second.save("out")


@pytest.mark.parametrize(
    "data", ["formats/doccano/spans.zip", "formats/label-studio/export.json", "formats/prodigy-choice.jsonl", REVIEWS]
)
def test_an_untouched_queue_of_any_kind_of_label_is_replaced(data):
    result = peerrank.agree(data, relabel=5)
    assert result.save("out") == result.save("out")


def test_a_file_that_cannot_be_read_is_not_replaced():
    Path("out").mkdir()
    Path("out/regrade.csv").write_bytes(b"PK\x03\x04 a damaged workbook")
    with pytest.raises(peerrank.InputError) as stop:
        peerrank.grade(REVIEWS, regrade=3).save("out")
    assert stop.value.code == "sheet_filled"


def test_staff_grades_go_back_in_from_the_same_folder(cli):
    command = ["grade", REVIEWS, "--out", "out"]
    cli(*command, "--regrade", 3)
    graded = pd.read_csv("out/regrade.csv").assign(grade=[4, 6, 8])
    graded.to_csv("out/regrade.csv", index=False, sep=";")
    filled = Path("out/regrade.csv").read_bytes()
    assert cli(*command, "--regrade", 3).status == 1
    assert cli(*command, "--gold", "out/regrade.csv").status == 0
    for _ in range(2):
        outcome = cli(*command, "--gold", "out/regrade.csv", "--regrade", 3)
        assert outcome.status == 0 and "regrade-2.csv" in outcome.err
    assert Path("out/regrade.csv").read_bytes() == filled
    assert not set(pd.read_csv("out/regrade-2.csv")["item"]) & set(graded["item"])
    assert pd.read_csv("out/items.csv", index_col="item")["score"][graded["item"]].tolist() == [4, 6, 8]


def test_round_after_round_of_pairs_in_one_folder():
    rounds = [PAIRS]
    for name in ("next_pairs.csv", "next_pairs-2.csv", "next_pairs-3.csv"):
        result = peerrank.grade(rounds, next_pairs=10)
        assert Path("out", name) in result.save("out")
        pd.read_csv(f"out/{name}").assign(winner="left").to_csv(f"out/{name}", index=False)
        rounds.append(f"out/{name}")
    assert peerrank.grade(rounds).counts["judgements"] == 180
    with pytest.raises(peerrank.InputError, match=r"next_pairs-3\.csv"):
        result.save("out")
