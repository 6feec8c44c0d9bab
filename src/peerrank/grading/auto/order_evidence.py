"""What each rater's lists say about the items and about the rater, given all the other evidence.

A rater perceives correlation x quality + noise, with variance 1, and lists the items in that order (Thurstone, 1927).
A list is a chain of tiers, each above the next by a margin; the items of a tie lie within a band around their tier
(Nikolenko and Sirotkin, 2011). For each kind of rater, every such constraint is replaced by a Gaussian site, which is
refined once a call and kept between calls. A site observes a difference: it has a value and a variance.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from peerrank.data.questions import Rankings
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.compiled import kernel

TIE_POOLING = 10
"""A share of ties is blended with this many neighbouring pairs at the share that holds more widely."""
VAGUE = 1e4
"""The variance of a site that says next to nothing, as a multiple of the variance of what it observes."""


class Chains(NamedTuple):
    """Distances are in standard deviations of what a rater perceives."""

    item: Ints
    shift: Floats
    """These two are by place. What the item gains by where it was shown, in standard deviations of the noise."""
    tier_start: Ints
    """Tier g is `item[tier_start[g]:tier_start[g + 1]]`."""
    rater_start: Ints
    """Rater r's tiers run from `rater_start[r]` up to `rater_start[r + 1]`."""
    closes: Bools
    """By tier: it is the last of its list."""
    margin: Floats
    """By tier: the least distance to the next."""
    usual_gap: Floats
    """By tier: a first guess at how far the next lies beyond the margin."""
    band: Floats
    """By tier: how far its items can lie from its level; 0 for a single item."""


def chains_of(rankings: Rankings, shift: Floats | None = None) -> Chains:
    lists = np.lexsort((_fingerprints(rankings), rankings.rater))
    owner = np.repeat(np.argsort(lists), rankings.lengths)
    order = np.lexsort((rankings.item, rankings.tier, owner))
    owner, tier, lengths = owner[order], rankings.tier[order], rankings.lengths[lists]
    rater, length = rankings.rater[lists][owner], lengths[owner]
    position = np.arange(len(owner)) - (np.cumsum(lengths) - lengths)[owner]
    last = position == length - 1
    tied = ~last & (tier == np.roll(tier, -1))

    # The expected distance from each place to the next (Blom, 1958). Taking it as half-normal, and a rater's ties as
    # the smallest distances, gives the distance below which that rater sees a tie, and the mean of those.
    expected = ndtri((position + 0.625) / (length + 0.25))
    gap = np.where(last, 1.0, np.roll(expected, -1) - expected)
    share = _chance_of_tie(tied, ~last, length * (length - 1) // 2 + position, rater)
    limit = ndtri((1 + share) / 2)
    tied_gap = gap * -np.expm1(-(limit**2) / 2) / share

    bottom = np.flatnonzero(~tied)
    tier_start = np.append(0, bottom + 1)
    size = np.diff(tier_start)
    # n points spread evenly over a band span (n - 1) / (n + 1) of it.
    band = np.add.reduceat(tied_gap * tied, tier_start[:-1]) * (size + 1) / np.maximum(size - 1, 1) / 2
    least = (gap * np.sqrt(np.pi / 2) * limit)[bottom]
    reach = band * (size - 1) / (size + 1)
    return Chains(
        item=rankings.item[order],
        shift=np.zeros(len(order)) if shift is None else shift[order],
        tier_start=tier_start,
        rater_start=np.searchsorted(rater[bottom], np.arange(len(rankings.raters) + 1)),
        closes=last[bottom],
        margin=np.where(length[bottom] == 2, least, np.minimum(least, gap[bottom])) + reach + np.roll(reach, -1),
        usual_gap=gap[bottom],
        band=band,
    )


def _chance_of_tie(tied: Bools, has_next: Bools, slot: Ints, rater: Ints) -> Floats:
    """By place: how often lists of its length tie at its position, adjusted for how readily its rater ties.

    The position matters where raters rank their best few and leave the rest tied, which says nothing of closeness.
    """
    slot = np.unique(slot, return_inverse=True)[1]
    overall = (tied.sum() + 1e-9) / (has_next.sum() + 1)
    usual = ((np.bincount(slot, tied) + TIE_POOLING * overall) / (np.bincount(slot, has_next) + TIE_POOLING))[slot]

    def habit(happened: Bools, chance: Floats) -> Floats:
        return (
            (np.bincount(rater, happened) + TIE_POOLING / 2) / (np.bincount(rater, chance * has_next) + TIE_POOLING / 2)
        )[rater]

    ties, splits = usual * habit(tied, usual), (1 - usual) * habit(has_next & ~tied, 1 - usual)
    return ties / (ties + splits)


def _fingerprints(rankings: Rankings) -> Ints:
    """A number for each list that depends on its content alone, to sort by: sums then ignore the order of rows."""
    mixed = (rankings.item * (rankings.tier.max() + 1) + rankings.tier + 1).astype(np.uint64)
    for _ in range(2):
        mixed *= np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(29)
    return np.add.reduceat(mixed, rankings.start[:-1]).astype(np.int64)


class OrderEvidence(NamedTuple):
    gradient: Floats
    """By place: the derivative of its rater's log evidence in the item's mean."""
    curvature: Floats
    log_likelihood: Floats
    """By rater and kind, up to a constant for each rater."""
    chances: Floats
    """By rater and kind: the posterior probability."""


class Sites(NamedTuple):
    gaps: Floats
    """By tier, for its distance from the next: value and variance, by kind."""
    bands: Floats
    """The same for each tied place's distance from its tier. Untied places share row 0, which stays zero."""
    row: Ints
    """Each place's row of `bands`."""


def initial_sites(chains: Chains, kinds: int) -> Sites:
    gaps = np.empty((len(chains.margin), 2, kinds))
    gaps[:, 0], gaps[:, 1] = (chains.margin + chains.usual_gap)[:, None], 2 * chains.usual_gap[:, None] ** 2
    band = np.repeat(chains.band, np.diff(chains.tier_start))
    bands = np.zeros((np.count_nonzero(band) + 1, 2, kinds))
    bands[1:, 1] = band[band > 0, None] ** 2 / 3
    return Sites(gaps, bands, np.where(band > 0, np.cumsum(band > 0), 0))


@kernel
def weigh_lists(
    chains: Chains,
    sites: Sites,
    mean: Floats,
    variance: Floats,
    correlation: Floats,
    log_prior: Floats,
    group: Ints,
    out: OrderEvidence,
) -> None:
    """Fill `out`, and refine `sites`."""
    kinds, most_tiers, most_places = len(correlation), 0, 0
    for rater in range(len(group)):
        top, end = chains.rater_start[rater], chains.rater_start[rater + 1]
        most_tiers = max(most_tiers, end - top)
        most_places = max(most_places, chains.tier_start[end] - chains.tier_start[top])
    own, level = np.empty((most_tiers, 2, kinds)), np.empty((most_tiers, 2, kinds))
    derivatives = np.empty((most_places, 2, kinds))
    for rater in range(len(group)):
        top, end = chains.rater_start[rater], chains.rater_start[rater + 1]
        evidence, chance = out.log_likelihood[rater], out.chances[rater]
        for h in range(kinds):
            evidence[h] = 0.0
        _pool_tiers(chains, sites, top, end, mean, variance, correlation, own, evidence)
        _order_tiers(chains, sites.gaps, top, end, own, level, evidence)
        _return_to_places(chains, sites, top, end, mean, variance, correlation, level, derivatives, evidence)

        best, total = -np.inf, 0.0
        for h in range(kinds):
            chance[h] = evidence[h] + log_prior[group[rater], h]
            best = max(best, chance[h])
        for h in range(kinds):
            chance[h] = math.exp(chance[h] - best)
            total += chance[h]
        for h in range(kinds):
            chance[h] /= total
        first = chains.tier_start[top]
        for j in range(first, chains.tier_start[end]):
            gradient, curvature = 0.0, 0.0
            for h in range(kinds):
                gradient += chance[h] * derivatives[j - first, 0, h]
                curvature += chance[h] * (derivatives[j - first, 1, h] - derivatives[j - first, 0, h] ** 2)
            out.gradient[j], out.curvature[j] = gradient, curvature + gradient * gradient


@kernel
def _pool_tiers(
    chains: Chains,
    sites: Sites,
    top: int,
    end: int,
    mean: Floats,
    variance: Floats,
    correlation: Floats,
    own: Floats,
    evidence: Floats,
) -> None:
    """Set `own` to the mean and variance of each tier's level, judged by its own items alone."""
    bands = sites.bands
    for tier in range(top, end):
        g = tier - top
        for j in range(chains.tier_start[tier], chains.tier_start[tier + 1]):
            at, opens = sites.row[j], j == chains.tier_start[tier]
            for h in range(len(correlation)):
                m = correlation[h] * mean[j] + math.sqrt(1 - correlation[h] ** 2) * chains.shift[j] - bands[at, 0, h]
                v = 1 + correlation[h] ** 2 * (variance[j] - 1) + bands[at, 1, h]
                if not opens:
                    both, apart = v + own[g, 1, h], own[g, 0, h] - m
                    evidence[h] -= 0.5 * (math.log(both) + apart * apart / both)
                    m, v = m + apart * v / both, v * own[g, 1, h] / both
                own[g, 0, h], own[g, 1, h] = m, v


@kernel
def _order_tiers(
    chains: Chains, gaps: Floats, top: int, end: int, own: Floats, level: Floats, evidence: Floats
) -> None:
    """Set `level` to the mean and variance of each tier's level given its whole list: one pass up, and one down."""
    kinds = len(evidence)
    for tier in range(end - 1, top - 1, -1):
        g = tier - top
        for h in range(kinds):
            m, v = own[g, 0, h], own[g, 1, h]
            if not chains.closes[tier]:
                below = level[g + 1, 1, h] + gaps[tier, 1, h]
                share = v / (v + below)
                m, v = m + share * (level[g + 1, 0, h] + gaps[tier, 0, h] - m), share * below
            level[g, 0, h], level[g, 1, h] = m, v
    # Going down, `own` takes in the tiers above, while `level` further down still holds those below.
    for tier in range(top, end):
        g = tier - top
        for h in range(0 if chains.closes[tier] else kinds):
            m, v = own[g, 0, h], own[g, 1, h]
            next_mean, next_variance = level[g + 1, 0, h], level[g + 1, 1, h]
            apart, gap_variance = m - next_mean, v + next_variance
            log_mass, value, added = _constrained(apart, gap_variance, chains.margin[tier], np.inf)
            gaps[tier, 0, h], gaps[tier, 1, h] = value, added
            whole = 1 / (gap_variance + added)
            level[g, 0, h], level[g, 1, h] = m + v * whole * (value - apart), v * whole * (next_variance + added)

            alone = 1 / (v + added + own[g + 1, 1, h])
            surprise = m - value - own[g + 1, 0, h]
            evidence[h] += log_mass + 0.5 * (
                math.log(alone / whole) + whole * (value - apart) ** 2 - alone * surprise**2
            )
            own[g + 1, 0, h] += own[g + 1, 1, h] * alone * surprise
            own[g + 1, 1, h] *= alone * (v + added)
            level[g + 1, 0, h], level[g + 1, 1, h] = own[g + 1, 0, h], own[g + 1, 1, h]


@kernel
def _return_to_places(
    chains: Chains,
    sites: Sites,
    top: int,
    end: int,
    mean: Floats,
    variance: Floats,
    correlation: Floats,
    level: Floats,
    derivatives: Floats,
    evidence: Floats,
) -> None:
    """Set each place's gradient and curvature from its tier's level, and refine the sites of tied places."""
    bands, first = sites.bands, chains.tier_start[top]
    for tier in range(top, end):
        g, band = tier - top, chains.band[tier]
        for j in range(chains.tier_start[tier], chains.tier_start[tier + 1]):
            at = sites.row[j]
            for h in range(len(correlation)):
                m = correlation[h] * mean[j] + math.sqrt(1 - correlation[h] ** 2) * chains.shift[j]
                v = 1 + correlation[h] ** 2 * (variance[j] - 1)
                value, added = bands[at, 0, h], bands[at, 1, h]
                weight = 1 / (v + added)
                derivatives[j - first, 0, h] = correlation[h] * weight * (level[g, 0, h] + value - m)
                derivatives[j - first, 1, h] = correlation[h] ** 2 * weight * (1 - weight * level[g, 1, h])
                if at:
                    others = 1 / max(1 / level[g, 1, h] - weight, 1e-9)
                    apart, gap_variance = (
                        m - others * (level[g, 0, h] / level[g, 1, h] - weight * (m - value)),
                        v + others,
                    )
                    log_mass, new_value, new_added = _constrained(apart, gap_variance, -band, band)
                    evidence[h] += log_mass + 0.5 * (
                        math.log(gap_variance + added) + (value - apart) ** 2 / (gap_variance + added)
                    )
                    # A tie's sites move at once, which overshoots unless some of the old one is kept.
                    new, old = 0.7 / new_added, 0.3 / added
                    bands[at, 0, h], bands[at, 1, h] = (new * new_value + old * value) / (new + old), 1 / (new + old)


@kernel
def _constrained(mean: float, variance: float, low: float, high: float) -> tuple[float, float, float]:
    """The log probability that a Gaussian lies between two bounds, and the site that gives it the same moments."""
    deviation = math.sqrt(variance)
    near, far, side = (low - mean) / deviation, (high - mean) / deviation, 1.0
    if near + far < 0:  # Mirrored into the upper tail, where erfc keeps its digits.
        near, far, side = -far, -near, -1.0
    if near > 25:
        shift = near + 1 / near - 2 / near**3
        log_mass, contraction = -0.5 * near * near - math.log(shift * math.sqrt(2 * math.pi)), 1 - 1 / near**2
    else:
        mass, height = math.erfc(near / math.sqrt(2)), math.exp(-0.5 * near * near)
        moment = near * height
        if far < 37:
            far_height = math.exp(-0.5 * far * far)
            mass, height, moment = mass - math.erfc(far / math.sqrt(2)), height - far_height, moment - far * far_height
        scale = math.sqrt(2 / math.pi) / mass
        log_mass, shift = math.log(mass / 2), height * scale
        contraction = shift * shift - moment * scale
    contraction = min(max(contraction, 1 / VAGUE), 1 - 1e-9)
    return log_mass, mean + side * deviation * shift / contraction, variance * (1 - contraction) / contraction
