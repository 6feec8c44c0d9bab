"""Kappa as it would be if every pair of texts were known to mean the same or not.

A pair of different texts is open: it may or may not mean the same. Observed and chance agreement are each a known
part, from identical texts, plus the weight of those open pairs that do mean the same. The correction estimates that
weight from a model, and the audit from a person's marks.

Suppose that two raters give identical texts on 6 of 10 items. Observed agreement is then a known 0.6, plus 0.1 for each
of the other four items whose two texts turn out to mean the same.
"""

from dataclasses import dataclass
from math import hypot, sqrt

import numpy as np

from peerrank.coefficients.estimates import Estimate, score_margins
from peerrank.coefficients.soft.comparer import Comparer, ScoredPairs
from peerrank.coefficients.soft.panel import NOTHING_VARIES, Panel
from peerrank.data.ratings import group_sums, safe_divide
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.numeric import normal_half_width


@dataclass(frozen=True, eq=False)
class OpenPairs:
    """The distinct open pairs behind observed or chance agreement. Arrays have shape (n_pairs,)."""

    known: float
    """The agreement that identical texts give."""
    first: Ints
    second: Ints
    """The codes of the two texts."""
    weight: Floats
    """What the pair would add to agreement if it meant the same."""
    score: Floats
    matched: Bools
    """Whether the matching of two sets ever chose the pair."""


@dataclass(frozen=True, eq=False)
class AgreementParts:
    """The open pairs within items, which give observed agreement, and those across items, which give chance."""

    observed: OpenPairs
    chance: OpenPairs
    n_items: int
    """The items that were rated at least twice."""
    pooled: bool
    """Whether chance is that of the whole pool, as for alpha, and not that of two raters."""


@dataclass(frozen=True)
class Share:
    """An estimate of observed or chance agreement, with the variance that comes from not knowing the open pairs."""

    value: float
    variance: float


def split_agreement(panel: Panel, anonymous: bool) -> AgreementParts:
    """Split observed and chance agreement into what is known and what is open."""
    ratings = panel.ratings
    comparer = panel.comparer
    meeting_weight = 1 / ratings.others[panel.all_first_rows]
    within_items = _find_open_pairs(
        comparer,
        panel.scored,
        ratings.code[panel.all_first_rows],
        ratings.code[panel.all_second_rows],
        meeting_weight / meeting_weight.sum(),
    )

    pooled = anonymous or not panel.is_one_pair
    if pooled:  # As for alpha, chance leaves out each judgement's pairing with itself.
        chance = panel.pooled_chance
        n_judgements = panel.met_another.sum()
        chance_weight = chance.weight * (n_judgements / (n_judgements - 1))
    else:
        chance = panel.paired_chance
        chance_weight = chance.weight
    scored = comparer.compare(chance.left_code, chance.right_code)
    across_items = _find_open_pairs(comparer, scored, chance.left_code, chance.right_code, chance_weight)
    return AgreementParts(within_items, across_items, int((ratings.item_reviews > 1).sum()), pooled)


def kappa_from_shares(
    parts: AgreementParts, observed: Share, chance: Share, interval: float | None, note: str
) -> Estimate:
    """Return kappa from estimates of observed and chance agreement.

    The interval joins their uncertainty to that of sampling items, taken as if each item agreed or did not.
    """
    agreement = min(max(observed.value, parts.observed.known), 1.0)
    chance_disagreement = 1 - max(chance.value, parts.chance.known)
    if chance_disagreement < 1e-9:
        return Estimate(note=NOTHING_VARIES)
    kappa = 1 - (1 - agreement) / chance_disagreement
    if parts.pooled:
        note += "; chance is the whole pool's, as for alpha"
    if interval is None:
        return Estimate(kappa, note=note)

    # The sampling of items gets Wilson's interval, which keeps a width at perfect agreement.
    z = normal_half_width(interval)
    padded_items = parts.n_items + z * z
    variance = agreement * (1 - agreement) / padded_items
    slope = (1 - 2 * agreement) / padded_items
    (sampling_below,), (sampling_above,) = score_margins(np.array([variance]), np.array([slope]), interval)
    open_margin = z * sqrt(observed.variance + (1 - kappa) ** 2 * chance.variance)
    below = hypot(sampling_below, open_margin) / chance_disagreement
    above = hypot(sampling_above, open_margin) / chance_disagreement
    se = hypot(sqrt(variance), open_margin / z) / chance_disagreement
    return Estimate(kappa, max(kappa - below, min(kappa, -1.0)), min(kappa + above, 1.0), note, se=se)


def _find_open_pairs(comparer: Comparer, scored: ScoredPairs, first: Ints, second: Ints, weight: Floats) -> OpenPairs:
    """Collect the open pairs of texts within weighted pairs of answers.

    The weights may add up to less than 1. The remainder belongs to pairs of equal answers, which need not be listed.

    In two sets, every text without an identical partner is paired with every such text of the other set. Counting only
    the matched ones would let a wrong match hide a true one. This equals the best matching so long as no rater lists
    one thing twice.
    """
    n_texts = max(len(comparer.texts), 1)
    texts_in_pair = comparer.n_texts[first] + comparer.n_texts[second]
    cell_weight = safe_divide(2 * weight, texts_in_pair, 0.0)[scored.cell_pair]
    identical = scored.first_text == scored.second_text
    # The known agreement is from the equal answers that are not listed, two empty sets, and identical texts.
    known = 1 - weight.sum() + weight[texts_in_pair == 0].sum() + cell_weight[identical].sum()

    first_key = scored.cell_pair * n_texts + scored.first_text
    second_key = scored.cell_pair * n_texts + scored.second_text
    has_identical_partner = first_key[identical]
    is_open = ~np.isin(first_key, has_identical_partner) & ~np.isin(second_key, has_identical_partner)

    lower = np.minimum(scored.first_text[is_open], scored.second_text[is_open])
    higher = np.maximum(scored.first_text[is_open], scored.second_text[is_open])
    keys, example_cell, pair = np.unique(lower * n_texts + higher, return_index=True, return_inverse=True)
    return OpenPairs(
        known=max(float(known), 0.0),
        first=lower[example_cell],
        second=higher[example_cell],
        weight=group_sums(pair, cell_weight[is_open], len(keys)),
        score=scored.cell_score[is_open][example_cell],
        matched=group_sums(pair, scored.matched[is_open], len(keys)) > 0,
    )
