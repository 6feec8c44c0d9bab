"""The table of pairs to judge next: share them among the tasks, and let `design` choose each task's."""

import numpy as np
import pandas as pd

from peerrank.data.questions import Rankings
from peerrank.grading.fit import Fit
from peerrank.grading.options import GradeOptions
from peerrank.grading.pairs.design import Standings, choose_pairs
from peerrank.grading.pairs.regression import log_odds_per_point
from peerrank.grading.pairs.votes import Votes
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.eligibility import Eligibility
from peerrank.stats.numeric import centred_by

MIN_IMPORTANCE = 0.02
"""How much an item far from every boundary matters, beside about 1 for an item that lies on one."""


def plan_next_round(
    question: Rankings,
    votes: Votes,
    fit: Fit,
    options: GradeOptions,
    group: Ints,
    own_work: tuple[Ints, Ints],
    *,
    lower_is_better: bool,
) -> pd.DataFrame:
    """Return the next pairs, with the columns `rater`, `left`, `right` and `task`.

    Tasks share the pairs in proportion to their items, and each keeps to its own raters. `group` is each item's
    connected group. `own_work` lists items and, beside them, the raters who wrote them and so may not judge them.
    """
    assert options.next_pairs
    item_task = question.item_task
    task_items = _split_by_task(item_task)
    standings = find_standings(question, votes, fit, options, group, lower_is_better=lower_is_better)
    n_wanted = _share_among_tasks(options.next_pairs, np.array([len(items) for items in task_items]))
    list_task = item_task[question.item[question.start[:-1]]]
    rng = np.random.default_rng([options.seed, len(question)])

    tables = []
    for task in np.flatnonzero(n_wanted):
        # Within a task, a rater's code is their place among that task's raters.
        raters = np.unique(question.rater[list_task == task])
        in_task = item_task[votes.left] == task
        # Only the fields that say who has seen which pair are cut down. The matchups remain those of all tasks.
        task_votes = votes._replace(
            rater=np.searchsorted(raters, votes.rater[in_task]), left=votes.left[in_task], right=votes.right[in_task]
        )
        eligible = None if question.anonymous else _bar_own_work(raters, own_work, len(item_task))
        pairs = choose_pairs(task_votes, standings, task_items[task], n_wanted[task], eligible, rng)
        table = pd.DataFrame(
            {
                # The code -1, of an anonymous rater, picks the blank at the end.
                "rater": np.append(question.raters[raters], "")[pairs.rater],
                "left": question.items[pairs.left],
                "right": question.items[pairs.right],
            }
        )
        tables.append(table.assign(task=question.tasks[task]).iloc[rng.permutation(len(table))])
    return pd.concat(tables).sort_values("rater", kind="stable", ignore_index=True)


def _split_by_task(item_task: Ints) -> list[Ints]:
    """Return the items of each task. Items are sorted by their task."""
    return np.split(np.arange(len(item_task)), np.flatnonzero(np.diff(item_task)) + 1)


def find_standings(
    question: Rankings, votes: Votes, fit: Fit, options: GradeOptions, group: Ints, *, lower_is_better: bool
) -> Standings:
    """Convert the `fit` to log odds, and weigh each item by how near it lies to a cutoff or to the edge of the top."""
    assert fit.se is not None
    item_task = question.item_task
    sign = -1.0 if lower_is_better else 1.0
    slope = log_odds_per_point(votes, sign * centred_by(item_task, fit.score), 0.0)
    score = sign * slope * fit.score
    variance = (slope * fit.se) ** 2

    boundaries = [
        np.full(len(score), sign * slope * cutoff.score) for cutoff in options.cutoffs if cutoff.score is not None
    ]
    if options.top:
        edge_of_top = np.array([_edge_of_top(score[items], options.top) for items in _split_by_task(item_task)])
        boundaries.append(edge_of_top[item_task])
    return Standings(score, variance, _importance(score, variance, boundaries), group)


def _edge_of_top(score: Floats, top: int) -> float:
    """Return the score halfway between the last item of the `top` and the next, or the lowest if there is no next."""
    best_first = np.sort(score)[::-1]
    return best_first[min(top, len(score)) - 1 : top + 1].mean()


def _importance(score: Floats, variance: Floats, boundaries: list[Floats]) -> Floats:
    """Return the relative density of each item's posterior at the nearest boundary, or 1 if there is none.

    Each boundary has shape (n_items,), since it may differ between tasks.
    """
    if not boundaries:
        return np.ones(len(score))
    distance = np.abs(score - np.array(boundaries)).min(axis=0)
    return np.exp(-(distance**2) / (2 * variance + 1e-12)) + MIN_IMPORTANCE


def _share_among_tasks(n_pairs: int, task_size: Ints) -> Ints:
    """Divide the pairs in proportion to the tasks' numbers of items. A task of one item gets none."""
    weight = np.where(task_size > 1, task_size, 0)
    return np.diff(np.round(np.cumsum([0, *weight]) / weight.sum() * n_pairs)).astype(int)


def _bar_own_work(raters: Ints, own_work: tuple[Ints, Ints], n_items: int) -> Eligibility:
    """Return which items each of the sorted `raters` may judge, which is all but their own."""
    item, author = own_work
    is_rater = np.isin(author, raters)
    return Eligibility.barring(len(raters), n_items, np.searchsorted(raters, author[is_rater]), item[is_rater])
