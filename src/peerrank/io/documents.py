"""JSON, JSON Lines and XML, parsed within the limits."""

import io
import json
import re
from typing import TYPE_CHECKING, Any

import numpy as np

from peerrank import limits
from peerrank.io.faults import Fault

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_JSON_START = re.compile(r'\s*(?:\{\s*(?:["\'}]|$)|\[\s*(?:[\[{"\]]|$|[-0-9.]+\s*(?:,|\]\s*$)))')
_XML_START = re.compile(r"\s*<(?:\?xml|\?mso|!DOCTYPE|!--|[A-Za-z][\w:.-]*(?:\s+[\w:.-]+\s*=|\s*>\s*<))", re.IGNORECASE)
# An escaped backslash, a surrogate pair, or (in the group) half of one, as is left by cutting text inside an emoji.
_SURROGATES = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)
_TOO_DEEP = f"it is nested deeper than the limit of {limits.NESTING} levels."


def unfenced(text: str) -> str:
    """Without the Markdown code fence that a language model puts around a file. Line numbers stay as they are."""
    opening = re.match(r"\s*```\w*[ \t]*(?=[\r\n])", text)
    return opening[0].partition("`")[0] + text[opening.end() :].rstrip().removesuffix("```") if opening else text


def is_json(text: str, suffix: str = "") -> bool:
    """By how it starts. A file that is named as JSON counts if any of its first lines starts so."""
    named = suffix.lower() in (".json", ".jsonl") and re.search(r"^\s*[\[{]", text[:2000], re.MULTILINE)
    return bool(named or _JSON_START.match(text))


def is_xml(text: str) -> bool:
    return _XML_START.match(text) is not None


def parse_json(text: str) -> tuple[Any, list[int] | None]:
    """The document; or the records of JSON Lines, with the line of each."""
    if "\\ud" in text or "\\uD" in text:
        text = _SURROGATES.sub(lambda found: "\ufffd" if found[1] else found[0], text)
    if _json_depth(text) > limits.NESTING:
        raise Fault(_TOO_DEEP)
    line = 0
    try:
        try:
            return json.loads(text, strict=False), None
        except json.JSONDecodeError as error:
            if error.msg != "Extra data" or "\n" in text[: error.pos].strip():
                raise
        records, lines = [], []
        # Only \n ends a record: a text may hold U+2028 and the other breaks that splitlines knows.
        for line, record in enumerate(text.split("\n" if "\n" in text else "\r"), 1):
            if record.strip():
                records.append(json.loads(record.lstrip("\ufeff"), strict=False))
                lines.append(line)
        return records, lines
    except json.JSONDecodeError as error:
        cause = f"this is not valid JSON ({error.msg.removesuffix(' at')} at character {error.colno})."
        raise Fault(cause, line or error.lineno) from None
    except (ValueError, RecursionError):
        raise Fault("a number is too long, or the nesting too deep, to be read as JSON.", line or None) from None


def parse_xml(text: str) -> "Element":
    """The root element. Entities are refused, since they can expand without end or name other files."""
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import ParseError, iterparse

    # Reviews pasted from a PDF bring control characters, which exports write although XML forbids them.
    text = re.sub(
        r"[\x01-\x08\x0b\x0c\x0e-\x1f]|&#(?:x0*(?:1?[0-8BCEFbcef]|1[9ADad])|0*(?:[0-8]|1[124-9]|2\d|3[01]));", " ", text
    )
    depth = 0
    try:
        events = iterparse(io.StringIO(text.lstrip()), events=("start", "end"))
        for event, _ in events:
            depth += 1 if event == "start" else -1
            if depth > limits.NESTING:
                raise Fault(_TOO_DEEP)
    except DefusedXmlException:
        raise Fault("it declares XML entities, which are not allowed.") from None
    except ParseError as error:
        raise Fault(f"this is not valid XML ({str(error).partition(':')[0]}).", error.position[0]) from None
    root: Element = events.root
    return root


def _json_depth(text: str) -> int:
    """The deepest nesting of brackets outside strings, found without recursion."""
    data = text.encode(errors="replace").replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(data.translate(None, bytes(set(range(256)) - set(b'"[]{}'))), dtype=np.uint8)
    quote = marks == ord('"')
    brackets = marks[~(np.logical_xor.accumulate(quote) | quote)]
    opening = (brackets == ord("[")) | (brackets == ord("{"))
    return int(np.cumsum(np.where(opening, np.int8(1), np.int8(-1)), dtype=np.int32).max(initial=0))
