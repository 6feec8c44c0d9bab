"""The tables as a reader sees them: which columns are shown, and under what headings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from peerrank.grading.findings import QuestionResult
from peerrank.grading.flags import DOUBTED
from peerrank.grading.report.pairs import votes_by_rater
from peerrank.grading.report.sentences import item_labels, typical_margin
from peerrank.report.charts import tick_label
from peerrank.report.content import MAX_ROWS, Block, Details, Table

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
    "band": "Band",
    "p_band": "Chance of that band",
    "p_cutoff": "Chance of reaching the cutoff",
    "p_top": "Chance of top",
    "rank_low": "Best rank",
    "rank_high": "Worst rank",
    "mean": "Mean",
    "median": "Median",
    "reviews": "Reviews",
    "staff_low": "Staff low",
    "staff_high": "Staff high",
    "staff_graded": "Staff grade",
    "infit": "Infit",
}
_FIRST_ON_PAGE = ("item", "band", "score", "p_band", "p_cutoff", "p_top", "low", "high", "author")
"""On a page, the column that names a row comes first and then those that decide, since the last may be out of view."""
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
_FRIEND_HEADINGS = {
    "rater": "Rater",
    "friend": "Other rater",
    "reviews": "Reviews of each other",
    "gave": "Gave above the expected",
    "received": "Received above the expected",
    "z": "Standard errors from chance",
}
_SHOWN_ONLY_IF_VARIED = ("task", "group", "question", "position")
"""These columns say nothing if every row has the same value."""


def items_table(graded: QuestionResult, settings: Mapping[str, Any], **table_options: Any) -> Table:
    """Return the items, rounded for reading, with any probabilities for `--top` and `--cutoff`."""
    headings = _ITEM_HEADINGS | {"p_top": f"Chance of top {settings['top']}"}
    items = graded.shown_items
    if "author" in items:
        with_author = items[items["author"] != ""]
        if (with_author["author"] == with_author["item"]).all():  # The column would only repeat the items' ids.
            del headings["author"]
    if not graded.decimals:
        # A table has one precision for all its fractions, so Elo points become integers.
        items = items.assign(**{name: items[name].astype("Int64") for name in ("score", "low", "high")})
    return Table(items, _keep_informative(graded.items, headings), decimals=graded.decimals or 2, **table_options)


def arrange_for_page(table: Table, first: Sequence[str] = _FIRST_ON_PAGE) -> Table:
    """Move these columns to the front of a table. An item's title joins its id, so that the two stay in view."""
    frame = table.frame
    headings = dict(table.headings)
    if headings.pop("title", None):
        frame = frame.assign(item=item_labels(frame))
    return replace(table, frame=frame, columns={name: headings[name] for name in first if name in headings} | headings)


def review_headings(graded: QuestionResult) -> dict[str, str]:
    """Return the headings of the reviews that open under an item."""
    reviews = graded.reviews
    headings = {"rater": "Rater", **_JUDGEMENT_HEADINGS[graded.evidence]}
    if "share" in reviews:
        headings |= {"bias": "Bias taken off", "own_weight": "Weight", "share": "Share after the pull", "flag": "Flag"}
    else:
        headings |= {"bias": "Rater's bias", "weight": "Rater's weight", "flag": "Flag"}
    if "tied" in headings and not reviews["tied"].any():
        del headings["tied"]
    return _keep_informative(reviews, headings)


def reviews_by_rater(graded: QuestionResult, raters: pd.DataFrame) -> Details:
    """Return what opens under each row of these `raters`: their reviews, beside each item's final score."""
    if graded.evidence == "pairs":
        return votes_by_rater(graded, raters)
    rater_row = pd.Index(raters["rater"]).get_indexer(graded.reviews["rater"])
    is_on_page = rater_row < MAX_ROWS
    reviews = graded.reviews[is_on_page]
    items = graded.shown_items.assign(item=item_labels(graded.items))[["task", "item", "score"]].iloc[reviews["item"]]
    reviews = reviews.assign(task=items["task"].array, item=items["item"].array, outcome=items["score"].array)
    headings = {"item": "Item", "task": "Task"}
    for name, heading in review_headings(graded).items():
        if name in _JUDGEMENT_HEADINGS[graded.evidence]:
            headings[name] = heading
    headings["outcome"] = "Item's final score"
    return Details(reviews, rater_row[is_on_page], _keep_informative(reviews, headings))


def questions_table(questions: Sequence[QuestionResult]) -> Table:
    """Return a row of figures for each question."""
    rows = []
    for graded in questions:
        score = graded.items["score"]
        best_row = score.idxmin() if graded.fitted.lower_is_better else score.idxmax()
        n_doubted = int(graded.raters["flag"].isin(DOUBTED).sum())
        rows.append(
            {
                "Question": tick_label(graded.name, 40),
                "Items": len(graded.items),
                "Best": tick_label(graded.items["item"][best_row]),
                "Mean score": score.mean(),
                "Typical margin": typical_margin(graded) if graded.has_intervals else None,
                "Raters worth a look": n_doubted if "p_careless" in graded.raters else None,
            }
        )
    return Table(pd.DataFrame(rows).dropna(axis=1, how="all"), most=20)


def raters_table(raters: pd.DataFrame, **table_options: Any) -> Table:
    """Return the raters in the order given, with the columns that the method filled."""
    return Table(raters, _keep_informative(raters, _RATER_HEADINGS), **table_options)


def regrade_table(regrade: pd.DataFrame, items: pd.DataFrame, **table_options: Any) -> Table:
    """Return the items that staff should grade next, each with the reason, and with its title if `items` has one."""
    if "title" in items:
        regrade = regrade.merge(items[["task", "item", "title"]], how="left", on=["task", "item"])
    headings = {"question": "Question", **_ITEM_HEADINGS, "reason": "Why"}
    return Table(regrade, _keep_informative(regrade, headings), **table_options)


def next_pairs_table(next_pairs: pd.DataFrame, **table_options: Any) -> Table:
    """Return who should judge which pairs next."""
    return Table(next_pairs.rename(columns=str.capitalize), **table_options)


def rubric_table(criteria: Sequence[Mapping[str, Any]]) -> Table:
    """Return the rubric's rows, as a result's settings record them."""
    rubric = pd.DataFrame(criteria)
    headings = {"task": "Task"} if rubric["task"].any() else {}
    headings |= {"name": "Criterion", "maximum": "Out of", "weight": "Weight"}
    return Table(rubric, headings, "The rubric")


def gradebook_table(gradebook: pd.DataFrame, decimals: int) -> Table:
    """Return the gradebook, with its columns' names written as headings, and the grades beside the first column."""
    gradebook = gradebook.loc[:, ~gradebook.columns.duplicated()]
    headings = {name: str(name)[:1].upper() + str(name)[1:].replace("_", " ") for name in gradebook}
    grades = [name for name in gradebook if name.startswith(("grade", "band", "low", "high"))]
    first = {name: headings[name] for name in (gradebook.columns[0], *grades)}
    return Table(gradebook, first | headings, decimals=decimals)


def friends_blocks(friends: pd.DataFrame) -> list[Block]:
    """Return the pairs who mark each other up, introduced in words that accuse nobody."""
    return [
        "Each of these pairs scored one another above what the work's other reviews and their own habits predict. "
        "This is evidence, not proof: they may share a taste, and about one such pair in a class can arise by chance. "
        "Nobody was marked down for it.",
        Table(friends, _FRIEND_HEADINGS),
    ]


def _keep_informative(frame: pd.DataFrame, headings: Mapping[str, str]) -> dict[str, str]:
    """Return the headings of the columns that the `frame` has, and that tell the reader something."""

    def is_informative(name: str) -> bool:
        if name in _SHOWN_ONLY_IF_VARIED:
            return bool(frame[name].nunique() > 1)
        return bool((frame[name].notna() & (frame[name] != "")).any())

    return {name: heading for name, heading in headings.items() if name in frame and is_informative(name)}
