import re

import numpy as np
import pandas as pd
import pytest

from peerrank.report import terminal
from peerrank.report.content import MAX_DETAIL_ROWS, MAX_ROWS, Chart, Details, Page, Section, Table
from peerrank.report.html import render
from tests.printing import print_pages


def report_of(rows, columns=2):
    scores = np.random.default_rng(0).normal(size=(rows, columns))
    items = pd.DataFrame(scores).assign(item=[f"essay-of-student-{n}" for n in range(rows)])
    reviews = pd.DataFrame({"rater": [f"r{n}" for n in range(4 * rows)]})
    details = Details(reviews, np.arange(4 * rows) // 4, notes=["A long explanation of the grade. " * 6] * rows)
    chart = Chart(lambda axes: axes.plot([1, 2]), "A line.")
    return render(Page("Title", "", [], [Section("Items", [chart, Table(items, details=details)])]))


def page_of(table):
    return render(Page("Title", "", [], [Section("Items", [table])]))


def show(page, tmp_path, html):
    (tmp_path / "report.html").write_text(html, encoding="utf-8")
    page.goto((tmp_path / "report.html").as_uri())


def test_a_report_stops_growing_with_its_table():
    assert len(report_of(2 * MAX_ROWS)) < 1.01 * len(report_of(MAX_ROWS)) < 2e6


@pytest.mark.browser
def test_a_large_table_opens_and_says_what_it_leaves_out(page, tmp_path):
    show(page, tmp_path, report_of(MAX_ROWS + 1))
    page.get_by_text("first 40,000 of 40,001 rows").wait_for()
    for row, expected in (MAX_DETAIL_ROWS // 4 - 1, f"r{MAX_DETAIL_ROWS - 1}"), (MAX_DETAIL_ROWS // 4, "earlier rows"):
        page.get_by_label("Search this table").first.fill(f"student-{row}")
        page.locator("tr.opens").click()
        page.get_by_text(expected).wait_for()


@pytest.mark.browser
def test_a_wide_table_is_printed_whole_in_readable_type_with_its_headings_on_every_page(page, tmp_path):
    students = [f"firstname.lastname{number:03}@example.edu" for number in range(120)]
    grades = {f"Assignment{letter}": np.arange(120) + place / 100 for place, letter in enumerate("ABCDEFGHIJKL")}
    show(page, tmp_path, page_of(Table(pd.DataFrame({"Student": students, **grades}))))
    sheets = print_pages(page)
    assert min(sheet.smallest_type for sheet in sheets) >= 8
    # Every grade is read back from under its heading and beside its student, on the same sheet.
    printed = {}
    for sheet in sheets:
        headings = None
        for first, *others in map(str.split, sheet.text.splitlines()):
            if first == "Student":
                headings = others
            elif "@" in first:
                printed |= {(first, heading): float(cell) for heading, cell in zip(headings, others, strict=True)}
    assert printed == {(name, key): column[row] for row, name in enumerate(students) for key, column in grades.items()}
    assert page.locator("tbody tr").count() == 20


@pytest.mark.browser
def test_an_open_row_is_printed_and_stays_open(page, tmp_path):
    show(page, tmp_path, report_of(45, columns=30))
    page.get_by_role("button", name="Next").click()
    page.locator("tr.opens").first.click()
    page.get_by_text("r83").wait_for()
    words = " ".join(sheet.text for sheet in print_pages(page)).split()
    assert [word for word in words if re.fullmatch(r"r\d+", word)] == ["r80", "r81", "r82", "r83"]
    assert page.get_by_text("r83").is_visible()
    page.locator("tr.opens").first.click()
    assert page.locator("tr.opened").count() == 0


@pytest.mark.browser
@pytest.mark.parametrize("width", [320, 1100])
def test_the_first_column_stays_in_view(page, tmp_path, width):
    page.set_viewport_size({"width": width, "height": 800})
    frame = pd.DataFrame(np.ones((3, 40))).rename(columns=str)
    frame.insert(0, "item", "A long title, which would fill the whole screen of a phone")
    show(page, tmp_path, page_of(Table(frame)))
    cells = page.locator("tbody tr").first.locator("td")
    before = cells.first.bounding_box()
    cells.last.scroll_into_view_if_needed()
    last = cells.last.bounding_box()
    assert cells.first.bounding_box() == before
    assert before["x"] + before["width"] < width / 2 < last["x"] < width


@pytest.mark.browser
def test_a_half_is_shown_as_in_the_terminal(page, tmp_path):
    table = Table(pd.DataFrame({"mean": [2.25, 0.35, -2.25, 2.2499, -0.04]}), decimals=1)
    show(page, tmp_path, page_of(table))
    expected = ["2.3", "0.4", "-2.3", "2.2", "0.0"]
    assert page.locator("td").all_text_contents() == terminal.render([table]).split()[1:] == expected


@pytest.mark.browser
def test_a_dark_phone_shows_the_whole_chart_and_explanation(page, tmp_path):
    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme="dark")
    show(page, tmp_path, report_of(3, columns=12))
    page.locator("tr.opens").first.click()
    for part in page.locator("figure img"), page.get_by_text("A long explanation"):
        box = part.bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] <= 390
    assert page.get_by_text("essay-of-student-1").bounding_box()["height"] < 40
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(17, 21, 27)"
