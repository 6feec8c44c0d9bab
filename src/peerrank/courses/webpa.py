"""WebPA's factor for each member of a team (Loddington et al., 2009), from the ratings that they give each other."""

from typing import NamedTuple

import numpy as np

from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.numeric import mean_by


class Contributions(NamedTuple):
    """Each student's part in their team's work, where 1 is an equal part. The arrays have shape (n_students,)."""

    factor: Floats
    """NaN for a student whom no usable rating covers."""
    claimed: Floats
    """The part that the student gave themselves."""
    from_peers: Floats
    """The mean part that their teammates gave them."""
    n_raters: Ints
    """How many teammates' ratings of the student count in the factor."""
    answered: Bools
    left_blank: Bools
    """Whether the student answered, but left out a teammate."""


class _Ratings(NamedTuple):
    """Ratings of students by students. The arrays have shape (n_ratings,)."""

    rater: Ints
    ratee: Ints
    value: Floats

    @property
    def is_self(self) -> Bools:
        return self.rater == self.ratee

    def select(self, is_chosen: Bools) -> "_Ratings":
        return _Ratings(self.rater[is_chosen], self.ratee[is_chosen], self.value[is_chosen])

    def mean_received(self, n_students: int) -> Floats:
        return mean_by(self.ratee, self.value, n_students)


def webpa(rater: Ints, ratee: Ints, rating: Floats, team: Ints, *, self_ratings: bool) -> Contributions:
    """Return each student's part in their team's work.

    `team` has shape (n_students,), and the other arrays have an entry for each criterion of each rating. Ratings are at
    least 0, and stay within a team.

    Each rating is divided by its rater's mean, which makes it a part: ratings of 2, 4 and 6 become 0.5, 1 and 1.5. A
    student's factor is the mean of the parts that they receive. A teammate left blank counts as 1, so that nobody's say
    grows with the others' blanks.

    WebPA itself divides by the rater's sum, adds up what each student receives, and multiplies by the number of members
    over the number who answered. The two agree where every rater rates the whole team, and the mean still gives 1 to
    each member of an equal team when self-ratings are left out.
    """
    n_students = len(team)
    ratings = _average_over_criteria(rater, ratee, rating, n_students)
    of_others = ratings.select(~ratings.is_self)
    parts = _divide_by_rater_mean(ratings, n_students)
    counted_parts = parts if self_ratings else _divide_by_rater_mean(of_others, n_students)

    answered = _is_among(ratings.rater, n_students)
    n_teammates = np.bincount(team)[team] - 1
    return Contributions(
        factor=_average_parts(counted_parts, team),
        claimed=parts.select(parts.is_self).mean_received(n_students),
        from_peers=parts.select(~parts.is_self).mean_received(n_students),
        n_raters=np.bincount(counted_parts.ratee[~counted_parts.is_self], minlength=n_students),
        answered=answered,
        left_blank=answered & (np.bincount(of_others.rater, minlength=n_students) < n_teammates),
    )


def _average_over_criteria(rater: Ints, ratee: Ints, rating: Floats, n_students: int) -> _Ratings:
    """Return one rating for each rater and ratee."""
    pair_keys, pair = np.unique(rater * n_students + ratee, return_inverse=True)
    pair_rater, pair_ratee = np.divmod(pair_keys, n_students)
    return _Ratings(pair_rater, pair_ratee, mean_by(pair, rating))


def _divide_by_rater_mean(ratings: _Ratings, n_students: int) -> _Ratings:
    """Return each rating over its rater's mean. One rating alone, or only zeros, compares nobody and is dropped."""
    rater_mean = mean_by(ratings.rater, ratings.value, n_students)[ratings.rater]
    is_usable = (rater_mean > 0) & (np.bincount(ratings.rater)[ratings.rater] > 1)
    usable = ratings.select(is_usable)
    return usable._replace(value=usable.value / rater_mean[is_usable])


def _average_parts(parts: _Ratings, team: Ints) -> Floats:
    """Return the mean part that each student received, with a blank as 1, scaled so that each team averages 1."""
    n_students = len(team)
    gave_ratings = _is_among(parts.rater, n_students)
    rated_self = _is_among(parts.ratee[parts.is_self], n_students)
    # A student's raters are all their teammates who gave ratings, and they themselves only if they rated themselves.
    n_raters = np.bincount(team, gave_ratings)[team] - gave_ratings + rated_self

    is_rated = _is_among(parts.ratee, n_students)
    factor = np.full(n_students, np.nan)
    # Averaging the differences from 1 makes a blank count as 1.
    factor[is_rated] = 1 + np.bincount(parts.ratee, parts.value - 1, n_students)[is_rated] / n_raters[is_rated]
    factor[is_rated] /= mean_by(team[is_rated], factor[is_rated])[team[is_rated]]
    return factor


def _is_among(students: Ints, n_students: int) -> Bools:
    """Tell, for each student of the class, whether they are among these `students`."""
    return np.isin(np.arange(n_students), students)
