"""Reduces HTML to text, structure and redrawn pictures.

A sanitiser drops what it does not allow without a trace. So a first pass puts a mark where content will be missing, and
nh3 then has the last word on what is safe.
"""

import html
import re
from collections import Counter
from collections.abc import Callable
from html.parser import HTMLParser

from peerrank.hosting.documents.pictures import JPEG_ADDRESS

_BLOCK_TAGS = {
    *("h1", "h2", "h3", "h4", "h5", "h6", "p", "div", "blockquote", "pre", "br", "hr", "figure", "figcaption"),
    *("ul", "ol", "li", "dl", "dt", "dd", "table", "caption", "thead", "tbody", "tfoot", "tr", "th", "td"),
}
_INLINE_TAGS = {"b", "strong", "i", "em", "u", "s", "del", "ins", "sub", "sup", "code", "kbd", "mark", "small", "img"}
_TAGS = _BLOCK_TAGS | _INLINE_TAGS
_ATTRIBUTES = {"img": {"src", "alt"}, "ol": {"start"}, "td": {"colspan", "rowspan"}, "th": {"colspan", "rowspan"}}

_PLAIN_BLOCKS = {"section", "article", "center", "details", "summary"}
"""These become a `div`."""
_UNWRAPPED = {"a", "span", "font", "abbr", "html", "body", "meta", "link", "col", "colgroup", "picture", "source"}
"""Only the text of these is kept. A link's address goes too, since it often holds an account's or a folder's name."""
_REMOVED = {
    "head": "",
    "style": "",
    "script": "script",
    "svg": "drawing",
    "math": "equation",
    **dict.fromkeys(["iframe", "object", "video", "audio", "canvas"], "embedded object"),
}
"""These go with all that they hold. Each has the words for its mark, unless it holds nothing for a reader."""


def sanitise(markup: str, redraw: Callable[[str], str]) -> str:
    """Return HTML that runs nothing, loads nothing, and has no links, ids, classes or comments.

    `redraw` turns a picture's address into that of a redrawn copy, or into "" if there is none.
    """
    import nh3

    rewriter = _Rewriter(redraw)
    # Some releases of Python fail on a marked section that they do not know.
    rewriter.feed(markup.replace("<![", "&lt;!["))
    rewriter.close()
    return nh3.clean(
        "".join(rewriter.fragments),
        tags=_TAGS,
        attributes={"*": set(), **_ATTRIBUTES},
        attribute_filter=_refuse_other_addresses,
        url_schemes={"data"},
    )


def omission_text(what: str) -> str:
    """Return the words that stand where something, such as a "chart", is not shown."""
    return f"[Not shown: {what}]"


def omission_mark(what: str) -> str:
    """Return the HTML that stands where something is not shown."""
    return f"<mark>{omission_text(what)}</mark>"


def list_omissions(safe_html: str) -> list[str]:
    """Count the marks of each kind, as in `["2 equations", "1 chart"]`."""
    counts = Counter(re.findall(r"<mark>\[Not shown: ([a-z ]{1,40})\]</mark>", safe_html))
    return [f"1 {what}" if count == 1 else f"{count:,} {what}s" for what, count in counts.items()]


def visible_text(safe_html: str) -> str:
    """Return the text of sanitised HTML. Blocks end lines, and a word that changes its font midway stays whole."""
    text = re.sub(r"</?(\w+)[^>]*>", lambda tag: "\n" if tag[1] in _BLOCK_TAGS else "", safe_html)
    return re.sub(r"\n+", "\n", html.unescape(text)).strip()


def _refuse_other_addresses(_tag: str, attribute: str, value: str) -> str | None:
    return None if attribute == "src" and not value.startswith(JPEG_ADDRESS) else value


class _Rewriter(HTMLParser):
    """Writes HTML again in the allowed tags. An unknown tag, as in `List<String>`, is kept as text."""

    # An unclosed `<script>` in a sentence must not swallow the rest of the document.
    CDATA_CONTENT_ELEMENTS = ()  # type: ignore[misc, assignment]
    RCDATA_CONTENT_ELEMENTS = ()  # type: ignore[misc, assignment]

    def __init__(self, redraw: Callable[[str], str]) -> None:
        super().__init__()
        self.fragments: list[str] = []
        self._redraw = redraw
        self._opened_at: dict[str, int] = {}
        """Where each open tag of `_REMOVED` stands among the fragments. Its end tag deletes all from there on."""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {name: value or "" for name, value in attrs}
        if tag == "img":
            # The author's description is left out, because programs fill it with the picture's path.
            address = self._redraw(attributes.get("src", ""))
            self.fragments.append(f'<img src="{address}" alt="Picture">' if address else omission_mark("picture"))
        elif tag == "input" and attributes.get("type") == "checkbox":
            self.fragments.append("☑" if "checked" in attributes else "☐")
        elif tag in _TAGS:
            numeric = [name for name in _ATTRIBUTES.get(tag, ()) if attributes.get(name, "").isdecimal()]
            written = "".join(f' {name}="{attributes[name]}"' for name in sorted(numeric))
            self.fragments.append(f"<{tag}{written}>")
        elif tag in _PLAIN_BLOCKS:
            self.fragments.append("<div>")
        elif tag not in _UNWRAPPED:
            if tag in _REMOVED:
                # It is written as text for now, in case it is never closed.
                self._opened_at[tag] = len(self.fragments)
            self.handle_data(self._tag_as_text(tag, attributes))

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)

    def handle_endtag(self, tag: str) -> None:
        if tag in self._opened_at:
            del self.fragments[self._opened_at.pop(tag) :]
            self.fragments.append(omission_mark(_REMOVED[tag]) if _REMOVED[tag] else "")
        elif tag in _TAGS:
            self.fragments.append(f"</{tag}>")
        elif tag in _PLAIN_BLOCKS:
            self.fragments.append("</div>")
        elif tag not in _UNWRAPPED:
            self.handle_data(f"</{tag}>")

    def handle_data(self, data: str) -> None:
        self.fragments.append(html.escape(data))

    def _tag_as_text(self, tag: str, attributes: dict[str, str]) -> str:
        """Return a tag as it was written, unless its attributes have values, which may be paths or names."""
        return f"<{tag}>" if any(attributes.values()) else self.get_starttag_text() or ""
