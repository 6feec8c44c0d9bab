"""Drawing open pairs for a person to mark, and estimating agreement from the marks.

The sample is systematic along the measure's scores, with more draws where the answer is in doubt. Each mark is
weighted by its chance of being drawn, so a poor measure makes the estimate noisier but does not bias it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from peerrank.agreement.soft.correction import Correction
from peerrank.agreement.soft.shares import OpenPairs, Share, Split
from peerrank.stats.arrays import Floats

_CHANCE_SHARE = 0.2
"""Of an audit, spent on texts from different items."""
_LEAST_DOUBT = 0.1
"""No pair is so certain that it cannot be drawn. A pair at even odds has a doubt of 0.5."""
_UNSEEN_MISTAKES = 2.0


class Draw(NamedTuple):
    """All that is needed to use a mark later, whatever the measure or seed is then."""

    by_chance: bool
    place: int
    """Along the scores."""
    first: int
    second: int
    weight: float
    probability: float


Corrections = tuple[Correction, Correction] | None
"""For the observed pairs, then the chance pairs."""


def draw_audit(split: Split, corrections: Corrections, count: int, seed: int) -> list[Draw]:
    rng = np.random.default_rng(seed)
    observed, chance = split.observed, split.chance
    of_observed = min(count - min(round(count * _CHANCE_SHARE), len(chance.weight)), len(observed.weight))
    if corrections:
        guesses = [correction.same for correction in corrections]
        doubts = [np.sqrt(guess * (1 - guess)) for guess in guesses]
    else:
        # Raw scores are no probabilities. Any matched pair may be a paraphrase, but few pairs from different items are.
        guesses = [np.nan_to_num(pairs.score, nan=0.5) for pairs in (observed, chance)]
        doubts = [0.5 * observed.matched, 0.5 * guesses[1] / max(guesses[1].max(initial=0), 1e-9)]
    return [
        *_systematic(observed, False, guesses[0], doubts[0], of_observed, rng),
        *_systematic(chance, True, guesses[1], doubts[1], count - of_observed, rng),
    ]


def audited_shares(split: Split, corrections: Corrections, marks: Sequence[tuple[Draw, bool]]) -> tuple[Share, Share]:
    """Observed and chance agreement."""
    within, across = (sorted(mark for mark in marks if mark[0].by_chance == part) for part in (False, True))
    # A sample may happen to hold no surprise, so the variance allows for a rate of them: a couple in the sample within
    # items, and across items as many synonyms as there are identical texts.
    rates = _UNSEEN_MISTAKES / max(len(within), 1), max(split.chance.known, 1 / split.items)
    observed = _estimate(split.observed, corrections[0] if corrections else None, within, rates[0])
    return observed, _estimate(split.chance, corrections[1] if corrections else None, across, rates[1])


def inclusion_probabilities(size: Floats, count: int) -> Floats:
    """In proportion to size and summing to `count`, except that none exceeds 1."""
    if count >= len(size):
        return np.ones(len(size))
    certain = np.zeros(len(size), dtype=bool)
    while True:
        probability = np.where(certain, 1.0, size * (count - certain.sum()) / size[~certain].sum())
        if (probability <= 1).all():
            return probability
        certain = probability >= 1


def _systematic(
    pairs: OpenPairs, by_chance: bool, guess: Floats, doubt: Floats, count: int, rng: np.random.Generator
) -> list[Draw]:
    probability = inclusion_probabilities(pairs.weight * np.maximum(doubt, _LEAST_DOUBT), count)
    order = np.lexsort((rng.random(len(guess)), guess))
    reached = np.floor(rng.random() + np.append(0, np.cumsum(probability[order])))
    return [
        Draw(by_chance, place, int(pairs.first[k]), int(pairs.second[k]), float(pairs.weight[k]), float(probability[k]))
        for place, k in enumerate(order[np.diff(reached) > 0])
    ]


def _estimate(pairs: OpenPairs, correction: Correction | None, marks: list[tuple[Draw, bool]], rate: float) -> Share:
    """The correction's guess, if any, plus the weighted mean of its mistakes (a difference estimator, Hájek's form)."""
    draws = [draw for draw, _ in marks]
    weight, probability = np.array([draw.weight for draw in draws]), np.array([draw.probability for draw in draws])
    mistake, value = np.array([same for _, same in marks], dtype=np.float64), pairs.known
    if correction is not None:
        first, second = np.array([(draw.first, draw.second) for draw in draws], dtype=np.int64).reshape(-1, 2).T
        mistake -= correction.same_at(first, second)
        value += float(pairs.weight @ correction.same)

    certain = probability >= 1
    value += float(weight[certain] @ mistake[certain])
    rest = max(float(pairs.weight.sum() - weight[certain].sum()), 0.0)
    if certain.all():
        return Share(value, min(rate, 0.25) * rest**2)
    stands_for, mistake = (weight / probability)[~certain], mistake[~certain]
    stands_for *= rest / stands_for.sum()
    # Each stands for itself too, and that much is known.
    unknown = np.sqrt(stands_for * np.maximum(stands_for - weight[~certain], 0.0))
    deviation = unknown * (mistake - stands_for @ mistake / max(rest, 1e-12))
    # Differences between neighbours credit the sample for its order (Wolter 2007).
    variance = (np.diff(deviation) ** 2).sum() * len(deviation) / (2 * max(len(deviation) - 1, 1))
    return Share(value + float(stands_for @ mistake), max(float(variance), min(rate, 0.25) * float(unknown @ unknown)))
