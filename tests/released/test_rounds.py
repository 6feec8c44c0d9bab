"""A round that was stored in any version of the format opens whole, and can go on."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from peerrank.rounds.state import State
from peerrank.rounds.store import FORMAT
from tests.released.stored_round import FIXTURES, read_everything
from tests.rounds.classroom import Site


@pytest.mark.parametrize("version", range(1, FORMAT.version + 1))
def test_a_stored_round_shows_what_it_showed_and_takes_more_reviews(version, tmp_path):
    shutil.copytree(FIXTURES / f"round-{version}", tmp_path, dirs_exist_ok=True)
    site = Site(tmp_path / "round")
    with site.store:
        assert read_everything(site) == json.loads((tmp_path / "expected.json").read_text(encoding="utf-8"))
        site.round.adjust(reopen=True)
        assert len(site.do_share("stu005")) == 3


def test_the_latest_stored_round_has_every_kind_of_event(tmp_path):
    shutil.copy(FIXTURES / f"round-{FORMAT.version}" / "round" / FORMAT.file_name, tmp_path)
    with closing(sqlite3.connect(tmp_path / FORMAT.file_name)) as database:
        stored = {kind for (kind,) in database.execute("SELECT DISTINCT kind FROM events")}
    assert stored == {name.removeprefix("_on_") for name in vars(State) if name.startswith("_on_")}
