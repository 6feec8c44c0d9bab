import pandas as pd
import pytest

import peerrank
from tests.pages import check_that_it_adds_up, quotes_of, tables_of, text_of


def pages_of(data, **options):
    files = peerrank.grade(data, feedback=True, **options)._files()
    return {name[len("feedback/") : -len(".html")]: page for name, page in files.items() if "feedback/" in name}


@pytest.mark.parametrize("method", ["auto", "scavg", "ncs"])
def test_every_figure_adds_up_and_the_criteria_give_the_total(root, method):
    pages = pages_of(root / "examples/course/essay1.csv", rubric=root / "examples/course/rubric.csv", method=method)
    assert len(pages) == 28
    for page in pages.values():
        check_that_it_adds_up(page)
        ((_, *criteria, total),) = tables_of(page, "Criterion")
        assert total[-1] == tables_of(page, "Step")[0][-1][-1]
        # Only the classic model grades the total apart from its criteria.
        assert len(criteria) == 4 or method == "ncs"


def test_staff_grades_have_a_step_of_their_own(root):
    gold = pd.read_csv(root / "examples/class/staff.csv").set_axis(["item", "grade"], axis=1)
    pages = pages_of(root / "examples/class/reviews.csv", gold=gold.assign(grade=gold["grade"] - 2))
    staff_graded = set(gold["item"])
    for item, page in pages.items():
        check_that_it_adds_up(page)
        causes = [row[0] for row in tables_of(page, "Step")[0][2:-1]]
        if item in staff_graded:
            assert causes == ["Replaced by a mark from staff"]
        else:
            assert "Adjusted to match the staff's grades of other work" in causes


def test_reviewers_names_on_the_roster_are_removed(root):
    folder = root / "tests/cases/pages"
    pages = pages_of(folder / "full-names.csv", value=["score", "Comments"], roster=folder / "names.csv")
    assert [quotes_of(page) for page in pages.values()] == [["Weak thesis. [a student]"] * 3] * 6


def test_without_a_roster_the_names_come_from_the_addresses():
    people = ["anna.zhang@uni.edu", "tom.smith@uni.edu", "eva.shah@uni.edu"]
    rows = [(rater, item, 5 + len(rater) % 3) for rater in people for item in people if item != rater]
    table = pd.DataFrame(rows, columns=["rater", "item", "score"])
    table["Comments"] = "Eva, this is well argued.Tom Smith (anna.zhang)"
    pages = pages_of(table, value=["score", "Comments"])
    assert quotes_of(pages["eva.shah@uni.edu"]) == ["Eva, this is well argued.[a student] ([a student])"] * 2
    assert quotes_of(pages["tom.smith@uni.edu"]) == [
        "[a student], this is well argued.Tom Smith ([a student])",
        "[a student], this is well argued.Tom Smith ([a student])",
    ]


def test_each_member_of_a_reviewing_group_counts_as_its_writer():
    roster = pd.DataFrame({"name": ["Ana Lee", "Ben Ode", "Cho Pak", "Dev Sen"], "group": [*"XXYY"]})
    table = pd.DataFrame({"rater": ["X", "Y"], "item": ["Y", "X"], "score": [6, 8]})
    table["Comments"] = ["A fine essay, says Ben", "It was a good read for Dev and Ana"]
    pages = pages_of(table, value=["score", "Comments"], roster=roster, method="scavg")
    assert "says [a student]" in text_of(pages["Y"]) and "for [a student] and Ana" in text_of(pages["X"])
