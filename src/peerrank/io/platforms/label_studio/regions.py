"""Reading the boxes on images and the segments of recordings, videos and time series that Label Studio's raters drew.

A box is given in percent of its image's width and height. It is converted to pixels, since only there does a rotated
box keep its right angles.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

from peerrank.data.regions import GeometryError, Region, clock_seconds, make_box, make_segment
from peerrank.data.times import parse_time
from peerrank.errors import InputError
from peerrank.io.platforms.common.records import Record
from peerrank.io.platforms.label_studio.annotations import BOX_KEYS, BOXES, IMAGE_SIZE_KEYS, Annotation
from peerrank.wording import quoted

_Size = tuple[float, float]
"""An image's width and height in pixels."""
_Page = int | None
"""One of a task's several images, or None for a task that shows one."""
RegionsByPage = dict[_Page, tuple[Region, ...]]


def read_regions(name: str, control: str, annotations: Sequence[Annotation]) -> list[RegionsByPage]:
    """Return each annotation's regions for one question. Raise InputError at the first whose geometry is faulty.

    An annotation has an entry for every image of its task on which anybody drew, since drawing nothing is an answer.
    """
    pages: dict[tuple[str, str], dict[_Page, _Size]] = defaultdict(dict)
    for annotation in annotations:
        sizes = pages[annotation.task, annotation.item]
        for result in annotation.results:
            if result.question == name:
                # All the boxes of an image need one scale, even if some results do not state its size.
                sizes[result.item_index] = max(sizes.get(result.item_index, (0.0, 0.0)), _stated_size(result.value))

    answers = []
    for annotation in annotations:
        sizes = pages[annotation.task, annotation.item]
        regions: dict[_Page, list[Region]] = {page: [] for page in sizes or [None]}
        for result in annotation.results:
            if result.question == name:
                regions[result.item_index] += _read_result(result.value, control, sizes[result.item_index])
        answers.append({page: tuple(drawn) for page, drawn in regions.items()})
    return answers


def _stated_size(value: Record) -> _Size:
    width, height = (value.number(key) or 0.0 for key in IMAGE_SIZE_KEYS)
    return (width, height) if width > 0 and height > 0 else (0.0, 0.0)


def _read_result(value: Record, control: str, size: _Size) -> list[Region]:
    # A region with several labels is still one region, so they are joined.
    label = " + ".join(sorted(label for key in value.fields if key.endswith("labels") for label in value.strings(key)))
    try:
        if control == BOXES:
            return [_read_box(value, label, size)]
        if "ranges" in value:
            # A range of video frames includes its last one.
            ranges = value.children("ranges", "range")
            return [make_segment(label, _number(frames, "start"), _number(frames, "end") + 1) for frames in ranges]
        return [make_segment(label, _read_time(value, "start"), _read_time(value, "end"))]
    except GeometryError as error:
        raise _error(value, str(error)) from None


def _read_box(value: Record, label: str, size: _Size) -> Region:
    """Return a box in pixels or, if the size of its image is not known, in percent."""
    x, y, width, height = (_number(value, key) for key in BOX_KEYS)
    rotation = value.number("rotation") or 0.0
    is_size_known = size > (0, 0)
    if rotation % 360 and not is_size_known:
        raise _error(value, "the box is rotated, and its shape is unknown without original_width and original_height.")
    x_scale, y_scale = (pixels / 100 if is_size_known else 1.0 for pixels in size)
    return make_box(label, x * x_scale, y * y_scale, width * x_scale, height * y_scale, rotation)


def _read_time(value: Record, key: str) -> float:
    """Return a number as it is, and a clock time or a date of a time series in seconds."""
    text = value.text(key)
    try:
        return _number(value, key)
    except InputError:
        seconds = clock_seconds(text)
        seconds = parse_time(text) if seconds is None else seconds
        if math.isnan(seconds):
            raise
        return seconds


def _number(value: Record, key: str) -> float:
    number = value.number(key)
    if number is None:
        raise _error(value, f"the region has no {quoted(key)}.")
    return number


def _error(value: Record, cause: str) -> InputError:
    return value.error(f"{cause} Correct or delete that region.")
