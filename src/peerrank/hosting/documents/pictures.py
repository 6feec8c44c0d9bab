"""Redraws the pictures that stand inside formatted text."""

import base64
import io
from typing import NamedTuple

from PIL import Image, ImageOps

from peerrank.errors import InputError
from peerrank.hosting.documents import images, limits

JPEG_ADDRESS = "data:image/jpeg;base64,"
"""The start of every redrawn picture's address."""
_MAX_SIDE_PIXELS = 2000


class Framing(NamedTuple):
    """How a document crops and turns a picture. The first four fields are the shares that are cut from each side."""

    left: float = 0
    top: float = 0
    right: float = 0
    bottom: float = 0
    is_mirrored: bool = False
    is_flipped: bool = False
    degrees_clockwise: float = 0

    def apply(self, image: Image.Image) -> Image.Image:
        """Return the part of the image that the document shows. What its author cropped away may well be a name."""
        width, height = image.size
        shares = (self.left, self.top, self.right, self.bottom)
        # A negative share adds a margin, which is of no use here.
        left, top, right, bottom = (min(max(share, 0), 1) for share in shares)
        box = (round(left * width), round(top * height), round((1 - right) * width), round((1 - bottom) * height))
        image = image.crop(box)
        if 0 in image.size:
            raise ValueError("All of the picture is cropped away.")
        # A document that turns a photograph does so in place of the camera's own instruction.
        image = images.flatten(image) if self.degrees_clockwise else images.upright(image)
        image.thumbnail((_MAX_SIDE_PIXELS, _MAX_SIDE_PIXELS))  # A long, thin picture grows vastly as it turns.
        if self.is_mirrored:
            image = ImageOps.mirror(image)
        if self.is_flipped:
            image = ImageOps.flip(image)
        return image.rotate(-self.degrees_clockwise, Image.Resampling.BICUBIC, expand=True, fillcolor="white")


class Pictures:
    """Redraws the pictures of one document, and holds them to the limits."""

    def __init__(self) -> None:
        self._count = 0
        self._n_bytes = 0

    def redraw(self, data: bytes, framing: Framing) -> str:
        """Return the picture as a `data:` address, or "" if it is damaged or of a kind that is not drawn."""
        self._count += 1
        limits.check_count(self._count, limits.PICTURES, "pictures")
        try:
            with images.open_image(io.BytesIO(data)) as image:
                jpeg = images.to_jpeg(framing.apply(image), _MAX_SIDE_PIXELS)
        except InputError as error:
            if error.code == "over_limit":
                raise
            return ""
        self._n_bytes += len(jpeg)
        limits.check_bytes(self._n_bytes, limits.PICTURE_BYTES, "the size of its pictures")
        return JPEG_ADDRESS + base64.b64encode(jpeg).decode()

    def redraw_address(self, address: str) -> str:
        """Redraw the picture that a `data:` address holds. Return "" for any other address, which is never opened."""
        header, _, encoded = address.partition(";base64,")
        if not header.startswith("data:image/"):
            return ""
        try:
            data = base64.b64decode(encoded)
        except ValueError:
            return ""
        return self.redraw(data, Framing())
