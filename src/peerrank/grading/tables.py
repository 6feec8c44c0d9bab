"""A fit as the tables that users get: items, raters, and the reviews behind each item."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from peerrank.data.questions import ItemKey, Rankings, Scores
from peerrank.grading.fit import Camps, Fit
from peerrank.grading.fitting import Fitted
from peerrank.grading.options import GradeOptions
from peerrank.grading.questions import all_pairs
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.numeric import median_by, ranks_within, z_of

_DIGITS = 8  # Far beyond what any fit can tell, and short of where rounding error would split a tie.
_SUM_DIGITS = 2  # The terms of a grade keep this many more, so that their sum gives the grade to its last digit.


@dataclass(frozen=True, eq=False)
class QuestionResult:
    """One graded question. The tables that a bare fit does not need are made when first asked for."""

    fitted: Fitted
    items: pd.DataFrame
    """Best first within each task."""
    order: Ints
    """The code of each row of `items`."""

    @property
    def name(self) -> str:
        return self.fitted.question.name

    @property
    def fit(self) -> Fit:
        return self.fitted.fit

    @property
    def learnt(self) -> dict[str, Any]:
        return self.fit.learnt or {}

    @cached_property
    def evidence(self) -> Literal["scores", "rankings", "pairs"]:
        question = self.fitted.question
        return "scores" if isinstance(question, Scores) else "pairs" if all_pairs(question) else "rankings"

    @cached_property
    def raters(self) -> pd.DataFrame:
        """Most reliable first; empty where raters have no identity."""
        columns: dict[str, Any] = _rater_columns(self.fitted) | {"question": self.name}
        order = np.argsort(-columns["reliability"], kind="stable")
        return _in_order(columns, order[:0] if self.fitted.question.anonymous else order)

    @cached_property
    def reviews(self) -> pd.DataFrame:
        """A row for each score or place in a list. `item` is a row number of `items`."""
        return _reviews(self.fitted, np.argsort(self.order))

    @cached_property
    def review_shares(self) -> pd.DataFrame | None:
        """The rows of `reviews.csv`, in the order of the items; None where a grade is no sum of its reviews."""
        if self.fit.terms is None:
            return None
        reviews = self.reviews.sort_values("item", kind="stable")
        items = self.items.iloc[reviews["item"]]
        columns = {
            "task": items["task"].to_numpy(),
            "item": items["item"].to_numpy(),
            "rater": reviews["rater"].to_numpy() if "rater" in reviews else "",
            **{name: reviews[name].to_numpy() for name in ("score", "bias", "share")},
        }
        return pd.DataFrame(columns | {"question": self.name})

    @cached_property
    def camps(self) -> pd.DataFrame | None:
        """Each camp's own scores, best first within each camp and task."""
        return self.fit.camps and _camps(self.fitted.question, self.fit.camps)

    @cached_property
    def effects(self) -> pd.DataFrame | None:
        if (pairs := self.fitted.pairs) is None or not pairs.effects:
            return None
        reach = z_of(pairs.options.interval)
        rows = [(name, *_rounded(value + se * np.array([0, -reach, reach]))) for name, value, se, _ in pairs.effects]
        return pd.DataFrame(rows, columns=["effect", "value", "low", "high"]).assign(question=self.name)

    @cached_property
    def shown(self) -> pd.DataFrame:
        """The items rounded once for every page, so that an explanation adds up to the figure beside it."""
        return self.items.round({"score": self.decimals, "mean": self.decimals})

    @property
    def has_intervals(self) -> bool:
        return "se" in self.items

    @cached_property
    def decimals(self) -> int:
        """Two, or more where the scores are too close together for that."""
        width = float(self.items["score"].max() - self.items["score"].min())
        if self.fitted.units == "elo":
            return 0
        return 2 if width <= 0 else min(max(2, 2 - math.ceil(math.log10(width))), 8)


def tabulated(
    fitted: Fitted, options: GradeOptions, titles: Mapping[ItemKey, str], authors: Mapping[ItemKey, Iterable[str]]
) -> QuestionResult:
    columns, order = _item_columns(fitted, options)
    if titles:
        columns["title"] = np.array([titles.get(key, "") for key in fitted.question.item_keys()], dtype=object)
    if authors:
        names = ["; ".join(sorted(authors.get(key, ()))) for key in fitted.question.item_keys()]
        columns["author"] = np.array(names, dtype=object)
    return QuestionResult(fitted, _in_order(columns | {"question": fitted.question.name}, order), order)


def _item_columns(fitted: Fitted, options: GradeOptions) -> tuple[dict[str, Any], Ints]:
    """By item code, and the order that puts the best of each task first."""
    question, fit = fitted.question, fitted.fit
    places = _places(fit.score)
    score, sign = _rounded(fit.score, places), -1.0 if fitted.lower_is_better else 1.0
    # Scores share a scale even where raters do not overlap; an order says nothing between its groups.
    apart = fitted.group if isinstance(question, Rankings) else np.ones_like(fitted.group)
    league = question.item_task * (apart.max() + 1) + apart - 1
    rank = ranks_within(sign * score, league)
    undefined = np.full(len(score), np.nan)
    columns: dict[str, Any] = {
        "task": question.tasks[question.item_task],
        "item": question.items,
        "score": score,
        "low": undefined if fit.bounds is None else np.minimum(_rounded(fit.bounds.low, places), score),
        "high": undefined if fit.bounds is None else np.maximum(_rounded(fit.bounds.high, places), score),
        "rank": rank,
        "rank_low": undefined,
        "rank_high": undefined,
        "reviews": np.bincount(question.item),
    }
    if question.score is not None:
        columns |= _mean_and_median(question.item, question.score)
        if fitted.units == "grades":
            columns["adjustment"] = _rounded(score - columns["mean"], places)
    if fit.se is not None:
        se = _rounded(fit.se, places)
        columns |= {"se": se, **_chances(fitted, options, sign * score, se, league, rank)}
    if fit.staff_bounds is not None:
        columns["staff_low"] = np.minimum(_rounded(fit.staff_bounds.low, places), score)
        columns["staff_high"] = np.maximum(_rounded(fit.staff_bounds.high, places), score)
    if fitted.anchors is not None:
        columns["staff_graded"] = ~np.isnan(fitted.anchors)
    columns["group"] = fitted.group
    if fitted.pairs and fitted.pairs.figures:
        columns["infit"] = fitted.pairs.figures.item_infit.round(4)
    return columns, np.argsort(league * len(rank) + rank, kind="stable")


def _rater_columns(fitted: Fitted) -> dict[str, Any]:
    question, fit = fitted.question, fitted.fit
    ones, undefined = np.ones(len(question.raters)), np.full(len(question.raters), np.nan)
    reliability = ones if fit.reliability is None else _rounded(fit.reliability)
    low, high = fit.reliability_bounds or (undefined, undefined)
    columns: dict[str, Any] = {
        "rater": question.raters,
        "reliability": reliability,
        "low": _rounded(low),
        "high": _rounded(high),
        "measure": "not estimated" if fit.reliability is None else fit.measure,
        "weight": ones if fit.weight is None else _rounded(fit.weight),
        "reviews": _reviews_done(question),
        "flag": np.full(len(ones), "", dtype=object) if fitted.flags is None else fitted.flags,
        "bias": undefined if fit.bias is None else _rounded(fit.bias, _places(fit.score)),
    }
    for name, chance in (("p_careless", fit.p_careless), ("p_reversed", fit.p_reversed)):
        if chance is not None:
            columns[name] = chance.round(4)
    if (pairs := fitted.pairs) and pairs.figures:
        columns["infit"] = pairs.figures.rater_infit.round(4)
    if pairs and (position := pairs.rater_position):
        value, reach = position[0], z_of(pairs.options.interval) * position[1]
        columns |= {
            "position": value.round(4),
            "position_low": (value - reach).round(4),
            "position_high": (value + reach).round(4),
        }
    if fit.camps is not None:
        columns["camp"] = pd.array(fit.camps.camp, dtype="Int64")  # Whole numbers even beside a question without camps.
    return columns


def _camps(question: Scores | Rankings, camps: Camps) -> pd.DataFrame:
    side, item = np.nonzero(~np.isnan(camps.score))
    score, task = _rounded(camps.score[side, item]), question.item_task[item]
    sign = -1.0 if isinstance(question, Scores) and question.lower_is_better else 1.0
    rank = ranks_within(sign * score, side * len(question.tasks) + task)
    columns = {"camp": side + 1, "task": question.tasks[task], "item": question.items[item], "score": score}
    return _in_order(columns | {"rank": rank, "question": question.name}, np.lexsort((rank, task, side)))


def _reviews(fitted: Fitted, row_of_item: Ints) -> pd.DataFrame:
    """A row for each score or place in a list, with the row of its `item`, and what is known of its rater."""
    question = fitted.question
    columns: dict[str, Any] = {"item": row_of_item[question.item]}
    if isinstance(question, Scores):
        rater = question.rater
        columns["score"] = question.score
        if fitted.fit.score_weight is not None:
            columns["confidence"] = fitted.fit.score_weight
    else:
        rater, owner = question.place_rater, question.place_list
        place = ranks_within(-question.tier.astype(np.float64), owner)
        level = np.bincount(question.start[owner] + question.tier)[question.start[owner] + question.tier]
        size = question.lengths[owner]
        columns |= {"place": place, "of": size, "won": size - place - level + 1, "tied": level - 1, "lost": place - 1}
        columns["rivals"] = _mean_of_others(fitted.fit.score[question.item], owner)
        if all_pairs(question):
            other = question.start[owner] + question.start[owner + 1] - 1 - np.arange(len(owner))
            columns["rival"] = np.where(size > 1, question.items[question.item[other]], "")
            columns["result"] = np.select([size == 1, level > 1, place > 1], ["not compared", "tied", "lost"], "won")
    if not question.anonymous:
        known = _rater_columns(fitted)
        columns |= {name: known[name][rater] for name in ("rater", "weight", "bias", "flag")}
    if isinstance(question, Scores) and (terms := fitted.fit.terms) is not None:
        is_staff_graded = False if fitted.anchors is None else ~np.isnan(fitted.anchors)[question.item]
        columns["bias"] = _rounded(question.score - terms.corrected, _places(question.score) + _SUM_DIGITS)
        columns["own_weight"] = np.where(is_staff_graded, 0.0, terms.weight.round(_DIGITS))
        columns["share"] = np.where(is_staff_graded, 0.0, terms.share.round(_DIGITS + _SUM_DIGITS))
    keys = [columns[name] for name in ("rivals", "of", "tied", "place", "score") if name in columns]
    return _in_order(columns, np.lexsort((rater, *keys, question.item)))


def _reviews_done(question: Scores | Rankings) -> Ints:
    """By rater. A ranked list is a review of each item on it; where all lists are pairs, a pair is one review."""
    if isinstance(question, Rankings) and not all_pairs(question):
        return np.bincount(question.rater, question.lengths).astype(np.int64)
    return np.bincount(question.rater)


def _mean_of_others(values: Floats, group: Ints) -> Floats:
    with np.errstate(invalid="ignore", divide="ignore"):
        others = (np.bincount(group, values)[group] - values) / (np.bincount(group)[group] - 1)
    return _rounded(others, _places(values))


def _mean_and_median(item: Ints, given: Floats) -> dict[str, Floats]:
    """Of the scores that are not NaN."""
    ordered = given[np.lexsort((given, item))]
    first = np.cumsum(np.bincount(item)) - np.bincount(item)
    with np.errstate(invalid="ignore"):
        mean = np.add.reduceat(np.nan_to_num(ordered), first) / np.bincount(item, ~np.isnan(given))
    return {"mean": _rounded(mean), "median": median_by(item, given)}


def _chances(
    fitted: Fitted, options: GradeOptions, merit: Floats, se: Floats, league: Ints, rank: Ints
) -> dict[str, Any]:
    """`merit` is the score, turned so that higher is better."""
    from peerrank.grading.decisions import band_columns, rank_draws

    draws = rank_draws(merit, se, league, options.seed)
    low, high = draws.interval(options.interval)
    columns: dict[str, Any] = {"rank_low": np.minimum(low, rank), "rank_high": np.maximum(high, rank)}
    if options.top is not None:
        if isinstance(fitted.question, Rankings) and fitted.group.max() > 1:
            draws = rank_draws(merit, se, fitted.question.item_task, options.seed)
        columns["p_top"] = draws.chance_of_top(options.top).round(4)
    if options.cutoffs and fitted.fit.bounds is not None:
        sign = -1.0 if fitted.lower_is_better else 1.0
        scale = fitted.question.scale if fitted.units == "grades" else None
        worst = scale[sign < 0] if scale else -sign * np.inf
        columns |= band_columns(
            sign * merit, se, fitted.fit.bounds, options.cutoffs, sign=sign, level=options.interval, worst=worst
        )
    return columns


def _places(values: Floats) -> int:
    largest = np.abs(values[np.isfinite(values)]).max(initial=0.0)
    return _DIGITS - int(np.ceil(np.log10(largest))) if largest > 1e-9 else _DIGITS


def _rounded(values: Floats, places: int | None = None) -> Floats:
    return values.round(_places(values) if places is None else places) + 0.0  # Adding zero turns -0.0 into 0.0.


def _in_order(columns: dict[str, Any], order: Ints) -> pd.DataFrame:
    rows = {name: column if isinstance(column, str) else column[order] for name, column in columns.items()}
    return pd.DataFrame(rows, copy=False)
