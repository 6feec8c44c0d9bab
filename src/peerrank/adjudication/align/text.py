"""The form in which texts are compared."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_NOT_WORD = re.compile(r"[^\w\s]|_")
_DIGIT = re.compile(r"\d")
_DASHES = str.maketrans("‐‑‒–—−⁄", "------/")
# Before three digits, a comma and a point may mean different things.
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)(?!\d{3}\b)")
_NUMBER = re.compile(r"(?:(?<![^\W\d])- ?[^\w\s.]?|(?<=\d[eE])-)?(?:(?<![\w.])\.)?\d+(?:(?:[^\w\s]+| ?[/:] ?)\d+)*")


def _kept_mark(match: re.Match[str]) -> str:
    # Vowel signs of Indic scripts, Thai and others are parts of letters, though `\w` leaves them out.
    return match[0] if unicodedata.category(match[0]) in ("Mn", "Mc") else ""


@lru_cache(maxsize=2**16)
def normalised(text: str) -> str:
    """Composed, in lower case, with only letters, digits and single spaces."""
    return " ".join(_NOT_WORD.sub(_kept_mark, unicodedata.normalize("NFC", text).lower()).split())


def flattened(cells: Iterable[str | None]) -> str:
    """The normalised cells as one text, in which it no longer matters which column held what."""
    return normalised.__wrapped__(" ".join(filter(None, cells)))  # Whole rows and pages would only crowd the cache.


def numbers_in(text: str) -> str:
    """The text's numbers with their signs, inner marks and units, in a form that differs whenever they might."""
    if not _DIGIT.search(text):
        return ""
    text = _DECIMAL_COMMA.sub(".", text.translate(_DASHES))
    symbols = (mark for mark in text if mark in "%‰°+±<>≤≥" or unicodedata.category(mark) == "Sc")
    return " ".join([*(number.replace(" ", "") for number in _NUMBER.findall(text)), *symbols])


def comparable(text: str) -> str:
    """The normalised text, except that `£1.10` and `£11.0`, or `1-2` and `12`, stay apart."""
    return f"{normalised(text)}\0{numbers_in(text)}"
