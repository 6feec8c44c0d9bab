import time
from contextlib import ExitStack

import pytest

from peerrank.rounds import clock
from tests.rounds.classroom import Site, start_round


@pytest.fixture
def open_site(tmp_path):
    """Return a function that starts a round with these options, and opens its pages."""
    with ExitStack() as stores:

        def start(**options):
            start_round(tmp_path, **options)
            site = Site(tmp_path / "round")
            stores.enter_context(site.store)
            return site

        yield start


@pytest.fixture
def site(open_site):
    return open_site()


@pytest.fixture
def wait(monkeypatch):
    """Return a function that puts the round's clock forward by some hours."""
    hours_waited = []
    monkeypatch.setattr(clock, "now", lambda: time.time() + 3600 * sum(hours_waited))
    return hours_waited.append
