"""Turns a Word file into safe HTML, with mammoth.

Tracked changes are shown as accepted. Comments and properties are never written out.
"""

import io
import json
import re
import zipfile
import zlib
from functools import partial
from typing import Any
from xml.etree import ElementTree
from xml.parsers.expat import ExpatError

import defusedxml.ElementTree

from peerrank.errors import InputError
from peerrank.hosting.documents import limits, word_xml
from peerrank.hosting.documents.pictures import Framing, Pictures
from peerrank.hosting.documents.safe_html import omission_mark, sanitise
from peerrank.io import archives
from peerrank.io.parsing import Fault
from peerrank.io.table.workbook import OLE_SIGNATURE

_STYLE_MAP = f"""
r.{word_xml.OMISSION_STYLE} => mark:fresh
p[style-name='Title'] => h1:fresh
p[style-name='Quote'] => blockquote > p:fresh
p[style-name='Source Code'] => pre:separator('\\n')
u => u
"""
_LINK_BACK_FROM_NOTE = re.compile(r' ?<a href="#(?:foot|end)note-ref-[^"]*">↑</a>')
_START_OF_NOTES = re.compile(r'<ol>(?=<li id="(?:foot|end)note-)')
_XML_SUFFIXES = (".xml", ".rels")
# mammoth and the XML parsers have no error of their own for a damaged file.
_DAMAGE = (
    *(Fault, zipfile.BadZipFile, zlib.error, ElementTree.ParseError, ExpatError),
    *(OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError),
)


def word_to_html(data: bytes) -> str:
    """Return the content of a .docx file as safe HTML."""
    if data.startswith(OLE_SIGNATURE):
        cause = "it has a password, or is in Word's old format; save it as a .docx file with no password"
        raise InputError(cause, code="file_unreadable")
    try:
        markup = _convert(_unpack(data))
    except InputError:
        raise
    except _DAMAGE:
        cause = "it cannot be read as a Word file; save it again, as a .docx file or a PDF"
        raise InputError(cause, code="file_damaged") from None
    # The pictures were redrawn during the conversion.
    safe_html = sanitise(markup, redraw=lambda address: address)
    # The items of numbered lists have Word's own labels in their text.
    return safe_html.replace("<ol>", '<ol class="doc-labelled">')


def _unpack(data: bytes) -> dict[str, bytes]:
    """Return the parts of the file by name, after checking the sizes that it declares for them."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        entries = archive.infolist()
    limits.check_bytes(sum(entry.file_size for entry in entries), limits.FILE_BYTES, "its unpacked size")
    xml_bytes = sum(entry.file_size for entry in entries if entry.filename.endswith(_XML_SUFFIXES))
    limits.check_bytes(xml_bytes, limits.MARKUP_BYTES, "its text with its formatting")
    return archives.unpack(data, "")


def _convert(parts: dict[str, bytes]) -> str:
    """Return the document as HTML that has yet to be sanitised."""
    import mammoth

    roots = {
        name: defusedxml.ElementTree.fromstring(content)
        for name, content in parts.items()
        if name.endswith(_XML_SUFFIXES) and content
    }
    word_xml.prepare(roots)
    prepared = io.BytesIO()
    with zipfile.ZipFile(prepared, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, ElementTree.tostring(roots[name], encoding="utf-8") if name in roots else content)

    converted = mammoth.convert_to_html(
        prepared,
        style_map=_STYLE_MAP,
        include_embedded_style_map=False,  # A file's own map could ask for its comments, with their authors' initials.
        external_file_access=False,
        convert_image=mammoth.images.img_element(partial(_redraw, Pictures())),
    )
    markup = _START_OF_NOTES.sub('<hr><ol start="1">', _LINK_BACK_FROM_NOTE.sub("", converted.value), count=1)

    # These have no place in the running text, so their marks go at the end.
    lost = sorted({word_xml.name_header_or_footer(root) for root in roots.values()} - {""})
    if any("w:sym" in message.message for message in converted.messages):
        lost.append("symbol")
    return markup + "".join(f"<p>{omission_mark(what)}</p>" for what in lost)


def _redraw(pictures: Pictures, image: Any) -> dict[str, str]:
    """Return the attributes of a picture's tag. `word_xml` has put the framing in place of its description."""
    try:
        with image.open() as stream:
            data = stream.read()
    except KeyError:  # The file names a picture that it does not hold.
        return {"src": ""}
    return {"src": pictures.redraw(data, Framing(*json.loads(image.alt_text)))}
