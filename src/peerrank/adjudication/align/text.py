"""Reduces texts to the forms in which they are compared. These forms never reach the final data."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

_PUNCTUATION = re.compile(r"[^\w\s]|_")
_DIGIT = re.compile(r"\d")
_PLAIN_DASHES = str.maketrans("‐‑‒–—−⁄", "------/")
# Before three digits, a comma and a point may mean different things, so only other commas are taken for points.
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)(?!\d{3}\b)")
_NUMBER = re.compile(
    r"(?:(?<![^\W\d])- ?[^\w\s.]?|(?<=\d[eE])-)?"  # A minus may lead, as in -3, -£5 or 1e-5, but not in B-52.
    r"(?:(?<![\w.])\.)?"  # So may a point, as in .5.
    r"\d+(?:(?:[^\w\s]+| ?[/:] ?)\d+)*"  # Marks may join the digits, as in 1.10, 1-2 or 9:30.
)
_NUMERIC_SYMBOLS = "%‰°+±<>≤≥"
_PLAIN_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("‘’‚‛‹›′ʼ", "'")
    | dict.fromkeys("“”„‟«»″", '"')
    | dict.fromkeys("‐‑‒–—―−", "-")
    | {"…": "..."}
    # A soft hyphen and a space of no width only say where a line may break.
    | dict.fromkeys("\xad\u200b", "")
)


@lru_cache(maxsize=2**16)
def normalised(text: str) -> str:
    """Return the text composed (NFC) and in lower case, with only letters, digits and single spaces."""
    lower_case = unicodedata.normalize("NFC", text).lower()
    return " ".join(_PUNCTUATION.sub(_keep_vowel_sign, lower_case).split())


def flatten_cells(cells: Iterable[str | None]) -> str:
    """Join the cells into one normalised text, in which it no longer matters which column held what."""
    # This bypasses the cache, which whole rows and pages would only crowd.
    return normalised.__wrapped__(" ".join(filter(None, cells)))


def extract_numbers(text: str) -> str:
    """Return the text's numbers with their signs, inner marks and units, in a form that differs whenever they might."""
    if not _DIGIT.search(text):
        return ""
    text = _DECIMAL_COMMA.sub(".", text.translate(_PLAIN_DASHES))
    numbers = [number.replace(" ", "") for number in _NUMBER.findall(text)]
    symbols = [mark for mark in text if mark in _NUMERIC_SYMBOLS or unicodedata.category(mark) == "Sc"]
    return " ".join(numbers + symbols)


def written_key(text: str) -> str:
    """Return a key that keeps case and punctuation, and ignores spacing and the typography of quotes and dashes.

    A space still counts between two words, and wherever it changes a number, as in `1, 5` and `1,5`.
    """
    plain = unicodedata.normalize("NFC", text).translate(_PLAIN_TYPOGRAPHY)
    tokens = plain.split()
    pieces = tokens[:1]
    for before, token in pairwise(tokens):
        is_beside_mark = _is_mark(before[-1]) or _is_mark(token[0])
        pieces.append(token if is_beside_mark else " " + token)
    return f"{''.join(pieces)}\0{extract_numbers(' '.join(tokens))}"


def _is_mark(character: str) -> bool:
    """Tell whether the character is punctuation or a symbol."""
    return unicodedata.category(character).startswith(("P", "S"))


def normalised_key(text: str) -> str:
    """Return a key that ignores case and punctuation, yet keeps `£1.10` and `£11.0`, or `1-2` and `12`, apart."""
    return f"{normalised(text)}\0{extract_numbers(text)}"


def _keep_vowel_sign(match: re.Match[str]) -> str:
    # Vowel signs of Indic scripts, Thai and others are parts of letters, though `\w` leaves them out.
    return match[0] if unicodedata.category(match[0]) in ("Mn", "Mc") else ""
