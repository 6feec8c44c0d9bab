"""The staff's report and a student's page, on a phone and on paper."""

import pytest

from tests.printing import print_pages

pytestmark = pytest.mark.browser


def test_a_long_link_in_a_reason_wraps_on_a_phone(term, page):
    link = "https://example.org/" + "appeals0123456789" * 8
    term.write(overrides=f"student,assignment,change,reason / s04,Essay 1,5,See {link}").run().save(term.path / "out")
    page.set_viewport_size({"width": 320, "height": 800})
    for name in "students/s04.html", "report.html":
        page.goto((term.path / "out" / name).as_uri())
        assert page.locator("td", has_text=link).first.bounding_box()["width"] < 200
        assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_a_term_of_ten_assignments_is_readable_on_paper(small, page):
    students = [f"firstname.lastname{number:02}@students.example.edu" for number in range(45)]
    assignments = [f'[[assignment]] / name = "Homework {number}" / marks = "marks.csv"' for number in range(10)]
    small.write(
        course=" / ".join(['roster = "roster.csv"', *assignments]),
        roster=" / ".join(["email,name", *(f"{email},Given Family{row}" for row, email in enumerate(students))]),
        marks=" / ".join(["student,mark", *(f"{email},66.67/100" for email in students)]),
    )
    small.run().save(small.path / "out")
    page.goto((small.path / "out/report.html").as_uri())
    sheets = [sheet for sheet in print_pages(page) if "Given Family" in sheet.text]
    assert len(sheets) > 1
    assert sum(sheet.text.count("66.67") for sheet in sheets) >= 45 * 11
    for sheet in sheets:
        assert sheet.text.index("Homework") < sheet.text.index("Given Family")
        assert sheet.smallest_type >= 7  # The chart's labels are the smallest.
