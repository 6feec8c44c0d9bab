"""`POST /v1/course`, and the form that the app sends to it."""

import base64
import io
import json
import stat
import tomllib
import zipfile

import pytest

from peerrank.web import jobs
from tests.web.sample_requests import TERM, zipped

SMALL = {
    "course.toml": 'roster = "roster.csv"\n[[assignment]]\nname = "Exam"\nmarks = "marks.csv"\n',
    "roster.csv": "student\nana\nben\n",
    "marks.csv": "student,grade\nana,80\nben,60\n",
}
BY_HAND = """\
# Writing 101, autumn.
roster = "roster.csv"   # From the registry.

# The exam comes first.
[[assignment]]
name = "Exam"
marks = "marks.csv"     # Out of 100.
weight = 2              # As the syllabus says.
# missing = "zero"

# The essay is graded by peers.
[[assignment]]
name = 'Essay'
reviews = "essay.csv"
deadline = 2030-03-01T17:00:00-05:00

[assignment.options]
method = "scavg"        # The dean asked for this.
"""


def post_zip(client, members, accept=jobs.JSON):
    return client.post("v1/course", files={"file": ("term.zip", zipped(members))}, headers={"Accept": accept})


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def files_in(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def ask(client, members, action, form=None, **uploads):
    """Post what the app posts, and return the last line of the reply."""
    files = {"file": ("term.zip", zipped(members)), **uploads}
    options = {"options": json.dumps({"action": action, "form": form})}
    reply = client.post("v1/course", files=files, data=options, headers={"Accept": jobs.EVENTS})
    return json.loads(reply.text.splitlines()[-1])


def saved(client, members, form, **uploads):
    return unzipped(base64.b64decode(ask(client, members, "save", form, **uploads)["files"]["term.zip"]))


def test_parts_a_zip_and_a_zipped_folder_give_the_files_of_the_command(client, cli, root, tmp_path, monkeypatch):
    monkeypatch.chdir(root / "examples/course")
    assert cli("course", "course.toml", "--out", tmp_path).status == 0
    in_folder = {f"autumn/{name}": body for name, body in TERM.items()} | {"__MACOSX/._course.toml": b"\0\5"}
    replies = [
        client.post("v1/course", files=[("file", part) for part in TERM.items()], headers={"Accept": jobs.ZIP}),
        post_zip(client, TERM, jobs.ZIP),
        post_zip(client, in_folder, jobs.ZIP),
    ]
    for reply in replies:
        assert unzipped(reply.content) == files_in(tmp_path)


def test_a_policy_may_name_files_and_folders_within_its_zip(client):
    members = SMALL | {"released/grades.csv": "student,assignment,grade\nana,Exam,70\nben,Exam,65\n"}
    members["course.toml"] = SMALL["course.toml"].replace('"marks', '"./marks') + 'frozen = "released"\n'
    assert [row["grade"] for row in post_zip(client, members).json()["grades"]] == [70, 65]


@pytest.fixture
def outside(tmp_path):
    """A file that the server could read, but that is in no upload."""
    path = tmp_path / "private.csv"
    path.write_text("student,grade\nana,11\nben,12\n", encoding="utf-8")
    return path


@pytest.mark.parametrize(
    "setting",
    [
        "marks = '{file}'",
        "marks = '{climb}{file}'",
        "marks = '~/{climb}{file}'",
        "marks = '{folder}/*.csv'",
        "marks = 'mark?.csv'",
        "marks = '../term.zip'",
        "marks = '..'",
        "marks = '/'",
        "reviews = '-'",
        "reviews = ['marks.csv', '{folder}']",
        "marks = 'marks.csv'\nfrozen = '{folder}'",
        "reviews = 'marks.csv'\nreading = '{file}'",
        "reviews = 'marks.csv'\noptions = {{ identities = '{file}' }}",
    ],
)
def test_a_policy_names_nothing_outside_its_upload(client, outside, setting):
    setting = setting.format(file=outside, folder=outside.parent, climb="../" * 20)
    members = SMALL | {"course.toml": f"roster = 'roster.csv'\n[[assignment]]\nname = 'Exam'\n{setting}\n"}
    reply = post_zip(client, members)
    assert (reply.status_code, reply.json()["error"]["code"]) == (422, "bad_course_file")
    assert "among those that were sent" in reply.json()["error"]["message"]
    # The answer is the same without the file, so it does not even tell whether one exists.
    outside.unlink()
    assert post_zip(client, members).json() == reply.json()


@pytest.mark.parametrize("key", ["roster", "overrides"])
def test_the_apps_form_reads_nothing_outside_the_upload(client, outside, key):
    policy = f"{key} = '{outside}'\n[[assignment]]\nname = 'A'\nreviews = '{outside}'\n"
    reply = ask(client, {"course.toml": policy}, "grade")
    assert "error" in reply and "students" not in reply and not any(reply.get("headings", []))


def test_a_saved_reading_names_no_file(client, outside):
    reading = f"version = 1\n[options]\nidentities = '{outside}'\n[[table]]\n[table.columns]\nstudent = 'item'\n"
    policy = SMALL["course.toml"].replace("marks =", "reading = 'saved.toml'\nreviews =")
    reply = post_zip(client, SMALL | {"course.toml": policy, "saved.toml": reading})
    assert reply.json()["error"]["code"] == "bad_reading"
    assert "no key 'identities'" in reply.json()["error"]["message"]


def test_a_link_in_a_zip_is_not_followed(client, outside):
    link = zipfile.ZipInfo("marks.csv")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    reply = post_zip(
        client, {"course.toml": SMALL["course.toml"], "roster.csv": SMALL["roster.csv"], link: str(outside)}
    )
    assert reply.status_code == 422
    assert reply.json()["error"]["message"].startswith("Assignment 'Exam', key 'marks'")


@pytest.mark.parametrize("name", ["{file}", "../" * 20 + "{file}", "a/../../b.csv", "..\\b.csv", "C:/b.csv"])
def test_a_zip_writes_nothing_outside_its_folder(client, outside, name):
    before = outside.read_bytes()
    reply = post_zip(client, SMALL | {name.format(file=outside): "changed"})
    assert (reply.status_code, outside.read_bytes()) == (422, before)
    assert "outside the term's folder" in reply.json()["error"]["message"]


@pytest.mark.parametrize(
    ("status", "code", "keywords"),
    [
        (400, "bad_request", lambda: {"json": {"data": [{"roster": "roster.csv"}]}}),
        (422, "no_policy", lambda: {"files": {"file": ("marks.csv", "student,grade")}}),
        (422, "file_damaged", lambda: {"files": {"file": ("term.zip", zipped(SMALL)[:-30])}}),
        (422, "over_limit", lambda: {"files": {"file": ("term.zip", zipped(SMALL | {"big.csv": bytes(40 * 2**20)}))}}),
        (422, "bad_course_file", lambda: {"files": [("file", ("a.toml", "")), ("file", ("b.toml", ""))]}),
        (422, "bad_input", lambda: {"files": {"file": ("term.zip", zipped(SMALL | {"marks.csv/a": ""}))}}),
    ],
)
def test_a_request_that_is_no_term_is_refused(client, status, code, keywords):
    reply = client.post("v1/course", **keywords())
    assert (reply.status_code, reply.json()["error"]["code"]) == (status, code)


def test_a_term_that_is_saved_unchanged_keeps_every_byte(client):
    members = TERM | {"notes.txt": b"Not named by the policy."}
    assert saved(client, members, ask(client, members, "open")["form"]) == members


def test_editing_a_policy_keeps_its_comments_and_its_other_settings(client):
    members = SMALL | {"course.toml": BY_HAND}
    form = ask(client, members, "open")["form"]
    exam, essay = form["assignments"]
    exam["keys"]["weight"] = 3
    essay["keys"] |= {"review_share": 0.2, "extensions": {"ana.ruiz": "2030-03-04T17:00"}}
    essay["keys"]["options"]["rater"] = "Who"
    form["assignments"] = [essay, exam, {"keys": {"name": 'Quiz "1"'}}]
    text = saved(client, members, form)["course.toml"].decode()

    assert set(BY_HAND.replace("weight = 2", "weight = 3").splitlines()) <= set(text.splitlines())
    assert "# The essay is graded by peers.\n[[assignment]]\nname = 'Essay'" in text
    essay, exam, quiz = tomllib.loads(text)["assignment"]
    assert (essay["review_share"], essay["options"]) == (0.2, {"method": "scavg", "rater": "Who"})
    assert essay["extensions"]["ana.ruiz"].day == 4
    assert (exam["weight"], quiz) == (3, {"name": 'Quiz "1"'})


def test_assignments_written_on_one_line_can_be_edited(client):
    members = SMALL | {"course.toml": 'assignment = [{ name = "Exam", marks = "marks.csv" }]\nroster = "roster.csv"'}
    form = ask(client, members, "open")["form"]
    form["assignments"][0]["keys"]["weight"] = 2
    keys = tomllib.loads(saved(client, members, form)["course.toml"].decode())
    assert keys == {"roster": "roster.csv", "assignment": [{"name": "Exam", "marks": "marks.csv", "weight": 2}]}


def test_a_new_file_replaces_only_the_one_that_it_was_given_for(client):
    form = ask(client, SMALL, "open")["form"]
    form["keys"]["roster"] = {"upload": "first"}
    form["assignments"].append({"keys": {"name": "Resit", "marks": {"upload": "second"}}})
    resit = b"student,grade\nana,90\nben,95\n"
    term = saved(client, SMALL, form, first=("class.csv", SMALL["roster.csv"]), second=("marks.csv", resit))
    assert term.keys() == {"course.toml", "class.csv", "marks.csv", "files-2/marks.csv"}
    assert [row["grade"] for row in post_zip(client, term).json()["grades"]] == [80, 90, 60, 95]


def test_a_new_appeal_keeps_the_earlier_ones_with_their_further_columns(client):
    members = SMALL | {
        "course.toml": 'overrides = "appeals.csv"\n' + SMALL["course.toml"],
        "appeals.csv": "Student;Assignment;Change;Reason;Decided by\nana;Exam;2,5;Recount;JB\n",
    }
    form = ask(client, members, "open")["form"]
    form["appeals"].append({"student": "ben", "assignment": "Exam", "change": "-2 of 20", "reason": "=Late"})
    term = saved(client, members, form)
    assert b"JB" in term["appeals.csv"]
    grades = post_zip(client, term).json()["grades"]
    assert [row["grade"] for row in grades] == [82.5, 50]
    assert grades[1]["note"].endswith(": =Late")


def test_a_term_that_is_saved_half_filled_in_opens_again(client):
    form = ask(client, SMALL, "open")["form"]
    form["assignments"].append({"origin": None, "keys": {"weight": "three", "deadline": "unfinished"}})
    form["appeals"] = [dict.fromkeys(["student", "assignment", "grade", "change", "reason"], "")]
    reopened = ask(client, saved(client, SMALL, form), "open")["form"]
    assert reopened["assignments"][1]["keys"] == form["assignments"][1]["keys"]


def test_a_mistake_comes_with_its_place_in_the_form(client):
    form = ask(client, SMALL, "open")["form"]
    form["assignments"][0]["keys"]["weight"] = -1
    (mistake,) = ask(client, SMALL, "grade", form)["mistakes"]
    assert (mistake["assignment"], mistake["key"]) == (0, "weight")

    form["assignments"][0]["keys"]["weight"] = 1
    form["appeals"] = [{"student": "zed", "assignment": "Exam", "grade": "90", "reason": "Recount"}]
    (mistake,) = ask(client, SMALL, "grade", form)["mistakes"]
    assert mistake["key"] == "overrides"
    assert mistake["cause"].startswith("Appeal 1: 'zed' is not on the roster")
