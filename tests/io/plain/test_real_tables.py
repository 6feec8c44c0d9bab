"""Tables as people bring them are read rightly, or reading stops and offers the right command."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import peerrank
from peerrank.cli.main import main
from peerrank.io.inspect import inspect
from tests.io.judged import only, read_text

CASES = Path(__file__).parents[2] / "cases/tables"

# Judgements, items, raters and the kind of the first question.
UNAIDED = {
    "pl-freq.csv": "20 3 5 rankings",
    "bt-count.csv": "30 3 1 rankings",
    "bt-wins.csv": "39 4 1 rankings",
    "bt-p1-always.csv": "4 4 1 rankings",
    "fleiss-counts.csv": "66 22 66 labels",
    "cross-table.csv": "170 85 2 labels",
    "row-id-graded.csv": "24 4 3 scores",
    "wide-late-days.csv": "6 3 3 scores",
    "rubric-with-late-days.csv": "105 20 10 scores",
    "writer-taken-for-item.csv": "18 6 3 labels",
    "user-column-blocks-layout.csv": "13 5 3 scores",
    "numbered-annotators.json": "18 6 3 scores",
    "rater-prefixed-questions.csv": "24 5 3 scores",
    "review-slots.tsv": "17 5 17 scores",
    "repeated-header.csv": "24 3 4 labels",
    "two-headers.xlsx": "12 3 2 scores",
    "grid-ranks.csv": "6 4 6 rankings",
    "ranking-as-list.csv": "5 4 5 rankings",
    "rank-lists.jsonl": "6 5 6 rankings",
    "spans-rows.csv": "6 3 2 spans",
    "no-header-distinct.csv": "15 5 3 scores",
    "r-write-table.txt": "10 5 2 scores",
    "criterion-dropped.csv": "20 5 2 labels",
    "webpa-self.csv": "12 4 3 scores",
    "annotator-columns.csv": "93 29 4 scores",
    "stray-cell.xlsx": "2 1 2 scores",
    "fields/abstract-screening.csv": "24 12 2 labels",
    "fields/aufsatz-noten.csv": "18 6 3 scores",
    "fields/baseball.csv": "55 4 1 rankings",
    "fields/best-worst.csv": "12 6 3 rankings",
    "fields/chess.csv": "12 4 1 rankings",
    "fields/club-ballots.csv": "10 4 10 rankings",
    "fields/coded.csv": "20 10 2 labels",
    "fields/crowd.csv": "30 10 5 labels",
    "fields/crowd-full-report.csv": "24 8 6 labels",
    "fields/decisions.csv": "20 8 3 rankings",
    "fields/detox.tsv": "60 10 6 scores",
    "fields/disagree.json": "24 8 5 labels",
    "fields/emotions.csv": "96 8 5 scores",
    "fields/essays.tsv": "20 10 2 scores",
    "fields/eyes.csv": "40 20 2 labels",
    "fields/faces.csv": "150 15 150 labels",
    "fields/facets.csv": "54 6 3 scores",
    "fields/forced-choice.csv": "30 5 3 rankings",
    "fields/galaxy-votes.csv": "482 14 482 labels",
    "fields/grant-panel.xlsx": "15 5 3 scores",
    "fields/hackathon-form.csv": "45 5 3 scores",
    "fields/inference-labels.jsonl": "40 8 40 labels",
    "fields/league-results.csv": "12 4 1 rankings",
    "fields/llm.csv": "30 10 3 scores",
    "fields/moderation-posts.json": "18 6 4 labels",
    "fields/mos.csv": "40 10 4 scores",
    "fields/movies.csv": "40 10 5 scores",
    "fields/radiology-reads.csv": "30 10 3 scores",
    "fields/relevance-judgments.csv": "24 12 2 scores",
    "fields/sensory-panel.csv": "48 6 4 scores",
    "fields/skating-marks.csv": "30 6 5 scores",
    "fields/snow.tsv": "30 10 5 labels",
    "fields/song.csv": "30 6 6 scores",
    "fields/summary-ratings.jsonl": "36 6 18 scores",
    "fields/survey.csv": "24 4 6 scores",
    "fields/direct-assessment.tsv": "80 24 5 scores",
    "fields/chocolats.csv": "192 6 8 scores",
    "fields/skating-components.csv": "162 6 9 scores",
    "fields/camera-traps.csv": "492 15 14 labels",
    "fields/examen-oral.csv": "80 10 4 scores",
    "fields/sxs.csv": "12 3 4 rankings",
    "fields/teams.csv": "24 6 6 scores",
    "fields/translation-scores.tsv": "72 12 3 scores",
    "fields/tweets.csv": "72 20 72 labels",
    "fields/wine.csv": "30 10 3 scores",
    "fields/wordsim.csv": "48 12 4 scores",
}
# What one of the offered commands gives.
OFFERED = {
    "evalica-enum.csv": "10 3 1 rankings",
    "pair-in-one-cell.csv": "12 3 1 rankings",
    "pl-norater.csv": "8 5 8 rankings",
    "nested-by-rater.json": "15 6 3 labels",
    "no-header.tsv": "11 4 3 scores",
    "raters-by-units.csv": "38 11 4 scores",
    "fields/dominance-bouts.csv": "14 5 1 rankings",
    "fields/gauge-study.csv": "15 5 3 scores",
    "fields/mace.csv": "44 12 5 labels",
    "fields/race.csv": "4 5 4 rankings",
    "fields/listening-test.txt": "80 20 9 scores",
    "fields/grant-conflicts.xlsx": "59 16 5 scores",
    "fields/vad.csv": "96 8 32 scores",
}


def sizes(judgements):
    """Return the numbers of judgements, items and raters, and the kind of the first question."""
    counts = judgements.counts
    return f"{counts['judgements']} {counts['items']} {counts['raters']} {judgements.questions[0].kind}"


def run(capsys, *words):
    """Run a command with --json, and return its exit status and what it printed."""
    status = main([*map(str, words), "--json"])
    return status, json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("name", UNAIDED)
def test_unaided(name, capsys):
    judgements = peerrank.read(CASES / name)
    assert sizes(judgements) == UNAIDED[name]
    if judgements.format != "table":
        return
    for warning in judgements.warnings:
        for advice in re.findall(r"give (--[\w-]+ [^.].*)\.$", warning):
            assert run(capsys, "inspect", CASES / name, *shlex.split(advice))[0] == 0, advice


@pytest.mark.parametrize("name", OFFERED)
def test_a_stop_offers_the_right_command_and_all_of_them_work(name, capsys):
    status, printed = run(capsys, "inspect", CASES / name)
    suggestions = printed["error"]["suggestions"]
    commands = re.findall(r"\n  (?:peerrank inspect \S+ --json )?(--.*)", printed["error"]["message"])
    assert status == 1 and 0 < len(commands) == len(suggestions) <= 3
    for command, offer in zip(commands, suggestions, strict=True):
        assert run(capsys, "inspect", CASES / name, *shlex.split(command))[1]["counts"] == offer["counts"]
    assert OFFERED[name] in [sizes(peerrank.read(CASES / name, **offer["options"])) for offer in suggestions]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("german-date.csv", "turned it into a date"), ("pct-mixed.xlsx", "shows 85%"), ("ids-sci.csv", "has rounded")],
)
def test_what_a_spreadsheet_has_spoilt_stops_reading(name, cause):
    with pytest.raises(peerrank.InputError, match=cause):
        peerrank.read(CASES / name)


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("pl-freq.csv", {"method": "pl"}, {"oak": 1.099, "elm": 0.375, "ash": -1.474}),
        ("bt-count.csv", {"method": "bt"}, {"Ivo": 1.480, "Jun": -0.203, "Kai": -1.277}),
        ("bt-wins.csv", {"method": "bt"}, {"Ivo": 1.417, "Jun": 0.186, "Kai": -0.374, "Lea": -1.229}),
        ("rank-lists.jsonl", {"method": "pl"}, {"p": 1.538, "q": 0.934, "r": 0.157, "s": -0.918, "t": -1.710}),
        (
            "pl-norater.csv",
            {"method": "pl", "missing": ["0"]},
            {"oak": 2.031, "elm": 1.511, "ash": 0.890, "yew": -1.920, "fir": -2.512},
        ),
        ("webpa-self.csv", {"method": "scavg"}, dict.fromkeys(["ada", "bo", "cy", "di"], 3.0)),
    ],
)
def test_grades(name, options, expected):
    items = peerrank.grade(CASES / name, reliability=False, intervals=False, **options).items
    assert dict(zip(items["item"], items["score"], strict=True)) == pytest.approx(expected, abs=2e-3)


def test_half_a_win_each_is_a_draw():
    assert "anonymous: Jun = Lea" in only(peerrank.read(CASES / "bt-p1-always.csv"))


def test_ranks_in_a_grid_put_the_first_choice_first():
    assert peerrank.grade(CASES / "grid-ranks.csv", method="pl", intervals=False).items["item"][0] == "Oak"


def test_late_days_are_no_part_of_the_total():
    items = peerrank.grade(CASES / "rubric-with-late-days.csv", criteria="sum", method="scavg").items
    rows = pd.read_csv(CASES / "rubric-with-late-days.csv").dropna(subset="Thesis (5)")
    totals = rows.iloc[:, 2:5].sum(axis=1).groupby(rows["Submission"]).mean()
    assert items.set_index("item")["score"].to_dict() == pytest.approx(totals.to_dict())


def coefficients(data, **options):
    table = peerrank.agree(data, intervals=False, **options).agreement
    return dict(zip(table["coefficient"], table["value"], strict=True))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("fleiss-counts.csv", {"fleiss_kappa": 0.4472, "krippendorff_alpha": 0.4555}),
        ("cross-table.csv", {"cohen_kappa": 0.473}),
        ("spans-rows.csv", {"span_f1_exact": 0.533}),
    ],
)
def test_agreement(name, expected):
    found = coefficients(CASES / name)
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=5e-4)


def test_an_array_of_raters_by_units():
    grid = np.genfromtxt(CASES / "raters-by-units.csv", delimiter=",")
    alpha = coefficients(grid, layout="item-columns", level="ordinal")["krippendorff_alpha"]
    assert alpha == pytest.approx(0.8987, abs=1e-4)
    with pytest.raises(peerrank.InputError, match="--layout item-columns"):
        peerrank.read(grid)


def test_items_join_back_to_their_rows():
    path = CASES / "annotator-columns.csv"
    frame = pd.read_csv(path)
    assert peerrank.read(path).questions[0].items.tolist() == [str(row + 1) for row in frame.dropna(how="all").index]
    for rows in (frame, frame.iloc[::-2]):
        items = peerrank.agree(rows, intervals=False, raters=False).items.set_index("index")
        assert items["reviews"].to_dict() == rows.dropna(how="all").count(axis=1).to_dict()


def test_the_users_layout_wins_over_a_column_named_user():
    read = peerrank.read(CASES / "user-column-blocks-layout.csv", layout="rater-columns")
    assert sizes(read) == "13 5 3 scores"


def test_rounds_of_pairs_under_different_headers_are_one_question(tmp_path):
    rounds = {
        "1.csv": "judge,candidate_chosen,candidate_not_chosen\na,1,2\n",
        "2.csv": "rater,left,right,winner\nb,1,3,right\nb,2,3,\n",
        "3.csv": "judge,model_a,model_b,winner\nc,2,3,model_a\n",
    }
    read = peerrank.read([(name, text.encode()) for name, text in rounds.items()])
    assert only(read) == ["a: 1 > 2", "b: 3 > 1", "c: 2 > 3"]


def test_inspect_gives_each_column_its_role_and_a_sample():
    summary = inspect(CASES / "rater-prefixed-questions.csv").to_dict()
    assert [column["role"] for column in summary["columns"]] == ["item", *["value"] * 6]
    assert summary["sample"][0]["example_id"] == summary["columns"][0]["sample"][0] == "x1"
    [unused] = [column for column in inspect(CASES / "row-id-graded.csv").columns if column["role"] == "not used"]
    assert (unused["column"], unused["reason"]) == ("FormID", "bookkeeping")


def test_many_questions_make_one_short_table(tmp_path):
    rows = [["rater", "item", *(f"q{n}" for n in range(60))], *([r, i, *"12345" * 12] for r in "ab" for i in "xy")]
    read = read_text(tmp_path, "\n".join(map(",".join, rows)))
    assert len(read.questions) == 60 and len(str(inspect(read)).splitlines()) < 25
