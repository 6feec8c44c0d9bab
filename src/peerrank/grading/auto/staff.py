"""Staff grades for scores: which may calibrate, the line from peers to staff, and how far a few may move a task.

The line is a Bayesian linear regression with an offset and a slope for each task. Their prior variances, how much the
tasks have in common, and the staff's own disagreement with the peers are averaged over a grid. All is standardised.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from peerrank.grading.anchors import DISAGREEMENT_PRIOR, DISAGREEMENTS
from peerrank.grading.auto.propagation import Gaussians
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.numeric import mean_by, z_of

DISAGREEMENT_SDS = dict(zip(DISAGREEMENTS, np.exp(DISAGREEMENT_PRIOR), strict=True))
OFFSET_SDS = {0.05: 0.3, 0.25: 0.4, 1.0: 0.3}
SLOPE_SDS = {0.01: 0.85, 0.3: 0.15}
CORRELATIONS = {0.0: 0.8, 0.95: 0.2}
"""Between the lines of tasks that have staff grades. These four map each value to its prior probability."""
OTHER_SCALE = (40.0, 15.0, 8.0, 0.002)
"""For staff who use another scale: the SDs of offset and slope, a factor on the disagreement, and the probability."""
MIN_SLOPE = 0.1
SHARE_OF_GAP = 0.3
"""The most that each staff grade can move its task, as a share of the mean gap."""
USUAL_GAP, MIN_GAP, OUTLYING = 0.7, 0.3, 3.5
"""A gap is outlying at this many robust SDs. Their prior value counts as two staff grades."""


class Calibration(NamedTuple):
    """By task: the staff's grade is quality + offset + (slope - 1) x (quality - pivot), give or take `disagreement`."""

    offset: Floats
    slope: Floats
    pivot: Floats
    offset_variance: Floats
    slope_variance: Floats
    disagreement: Floats

    @classmethod
    def identity(cls, tasks: int) -> "Calibration":
        return cls(np.zeros(tasks), np.ones(tasks), *np.zeros((4, tasks)))

    def to_staff(self, quality: Floats, task: Ints) -> Floats:
        return quality + self.offset[task] + (self.slope[task] - 1) * (quality - self.pivot[task])

    def to_peers(self, grade: Floats, task: Ints) -> Floats:
        return self.pivot[task] + (grade - self.offset[task] - self.pivot[task]) / self.slope[task]

    def variance(self, quality: Floats, task: Ints) -> Floats:
        return self.offset_variance[task] + self.slope_variance[task] * (quality - self.pivot[task]) ** 2


def outlying(gap: Floats, se: Floats, task: Ints) -> Bools:
    """By staff grade: whether its `gap` from the peers' result is unlike the rest, as a penalty's would be."""
    overall = _median_towards(gap, np.zeros_like(task), 0.0)[0]
    residual = np.abs(gap - _median_towards(gap, task, overall))
    # The median resists several penalties, but understates gaps with long tails, which the upper quartile sees.
    by_median, by_quartile = (
        np.quantile([*residual / z_of(share), USUAL_GAP, USUAL_GAP], share) for share in (0.5, 0.75)
    )
    sd = np.clip(by_quartile, MIN_GAP, max(by_median, USUAL_GAP))
    return residual > OUTLYING * np.maximum(sd, se)


def unshrunk(grade: Floats, se: Floats, task: Ints, shrinkage: float) -> Gaussians:
    """The evidence behind grades that are posterior means, to the extent `shrinkage`, with their prior taken out."""
    centre = mean_by(task, grade)[task]
    variance = se**2 + 1e-6
    kept = np.maximum(1 - shrinkage * variance / np.mean((grade - centre) ** 2 + variance), 0.3)
    return Gaussians(kept / variance, (kept * centre + grade - centre) / variance)


def calibrate(peers: Gaussians, staff: Floats, task: Ints, tasks: int, shared_variance: float) -> Calibration:
    """From the `peers`' evidence on the staff-graded items. A task that has none keeps its level and its scale."""
    anchored, task = np.unique(task, return_inverse=True)
    pivot, quality = _shrunk_within(peers, task)
    design, gap = np.column_stack((np.ones(len(task)), quality - pivot[task])), staff - quality
    priors = [(o, s, 1.0, p * q) for (o, p), (s, q) in product(OFFSET_SDS.items(), SLOPE_SDS.items())]
    fits, disagreements, log_chances = [], [], []
    for (offset_sd, slope_sd, factor, chance), (correlation, often), (disagreement, likely) in product(
        [*priors, OTHER_SCALE], CORRELATIONS.items(), DISAGREEMENT_SDS.items()
    ):
        prior = np.diag([offset_sd**2 + shared_variance, slope_sd**2])
        weight = 1 / (factor**2 * (peers.variance + disagreement**2))
        *fit, log_evidence = _regression(design, gap, weight, task, (1 - correlation) * prior, correlation * prior)
        fits.append(fit)
        disagreements.append(factor * disagreement)
        log_chances.append(log_evidence + np.log(chance * often * likely))

    chances, (means, variances) = softmax(log_chances), np.moveaxis(np.array(fits), 1, 0)
    mean = np.tensordot(chances, means, 1)
    variance = np.tensordot(chances, variances + (means - mean) ** 2, 1)
    line = Calibration.identity(tasks)
    line.offset[anchored], line.slope[anchored] = mean[:, 0], np.maximum(1 + mean[:, 1], MIN_SLOPE)
    line.pivot[anchored], line.disagreement[anchored] = pivot, np.exp(chances @ np.log(disagreements))
    line.offset_variance[anchored], line.slope_variance[anchored] = variance.T
    return line


def max_move(gap: Floats, task: Ints, tasks: int) -> Floats:
    """By task: how far its staff grades may move it on average. What its own leave open, other tasks' may fill."""
    count, total = np.bincount(task, minlength=tasks), np.bincount(task, gap, tasks)
    others = np.abs(total.sum() - total) / np.maximum(count.sum() - count, 1 / SHARE_OF_GAP)
    share = SHARE_OF_GAP * count
    return np.where(share > 1, np.inf, SHARE_OF_GAP * np.abs(total) + (1 - share) * others * (count > 0))


def _median_towards(values: Floats, group: Ints, centre: float) -> Floats:
    """By value: the median of its group and `centre`. Of two middle values, it is the one nearer to `centre`."""
    groups = np.unique(group)
    padded = pd.Series(np.append(values, np.full(len(groups), centre))).groupby(np.append(group, groups))
    lower, upper = (padded.quantile(0.5, side).loc[group].to_numpy() for side in ("lower", "higher"))
    return np.clip(centre, lower, upper)


def _shrunk_within(peers: Gaussians, task: Ints) -> tuple[Floats, Floats]:
    """The mean of each task's items, and each item's quality shrunk towards it.

    Unshrunk, the noise would flatten the slope. Shrunk towards the class, the items would have to be typical ones.
    """
    weight = 1 / (peers.variance + 0.5)
    mean = np.bincount(task, weight * peers.mean) / np.bincount(task, weight)
    deviation, free = peers.mean - mean[task], 1 - weight / np.bincount(task, weight)[task]
    between = max(float(weight**2 @ (deviation**2 - free * peers.variance) + 1) / float(weight**2 @ free + 2), 0)
    return mean, mean[task] + deviation * between / (between + peers.variance)


def _regression(
    design: Floats, target: Floats, weight: Floats, task: Ints, own: Floats, common: Floats
) -> tuple[Floats, Floats, float]:
    """Each task's coefficients are a common part plus its own, with these prior covariances.

    Returns their posterior means and variances, and the log evidence.
    """
    precision, natural_mean = np.zeros((task.max() + 1, 2, 2)), np.zeros((task.max() + 1, 2, 1))
    np.add.at(precision, task, weight[:, None, None] * design[:, :, None] * design[:, None])
    np.add.at(natural_mean, task, (weight * target)[:, None, None] * design[:, :, None])
    kept = np.linalg.inv(np.eye(2) + own @ precision)
    to_common, pooled = (precision @ kept).sum(axis=0), (kept.mT @ natural_mean).sum(axis=0)
    common_kept = np.linalg.inv(np.eye(2) + common @ to_common)
    common_mean = common_kept @ common @ pooled
    explained = np.sum(natural_mean * (kept @ own @ natural_mean)) + np.sum(pooled * common_mean)
    log_determinants = np.log(np.linalg.det(kept)).sum() + np.log(np.linalg.det(common_kept))
    return (
        (kept @ (common_mean + own @ natural_mean))[..., 0],
        np.diagonal(kept @ own + kept @ common_kept @ common @ kept.mT, axis1=1, axis2=2),
        float(np.log(weight).sum() - weight @ target**2 + explained + log_determinants) / 2,
    )
