"""Read the pages of a PDF, as images or as text, with PDFium.

An error's message is a clause, because it follows the document's name in a warning.
"""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from peerrank.errors import InputError

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PAGES = 2_000
DPI = 300
MAX_SIDE = 5_000
"""In pixels. Some scanners write a page as many points wide as it has pixels, which would render far too large."""
_POINTS_PER_INCH = 72

_ONE_AT_A_TIME = threading.Lock()  # PDFium is not thread-safe, even across documents.


def page_count(path: Path) -> int:
    with _open_pdf(path) as document:
        return len(document)


def page_sizes(path: Path) -> list[tuple[float, float]]:
    """Return the width and the height of each page, in points."""
    with _open_pdf(path) as document:
        return [document.get_page_size(number) for number in range(len(document))]


def page_image(path: Path, number: int) -> "Image":
    """Render the page with this number, counted from 0, with what was typed into its form."""
    from peerrank.backends.pdf_forms import open_form

    with _open_pdf(path) as document, open_form(document) as form, form.open_page(number) as page:
        scale = min(DPI / _POINTS_PER_INCH, MAX_SIDE / max(page.get_size()))
        return form.render(page, scale).to_pil().copy()


def page_texts(path: Path) -> list[str]:
    """Return the text that each page holds, with what was typed into its form. A scanned page has no other text."""
    from peerrank.backends.pdf_forms import open_form

    texts = []
    with _open_pdf(path) as document, open_form(document) as form:
        for number in range(len(document)):
            with form.open_page(number) as page:
                texts.append(form.text(page))
    # PDFium writes one of these marks for a hyphen at the end of a line.
    return [text.replace("\r\n", "\n").replace("\x02", "-\n").replace("\ufffe", "-\n") for text in texts]


def check_pages(count: int) -> None:
    """Refuse a document with more than `MAX_PAGES` pages."""
    if count > MAX_PAGES:
        raise InputError(f"it has more than the limit of {MAX_PAGES:,} pages; split it", code="over_limit")


@contextmanager
def _open_pdf(path: Path) -> Iterator[Any]:
    import pypdfium2

    try:
        with _ONE_AT_A_TIME, closing(pypdfium2.PdfDocument(path)) as document:
            if document.get_formtype() == pypdfium2.raw.FORMTYPE_XFA_FULL:
                # Its pages hold only a notice that asks for another viewer.
                cause = "it is a dynamic XFA form; print it to a new PDF from Adobe Reader"
                raise InputError(cause, code="file_unreadable")
            check_pages(len(document))
            yield document
    except (pypdfium2.PdfiumError, OSError) as error:
        if getattr(error, "err_code", None) == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise InputError("it needs a password; save a copy without one", code="file_unreadable") from None
        raise InputError(f"it cannot be read as a PDF ({str(error).rstrip('.')})", code="file_unreadable") from None
