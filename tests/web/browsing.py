"""Using the app as a person does. Each helper looks only at the job that is on the screen."""

import csv
import io
import re
import shlex
import zipfile
from pathlib import Path

import pytest

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=120_000)

FLAG_OR_PATTERN = re.compile(
    r"(?<![\w-])--[a-z]|\[NAME=\]|\b(COLUMN|FILE|MEAN,SD|LEFT,RIGHT|MIN,MAX)\b|`peerrank|@file"
)


def drop_on(target, *paths):
    """Drop files from the disk on an element."""
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    data = {"items": [], "files": [str(Path(path).absolute()) for path in paths], "dragOperationsMask": 1}
    session = target.page.context.new_cdp_session(target.page)
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": step, "x": box["x"] + 9, "y": box["y"] + 9, "data": data})
    session.detach()


def tab_to(page, text):
    """Press Tab until the focus is on a control whose label, or whose own text, starts with this text."""
    for _ in range(80):
        page.keyboard.press("Tab")
        if page.evaluate("(document.activeElement.labels?.[0] ?? document.activeElement).textContent").startswith(text):
            return
    pytest.fail(f"Tab never reaches {text}")


class App:
    def __init__(self, page, url):
        self.page = page
        page.set_default_timeout(120_000)
        page.goto(url)
        page.locator("body[data-ready]").wait_for()
        self.screen = page.locator("#screens > div:visible")
        self.read_as = self.screen.locator(".read-as")
        self.command = self.screen.locator(".command")
        self.alert = self.screen.locator("form [role=alert]")
        self.report = self.screen.frame_locator("iframe")

    def open(self, job, *paths):
        self.page.get_by_role("link", name=job).click()
        if paths:
            self.choose(*paths)

    def choose(self, *paths):
        self.screen.locator("[type=file]").set_input_files(list(paths))
        self.settle(paths[0])

    def drop(self, *paths):
        """Drop files from the disk on the page's title, which is beside every field."""
        drop_on(self.page.locator("h1"), *paths)
        self.settle(paths[0])

    def settle(self, path=""):
        """Wait until the files have been recognised and read."""
        expect(self.screen).to_contain_text(Path(path).name)
        expect(self.page.get_by_text("Looking at the files")).to_have_count(0)
        expect(self.screen.locator("[aria-busy=true]")).to_have_count(0)

    def field(self, title):
        return self.screen.get_by_label(title)

    def press(self, text):
        self.screen.get_by_role("button", name=text).first.click()

    def set_role(self, column, role):
        self.screen.get_by_label(f"Role of {column}", exact=True).select_option(label=role)
        self.settle()

    def roles(self):
        return self._menus("Role of (.*)")

    def uses(self):
        return self._menus("What (.*) is")

    def _menus(self, label):
        menus = self.screen.locator("select[aria-label]").evaluate_all(
            "menus => menus.map(menu => [menu.ariaLabel, menu.selectedOptions[0].text])"
        )
        return {match[1]: chosen for name, chosen in menus if (match := re.fullmatch(label, name))}

    def run(self):
        self.press("Run")
        expect(self.screen.locator(".result:not([inert]) .command")).to_be_visible()

    def download(self, name):
        with self.page.expect_download() as download:
            self.screen.get_by_role("link", name=name, exact=True).click()
        return Path(download.value.path()).read_bytes()

    def table(self, name):
        return list(csv.DictReader(io.StringIO(self.download(name).decode())))

    def check_that_the_command_gives_the_same_files(self, cli):
        """Run the command that is shown, in the present folder."""
        outcome = cli(*shlex.split(self.command.inner_text())[1:])
        assert outcome.status == 0, outcome.err
        with zipfile.ZipFile(io.BytesIO(self.download("Download everything"))) as archive:
            for name in archive.namelist():
                assert archive.read(name) == Path("results", name).read_bytes(), name

    def check_that_no_flag_shows(self):
        text = self.screen.text_content()
        if self.command.count():
            text = text.replace(self.command.text_content(), "")
        if self.screen.locator("iframe").count():
            text += self.report.locator("main").inner_text()
        assert not FLAG_OR_PATTERN.search(text), text
