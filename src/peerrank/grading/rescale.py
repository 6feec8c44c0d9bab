"""Moving a fit's scores, with their intervals, to another scale."""

from dataclasses import replace

import numpy as np

from peerrank.grading.fit import Bounds, Fit
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.numeric import mean_by, z_of


def with_bounds(fit: Fit, level: float | None) -> Fit:
    """Normal intervals, where the method gave a spread and none of its own."""
    if fit.bounds is not None or fit.spread is None or level is None:
        return fit
    return replace(fit, bounds=Bounds(fit.score - z_of(level) * fit.spread, fit.score + z_of(level) * fit.spread))


def stretched(fit: Fit, slope: Floats | float, offset: Floats | float = 0.0) -> Fit:
    bounds = None if fit.bounds is None else Bounds(*np.sort(slope * np.array(fit.bounds) + offset, axis=0))
    spread = None if fit.spread is None else np.abs(slope) * fit.spread
    return replace(fit, score=slope * fit.score + offset, spread=spread, bounds=bounds)


def curved(fit: Fit, item_task: Ints, mean: float, deviation: float) -> Fit:
    """Each task's scores with this mean and standard deviation. A task whose items are all level gets the mean."""
    centre = mean_by(item_task, fit.score)[item_task]
    width = np.sqrt(mean_by(item_task, (fit.score - centre) ** 2))[item_task]
    slope = deviation / np.where(width > 1e-7 * (1 + np.abs(centre)), width, 1.0)
    return stretched(fit, slope, mean - slope * centre)


def pinned(fit: Fit, anchors: Floats) -> Fit:
    """Anchored items at their staff grades, with no doubt left."""
    free = np.isnan(anchors)
    bounds = None if fit.bounds is None else Bounds(*np.where(free, np.array(fit.bounds), anchors))
    spread = None if fit.spread is None else fit.spread * free
    return replace(fit, score=np.where(free, fit.score, anchors), spread=spread, bounds=bounds)


def clipped(fit: Fit, scale: tuple[float, float]) -> Fit:
    bounds = None if fit.bounds is None else Bounds(*np.clip(np.array(fit.bounds), *scale))
    return replace(fit, score=np.clip(fit.score, *scale), bounds=bounds)
