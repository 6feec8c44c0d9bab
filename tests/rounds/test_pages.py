"""The pages of a round in Chromium, against `peerrank round serve`. Set SCREENSHOTS to a folder to look at them."""

import os
import re
import zipfile
from pathlib import Path

import pytest

import peerrank
from tests.rounds.classroom import RUBRIC, Site, make_roster, serving, start_round, write_work

pytestmark = pytest.mark.browser

PHONE = {"width": 320, "height": 640}
FIT_MILLISECONDS = 120_000


def check_screen(page, name):
    """Check that the screen fits its window, and that a screen reader has a name for every control."""
    page.wait_for_function("() => !document.body.innerText.includes('Loading the work')")
    if os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(os.environ["SCREENSHOTS"], f"{name}.png"), full_page=True)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    as_read_out = page.locator("body").aria_snapshot()
    assert not re.findall(r'- (?:textbox|combobox|radio|button|link|region)\b(?! ").*', as_read_out)


def heading(page, text, **options):
    found = page.get_by_role("heading", name=text)
    found.wait_for(**options)
    return found


def tab_to(page, control):
    for _ in range(40):
        if control.evaluate("control => control === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail("The keyboard does not reach it.")


def type_into_boxes(page, *texts):
    for text in texts:
        page.keyboard.type(text)
        page.keyboard.press("Tab")


def test_a_student_reviews_by_keyboard_keeps_a_draft_revises_and_reads_the_result(page, tmp_path, root):
    example = root / "examples" / "round"
    files = {"roster": example / "roster.csv", "work": example / "class", "rubric": example / "rubric.csv"}
    essays = peerrank.Round.init(tmp_path / "essays", **files, reviews=3, title="Essay 1", deadline="2999-03-01")
    with serving(tmp_path / "essays"):
        links = essays.links().people.set_index("student")["link"]
        page.goto(links["s01"])
        heading(page, "Review 1 of 3")
        tab_to(page, page.get_by_label("Argument"))
        type_into_boxes(page, "7,5", "11", "4", "<b>Good</b> start.")
        page.get_by_text("Draft saved.").wait_for()
        page.reload()
        assert page.get_by_label("Comment").input_value() == "<b>Good</b> start."

        tab_to(page, page.get_by_role("button", name="Send"))
        page.keyboard.press("Enter")
        page.get_by_role("alert").get_by_text("Evidence needs a score from 0 to 10.").wait_for()
        check_screen(page, "review")
        page.keyboard.press("Control+a")
        page.keyboard.type("6\n")
        assert heading(page, "Review 2 of 3").evaluate("heading => heading === document.activeElement")

        page.set_viewport_size(PHONE)
        page.get_by_text("I cannot review this").click()
        check_screen(page, "review-phone")
        page.get_by_role("link", name="Revise review 1").click()
        heading(page, "Review 1, which you have sent")
        assert page.get_by_label("Argument").input_value() == "7.5"
        page.get_by_label("Argument").fill("10")
        page.get_by_role("button", name="Send the changes").click()
        for number in (2, 3):
            heading(page, f"Review {number} of 3")
            tab_to(page, page.get_by_label("Argument"))
            type_into_boxes(page, "5", "5", "3", "")
            page.keyboard.press("Enter")
        heading(page, "You have done your share")
        check_screen(page, "done-phone")
        (item,) = essays.status().comments["item"]

        essays.release()
        page.goto(links[item])
        heading(page, "Your result")
        page.get_by_text("<b>Good</b> start.").wait_for()
        page.get_by_label("What should the staff look at?").fill("The ending.")
        page.get_by_role("button", name="Ask the staff").click()
        page.get_by_text("The staff have not answered yet.").wait_for()
        check_screen(page, "result-phone")
        assert "80" in page.get_by_role("row", name="Total, out of 100").inner_text()
    assert essays.status().requests["text"].tolist() == ["The ending."]


def test_an_answer_that_did_not_arrive_says_so_and_stays_in_the_form(page, tmp_path):
    started = start_round(tmp_path)
    with serving(tmp_path / "round"):
        page.goto(started.links().people["link"][0])
        page.get_by_label("Argument").fill("7")
        page.get_by_label("Style").fill("3")
        page.context.set_offline(True)
        page.get_by_role("button", name="Send").click()
        page.get_by_role("alert").get_by_text("cannot be reached").wait_for()
        page.evaluate("location.hash = '#1'")
        page.get_by_role("alert").get_by_text("could not be saved").wait_for()
        page.context.set_offline(False)
        page.get_by_role("button", name="Send").click()
        heading(page, "Review 2 of 3")
    assert started.status().counts["judgements"] == 1


@pytest.mark.parametrize("kind", ["pairs", "rank"])
def test_the_piece_that_a_judge_prefers_is_the_one_that_wins_and_no_script_runs(page, tmp_path, kind):
    work = write_work(tmp_path / "in", [])
    names = ["weak", "strong"] if kind == "pairs" else ["weak", "fair", "strong"]
    for name, suffix in zip(names, [".html", ".md", ".svg"], strict=False):
        (work / f"{name}{suffix}").write_text(f"A {name} piece.\n<img src=x onerror=alert(1)><script>alert(2)</script>")
    options = {kind: True, "reviews": len(names), "instructions": "Which describes a storm best?"}
    panel = peerrank.Round.init(tmp_path / "round", judges=make_roster(3), work=work, **options)
    with serving(tmp_path / "round"):
        page.goto(panel.links().people["link"][0])
        page.get_by_role("button", name="Send").click()
        page.get_by_role("alert").get_by_text("Choose the better" if kind == "pairs" else "a place").wait_for()
        for place, name in enumerate(reversed(names), 1):
            label = page.get_by_role("region").filter(has_text=f"A {name} piece.").get_attribute("aria-label")
            if kind == "rank":
                page.get_by_label(f"Place of {label}").select_option(str(place))
            elif place == 1:
                tab_to(page, page.get_by_role("radio").first)
                page.keyboard.press("Space" if label == "Piece A" else "ArrowRight")
        check_screen(page, kind)
        page.set_viewport_size(PHONE)
        check_screen(page, f"{kind}-phone")
        page.get_by_role("button", name="Send").click()
        heading(page, "You have done your share")
    assert panel.status().items["item"].tolist() == names[::-1]


def test_staff_run_a_round_from_their_page(page, tmp_path):
    started = start_round(tmp_path, size=11, rubric=RUBRIC, cutoff=50, deadline="2998-01-01", title="Essay 1")
    site = Site(tmp_path / "round")
    with site.store:
        site.do_all(but=["stu004"], comments=["It needs a reason or an example."])

    def press(name, within=page):
        within.get_by_role("button", name=name, exact=True).click()

    dialog = page.get_by_role("dialog")
    with serving(tmp_path / "round") as (_, staff_link):
        page.goto(staff_link)
        heading(page, "Mark these next", timeout=FIT_MILLISECONDS)
        check_screen(page, "staff")
        page.get_by_role("link", name="Mark ").first.click()
        page.get_by_label("Argument").fill("8")
        page.get_by_label("Style").fill("4")
        press("Save the mark")
        page.get_by_text("Your mark is saved.").wait_for()
        page.get_by_role("button", name="Hide, comment").first.click()
        page.get_by_text("Hidden: show it").wait_for()
        check_screen(page, "staff-piece")

        page.set_viewport_size(PHONE)
        page.get_by_role("link", name="Comments").click()
        heading(page, "Comments")
        check_screen(page, "staff-comments-phone")
        page.get_by_role("link", name="People").click()
        press("Eva Novak")
        page.get_by_label("A later deadline").fill("2999-01-01T17:00")
        check_screen(page, "staff-person-phone")
        press("Extend", dialog)
        page.get_by_text("Eva Novak has more time.").wait_for()
        press("Ana Ruiz")
        press("Drop", dialog)
        press("Drop", page.get_by_role("dialog", name="Drop?"))
        page.get_by_text("Ana Ruiz has been dropped.").wait_for()
        page.get_by_label("Id", exact=True).fill("zoe")
        press("Add")
        assert "/r/" in page.get_by_label("Their private link").input_value()
        press("Close", dialog)
        check_screen(page, "staff-people-phone")
        people = started.status().people.set_index("student")
        assert people["extension"].dropna().index.tolist() == ["stu004"]
        assert {"zoe", "stu000"} & set(people.index) == {"zoe"}

        page.get_by_role("link", name="Overview").click()
        press("Close now")
        press("Close now", dialog)
        page.get_by_text("Reviewing has closed, and no result is out yet.").wait_for()
        press("Release the results")
        press("Release", dialog)
        heading(page, "Released results", timeout=FIT_MILLISECONDS)
        check_screen(page, "staff-phone")
        with page.expect_download(timeout=FIT_MILLISECONDS) as download:
            press("Download the reviews and grades")
        downloaded = zipfile.ZipFile(download.value.path())
    status = started.status()
    assert status.items["staff_grade"].dropna().tolist() == [80] and status.comments["is_hidden"].sum() == 1
    assert all(downloaded.read(path.name) == path.read_bytes() for path in started.export(tmp_path / "out")[:-1])
