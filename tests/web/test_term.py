"""The job "Run a term", in Chromium."""

import csv
import io
import re
import tomllib
from pathlib import Path

import pytest

import peerrank
from tests.web.browsing import App, drop_on, expect, tab_to
from tests.web.sample_requests import TERM, zipped
from tests.web.test_course import BY_HAND, SMALL, files_in, unzipped

pytestmark = pytest.mark.browser


@pytest.fixture
def app(page, server):
    App(page, server.url).open("Run a term")
    return page


def field(within, label):
    return within.get_by_label(label, exact=True)


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def give(within, label, name, content=None):
    content = TERM[name] if content is None else content
    field(within, label).set_input_files({"name": name, "mimeType": "text/csv", "buffer": content})
    if label != "Open a saved term":
        expect(within.locator(".term-file", has_text=name)).to_be_visible()


@pytest.fixture
def drop(app, tmp_path_factory):
    """A function that drops files, given by name and content, on an element or else on the page's title."""

    def drop_files(files, target=None):
        folder = tmp_path_factory.mktemp("dropped")
        for name, content in files.items():
            (folder / name).write_bytes(content)
        drop_on(target or app.locator("h1"), *(folder / name for name in files))

    return drop_files


def open_term(app, members):
    give(app, "Open a saved term", "term.zip", zipped(members))
    expect(app.get_by_text("Opened a term")).to_be_visible()


def assignment(app, position):
    card = app.locator("details.term-card").nth(position)
    if card.get_attribute("open") is None:
        card.locator("summary").first.click()
    return card


def grade(app, button="Grade the term"):
    press(app, button)
    app.locator(".term-result iframe, .term [role=alert] li").first.wait_for()
    assert problems(app) == []


def problems(app):
    return app.locator(".term [role=alert] li").all_inner_texts()


def failure(app):
    press(app, "Grade the term")
    app.locator(".term [role=alert] li").first.wait_for()
    return "\n".join(problems(app))


def download(app, name):
    with app.expect_download() as started:
        app.locator(".term").get_by_text(name, exact=True).and_(app.locator("a, button")).click()
    return Path(started.value.path()).read_bytes()


def grades_of(content, name):
    rows = csv.DictReader(io.StringIO(content.decode()))
    return {row["student"]: row["grade"] for row in rows if row["assignment"] == name}


def fill_essay(card, number):
    field(card, "Name").fill(f"Essay {number}")
    give(card, "Rubric", "rubric.csv")
    give(card, "Plan of reviews", f"plan{number}.csv")
    field(card, "Percent for reviewing").fill("20")
    field(card, "Gradebook column").fill(f"Essay {number} (441{number})")
    card.get_by_text("More settings").click()
    field(card, "Deadline for reviews").fill({1: "2030-02-15T17:00", 2: "2030-03-01T17:00"}[number])


def test_two_weeks_of_a_term_give_the_files_of_the_command(app, drop, server, cli, root, tmp_path, monkeypatch):
    give(app, "Roster", "gradebook-export.csv")
    press(app, "Add an assignment")
    give(assignment(app, 0), "Reviews", "essay1.csv")
    fill_essay(assignment(app, 0), 1)
    grade(app)
    released = grades_of(download(app, "Grades"), "Essay 1")
    by_policy = peerrank.course(root / "examples/course/course.toml").grades.query("assignment == 'Essay 1'")
    assert float(released["s01"]) == by_policy["grade"].iloc[0]
    grade(app, "Freeze Essay 1")
    first_zip = download(app, "Save the term as a zip")

    # A week later, the page starts with nothing. A review of the first essay has changed meanwhile.
    app.evaluate("addEventListener('pagehide', () => sessionStorage.clear())")
    App(app, server.url)
    assert app.evaluate("sessionStorage.getItem('peerrank-term')") is None
    drop({"term.zip": first_zip, "essay2.csv": TERM["essay2.csv"]})
    press(app, "Put it there: essay2.csv")
    fill_essay(assignment(app, 1), 2)
    give(assignment(app, 0), "Reviews", "later.csv", TERM["essay1.csv"].replace(b"s28,s10,7,8,3,2", b"s28,s10,1,1,1,1"))
    press(app, "Add an appeal")
    appeal = app.get_by_role("group", name="Appeal 1")
    field(appeal, "Student").fill("s04")
    field(appeal, "Assignment").select_option("Essay 1")
    field(appeal, "Decision").select_option("change")
    field(appeal, "Points to add").fill("3")
    field(appeal, "Reason").fill("The reviews <b>missed</b> the appendix")
    assert failure(app).startswith("Appeal 1, Out of")
    field(appeal, "Out of").fill("50")
    grade(app)

    expect(app.frame_locator(".term-result iframe").get_by_role("heading", level=1)).to_be_visible()
    results = unzipped(download(app, "Download everything"))
    now = grades_of(results["grades.csv"], "Essay 1")
    assert float(now.pop("s04")) == pytest.approx(float(released.pop("s04")) + 6)
    assert now == released
    assert b"s10,Essay 1" in results["changes.csv"]
    assert download(app, "Upload file for the gradebook") == results["upload.csv"]
    assert unzipped(download(app, "Students' pages")) == {k: v for k, v in results.items() if k.startswith("students/")}
    for shown in (app.locator(".term-result"), app.frame_locator(".term-result iframe").locator("main")):
        assert not re.search(r"key '|\w = ", shown.inner_text())

    monkeypatch.chdir(tmp_path)
    for name, content in unzipped(download(app, "Save the term as a zip")).items():
        Path(name).write_bytes(content)
    assert cli("course", "course.toml", "--out", "results").status == 0
    assert files_in(tmp_path / "results") == results


def test_failures_name_their_field_and_choices_survive_them_and_the_back_button(app, server):
    assert failure(app) == "Roster: Choose a file.\nAssignments: Add one."
    open_term(app, TERM)
    card = assignment(app, 0)
    field(card, "Weight in the total").fill("three")
    assert failure(app).startswith("Essay 1, Weight in the total:")
    field(card, "Weight in the total").fill("3")
    field(card, "Points").fill("20")
    message = failure(app)
    assert message.startswith("Essay 1, Gradebook column:") and "“Points” says 20" in message
    field(card, "Points").fill("50")

    give(card, "Rubric", "plan2.csv")
    expect(app.get_by_text("Replaced rubric.csv")).to_be_visible()
    assert failure(app).startswith("Essay 1, Rubric:")
    expect(field(card, "Rubric")).to_have_attribute("aria-invalid", "true")
    press(app, "Undo")
    give(app, "Open a saved term", "cut.zip", zipped(TERM)[:-30])
    expect(app.get_by_text("cut.zip: the file is damaged")).to_be_visible()
    field(card, "Name").fill("First essay")

    app.goto(f"{server.url.rstrip('/')}/health")
    app.go_back()
    expect(field(assignment(app, 0), "Weight in the total")).to_have_value("3")
    grade(app)
    assert b"s04,First essay,,5/100" in unzipped(download(app, "Save the term as a zip"))["overrides.csv"]

    app.route("**/v1/course", lambda route: route.abort())
    assert "did not answer" in failure(app)


def test_an_unclear_export_is_read_by_taking_up_a_suggestion(app):
    rows = "".join(
        f"s{rater},s{(rater + step) % 8},{5 + (rater * step) % 6}\n" for rater in range(8) for step in (1, 2, 3)
    )
    policy = 'roster = "roster.csv"\n[[assignment]]\nname = "A"\nreviews = "a.csv"\nscale = [0, 10]\n'
    roster = "student\n" + "".join(f"s{student}\n" for student in range(8))
    open_term(app, {"course.toml": policy, "roster.csv": roster, "a.csv": f"a,b,c\n{rows}"})
    message = failure(app)
    assert message.startswith("A, Reviews:") and "--" not in message
    assert "“Shape of the table”" in message and "“Saved reading”" in message
    app.get_by_role("button", name="'a' judged 'b'").click()
    expect(app.get_by_role("heading", name="The term is graded")).to_be_visible()


def test_dropped_files_go_to_the_picker_under_them_or_are_offered_a_place(app, drop):
    drop({"picture.png": b"\x89PNG\r\n\x1a\n" + bytes(range(256))}, field(app, "Roster"))
    message = app.locator(".term [role=alert] li")
    expect(message).to_contain_text("Roster: picture.png")
    expect(message).not_to_contain_text("Saved reading")

    # The roster takes one file, so these wait. A place that the user chose outlasts the placing of the others.
    names = ["gradebook-export.csv", "essay1.csv", "rubric.csv", "team-marks.csv"]
    drop({name: TERM[name] for name in names}, field(app, "Roster"))
    field(app, "What is team-marks.csv?").select_option(label="A new assignment, Your marks")
    for name in names:
        press(app, f"Put it there: {name}")
    expect(app.locator(".term-file")).to_have_text(names)
    expect(field(assignment(app, 1), "Graded by")).to_have_value("staff")

    drop({"a.zip": zipped(TERM), "b.zip": zipped(TERM)})
    expect(message).to_contain_text("Open one at a time")
    drop({"plan1.csv": TERM["plan1.csv"]})
    expect(field(app, "What is plan1.csv?")).to_have_value("")
    open_term(app, TERM)
    assert failure(app).startswith("plan1.csv: Put this file in its place")


def test_a_policy_written_by_hand_is_edited_by_keyboard_on_a_narrow_phone(app):
    app.set_viewport_size({"width": 320, "height": 640})
    essay = "rater,item,score\nana,ben,7\nben,ana,9\n"
    policy = BY_HAND.replace("deadline = 2030-03-01T17:00:00-05:00", "scale = [0, 10]")
    tab_to(app, "Open a saved term")
    with app.expect_file_chooser() as chooser:
        app.keyboard.press("Space")
    term = zipped(SMALL | {"course.toml": policy, "essay.csv": essay})
    chooser.value.set_files({"name": "term.zip", "mimeType": "application/zip", "buffer": term})
    expect(app.get_by_text("Opened a term")).to_be_visible()
    tab_to(app, "Exam")
    app.keyboard.press("Enter")
    tab_to(app, "Weight in the total")
    app.keyboard.type("3")
    tab_to(app, "Add an appeal")
    app.keyboard.press("Enter")
    for text in ("ben", "Exam", "Exc", "Ill"):
        app.keyboard.type(text)
        app.keyboard.press("Tab")
    tab_to(app, "Grade the term")
    app.keyboard.press("Enter")
    expect(app.get_by_role("heading", name="The term is graded")).to_be_focused()

    app.evaluate("document.querySelectorAll('.term details').forEach((details) => (details.open = true))")
    assert app.evaluate("document.documentElement.scrollWidth") == 320
    saved = unzipped(download(app, "Save the term as a zip"))
    text = saved["course.toml"].decode()
    assert set(policy.replace("weight = 2", "weight = 3").splitlines()) <= set(text.splitlines())
    assert tomllib.loads(text)["assignment"][1]["options"] == {"method": "scavg"}
    assert b"ben,Exam,excused,,Ill" in saved["overrides.csv"]


def test_an_appeal_that_marks_the_work_again_keeps_the_mark_for_reviewing(app):
    open_term(app, TERM | {"overrides.csv": b"student,assignment,work,reason\ns04,Essay 1,60/100,Reread\n"})
    appeal = app.get_by_role("group", name="Appeal 1")
    assert field(appeal, "Decision").input_value() == "work"
    field(appeal, "New mark for the work").fill("90")
    grade(app)
    rows = csv.DictReader(io.StringIO(download(app, "Grades").decode()))
    (row,) = [row for row in rows if (row["student"], row["assignment"]) == ("s04", "Essay 1")]
    assert float(row["grade"]) == pytest.approx(0.8 * 90 + 0.2 * float(row["reviewing"]), abs=0.005)
