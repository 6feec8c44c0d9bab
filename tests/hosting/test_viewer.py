"""The viewer in Chromium. The test answers every request itself, so none leaves the browser."""

from importlib.resources import files

import pytest
from PIL import Image

from peerrank.hosting.documents import describe_document, render_page
from tests.hosting.samples import data_address, photograph, write
from tests.pdf_forms import write_form

pytestmark = pytest.mark.browser

SITE = "http://viewer.invalid"
POLICY = "default-src 'self'; img-src 'self' data:"
PAGE = '<!doctype html><link rel="stylesheet" href="/viewer.css"><main></main>'
ASSETS = ["/", "/viewer.css", "/viewer.js"]
ACTIVE_CONTENT = f"""
<script>alert(1)</script><script src="/a.js"></script>
<img src="/a.png" onerror="alert(1)"><img srcset="/b.png"><img src="data:image/svg+xml;base64,PHN2Zy8+">
<svg onload="alert(1)"><image href="/c.png"/></svg><iframe src="/frame"></iframe><video poster="/d.png"></video>
<link rel="stylesheet" href="/a.css"><style>@import "/b.css";</style><meta http-equiv="refresh" content="0;url=/away">
<p id="main" class="doc-tools" style="background: url(/e.png)" onclick="alert(1)">Words</p>
<table background="/f.png"><tr><td>{"wide" * 50}</td></tr></table><form action="/away"><button>Go</button></form>

[link](javascript:alert(1)) <{SITE}/away> ![](/g.png) ![]({data_address(photograph())})
"""


def show(page, path, policy=POLICY):
    """Show a file, and return the list that collects the addresses which the browser asks for."""
    requested = []

    def answer(route):
        address = route.request.url.removeprefix(SITE)
        requested.append(address)
        if address.startswith("/page/"):
            route.fulfill(body=render_page(path, int(address.removeprefix("/page/"))), content_type="image/jpeg")
        elif address in ASSETS[1:]:
            route.fulfill(path=str(files("peerrank.hosting") / "assets" / address[1:]))
        else:
            route.fulfill(body=PAGE, content_type="text/html", headers={"Content-Security-Policy": policy})

    page.route("**/*", answer)
    page.goto(SITE)
    page.evaluate(
        """async (description) => {
            const { showDocument } = await import("/viewer.js");
            showDocument(document.querySelector("main"), description, (number) => `/page/${number}`);
        }""",
        describe_document(path),
    )
    return requested


@pytest.mark.parametrize("suffix", [".md", ".html", ".txt"])
def test_nothing_submitted_runs_or_loads_even_with_no_policy(page, tmp_path, suffix):
    page.set_viewport_size({"width": 320, "height": 600})
    requested = show(page, write(tmp_path / f"work{suffix}", ACTIVE_CONTENT), policy="")
    page.get_by_text("Words").click()
    page.wait_for_load_state("networkidle")
    assert requested == ASSETS
    active = ":is(a, script, style, link, meta, svg, iframe, form, button, [id], [style], [onclick], .doc-tools)"
    assert page.locator(f".doc-view {active}").count() == 0
    assert page.evaluate("[...document.images].map((image) => image.naturalWidth)") == ([40] if suffix == ".md" else [])
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_pages_load_when_near_and_enlarge_by_keyboard(page, tmp_path):
    sheet = Image.new("1", (200, 300))
    sheet.save(tmp_path / "work.tif", save_all=True, append_images=[sheet] * 29)
    requested = show(page, tmp_path / "work.tif")
    first = page.get_by_alt_text("Page 1 of 30")
    first.evaluate("(image) => image.decode()")
    assert "/page/29" not in requested

    width = first.bounding_box()["width"]
    for key in ("Tab", "Tab", "Enter", "Enter", "Tab"):
        page.keyboard.press(key)
    assert first.bounding_box()["width"] == pytest.approx(2 * width, rel=0.02)
    with page.expect_response("**/page/29"):
        page.keyboard.press("End")


def test_the_text_of_a_pdf_is_read_out_and_can_replace_its_image(page, tmp_path):
    show(page, write_form(tmp_path / "work.pdf", [(50, 400, "Rivers bend")], []))
    assert "Rivers bend" in page.get_by_role("region", name="Document").aria_snapshot()
    page.get_by_role("button", name="Text only").click()
    assert page.get_by_text("Rivers bend").bounding_box()["width"] > 100
    assert page.get_by_alt_text("Page 1 of 1").is_hidden()


def test_a_page_that_fails_to_load_can_be_asked_for_again(page, tmp_path):
    show(page, write(tmp_path / "work.jpg", photograph()))
    page.route("**/page/00", lambda route: route.fulfill(status=503), times=1)
    image = page.get_by_alt_text("Page 1 of 1")
    image.evaluate("(image) => (image.src = '/page/00')")
    with page.expect_response(lambda response: response.url.endswith("/page/00") and response.ok):
        page.get_by_role("button", name="Try again").click()
    assert page.get_by_role("button", name="Try again").count() == 0
