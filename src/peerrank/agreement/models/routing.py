"""Which of a model's items should go to people, and the accuracy that each share of them buys.

An item's risk is the model's error rate on the items that have the same signals: the number of models that agree, the
model's own confidence if it is known, and its label.
"""

import numpy as np
import pandas as pd

from peerrank.coefficients.estimates import wilson_limits
from peerrank.data.ratings import group_sums
from peerrank.stats.arrays import Floats, Ints

MIN_CHECKED = 30
"""The model's items that people must have judged for its risks to be estimated."""
_ROUTED_SHARES = np.arange(21) / 20
"""The shares of the items, from none to all, at which the curve is given."""
_FOLDS = 10
"""The folds of the cross-validation."""
_PSEUDO_ITEMS = 10.0
"""How many items draw a cell's error rate towards that of the cell that it was split from."""


def error_risk(signals: Ints, wrong: Floats) -> Floats:
    """Return the probability that the model is wrong on each item.

    `signals` has shape (n_signals, n_items). `wrong` is 1 or 0, or NaN where no people checked. All items start in one
    cell, and each signal in turn splits the cells.
    """
    checked = ~np.isnan(wrong)
    risk = np.full(len(wrong), (wrong[checked].sum() + 0.5) / (checked.sum() + 1))
    cell = np.zeros(len(wrong), dtype=np.int64)
    for signal in signals:
        _, cell = np.unique(cell * (signal.max() + 1) + signal, return_inverse=True)
        n_errors = group_sums(cell, np.nan_to_num(wrong))
        n_checked = group_sums(cell, checked)
        risk = (n_errors[cell] + _PSEUDO_ITEMS * risk) / (n_checked[cell] + _PSEUDO_ITEMS)
    return risk


def routing_curve(signals: Ints, wrong: Floats, interval: float, seed: int) -> pd.DataFrame:
    """Return the accuracy when each share of the riskiest items goes to people, who count as right.

    Risks are cross-validated, so that no item's own outcome sets its risk.
    """
    checked = ~np.isnan(wrong)
    signals = signals[:, checked]
    wrong = wrong[checked]
    n_items = len(wrong)
    fold_of_item = np.random.default_rng(seed).permutation(n_items) % _FOLDS
    risk = np.zeros(n_items)
    for fold in range(_FOLDS):
        held_out = fold_of_item == fold
        risk[held_out] = error_risk(signals, np.where(held_out, np.nan, wrong))[held_out]

    # Items of equal risk form a tier, and would be drawn by lot, so the curve is straight within a tier.
    _, tier = np.unique(-risk, return_inverse=True)
    share_routed = np.append(0, np.cumsum(group_sums(tier, None))) / n_items
    share_corrected = np.append(0, np.cumsum(group_sums(tier, wrong))) / n_items
    accuracy = np.minimum(1 - wrong.mean() + np.interp(_ROUTED_SHARES, share_routed, share_corrected), 1.0)
    low, high = wilson_limits(accuracy, np.full(len(_ROUTED_SHARES), float(n_items)), interval)
    low[-1] = 1.0  # With every item sent to people, there is no doubt.
    at_random = 1 - wrong.mean() * (1 - _ROUTED_SHARES)
    return pd.DataFrame(
        {"share": _ROUTED_SHARES, "accuracy": accuracy, "low": low, "high": high, "at_random": at_random}
    )
