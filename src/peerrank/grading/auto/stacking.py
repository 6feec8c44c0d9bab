"""How far the full model for scores may move the grades from the simple model's (stacking: Wolpert, 1992)."""

import numpy as np
from scipy.special import softmax

from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.numeric import mean_by, median_by

DECISIVE = 0.2
"""A model whose weight would be less than this is left out."""
REFUTED = 1.25
"""The full model says nothing of the raters once its squared error is this many times the simple one's."""
MIN_CAREFUL = 0.45
DF_SCALE = 4.5
"""With this many repeated reviews, grades may move by about two thirds of their standard deviation."""


def stacking_weight(
    score: Floats, simple: Floats, full: Floats, careful: Floats, *, confirmed: bool = False
) -> tuple[float, bool]:
    """The full model's share in the blend that best predicts held-out scores: its posterior mean, under a flat prior.

    All are by score. `simple` and `full` are the item's grade without that score, NaN for none. Grades stand for what
    `careful` raters give, so a score counts by that probability, unless the full model believes only a minority
    that staff grades have not `confirmed`. Also says whether the scores refute the full model.
    """
    held = ~np.isnan(simple)
    weight = careful[held] if confirmed or careful.mean() > MIN_CAREFUL else np.ones(held.sum())
    miss, step = (score - simple)[held], (full - simple)[held]
    shares = np.linspace(0, 1, 101)
    loss = weight @ miss**2 - 2 * shares * (weight @ (miss * step)) + shares**2 * (weight @ step**2)
    share = shares @ softmax(-(weight.sum() + 1e-9) / 2 * np.log(np.maximum(loss, 1e-12)))
    return float(np.clip((share - DECISIVE) / (1 - 2 * DECISIVE), 0, 1)), bool(loss[-1] > REFUTED * loss[0])


def most_weight(simple: Floats, full: Floats, df: int) -> float:
    """A limit on that share where few reviews are repeats: only those tell noise from quality. Both are by item."""
    distance = np.sqrt(np.mean((full - simple) ** 2))
    if df > 5 * DF_SCALE or distance == 0:
        return float(df > 0)
    return float(min(1, -np.expm1(-df / DF_SCALE) * simple.std() / distance))


def defensible_range(score: Floats, item: Ints, simple: Floats) -> tuple[Floats, Floats]:
    """By item: the lowest and highest grade that its reviews can bear (limited translation: Efron and Morris).

    The range holds its mean, its median and the `simple` model's result, and reaches as far beyond them as reviews of
    one item usually differ, or by two standard errors of the mean if that is more.
    """
    count, mean = np.bincount(item), mean_by(item, score)
    within = np.sum((score - mean[item]) ** 2) / max(len(score) - len(count), 1)
    reach, plain = np.sqrt(within * np.maximum(1, 4 / count)), [mean, median_by(item, score), simple]
    return np.min(plain, axis=0) - reach, np.max(plain, axis=0) + reach
