"""The roles that a column may have in a reading, and which of them each layout needs."""

import math
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple, get_args

from peerrank.data.reading import NOT_USED, WIDE_LAYOUTS, Reading, ValueKind
from peerrank.wording import listed, quoted

KINDS = get_args(ValueKind)
_SIDES = ("left", "right", "winner", "loser")
_DETAILS = ("time", "gold", "title", "tie", "weight", "cluster", "start", "end", "score", "context", "row name")

# A geometry is a set of roles whose columns together give each row a box or a segment.
TWO_CORNERS = ("x", "y", "xmax", "ymax")
CORNER_AND_SIZE = ("x", "y", "width", "height")
CENTRE_AND_SIZE = ("x centre", "y centre", "width", "height")
START_AND_END = ("start time", "end time")
START_AND_DURATION = ("start time", "duration")
SEGMENT_GEOMETRIES = (START_AND_END, START_AND_DURATION)
GEOMETRIES: tuple[tuple[str, ...], ...] = (TWO_CORNERS, CORNER_AND_SIZE, CENTRE_AND_SIZE, *SEGMENT_GEOMETRIES)
"""Corners come first, since a width and a height beside them are often those of the image."""
_COORDINATES = (*dict.fromkeys(role for geometry in GEOMETRIES for role in geometry), "rotation")

_IDS = ("task", "author", "question", "list")
ROLES = ("rater", "item", "value", *KINDS, NOT_USED, *_IDS, *_SIDES, *_DETAILS, *_COORDINATES)

_MAY_REPEAT = ("rater", "item", "value", "context", NOT_USED)
_FOR_PAIRS = ("rater", "left", "right", "value")
_NEEDED_ROLES = {
    "long": ("rater", "item", "value"),
    "rater-columns": ("item", "value"),
    "review-columns": ("item", "value"),
    "item-columns": ("rater", "value"),
    "rank-columns": ("rater", "value"),
    "ranking-cells": ("rater", "value"),
    "pairs": _FOR_PAIRS,
    "winner-loser": ("rater", "winner", "loser"),
    "wins": _FOR_PAIRS,
    "side-scores": _FOR_PAIRS,
    "best-worst": _FOR_PAIRS,
    "counts": ("item", "value"),
    "cross-table": ("value",),
    "win-matrix": ("value",),
}
_OPTIONAL_ROLES = {"review-columns": ("rater",), "long": ("value",)}
"""Columns of reviews have an unnamed rater, and the spans or regions of a long table may have a label."""
_ROLES_TIED_TO_LAYOUT = ("rater", "item", "value", "start", "end", *_SIDES, *_COORDINATES)
"""A layout that does not need one of these has no use for it."""


class ValueColumns(NamedTuple):
    """How many columns of values a layout takes, and what they hold."""

    fewest: int
    most: float
    contents: str


VALUES_OF_LAYOUT = {
    "wins": ValueColumns(2, 3, "the wins of each, and perhaps the ties"),
    "side-scores": ValueColumns(1, 2, "the score of each"),
    "best-worst": ValueColumns(2, math.inf, "the items that were shown"),
}


def geometry_among(roles: Collection[str]) -> tuple[str, ...]:
    """Return the geometry that has the most of these roles, or nothing if none of them is a coordinate."""
    geometry = max(GEOMETRIES, key=lambda geometry: sum(role in roles for role in geometry))
    return geometry if any(role in roles for role in geometry) else ()


def why_inapplicable(reading: Reading) -> str:
    """Say what keeps a reading from being applied, since a person may have edited it. Return "" if nothing does."""
    for use in reading.columns:
        if use.role not in ROLES:
            return f"the role {quoted(use.role)} of {quoted(use.column)} is not one of {listed(ROLES, len(ROLES))}"
    role_counts = Counter([*(use.role for use in reading.columns), *reading.origins])
    for role, count in role_counts.items():
        if count > 1 and (role not in _MAY_REPEAT or role in reading.origins):
            return f"the role {quoted(role)} is given twice"
    return _conflict_with_layout(reading, role_counts)


def _conflict_with_layout(reading: Reading, role_counts: Counter[str]) -> str:
    """Say which role the layout lacks or cannot use. Return "" if the roles fit it."""
    layout = quoted(reading.layout)
    needed = _NEEDED_ROLES[reading.layout]
    if reading.layout == "long" and ("start" in role_counts or "end" in role_counts):
        needed = ("rater", "item", "start", "end")
    elif reading.layout == "long" and (geometry := geometry_among(role_counts)):
        is_rotated = "rotation" in role_counts and geometry not in SEGMENT_GEOMETRIES
        needed = ("rater", "item", *geometry, *(["rotation"] if is_rotated else []))
    for role in needed:
        if role not in role_counts:
            return f"the layout {layout} needs a column with the role {quoted(role)}"

    allowed = (*needed, *_OPTIONAL_ROLES.get(reading.layout, ()))
    for role in _ROLES_TIED_TO_LAYOUT:
        if role in role_counts and role not in allowed:
            return f"the layout {layout} has no use for the role {quoted(role)}"

    values = VALUES_OF_LAYOUT.get(reading.layout)
    if values and not values.fewest <= role_counts["value"] <= values.most:
        return f"the layout {layout} needs its columns of values to be {values.contents}"
    kinds = sorted(set(reading.kinds.values()))
    if reading.layout in WIDE_LAYOUTS and len(kinds) > 1:
        return f"the layout {layout} has one question, so its columns cannot be {listed(kinds)}"
    return ""
