import numpy as np
import pandas as pd
import pytest

from peerrank.report.content import MAX_DETAIL_ROWS, MAX_ROWS, Chart, Details, Page, Section, Table
from peerrank.report.html import render


def report_of(rows, columns=2):
    scores = np.random.default_rng(0).normal(size=(rows, columns))
    items = pd.DataFrame(scores).assign(item=[f"essay-of-student-{n}" for n in range(rows)])
    reviews = pd.DataFrame({"rater": [f"r{n}" for n in range(4 * rows)]})
    details = Details(reviews, np.arange(4 * rows) // 4, notes=["A long explanation of the grade. " * 6] * rows)
    chart = Chart(lambda axes: axes.plot([1, 2]), "A line.")
    return render(Page("Title", "", [], [Section("Items", [chart, Table(items, details=details)])]))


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
def test_print_has_every_row_and_column(page, tmp_path):
    show(page, tmp_path, report_of(45, columns=30))
    page.set_viewport_size({"width": 700, "height": 900})
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("tbody tr").count() == 45
    assert page.evaluate("document.documentElement.scrollWidth") <= 700
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert page.locator("tbody tr").count() == 20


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
