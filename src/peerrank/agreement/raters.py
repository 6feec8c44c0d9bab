"""Each rater against the rest of the pool, for any kind of answer."""

from dataclasses import dataclass

import numpy as np

from peerrank.agreement.intervals import Estimates, agreement_estimates
from peerrank.data.ratings import divided, median, sums
from peerrank.stats.arrays import Bools, Floats, Ints

FEWEST_TO_JUDGE = 5
"""No rater is given an accuracy on fewer judgements that can be checked."""
FEWEST_TO_FLAG = 10
"""No rater is flagged on fewer judgements that can be compared with another's."""

_PRIOR_JUDGEMENTS = 8.0
PRIOR_SCORES = 30.0
"""Squared gaps make a rater's kappa far noisier on scores than on labels, so it takes more of them to earn a weight."""
_BEST_SKILL = 0.97
_FLAG_LEVEL = 0.98


@dataclass(frozen=True)
class Standing:
    """How each rater agrees with the others, their own vote left out."""

    compared: Ints
    """The judgements that share their item with another rater's."""
    disagreement: Floats
    kappa: Estimates
    typical: float
    """The kappa of the rater behind the median judgement."""
    cautious: Estimates
    """Kappa with the interval that flags rest on, whatever level the user asked to see."""
    prior: float = _PRIOR_JUDGEMENTS
    """How many pseudo-judgements draw a rater's weight towards the typical one."""

    @property
    def skill(self) -> Floats:
        """Agreement with the truth, from 0 to 1, if two raters' kappa is the product of their skills."""
        return self.kappa.value / np.sqrt(max(self.typical, 0.01))

    @property
    def all_guess(self) -> bool:
        """Whether nobody is shown to agree with the rest beyond chance, so that their differences are noise."""
        return self.typical < 0.1 and not (self.cautious.low > 0).any()

    @property
    def below_chance(self) -> Bools:
        """Clearly against the rest, as one is who has the scale or two labels the wrong way round."""
        return (self.cautious.high < min(self.typical, -0.1)) & (self.compared >= FEWEST_TO_FLAG)

    @property
    def at_chance(self) -> Bools:
        """Near chance, and clearly below the typical rater, so that a short run of bad luck is not enough.

        It includes those who are below chance.
        """
        kappa = self.cautious
        near_chance = (kappa.value < self.typical / 3) & ((kappa.low <= 0) | (kappa.value < 0.1))
        clearly_worse = kappa.high < self.typical
        guessing = near_chance & clearly_worse & (self.compared >= FEWEST_TO_FLAG) & (self.typical > 0.05)
        return guessing | self.below_chance


def standing(
    rater: Ints,
    raters: int,
    observed: Floats,
    expected: Floats,
    interval: float,
    *,
    slip: float = 1.0,
    rare: float = 1.0,
) -> Standing:
    """From one row for each judgement whose item has another.

    `observed` is its mean distance from the others on its item, and `expected` from other raters' answers at large.
    """

    def kappa_at(level: float) -> Estimates:
        return agreement_estimates(observed, expected, level, group=rater, groups=raters, slip=slip, rare=rare)

    compared = np.bincount(rater, minlength=raters)
    kappa = kappa_at(interval)
    disagreement = divided(sums(rater, observed, raters), compared)
    return Standing(compared, disagreement, kappa, median(kappa.value, compared), kappa_at(_FLAG_LEVEL))


def vote_weights(skill: Floats, compared: Ints, prior: float = _PRIOR_JUDGEMENTS) -> Floats:
    """Votes that grow as the log-odds of being right do: 0 at chance or below, and 1 for the typical rater.

    A rater with few judgements stays near the typical one. Where even that one is at chance, all votes are equal.
    """
    typical = median(skill, compared)
    if not typical > 0.01:
        return np.ones(len(skill))
    trust = np.where(np.isnan(skill), 0.0, compared / (compared + prior))
    shrunk = typical + trust * (np.nan_to_num(skill) - typical)
    odds = np.arctanh(np.clip(shrunk, 0.0, _BEST_SKILL))
    middle = median(odds, compared)
    return odds / middle if middle > 0 else np.ones(len(skill))
