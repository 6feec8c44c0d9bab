"""The similarity of two regions: the size of their intersection over that of their union, or IoU.

Every region is held as a row of x, y, width, height and rotation. A segment is a box that is one unit high.
"""

from collections.abc import Sequence

import numpy as np

from peerrank.data.regions import Box, Region
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.compiled import kernel, subroutine

_MOST_VERTICES = 64
"""Room for what is left of a box after four cuts. That is 8 vertices at most, unless rounding doubles some."""


def as_rectangles(regions: Sequence[Region]) -> Floats:
    """Return the regions as rows, in shape (n_regions, 5)."""
    rows = [
        region[1:] if isinstance(region, Box) else (region.start, 0.0, region.end - region.start, 1.0, 0.0)
        for region in regions
    ]
    return np.array(rows, dtype=np.float64).reshape(-1, 5)


@kernel
def intersection_over_union(rectangles: Floats, first: Ints, second: Ints) -> Floats:
    """Return the overlap, from 0 to 1, of each pair of regions, which are given as rows of `rectangles`."""
    overlap = np.empty(len(first))
    polygons = np.empty((2, _MOST_VERTICES, 2))
    for pair in range(len(first)):
        a = rectangles[first[pair]]
        b = rectangles[second[pair]]
        if a[4] == 0 and b[4] == 0:
            shared = _shared_length(b[0] - a[0], b[2], a[2]) * _shared_length(b[1] - a[1], b[3], a[3])
        else:
            shared = _shared_area(a, b, polygons)
        overlap[pair] = min(shared / (a[2] * a[3] + b[2] * b[3] - shared), 1.0)
    return overlap


@subroutine
def _shared_length(start: float, length: float, limit: float) -> float:
    """Return how much of the stretch from `start` lies between 0 and `limit`."""
    return max(min(start + length, limit) - max(start, 0.0), 0.0)


@subroutine
def _shared_area(a: Floats, b: Floats, polygons: Floats) -> float:
    """Return the area that two rotated boxes share, by cutting b at each side of a (Sutherland and Hodgman, 1974).

    The work is done in a's own axes, in which a runs from 0 to its width and its height. `polygons` is scratch space.
    """
    a_angle = np.radians(a[4])
    turn = np.radians(b[4] - a[4])
    origin_x = (b[0] - a[0]) * np.cos(a_angle) + (b[1] - a[1]) * np.sin(a_angle)
    origin_y = (b[1] - a[1]) * np.cos(a_angle) - (b[0] - a[0]) * np.sin(a_angle)
    polygon = polygons[0]
    for corner in range(4):
        along = b[2] if corner in (1, 2) else 0.0
        down = b[3] if corner in (2, 3) else 0.0
        polygon[corner, 0] = origin_x + along * np.cos(turn) - down * np.sin(turn)
        polygon[corner, 1] = origin_y + along * np.sin(turn) + down * np.cos(turn)

    n_vertices = 4
    for axis in range(2):
        n_vertices = _cut(polygon, n_vertices, axis, 0.0, 1.0, polygons[1])
        n_vertices = _cut(polygons[1], n_vertices, axis, a[2 + axis], -1.0, polygon)

    twice_area = 0.0
    for vertex in range(n_vertices):
        following = (vertex + 1) % n_vertices
        twice_area += polygon[vertex, 0] * polygon[following, 1] - polygon[following, 0] * polygon[vertex, 1]
    return abs(twice_area) / 2


@subroutine
def _cut(polygon: Floats, n_vertices: int, axis: int, limit: float, side: float, kept: Floats) -> int:
    """Write into `kept` the part of a polygon above `limit`, or below it if `side` is -1. Return its vertex count."""
    n_kept = 0
    for vertex in range(n_vertices):
        following = (vertex + 1) % n_vertices
        depth = side * (polygon[vertex, axis] - limit)
        following_depth = side * (polygon[following, axis] - limit)
        if depth >= 0:
            kept[n_kept, 0] = polygon[vertex, 0]
            kept[n_kept, 1] = polygon[vertex, 1]
            n_kept += 1
        if depth * following_depth < 0:
            share = depth / (depth - following_depth)
            kept[n_kept, 0] = polygon[vertex, 0] + share * (polygon[following, 0] - polygon[vertex, 0])
            kept[n_kept, 1] = polygon[vertex, 1] + share * (polygon[following, 1] - polygon[vertex, 1])
            n_kept += 1
    return n_kept
