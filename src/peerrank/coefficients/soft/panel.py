"""The score of every two answers to the same item, and the coefficients that follow.

Soft kappa is that of Wullschleger, Kreis, Walter, Pouly and Foster (2026), Consensus Measures for Unstructured
Biomedical Text Annotations. Soft alpha is Krippendorff's, with one minus the score as its distance.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from peerrank.coefficients.estimates import Estimate, Estimates, estimate_agreement
from peerrank.coefficients.pairs import average_kappas, mean_terms, min_shared_for_mean
from peerrank.coefficients.soft.chance import Chance, chance_agreement
from peerrank.coefficients.soft.comparer import Comparer, check_size
from peerrank.data.ids import compact
from peerrank.data.ratings import Ratings, expand_ranges, group_sums
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.numeric import mean_by
from peerrank.wording import counted

NOTHING_VARIES = "undefined: all the answers mean the same"


@dataclass(frozen=True, eq=False)
class RaterPairs:
    """The pairs of raters who share at least two items. Arrays have shape (n_pairs,)."""

    first: Ints
    second: Ints
    n_shared: Ints
    agreement: Floats
    kappa: Estimates
    mean_kappa: Estimate


class _Pairing(NamedTuple):
    """The meetings of raters who share at least two items."""

    kept: Bools
    """For each readable meeting, whether it is one of these."""
    pair: Ints
    """For each meeting that is kept, its pair of raters."""
    pair_keys: Ints
    """For each pair, `first_rater * n_raters + second_rater`."""


class Panel:
    """The scored meetings of one question. A meeting is two judgements of one item.

    `all_first_rows`, `all_second_rows` and `scored` describe every meeting. A meeting with an unreadable verdict takes
    no part in any coefficient, so `first_row`, `second_row` and `score` hold only the others.
    """

    def __init__(self, ratings: Ratings, comparer: Comparer, seed: int) -> None:
        self.ratings = ratings
        self.comparer = comparer
        self.seed = seed
        rows = np.arange(len(ratings))
        n_later_on_item = ratings.start[ratings.item + 1] - rows - 1
        check_size(int(n_later_on_item.sum()))
        self.all_first_rows, self.all_second_rows = expand_ranges(rows + 1, n_later_on_item)
        self.scored = comparer.compare(ratings.code[self.all_first_rows], ratings.code[self.all_second_rows])

        readable = ~np.isnan(self.scored.score)
        self.first_row = self.all_first_rows[readable]
        self.second_row = self.all_second_rows[readable]
        self.score = self.scored.score[readable]
        self.n_unreadable = int((~readable).sum())

    @cached_property
    def mean_distance(self) -> Floats:
        """Shape (n_judgements,): the mean distance from the others on the item; NaN for a judgement that met none."""
        return 1 - mean_by(np.append(self.first_row, self.second_row), np.tile(self.score, 2), len(self.ratings))

    @cached_property
    def met_another(self) -> Bools:
        """Shape (n_judgements,): whether the judgement is in a readable meeting."""
        return ~np.isnan(self.mean_distance)

    @cached_property
    def item_agreement(self) -> Floats:
        """Shape (n_items,): the mean score of the item's meetings."""
        return mean_by(self.ratings.item[self.first_row], self.score, self.ratings.items)

    @property
    def has_pairs(self) -> bool:
        """Whether any two raters share two items."""
        return bool(self._pairing.kept.any())

    @property
    def is_one_pair(self) -> bool:
        """Whether all the meetings are between the same two raters, and there are at least two."""
        return len(np.unique(self.ratings.rater[self.met_another])) == 2 and self.has_pairs

    @cached_property
    def pooled_chance(self) -> Chance:
        """Chance among all the judgements that met another, as alpha takes it."""
        code = self.ratings.code[self.met_another]
        return chance_agreement(self.comparer, np.zeros_like(code), 1, code, code, self.seed)

    @cached_property
    def paired_chance(self) -> Chance:
        """Chance within each pair of raters, on the items that they share, as kappa takes it."""
        kept, pair, pair_keys = self._pairing
        left = self.ratings.code[self.first_row[kept]]
        right = self.ratings.code[self.second_row[kept]]
        return chance_agreement(self.comparer, pair, len(pair_keys), left, right, self.seed)

    def agreement(self, interval: float | None) -> Estimate:
        """Return the mean score within an item, with each item counting once."""
        observed = 1 - self.item_agreement[~np.isnan(self.item_agreement)]
        return estimate_agreement(observed, np.ones(len(observed)), interval, floor=0.0).single(interval)

    def alpha(self, interval: float | None) -> Estimate:
        """Return soft alpha."""
        chance = self.pooled_chance
        n_judgements = int(self.met_another.sum())
        item, items = compact(self.ratings.item[self.met_another], self.ratings.items)
        # Alpha's chance leaves out each judgement's pairing with itself.
        expected = (1 - chance.of_left - chance.of_right + chance.mean[0]) * n_judgements / (n_judgements - 1)
        mean_reviews = n_judgements / len(items)
        estimate = estimate_agreement(
            group_sums(item, self.mean_distance[self.met_another], len(items)),
            group_sums(item, zero_rounding_error(expected), len(items)),
            interval,
            typical_miss=mean_reviews * mean_miss(chance),
            rarest_expected=mean_reviews,
        )
        return _add_note(estimate.single(interval), chance)

    def pair_kappas(self, interval: float | None) -> RaterPairs:
        """Return the soft kappa of each pair of raters, and its mean."""
        kept, pair, pair_keys = self._pairing
        chance = self.paired_chance
        n_shared = np.bincount(pair)
        observed = 1 - self.score[kept]
        expected = zero_rounding_error(1 - chance.of_left - chance.of_right + chance.mean[pair])
        typical_miss = mean_miss(chance)
        kappa = estimate_agreement(
            observed, expected, interval, group=pair, n_groups=len(n_shared), typical_miss=typical_miss
        )

        min_shared = min_shared_for_mean(int(n_shared.max()))
        terms = mean_terms(kappa, pair, n_shared, min_shared, observed, expected, 1 - chance.mean[pair])
        item = self.ratings.item[self.first_row[kept]]
        item_terms = np.array([group_sums(item, term, self.ratings.items) for term in terms])
        chance_distance = max(1 - chance.of_left.mean(), 1e-9)
        mean_kappa = average_kappas(
            kappa,
            n_shared,
            min_shared,
            item_terms,
            interval,
            typical_miss=typical_miss / chance_distance,
            rarest_expected=1 / chance_distance,
        )
        first, second = np.divmod(pair_keys, self.ratings.raters)
        agreement = 1 - mean_by(pair, observed, len(n_shared))
        return RaterPairs(first, second, n_shared, agreement, kappa, _add_note(mean_kappa, chance))

    @cached_property
    def _pairing(self) -> _Pairing:
        n_raters = self.ratings.raters
        key = self.ratings.rater[self.first_row] * n_raters + self.ratings.rater[self.second_row]
        pair, _ = compact(key, n_raters * n_raters)
        kept = np.bincount(pair)[pair] > 1
        return _Pairing(kept, *compact(key[kept], n_raters * n_raters))


def mean_miss(chance: Chance) -> float:
    """Return the mean distance between two answers that differ."""
    share_differing = chance.weight.sum()
    return min(1.0, float(np.nansum(1 - chance.mean) / share_differing)) if share_differing > 0 else 1.0


def zero_rounding_error(distances: Floats) -> Floats:
    """Set tiny distances to 0. Where every answer is alike, rounding error must not pass for chance disagreement."""
    return np.where(np.abs(distances) < 1e-9, 0.0, distances)


def _add_note(estimate: Estimate, chance: Chance) -> Estimate:
    """Say in the estimate's note why it is undefined, or that its chance was sampled."""
    if np.isnan(estimate.value):
        return Estimate(note=NOTHING_VARIES)
    notes = [estimate.note] if estimate.note else []
    if chance.n_sampled:
        notes.append(f"chance from a sample of {counted(chance.n_sampled, 'pair')}")
    return replace(estimate, note="; ".join(notes))
