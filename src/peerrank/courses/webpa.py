"""WebPA's factor for each member of a team (Loddington et al., 2009), from the ratings that they give each other."""

from typing import NamedTuple

import numpy as np

from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.numeric import mean_by


class Contribution(NamedTuple):
    """By student. 1 is an equal part of the team's work."""

    factor: Floats
    """NaN for a student whom no usable rating covers."""
    own: Floats
    """The part that they claimed."""
    peers: Floats
    """The part that the others gave them."""
    answered: Bools
    partial: Bools
    """They answered, and left out a teammate."""


def webpa(rater: Ints, ratee: Ints, rating: Floats, team: Ints, *, self_ratings: bool = True) -> Contribution:
    """`team` is by student. Ratings are at least 0, and stay within a team.

    WebPA divides each member's ratings by their sum, adds up what each receives, and scales by members over members
    who answered. That is the mean of the ratings received, each over its rater's mean, which is how it is done here:
    in that form an equal team also gets 1 each without self-ratings. A teammate left blank counts as the rater's mean,
    so that nobody's say grows with the others' blanks.
    """
    size, everyone = len(team), np.arange(len(team))
    pairs, pair = np.unique(rater * size + ratee, return_inverse=True)
    (rater, ratee), rating = np.divmod(pairs, size), mean_by(pair, rating)  # Over the criteria.
    is_self = rater == ratee

    def parts(counted: Bools) -> tuple[Ints, Ints, Floats]:
        """The `counted` ratings, each over its rater's mean. One rating alone, or all zeros, compares nobody."""
        by, of, value = rater[counted], ratee[counted], rating[counted]
        usual = mean_by(by, value, size)[by]
        usable = (usual > 0) & (np.bincount(by)[by] > 1)
        return by[usable], of[usable], value[usable] / usual[usable]

    by, of, part = parts(np.ones_like(is_self))
    own, peers = (mean_by(of[chosen], part[chosen], size) for chosen in (by == of, by != of))
    if not self_ratings:
        by, of, part = parts(~is_self)
    has_form, known = np.isin(everyone, by), np.isin(everyone, of)
    forms = np.bincount(team, has_form)[team] - has_form + np.isin(everyone, of[by == of])
    factor = np.full(size, np.nan)
    factor[known] = 1 + np.bincount(of, part - 1, size)[known] / forms[known]
    factor[known] /= mean_by(team[known], factor[known])[team[known]]
    answered = np.isin(everyone, rater)
    partial = answered & (np.bincount(rater[~is_self], minlength=size) < np.bincount(team)[team] - 1)
    return Contribution(factor, own, peers, answered, partial)
