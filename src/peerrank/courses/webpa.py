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


def webpa(rater: Ints, ratee: Ints, rating: Floats, team: Ints, *, self_ratings: bool = True) -> Contribution:
    """`team` is by student. Ratings are at least 0, and stay within a team.

    WebPA divides each member's ratings by their sum, adds up what each receives, and scales by members over members
    who answered. That is the mean of the ratings received, each over its rater's mean, which is how it is done here:
    in that form an equal team also gets 1 each where self-ratings or single ratings are lacking.
    """
    size, is_self = len(team), rater == ratee

    def received(counted: Bools, among: Bools) -> Floats:
        """The mean of the ratings `among` those `counted`, each relative to its rater's counted ones."""
        usual = mean_by(rater[counted], rating[counted], size)[rater]
        rated = np.bincount(np.unique(rater[counted] * size + ratee[counted]) // size, minlength=size)
        chosen = counted & among & (usual > 0) & (rated[rater] > 1)  # One rating alone compares nobody.
        return mean_by(ratee[chosen], rating[chosen] / usual[chosen], size)

    every = np.ones(len(rater), dtype=bool)
    factor = received(every if self_ratings else ~is_self, every)
    known = ~np.isnan(factor)
    with np.errstate(invalid="ignore"):
        factor[known] /= mean_by(team[known], factor[known])[team[known]]
    return Contribution(factor, received(every, is_self), received(every, ~is_self), np.isin(np.arange(size), rater))
