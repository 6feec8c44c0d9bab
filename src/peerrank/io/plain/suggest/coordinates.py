"""Finding the columns that hold the coordinates of boxes or segments, by their names and their cells."""

from itertools import product

from peerrank.data import vocabulary as words
from peerrank.data.regions import clock_seconds
from peerrank.io.plain import hints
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
_RECORDINGS = words.word_list("audio video recording clip sound wav")
_RECORDING_ENDINGS = tuple(f".{ending}" for ending in words.word_list("wav mp3 flac ogg m4a mp4 mov avi mkv webm"))

Coordinates = dict[str, Column]
"""The column for each role of a geometry."""


def find_coordinates(draft: Draft) -> list[Coordinates]:
    """Return every way to fill the roles of the first geometry that the table has in full."""
    is_declared = draft.options.kind == "regions"
    for geometry in GEOMETRIES:
        ways = _ways_to_fill(draft, geometry)
        if geometry in SEGMENT_GEOMETRIES:
            ways = [way for way in ways if is_declared or _may_be_times(list(way.values()))]
        else:
            angles = _columns_for(draft, "rotation")
            rotation = {"rotation": angles[0]} if angles else {}
            ways = [way | rotation for way in ways if is_declared or all(column.is_numeric for column in way.values())]
        if ways:
            return ways
    return []


def may_be_offsets(columns: list[Column]) -> bool:
    """Tell whether neither the names nor the cells of a start and an end show them to be times."""
    return not any(
        _has_clock_times(column)
        or (column.numbers % 1 > 0).any()
        or words.mentions(column.header, (*_TIME_WORDS, "onset"))
        for column in columns
    )


def _ways_to_fill(draft: Draft, geometry: tuple[str, ...]) -> list[Coordinates]:
    """List the ways to give each role a column. Those with one prefix, such as `bbox_x` and `bbox_w`, go together."""
    choices = product(*(_columns_for(draft, role) for role in geometry))
    ways = [columns for columns in choices if len(set(columns)) == len(geometry)]
    unmixed = [columns for columns in ways if len(set(map(_prefix, columns))) == 1]
    if any(_prefix(columns[0]) for columns in unmixed):
        ways = unmixed
    return [dict(zip(geometry, columns, strict=True)) for columns in ways]


def _columns_for(draft: Draft, role: str) -> list[Column]:
    """Return the free columns that are named for this role, the likeliest first."""
    named = [column for column in draft.free_columns() if _bare_name(column) in _NAMES[role]]
    return sorted(named, key=lambda column: _NAMES[role].index(_bare_name(column)))


def _prefix(column: Column) -> tuple[str, ...]:
    return tuple(word for word in words.words_in(column.header) if word in REGION_WORDS)


def _bare_name(column: Column) -> str:
    """Return a column's name without its unit and without a word for the region: `bbox_x_min (px)` gives "xmin"."""
    name_words = words.words_in(column.header.partition("(")[0])
    return "".join(word for word in name_words if word not in (*REGION_WORDS, *_TIME_WORDS, "px"))


def _may_be_times(columns: list[Column]) -> bool:
    """Tell whether columns may hold times within a recording. Dates do not, and bare whole numbers need a recording."""
    if any(column.holds_times or not (column.is_numeric or _has_clock_times(column)) for column in columns):
        return False
    return not may_be_offsets(columns) or any(map(_names_recordings, columns[0].profile.columns))


def _names_recordings(column: Column) -> bool:
    has_files = any(text.lower().endswith(_RECORDING_ENDINGS) for text in column.examples)
    return has_files or hints.says_only(column.header, _RECORDINGS)


def _has_clock_times(column: Column) -> bool:
    return any(clock_seconds(text) is not None for text in column.examples)
