"""Counts, describes and draws the pages of a PDF or an image."""

import warnings
from functools import lru_cache
from pathlib import Path
from typing import Any

from PIL import Image

from peerrank.backends import pdf
from peerrank.errors import InputError
from peerrank.hosting.documents import images

SUFFIXES = (".pdf", *images.SUFFIXES)
_MAX_SIDE_PIXELS = 3600


def count_pages(path: Path) -> int:
    """Count the pages, and check that neither their number nor any one of them is over the limit."""
    try:
        modified_at = path.stat().st_mtime_ns
    except OSError as error:
        raise InputError(f"it cannot be read ({error.strerror})", code="file_unreadable") from None
    return _count_pages_cached(path, modified_at)


def page_image(path: Path, number: int) -> Image.Image:
    """Return page `number`, counted from 0, in grey or RGB, as a viewer shows it."""
    if not 0 <= number < count_pages(path):
        raise InputError(f"it has no page {number + 1}")
    if _is_pdf(path):
        return pdf.page_image(path, number)
    with images.open_image(path) as image:
        image.seek(number)
        return images.upright(image)


def render_page(path: Path, number: int) -> bytes:
    """Return page `number`, counted from 0, as a JPEG image. Several threads may call this at once."""
    return images.to_jpeg(page_image(path, number), _MAX_SIDE_PIXELS)


def describe_pages(path: Path) -> list[dict[str, Any]]:
    """Return each page's text, and a width and a height that give its proportions."""
    if _is_pdf(path):
        sizes = pdf.page_sizes(path)
        texts = pdf.page_texts(path)
    else:
        # Each page is decoded, so that damage is found before a reviewer meets it.
        sizes = [page_image(path, number).size for number in range(count_pages(path))]
        texts = [""] * len(sizes)
    return [
        {"text": text, "width": round(width), "height": round(height)}
        for text, (width, height) in zip(texts, sizes, strict=True)
    ]


def is_animated(path: Path) -> bool:
    """Tell whether the file is an animation, of which only the first frame is drawn."""
    if _is_pdf(path):
        return False
    with images.open_image(path) as image:
        return image.format in ("GIF", "PNG", "WEBP") and getattr(image, "is_animated", False)


@lru_cache(maxsize=4096)
def _count_pages_cached(path: Path, _modified_at: int) -> int:
    """Count the pages. The time is only part of the cache's key, so that a changed file is read again."""
    if _is_pdf(path):
        return pdf.page_count(path)
    # Pillow warns of pages that are refused here anyway.
    with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
        return _count_frames(path)


def _count_frames(path: Path) -> int:
    with images.open_image(path) as image:
        # A phone's JPEG may have further frames, but they are previews.
        count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
        pdf.check_pages(count)
        for number in range(count):
            image.seek(number)
            images.check_pixels(image)
        return count


def _is_pdf(path: Path) -> bool:
    return path.suffix.lower() == ".pdf"
