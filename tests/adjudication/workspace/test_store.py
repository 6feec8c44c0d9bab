import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from peerrank import InputError, Triangle
from peerrank.adjudication.workspace.store import FILE_NAME
from tests.adjudication.workspace import version2
from tests.workspaces import pool, versions

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture
def work(tmp_path):
    with pool(work=tmp_path / "work", a="xx", b="xy") as job:
        job.run(lambda case: "'); DROP TABLE decisions; --")
    return tmp_path / "work"


def execute(work, statement):
    with closing(sqlite3.connect(work / FILE_NAME, isolation_level=None)) as database:
        return database.execute(statement).fetchall()


def test_the_database_itself_refuses_changes(tmp_path):
    work = shutil.copytree(FIXTURES / "version2-text" / "work", tmp_path / "work")
    tables = [name for (name,) in execute(work, "SELECT name FROM sqlite_master WHERE type = 'table'")]
    assert len(tables) == 12
    for table in tables:
        for change in (
            f"UPDATE {table} SET id = id + 99",
            f"DELETE FROM {table}",
            f"REPLACE INTO {table} SELECT * FROM {table}",
        ):
            with pytest.raises(sqlite3.IntegrityError, match="cannot be changed"):
                execute(work, change)


def test_an_answer_stays_text(work):
    assert execute(work, "SELECT action, text FROM decisions") == [("type", "'); DROP TABLE decisions; --")]


def test_init_never_overwrites(work):
    before = (work / FILE_NAME).read_bytes()
    with pytest.raises(InputError) as error:
        pool(work=work, a="p", b="q")
    assert error.value.code == "workspace_exists"
    assert [path.read_bytes() for path in work.iterdir()] == [before]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda work: execute(work, "PRAGMA user_version = 4"), "format version 4, but this peerrank reads up to 3"),
        (lambda work: execute(work, "PRAGMA application_id = 7"), "is not a peerrank workspace"),
        (lambda work: (work / FILE_NAME).write_bytes(b"not a database" * 20), "Cannot use the workspace"),
        (
            lambda work: (work / FILE_NAME).write_bytes((work / FILE_NAME).read_bytes()[:5000]),
            "Cannot use the workspace",
        ),
        (lambda work: (work / FILE_NAME).unlink(), "is not a workspace"),
    ],
)
def test_what_cannot_be_opened_says_why(work, spoil, message):
    spoil(work)
    with pytest.raises(InputError, match=message):
        Triangle(work)


@pytest.mark.parametrize("protocol", ["pool", "layers"])
def test_version_1_still_opens_and_means_the_same(protocol, tmp_path):
    """Never regenerate these files: they stand for the workspaces that people already have."""
    folder = shutil.copytree(FIXTURES / f"version1-{protocol}", tmp_path / "work")
    with Triangle(folder) as job:
        job.result().save(tmp_path / "out")
        for name in "fields.csv", "decisions.csv":
            kept = pd.read_csv(folder / name)
            pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out" / name)[kept.columns], kept)
        roles = ["jury"] if protocol == "pool" else ["jury1", "jury2", "expert"]
        job.queue(tmp_path / "sheets", [f"new={role}" for role in roles], take_over=True)
        sheets = [pd.read_csv(path).assign(choice=1) for path in (tmp_path / "sheets").iterdir()]
        assert sum(job.submit(*sheets).cases.values()) > 0


@pytest.mark.parametrize("name", version2.JOBS)
def test_version_2_still_opens_and_means_the_same(name, tmp_path):
    """Never regenerate these files either."""
    kept = FIXTURES / f"version2-{name}"
    version2.meaning(shutil.copytree(kept / "work", tmp_path / "work"), tmp_path)
    for path in kept.glob("*.csv"):
        old = pd.read_csv(path)
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / path.name)[old.columns], old)
    for path in (kept / "final").iterdir():
        assert (tmp_path / "final" / path.name).read_bytes() == path.read_bytes()


def test_several_people_at_once_never_get_the_same_case(tmp_path):
    Triangle.init(tmp_path, system=[versions(a="x" * 40, b="y" * 40)]).close()

    def work_as(name):
        with Triangle(tmp_path) as job:
            job.run(jury1={name: lambda case: name})

    with ThreadPoolExecutor() as threads:
        list(threads.map(work_as, ["ana", "ben", "cy"]))
    with Triangle(tmp_path) as job:
        decisions = job.result().decisions
    assert len(decisions) == decisions["document"].nunique() == len(execute(tmp_path, "SELECT * FROM showings")) == 40
    assert decisions["chosen"].equals(decisions["reviewer"])


def test_version_3_keeps_its_items_content(tmp_path):
    """`Triangle.init(work, data=CASES / "qa.json", pool=[])` wrote the fixture. Never regenerate it."""
    cases = []
    with Triangle(shutil.copytree(FIXTURES / "version3-items" / "work", tmp_path / "work")) as job:
        job.run(cases.append)
    content = {"prompt": "What is the capital of Australia, and since when?", "response": "Sydney, since 1901."}
    assert {case.item: case.content for case in cases}["1"] == content
