"""Formats that are recognised but not read, each with the way to get a table out of it."""

import re
from typing import NamedTuple

from peerrank.io import archives
from peerrank.io.parsing import Fault

_HEAD_BYTES = 4096
"""A signature is sought in this much of a file."""
_UTF8_MARK = b"\xef\xbb\xbf"
_COPY_THE_TABLE = "Copy its table into a spreadsheet, and save that as CSV."
_SAVE_THE_REPORT = (
    f"{_COPY_THE_TABLE} If it is a Moodle workshop's page, it lacks the grades report: save it as a teacher, in the "
    "assessment phase or later."
)
_EXPORT_DECISIONS = (
    "Export the screening decisions as CSV, with a row for each reference and a column for each reviewer."
)


class UnsupportedFormat(NamedTuple):
    """How to recognise a format, and what to tell the user who gave it."""

    name: str
    advice: str
    signature: bytes = b""
    """A pattern for the start of the file."""
    zip_member: str = ""
    """The member that marks a format which is a zip archive."""
    is_text: bool = False
    """Whether such a file, although it holds no table, can still be read as running text."""

    def fault(self) -> Fault:
        return Fault(f"this is {self.name}, which is not read here. {self.advice}", code="unsupported_format")


_FORMATS = (
    UnsupportedFormat("a PDF document", _COPY_THE_TABLE, rb"%PDF-\d"),
    UnsupportedFormat("a Word document", _COPY_THE_TABLE, zip_member="word/document.xml"),
    UnsupportedFormat("a Word document", _COPY_THE_TABLE, rb"\xd0\xcf\x11\xe0.{508}\xec\xa5"),
    UnsupportedFormat("an RTF document", _COPY_THE_TABLE, rb"\{\\rtf1", is_text=True),
    UnsupportedFormat(
        "a web page",
        _SAVE_THE_REPORT,
        rb"(?i)\s*(?:<!--[^>]*>\s*)*<(?:!doctype\s+html|html|head|meta|table|div)[\s>]",
        is_text=True,
    ),
    UnsupportedFormat("a web page", _SAVE_THE_REPORT, rb"From: <Saved by |bplist00.*WebMainResource"),
    UnsupportedFormat("a PowerPoint presentation", _COPY_THE_TABLE, zip_member="ppt/presentation.xml"),
    UnsupportedFormat(
        "an OpenDocument text", _COPY_THE_TABLE, rb"PK\x03\x04.{26}mimetypeapplication/vnd\.oasis\.opendocument\.text"
    ),
    UnsupportedFormat("an Apple Numbers or Pages file", "Export its table as CSV.", zip_member="Index/Document.iwa"),
    UnsupportedFormat(
        "an SQLite database",
        'Export a table with: sqlite3 -header -csv FILE "SELECT * FROM name" > table.csv',
        rb"SQLite format 3\x00",
    ),
    UnsupportedFormat(
        "a SAS data set", "Write it as CSV with PROC EXPORT and DBMS=CSV.", rb"\x00{12}\xc2\xea\x81\x60\xb3\x14\x11\xcf"
    ),
    UnsupportedFormat(
        "a SAS transport file",
        "Open it in SAS, and write it as CSV with PROC EXPORT and DBMS=CSV.",
        rb"HEADER RECORD\*{7}LIB",
    ),
    UnsupportedFormat("a MATLAB file", "Write it as CSV with writetable.", rb"MATLAB \d\.\d MAT-file"),
    UnsupportedFormat("an Arrow or Feather file", "Save it as Parquet or CSV.", rb"ARROW1\x00\x00"),
    UnsupportedFormat("a NumPy array", "Load it in Python, and pass the array with `layout`.", rb"\x93NUMPY"),
    UnsupportedFormat("a 7z or RAR archive", "Unpack it first.", rb"7z\xbc\xaf\x27\x1c|Rar!\x1a\x07"),
    UnsupportedFormat("a list of references in RIS", _EXPORT_DECISIONS, rb"\s*TY  - [A-Z]+\s", is_text=True),
    UnsupportedFormat(
        "a list of references in BibTeX",
        _EXPORT_DECISIONS,
        rb"(?:\s*%[^\n]*\n)*\s*@[A-Za-z]+\s*\{[^\s,]*,\s*[\w-]+\s*=",
        is_text=True,
    ),
    UnsupportedFormat(
        "WebAnno TSV",
        "Export the built-in layer of named entities as CoNLL 2002. For any other layer, write a CSV file with a row "
        "for each span, and the columns rater, item, start, end and label, and give --kind spans.",
        rb"#FORMAT=WebAnno TSV",
        is_text=True,
    ),
)


def identify(data: bytes) -> UnsupportedFormat | None:
    """Return the unsupported format that the bytes are in, if any."""
    head = data[:_HEAD_BYTES].removeprefix(_UTF8_MARK)
    members = archives.zip_names(data) if data.startswith(archives.ZIP_SIGNATURE) else []
    for candidate in _FORMATS:
        if candidate.signature and re.match(candidate.signature, head, re.DOTALL):
            return candidate
        if candidate.zip_member and candidate.zip_member in members:
            return candidate
    return None
