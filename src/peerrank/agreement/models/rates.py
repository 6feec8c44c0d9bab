"""A label's rate, from a model's answers on all items and the people's on a random sample.

The method is prediction-powered inference with power tuning (PPI++; Angelopoulos, Duchi and Zrnic 2023). It starts
from the people's rate in the sample, and moves it by how much the model's rate differs outside the sample, as far as
the model is seen to follow the people.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from peerrank.coefficients.estimates import wilson_limits
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.numeric import normal_half_width

MIN_SAMPLE = 10
"""The model's items that people must have judged for a rate to be corrected."""
_FALSE_ALARM = 0.01
"""The chance that a random sample is said to differ from the other items."""
_MIN_EXPECTED = 5
"""The expected count from which the normal approximation is trusted, by the usual rule."""


class Rate(NamedTuple):
    """The columns of `rates.csv`: the corrected rate, the model's, the people's, and the items behind them."""

    rate: float
    low: float
    high: float
    model_rate: float
    sample_rate: float
    sample_low: float
    sample_high: float
    sample: int
    items: int


def corrected_rate(people: Floats, model: Floats, interval: float) -> Rate:
    """Estimate the share of all items to which the people would give a label.

    Both arrays have a value from 0 to 1 for each item. `people` is NaN outside the sample, and `model` where it gave no
    answer. A model may tend to skip the items of one label, so leaving them out would bias the rate. Those that people
    judged are therefore kept, with the model's mean in place of its answer.

    The interval is Wilson's on the effective sample size, so that it holds for a rare label. A tuned estimate is no
    noisier than the sample's own, so the interval is kept within the width of the sample's.
    """
    kept = ~(np.isnan(people) & np.isnan(model))
    sampled = ~np.isnan(people[kept])
    model = np.nan_to_num(model[kept], nan=float(np.nanmean(model)))
    truth = people[kept][sampled]
    n = len(truth)
    sample_rate = float(truth.mean())
    rate, variance = _tuned_estimate(truth, model, sampled)

    effective_n = max(rate * (1 - rate) / variance, n) if variance > 0 else n
    (low, sample_low), (high, sample_high) = wilson_limits(
        np.array([rate, sample_rate]), np.array([effective_n, n]), interval
    )
    max_width = sample_high - sample_low
    if n * sample_rate * (1 - sample_rate) >= _MIN_EXPECTED:  # The textbook interval holds too, and may be narrower.
        max_width = min(max_width, 2 * normal_half_width(interval) * np.sqrt(sample_rate * (1 - sample_rate) / n))
    shrink = min(1.0, max_width / (high - low) * (1 - 1e-12))
    return Rate(
        rate=rate,
        low=rate - shrink * (rate - low),
        high=rate + shrink * (high - rate),
        model_rate=float(model.mean()),
        sample_rate=sample_rate,
        sample_low=sample_low,
        sample_high=sample_high,
        sample=n,
        items=len(model),
    )


def _tuned_estimate(truth: Floats, model: Floats, sampled: Bools) -> tuple[float, float]:
    """Return the PPI++ estimate and its variance. `truth` has the people's values on the `sampled` items."""
    n = len(truth)
    sample_rate = float(truth.mean())
    inside = model[sampled]
    outside = model[~sampled]
    if not (len(outside) and model.var() > 0):
        return sample_rate, truth.var() / n
    covariance = np.mean((truth - sample_rate) * (inside - inside.mean()))
    # This is the tuned weight, the paper's lambda. It is 0 for a model whose answers say nothing of the people's.
    weight = np.clip(covariance / (model.var(ddof=1) * len(model) / len(outside)), 0.0, 1.0)
    rate = float(np.clip(sample_rate + weight * (outside.mean() - inside.mean()), 0.0, 1.0))
    # A sample with no mistake of the model's in it does not show that the model makes none, hence the floor.
    residual_variance = max((truth - weight * inside).var(), 1 / n)
    return rate, residual_variance / n + weight**2 * outside.var() / len(outside)


def sample_differs(sampled: Bools, features: Iterable[Ints]) -> Bools:
    """Tell for each feature whether the sampled items differ from the rest, with Bonferroni's correction.

    A feature has a code for each item, or -1.
    """
    p_values = np.array([_pearson_p_value(sampled, code) for code in features])
    return p_values < _FALSE_ALARM / len(p_values)


def _pearson_p_value(sampled: Bools, code: Ints) -> float:
    """Test by Pearson's chi-square whether every code is sampled at the same rate. Rare codes are pooled."""
    n_sampled = np.bincount(code[sampled & (code >= 0)], minlength=code.max() + 1)
    n_items = np.bincount(code[code >= 0], minlength=code.max() + 1)
    share = n_sampled.sum() / max(n_items.sum(), 1)

    def is_common(counts: Ints) -> Bools:
        return counts * min(share, 1 - share) >= _MIN_EXPECTED

    common = is_common(n_items)
    n_sampled = np.append(n_sampled[common], n_sampled[~common].sum())
    n_items = np.append(n_items[common], n_items[~common].sum())
    counted = is_common(n_items)
    statistic = np.sum((n_sampled - n_items * share)[counted] ** 2 / (n_items * share * (1 - share))[counted])
    return float(chdtrc(max(np.count_nonzero(n_items) - 1, 1), statistic))
