"""Turns the HTML page in which a platform hands over a text entry into the student's own text."""

import re
from collections.abc import Callable
from dataclasses import replace
from xml.etree.ElementTree import Element

from peerrank.io.platforms.moodle.markup import parse_html
from peerrank.rounds.intake.files import WorkFile

_PARAGRAPH_TAGS = {"p", "div", "pre", "blockquote", "ul", "ol", "table", "hr", "h1", "h2", "h3", "h4", "h5", "h6"}
_UNSEEN_TAGS = {"head", "title", "script", "style"}
_TEXT_FOR_TAG = {
    **dict.fromkeys(_PARAGRAPH_TAGS, "\n\n"),
    **dict.fromkeys(("br", "tr"), "\n"),
    **dict.fromkeys(("td", "th"), "\t"),
    **dict.fromkeys(("iframe", "video", "audio"), "[recording]"),
    "img": "[image]",
    "li": "\n- ",
    "sup": "^",
}
"""What stands for the start of an element, so that paragraphs stay apart and 10 cubed does not become 103."""
_PLAIN_SPACE = re.compile(r"[ \t\r\n]+")


def as_text_file(page: WorkFile, extract: Callable[[str], str]) -> WorkFile:
    """Return a file of what `extract` takes from the page. Canvas and Moodle both write their pages in UTF-8."""
    return replace(page, suffix=".txt", read=lambda: extract(page.read().decode(errors="replace")).encode())


def plain_text(html: str) -> str:
    """Return the text that a browser would show, in its paragraphs and lines."""
    document = parse_html(html)
    preformatted: set[Element] = set()
    for element in document.iter():
        if element.tag in _UNSEEN_TAGS:
            element.text = ""
            del element[:]
        if element.tag == "pre" or element in preformatted:
            preformatted.update([element, *element])
        is_preformatted = element in preformatted
        element.text = _TEXT_FOR_TAG.get(element.tag, "") + _collapse_spaces(element.text, is_preformatted)
        for child in element:
            paragraph_end = "\n\n" if child.tag in _PARAGRAPH_TAGS else ""
            child.tail = paragraph_end + _collapse_spaces(child.tail, is_preformatted)
    lines = [line.strip(" ").replace("\xa0", " ").rstrip() for line in "".join(document.itertext()).split("\n")]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip("\n")


def read_redirect_address(html: str) -> str:
    """Return the address to which a page sends the browser, or ""."""
    for meta in parse_html(html).iter("meta"):
        if meta.get("http-equiv", "").lower() == "refresh":
            return meta.get("content", "").partition("url=")[2]
    return ""


def _collapse_spaces(text: str | None, is_preformatted: bool) -> str:
    """Collapse spaces as a browser does. Preformatted ones are made unbreakable, so that they outlast the trimming."""
    return (text or "").replace(" ", "\xa0") if is_preformatted else _PLAIN_SPACE.sub(" ", text or "")
