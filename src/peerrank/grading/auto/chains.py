"""Rankings as chains of tiers in a fixed order, with the margins and bands that each rater's ties imply."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from peerrank.data.questions import Rankings
from peerrank.stats.arrays import Bools, Floats, Ints

BLEND = 10
"""A share of ties is blended with this many neighbouring pairs at the share that holds more widely."""


class Chains(NamedTuple):
    """Distances are in standard deviations of what a rater perceives."""

    item: Ints
    """By place."""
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


def chains_of(rankings: Rankings) -> Chains:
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
    usual = ((np.bincount(slot, tied) + BLEND * overall) / (np.bincount(slot, has_next) + BLEND))[slot]

    def habit(happened: Bools, chance: Floats) -> Floats:
        return ((np.bincount(rater, happened) + BLEND / 2) / (np.bincount(rater, chance * has_next) + BLEND / 2))[rater]

    ties, splits = usual * habit(tied, usual), (1 - usual) * habit(has_next & ~tied, 1 - usual)
    return ties / (ties + splits)


def _fingerprints(rankings: Rankings) -> Ints:
    """A number for each list that depends on its content alone, to sort by: sums then ignore the order of rows."""
    mixed = (rankings.item * (rankings.tier.max() + 1) + rankings.tier + 1).astype(np.uint64)
    for _ in range(2):
        mixed *= np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(29)
    return np.add.reduceat(mixed, rankings.start[:-1]).astype(np.int64)
