"""Driving the solver to a method's optimum, and reading the reliabilities off it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from peerrank.grading.classic.priors import RELIABILITY_SHAPE, prior_means
from peerrank.grading.classic.reliability import reliability_fields
from peerrank.grading.classic.solver import Model, Point, expand, minimise
from peerrank.grading.settings import Settings

Minimiser = Callable[..., tuple[Point, bool]]


def reliability_prior(settings: Settings, raters: int) -> dict[str, Any]:
    """The `rate` and `shape` of a Model. The optimum is the mode in the reliability itself, not in its logarithm."""
    rate = RELIABILITY_SHAPE / prior_means(settings, raters)
    return {"rate": rate, "shape": np.full(raters, RELIABILITY_SHAPE - 1)}


def optimum(model: Model, settings: Settings, minimiser: Minimiser = minimise) -> tuple[Point, bool]:
    """Scores at the prior reliabilities, then as many rounds as the settings ask, or both together to convergence."""
    unknowns = np.concatenate((np.zeros(model.nodes), np.log(prior_means(settings, len(model.rate)))))
    if settings.iterations is None:
        return minimiser(model, unknowns)
    point, converged = minimiser(model, unknowns, raters=False)
    for _ in range(settings.iterations - 1):
        before = point.unknowns
        point, raters_converged = minimise(model, before, scores=False)
        point, converged = minimiser(model, point.unknowns, raters=False)
        converged &= raters_converged
        if np.abs(point.unknowns - before).max() < 1e-9:
            break
    return point, converged


def rater_fields(model: Model, point: Point, settings: Settings, measure: str) -> dict[str, Any]:
    """A Fit's fields about raters."""
    if not settings.fits_reliability:
        return {}
    information = None
    if settings.level is not None:
        information = expand(model, point, coupled=True, exact=False).own[model.nodes :]
    return reliability_fields(np.exp(point.unknowns[model.nodes :]), information, settings.level, measure)
