import math
import threading

import numpy as np
import pytest

from peerrank.backends import judge
from peerrank.backends.judge import Judge, json_verdict
from peerrank.errors import OptionError, PeerrankError
from peerrank.similarity.options import MeasureOptions
from tests.stub_judge import Reply, completion, says, serving


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(judge, "FIRST_WAIT", 0.0)
    monkeypatch.setattr(judge, "LONGEST_WAIT", 0.0)
    monkeypatch.delenv("PEERRANK_API_KEY", raising=False)


def judge_at(stub, **options):
    return Judge(MeasureOptions(**{"soft": "llm", "endpoint": stub.url, "model": "m", "cache": "off"} | options))


def test_token_probabilities_are_summed_over_spellings():
    reply = completion("Yes", {"Yes": 0.5, " yes": 0.1, "No": 0.2, "Maybe": 0.2})
    with serving(lambda *_: reply) as stub:
        assert judge_at(stub).ask(["q", "q"]) == pytest.approx([0.75, 0.75])
    [(path, headers, request)] = stub.requests
    assert (path, request["model"], request["temperature"], request["logprobs"]) == (
        "/v1/chat/completions",
        "m",
        0,
        True,
    )
    assert "Authorization" not in headers


@pytest.mark.parametrize(
    ("content", "verdict"),
    [
        ('{"answer": "yes"}', 1),
        ('Sure!\n```json\n{"answer": false, "why": "broader"}\n```', 0),
        ('<think>{"answer": "yes"}?</think>{"answer": "No"}', 0),
        ('{"answer": "yes"} or {"answer": "no"}', math.nan),
        ('{"answer": "probably"}', math.nan),
        ('{"answer": "yes"', math.nan),
        ("Yes, I think so.", math.nan),
    ],
)
def test_json_verdicts(content, verdict):
    assert json_verdict(content) == pytest.approx(verdict, nan_ok=True)


@pytest.mark.parametrize(
    "reply", [completion("The", {"The": 0.9, "Yes": 0.1}), Reply("<html>"), Reply('{"choices": []}'), Reply("[1]")]
)
def test_an_unreadable_verdict_is_counted_and_asked_again_next_time(reply, tmp_path):
    with serving(lambda question, _: reply if question.startswith("bad") else says(0.9)) as stub:
        for _ in range(2):
            asking = judge_at(stub, cache=tmp_path)
            assert asking.ask(["good", "bad"]) == pytest.approx([0.9, math.nan], nan_ok=True)
    assert "1 of 2 verdicts" in asking.warnings()[0]
    assert len(stub.requests) == 3


def test_a_server_without_probabilities_is_told_apart():
    with serving(lambda *_: completion('{"answer": "yes"}')) as stub:
        with pytest.raises(PeerrankError, match="--verdict json"):
            judge_at(stub).ask(["q"])
        assert judge_at(stub, verdict="json").ask(["q"]).tolist() == [1]


def test_passing_faults_are_retried():
    replies = iter([Reply("busy", 429, (("Retry-After", "3600"),)), None, Reply("oops", 503), says(0.2)])
    with serving(lambda *_: next(replies)) as stub:
        assert judge_at(stub).ask(["q"]) == pytest.approx([0.2])


def test_retries_are_bounded_and_the_run_resumes(tmp_path):
    down = True
    with serving(lambda question, _: Reply("oops", 500) if down and question[0] == "c" else says(1)) as stub:
        with pytest.raises(PeerrankError, match=r"failed 4 times: status 500.*resumes"):
            judge_at(stub, cache=tmp_path, concurrency=1).ask(["a", "b", "c"])
        assert len(stub.requests) == 2 + 4
        down = False
        assert judge_at(stub, cache=tmp_path).ask(["a", "b", "c"]).tolist() == [1, 1, 1]
        assert len(stub.requests) == 2 + 4 + 1


def test_a_silent_server_times_out():
    release = threading.Event()
    with serving(lambda *_: release.wait() and None) as stub:
        with pytest.raises(PeerrankError, match="--timeout"):
            judge_at(stub, timeout=0.05).ask(["q"])
        release.set()


def test_a_refused_key_costs_one_request_and_is_never_shown(monkeypatch):
    monkeypatch.setenv("PEERRANK_API_KEY", "key-123")
    with serving(lambda *_: Reply("wrong key key-123", 401)) as stub, pytest.raises(PeerrankError) as error:
        judge_at(stub).ask(list("abcdef"))
    assert [headers["Authorization"] for _, headers, _ in stub.requests] == ["Bearer key-123"]
    assert "PEERRANK_API_KEY" in str(error.value)
    assert "key-123" not in str(error.value)


def test_a_redirect_is_not_followed():
    moved = Reply("", 307, (("Location", "/elsewhere"),))
    with serving(lambda *_: moved) as stub, pytest.raises(PeerrankError, match="status 307"):
        judge_at(stub).ask(["q"])
    assert len(stub.requests) == 1


def test_an_endless_reply_is_cut_off():
    with serving(lambda *_: Reply("x" * 2**21)) as stub, pytest.raises(PeerrankError, match="1 MiB"):
        judge_at(stub).ask(["q"])


def test_requests_run_together_up_to_the_limit():
    three, lock, load = threading.Barrier(3, timeout=20), threading.Lock(), [0]

    def answer(question, request):
        number = int(question.split()[0])
        with lock:
            load.append(load[-1] + 1)
        if number:
            three.wait()
        with lock:
            load.append(load[-1] - 1)
        return says(number / 10)

    with serving(answer) as stub:
        assert judge_at(stub, concurrency=3).ask(list("0123456789")) == pytest.approx(np.arange(10) / 10)
    assert max(load) == 3


def test_a_password_in_the_address_is_not_saved():
    with serving(lambda *_: says(1)) as stub:
        asking = judge_at(stub, endpoint=stub.url.replace("//", "//ana:hush@") + "/?key=hush")
        assert asking.settings()["endpoint"] == stub.url + "/chat/completions"


@pytest.mark.parametrize("endpoint", ["v1", "http://", "http://127.0.0.1:port"])
def test_a_malformed_address(endpoint):
    with pytest.raises(OptionError, match="--endpoint must be"):
        Judge(MeasureOptions(soft="llm", endpoint=endpoint, model="m"))
