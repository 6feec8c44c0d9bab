"""The prior over raters, in the model for rankings and pairs.

A rater perceives slope x quality + noise. The slope is 1 for a careful rater, -1 for a reversed one and 0 for a
careless one, and the noise takes its standard deviation from a grid. Each such (slope, noise) is one component of a
mixture, and a rater's responsibilities are the posterior probabilities that they belong to each component.

Six hyperparameters, such as the typical noise and the share of careless raters, set the components' prior
probabilities. They are learnt by empirical Bayes, with one step towards their posterior mode in each iteration of the
fit. `hyper` is always an array of their values, in the order of `Hyperparameters`.

`MixturePrior` lets raters differ, and `HomogeneousPrior` takes them all to be alike. The fit calls `components`,
`log_prior` and `learn` on either.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from peerrank.stats.arrays import Bools, Floats, Ints


class Hyperparameters(NamedTuple):
    """What is learnt about the class as a whole. Each is a logarithm, so that it has no bounds."""

    log_noise: float
    """The noise of the typical careful rater."""
    log_noise_spread: float
    """The standard deviation of log noise between careful raters."""
    careless_log_odds: float
    """The odds of a careless rater against a careful one."""
    reversed_log_odds: float
    """The odds of a reversed rater against a careful one."""
    careless_log_noise: float
    """How much a careless rater's perceptions vary, as a multiple of a careful rater's."""
    careless_log_spread: float
    """The standard deviation of log noise between careless raters.

    This and `careless_log_noise` only divide the careless share among careless components. `ranker_components` has just
    one, so there they have no effect.
    """


PRIOR_MEAN = np.array(
    Hyperparameters(
        log_noise=-0.5,
        log_noise_spread=-1.5,
        careless_log_odds=-3.0,
        reversed_log_odds=-5.0,
        careless_log_noise=0.0,
        careless_log_spread=-1.5,
    )
)
"""The means of the hyperparameters' Gaussian prior."""
PRIOR_SD = np.array(
    Hyperparameters(
        log_noise=1.0,
        log_noise_spread=0.7,
        careless_log_odds=1.0,
        reversed_log_odds=1.2,
        careless_log_noise=0.25,
        careless_log_spread=0.5,
    )
)
"""The standard deviations of that prior."""

NOISE_GRID = np.exp(np.linspace(-2.4, 1.6, 10))
"""The noise of the careful components, in standard deviations of quality."""
REVERSED_NOISE_GRID = NOISE_GRID[3:-1:3]
"""The noise of the reversed components."""
MIN_NOISE_SPREAD = 0.08
"""The least spread of log noise. With less, the grid could not follow the typical noise smoothly."""
HYPER_TOL = 0.05
"""`learn_until_settled` stops once no hyperparameter moves by this much."""
LOG_NOISE_STEP = 0.02
"""The step in log noise with which `HomogeneousPrior` takes finite differences."""


class MixtureComponents(NamedTuple):
    """The types of rater. Both arrays have shape (n_components,)."""

    slope: Floats
    noise: Floats
    """The standard deviation of the noise."""

    def correlation(self) -> Floats:
        """Return the correlation between what a rater perceives and quality, whose variance is 1."""
        return self.slope / np.hypot(self.slope, self.noise)


def ranker_components() -> MixtureComponents:
    """Return the grid of components: the careful ones, then the reversed ones, then a single careless one."""
    slope = np.repeat([1.0, -1.0, 0.0], [len(NOISE_GRID), len(REVERSED_NOISE_GRID), 1])
    return MixtureComponents(slope, np.concatenate([NOISE_GRID, REVERSED_NOISE_GRID, [1.0]]))


@dataclass(frozen=True)
class MixturePrior:
    """The prior for raters who differ. Raters who earned the same weight elsewhere form a group, with one prior."""

    grid: MixtureComponents
    group: Ints
    """Shape (n_raters,): each rater's group."""
    prior_weights: Floats
    """Shape (n_groups,): the weight that the group's raters earned elsewhere, or NaN for none."""

    @classmethod
    def for_raters(cls, n_raters: int, prior_weights: Floats | None = None) -> "MixturePrior":
        """Group the raters by their `prior_weights`, which are rounded so that there are few groups."""
        weights = np.full(n_raters, np.nan) if prior_weights is None else prior_weights
        rounded_roots = np.round(np.sqrt(np.clip(weights, 0, 25)) * 50) / 50
        distinct_roots, group = np.unique(rounded_roots, return_inverse=True)
        return cls(ranker_components(), group, distinct_roots**2)

    def components(self, hyper: Floats) -> MixtureComponents:
        """Return the grid, which does not depend on the hyperparameters."""
        return self.grid

    def log_prior(self, hyper: Floats) -> Floats:
        """Return the log prior of each component, with shape (n_groups, n_components)."""
        typical_noise = np.exp(Hyperparameters(*hyper).log_noise)
        relative_precision = (self.grid.slope * typical_noise / self.grid.noise) ** 2
        tilts = prior_weight_tilts(self.prior_weights, self.grid.slope > 0, relative_precision)
        return self._log_shares(hyper) + tilts

    def learn(self, hyper: Floats, log_likelihood: Floats, responsibilities: Floats) -> Floats:
        """Take one step of Fisher scoring towards the hyperparameters' posterior mode.

        `responsibilities` has shape (n_raters, n_components), and already holds all that `log_likelihood` says.
        """
        log_shares = self._log_shares(hyper)
        # These finite differences have shape (n_components, n_hyperparameters).
        component_gradient = (self._log_shares(hyper + 1e-6 * np.eye(len(hyper))) - log_shares).T / 1e-6
        rater_gradient = responsibilities @ component_gradient
        # The raters' gradients can understate the information, so add that of a few raters whose component is known.
        n_known_raters = 3 + 0.02 * len(responsibilities)
        known_information = n_known_raters * (component_gradient.T * np.exp(log_shares)) @ component_gradient
        information = rater_gradient.T @ rater_gradient + known_information + np.diag(PRIOR_SD**-2)
        gradient = rater_gradient.sum(axis=0) - (hyper - PRIOR_MEAN) / PRIOR_SD**2
        step = np.linalg.solve(information, gradient)
        # No hyperparameter moves by more than a half.
        return hyper + step / max(1, 2 * np.abs(step).max())

    def learn_until_settled(self, hyper: Floats, log_likelihood: Floats, max_steps: int) -> Floats:
        """Learn the hyperparameters from raters whose `log_likelihood` is fixed."""
        for _ in range(max_steps):
            responsibilities = softmax(log_likelihood + self.log_prior(hyper)[self.group], axis=1)
            previous = hyper
            hyper = self.learn(hyper, log_likelihood, responsibilities)
            if np.abs(hyper - previous).max() < HYPER_TOL:
                break
        return hyper

    def _log_shares(self, hyper: Floats) -> Floats:
        """Return the log of each component's share of the class.

        `hyper` has shape (..., n_hyperparameters), and the result has shape (..., n_components).
        """
        named = Hyperparameters(*np.clip(hyper, -12, 4).T[..., None])
        slope = self.grid.slope
        log_noise = np.log(self.grid.noise)

        # Among the components of one slope, log noise follows Student's t.
        careful_z = (log_noise - named.log_noise) / np.hypot(MIN_NOISE_SPREAD, np.exp(named.log_noise_spread))
        # A careless rater's perceptions vary as anybody's do: by quality and noise together.
        careless_offset = log_noise - np.log(np.hypot(1, np.exp(named.log_noise))) - named.careless_log_noise
        careless_z = careless_offset / np.hypot(2 * MIN_NOISE_SPREAD, np.exp(named.careless_log_spread))
        share_of_slope = _student_t_kernel(np.where(slope == 0, careless_z, careful_z))
        # The product with this matrix gives each component the sum over all those of its slope.
        share_of_slope /= share_of_slope @ (slope == slope[:, None])

        careful = share_of_slope * (slope > 0)
        careful = careful / careful.sum(axis=-1, keepdims=True)
        log_odds = np.select([slope == 0, slope < 0], [named.careless_log_odds, named.reversed_log_odds], -np.inf)
        not_careful = share_of_slope * np.exp(log_odds)
        # These odds are kept below 1, so that most raters are careful. Nothing else says which way is up.
        not_careful = not_careful / np.hypot(1, not_careful.sum(axis=-1, keepdims=True))
        shares = careful + not_careful
        return np.log(shares / shares.sum(axis=-1, keepdims=True))


@dataclass(frozen=True)
class HomogeneousPrior:
    """The prior for raters who are all careful and equally noisy. Only that noise is learnt.

    There are three components, and every rater belongs to the middle one. The likelihoods of the outer two, which have
    slightly less and slightly more noise, give the derivatives in the noise.
    """

    group: Ints
    """Shape (n_raters,): all zeros."""
    min_noise: float

    @classmethod
    def for_raters(cls, n_raters: int) -> "HomogeneousPrior":
        """Put all raters in one group, whose noise is at least the lowest of the mixture's grid."""
        return cls(np.zeros(n_raters, np.int64), NOISE_GRID[0])

    def components(self, hyper: Floats) -> MixtureComponents:
        """Return the raters' component between its two neighbours."""
        log_noise = Hyperparameters(*hyper).log_noise + LOG_NOISE_STEP * np.array([-1, 0, 1])
        return MixtureComponents(np.ones(3), np.hypot(self.min_noise, np.exp(log_noise)))

    def log_prior(self, hyper: Floats) -> Floats:
        """Return a log prior of shape (1, 3) that allows only the middle component."""
        return np.array([[-np.inf, 0, -np.inf]])

    def learn(self, hyper: Floats, log_likelihood: Floats, responsibilities: Floats) -> Floats:
        """Take one Newton step, of at most about a half, in log noise. `log_likelihood` has shape (n_raters, 3)."""
        with_less_noise, current, with_more_noise = log_likelihood.sum(axis=0)
        log_noise = hyper[0]
        gradient = (with_more_noise - with_less_noise) / (2 * LOG_NOISE_STEP)
        gradient -= (log_noise - PRIOR_MEAN[0]) / PRIOR_SD[0] ** 2
        curvature = (2 * current - with_less_noise - with_more_noise) / LOG_NOISE_STEP**2
        information = max(curvature, 2 * abs(gradient)) + PRIOR_SD[0] ** -2
        return np.append(log_noise + gradient / information, hyper[1:])


RaterPrior = MixturePrior | HomogeneousPrior


def prior_weight_tilts(prior_weights: Floats, is_careful: Bools, relative_precision: Floats) -> Floats:
    """Return what weights earned elsewhere add to each component's log prior, with shape (n_weights, n_components).

    An earlier weight is mostly evidence of care, and only a little of precision. A weight near 1 often means that
    little was known. Holding such raters to the typical noise would leave nothing to learn that noise from, so the
    prior is only tilted. A weight of NaN adds nothing. The model for scores uses this too.
    """
    weight = prior_weights[:, None]
    log_precision = np.log(np.clip(relative_precision, np.exp(-2), np.exp(2)))
    precision_tilt = 0.4 * np.log(np.clip(weight, 0.5, 4)) * log_precision
    care = np.minimum(weight, 1)
    return np.nan_to_num(np.where(is_careful, np.log(care + 0.01) + precision_tilt, np.log((1.05 - care) / 0.25)))


def _student_t_kernel(z: Floats) -> Floats:
    """Return the unnormalised density of Student's t with 10 degrees of freedom, whose tails allow for odd raters."""
    return (1 + z**2 / 10) ** -5.5
