"""Opens images, and writes them again with nothing but their pixels."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageOps

from peerrank.errors import InputError
from peerrank.hosting.documents import limits

SUFFIXES = (".png", ".jpg", ".jpeg", ".jfif", ".tif", ".tiff", ".gif", ".webp", ".bmp")
_FORMATS = ["PNG", "JPEG", "TIFF", "GIF", "WEBP", "BMP"]
_JPEG_QUALITY = 85


@contextmanager
def open_image(file: Path | IO[bytes]) -> Iterator[Image.Image]:
    """Open the image, and turn any failure while it is open into an InputError."""
    try:
        with Image.open(file, formats=_FORMATS) as image:
            check_pixels(image)
            yield image
    except InputError:
        raise
    except Image.DecompressionBombError:
        cause = f"an image in it has more than the limit of {limits.PIXELS:,} pixels; scale it down"
        raise InputError(cause, code="over_limit") from None
    except Image.UnidentifiedImageError:
        raise InputError("it is not a PNG, JPEG, TIFF, GIF, WebP or BMP image", code="file_unreadable") from None
    except (OSError, ValueError, TypeError, SyntaxError, EOFError, KeyError) as error:
        # Pillow raises each of these for some kind of damaged file. The system's full message would hold the path.
        cause = getattr(error, "strerror", None) or str(error)
        raise InputError(f"it cannot be read as an image ({cause})", code="file_unreadable") from None


def check_pixels(image: Image.Image) -> None:
    """Refuse a frame that is over the limit, before it is decoded. Call this inside `open_image`."""
    if image.width * image.height > limits.PIXELS:
        raise Image.DecompressionBombError


def upright(image: Image.Image) -> Image.Image:
    """Return the image turned as its EXIF data says, and flattened."""
    return flatten(ImageOps.exif_transpose(image))


def flatten(image: Image.Image) -> Image.Image:
    """Return the image in 8-bit grey or RGB, on white."""
    if image.mode.startswith(("I", "F")):
        # These have more than 8 bits, and Pillow's conversion would clip all but the darkest to white.
        levels = np.asarray(image, dtype=np.float32)
        return Image.fromarray((levels * (255 / max(levels.max(), 1e-9))).clip(0).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("L" if image.mode in ("1", "L") else "RGB")


def to_jpeg(image: Image.Image, max_side: int) -> bytes:
    """Shrink a flattened image, in place, to at most `max_side` pixels, and return it as a JPEG with no metadata."""
    image.thumbnail((max_side, max_side))
    image.info = {}  # Pillow would copy the original's comment from here.
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", quality=_JPEG_QUALITY)
    return jpeg.getvalue()
