"""Reading a box or a segment from each row of a table, by the roles of its columns of coordinates."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from peerrank.data import vocabulary as words
from peerrank.data.regions import GeometryError, Region, clock_seconds, make_box, make_box_from_centre, make_segment
from peerrank.io.apply.mapped import MappedTable
from peerrank.io.roles import (
    CENTRE_AND_SIZE,
    CORNER_AND_SIZE,
    SEGMENT_GEOMETRIES,
    START_AND_DURATION,
    START_AND_END,
    TWO_CORNERS,
)
from peerrank.stats.arrays import Bools, Floats
from peerrank.wording import quoted

_NOTHING_FOUND = "To say that the rater found nothing, leave the label and all the coordinates blank."
_UNITS_OF_TIME = {
    "milliseconds": words.word_list("ms msec millisecond milliseconds"),
    "minutes": words.word_list("min mins minute minutes"),
    "frames": words.word_list("frame frames"),
    "samples": words.word_list("sample samples"),
}
"""The words by which a heading states a unit other than seconds."""


def _make_box_from_corners(label: str, x: float, y: float, xmax: float, ymax: float, rotation: float = 0.0) -> Region:
    """Return the box between two corners. A rotation turns it about its centre, as neither corner comes first."""
    return make_box_from_centre(label, (x + xmax) / 2, (y + ymax) / 2, xmax - x, ymax - y, rotation)


def _make_segment_from_duration(label: str, start: float, duration: float) -> Region:
    return make_segment(label, start, start + duration)


_MAKERS: dict[tuple[str, ...], Callable[..., Region]] = {
    TWO_CORNERS: _make_box_from_corners,
    CORNER_AND_SIZE: make_box,
    CENTRE_AND_SIZE: make_box_from_centre,
    START_AND_END: make_segment,
    START_AND_DURATION: _make_segment_from_duration,
}


def read_row_regions(
    mapped: MappedTable, geometry: tuple[str, ...], label_column: int | None
) -> list[tuple[Region, ...]]:
    """Return each row's region. A row whose coordinates are all blank has none, since its rater found nothing."""
    table = mapped.table
    columns = [mapped.columns_for(role)[0] for role in geometry]
    if geometry in SEGMENT_GEOMETRIES:
        _refuse_mixed_units(mapped, *columns)
    coordinates = np.column_stack([_read_coordinates(mapped, column) for column in columns])
    labels = [""] * len(table) if label_column is None else table.texts(label_column)
    is_blank = np.isnan(coordinates)
    found_nothing = np.asarray(is_blank.all(axis=1))

    is_missing = is_blank & ~found_nothing[:, None]
    if is_missing.any():
        row, place = np.argwhere(is_missing)[0].tolist()
        raise table.error(
            f"this coordinate is blank. Fill it in. {_NOTHING_FOUND}", row, columns[place], code="bad_region"
        )
    _refuse_labels_without_coordinates(mapped, labels, found_nothing)
    _refuse_split_answers(mapped)

    for column in mapped.columns_for("rotation"):
        coordinates = np.column_stack([coordinates, np.nan_to_num(table.numbers(column))])
    make_region = _MAKERS[geometry]
    regions: list[tuple[Region, ...]] = []
    for row, (label, numbers) in enumerate(zip(labels, coordinates.tolist(), strict=True)):
        try:
            regions.append(() if found_nothing[row] else (make_region(label, *numbers),))
        except GeometryError as error:
            raise table.error(f"{error} Correct the row. {_NOTHING_FOUND}", row, code="bad_region") from None
    return regions


def _read_coordinates(mapped: MappedTable, column: int) -> Floats:
    """Return each row's number, or NaN for a blank. A clock time such as `1:02.5` gives its seconds."""
    table = mapped.table
    codes, texts = table.coded(column)
    seconds = np.array([*map(clock_seconds, texts), None], dtype=np.float64)[codes]
    is_number = np.isnan(seconds)
    if is_number.all():
        return table.numbers(column)
    seconds[is_number] = table.rows(is_number).numbers(column)
    return seconds


def _refuse_mixed_units(mapped: MappedTable, start: int, other: int) -> None:
    """Stop if the heading of one of a segment's two columns states a unit that the other's does not."""
    headings = [mapped.table.columns[start], mapped.table.columns[other]]
    for unit, names in _UNITS_OF_TIME.items():
        in_unit = [heading for heading in headings if words.mentions(heading, names)]
        if len(in_unit) == 1:
            headings.remove(in_unit[0])
            cause = (
                f"{quoted(in_unit[0])} is in {unit}, and {quoted(headings[0])} is not said to be. "
                "Put both columns in one unit, and name it in both headings."
            )
            raise mapped.table.error(cause, code="bad_region")


def _refuse_labels_without_coordinates(mapped: MappedTable, labels: list[str], found_nothing: Bools) -> None:
    """Stop at a row with no coordinates whose label is one that regions have, unlike a word such as `none`."""
    in_use = {label for label, is_empty in zip(labels, found_nothing.tolist(), strict=True) if label and not is_empty}
    for row in np.flatnonzero(found_nothing).tolist():
        if labels[row] in in_use:
            cause = f"{quoted(labels[row])} has no coordinates. Fill them in. {_NOTHING_FOUND}"
            raise mapped.table.error(cause, row, code="bad_region")


def _refuse_split_answers(mapped: MappedTable) -> None:
    """Stop if the column that an option such as `--by` names differs among the rows of one answer."""
    table = mapped.table
    key = [column for role in ("task", "question", "rater", "item") for column in mapped.columns_for(role)]
    for column in mapped.columns_for("context"):
        rows = pd.DataFrame({part: table.coded(part).codes for part in [*key, column]}).drop_duplicates()
        differing = rows.index[rows.duplicated(key)] if key else rows.index[1:]
        if len(differing):
            cause = (
                "this differs among one rater's rows of one item, which are one answer and so belong to one group. "
                "If the raters marked the items afresh each time, name the column with --task too."
            )
            raise table.error(cause, int(differing[0]), column)
