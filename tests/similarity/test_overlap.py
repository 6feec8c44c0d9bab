"""Intersection over union, against values by hand and against SciPy's intersection of half-planes."""

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.spatial import ConvexHull, HalfspaceIntersection

from peerrank.data.regions import Box, Segment, make_box_from_centre
from peerrank.similarity.overlap import as_rectangles, intersection_over_union


def overlap(first, second):
    return intersection_over_union(as_rectangles([first, second]), np.array([0]), np.array([1]))[0]


def half_planes(box):
    along = np.array([np.cos(np.radians(box.rotation)), np.sin(np.radians(box.rotation))])
    down = np.array([-along[1], along[0]])
    corner = np.array([box.x, box.y])
    planes = []
    for axis, size in (along, box.width), (down, box.height):
        planes += [[*-axis, axis @ corner], [*axis, -(axis @ corner) - size]]
    return planes


def overlap_by_scipy(first, second):
    planes = np.array(half_planes(first) + half_planes(second))
    deepest = linprog([0, 0, -1], np.column_stack([planes[:, :2], np.ones(8)]), -planes[:, 2], bounds=(None, None)).x
    if deepest[2] <= 1e-9:
        return 0.0
    shared = ConvexHull(HalfspaceIntersection(planes, deepest[:2]).intersections).volume
    return shared / (first.width * first.height + second.width * second.height - shared)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (Box("", 0, 0, 2, 2), Box("", 1, 1, 2, 2), 1 / 7),
        (Box("", 0, 0, 2, 2), Box("", 2, 0, 2, 2), 0),
        (Box("", 0, 0, 2, 2), Box("", 5, 5, 2, 2), 0),
        (Box("", 0, 0, 4, 4), Box("", 1, 1, 2, 1), 1 / 8),
        (Box("", 0, 0, 4, 2), Box("", 4, 0, 2, 4, 90), 1),
        (Box("", 3, 1, 4, 2, 33), Box("", 3, 1, 4, 2, 33), 1),
        (make_box_from_centre("", 0, 0, 2, 2), make_box_from_centre("", 0, 0, 2, 2, 45), 2**-0.5),
        (Segment("", 1, 4), Segment("", 2, 6), 2 / 5),
        (Segment("", 1.7e9, 1.7e9 + 4), Segment("", 1.7e9 + 1, 1.7e9 + 4), 3 / 4),
    ],
)
def test_overlaps_worked_by_hand(first, second, expected):
    assert overlap(first, second) == pytest.approx(expected)
    assert overlap(second, first) == pytest.approx(expected)


def test_rotated_boxes_overlap_as_their_half_planes_do():
    rng = np.random.default_rng(0)
    n_overlapping = 0
    for _ in range(150):
        angles = rng.choice([0, 90, *rng.uniform(0, 360, 4)], 2)
        first, second = (
            make_box_from_centre("", *rng.uniform(0, 4, 2), *rng.uniform(1, 6, 2), turn) for turn in angles
        )
        expected = overlap_by_scipy(first, second)
        assert overlap(first, second) == pytest.approx(expected, abs=1e-9)
        n_overlapping += expected > 0
    assert 100 < n_overlapping < 150
