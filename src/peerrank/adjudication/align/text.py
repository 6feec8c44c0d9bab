"""The form in which texts are compared."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_NOT_WORD = re.compile(r"[^\w\s]|_")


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
