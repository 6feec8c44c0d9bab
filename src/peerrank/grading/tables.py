"""Turning a fit into the tables that users get: items, raters, reviews, camps and effects.

Each table's columns are first gathered as arrays in the order of the codes, and then put in the order of its rows.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from peerrank.data.questions import ItemKey, Rankings, Scores
from peerrank.estimators.classic.fit import Bounds
from peerrank.grading.fit import Camps
from peerrank.grading.fitting import Fitted
from peerrank.grading.options import GradeOptions
from peerrank.grading.questions import Gradable, holds_only_pairs, rater_of_each_review
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.numeric import median_by, normal_half_width, ranks_within

Columns = dict[str, Any]
"""The columns of a table by name. Each is an array, or one text that every row gets."""

_SIGNIFICANT_DIGITS = 8
"""This is far beyond what any fit can tell, and short of where rounding error would split a tie."""
_EXTRA_DIGITS_OF_TERMS = 2
"""The terms of a grade keep this many more digits, so that their sum gives the grade to its last digit."""


# Items


def tabulate_items(
    fitted: Fitted, options: GradeOptions, titles: Mapping[ItemKey, str], authors: Mapping[ItemKey, Iterable[str]]
) -> tuple[pd.DataFrame, Ints]:
    """Return the table of items, best first within each task, and the item's code for each of its rows."""
    question = fitted.question
    rank_group = _find_rank_groups(fitted)
    columns = _item_columns(fitted, options, rank_group)
    if titles:
        columns["title"] = np.array([titles.get(key, "") for key in question.item_keys()], dtype=object)
    if authors:
        names = ["; ".join(sorted(authors.get(key, ()))) for key in question.item_keys()]
        columns["author"] = np.array(names, dtype=object)
    columns["question"] = question.name
    order = np.argsort(rank_group * len(question.items) + columns["rank"], kind="stable")
    return _make_table(columns, order), order


def _find_rank_groups(fitted: Fitted) -> Ints:
    """Return a code for each item that it shares with the items against which it is ranked.

    Scores share a scale even where raters do not overlap, but an order says nothing between its unconnected groups.
    """
    question = fitted.question
    group = fitted.group if isinstance(question, Rankings) else np.ones_like(fitted.group)
    return question.item_task * (group.max() + 1) + group - 1


def _item_columns(fitted: Fitted, options: GradeOptions, rank_group: Ints) -> Columns:
    question = fitted.question
    fit = fitted.fit
    decimals = _choose_decimals(fit.score)
    score = _round(fit.score, decimals)
    sign = -1.0 if fitted.lower_is_better else 1.0
    rank = ranks_within(sign * score, rank_group)
    undefined = np.full(len(score), np.nan)
    low, high = (undefined, undefined) if fit.bounds is None else _round_bounds(fit.bounds, score, decimals)
    columns: Columns = {
        "task": question.tasks[question.item_task],
        "item": question.items,
        "score": score,
        "low": low,
        "high": high,
        "rank": rank,
        "rank_low": undefined,
        "rank_high": undefined,
        "reviews": np.bincount(question.item),
    }
    if question.score is not None:
        columns["mean"] = _round(_mean_of_given_scores(question.item, question.score))
        columns["median"] = median_by(question.item, question.score)
        if fitted.units == "grades":
            columns["adjustment"] = _round(score - columns["mean"], decimals)
    if fit.se is not None:
        columns["se"] = _round(fit.se, decimals)
        columns |= _decision_columns(fitted, options, score, columns["se"], rank, rank_group)
    if fit.staff_bounds is not None:
        columns["staff_low"], columns["staff_high"] = _round_bounds(fit.staff_bounds, score, decimals)
    if fitted.anchors is not None:
        columns["staff_graded"] = ~np.isnan(fitted.anchors)
    columns["group"] = fitted.group
    if fitted.pairs and fitted.pairs.figures:
        columns["infit"] = fitted.pairs.figures.item_infit.round(4)
    return columns


def _mean_of_given_scores(item: Ints, score: Floats) -> Floats:
    """Return each item's mean score, without the NaNs. The scores are added in order of value, so like items tie."""
    sorted_scores = score[np.lexsort((score, item))]
    n_reviews = np.bincount(item)
    item_starts = np.cumsum(n_reviews) - n_reviews
    with np.errstate(invalid="ignore"):
        return np.add.reduceat(np.nan_to_num(sorted_scores), item_starts) / np.bincount(item, ~np.isnan(score))


def _decision_columns(
    fitted: Fitted, options: GradeOptions, score: Floats, se: Floats, rank: Ints, rank_group: Ints
) -> Columns:
    """Return the interval of each rank, and the probabilities for `--top` and `--cutoff`."""
    from peerrank.grading.decisions import band_columns
    from peerrank.stats.rank_distribution import probability_of_top, rank_intervals

    question = fitted.question
    sign = -1.0 if fitted.lower_is_better else 1.0
    rank_low, rank_high = rank_intervals(sign * score, se, rank_group, options.interval)
    columns: Columns = {"rank_low": np.minimum(rank_low, rank), "rank_high": np.maximum(rank_high, rank)}
    if options.top is not None:
        # The top K is that of the whole task, even where ranks are within groups.
        columns["p_top"] = probability_of_top(sign * score, se, question.item_task, options.top).round(4)
    if options.cutoffs and fitted.fit.bounds is not None:
        if fitted.units == "grades" and question.scale:
            worst_score = max(question.scale) if fitted.lower_is_better else min(question.scale)
        else:
            worst_score = -sign * np.inf
        columns |= band_columns(
            score, se, fitted.fit.bounds, options.cutoffs, sign=sign, level=options.interval, worst_score=worst_score
        )
    return columns


# Raters


def tabulate_raters(fitted: Fitted) -> pd.DataFrame:
    """Return the table of raters, most reliable first. It has no rows where raters have no identity."""
    columns = _rater_columns(fitted)
    columns["question"] = fitted.question.name
    order = np.argsort(-columns["reliability"], kind="stable")
    return _make_table(columns, order[:0] if fitted.question.anonymous else order)


def _rater_columns(fitted: Fitted) -> Columns:
    question = fitted.question
    fit = fitted.fit
    n_raters = len(question.raters)
    ones = np.ones(n_raters)
    undefined = np.full(n_raters, np.nan)
    bounds = fit.reliability_bounds or Bounds(undefined, undefined)
    columns: Columns = {
        "rater": question.raters,
        "reliability": ones if fit.reliability is None else _round(fit.reliability),
        "low": _round(bounds.low),
        "high": _round(bounds.high),
        "measure": "not estimated" if fit.reliability is None else fit.measure,
        "weight": ones if fit.weight is None else _round(fit.weight),
        "reviews": _count_reviews_done(question),
        "flag": np.full(n_raters, "", dtype=object) if fitted.flags is None else fitted.flags,
        "bias": undefined if fit.bias is None else _round(fit.bias, _choose_decimals(fit.score)),
    }
    if fit.p_careless is not None:
        columns["p_careless"] = fit.p_careless.round(4)
    if fit.p_reversed is not None:
        columns["p_reversed"] = fit.p_reversed.round(4)
    columns |= _pair_rater_columns(fitted)
    if fit.camps is not None:
        # This type keeps whole numbers even in a table that also holds a question without camps.
        columns["camp"] = pd.array(fit.camps.camp, dtype="Int64")
    return columns


def _pair_rater_columns(fitted: Fitted) -> Columns:
    """Return what only the raters of pairs have: their infit, and how far they favour the left item."""
    pairs = fitted.pairs
    columns: Columns = {}
    if pairs is None:
        return columns
    if pairs.figures:
        columns["infit"] = pairs.figures.rater_infit.round(4)
    rater_position = pairs.rater_position
    if rater_position:
        position, se = rater_position
        half_width = normal_half_width(pairs.options.interval) * se
        columns["position"] = position.round(4)
        columns["position_low"] = (position - half_width).round(4)
        columns["position_high"] = (position + half_width).round(4)
    return columns


def _count_reviews_done(question: Gradable) -> Ints:
    """Count each rater's reviews. A list is a review of each item on it, but if all lists are pairs, a pair is one."""
    if isinstance(question, Rankings) and not holds_only_pairs(question):
        return np.bincount(question.rater, question.lengths).astype(np.int64)
    return np.bincount(question.rater)


# Reviews


def tabulate_reviews(fitted: Fitted, row_of_item: Ints) -> pd.DataFrame:
    """Return a row for each score or place in a list, with what is known of its rater.

    The column `item` holds the item's row in the table of items, which `row_of_item` gives for each code.
    """
    question = fitted.question
    rater = rater_of_each_review(question)
    columns: Columns = {"item": row_of_item[question.item]}
    if isinstance(question, Scores):
        columns["score"] = question.score
        if fitted.fit.score_weight is not None:
            columns["confidence"] = fitted.fit.score_weight
    else:
        columns |= _place_columns(question, fitted.fit.score)
    if not question.anonymous:
        rater_columns = _rater_columns(fitted)
        columns |= {name: rater_columns[name][rater] for name in ("rater", "weight", "bias", "flag")}
    columns |= _term_columns(fitted)
    # The last key sorts first, so the rows go by item, then by the judgement, and only then by rater.
    judgement_keys = [columns[name] for name in ("rivals", "of", "tied", "place", "score") if name in columns]
    return _make_table(columns, np.lexsort((rater, *judgement_keys, question.item)))


def _place_columns(rankings: Rankings, item_score: Floats) -> Columns:
    """Describe each place in a list: where it stands, how it did against the others, and how strong those were."""
    list_code = rankings.place_list
    list_start = rankings.start[list_code]
    length = rankings.lengths[list_code]
    place = ranks_within(-rankings.tier.astype(np.float64), list_code)
    tier_code = list_start + rankings.tier
    tier_size = np.bincount(tier_code)[tier_code]
    columns: Columns = {
        "place": place,
        "of": length,
        "won": length - place - tier_size + 1,
        "tied": tier_size - 1,
        "lost": place - 1,
        "rivals": _mean_of_others(item_score[rankings.item], list_code),
    }
    if holds_only_pairs(rankings):
        # A pair's first and last rows add up to this sum, so taking away either row gives the other.
        sum_of_rows = list_start + rankings.start[list_code + 1] - 1
        rival_row = sum_of_rows - np.arange(len(list_code))
        columns["rival"] = np.where(length > 1, rankings.items[rankings.item[rival_row]], "")
        columns["result"] = np.select([length == 1, tier_size > 1, place > 1], ["not compared", "tied", "lost"], "won")
    return columns


def _mean_of_others(values: Floats, group: Ints) -> Floats:
    """Return, for each value, the mean of the other values in its group, or NaN if it is alone."""
    with np.errstate(invalid="ignore", divide="ignore"):
        means = (np.bincount(group, values)[group] - values) / (np.bincount(group)[group] - 1)
    return _round(means, _choose_decimals(values))


def _term_columns(fitted: Fitted) -> Columns:
    """Return each review's part in its item's grade, if grades are sums of reviews. A staff grade leaves it none."""
    question = fitted.question
    terms = fitted.fit.terms
    if terms is None or not isinstance(question, Scores):
        return {}
    is_staff_graded = False if fitted.anchors is None else ~np.isnan(fitted.anchors)[question.item]
    return {
        "bias": _round(question.score - terms.corrected, _choose_decimals(question.score) + _EXTRA_DIGITS_OF_TERMS),
        # `own_weight` is the review's part before the pull towards the class, and `share` its part after it.
        "own_weight": np.where(is_staff_graded, 0.0, terms.weight.round(_SIGNIFICANT_DIGITS)),
        "share": np.where(is_staff_graded, 0.0, terms.share.round(_SIGNIFICANT_DIGITS + _EXTRA_DIGITS_OF_TERMS)),
    }


def tabulate_review_shares(reviews: pd.DataFrame, items: pd.DataFrame, question: str) -> pd.DataFrame:
    """Return the rows of `reviews.csv`, from which anyone can redo each grade, in the order of the `items`."""
    reviews = reviews.sort_values("item", kind="stable")
    item_row = reviews["item"].to_numpy()
    columns = {
        "task": items["task"].array[item_row],
        "item": items["item"].array[item_row],
        "rater": reviews["rater"].array if "rater" in reviews else "",
        "score": reviews["score"].to_numpy(),
        "bias": reviews["bias"].to_numpy(),
        "share": reviews["share"].to_numpy(),
        "question": question,
    }
    return pd.DataFrame(columns)


# Camps and effects


def tabulate_camps(question: Gradable, camps: Camps) -> pd.DataFrame:
    """Return each camp's scores for the items that it reviewed, best first within each camp and task."""
    camp, item = np.nonzero(~np.isnan(camps.score))
    score = _round(camps.score[camp, item])
    task = question.item_task[item]
    sign = -1.0 if isinstance(question, Scores) and question.lower_is_better else 1.0
    rank = ranks_within(sign * score, camp * len(question.tasks) + task)
    columns = {
        "camp": camp + 1,
        "task": question.tasks[task],
        "item": question.items[item],
        "score": score,
        "rank": rank,
        "question": question.name,
    }
    return _make_table(columns, np.lexsort((rank, task, camp)))


def tabulate_effects(fitted: Fitted) -> pd.DataFrame | None:
    """Return the effects of position and covariates on pairs, with their intervals, or None if there are none."""
    pairs = fitted.pairs
    if pairs is None or not pairs.effects:
        return None
    z = normal_half_width(pairs.options.interval)
    rows = []
    for effect in pairs.effects:
        value, low, high = _round(effect.value + effect.se * np.array([0, -z, z]))
        rows.append((effect.name, value, low, high))
    return pd.DataFrame(rows, columns=["effect", "value", "low", "high"]).assign(question=fitted.question.name)


# Rounding and ordering


def _choose_decimals(values: Floats) -> int:
    """Return the decimal places that keep `_SIGNIFICANT_DIGITS` of the largest value."""
    largest = np.abs(values[np.isfinite(values)]).max(initial=0.0)
    if largest <= 1e-9:
        return _SIGNIFICANT_DIGITS
    return _SIGNIFICANT_DIGITS - int(np.ceil(np.log10(largest)))


def _round(values: Floats, decimals: int | None = None) -> Floats:
    if decimals is None:
        decimals = _choose_decimals(values)
    return values.round(decimals) + 0.0  # Adding zero turns -0.0 into 0.0.


def _round_bounds(bounds: Bounds, score: Floats, decimals: int) -> Bounds:
    """Round an interval so that it still holds its rounded `score`."""
    return Bounds(np.minimum(_round(bounds.low, decimals), score), np.maximum(_round(bounds.high, decimals), score))


def _make_table(columns: Columns, order: Ints) -> pd.DataFrame:
    ordered = {name: column if isinstance(column, str) else column[order] for name, column in columns.items()}
    return pd.DataFrame(ordered, copy=False)
