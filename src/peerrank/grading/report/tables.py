"""The columns that a reader sees, under plain headings."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from peerrank.grading.tables import QuestionResult
from peerrank.report.content import Table

_JUDGEMENT_HEADINGS = {
    "scores": {"score": "Score given"},
    "rankings": {"place": "Place", "of": "Out of", "tied": "Tied with", "rivals": "Rivals' mean score"},
    "pairs": {"result": "Result", "rival": "Against", "rivals": "Rival's score"},
}
_ITEM_HEADINGS = {
    "task": "Task",
    "group": "Group",
    "rank": "Rank",
    "item": "Item",
    "title": "Title",
    "score": "Score",
    "low": "Low",
    "high": "High",
    "rank_low": "Best rank",
    "rank_high": "Worst rank",
    "mean": "Mean",
    "median": "Median",
    "reviews": "Reviews",
    "staff_graded": "Staff grade",
}
_RATER_HEADINGS = {
    "rater": "Rater",
    "camp": "Camp",
    "reliability": "Reliability",
    "low": "Low",
    "high": "High",
    "weight": "Weight",
    "bias": "Bias",
    "reviews": "Reviews",
    "flag": "Flag",
}


def items_table(graded: QuestionResult, settings: Mapping[str, Any], **details: Any) -> Table:
    chances = {"p_top": f"Chance of top {settings['top']}", "p_cutoff": "Chance of reaching the cutoff"}
    return Table(
        graded.items, _informative(graded.items, _ITEM_HEADINGS | chances), decimals=graded.decimals, **details
    )


def review_headings(graded: QuestionResult) -> dict[str, str]:
    about_rater = {"bias": "Rater's bias", "weight": "Rater's weight", "flag": "Flag"}
    headings = _informative(graded.reviews, {"rater": "Rater", **_JUDGEMENT_HEADINGS[graded.evidence], **about_rater})
    return {name: heading for name, heading in headings.items() if name != "tied" or graded.reviews["tied"].any()}


def raters_table(raters: pd.DataFrame, **details: Any) -> Table:
    return Table(raters, _informative(raters, _RATER_HEADINGS), **details)


def regrade_table(regrade: pd.DataFrame, **details: Any) -> Table:
    return Table(regrade, _informative(regrade, {"question": "Question", **_ITEM_HEADINGS, "reason": "Why"}), **details)


def _informative(frame: pd.DataFrame, headings: Mapping[str, str]) -> dict[str, str]:
    """Without the columns that are absent or empty, and without a task, group or question that is the only one."""

    def tells(name: str) -> bool:
        if name in ("task", "group", "question"):
            return bool(frame[name].nunique() > 1)
        return bool((frame[name].notna() & (frame[name] != "")).any())

    return {name: heading for name, heading in headings.items() if name in frame and tells(name)}
