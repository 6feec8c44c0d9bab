import re

import numpy as np
import pandas as pd
import pytest

import peerrank
from tests.courses.test_student_pages import pages_of, steps_of
from tests.pages import check_that_it_adds_up


def redo_marks(reviews):
    terms = reviews["share"] * (reviews["score"] - reviews["bias"])
    return terms.groupby([reviews["assignment"], reviews["item"]]).sum()


def marks_of(result):
    return result.grades.set_index(["assignment", "student"])["work"]


def details_of(result):
    (grades,) = [section for section in result._page().sections if section.title == "Grades"]
    return {details.title: details for details in grades.blocks[-1].details}


def test_shares_and_biases_give_each_mark(term):
    term.run().save(term.path / "out")
    reviews = pd.read_csv(term.path / "out/reviews.csv")
    assert ",".join(reviews) == "assignment,task,item,rater,score,bias,share,question"
    assert len(reviews) == len(term.read("essay1")) + len(term.read("essay2"))
    redone = redo_marks(reviews)
    np.testing.assert_allclose(redone, marks_of(term.run())[redone.index], atol=0.00501)


@pytest.mark.parametrize("method", ["auto", "scavg"])
@pytest.mark.parametrize(
    ("scale", "extra"), [("[0, 10]", ""), ("[-10, 10]", ""), ("[1, 10]", ", lower_is_better = true")]
)
def test_the_terms_are_out_of_100_on_any_scale(small, method, scale, extra):
    result = small.edit("[0, 10]", scale).edit('"scavg"', f'"{method}"{extra}').run()
    redone = redo_marks(result.reviews)
    np.testing.assert_allclose(redone, marks_of(result)[redone.index], atol=0.00501)
    for page in pages_of(result).values():
        check_that_it_adds_up(page)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ('options = { method = "ncs" }', "Mean of 2 reviews"),
        ("options = { curve = [70, 10] }", "on the class's curve"),
        ('options = { use = "order" }\ngold = "gold.csv"', "staff's grades"),
    ],
)
def test_a_mark_that_is_no_sum_of_its_reviews_has_no_shares(small, keys, cause):
    small.write(gold="item,grade / ben@x.org,6 / cho@x.org,9 / dev@x.org,4")
    result = small.edit('options = { method = "scavg" }', keys).run()
    assert len(result.reviews) == 8 and result.reviews[["bias", "share"]].isna().all(axis=None)
    assert any(cause in step for step in result.steps.query("student == 'ana@x.org'")["step"])
    assert len(details_of(result)["A: reviews of their work"].frame) == 8
    for page in pages_of(result).values():
        check_that_it_adds_up(page)


def test_an_input_named_reviews_is_never_replaced(small):
    (small.path / "a.csv").rename(small.path / "reviews.csv")
    export = (small.path / "reviews.csv").read_bytes()
    result = small.edit('"a.csv"', '"reviews.csv"').run()
    assert small.path / "review_shares.csv" in result.save(small.path)
    assert (small.path / "reviews.csv").read_bytes() == export
    result.save(small.path / "out")
    assert small.path / "out/reviews.csv" in result.save(small.path / "out")


def test_a_course_without_peer_reviews_has_no_table_of_them(small):
    small.write(course='roster = "roster.csv" / [[assignment]] / name = "A" / marks = "m.csv"')
    result = small.write(m="student,grade / ana@x.org,70 / ben@x.org,80").run()
    assert result.reviews is None and list(details_of(result)) == ["A: steps"]


def test_staff_grades_are_named_as_the_cause_of_what_they_move(term):
    before = marks_of(term.run())["Essay 1"]
    gold = (before[:8] - 15).round().rename_axis("item").rename("grade").reset_index()
    result = term.write(gold=gold).edit('plan = "plan1.csv"', 'plan = "plan1.csv"\ngold = "gold.csv"').run()
    steps = result.steps.query("assignment == 'Essay 1' and student not in @gold.item")
    by_staff = steps.loc[steps["step"].str.contains("staff's grades"), "points"]
    by_raters = steps.loc[steps["step"].str.contains("harsh|lenient"), "points"]
    assert len(by_staff) == 20 and by_staff.mean() == pytest.approx(-15, abs=3) and abs(by_raters.mean()) < 1
    pages = pages_of(result)
    assert steps_of(pages["s01"])[1][0] == "Replaced by a mark from staff"
    assert any("staff's grades" in step for step, _, _ in steps_of(pages["s20"]))
    assert result.reviews.query("assignment == 'Essay 1' and item == 's01'")["share"].eq(0).all()
    received = details_of(result)["Essay 1: reviews of their work"].frame
    assert received["staff_bias"].mean() == pytest.approx(15, abs=3)
    for page in pages.values():
        check_that_it_adds_up(page)


def test_staff_see_the_mark_that_grade_gives_without_earlier_weights(term):
    result = term.run()
    details = details_of(result)
    assert not any(details["Essay 1: reviews of their work"].notes)
    alone = peerrank.grade(term.path / "essay2.csv", rubric=term.path / "rubric.csv").items
    alone = alone[alone["question"] == "total"].set_index("item")["score"].round(2)
    notes = dict(zip(result.totals["student"], details["Essay 2: reviews of their work"].notes, strict=True))
    for student, mark_alone in alone.items():
        mark = marks_of(result)["Essay 2", student]
        figures = [float(figure) for figure in re.findall(r"\d+\.\d\d", notes[student])]
        assert figures == ([] if mark == mark_alone else [mark, mark_alone])
    assert sum(map(bool, notes.values())) > 20


@pytest.mark.browser
def test_staff_open_a_student_and_see_the_reviews_by_and_of_them(term, page):
    result = term.run()
    result.save(term.path / "out")
    page.set_viewport_size({"width": 360, "height": 800})
    page.goto((term.path / "out/report.html").as_uri())
    page.locator("tr.opens", has_text="s04").click()
    reviews = result.reviews.query("assignment == 'Essay 2'")
    for title, own, other in ("reviews of their work", "item", "rater"), ("reviews that they wrote", "rater", "item"):
        table = page.locator(f"//h3[.='Essay 2: {title}']/following-sibling::div[@class='scroll'][1]")
        table.wait_for()
        rows = table.locator("tbody tr").all_inner_texts()
        expected = reviews[reviews[own] == "s04"].to_dict("records")
        assert len(rows) == len(expected) > 0
        for row, review in zip(rows, expected, strict=True):
            assert f"({review[other]})\t{review['score']:.2f}\t{review['bias']:z.2f}\t" in row
            assert f"\t{100 * review['share']:.2f}\t" in row
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
