"""Every two answers to the same item, scored, and the coefficients that follow.

Soft kappa is that of Wullschleger, Kreis, Walter, Pouly and Foster (2026), Consensus Measures for Unstructured
Biomedical Text Annotations. Soft alpha is Krippendorff's with one minus the score as its distance.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from peerrank.agreement.coefficients.estimates import Estimate, Estimates, agreement_estimates
from peerrank.agreement.coefficients.pairs import mean_kappa, min_shared, summary_parts
from peerrank.agreement.coefficients.raters import RaterKappas, kappas_against_rest
from peerrank.agreement.soft.chance import Chance, chance_agreement
from peerrank.agreement.soft.comparer import Compared, Comparer, check_size
from peerrank.data.ids import compact
from peerrank.data.ratings import Ratings, divided, runs, sums
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.numeric import mean_by
from peerrank.wording import counted

NOTHING_VARIES = "undefined: all the answers mean the same"


@dataclass(frozen=True, eq=False)
class RaterPairs:
    """A row for each pair of raters who share at least two items."""

    first: Ints
    second: Ints
    shared: Ints
    agreement: Floats
    kappa: Estimates
    summary: Estimate


class Panel:
    """A meeting is two judgements of one item. One with an unreadable verdict takes no part in any coefficient."""

    def __init__(self, ratings: Ratings, comparer: Comparer, seed: int) -> None:
        self.ratings, self.comparer, self.seed = ratings, comparer, seed
        rows = np.arange(len(ratings))
        later = ratings.start[ratings.item + 1] - rows - 1
        check_size(int(later.sum()))
        self.meetings = runs(rows + 1, later)
        self.compared: Compared = comparer.compare(*(ratings.code[side] for side in self.meetings))
        read = ~np.isnan(self.compared.score)
        self.one, self.other = (side[read] for side in self.meetings)
        self.score = self.compared.score[read]
        self.unread = int((~read).sum())

    @property
    def two_raters(self) -> bool:
        return len(np.unique(self.ratings.rater[self.met])) == 2

    @cached_property
    def apart(self) -> Floats:
        """Each judgement's mean distance from the others on its item; NaN where it met none."""
        return 1 - mean_by(np.append(self.one, self.other), np.tile(self.score, 2), len(self.ratings))

    @cached_property
    def met(self) -> Bools:
        return ~np.isnan(self.apart)

    @cached_property
    def item_agreement(self) -> Floats:
        return mean_by(self.ratings.item[self.one], self.score, self.ratings.items)

    @cached_property
    def pooled_chance(self) -> Chance:
        """Among all the judgements that met another."""
        code = self.ratings.code[self.met]
        return chance_agreement(self.comparer, np.zeros_like(code), 1, code, code, self.seed)

    @cached_property
    def paired_chance(self) -> Chance:
        """Within each pair of raters, on the items that they share."""
        kept, pair, raters = self._pairing
        left, right = self.ratings.code[self.one[kept]], self.ratings.code[self.other[kept]]
        return chance_agreement(self.comparer, pair, len(raters), left, right, self.seed)

    @property
    def has_pairs(self) -> bool:
        return bool(self._pairing[0].any())

    def agreement(self, interval: float | None) -> Estimate:
        """The mean score within an item, each item counting once."""
        observed = 1 - self.item_agreement[~np.isnan(self.item_agreement)]
        return agreement_estimates(observed, np.ones(len(observed)), interval, floor=0.0).only()

    def alpha(self, interval: float | None) -> Estimate:
        chance, count = self.pooled_chance, int(self.met.sum())
        item, items = compact(self.ratings.item[self.met], self.ratings.items)
        # Alpha's chance leaves out each judgement's pairing with itself.
        expected = (1 - chance.of_left - chance.of_right + chance.mean[0]) * count / (count - 1)
        size = count / len(items)
        estimate = agreement_estimates(
            sums(item, self.apart[self.met], len(items)),
            sums(item, _without_dust(expected), len(items)),
            interval,
            slip=size * self._slip(chance),
            rare=size,
        ).only()
        return _explained(estimate, chance)

    def kappas(self, interval: float | None) -> RaterPairs:
        kept, pair, raters = self._pairing
        chance, shared, observed = self.paired_chance, np.bincount(pair), 1 - self.score[kept]
        expected = _without_dust(1 - chance.of_left - chance.of_right + chance.mean[pair])
        slip = self._slip(chance)
        kappa = agreement_estimates(observed, expected, interval, group=pair, groups=len(shared), slip=slip)

        least = min_shared(int(shared.max()))
        parts = summary_parts(kappa, pair, shared, least, observed, expected, 1 - chance.mean[pair])
        by_item = np.array([sums(self.ratings.item[self.one[kept]], part, self.ratings.items) for part in parts])
        typical = max(1 - chance.of_left.mean(), 1e-9)
        summary = mean_kappa(kappa, shared, least, by_item, interval, slip=slip / typical, rare=1 / typical)
        first, second = np.divmod(raters, self.ratings.raters)
        agreement = 1 - mean_by(pair, observed, len(shared))
        return RaterPairs(first, second, shared, agreement, kappa, _explained(summary, chance))

    def rater_kappas(self, interval: float) -> RaterKappas:
        """Each rater against the others, with their own answers left out of chance too."""
        rater, raters = self.ratings.rater[self.met], self.ratings.raters
        if self.two_raters and self.has_pairs:
            chance = self.paired_chance
            alike = np.column_stack([chance.of_left, chance.of_right]).ravel()
        else:
            chance, code = self.pooled_chance, self.ratings.code[self.met]
            own = chance_agreement(self.comparer, rater, raters, code, code, self.seed)
            load = np.bincount(rater)[rater]
            total = (chance.of_left + chance.of_right) * len(rater) - (own.of_left + own.of_right) * load
            alike = divided(total / 2, len(rater) - load)
        expected = _without_dust(1 - alike)
        return kappas_against_rest(rater, raters, self.apart[self.met], expected, interval, slip=self._slip(chance))

    @cached_property
    def _pairing(self) -> tuple[Bools, Ints, Ints]:
        """The meetings of raters who share at least two items, the pair of each, and each pair's raters in one code."""
        raters = self.ratings.raters
        both = self.ratings.rater[self.one] * raters + self.ratings.rater[self.other]
        pair = compact(both, raters * raters)[0]
        kept = np.bincount(pair)[pair] > 1
        return kept, *compact(both[kept], raters * raters)

    @staticmethod
    def _slip(chance: Chance) -> float:
        """The mean distance between two answers that differ."""
        differing = chance.weight.sum()
        return min(1.0, float(np.nansum(1 - chance.mean) / differing)) if differing > 0 else 1.0


def _without_dust(distances: Floats) -> Floats:
    """Where every answer is alike, rounding error must not pass for chance disagreement."""
    return np.where(np.abs(distances) < 1e-9, 0.0, distances)


def _explained(estimate: Estimate, chance: Chance) -> Estimate:
    if np.isnan(estimate.value):
        return Estimate(note=NOTHING_VARIES)
    sampled = f"chance from a sample of {counted(chance.drawn, 'pair')}" if chance.drawn else ""
    return replace(estimate, note="; ".join(filter(None, [estimate.note, sampled])))
