"""Pairs of students who mark each other up. It is evidence for a person to read, and changes no grade.

A review's excess is its score less what the item's other reviews and the rater's other reviews predict. A pair's
excesses are pooled into one z. Among all pairs who reviewed each other, Benjamini and Hochberg's (1995) step-up rule
then names those that chance does not explain.
"""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from peerrank.data.questions import ItemKey, Scores
from peerrank.grading.auto.scores.scales import scales_of
from peerrank.grading.questions import author_codes
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.numeric import max_by, mean_by, sum_by

FALSE_DISCOVERY_RATE = 0.15
MAX_FALSE_PAIRS = 0.8
"""Expected by chance, however many are named."""
MIN_Z_EACH_WAY, SUSPECT_Z = 0.5, 2.0
MARKUP = 2.5
"""In standard deviations of the noise. A review counts for less where the top of the scale would hide this much."""
MIN_DF = 10
"""Reviews beyond one for each item and rater. With fewer, the noise is too little known to name anybody."""
MIN_NOISE = 0.5
"""In steps of the scale: where raters agree exactly, a single point more is still no evidence."""
POOLING = 12
"""A rater's noise is blended with this many reviews at the noise of all raters."""
COLUMNS = ["rater", "friend", "reviews", "gave", "received", "z"]


def find_friends(scores: Scores, authors: Mapping[ItemKey, Iterable[str]]) -> pd.DataFrame:
    """A row a pair, the clearest first. `gave` and `received` are the mean excess each way, on the scores' scale."""
    row, pair, way, couples = _mutual_reviews(scores, *author_codes(scores, authors))
    task = scores.item_task[scores.item]
    df = len(scores) - len(scores.items) - len(scores.raters)
    if not len(row) or df < MIN_DF or scores.anonymous or np.ptp(scores.score) == 0:
        return pd.DataFrame(columns=COLUMNS)
    from scipy.special import ndtr

    centred = (scores.score - mean_by(task, scores.score)[task]) * (-1 if scores.lower_is_better else 1)
    unit = np.sqrt(mean_by(task, centred**2))[task] + 1e-12
    score, trusted, cell = centred / unit, np.ones(len(task)), 2 * pair + way
    top = max_by(task, score)[task]
    least_noise = MIN_NOISE * float(np.median(scales_of(scores).step[task] / unit))
    for _ in range(3):  # Friends' scores would pass for leniency, and for the other raters' harshness.
        excess, variance, noise = _excess(score, scores.item, scores.rater, trusted, least_noise)
        visible = np.clip((top - score + excess) / (MARKUP * noise), 0.05, 1)
        evidence, information = (
            sum_by(cell, part[row], 2 * len(couples)).reshape(-1, 2)
            for part in (visible * excess / variance, visible**2 / variance)
        )
        z = evidence.sum(axis=1) / np.sqrt(information.sum(axis=1) + 1e-12)
        mutual = (evidence > MIN_Z_EACH_WAY * np.sqrt(information)).all(axis=1)
        trusted[:] = 1
        trusted[row[(mutual & (z > SUSPECT_Z))[pair]]] = 0

    order = np.argsort(np.where(mutual, -z, np.inf), kind="stable")[: mutual.sum()]
    allowed = np.minimum(FALSE_DISCOVERY_RATE * np.arange(1, len(order) + 1), MAX_FALSE_PAIRS)
    named = order[: np.flatnonzero(ndtr(-z[order]) * len(couples) <= allowed).max(initial=-1) + 1]
    gave, received = mean_by(cell, (excess * unit)[row]).reshape(-1, 2)[named].T.round(4)
    names = scores.raters[couples[named]].T
    return pd.DataFrame(
        dict(zip(COLUMNS, [*names, np.bincount(pair)[named], gave, received, z[named].round(2)], strict=True))
    )


def _mutual_reviews(scores: Scores, owned: Ints, owner: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """The rows of the reviews within pairs who reviewed each other, with their pair and direction; and the pairs."""
    reviews = pd.DataFrame({"row": np.arange(len(scores)), "item": scores.item, "rater": scores.rater})
    reviews = reviews[np.bincount(scores.item)[scores.item] > 1].merge(pd.DataFrame({"item": owned, "author": owner}))
    row, rater, author = (reviews[name].to_numpy() for name in ("row", "rater", "author"))
    size = len(scores.raters)
    mutual = np.isin(rater * size + author, author * size + rater) & (rater != author)
    keys, pair = np.unique((np.minimum(rater, author) * size + np.maximum(rater, author))[mutual], return_inverse=True)
    return row[mutual], pair, (rater > author)[mutual].astype(np.int64), np.column_stack(np.divmod(keys, size))


def _excess(
    score: Floats, item: Ints, rater: Ints, trusted: Floats, least_noise: float
) -> tuple[Floats, Floats, float]:
    """By score: how far it lies above its prediction from the other `trusted` ones, and the variance of that.

    Items are fixed effects, or two strong students would seem to be friends. Biases are random effects. The last
    value is the standard deviation of the noise.
    """

    def of_others(group: Ints, values: Floats) -> Floats:
        return sum_by(group, values)[group] - values

    bias, bias_variance, noise, between = np.zeros(len(score)), np.zeros(len(score)), 0.3, 0.1
    scatter = np.ones(len(score))
    for _ in range(6):
        weight = (trusted + 1e-6) / (noise * scatter + bias_variance)
        item_variance = 1 / (of_others(item, weight) + 1e-9)
        residual = score - of_others(item, weight * (score - bias)) * item_variance
        weight = trusted / (noise * scatter + item_variance)
        bias_variance = 1 / (of_others(rater, weight) + 1 / between)
        bias = of_others(rater, weight * residual) * bias_variance
        excess, variance = residual - bias, noise * scatter + item_variance + bias_variance
        known = trusted * (item_variance < 1e3)
        # Leaving the suspects out must not make the rest seem tidier than they are, so theirs count up to a limit.
        surprise = np.minimum(excess**2 / variance, np.where(trusted > 0, 16, SUSPECT_Z**2)) * (item_variance < 1e3)
        noise = max(noise * (surprise.sum() + 1) / (np.count_nonzero(item_variance < 1e3) + 1), least_noise**2, 1e-3)
        between = float(np.mean(bias**2 + bias_variance))
        scatter = np.maximum(
            (of_others(rater, known * surprise * scatter) + POOLING) / (of_others(rater, known) + POOLING), 1
        )
    return excess, variance, float(np.sqrt(noise))
