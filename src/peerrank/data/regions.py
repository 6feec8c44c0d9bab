"""The regions that a rater may mark in an item: boxes on an image, and segments of a recording."""

import math
import re
from typing import NamedTuple

UNLABELLED = "(unlabelled)"
"""The label of a region that was given none."""
_DECIMALS = 9
"""Coordinates are rounded to this many places, so that 0.3 - 0.1 is the same width as 0.2."""
_LARGEST_COORDINATE = 1e15
"""Past this, a float no longer holds every whole number."""
_CLOCK_TIME = re.compile(r"(?:(\d{1,6}):)?(\d{1,6}):([0-5]\d(?:[.,]\d+)?)")


class Box(NamedTuple):
    """A rectangle whose top left corner is at (x, y), where y grows downwards."""

    label: str
    x: float
    y: float
    width: float
    height: float
    rotation: float = 0.0
    """The degrees by which the box is turned clockwise about (x, y), from 0 up to 360."""


class Segment(NamedTuple):
    """A stretch of time."""

    label: str
    start: float
    end: float


Region = Box | Segment


class GeometryError(ValueError):
    """Coordinates give no region. The message says why, and the reader adds the place."""


def make_box(label: str, x: float, y: float, width: float, height: float, rotation: float = 0.0) -> Box:
    """Return a box, or raise GeometryError if it would have no area."""
    x, y, width, height, rotation = _rounded(x, y, width, height, rotation)
    if width <= 0 or height <= 0:
        raise GeometryError(f"the box is {width:g} wide and {height:g} high, and both must be above 0.")
    return Box(label or UNLABELLED, x, y, width, height, rotation % 360)


def make_box_from_centre(label: str, x: float, y: float, width: float, height: float, rotation: float = 0.0) -> Box:
    """Return the box that has its centre at (x, y), and is turned about that point."""
    cosine = math.cos(math.radians(rotation))
    sine = math.sin(math.radians(rotation))
    corner_x = x - (width * cosine - height * sine) / 2
    corner_y = y - (width * sine + height * cosine) / 2
    return make_box(label, corner_x, corner_y, width, height, rotation)


def make_segment(label: str, start: float, end: float) -> Segment:
    """Return a segment, or raise GeometryError if it would have no length."""
    start, end = _rounded(start, end)
    if end <= start:
        raise GeometryError(f"the segment runs from {start:g} to {end:g}, and must end after it starts.")
    return Segment(label or UNLABELLED, start, end)


def clock_seconds(text: str) -> float | None:
    """Return the seconds in a time such as `1:02:03.5` or `02:03`, or None if the text is no such time."""
    match = _CLOCK_TIME.fullmatch(text)
    if match is None:
        return None
    hours, minutes, seconds = match.groups("0")
    return 3600 * int(hours) + 60 * int(minutes) + float(seconds.replace(",", "."))


def _rounded(*coordinates: float) -> list[float]:
    if not all(abs(coordinate) < _LARGEST_COORDINATE for coordinate in coordinates):
        raise GeometryError(f"a coordinate is not a number under {_LARGEST_COORDINATE:g}.")
    return [round(float(coordinate), _DECIMALS) for coordinate in coordinates]
