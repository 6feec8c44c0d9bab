"""Reading a student's page back, and checking it as a student with a calculator would."""

import html
import re
from decimal import Decimal

import pytest


def text_of(page):
    return html.unescape(re.sub(r"<[^>]+>", " ", page[page.index("<body>") : page.index("<footer>")]))


def quotes_of(page):
    return [html.unescape(text) for text in re.findall(r"<blockquote>(.*?)</blockquote>", page, re.DOTALL)]


def tables_of(page, heading=None):
    """Return each table as rows of cells, with its headings first. `heading` picks tables by their first heading."""
    tables = []
    for table in re.findall(r"<table.*?</table>", page, re.DOTALL):
        rows = re.findall(r"<tr>(.*?)</tr>", table)
        tables.append([[html.unescape(cell) for cell in re.findall(r"<t[dh]>(.*?)</t[dh]>", row)] for row in rows])
    return [table for table in tables if heading in (None, table[0][0])]


def check_that_it_adds_up(page):
    for section in page.split("<section>")[1:]:
        so_far = []
        for _, *steps, (_, _, grade) in tables_of(section, "Step"):
            total = Decimal(0)
            for _, points, shown_total in steps:
                total += Decimal(points)
                assert total == Decimal(shown_total.replace("–", "0"))
                so_far.append(total)
            assert grade == "excused" or Decimal(grade) == total
        for _, *reviews in tables_of(section, "Review"):
            weights = [Decimal(weight.removesuffix("%")) for *_, weight in reviews]
            mean = Decimal(re.search(r"corrected reviews is (-?[\d.]+\d)", section)[1])
            redone = sum(Decimal(review[1]) * weight for review, weight in zip(reviews, weights, strict=True)) / 100
            assert sum(weights) == 100 and float(redone) == pytest.approx(float(mean), abs=0.015)
            assert mean in so_far
        for headings, *parts, (*_, total) in tables_of(section, "Criterion") + tables_of(section, "Assignment"):
            if headings[-1] == "Points":
                _check_parts([part for part in parts if part[-1] != "–"], Decimal(total))
                assert not so_far or Decimal(total) == so_far[0]


def _check_parts(parts, total):
    assert sum(Decimal(points) for *_, points in parts) == total
    assert sum(Decimal(share.removesuffix("%") or 0) for _, _, share, _ in parts) == 100
    for _, grade, share, points in parts:
        if grade:
            score, _, maximum = grade.partition(" of ")
            redone = float(score) / float(maximum or 100) * float(share.removesuffix("%"))
            assert redone == pytest.approx(float(points), abs=0.05)
