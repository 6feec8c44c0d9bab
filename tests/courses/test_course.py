"""From reviews to grades, with the files as instructors have them."""

import html
import pickle
import re

import numpy as np
import pandas as pd
import pytest

import peerrank
from bench.simulate_term import reviewers, reviews
from peerrank.errors import InputError
from tests.grading.notices import warning_with


@pytest.fixture(scope="module")
def example(root):
    return peerrank.course(root / "examples/course/course.toml")


def named_in(result, code, fact="students"):
    """Return all that the warnings with this code hold under one fact."""
    return {name for warning in result.warnings if warning.code == code for name in warning.facts[fact]}


def test_the_grades_follow_the_policy(example, root):
    grades = example.grades[~example.grades["note"].str.contains("overridden")].dropna(subset="grade")
    essays = grades[grades["assignment"] != "Project"]
    project = grades[grades["assignment"] == "Project"]
    assert np.allclose(essays["grade"], 0.8 * essays["work"] + 0.2 * essays["reviewing"], atol=0.0051)
    assert np.allclose(
        project["grade"], (project["work"] * (0.5 + 0.5 * project["factor"])).clip(upper=100), atol=0.0051
    )
    wide = example.grades.pivot(index="student", columns="assignment", values="grade").drop("s15")
    np.testing.assert_allclose(
        example.totals.set_index("student")["total"].drop("s15"), wide @ [0.25, 0.25, 0.5], atol=0.0051
    )

    folder = root / "examples/course"
    for name, same in (("1", True), ("2", False)):  # The second starts from the reliabilities of the first.
        alone = peerrank.grade(folder / f"essay{name}.csv", rubric=folder / "rubric.csv").items
        work = example.grades[example.grades["assignment"] == f"Essay {name}"].set_index("student")["work"]
        gap = (alone[alone["question"] == "total"].set_index("item")["score"] - work).abs().max()
        assert (gap < 0.0051) == same


def test_the_steps_on_a_page_add_up_and_it_names_nobody_else(example, tmp_path):
    pickle.loads(pickle.dumps(example)).save(tmp_path)
    for student, grades in example.grades.groupby("student"):
        text = html.unescape((tmp_path / f"students/{student}.html").read_text(encoding="utf-8"))
        assert set(re.findall(r"\b(?:s|Student )(\d\d)\b", text)) == {student[1:]}
        for section, grade in zip(text.split("<h2>")[1:-1], grades["grade"], strict=True):
            hundredths = [int(points.replace(".", "")) for points in re.findall(r">([+-]\d+\.\d\d)<", section)]
            assert sum(hundredths) == round(100 * np.nan_to_num(grade))


def test_the_upload_is_canvas_own_export(example, tmp_path):
    example.save(tmp_path)
    upload = pd.read_csv(tmp_path / "upload.csv", dtype=str, keep_default_na=False)
    assert (
        ",".join(upload) == "Student,ID,SIS User ID,SIS Login ID,Section,Essay 1 (4411),Essay 2 (4412),Project (4450)"
    )
    assert upload.iloc[0].str.strip().tolist() == ["Points Possible", "", "", "", "", "50.00", "50.00", "100.00"]
    rows = upload[1:].set_index("SIS Login ID")
    first = example.grades[example.grades["assignment"] == "Essay 1"].set_index("student")["grade"]
    assert np.allclose(rows["Essay 1 (4411)"].astype(float), first / 2, atol=0.0051) and rows["ID"]["s01"] == "7001"
    assert rows["Essay 2 (4412)"][["s07", "s15"]].tolist() == ["", "EX"]


def test_the_upload_for_moodle_keeps_what_staff_typed_there(small):
    small.write(
        roster="First name,Last name,ID number,Institution,Email address,Assignment: A (Real),Course total (Real) / "
        "Dev,Sen,004,U,dev@x.org,-,- / Ana,Ruiz,001,U,ana@x.org,3.00,- / "
        "Eli,Tam,005,U,eli@x.org,12.00,- / Fay,Uno,006,U,fay@x.org,-,-"
    )
    result = small.edit("scale =", 'column = "Assignment: A (Real)"\nout_of = 20\nscale =').run()
    assert ",".join(result.upload) == "First name,Last name,ID number,Email address,Assignment: A (Real)"
    assert result.upload.iloc[:, [2, 4]].fillna("").to_numpy().tolist() == [["004", 10], ["001", 16]]
    assert "ben@x.org" in named_in(result, "not_on_roster", "names")
    assert named_in(result, "upload_kept") == {"eli@x.org"}


def test_names_in_another_case_and_order_of_rows_change_nothing(small):
    expected = small.grades()["grade"].tolist()
    names = dict(small.read("roster").to_numpy())
    table = small.read("a")[::-1]
    small.write(a=table.assign(rater=table["rater"].str.upper(), item=table["item"].map(names).str.lower()))
    assert small.grades()["grade"].tolist() == expected == [80, 60, 90, 50]


def test_namesakes_get_no_grade_and_never_a_zero(small):
    names = dict(small.edit("Ben Ode", "Ana Ruiz", "roster.csv").read("roster").to_numpy())
    table = small.read("a").replace(names)
    result = small.write(a=table).edit("scale =", 'missing = "zero"\nscale =').run()
    np.testing.assert_equal(result.grades["grade"].tolist()[:2], [np.nan, np.nan])
    assert result.grades["grade"][2] == 90
    assert named_in(result, "shared_name", "names") == {"Ana Ruiz"}


def test_group_work_goes_to_every_member_and_their_own_reviews_do_not_count(small):
    small.write(
        roster="student,team / a,Red / b,Red / c,Blue / d,Blue",
        a="rater,item,score / a,Blue,6 / b,Blue,7 / c,Red,9 / d,Red,8 / a,Red,1",
    )
    result = small.run()
    assert result.grades["grade"].tolist() == [85, 85, 65, 65] and result.counts["dropped"] == {"self-review": 1}


def test_two_submissions_of_one_student_are_not_chosen_between(small):
    table = small.read("a")
    small.write(a=table.assign(author=table["item"], item=["v1", "v2", *"bbccdd"]))
    assert np.isnan(small.grades()["grade"].iloc[0])
    assert named_in(small.run(), "several_submissions") == {"ana@x.org"}


def test_reviewing_counts_what_was_due_done_and_on_time(small):
    table = small.read("a")
    extra = pd.DataFrame({"rater": ["ana@x.org", "ana@x.org", "ben@x.org"], "item": ["ben@x.org", "gone", "gone"]})
    times = ["2030-03-02 00:01", *["2030-03-01 23:59"] * 7]
    small.write(plan=pd.concat([table[["rater", "item"]], extra]), a=table.assign(submitted=times))
    result = small.edit("scale =", 'plan = "plan.csv"\nreview_share = 0.2\ndeadline = 2030-03-01\nscale =').run()
    assert result.owed["item"].tolist() == ["ben@x.org", "gone", "gone"]
    result = small.edit("scale =", 'not_submitted = "gone"\nscale =').run()
    raters = result.raters
    assert raters[["due", "done", "late"]].to_numpy().tolist() == [[3, 2, 0], [2, 2, 1], [2, 2, 0], [2, 2, 0]]
    assert np.allclose(raters["reviewing"], np.array([2 / 3, 0.75, 1, 1]) * (50 + raters["agreement"] / 2), atol=0.01)
    assert result.grades["work"].tolist() == [80, 60, 90, 50]
    with pytest.raises(InputError, match="key 'deadline': the reviews carry no times"):
        small.write(a=table).run()


def test_without_a_plan_everyone_owes_the_usual_number(small):
    small.write(a=small.read("a").drop([5, 6])).edit("scale =", "review_share = 0.5\nscale =")
    assert small.grades().loc["ana@x.org", ["reviewing", "grade", "note"]].tolist() == [0, 40, "did 0 of 2 reviews"]


def test_comments_and_reasons_lose_other_students_names(small):
    comments = ["Good <b>work</b>, Ana Ruiz. From BEN ODE (ben@x.org)", "=1+1", *["Fine, but rather too long."] * 6]
    small.write(
        a=small.read("a").assign(comments=comments),
        o="student,assignment,change,reason / ana@x.org,A,2,Cho Pak was unfair",
    )
    small.edit("[[assignment]]", 'overrides = "o.csv"\n[[assignment]]\ncomments = "comments"').run().save(
        small.path / "out"
    )
    text = (small.path / "out/students/ana@x.org.html").read_text(encoding="utf-8")
    assert "Good &lt;b&gt;work&lt;/b&gt;, Ana Ruiz. From [a student] ([a student])" in text
    assert "[a student] was unfair" in text and not re.search(r"(?i)\b(ben|cho)\b", text)


def test_rankings_need_a_scale(small):
    small.write(a=small.read("a").assign(score=[1, 1, 2, 2, 1, 1, 2, 2]).rename(columns={"score": "rank"}))
    small.edit('scale = [0, 10]\noptions = { method = "scavg" }', "review_share = 0.1")
    with pytest.raises(InputError, match="no scale of their own"):
        small.run()
    grades = small.edit("review_share", "options = { curve = [70, 10] }\nreview_share").grades()
    assert grades["work"].mean() == pytest.approx(70, abs=0.01) and grades["reviewing"].min() > 80


def test_one_file_may_hold_the_term_and_friends_are_found_across_it(small):
    rng = np.random.default_rng(0)
    frames = []
    people = reviewers(rng, 40, bias=0.02, noise=0.05, careless=0)
    for task in "ABC":
        item, rater, scores, quality = reviews(rng, people, 4, [100], rng.normal(-0.1, 0.05, 40))
        table = pd.DataFrame(
            {
                "rater": [*rater, 0, 1],
                "item": [*item, 1, 0],
                "score": [*scores[:, 0], *(100 * quality[[1, 0], 0] + 30).clip(0, 100).round()],
            }
        )
        frames.append(table.drop_duplicates(["rater", "item"], keep="last").assign(assignment=task))
    table = pd.concat(frames)
    blocks = " / ".join(f'[[assignment]] / name = "{task}" / reviews = "a.csv" / scale = [0, 100]' for task in "ABC")
    small.write(
        course=f'roster = "roster.csv" / {blocks}',
        roster=pd.DataFrame({"student": [f"s{k}" for k in range(40)]}),
        a=table.assign(rater="s" + table["rater"].astype(str), item="s" + table["item"].astype(str)),
    )
    result = small.run()
    assert result.counts["judgements"] == len(table) and result.grades["grade"].notna().all()
    assert {*result.friends.iloc[0][["rater", "friend"]]} == {"s0", "s1"}
    result.save(small.path / "out")
    assert "Friends" in (small.path / "out/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("deadline", "late", "early"),
    [
        ("2030-03-01T17:00:00", "2030-03-01 17:00:01", "2030-03-01 17:00:00"),
        ("2030-03-01T17:00:00", "2030/03/01 5:30:00 PM EST", "2030/03/01 4:30:00 PM EST"),
        ("2030-03-01T17:00:00", "2030/03/01 5:30:00 PM GMT+1", "2030/03/01 4:30:00 PM GMT+1"),
        ("2030-03-01T17:00:00", "2030-03-01T17:30:00+02:00", "2030-03-01T16:30:00+02:00"),
        ("2030-03-01T17:00:00-05:00", "2030-03-01 17:30", "2030-03-01 16:30"),
        ("2030-03-01T17:00:00-05:00", "2030-03-01T22:30:00Z", "2030-03-01T21:30:00Z"),
        ("2030-03-01T17:00:00-05:00", "1898634601", "1898632799"),
        ("2030-03-04T12:00:00", "04/03/2030 12:30", "04/03/2030 11:30"),
        ("2030-04-03T12:00:00", "04/03/2030 12:30 PM", "04/03/2030 11:30 AM"),
    ],
)
def test_a_time_without_a_zone_is_on_the_clock_of_the_other(small, deadline, late, early):
    small.write(a=small.read("a").assign(timestamp=[late, *[early] * 7]))
    assert small.edit("scale =", f"deadline = {deadline}\nscale =").run().raters["late"].tolist() == [0, 1, 0, 0]


def test_a_deadline_that_may_be_on_the_wrong_clock_is_queried(small):
    small.write(a=small.read("a").assign(timestamp="2030-03-01T21:30:00Z"))
    result = small.edit("scale =", "deadline = 2030-03-01T17:00:00\nscale =").run()
    assert "17:00:00-05:00" in warning_with(result, "deadline_in_utc")
    assert warning_with(result, "mostly_late").facts == {"share": 1, "assignment": "A"}


def test_a_student_under_two_names_is_one_reviewer_and_one_author(small):
    small.edit("dev@x.org,6", "dev@x.org,6\nBen Ode,ana@x.org,2\ndev@x.org,Ana Ruiz,5\nAna Ruiz,ana@x.org,10", "a.csv")
    result = small.run()
    assert result.grades["grade"].tolist() == [60, 60, 90, 50]
    assert result.counts["dropped"] == {"superseded": 1, "self-review": 1}


def test_an_export_with_decimal_commas_is_uploaded_with_points(small):
    small.write(
        roster="Student;ID;SIS Login ID;Section;A (1) / Points Possible;;;;12,50 / "
        "Ana;1;ana@x.org;S; / Eli;5;eli@x.org;S;7,25"
    )
    assert small.edit("scale =", 'column = "A (1)"\nscale =').run().upload["A (1)"].tolist() == ["12.50", 10]


def test_reviews_that_say_what_they_are_out_of_need_no_scale(small):
    table = small.read("a")
    small.write(a=table.assign(score=table["score"] + "/16")).edit("scale = [0, 10]", "")
    assert small.grades()["grade"].tolist() == [50, 37.5, 56.25, 31.25]


def test_ids_that_fit_two_columns_for_other_students_stop_the_run(small):
    small.write(
        roster="Student,ID,SIS User ID,Section / Ana,1,003,S / Ben,2,001,S / Cho,3,002,S",
        a="rater,item,score / 1,2,5 / 2,3,6 / 3,1,7",
    )
    with pytest.raises(InputError, match="for other students"):
        small.run()
    assert small.edit("[[", 'student = "ID"\n[[').grades()["grade"].tolist() == [70, 50, 60]
