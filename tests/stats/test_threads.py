import os
import signal
import threading
import time

import pandas as pd
import pytest

import peerrank
from bench.large_class import CRITERIA, simulate_criteria
from bench.simulate import simulate_class
from peerrank.progress import report_progress, reporting_to
from peerrank.stats import threads
from peerrank.stats.threads import run_side_by_side


@pytest.fixture(autouse=True)
def four_cores(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 4)


def test_jobs_run_at_once_and_report_in_the_callers_thread():
    both_running = threading.Barrier(2, timeout=30)
    reports = set()

    def job(name):
        both_running.wait()
        report_progress(name)
        return name

    with reporting_to(lambda stage, done, total: reports.add((stage, threading.current_thread()))):
        assert run_side_by_side([lambda: job("a"), lambda: job("b")]) == ["a", "b"]
    assert reports == {("a", threading.current_thread()), ("b", threading.current_thread())}


def test_the_error_is_that_of_the_first_job_even_if_a_later_one_fails_sooner():
    second_has_failed = threading.Event()

    def first():
        second_has_failed.wait(30)
        raise KeyError

    def second():
        second_has_failed.set()
        raise ValueError

    with pytest.raises(KeyError):
        run_side_by_side([first, second])


def test_ctrl_c_stops_the_running_jobs():
    finished = []

    def long_job():
        for step in range(3000):
            report_progress("Working", step)
            time.sleep(0.01)
        finished.append(True)

    threads_before = set(threading.enumerate())
    with reporting_to(lambda *report: signal.raise_signal(signal.SIGINT)), pytest.raises(KeyboardInterrupt):
        run_side_by_side([long_job] * 6)
    assert not finished
    assert set(threading.enumerate()) <= threads_before


@pytest.mark.parametrize("case", ["rubric", "scores", "rankings"])
def test_saved_files_do_not_depend_on_the_number_of_threads(case, monkeypatch, tmp_path):
    options = {"top": 5}
    if case == "rubric":
        table = simulate_criteria(80)
        options["rubric"] = pd.DataFrame({"criterion": CRITERIA[:2], "max": 10})
    else:
        course = simulate_class(80, 5)
        table = course.scores if case == "scores" else course.rankings()
    monkeypatch.setattr(threads, "MIN_SIZE", 0)
    saved = []
    for n_threads in (1, 4):
        monkeypatch.setattr(threads, "MAX_THREADS", n_threads)
        paths = peerrank.grade(table, **options).save(tmp_path / str(n_threads))
        saved.append({path.name: path.read_bytes() for path in paths})
    assert saved[0] == saved[1]
