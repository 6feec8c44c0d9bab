"""Choosing which items staff should grade next, and saying why."""

import numpy as np
import pandas as pd

from peerrank.grading.decisions import probability_of_crossing
from peerrank.grading.flags import DOUBTED
from peerrank.report.rounding import format_percent
from peerrank.wording import counted

_MIN_CROSSING_PROBABILITY = 0.05
"""An item goes first if it is at least this likely to be on the wrong side of a cutoff or of the top K."""
_ENOUGH_REVIEWS = 3
"""An item has few reviews if it has fewer than this, or fewer than the median item."""
_WIDE_RANGE = 1.5
"""An item's scores are far apart if their range is over this many standard deviations of all scores."""


def suggest_regrades(items: pd.DataFrame, reviews: pd.DataFrame, count: int, top: int | None) -> pd.DataFrame:
    """Return the `count` items whose grading would remove the most error, each with the reason for it.

    A staff grade removes an item's whole error, which is expected to be in proportion to its standard error. With a
    cutoff, or else a top K, the items that may well be on the wrong side of that line come first, likeliest first.
    """
    candidates = items[~items["staff_graded"]] if "staff_graded" in items else items
    p_crossing = probability_of_crossing(candidates)
    p_crossing = p_crossing.where(p_crossing >= _MIN_CROSSING_PROBABILITY, 0)
    urgency = pd.DataFrame({"p_crossing": p_crossing, "se": candidates["se"]})
    urgency = urgency.sort_values(["p_crossing", "se"], ascending=False, kind="stable").head(count)

    score_sd = reviews["score"].std() if "score" in reviews else np.inf
    weaknesses = _describe_weaknesses(reviews[reviews["item"].isin(urgency.index)], items["reviews"].median(), score_sd)
    reasons = []
    for row, probability in urgency["p_crossing"].items():
        clauses = weaknesses[row]
        if probability > 0:
            doubt = f"{format_percent(probability)} chance of being on the other side of {_name_line(items, top)}"
            clauses = [doubt, *clauses]
        reasons.append("; ".join(clauses) or "its score is among the least certain")
    chosen = items.loc[urgency.index, ["task", "item", "score", "low", "high", "reviews"]]
    return chosen.assign(reason=reasons, question=items["question"]).reset_index(drop=True)


def _name_line(items: pd.DataFrame, top: int | None) -> str:
    """Name the line that `probability_of_crossing` is about."""
    if "p_cutoff" in items:
        return "the cutoff"
    return "a cutoff" if "p_band" in items else f"the top-{top} line"


def _describe_weaknesses(reviews: pd.DataFrame, median_reviews: float, score_sd: float) -> dict[int, list[str]]:
    """Return, by row of the items, the ways in which its reviews are weak: few, from flagged raters, or far apart."""
    blank = pd.Series(np.nan, reviews.index)
    by_review = pd.DataFrame(
        {"score": reviews.get("score", blank), "doubted": reviews.get("flag", blank).isin(DOUBTED)}
    )
    by_item = by_review.groupby(reviews["item"]).agg(
        n_reviews=("doubted", "size"), n_doubted=("doubted", "sum"), lowest=("score", "min"), highest=("score", "max")
    )
    weaknesses = {}
    for row, n_reviews, n_doubted, lowest, highest in by_item.itertuples():
        clauses = []
        if n_reviews < max(median_reviews, _ENOUGH_REVIEWS):
            clauses.append(f"only {counted(n_reviews, 'review')}")
        if n_doubted > 0:
            clauses.append(f"{n_doubted} of its {counted(n_reviews, 'review')} from a flagged rater")
        if highest - lowest > _WIDE_RANGE * score_sd:
            clauses.append(f"its scores run from {lowest:g} to {highest:g}")
        weaknesses[row] = clauses
    return weaknesses
