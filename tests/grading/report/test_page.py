import re

import pandas as pd
import pytest

import peerrank
from bench.simulate import simulate_class
from peerrank.report.rounding import round_half_up

HOSTILE = [
    "</script><script>alert(1)</script>",
    "<img src=x onerror=alert(2)>",
    "$x^$ & {{7*7}}",
    "<!--",
    "学生 é",
]


def report_of(tmp_path, data, **options):
    result = peerrank.grade(data, **options)
    result.save(tmp_path)
    return result, tmp_path / "report.html"


def hostile_class():
    rows = [(rater, item, (3 * a + b) % 7) for a, item in enumerate(HOSTILE) for b, rater in enumerate(HOSTILE)]
    return pd.DataFrame(rows, columns=["rater", "item", "score"]).assign(task=HOSTILE[1])


def test_the_page_is_offline_escaped_and_the_same_every_time(tmp_path):
    first, second = (report_of(tmp_path, hostile_class(), regrade=2)[1].read_text(encoding="utf-8") for _ in range(2))
    assert first == second
    assert "<script>alert" not in first
    assert "<img src=x" not in first
    assert not re.search(r'(src|href)="(?!#|data:)', first)


def test_each_item_s_explanation_adds_up_from_its_mean_to_its_score():
    result = peerrank.grade(simulate_class(40, 5).scores)
    notes = result._page().sections[0].blocks[-1].details.notes
    for note, score in zip(notes, result.items["score"], strict=True):
        assert sum(map(float, re.findall(r"[+-]?\d+\.\d+", note))) == pytest.approx(round_half_up(score), abs=1e-9)


def test_a_rater_s_reviews_open_and_each_flag_stands_by_its_names():
    result = peerrank.grade(simulate_class(60, 12, careless=0.15).scores)
    table = next(block for block in result._page().sections[1].blocks if hasattr(block, "details"))
    first = table.frame.iloc[0]
    assert table.details.frame["rater"][table.details.owner == 0].tolist() == [first["rater"]] * 12
    assert f"{first['flag']}: {first['rater']!r}" in str(result)


def test_biases_fit_the_scale_and_the_summary_names_the_best_by_title(root):
    result = peerrank.grade(root / "formats/cmt-reviews.xls", value=["Overall score", "Confidence"])
    assert result.raters["bias"].abs().max() < 1.5
    assert "'1: Trains & boats, part 1' ranks first in 'Main'" in str(result)
    assert "ranks first in 'Main'" in result._page().summary[0]


def test_many_questions_print_one_short_table():
    scores = simulate_class(20, 4).scores
    wide = pd.concat(scores.assign(question=f"q{number}") for number in range(30))
    assert len(str(peerrank.grade(wide, method="scavg", reliability=False, intervals=False)).splitlines()) < 30


def test_feedback_keeps_words_and_criteria_and_does_not_repeat_itself(root):
    def pages(data, **options):
        files = peerrank.grade(data, feedback=True, **options)._files()
        return "".join(text for name, text in files.items() if name.startswith("feedback/"))

    worded = pd.DataFrame({"rater": [*"abab"], "item": [*"xxyy"], "score": ["Poor", "Good", "Good", "Good"]})
    assert "gave it: Poor, Good." in pages(worded, order=["Poor", "Fair", "Good"])
    assert "<dt>Argument</dt>" in pages(root / "formats/tables/rubric.csv", criteria="sum")
    assert "place 1 of 2" not in pages(root / "formats/tables/pairs.csv")


@pytest.mark.browser
def test_hostile_ids_show_as_typed(tmp_path, page):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    path = report_of(tmp_path, hostile_class(), regrade=2, self_reviews=True)[1]
    page.goto(path.as_uri())
    rows = page.locator("#section-2 tr.opens")
    assert {row.locator("td").first.text_content() for row in rows.all()} == set(HOSTILE)
    rows.first.click()
    assert set(page.locator("tr.opened tbody td:first-child").all_text_contents()) == set(HOSTILE)
    assert HOSTILE[2] in page.locator("#section-2 svg").text_content()
    assert requests == [path.as_uri()]


@pytest.mark.browser
@pytest.mark.parametrize("use", ["scores", "order"])
def test_tables_page_sort_search_and_open(tmp_path, page, use):
    course = simulate_class(300, 5)
    result, path = report_of(tmp_path, course.scores, use=use)
    page.goto(path.as_uri())
    table = page.locator("#section-1 .table")
    shown = table.locator("tr.opens td:first-child")
    assert shown.all_text_contents() == result.items["item"][:20].tolist()
    table.get_by_role("button", name="Next").click()
    assert shown.first.text_content() == result.items["item"][20]
    table.get_by_role("button", name="Score", exact=True).click()
    as_shown = round_half_up(result.items.set_index("item")["score"])
    assert shown.first.text_content() == as_shown.idxmin()  # Scores that show alike keep their order.
    table.get_by_role("searchbox").fill("D123")
    assert shown.all_text_contents() == ["d123"]
    shown.click()
    raters = table.locator("tr.opened tbody td:first-child").all_text_contents()
    assert sorted(raters) == sorted(course.scores["rater"][course.scores["item"] == "d123"])


@pytest.mark.browser
def test_a_large_report_draws_one_page_of_rows(tmp_path, page):
    result = peerrank.grade(simulate_class(100_000, 2).scores, method="scavg", intervals=False)
    (tmp_path / "report.html").write_text(result._files()["report.html"](), encoding="utf-8")
    page.goto((tmp_path / "report.html").as_uri())
    assert page.locator("*").count() < 8000
    page.locator("#section-1").get_by_role("searchbox").fill("d99999")
    page.locator("#section-1 tr.opens").click()
    page.locator("tr.opened tbody tr").first.wait_for()
    assert page.locator("tr.opened tbody tr").count() == 2
