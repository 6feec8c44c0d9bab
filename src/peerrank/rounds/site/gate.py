"""Admits a request by the secret in its link, within a limit on how fast one link may be used."""

import time
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from flask import abort, request

from peerrank.hosting.links import find_holder
from peerrank.rounds.records import Member, Role
from peerrank.rounds.state import State
from peerrank.rounds.store import Store

MAX_REQUESTS_PER_MINUTE = 600
"""The limit for one link. Typing saves a draft 30 times a minute at most, and each page of a PDF is a request."""


class Gate:
    """The way to the round's store for the holders of one kind of link."""

    def __init__(self, store: Store, *roles: Role) -> None:
        self._store = store
        self._roles = roles
        self._request_times: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=MAX_REQUESTS_PER_MINUTE))

    @contextmanager
    def reading(self, secret: str) -> Iterator[Member]:
        """Yield the holder of the link, inside `Store.reading`."""
        with self._store.reading() as state:
            yield self._admit(state, secret)

    @contextmanager
    def writing(self, secret: str) -> Iterator[Member]:
        """Yield the holder of the link, inside `Store.writing`. A route replies only once this block has ended."""
        with self._store.writing() as state:
            yield self._admit(state, secret)

    def _admit(self, state: State, secret: str) -> Member:
        holder = find_holder(state.secrets, secret)
        if holder is None or state.members[holder].role not in self._roles:
            abort(404, "This link is not valid, or has been replaced. Ask the staff for your own.")
        now = time.monotonic()
        times = self._request_times[holder]
        if len(times) == times.maxlen and now - times[0] < 60:
            abort(429, "This link has made too many requests. Wait a minute, and try again.")
        times.append(now)
        return state.members[holder]


def read_body() -> dict[str, Any]:
    """Return the request's JSON object, or refuse the request."""
    try:
        body = request.get_json()
    except RecursionError:
        abort(400, "The request is nested too deeply.")
    if not isinstance(body, dict):
        abort(400, "Send a JSON object.")
    return body
