"""The OpenAPI document is valid, and describes what a running server really sends."""

import copy
import json

import httpx2
import pytest
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate

from peerrank.errors import FitError, PeerrankError
from peerrank.web import app, jobs
from peerrank.web.openapi import openapi_document
from peerrank.web.tasks import TASKS
from tests.web.sample_requests import LABELS, REQUESTS, REVIEWS, ROSTER, TERM, Request

DOCUMENT = json.loads(json.dumps(openapi_document(needs_token=False)))
# The document allows further keys, since later releases may add some. These tests allow none.
SCHEMAS = {name: {"additionalProperties": False} | schema for name, schema in DOCUMENT["components"]["schemas"].items()}
ROWS = [{"rater": "aabbcc"[n], "item": "xyxzyz"[n], "score": n} for n in range(6)]
UNCLEAR_ROWS = [{"a": f"p{n % 5}", "b": f"q{n // 5}", "c": n * 7 % 4} for n in range(30)]
SMALL_REQUESTS = [
    Request("inspect", REVIEWS),
    Request("grade", REVIEWS),
    Request("agree", LABELS),
    Request("assign", ROSTER, {"reviews": 2}),
    Request("course", TERM),
]


def post(client, request, **headers):
    form = {"options": json.dumps(request.options)}
    return client.post(f"v1/{request.task}", files=request.files(), data=form, headers=headers)


def documented(reply):
    """Return the document's entry for a reply's route and status."""
    operation = DOCUMENT["paths"][reply.request.url.path][reply.request.method.lower()]
    return operation["responses"][str(reply.status_code)]


def faults_in(body, schema):
    validator = Draft202012Validator(schema | {"components": {"schemas": SCHEMAS}})
    return sorted({f"{error.json_path}: {error.message[:200]}" for error in validator.iter_errors(body)})[:10]


def faults_of(reply):
    """Return the ways in which a JSON reply differs from the document."""
    return faults_in(reply.json(), documented(reply)["content"][reply.headers["Content-Type"]]["schema"])


def keys_sent(value, schema):
    """Yield the name of the schema and the key, for every declared key in a JSON value."""
    for alternative in schema.get("anyOf", [schema]):
        if isinstance(value, list) and "items" in alternative:
            for member in value:
                yield from keys_sent(member, alternative["items"])
        elif isinstance(value, dict) and "$ref" in alternative:
            name = alternative["$ref"].rpartition("/")[2]
            for key in value.keys() & SCHEMAS[name]["properties"].keys():
                yield name, key
                yield from keys_sent(value[key], SCHEMAS[name]["properties"][key])


@pytest.fixture(scope="module")
def replies(server):
    with httpx2.Client(base_url=server.url, trust_env=False, timeout=200) as client:
        return [post(client, request) for request in REQUESTS]


@pytest.mark.parametrize("needs_token", [False, True])
def test_the_document_is_valid(needs_token):
    validate(openapi_document(needs_token=needs_token))


def test_the_routes_without_input_are_as_documented(client):
    assert client.get("openapi.json").json() == DOCUMENT
    for route in ("health", "openapi.json"):
        assert faults_of(client.get(route)) == []
    assert DOCUMENT["paths"].keys() == {"/health", "/openapi.json", *(f"/v1/{task}" for task in TASKS)}


@pytest.mark.parametrize("number", range(len(REQUESTS)), ids=lambda number: f"{REQUESTS[number].task}-{number}")
def test_a_result_is_as_documented(replies, number):
    reply = replies[number]
    assert reply.status_code == 200, reply.text
    assert faults_of(reply) == [], "Declare it in src/peerrank/web/replies/."


def test_every_documented_key_and_column_is_really_sent(replies):
    sent = set()
    for reply in replies:
        sent.update(keys_sent(reply.json(), documented(reply)["content"][jobs.JSON]["schema"]))
    # The requests' options are not sent back, and the schemas of settings follow from them.
    exempt = ("Options", "Settings", "Error", "Failure", "Suggestion", "Health")
    declared = {(name, key) for name in SCHEMAS if not name.endswith(exempt) for key in SCHEMAS[name]["properties"]}
    assert declared - sent == set(), "Add a request that draws it to sample_requests.py."


@pytest.mark.parametrize("change", [{"surprise": 1}, {"score": "high"}, {"rank": 1.5}])
def test_an_undocumented_column_or_type_would_be_noticed(client, change):
    body = client.post("v1/grade", json={"data": ROWS}).json()
    schema = {"$ref": "#/components/schemas/GradeReply"}
    assert faults_in(body, schema) == []
    changed = copy.deepcopy(body)
    changed["items"][0] |= change
    assert len(faults_in(changed, schema)) == 1


@pytest.mark.parametrize("task", ["inspect", "grade", "agree"])
def test_the_reply_to_records_with_a_row_an_item_is_as_documented(client, task):
    rows = [{"ana": n % 5, "ben": (n + n // 7) % 5, "cho": n % 4} for n in range(20)]
    reply = client.post(f"v1/{task}", json={"data": rows, "options": {"layout": "rater-columns"}})
    assert (reply.status_code, faults_of(reply)) == (200, [])


@pytest.mark.parametrize("request_", SMALL_REQUESTS, ids=lambda request: request.task)
def test_a_route_returns_the_documented_media_types_and_no_other(client, request_):
    returned = set()
    for media_type in (jobs.JSON, jobs.HTML, jobs.ZIP, jobs.EVENTS, "text/csv"):
        reply = post(client, request_, Accept=media_type)
        if reply.status_code == 200:
            returned.add(reply.headers["Content-Type"].partition(";")[0])
        else:
            assert (reply.status_code, faults_of(reply)) == (406, [])
    assert returned == DOCUMENT["paths"][f"/v1/{request_.task}"]["post"]["responses"]["200"]["content"].keys()


@pytest.mark.parametrize(
    ("status", "task", "keywords"),
    [
        (400, "grade", {"json": {"data": ROWS, "options": {"top": "three"}}}),
        (403, "agree", {"json": {"data": ROWS}, "headers": {"Origin": "https://other.example.org"}}),
        (413, "inspect", {"files": {"file": ("a.csv", b"x" * 9 * 2**20)}}),
        (415, "assign", {"content": "a,b"}),
        (422, "inspect", {"json": {"data": UNCLEAR_ROWS}}),
        (422, "assign", {"json": {"data": [{"student": name} for name in "abc"], "options": {"reviews": 5}}}),
    ],
)
def test_a_refusal_is_as_documented(client, status, task, keywords):
    reply = client.post(f"v1/{task}", **keywords)
    assert (reply.status_code, faults_of(reply)) == (status, [])
    assert bool(reply.json()["error"]["suggestions"]) == (status == 422)


def test_every_status_that_a_task_can_give_is_documented():
    errors = [FitError("No fit."), *(PeerrankError("No luck.", code=code) for code in jobs._STATUS_OF_CODE)]
    responses = DOCUMENT["paths"]["/v1/grade"]["post"]["responses"]
    for reply in map(jobs.error_reply, errors):
        assert faults_in(json.loads(reply.body), responses[str(reply.status)]["content"][jobs.JSON]["schema"]) == []
    # 404 and 405 answer a request for which there is no operation.
    assert set(app._CODE_OF_STATUS) - set(map(int, responses)) == {404, 405}
