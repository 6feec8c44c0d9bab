"""The review page in Chromium, used as a reviewer would."""

import json
import shutil
import threading
from contextlib import ExitStack

import pandas as pd
import pytest
from PIL import Image
from werkzeug.serving import make_server

from peerrank import Triangle
from peerrank.adjudication.protocol.history import Reviewer
from peerrank.adjudication.review.server import create_app
from peerrank.adjudication.review.sources import Sources
from tests.workspaces import CASES, EXAMPLE, FOLDERS, versions, write_spans, write_transcripts

pytestmark = pytest.mark.browser


@pytest.fixture
def expect():
    from playwright.sync_api import expect

    return expect


@pytest.fixture
def review(page):
    """Serve a job on a free port of this machine, and open it as ana."""
    with ExitStack() as stack:

        def start(job, sources=None, role=None):
            workspace = job._workspace
            ana = Reviewer("ana", role or workspace.job.roles[0])
            workspace.enrol([ana])
            origins = []
            server = make_server("127.0.0.1", 0, create_app(workspace, Sources(sources), origins), threaded=True)
            origins.append(f"http://127.0.0.1:{server.port}")
            threading.Thread(target=server.serve_forever, args=[0.01]).start()
            stack.callback(server.shutdown)
            page.goto(f"{origins[0]}/r/{workspace.secrets[ana]}/")
            page.locator("#case:visible").wait_for()
            return job

        yield start


def pairs(cases=3, **options):
    return Triangle.init(None, pool=versions(a="x" * cases, b="y" * cases), **options)


def press(page, key):
    """Press a key, and wait for the next case or for the end of the cases."""
    before = page.locator("#case").get_attribute("data-id") if page.is_visible("#case") else ""
    page.keyboard.press(key)
    next_case = f"#case:not([data-id='{before}']):visible"
    page.locator(f"{next_case}, #rest:visible" if before else next_case).wait_for()


def type_in(page, text):
    page.fill("#correction", text)
    page.keyboard.press("Enter")


def middle_of_scan(page):
    """The point of the page, in fractions, that is in the middle of the pane."""
    sheet, pane = (page.locator(selector).bounding_box() for selector in ("#sheet", "#source"))
    return [(pane[at] + pane[size] / 2 - sheet[at]) / sheet[size] for at, size in (("x", "width"), ("y", "height"))]


def test_spans_are_marked_in_the_text_and_can_be_drawn_anew(page, review, expect, tmp_path):
    job = review(Triangle.init(None, data=write_spans(tmp_path / "spans.jsonl"), system=[["ana", "ben"]]))
    assert page.locator("#source mark").all_inner_texts() == ["Acme Holdings Ltd"]
    assert "Jordan Lee" in page.locator("#source [data-label=PER]").all_inner_texts()
    assert sorted(page.locator("#candidates mark").all_inner_texts()) == ["Acme Holdings", "Acme Holdings Ltd"]
    type_in(page, "ORG 15-999")
    expect(page.locator("#notice")).to_contain_text("past the end of the text")
    page.fill("#correction", "")
    page.locator("#source mark").dblclick(position={"x": 10, "y": 8})
    page.click("#labels >> text=LOC")
    press(page, "Enter")
    assert job.result().fields["words"][0] == "LOC: Acme"


def test_a_double_click_is_one_decision_with_a_note(page, review, expect):
    job = review(pairs())
    page.locator("#candidates button", has_text="x").dblclick(delay=100)
    expect(page.locator("#notice")).to_have_text("Saved “x” for row 1, answer.")
    page.wait_for_timeout(200)
    assert len(job.result().decisions) == 1


@pytest.mark.parametrize("options", [{"cases": 4}, {"cases": 20, "budget": 0.1}], ids=["no limit", "budget"])
def test_skipped_cases_come_back_in_turn(page, review, expect, options):
    job, skipped = review(pairs(**options)), []
    for _ in range(3):
        skipped.append(page.inner_text("#place"))
        press(page, "s")
    press(page, "1")
    expect(page.locator("#rest-title")).to_have_text("Only what you skipped is left for you")
    for keys, places in ("sss", skipped), ("1s1", skipped), ("1", skipped[1:2]):
        press(page, "l")
        for key, place in zip(keys, places, strict=True):
            assert page.inner_text("#place") == place
            press(page, key)
    expect(page.locator("#rest-title")).to_have_text("All done")
    assert job.result().decisions["action"].tolist() == ["pick"] * 4


@pytest.mark.parametrize("size", [(390, 664), (640, 360)], ids=["phone", "1280x720 at 200%"])
def test_a_small_screen_shows_the_question_the_candidates_and_errors(page, review, expect, size):
    page.set_viewport_size({"width": size[0], "height": size[1]})
    review(Triangle.init(None, pool=FOLDERS), EXAMPLE / "scans")
    for _ in range(8):
        for element in [page.locator("#question"), page.locator(".asked"), *page.locator("#candidates button").all()]:
            expect(element).to_be_in_viewport(ratio=0.95)
        expect(page.locator("#undo")).to_be_in_viewport(ratio=1)
        press(page, "1")
    page.route("**/skip", lambda route: route.abort())
    page.click("#skip")
    expect(page.get_by_text("cannot be reached")).to_be_in_viewport(ratio=1)


def test_removing_a_row_that_everybody_has_needs_confirming(page, review, expect):
    job = review(pairs())
    for key in "x", "x", "Escape", "y":
        page.keyboard.press(key)
    page.keyboard.press("x")
    expect(page.locator("#notice")).to_contain_text("Remove all of it")
    assert job.result().decisions.empty
    press(page, "y")
    assert len(job.result().removed) == 1


def test_typed_labels_and_scores_are_checked(page, review, expect):
    rows = [[1, "a", "billing", 1], [1, "b", "bug", 5], [2, "a", "account", 2], [2, "b", "bug", 2]]
    data = pd.DataFrame(rows, columns=["item", "rater", "label", "rating"])
    job = review(Triangle.init(None, data=data, system=[["a", "b"]], value=["label", "rating"], scale=(1, 5)))
    assert page.locator("#labels button").all_inner_texts() == ["account", "billing", "bug"]

    def refused(text, cause):
        type_in(page, text)
        expect(page.locator("#notice")).to_contain_text(cause)

    refused("", "The box is empty")
    refused("biling", "not one of the labels: 'account', 'billing', 'bug'")
    page.click("#labels >> text=account")
    expect(page.locator("#question")).to_contain_text("rating")
    refused("eleven", "not a number")
    refused("11", "run from 1 to 5")
    expect(page.locator("#confirm")).to_be_hidden()
    page.fill("#correction", "4,0")
    press(page, "Enter")
    refused("refund", "not one of the labels")
    page.keyboard.press("Escape")
    press(page, "y")
    assert job.result().final["task1"].to_numpy().tolist() == [["1", "account", "4"], ["2", "refund", "2"]]


def test_a_long_scan_is_scrolled_to_the_row_and_zooms_where_asked(page, review, expect, tmp_path):
    Image.new("L", (1000, 4000), "white").save(tmp_path / "list.png")
    rows = [{"name": f"person number {n}", "age": str(n)} for n in range(60)]
    changed = [*rows[:44], rows[44] | {"age": "4"}, *rows[45:]]
    review(Triangle.init(None, pool={"a": {"list": rows}, "b": {"list": changed}}), tmp_path)
    expect(page.locator("#source img")).to_have_attribute("alt", "The source, list.png")
    assert middle_of_scan(page)[1] == pytest.approx(0.73, abs=0.03)
    sheet = page.locator("#sheet").bounding_box()
    page.mouse.click(sheet["x"] + 0.6 * sheet["width"], sheet["y"] + 0.65 * sheet["height"])
    assert middle_of_scan(page) == pytest.approx([0.6, 0.65], abs=0.01)
    widths = []
    for key in "z", "z", "+", "-":
        page.keyboard.press(key)
        widths.append(page.locator("#sheet").bounding_box()["width"] / sheet["width"])
    assert widths == pytest.approx([1, 2.2, 3.08, 2.2], abs=0.1)


@pytest.mark.parametrize("scan", ["book.tif", "book.pdf"])
def test_the_place_is_marked_and_enlarged_on_its_page(page, review, expect, tmp_path, scan):
    Image.new("L", (300, 400), "white").save(tmp_path / scan, save_all=True, append_images=[Image.new("L", (300, 400))])
    text = "The first page.\n\f\n" + "".join(f"line {n}\n" for n in range(8)) + "We sailed from there on the {} of May."
    folders = write_transcripts(tmp_path, "book", scan, a=text.format("3rd"), b=text.format("8th"))
    job = review(Triangle.init(None, text=True, pool=folders))
    expect(page.locator("#page")).to_have_text("page 2 of 2")
    expect(page.locator(".spot")).to_be_in_viewport(ratio=1)
    assert page.locator(".spot").bounding_box()["height"] > 30
    assert middle_of_scan(page) == pytest.approx([0.395, 0.505], abs=0.01)
    expect(page.locator("#passage")).to_contain_text("there on the ? of May.")
    page.keyboard.press("PageUp")
    expect(page.locator(".spot")).to_have_count(0)
    page.click("#source")
    press(page, "1")
    assert job.result().counts["undecided"] == 0


def test_a_pdf_that_cannot_be_drawn_is_linked(page, review, tmp_path, monkeypatch):
    monkeypatch.setattr("peerrank.backends.pdf.MAX_PAGES", 0)
    Image.new("L", (300, 400)).save(tmp_path / "d0.pdf")
    review(pairs(1), tmp_path)
    address = page.get_by_role("link", name="d0.pdf").evaluate("link => link.href")
    assert page.request.get(address).body() == (tmp_path / "d0.pdf").read_bytes()


def test_a_lost_reply_a_failed_scan_and_a_slow_server(page, review, expect):
    page.route("**/source/*", lambda route: route.abort())
    job = review(Triangle.init(None, system=[FOLDERS[:2]]), EXAMPLE / "scans")
    expect(page.locator("text=Try again")).to_be_visible()
    page.unroute("**/source/*")
    page.click("text=Try again")
    expect(page.locator("#source img")).to_have_js_property("naturalWidth", 860)
    press(page, "1")
    press(page, "1")
    # The route is removed only afterwards. One that expires by itself can let its last request through.
    page.route("**/undo", lambda route: (route.fetch(), route.abort()))
    page.keyboard.press("u")
    expect(page.locator("#notice")).to_contain_text("try it again")
    page.unroute("**/undo")
    press(page, "u")
    assert job.result().decisions["action"].tolist() == ["pick", "undo"]
    held = []
    page.route("**/answer", lambda route: held.append(route))
    page.keyboard.press("1")
    expect(page.locator("#notice")).to_have_text("Waiting for the server…")
    held[0].continue_()
    expect(page.locator("#notice")).to_contain_text("Saved")


def test_keys_work_on_a_russian_layout_and_the_poll_leaves_the_focus(page, review, expect):
    page.clock.install()
    review(pairs(1))
    page.dispatch_event("body", "keydown", {"key": "ы", "code": "KeyS"})
    expect(page.locator("#again")).to_be_visible()
    page.locator("#again").focus()
    with page.expect_response("**/next"):
        page.clock.run_for(6000)
    page.wait_for_timeout(100)
    expect(page.locator("#again")).to_be_focused()


def test_a_lone_empty_candidate_is_asked_as_a_question(page, review, expect):
    review(Triangle.init(None, pool=versions(a=[""], b=[""]), audit=2))
    if "key" in page.inner_text("#question"):
        press(page, "1")
    expect(page.locator("#question")).to_have_text("Should “answer” be empty?")
    expect(page.locator("#candidates")).to_contain_text("Yes, it is empty")


def export(name, **options):
    return Triangle.init(None, data=CASES / name, pool=[], **options)


def skip_to(page, words):
    """Skip cases until the question or the marked text has these words."""
    while words not in " ".join(page.locator("#question, #source mark").all_inner_texts()):
        press(page, "s")


def chosen(job):
    return job.result().decisions.query("action != 'skip'")["chosen"].tolist()


def select_words(page, words):
    page.evaluate(
        "words => { getSelection().collapse(document.getElementById('source'), 0); find(words, true) }", words
    )


@pytest.mark.parametrize(
    ("name", "names"),
    [("reviews.json", ["title", "text"]), ("qa.json", ["prompt", "response"]), ("nli.csv", ["premise", "hypothesis"])],
)
def test_all_of_an_item_s_fields_are_shown_by_name(page, review, tmp_path, name, names):
    Triangle.init(tmp_path, data=CASES / name, pool=[]).close()
    with Triangle(tmp_path) as job:
        review(job)
        item = page.inner_text("#place").split()[-1]
        if name.endswith(".csv"):
            fields = pd.read_csv(CASES / name).query("item == @item").iloc[0]
        else:
            fields = json.loads((CASES / name).read_text(encoding="utf-8"))[int(item) - 1]["data"]
        assert page.locator("#content dt:visible").all_inner_texts() == names
        assert page.locator("#content dd:visible").all_inner_texts() == [fields[name] for name in names]


@pytest.mark.parametrize("name", ["ls.json", "labels.csv"])
@pytest.mark.parametrize("by_click", [False, True])
def test_a_refused_entry_is_retyped_in_the_box(page, review, expect, name, by_click):
    job = review(export(name, value="topic" if name == "ls.json" else "label"))
    press(page, "1")
    page.fill("#correction", "biling")
    if by_click:
        page.click("#correct button")
    else:
        page.keyboard.press("Enter")
    expect(page.locator("#confirm")).to_be_visible()
    page.keyboard.type("yu3sx0")
    expect(page.locator("#correction")).to_have_value("bilingyu3sx0")
    assert job.result().decisions["action"].tolist() == ["pick"]


def test_typing_that_outlasts_a_slow_reply_decides_nothing(page, review, expect):
    job = review(pairs())
    held = []
    page.route("**/answer", lambda route: held.append(route))
    type_in(page, "typo")
    page.keyboard.type("b")
    expect(page.locator("#notice")).to_have_text("Waiting for the server…")
    held[0].continue_()
    expect(page.locator("#notice")).to_contain_text("Saved")
    page.keyboard.type("us1")
    expect(page.locator("#correction")).to_have_value("us1")
    assert job.result().decisions["action"].tolist() == ["type"]


def test_save_it_anyway_saves_what_is_in_the_box(page, review, expect):
    job = review(export("labels.csv"))
    type_in(page, "shiping")
    expect(page.locator("#confirm")).to_be_visible()
    page.fill("#correction", "shipping")
    page.click("#confirm")
    expect(page.locator("#notice")).to_contain_text("Saved “shipping”")
    assert chosen(job) == ["shipping"]


def test_an_even_split_is_not_called_done(page, review, expect):
    job = Triangle.init(None, pool=[CASES / "split/a1", CASES / "split/a2"], reviewer=["ana", "ben"])
    first_annotator = ["Ann Lee", "20", "30", "Bath"]
    job.run({"ben": lambda case: next(text for text in case.candidates if text in first_annotator)})
    review(job)
    for _ in range(4):
        texts = page.locator("#candidates span").all_inner_texts()
        press(page, "2" if texts[0] in first_annotator else "1")
    expect(page.locator("#rest-title")).to_have_text("Nothing more for you")
    expect(page.locator("#rest-text")).to_contain_text("4 fields stay undecided")
    assert job.result().counts["undecided"] == 4


def test_a_span_s_new_label_replaces_the_old_and_is_told_in_words(page, review, expect, tmp_path):
    job = review(export("ner.jsonl"))
    words = page.inner_text("#source mark")
    page.click("#labels >> text=PER")
    page.click("#labels >> text=ORG")
    assert page.locator("#drawn button").all_inner_texts() == [f"“{words}” as ORG ×"]
    expect(page.locator("#correction")).to_have_value("")
    press(page, "Enter")
    expect(page.locator("#notice")).to_have_text(f"Saved “{words}” as ORG for item 1.")
    text = json.loads((CASES / "ner.jsonl").read_text(encoding="utf-8").splitlines()[0])["text"]
    ((label, offsets),) = map(str.split, chosen(job))
    assert (label, text[slice(*map(int, offsets.split("-")))]) == ("ORG", words)


def test_labelling_other_words_asks_before_the_disputed_span_is_dropped(page, review, expect):
    job = review(export("ner.jsonl"))
    skip_to(page, "Acme Holdings")
    select_words(page, "14 March")
    page.click("#labels >> text=PER")
    page.click("#labels >> text=LOC")
    page.keyboard.press("Enter")
    expect(page.locator("#notice")).to_have_text("This leaves the disputed 'Acme Holdings Ltd' without a label.")
    assert not chosen(job)
    page.keyboard.type("org: Acme Holdings")
    press(page, "Enter")
    assert chosen(job) == ["LOC 3-11; ORG 13-26"]


def test_a_digit_gives_that_score(page, review):
    job = review(export("ls.json", value="urgency"))
    buttons = page.locator("#candidates button")
    assert buttons.locator("kbd").all_inner_texts() == buttons.locator("span").all_inner_texts()
    press(page, "2")
    press(page, "5")
    assert chosen(job) == ["2", "5"]


@pytest.mark.parametrize(("scores", "typed"), [([1, 10], "10"), ([1, 2.5], "1.5")])
def test_a_digit_starts_a_longer_score(page, review, scores, typed):
    data = pd.DataFrame({"item": [1, 1, 2, 2], "rater": list("abab"), "score": [*scores, 1, 1]})
    job = review(Triangle.init(None, data=data, pool=[], kind="scores"))
    page.keyboard.type(typed)
    press(page, "Enter")
    assert chosen(job) == [typed]


def test_an_image_is_found_by_the_export_s_file_name(page, review, expect, tmp_path):
    for scan in (EXAMPLE / "scans").iterdir():
        shutil.copy(scan, tmp_path / f"ab12-{scan.name}")
    review(export("ls-img.json"), tmp_path)
    item = page.inner_text("#place").split()[-1]
    expect(page.locator("#source img")).to_have_attribute("alt", f"The source, ab12-ledger-{item}.png")
    expect(page.locator("#source img")).to_have_js_property("naturalWidth", 860)


def test_each_of_an_item_s_images_can_be_shown(page, review, expect, tmp_path):
    tasks = json.loads((CASES / "ls-img.json").read_text(encoding="utf-8"))
    for task in tasks:
        task["data"] = {"before": "/data/upload/3/0a1b2c3d-old.png", "after": "/data/local-files/?d=shots/new%201.png"}
    (tmp_path / "export.json").write_text(json.dumps(tasks), encoding="utf-8")
    Image.new("L", (30, 30)).save(tmp_path / "old.png")
    Image.new("L", (40, 40)).save(tmp_path / "new 1.png")
    review(Triangle.init(None, data=tmp_path / "export.json", pool=[]), tmp_path)
    expect(page.locator("#source img")).to_have_js_property("naturalWidth", 30)
    page.click("#files >> text=new 1.png")
    expect(page.locator("#source img")).to_have_js_property("naturalWidth", 40)


def test_a_set_may_be_typed_with_commas_and_a_refusal_names_the_separator(page, review, expect):
    job = review(export("ls.json", value="tags"))
    type_in(page, "vip angry")
    expect(page.locator("#notice")).to_contain_text("semicolon (;)")
    page.fill("#correction", "vip, angry")
    press(page, "Enter")
    assert chosen(job) == ["angry; vip"]


def test_the_expert_cannot_answer_once_the_systems_agree(page, review, expect):
    job = Triangle.init(None, system=[versions(a="x", b="y"), versions(c="x", d="x")])
    review(job)
    page.locator("#candidates button", has_text="y").click()
    expect(page.locator("#rest")).to_be_visible()
    juror = page.context.browser.new_page()
    juror.goto(page.url)
    review(job, role="expert")
    juror.locator("#rest:visible").wait_for()
    press(juror, "u")
    juror.locator("#candidates button", has_text="x").click()
    expect(juror.locator("#rest")).to_be_visible()
    juror.close()
    page.locator("#candidates button", has_text="y").click()
    expect(page.locator("#notice")).to_contain_text("not recorded")
    assert job.result().final["d0"]["answer"].tolist() == ["x"]


@pytest.mark.parametrize("name", ["ls.json", "labels.csv", "ner.jsonl", "a table"])
def test_skip_and_undo_are_in_view_at_320_pixels(page, review, expect, name):
    page.set_viewport_size({"width": 320, "height": 568})
    review(Triangle.init(None, pool=FOLDERS) if name == "a table" else export(name), EXAMPLE / "scans")
    for _ in range(3):
        for selector in "#question", "#skip", "#undo":
            expect(page.locator(selector)).to_be_in_viewport(ratio=1)
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        press(page, "s")
