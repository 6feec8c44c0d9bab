"""What the estimators return. Each array has an entry for each of the result's `items`, or each of its `raters`."""

import reprlib
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from peerrank.aggregation.posterior import Posterior
from peerrank.errors import InputError
from peerrank.estimators.ids import CodedIds
from peerrank.estimators.refits import Lineage
from peerrank.stats.arrays import Bools, Floats


class Origin(NamedTuple):
    """The function that made a result, the ids that it coded, and any lineage. A refit uses them all."""

    function: str
    items: CodedIds
    raters: CodedIds | None
    lineage: Lineage | None
    """None for a model that has only one optimum."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    """What every estimator's result has."""

    items: list[Any]
    """The items' ids as they were given, each once. They are sorted, if they can be compared."""
    converged: bool
    """False if the search ended at one of its limits, and so short of the answer."""
    _origin: Origin

    def __repr__(self) -> str:
        shown = []
        for field in fields(self):
            value = getattr(self, field.name)
            if field.name.startswith("_") or value is None:
                continue
            if isinstance(value, np.ndarray):
                value = value.round(3).tolist() if value.dtype.kind == "f" else value.tolist()
            shown.append(f"{field.name}={reprlib.repr(value)}")
        return f"{type(self).__name__}({', '.join(shown)})"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RankingResult(Result):
    """The items' scores from pairs or rankings."""

    scores: Floats
    """Higher is better. Only the differences between scores have a meaning."""
    raters: list[Any] | None = None
    """The raters' ids, each once, or None if `raters` was not given."""
    reliabilities: Floats | None = None
    """A reliability is positive, and higher for a more careful rater. They are None if `raters` was not given."""
    tie_margin: float | None = None
    """The gap within which two items tend to tie. It is None unless some pair was marked in `ties`."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ScoreResult(Result):
    """The items' scores from the raters' scores."""

    scores: Floats
    """These are on the scale that the raters used."""
    raters: list[Any]
    reliabilities: Floats
    """A reliability is positive, and higher for a rater whose scores lie closer to the others'."""
    biases: Floats | None = None
    """What each rater adds to a score. It is None without `correct_bias`."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LabelResult(Result):
    """The items' labels from the raters' labels."""

    labels: list[Any]
    """Each item's likeliest label."""
    confidences: Floats
    """The probability of that label, under the model."""
    tied: Bools
    """Whether another label is just as likely, so that the item's entry in `labels` is an arbitrary choice."""
    classes: list[Any]
    """The distinct labels, which are the columns of `probabilities`."""
    raters: list[Any]
    reliabilities: Floats
    """The share of each rater's labels that are expected to be right."""
    _posterior: Posterior

    @cached_property
    def probabilities(self) -> Floats:
        """Shape (n_items, n_classes): the probability of each label.

        With more than eight classes, only the labels that an item was given get one, and at most its eight most voted.
        The others show as 0, so a row may sum to less than 1.
        """
        table = np.zeros((len(self.items), len(self.classes)))
        table[self._posterior.item, self._posterior.code] = self._posterior.share
        return table


def earlier_codings(start: Result | None, function: str) -> tuple[CodedIds | None, CodedIds | None]:
    """Return how the result `start` coded its items and its raters, after checking that this `function` made it."""
    if start is None:
        return None, None
    if not isinstance(start, Result) or start._origin.function != function:
        given = f"one of {start._origin.function}" if isinstance(start, Result) else type(start).__name__
        raise InputError(f"`start` must be an earlier result of {function}, not {given}.")
    return start._origin.items, start._origin.raters
