"""What the caller asked for, and what is known about a question beforehand."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from peerrank.aggregation.registry import LABEL_MODELS
from peerrank.agreement.intervals import Estimate
from peerrank.data.questions import Question
from peerrank.data.ratings import rated_twice
from peerrank.stats.arrays import Floats
from peerrank.wording import counted

LEVELS = ("nominal", "ordinal", "interval", "ratio")
CHANCE_CORRECTED = ("kappa", "alpha", "icc", "gwet")
"""What the name of a coefficient that allows for chance contains."""
CONSENSUS = ("auto", *LABEL_MODELS, "mean")


@dataclass(frozen=True, kw_only=True)
class Plan:
    level: str | None
    coefficients: Sequence[str] | None
    """None for all that suit the question."""
    consensus: str | None
    raters: bool
    interval: float
    intervals: bool
    gold: Mapping[int, Any] = field(default_factory=dict)
    """Known answers, by the item's place in the question."""
    gold_raters: Mapping[int, frozenset[str]] = field(default_factory=dict)
    """The raters whose own answer the known one is."""
    weights: Floats | None = None
    """Each rater's vote, from an earlier result."""

    @property
    def coverage(self) -> float | None:
        return self.interval if self.intervals else None

    @property
    def everything(self) -> bool:
        """Whether to add the tables that explain the coefficients."""
        return self.coefficients is None

    def wants(self, name: str) -> bool:
        return self.coefficients is None or name in self.coefficients

    def chosen(
        self, question: Question, level: str, offered: Mapping[str, Callable[[], Estimate]], usual: Sequence[str]
    ) -> dict[str, Estimate]:
        """Compute the coefficients that were asked for, or else the usual ones, or say why each is undefined."""
        twice = rated_twice(question.item)
        estimates = {}
        for name in usual if self.coefficients is None else self.coefficients:
            if name not in offered:
                estimates[name] = Estimate(note=f"undefined at the level of this question ({level})")
            elif twice == 0:
                cause = "there is only one rater, so " if len(question.raters) == 1 else ""
                estimates[name] = Estimate(
                    note=f"undefined: {cause}0 of {counted(len(question.items), 'item')} were rated twice"
                )
            elif twice == 1 and any(part in name for part in CHANCE_CORRECTED):
                estimates[name] = Estimate(note="undefined: only 1 item was rated twice, which shows nothing of chance")
            else:
                estimates[name] = _explained(offered[name]())
        return estimates


def _explained(estimate: Estimate) -> Estimate:
    unexplained = np.isnan(estimate.value) and not estimate.note.startswith(("undefined", "withheld"))
    return Estimate(note="undefined: only one category was used") if unexplained else estimate
