"""Parsing a file's bytes as text, JSON or XML, within the limits."""

import io
import json
import re
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from peerrank import limits

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element


class Fault(Exception):
    """Something wrong in a file, found by code that sees only its bytes or text.

    The Source that called that code adds the file's name, and raises an InputError in its place.
    """

    def __init__(self, cause: str, line: int | None = None, *, code: str | None = None) -> None:
        super().__init__(cause)
        self.code = code
        self.place = "" if line is None else f"line {line}"


def check_table_size(rows: int, columns: int) -> None:
    """Refuse a table of this size if it is over the limits. Call this before its memory is allocated."""
    if columns > limits.COLUMNS:
        raise Fault(f"the table has {columns:,} columns, over the limit of {limits.COLUMNS:,}.", code="over_limit")
    if rows * columns > limits.CELLS:
        raise Fault(
            f"{rows:,} rows of {columns:,} columns are over the limit of {limits.CELLS:,} cells.", code="over_limit"
        )


def check_line_lengths(text: str) -> None:
    """Refuse a text that has a line over the limit.

    It is quick on any file, because it only seeks the last line end within each stretch of the longest length allowed.
    """
    start = 0
    while len(text) - start > limits.LINE_CHARACTERS:
        stop = start + limits.LINE_CHARACTERS + 1
        end = max(text.rfind("\n", start, stop), text.rfind("\r", start, stop))
        if end < 0:
            line = text.count("\n", 0, start) + 1
            raise Fault(
                f"the line is longer than the limit of {limits.LINE_CHARACTERS:,} characters.", line, code="over_limit"
            )
        start = end + 1


def check_blank_lines(text: str) -> None:
    """Refuse a text that has too many blank lines. Each counts as an empty record, since it is read as one.

    A line of nothing but spaces, delimiters and quotation marks is blank too.
    """
    allowed = _allowed_parsed_bytes(text) // _LIST_BYTES
    if text.count("\n") + text.count("\r") <= allowed:
        return
    content = text.encode(errors="replace").replace(b"\r\n", b"\n").replace(b"\r", b"\n").translate(None, b' \t,;|"')
    is_line_end = np.frombuffer(content, dtype=np.uint8) == ord("\n")
    n_blank = np.count_nonzero(is_line_end[1:] & is_line_end[:-1])
    if n_blank > allowed:
        raise Fault(
            f"it has {n_blank:,} blank lines, over the limit of {allowed:,} for a file of its size. Leave them out.",
            code="over_limit",
        )


def check_json_in_cells(text: str) -> None:
    """Refuse the text of a table if the JSON in its cells would take too much memory.

    Any cell may be parsed later, so every opening bracket counts. Prose has far too few of them to matter.
    """
    allowed = _allowed_parsed_bytes(text)
    if _OBJECT_BYTES * text.count("{") + _LIST_BYTES * text.count("[") > allowed:
        raise Fault(
            "its cells hold so many empty or tiny lists and objects that they expand to more than "
            f"{allowed / 2**20:,.0f} MB, the limit for a table of its size. Leave out the empty ones, or give each "
            "value a cell of its own.",
            code="over_limit",
        )


def decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    """Return the text, without a byte-order mark, and the name of its encoding, which is detected unless given."""
    import chardet

    if not encoding:
        encoding = chardet.detect(
            data,
            max_bytes=len(data) + 1,
            encoding_era=chardet.EncodingEra.MODERN_WEB,
            # A few accented names are too little to tell these from Windows-1252, which is far more common.
            exclude_encodings=["cp1250", "cp1257", "big5hkscs"],
        )["encoding"]
    if encoding is None:
        raise Fault("this is not text, nor another kind of file that can be read. If it is text, give --encoding.")
    encoding = encoding.lower()
    try:
        return data.decode(encoding).removeprefix("\ufeff"), encoding
    except UnicodeError as error:
        before = data[: getattr(error, "start", 0)].decode(encoding, errors="ignore")
        cause = f"this is not valid {encoding} text. Save the file as UTF-8, or give --encoding."
        raise Fault(cause, _last_line_number(before)) from None


def _last_line_number(text: str) -> int:
    """Return the number, from 1, of the line on which the text ends. Any kind of line end counts."""
    return 1 + text.count("\n") + text.count("\r") - text.count("\r\n")


# A table may start with a bracket too, so these patterns look at what follows it.
_JSON_START = re.compile(r'\s*(?:\{\s*(?:["\'}]|$)|\[\s*(?:[\[{"\]]|$|[-0-9.]+\s*(?:,|\]\s*$)))')
_XML_START = re.compile(r"\s*<(?:\?xml|\?mso|!DOCTYPE|!--|[A-Za-z][\w:.-]*(?:\s+[\w:.-]+\s*=|\s*>\s*<))", re.IGNORECASE)
# This matches an escaped backslash, a surrogate pair, or, in the group, half of a pair.
_SURROGATES = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)
# This matches a control character that XML forbids, whether it is written as it is or as a reference such as &#x0B;.
_FORBIDDEN_IN_XML = re.compile(
    r"[\x01-\x08\x0b\x0c\x0e-\x1f]|&#(?:x0*(?:1?[0-8BCEFbcef]|1[9ADad])|0*(?:[0-8]|1[124-9]|2\d|3[01]));"
)
_TOO_DEEP = f"it is nested deeper than the limit of {limits.NESTING} levels."
# This matches a block of text. Its last character is never a backslash, so that no escape is cut in two.
_JSON_BLOCK = re.compile(r".{1,200000}\\*+.?", re.DOTALL)
_ALL_BUT_JSON_MARKS = bytes(set(range(256)) - set(b'"[]{}'))
_OBJECT_BYTES = 184
"""The memory that CPython takes for a small dict, without its keys and values."""
_LIST_BYTES = 88
"""The memory that CPython takes for a short list, and about that of an XML element."""
XML_ENTITIES = "it declares XML entities, which are not allowed."


class ParsedJson(NamedTuple):
    """The content of a JSON or JSON Lines file."""

    document: Any
    """The parsed value. For JSON Lines, this is the list of its records."""
    lines: list[int] | None = None
    """The line of each record, for JSON Lines of several records."""


def remove_code_fence(text: str) -> str:
    """Remove the Markdown code fence that a language model puts around a file. Line numbers stay as they are."""
    opening = re.match(r"(\s*)```\w*[ \t]*(?=[\r\n])", text)
    if not opening:
        return text
    return opening[1] + text[opening.end() :].rstrip().removesuffix("```")


def is_json(text: str, suffix: str = "") -> bool:
    """Tell whether the text starts like JSON. In a file that is named as JSON, any of the first lines may start so."""
    if suffix.lower() in (".json", ".jsonl") and re.search(r"^\s*[\[{]", text[:2000], re.MULTILINE):
        return True
    return _JSON_START.match(text) is not None


def is_xml(text: str) -> bool:
    """Tell whether the text starts like XML."""
    return _XML_START.match(text) is not None


def parse_json(text: str) -> ParsedJson:
    """Parse one JSON document, or JSON Lines."""
    _check_json_size(text)
    if "\\ud" in text or "\\uD" in text:
        # Cutting a text inside an emoji leaves half of a surrogate pair, which could not be written out again.
        text = _SURROGATES.sub(lambda match: "\ufffd" if match[1] else match[0], text)
    try:
        return ParsedJson(json.loads(text, strict=False))
    except json.JSONDecodeError as error:
        first_line_is_whole = error.msg == "Extra data" and "\n" not in text[: error.pos].strip()
        if not first_line_is_whole:
            raise _json_fault(error) from None
    except (ValueError, RecursionError) as error:
        raise _json_fault(error) from None
    return _parse_json_lines(text)


def _parse_json_lines(text: str) -> ParsedJson:
    records = []
    lines = []
    # `splitlines` would also split at U+2028 and other breaks that a record's text may hold.
    line_end = "\n" if "\n" in text else "\r"
    for line, record in enumerate(text.split(line_end), 1):
        if not record.strip():
            continue
        try:
            records.append(json.loads(record.lstrip("\ufeff"), strict=False))
        except (ValueError, RecursionError) as error:
            raise _json_fault(error, line) from None
        lines.append(line)
    return ParsedJson(records, lines)


def _json_fault(error: Exception, line: int | None = None) -> Fault:
    """Word an error of the json module. `line` is the record's line, if the error is in JSON Lines."""
    if isinstance(error, json.JSONDecodeError):
        cause = f"this is not valid JSON ({error.msg.removesuffix(' at')} at character {error.colno})."
        return Fault(cause, line or error.lineno)
    return Fault("a number is too long, or the nesting too deep, to be read as JSON.", line)


def _check_json_size(text: str) -> None:
    """Refuse JSON that is nested too deeply, or whose objects and lists would take too much memory.

    It counts the brackets outside strings a block at a time, so it needs little memory itself, and no recursion.
    """
    starts_in_string = False
    depth = 0
    parsed_bytes = 0
    for block in _JSON_BLOCK.finditer(text):
        unescaped = block[0].encode(errors="replace").replace(b"\\\\", b"").replace(b'\\"', b"")
        marks = np.frombuffer(unescaped.translate(None, _ALL_BUT_JSON_MARKS), dtype=np.uint8)
        if not len(marks):
            continue
        is_quote = marks == ord('"')
        in_string = np.logical_xor.accumulate(is_quote) ^ starts_in_string  # Each quotation mark switches it.
        starts_in_string = bool(in_string[-1])
        brackets = marks[~(in_string | is_quote)]
        opens_object = brackets == ord("{")
        opens_list = brackets == ord("[")

        steps = np.where(opens_object | opens_list, 1, -1)
        if depth + np.cumsum(steps).max(initial=0) > limits.NESTING:
            raise Fault(_TOO_DEEP, code="over_limit")
        depth += int(steps.sum())
        parsed_bytes += _OBJECT_BYTES * int(opens_object.sum()) + _LIST_BYTES * int(opens_list.sum())
        _check_parsed_size(parsed_bytes, text)


def _allowed_parsed_bytes(text: str) -> int:
    """Return how much memory the records of this text may take."""
    return max(limits.FREE_PARSED_BYTES, limits.PARSED_EXPANSION * len(text))


def _check_parsed_size(size: int, text: str) -> None:
    """Refuse a document, `text`, if `size` bytes are more than its records may take in memory."""
    allowed = _allowed_parsed_bytes(text)
    if size > allowed:
        raise Fault(
            f"it has so many empty or tiny records that they expand to more than {allowed / 2**20:,.0f} MB, the limit "
            "for a document of its size. Leave out the empty ones, or save the table as CSV.",
            code="over_limit",
        )


def parse_xml(text: str) -> "Element":
    """Return the root element. Entities are refused, since they can expand without end or name other files."""
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import ParseError, iterparse

    n_elements = text.count("<") - text.count("</")
    _check_parsed_size(_LIST_BYTES * n_elements, text)
    # Reviews pasted from a PDF bring control characters, which exports write although XML forbids them.
    text = _FORBIDDEN_IN_XML.sub(" ", text)
    depth = 0
    try:
        events = iterparse(io.StringIO(text.lstrip()), events=("start", "end"))
        for event, _ in events:
            depth += 1 if event == "start" else -1
            if depth > limits.NESTING:
                raise Fault(_TOO_DEEP, code="over_limit")
    except DefusedXmlException:
        raise Fault(XML_ENTITIES) from None
    except ParseError as error:
        line, _ = error.position
        raise Fault(f"this is not valid XML ({str(error).partition(':')[0]}).", line) from None
    root: Element = events.root
    return root
