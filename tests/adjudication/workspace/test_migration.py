"""A workspace of version 1 or 2 is migrated as it opens. Released code wrote the fixtures: never regenerate them."""

import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from peerrank import InputError, Triangle
from peerrank.adjudication.workspace import migration, store
from tests.adjudication.workspace import version1

FIXTURES = Path(__file__).parent / "fixtures"
OLD_WORKSPACES = sorted(path.name for path in FIXTURES.glob("version1-*"))


@pytest.fixture(params=OLD_WORKSPACES)
def work(request, tmp_path):
    """Return a copy of a fixture. Its `fields.csv` is what the release that wrote it exported."""
    return shutil.copytree(FIXTURES / request.param, tmp_path / "work")


def query(work, statement):
    with closing(sqlite3.connect(work / store.FILE_NAME)) as database:
        return database.execute(statement).fetchall()


def read_tables(work):
    names = query(work, "SELECT name FROM sqlite_master WHERE type = 'table'")
    return {name: query(work, f"SELECT * FROM {name} ORDER BY id") for (name,) in names}


def read_files(work):
    return {path.name: path.read_bytes() for path in work.iterdir()}


def open_result(work):
    with Triangle(work) as job:
        return job.result()


def make_read_only(monkeypatch):
    """Have SQLite open files as it does on a read-only disk. File permissions would not stop root."""
    connect = sqlite3.connect

    def connect_read_only(path, **options):
        if path == ":memory:":
            return connect(path, **options)
        return connect(f"{Path(path).as_uri()}?mode=ro", uri=True, **options)

    monkeypatch.setattr(sqlite3, "connect", connect_read_only)


def test_every_stored_row_is_kept_and_the_migration_happens_once(work):
    before = read_tables(work)
    open_result(work)
    after = read_tables(work)
    assert query(work, "PRAGMA user_version") == [(3,)]
    assert len(after["forms"]) == len(after["documents"])
    for table, rows in before.items():
        if table in ("settings", "forms"):
            assert set(rows) < set(after[table])
        else:
            assert after[table] == rows
    migrated = read_files(work)
    open_result(work)
    assert read_files(work) == migrated


def test_every_decision_still_decides_its_field(work, tmp_path):
    released = pd.read_csv(work / "fields.csv")
    open_result(work).save(tmp_path / "out")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out/fields.csv")[released.columns], released)


def test_the_migrated_file_is_laid_out_and_protected_like_a_new_one(work, tmp_path):
    open_result(work)
    version1.tie(tmp_path / "new")
    layout = "SELECT name, sql FROM sqlite_master ORDER BY name"
    assert query(work, layout) == query(tmp_path / "new", layout)


@pytest.mark.parametrize("work", ["version1-numbers-tie"], indirect=True)
def test_the_accuracies_are_those_of_a_new_workspace(work, tmp_path):
    """Version 1 gave 0.953 to the annotator whose text is the best guess, and 0.964 to the other."""
    raters = open_result(work).raters
    assert raters["reliability"][0] == pytest.approx(raters["reliability"][1])
    version1.tie(tmp_path / "new")
    pd.testing.assert_frame_equal(raters, open_result(tmp_path / "new").raters)


@pytest.mark.parametrize("work", ["version1-numbers-tie"], indirect=True)
def test_new_answers_are_compared_by_the_marks_in_their_numbers(work):
    with Triangle(work) as job:
        prices = job.run(version1.types_a_number).fields.query("source == 'jury'")
    assert prices[["value", "annotators"]].to_numpy().tolist() == [["£11.0", ""], ["1-2", ""]]


def test_a_read_only_workspace_gives_the_same_result_and_stays_as_it_is(work, monkeypatch):
    before = read_files(work)
    with monkeypatch.context() as patch:
        make_read_only(patch)
        read_only = open_result(work)
    assert read_files(work) == before
    migrated = open_result(work)
    assert read_only.to_json() == migrated.to_json()
    for table in "fields", "decisions", "raters":
        pd.testing.assert_frame_equal(getattr(read_only, table), getattr(migrated, table))


@pytest.mark.parametrize("work", ["version1-numbers-tie"], indirect=True)
def test_a_read_only_workspace_can_be_replayed_but_takes_no_decision(work, monkeypatch):
    make_read_only(monkeypatch)
    with Triangle(work) as job:
        assert job.replay(version1.versions(gold=["£4", "12"])["gold"]).scores["field_error"] == 0
        with pytest.raises(InputError, match="readonly database"):
            job.run(version1.types_a_number)
        assert job.result().decisions.empty


def test_a_migration_that_fails_at_its_last_step_changes_nothing(work, monkeypatch):
    def fail(*_):
        raise sqlite3.DatabaseError("disk I/O error")

    before = read_files(work)
    monkeypatch.setattr(migration, "_find_respellings", fail)
    with pytest.raises(InputError, match="disk I/O error"):
        Triangle(work)
    assert read_files(work) == before


def test_two_who_open_it_at_once_migrate_it_once(work, monkeypatch):
    """Each has a connection of its own, and both have found the workspace old before either takes the lock."""
    both_ready = threading.Barrier(2, timeout=60)

    def migrate_together(database):
        both_ready.wait()
        migration.migrate(database)

    monkeypatch.setattr(store, "migrate", migrate_together)
    with ThreadPoolExecutor(2) as threads:
        first, second = threads.map(open_result, [work, work])
    assert first.to_json() == second.to_json()
    assert query(work, "SELECT COUNT(*) FROM settings WHERE name = 'respellings'") == [(1,)]


@pytest.mark.parametrize("name", ["version2-text", "version2-spans"])
def test_version_2_keeps_every_row_and_gains_the_layout_of_a_new_workspace(name, tmp_path, monkeypatch):
    work = shutil.copytree(FIXTURES / name / "work", tmp_path / "work")
    before = read_tables(work)
    with monkeypatch.context() as patch:
        make_read_only(patch)
        read_only = open_result(work)
    assert query(work, "PRAGMA user_version") == [(2,)]
    assert open_result(work).to_json() == read_only.to_json()
    after = read_tables(work)
    assert after["settings"].pop()[2:] == ("vote_breaks_splits", "true")
    assert after == before | {"contents": []}
    version1.tie(tmp_path / "new")
    for statement in "SELECT name, sql FROM sqlite_master ORDER BY name", "PRAGMA user_version":
        assert query(work, statement) == query(tmp_path / "new", statement)


@pytest.mark.parametrize("work", ["version1-numbers-tie"], indirect=True)
def test_an_old_workspace_still_ignores_case_in_new_documents_and_answers(work):
    with Triangle(work) as job:
        job.add(
            {
                "a": {"new": [{"key": "Dose.", "price": "2 mBq"}]},
                "b": {"new": [{"key": "dose", "price": "2 MBq"}]},
            }
        )
        result = job.run(lambda case: max(case.candidates) + ".")
    assert result.settings["match"] == "normalised"
    assert result.fields.query("document == 'new'")["source"].tolist() == ["agreement", "agreement"]
    assert result.fields.query("source == 'jury'")["annotators"].tolist() == ["b", "b"]


@pytest.mark.parametrize("work", ["version1-numbers-tie"], indirect=True)
def test_an_old_workspace_does_not_settle_a_split_that_nothing_decides(work):
    with Triangle(work) as job:
        result = job.run({"ana": lambda case: min(case.candidates), "ben": lambda case: max(case.candidates)})
    assert (result.counts["showings"], result.counts["undecided"]) == (4, 2)


def test_a_new_job_made_from_a_dataframe_gets_the_same_accuracies_as_one_from_a_file(tmp_path):
    labels = pd.DataFrame({"item": list("iijjkk"), "rater": list("ababab"), "label": list("xyxxyy")})
    labels.to_csv(tmp_path / "labels.csv", index=False)
    from_frame = Triangle.init(None, data=labels, pool=[]).result()
    from_file = Triangle.init(None, data=tmp_path / "labels.csv", pool=[]).result()
    pd.testing.assert_frame_equal(from_frame.raters, from_file.raters)
