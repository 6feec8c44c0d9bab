"""The pool, with stand-ins for the work, behind the real routes."""

import time
from importlib import import_module
from itertools import islice
from pathlib import Path

import psutil
import pytest

from peerrank.hosting.workers import Stage, WorkerPool
from peerrank.web.app import create_app
from peerrank.web.job_input import Job

TOKEN = "sixteen-or-more-characters"


@pytest.fixture
def pool(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)  # A worker must be able to import it too.
    pretend = import_module("pretend")
    pool = WorkerPool(pretend.work, pretend.warm_up, size=1, max_queue=0, max_seconds=60)
    yield pool
    pool.close()


def post(pool, text, token=None, **headers):
    app = create_app(pool, ["localhost"], token, 1)
    return app.test_client().post("/v1/grade", data=text, content_type="application/json", headers=headers)


def test_a_worker_that_dies_costs_its_own_request_only(pool):
    lost = post(pool, "die")
    assert (lost.status_code, lost.json["error"]["code"], lost.headers["Retry-After"]) == (503, "worker_died", "2")
    assert post(pool, "answer").status_code == 200


def test_a_worker_that_dies_idle_costs_no_request(pool):
    worker = psutil.Process(post(pool, "answer").json)
    worker.kill()
    while worker.status() != psutil.STATUS_ZOMBIE:
        time.sleep(0.01)
    assert post(pool, "answer").status_code == 200


def test_a_worker_is_replaced_after_a_job_that_leaves_it_large_and_after_no_other(pool):
    worker = post(pool, "answer").json
    assert post(pool, "grow").json == worker
    assert not psutil.pid_exists(worker)
    assert post(pool, "answer").json == post(pool, "answer").json != worker


def test_a_full_queue_refuses_at_once_and_closing_a_run_stops_its_work(pool):
    worker = post(pool, "answer").json
    steps = pool.run(Job("grade", "", b"dawdle", "", {}))
    assert Stage("Dawdling", 1, 2) in islice(steps, 100)
    refused = post(pool, "answer")
    assert (refused.status_code, refused.json["error"]["code"]) == (503, "busy")
    steps.close()
    assert not psutil.pid_exists(worker)
    assert post(pool, "answer").status_code == 200


def test_work_that_takes_too_long_is_stopped(pool, monkeypatch):
    worker = post(pool, "answer").json
    monkeypatch.setattr(pool, "_max_seconds", 0.3)
    late = post(pool, "dawdle")
    assert (late.status_code, late.json["error"]["code"]) == (504, "timed_out")
    assert not psutil.pid_exists(worker)


def test_a_token_is_asked_for_under_any_name_of_the_server(pool):
    assert post(pool, "answer", TOKEN).status_code == 401
    assert post(pool, "answer", TOKEN, Authorization="Bearer wrongé").json["error"]["code"] == "unauthorized"
    right = {"Authorization": f"Bearer {TOKEN}", "Host": "grades.example.org"}
    assert post(pool, "answer", TOKEN, **right, Origin="https://grades.example.org").status_code == 200
    assert post(pool, "answer", TOKEN, **right, Origin="https://other.example.org").status_code == 403


def test_an_address_beyond_loopback_needs_a_token(cli, monkeypatch):
    monkeypatch.delenv("PEERRANK_TOKEN", raising=False)
    monkeypatch.setattr("peerrank.web.server.is_loopback", lambda listener: False)
    outcome = cli("serve", "--port", 0)
    assert outcome.status == 2
    assert "PEERRANK_TOKEN" in outcome.err
