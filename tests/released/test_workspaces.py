"""A workspace of any version opens whole, with all its decisions. The released code wrote the fixtures."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from peerrank import InputError, Triangle
from tests.released import surface, workspace
from tests.workspaces import find_warning

FIXTURES = surface.HERE / "fixtures"
DEFAULTS = {
    **{"id": "", "seed": 0, "budget": None, "target_error": None, "audit": 0, "weights": {}, "sources": None},
    **{"inputs": [], "matching": {}, "dropped": {}, "repaired": 0, "warnings": []},
}


@pytest.fixture(params=workspace.VERSION_1)
def released(request, tmp_path, monkeypatch):
    """Return the fixture's folder. A copy of its workspace is `work`, in the working folder."""
    monkeypatch.chdir(tmp_path)
    workspace.copy_inputs()
    shutil.copytree(FIXTURES / request.param / "work", "work")
    return FIXTURES / request.param


def query_rows(query):
    with closing(sqlite3.connect("work/workspace.sqlite")) as database:
        return database.execute(query).fetchall()


def stored_settings():
    return {name: json.loads(value) for name, value in query_rows("SELECT name, value FROM settings ORDER BY id")}


def assert_holds(new, old, where):
    """Check that every old key has its old value. New keys are allowed."""
    if not isinstance(old, dict):
        assert new == pytest.approx(old), where
        return
    for key, value in old.items():
        assert_holds(new[key], value, f"{where}.{key}")


def test_every_setting_is_set(released):
    unset = [name for name, default in DEFAULTS.items() if stored_settings()[name] == default]
    assert stored_settings().keys() == DEFAULTS.keys()
    assert unset == ["target_error" if released.name == "budget" else "budget"]


def test_each_setting_survives_opening(released):
    """The id is tested through the sheets' case ids, and the sources in the next test."""
    settings = stored_settings()
    with Triangle("work") as job:
        result = job.result()
    limits = {name: settings[name] for name in ("seed", "budget", "target_error", "audit")}
    assert_holds(result.settings, limits | settings["matching"], "settings")
    assert (result.counts["dropped"], result.counts["repaired_rows"]) == (settings["dropped"], settings["repaired"])
    assert [warning for warning in result.warnings if warning.code == "at_init"] == settings["warnings"]
    assert "zed" in find_warning(result, "weights_unused").facts["raters"]
    with pytest.raises(InputError, match="alder"):
        result.save("alder")


def test_the_link_and_the_sources_survive(released):
    ((secret,),) = query_rows("SELECT secret FROM reviewers WHERE name = 'ana'")
    with surface.review_link("work") as link:
        assert link.endswith(f"/r/{secret}/")
        case = surface.ask(f"{link}next", {})[2]["case"]
        assert surface.ask(f"{link}source/{case['id']}")[:2] == (200, "image/png")


@pytest.mark.parametrize("released", workspace.VERSION_3, indirect=True)
def test_opening_version_3_changes_nothing(released):
    with Triangle("work") as job:
        assert job.result().counts["showings"] == len(query_rows("SELECT * FROM decisions")) > 0
    assert query_rows("PRAGMA user_version") == [(3,)]
    assert Path("work/workspace.sqlite").read_bytes() == (released / "work/workspace.sqlite").read_bytes()


@pytest.mark.parametrize("released", [*workspace.VERSION_1, *workspace.VERSION_2, *workspace.VERSION_3], indirect=True)
def test_results_and_case_ids_are_the_released_ones(released):
    """On the way, this submits a sheet that the released code handed out."""
    workspace.meaning(Path("work"), out := Path("out"))
    for path in [released / "next.csv", *released.glob("*ed/*.csv")]:
        old, new = pd.read_csv(path), pd.read_csv(out / path.relative_to(released))
        if path.name == "raters.csv" and released.name in workspace.VERSION_1:
            # The annotators' accuracies have been corrected since version 1. The next test covers them.
            corrected = ["reliability", "low", "high", "weight"]
            old.loc[old["role"] == "annotator", corrected] = new.loc[new["role"] == "annotator", corrected]
        # Only the decisions that the fixture holds have their times fixed.
        columns = [name for name in old if not name.endswith("_at") or path.parent.name == "opened"]
        pd.testing.assert_frame_equal(new[columns], old[columns], obj=str(path.relative_to(released)))
    for path in released.glob("*/summary.json"):
        old = {
            key: value for key, value in workspace.summary(path.parent).items() if key not in ("version", "warnings")
        }
        if not old["estimated_error"]["audited"]:
            old["estimated_error"]["value"] = None  # Earlier releases gave a figure without an audit.
        assert_holds(workspace.summary(out / path.parent.name), old, path.parent.name)


def test_version_1_gets_the_accuracies_of_a_new_workspace(released):
    workspace.meaning(Path("work"), Path("migrated-out"))
    if released.name == "budget":
        # The release of version 2 recorded the same job, so today's code did not make these figures.
        expected = FIXTURES / "version2-pool"
    else:
        expected = Path("new-out")
        workspace.VERSION_1[released.name](Path("new"))
        with Triangle("new") as job:
            job._workspace.change_settings(vote_breaks_splits=True)
        workspace.meaning(Path("new"), expected)
    for stage in "opened", "submitted", "replayed":
        raters = pd.read_csv(f"migrated-out/{stage}/raters.csv")
        pd.testing.assert_frame_equal(raters, pd.read_csv(expected / stage / "raters.csv"))
    assert not pd.read_csv("migrated-out/submitted/raters.csv").equals(pd.read_csv(released / "submitted/raters.csv"))
