"""Which items staff should grade next, and why."""

import numpy as np
import pandas as pd

from peerrank.grading.flags import DOUBTED
from peerrank.wording import counted

_COULD_CROSS = 0.05


def regrade_list(items: pd.DataFrame, reviews: pd.DataFrame, count: int, top: int | None) -> pd.DataFrame:
    """The `count` items whose grading would remove the most error.

    A staff grade removes an item's whole error, which is expected to be in proportion to its standard error. With a
    cutoff, or else a top K, the items that may well be on the wrong side of that line come first, likeliest first.
    """
    line = next((name for name in ("p_cutoff", "p_band", "p_top") if name in items), None)
    open_items = items[~items["staff_graded"]] if "staff_graded" in items else items
    crossing = 1 - open_items[line] if line else 0 * open_items["se"]
    crossing = crossing if line == "p_band" else np.minimum(crossing, 1 - crossing)
    urgency = pd.DataFrame({"crossing": crossing.where(crossing >= _COULD_CROSS, 0), "se": open_items["se"]})
    urgency = urgency.sort_values(["crossing", "se"], ascending=False, kind="stable").head(count)

    line_name = {"p_cutoff": "the cutoff", "p_band": "a cutoff"}.get(line or "", f"the top-{top} line")
    usual = items["reviews"].median()
    own_reviews = reviews[reviews["item"].isin(urgency.index)]
    doubts = _doubts(own_reviews, usual, reviews["score"].std() if "score" in reviews else np.inf)
    reasons = [
        "; ".join([f"{chance:.0%} chance of being on the other side of {line_name}"] * (chance > 0) + doubts[item])
        or "its score is among the least certain"
        for item, chance in urgency["crossing"].items()
    ]
    chosen = items.loc[urgency.index, ["task", "item", "score", "low", "high", "reviews"]]
    return chosen.assign(reason=reasons, question=items["question"]).reset_index(drop=True)


def _doubts(reviews: pd.DataFrame, usual_count: float, wide: float) -> dict[int, list[str]]:
    blank = pd.Series(np.nan, reviews.index)
    facts = (
        pd.DataFrame({"score": reviews.get("score", blank), "doubted": reviews.get("flag", blank).isin(DOUBTED)})
        .groupby(reviews["item"])
        .agg(
            received=("doubted", "size"), doubted=("doubted", "sum"), lowest=("score", "min"), highest=("score", "max")
        )
    )
    doubts: dict[int, list[str]] = {}
    for item, received, doubted, lowest, highest in facts.itertuples():
        found = {
            f"only {counted(received, 'review')}": received < max(usual_count, 3),
            f"{doubted} of its {counted(received, 'review')} from a flagged rater": doubted > 0,
            f"its scores run from {lowest:g} to {highest:g}": highest - lowest > 1.5 * wide,
        }
        doubts[item] = [reason for reason, holds in found.items() if holds]
    return doubts
