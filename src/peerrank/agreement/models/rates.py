"""A label's rate from a model's answers on all items and people's on a random sample.

Prediction-powered inference with power tuning (PPI++; Angelopoulos, Duchi and Zrnic 2023): the people's rate in the
sample, moved by how the model's rate differs outside it, as far as the model is seen to follow the people.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from peerrank.agreement.coefficients.estimates import wilson_limits
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.numeric import z_of

MIN_SAMPLE = 10
_FALSE_ALARM = 0.01
_MIN_EXPECTED = 5


class Rate(NamedTuple):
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
    """Each has a value from 0 to 1 for each item, or NaN: `people` outside the sample, `model` where it gave no answer.

    What a model skips may be of one label, so the sample keeps those items, with the model's mean for its answer.

    The interval is Wilson's on the effective sample size, so that it holds for a rare label. A tuned estimate is no
    noisier than the sample's own, so the interval is kept within the width of the sample's.
    """
    kept = ~(np.isnan(people) & np.isnan(model))
    sampled, model = ~np.isnan(people[kept]), np.nan_to_num(model[kept], nan=float(np.nanmean(model)))
    truth, inside, outside = people[kept][sampled], model[sampled], model[~sampled]
    n, alone = len(truth), float(truth.mean())
    rate, variance = alone, truth.var() / n
    if len(outside) and model.var() > 0:
        covariance = np.mean((truth - alone) * (inside - inside.mean()))
        weight = np.clip(covariance / (model.var(ddof=1) * len(model) / len(outside)), 0.0, 1.0)
        rate = float(np.clip(alone + weight * (outside.mean() - inside.mean()), 0.0, 1.0))
        # A sample with no mistake of the model's in it does not show that the model makes none.
        variance = max((truth - weight * inside).var(), 1 / n) / n + weight**2 * outside.var() / len(outside)

    effective = max(rate * (1 - rate) / variance, n) if variance > 0 else n
    low, high = wilson_limits(np.array([rate, alone]), np.array([effective, n]), interval)
    widest = high[1] - low[1]
    if n * alone * (1 - alone) >= _MIN_EXPECTED:  # The textbook interval holds too.
        widest = min(widest, 2 * z_of(interval) * np.sqrt(alone * (1 - alone) / n))
    scale = min(1.0, widest / (high[0] - low[0]) * (1 - 1e-12))
    limits = rate - scale * (rate - low[0]), rate + scale * (high[0] - rate)
    return Rate(rate, *limits, float(model.mean()), alone, low[1], high[1], n, len(model))


def unlike_the_rest(sampled: Bools, features: Iterable[Ints]) -> Bools:
    """Whether the sample differs in each feature (a code an item, or -1), by Pearson's test with Bonferroni's bar."""
    p_values = []
    for code in features:
        inside, total = (np.bincount(code[kept & (code >= 0)], minlength=code.max() + 1) for kept in (sampled, True))
        share = inside.sum() / max(total.sum(), 1)
        common = total * min(share, 1 - share) >= _MIN_EXPECTED
        inside, total = (np.append(counts[common], counts[~common].sum()) for counts in (inside, total))
        common = total * min(share, 1 - share) >= _MIN_EXPECTED
        statistic = np.sum((inside - total * share)[common] ** 2 / (total * share * (1 - share))[common])
        p_values.append(chdtrc(max(np.count_nonzero(total) - 1, 1), statistic))
    return np.array(p_values) < _FALSE_ALARM / len(p_values)
