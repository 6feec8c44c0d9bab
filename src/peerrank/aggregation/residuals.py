"""How far raters of one item depart from their habits in the same direction.

Given the item's class, a judgement's residual is its label as a 0/1 vector, less the rater's confusion row. Where
raters err independently, the residuals of two of them are uncorrelated. A row is taken to be the rater's own recall,
with the errors divided as the pool's are, so that the inner products need no vector as long as the labels.
"""

from typing import NamedTuple

import numpy as np

from peerrank.aggregation.consensus import Beliefs
from peerrank.data.ratings import Ratings, cells_of, runs, sums
from peerrank.stats.arrays import Floats

_MIN_REVIEWS = 3
"""Two judgements of an item cannot tell shared errors from shared skill."""
_MIN_ITEMS = _MIN_VARIANCE = 20
_RECALL_PRIOR = 5.0


class Correlation(NamedTuple):
    value: float
    se: float
    """Over items. Infinite where too few can show a correlation, or where raters hardly ever err."""


_UNKNOWN = Correlation(0.0, np.inf)


def residual_correlations(ratings: Ratings, proba: Beliefs, weight: Floats) -> tuple[Correlation, Correlation]:
    """Of being wrong, which hard items raise, and of the whole residual, which a shared wrong label raises too.

    Each is over pairs of weighted judgements, and averaged over the classes in `proba`.
    """
    testable = ratings.item_reviews >= _MIN_REVIEWS
    if np.count_nonzero(testable) < _MIN_ITEMS:
        return _UNKNOWN, _UNKNOWN
    # A row for each judgement under each likely class of its item.
    likely = proba.share > 1e-3
    item, share = proba.item[likely], proba.share[likely]
    candidate, judgement = runs(ratings.start[item], ratings.item_reviews[item])
    true, given, mass = proba.code[likely][candidate], ratings.code[judgement], share[candidate]
    wrong, weight = given != true, weight[judgement]

    # Each rater's error rate in the class on their other items, drawn towards the pool's.
    errors = sums(true, mass * wrong)
    row = cells_of(ratings.rater[judgement], ratings.raters, true, ratings.values, mass)
    pooled = ((errors + 0.5) / (sums(true, mass) + 1))[true]
    others = sums(row.of_row, mass * wrong)[row.of_row] - mass * wrong
    rate = (others + _RECALL_PRIOR * pooled) / (row.weight[row.of_row] - mass + _RECALL_PRIOR)
    # Each label's share of its class's errors, and the chance that two errors are alike.
    cell = cells_of(true, ratings.values, given, ratings.values, mass * wrong)
    error_share = cell.weight / np.maximum(errors[cell.group], 1e-12)
    alike = sums(cell.group, error_share**2)[true]

    def over_pairs(one: Floats, other: Floats) -> Floats:
        one, other = one * weight, other * weight
        return sums(candidate, one) * sums(candidate, other) - sums(candidate, one * other)

    def ratio(covariance: Floats, sd: Floats) -> Correlation:
        above, below = (sums(item, share * each, ratings.items)[testable] for each in (covariance, over_pairs(sd, sd)))
        if below.sum() < _MIN_VARIANCE:
            return _UNKNOWN
        value = above.sum() / below.sum()
        return Correlation(float(value), float(np.linalg.norm(above - value * below) / below.sum()))

    both_wrong = over_pairs(wrong - rate, wrong - rate)
    same = cells_of(candidate, len(item), given, ratings.values, weight * wrong)
    same_error = sums(same.group, same.weight**2) - sums(candidate, weight**2 * wrong)
    same_error -= over_pairs(rate, 2 * error_share[cell.of_row] - alike * rate)
    return (
        ratio(both_wrong, np.sqrt(rate * (1 - rate))),
        ratio(both_wrong + same_error, np.sqrt(rate * (2 - rate - alike * rate))),
    )
