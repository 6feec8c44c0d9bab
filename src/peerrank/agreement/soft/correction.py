"""The share correction: estimate how many pairs mean the same, in place of averaging their scores.

A mean of scores is pulled to the middle, since synonyms score below 1 and near misses above 0. Here EM finds the
shares of the calibration's kinds that best explain the pairs (Saerens, Latinne and Decaestecker, 2002).
"""

from dataclasses import dataclass

import numpy as np

from peerrank.agreement.soft.calibration import Calibration
from peerrank.agreement.soft.shares import OpenPairs, Share
from peerrank.similarity.nli import Entailment
from peerrank.stats.arrays import Bools, Floats, Ids, Ints

_PRIOR_PAIRS = 0.05
"""Of each kind. It keeps a share off zero, where EM would crawl."""
_RESAMPLES = 100


@dataclass(frozen=True, eq=False)
class Corrector:
    measure: Entailment
    calibration: Calibration
    texts: Ids

    def fit(self, pairs: OpenPairs) -> "Correction":
        likelihood, differ = self.likelihoods(pairs.first, pairs.second)
        shares = mixture_shares(likelihood[differ], pairs.weight[None, differ])[0]
        return Correction(self, pairs, shares, likelihood, differ)

    def likelihoods(self, first: Ints, second: Ints) -> tuple[Floats, Bools]:
        """Also which pairs differ by more than case and spacing. The others are the same for certain."""
        one, other = (
            np.array([self.measure.prepare(text) for text in self.texts[side]], dtype=object)
            for side in (first, second)
        )
        differ = np.asarray(one != other, dtype=bool)
        likelihood = np.zeros((len(first), len(self.calibration.kinds)))
        likelihood[:, 0] = 1
        if differ.any():
            likelihood[differ] = self.calibration.likelihoods(self.measure, list(one[differ]), list(other[differ]))
        return likelihood, differ


@dataclass(frozen=True, eq=False)
class Correction:
    """The kinds' shares among some open pairs."""

    corrector: Corrector
    pairs: OpenPairs
    shares: Floats
    likelihood: Floats
    differ: Bools

    @property
    def same(self) -> Floats:
        """The probability that each of the open pairs means the same."""
        return self._posterior(self.likelihood)

    def same_at(self, first: Ints, second: Ints) -> Floats:
        return self._posterior(self.corrector.likelihoods(first, second)[0])

    def share(self, seed: int | None) -> Share:
        """Its variance comes from resampling the pairs, and is skipped without a seed."""
        value = self.pairs.known + float(self.pairs.weight @ self.same)
        if seed is None or not self.differ.any():
            return Share(value, 0.0)
        weight, same = self.pairs.weight[self.differ], self.same[self.differ]
        resampled = weight * np.random.default_rng(seed).exponential(size=(_RESAMPLES, len(weight)))
        spread = (weight.sum() * mixture_shares(self.likelihood[self.differ], resampled)[:, 0]).var()
        # Part of that spread is the sampling of items, which kappa's interval has already.
        mean = weight @ same / weight.sum()
        return Share(value, float(max(spread - weight @ weight * mean * (1 - mean), weight**2 @ (same * (1 - same)))))

    def _posterior(self, likelihood: Floats) -> Floats:
        return likelihood[:, 0] * self.shares[0] / (likelihood @ self.shares)


def mixture_shares(likelihood: Floats, weights: Floats, max_iter: int = 2_000, tol: float = 1e-6) -> Floats:
    """The kinds' shares of greatest likelihood, for each row of weights on the pairs."""
    pairs, kinds = likelihood.shape
    shares = np.full((len(weights), kinds), 1 / kinds)
    if pairs == 0:
        return shares
    counts = weights * pairs / weights.sum(axis=1, keepdims=True)
    for _ in range(max_iter):
        before = shares
        expected = shares * ((counts / (shares @ likelihood.T)) @ likelihood)
        shares = (expected + _PRIOR_PAIRS) / (pairs + kinds * _PRIOR_PAIRS)
        if np.abs(shares - before).max() < tol:
            break
    return shares
