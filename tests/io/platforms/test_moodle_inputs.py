"""Files that Moodle 4.5 wrote for one invented class. The backup is the oracle for the page and the replies."""

import copy
import json
import plistlib
import random
import shlex
from contextlib import suppress
from email.message import EmailMessage

import pandas as pd
import pytest

import peerrank
from peerrank import InputError
from peerrank.io.inspect import inspect
from peerrank.io.table import read_table
from tests.fuzz.readers import check_soundness
from tests.io.platforms.moodle_pages import NAMES, group_menu, initials_bar, paging_bar, workshop_page
from tests.io.platforms.mutations import mutated

ADDRESSES = "tara ana ben cho dev eli fay1 fay2 gus ming ida jon kai"
EMAILS = {number: f"{login}@example.org" for number, login in zip(NAMES, ADDRESSES.split(), strict=True)}


@pytest.fixture
def moodle(cases):
    return cases / "moodle"


@pytest.fixture
def load(moodle):
    return lambda name: json.loads((moodle / name).read_text(encoding="utf-8"))


@pytest.fixture
def rows(load):
    return load("ws-grades-report.json")["report"]["grades"]


@pytest.fixture
def backup(read, moodle):
    return read(moodle / "essay.mbz")


@pytest.fixture
def page(write, rows):
    return write("Essay.html", workshop_page(rows))


@pytest.fixture
def users(write):
    records = [
        {
            "id": number,
            "fullname": name,
            "email": EMAILS[number],
            "roles": [{"shortname": "editingteacher" if number == 16 else "student"}],
        }
        for number, name in NAMES.items()
    ]
    return write("users.json", records)


@pytest.fixture
def roster(moodle):
    return pd.read_csv(moodle / "grades.csv", dtype=str, keep_default_na=False)


def with_moodle_ids(roster, **numbers):
    return roster.assign(**{"Moodle ID": [numbers.get(email.split("@")[0], "") for email in roster["Email address"]]})


def report_reply(rows, total=12):
    return {"report": {"grades": rows, "totalcount": total}, "warnings": []}


def assert_same_grades(data, backup):
    assert data["grade"] == backup["grade"]
    assert data.gold("grade") == backup.gold("grade") == {"16": 75}
    assert data.questions["grade"].scale == (0, 100)
    assert (data.data.authors, data.data.titles) == (backup.data.authors, backup.data.titles)
    assert data.dropped == backup.dropped == {"not completed": 3}
    assert data.data._gradebook_maxima == backup.data._gradebook_maxima == {"task1": 80}
    assert "part_of_class" not in data.codes


def stop(function, *arguments, **options):
    with pytest.raises(InputError) as caught:
        function(*arguments, **options)
    return caught.value


def grades_by_address(data, roster):
    book = peerrank.grade(data, roster=roster, value="grade", method="scavg").gradebook
    return book.set_index("Email address")["grade"].dropna().to_dict()


def run_course(write, reviews, roster, **keys):
    roster.to_csv(write("roster.csv", ""), index=False)
    lines = [f"{key} = {value}" for key, value in keys.items()]
    paths = json.dumps([str(path) for path in reviews])
    policy = f'roster = "roster.csv"\n[[assignment]]\nname = "Essay"\nreviews = {paths}\n' + "\n".join(lines)
    return peerrank.course(write("course.toml", policy))


# Backups


def test_people_go_by_their_names_and_namesakes_stay_distinct(backup):
    assert {rater: grade for (item, rater), grade in backup["grade"].items() if item == "16"} == {
        "Fay Smith (22)": 67.5,
        "Fay Smith (23)": 85,
    }
    assert backup.data.authors["task1", "14"] == {"Cho Kim"}
    assert backup.facts("weights_not_used") == {"reviewers": ["Tara Teach"]}
    assert backup.facts("self_assessments") == {"assessments": ["Ana Álvarez on 12"]}
    assert backup.facts("overrides_as_gold") == {"submissions": ["16 by Eli Müller"]}


def test_files_with_moodles_numbers_still_apply(read, moodle):
    essay = moodle / "essay.mbz"
    for options, item in (({}, "14"), ({"item": "authorid"}, "19"), ({"item": "name"}, "Cho Kim")):
        assert (
            peerrank.grade(essay, value="grade", gold={item: 50}, **options).items.set_index("item").loc[item, "score"]
            == 50
        )
    assert read(essay, rater="reviewerid")["grade"]["14", "16"] == 92.5

    earlier = peerrank.grade(essay, value="grade", rater="reviewerid").raters.assign(weight=[0.2, 1, 3] * 4)
    by_number = peerrank.grade(essay, value="grade", rater="reviewerid", reliability_from=earlier)
    by_name = peerrank.grade(essay, value="grade", reliability_from=earlier)
    assert by_name.items["score"].tolist() == pytest.approx(by_number.items["score"].tolist(), abs=0.01)
    for result in (by_name, peerrank.agree(essay, reliability_from=earlier)):
        assert not {"weights_missing", "weights_unmatched"} & {warning.code for warning in result.warnings}


def test_the_advice_makes_a_teacher_gold(read, moodle):
    [warning] = [
        notice for notice in read(moodle / "course.mbz").data.warnings if notice.code == "teachers_among_raters"
    ]
    flag, teacher = shlex.split(warning.partition("give ")[2].removesuffix("."))
    assert (flag, teacher) == ("--gold-from", "Tara Teach")

    data = read(moodle / "course.mbz", gold_from=teacher)
    assert data.gold("grade") == {"14": 92.5, "16": 75}
    assert teacher not in data.questions["grade"].raters
    assert "teachers_among_raters" not in data.codes
    items = peerrank.grade(moodle / "essay.mbz", value="grade", gold_from=teacher).items.set_index("item")
    assert items.loc["14", ["score", "reviews", "staff_graded"]].tolist() == [92.5, 3, True]


def test_a_workshop_of_comments_gives_no_scores(read, moodle):
    data = read(moodle / "course.mbz", value="grade")
    assert sorted(data.questions["grade"].tasks) == ["Essay", "Lab", "Poster"]
    assert data.dropped["comments without a score"] == 30
    assert data.facts("only_comments")["workshops"] == ["Draft"]

    error = stop(peerrank.grade, moodle / "draft-comments-only.mbz")
    assert error.code == "no_judgements"
    assert error.suggestions[0]["options"] == {"value": ["peercomment"]}
    assert stop(peerrank.grade, moodle / "draft-comments-only.mbz", value="grade").code == "only_comments"


def test_each_workshop_keeps_its_own_scales(read, moodle):
    data = read(moodle / "course.mbz")
    scales = {name: question.scale for name, question in data.questions.items() if name.startswith(("Arg", "Style (E"))}
    assert scales == {
        "Argument (Essay)": (0, 10),
        "Style (Essay)": (1, 3),
        "Argument (Poster)": (1, 4),
        "Argument (Lab)": (0, 1),
    }
    assert data.data._gradebook_maxima == dict.fromkeys(["Essay", "Poster", "Lab", "Draft"], 80)


def test_comments_on_the_criteria_are_read_on_request(read, moodle, backup):
    assert "peercomment" in backup.data.reading["comments not read"]
    comments = read(moodle / "essay.mbz", value="peercomment")["peercomment"]
    assert sum(map(len, comments.values())) == 96
    assert comments["12", "Ben O'Brien"] == ("Argument: Remark 5.0", "Evidence: Remark 5.1", "Style: Remark 5.2")


def test_a_course_grades_the_total(moodle, write, roster):
    result = peerrank.grade(moodle / "essay.mbz", value="grade")
    scores = result.items.set_index("author")["score"]
    for reviews in ("essay.mbz", "course.mbz"):
        course = run_course(write, [moodle / reviews], roster)
        assert "scale_assumed" not in {warning.code for warning in course.warnings}
        work = course.grades.set_index("student")["work"]
        assert work["fay1@example.org"] == pytest.approx(scores["Fay Smith (22)"], abs=0.01)
        assert work["eli@example.org"] == 75


def test_a_course_takes_a_teacher_as_gold(moodle, write, roster):
    course = run_course(write, [moodle / "essay.mbz"], roster, options='{ gold_from = "Tara Teach" }')
    assert course.grades.set_index("student").loc["cho@example.org", "work"] == 92.5


def test_the_workshops_own_scale_gives_its_points(read, moodle, page):
    for path in (moodle / "essay.mbz", page):
        data = read(path, scale=(0, 80))
        assert (data["grade"]["14", "Eli Müller"], data.gold("grade")) == (78, {"16": 60})


def test_errors_name_the_real_cause(moodle, roster):
    assert "only a manager" in str(stop(peerrank.read, moodle / "essay-by-teacher.mbz"))
    message = str(stop(peerrank.grade, moodle / "essay-anonymised.mbz", roster=roster))
    assert "Anonymize user information" in message
    assert "Canvas" not in message
    assert "16" in peerrank.read(moodle / "essay-anonymised.mbz").questions[0].raters


def test_a_grade_export_with_colons_is_read(moodle):
    with_colons = read_table(moodle / "grades-colon.txt")
    with_commas = read_table(moodle / "grades.csv")
    assert with_colons.columns == with_commas.columns
    assert [with_colons.texts(column) for column in range(17)] == [with_commas.texts(column) for column in range(17)]


# The saved page


def test_the_real_table_is_the_first_of_two_pages(read, moodle, backup, roster, write):
    data = read(moodle / "essay-report.html")
    missing_work = {"12", "20"}
    assert data["grade"] == {key: grade for key, grade in backup["grade"].items() if key[0] not in missing_work}
    assert data.gold("grade") == {"16": 75}
    assert data.dropped == {"not completed": 3, "author's row missing": 6}
    assert "Ana Álvarez" in data.facts("part_of_class")["gap"]
    assert stop(peerrank.grade, moodle / "essay-report.html", roster=roster).code == "incomplete_export"
    assert "only a part of the class" in str(stop(run_course, write, [moodle / "essay-report.html"], roster))

    assert_same_grades(read(moodle / "essay-report.html", moodle / "ws-grades-report.json"), backup)


@pytest.mark.parametrize(
    "look",
    [
        {},
        {"controls": group_menu("All participants") + initials_bar()},
        {"heading": "Punkte für Einreichung (von 80,000)", "number": lambda grade: f"{grade},000"},
        {"heading": "(80.0 의) 제출 성적", "number": lambda grade: f"{grade}.0"},
    ],
)
def test_a_whole_page_gives_the_backups_grades(read, write, rows, backup, look):
    assert_same_grades(read(write("Essay.html", workshop_page(rows, **look))), backup)


def test_hidden_names_are_found_in_the_reviewers_own_rows(read, write, rows, backup):
    # The teacher has no row, so such a page cannot say who made that assessment.
    assert "reviewers' names" in str(stop(read, write("Essay.html", workshop_page(rows, shows_names=False))))
    rows[1]["reviewedby"].pop(0)
    expected = {key: grade for key, grade in backup["grade"].items() if key[1] != "Tara Teach"}
    assert read(write("Essay.html", workshop_page(rows, shows_names=False)))["grade"] == expected


def test_each_way_in_which_a_browser_saves_a_page(read, write, page, backup, tmp_path):
    message = EmailMessage()
    message["From"] = "<Saved by Blink>"
    message.add_related(page.read_bytes(), "text", "html", cte="quoted-printable")
    (tmp_path / "Essay.mhtml").write_bytes(message.as_bytes())
    archive = {"WebMainResource": {"WebResourceData": page.read_bytes()}}
    (tmp_path / "Essay.webarchive").write_bytes(plistlib.dumps(archive, fmt=plistlib.FMT_BINARY))
    write("saved/Essay.html", page.read_text(encoding="utf-8"))
    write("saved/Essay_files/frame.html", "<html></html>")
    for name in ("Essay.mhtml", "Essay.webarchive", "saved"):
        assert_same_grades(read(tmp_path / name), backup)
    for name in ("Essay.html", "Essay.mhtml", "Essay.webarchive", "saved"):
        assert inspect(tmp_path / name).counts["judgements"] == 32


def test_weight_zero_and_a_reviewers_overridden_grade(read, write, rows, backup):
    for row in rows:
        for entry in row["reviewedby"] + row["reviewerof"]:
            entry["gradinggradeover"] = 5
            entry["weight"] = 0 if entry["assessmentid"] == 37 else entry["weight"]
    data = read(write("Essay.html", workshop_page(rows)))
    assert data["grade"] == {key: grade for key, grade in backup["grade"].items() if key != ("22", "Cho Kim")}
    assert (data.gold("grade"), data.dropped["given weight 0"]) == ({"16": 75}, 1)


def test_all_the_pages_make_the_whole_class(read, write, rows, backup):
    first = write("1.html", workshop_page(rows[:10], controls=initials_bar() + paging_bar(1, 2)))
    second = write("2.html", workshop_page(rows[10:], controls=initials_bar() + paging_bar(2, 2)))
    assert_same_grades(read(second, first), backup)
    red = write("red.html", workshop_page(rows[:5], controls=group_menu("Red")))
    blue = write("blue.html", workshop_page(rows[5:], controls=group_menu("Blue")))
    assert read(red, blue)["grade"] == backup["grade"]
    assert read(red, blue).facts("part_of_class") == {"groups": ["Blue", "Red"]}


@pytest.mark.parametrize(
    ("controls", "advice"),
    [
        ([paging_bar(1, 2)], "has 2 pages"),
        ([paging_bar(1, 3), paging_bar(3, 3)], "only 1, 3"),
        ([paging_bar(1, 2), paging_bar(2, 3)], "has 2 pages"),
        ([paging_bar(1, 2), paging_bar(2, 2)], "overlap"),
        ([initials_bar("K")], "start with 'K'"),
        ([group_menu("Red")], "'Blue' too"),
    ],
)
def test_a_part_of_the_class_never_reaches_a_gradebook(read, write, rows, roster, controls, advice):
    # Every author has a row here, so only the controls show that there are more students.
    pages = [write(f"{number}.html", workshop_page(rows, controls=bar)) for number, bar in enumerate(controls)]
    assert advice in read(*pages).facts("part_of_class")["gap"]
    error = stop(peerrank.grade, pages, roster=roster)
    assert (error.code, advice in str(error)) == ("incomplete_export", True)


def test_a_student_who_left_has_no_row_but_their_reviewers_keep_the_credit(read, write, rows, roster):
    page = write("Essay.html", workshop_page([row for row in rows if row["userid"] != 26]))
    assert read(page).facts("authors_not_listed") == {"authors": ["Ida Novak"]}
    roster = with_moodle_ids(roster, fay1="22")
    assert stop(peerrank.grade, page, roster=roster).code == "incomplete_export"
    book = peerrank.grade(page, roster=roster[roster["First name"] != "Ida"]).gradebook
    assert book.set_index("First name").loc["Jon", "reviews_done"] == 3


def test_a_page_of_the_assessment_phase_needs_the_maximum(read, write, rows, backup, roster):
    page = write("Essay.html", workshop_page(rows, heading=""))
    assert "maximum_unknown" in read(page).codes
    assert "scale = [0, 80]" in str(stop(run_course, write, [page], roster))
    other_workshop = write("Poster.html", workshop_page(rows, title="Poster", module=3))
    assert stop(read, page, other_workshop).code == "scale_unknown"
    data = read(page, scale=(0, 80))
    assert data["grade"] == pytest.approx({key: 0.8 * grade for key, grade in backup["grade"].items()})
    assert data.data._gradebook_maxima == {"task1": 80}


def test_pages_of_two_workshops_are_two_tasks_and_full_marks_are_no_scores(read, write, rows, page):
    for row in rows:
        for entry in row["reviewedby"] + row["reviewerof"]:
            entry["grade"] = entry["grade"] and 100
    look = {"heading": "Grade for submission (of 100)", "title": "Draft", "module": 5}
    draft = write("Draft.html", workshop_page(rows, **look))
    assert stop(read, draft).code == "no_judgements"
    data = read(page, draft)
    assert list(data.questions["grade"].tasks) == ["Essay"]
    assert data.dropped["comments without a score"] == 32
    assert data.data._gradebook_maxima == {"Essay": 80, "Draft": 100}


def test_a_page_that_cannot_be_read_says_why(read, write, page, moodle):
    html = page.read_text(encoding="utf-8")
    assert stop(read, write("cut.html", html[: len(html) // 2])).code == "file_damaged"
    assert "lost its links" in str(stop(read, write("bare.html", html.replace("href=", "data-x="))))
    assert "the row of 'Kai -'" in str(stop(read, write("word.html", html.replace('"grade">48<', '"grade">x<', 1))))
    assert stop(read, write("login.html", "<!DOCTYPE html><html><p>Log in")).code == "unsupported_format"
    assert stop(read, page, moodle / "essay.mbz").code == "mixed_formats"


# The web services


def test_the_report_alone_is_in_points_which_reach_no_gradebook(read, moodle, users, roster):
    data = read(moodle / "ws-grades-report.json")
    by_number = read(moodle / "essay.mbz", rater="reviewerid", scale=(0, 80))
    assert (data["grade"], data.gold("grade")) == (pytest.approx(by_number["grade"]), {"16": 60})
    assert (data.questions["grade"].scale, data.data._gradebook_maxima) == (None, {})
    assert "maximum_unknown" in data.codes
    assert stop(peerrank.grade, [moodle / "ws-grades-report.json", users], roster=roster).code == "incomplete_export"


def test_replies_together_give_the_backups_grades(read, moodle, users, backup):
    data = read(*sorted(moodle.glob("ws-*.json")), users)
    assert_same_grades(data, backup)
    assert data.facts("teachers_among_raters") == {"teachers": ["Tara Teach"]}
    assert data.facts("forms_not_read") == {"files": ["ws-assessment-form.json"]}


def test_the_list_of_workshops_gives_the_maximum_and_the_strategy(read, write, moodle, users, backup):
    essay = {"id": 2, "coursemodule": 2, "name": "Essay", "grade": 80, "strategy": "accumulative"}
    draft = essay | {"id": 5, "coursemodule": 5, "name": "Draft", "strategy": "comments"}
    replies = [moodle / "ws-grades-report.json", users]
    assert_same_grades(read(*replies, write("w.json", {"workshops": [essay], "warnings": []})), backup)
    assert stop(read, *replies, write("w.json", {"workshops": [draft], "warnings": []})).code == "no_judgements"

    replies.append(write("w.json", {"workshops": [draft, essay], "warnings": []}))
    assert "which of these workshops" in str(stop(read, *replies))
    submission = {"id": 16, "workshopid": 2, "authorid": 21, "title": "Essay 5", "gradeover": 75, "gradeoverby": 16}
    assert_same_grades(read(*replies, write("s.json", {"submissions": [submission], "warnings": []})), backup)


def test_assessments_and_their_forms_match_the_backup(read, write, load, moodle):
    first = load("ws-submission-assessments.json")
    second = first | {"assessments": first["assessments"][1:]}
    first["assessments"] = first["assessments"][:2]
    form = load("ws-assessment-form.json") | {"assessmentid": 12}
    names = ["grade", "feedbackauthor", "peercomment", "Argument", "Evidence", "Style"]
    data = read(write("a.json", first), write("b.json", second), write("form.json", form), value=names)
    backup = read(moodle / "essay.mbz", rater="reviewerid", value=names)
    assert [len(data[name]) for name in names] == [4, 4, 1, 1, 1, 1]
    for name in names:
        assert data[name].items() <= backup[name].items()
    assert data.questions["Style"].scale == backup.questions["Style"].scale == (1, 3)
    assert "part_of_class" in data.codes


@pytest.mark.parametrize(
    ("fields", "current", "mark"),
    [
        ({"levelid__idx_0__idy_0": 7, "grade__idx_0__idy_0": "3.00000"}, {"chosenlevelid__idx_0": "7"}, 3),
        ({"grade0__idx_0": "No", "grade1__idx_0": "Yes"}, {"grade__idx_0": -1}, 0),
    ],
)
def test_the_forms_of_a_rubric_and_of_a_number_of_errors(read, write, moodle, fields, current, mark):
    form = {"assessmentid": 12, "dimensionsinfo": [], "warnings": []}
    fields = {"dimensionid__idx_0": 1, "description__idx_0": "Style"} | fields
    for key, values in (("fields", fields), ("current", current)):
        form[key] = [{"name": name, "value": value} for name, value in values.items()]
    assert read(moodle / "ws-submission-assessments.json", write("f.json", form))["Style"] == {("14", "21"): mark}


def test_the_reports_pages_must_add_up(read, write, rows, moodle):
    first = write("1.json", report_reply(rows[:7]))
    assert "12 participants" in read(first).facts("part_of_class")["gap"]
    whole = read(moodle / "ws-grades-report.json")["grade"]
    both_in_one = write("both.jsonl", [report_reply(rows[:7]), report_reply(rows[7:])])
    for data in (read(first, write("2.json", report_reply(rows[7:]))), read(both_in_one)):
        assert (data["grade"], "part_of_class" in data.codes) == (whole, False)


def test_replies_that_do_not_belong_together_stop(read, write, load, rows, moodle):
    report = moodle / "ws-grades-report.json"
    for change in ({"grade": 50}, {"grade": None}, {"id": 999}, {"weight": 2}):
        reply = load("ws-submission-assessments.json")
        reply["assessments"][0] |= change
        assert "different times" in str(stop(read, report, write("later.json", reply)))
    other_workshop = copy.deepcopy(rows[:1])
    other_workshop[0] |= {"submissionid": 99, "reviewedby": [], "reviewerof": []}
    assert "several workshops" in str(stop(read, report, write("other.json", report_reply(other_workshop, 1))))
    rows[0]["userid"] = 99
    assert "about assessment" in str(stop(read, write("renumbered.json", report_reply(rows))))
    refusal = {"exception": "moodle_exception", "errorcode": "invalidtoken", "message": "Invalid token"}
    assert "Invalid token" in str(stop(read, report, write("refused.json", refusal)))
    assert stop(read, moodle / "ws-assessment-form.json").code == "no_judgements"


def test_a_damaged_reply_or_page_gives_judgements_or_our_error(moodle, users, page, tmp_path):
    rng = random.Random(0)
    replies = [*sorted(moodle.glob("ws-*.json")), users]
    html = page.read_text(encoding="utf-8")
    survivors = 0
    for _ in range(60):
        reply = rng.choice(replies)
        (tmp_path / "changed.json").write_bytes(mutated(reply.name, reply.read_bytes(), rng))
        cut = rng.randrange(len(html))
        (tmp_path / "changed.html").write_text(html[:cut] + html[cut + rng.randrange(400) :], encoding="utf-8")
        others = [path for path in replies if path != reply]
        for paths in ([tmp_path / "changed.json", *others], [tmp_path / "changed.html"]):
            with suppress(InputError):
                check_soundness(peerrank.read(paths, format="moodle"))
                survivors += 1
    assert survivors


# Rosters


def test_namesakes_are_never_guessed(page, moodle, roster, users, write):
    expected = grades_by_address(moodle / "essay.mbz", roster)
    assert (expected["fay1@example.org"], expected["fay2@example.org"]) == (31.25, 60)
    for unclear in (roster, roster[roster["Email address"] != "fay1@example.org"]):
        error = stop(peerrank.grade, page, roster=unclear)
        assert (error.code, "'Moodle ID'" in str(error)) == ("shared_name", True)
    assert "'Moodle ID'" in str(stop(run_course, write, [page], roster))

    for numbers in ({"fay1": "22", "fay2": "23"}, {"fay2": "23"}):
        assert grades_by_address(page, with_moodle_ids(roster, **numbers)[::-1]) == expected
    assert grades_by_address([page, users], roster) == expected
    assert "belongs to 'Eli Müller'" in str(stop(peerrank.grade, page, roster=with_moodle_ids(roster, fay1="21")))


def test_a_namesake_with_another_address_does_not_get_the_grade(moodle, roster):
    roster.loc[roster["First name"] == "Cho", "Email address"] = "another.cho@example.org"
    assert "another.cho@example.org" in grades_by_address(moodle / "essay.mbz", roster)  # The ID number settles it.
    roster = roster.drop(columns="ID number")
    assert stop(peerrank.grade, moodle / "essay.mbz", roster=roster).code == "shared_name"
    grades = grades_by_address(moodle / "essay.mbz", with_moodle_ids(roster, **{"another.cho": "90"}))
    assert (len(grades), "another.cho@example.org" in grades) == (10, False)


def test_a_site_that_shows_the_family_name_first(write, rows, moodle, roster):
    names = {number: " ".join(reversed(name.split(" ", 1))) for number, name in NAMES.items()}
    page = write("Essay.html", workshop_page(rows, names=names))
    expected = grades_by_address(moodle / "essay.mbz", roster)
    assert grades_by_address(page, with_moodle_ids(roster, fay1="22")) == expected


def test_a_course_has_the_same_grades_from_every_input(write, rows, page, moodle, users, roster):
    roster = with_moodle_ids(roster, fay1="22", fay2="23")

    def marks(reviews, **keys):
        return run_course(write, reviews, roster, **keys).grades.set_index("student")["grade"].to_dict()

    expected = pytest.approx(marks([moodle / "essay.mbz"]), abs=0.01, nan_ok=True)
    assert marks([page]) == expected
    assert marks([*sorted(moodle.glob("ws-*.json")), users]) == expected
    assert marks([moodle / "ws-grades-report.json", users], scale="[0, 80]") == expected


def test_a_course_takes_no_other_workshops_grades_for_one_of_comments(moodle, write, roster):
    names = list(peerrank.read(moodle / "course.mbz")._gradebook_maxima)
    (draft,) = [name for name in names if "draft" in name.lower()]
    roster.to_csv(write("roster.csv", ""), index=False)
    policy = f"roster = 'roster.csv'\n[[assignment]]\nname = '{draft}'\nreviews = '{moodle / 'course.mbz'}'\n"
    assert stop(peerrank.course, write("course.toml", policy)).code == "no_judgements"


def test_a_course_takes_the_workshops_allocations_as_its_plan(moodle, write, roster):
    course = run_course(write, [moodle / "essay.mbz"], roster, review_share=0.2)
    raters = course.raters.set_index("rater")
    assert raters.loc["ben@example.org", ["due", "done"]].tolist() == [2, 2]
    assert course.owed["student"].tolist() == ["gus@example.org"] * 3
    assert course.held_back is None and course.grades.set_index("student").loc["gus@example.org", "reviewing"] == 0
