"""The app, in Chromium."""

import csv
import io
from pathlib import Path

import pytest

from bench.simulate import simulate_class

pytestmark = pytest.mark.browser
expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=120_000)


@pytest.fixture
def app(page, server):
    """The page, which must ask nothing of any other server."""
    asked = []
    page.set_default_timeout(120_000)
    page.on("request", lambda request: asked.append(request.url))
    page.goto(server.url)
    page.locator("body[data-ready]").wait_for()
    yield page
    assert all(url.removeprefix("blob:").startswith((server.url, "data:")) for url in asked)


def give(app, text, name="export.csv"):
    app.locator("#files").set_input_files({"name": name, "mimeType": "text/csv", "buffer": text.encode()})


def downloaded(app, name):
    with app.expect_download() as download:
        app.get_by_role("link", name=name, exact=True).click()
    return list(csv.DictReader(io.StringIO(Path(download.value.path()).read_text(encoding="utf-8"))))


def tab_to(app, text):
    for _ in range(40):
        app.keyboard.press("Tab")
        if app.evaluate("document.activeElement.textContent") == text:
            return
    pytest.fail(f"Tab never reaches {text}")


def test_an_example_goes_to_its_report_by_keyboard_on_a_dark_phone(app):
    app.set_viewport_size({"width": 390, "height": 800})
    app.emulate_media(color_scheme="dark")
    tab_to(app, "Peer reviews of essays")
    app.keyboard.press("Enter")
    expect(app.locator("#read-as")).to_contain_text("120 judgements, 20 items, 20 raters")
    tab_to(app, "Run")
    app.keyboard.press("Enter")
    expect(app.frame_locator("iframe").locator("tr.opens").first).to_contain_text("essay-")
    expect(app.locator("#command")).to_have_text("peerrank grade class-reviews.csv --out results")
    assert app.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_dropped_file_with_a_roster_and_staff_grades_gives_a_gradebook(app, root):
    dropped = app.evaluate_handle(
        "text => { const moved = new DataTransfer(); moved.items.add(new File([text], 'my class.csv')); return moved }",
        (root / "examples/class/reviews.csv").read_text(encoding="utf-8"),
    )
    app.dispatch_event(".drop", "drop", {"dataTransfer": dropped})
    app.locator("[name=roster]").set_input_files(root / "examples/class/roster.csv")
    app.locator("[name=gold]").set_input_files(root / "examples/class/staff.csv")
    app.locator("[name=cutoff]").fill("A=7, B=5")
    app.get_by_role("button", name="Run").click()
    assert next(row["grade"] for row in downloaded(app, "gradebook.csv") if row["Student"] == "s01") == "8.5"
    expect(app.locator("#command")).to_contain_text("'my class.csv'")
    expect(app.locator("#command")).to_contain_text("--cutoff A=7 --cutoff B=5")


def test_labels_choose_agreement_and_a_class_list_is_assigned(app):
    app.get_by_role("button", name="Labelled tickets").click()
    app.get_by_role("button", name="Run").click()
    assert "krippendorff_alpha" in {row["coefficient"] for row in downloaded(app, "agreement.csv")}
    app.get_by_role("button", name="A class list").click()
    expect(app.locator("#result")).to_be_hidden()
    app.locator("[name=reviews]").fill("4")
    app.get_by_role("button", name="Run").click()
    assert len(downloaded(app, "assignments.csv")) == 40


def test_several_files_of_conflicts_can_be_chosen(app):
    app.get_by_role("button", name="A class list").click()
    app.locator("[name=reviews]").fill("3")
    tables = {"first.csv": b"rater,item\ns1,x\n", "second.csv": b"rater,item\ns2,y\n"}
    app.locator("[name=conflicts]").set_input_files(
        [{"name": name, "mimeType": "text/csv", "buffer": text} for name, text in tables.items()]
    )
    app.get_by_role("button", name="Run").click()
    expect(app.locator("#result")).to_contain_text("--conflicts first.csv --conflicts second.csv")
    expect(app.locator("#result")).to_contain_text("'x', 'y'")


def test_a_stop_offers_readings_and_roles_can_be_changed(app):
    give(app, "a,<i>b</i>,c\n" + "".join(f"p{n % 5},q{n // 5},{n * 7 % 4}\n" for n in range(30)))
    app.locator("#read-as button").first.click()
    expect(app.locator("#read-as")).to_contain_text("30 judgements")
    for item, rater, counts in ("a", "<i>b</i>", "5 items, 6 raters"), ("<i>b</i>", "a", "6 items, 5 raters"):
        app.get_by_label(f"Role of {item}", exact=True).select_option("item")
        app.get_by_label(f"Role of {rater}", exact=True).select_option("rater")
        expect(app.locator("#read-as")).to_contain_text(counts)
    assert app.locator("i").count() == 0


def test_long_work_shows_progress_and_cancelling_stops_its_worker(app, server):
    give(app, simulate_class(20_000).scores.to_csv(index=False))
    expect(app.locator("#read-as")).to_contain_text("100,000 judgements")
    [worker] = server.workers()
    app.get_by_role("button", name="Run").click()
    expect(app.locator("#stage")).not_to_have_text("Sending…")
    app.get_by_role("button", name="Cancel").click()
    expect(app.locator("#stage")).to_have_text("Cancelled.")
    worker.wait(timeout=20)
    app.get_by_role("button", name="Essays judged in pairs").click()
    expect(app.locator("#read-as")).to_contain_text("150 judgements")
