"""What every label model takes and returns."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from peerrank.aggregation.consensus import Beliefs
from peerrank.data.ratings import Ratings, sums
from peerrank.stats.arrays import Floats, Ints

SLIGHT_RHO = 0.1
"""Raters whose errors correlate less than this count as nearly independent."""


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

    def of_every_label(self) -> "Logits":
        """With each item's "other" divided equally among the labels that it stands for."""
        named, items = self.code < self.labels, int(self.item[-1]) + 1
        missing = self.labels - np.bincount(self.item[named])[self.item[~named]]
        value = np.zeros((items, self.labels))
        value[self.item[~named]] = (self.value[~named] - np.log(missing))[:, None]
        value[self.item[named], self.code[named]] = self.value[named]
        item, code = np.divmod(np.arange(value.size), self.labels)
        return Logits(item, code, value.ravel(), self.labels)

    def softmax(self, temperature: Floats | float = 1.0) -> Beliefs:
        """The candidates' probabilities, at one temperature or at one for each item."""
        top = np.maximum.reduceat(self.value, np.flatnonzero(np.diff(self.item, prepend=-1)))
        odds = np.exp((self.value - top[self.item]) / np.broadcast_to(temperature, top.shape)[self.item])
        named = self.code < self.labels
        return Beliefs(self.item[named], self.code[named], (odds / sums(self.item, odds)[self.item])[named])


@dataclass(frozen=True, eq=False, kw_only=True)
class LabelFit:
    proba: Beliefs
    confusion: Confusion | None = None
    """None from a model that learns nothing about the raters."""
    n_iter: int = 0
    converged: bool = True


@dataclass(frozen=True, eq=False, kw_only=True)
class PosteriorFit(LabelFit):
    """The fit of a model of how labels come about, whose evidence can be tempered."""

    confusion: Confusion
    logits: Logits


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
    """The correlation of errors that was allowed for, or None where the raters voted."""
    subtype_weight: float = 0.0
    held_out: HeldOut | None = None
    """Where there was gold enough to recalibrate on."""


class LabelModel(Protocol):
    """`gold` is each item's true code, or -1, and pins the item. `rater_weight` scales each rater's evidence."""

    def __call__(
        self,
        ratings: Ratings,
        *,
        gold: Ints | None = None,
        rater_weight: Floats | None = None,
        max_iter: int = ...,
        tol: float = ...,
    ) -> LabelFit: ...
