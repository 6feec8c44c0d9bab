"""What every label model returns: the posterior of each item's label, and the decision that follows from it."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from peerrank.data.ratings import Ratings, sums
from peerrank.stats.arrays import Bools, Floats, Ints

TIE_MARGIN = 1e-6


@dataclass(frozen=True, eq=False)
class Posterior:
    """The probability, or share of the vote, of each item's candidate labels. Sorted by item, then label."""

    item: Ints
    code: Ints
    share: Floats


@dataclass(frozen=True, eq=False)
class Decision:
    """For each item. On a tie, `code` and `runner_up` are two of the tied labels, and neither has won."""

    code: Ints
    confidence: Floats
    runner_up: Ints
    """-1 for none."""
    tie: Bools


def decide(proba: Posterior) -> Decision:
    first = np.flatnonzero(np.diff(proba.item, prepend=-1))

    def best(share: Floats) -> tuple[Ints, Floats]:
        top = np.maximum.reduceat(share, first)
        places = np.where(share >= top[proba.item] - 1e-12, np.arange(len(share)), len(share))
        return np.minimum.reduceat(places, first), top

    winner, confidence = best(proba.share)
    rest = proba.share.copy()
    rest[winner] = -1.0
    second, second_share = best(rest)
    runner_up = np.where(second_share >= np.minimum(0.01, confidence / 2), proba.code[second], -1)
    return Decision(proba.code[winner], confidence, runner_up, confidence - second_share < TIE_MARGIN)


@dataclass(frozen=True, eq=False)
class Confusion:
    """P(given label | true label, rater), for the labels that each rater gave. Sorted by rater, given, then true."""

    rater: Ints
    true: Ints
    given: Ints
    proba: Floats


@dataclass(frozen=True, eq=False)
class Logits:
    """Each item's log posterior, up to a constant. It keeps the evidence that a probability of 1.0 has rounded away."""

    item: Ints
    code: Ints
    """The code `labels` stands for all the labels that are not among the item's candidates."""
    value: Floats
    labels: int

    def softmax(self, temperature: Floats | float = 1.0) -> Posterior:
        """The candidates' probabilities, at one temperature or at one for each item."""
        top = np.maximum.reduceat(self.value, np.flatnonzero(np.diff(self.item, prepend=-1)))
        odds = np.exp((self.value - top[self.item]) / np.broadcast_to(temperature, top.shape)[self.item])
        named = self.code < self.labels
        return Posterior(self.item[named], self.code[named], (odds / sums(self.item, odds)[self.item])[named])


@dataclass(frozen=True, eq=False, kw_only=True)
class LabelFit:
    proba: Posterior
    confusion: Confusion | None = None
    """None from a model that has no single confusion matrix for each rater."""
    n_iter: int = 0
    converged: bool = True


@dataclass(frozen=True)
class HeldOut:
    """How the gold items fared, each under a model and a recalibration that were fitted without its fold."""

    items: int
    accuracy: float
    confidence: float
    ece: float
    ece_before: float


@dataclass(frozen=True, eq=False, kw_only=True)
class CalibratedFit(LabelFit):
    rho: float | None = None
    """The correlation of errors that was allowed for, or None where only one label was used."""
    held_out: HeldOut | None = None
    """Where there was gold enough to recalibrate on."""


class LabelModel(Protocol):
    """`gold` is each item's true code, or -1, and pins the item. `rater_weight` scales each rater's evidence."""

    def __call__(
        self, ratings: Ratings, *, gold: Ints | None = None, rater_weight: Floats | None = None
    ) -> LabelFit: ...
