"""The largest document that is shown. The limit on pages is `MAX_PAGES` in `backends/pdf.py`."""

from peerrank.errors import InputError
from peerrank.limits import MEGABYTE

FILE_BYTES = 200 * MEGABYTE
"""The most bytes in one file, and in everything that a Word file expands to."""

MARKUP_BYTES = 20 * MEGABYTE
"""The most bytes in a text file or a notebook, and in the XML of a Word file."""

CHARACTERS = 1_000_000
"""The most characters that a reviewer is shown. A novel has about half as many."""

PIXELS = 80_000_000
"""The most pixels in one page or picture. A3 at 600 dpi has 70 million."""

PICTURES = 300
"""The most pictures in a Word file, a Markdown file or a notebook."""

PICTURE_BYTES = 30 * MEGABYTE
"""The most bytes that those pictures take together, as they are sent."""


def check_count(count: int, limit: int, unit: str) -> None:
    """Refuse a document that has more than `limit` of something, such as "characters"."""
    if count > limit:
        raise InputError(f"it has more than the limit of {limit:,} {unit}; shorten it", code="over_limit")


def check_bytes(n_bytes: int, limit: int, what: str) -> None:
    """Refuse a document if `what`, such as "its text", takes more than `limit` bytes."""
    if n_bytes > limit:
        raise InputError(f"{what} is over the limit of {limit / MEGABYTE:,.0f} MB; make it smaller", code="over_limit")
