"""Kappa as it would be if every pair of texts were known to be the same or not.

Observed and chance agreement are then each a known part, from identical texts, plus the weight of those open pairs
that do mean the same. The correction estimates that weight from a model, and the audit from a person's answers.
"""

from dataclasses import dataclass
from math import hypot, sqrt

import numpy as np

from peerrank.agreement.coefficients.estimates import Estimate, score_margins
from peerrank.agreement.soft.comparer import Compared, Comparer
from peerrank.agreement.soft.panel import NOTHING_VARIES, Panel
from peerrank.data.ratings import divided, sums
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.numeric import z_of


@dataclass(frozen=True, eq=False)
class OpenPairs:
    """Distinct pairs of different texts, and what each would add to agreement if it meant the same."""

    known: float
    first: Ints
    second: Ints
    weight: Floats
    score: Floats
    matched: Bools


@dataclass(frozen=True, eq=False)
class Split:
    observed: OpenPairs
    chance: OpenPairs
    items: int
    pooled: bool
    """Chance is that of the whole pool, as for alpha, and not that of two raters."""


@dataclass(frozen=True)
class Share:
    """An estimate of observed or chance agreement, with the variance that comes from not knowing the open pairs."""

    value: float
    variance: float


def split_agreement(panel: Panel, anonymous: bool) -> Split:
    ratings, comparer = panel.ratings, panel.comparer
    one, other = panel.meetings
    weight = 1 / ratings.others[one]
    observed = _open_pairs(comparer, panel.compared, ratings.code[one], ratings.code[other], weight / weight.sum())

    pooled = anonymous or not (panel.two_raters and panel.has_pairs)
    chance, count = (panel.pooled_chance if pooled else panel.paired_chance), panel.met.sum()
    weight = chance.weight * (count / (count - 1) if pooled else 1.0)
    by_chance = _open_pairs(comparer, comparer.compare(chance.one, chance.other), chance.one, chance.other, weight)
    return Split(observed, by_chance, int((ratings.item_reviews > 1).sum()), pooled)


def kappa_of(split: Split, observed: Share, chance: Share, interval: float | None, note: str) -> Estimate:
    """The interval joins both shares' uncertainty to that of sampling items, taken as if each agreed or did not."""
    agreement = min(max(observed.value, split.observed.known), 1.0)
    room = 1 - max(chance.value, split.chance.known)
    if room < 1e-9:
        return Estimate(note=NOTHING_VARIES)
    kappa = 1 - (1 - agreement) / room
    note += "; chance is the whole pool's, as for alpha" if split.pooled else ""
    if interval is None:
        return Estimate(kappa, note=note)
    # Wilson's interval, which keeps a width at perfect agreement.
    z, items = z_of(interval), split.items
    variance, slope = np.array([agreement * (1 - agreement), 1 - 2 * agreement])[:, None] / (items + z * z)
    unknown = z * sqrt(observed.variance + (1 - kappa) ** 2 * chance.variance)
    below, above = (hypot(margin[0], unknown) / room for margin in score_margins(variance, slope, interval))
    se = hypot(sqrt(variance[0]), unknown / z) / room
    return Estimate(kappa, max(kappa - below, min(kappa, -1.0)), min(kappa + above, 1.0), note, se=se)


def _open_pairs(comparer: Comparer, compared: Compared, one: Ints, other: Ints, weight: Floats) -> OpenPairs:
    """Weights that fall short of 1 leave the rest to equal answers.

    Every open cell of two sets counts, not only the matched ones, or a wrong match would hide a true one. That equals
    the best matching so long as no rater lists one thing twice.
    """
    owner, texts = compared.owner, max(len(comparer.texts), 1)
    sizes = comparer.size[one] + comparer.size[other]
    cell_weight = divided(2 * weight, sizes, 0.0)[owner]
    identical = compared.first == compared.second
    known = 1 - weight.sum() + weight[sizes == 0].sum() + cell_weight[identical].sum()

    taken = (owner * texts + compared.first)[identical]
    still_open = ~np.isin(owner * texts + compared.first, taken) & ~np.isin(owner * texts + compared.second, taken)
    first, second = compared.first[still_open], compared.second[still_open]
    keys, example, pair = np.unique(
        np.minimum(first, second) * texts + np.maximum(first, second), return_index=True, return_inverse=True
    )
    return OpenPairs(
        max(float(known), 0.0),
        *np.divmod(keys, texts),
        weight=sums(pair, cell_weight[still_open], len(keys)),
        score=compared.cell_score[still_open][example],
        matched=sums(pair, compared.matched[still_open], len(keys)) > 0,
    )
