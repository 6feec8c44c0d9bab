"""Reading Moodle's HTML: a page as a browser saves it, and the text that people typed into its editor."""

import email
import plistlib
from collections import Counter
from collections.abc import Iterator
from html.parser import HTMLParser
from urllib.parse import parse_qsl
from xml.etree.ElementTree import Element, TreeBuilder

from peerrank.data.ids import clean_id
from peerrank.io.source import Source

UNCLOSED = "data-unclosed"
"""The attribute that marks an element which was still open when the text ended."""

_VOID_TAGS = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
_SAFARI_SIGNATURE = b"bplist00"
_MHTML_SUFFIXES = (".mhtml", ".mht")


class _TreeParser(HTMLParser):
    """Builds a tree of elements from HTML, in which an end tag may be missing or stray."""

    def __init__(self) -> None:
        super().__init__()
        self._builder = TreeBuilder()
        self._open = [self._builder.start("document", {})]
        self._times_open: Counter[str] = Counter()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        element = self._builder.start(tag, {name: value or "" for name, value in attrs})
        if tag in _VOID_TAGS:
            self._builder.end(tag)
        else:
            self._open.append(element)
            self._times_open[tag] += 1

    def handle_endtag(self, tag: str) -> None:
        if not self._times_open[tag]:
            return
        closed_tag = None
        while closed_tag != tag:
            closed_tag = self._open.pop().tag
            self._times_open[closed_tag] -= 1
            self._builder.end(closed_tag)

    def handle_data(self, data: str) -> None:
        self._builder.data(data)

    def parse(self, html: str) -> Element:
        # The standard parser of some versions of Python fails on `<![`, which browsers take for a comment.
        self.feed(html.replace("<![", "<!-["))
        self.close()
        for element in reversed(self._open):
            element.set(UNCLOSED, "")
            self._builder.end(element.tag)
        return self._builder.close()


def parse_html(html: str) -> Element:
    """Return an element that holds the whole text."""
    return _TreeParser().parse(html)


def saved_html(file: Source) -> str:
    """Return the HTML of a saved page. Safari wraps it in a web archive, and Chrome and Edge may wrap it as MHTML."""
    if file.data.startswith(_SAFARI_SIGNATURE):
        try:
            content = plistlib.loads(file.data)["WebMainResource"]["WebResourceData"]
        except (ValueError, KeyError, TypeError):
            return ""
    elif file.path.suffix.lower() in _MHTML_SUFFIXES:
        parts = email.message_from_bytes(file.data).walk()
        content = next((part.get_payload(decode=True) for part in parts if part.get_content_type() == "text/html"), b"")
    else:
        return file.text
    return Source(file.path, file.options, content).text if isinstance(content, bytes) else ""


def has_class(element: Element, name: str) -> bool:
    """Tell whether the element has this class."""
    return name in element.get("class", "").split()


def find_all(parent: Element, name: str, tag: str | None = None) -> Iterator[Element]:
    """Yield the elements of this class, and of this tag if one is given, at any depth."""
    return (element for element in parent.iter(tag) if has_class(element, name))


def find(parent: Element, name: str, tag: str | None = None) -> Element | None:
    """Return the first element that `find_all` would yield, or None."""
    return next(find_all(parent, name, tag), None)


def text_of(element: Element | None) -> str:
    """Return the element's text on one line, or "" if there is no element."""
    return "" if element is None else clean_id(" ".join("".join(element.itertext()).split()))


def plain_text(html: str) -> str:
    """Return the words of a text from Moodle's editor, without its markup."""
    return " ".join(" ".join(parse_html(html).itertext()).split())


def link_parameter(parent: Element, path: str, name: str) -> str:
    """Return a parameter of the first link whose address holds `path`, or ""."""
    for link in parent.iter("a"):
        address, _, query = link.get("href", "").partition("?")
        if path in address:
            return dict(parse_qsl(query)).get(name, "")
    return ""
