"""Scores as marks out of 100."""

from typing import Any, NamedTuple

import numpy as np

from peerrank.courses.cohort import Sheet
from peerrank.data.numbers import Percentage, full_marks
from peerrank.errors import InputError
from peerrank.stats.arrays import Floats

_USUAL_MAXIMA = (5, 10, 20, 100)


class Scale(NamedTuple):
    low: float
    high: float
    lower_is_better: bool = False

    def percent(self, scores: Floats) -> Floats:
        """The share of the maximum, as in a rubric: 4 on a scale from 1 to 5 is 80."""
        floor = min(self.low, 0)
        upright = self.low + self.high - scores if self.lower_is_better else scores
        return np.clip(100 * (upright - floor) / (self.high - floor), 0, 100)


def stated_maximum(cell: Any) -> float:
    """What a mark says that it is out of, as `45/50` and `90%` do, or else NaN."""
    return 1.0 if isinstance(cell, Percentage) else full_marks([cell]) or np.nan


def likely_scale(scores: Floats, sheet: Sheet) -> tuple[float, float]:
    """For scores whose scale nobody stated: a usual one that they fill, with a warning, or else a stop."""
    out_of, seen = sheet.assignment.out_of, f"The scores run from {scores.min():g} to {scores.max():g}"
    fitting = [top for top in (*([out_of] if out_of else []), *_USUAL_MAXIMA) if top >= scores.max()]
    # One typing error must not choose the scale, so most of the way up has to be in use.
    if scores.min() < 0 or not fitting or np.quantile(scores, 0.9) < 0.55 * min(fitting):
        raise InputError(
            f"{seen}, which does not tell what they are out of. Give the key 'scale', such as scale = [0, 25].",
            code="scale_unknown",
        )
    top = min(fitting)
    sheet.warn("scale_assumed", f"{seen}, and are taken as out of {top:g}. If that is right, add scale = [0, {top:g}].")
    return 0, top
