"""Converting scores to marks out of 100, and telling what the scores are out of."""

from typing import NamedTuple

import numpy as np

from peerrank.courses.notices import review_scale_assumed
from peerrank.data.numbers import has_second_number, stated_maximum
from peerrank.errors import InputError
from peerrank.io.table import RawTable
from peerrank.notices import Notice
from peerrank.stats.arrays import Floats
from peerrank.wording import quoted

_USUAL_MAXIMA = (5, 10, 20, 100)
_MIN_SHARE_IN_USE = 0.55
"""A maximum is assumed only if the best tenth of the scores reach this share of it, so one typing error sets none."""


class Scale(NamedTuple):
    """The lowest and the highest possible score."""

    low: float
    high: float
    lower_is_better: bool = False

    def to_percent(self, scores: Floats) -> Floats:
        """Return each score as a share of the maximum, as in a rubric: 4 on a scale from 1 to 5 is 80.

        Only a scale that starts below 0 is measured from its lowest score: 0 on a scale from -2 to 2 is 50.
        """
        zero = min(self.low, 0)
        upwards = self.low + self.high - scores if self.lower_is_better else scores
        return np.clip(100 * (upwards - zero) / (self.high - zero), 0, 100)


def read_stated_maxima(table: RawTable, column: int | str) -> Floats:
    """Return what each mark says that it is out of, as `45/50` and `90%` do, and NaN for a bare one.

    Stop at a mark such as `45 (max. 50)`, which may say so in a way that is not understood.
    """
    maxima = np.full(len(table), np.nan)
    for row, cell in enumerate(table.cells(column)):
        maximum = stated_maximum(cell)
        if maximum:
            maxima[row] = maximum
        elif has_second_number(cell):
            cause = f"it is not clear what {quoted(cell)} is out of. Write a mark as 45/50 or as 90%."
            raise table.error(cause, row, column, code="ambiguous_units")
    return maxima


def assume_maximum(scores: Floats, out_of: float | None) -> tuple[float, Notice]:
    """Return the least usual maximum that holds the scores, with a warning. Stop if they do not fill that scale.

    `out_of`, the maximum of the assignment's column in the gradebook, counts as a usual one.
    """
    lowest = float(scores.min())
    highest = float(scores.max())
    candidates = [out_of, *_USUAL_MAXIMA] if out_of else _USUAL_MAXIMA
    maximum = min((candidate for candidate in candidates if candidate >= highest), default=None)
    if lowest < 0 or maximum is None or np.quantile(scores, 0.9) < _MIN_SHARE_IN_USE * maximum:
        raise InputError(
            f"The scores run from {lowest:g} to {highest:g}, which does not tell what they are out of. "
            "Give the key 'scale', such as scale = [0, 25].",
            code="scale_unknown",
        )
    return maximum, review_scale_assumed(lowest=lowest, highest=highest, maximum=maximum)
