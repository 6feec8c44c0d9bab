"""The items that may well belong on the other side of a cutoff or of the top K, with which the report opens."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from peerrank.grading.findings import QuestionResult
from peerrank.grading.report.sentences import cutoffs_by_name, find_close_calls, reaches_cutoff
from peerrank.grading.report.tables import arrange_for_page, items_table, review_headings
from peerrank.report.content import Details, Table

INTRODUCTION = (
    "Each of these items has at least a one in ten chance of belonging on the other side of a line, and the closest "
    "call comes first. Click a row for its reviews."
)
_COLUMNS = ("item", "band", "score", "side", "p_crossing", "line", "low", "high", "author", "task", "reviews")


def has_line(graded: QuestionResult) -> bool:
    """Tell whether the items were set against a cutoff or a top K."""
    return any(column in graded.items for column in ("p_cutoff", "p_band", "p_top"))


def close_calls_table(graded: QuestionResult, settings: Mapping[str, Any], title: str) -> Table:
    """Return the close calls, the closest first, each with the side that it is on and with its reviews."""
    p_crossing = find_close_calls(graded.items)
    table = arrange_for_page(items_table(graded, settings))
    exact = graded.items.loc[p_crossing.index]
    frame = table.frame.loc[p_crossing.index].assign(p_crossing=p_crossing)
    headings = dict(table.headings) | {"p_crossing": "Chance of the other side"}

    cutoffs = cutoffs_by_name(graded, settings)
    if "band" in frame:
        frame["line"] = _name_nearest(cutoffs, exact["score"])
        headings |= {"line": "Nearest cutoff", "p_crossing": "Chance of another band"}
    elif cutoffs:
        (cutoff,) = cutoffs.values()
        frame["side"] = reaches_cutoff(exact["score"], cutoff, graded)
        headings["side"] = f"Reaches {cutoff:g}"
    else:
        frame["side"] = exact["p_top"] >= 0.5
        headings["side"] = f"Likely in the top {settings['top']}"

    owner = p_crossing.index.get_indexer(graded.reviews["item"])
    reviews = Details(graded.reviews[owner >= 0], owner[owner >= 0].tolist(), review_headings(graded))
    columns = {name: headings[name] for name in _COLUMNS if name in headings}
    return replace(table, frame=frame, columns=columns, title=title, details=reviews)


def _name_nearest(cutoffs: Mapping[str, float], scores: pd.Series) -> list[str]:
    """Name the cutoff that lies nearest to each score, as in "accept (4)"."""
    labels = [name if name == f"{score:g}" else f"{name} ({score:g})" for name, score in cutoffs.items()]
    distance = np.abs(scores.to_numpy()[:, None] - np.array(list(cutoffs.values())))
    return [labels[place] for place in distance.argmin(axis=1)]
