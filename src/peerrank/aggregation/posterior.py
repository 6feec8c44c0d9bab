"""What every label model returns: the posterior of each item's label, and the decision that follows from it."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from peerrank.data.ratings import Ratings, group_sums
from peerrank.stats.arrays import Bools, Floats, Ints

TIE_MARGIN = 1e-6
"""Two labels whose probabilities differ by less than this are tied."""
_MIN_RUNNER_UP = 0.01
"""A second label is named if it has this probability, or half of the winner's."""


@dataclass(frozen=True, eq=False)
class Posterior:
    """The probability, or share of the vote, of each item's candidate labels.

    Each array has shape (n_candidates,), and is sorted by item, then label.
    """

    item: Ints
    code: Ints
    share: Floats

    def look_up(self, item: Ints, code: Ints) -> Floats:
        """Return the share of each pair of an `item` and a label's `code`. It is 0 unless that is a candidate."""
        n_codes = max(self.code.max(), code.max(initial=0)) + 1
        candidate_keys = self.item * n_codes + self.code
        keys = item * n_codes + code
        place = np.minimum(np.searchsorted(candidate_keys, keys), len(candidate_keys) - 1)
        return np.where(candidate_keys[place] == keys, self.share[place], 0.0)


@dataclass(frozen=True, eq=False)
class Decision:
    """The chosen labels. Each array has shape (n_items,).

    On a tie, `code` and `runner_up` are two of the tied labels, and neither has won.
    """

    code: Ints
    confidence: Floats
    runner_up: Ints
    """The second likeliest label, or -1 if none is worth naming."""
    tie: Bools


def decide(proba: Posterior) -> Decision:
    """Choose each item's likeliest label, and its runner-up."""
    item_start = np.flatnonzero(np.diff(proba.item, prepend=-1))

    def find_best(share: Floats) -> tuple[Ints, Floats]:
        """Return the first candidate of each item that has its largest share, and that share."""
        largest = np.maximum.reduceat(share, item_start)
        is_best = share >= largest[proba.item] - 1e-12
        return np.minimum.reduceat(np.where(is_best, np.arange(len(share)), len(share)), item_start), largest

    winner, confidence = find_best(proba.share)
    without_winner = proba.share.copy()
    without_winner[winner] = -1.0
    second, second_share = find_best(without_winner)
    runner_up = np.where(second_share >= np.minimum(_MIN_RUNNER_UP, confidence / 2), proba.code[second], -1)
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
    """The code `n_labels` stands for all the labels that are not among the item's candidates."""
    value: Floats
    n_labels: int

    def softmax(self, temperature: Floats | float = 1.0) -> Posterior:
        """Return the named candidates' probabilities, at one temperature or at one for each item."""
        largest = np.maximum.reduceat(self.value, np.flatnonzero(np.diff(self.item, prepend=-1)))
        odds = np.exp((self.value - largest[self.item]) / np.broadcast_to(temperature, largest.shape)[self.item])
        probability = odds / group_sums(self.item, odds)[self.item]
        is_named = self.code < self.n_labels
        return Posterior(self.item[is_named], self.code[is_named], probability[is_named])


@dataclass(frozen=True, eq=False, kw_only=True)
class LabelFit:
    """The result of a label model."""

    proba: Posterior
    confusion: Confusion | None = None
    """None from a model that has no single confusion matrix for each rater."""
    n_iter: int = 0
    """It is 0 for a model that does not iterate to convergence."""
    converged: bool = True


@dataclass(frozen=True)
class HeldOut:
    """How the gold items fared, each under a model and a recalibration that were fitted without its fold."""

    items: int
    accuracy: float
    confidence: float
    """The mean confidence, after recalibration."""
    ece: float
    """The expected calibration error after recalibration."""
    ece_before: float


@dataclass(frozen=True, eq=False, kw_only=True)
class CalibratedFit(LabelFit):
    """The result of the default label model."""

    rho: float | None = None
    """The correlation of errors that was allowed for, or None where only one label was used."""
    held_out: HeldOut | None = None
    """It is None unless there were enough known answers to recalibrate on."""


class LabelModel(Protocol):
    """The signature of a label model.

    `gold` holds each item's true code, or -1, and pins the item. `rater_weight` scales each rater's evidence.
    """

    def __call__(
        self, ratings: Ratings, *, gold: Ints | None = None, rater_weight: Floats | None = None
    ) -> LabelFit: ...
