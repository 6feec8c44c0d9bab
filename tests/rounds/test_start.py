"""`round init` finds each piece's author, says what it could not use, and stops where it would have to guess."""

import sqlite3
import zipfile

import pandas as pd
import pytest

import peerrank
from peerrank.errors import InputError, OptionError
from tests.rounds.classroom import RUBRIC, make_roster, start_round, write_work


def facts_by_code(started):
    return {warning.code: warning.facts for warning in started.status().warnings}


def test_every_unmatched_file_and_everyone_without_work_is_listed(tmp_path):
    roster = make_roster(24)
    strays = [f"untitled ({letter})" for letter in "abcdefg"]
    work = write_work(tmp_path / "in", [*roster["student"][:16], *strays])
    (work / "stu016.doc").write_bytes(bytes.fromhex("d0cf11e0a1b11ae1") + bytes(600))
    started = start_round(tmp_path, roster=roster, work=work)
    facts = facts_by_code(started)
    assert facts["work_unmatched"]["files"] == [f"{name}.txt" for name in strays]
    assert facts["work_missing"]["people"] == roster["student"][16:].tolist()
    assert [name for name, _ in facts["work_left_out"]["files"]] == ["stu016.doc"]
    printed = " ".join(started.status().warnings)
    assert all(name in printed for name in [*strays, *roster["student"][16:]])


def test_an_authors_name_in_their_own_text_is_reported(tmp_path):
    work = write_work(tmp_path / "in", make_roster()["student"])
    (work / "stu000.txt").write_text("By Ana Ruiz\n\nAn essay.")
    (work / "stu001.txt").write_text("Ana Ruiz disagrees with me.")
    assert facts_by_code(start_round(tmp_path, work=work))["author_named"] == {
        "names_by_file": {"stu000.txt": ["Ana Ruiz"]}
    }


def test_a_moodle_download_is_read_from_its_zip(tmp_path):
    with zipfile.ZipFile(tmp_path / "download.zip", "w") as download:
        for number, name in enumerate(make_roster()["name"]):
            download.writestr(f"{name}_{70 + number}_assignsubmission_file/essay.md", f"# Essay {number}")
    status = start_round(tmp_path, work=tmp_path / "download.zip").status()
    assert not status.warnings and status.people["item"].tolist() == status.people["student"].tolist()


def test_a_few_judges_with_many_essays_are_not_their_authors(tmp_path):
    work = write_work(tmp_path / "in", [f"pupil-{number}" for number in range(30)])
    status = start_round(tmp_path, size=6, work=work, pairs=True, reviews=10).status()
    assert status.counts["items"] == 30 and status.people["owed"].tolist() == [25] * 6
    assert [warning.code for warning in status.warnings] == ["roster_of_judges"]


@pytest.mark.parametrize("n_matched", [0, 2])
def test_a_class_whose_files_are_misnamed_is_never_taken_for_judges(tmp_path, n_matched):
    names = [*make_roster()["student"][:n_matched], *(f"essay {letter}" for letter in "abcdefgh"[n_matched:])]
    work = write_work(tmp_path / "in", names)
    with pytest.raises(InputError, match="--judges") as stop:
        start_round(tmp_path, work=work)
    assert stop.value.code == "ambiguous_work" and not (tmp_path / "round" / "round.sqlite").exists()
    advised = peerrank.Round.init(tmp_path / "round", judges=make_roster(), work=work, rubric=RUBRIC, reviews=3)
    assert advised.status().counts["items"] == 8


def test_judges_can_review_the_work_of_a_roster_that_does_not_review(tmp_path):
    judges = pd.DataFrame({"judge": ["mara", "noor"]})
    people = start_round(tmp_path, judges=judges, reviews=2).status().people.set_index("student")
    assert people["owed"].to_dict() == {"mara": 8, "noor": 8} | dict.fromkeys(make_roster()["student"], 0)


def test_a_groups_work_is_one_piece_whoever_handed_it_in(tmp_path):
    roster = make_roster(group=["Red", "Red", "Blue", "Blue", "Green", "Green", "Gold", "Gold"])
    work = write_work(tmp_path / "in", ["stu000", "stu003", "Green", "stu006"])
    (work / "stu007.txt").write_bytes((work / "stu006.txt").read_bytes())
    status = start_round(tmp_path, roster=roster, work=work).status()
    assert status.people["item"].tolist() == roster["group"].tolist() and not status.warnings


def test_different_work_in_one_group_stops_until_it_is_called_individual(tmp_path):
    roster = make_roster(group=list("AABBCCDD"))
    with pytest.raises(InputError, match="--individual"):
        start_round(tmp_path, roster=roster)
    assert start_round(tmp_path, roster=roster, individual=True).status().counts["items"] == 8


def test_a_plan_that_cannot_be_met_stops_and_leaves_nothing(tmp_path):
    with pytest.raises(InputError, match="The most is 7") as stop:
        start_round(tmp_path, reviews=8)
    assert stop.value.code == "too_few_raters" and not list((tmp_path / "round").iterdir())


def test_a_round_is_never_overwritten_and_neither_is_a_folder_of_work(tmp_path):
    start_round(tmp_path)
    with pytest.raises(InputError) as stop:
        start_round(tmp_path)
    assert stop.value.code == "round_exists"
    work = write_work(tmp_path / "work", make_roster()["student"])
    with pytest.raises(InputError, match="own copies"):
        peerrank.Round.init(tmp_path, roster=make_roster(), work=work, rank=True, reviews=3)
    assert len(list(work.iterdir())) == 8


@pytest.mark.parametrize(
    "options",
    [
        {"rank": True, "pairs": True},
        {"pairs": True, "cutoff": 50},
        {"pairs": True, "reviews": 1},
        {"cutoff": 100},
        {"deadline": "next Tuesday"},
    ],
)
def test_options_that_make_no_sense_are_refused(tmp_path, options):
    with pytest.raises(OptionError):
        start_round(tmp_path, **options)


def test_the_log_cannot_be_changed_and_a_later_format_is_not_opened(tmp_path):
    start_round(tmp_path)
    database = sqlite3.connect(tmp_path / "round" / "round.sqlite")
    with pytest.raises(sqlite3.IntegrityError):
        database.execute("DELETE FROM events")
    database.rollback()
    database.execute("PRAGMA user_version = 2")
    database.close()
    with pytest.raises(InputError, match="Upgrade peerrank") as stop:
        peerrank.Round(tmp_path / "round")
    assert stop.value.code == "not_a_round"
