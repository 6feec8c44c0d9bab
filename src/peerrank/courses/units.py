"""Telling what bare numbers are out of, by how likely staff were to type them under each possible maximum.

Read under a maximum, a number becomes a grade out of 100. That grade is the likelier, the nearer it lies to what is
otherwise known of the work. The likeliest maximum is never used in place of the documented one: it only stops the run.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from peerrank.courses.columns import Column
from peerrank.courses.policy import Assignment
from peerrank.courses.reviews import Reviews
from peerrank.stats.arrays import Floats

# These four are judgements of how people mark, and were not fitted to data. The first three are in points out of 100.
_TYPICAL_GRADE = 70.0
"""The grade to expect where nothing is known of the class."""
_GRADE_SPREAD = 15.0
"""The scale of the Cauchy distribution of a grade around its expected value. Its long tails allow for penalties."""
_TYPICAL_CHANGE = 5.0
"""The size of a usual change on appeal."""
_ODDS_ABOVE_FULL_MARKS = 0.1
"""How likely a bonus or a typing error makes a mark above the maximum, beside one that is equally far off below it."""
ODDS_OF_OWN_POINTS = 3.0
"""How much likelier staff are to type the points that their gradebook shows than to convert them, before the number is
seen. This is a judgement too. It makes a number stop that would do as well under either maximum."""


def list_own_points(assignment: Assignment, column: Column | None, reviews: Reviews | None = None) -> list[float]:
    """Return all that the assignment is said to be out of, in the gradebook or in its reviews."""
    points = [assignment.out_of, column.out_of if column else None]
    if reviews is not None:
        points += [reviews.gradebook_maximum, reviews.scale.high, sum(reviews.maxima.values())]
    return [maximum for maximum in points if maximum]


def find_likelier_maximum(
    numbers: ArrayLike, rivals: Iterable[float], *, expected: ArrayLike = np.nan, assumed: float = 100, odds: float = 1
) -> float | None:
    """Return the likeliest of the `rivals`, if it explains the numbers better than the `assumed` maximum does.

    The numbers share one maximum. `expected` has grades out of 100, near any of which a number's grade may well lie,
    such as the student's earlier grade and the class's median. Its shape is (n_numbers, n_grades), or broadcasts to it.
    A typical grade stands in for any that is NaN. `odds` are those of a rival against the `assumed` maximum.
    """
    typed = np.asarray(numbers, dtype=np.float64).reshape(-1, 1)
    centres = np.nan_to_num(np.asarray(expected, dtype=np.float64), nan=_TYPICAL_GRADE)
    # A zero is the same grade under every maximum, so it says nothing.
    is_informative = typed[:, 0] != 0

    def log_likelihood(maximum: float) -> float:
        prior = 1 if maximum == assumed or not is_informative.any() else odds
        return float(np.log(prior) + np.log(_density(typed, maximum, centres)[is_informative]).sum())

    likeliest = max([assumed, *rivals], key=log_likelihood)  # In a tie, `max` returns the first.
    return None if likeliest == assumed else likeliest


def _density(typed: Floats, maximum: float, expected: Floats) -> Floats:
    """Return each number's density under this maximum, up to a constant. `typed` has shape (n_numbers, 1)."""
    grades = 100 * typed / maximum
    nearness = np.mean(1 / (1 + ((grades - expected) / _GRADE_SPREAD) ** 2), axis=1)
    odds = np.where(grades[:, 0] > 100, _ODDS_ABOVE_FULL_MARKS, 1)
    # The same grades are spread over fewer numbers under a smaller maximum, so each of those is likelier.
    return np.asarray(nearness * odds / maximum)


def find_rival_maximum_of_change(change: float, rivals: Iterable[float]) -> float | None:
    """Return the first of the `rivals` that puts a bare change in doubt, or None if it may be taken as out of 100.

    A change leaves a plausible grade under any maximum, so its size can never rule a rival out. A rival is therefore
    passed over only if it would make little difference, and would not bring the change nearer to a usual one. Stored
    overrides, such as 5 on an essay out of 50, rely on passing in this way.
    """

    def distance_from_usual(size: float) -> float:
        return float(abs(np.log(size / _TYPICAL_CHANGE)))

    size = abs(change)
    for maximum in rivals:
        rival_size = 100 * size / maximum
        differs_much = abs(rival_size - size) > _TYPICAL_CHANGE
        is_more_usual = distance_from_usual(rival_size) < distance_from_usual(size)
        if differs_much or is_more_usual:
            return maximum
    return None
