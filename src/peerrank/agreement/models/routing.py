"""Which of a model's items should go to people, and the accuracy that each share of them buys.

An item's risk is the model's error rate on items like it: those with the same label and the same signal, which is
the model's own confidence or the number of other models that agree.
"""

import numpy as np
import pandas as pd

from peerrank.agreement.coefficients.estimates import wilson_limits
from peerrank.data.ids import compact
from peerrank.data.ratings import sums
from peerrank.stats.arrays import Floats, Ints

MIN_CHECKED = 30
SHARES = np.arange(21) / 20
_FOLDS = 10
_PSEUDO_ITEMS = 10.0


def error_risk(signal: Ints, label: Ints, wrong: Floats) -> Floats:
    """`wrong` is 0 or 1, or NaN where no people checked. A cell's rate is shrunk to its signal's, and that to all."""
    checked = ~np.isnan(wrong)
    risk = np.full(len(wrong), (wrong[checked].sum() + 0.5) / (checked.sum() + 1))
    labels = int(label.max()) + 1
    for cell in signal, compact(signal * labels + label, (int(signal.max()) + 1) * labels)[0]:
        errors, count = sums(cell, np.nan_to_num(wrong)), sums(cell, checked)
        risk = (errors[cell] + _PSEUDO_ITEMS * risk) / (count[cell] + _PSEUDO_ITEMS)
    return risk


def routing_curve(signal: Ints, label: Ints, wrong: Floats, interval: float, seed: int) -> pd.DataFrame:
    """Accuracy when the riskiest items go to people, who count as right. No item's own outcome sets its risk."""
    checked = ~np.isnan(wrong)
    signal, label, wrong = signal[checked], label[checked], wrong[checked]
    fold = np.random.default_rng(seed).permutation(len(wrong)) % _FOLDS
    risk = np.zeros(len(wrong))
    for held in fold == np.c_[:_FOLDS]:
        risk[held] = error_risk(signal, label, np.where(held, np.nan, wrong))[held]

    # Items of equal risk are drawn by lot, which joins their ends by a straight line.
    tier = np.unique(-risk, return_inverse=True)[1]
    routed, mended = (np.append(0, np.cumsum(sums(tier, part))) / len(wrong) for part in (None, wrong))
    accuracy = np.minimum(1 - wrong.mean() + np.interp(SHARES, routed, mended), 1.0)
    low, high = wilson_limits(accuracy, np.full(len(SHARES), float(len(wrong))), interval)
    low[-1] = 1.0
    at_random = 1 - wrong.mean() * (1 - SHARES)
    return pd.DataFrame({"share": SHARES, "accuracy": accuracy, "low": low, "high": high, "at_random": at_random})
