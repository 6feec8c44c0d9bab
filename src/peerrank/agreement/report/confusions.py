"""Who confuses what, for people and for models."""

from collections.abc import Iterator

import pandas as pd

from peerrank.agreement.report.columns import present
from peerrank.report.content import Block, Details, Table

_MAX_ACROSS = 12
_SCORES = {
    **{"model": "Model", "rater": "Rater", "label": "Label", "due": "In the consensus", "recall": "Recall"},
    **{"recall_low": "Low", "recall_high": "High", "given": "Given", "precision": "Precision", "precision_low": "Low"},
    **{"precision_high": "High", "f1": "F1", "instead": "Most often gives instead"},
}
MEANING = (
    "Recall is the share of the consensus's uses of a label that were matched, and precision the share of one's own "
    "uses that the consensus bears out."
)


def confusion_matrices(cells: pd.DataFrame | None, raters: pd.Series) -> Details | None:
    """A matrix for each rater or, with too many labels for one, their commonest departures from the consensus."""
    if cells is None or cells.empty:
        return None
    cells = cells.assign(owner=pd.Index(raters).get_indexer(cells.iloc[:, 0]))
    labels = list(dict.fromkeys([*cells["consensus"], *cells["label"]]))
    if len(labels) > _MAX_ACROSS:
        cells = cells[cells["label"] != cells["consensus"]].sort_values("count", ascending=False, kind="stable")
        cells = cells.groupby("owner").head(10)
        return Details(cells, cells["owner"].tolist(), {"consensus": "Consensus", "label": "Said", "count": "Times"})
    matrix = cells.pivot_table("count", ["owner", "consensus"], "label", "sum", fill_value=0, sort=False)
    matrix = matrix.reindex(columns=labels, fill_value=0).add_prefix("Said ").reset_index("consensus")
    return Details(matrix.rename(columns={"consensus": "Consensus"}), matrix.index.tolist())


def score_table(scores: pd.DataFrame, title: str) -> Table:
    return Table(scores, present(scores, _SCORES), title)


def by_label_blocks(scores: pd.DataFrame | None, raters: pd.Series) -> Iterator[Block]:
    if scores is None or scores["label"].nunique() < 2:
        return
    if scores["label"].nunique() <= _MAX_ACROSS:
        cell = [
            f"{one.recall:.0%}" + f" → {one.instead}" * (one.recall < 0.8 and one.due >= 5) if one.due else None
            for one in scores.itertuples()
        ]
        grid = scores.assign(cell=cell).pivot(index="rater", columns="label", values="cell")
        grid = grid.loc[raters[raters.isin(grid.index)]]
        headings = {"rater": "Rater"} | {f"of {label}": label for label in grid.columns}
        yield "How often a rater gives the consensus's label and, where that is under 80%, what they give instead."
        yield Table(grid.add_prefix("of ").reset_index(), headings, "Who confuses what")
    else:
        yield MEANING
        missed = (scores["matched"] - scores["due"]).sort_values(kind="stable")
        yield score_table(scores.loc[missed.index], "Raters by labels, the most missed first")
