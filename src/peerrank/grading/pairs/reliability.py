"""The figures that studies of comparative judgement report, as R's `sirt::btm` gives them.

They rest on a Bradley-Terry fit of their own, whatever the method: no prior, all raters alike, and an item's w wins
in m comparisons counted as 0.3 + (m - 0.6) w / m. Scale separation reliability (SSR) is the share of the scores'
variance that is not error (Bramley, 2015). Infit is the weighted mean square of Wright and Masters (1982).
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from peerrank.grading.pairs.votes import Votes
from peerrank.progress import report_progress
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.compiled import kernel
from peerrank.stats.numeric import centred_by, sum_by

EPSILON = 0.3
"""The wins that are credited to an item that never won, which keep its score finite. The value is `sirt::btm`'s."""
N_SPLITS = 100
"""The number of random splits of the raters over which the split-half correlation is the median."""
ADAPTIVE_CORRELATION = 0.15
"""Pairing is adaptive if the scores of a pair's two items correlate more than this. Random pairing gives about 0."""
ADAPTIVE_Z = 4.0
"""That correlation must also lie this many standard errors above 0."""


class Figures(NamedTuple):
    """The reliability of a study by pairs. `ssr` and `split_half` are NaN where there is too little to tell."""

    ssr: float
    split_half: float
    adaptive: bool
    """Whether items seem to have been paired with others of a similar score, which inflates SSR."""
    item_infit: Floats
    rater_infit: Floats


class _Tally(NamedTuple):
    """Some votes, added up by matchup. Both arrays have shape (n_matchups,)."""

    n_votes: Floats
    left_wins: Floats


class _AdjustedFit(NamedTuple):
    """Both arrays have shape (n_items,), and are 0 for an item without votes."""

    score: Floats
    """The log odds, centred in the item's task."""
    information: Floats


def compute_figures(votes: Votes, item_task: Ints, n_raters: int, *, anonymous: bool, seed: int) -> Figures:
    """Return SSR, split-half reliability and infit, and tell whether the pairing was adaptive."""
    tally = _Tally(sum_by(votes.matchup, np.ones(votes.n_votes)), sum_by(votes.matchup, votes.outcome))
    score, information = _fit_adjusted(votes, item_task, tally, max_iter=1000, tol=1e-5)

    has_votes = information > 0
    score_variance = score @ score / max(has_votes.sum() - len(np.unique(item_task[has_votes])), 1)
    ssr = float(1 - np.mean(1 / information[has_votes]) / score_variance) if score_variance > 1e-12 else math.nan

    probability = expit(votes.gap(score))
    observed = (votes.outcome - probability) ** 2
    expected = votes.dispersion(probability) * probability * (1 - probability)
    with np.errstate(invalid="ignore"):
        item_infit = votes.sum_by_item(observed) / votes.sum_by_item(expected)
        rater_infit = sum_by(votes.rater, observed, n_raters) / sum_by(votes.rater, expected, n_raters)

    left = score[votes.matchup_left]
    right = score[votes.matchup_right]
    pair_correlation = 2 * tally.n_votes @ (left * right) / (tally.n_votes @ (left**2 + right**2) + 1e-300)
    adaptive = bool(pair_correlation > max(ADAPTIVE_CORRELATION, ADAPTIVE_Z / math.sqrt(votes.n_votes)))

    # If raters are anonymous, the votes themselves are split.
    rater = np.arange(votes.n_votes) if anonymous else votes.rater
    return Figures(ssr, _split_half(votes, item_task, rater, tally, seed), adaptive, item_infit, rater_infit)


def forecast_votes_needed(df: int, reliability: float, target: float) -> int | None:
    """Return how many more votes would give the `target` reliability, or None if it is too early to say.

    This is the Spearman-Brown formula. What it lengthens is `df`: the votes, less one for each item's score.
    """
    if not reliability > 0.05 or df <= 0:
        return None
    lengthening = target / (1 - target) * (1 - reliability) / reliability
    return max(math.ceil(df * (lengthening - 1)), 0)


def _split_half(votes: Votes, item_task: Ints, rater: Ints, tally: _Tally, seed: int) -> float:
    """Return the median correlation between the fits of two random halves of the raters, over the items in both."""
    raters = np.flatnonzero(np.bincount(rater))
    if len(raters) < 2:
        return math.nan
    rng = np.random.default_rng(seed)
    correlations = []
    for n_done in range(N_SPLITS):
        report_progress("Comparing halves of the raters", n_done, N_SPLITS)
        rater_weight = np.zeros(raters[-1] + 1)
        rater_weight[rng.permutation(raters)[: len(raters) // 2]] = 1
        vote_weight = rater_weight[rater]
        first_half = _Tally(sum_by(votes.matchup, vote_weight), sum_by(votes.matchup, vote_weight * votes.outcome))
        second_half = _Tally(tally.n_votes - first_half.n_votes, tally.left_wins - first_half.left_wins)
        first_fit = _fit_adjusted(votes, item_task, first_half, max_iter=60, tol=0.01)
        second_fit = _fit_adjusted(votes, item_task, second_half, max_iter=60, tol=0.01)

        in_both = (first_fit.information > 0) & (second_fit.information > 0)
        first = centred_by(item_task[in_both], first_fit.score[in_both])
        second = centred_by(item_task[in_both], second_fit.score[in_both])
        norms = np.linalg.norm(first) * np.linalg.norm(second)
        if in_both.sum() > 2 and norms > 1e-9:
            correlations.append(first @ second / norms)
    return float(np.median(correlations)) if correlations else math.nan


def _fit_adjusted(votes: Votes, item_task: Ints, tally: _Tally, *, max_iter: int, tol: float) -> _AdjustedFit:
    """Fit Bradley-Terry to the `tally`, so that each item's expected wins equal its adjusted wins."""
    n_items = votes.n_items
    is_used = tally.n_votes > 0
    left = votes.matchup_left[is_used]
    right = votes.matchup_right[is_used]
    n_votes = tally.n_votes[is_used]
    left_wins = tally.left_wins[is_used]

    n_comparisons = sum_by(left, n_votes, n_items) + sum_by(right, n_votes, n_items)
    n_wins = sum_by(left, left_wins, n_items) + sum_by(right, n_votes - left_wins, n_items)
    adjusted_wins = EPSILON + (n_comparisons - 2 * EPSILON) * n_wins / np.maximum(n_comparisons, 1)
    has_votes = n_comparisons > 0
    share_of_task = np.where(has_votes, 1 / np.maximum(sum_by(item_task, has_votes), 1)[item_task], 0.0)

    fit = _AdjustedFit(np.zeros(n_items), np.zeros(n_items))
    _iterate_newton(
        left,
        right,
        n_votes,
        adjusted_wins,
        item_task,
        share_of_task,
        max_iter,
        tol,
        score=fit.score,
        information=fit.information,
        step=np.zeros(n_items),
        strength=np.zeros(n_items),
        mean_step=np.zeros(item_task.max() + 1),
    )
    return fit


@kernel
def _iterate_newton(
    left: Ints,
    right: Ints,
    n_votes: Floats,
    adjusted_wins: Floats,
    task: Ints,
    share_of_task: Floats,
    max_iter: int,
    tol: float,
    score: Floats,
    information: Floats,
    step: Floats,
    strength: Floats,
    mean_step: Floats,
) -> None:
    """Fill `score` and `information` by damped Newton steps in each score separately, centred in each task.

    `share_of_task` is each item's weight in its task's mean. The last three arrays are room to work in.
    """
    for _ in range(max_iter):
        # `step` first gathers the gradient, which is an item's adjusted wins less its expected wins.
        for item in range(len(score)):
            step[item] = adjusted_wins[item]
            information[item] = 0.0
            strength[item] = math.exp(score[item])
            mean_step[task[item]] = 0.0
        for matchup in range(len(n_votes)):
            left_item = left[matchup]
            right_item = right[matchup]
            p_left_wins = strength[left_item] / (strength[left_item] + strength[right_item])
            step[left_item] -= n_votes[matchup] * p_left_wins
            step[right_item] -= n_votes[matchup] * (1 - p_left_wins)
            information[left_item] += n_votes[matchup] * p_left_wins * (1 - p_left_wins)
            information[right_item] += n_votes[matchup] * p_left_wins * (1 - p_left_wins)

        for item in range(len(score)):
            step[item] = 0.85 * step[item] / (information[item] + 1e-12)
            if abs(step[item]) > 2:
                step[item] = math.copysign(2.0, step[item])
            mean_step[task[item]] += share_of_task[item] * step[item]

        is_moving = False
        for item in range(len(score)):
            if share_of_task[item]:
                change = step[item] - mean_step[task[item]]
                score[item] += change
                is_moving = is_moving or abs(change) > tol
        if not is_moving:
            break
