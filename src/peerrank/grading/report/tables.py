"""The columns that a reader sees, under plain headings."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from peerrank.grading.flags import DOUBTED
from peerrank.grading.report.sentences import typical_margin
from peerrank.grading.tables import QuestionResult
from peerrank.report.charts import tick_label
from peerrank.report.content import MAX_ROWS, Details, Table

_JUDGEMENT_HEADINGS = {
    "scores": {"score": "Score given", "confidence": "Weight for confidence"},
    "rankings": {"place": "Place", "of": "Out of", "tied": "Tied with", "rivals": "Rivals' mean score"},
    "pairs": {"result": "Result", "rival": "Against", "rivals": "Rival's score"},
}
_ITEM_HEADINGS = {
    "task": "Task",
    "group": "Group",
    "rank": "Rank",
    "item": "Item",
    "title": "Title",
    "author": "Author",
    "score": "Score",
    "low": "Low",
    "high": "High",
    "staff_low": "Staff low",
    "staff_high": "Staff high",
    "rank_low": "Best rank",
    "rank_high": "Worst rank",
    "mean": "Mean",
    "median": "Median",
    "reviews": "Reviews",
    "staff_graded": "Staff grade",
    "infit": "Infit",
}
_RATER_HEADINGS = {
    "rater": "Rater",
    "camp": "Camp",
    "reliability": "Reliability",
    "low": "Low",
    "high": "High",
    "weight": "Weight",
    "bias": "Bias",
    "position": "Lean to the left",
    "infit": "Infit",
    "reviews": "Reviews",
    "flag": "Flag",
}


def items_table(graded: QuestionResult, settings: Mapping[str, Any], **details: Any) -> Table:
    chances = {"p_top": f"Chance of top {settings['top']}", "p_cutoff": "Chance of reaching the cutoff"}
    chances |= {"band": "Band", "p_band": "Chance of that band"}
    shown = graded.shown
    if not graded.decimals:  # Elo points are whole, and one table has one precision.
        shown = shown.assign(**{name: shown[name].round().astype("Int64") for name in ("score", "low", "high")})
    return Table(shown, _informative(graded.items, _ITEM_HEADINGS | chances), decimals=graded.decimals or 2, **details)


def review_headings(graded: QuestionResult) -> dict[str, str]:
    if "share" in graded.reviews:
        about_rater = {
            "bias": "Bias taken off",
            "own_weight": "Weight",
            "share": "Share after the pull",
            "flag": "Flag",
        }
    else:
        about_rater = {"bias": "Rater's bias", "weight": "Rater's weight", "flag": "Flag"}
    headings = _informative(graded.reviews, {"rater": "Rater", **_JUDGEMENT_HEADINGS[graded.evidence], **about_rater})
    return {name: heading for name, heading in headings.items() if name != "tied" or graded.reviews["tied"].any()}


def own_reviews(graded: QuestionResult, raters: pd.DataFrame) -> Details:
    """What opens under each of these raters: their reviews, beside what came of each item."""
    owner = pd.Index(raters["rater"]).get_indexer(graded.reviews["rater"])
    reviews = graded.reviews[owner < MAX_ROWS]
    items = graded.shown.iloc[reviews["item"]]
    frame = reviews.assign(
        task=items["task"].to_numpy(), item=items["item"].to_numpy(), outcome=items["score"].to_numpy()
    )
    given = {
        name: heading
        for name, heading in review_headings(graded).items()
        if name in _JUDGEMENT_HEADINGS[graded.evidence]
    }
    headings = {"task": "Task", "item": "Item", **given, "outcome": "Item's final score"}
    return Details(frame, owner[owner < MAX_ROWS], _informative(frame, headings))


def questions_table(graded: Sequence[QuestionResult]) -> Table:
    """A row for each question."""
    rows = [
        {
            "Question": tick_label(one.name, 40),
            "Items": len(one.items),
            "Best": tick_label(
                one.items["item"][
                    one.items["score"].idxmin() if one.fitted.lower_is_better else one.items["score"].idxmax()
                ]
            ),
            "Mean score": one.items["score"].mean(),
            "Typical margin": typical_margin(one) if one.has_intervals else None,
            "Raters worth a look": int(one.raters["flag"].isin(DOUBTED).sum()) if "p_careless" in one.raters else None,
        }
        for one in graded
    ]
    return Table(pd.DataFrame(rows).dropna(axis=1, how="all"), most=20)


def raters_table(raters: pd.DataFrame, **details: Any) -> Table:
    return Table(raters, _informative(raters, _RATER_HEADINGS), **details)


def regrade_table(regrade: pd.DataFrame, **details: Any) -> Table:
    return Table(regrade, _informative(regrade, {"question": "Question", **_ITEM_HEADINGS, "reason": "Why"}), **details)


def _informative(frame: pd.DataFrame, headings: Mapping[str, str]) -> dict[str, str]:
    """Without the columns that are absent or empty, and without a task, group or question that is the only one."""

    def tells(name: str) -> bool:
        if name in ("task", "group", "question", "position"):
            return bool(frame[name].nunique() > 1)
        return bool((frame[name].notna() & (frame[name] != "")).any())

    return {name: heading for name, heading in headings.items() if name in frame and tells(name)}
