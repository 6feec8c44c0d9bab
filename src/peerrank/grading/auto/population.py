"""For rankings and pairs: the kinds of rater, how common each is in this class, and what that makes of each rater.

A kind is a slope (0 for careless, negative for reversed) and a level of noise from a grid. A few hyperparameters, such
as the typical noise and the share of careless raters, give the kinds their prior, and are learnt by empirical Bayes.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from peerrank.grading.fit import Bounds, Fit
from peerrank.stats.arrays import Bools, Floats, Ints

HALF_CELL = np.exp(0.15)
"""A kind stands for all levels of noise within this factor of its own."""


class Hyperparameters(NamedTuple):
    """Each on a scale without bounds: logarithms, and log odds against a careful rater."""

    noise: float
    """The typical careful rater's."""
    noise_sd: float
    """The spread of log noise between careful raters; `careless_sd` is alike."""
    careless: float
    backwards: float
    careless_noise: float
    """How much a careless rater's scores vary, against a careful rater's."""
    careless_sd: float


PRIOR_MEAN = np.array(
    Hyperparameters(
        noise=-0.5,
        noise_sd=-1.5,
        careless=-3.0,
        backwards=-5.0,
        careless_noise=0.0,
        careless_sd=-1.5,
    )
)
PRIOR_SD = np.array(
    Hyperparameters(
        noise=1.0,
        noise_sd=0.7,
        careless=1.0,
        backwards=1.2,
        careless_noise=0.25,
        careless_sd=0.5,
    )
)
"""The means and standard deviations of the hyperparameters' Gaussian prior."""

SAMPLED_RATERS, SETTLED = 4000, 0.05
MIN_SD = 0.08
"""Of log noise: below this, the grid could not follow the typical noise smoothly."""


class Kinds(NamedTuple):
    slope: Floats
    noise: Floats
    """A standard deviation."""

    def correlation(self) -> Floats:
        """Return the correlation between what a rater perceives and quality, whose variance is 1."""
        return self.slope / np.hypot(self.slope, self.noise)


@dataclass(frozen=True)
class Mixed:
    """Raters who differ."""

    grid: Kinds
    group: Ints
    """By rater: a place in `earlier`."""
    earlier: Floats
    """The distinct weights that raters earned elsewhere, NaN for none."""

    def kinds(self, hyper: Floats) -> Kinds:
        return self.grid

    def log_prior(self, hyper: Floats) -> Floats:
        """Return the log prior of each kind, with shape (n_groups, n_kinds)."""
        precision = (self.grid.slope * np.exp(Hyperparameters(*hyper).noise) / self.grid.noise) ** 2
        return self._log_shares(hyper) + earlier_weight_tilts(self.earlier, self.grid.slope > 0, precision)

    def learn(self, hyper: Floats, log_likelihood: Floats, chances: Floats) -> Floats:
        """One scoring step towards the hyperparameters' posterior mode."""
        shares = self._log_shares(hyper)
        by_kind = (self._log_shares(hyper + 1e-6 * np.eye(len(hyper))) - shares).T / 1e-6
        by_rater = chances @ by_kind
        # The raters' own gradients can understate the information, so add that of a few raters whose kind is known.
        known = (3 + 0.02 * len(chances)) * (by_kind.T * np.exp(shares)) @ by_kind
        information = by_rater.T @ by_rater + known + np.diag(PRIOR_SD**-2)
        step = np.linalg.solve(information, by_rater.sum(axis=0) - (hyper - PRIOR_MEAN) / PRIOR_SD**2)
        return hyper + step / max(1, 2 * np.abs(step).max())

    def learnt_from_sample(self, hyper: Floats, log_likelihood: Floats, rounds: int) -> Floats:
        """Up to `rounds` steps on an even sample of the raters, with their likelihoods held still."""
        sample = slice(None, None, 1 + len(self.group) // SAMPLED_RATERS)
        for _ in range(rounds):
            chances = softmax(log_likelihood[sample] + self.log_prior(hyper)[self.group[sample]], axis=1)
            last, hyper = hyper, self.learn(hyper, log_likelihood[sample], chances)
            if np.abs(hyper - last).max() < SETTLED:
                break
        return hyper

    def _log_shares(self, values: Floats) -> Floats:
        """By kind, for each row of hyperparameter `values`."""
        hyper = Hyperparameters(*np.clip(values, -12, 4).T[..., None])
        slope, log_noise = self.grid.slope, np.log(self.grid.noise)
        careful = (log_noise - hyper.noise) / np.hypot(MIN_SD, np.exp(hyper.noise_sd))
        # A careless rater's perceptions vary as anybody's do: by quality and noise together.
        careless = log_noise - np.log(np.hypot(1, np.exp(hyper.noise))) - hyper.careless_noise
        careless = careless / np.hypot(2 * MIN_SD, np.exp(hyper.careless_sd))
        noises = _tailed(np.where(slope == 0, careless, careful))
        noises /= noises @ (slope == slope[:, None])
        slopes = noises * (slope > 0)
        others = noises * np.exp(np.select([slope == 0, slope < 0], [hyper.careless, hyper.backwards], -np.inf))
        # However the class looks, most raters are taken to be careful: nothing else says which way is up.
        shares = slopes / slopes.sum(axis=-1, keepdims=True) + others / np.hypot(1, others.sum(axis=-1, keepdims=True))
        return np.log(shares / shares.sum(axis=-1, keepdims=True))


@dataclass(frozen=True)
class Alike:
    """Raters who are all of one kind. Two neighbouring kinds, which nobody is, show which way its noise should move."""

    group: Ints
    min_noise: float
    NUDGE = 0.02

    @classmethod
    def of(cls, raters: int, min_noise: float) -> "Alike":
        return cls(np.zeros(raters, np.int64), min_noise)

    def kinds(self, hyper: Floats) -> Kinds:
        noise = np.hypot(self.min_noise, np.exp(Hyperparameters(*hyper).noise + self.NUDGE * np.array([-1, 0, 1])))
        return Kinds(np.ones(3), noise)

    def log_prior(self, hyper: Floats) -> Floats:
        return np.array([[-np.inf, 0, -np.inf]])

    def learn(self, hyper: Floats, log_likelihood: Floats, chances: Floats) -> Floats:
        less, same, more = log_likelihood.sum(axis=0)
        gradient = (more - less) / (2 * self.NUDGE) - (hyper[0] - PRIOR_MEAN[0]) / PRIOR_SD[0] ** 2
        information = max((2 * same - less - more) / self.NUDGE**2, 2 * abs(gradient)) + PRIOR_SD[0] ** -2
        return np.append(hyper[0] + gradient / information, hyper[1:])


Population = Mixed | Alike


def mixed(grid: Kinds, raters: int, prior_weights: Floats | None) -> Mixed:
    weights = np.full(raters, np.nan) if prior_weights is None else prior_weights
    earlier, group = np.unique(np.round(np.sqrt(np.clip(weights, 0, 25)) * 50) / 50, return_inverse=True)
    return Mixed(grid, group, earlier**2)


def earlier_weight_tilts(weights: Floats, is_careful: Bools, relative_precision: Floats) -> Floats:
    """Return what the `weights` earned elsewhere add to the log prior of each kind, with shape (n_weights, n_kinds).

    An earlier weight is mostly evidence of care, and only a little of precision. A weight near 1 often means that
    little was known. Holding such raters to the typical noise would leave nothing to learn that noise from, so the
    prior is only tilted. A weight of NaN adds nothing.
    """
    earlier = weights[:, None]
    lean = 0.4 * np.log(np.clip(earlier, 0.5, 4)) * np.log(np.clip(relative_precision, np.exp(-2), np.exp(2)))
    care = np.minimum(earlier, 1)
    return np.nan_to_num(np.where(is_careful, np.log(care + 0.01) + lean, np.log((1.05 - care) / 0.25)))


def _tailed(z: Floats) -> Floats:
    """The shape of Student's t with 10 degrees of freedom, whose tails leave room for a rater unlike the rest."""
    return (1 + z**2 / 10) ** -5.5


def described(fit: Fit, population: Population, hyper: Floats, chances: Floats, level: float | None) -> Fit:
    """`fit` with all that the model knows about the raters."""
    kinds = population.kinds(hyper)
    reliability = chances @ kinds.correlation()
    learnt = {**(fit.learnt or {}), "typical_correlation": float(np.median(reliability))}
    if isinstance(population, Alike):
        return replace(fit, learnt=learnt)
    careless, backwards = (np.minimum(chances @ which, 1) for which in (kinds.slope == 0, kinds.slope < 0))
    return replace(
        fit,
        reliability=reliability,
        reliability_bounds=None if level is None else _bounds(kinds, chances, reliability, level),
        measure="correlation",
        weight=_weights(kinds, chances),
        p_careless=careless,
        p_reversed=backwards,
        learnt={**learnt, "careless_share": float(careless.mean()), "reversed_share": float(backwards.mean())},
    )


def _weights(kinds: Kinds, chances: Floats) -> Floats:
    """The chance of being careful times the precision if so, over the median among those who seem careful."""
    careful = kinds.slope > 0
    chance = np.maximum(chances @ careful, 1e-300)
    weight = chance * np.exp(chances @ (2 * np.log(np.where(careful, kinds.slope / kinds.noise, 1))) / chance)
    return weight / np.median(weight[chance >= 0.5]) if chance.max() >= 0.5 else chance


def _bounds(kinds: Kinds, chances: Floats, mean: Floats, level: float) -> Bounds:
    edges = [kinds._replace(noise=kinds.noise * by).correlation() for by in (HALF_CELL, 1 / HALF_CELL)]
    low = _quantile(np.minimum(*edges), chances, (1 - level) / 2)
    high = _quantile(np.maximum(*edges), chances, (1 + level) / 2)
    return Bounds(np.minimum(low, mean), np.maximum(high, mean))


def _quantile(values: Floats, chances: Floats, share: float) -> Floats:
    order = np.argsort(values)
    return values[order][(np.cumsum(chances[:, order[:-1]], axis=1) < share).sum(axis=1)]
