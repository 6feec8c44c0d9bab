import pandas as pd
import pytest

import peerrank
from peerrank.report.content import Table


@pytest.fixture(scope="module")
def stations(root):
    return peerrank.agree(root / "examples/stations/scores.csv", facet="station")


def test_with_a_facet_g_and_the_decision_study_come_first(stations):
    content = stations._page()
    present = stations.design.query("raters == 3 and station == 4").iloc[0]
    assert list(content.figures.values())[:3] == [f"{present['g']:.2f}", f"{present['phi']:.2f}", "60"]
    assert content.sections[0].title == "How many raters are needed"


@pytest.mark.browser
def test_the_notes_on_the_coefficients_fit_a_laptop(stations, page, tmp_path):
    stations.save(tmp_path)
    page.set_viewport_size({"width": 1100, "height": 900})
    page.goto((tmp_path / "report.html").as_uri())
    table = page.locator(".scroll", has_text="Cautious low")
    assert table.evaluate("table => table.scrollWidth - table.clientWidth") == 0


def test_who_confuses_what_says_that_its_share_is_of_right_answers():
    rows = [(item, rater, ["billing", "refund"][item % 2]) for item in range(40) for rater in "abcd"]
    labels = pd.DataFrame(rows, columns=["item", "rater", "label"])
    labels.loc[(labels["rater"] == "d") & labels["item"].isin([0, 2, 4, 6, 8]), "label"] = "refund"
    blocks = [block for section in peerrank.agree(labels)._page().sections for block in section.blocks]
    (grid,) = [block.frame for block in blocks if isinstance(block, Table) and block.title == "Who confuses what"]
    assert grid.set_index("rater").loc["d"].tolist() == ["75% right; commonest mistake: refund", "100% right"]
