"""What each rater's scores say about the items and about the rater, given all the other evidence.

For one kind of rater, score = slope x quality + bias + noise is Gaussian, so bias and quality integrate out exactly.
A score at a crowded end of the scale says only "this or beyond". For each kind it is replaced by a Gaussian site,
which is refined once a call and kept between calls.
"""

import math
from typing import NamedTuple

import numpy as np

from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.compiled import kernel


class ScoreEvidence(NamedTuple):
    gradient: Floats
    """By score: the derivative of its rater's log evidence in the item's mean."""
    curvature: Floats
    log_likelihood: Floats
    """By rater and kind, up to a constant for each rater."""
    chances: Floats
    """By rater and kind: the posterior probability."""
    bias: Floats
    bias_variance: Floats
    noise_moments: Floats
    """By task, over raters who heed quality: their squared errors as shares of their noise, and the sum expected."""


def initial_sites(side: Ints, kinds: int) -> tuple[Ints, Floats]:
    """Each score's row among the sites, and those: a distance from the score and an added variance, by kind.

    Scores that count as they stand share row 0, which stays zero.
    """
    row = np.cumsum(side != 0) * (side != 0)
    sites = np.zeros((row.max() + 1, 2, kinds))
    sites[1:, 1] = 0.1
    return row, sites


@kernel
def weigh_scores(
    start: Ints,
    score: Floats,
    side: Ints,
    row: Ints,
    sites: Floats,
    mean: Floats,
    variance: Floats,
    slope: Floats,
    noise: Floats,
    bias_prior: Floats,
    intercept: Floats,
    task: Ints,
    log_prior: Floats,
    group: Ints,
    thorough: bool,
    out: ScoreEvidence,
) -> None:
    """Fill `out`. Rater r gave `score[start[r]:start[r + 1]]`; `noise` and `bias_prior` are variances.

    `noise` and `intercept`, which is what a kind gives an average item, are by task and kind. Unless `thorough`, the
    kinds that the last call ruled out for a rater stay so, and their sites rest.
    """
    kinds = len(slope)
    precision, natural_mean, product = np.empty(kinds), np.empty(kinds), np.empty(kinds)
    bias, bias_variance, errors, weights = np.empty(kinds), np.empty(kinds), np.empty(kinds), np.empty(kinds)
    for rater in range(len(start) - 1):
        first, last = start[rater], start[rater + 1]
        evidence, chance = out.log_likelihood[rater], out.chances[rater]
        for h in range(kinds):
            precision[h], natural_mean[h], evidence[h], product[h] = 1 / bias_prior[h], 0.0, 0.0, 1 / bias_prior[h]
        # The loops over kinds have no branch and read no index from memory, so that the compiler vectorises them.
        for j in range(first, last):
            at, cell, y, m, v = row[j], task[j], score[j], mean[j], variance[j]
            for h in range(kinds):
                weights[h] = 1 / (slope[h] * slope[h] * v + noise[cell, h] + sites[at, 1, h])
            for h in range(kinds):
                errors[h] = y - intercept[cell, h] + sites[at, 0, h] - slope[h] * m
            for h in range(kinds):
                weight, error = weights[h], errors[h]
                precision[h] += weight
                natural_mean[h] += weight * error
                evidence[h] -= 0.5 * weight * error * error
                product[h] *= weight
            if (j - first) % 16 == 15:  # One logarithm serves as many weights as can be multiplied safely.
                for h in range(kinds):
                    evidence[h] += 0.5 * math.log(product[h])
                    product[h] = 1.0
        for h in range(kinds):
            bias_variance[h] = 1 / precision[h]
            bias[h] = natural_mean[h] * bias_variance[h]
            evidence[h] += 0.5 * (natural_mean[h] * bias[h] + math.log(product[h] * bias_variance[h]))

        for j in range(first, last):
            at = row[j]
            for h in range(kinds if at else 0):
                if chance[h] == 0 and not thorough:
                    evidence[h] = -np.inf
                    continue
                own = slope[h] ** 2 * variance[j] + noise[task[j], h]
                error = score[j] - intercept[task[j], h] - slope[h] * mean[j]
                distance, added = sites[at, 0, h], sites[at, 1, h]
                weight = 1 / (own + added)
                cavity_variance = bias_variance[h] / (1 - weight * bias_variance[h])
                cavity_mean = (bias[h] / bias_variance[h] - weight * (error + distance)) * cavity_variance - error
                correction, new_distance, new_added = _refined(
                    cavity_mean, own + cavity_variance, side[j], distance, added
                )
                evidence[h] += correction
                sites[at, 0, h], sites[at, 1, h] = new_distance, new_added
                precision[h] += 1 / (own + new_added) - weight
                natural_mean[h] += (error + new_distance) / (own + new_added) - weight * (error + distance)

        best, total = -np.inf, 0.0
        for h in range(kinds):
            chance[h] = evidence[h] + log_prior[group[rater], h]
            best = max(best, chance[h])
        for h in range(kinds):
            chance[h] = math.exp(chance[h] - best) if chance[h] > best - 16 else 0.0
            total += chance[h]
        centre, square = 0.0, 0.0
        for h in range(kinds):
            chance[h] /= total
            bias_variance[h] = 1 / precision[h]
            bias[h] = natural_mean[h] * bias_variance[h]
            centre += chance[h] * bias[h]
            square += chance[h] * (bias[h] ** 2 + bias_variance[h])
        out.bias[rater], out.bias_variance[rater] = centre, max(square - centre**2, 0.0)

        for j in range(first, last):
            at, cell, y, m, v = row[j], task[j], score[j], mean[j], variance[j]
            for h in range(kinds):
                weights[h] = 1 / (slope[h] * slope[h] * v + noise[cell, h] + sites[at, 1, h])
            for h in range(kinds):
                errors[h] = weights[h] * (y - intercept[cell, h] + sites[at, 0, h] - slope[h] * m - bias[h])
            gradient, curvature, seen, due = 0.0, 0.0, 0.0, 0.0
            for h in range(kinds):
                square, usual = errors[h] * errors[h], weights[h] * (1 - weights[h] * bias_variance[h])
                gradient += chance[h] * slope[h] * errors[h]
                curvature += chance[h] * slope[h] * slope[h] * (usual - square)
                share = chance[h] * noise[cell, h] * (slope[h] != 0)
                seen += share * square
                due += share * usual
            out.noise_moments[cell, 0] += seen
            out.noise_moments[cell, 1] += due
            out.gradient[j], out.curvature[j] = gradient, curvature + gradient * gradient


@kernel
def _refined(mean: float, variance: float, side: int, distance: float, added: float) -> tuple[float, float, float]:
    """For a Gaussian known to lie on one `side` of 0: the log evidence that its site misses, and a better one."""
    deviation = math.sqrt(variance)
    t = side * mean / deviation
    if t > -25:
        mass = 0.5 * math.erfc(-t / math.sqrt(2))
        log_mass, hazard = math.log(mass), math.exp(-0.5 * t * t) / (mass * math.sqrt(2 * math.pi))
    else:  # The mass underflows, so use its asymptotic series.
        hazard = -t - 1 / t + 2 / t**3
        log_mass = -0.5 * t * t - math.log(hazard * math.sqrt(2 * math.pi))
    correction = log_mass + 0.5 * (math.log(variance + added) + (distance - mean) ** 2 / (variance + added))
    contraction = min(max(hazard * (hazard + t), 1e-6), 1 - 1e-6)
    # All of a rater's sites move at once, which overshoots unless some of the old one is kept.
    new, old = 0.7 * contraction / (variance * (1 - contraction)), 0.3 / added
    return (
        correction,
        (new * (mean + side * deviation * hazard / contraction) + old * distance) / (new + old),
        1 / (new + old),
    )
