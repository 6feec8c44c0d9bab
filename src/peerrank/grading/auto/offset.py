"""What staff grades say about how lenient the peers are as a whole."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from peerrank.arrays import Floats
from peerrank.grading.anchors import DISAGREEMENT_PRIOR, DISAGREEMENTS, typical_disagreement
from peerrank.grading.auto.propagation import Gaussians

OFFSET_SIZES = np.array([0.05, 0.3, 1.0])
"""Peers as a whole are as strict as staff, a little off or far off: equally likely standard deviations."""


class Offset(NamedTuple):
    """What all peers add to the staff's grade, on the model's scale."""

    mean: float
    variance: float
    disagreement: float


def class_offset(said: Gaussians, staff: Floats, shared_variance: float) -> Offset:
    """From what peers `said` of the anchored items. That is not shrunk, so the items need not be typical ones."""
    weight = 1 / (said.variance + DISAGREEMENTS[:, None] ** 2)
    excess = said.mean - staff
    prior = OFFSET_SIZES[:, None] ** 2 + shared_variance
    variance = 1 / (weight.sum(axis=1) + 1 / prior)
    mean = weight @ excess * variance
    misfit = (weight * excess**2 - np.log(weight)).sum(axis=1) - mean**2 / variance + np.log(prior / variance)
    chances = softmax(DISAGREEMENT_PRIOR - misfit / 2)
    offset = float(np.sum(chances * mean))
    return Offset(
        offset, float(np.sum(chances * (variance + (mean - offset) ** 2))), typical_disagreement(chances.sum(axis=0))
    )
