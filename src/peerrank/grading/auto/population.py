"""The kinds of rater there can be, and how common each is in this class.

A kind is a slope (0 for careless, negative for reversed) and a level of noise from a grid. A few traits of the class,
such as its typical noise and its share of careless raters, give the kinds their prior. The traits are learnt.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from peerrank.arrays import Floats, Ints


class Traits(NamedTuple):
    """Each on a scale without bounds: logarithms, and log odds against a careful rater."""

    noise: float
    noise_spread: float
    slope_spread: float
    careless: float
    backwards: float
    constant: float


USUAL = np.array(Traits(noise=-0.5, noise_spread=-1.5, slope_spread=-2.0, careless=-3.0, backwards=-5.0, constant=-4.5))
LEEWAY = np.array(Traits(noise=1.0, noise_spread=0.7, slope_spread=0.7, careless=1.0, backwards=1.2, constant=1.2))
"""The means and standard deviations of the traits' Gaussian prior."""

LEAST_SPREAD = 0.15
"""Of log noise: below this, the grid could not follow the typical noise smoothly."""
GAMMA=0.5
CS=0.25
RIDGE=0.02

class Kinds(NamedTuple):
    slope: Floats
    noise: Floats
    """A standard deviation."""
    constant: Floats
    """1 for the kind that gives everything much the same score, else 0."""

    def correlation(self, quality_spread: float) -> Floats:
        """Between what a rater perceives and quality."""
        return self.slope * quality_spread / np.hypot(self.slope * quality_spread, self.noise)


@dataclass(frozen=True)
class Mixed:
    """Raters who differ."""

    grid: Kinds
    group: Ints
    """By rater: a place in `earlier`."""
    earlier: Floats
    """The distinct weights that raters earned elsewhere, NaN for none."""

    def kinds(self, traits: Floats) -> Kinds:
        return self.grid

    def log_prior(self, traits: Floats, quality_spread: float) -> Floats:
        """By group and kind. An earlier weight counts as a rough measurement of the present one."""
        weight = (self.grid.slope > 0) * (self.grid.slope * np.exp(Traits(*traits).noise) / self.grid.noise) ** 2
        miss = np.nan_to_num(np.log((weight + 0.15) / (self.earlier[:, None] + 0.15)))
        return self._log_shares(traits, quality_spread) - 4 * np.log1p(miss**2)

    def learn(self, traits: Floats, quality_spread: float, log_likelihood: Floats, chances: Floats) -> Floats:
        """One scoring step towards the traits' posterior mode."""
        shares = self._log_shares(traits, quality_spread)
        nudged = [self._log_shares(traits + nudge, quality_spread) for nudge in 1e-6 * np.eye(len(traits))]
        by_kind = (np.array(nudged) - shares).T / 1e-6
        by_rater = chances @ by_kind
        # The raters' own gradients estimate the information poorly when they are few, so add that of three known kinds.
        information = by_rater.T @ by_rater + (3 + RIDGE * len(chances)) * (by_kind.T * np.exp(shares)) @ by_kind + np.diag(LEEWAY**-2)
        step = np.linalg.solve(information, by_rater.sum(axis=0) - (traits - USUAL) / LEEWAY**2)
        return traits + step / max(1, 2 * np.abs(step).max())

    def _log_shares(self, values: Floats, quality_spread: float) -> Floats:
        traits = Traits(*np.clip(values, -12, 4))
        slope, log_noise = self.grid.slope, np.log(self.grid.noise)
        log_slope = np.log(np.abs(slope) + (slope == 0))
        spread = np.hypot(LEAST_SPREAD, np.exp(traits.noise_spread))
        careful = _tailed((log_noise - traits.noise - GAMMA * log_slope) / spread) + _tailed(log_slope / np.exp(traits.slope_spread))
        # A careless rater's scores vary about as much as anybody's.
        careless = _tailed((log_noise - np.log(np.hypot(quality_spread, np.exp(traits.noise)))) / CS)
        family = np.select([self.grid.constant > 0, slope == 0, slope < 0], [3, 1, 2], 0)
        within = np.exp(np.where(slope == 0, careless, careful))
        # However the class looks, most raters are taken to be careful: nothing else says which way is up.
        odds = np.exp([traits.careless, traits.backwards, traits.constant]) * np.isin([1, 2, 3], family)
        odds = np.append(1, odds / np.hypot(1, odds.sum()))
        return np.log(within / np.bincount(family, within)[family] * odds[family] / odds.sum())


@dataclass(frozen=True)
class Alike:
    """Raters who are all of one kind. Two neighbouring kinds, which nobody is, show which way its noise should move."""

    group: Ints
    least_noise: float
    NUDGE = 0.02

    @classmethod
    def of(cls, raters: int, least_noise: float) -> "Alike":
        return cls(np.zeros(raters, np.int64), least_noise)

    def kinds(self, traits: Floats) -> Kinds:
        noise = np.hypot(self.least_noise, np.exp(Traits(*traits).noise + self.NUDGE * np.array([-1, 0, 1])))
        return Kinds(np.ones(3), noise, np.zeros(3))

    def log_prior(self, traits: Floats, quality_spread: float) -> Floats:
        return np.array([[-np.inf, 0, -np.inf]])

    def learn(self, traits: Floats, quality_spread: float, log_likelihood: Floats, chances: Floats) -> Floats:
        less, same, more = log_likelihood.sum(axis=0)
        gradient = (more - less) / (2 * self.NUDGE) - (traits[0] - USUAL[0]) / LEEWAY[0] ** 2
        information = max((2 * same - less - more) / self.NUDGE**2, 2 * abs(gradient)) + LEEWAY[0] ** -2
        return np.append(traits[0] + gradient / information, traits[1:])


Population = Mixed | Alike


def mixed(grid: Kinds, raters: int, prior_weights: Floats | None) -> Mixed:
    weights = np.full(raters, np.nan) if prior_weights is None else prior_weights
    earlier, group = np.unique(np.round(np.sqrt(np.clip(weights, 0, 25)) * 50) / 50, return_inverse=True)
    return Mixed(grid, group, earlier**2)


def _tailed(z: Floats) -> Floats:
    """The log density of Student's t, whose tails leave room for a rater unlike the rest."""
    return -(DF+1)/2 * np.log1p(z**2 / DF)
DF=10
