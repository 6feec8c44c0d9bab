"""Two raters side by side: their cross-table, and Bland and Altman's (1986) limits of agreement."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from peerrank.agreement.coding import Coding
from peerrank.agreement.question import QuestionResult
from peerrank.data.ratings import cells_of
from peerrank.stats.arrays import Floats, Ids
from peerrank.stats.numeric import z_of

MIN_PAIRED = 3


def add_pair(found: QuestionResult, coding: Coding, raters: Ids, pair: tuple[int, int], interval: float) -> None:
    """`coding` and `raters` include any models, so that one can be set beside a person."""
    one, other = (coding.ratings.where(coding.ratings.rater == rater) for rater in pair)
    _, in_one, in_other = np.intersect1d(one.item, other.item, return_indices=True)
    first, second, values = one.code[in_one], other.code[in_other], coding.ratings.values
    who = {"rater": raters[pair[0]], "other": raters[pair[1]]}
    if coding.names is not None and found.question.kind in ("labels", "scores") and len(first):
        cells = cells_of(first, values, second, values)
        labels = {"label": coding.names[cells.group], "other_label": coding.names[cells.code]}
        found.tables["cross_table"] = pd.DataFrame(who | labels | {"count": cells.weight.astype(np.int64)})
    if coding.position is not None and len(first) >= MIN_PAIRED:
        found.paired = coding.position[first], coding.position[second]
        found.tables["bland_altman"] = bland_altman(np.subtract(*found.paired), interval).assign(**who)


def bland_altman(difference: Floats, interval: float) -> pd.DataFrame:
    """The mean difference, and the limits that hold `interval` of the differences, each with its own interval."""
    n, sd = len(difference), difference.std(ddof=1)
    value = difference.mean() + z_of(interval) * sd * np.array([0, -1, 1])
    reach = stdtrit(n - 1, (1 + interval) / 2) * sd * np.sqrt(np.array([1, 3, 3]) / n)
    names = ["mean_difference", "lower_limit", "upper_limit"]
    return pd.DataFrame({"statistic": names, "value": value, "low": value - reach, "high": value + reach, "items": n})
