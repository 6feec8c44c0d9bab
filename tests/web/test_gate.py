"""Refusing a request before its body is stored, on real sockets."""

import http.client
import json
import socket
from contextlib import closing
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from waitress.adjustments import Adjustments
from werkzeug.exceptions import BadRequest
from werkzeug.wrappers import Request

from bench.serving import serving
from peerrank.web.gate import GatedParser

TOKEN = "sixteen-or-more-characters"
LIMIT = 2**20
RIGHT = f"Authorization: Bearer {TOKEN}"
WRONG = "Authorization: Bearer wrongé"
CHUNKED = "Transfer-Encoding: chunked"
EXPECT = "Expect: 100-continue"
HEALTH = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"
BODY = json.dumps({"data": [{"rater": rater, "item": "x", "score": 1} for rater in "ab"]}).encode()
CODES = {401: "unauthorized", 413: "too_large"}


@pytest.fixture(scope="module")
def address():
    with serving("--workers", 1, "--max-megabytes", 1, PEERRANK_TOKEN=TOKEN) as served:
        url = urlsplit(served.url)
        yield url.hostname, url.port


@pytest.fixture
def connection(address):
    with socket.create_connection(address, timeout=120) as connection:
        yield connection


def head(*headers, route="POST /v1/inspect"):
    lines = [f"{route} HTTP/1.1", "Host: localhost", "Content-Type: application/json", *headers]
    return "\r\n".join([*lines, "", ""]).encode()


def length(n_bytes):
    return f"Content-Length: {n_bytes}"


def chunk(data):
    return b"%x\r\n%b\r\n" % (len(data), data)


def last_reply(connection):
    """Return the status and the JSON of a reply, which must be all that the server sends before it stops."""
    with connection.makefile("rb") as stream:
        status = int(stream.readline().split()[1])
        assert http.client.parse_headers(stream)["Connection"] == "close"
        return status, json.loads(stream.read())


def check_refusal(connection, expected):
    status, reply = last_reply(connection)
    assert (status, reply["error"]["code"]) == (expected, CODES[expected])


@pytest.mark.parametrize("waits", [False, True])
@pytest.mark.parametrize(
    ("status", "headers"),
    [
        (401, [length(LIMIT)]),
        (401, [length(LIMIT), WRONG]),
        (401, [length(2**40)]),
        (401, [CHUNKED]),
        (413, [length(LIMIT + 1), RIGHT]),
        (413, [length(2**40), RIGHT]),
    ],
)
def test_the_refusal_comes_before_the_body(connection, status, headers, waits):
    connection.sendall(head(*headers, EXPECT) if waits else head(*headers) + chunk(b" " * 4000))
    check_refusal(connection, status)


def test_a_chunked_body_is_cut_off_at_the_limit(connection):
    # What comes before the limit would be a good request by itself.
    connection.sendall(head(CHUNKED, RIGHT) + chunk(BODY) + chunk(b" " * LIMIT))
    check_refusal(connection, 413)


@pytest.mark.parametrize("is_chunked", [False, True])
@pytest.mark.parametrize(("status", "header"), [(401, WRONG), (413, RIGHT)])
@pytest.mark.parametrize("extra", ["Connection: keep-alive", "Connection: close", EXPECT])
def test_a_client_that_sends_everything_gets_the_refusal(address, status, header, extra, is_chunked):
    body = b" " * 32 * LIMIT  # This is more than the system's buffers hold.
    headers = dict(line.split(": ") for line in (header, extra))
    with closing(http.client.HTTPConnection(*address, timeout=120)) as client:
        client.request("POST", "/v1/inspect", iter([body]) if is_chunked else body, headers)
        reply = client.getresponse()
        assert (reply.status, json.load(reply)["error"]["code"]) == (status, CODES[status])


def test_a_refused_body_is_never_parsed_as_a_request(connection):
    connection.sendall(head(length(1000 * len(HEALTH))) + 1000 * HEALTH)
    check_refusal(connection, 401)


@pytest.mark.parametrize(
    ("framing", "body"),
    [(length(LIMIT), BODY.ljust(LIMIT)), (CHUNKED, chunk(BODY[:9]) + chunk(BODY[9:]) + chunk(b""))],
    ids=["at the limit", "chunked"],
)
def test_a_good_request_is_asked_for_its_body_and_keeps_its_connection(connection, framing, body):
    connection.sendall(head(framing, RIGHT, EXPECT))
    assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
    connection.sendall(body)
    with http.client.HTTPResponse(connection) as reply:
        reply.begin()
        assert (reply.status, reply.will_close) == (200, False)
        reply.read()
    # The token of one request does not count for the next.
    connection.sendall(head(length(LIMIT)))
    check_refusal(connection, 401)


def test_a_route_that_needs_no_token_answers_without_waiting_for_a_body(connection):
    connection.sendall(head(length(LIMIT), route="GET /health"))
    status, reply = last_reply(connection)
    assert (status, reply["status"]) == (200, "ok")


def test_a_route_that_needs_no_token_has_the_limit_on_size(connection):
    connection.sendall(head(length(LIMIT + 1), route="GET /health"))
    check_refusal(connection, 413)


def test_a_route_cannot_take_a_dropped_body_for_an_empty_one():
    parser = GatedParser(Adjustments(), SimpleNamespace(is_authorized=lambda header: False))
    parser.received(head(CHUNKED))
    request = Request({"wsgi.input": parser.get_body_stream(), "wsgi.input_terminated": True})
    request.max_content_length = LIMIT
    with pytest.raises(BadRequest):
        request.get_data()
