"""Chooses how a file is shown, and describes it for the browser."""

import re
from pathlib import Path
from typing import Any

from peerrank.errors import InputError
from peerrank.hosting.documents import limits, markdown, pages, safe_html
from peerrank.hosting.documents.notebook import notebook_to_html
from peerrank.hosting.documents.pictures import Pictures
from peerrank.hosting.documents.word import word_to_html
from peerrank.io.options import ReadOptions
from peerrank.io.source import Source

_PROSE_SUFFIXES = (".txt", ".text", "")
# RTF, PostScript, the XML of Word and of OpenDocument, Word's HTML and saved web archives are text only in form. Their
# source is of no use to a reader, and it names the author.
_DOCUMENT_IN_TEXT = re.compile(
    r"\s*(?:\{\\rtf|%!PS|MIME-Version:"
    r"|(?:<\?xml[^>]*>\s*)?<(?:\?mso-application|office:document|html[^>]*urn:schemas-microsoft-com:office))"
)


def describe_document(path: Path) -> dict[str, Any]:
    """Return what `showDocument` in the browser needs to show the file, which is known by its suffix.

    The result has a `kind`, that kind's content, and `omitted`, which lists what the reviewer cannot see:

        {"kind": "pages", "pages": [{"text": "...", "width": 595, "height": 842}], "omitted": []}
        {"kind": "text", "text": "...", "omitted": []}
        {"kind": "code", "text": "...", "omitted": []}
        {"kind": "html", "html": "<p>...</p>", "omitted": ["2 equations", "1 chart"]}

    Raise InputError if the file cannot be shown.
    """
    try:
        limits.check_bytes(path.stat().st_size, limits.FILE_BYTES, "its size")
        description = _describe(path)
    except OSError as error:
        raise InputError(f"it cannot be read ({error.strerror})", code="file_unreadable") from None
    limits.check_count(len(text_of(description)), limits.CHARACTERS, "characters")
    return description


def _describe(path: Path) -> dict[str, Any]:
    suffix = path.suffix.lower()
    if suffix in pages.SUFFIXES:
        omitted = ["1 animation, after its first frame"] if pages.is_animated(path) else []
        return {"kind": "pages", "pages": pages.describe_pages(path), "omitted": omitted}
    if suffix == ".docx":
        return _describe_html(word_to_html(path.read_bytes()))
    text = _read_text(path)
    if suffix in markdown.SUFFIXES:
        return _describe_html(markdown.markdown_to_html(text, Pictures()))
    if suffix == ".ipynb":
        return _describe_html(notebook_to_html(text))
    return {"kind": "text" if suffix in _PROSE_SUFFIXES else "code", "text": text, "omitted": []}


def _describe_html(html: str) -> dict[str, Any]:
    return {"kind": "html", "html": html, "omitted": safe_html.list_omissions(html)}


def _read_text(path: Path) -> str:
    """Return the text of a file, with plain line ends. Refuse any file that is not text."""
    source = Source(path, ReadOptions(), content=path.read_bytes())
    not_shown = InputError("this kind of file cannot be shown; save it as a PDF", code="unsupported_format")
    if not source.is_text:
        raise not_shown
    limits.check_bytes(len(source.data), limits.MARKUP_BYTES, "its size")
    try:
        text = source.text
    except InputError:
        # That error names the file, and advises options that are for tables.
        raise not_shown from None
    if "\0" in text or _DOCUMENT_IN_TEXT.match(text):
        raise not_shown
    return text.replace("\r\n", "\n").replace("\r", "\n")


def text_of(description: dict[str, Any]) -> str:
    """Return all the text of a described document. Words that are only pixels, as in a scan, are not read."""
    if description["kind"] == "pages":
        return "\n".join(page["text"] for page in description["pages"])
    if description["kind"] == "html":
        return safe_html.visible_text(description["html"])
    return description["text"]
