"""A classic method's reliabilities, with their intervals and weights."""

from typing import Any

import numpy as np

from peerrank.grading.fit import Bounds
from peerrank.stats.arrays import Floats
from peerrank.stats.numeric import z_of


def reliability_fields(
    reliability: Floats, information: Floats | None, level: float | None, measure: str
) -> dict[str, Any]:
    """Fields of a Fit. `information` is the curvature in each log-reliability, with the scores held where they are."""
    bounds = None
    if level is not None and information is not None:
        factor = np.exp(z_of(level) / np.sqrt(information))
        bounds = Bounds(reliability / factor, reliability * factor)
    weight = reliability / np.median(reliability)
    return {"reliability": reliability, "reliability_bounds": bounds, "measure": measure, "weight": weight}
