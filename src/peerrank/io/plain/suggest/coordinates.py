"""Finding the columns that hold the coordinates of boxes or segments, by their names and their cells."""

from peerrank.data import vocabulary as words
from peerrank.data.regions import clock_seconds
from peerrank.io.plain.profile import Column
from peerrank.io.plain.suggest.draft import Draft
from peerrank.io.roles import GEOMETRIES, SEGMENT_GEOMETRIES

BOX_WORDS = words.word_list("box boxes bbox bboxes bounding rect rectangle roi")
REGION_WORDS = (*BOX_WORDS, *words.word_list("region regions segment segments annotation annotations"))
"""These words name a region. They may stand in the name of any coordinate, as in `bbox_x`."""
_TIME_WORDS = words.word_list("t time timestamp s sec secs second seconds ms msec milliseconds frame")
"""These words make a time of a `start` or an `end`, which could otherwise be an offset in a text."""
_NAMES = {
    "x": words.word_list("xmin minx x0 x1 xtl left x"),
    "y": words.word_list("ymin miny y0 y1 ytl top y"),
    "xmax": words.word_list("xmax maxx x2 x1 xbr right"),
    "ymax": words.word_list("ymax maxy y2 y1 ybr bottom"),
    "x centre": words.word_list("xcenter xcentre centerx centrex cx xc"),
    "y centre": words.word_list("ycenter ycentre centery centrey cy yc"),
    "width": words.word_list("width w"),
    "height": words.word_list("height h"),
    "rotation": words.word_list("rotation angle"),
    "start time": words.word_list("start begin onset tmin"),
    "end time": words.word_list("end stop offset tmax"),
    "duration": words.word_list("duration dur"),
}
"""The names of each role, the likeliest first. `x1` is the left edge beside `x2`, and the right one beside `x0`."""


def find_coordinates(draft: Draft) -> dict[str, Column]:
    """Return the column for each role of the first geometry that the table has in full, or nothing if it has none."""
    for geometry in GEOMETRIES:
        found: dict[str, Column] = {}
        for role in geometry:
            found |= _find_role(draft, role, found)
        if len(found) < len(geometry):
            continue
        is_declared = draft.options.kind == "regions"
        if geometry in SEGMENT_GEOMETRIES:
            if is_declared or _are_times(list(found.values())):
                return found
        elif is_declared or all(column.is_numeric for column in found.values()):
            return found | _find_role(draft, "rotation", found)
    return {}


def _find_role(draft: Draft, role: str, found: dict[str, Column]) -> dict[str, Column]:
    """Return the likeliest free column under this role, or nothing."""
    free = [column for column in draft.free_columns() if column not in found.values()]
    for name in _NAMES[role]:
        for column in free:
            if _bare_name(column) == name:
                return {role: column}
    return {}


def _bare_name(column: Column) -> str:
    """Return a column's name without its unit and without a word for the region: `bbox_x_min (px)` gives "xmin"."""
    name_words = words.words_in(column.header.partition("(")[0])
    return "".join(word for word in name_words if word not in (*REGION_WORDS, *_TIME_WORDS, "px"))


def _are_times(columns: list[Column]) -> bool:
    """Tell whether columns hold times within a recording, and neither dates nor the offsets of spans in a text."""
    if any(column.holds_times or not (column.is_numeric or _has_clock_times(column)) for column in columns):
        return False
    return any(
        _has_clock_times(column)
        or (column.numbers % 1 > 0).any()
        or words.mentions(column.header, (*_TIME_WORDS, "onset"))
        for column in columns
    )


def _has_clock_times(column: Column) -> bool:
    return any(clock_seconds(text) is not None for text in column.examples)
