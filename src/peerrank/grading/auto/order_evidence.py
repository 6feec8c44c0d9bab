"""What each rater's lists say about the items and about the rater, given all the other evidence.

A rater perceives correlation x quality + noise, with variance 1, and lists the items in that order (Thurstone, 1927).
`chains` turns a list into constraints: each tier's level exceeds the next by a margin, and each tied item lies within a
band around its tier's level. In this module, a level is always where a tier stands in what the rater perceives.

Expectation propagation replaces each constraint with a Gaussian site: a noisy observation of the distance that is
constrained. Every component of the mixture of raters has its own sites, which are refined once a call and kept between
calls. For each rater, `update_ranking_sites` takes four steps:

1. Estimate each tier's level from its own items.
2. Pass messages up and down each list, which updates the sites between tiers.
3. Carry the levels back to the items, which updates the sites of ties.
4. Average the derivatives over the components, weighted by how well each explains the rater's lists.

The first three also add up each component's log likelihood. In every kernel, k numbers the components.
"""

import math
from typing import NamedTuple

import numpy as np

from peerrank.grading.auto.chains import Chains
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.compiled import kernel, subroutine

# Arrays of Gaussians have shape (n, 2, n_components). These two index the middle axis.
MEAN = 0
VARIANCE = 1
# Arrays of derivatives have the same shape, with these two along the middle axis.
GRADIENT = 0
CURVATURE = 1

MAX_SITE_VARIANCE = 1e4
"""The variance of a site that says next to nothing, as a multiple of the variance of what it observes."""


class OrderEvidence(NamedTuple):
    """The results of `update_ranking_sites`."""

    gradient: Floats
    """Shape (n_places,): the derivative of the rater's log evidence in the mean of the item's cavity."""
    curvature: Floats
    """Shape (n_places,): the negated second derivative."""
    log_likelihood: Floats
    """Shape (n_raters, n_components), up to a constant for each rater."""
    responsibilities: Floats
    """Shape (n_raters, n_components): the posterior probability of each component."""

    @classmethod
    def zeros(cls, n_places: int, n_raters: int, n_components: int) -> "OrderEvidence":
        """Return arrays for the kernel to fill."""
        shape = (n_raters, n_components)
        return cls(np.zeros(n_places), np.zeros(n_places), np.zeros(shape), np.zeros(shape))


class Sites(NamedTuple):
    """The Gaussians that stand in for the constraints."""

    gaps: Floats
    """Shape (n_tiers, 2, n_components): the distance from each tier to the next."""
    bands: Floats
    """Shape (n_tied_places + 1, 2, n_components): the distance of each tied item from its tier's level."""
    band_row: Ints
    """Shape (n_places,): each place's row of `bands`. Untied places share row 0, which stays zero."""


def initial_sites(chains: Chains, n_components: int) -> Sites:
    """Start each gap at its usual size, and each tied item as if it were uniform within its band."""
    gaps = np.empty((len(chains.margin), 2, n_components))
    gaps[:, MEAN] = (chains.margin + chains.usual_gap)[:, None]
    gaps[:, VARIANCE] = 2 * chains.usual_gap[:, None] ** 2

    band = np.repeat(chains.band, np.diff(chains.tier_start))
    is_tied = band > 0
    bands = np.zeros((np.count_nonzero(is_tied) + 1, 2, n_components))
    bands[1:, VARIANCE] = band[is_tied, None] ** 2 / 3
    return Sites(gaps, bands, np.where(is_tied, np.cumsum(is_tied), 0))


@kernel
def update_ranking_sites(
    chains: Chains,
    sites: Sites,
    cavity_mean: Floats,
    cavity_variance: Floats,
    correlation: Floats,
    log_prior: Floats,
    rater_group: Ints,
    out: OrderEvidence,
) -> None:
    """Refine `sites` once, and fill `out`.

    The cavities have shape (n_places,) and `correlation` has shape (n_components,). `log_prior` has shape
    (n_groups, n_components), and `rater_group` gives each rater's row of it.
    """
    n_raters = len(rater_group)
    n_components = len(correlation)
    max_tiers = 0
    max_places = 0
    for rater in range(n_raters):
        first_tier = chains.rater_start[rater]
        end_tier = chains.rater_start[rater + 1]
        max_tiers = max(max_tiers, end_tier - first_tier)
        max_places = max(max_places, chains.tier_start[end_tier] - chains.tier_start[first_tier])

    # These arrays hold one rater at a time, whose first tier or place is in row 0.
    pooled = np.empty((max_tiers, 2, n_components))
    level = np.empty((max_tiers, 2, n_components))
    derivatives = np.empty((max_places, 2, n_components))
    for rater in range(n_raters):
        first_tier = chains.rater_start[rater]
        end_tier = chains.rater_start[rater + 1]
        log_likelihood = out.log_likelihood[rater]
        responsibility = out.responsibilities[rater]
        for k in range(n_components):
            log_likelihood[k] = 0.0
        _pool_tiers(
            chains, sites, first_tier, end_tier, cavity_mean, cavity_variance, correlation, pooled, log_likelihood
        )
        _order_tiers(chains, sites.gaps, first_tier, end_tier, pooled, level, log_likelihood)
        _update_places(
            chains,
            sites,
            first_tier,
            end_tier,
            cavity_mean,
            cavity_variance,
            correlation,
            level,
            derivatives,
            log_likelihood,
        )

        # The responsibilities are the softmax of the log posterior.
        largest = -np.inf
        for k in range(n_components):
            responsibility[k] = log_likelihood[k] + log_prior[rater_group[rater], k]
            largest = max(largest, responsibility[k])
        total = 0.0
        for k in range(n_components):
            responsibility[k] = math.exp(responsibility[k] - largest)
            total += responsibility[k]
        for k in range(n_components):
            responsibility[k] /= total

        # A mixture's curvature is the components' mean curvature, less the variance of their gradients.
        first_place = chains.tier_start[first_tier]
        for place in range(first_place, chains.tier_start[end_tier]):
            row = place - first_place
            gradient = 0.0
            curvature = 0.0
            for k in range(n_components):
                gradient += responsibility[k] * derivatives[row, GRADIENT, k]
                curvature += responsibility[k] * (derivatives[row, CURVATURE, k] - derivatives[row, GRADIENT, k] ** 2)
            out.gradient[place] = gradient
            out.curvature[place] = curvature + gradient * gradient


@subroutine
def _pool_tiers(
    chains: Chains,
    sites: Sites,
    first_tier: int,
    end_tier: int,
    cavity_mean: Floats,
    cavity_variance: Floats,
    correlation: Floats,
    pooled: Floats,
    log_likelihood: Floats,
) -> None:
    """Set `pooled` to the mean and variance of each tier's level, judged by the tier's own items alone."""
    bands = sites.bands
    for tier in range(first_tier, end_tier):
        row = tier - first_tier
        for place in range(chains.tier_start[tier], chains.tier_start[tier + 1]):
            band_row = sites.band_row[place]
            is_first_of_tier = place == chains.tier_start[tier]
            for k in range(len(correlation)):
                # The level is what the rater perceives of the item, less the item's distance from the level.
                shift = math.sqrt(1 - correlation[k] ** 2) * chains.position_shift[place]
                mean = correlation[k] * cavity_mean[place] + shift - bands[band_row, MEAN, k]
                # What is perceived has the variance correlation² x cavity variance + (1 - correlation²).
                variance = 1 + correlation[k] ** 2 * (cavity_variance[place] - 1) + bands[band_row, VARIANCE, k]
                if not is_first_of_tier:
                    # Multiply by the Gaussian that the tier's earlier items gave.
                    total_variance = variance + pooled[row, VARIANCE, k]
                    difference = pooled[row, MEAN, k] - mean
                    log_likelihood[k] -= 0.5 * (math.log(total_variance) + difference * difference / total_variance)
                    mean = mean + difference * variance / total_variance
                    variance = variance * pooled[row, VARIANCE, k] / total_variance
                pooled[row, MEAN, k] = mean
                pooled[row, VARIANCE, k] = variance


@subroutine
def _order_tiers(
    chains: Chains, gaps: Floats, first_tier: int, end_tier: int, pooled: Floats, level: Floats, log_likelihood: Floats
) -> None:
    """Set `level` to the mean and variance of each tier's level given its whole list, and update the `gaps`.

    This is Kalman smoothing along the list, with one pass up and one pass down. It overwrites `pooled`.
    """
    n_components = len(log_likelihood)
    # Going up, `level` combines a tier's own items with all the tiers below it.
    for tier in range(end_tier - 1, first_tier - 1, -1):
        row = tier - first_tier
        for k in range(n_components):
            mean = pooled[row, MEAN, k]
            variance = pooled[row, VARIANCE, k]
            if not chains.ends_list[tier]:
                variance_from_below = level[row + 1, VARIANCE, k] + gaps[tier, VARIANCE, k]
                gain = variance / (variance + variance_from_below)
                mean = mean + gain * (level[row + 1, MEAN, k] + gaps[tier, MEAN, k] - mean)
                variance = gain * variance_from_below
            level[row, MEAN, k] = mean
            level[row, VARIANCE, k] = variance

    # Going down, `pooled` takes in the tiers above, while `level` further down still holds the tiers below.
    for tier in range(first_tier, end_tier):
        if chains.ends_list[tier]:
            continue
        row = tier - first_tier
        below = row + 1
        for k in range(n_components):
            upper_mean = pooled[row, MEAN, k]
            upper_variance = pooled[row, VARIANCE, k]
            lower_variance = level[below, VARIANCE, k]
            gap_mean = upper_mean - level[below, MEAN, k]
            gap_variance = upper_variance + lower_variance
            log_mass, site_mean, site_variance = _truncated_normal_site(
                gap_mean, gap_variance, chains.margin[tier], np.inf
            )
            gaps[tier, MEAN, k] = site_mean
            gaps[tier, VARIANCE, k] = site_variance

            # The new site gives the upper tier its final level.
            precision = 1 / (gap_variance + site_variance)
            level[row, MEAN, k] = upper_mean + upper_variance * precision * (site_mean - gap_mean)
            level[row, VARIANCE, k] = upper_variance * precision * (lower_variance + site_variance)

            # The upper tier and the site predict the lower tier, which is compared with that tier's own items.
            surprise = upper_mean - site_mean - pooled[below, MEAN, k]
            surprise_precision = 1 / (upper_variance + site_variance + pooled[below, VARIANCE, k])
            log_likelihood[k] += log_mass + 0.5 * (
                math.log(surprise_precision / precision)
                + precision * (site_mean - gap_mean) ** 2
                - surprise_precision * surprise**2
            )
            pooled[below, MEAN, k] += pooled[below, VARIANCE, k] * surprise_precision * surprise
            pooled[below, VARIANCE, k] *= surprise_precision * (upper_variance + site_variance)
            level[below, MEAN, k] = pooled[below, MEAN, k]
            level[below, VARIANCE, k] = pooled[below, VARIANCE, k]


@subroutine
def _update_places(
    chains: Chains,
    sites: Sites,
    first_tier: int,
    end_tier: int,
    cavity_mean: Floats,
    cavity_variance: Floats,
    correlation: Floats,
    level: Floats,
    derivatives: Floats,
    log_likelihood: Floats,
) -> None:
    """Set each place's `derivatives` from its tier's `level`, and update the sites of tied places."""
    bands = sites.bands
    first_place = chains.tier_start[first_tier]
    for tier in range(first_tier, end_tier):
        band = chains.band[tier]
        for place in range(chains.tier_start[tier], chains.tier_start[tier + 1]):
            row = place - first_place
            band_row = sites.band_row[place]
            for k in range(len(correlation)):
                shift = math.sqrt(1 - correlation[k] ** 2) * chains.position_shift[place]
                perceived_mean = correlation[k] * cavity_mean[place] + shift
                perceived_variance = 1 + correlation[k] ** 2 * (cavity_variance[place] - 1)
                level_mean = level[tier - first_tier, MEAN, k]
                level_variance = level[tier - first_tier, VARIANCE, k]
                site_mean = bands[band_row, MEAN, k]
                site_variance = bands[band_row, VARIANCE, k]
                precision = 1 / (perceived_variance + site_variance)
                derivatives[row, GRADIENT, k] = correlation[k] * precision * (level_mean + site_mean - perceived_mean)
                derivatives[row, CURVATURE, k] = correlation[k] ** 2 * precision * (1 - precision * level_variance)
                if band_row == 0:
                    continue

                # The item is tied. Take it out of the level, and require it to lie within the band around the rest.
                rest_variance = 1 / max(1 / level_variance - precision, 1e-9)
                rest_mean = rest_variance * (level_mean / level_variance - precision * (perceived_mean - site_mean))
                distance_mean = perceived_mean - rest_mean
                distance_variance = perceived_variance + rest_variance
                log_mass, new_mean, new_variance = _truncated_normal_site(distance_mean, distance_variance, -band, band)
                total_variance = distance_variance + site_variance
                log_likelihood[k] += log_mass + 0.5 * (
                    math.log(total_variance) + (site_mean - distance_mean) ** 2 / total_variance
                )
                # All the sites of a tie move at once, which overshoots unless 30% of each old one is kept.
                new_weight = 0.7 / new_variance
                old_weight = 0.3 / site_variance
                bands[band_row, MEAN, k] = (new_weight * new_mean + old_weight * site_mean) / (new_weight + old_weight)
                bands[band_row, VARIANCE, k] = 1 / (new_weight + old_weight)


@subroutine
def _truncated_normal_site(mean: float, variance: float, low: float, high: float) -> tuple[float, float, float]:
    """Return the log probability that a Gaussian lies between two bounds, and the mean and variance of a site.

    The Gaussian times that site has the same mean and variance as the Gaussian truncated to the bounds.
    """
    sd = math.sqrt(variance)
    low_z = (low - mean) / sd
    high_z = (high - mean) / sd
    sign = 1.0
    if low_z + high_z < 0:
        # The interval is mirrored into the upper tail, where erfc keeps its digits.
        low_z, high_z = -high_z, -low_z
        sign = -1.0

    # Truncation moves the mean by `shift` standard deviations, and removes the share `contraction` of the variance.
    if low_z > 25:
        # This far into the tail erfc is about to underflow, so an asymptotic series takes its place.
        shift = low_z + 1 / low_z - 2 / low_z**3
        log_mass = -0.5 * low_z * low_z - math.log(shift * math.sqrt(2 * math.pi))
        contraction = 1 - 1 / low_z**2
    else:
        twice_mass = math.erfc(low_z / math.sqrt(2))
        density = math.exp(-0.5 * low_z * low_z)
        moment = low_z * density
        if high_z < 37:  # Beyond this, the density at the upper bound is as good as 0.
            high_density = math.exp(-0.5 * high_z * high_z)
            twice_mass -= math.erfc(high_z / math.sqrt(2))
            density -= high_density
            moment -= high_z * high_density
        normaliser = math.sqrt(2 / math.pi) / twice_mass
        log_mass = math.log(twice_mass / 2)
        shift = density * normaliser
        contraction = shift * shift - moment * normaliser
    contraction = min(max(contraction, 1 / MAX_SITE_VARIANCE), 1 - 1e-9)
    return log_mass, mean + sign * sd * shift / contraction, variance * (1 - contraction) / contraction
