"""The HTTP API, through a running `peerrank serve`."""

import base64
import io
import json
import re
import shlex
import shutil
import subprocess
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import peerrank
from bench.expanding_inputs import json_records
from peerrank.web.tasks import TASKS, offered_options, takes_file

REVIEWS, ROSTER, STAFF = (f"examples/class/{name}.csv" for name in ("reviews", "roster", "staff"))
ROWS = [{"rater": "aabbcc"[n], "item": "xyxzyz"[n], "score": n} for n in range(6)]


@pytest.fixture(autouse=True)
def in_the_checkout(root, monkeypatch):
    monkeypatch.chdir(root)


def records(path):
    return pd.read_csv(path, keep_default_na=False).to_dict("records")


def form(options=None, **paths):
    files = {part: (path, Path(path).read_bytes()) for part, path in paths.items()}
    return {"files": files, "data": {"options": json.dumps(options or {})}}


@pytest.mark.parametrize(
    ("task", "path", "options"),
    [
        ("grade", REVIEWS, {"top": 3, "scale": [0, 10], "gold": {"essay-01": 8}}),
        ("agree", "examples/tickets/labels.csv", {"consensus": "majority"}),
        ("agree", "examples/tickets/labels.csv", {"consensus": None}),
        ("assign", "examples/assign/roster.csv", {"reviews": 2}),
    ],
)
def test_records_and_a_file_give_the_librarys_result(client, task, path, options):
    expected = getattr(peerrank, task)(path, **options).to_dict()
    assert client.post(f"v1/{task}", **form(options, file=path)).json() == expected
    from_records = client.post(f"v1/{task}", json={"data": records(path), "options": options}).json()
    assert from_records | {"settings": None} == expected | {"settings": None}


def test_an_option_that_is_a_file_comes_as_a_part_or_as_records(client):
    expected = peerrank.grade(REVIEWS, gold=STAFF, roster=ROSTER).to_dict()["gradebook"]
    assert client.post("v1/grade", **form(file=REVIEWS, gold=STAFF, roster=ROSTER)).json()["gradebook"] == expected
    body = {"data": records(REVIEWS), "options": {"gold": records(STAFF), "roster": records(ROSTER)}}
    assert client.post("v1/grade", json=body).json()["gradebook"] == expected


def test_accept_chooses_the_report_or_all_the_files(client, tmp_path):
    saved = {path.name: path.read_bytes() for path in peerrank.grade(REVIEWS).save(tmp_path)}
    page = client.post("v1/grade", **form(file=REVIEWS), headers={"Accept": "text/html"})
    assert page.content == saved["report.html"]
    packed = client.post("v1/grade", **form(file=REVIEWS), headers={"Accept": "application/zip"})
    with zipfile.ZipFile(io.BytesIO(packed.content)) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == saved


def test_the_command_that_the_app_shows_repeats_the_run(client, cli, tmp_path, monkeypatch):
    request = form({"scale": [0, 10], "intervals": False}, file=REVIEWS, gold=STAFF)
    lines = client.post("v1/grade", **request, headers={"Accept": "application/x-ndjson"}).text.splitlines()
    outcome = json.loads(lines[-1])
    monkeypatch.chdir(shutil.copytree("examples/class", tmp_path / "class"))
    assert cli(*shlex.split(outcome["command"])[1:]).status == 0
    assert (tmp_path / "class/results/items.csv").read_bytes() == base64.b64decode(outcome["files"]["items.csv"])


def test_a_stop_offers_readings_that_work(client):
    rows = [{"a": f"p{n % 5}", "b": f"q{n // 5}", "c": n * 7 % 4} for n in range(30)]
    stop = client.post("v1/inspect", json={"data": rows})
    assert stop.status_code == 422
    first = stop.json()["error"]["suggestions"][0]
    counts = client.post("v1/inspect", json={"data": rows, "options": first["options"]}).json()["counts"]
    assert first["counts"].items() <= counts.items()


@pytest.mark.parametrize(
    ("task", "body"),
    [
        ("grade", {"data": REVIEWS}),
        ("grade", {"data": [REVIEWS]}),
        *(("agree", {"data": ROWS, "options": {name: "x"}}) for name in ("model", "cache", "endpoint", "progress")),
        *(
            ("agree", {"data": ROWS, "options": {"soft": soft}})
            for soft in ("nli", ["indel", "nli"], "indel,nli", "NLI")
        ),
        *(
            (task, {"data": ROWS, "options": {name: value, **({"reviews": 1} if task == "assign" else {})}})
            for task in TASKS
            for name, option in offered_options(task).items()
            if takes_file(option)
            for value in (STAFF, [STAFF])
        ),
    ],
)
def test_no_request_names_a_path_a_host_a_model_or_a_cache(client, task, body):
    reply = client.post(f"v1/{task}", json=body)
    assert reply.status_code == 400
    assert reply.json()["error"]["code"] in ("bad_request", "bad_option", "wrong_type")


def test_a_required_option_is_asked_for(client):
    reply = client.post("v1/assign", json={"data": records(ROSTER), "options": []})
    assert (reply.status_code, reply.json()["error"]["message"]) == (400, "assign needs the option 'reviews'.")


def test_text_cut_inside_an_emoji_is_read_as_in_a_file(client):
    body = json.dumps({"data": [row | {"item": row["item"] + "\ud83d"} for row in ROWS]})
    reply = client.post("v1/grade", content=body, headers={"Content-Type": "application/json"})
    assert {row["item"] for row in reply.json()["items"]} == {"x\ufffd", "y\ufffd", "z\ufffd"}


def test_every_option_whose_help_shows_a_file_or_a_host_is_guarded():
    for task in TASKS:
        for name, option in offered_options(task).items():
            assert takes_file(option) or option.metavar not in ("FILE", "DIR", "URL"), name


@pytest.mark.parametrize("name", ["../reviews.csv", "C:\\Users\\reviews.csv", "term/reviews.csv"])
def test_an_upload_keeps_its_name_and_loses_its_folders(client, root, name):
    reply = client.post("v1/inspect", files={"file": (name, (root / REVIEWS).read_bytes())})
    assert reply.json()["settings"]["source"] == "reviews.csv"


@pytest.mark.parametrize(
    ("status", "code", "keywords"),
    [
        (400, "wrong_type", {"json": {"data": ROWS, "options": {"top": "three"}}}),
        (400, "bad_request", {"content": "{", "headers": {"Content-Type": "application/json"}}),
        (422, "over_limit", {"content": "[" * 100_000, "headers": {"Content-Type": "application/json"}}),
        (422, "over_limit", {"content": json_records("{}", 2**22), "headers": {"Content-Type": "application/json"}}),
        (422, "over_limit", {"json": {"data": ROWS, "options": {"gold": [{key: 1} for key in range(10_000)]}}}),
        (400, "bad_request", {"json": {"data": ROWS, "top": 3}}),
        (400, "bad_request", {"files": {"file": ("a.csv", "x"), "golden": ("b.csv", "x")}}),
        (400, "bad_request", {"files": [("file", ("a.csv", "x")), ("file", ("a.csv", "y"))]}),
        (400, "bad_request", {"files": {"file": ("a.csv", "x")}, "data": {"top": "3"}}),
        (403, "forbidden", {"json": {"data": ROWS}, "headers": {"Host": "other.example.org"}}),
        (403, "forbidden", {"json": {"data": ROWS}, "headers": {"Origin": "https://other.example.org"}}),
        (406, "not_acceptable", {"json": {"data": ROWS}, "headers": {"Accept": "image/png"}}),
        (413, "too_large", {"files": {"file": ("a.csv", b"x" * 9 * 2**20)}}),
        (415, "unsupported_media_type", {"content": "a,b"}),
    ],
)
def test_a_refusal_is_json_with_a_code(client, status, code, keywords):
    reply = client.post("v1/grade", **keywords)
    error = reply.json()["error"]
    assert (reply.status_code, error["code"], error["suggestions"]) == (status, code, [])


@pytest.mark.parametrize(
    ("name", "stored"),
    [("ana.csv", "ana.csv"), ("who?.csv", "who?.csv"), ("NUL", "upload"), ("con .csv", "upload"), ("aux:a", "upload")],
)
def test_an_upload_keeps_its_name_unless_windows_takes_that_for_a_device(client, name, stored):
    error = client.post("v1/grade", files={"file": (name, "[" * 200)}).json()["error"]
    assert error["message"].startswith(f"{stored}:")


@pytest.mark.parametrize(("n_files", "status"), [(1000, 400), (1002, 413)])
def test_the_options_do_not_count_towards_the_limit_on_files(client, n_files, status):
    files = [("file", (f"{number}.csv", "x")) for number in range(n_files)]
    assert client.post("v1/grade", files=files, data={"options": '{"top": "three"}'}).status_code == status


def test_the_openapi_document_has_every_option(client):
    document = client.get("openapi.json").json()
    for task in TASKS:
        schema = document["components"]["schemas"][f"{task.capitalize()}Options"]
        assert schema["properties"].keys() == offered_options(task).keys()


@pytest.mark.parametrize(("language", "program"), [("bash", "curl"), ("js", "node")])
def test_the_manuals_examples_run(server, root, tmp_path, language, program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    shutil.copytree("examples", tmp_path / "examples")
    manual = (root / "docs/serve.md").read_text(encoding="utf-8")
    code = "\n".join(re.findall(rf"^```{language}\n(.*?)^```", manual, re.MULTILINE | re.DOTALL))
    runner = ["bash", "-ec"] if language == "bash" else ["node", "--input-type=module", "-e"]
    words = [*runner, code.replace("http://127.0.0.1:8000/", server.url)]
    assert "essay-" in subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=True).stdout


def test_a_reading_comes_as_a_part_or_as_its_text(client, tmp_path):
    options = {"rater": "item", "item": "rater"}
    reply = client.post("v1/grade", json={"data": ROWS, "options": options}, headers={"Accept": "application/zip"})
    text = zipfile.ZipFile(io.BytesIO(reply.content)).read("reading.toml").decode()
    (tmp_path / "reading.toml").write_text(text, encoding="utf-8")
    pd.DataFrame(ROWS).to_csv(tmp_path / "rows.csv", index=False)
    as_part = client.post("v1/grade", **form(file=str(tmp_path / "rows.csv"), reading=str(tmp_path / "reading.toml")))
    as_text = client.post("v1/grade", json={"data": ROWS, "options": {"reading": text}})
    for reply in (as_part, as_text):
        assert sorted(row["item"] for row in reply.json()["items"]) == ["a", "b", "c"]
    by_name = client.post("v1/grade", json={"data": ROWS, "options": {"reading": str(tmp_path / "reading.toml")}})
    assert by_name.status_code == 400


@pytest.mark.parametrize("reply_type", ["application/json", "application/x-ndjson"])
def test_a_suggestion_does_not_name_an_uploaded_reading(client, tmp_path, reply_type):
    peerrank.grade(b"rater,item,score\na,x,1\nb,x,2\n").save(tmp_path)
    (tmp_path / "next.csv").write_text("rater,item,score\na,x,1\nb,x,ill\nc,x,2\n", encoding="utf-8")
    request = form(file=str(tmp_path / "next.csv"), reading=str(tmp_path / "reading.toml"))
    stop = client.post("v1/inspect", **request, headers={"Accept": reply_type})
    assert json.loads(stop.text.splitlines()[-1])["error"]["suggestions"][0]["options"] == {
        "format": "table",
        "missing": ["ill"],
    }


def test_several_tables_of_conflicts_add_up(client):
    students = [{"student": name} for name in "abcd"]
    tables = [[{"rater": "a", "item": "b"}], [{"rater": "a", "item": "c"}]]
    for conflicts, barred in ((tables, 2), (tables[0], 1)):
        reply = client.post("v1/assign", json={"data": students, "options": {"reviews": 1, "conflicts": conflicts}})
        assert reply.json()["counts"]["barred"] == barred
