"""What a report says about who confuses which labels, for people and for models."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from peerrank.agreement.coding import NONE
from peerrank.agreement.question import QuestionResult
from peerrank.agreement.report.columns import filled_columns
from peerrank.report.content import Block, Details, Table
from peerrank.report.rounding import format_percent
from peerrank.wording import quoted

_MAX_ACROSS = 12
"""The most labels that a table shows as columns."""
_MAX_MISTAKES_LISTED = 10
"""The confusions that are listed for each rater, where the labels are too many for a matrix."""
_LOW_RECALL = 0.8
"""Under this recall, the grid says what the rater gives instead."""
_FALSE_ALARM = 0.02
"""The chance that some rater is wrongly said to have a habit."""
_MIN_HABIT_SHARE = 0.1
"""A confusion is no habit unless it takes this share of the label's items."""
_MIN_HABIT_ITEMS = 10
"""Nor is it one on fewer items with that label than this."""
_RECALL_HEADINGS = {
    "model": "Model",
    "rater": "Rater",
    "label": "Label",
    "due": "In the consensus",
    "recall": "Recall",
    "recall_low": "Low",
    "recall_high": "High",
    "given": "Given",
    "precision": "Precision",
    "precision_low": "Low",
    "precision_high": "High",
    "f1": "F1",
    "instead": "Most often gives instead",
}
RECALL_AND_PRECISION = (
    "Recall is how often a rater gives a label when the consensus has it. Precision is how often the consensus has a "
    "label when the rater gives it."
)


def about_commonest_confusion(result: QuestionResult) -> Iterator[str]:
    """Yield a sentence on the two labels that the raters as a whole confuse most, if there are more than two."""
    confusions = result.tables.get("confusions")
    if confusions is None or confusions["label"].nunique() <= 2 or result.question.kind == "text":
        return
    disagreements = confusions[confusions["label"] != confusions["other"]]
    if len(disagreements):
        worst = disagreements.iloc[int(np.argmax(disagreements["count"].round(6)))]
        share = 2 * worst["count"] / disagreements["count"].sum()  # The table holds each pair in both orders.
        labels = f"{quoted(worst['label'])} and {quoted(worst['other'])}"
        yield f"The commonest confusion is between {labels}, with {format_percent(share)} of the disagreements."


def about_habitual_confusions(cells: pd.DataFrame, ignored_raters: pd.Series) -> Iterator[str]:
    """Yield up to two sentences on mistakes that a rater makes far more often than the others do.

    Each cell of `rater_confusions` gets a binomial test against the other raters' rate, with Bonferroni's correction.
    """
    from scipy.special import bdtrc

    cells = cells[~cells["rater"].isin(ignored_raters) & (cells["consensus"] != NONE)]
    count = cells["count"]
    # A cell's share is of the rater's items with that consensus label, so this recovers their number.
    n_items = (count / cells["share"]).round().astype(np.int64)
    others_count = count.groupby([cells["consensus"], cells["label"]]).transform("sum") - count
    others_items = count.groupby(cells["consensus"]).transform("sum") - n_items
    p_value = bdtrc(count - 1, n_items, (others_count + 1) / (others_items + 2))
    cells = cells.assign(n_items=n_items, others_share=others_count / others_items, p_value=p_value)

    mistakes = cells[cells["label"] != cells["consensus"]]
    significant = mistakes["p_value"] * len(mistakes) < _FALSE_ALARM
    frequent = mistakes["share"] >= np.maximum(2 * mistakes["others_share"], _MIN_HABIT_SHARE)
    habits = mistakes[significant & frequent & (mistakes["n_items"] >= _MIN_HABIT_ITEMS)]
    for habit in habits.sort_values("p_value", kind="stable").drop_duplicates("rater").head(2).itertuples():
        mistake = "misses it" if habit.label == NONE else f"gives {quoted(habit.label)}"
        yield (
            f"Where the consensus is {quoted(habit.consensus)}, {quoted(habit.rater)} {mistake} "
            f"{format_percent(habit.share)} of the time. The other raters do so {format_percent(habit.others_share)} "
            "of the time."
        )


def confusion_matrices(cells: pd.DataFrame | None, raters: pd.Series) -> Details | None:
    """Return what opens under each of these raters: a confusion matrix or, with many labels, the commonest mistakes.

    The first column of `cells` names the rater or the model.
    """
    if cells is None or cells.empty:
        return None
    cells = cells.assign(owner=pd.Index(raters).get_indexer(cells.iloc[:, 0]))
    labels = list(dict.fromkeys([*cells["consensus"], *cells["label"]]))
    if len(labels) > _MAX_ACROSS:
        cells = cells[cells["label"] != cells["consensus"]].sort_values("count", ascending=False, kind="stable")
        cells = cells.groupby("owner").head(_MAX_MISTAKES_LISTED)
        return Details(cells, cells["owner"].tolist(), {"consensus": "Consensus", "label": "Said", "count": "Times"})
    matrix = cells.pivot_table("count", ["owner", "consensus"], "label", "sum", fill_value=0, sort=False)
    matrix = matrix.reindex(columns=labels, fill_value=0).add_prefix("Said ").reset_index("consensus")
    return Details(matrix.rename(columns={"consensus": "Consensus"}), matrix.index.tolist())


def recall_table(by_label: pd.DataFrame, title: str) -> Table:
    """Return `rater_labels` or `model_labels` as a table to show."""
    return Table(by_label, filled_columns(by_label, _RECALL_HEADINGS), title)


def recall_blocks(by_label: pd.DataFrame | None, raters: pd.Series) -> Iterator[Block]:
    """Yield each rater's recall of each label: as a grid or, with many labels, as a list."""
    if by_label is None or by_label["label"].nunique() < 2:
        return
    if by_label["label"].nunique() > _MAX_ACROSS:
        most_missed = (by_label["matched"] - by_label["due"]).sort_values(kind="stable")
        yield RECALL_AND_PRECISION
        yield recall_table(by_label.loc[most_missed.index], "Raters by labels, the most missed first")
        return
    cells = by_label.assign(cell=[_recall_cell(row) for row in by_label.itertuples()])
    grid = cells.pivot(index="rater", columns="label", values="cell")
    grid = grid.loc[raters[raters.isin(grid.index)], cells["label"].unique()]
    # The prefix keeps a label that is called "rater" apart from the column of that name.
    headings = {"rater": "Rater"} | {f"of {label}": label for label in grid.columns}
    yield (
        "Each column is a label of the consensus. A cell says how often the rater gives that label too and, where that "
        f"is under {_LOW_RECALL:.0%}, which other label they give most often."
    )
    yield Table(grid.add_prefix("of ").reset_index(), headings, "Who confuses what")


def _recall_cell(row: Any) -> str | None:
    if not row.due:
        return None
    right = f"{format_percent(row.recall)} right"
    if row.recall < _LOW_RECALL and row.due >= 5:
        return f"{right}; commonest mistake: {row.instead}"
    return right
