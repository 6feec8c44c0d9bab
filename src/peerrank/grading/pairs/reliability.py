"""The figures that studies of comparative judgement report, as R's `sirt::btm` gives them.

They rest on a Bradley-Terry fit of their own, whatever the method: no prior, all judges alike, and an item's w wins
in m comparisons counted as 0.3 + (m - 0.6) w / m. Scale separation reliability (SSR) is the share of the scores'
variance that is not error (Bramley, 2015). Infit is the weighted mean square of Wright and Masters (1982).
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from peerrank.grading.pairs.votes import Votes
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.compiled import kernel
from peerrank.stats.numeric import centred_by, sum_by

EPSILON = 0.3
MAX_SPLITS, MIN_SPLITS, SPLIT_VOTES = 100, 5, 2_000_000
"""Larger studies are split fewer times: their halves vary less."""
ADAPTIVE_CORRELATION, ADAPTIVE_Z = 0.15, 4.0
"""Between the scores of a pair's two items. Random pairing gives about 0."""


class Figures(NamedTuple):
    ssr: float
    split_half: float
    """Either is NaN where there is too little to tell."""
    adaptive: bool
    item_infit: Floats
    rater_infit: Floats


def figures_of(votes: Votes, task: Ints, raters: int, *, anonymous: bool, seed: int) -> Figures:
    count, wins = sum_by(votes.pair, np.ones(len(votes.won))), sum_by(votes.pair, votes.won)
    score, information = adjusted_fit(votes, task, count, wins, max_iter=1000, tol=1e-5)
    seen = information > 0
    variance = score @ score / max(seen.sum() - len(np.unique(task[seen])), 1)
    chance = expit(votes.gap(score))
    squares, expected = (votes.won - chance) ** 2, votes.dispersion(chance) * chance * (1 - chance)
    with np.errstate(invalid="ignore"):
        item_infit = votes.by_item(squares) / votes.by_item(expected)
        rater_infit = sum_by(votes.rater, squares, raters) / sum_by(votes.rater, expected, raters)
    left, right = score[votes.ends[0]], score[votes.ends[1]]
    alike = 2 * count @ (left * right) / (count @ (left**2 + right**2) + 1e-300)
    return Figures(
        ssr=float(1 - np.mean(1 / information[seen]) / variance) if variance > 1e-12 else math.nan,
        split_half=_split_half(votes, task, np.arange(len(chance)) if anonymous else votes.rater, count, wins, seed),
        adaptive=bool(alike > max(ADAPTIVE_CORRELATION, ADAPTIVE_Z / math.sqrt(len(chance)))),
        item_infit=item_infit,
        rater_infit=rater_infit,
    )


def more_needed(freedom: int, reliability: float, wanted: float) -> int | None:
    """The further judgements for the `wanted` reliability, by the Spearman-Brown formula. None if it is too early.

    What it lengthens is the `freedom`: the votes, less one for each item's score.
    """
    if not reliability > 0.05 or freedom <= 0:
        return None
    return max(math.ceil(freedom * (wanted / (1 - wanted) * (1 - reliability) / reliability - 1)), 0)


def adjusted_fit(
    votes: Votes, task: Ints, count: Floats, wins: Floats, *, max_iter: int, tol: float
) -> tuple[Floats, Floats]:
    """Each item's score about its task's mean, and its information; 0 if it was not met. The data are by pair."""
    used = count > 0
    left, right, count, wins = votes.ends[0][used], votes.ends[1][used], count[used], wins[used]
    met = sum_by(left, count, votes.items) + sum_by(right, count, votes.items)
    won = sum_by(left, wins, votes.items) + sum_by(right, count - wins, votes.items)
    target = EPSILON + (met - 2 * EPSILON) * won / np.maximum(met, 1)
    share = (met > 0) / np.maximum(sum_by(task, met > 0), 1)[task]
    score, information, step, strength = np.zeros((4, votes.items))
    _iterate(
        left,
        right,
        count,
        target,
        task,
        share,
        max_iter,
        tol,
        score,
        information,
        step,
        strength,
        np.zeros(task.max() + 1),
    )
    return score, information


@kernel
def _iterate(
    left: Ints,
    right: Ints,
    count: Floats,
    target: Floats,
    task: Ints,
    share: Floats,
    max_iter: int,
    tol: float,
    score: Floats,
    information: Floats,
    step: Floats,
    strength: Floats,
    centre: Floats,
) -> None:
    """Damped Newton steps in each score on its own, centred every time. `share` is an item's in its task's mean."""
    for _ in range(max_iter):
        for item in range(len(score)):
            step[item], information[item], strength[item], centre[task[item]] = (
                target[item],
                0.0,
                math.exp(score[item]),
                0.0,
            )
        for pair in range(len(count)):
            one, other = left[pair], right[pair]
            chance = strength[one] / (strength[one] + strength[other])
            step[one] -= count[pair] * chance
            step[other] -= count[pair] * (1 - chance)
            information[one] += count[pair] * chance * (1 - chance)
            information[other] += count[pair] * chance * (1 - chance)
        for item in range(len(score)):
            step[item] = 0.85 * step[item] / (information[item] + 1e-12)
            step[item] = 2.0 if step[item] > 2 else -2.0 if step[item] < -2 else step[item]
            centre[task[item]] += share[item] * step[item]
        moving = False
        for item in range(len(score)):
            if share[item]:
                score[item] += step[item] - centre[task[item]]
                moving = moving or abs(step[item] - centre[task[item]]) > tol
        if not moving:
            break


def _split_half(votes: Votes, task: Ints, judge: Ints, count: Floats, wins: Floats, seed: int) -> float:
    """The median correlation between the fits of two random halves of the judges, over the items that both met."""
    generator, judges, correlations = np.random.default_rng(seed), np.flatnonzero(np.bincount(judge)), []
    for _ in range(int(np.clip(SPLIT_VOTES // len(judge), MIN_SPLITS, MAX_SPLITS)) * (len(judges) > 1)):
        chosen = np.zeros(judges[-1] + 1)
        chosen[generator.permutation(judges)[: len(judges) // 2]] = 1
        half = chosen[judge]
        own = sum_by(votes.pair, half), sum_by(votes.pair, half * votes.won)
        fits = [
            adjusted_fit(votes, task, *data, max_iter=60, tol=0.01) for data in (own, (count - own[0], wins - own[1]))
        ]
        both = (fits[0][1] > 0) & (fits[1][1] > 0)
        first, second = (centred_by(task[both], score[both]) for score, _ in fits)
        if both.sum() > 2 and (size := np.linalg.norm(first) * np.linalg.norm(second)) > 1e-9:
            correlations.append(first @ second / size)
    return float(np.median(correlations)) if correlations else math.nan
