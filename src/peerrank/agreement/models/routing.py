"""Which of a model's items should go to people, and the accuracy that each share of them buys.

An item's risk is the model's error rate on items like it: those with the same signals, which are the number of
models that agree, the model's own confidence if it is known, and its label.
"""

import numpy as np
import pandas as pd

from peerrank.agreement.coefficients.estimates import wilson_limits
from peerrank.data.ratings import sums
from peerrank.stats.arrays import Floats, Ints

MIN_CHECKED = 30
SHARES = np.arange(21) / 20
_FOLDS = 10
_PSEUDO_ITEMS = 10.0


def error_risk(signals: Ints, wrong: Floats) -> Floats:
    """`wrong` is 0 or 1, or NaN where no people checked. Each signal splits the cells, which shrink to their parent."""
    checked = ~np.isnan(wrong)
    risk = np.full(len(wrong), (wrong[checked].sum() + 0.5) / (checked.sum() + 1))
    cell = np.zeros(len(wrong), dtype=np.int64)
    for signal in signals:
        cell = np.unique(cell * (signal.max() + 1) + signal, return_inverse=True)[1]
        errors, count = sums(cell, np.nan_to_num(wrong)), sums(cell, checked)
        risk = (errors[cell] + _PSEUDO_ITEMS * risk) / (count[cell] + _PSEUDO_ITEMS)
    return risk


def routing_curve(signals: Ints, wrong: Floats, interval: float, seed: int) -> pd.DataFrame:
    """Accuracy when the riskiest items go to people, who count as right. No item's own outcome sets its risk."""
    checked = ~np.isnan(wrong)
    signals, wrong = signals[:, checked], wrong[checked]
    fold = np.random.default_rng(seed).permutation(len(wrong)) % _FOLDS
    risk = np.zeros(len(wrong))
    for held in fold == np.c_[:_FOLDS]:
        risk[held] = error_risk(signals, np.where(held, np.nan, wrong))[held]

    # Items of equal risk are drawn by lot, which joins their ends by a straight line.
    tier = np.unique(-risk, return_inverse=True)[1]
    routed, mended = (np.append(0, np.cumsum(sums(tier, part))) / len(wrong) for part in (None, wrong))
    accuracy = np.minimum(1 - wrong.mean() + np.interp(SHARES, routed, mended), 1.0)
    low, high = wilson_limits(accuracy, np.full(len(SHARES), float(len(wrong))), interval)
    low[-1] = 1.0
    at_random = 1 - wrong.mean() * (1 - SHARES)
    return pd.DataFrame({"share": SHARES, "accuracy": accuracy, "low": low, "high": high, "at_random": at_random})
