"""The kinds of rater there can be, and how common each is in this class.

A kind is a slope (0 for careless, negative for reversed) and a level of noise from a grid. A few traits of the class,
such as its typical noise and its share of careless raters, give the kinds their prior. The traits are learnt.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from peerrank.stats.arrays import Floats, Ints


class Traits(NamedTuple):
    """Each on a scale without bounds: logarithms, and log odds against a careful rater."""

    noise: float
    """The typical careful rater's."""
    noise_spread: float
    """The spread of log noise between careful raters; `slope_spread` and `careless_spread` are alike."""
    slope_spread: float
    careless: float
    backwards: float
    constant: float
    careless_noise: float
    """How much a careless rater's scores vary, against a careful rater's."""
    careless_spread: float
    mirrored: float
    """This and the rest are the odds of the families of scorers with these names."""
    at_top: float
    near_top: float
    at_bottom: float
    near_bottom: float


USUAL = np.array(
    Traits(
        noise=-0.5,
        noise_spread=-1.5,
        slope_spread=-2.0,
        careless=-3.0,
        backwards=-5.0,
        constant=-4.5,
        careless_noise=0.0,
        careless_spread=-1.5,
        mirrored=-5.0,
        at_top=-4.5,
        near_top=-5.5,
        at_bottom=-4.5,
        near_bottom=-5.5,
    )
)
LEEWAY = np.array(
    Traits(
        noise=1.0,
        noise_spread=0.7,
        slope_spread=0.7,
        careless=1.0,
        backwards=1.2,
        constant=1.2,
        careless_noise=0.25,
        careless_spread=0.5,
        mirrored=2.0,
        at_top=2.0,
        near_top=2.0,
        at_bottom=2.0,
        near_bottom=2.0,
    )
)
"""The means and standard deviations of the traits' Gaussian prior."""

LEAST_SPREAD = 0.08
"""Of log noise: below this, the grid could not follow the typical noise smoothly."""


class Family(IntEnum):
    """Where on the scale a kind of scorer gives its scores. Each but the first has the trait of its name."""

    USUAL = 0
    """Around the task's mean, as do all kinds that rank."""
    CONSTANT = 1
    """Much the same score for everything, anywhere on the scale."""
    MIRRORED = 2
    """As a careful rater would with the ends of the scale swapped."""
    AT_TOP = 3
    NEAR_TOP = 4
    AT_BOTTOM = 5
    NEAR_BOTTOM = 6


class Kinds(NamedTuple):
    slope: Floats
    noise: Floats
    """A standard deviation."""
    family: Floats
    """The value of its Family."""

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
        by_kind = (self._log_shares(traits + 1e-6 * np.eye(len(traits)), quality_spread) - shares).T / 1e-6
        by_rater = chances @ by_kind
        # The raters' own gradients can understate the information, so add that of a few raters whose kind is known.
        known = (3 + 0.02 * len(chances)) * (by_kind.T * np.exp(shares)) @ by_kind
        information = by_rater.T @ by_rater + known + np.diag(LEEWAY**-2)
        step = np.linalg.solve(information, by_rater.sum(axis=0) - (traits - USUAL) / LEEWAY**2)
        return traits + step / max(1, 2 * np.abs(step).max())

    def _log_shares(self, values: Floats, quality_spread: float) -> Floats:
        """By kind, for each row of trait `values`."""
        traits = Traits(*np.clip(values, -12, 4).T[..., None])
        slope, family, log_noise = self.grid.slope, self.grid.family, np.log(self.grid.noise)
        log_slope = np.log(np.abs(slope) + (slope == 0))
        # Using more of the scale stretches some of a rater's noise too. A careless rater's scores vary as anybody's do.
        careful = (log_noise - traits.noise - log_slope / 2) / np.hypot(LEAST_SPREAD, np.exp(traits.noise_spread))
        careless = log_noise - np.log(np.hypot(quality_spread, np.exp(traits.noise))) - traits.careless_noise
        careless = careless / np.hypot(2 * LEAST_SPREAD, np.exp(traits.careless_spread))
        noises = _tailed(np.where(slope == 0, careless, careful))
        noises /= noises @ ((slope == slope[:, None]) & (family == family[:, None]))
        slopes = noises * _tailed(log_slope / np.exp(traits.slope_spread)) * (slope > 0)
        odds = [(family == one, getattr(traits, one.name.lower())) for one in Family if one != Family.USUAL]
        odds += [(slope == 0, traits.careless), (slope < 0, traits.backwards)]
        others = noises * np.exp(np.select([which for which, _ in odds], [odd for _, odd in odds], -np.inf))
        # However the class looks, most raters are taken to be careful: nothing else says which way is up.
        shares = slopes / slopes.sum(axis=-1, keepdims=True) + others / np.hypot(1, others.sum(axis=-1, keepdims=True))
        return np.log(shares / shares.sum(axis=-1, keepdims=True))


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
    """The shape of Student's t with 10 degrees of freedom, whose tails leave room for a rater unlike the rest."""
    return (1 + z**2 / 10) ** -5.5
