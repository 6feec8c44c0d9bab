"""Bytes to text: UTF-8, UTF-16, UTF-32 and Windows-1252 are told apart unaided."""

import codecs
import re

from peerrank.io.faults import Fault

FALLBACK = "windows-1252"

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
# A Latin letter with an accent, or a typographic dash or quote, in UTF-8. Windows-1252 text hardly ever has these.
_UTF8_LETTER = re.compile(rb"[\xc3\xc5][\x80-\xbf]|\xe2\x80[\x90-\xa6]")


def decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, without a byte-order mark, and the name of its encoding."""
    chosen = encoding or _evident_encoding(data)
    try:
        text = data.decode(chosen or "utf-8")
    except UnicodeError as error:
        if chosen or _UTF8_LETTER.search(data):
            before = data[: getattr(error, "start", 0)].decode(chosen or "utf-8", errors="ignore")
            cause = f"this is not valid {chosen or 'utf-8'} text. Save the file as UTF-8, or give --encoding."
            raise Fault(cause, line_at(before, len(before))) from None
        text, chosen = data.decode(FALLBACK, errors="replace"), FALLBACK
    # DOS ended a file with Ctrl-Z, and some programs pad one with NUL.
    text = text.lstrip("\ufeff").rstrip("\x00\x1a")
    if "\x00" in text and not re.search("[\x01-\x08\ufffd]", text):
        raise Fault("there is a NUL character. Remove it, or give --encoding.", line_at(text, text.index("\x00")))
    if "\x00" in text:
        raise Fault("this is not text, nor a workbook or archive that can be read. If it is text, give --encoding.")
    return text, chosen or "utf-8"


def seems_misread(text: str, encoding: str) -> bool:
    """Whether the fallback gave runs of accented letters, as text in another script does."""
    return encoding == FALLBACK and re.search("[^\x00-\x7f]{4}|\ufffd", text) is not None


def line_at(text: str, offset: int) -> int:
    """The number, from 1, of the line that holds `offset`."""
    return 1 + text.count("\n", 0, offset) + text.count("\r", 0, offset) - text.count("\r\n", 0, offset)


def _evident_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    even, odd = data[:2000:2].count(0), data[1:2000:2].count(0)
    if max(even, odd) > min(len(data), 2000) / 8 and min(even, odd) <= max(even, odd) / 10:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None
